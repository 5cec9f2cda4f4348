//! From the falls to the cells.

use super::{MASS_UNIT, kilograms};
use crate::number::Real;
use crate::scheme::column::{Column, Profile};
use crate::scheme::ledger::Ledger;
use crate::scheme::{Cell, Coefficients, Edition, Rate};

/// The snow that melted at level `k` while it fell, kg kg⁻¹.
#[inline(always)]
pub fn melted_in_fall<R: Real>(column: &impl Column<R>, k: usize, c: &Coefficients<R>) -> R {
    if c.edition == Edition::Wrf4 { R::zero() } else { column.get(Profile::Melted, k) }
}

/// Gives level `k` the masses of ice, rain and snow that the falls have left there. `dry` is what
/// [`Cell::is_dry`] says of it. Returns where [`step_cell`](crate::scheme::step_cell) may change the
/// cell. Elsewhere it is now clear air, and would keep its bits.
#[inline(always)]
pub fn settle<R: Real, C: Column<R>>(
    column: &mut C,
    k: usize,
    [ice, rain, snow]: [R; 3],
    dry: R::Mask,
    c: &Coefficients<R>,
) -> R::Mask {
    let (before, melted) = (Cell::read(column, k), melted_in_fall(column, k, c));
    let start = before.cleaned();
    let per_air_mass = (column.get(Profile::Density, k) * column.get(Profile::Thickness, k)).recip();
    let (ice, rain, snow) = (ice * per_air_mass, rain * per_air_mass, snow * per_air_mass);
    let fallen = Cell { ice: ice * MASS_UNIT, rain: rain * MASS_UNIT, snow: snow * MASS_UNIT, ..start };
    let landed = Cell { ice: kilograms(ice), rain: kilograms(rain), snow: kilograms(snow), ..start };

    // In dry air a trace would evaporate and change neither vapour nor temperature, so it is just zeroed.
    // WRF's advection leaves nothing but traces in a third of a storm's cloudy cells.
    let stays = landed.has_more_than_a_trace(c) | melted.has_bits() | !dry;
    let cell = landed.with_condensate_only_if(stays);
    cell.write_condensate(column, k);
    if c.edition == Edition::Wrf30 {
        column.set(Profile::RainBeforeFall, k, start.rain);
    }

    let mut ledger = Ledger { column, k, c };
    ledger.zeroing(&before, &start);
    ledger.record(Rate::IceFall, fallen.ice - start.ice);
    ledger.record(Rate::RainFall, fallen.rain - start.rain - melted);
    ledger.record(Rate::SnowFall, fallen.snow - start.snow + melted);
    ledger.zeroing(&fallen, &cell);
    stays
}
