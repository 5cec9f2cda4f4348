//! A thread's column: its state in the caller's arrays, and the fall's profiles in scratch.

use crate::launch::{HELD_PROFILES, LANES, Launch, board_bytes, fall_profiles, fall_slot};
use crate::scheme::{Column, Diagnostic, Input, Profile, Species, potential_temperature};
use crate::thread::{self, Stored};

/// With `HELD`, temperature and the first vapour are kept in scratch from one minor step to the
/// next. Without it there is one minor step, and the caller's arrays still hold them.
pub struct DeviceColumn<'a, R: Stored, const HELD: bool, const RATES: bool> {
    launch: &'a Launch<R::Element, R>,
    /// The column's number, counted along the rows.
    pub number: usize,
    /// Its offset at the lowest level of a volume.
    volume: usize,
    /// Its offset in a surface field.
    pub surface: usize,
    /// False past the end of the tile, where a thread shadows the last column, and in a bad column.
    pub writable: bool,
    held: *mut R::Element,
    fall: *mut R,
}

impl<'a, R: Stored, const HELD: bool, const RATES: bool> DeviceColumn<'a, R, HELD, RATES> {
    /// This thread's column among the `group`th [`LANES`] of the launch.
    ///
    /// # Safety
    /// The launch's arrays and scratch must be valid; the methods rely on it.
    #[inline(always)]
    pub unsafe fn new(launch: &'a Launch<R::Element, R>, group: usize) -> Self {
        let tile = &launch.tile;
        let wanted = launch.first_column + group * LANES + thread::lane();
        let number = wanted.min(tile.columns() - 1);
        // SAFETY: an empty tile is never launched.
        let j = unsafe { (number as u32).checked_div(tile.width as u32).unwrap_unchecked() } as usize;
        let (volume, surface) = tile.offsets(j, number - j * tile.width);
        let held = launch.scratch.wrapping_add(group * launch.scratch_stride + thread::lane());
        let fall = if launch.fall_is_shared {
            thread::shared_memory().wrapping_add(board_bytes::<R>(tile.levels)).cast::<R>().wrapping_add(thread::lane())
        } else {
            held.wrapping_add(if HELD { tile.levels * HELD_PROFILES * LANES } else { 0 }).cast()
        };
        Self { launch, number, volume, surface, writable: wanted == number, held, fall }
    }

    /// An input at level `k`.
    #[inline(always)]
    pub fn input(&self, input: Input, k: usize) -> R {
        // SAFETY: the column and the level lie in the tile.
        unsafe { R::load(self.at(self.launch.tile.input(input).cast_mut(), k)) }
    }

    /// A running total, or 0 if the caller has none.
    #[inline(always)]
    pub fn total(&self, input: Input) -> R {
        let array = self.launch.tile.input(input);
        // SAFETY: the column lies in the tile.
        if array.is_null() { R::zero() } else { unsafe { R::load(array.add(self.surface)) } }
    }

    #[inline(always)]
    fn at(&self, array: *mut R::Element, k: usize) -> *mut R::Element {
        array.wrapping_add(self.volume + k as u32 as usize * self.launch.tile.level_stride)
    }

    #[inline(always)]
    fn held_at(&self, profile: Profile, k: usize) -> *mut R::Element {
        self.held.wrapping_add((k * HELD_PROFILES + matches!(profile, Profile::InitialVapour) as usize) * LANES)
    }

    #[inline(always)]
    fn fall_at(&self, profile: Profile, k: usize) -> *mut R {
        let stride = (fall_profiles(self.launch.coefficients.edition) * LANES) as u32;
        self.fall.wrapping_add((k as u32 * stride) as usize).wrapping_add(fall_slot(profile) * LANES)
    }

    /// The caller's array for a profile, which is null for an output that is not wanted.
    #[inline(always)]
    fn array(&self, profile: Profile) -> *mut R::Element {
        let tile = &self.launch.tile;
        let input = match profile {
            Profile::Diagnostic(diagnostic) => return tile.diagnostics[diagnostic as usize],
            Profile::Rate(rate) => return tile.rates[rate as usize],
            Profile::Vapour | Profile::InitialVapour => Input::Q,
            Profile::Cloud => Input::Qc,
            Profile::Falling(Species::Ice) => Input::Qi,
            Profile::Falling(Species::Rain) => Input::Qr,
            Profile::Falling(Species::Snow) => Input::Qs,
            Profile::Exner => Input::Pii,
            Profile::Density => Input::Den,
            Profile::Pressure => Input::P,
            Profile::Thickness => Input::Delz,
            _ => Input::Th,
        };
        tile.input(input).cast_mut()
    }

    /// Stores the θ that goes with a temperature.
    #[inline(always)]
    pub fn set_theta(&mut self, k: usize, temperature: R) {
        let theta = potential_temperature(temperature, self.input(Input::Th, k), self.input(Input::Pii, k));
        // SAFETY: the column and the level lie in the tile.
        unsafe { theta.store_if(self.writable, self.at(self.array(Profile::Theta), k)) }
    }
}

impl<R: Stored, const HELD: bool, const RATES: bool> Column<R> for DeviceColumn<'_, R, HELD, RATES> {
    const KEEPS_RATES: bool = RATES;

    #[inline(always)]
    fn levels(&self) -> usize {
        self.launch.tile.levels as u32 as usize
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: usize) -> R {
        // SAFETY: the physics asks only for levels of the column.
        unsafe {
            match profile {
                Profile::Temperature | Profile::InitialVapour if HELD => R::load(self.held_at(profile, k)),
                Profile::Temperature => self.input(Input::Th, k) * self.input(Input::Pii, k),
                Profile::Fallen(_) | Profile::Melted | Profile::Courant(_) => *self.fall_at(profile, k),
                Profile::Rate(_) if self.array(profile).is_null() => R::zero(),
                _ => R::load(self.at(self.array(profile), k)),
            }
        }
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: usize, value: R) {
        let optional = matches!(profile, Profile::Rate(_) | Profile::Diagnostic(_));
        // SAFETY: the physics asks only for levels of the column, and no other warp has this one.
        unsafe {
            match profile {
                Profile::Temperature | Profile::InitialVapour if HELD => value.store_if(true, self.held_at(profile, k)),
                Profile::Temperature => self.set_theta(k, value),
                Profile::Fallen(_) | Profile::Melted | Profile::Courant(_) => *self.fall_at(profile, k) = value,
                _ => {
                    let array = self.array(profile);
                    value.store_if(self.writable & !(optional && array.is_null()), self.at(array, k));
                }
            }
        }
    }

    #[inline(always)]
    fn wants(&self, diagnostic: Diagnostic) -> bool {
        !self.array(Profile::Diagnostic(diagnostic)).is_null()
    }
}
