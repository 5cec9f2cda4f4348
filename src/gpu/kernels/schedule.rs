//! The schedule of the GPU path. A block steps [`LANES`] columns:
//!
//! 1. Its warps share out the levels, survey them and find the fall speeds. A block of clear air ends there.
//! 2. Rain, snow and ice [fall](crate::falls).
//! 3. The cells that may change are listed, and then settled and stepped, a thread to a cell.
//!
//! Blocks that wait for memory and blocks that compute so run side by side.

use crate::board::{ACTIVE, Shared, WARM, corrects, holds};
use crate::cell::InRegisters;
use crate::column::{DeviceColumn, Place};
use crate::falls::receive;
use crate::faults;
use crate::launch::{LANES, Launch, Note, STREAM_WARPS, WARPS};
use crate::list::Kind;
use crate::mode::{General, Mode};
use crate::number::{Flag, Mask};
use crate::scheme::{self, Cell, Column, Edition, Input, LID, Profile, Rate, Species, Surface, fall, step_cell};
use crate::thread::{self, Stored, ballot, barrier};

/// Steps the block's columns.
///
/// # Safety
/// The launch's arrays, scratch and shared memory must be valid.
#[inline(always)]
pub unsafe fn step<R: Stored, M: Mode>(launch: &Launch<R::Element, R>) {
    // SAFETY: the caller's promise.
    let (column, shared) =
        unsafe { (DeviceColumn::<R, M>::new(launch, &Place::new(launch, thread::block())), Shared::new()) };
    Block { launch, column, shared, warp: thread::warp() }.run();
}

/// One thread's view of its block.
pub struct Block<'a, R: Stored, M: Mode> {
    pub launch: &'a Launch<R::Element, R>,
    pub column: DeviceColumn<'a, R, M>,
    pub shared: Shared<R>,
    pub warp: usize,
}

