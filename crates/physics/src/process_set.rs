//! Sets of processes, picked from the table of rates by the compiler.

use crate::rate::Rate;
use crate::water::{Phase, Water};

/// A bit for each [`Rate`].
#[derive(Clone, Copy)]
pub struct ProcessSet(u128);

struct Sets {
    /// For each kind of water.
    taking_from: [ProcessSet; Water::ALL.len()],
    adding_to: [ProcessSet; Water::ALL.len()],
    touching: [ProcessSet; Water::ALL.len()],
    /// From each phase to each.
    changing: [[ProcessSet; 3]; 3],
}

const SETS: &Sets = &{
    const NONE: ProcessSet = ProcessSet(0);
    let mut sets = Sets { taking_from: [NONE; _], adding_to: [NONE; _], touching: [NONE; _], changing: [[NONE; _]; _] };
    let mut n = 0;
    while n < Rate::COUNT {
        let process = Rate::ALL[n];
        if let (Some(source), Some(target), Some((from, to))) = (process.source(), process.target(), process.phases()) {
            sets.taking_from[source as usize].0 |= 1 << n;
            sets.adding_to[target as usize].0 |= 1 << n;
            sets.changing[from as usize][to as usize].0 |= 1 << n;
            let whole = process.whole().0;
            sets.touching[source as usize].0 |= whole;
            sets.touching[target as usize].0 |= whole;
        }
        n += 1;
    }
    sets
};

/// Processes that feed both snow and graupel, and so have a term for each.
const TWO_PARTS: &[[Rate; 2]] = &[
    [Rate::RainCollectsIce, Rate::RainCollectsIceToSnow],
    [Rate::IceCollectsRain, Rate::IceCollectsRainToSnow],
    [Rate::SnowCollectsRain, Rate::SnowCollectsRainToSnow],
    [Rate::MeanRiming, Rate::MeanRimingToSnow],
];

impl Rate {
    /// It and any other part of the same process.
    const fn whole(self) -> ProcessSet {
        let mut n = 0;
        while n < TWO_PARTS.len() {
            if ProcessSet::of(&TWO_PARTS[n]).include(self) {
                return ProcessSet::of(&TWO_PARTS[n]);
            }
            n += 1;
        }
        ProcessSet::of(&[self])
    }
}

/// Processes that need cloud, rain or melting, although neither their source nor their target is liquid.
const WET: ProcessSet = ProcessSet::of(&[
    Rate::RainCollectsIce,
    Rate::RainCollectsIceToSnow,
    Rate::RainCollectsSnow,
    Rate::VapourToMeltingSnow,
    Rate::VapourToMeltingGraupel,
]);

impl ProcessSet {
    /// Those of them that can act, if the cell is known to be [`glaciated`](crate::GridPoint::is_glaciated).
    #[inline(always)]
    pub fn acting(self, glaciated: bool) -> Self {
        let wet = WET.0 | Self::touching(Water::Cloud).0 | Self::touching(Water::Rain).0;
        if glaciated { Self(self.0 & !wet) } else { self }
    }

    pub const fn of(processes: &[Rate]) -> Self {
        match processes {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    #[inline(always)]
    pub fn taking_from(water: Water) -> Self {
        SETS.taking_from[water as usize]
    }

    #[inline(always)]
    pub fn adding_to(water: Water) -> Self {
        SETS.adding_to[water as usize]
    }

    /// Those with a part that does either.
    #[inline(always)]
    pub fn touching(water: Water) -> Self {
        SETS.touching[water as usize]
    }

    /// Those that take the latent heat of a change from one phase to another.
    #[inline(always)]
    pub fn changing(from: Phase, to: Phase) -> Self {
        SETS.changing[from as usize][to as usize]
    }

    #[inline(always)]
    pub const fn include(self, process: Rate) -> bool {
        self.0 >> process as u32 & 1 == 1
    }

    /// Whether any of them touches both kinds of water.
    #[inline(always)]
    pub fn connect(self, first: Water, second: Water) -> bool {
        self.0 & Self::touching(first).0 & Self::touching(second).0 != 0
    }
}
