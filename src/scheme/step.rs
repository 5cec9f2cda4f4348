//! One minor step of one cell, after the falls: the order of the stages, and what each one sees.

use super::air::{Air, Density, Heat, supercooling};
use super::cloud::vapour_to_cloud;
use super::column::{Column, Profile, without_trace};
use super::fall::melted_in_fall;
use super::ledger::Ledger;
use super::phase_changes::melt_and_freeze;
use super::saturation::Saturation;
use super::snow::snow_melts;
use super::transfers::{Surroundings, Transfers};
use super::{Cell, Coefficients, Edition, Rate};
use crate::number::{Real, select};

/// Steps level `k`, in which the falls have [settled](super::fall::settle).
#[inline(always)]
pub fn step_cell<R: Real, C: Column<R>>(column: &mut C, k: usize, c: &Coefficients<R>) {
    let before = Cell::read(column, k);
    let (pressure, density) = (column.get(Profile::Pressure, k), column.get(Profile::Density, k));
    let (density, per_density) = (Density::new(density), density.recip());

    // Saturation is held from before the fall until the transfers are done.
    let saturation = Saturation::new(before.temperature, pressure, c);
    let heat = Heat::held(column, k, c);

    // Snow melts: in wrf4 now, and in wrf3.0 while it fell. The drops keep the sizes from before.
    let (mut cell, mut melted) = (before, melted_in_fall(column, k, c));
    let sized_rain = if c.edition == Edition::Wrf4 { cell.rain } else { column.get(Profile::RainBeforeFall, k) };
    if c.edition == Edition::Wrf4 {
        melted = snow_melts(cell.snow, cell.temperature, pressure, density, c);
        (cell.snow, cell.rain) = (cell.snow - melted, cell.rain + melted);
    }
    cell.temperature = heat.warmed(cell.temperature, -c.fusion * melted);
    let mut ledger = Ledger { column, k, c };
    ledger.record(Rate::SnowMelting, melted);

    // Instant melting and freezing.
    ledger.phase_changes(&melt_and_freeze(&mut cell, sized_rain, density, per_density, heat, c));

    // The competing processes. wrf3.0 holds the number of snowflakes from before the fall.
    let air = Air::new(cell.temperature, pressure, density, c);
    let snow_supercooling =
        if c.edition == Edition::Wrf4 { air.supercooling } else { supercooling(before.temperature, c) };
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
