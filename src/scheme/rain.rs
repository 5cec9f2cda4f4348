//! Rain.

use core::f64::consts::PI;

use super::Coefficients;
use super::air::Air;
use super::saturation::half_way_at_most;
use super::spectrum::{Precipitation, Spectrum};
use crate::number::Real;

/// Spherical drops, with the sizes of Marshall and Palmer.
#[derive(Clone, Copy)]
pub struct Rain;

impl Precipitation for Rain {
    const INTERCEPT: f64 = 8e6;
    const EMPTY_SLOPE: f64 = 8e4;
    const SPEED_FACTOR: f64 = 841.9;
    const SPEED_POWER: f64 = 0.8;
    const G_SWEEP: f64 = 4.690786833363886;
    const G_SPEED: f64 = 17.817328905832817;
    const G_VENTILATION: f64 = 1.8265869519789006;
    const SHAPE: f64 = 2.0 * PI;
    const STILL: f64 = 0.78;
    const VENTILATED: f64 = 0.31;

    #[inline(always)]
    fn log_scale<R: Real>(c: &Coefficients<R>) -> R {
        c.log_rain_scale
    }

    #[inline(always)]
    fn log_enrichment<R: Real>(_supercooling: R) -> R {
        // Adding this zero changes no number, so the compiler leaves the addition out.
        R::from(-0.0)
    }
}

/// Vapour condensing on rain, or rain evaporating if negative, kg kg⁻¹. It goes at most half way to
/// saturation. WRF's `prevp` (HDC 14).
///
/// `growth` is (Sw − 1)/ABw·δt, and `excess` the vapour above saturation over water.
#[inline(always)]
pub fn vapour_to_rain<R: Real>(rain: R, drops: &Spectrum<R, Rain>, air: &Air<R>, growth: R, excess: R) -> R {
    half_way_at_most(growth * drops.capacity(air), excess, rain).only_if(rain.gt(0.0))
}
