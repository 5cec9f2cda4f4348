//! Snow.

use core::f64::consts::{FRAC_PI_2, FRAC_PI_4, LOG2_E};

use super::air::{Air, Density};
use super::ice::Crystals;
use super::spectrum::{PRESENT, Precipitation, Spectrum};
use super::{Coefficients, Edition};
use crate::number::fixed::log2;
use crate::number::{Mask, Real};

/// Flat flakes, which are more and smaller the colder it is.
#[derive(Clone, Copy)]
pub struct Snow;

impl Precipitation for Snow {
    const INTERCEPT: f64 = 2e6;
    const EMPTY_SLOPE: f64 = 1e5;
    const SPEED_FACTOR: f64 = 11.72;
    const SPEED_POWER: f64 = 0.41;
    const G_SWEEP: f64 = 3.0115638223108796;
    const G_SPEED: f64 = 10.265419060185017;
    const G_VENTILATION: f64 = 1.5502934809753752;
    const SHAPE: f64 = 4.0;
    const STILL: f64 = 0.65;
    const VENTILATED: f64 = 0.44;

    #[inline(always)]
    fn log_scale<R: Real>(c: &Coefficients<R>) -> R {
        c.log_snow_scale
    }

    /// F = exp(0.12·u), between 1 and 5e4 (HDC 6).
    #[inline(always)]
    fn log_enrichment<R: Real>(supercooling: R) -> R {
        (supercooling * (0.12 * LOG2_E)).clamp(0.0, const { log2(5e4) })
    }
}

/// How fast warm air melts snow into rain, kg kg⁻¹ s⁻¹. WRF's `psmlt` (HL A33).
#[inline(always)]
pub fn melting_rate<R: Real>(flakes: &Spectrum<R, Snow>, air: &Air<R>, c: &Coefficients<R>) -> R {
    let heating = air.conductivity() * (-air.supercooling).max(0.0) * FRAC_PI_2 * flakes.capacity(air);
    // wrf3.0 leaves out the density that would make this a mixing ratio.
    heating * if c.edition == Edition::Wrf4 { c.fusion * air.density.value } else { c.fusion }.recip()
}

/// The snow that melts in a whole minor step of wrf4, kg kg⁻¹.
#[inline(always)]
pub fn snow_melts<R: Real>(snow: R, temperature: R, pressure: R, density: Density<R>, c: &Coefficients<R>) -> R {
    if !(temperature.gt(c.melting_point) & snow.gt(0.0)).any() {
        return R::zero();
    }
    let air = Air::new(temperature, pressure, density, c);
    (melting_rate(&Spectrum::new(snow, density, air.supercooling, c), &air, c) * c.step).min(snow)
}

/// Cloud ice that falling snow overtakes and holds, kg kg⁻¹. WRF's `psaci` (HDC 10).
#[inline(always)]
pub fn snow_collects_ice<R: Real>(
    snow: R,
    flakes: &Spectrum<R, Snow>,
    ice: R,
    crystals: &Crystals<R>,
    supercooling: R,
    c: &Coefficients<R>,
) -> R {
    let meeting = supercooling.gt(0.0) & snow.gt(PRESENT) & ice.gt(c.least);
    if !meeting.any() {
        return R::zero();
    }
    // The collection efficiency exp(−0.07·u), times F.
    let log_stickiness = supercooling.max(0.0).mul_add(-0.07 * LOG2_E, flakes.log_enrichment);
    // Times the speed at which they close in.
    let sticking =
        ((flakes.log_fall_speed() + log_stickiness).exp2() - (crystals.log_fall_speed() + log_stickiness).exp2()).abs();
    let (size, diameter) = (flakes.log_size.exp2(), crystals.capped_diameter());
    let cross_section = size * diameter.mul_add(diameter, size * 2.0 * (size + diameter));
    sticking * cross_section * (c.step * (FRAC_PI_4 * Snow::INTERCEPT)) * ice.only_if(meeting)
}
