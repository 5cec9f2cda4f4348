//! One minor step of one cell, after sedimentation: what each scheme must supply, and the stages that they share.

use crate::air::{Air, Density, Heat};
use crate::cell::{Cell, GridPoint, zero_if_tiny};
use crate::cloud::vapour_to_cloud;
use crate::coefficients::Coefficients;
use crate::column::{Column, Environment};
use crate::number::{Real, select};
use crate::rate::Rate;
use crate::recorder::RateRecorder;
use crate::saturation::Saturation;
use crate::species::Species;
use crate::water::Water::{Cloud, Ice, Vapour};

/// A scheme.
pub trait Physics: Species {
    /// Steps a cell that has [received its fallout](crate::sedimentation::settle).
    #[inline(always)]
    fn step_cell<R: Real>(
        point: &GridPoint<R, Self>,
        recorder: &mut RateRecorder<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self> {
        let background = &Background::new(point, c);
        let cell = Self::change_phase(point, background, recorder, c);
        let cell = Self::compete(cell, false, point, background, recorder, c);
        condense(cell, &point.cell, background, recorder, c)
    }

    /// The first stage: melting and freezing.
    fn change_phase<R: Real>(
        point: &GridPoint<R, Self>,
        background: &Background<R>,
        recorder: &mut RateRecorder<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self>;

    /// The second stage: the processes that compete for the water that the first has left in the `cell`.
    /// A caller that knows it to be [`glaciated`](GridPoint::is_glaciated) gets the same result from less code.
    fn compete<R: Real>(
        cell: Cell<R, Self>,
        glaciated: bool,
        point: &GridPoint<R, Self>,
        background: &Background<R>,
        recorder: &mut RateRecorder<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self>;
}

/// The properties of the air that are held fixed while a cell is stepped.
pub struct Background<R> {
    /// Pa.
    pub pressure: R,
    pub density: Density<R>,
    pub heat: Heat<R>,
    /// From before the fall. Only condensation finds it afresh.
    pub saturation: Saturation<R>,
}

impl<R: Real> Background<R> {
    #[inline(always)]
    pub fn new<S: Species>(point: &GridPoint<R, S>, c: &Coefficients<R>) -> Self {
        let pressure = point[Environment::Pressure];
        Self {
            pressure,
            density: point.density,
            heat: point.heat(c),
            saturation: Saturation::new(point.cell.temperature, pressure, c),
        }
    }

    /// The cell's air at its present temperature.
    #[inline(always)]
    pub fn air(&self, temperature: R, c: &Coefficients<R>) -> Air<R> {
        Air::new(temperature, self.pressure, self.density, c)
    }
}

/// The last stage: cloud condenses or evaporates, and traces are zeroed. The cell was `before` the step.
#[inline(always)]
pub fn condense<R: Real, S: Species>(
    mut cell: Cell<R, S>,
    before: &Cell<R, S>,
    Background { pressure, heat, .. }: &Background<R>,
    recorder: &mut RateRecorder<R, impl Column<R>>,
    c: &Coefficients<R>,
) -> Cell<R, S> {
    let pcond = vapour_to_cloud(cell[Vapour], cell[Cloud].max(0.0), cell.temperature, *pressure, *heat, c);
    cell.convert(Rate::Condensation, pcond);
    cell.temperature = heat.warmed(cell.temperature, heat.vaporisation * pcond);

    let mut after = cell;
    // A zero keeps its sign, as it does in a cell that is skipped.
    after[Vapour] = select(cell[Vapour].equal(before[Vapour]), before[Vapour], cell[Vapour]);
    each!(S::CONDENSATES, |water| {
        let q = cell[water];
        after[water] = if matches!(water, Cloud | Ice) { q.only_if(q.gt(c.qmin)) } else { zero_if_tiny(q) };
    });
    if recorder.is_recording() {
        recorder.record(Rate::Condensation, pcond);
        recorder.zeroing(&cell, &after);
        recorder.record(Rate::LatentHeating, after.temperature - before.temperature);
    }
    after
}
