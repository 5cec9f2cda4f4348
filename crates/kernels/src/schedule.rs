//! The GPU's schedule. A block of threads steps up to 32 neighbouring columns:
//!
//! 1. Its warps share out the levels and [survey](crate::survey) them. A block of clear air ends there.
//! 2. Sedimentation follows, by the [semi-Lagrangian](crate::semi_lagrangian) or the [upwind](crate::upwind) method.
//! 3. The cells that may change are [listed](crate::list).
//! 4. Each listed cell gets a thread, which gathers what has fallen into it and steps it.
//!
//! A multiprocessor runs several blocks, so one computes while another waits for memory.

use wsm5_physics::Water::{Rain, Vapour};
use wsm5_physics::number::{Flag, Level};
use wsm5_physics::{Amounts, Cell, Column, Field, GridPoint, Physics, Profile, RateRecorder, sedimentation};

use crate::block::ThreadBlock;
use crate::column::DeviceColumn;
use crate::launch::Launch;
use crate::layout::{Counters, Heights, SharedHeader};
use crate::list::Kind;
use crate::mode::Mode;
use crate::shared::ThreadReal;
use crate::survey::{ACTIVE, CLOUDY, DRY, WARM};
use crate::thread::barrier;

/// Steps the block's columns.
///
/// # Safety
/// The launch's arrays, marks and status must be valid, and its layout be that of the block's shared memory.
/// The whole block must call it, and each `unsafe` function below, at once. It must have at least three warps.
#[inline(always)]
pub unsafe fn step<R: ThreadReal, S: Physics, M: Mode>(launch: &Launch<R::Element, R>) {
    // SAFETY: the caller's promise. The conditions are the same in all threads.
    unsafe {
        let mut block = ThreadBlock::<R, S, M>::new(launch);
        block.survey();
        block.refuse_bad_columns(false);

        // Nothing rises above the highest active cell, in any minor step.
        let active = Counters::heights().active;
        if active == 0 {
            return block.put_surface();
        }
        for step in 0..if M::STEPS { launch.coefficients.minor_steps } else { 1 } {
            if step > 0 {
                block.survey_again(active);
            }
            block.minor_step(&Heights { active, ..Counters::heights() });
        }
        if M::STEPS {
            block.finish(active);
        }
    }
}

impl<R: ThreadReal, S: Physics, M: Mode> ThreadBlock<'_, R, S, M> {
    #[inline(always)]
    unsafe fn minor_step(&mut self, heights: &Heights<Level>) {
        let levels = heights.active;
        // SAFETY: see `step`.
        unsafe {
            if self.falls_upwind() {
                self.fall_upwind(heights);
                self.refuse_bad_columns(true);
            } else {
                self.move_layers(levels);
            }
            if M::STEPS && self.is_last_warp() {
                Counters::clear_heights();
            }

            for_each_row!(self, levels, |k| {
                let mut kind = Kind::Clear;
                if self.is_below(k, levels) {
                    let reached = if self.falls_upwind() { self.reached_upwind(k) } else { self.find_slopes(k) };
                    kind = self.kind(k, levels, reached);
                }
                self.list(kind, self.column.cell(k));
            });
            barrier();

            if self.keeps_column() {
                self.collect_precipitation();
            }
            // This comes before the cells, so that no register is held for it meanwhile.
            if !M::STEPS {
                self.put_surface();
            }
            self.step_cells();
            if M::STEPS {
                barrier();
            }
        }
    }

    /// The kind of this thread's cell at level `k` of the lowest `levels`, given what may have `reached` it.
    #[inline(always)]
    fn kind(&self, k: Level, levels: Level, reached: Amounts<bool>) -> Kind {
        let flags = |k| self.flags(self.column.cell(k)).get();
        let (own, above) = (flags(k), flags((k + 1).min(levels - 1)));
        let mut listed = own & ACTIVE != 0;
        each!(S::FALLING, |species| listed |= reached[species]);
        let kind = if reached[Rain] { Kind::Mixed } else { Kind::Icy };
        let kind = if own & WARM != 0 { Kind::Warm } else { kind };
        let kind = if (own | above) & CLOUDY != 0 || own & DRY == 0 { kind } else { Kind::Faint };
        if listed & self.column.writable { kind } else { Kind::Clear }
    }

    /// Adds what has reached the ground in this minor step to the column's totals.
    #[inline(always)]
    fn collect_precipitation(&self) {
        let (mut surface, mut landed) = (SharedHeader::surface(), Amounts::zero());
        each!(S::FALLING, |species| {
            landed[species] = if self.falls_upwind() {
                SharedHeader::landed(species).get()
            } else {
                sedimentation::landed(&self.column, species, self.column.coefficients())
            };
        });
        surface.collect::<S>(landed, self.column.coefficients());
        SharedHeader::set_surface(&surface);
    }

    /// Stores the precipitation of the block's columns.
    #[inline(always)]
    fn put_surface(&self) {
        if self.keeps_column() {
            let surface = SharedHeader::surface();
            each_of_many!(Field::SURFACES, |field| self.column.put(field, 0, surface[field]));
        }
    }

    /// Stores the precipitation, and θ and the diagnostics of the lowest `levels`, after any number of minor steps.
    #[inline(always)]
    fn finish(&self, levels: Level) {
        self.put_surface();
        for_each_row!(self, levels, |k| if self.is_below(k, levels) {
            let cell = Cell::read(&self.column, k);
            // Even if no time has passed, the host needs to know where the diagnostics are not those of clear air.
            if self.column.launch.coefficients.minor_steps == 0 && self.column.writable {
                self.column.mark(k, &cell);
            }
            self.column.finish(k, cell);
        });
    }

    #[inline(always)]
    unsafe fn step_cells(&mut self) {
        // SAFETY: see `step`. The survey has published the columns, and only cells of writable ones are listed.
        unsafe {
            let (list, mut batch) = (self.listed(), self.warp);
            while batch < list.batches() {
                if let Some(cell) = self.entry(&list, batch) {
                    self.step_cell(self.column.neighbour(cell & (self.column.block_width() - 1)), cell);
                }
                batch = self.next_batch();
            }
        }
    }

    /// Steps one of the block's cells, which lies in that `column`.
    #[inline(always)]
    fn step_cell(&self, mut column: DeviceColumn<R, S, M>, cell: u32) {
        let (c, k) = (column.coefficients(), (cell >> column.shift()) as Level);
        // The cell is read first, so that the wait for memory overlaps with the gathering of what has fallen.
        let (mut point, thickness) = (GridPoint::read(&column, k, c), column.get(Profile::Thickness, k));
        let mut fallen = Amounts::zero();
        if self.falls_upwind() {
            each!(S::FALLING, |species| fallen[species] = column.get(Profile::Fallen(species), k));
        } else {
            fallen = self.received(&mut column, k);
        }

        let dry = Flag(self.flags(cell).get() & DRY != 0);
        let mut recorder = RateRecorder { column: &mut column, k, c };
        let stepped = sedimentation::settle(&mut point, fallen, thickness, dry, &mut recorder, c).0;
        let after = if stepped { S::step_cell(&point, &mut recorder, c) } else { point.cell };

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
}
