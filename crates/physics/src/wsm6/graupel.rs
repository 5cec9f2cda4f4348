//! Graupel, or hail: how it forms from snow, and how it and snow melt away.

use crate::air::{Air, Supersaturation};
use crate::coefficients::Coefficients;
use crate::number::{Mask, Real, exp};
use crate::rate::Rate;
use crate::spectrum::Spectrum;

/// The graupel of some `capacitance` that warm air would melt into rain in a minor step, if it lasted, kg kg⁻¹:
/// Ka·(T − T0)·Cg/(Lf0·ρ)·δt. WRF's `pgmlt` (HL A23).
#[inline(always)]
pub fn graupel_melts<R: Real>(capacitance: R, air: &Air<R>, c: &Coefficients<R>) -> R {
    let rate = air.heating_of_ice() * capacitance * (c.heat.fusion * air.density.value).recip();
    rate * c.step * c.factor(Rate::GraupelMelting)
}

/// Snow beyond `qs0` aggregating into graupel, kg kg⁻¹: 1e-3·exp(−0.09·u)·(qs − `qs0`)·δt. WRF's `pgaut` (HL A4).
#[inline(always)]
pub fn snow_to_graupel<R: Real>(snow: R, supercooling: R, c: &Coefficients<R>) -> R {
    let aggregating = supercooling.gt(0.0) & snow.gt(c.snow.aggregation_threshold);
    if !aggregating.any() {
        return R::zero();
    }
    let rate = (1e-3 * exp::<R>(-0.09).powf(supercooling.max(0.0))).value() * (snow - c.snow.aggregation_threshold);
    (rate * c.step * c.factor(Rate::SnowToGraupel)).min(snow).only_if(aggregating)
}

/// Melting particles evaporating, as a negative amount, kg kg⁻¹. WRF's `psevp` (HL A35) and `pgevp` (HL A25).
#[inline(always)]
pub fn evaporates_as_it_melts<R: Real>(
    melting: &Spectrum<R>,
    air: &Air<R>,
    over_water: Supersaturation<R>,
    factor: R,
) -> R {
    let growth = over_water.growth * melting.capacitance(air) * factor;
    growth.clamp(-melting.mixing_ratio, 0.0).only_if(air.supercooling.lt(0.0))
}

/// What the warm water that particles have `collected` melts of them, kg kg⁻¹: cliq·(T − T0)/Lf0 times as much.
/// WRF's `pseml` (HL A34) and `pgeml` (HL A24).
#[inline(always)]
pub fn melted_by_water<R: Real>(holds: R, collected: R, air: &Air<R>, factor: R, c: &Coefficients<R>) -> R {
    (c.heat.melting_by_water * (-air.supercooling).max(0.0) * collected * factor).min(holds)
}
