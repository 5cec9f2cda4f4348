//! One minor step of one cell, after the falls: the order of the stages, and what each one sees.

use super::air::{Air, Density, Heat, supercooling};
use super::cloud::vapour_to_cloud;
use super::column::{Column, Profile, Species, without_trace};
use super::fall::{MASS_UNIT, kilograms};
use super::ledger::Ledger;
use super::phase_changes::melt_and_freeze;
use super::saturation::Saturation;
use super::snow::snow_melts;
use super::transfers::{Surroundings, Transfers};
use super::{Cell, Coefficients, Edition, Rate};
use crate::number::{Real, select};

/// Where the falls have left something at level `k`, or melted snow in passing.
#[inline(always)]
pub fn is_reached<R: Real>(column: &impl Column<R>, k: usize, c: &Coefficients<R>) -> R::Mask {
    let [ice, rain, snow] = fallen_mass(column, k);
    (ice + rain + snow + melted_in_fall(column, k, c)).has_bits()
}

#[inline(always)]
fn fallen_mass<R: Real>(column: &impl Column<R>, k: usize) -> [R; 3] {
    let (ice, rain) = (column.get(Profile::Fallen(Species::Ice), k), column.get(Profile::Fallen(Species::Rain), k));
    [ice, rain, column.get(Profile::Fallen(Species::Snow), k)]
}

#[inline(always)]
fn melted_in_fall<R: Real>(column: &impl Column<R>, k: usize, c: &Coefficients<R>) -> R {
    if c.edition == Edition::Wrf4 { R::zero() } else { column.get(Profile::Melted, k) }
}

/// Where [`step_cell`] may change level `k`. Elsewhere it is clear air, and would keep its bits.
#[inline(always)]
pub fn needs_step<R: Real>(column: &impl Column<R>, k: usize, c: &Coefficients<R>) -> R::Mask {
    is_reached(column, k, c) | Cell::read(column, k).is_active(column.get(Profile::Pressure, k), c)
}

/// Steps level `k`, whose `Fallen` profiles the falls have filled.
#[inline(always)]
pub fn step_cell<R: Real, C: Column<R>>(column: &mut C, k: usize, c: &Coefficients<R>) {
    let before = Cell::read(column, k);
    let pressure = column.get(Profile::Pressure, k);
    let (density, thickness) = (column.get(Profile::Density, k), column.get(Profile::Thickness, k));
    let ([fallen_ice, fallen_rain, fallen_snow], melted_in_fall) =
        (fallen_mass(column, k), melted_in_fall(column, k, c));

    // Saturation is held from before the fall until the transfers are done.
    let saturation = Saturation::new(before.temperature, pressure, c);
    let heat = Heat::held(column, k, c);
    let per_air_mass = (density * thickness).recip();
    let (density, per_density) = (Density::new(density), per_air_mass * thickness);
    let mut ledger = Ledger { column, k, c };

    // The fall.
    let start = before.cleaned();
    let (ice, rain, snow) = (fallen_ice * per_air_mass, fallen_rain * per_air_mass, fallen_snow * per_air_mass);
    let fallen = Cell { ice: ice * MASS_UNIT, rain: rain * MASS_UNIT, snow: snow * MASS_UNIT, ..start };
    let mut cell = Cell { ice: kilograms(ice), rain: kilograms(rain), snow: kilograms(snow), ..start };
    ledger.zeroing(&before, &start);
    ledger.zeroing(&fallen, &cell);

    // Snow melts: in wrf4 now, and in wrf3.0 while it fell. The drops keep the sizes from before.
    let (mut sized_rain, mut melted) = (start.rain, melted_in_fall);
    if c.edition == Edition::Wrf4 {
        (sized_rain, melted) = (cell.rain, snow_melts(cell.snow, cell.temperature, pressure, density, c));
        (cell.snow, cell.rain) = (cell.snow - melted, cell.rain + melted);
    }
    cell.temperature = heat.warmed(cell.temperature, -c.fusion * melted);
    ledger.record(Rate::SnowMelting, melted);
    ledger.record(Rate::IceFall, fallen.ice - start.ice);
    ledger.record(Rate::RainFall, fallen.rain - start.rain - melted_in_fall);
    ledger.record(Rate::SnowFall, fallen.snow - start.snow + melted_in_fall);

    // Instant melting and freezing.
    ledger.phase_changes(&melt_and_freeze(&mut cell, sized_rain, density, per_density, heat, c));

    // The competing processes. wrf3.0 holds the number of snowflakes from before the fall.
    let air = Air::new(cell.temperature, pressure, density, c);
    let snow_supercooling =
        if c.edition == Edition::Wrf4 { air.supercooling } else { supercooling(start.temperature, c) };
    let mut moved = Transfers::new(&cell, &Surroundings { air, per_density, heat, saturation, snow_supercooling }, c);
    moved.apply(&mut cell, heat, c);
    ledger.transfers(&moved);

    // Condensation.
    let condensed = vapour_to_cloud(cell.vapour, cell.cloud.max(0.0), cell.temperature, pressure, heat, c);
    (cell.vapour, cell.cloud) = (cell.vapour - condensed, cell.cloud + condensed);
    cell.temperature = heat.warmed(cell.temperature, heat.vaporisation * condensed);
    ledger.record(Rate::Condensation, condensed);

    let after = Cell {
        temperature: cell.temperature,
        // A zero keeps its sign, as it does in a cell that is skipped.
        vapour: select(cell.vapour.equal(before.vapour), before.vapour, cell.vapour),
        cloud: cell.cloud.only_if(cell.cloud.gt(c.least)),
        ice: cell.ice.only_if(cell.ice.gt(c.least)),
        rain: without_trace(cell.rain),
        snow: without_trace(cell.snow),
    };
    ledger.zeroing(&cell, &after);
    ledger.record(Rate::LatentHeating, after.temperature - before.temperature);
    after.write(column, k);
}
