//! WSM5 (Hong, Dudhia and Chen 2004): the order of the stages in a cell, and what each one sees.

mod processes;

use processes::Processes;

use crate::air::supercooling;
use crate::cell::{Cell, GridPoint};
use crate::coefficients::Coefficients;
use crate::column::{Column, Environment};
use crate::number::{Mask, Real};
use crate::phase_changes::{Freezing, melt_and_freeze};
use crate::rate::Rate;
use crate::recorder::RateRecorder;
use crate::snow::snow_melts;
use crate::species::{Amounts, FallGroup, Species};
use crate::spectrum::Spectrum;
use crate::step::{Background, Physics};
use crate::transfers::Transfers;
use crate::variant::Scheme;
use crate::water::Water::{Ice, Rain, Snow};

#[derive(Clone, Copy)]
pub struct Wsm5;

impl Species for Wsm5 {
    const SCHEME: Scheme = Scheme::Wsm5;
    const FALL_GROUPS: &'static [FallGroup] = &[FallGroup::alone(Ice), FallGroup::alone(Rain), FallGroup::alone(Snow)];
}

impl Physics for Wsm5 {
    #[inline(always)]
    fn change_phase<R: Real>(
        point: &GridPoint<R, Self>,
        background: &Background<R>,
        recorder: &mut RateRecorder<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self> {
        let (mut cell, upwind) = (point.cell, c.edition.falls_upwind());

        // Snow melts, unless it did while it fell. The drops keep the sizes from before.
        let sized_rain = if upwind { point[Environment::RainBeforeFall] } else { cell[Rain] };
        let mut psmlt = point[Environment::Melted];
        if !upwind && (cell.temperature.gt(c.melting_point) & cell[Snow].gt(0.0)).any() {
            let air = background.air(cell.temperature, c);
            let flakes = Spectrum::new(Snow, cell[Snow], background.density, air.supercooling, c);
            psmlt = snow_melts(&flakes, &air, c).min(cell[Snow]);
            cell.convert(Rate::SnowMelting, psmlt);
        }
        cell.temperature = background.heat.cooled_by_melting(cell.temperature, psmlt, c);
        recorder.record(Rate::SnowMelting, psmlt);

        let freezing = Freezing { of_rain: Rate::RainFreezing, sized_rain, least_cloud: R::zero() };
        melt_and_freeze(&mut cell, freezing, background.density, background.heat, recorder, c);
        cell
    }

    #[inline(always)]
    fn compete<R: Real>(
        mut cell: Cell<R, Self>,
        glaciated: bool,
        point: &GridPoint<R, Self>,
        background: &Background<R>,
        recorder: &mut RateRecorder<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self> {
        // After an upwind fall the number of snowflakes is that from before it.
        let upwind = c.edition.falls_upwind();
        let snow_supercooling = supercooling(if upwind { point.cell.temperature } else { cell.temperature }, c);
        let mut moved = Processes::new(&cell, glaciated, background, snow_supercooling, c);
        moved.apply(&mut cell, Amounts::all(c.qmin), background.heat, c);
        if recorder.is_recording() {
            moved.record(recorder);
        }
        cell
    }
}
