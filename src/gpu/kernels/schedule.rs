//! The schedule of the GPU path. A block steps [`LANES`] columns, a thread to a column:
//!
//! 1. Its warps share out the levels and survey them. A block of clear air ends there.
//! 2. Three warps take one fall each, down the whole column.
//! 3. The warps share out the levels again and step the cells that need it.
//!
//! Blocks that wait for memory and blocks that compute so run side by side, and what falls never
//! leaves the chip.

use crate::column::DeviceColumn;
use crate::faults;
use crate::launch::{Board, LANES, Launch};
use crate::number::{Flag, Mask};
use crate::scheme::fall::{self, Extent, Faller, Ice, Rain, Snow};
use crate::scheme::{self, Cell, Column, Edition, Input, Profile, Rate, Species, Surface, step_cell};
use crate::thread::{self, Stored, ballot, barrier};

/// A level's flag: some cell in it is active. The species that it holds have the bits below.
const ACTIVE: u8 = 8;

/// Steps the block's columns.
///
/// # Safety
/// The launch's arrays, scratch and shared memory must be valid.
#[inline(always)]
pub unsafe fn step<R: Stored, const HELD: bool, const RATES: bool>(launch: &Launch<R::Element, R>) {
    let board = thread::shared_memory().cast::<Board<R>>();
    // Roles rotate from block to block, or the snow would always fall on the same scheduler.
    let warp = (thread::warp() as u32 + thread::block() as u32) % (thread::warps() as u32).max(1);
    // SAFETY: the caller's promise.
    let column = unsafe { DeviceColumn::<R, HELD, RATES>::new(launch, thread::block()) };
    Block { launch, column, board, flags: board.wrapping_add(1).cast(), warp: warp as usize }.run();
}

/// One thread's view of its block. Its pointers are valid by [`step`]'s contract, and a barrier
/// stands between any warp's write to the board and another's read.
struct Block<'a, R: Stored, const HELD: bool, const RATES: bool> {
    launch: &'a Launch<R::Element, R>,
    column: DeviceColumn<'a, R, HELD, RATES>,
    board: *mut Board<R>,
    flags: *mut u8,
    warp: usize,
}

/// Runs `$body` for each level `$k` that is this warp's.
macro_rules! for_own_levels {
    ($block:ident, $k:ident, $body:block) => {
        let mut level = $block.warp as u32;
        while level < $block.column.levels() as u32 {
            let $k = level as usize;
            level += thread::warps() as u32;
            $body
        }
    };
}

