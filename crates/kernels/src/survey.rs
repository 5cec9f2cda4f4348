//! The first pass over a block's cells, which checks them, finds their fall speeds and notes where the clouds are.

use wsm5_physics::Water::{Ice, Rain, Snow, Vapour};
use wsm5_physics::diagnostics::NO_ECHO;
use wsm5_physics::number::{Flag, Level};
use wsm5_physics::sedimentation::{self, AirLayer};
use wsm5_physics::{Cell, Column, Environment, Field, GHOST_LEVELS, Profile, Role, Species, Surface};

use crate::block::ThreadBlock;
use crate::layout::{Counters, Heights, SharedHeader};
use crate::mode::Mode;
use crate::shared::ThreadReal;
use crate::thread::{self, barrier};

// The flags of a cell.

/// It may change even if nothing falls into it.
pub const ACTIVE: u8 = 1;
/// It is above the melting point.
pub const WARM: u8 = 2;
/// It is surely below saturation.
pub const DRY: u8 = 4;
/// It has more than a trace of condensate.
pub const CLOUDY: u8 = 8;

impl<R: ThreadReal, S: Species, M: Mode> ThreadBlock<'_, R, S, M> {
    /// Checks this warp's rows, prepares them for the first minor step and gives them the outputs of clear air.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    pub unsafe fn survey(&mut self) {
        // Each row is loaded while the one before is worked on.
        let (mut next, levels) = (self.column.inputs(self.level(self.warp)), self.column.levels());
        if self.warp == 0 {
            Counters::clear();
        }
        if M::BY_COLUMN {
            self.load_coefficients();
        }
        // SAFETY: the caller's promise.
        unsafe { barrier() };
        if M::BY_COLUMN {
            // A column with a bad parameter has been reported already, and its step is NaN.
            self.column.writable &= self.column.coefficients().step.ge(0.0).0;
        }

        if self.keeps_column() {
            self.column.publish();
            self.clear_ghost_levels();
            self.start_surface();
        }
        let (mut row, rows, mut heights) = (self.warp, self.rows(levels), Heights::default());
        while row < rows {
            let (inputs, k) = (next, self.level(row));
            row += thread::warps();
            if row < rows {
                next = self.column.inputs(self.level(row));
            }
            if self.is_below(k, levels) {
                if !inputs.is_ordinary().0 && !inputs.is_within_bounds().0 {
                    self.note_bad_column(false);
                }
                let (cell, layer) =
                    (inputs.cell(), AirLayer { density: inputs[Field::Den], thickness: inputs[Field::Delz] });
                self.column.set(Profile::Thickness, k, layer.thickness);
                self.prepare(k, &cell, inputs[Field::P], layer, &mut heights);
                if M::STEPS {
                    self.column.set(Profile::Temperature, k, cell.temperature);
                    self.column.set(Profile::Environment(Environment::InitialVapour), k, cell[Vapour]);
                }
                if self.column.writable {
                    self.put_clear_air(k);
                }
            }
        }
        Counters::raise_heights(heights, self.falls_upwind());
    }

    /// Prepares the lowest `levels` for another minor step.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    pub unsafe fn survey_again(&mut self, levels: Level) {
        let mut heights = Heights::default();
        for_each_row!(self, levels, |k| if self.is_below(k, levels) {
            let (cell, layer) = (Cell::read(&self.column, k), AirLayer::read(&self.column, k));
            self.prepare(
                k,
                &cell,
                self.column.get(Profile::Environment(Environment::Pressure), k),
                layer,
                &mut heights,
            );
        });
        Counters::raise_heights(heights, self.falls_upwind());
        if self.is_last_warp() {
            Counters::clear_list();
        }
        // SAFETY: the caller's promise.
        unsafe { barrier() };
    }

    /// Checks the running totals, and copies them to shared memory.
    #[inline(always)]
    fn start_surface(&self) {
        let (mut surface, mut good) = (Surface::zero(), true);
        each_of_many!(Field::SURFACES, |field| {
            if field.role() == Role::Total {
                surface[field] = self.column.field(field, 0).unwrap_or(R::zero());
                good &= field.admits(surface[field]).0;
            }
        });
        SharedHeader::set_surface(&surface);
        if !good {
            self.note_bad_column(false);
        }
    }

    /// Prepares level `k` for sedimentation, sets its cell's flags, and raises the `heights` that it counts in.
    #[inline(always)]
    fn prepare(&mut self, k: Level, cell: &Cell<R, S>, pressure: R, layer: AirLayer<R>, heights: &mut Heights<Level>) {
        let c = self.column.coefficients();
        let dry = cell.is_dry(pressure, c);
        let (active, warm) = (cell.is_active(dry), cell.temperature.gt(c.melting_point));
        let flag = |flag: u8, Flag(holds)| if holds { flag } else { 0 };
        let flags = flag(ACTIVE, active) | flag(WARM, warm) | flag(DRY, dry);
        self.flags(self.column.cell(k)).set(flags | flag(CLOUDY, cell.has_more_than_a_trace(c)));

        let raise = |height: &mut Level, holds: bool| *height = if holds { k + 1 } else { *height };
        raise(&mut heights.active, active.0);
        raise(&mut heights.warm, warm.0);
        let held = sedimentation::prepare_level(&mut self.column, k, cell, layer, c);
        raise(&mut heights.ice, held[Ice]);
        raise(&mut heights.precipitation, held[Rain] | held[Snow]);
        if !self.falls_upwind() {
            self.cache(k, cell, layer.density);
        }
    }

    /// Writes the optional outputs that a cell has if it is not stepped.
    #[inline(always)]
    fn put_clear_air(&mut self, k: Level) {
        if self.column.has(Field::ReCloud) {
            self.column.put_radii(k, self.column.launch.coefficients.background_radii);
        }
        if self.column.has(Field::Refl10cm) {
            self.column.put(Field::Refl10cm, k, R::from(NO_ECHO));
        }
        if M::GENERAL {
            self.column.clear_rates(k);
        }
    }

    /// Gives the ghost levels above the column no thickness and no contents.
    #[inline(always)]
    fn clear_ghost_levels(&mut self) {
        for k in self.column.levels()..self.column.levels() + GHOST_LEVELS {
            self.column.set(Profile::Thickness, k, R::zero());
            each!(S::FALLING, |species| self.column.set(Profile::Content(species), k, R::zero()));
        }
    }
}
