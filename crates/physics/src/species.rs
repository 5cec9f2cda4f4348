//! What a schedule needs to know of a scheme: its species, and which of them fall together.

use core::ops::{Index, IndexMut};

use crate::number::Real;
use crate::variant::{Edition, Scheme};
use crate::water::Water;

/// One or two species that fall at one speed: a lead, and perhaps a companion.
#[derive(Clone, Copy)]
pub struct FallGroup {
    /// The speed is kept under this one's name.
    pub lead: Water,
    pub companion: Option<Water>,
}

/// Runs the body for a fall group's lead, and for its companion if it has one.
#[macro_export]
macro_rules! each_member {
    ($group:expr, |$species:ident| $body:expr) => {{
        let $species = $group.lead;
        $body;
        if let Some($species) = $group.companion {
            $body;
        }
    }};
}

impl FallGroup {
    #[inline(always)]
    pub const fn alone(lead: Water) -> Self {
        Self { lead, companion: None }
    }

    /// Whether a trial fall corrects its speed. That of ice is taken as it is.
    #[inline(always)]
    pub const fn has_trial(self) -> bool {
        !matches!(self.lead, Water::Ice)
    }
}

/// A scheme's species. It states `SCHEME` and `FALL_GROUPS`; the rest follows from the table of fields.
pub trait Species: Copy + 'static {
    const SCHEME: Scheme;

    /// In the order of their leads, which are the first of [`Species::FALLING`].
    const FALL_GROUPS: &'static [FallGroup];

    const WATERS: &'static [Water] = {
        let mut count = 0;
        while count < Water::ALL.len() && Water::ALL[count].field().is_in(Self::SCHEME) {
            count += 1;
        }
        Water::ALL.split_at(count).0
    };

    const CONDENSATES: &'static [Water] = Self::WATERS.split_at(Water::Cloud as usize).1;

    const FALLING: &'static [Water] = {
        let falling = Self::WATERS.split_at(Water::Ice as usize).1;
        let (mut n, mut count) = (0, 0);
        while n < Self::FALL_GROUPS.len() {
            assert!(Self::FALL_GROUPS[n].lead as u8 == falling[n] as u8, "the leads must come first, in order");
            (n, count) = (n + 1, count + 1 + Self::FALL_GROUPS[n].companion.is_some() as usize);
        }
        assert!(count == falling.len(), "each species that falls must be in one group");
        falling
    };

    /// The edition that a handle has `chosen`, or the only one. So the code of the other is left out of WSM6.
    #[inline(always)]
    fn edition(chosen: Edition) -> Edition {
        if Self::SCHEME == Scheme::Wsm5 { chosen } else { Edition::Wrf4 }
    }

    /// The lead of a species' group.
    #[inline(always)]
    fn lead(species: Water) -> Water {
        let mut lead = species;
        each!(Self::FALL_GROUPS, |group| {
            if group.companion == Some(species) {
                lead = group.lead;
            }
        });
        lead
    }
}

impl Water {
    /// Its place among [`Species::FALLING`].
    #[inline(always)]
    pub const fn among_falling(self) -> usize {
        self as usize - Self::Ice as usize
    }
}

/// A number for each kind of water.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Amounts<R>([R; Water::ALL.len()]);

impl<R: Real> Amounts<R> {
    #[inline(always)]
    pub fn zero() -> Self {
        Self::all(R::zero())
    }
}

impl<R: Copy> Amounts<R> {
    #[inline(always)]
    pub fn all(value: R) -> Self {
        Self([value; _])
    }
}

impl<R> Index<Water> for Amounts<R> {
    type Output = R;

    #[inline(always)]
    fn index(&self, water: Water) -> &R {
        &self.0[water as usize]
    }
}

impl<R> IndexMut<Water> for Amounts<R> {
    #[inline(always)]
    fn index_mut(&mut self, water: Water) -> &mut R {
        &mut self.0[water as usize]
    }
}
