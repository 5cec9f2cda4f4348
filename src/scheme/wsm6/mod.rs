//! WSM6 (Hong and Lim 2006): the order of the stages in a cell, and what each one sees.

mod collection;
mod graupel;
mod processes;

use graupel::graupel_melts;
use processes::Processes;

use super::cell::{Cell, Site};
use super::coefficients::Coefficients;
use super::column::Column;
use super::ledger::Ledger;
use super::phase_changes::{Freezing, melt_and_freeze};
use super::rate::Rate;
use super::snow::snow_melts;
use super::species::{Amounts, Fall, Species};
use super::spectrum::{PRESENT, Spectrum};
use super::step::{Held, Physics, condense};
use super::transfers::Transfers;
use super::variant::Scheme;
use super::water::Water::{Graupel, Ice, Rain, Snow};
use crate::number::{Mask, Real, select};

#[derive(Clone, Copy)]
pub struct Wsm6;

impl Species for Wsm6 {
    const SCHEME: Scheme = Scheme::Wsm6;
    /// Snow and graupel fall at one mean speed (Dudhia, Hong and Lim 2008).
    const FALLS: &'static [Fall] =
        &[Fall::alone(Ice), Fall::alone(Rain), Fall { lead: Snow, companion: Some(Graupel) }];
}

impl Physics for Wsm6 {
    #[inline(always)]
    fn step_cell<R: Real>(
        site: &Site<R, Self>,
        ledger: &mut Ledger<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self> {
        let (mut cell, held) = (site.cell, Held::new(site, c));

        if (cell.temperature.gt(c.melting_point) & (cell[Snow] + cell[Graupel]).gt(0.0)).any() {
            melt(&mut cell, &held, ledger, c);
        }

        // The drops keep the sizes from before the melting.
        let freezing =
            Freezing { of_rain: Rate::RainFreezingToGraupel, sized_rain: site.cell[Rain], least_cloud: c.least };
        melt_and_freeze(&mut cell, freezing, held.density, held.heat, ledger, c);

        // Above T0, WRF lets the competing processes overdraw snow and graupel by up to qp.
        let mut least = Amounts::all(c.least);
        if !c.conserve {
            let overdraft = select(cell.temperature.gt(c.melting_point), R::from(PRESENT), c.least);
            (least[Snow], least[Graupel]) = (overdraft, overdraft);
        }
        let (mut moved, riming) = Processes::new(&cell, &held, c);
        moved.apply(&mut cell, least, held.heat, c);
        if ledger.is_kept() {
            moved.book(ledger);
            moved.book_scavenging(riming, ledger);
        }

        condense(cell, &site.cell, &held, ledger, c)
    }
}

/// Snow melts, and then graupel, in the air that the snow has cooled but with the ventilation from before.
#[inline(always)]
fn melt<R: Real>(
    cell: &mut Cell<R, Wsm6>,
    held: &Held<R>,
    ledger: &mut Ledger<R, impl Column<R>>,
    c: &Coefficients<R>,
) {
    let air = held.air(cell.temperature, c);
    let flakes = Spectrum::new(Snow, cell[Snow], held.density, air.supercooling, c);
    let psmlt = snow_melts(&flakes, &air, c).min(cell[Snow]);
    cell.convert(Rate::SnowMelting, psmlt);
    cell.temperature = held.heat.cooled_by_melting(cell.temperature, psmlt, c);

    let pellets = Spectrum::new(Graupel, cell[Graupel], held.density, air.supercooling, c);
    let pgmlt = graupel_melts(pellets.capacity(&air), &held.air(cell.temperature, c), c).min(cell[Graupel]);
    cell.convert(Rate::GraupelMelting, pgmlt);
    cell.temperature = held.heat.cooled_by_melting(cell.temperature, pgmlt, c);

    ledger.record(Rate::SnowMelting, psmlt);
    ledger.record(Rate::GraupelMelting, pgmlt);
}
