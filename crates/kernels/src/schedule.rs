//! The schedule of the GPU path. A block steps up to a warp's width of columns:
//!
//! 1. Its warps share out the rows, survey them and find the fall speeds. A block of clear air ends there.
//! 2. Ice and precipitation [fall](super::falls).
//! 3. The cells that may change are listed, and then settled and stepped, a thread to a cell.
//!
//! Blocks that wait for memory and blocks that compute so run side by side.

use wsm5_physics::Water::{Rain, Vapour};
use wsm5_physics::number::{Flag, Level};
use wsm5_physics::sedimentation::{self, AirLayer};
use wsm5_physics::{
    Cell, Column, Environment, Field, GHOST_LEVELS, GridPoint, Physics, Profile, RateRecorder, Role, Surface,
};

use super::block::{ACTIVE, Block, DRY, LADEN, WARM, corrects, holds};
use super::board::Stored;
use super::list::Kind;
use super::mode::Mode;
use super::thread::{self, barrier};
use crate::launch::{Board, Launch, WARPS};

/// Steps the block's columns.
///
/// # Safety
/// The launch's arrays, marks and status must be valid, and its shape be that of the block's shared memory.
/// The whole block must call it, and each `unsafe` function below, at once.
#[inline(always)]
pub unsafe fn step<R: Stored, S: Physics, M: Mode>(launch: &Launch<R::Element, R>) {
    // SAFETY: the caller's promise. The conditions are the same in all threads.
    unsafe {
        let mut block = Block::<R, S, M>::new(launch);
        let bad = block.survey();
        block.refuse(bad, false);

        // Nothing rises above the highest active cell.
        let height = block.height(ACTIVE);
        if height > 0 {
            for step in 0..if M::STEPS { block.c.minor_steps } else { 1 } {
                if step > 0 {
                    block.ready_again(height);
                }
                block.minor_step(height);
            }
            if M::STEPS {
                block.finish(height);
            }
        }
        if block.keeps_surface() {
            let surface = Board::surface();
            each_of_many!(Field::SURFACES, |field| block.column.put(field, 0, surface[field]));
        }
    }
}

