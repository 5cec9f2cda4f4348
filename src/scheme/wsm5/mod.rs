//! WSM5 (Hong, Dudhia and Chen 2004): the order of the stages in a cell, and what each one sees.

mod processes;

use processes::Processes;

use super::air::supercooling;
use super::cell::{Cell, Site};
use super::coefficients::Coefficients;
use super::column::{Around, Column};
use super::ledger::Ledger;
use super::phase_changes::{Freezing, melt_and_freeze};
use super::rate::Rate;
use super::snow::snow_melts;
use super::species::{Amounts, Fall, Species};
use super::spectrum::Spectrum;
use super::step::{Held, Physics, condense};
use super::transfers::Transfers;
use super::variant::Scheme;
use super::water::Water::{Ice, Rain, Snow};
use crate::number::{Mask, Real};

#[derive(Clone, Copy)]
pub struct Wsm5;

impl Species for Wsm5 {
    const SCHEME: Scheme = Scheme::Wsm5;
    const FALLS: &'static [Fall] = &[Fall::alone(Ice), Fall::alone(Rain), Fall::alone(Snow)];
}

impl Physics for Wsm5 {
    #[inline(always)]
    fn step_cell<R: Real>(
        site: &Site<R, Self>,
        ledger: &mut Ledger<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self> {
        let (mut cell, held, upwind) = (site.cell, Held::new(site, c), c.edition.falls_upwind());

        // Snow melts, unless it did while it fell. The drops keep the sizes from before.
        let sized_rain = if upwind { site[Around::RainBeforeFall] } else { cell[Rain] };
        let mut psmlt = site[Around::Melted];
        if !upwind && (cell.temperature.gt(c.melting_point) & cell[Snow].gt(0.0)).any() {
            let air = held.air(cell.temperature, c);
            let flakes = Spectrum::new(Snow, cell[Snow], held.density, air.supercooling, c);
            psmlt = snow_melts(&flakes, &air, c).min(cell[Snow]);
            cell.convert(Rate::SnowMelting, psmlt);
        }
        cell.temperature = held.heat.cooled_by_melting(cell.temperature, psmlt, c);
        ledger.record(Rate::SnowMelting, psmlt);

        let freezing = Freezing { of_rain: Rate::RainFreezing, sized_rain, least_cloud: R::zero() };
        melt_and_freeze(&mut cell, freezing, held.density, held.heat, ledger, c);

        // The competing processes. After an upwind fall the number of snowflakes is that from before it.
        let snow_supercooling = supercooling(if upwind { site.cell.temperature } else { cell.temperature }, c);
        let mut moved = Processes::new(&cell, &held, snow_supercooling, c);
        moved.apply(&mut cell, Amounts::all(c.least), held.heat, c);
        if ledger.is_kept() {
            moved.book(ledger);
        }

        condense(cell, &site.cell, &held, ledger, c)
    }
}
