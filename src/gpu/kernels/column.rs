//! A thread's column: its state in the caller's arrays, and the fall's profiles in scratch.

use crate::launch::{HELD_PROFILES, LANES, Launch, board_bytes, fall_profiles, fall_slot};
use crate::scheme::{Column, Diagnostic, Input, Profile, potential_temperature, temperature};
use crate::thread::{self, Stored};

/// Without `GENERAL` there is one minor step, so the caller's arrays still hold the first temperature
/// and vapour; the fall's profiles are in shared memory; and offsets fit in 32 bits. With it, those two are held in scratch,
/// and the fall's profiles may be there too.
#[derive(Clone, Copy)]
pub struct DeviceColumn<'a, R: Stored, const GENERAL: bool, const RATES: bool> {
    launch: &'a Launch<R::Element, R>,
    /// Its place among the block's columns.
    lane: usize,
    /// Its offset at the lowest level of a volume.
    volume: usize,
    /// False past the end of the tile, where a thread shadows the last column, and in a bad column.
    pub writable: bool,
}

/// Where this thread's column lies in the tile.
pub struct Place {
    /// Counted along the rows.
    pub number: usize,
    volume: usize,
    /// Its offset in a surface field.
    pub surface: usize,
    is_real: bool,
}

impl Place {
    /// Among the `group`th [`LANES`] columns of the launch.
    #[inline(always)]
    pub fn new<T, R>(launch: &Launch<T, R>, group: usize) -> Self {
        let tile = &launch.tile;
        let wanted = launch.first_column + group * LANES + thread::lane();
        let number = wanted.min(tile.columns() - 1);
        let j = (number as u32 / (tile.width as u32).max(1)) as usize;
        let (volume, surface) = tile.offsets(j, number - j * tile.width);
        Self { number, volume, surface, is_real: wanted == number }
    }
}

impl<'a, R: Stored, const GENERAL: bool, const RATES: bool> DeviceColumn<'a, R, GENERAL, RATES> {
    /// # Safety
    /// The launch's arrays and scratch must be valid; the methods rely on it.
    #[inline(always)]
    pub unsafe fn new(launch: &'a Launch<R::Element, R>, place: &Place) -> Self {
        Self { launch, lane: thread::lane(), volume: place.volume, writable: place.is_real }
    }

    /// The column of another lane. The whole warp must ask at once.
    #[inline(always)]
    pub fn of_lane(&self, lane: usize, writable: bool) -> Self {
        let low = thread::from_lane(lane, self.volume as u32);
        let high = if GENERAL { thread::from_lane(lane, (self.volume >> 32) as u32) } else { 0 };
        Self { launch: self.launch, lane, volume: (high as usize) << 32 | low as usize, writable }
    }

    /// An input at level `k`.
    #[inline(always)]
    pub fn input(&self, input: Input, k: usize) -> R {
        // SAFETY: the column and the level lie in the tile.
        unsafe { R::load(self.at(self.launch.tile.input(input).cast_mut(), k)) }
    }

    /// A running total, or 0 if the caller has none.
    #[inline(always)]
    pub fn total(&self, input: Input, place: &Place) -> R {
        let array = self.launch.tile.input(input);
        // SAFETY: the column lies in the tile.
        if array.is_null() { R::zero() } else { unsafe { R::load(array.add(place.surface)) } }
    }

    #[inline(always)]
    fn at(&self, array: *mut R::Element, k: usize) -> *mut R::Element {
        let stride = self.launch.tile.level_stride;
        if GENERAL {
            array.wrapping_byte_add(thread::offset(
                self.volume * size_of::<R>(),
                k as u32 as usize,
                stride * size_of::<R>(),
            ))
        } else {
            thread::element(array, (self.volume as u32).wrapping_add((k as u32).wrapping_mul(stride as u32)))
        }
    }

    #[inline(always)]
    fn scratch(&self) -> *mut R::Element {
        self.launch.scratch.wrapping_add(thread::block() * self.launch.scratch_stride)
    }

    #[inline(always)]
    fn held_at(&self, profile: Profile, k: usize) -> *mut R::Element {
        let slot = k as u32 * HELD_PROFILES as u32 + u32::from(matches!(profile, Profile::InitialVapour));
        self.scratch().wrapping_add((slot * LANES as u32 + self.lane as u32) as usize)
    }

    /// The offset in bytes of a lane's value among the fall's profiles.
    #[inline(always)]
    fn fall_offset(&self, profile: Profile, k: usize, lane: usize) -> u32 {
        let slot = k as u32 * fall_profiles(self.launch.coefficients.edition) as u32 + fall_slot(profile) as u32;
        (slot * LANES as u32 + lane as u32) * size_of::<R>() as u32
    }

    #[inline(always)]
    fn fall_in_shared(&self, profile: Profile, k: usize) -> u32 {
        thread::shared_offset() + board_bytes::<R>(self.levels()) as u32 + self.fall_offset(profile, k, self.lane)
    }

    /// A lane's value in one of the fall's profiles, wherever those are.
    #[inline(always)]
    pub fn fall_at(&self, profile: Profile, k: usize, lane: usize) -> *mut R {
        let start = if !GENERAL || self.launch.fall_is_shared {
            thread::shared_memory().wrapping_add(board_bytes::<R>(self.levels()))
        } else {
            self.scratch().wrapping_add(self.levels() * HELD_PROFILES * LANES).cast()
        };
        start.wrapping_add(self.fall_offset(profile, k, lane) as usize).cast()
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
            Profile::Falling(species) => {
                let (ice, rain, snow) = (tile.input(Input::Qi), tile.input(Input::Qr), tile.input(Input::Qs));
                return thread::choose(species as u32, [ice, rain, snow]).cast_mut();
            }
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

impl<R: Stored, const GENERAL: bool, const RATES: bool> Column<R> for DeviceColumn<'_, R, GENERAL, RATES> {
    const KEEPS_RATES: bool = RATES;
    const IS_DISTANT: bool = true;

    #[inline(always)]
    fn levels(&self) -> usize {
        self.launch.tile.levels as u32 as usize
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: usize) -> R {
        // SAFETY: the physics asks only for levels of the column.
        unsafe {
            match profile {
                Profile::Temperature | Profile::InitialVapour if GENERAL => R::load(self.held_at(profile, k)),
                Profile::Temperature | Profile::InitialTemperature => {
                    temperature(self.input(Input::Th, k), self.input(Input::Pii, k))
                }
                Profile::Fallen(_) | Profile::Melted | Profile::Drop(_) if GENERAL => {
                    *self.fall_at(profile, k, self.lane)
                }
                Profile::Fallen(_) | Profile::Melted | Profile::Drop(_) => {
                    R::load_shared(self.fall_in_shared(profile, k))
                }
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
                Profile::Temperature | Profile::InitialVapour if GENERAL => {
                    value.store_if(true, self.held_at(profile, k))
                }
                Profile::Temperature => self.set_theta(k, value),
                Profile::Fallen(_) | Profile::Melted | Profile::Drop(_) if GENERAL => {
                    *self.fall_at(profile, k, self.lane) = value
                }
                Profile::Fallen(_) | Profile::Melted | Profile::Drop(_) => {
                    value.store_shared(self.fall_in_shared(profile, k))
                }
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
