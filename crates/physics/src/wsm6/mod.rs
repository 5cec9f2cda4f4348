//! WSM6 (Hong and Lim 2006): the order of the stages in a cell, and what each one sees.

mod collection;
mod graupel;
mod processes;

use graupel::graupel_melts;
use processes::Processes;

use crate::cell::{Cell, GridPoint};
use crate::coefficients::Coefficients;
use crate::column::Column;
use crate::number::{Mask, Real, select};
use crate::phase_changes::{Freezing, melt_and_freeze};
use crate::rate::Rate;
use crate::recorder::RateRecorder;
use crate::snow::snow_melts;
use crate::species::{Amounts, FallGroup, Species};
use crate::spectrum::{PRESENT, Spectrum};
use crate::step::{Background, Physics};
use crate::transfers::Transfers;
use crate::variant::Scheme;
use crate::water::Water::{Graupel, Ice, Rain, Snow};

#[derive(Clone, Copy)]
pub struct Wsm6;

impl Species for Wsm6 {
    const SCHEME: Scheme = Scheme::Wsm6;
    /// Snow and graupel fall at one mean speed (Dudhia, Hong and Lim 2008).
    const FALL_GROUPS: &'static [FallGroup] =
        &[FallGroup::alone(Ice), FallGroup::alone(Rain), FallGroup { lead: Snow, companion: Some(Graupel) }];
}

impl Physics for Wsm6 {
    #[inline(always)]
    fn change_phase<R: Real>(
        point: &GridPoint<R, Self>,
        background: &Background<R>,
        recorder: &mut RateRecorder<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self> {
        let mut cell = point.cell;
        if (cell.temperature.gt(c.melting_point) & (cell[Snow] + cell[Graupel]).gt(0.0)).any() {
            melt(&mut cell, background, recorder, c);
        }

        // The drops keep the sizes from before the melting.
        let freezing =
            Freezing { of_rain: Rate::RainFreezingToGraupel, sized_rain: point.cell[Rain], least_cloud: c.qmin };
        melt_and_freeze(&mut cell, freezing, background.density, background.heat, recorder, c);
        cell
    }

    #[inline(always)]
    fn compete<R: Real>(
        mut cell: Cell<R, Self>,
        glaciated: bool,
        _: &GridPoint<R, Self>,
        background: &Background<R>,
        recorder: &mut RateRecorder<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self> {
        // Above T0, WRF lets the competing processes overdraw snow and graupel by up to qp.
        let mut least = Amounts::all(c.qmin);
        if !c.conserve && !glaciated {
            let overdraft = select(cell.temperature.gt(c.melting_point), R::from(PRESENT), c.qmin);
            (least[Snow], least[Graupel]) = (overdraft, overdraft);
        }
        let (mut moved, riming) = Processes::new(&cell, glaciated, background, c);
        moved.apply(&mut cell, least, background.heat, c);
        if recorder.is_recording() {
            moved.record(recorder);
            moved.record_scavenging(riming, recorder);
        }
        cell
    }
}

/// Snow melts, and then graupel, in the air that the snow has cooled but with the ventilation from before.
#[inline(always)]
fn melt<R: Real>(
    cell: &mut Cell<R, Wsm6>,
    background: &Background<R>,
    recorder: &mut RateRecorder<R, impl Column<R>>,
    c: &Coefficients<R>,
) {
    let air = background.air(cell.temperature, c);
    let flakes = Spectrum::new(Snow, cell[Snow], background.density, air.supercooling, c);
    let psmlt = snow_melts(&flakes, &air, c).min(cell[Snow]);
    cell.convert(Rate::SnowMelting, psmlt);
    cell.temperature = background.heat.cooled_by_melting(cell.temperature, psmlt, c);

    let pellets = Spectrum::new(Graupel, cell[Graupel], background.density, air.supercooling, c);
    let pgmlt = graupel_melts(pellets.capacitance(&air), &background.air(cell.temperature, c), c).min(cell[Graupel]);
    cell.convert(Rate::GraupelMelting, pgmlt);
    cell.temperature = background.heat.cooled_by_melting(cell.temperature, pgmlt, c);

    recorder.record(Rate::SnowMelting, psmlt);
    recorder.record(Rate::GraupelMelting, pgmlt);
}