impl<R: Stored, const HELD: bool, const RATES: bool> Block<'_, R, HELD, RATES> {
    #[inline(always)]
    fn run(mut self) {
        let c = &self.launch.coefficients;
        let good = self.survey();
        self.refuse(!good, false);
        if self.warp == 0 {
            *self.surface() = Surface::new(self.column.total(Input::Rain), self.column.total(Input::Snow));
        }

        let minor_steps = if HELD { c.minor_steps } else { c.minor_steps.min(1) };
        if self.extent(ACTIVE).is_some() {
            for left in (0..minor_steps).rev() {
                if c.edition == Edition::Wrf4 {
                    self.semi_lagrangian::<Ice>();
                    self.semi_lagrangian::<Rain>();
                    self.semi_lagrangian::<Snow>();
                    barrier();
                } else {
                    let too_thin = self.upwind();
                    self.refuse(too_thin, true);
                }
                if self.warp == 0 {
                    let landed = [*self.landed(Species::Ice), *self.landed(Species::Rain), *self.landed(Species::Snow)];
                    self.surface().collect(landed, c);
                }
                self.cells(HELD && left > 0);
            }
            if HELD {
                for_own_levels!(self, k, {
                    self.column.set_theta(k, self.column.get(Profile::Temperature, k));
                });
            }
        }

        if self.warp == 0 {
            let fields = self.surface().fields();
            for n in 0..fields.len() {
                let (array, value) = (self.launch.tile.surface[n], fields[n]);
                // SAFETY: the column lies in the tile.
                unsafe {
                    value.store_if(self.column.writable & !array.is_null(), array.wrapping_add(self.column.surface))
                };
            }
        }
    }

    /// Checks and flags this warp's levels, and readies their scratch. Says where all was good.
    #[inline(always)]
    fn survey(&mut self) -> Flag {
        let mut good =
            Input::Rain.admits(self.column.total(Input::Rain)) & Input::Snow.admits(self.column.total(Input::Snow));
        for_own_levels!(self, k, {
            let mut inputs = [R::zero(); 10];
            for n in 0..inputs.len() {
                inputs[n] = self.column.input(Input::VOLUMES[n], k);
            }
            good = good & Input::admit_cell(inputs);
            let (cell, pressure) = Cell::from_inputs(inputs);
            let active = cell.is_active(pressure, &self.launch.coefficients).any();
            self.ready(k, active, [cell.ice, cell.rain, cell.snow]);
            if HELD {
                self.column.set(Profile::Temperature, k, cell.temperature);
                self.column.set(Profile::InitialVapour, k, cell.vapour);
            }
            if RATES {
                for &rate in Rate::ALL {
                    self.column.set(Profile::Rate(rate), k, R::zero());
                }
            }
        });
        good
    }

    /// Flags level `k` and zeroes what the next falls add to.
    #[inline(always)]
    fn ready(&mut self, k: usize, active: bool, falling: [R; 3]) {
        let mut flags = if active { ACTIVE } else { 0 };
        for species in Species::ALL {
            flags |= u8::from(falling[species as usize].gt(0.0).any()) << species as u8;
            self.column.set(Profile::Fallen(species), k, R::zero());
        }
        if self.launch.coefficients.edition == Edition::Wrf30 {
            self.column.set(Profile::Melted, k, R::zero());
        }
        if thread::lane() == 0 {
            // SAFETY: see the type.
            unsafe { *self.flags.add(k) = flags };
        }
    }

    /// Waits for the block, then reports the columns that any warp found `bad` and stops writing them.
    #[inline(always)]
    fn refuse(&mut self, bad: Flag, too_thin: bool) {
        // SAFETY: see the type. The status is valid by `step`'s contract.
        unsafe {
            let found = (&raw mut (*self.board).bad[too_thin as usize]).cast::<u32>();
            let mine = ballot(bad.0);
            if thread::lane() == 0 {
                *found.add(self.warp) = mine;
            }
            barrier();
            let of_warp = if thread::lane() < thread::warps() { *found.add(thread::lane()) } else { 0 };
            if Flag(of_warp != 0).any() {
                let all = (0..thread::warps()).fold(0, |all, warp| all | *found.add(warp));
                let bad = self.column.writable & (all >> thread::lane() & 1 == 1);
                if bad && self.warp == 0 {
                    faults::report(&self.column, self.launch.status, self.launch.tile.width, too_thin);
                }
                self.column.writable &= !bad;
            }
        }
    }

    /// The levels that have any of the `wanted` flags.
    #[inline(always)]
    fn extent(&self, wanted: u8) -> Option<Extent> {
        let (levels, mut first) = (self.column.levels() as u32, 0);
        let (mut bottom, mut top) = (u32::MAX, 0);
        while first < levels {
            let k = first + thread::lane() as u32;
            // SAFETY: see the type.
            let found = ballot(k < levels && unsafe { *self.flags.add(k as usize) } & wanted != 0);
            if found != 0 {
                (bottom, top) = (bottom.min(first + found.trailing_zeros()), first + found.ilog2());
            }
            first += LANES as u32;
        }
        (bottom <= top).then_some(Extent { bottom: bottom as usize, top: top as usize })
    }

    #[inline(always)]
    fn semi_lagrangian<F: Faller>(&mut self) {
        if self.warp == F::SPECIES as usize {
            *self.landed(F::SPECIES) = match self.extent(1 << F::SPECIES as u8) {
                Some(extent) => fall::semi_lagrangian::<F, R, _>(&mut self.column, extent, &self.launch.coefficients),
                None => R::zero(),
            };
        }
    }

    /// wrf3.0's falls. Says where one was refused.
    #[inline(always)]
    fn upwind(&mut self) -> Flag {
        let c = &self.launch.coefficients;
        let (mut landed, mut too_thin) = ([R::zero(); 2], Flag(false));
        if self.warp == 1 {
            if let Some(extent) = self.extent(1 << Species::Ice as u8) {
                (landed[0], too_thin) = fall::upwind_ice(&mut self.column, extent, c);
            }
            *self.landed(Species::Ice) = landed[0];
        } else if self.warp == 2 {
            if let Some(extent) = self.extent(1 << Species::Rain as u8 | 1 << Species::Snow as u8) {
                (landed, too_thin) = fall::upwind_rain_and_snow(&mut self.column, extent.top, c);
            }
            (*self.landed(Species::Rain), *self.landed(Species::Snow)) = (landed[0], landed[1]);
        }
        too_thin
    }

    /// Steps this warp's cells, and readies them if there is to be `another` minor step.
    #[inline(always)]
    fn cells(&mut self, another: bool) {
        let c = &self.launch.coefficients;
        for_own_levels!(self, k, {
            // SAFETY: see the type.
            let active = unsafe { *self.flags.add(k) } & ACTIVE != 0;
            if !(Flag(active) | scheme::is_reached(&self.column, k, c)).any() {
                continue;
            }
            let stepped = step_cell(&mut self.column, k, c);
            if another {
                let falling = stepped.map_or([R::zero(); 3], |cell| [cell.ice, cell.rain, cell.snow]);
                self.ready(k, stepped.is_some(), falling);
            }
        });
        if another {
            barrier();
        }
    }

    #[inline(always)]
    fn landed(&self, species: Species) -> &mut R {
        // SAFETY: see the type; each lane has its own.
        unsafe { &mut *(&raw mut (*self.board).landed[species as usize]).cast::<R>().add(thread::lane()) }
    }

    #[inline(always)]
    fn surface(&self) -> &mut Surface<R> {
        // SAFETY: see the type; each lane of one warp has its own.
        unsafe { &mut *(&raw mut (*self.board).surface).cast::<Surface<R>>().add(thread::lane()) }
    }
}

/// Fills the diagnostics, a warp to [`LANES`] columns.
///
/// # Safety
/// The launch's arrays must be valid.
#[inline(always)]
pub unsafe fn diagnose<R: Stored>(launch: &Launch<R::Element, R>) {
    // SAFETY: the caller's promise; the diagnostics use no scratch.
    let mut column =
        unsafe { DeviceColumn::<R, false, false>::new(launch, thread::block() * thread::warps() + thread::warp()) };
    scheme::diagnose(&mut column, &launch.coefficients);
}

/// The benchmark's floor: reads a packed tile's ten inputs and writes its six outputs, a thread to a cell.
///
/// # Safety
/// The launch's arrays must be valid.
#[inline(always)]
pub unsafe fn stream<R: Stored>(launch: &Launch<R::Element, R>) {
    let tile = &launch.tile;
    let cell = (thread::block() * thread::warps() + thread::warp()) * LANES + thread::lane();
    if cell < tile.columns() * tile.levels {
        // SAFETY: the caller's promise, for a cell of the tile.
        unsafe {
            let sum = Input::VOLUMES.iter().fold(R::zero(), |sum, &input| sum + R::load(tile.input(input).add(cell)));
            tile.state.iter().for_each(|array| sum.store_if(true, array.add(cell)));
        }
    }
}
