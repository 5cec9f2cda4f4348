//! The schedule of the GPU path. A block steps [`LANES`] columns:
//!
//! 1. Its warps share out the levels, survey them and find the fall speeds. A block of clear air ends there.
//! 2. Three warps take one fall each down the columns, a thread to a column.
//! 3. They list the cells that need a step, and share those out, a thread to a cell.
//!
//! Blocks that wait for memory and blocks that compute so run side by side, and what falls never
//! leaves the chip.

use crate::board::{ACTIVE, Shared, WARM, holds};
use crate::column::{DeviceColumn, Place};
use crate::faults;
use crate::launch::{LANES, Launch, Note, WARPS};
use crate::number::{Flag, Mask};
use crate::scheme::fall::{self, Medium};
use crate::scheme::{self, Cell, Column, Edition, Input, Profile, Rate, Species, Surface, step_cell};
use crate::thread::{self, Stored, ballot, barrier};

/// Steps the block's columns.
///
/// # Safety
/// The launch's arrays, scratch and shared memory must be valid.
#[inline(always)]
pub unsafe fn step<R: Stored, const GENERAL: bool, const RATES: bool>(launch: &Launch<R::Element, R>) {
    // Roles rotate from block to block, or the snow would always fall on the same scheduler.
    let warp = (thread::warp() as u32 + thread::block() as u32) % WARPS as u32;
    // SAFETY: the caller's promise.
    let (column, shared) = unsafe {
        (DeviceColumn::<R, GENERAL, RATES>::new(launch, &Place::new(launch, thread::block())), Shared::new())
    };
    Block { launch, column, shared, warp: warp as usize }.run();
}

/// One thread's view of its block.
struct Block<'a, R: Stored, const GENERAL: bool, const RATES: bool> {
    launch: &'a Launch<R::Element, R>,
    column: DeviceColumn<'a, R, GENERAL, RATES>,
    shared: Shared<R>,
    warp: usize,
}

/// Runs `$body` for this warp's share of the numbers `$n` below `$end`.
macro_rules! for_own {
    ($block:ident, $n:ident < $end:expr, $body:block) => {
        let (mut next, end) = ($block.warp as u32, $end as u32);
        while next < end {
            let $n = next as usize;
            next += WARPS as u32;
            $body
        }
    };
}

