//! One minor step of one cell, after the falls: the order of the stages, and what each one sees.

use super::air::{Air, Density, Heat, supercooling};
use super::cloud::vapour_to_cloud;
use super::column::{Column, Profile, Species, without_trace};
use super::fall::MASS_UNIT;
use super::phase_changes::melt_and_freeze;
use super::saturation::{self, Saturation};
use super::snow::melting_rate;
use super::spectrum::Spectrum;
use super::transfers::{Surroundings, Transfers};
use super::{Coefficients, Edition, Rate};
use crate::number::{Mask, Real, select};

/// What the scheme changes in a cell: temperature in K, and mixing ratios in kg kg⁻¹.
#[derive(Clone, Copy)]
pub struct Cell<R> {
    pub temperature: R,
    pub vapour: R,
    pub cloud: R,
    pub ice: R,
    pub rain: R,
    pub snow: R,
}

impl<R: Real> Cell<R> {
    /// A cell and its pressure, from its [`Input::VOLUMES`](super::Input::VOLUMES).
    #[inline(always)]
    pub fn from_inputs([th, pii, vapour, cloud, ice, rain, snow, _, pressure, _]: [R; 10]) -> (Self, R) {
        (Self { temperature: th * pii, vapour, cloud, ice, rain, snow }, pressure)
    }

    /// Where a step may change the cell even if nothing falls into it. Negative condensate counts,
    /// since it is zeroed.
    #[inline(always)]
    pub fn is_active(&self, pressure: R, c: &Coefficients<R>) -> R::Mask {
        self.has_condensate() | !saturation::surely_below(self.vapour, self.temperature, pressure, c)
    }

    /// Where any condensate is not exactly 0.
    #[inline(always)]
    fn has_condensate(&self) -> R::Mask {
        self.cloud.has_bits() | self.ice.has_bits() | self.rain.has_bits() | self.snow.has_bits()
    }

    /// The cell at level `k`.
    #[inline(always)]
    pub fn read(column: &impl Column<R>, k: usize) -> Self {
        Self {
            temperature: column.get(Profile::Temperature, k),
            vapour: column.get(Profile::Vapour, k),
            cloud: column.get(Profile::Cloud, k),
            ice: column.get(Profile::Falling(Species::Ice), k),
            rain: column.get(Profile::Falling(Species::Rain), k),
            snow: column.get(Profile::Falling(Species::Snow), k),
        }
    }

    #[inline(always)]
    fn write(&self, column: &mut impl Column<R>, k: usize) {
        column.set(Profile::Temperature, k, self.temperature);
        column.set(Profile::Vapour, k, self.vapour);
        column.set(Profile::Cloud, k, self.cloud);
        column.set(Profile::Falling(Species::Ice), k, self.ice);
        column.set(Profile::Falling(Species::Rain), k, self.rain);
        column.set(Profile::Falling(Species::Snow), k, self.snow);
    }

    /// Zeroes negative condensate and the faintest traces.
    #[inline(always)]
    fn cleaned(self) -> Self {
        let (cloud, ice) = (without_trace(self.cloud), without_trace(self.ice));
        Self { cloud, ice, rain: without_trace(self.rain), snow: without_trace(self.snow), ..self }
    }
}

/// θ for a new temperature, K. Where the temperature is the one that `theta` gives, so are the bits.
#[inline(always)]
pub fn potential_temperature<R: Real>(temperature: R, theta: R, exner: R) -> R {
    select(temperature.equal(theta * exner), theta, temperature / exner)
}