impl<R: Stored, S: Physics, M: Mode> Block<'_, R, S, M> {
    /// Checks this warp's rows, readies them for the first minor step and gives them the outputs of clear air.
    /// Says whether this thread found bad input.
    #[inline(always)]
    unsafe fn survey(&mut self) -> bool {
        let (mut bad, levels) = (self.keeps_surface() && !self.start_surface(), self.column.levels());
        // Each row is asked for while the one before is worked on.
        let mut next = self.column.given(self.level(self.warp));
        for_own!(self, row < self.rows(levels), {
            let (given, k, mut facts) = (next, self.level(row), 0);
            if row + WARPS < self.rows(levels) {
                next = self.column.given(self.level(row + WARPS));
            }
            if k < levels {
                bad |= !given.is_ordinary().0 && !given.is_within_bounds().0;
                let (cell, layer) =
                    (given.cell(), AirLayer { density: given[Field::Den], thickness: given[Field::Delz] });
                self.column.set(Profile::Thickness, k, layer.thickness);
                facts = self.ready(k, &cell, given[Field::P], layer);
                if M::STEPS {
                    self.column.set(Profile::Temperature, k, cell.temperature);
                    self.column.set(Profile::Environment(Environment::InitialVapour), k, cell[Vapour]);
                }
                if self.column.has(Field::ReCloud) {
                    self.column.put_radii(k, self.c.background_radii);
                }
                if M::GENERAL {
                    self.column.clear_rates(k);
                }
            }
            // SAFETY: see `step`.
            unsafe { self.note(row, facts) };
        });
        self.empty_the_list();
        if self.warp < GHOST_LEVELS as u32 && self.leads_column() {
            self.column.set(Profile::Thickness, levels + self.warp as Level, R::zero());
            self.clear(levels + self.warp as Level);
        }
        bad
    }

    /// Puts the running totals on the board, and says whether they are within bounds.
    #[inline(always)]
    fn start_surface(&self) -> bool {
        let (mut surface, mut good) = (Surface::zero(), true);
        each_of_many!(Field::SURFACES, |field| {
            if field.role() == Role::Total {
                surface[field] = self.column.field(field, 0).unwrap_or(R::zero());
                good &= field.admits(surface[field]).0;
            }
        });
        Board::set_surface(&surface);
        good
    }

    /// Readies level `k` for the falls, and returns the facts about its cell.
    #[inline(always)]
    fn ready(&mut self, k: Level, cell: &Cell<R, S>, pressure: R, layer: AirLayer<R>) -> u32 {
        let fact = |fact: u32, Flag(holds)| if holds { fact } else { 0 };
        let dry = cell.is_dry(pressure, self.c);
        let mut facts = fact(DRY, dry) | fact(ACTIVE, cell.is_active(dry));
        facts |=
            fact(WARM, cell.temperature.gt(self.c.melting_point)) | fact(LADEN, cell.has_more_than_a_trace(self.c));
        let held = sedimentation::prepare_level(&mut self.column, k, cell, layer, self.c);
        each!(S::FALLING, |species| facts |= fact(holds(S::lead(species)), Flag(held[species])));
        if !self.falls_upwind() {
            // Until its interfaces have fallen, a layer's mass takes the place of its content.
            each!(S::FALLING, |species| self.column.set(Profile::Content(species), k, layer.mass_of(cell[species])));
            each!(S::FALL_GROUPS, |group| {
                if group.has_trial() {
                    facts |= fact(
                        corrects(group.lead),
                        sedimentation::needs_correction(group, sedimentation::mixing_ratios(group, cell)),
                    );
                }
            });
        }
        facts
    }

    /// Empties a level above all cloud.
    #[inline(always)]
    fn clear(&mut self, k: Level) {
        if !self.falls_upwind() {
            each!(S::FALL_GROUPS, |group| self.column.set(Profile::InterfaceDistance(group.lead), k, R::zero()));
            each!(S::FALLING, |species| self.column.set(Profile::Content(species), k, R::zero()));
        }
    }

    /// Readies the lowest levels for another minor step.
    #[inline(always)]
    unsafe fn ready_again(&mut self, height: Level) {
        for_own!(self, row < self.rows(height), {
            let (k, mut facts) = (self.level(row), 0);
            if k < height {
                let (cell, layer) = (Cell::read(&self.column, k), AirLayer::read(&self.column, k));
                facts = self.ready(k, &cell, self.column.get(Profile::Environment(Environment::Pressure), k), layer);
            }
            // SAFETY: see `step`.
            unsafe { self.note(row, facts) };
        });
        self.empty_the_list();
        if self.warp == 0 && self.leads_column() {
            self.clear(height);
        }
        // SAFETY: see `step`.
        unsafe { barrier() };
    }

    #[inline(always)]
    unsafe fn minor_step(&mut self, height: Level) {
        // SAFETY: see `step`.
        unsafe {
            if self.falls_upwind() {
                let too_thin = self.upwind();
                self.refuse(too_thin, true);
            } else {
                self.drop_faces(height);
            }
            for_own!(self, row < self.rows(height), {
                let k = self.level(row);
                let kind = if k < height { self.kind(k, height) } else { Kind::Clear };
                self.list(kind, row);
            });
            barrier();
            if self.keeps_surface() {
                let mut surface = Board::surface();
                surface.collect::<S>(self.landed(), self.c);
                Board::set_surface(&surface);
            }
            self.step_cells();
            if M::STEPS {
                barrier();
            }
        }
    }

    /// The kind of this thread's cell at level `k`, once the interfaces have fallen.
    #[inline(always)]
    fn kind(&mut self, k: Level, height: Level) -> Kind {
        let (own, above) = (self.facts(self.column.cell(k)), self.facts(self.column.cell((k + 1).min(height - 1))));
        let (reached, mut listed) = (self.reached(k), own & ACTIVE != 0);
        each!(S::FALLING, |species| listed |= reached[species]);
        let kind = if reached[Rain] { Kind::Mixed } else { Kind::Icy };
        let kind = if own & WARM != 0 { Kind::Warm } else { kind };
        let kind = if (own | above) & LADEN != 0 || own & DRY == 0 { kind } else { Kind::Faint };
        if listed & self.column.writable { kind } else { Kind::Clear }
    }

    #[inline(always)]
    unsafe fn step_cells(&mut self) {
        // SAFETY: see `step`.
        let (c, list) = (self.c, unsafe { self.listed() });
        for_own!(self, group < list.groups(), {
            let (cell, is_own) = self.entry(&list, group);
            let (k, index) = ((cell >> self.column.shift()) as Level, cell & (self.column.neighbours() - 1));
            // SAFETY: see `step`.
            let mut column = unsafe { self.column.neighbour(index) };
            if is_own {
                // It is read first, so that the wait for memory overlaps with the gathering of what has fallen.
                let (mut point, thickness) = (GridPoint::read(&column, k, c), column.get(Profile::Thickness, k));
                let (fallen, dry) = (self.fallen(&mut column, k), Flag(self.facts(cell) & DRY != 0));
                let mut recorder = RateRecorder { column: &mut column, k, c };
                let stepped = sedimentation::settle(&mut point, fallen, thickness, dry, &mut recorder, c).0;
                let after = if stepped { S::step_cell(&point, &mut recorder, c) } else { point.cell };

                // Reading the old values again is cheaper than holding them all this while.
                thread::forget_loads();
                column.mark(k, &after);
                after.write_condensate(&mut column, k);
                if stepped {
                    column.set(Profile::Water(Vapour), k, after[Vapour]);
                    if M::STEPS {
                        column.set(Profile::Temperature, k, after.temperature);
                    } else {
                        column.finish(k, after);
                    }
                }
            }
        });
    }

    /// Stores θ and the radii of the lowest levels, after the last of any number of minor steps.
    #[inline(always)]
    fn finish(&mut self, height: Level) {
        for_own!(self, row < self.rows(height), {
            if let k = self.level(row)
                && k < height
            {
                self.column.finish(k, Cell::read(&self.column, k));
            }
        });
    }
}
