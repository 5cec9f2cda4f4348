//! One minor step of one cell, after the falls: what each scheme must supply, and the stages that they share.

use super::air::{Air, Density, Heat};
use super::cell::{Cell, Site, zero_if_tiny};
use super::cloud::vapour_to_cloud;
use super::coefficients::Coefficients;
use super::column::{Around, Column};
use super::ledger::Ledger;
use super::rate::Rate;
use super::saturation::Saturation;
use super::species::Species;
use super::water::Water::{Cloud, Ice, Vapour};
use crate::number::{Real, select};

/// A scheme.
pub trait Physics: Species {
    /// Steps a cell in which the falls have [settled](super::fall::settle).
    fn step_cell<R: Real>(
        site: &Site<R, Self>,
        ledger: &mut Ledger<R, impl Column<R>>,
        c: &Coefficients<R>,
    ) -> Cell<R, Self>;
}

/// What stays as it is while a cell is stepped.
pub struct Held<R> {
    /// Pa.
    pub pressure: R,
    pub density: Density<R>,
    pub heat: Heat<R>,
    /// From before the fall. Only condensation finds it afresh.
    pub saturation: Saturation<R>,
}

impl<R: Real> Held<R> {
    #[inline(always)]
    pub fn new<S: Species>(site: &Site<R, S>, c: &Coefficients<R>) -> Self {
        let (pressure, density) = (site[Around::Pressure], Density::new(site[Around::Density]));
        Self { pressure, density, heat: site.heat(c), saturation: Saturation::new(site.cell.temperature, pressure, c) }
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
    Held { pressure, heat, .. }: &Held<R>,
    ledger: &mut Ledger<R, impl Column<R>>,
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
        after[water] = if matches!(water, Cloud | Ice) { q.only_if(q.gt(c.least)) } else { zero_if_tiny(q) };
    });
    if ledger.is_kept() {
        ledger.record(Rate::Condensation, pcond);
        ledger.zeroing(&cell, &after);
        ledger.record(Rate::LatentHeating, after.temperature - before.temperature);
    }
    after
}
