//! A thread's column: its state in the caller's arrays, and the fall's profiles in scratch.

use core::marker::PhantomData;

use crate::launch::{FALL_PROFILES, HELD_PROFILES, LANES, Launch, PIECE, board_bytes};
use crate::mode::Mode;
use crate::scheme::fall::Layer;
use crate::scheme::{Cell, Column, Diagnostic, Input, Profile, Species, potential_temperature, temperature};
use crate::thread::{self, InShared, Stored};

#[derive(Clone, Copy)]
pub struct DeviceColumn<'a, R: Stored, M: Mode> {
    launch: &'a Launch<R::Element, R>,
    /// Its place among the block's columns.
    lane: usize,
    /// Its offset at the lowest level of a volume.
    volume: usize,
    /// False in a bad column, and in a thread that only shadows the last column of the tile or cell of the list.
    pub writable: bool,
    mode: PhantomData<M>,
}

/// Where a profile lies among those of a level, if it is one of the fall's. Those that are never alive at
/// once share a place.
#[inline(always)]
const fn fall_slot(profile: Profile) -> Option<usize> {
    Some(match profile {
        Profile::Drop(species) | Profile::FaceDrop(species) | Profile::Courant(species) => species as usize,
        Profile::Content(species) | Profile::Fallen(species) => 3 + species as usize,
        Profile::Thickness => 6,
        Profile::Melted => LIST_SLOT + 1,
        _ => return None,
    })
}

/// The place of the list of cells. Before that is made, it and the next hold the stretches of a trial fall.
pub const LIST_SLOT: usize = 7;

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

impl<'a, R: Stored, M: Mode> DeviceColumn<'a, R, M> {
    /// # Safety
    /// The launch's arrays and scratch must be valid; the methods rely on it.
    #[inline(always)]
    pub unsafe fn new(launch: &'a Launch<R::Element, R>, place: &Place) -> Self {
        Self { launch, lane: thread::lane(), volume: place.volume, writable: place.is_real, mode: PhantomData }
    }

    /// The column of another lane. The whole warp must ask at once.
    #[inline(always)]
    pub fn of_lane(&self, lane: usize, writable: bool) -> Self {
        let low = thread::from_lane(lane, self.volume as u32);
        let high = if M::GENERAL { thread::from_lane(lane, (self.volume >> 32) as u32) } else { 0 };
        Self { lane, volume: (high as usize) << 32 | low as usize, writable, ..*self }
    }

    /// An input at level `k`.
    #[inline(always)]
    pub fn input(&self, input: Input, k: usize) -> R {
        // SAFETY: the column and the level lie in the tile.
        unsafe { R::load(self.at(self.launch.tile.input(input).cast_mut(), k)) }
    }

