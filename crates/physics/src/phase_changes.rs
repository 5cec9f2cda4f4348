//! Melting and freezing that take no time.

use crate::air::{Density, Heat, supercooling};
use crate::cell::Cell;
use crate::coefficients::Coefficients;
use crate::column::Column;
use crate::number::fixed::power_of_two;
use crate::number::{Mask, Real, select};
use crate::rate::Rate;
use crate::recorder::RateRecorder;
use crate::species::Species;
use crate::spectrum::Spectrum;
use crate::water::Water::{Cloud, Ice, Rain};

/// What a scheme says about freezing.
pub struct Freezing<R> {
    /// The process by which its rain freezes.
    pub of_rain: Rate,
    /// The mixing ratio that gave the drops their sizes, kg kg⁻¹.
    pub sized_rain: R,
    /// Cloud water freezes by chance only where there is more than this, kg kg⁻¹.
    pub least_cloud: R,
}

/// Melts and freezes a cell's water.
#[inline(always)]
pub fn melt_and_freeze<R: Real, S: Species>(
    cell: &mut Cell<R, S>,
    freezing: Freezing<R>,
    density: Density<R>,
    heat: Heat<R>,
    recorder: &mut RateRecorder<R, impl Column<R>>,
    c: &Coefficients<R>,
) {
    // All cloud ice melts above T0 (HL A47), and all cloud water freezes 40 K below it (HL A45).
    let u = supercooling(cell.temperature, c);
    let (pimlt, pihmf) = (cell[Ice].only_if(u.lt(0.0)), cell[Cloud].only_if(u.gt(40.0)));
    cell.convert(Rate::IceMelting, pimlt);
    cell.convert(Rate::HomogeneousFreezing, pihmf);

    let (mut pihtf, mut frozen_rain) = (R::zero(), R::zero());
    if (u.gt(0.0) & (cell[Cloud].gt(0.0) | cell[Rain].gt(0.0))).any() {
        let chance = bigg(u, c) * c.step;
        let drops = Spectrum::new(Rain, freezing.sized_rain, density, u, c);
        pihtf = cloud_freezes(cell[Cloud], freezing.least_cloud, density, chance * c.factor(Rate::CloudFreezing), c);
        frozen_rain = rain_freezes(&drops, density, chance * c.factor(freezing.of_rain), c).min(cell[Rain]);
    }
    cell.convert(Rate::CloudFreezing, pihtf);
    cell.convert(freezing.of_rain, frozen_rain);

    let fusion = select(u.lt(0.0), c.heat.fusion, heat.fusion(c));
    cell.temperature = heat.warmed(cell.temperature, fusion * (pihmf + pihtf - pimlt + frozen_rain));
    if recorder.is_recording() {
        recorder.record(Rate::IceMelting, pimlt);
        recorder.record(Rate::HomogeneousFreezing, pihmf);
        recorder.record(Rate::CloudFreezing, pihtf);
        recorder.record(freezing.of_rain, frozen_rain);
    }
}

/// B = `pfrz1`·(exp(`pfrz2`·u) − 1): Bigg's (1953) chance that a volume of supercooled water freezes, m⁻³ s⁻¹.
/// It is 0 above T0.
#[inline(always)]
fn bigg<R: Real>(supercooling: R, c: &Coefficients<R>) -> R {
    c.freezing.factor * (c.freezing.growth.powf(supercooling.clamp(0.0, c.edition.coldest_freezing())).value() - 1.0)
}

/// Cloud water freezing into ice, kg kg⁻¹: B·δt·ρ/(ρw·Nc)·qc², given the `chance` B·δt. WRF's `pihtf` (HL A44).
#[inline(always)]
fn cloud_freezes<R: Real>(cloud: R, least: R, density: Density<R>, chance: R, c: &Coefficients<R>) -> R {
    // The square of less than this would underflow.
    let cloud = cloud.only_if(cloud.gt(least.max(if R::SINGLE { 1e-14 } else { 1e-100 })));
    (chance * density.value * c.cloud.per_droplet_density * cloud).min(1.0) * cloud
}

/// Rain freezing, if it lasts, kg kg⁻¹: 20π²·N0r·Rr⁷·ρw/ρ·B·δt. WRF's `psfrz` and `pgfrz` (HL A20).
#[inline(always)]
fn rain_freezes<R: Real>(drops: &Spectrum<R>, density: Density<R>, chance: R, c: &Coefficients<R>) -> R {
    let volume = (c.rain.freezing * drops.size.powf(7.0)).max(power_of_two(-120));
    volume.value() * (drops.particles.density * density.inverse) * chance
}
