//! Rain: spherical drops, with the sizes of Marshall and Palmer.

use crate::air::{Air, Supersaturation};
use crate::coefficients::Coefficients;
use crate::number::Real;
use crate::rate::Rate;
use crate::spectrum::Spectrum;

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
    over_water.exchange(drops.capacitance(air), rain, c.factor(Rate::VapourToRain)).only_if(rain.gt(0.0))
}
