//! Melting and freezing that take no time.

use core::f64::consts::{LOG2_E, PI};

use super::air::{Density, Heat, supercooling};
use super::cell::Cell;
use super::rain::Rain;
use super::spectrum::{Precipitation, Spectrum};
use super::{Coefficients, Edition};
use crate::number::fixed::log2;
use crate::number::{Mask, Real, select};

/// What changed phase, kg kg⁻¹.
pub struct PhaseChanges<R> {
    /// All cloud ice melts above T0. WRF's `pimlt` (HL A47).
    pub ice_melts: R,
    /// All cloud water freezes 40 K below T0. WRF's `pihmf` (HL A45).
    pub cloud_freezes_whole: R,
    /// See [`cloud_freezes`].
    pub cloud_freezes: R,
    /// See [`rain_freezes`].
    pub rain_freezes: R,
}

/// Melts and freezes a cell's water. `sized_rain` is the mixing ratio that gave the drops their sizes.
#[inline(always)]
pub fn melt_and_freeze<R: Real>(
    cell: &mut Cell<R>,
    sized_rain: R,
    density: Density<R>,
    per_density: R,
    heat: Heat<R>,
    c: &Coefficients<R>,
) -> PhaseChanges<R> {
    let u = supercooling(cell.temperature, c);
    let ice_melts = cell.ice.only_if(u.lt(0.0));
    let cloud_freezes_whole = cell.cloud.only_if(u.gt(40.0));
    cell.cloud = cell.cloud + ice_melts - cloud_freezes_whole;

    let mut changes =
        PhaseChanges { ice_melts, cloud_freezes_whole, cloud_freezes: R::zero(), rain_freezes: R::zero() };
    if (u.gt(0.0) & (cell.cloud.gt(0.0) | cell.rain.gt(0.0))).any() {
        let freezing = bigg(u, c) * c.step;
        changes.cloud_freezes = cloud_freezes(cell.cloud, density, freezing, c);
        changes.rain_freezes =
            rain_freezes(cell.rain, &Spectrum::new(sized_rain, density, u, c), per_density, freezing, c);
    }

    let cloud_to_ice = cloud_freezes_whole + changes.cloud_freezes - ice_melts;
    cell.cloud = cell.cloud - changes.cloud_freezes;
    cell.ice = cell.ice + cloud_to_ice;
    cell.rain = cell.rain - changes.rain_freezes;
    cell.snow = cell.snow + changes.rain_freezes;
    let fusion = select(u.lt(0.0), c.fusion, c.sublimation - heat.vaporisation);
    cell.temperature = heat.warmed(cell.temperature, fusion * (cloud_to_ice + changes.rain_freezes));
    changes
}

/// Bigg's (1953) chance of freezing for a volume of supercooled water, 100·(exp(0.66·u) − 1), m⁻³ s⁻¹.
/// It is 0 above T0.
#[inline(always)]
fn bigg<R: Real>(supercooling: R, c: &Coefficients<R>) -> R {
    // wrf3.0 has no cap, but at 80 K everything freezes at once, and the result stays finite.
    let cap = if c.edition == Edition::Wrf4 { 50.0 } else { 80.0 };
    ((supercooling.clamp(0.0, cap) * (0.66 * LOG2_E)).exp2() - 1.0) * 100.0
}

/// Cloud water freezing into ice, kg kg⁻¹: B·ρ/(ρw·Nc)·qc²·δt. WRF's `pihtf` (HL A44).
#[inline(always)]
fn cloud_freezes<R: Real>(cloud: R, density: Density<R>, freezing: R, c: &Coefficients<R>) -> R {
    // The square of less than this would underflow.
    let cloud = cloud.only_if(cloud.gt(if R::SINGLE { 1e-14 } else { 1e-100 }));
    (freezing * density.value * c.per_droplet_density * cloud).min(1.0) * cloud
}

/// Rain freezing into snow, kg kg⁻¹: B·20π²·N0r·ρw/ρ·Rr⁷·δt. WRF's `psfrz` (HL A20).
#[inline(always)]
fn rain_freezes<R: Real>(rain: R, drops: &Spectrum<R, Rain>, per_density: R, freezing: R, c: &Coefficients<R>) -> R {
    // Rr⁷ alone can underflow, so the large factor goes in first.
    let volume = drops.log_size.mul_add(7.0, const { log2(20.0 * PI * PI * Rain::INTERCEPT) });
    (volume.max(-120.0).exp2() * (c.water_density * per_density) * freezing).min(rain)
}
