//! Cloud water: droplets too small to fall.

use crate::air::{Heat, usable_temperature};
use crate::coefficients::Coefficients;
use crate::number::{Log, Mask, Real, select};
use crate::rate::Rate;
use crate::saturation::Saturation;

/// Droplets coalescing into rain, kg kg⁻¹: k1·qc^(7/3)·δt. WRF's `praut` (HDC 16).
#[inline(always)]
pub fn cloud_to_rain<R: Real>(cloud: R, c: &Coefficients<R>) -> R {
    let large = cloud.gt(c.cloud.autoconversion_threshold);
    if !large.any() {
        return R::zero();
    }
    let coalescing =
        c.cloud.autoconversion * Log::of(cloud.max(c.cloud.autoconversion_threshold)).powf(7.0 / 3.0).value();
    (c.factor(Rate::CloudToRain) * coalescing).min(cloud).only_if(large)
}

/// Vapour condensing, or cloud evaporating if negative, to bring the air to saturation over water,
/// kg kg⁻¹. WRF's `pcond` (HL A46).
#[inline(always)]
pub fn vapour_to_cloud<R: Real>(
    vapour: R,
    cloud: R,
    temperature: R,
    pressure: R,
    heat: Heat<R>,
    c: &Coefficients<R>,
) -> R {
    let saturation = Saturation::new(temperature, pressure, c);
    if !cloud.gt(0.0).any() && saturation.over_water_surely_exceeds(vapour, c).all() {
        return R::zero();
    }
    let saturation = saturation.over_water(c);
    // Condensing warms the air, which raises the saturation by Lv²·qsat/(Rv·cp·T²) for each unit.
    let kelvin = usable_temperature(temperature);
    let feedback = heat.vaporisation * heat.vaporisation * heat.per_capacity * c.vapour.per_gas_constant;
    let excess =
        (vapour.max(c.qmin) - saturation) * (kelvin * kelvin) * feedback.mul_add(saturation, kelvin * kelvin).recip();
    select(excess.lt(0.0), excess.max(-cloud), excess.min(vapour.max(0.0)))
}
