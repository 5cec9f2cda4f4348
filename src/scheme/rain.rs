//! Rain: spherical drops, with the sizes of Marshall and Palmer.

use super::air::{Air, Supersaturation};
use super::coefficients::Coefficients;
use super::rate::Rate;
use super::spectrum::Spectrum;
use crate::number::Real;

/// Cloud water that falling rain collects, kg kg⁻¹. WRF's `pracw` (HL A40).
#[inline(always)]
pub fn rain_collects_cloud<R: Real>(drops: &Spectrum<R>, cloud: R, c: &Coefficients<R>) -> R {
    drops.collects_cloud(cloud, c.factor(Rate::RainCollectsCloud), c)
}

/// Vapour condensing on rain, or rain evaporating if negative, kg kg⁻¹. WRF's `prevp` (HDC 14).
#[inline(always)]
pub fn vapour_to_rain<R: Real>(
    drops: &Spectrum<R>,
    air: &Air<R>,
    over_water: Supersaturation<R>,
    c: &Coefficients<R>,
) -> R {
    let rain = drops.mixing_ratio;
    over_water.exchange(drops.capacity(air), rain, c.factor(Rate::VapourToRain)).only_if(rain.gt(0.0))
}