impl<R: Stored, const GENERAL: bool, const RATES: bool> Block<'_, R, GENERAL, RATES> {
    #[inline(always)]
    fn run(mut self) {
        let (c, levels) = (&self.launch.coefficients, self.column.levels());
        let good = self.survey();
        self.refuse(!good, false);

        if let Some(active) = self.shared.extent(levels, ACTIVE) {
            // Nothing rises above the highest active cell.
            let height = active.top + 1;
            for left in (0..if GENERAL { c.minor_steps } else { c.minor_steps.min(1) }).rev() {
                if c.edition == Edition::Wrf4 {
                    self.semi_lagrangian()
                } else {
                    self.upwind()
                }
                if self.warp == 0 {
                    let landed = [
                        *self.shared.landed(Species::Ice),
                        *self.shared.landed(Species::Rain),
                        *self.shared.landed(Species::Snow),
                    ];
                    self.shared.surface().collect(landed, c);
                }
                self.list_cells(height);
                self.step_cells();
                if GENERAL {
                    barrier();
                    self.end_minor_step(height, left == 0);
                    barrier();
                }
            }
        }

        if self.warp == 0 {
            let (fields, place) = (self.shared.surface().fields(), Place::new(self.launch, thread::block()));
            for n in 0..fields.len() {
                let array = self.launch.tile.surface[n];
                // SAFETY: the column lies in the tile.
                unsafe {
                    fields[n].store_if(self.column.writable & !array.is_null(), array.wrapping_add(place.surface))
                };
            }
        }
    }

    /// Checks this warp's levels, and readies them for the first minor step. Says where all was good.
    #[inline(always)]
    fn survey(&mut self) -> Flag {
        let mut good = Flag(true);
        if self.warp == 0 {
            let place = Place::new(self.launch, thread::block());
            let (rain, snow) = (self.column.total(Input::Rain, &place), self.column.total(Input::Snow, &place));
            good = Input::Rain.admits(rain) & Input::Snow.admits(snow);
            *self.shared.surface() = Surface::new(rain, snow);
        }
        for_own!(self, k < self.column.levels(), {
            let mut inputs = [R::zero(); 10];
            for n in 0..inputs.len() {
                inputs[n] = self.column.input(Input::VOLUMES[n], k);
            }
            good = good & Input::admit_cell(inputs);
            let (cell, pressure) = Cell::from_inputs(inputs);
            self.ready(k, &cell, pressure, inputs[Input::Den as usize]);
            if GENERAL {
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

    /// Notes what level `k` holds, finds wrf4's drops, and zeroes what the falls add to.
    #[inline(always)]
    fn ready(&mut self, k: usize, cell: &Cell<R>, pressure: R, density: R) {
        let c = &self.launch.coefficients;
        let active = ballot(cell.is_active(pressure, c).0);
        let mut flags = if active != 0 { ACTIVE } else { 0 };
        for species in Species::ALL {
            self.column.set(Profile::Fallen(species), k, R::zero());
            self.column.set(Profile::Drop(species), k, R::zero());
        }
        if cell.ice.max(cell.rain).max(cell.snow).gt(0.0).any() {
            let medium = Medium::new(density, cell.temperature, c);
            flags |= self.ready_species(Species::Ice, k, cell.ice, medium);
            flags |= self.ready_species(Species::Rain, k, cell.rain, medium);
            flags |= self.ready_species(Species::Snow, k, cell.snow, medium);
        }
        if c.edition == Edition::Wrf30 {
            flags |= if cell.temperature.gt(c.melting_point).any() { WARM } else { 0 };
            self.column.set(Profile::Melted, k, R::zero());
        }
        self.shared.set_note(k, Note { active, flags });
        if k == 0 && thread::lane() == 0 {
            // SAFETY: no other thread uses it between the barriers on either side.
            unsafe { *self.shared.cells() = 0 };
        }
    }

    /// Returns the species' flag if the level holds any.
    #[inline(always)]
    fn ready_species(&mut self, species: Species, k: usize, q: R, medium: Medium<R>) -> u32 {
        let c = &self.launch.coefficients;
        if !q.gt(0.0).any() {
            return 0;
        }
        if c.edition == Edition::Wrf4 {
            self.column.set(Profile::Drop(species), k, fall::drop_of(species, q, medium, c));
        }
        holds(species)
    }

    /// Waits for the block, then reports the columns that any warp found `bad` and stops writing them.
    #[inline(always)]
    fn refuse(&mut self, bad: Flag, too_thin: bool) {
        let Some(bad) = self.shared.pool(self.warp, bad, too_thin) else { return };
        if bad && self.column.writable && self.warp == 0 {
            let (place, launch) = (Place::new(self.launch, thread::block()), self.launch);
            // SAFETY: the status is valid by `step`'s contract.
            unsafe { faults::report(&self.column, &place, launch, too_thin) };
        }
        self.column.writable &= !bad;
    }

    /// wrf4's falls. They share their code, which the warps then fetch only once.
    #[inline(always)]
    fn semi_lagrangian(&mut self) {
        match self.warp {
            // A rate's array must be known to the compiler.
            0 if RATES => self.fall(Species::Ice),
            1 if RATES => self.fall(Species::Rain),
            2 if RATES => self.fall(Species::Snow),
            // SAFETY: these are the numbers of the species.
            0..3 => self.fall(unsafe { core::mem::transmute::<u8, Species>(self.warp as u8) }),
            _ => {}
        }
        barrier();
    }

    #[inline(always)]
    fn fall(&mut self, species: Species) {
        *self.shared.landed(species) = match self.shared.extent(self.column.levels(), holds(species)) {
            Some(extent) => fall::semi_lagrangian(&mut self.column, species, extent, &self.launch.coefficients),
            None => R::zero(),
        };
    }

    /// wrf3.0's falls.
    #[inline(always)]
    fn upwind(&mut self) {
        let (c, levels) = (&self.launch.coefficients, self.column.levels());
        let ice = self.shared.extent(levels, holds(Species::Ice));
        let rain_or_snow = self.shared.extent(levels, holds(Species::Rain) | holds(Species::Snow));
        for_own!(self, k < levels, {
            if ice.is_some_and(|ice| k <= ice.top) {
                fall::prepare_ice(&mut self.column, k, c);
            }
            if rain_or_snow.is_some() {
                fall::prepare_rain_and_snow(&mut self.column, k, c);
            }
        });
        barrier();

        let (mut landed, mut too_thin) = ([R::zero(); 2], Flag(false));
        if self.warp == 1 {
            if let Some(extent) = ice {
                (landed[0], too_thin) = fall::upwind_ice(&mut self.column, extent.top, c);
            }
            *self.shared.landed(Species::Ice) = landed[0];
        } else if self.warp == 2 {
            if let Some(extent) = rain_or_snow {
                let warm_levels = self.shared.extent(levels, WARM).map_or(0, |warm| warm.top + 1);
                (landed, too_thin) = fall::upwind_rain_and_snow(&mut self.column, extent.top, warm_levels, c);
            }
            *self.shared.landed(Species::Rain) = landed[0];
            *self.shared.landed(Species::Snow) = landed[1];
        }
        self.refuse(too_thin, true);
    }

    /// The `n`th entry in the list of cells, as level times [`LANES`] plus lane. The list takes the
    /// place of a profile that the falls are done with.
    #[inline(always)]
    fn entry(&self, n: u32) -> *mut u32 {
        self.column.fall_at(Profile::Drop(Species::Ice), n as usize / LANES, n as usize % LANES).cast()
    }

    /// Lists the cells that need a step, so that no thread idles in clear air beside a cloud.
    #[inline(always)]
    fn list_cells(&mut self, height: usize) {
        let lane = thread::lane();
        for_own!(self, k < height, {
            let active = self.shared.note(k).active >> lane & 1 == 1;
            let needed =
                (active | scheme::is_reached(&self.column, k, &self.launch.coefficients).0) & self.column.writable;
            let lanes = ballot(needed);
            if lanes == 0 {
                continue;
            }
            // SAFETY: the counter is the board's, and the list has room for every cell.
            unsafe {
                let first = thread::from_lane(
                    0,
                    if lane == 0 { thread::fetch_add(self.shared.cells(), lanes.count_ones()) } else { 0 },
                );
                if needed {
                    *self.entry(first + (lanes & !(u32::MAX << lane)).count_ones()) = (k * LANES + lane) as u32;
                }
            }
        });
        barrier();
    }

    #[inline(always)]
    fn step_cells(&mut self) {
        // SAFETY: the list is complete, and nothing writes it now.
        let count = thread::from_lane(0, unsafe { *self.shared.cells() });
        for_own!(self, group < count.div_ceil(LANES as u32), {
            // Past the end of the list, threads shadow its last cell.
            let n = (group * LANES + thread::lane()) as u32;
            // SAFETY: as above.
            let cell = unsafe { *self.entry(n.min(count - 1)) } as usize;
            step_cell(&mut self.column.of_lane(cell % LANES, n < count), cell / LANES, &self.launch.coefficients);
        });
    }

    /// Readies this warp's levels for the next minor step or, after the `last`, stores their θ.
    #[inline(always)]
    fn end_minor_step(&mut self, height: usize, last: bool) {
        for_own!(self, k < height, {
            if last {
                self.column.set_theta(k, self.column.get(Profile::Temperature, k));
            } else {
                self.ready(
                    k,
                    &Cell::read(&self.column, k),
                    self.column.get(Profile::Pressure, k),
                    self.column.get(Profile::Density, k),
                );
            }
        });
    }
}

/// Fills the diagnostics, a block of one warp to [`LANES`] columns.
///
/// # Safety
/// The launch's arrays must be valid.
#[inline(always)]
pub unsafe fn diagnose<R: Stored>(launch: &Launch<R::Element, R>) {
    let place = Place::new(launch, thread::block());
    // SAFETY: the caller's promise; the diagnostics use no scratch.
    let mut column = unsafe { DeviceColumn::<R, true, false>::new(launch, &place) };
    scheme::diagnose(&mut column, &launch.coefficients);
}

/// The benchmark's floor: reads a packed tile's ten inputs and writes its six outputs, a thread to a cell.
///
/// # Safety
/// The launch's arrays must be valid.
#[inline(always)]
pub unsafe fn stream<R: Stored>(launch: &Launch<R::Element, R>) {
    let tile = &launch.tile;
    let cell = (thread::block() * WARPS + thread::warp()) * LANES + thread::lane();
    if cell < tile.columns() * tile.levels {
        // SAFETY: the caller's promise, for a cell of the tile.
        unsafe {
            let sum = Input::VOLUMES.iter().fold(R::zero(), |sum, &input| sum + R::load(tile.input(input).add(cell)));
            tile.state.iter().for_each(|array| sum.store_if(true, array.add(cell)));
        }
    }
}