/// The heats of level `k`, which are held for the whole call.
#[inline(always)]
pub fn held_heat<R: Real>(column: &impl Column<R>, k: usize, c: &Coefficients<R>) -> Heat<R> {
    Heat::new(column.get(Profile::InitialTemperature, k), column.get(Profile::InitialVapour, k), c)
}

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
    let heat = held_heat(column, k, c);
    let per_air_mass = (density * thickness).recip();
    let (density, per_density) = (Density::new(density), per_air_mass * thickness);
    let mut ledger = Ledger { column, k, c };

    // The fall.
    let start = before.cleaned();
    let per_fallen = per_air_mass * MASS_UNIT;
    let fallen =
        Cell { ice: fallen_ice * per_fallen, rain: fallen_rain * per_fallen, snow: fallen_snow * per_fallen, ..start };
    let mut cell = fallen.cleaned();
    ledger.zeroing(&before, &start);
    ledger.zeroing(&fallen, &cell);

    // Snow melts: in wrf4 now, and in wrf3.0 while it fell. The drops keep the sizes from before.
    let (mut sized_rain, mut melted) = (start.rain, melted_in_fall);
    if c.edition == Edition::Wrf4 {
        (sized_rain, melted) = (cell.rain, snow_melts(&cell, pressure, density, c));
        (cell.snow, cell.rain) = (cell.snow - melted, cell.rain + melted);
    }
    cell.temperature = heat.warmed(cell.temperature, -c.fusion * melted);
    ledger.record(Rate::SnowMelting, melted);
    ledger.record(Rate::IceFall, fallen.ice - start.ice);
    ledger.record(Rate::RainFall, fallen.rain - start.rain - melted_in_fall);
    ledger.record(Rate::SnowFall, fallen.snow - start.snow + melted_in_fall);

    // Instant melting and freezing.
    let changes = melt_and_freeze(&mut cell, sized_rain, density, per_density, heat, c);
    ledger.record(Rate::IceMelting, changes.ice_melts);
    ledger.record(Rate::HomogeneousFreezing, changes.cloud_freezes_whole);
    ledger.record(Rate::CloudFreezing, changes.cloud_freezes);
    ledger.record(Rate::RainFreezing, changes.rain_freezes);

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

/// The snow that melts in a whole minor step of wrf4, kg kg⁻¹.
#[inline(always)]
fn snow_melts<R: Real>(cell: &Cell<R>, pressure: R, density: Density<R>, c: &Coefficients<R>) -> R {
    if !(cell.temperature.gt(c.melting_point) & cell.snow.gt(0.0)).any() {
        return R::zero();
    }
    let air = Air::new(cell.temperature, pressure, density, c);
    let flakes = Spectrum::new(cell.snow, density, air.supercooling, c);
    (melting_rate(&flakes, &air, c) * c.step).min(cell.snow)
}

/// Books one cell's amounts under their rates, if those are kept.
struct Ledger<'a, R, C> {
    column: &'a mut C,
    k: usize,
    c: &'a Coefficients<R>,
}

impl<R: Real, C: Column<R>> Ledger<'_, R, C> {
    #[inline(always)]
    fn record(&mut self, rate: Rate, amount: R) {
        self.column.record(rate, self.k, amount, self.c);
    }

    #[inline(always)]
    fn zeroing(&mut self, from: &Cell<R>, to: &Cell<R>) {
        self.record(Rate::CloudZeroing, to.cloud - from.cloud);
        self.record(Rate::IceZeroing, to.ice - from.ice);
        self.record(Rate::RainZeroing, to.rain - from.rain);
        self.record(Rate::SnowZeroing, to.snow - from.snow);
    }

    #[inline(always)]
    fn transfers(&mut self, moved: &Transfers<R>) {
        self.record(Rate::CloudToRain, moved.cloud_to_rain);
        self.record(Rate::RainCollectsCloud, moved.rain_collects_cloud);
        self.record(Rate::VapourToRain, moved.vapour_to_rain);
        self.record(Rate::Riming, moved.riming);
        self.record(Rate::Shedding, moved.shedding);
        self.record(Rate::SnowCollectsIce, moved.snow_collects_ice);
        self.record(Rate::IceToSnow, moved.ice_to_snow);
        self.record(Rate::VapourToIce, moved.vapour_to_ice);
        self.record(Rate::VapourToSnow, moved.vapour_to_snow);
        self.record(Rate::Nucleation, moved.nucleation);
    }
}
