//! From the falls to the cells.

use super::mass::{MASS_UNIT, kilograms, kilograms_or_a_trace};
use crate::number::Real;
use crate::scheme::cell::Site;
use crate::scheme::coefficients::Coefficients;
use crate::scheme::column::{Around, Column};
use crate::scheme::ledger::Ledger;
use crate::scheme::rate::Rate;
use crate::scheme::species::{Amounts, Species};
use crate::scheme::water::Water::Rain;

/// Gives a cell the `masses` that the falls have left in its layer of some `thickness`. `dry` is what
/// [`Cell::is_dry`](crate::scheme::Cell::is_dry) says of it. Returns where a step may change the cell.
/// Elsewhere it is now clear air, and would keep its bits.
#[inline(always)]
pub fn settle<R: Real, S: Species>(
    site: &mut Site<R, S>,
    masses: Amounts<R>,
    thickness: R,
    dry: R::Mask,
    ledger: &mut Ledger<R, impl Column<R>>,
    c: &Coefficients<R>,
) -> R::Mask {
    let (before, melted) = (site.cell, site[Around::Melted]);
    let (start, per_air_mass) = (before.cleaned(), (site[Around::Density] * thickness).recip());
    let mut landed = start;
    if S::edition(c.edition).falls_upwind() {
        each!(S::FALLING, |species| landed[species] = kilograms_or_a_trace(masses[species] * per_air_mass));
    } else {
        each!(S::FALLING, |species| landed[species] = kilograms(masses[species] * per_air_mass));
    }

    // In dry air a trace would evaporate and change neither vapour nor temperature, so it is just zeroed.
    // WRF's advection leaves nothing but traces in a third of a storm's cloudy cells.
    let stays = landed.has_more_than_a_trace(c) | melted.has_bits() | !dry;
    site.cell = landed.with_condensate_only_if(stays);
    site[Around::RainBeforeFall] = start[Rain];

    if ledger.is_kept() {
        let mut fallen = start;
        each!(S::FALLING, |species| fallen[species] = masses[species] * per_air_mass * MASS_UNIT);
        let mut change = fallen;
        each!(S::FALLING, |species| change[species] = fallen[species] - start[species]);
        // What melted on the way is booked when the cell is stepped.
        change.convert(Rate::SnowMelting, -melted);
        ledger.zeroing(&before, &start);
        ledger.falls(&change);
        ledger.zeroing(&fallen, &site.cell);
    }
    stays
}