    /// All [`Input::VOLUMES`] at level `k`.
    #[inline(always)]
    pub fn inputs(&self, k: usize) -> [R; 10] {
        let mut inputs = [R::zero(); 10];
        for n in 0..inputs.len() {
            inputs[n] = self.input(Input::VOLUMES[n], k);
        }
        inputs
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
        if M::GENERAL {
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

    /// The offset in bytes of a lane's value at level `k`, in one of the fall's slots.
    #[inline(always)]
    pub fn fall_offset(&self, slot: usize, k: usize, lane: usize) -> u32 {
        let slot = k as u32 * FALL_PROFILES as u32 + slot as u32;
        (slot * LANES as u32 + lane as u32) * size_of::<R>() as u32
    }

    /// Reads from the fall's profiles, wherever those are.
    ///
    /// # Safety
    /// The offset must lie within them.
    #[inline(always)]
    pub unsafe fn read_fall<T: InShared>(&self, offset: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { if M::GENERAL { *self.fall_anywhere(offset) } else { T::load_shared(self.fall_in_shared(offset)) } }
    }

    /// # Safety
    /// As for [`DeviceColumn::read_fall`].
    #[inline(always)]
    pub unsafe fn write_fall<T: InShared>(&self, offset: u32, value: T) {
        // SAFETY: the caller's promise.
        unsafe {
            if M::GENERAL {
                *self.fall_anywhere(offset) = value
            } else {
                value.store_shared(self.fall_in_shared(offset))
            }
        }
    }

    #[inline(always)]
    fn fall_in_shared(&self, offset: u32) -> u32 {
        thread::shared_offset() + board_bytes::<R>(self.levels() as u32) + offset
    }

    #[inline(always)]
    fn fall_anywhere<T>(&self, offset: u32) -> *mut T {
        let start = if self.launch.fall_is_shared {
            thread::shared_memory().wrapping_add(board_bytes::<R>(self.levels() as u32) as usize)
        } else {
            self.scratch().wrapping_add(self.levels() * HELD_PROFILES * LANES).cast()
        };
        start.wrapping_add(offset as usize).cast()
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
            Profile::Theta => Input::Th,
            _ => unreachable!(),
        };
        tile.input(input).cast_mut()
    }

    /// Tells the host, if it has asked, which arrays change when level `k` becomes this `cell`.
    #[inline(always)]
    pub fn mark(&self, k: usize, cell: &Cell<R>) {
        let Launch { marks, tile, .. } = self.launch;
        if marks.is_null() {
            return;
        }
        let fields = |cell: &Cell<R>| [cell.temperature, cell.vapour, cell.cloud, cell.ice, cell.rain, cell.snow];
        let (old, new, mut changed) = (fields(&Cell::read(self, k)), fields(cell), 0);
        for n in 0..old.len() {
            changed |= u32::from(old[n].differs(new[n])) << n;
        }
        let piece = (self.volume + k * tile.level_stride) / PIECE;
        // SAFETY: the cell lies in the tile, and the marks fill whole words.
        unsafe { thread::atomic_or(marks.cast::<u32>().add(piece / 4), changed << (piece % 4 * 8)) };
    }

    /// Stores the θ that goes with a temperature.
    #[inline(always)]
    pub fn set_theta(&mut self, k: usize, temperature: R) {
        let theta = potential_temperature(temperature, self.input(Input::Th, k), self.input(Input::Pii, k));
        // SAFETY: the column and the level lie in the tile.
        unsafe { theta.store_if(self.writable, self.at(self.array(Profile::Theta), k)) }
    }
}

impl<R: Stored, M: Mode> Column<R> for DeviceColumn<'_, R, M> {
    const KEEPS_RATES: bool = M::RATES;

    #[inline(always)]
    fn levels(&self) -> usize {
        self.launch.tile.levels as u32 as usize
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: usize) -> R {
        // SAFETY: the physics asks only for levels of the column.
        unsafe {
            if let Some(slot) = fall_slot(profile) {
                return self.read_fall(self.fall_offset(slot, k, self.lane));
            }
            match profile {
                Profile::Temperature | Profile::InitialVapour if M::STEPS => R::load(self.held_at(profile, k)),
                Profile::Temperature | Profile::InitialTemperature => {
                    temperature(self.input(Input::Th, k), self.input(Input::Pii, k))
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
            if let Some(slot) = fall_slot(profile) {
                return self.write_fall(self.fall_offset(slot, k, self.lane), value);
            }
            match profile {
                Profile::Temperature | Profile::InitialVapour if M::STEPS => {
                    value.store_if(true, self.held_at(profile, k))
                }
                Profile::Temperature => self.set_theta(k, value),
                _ => {
                    let array = self.array(profile);
                    value.store_if(self.writable & !(optional && array.is_null()), self.at(array, k));
                }
            }
        }
    }

    /// There is no room to keep it. The lowest layer stands in for the one below it, which makes it flat.
    #[inline(always)]
    fn slope(&self, species: Species, k: usize) -> R {
        let below = Layer::read(self, species, (k as u32).saturating_sub(1) as usize);
        Layer::read(self, species, k).slope(Layer::read(self, species, k + 1), below)
    }

    #[inline(always)]
    fn wants(&self, diagnostic: Diagnostic) -> bool {
        !self.array(Profile::Diagnostic(diagnostic)).is_null()
    }
}