impl<R: Stored, M: Mode> Block<'_, R, M> {
    #[inline(always)]
    fn run(mut self) {
        let (c, levels) = (&self.launch.coefficients, self.column.levels());
        let bad = self.survey();
        self.refuse(bad, false);

        if let Some(active) = self.shared.extent(levels, ACTIVE) {
            // Nothing rises above the highest active cell.
            let height = active.top + 1;
            for left in (0..if M::STEPS { c.minor_steps } else { c.minor_steps.min(1) }).rev() {
                if c.edition == Edition::Wrf4 {
                    self.drop_faces(height)
                } else {
                    self.upwind()
                }
                self.list_cells(height);
                if self.warp == WARPS - 1 {
                    self.collect();
                }
                self.step_cells();
                if M::STEPS {
                    barrier();
                    self.end_minor_step(height, left == 0);
                    barrier();
                }
            }
        }

        if self.warp == WARPS - 1 {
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

    /// Checks this warp's levels, and readies them for the first minor step. Returns the bad lanes.
    #[inline(always)]
    fn survey(&mut self) -> u32 {
        let mut bad = 0;
        if self.warp == WARPS - 1 {
            let place = Place::new(self.launch, thread::block());
            let (rain, snow) = (self.column.total(Input::Rain, &place), self.column.total(Input::Snow, &place));
            bad = ballot(!(Input::Rain.admits(rain) & Input::Snow.admits(snow)).0);
            *self.shared.surface() = Surface::new(rain, snow);
        }
        // Each level is asked for while the one before is worked on.
        let mut next = self.column.inputs(self.warp.min(self.column.levels() - 1));
        for_own!(self, k < self.column.levels(), {
            let inputs = next;
            if k + WARPS < self.column.levels() {
                next = self.column.inputs(k + WARPS);
            }
            if !Input::is_ordinary(inputs).all() {
                bad |= ballot(!Input::admit_cell(inputs).0);
            }
            let (cell, pressure) = Cell::from_inputs(inputs);
            self.column.set(Profile::Thickness, k, inputs[Input::Delz as usize]);
            self.ready(k, &cell, pressure, [inputs[Input::Den as usize], inputs[Input::Delz as usize]]);
            if M::STEPS {
                self.column.set(Profile::Temperature, k, cell.temperature);
                self.column.set(Profile::InitialVapour, k, cell.vapour);
            }
            if M::RATES {
                for &rate in Rate::ALL {
                    self.column.set(Profile::Rate(rate), k, R::zero());
                }
            }
        });
        self.empty_the_list();
        if self.warp < LID {
            self.column.set(Profile::Thickness, self.column.levels() + self.warp, R::zero());
            self.clear(self.column.levels() + self.warp);
        }
        bad
    }

    /// Readies level `k` for the falls, and notes what it holds. `air` is its density and thickness.
    #[inline(always)]
    fn ready(&mut self, k: usize, cell: &Cell<R>, pressure: R, air: [R; 2]) {
        let c = &self.launch.coefficients;
        let dry = cell.is_dry(pressure, c);
        let (active, dry) = (ballot(cell.is_active(dry).0), ballot(dry.0));
        let warm = ballot(cell.temperature.gt(c.melting_point).0);
        let solid = ballot(cell.has_more_than_a_trace(c).0);
        let held = fall::ready(&mut self.column, k, cell, air, c);
        let mut flags = if active != 0 { ACTIVE } else { 0 };
        for species in Species::ALL {
            flags |= if held[species as usize] { holds(species) } else { 0 };
        }
        if c.edition == Edition::Wrf4 {
            // Until its faces have fallen, a layer's mass takes the place of its content.
            for (species, q) in [(Species::Ice, cell.ice), (Species::Rain, cell.rain), (Species::Snow, cell.snow)] {
                self.column.set(Profile::Content(species), k, fall::mass(q, air));
            }
            flags |= if fall::needs_correction(cell.rain).any() { corrects(Species::Rain) } else { 0 };
            flags |= if fall::needs_correction(cell.snow).any() { corrects(Species::Snow) } else { 0 };
        } else if warm != 0 {
            flags |= WARM;
        }
        self.shared.set_note(k, Note { active, dry, warm, solid, flags });
    }

    /// Empties a level above all cloud.
    #[inline(always)]
    fn clear(&mut self, k: usize) {
        if self.launch.coefficients.edition == Edition::Wrf4 {
            for species in Species::ALL {
                self.column.set(Profile::FaceDrop(species), k, R::zero());
                self.column.set(Profile::Content(species), k, R::zero());
            }
        }
    }

    /// Waits for the block, then reports the columns that any warp found `bad` and stops writing them.
    #[inline(always)]
    pub fn refuse(&mut self, bad: u32, too_thin: bool) {
        let Some(bad) = self.shared.pool(self.warp, bad, too_thin) else { return };
        if bad && self.column.writable && self.warp == 0 {
            let (place, launch) = (Place::new(self.launch, thread::block()), self.launch);
            // SAFETY: the status is valid by `step`'s contract.
            unsafe { faults::report(&self.column, &place, launch, too_thin) };
        }
        self.column.writable &= !bad;
    }

    #[inline(always)]
    fn list_cells(&mut self, height: usize) {
        let wrf4 = self.launch.coefficients.edition == Edition::Wrf4;
        for_own!(self, k < height, {
            let (reached, rain) = if wrf4 {
                let [ice, rain, snow] = self.fill_layers(k);
                (ice | rain | snow, rain)
            } else {
                let [ice, rain, snow] = fall::fallen(&self.column, k);
                ((ice + rain + snow + self.column.get(Profile::Melted, k)).has_bits(), rain.gt(0.0))
            };
            let (note, above) = (self.shared.note(k), self.shared.note((k as u32 + 1).min(height as u32 - 1) as usize));
            let own = |lanes: u32| lanes & 1 << thread::lane() != 0;
            let kind = if rain.0 { Kind::Mixed } else { Kind::Icy };
            let kind = if own(note.warm) { Kind::Warm } else { kind };
            let kind = if own(note.solid | above.solid | !note.dry) { kind } else { Kind::Faint };
            self.list(if (reached.0 | own(note.active)) & self.column.writable { kind } else { Kind::Clear }, k);
        });
        barrier();
    }

    /// Adds what has landed to the surface. The last warp does, which has the fewest cells.
    #[inline(always)]
    fn collect(&mut self) {
        let c = &self.launch.coefficients;
        let landed = [self.landed(Species::Ice), self.landed(Species::Rain), self.landed(Species::Snow)];
        self.shared.surface().collect(landed, c);
    }

    #[inline(always)]
    fn step_cells(&mut self) {
        let (c, list) = (&self.launch.coefficients, self.listed());
        for_own!(self, group < list.groups(), {
            let (k, lane, is_own) = self.entry(&list, group);
            let mut cell = InRegisters::load(self.column.of_lane(lane, is_own), k);
            let column = &mut cell.column;
            let fallen = if c.edition == Edition::Wrf4 {
                let ice = receive(column, Species::Ice, k, c);
                [ice, receive(column, Species::Rain, k, c), receive(column, Species::Snow, k, c)]
            } else {
                fall::fallen(column, k)
            };
            let dry = Flag(self.shared.note(k).dry >> lane & 1 == 1);
            let stepped = fall::settle(&mut cell, k, fallen, dry, c).any();
            if stepped {
                step_cell(&mut cell, k, c);
            }
            cell.store(k, stepped);
        });
    }

    /// Readies this warp's levels for the next minor step or, after the `last`, stores their θ.
    #[inline(always)]
    fn end_minor_step(&mut self, height: usize, last: bool) {
        for_own!(self, k < height, {
            if last {
                self.column.set_theta(k, self.column.get(Profile::Temperature, k));
            } else {
                let air = fall::air(&self.column, k);
                self.ready(k, &Cell::read(&self.column, k), self.column.get(Profile::Pressure, k), air);
            }
        });
        self.empty_the_list();
        if self.warp == 0 {
            self.clear(height);
        }
    }
}

/// Fills the diagnostics, a block of one warp to [`LANES`] columns.
///
/// # Safety
/// The launch's arrays must be valid.
#[inline(always)]
pub unsafe fn diagnose<R: Stored>(launch: &Launch<R::Element, R>) {
    let place = Place::new(launch, thread::block());
    // SAFETY: the caller's promise; the diagnostics read only the caller's arrays, and so need no scratch.
    let mut column = unsafe { DeviceColumn::<R, General>::new(launch, &place) };
    scheme::diagnose(&mut column, &launch.coefficients);
}

/// The benchmark's floor: reads a packed tile's ten inputs and writes its six outputs, a thread to a cell.
///
/// # Safety
/// The launch's arrays must be valid.
#[inline(always)]
pub unsafe fn stream<R: Stored>(launch: &Launch<R::Element, R>) {
    let tile = &launch.tile;
    let cell = (thread::block() * STREAM_WARPS + thread::warp()) * LANES + thread::lane();
    if cell < tile.columns() * tile.levels {
        // SAFETY: the caller's promise, for a cell of the tile.
        unsafe {
            let sum = Input::VOLUMES.iter().fold(R::zero(), |sum, &input| sum + R::load(tile.input(input).add(cell)));
            tile.state.iter().for_each(|array| sum.store_if(true, array.add(cell)));
        }
    }
}
