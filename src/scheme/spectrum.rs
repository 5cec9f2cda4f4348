//! What rain and snow have in common: sizes spread as N(D) = N0·exp(−λ·D), falling at a·D^b.

use core::f64::consts::PI;
use core::marker::PhantomData;

use super::Coefficients;
use super::air::{Air, Density};
use crate::number::fixed::{log2, pow};
use crate::number::{Mask, Real, select};

/// qp: up to this mixing ratio, rain and snow have the sizes of an empty cell, kg kg⁻¹.
pub const PRESENT: f64 = 1e-9;

/// The fixed properties of rain or of snow.
///
/// G is not the gamma function but its Weierstrass product cut at 10,000 factors, as in WRF.
pub trait Precipitation: Copy {
    /// N0, m⁻⁴.
    const INTERCEPT: f64;
    /// λ in an empty cell, m⁻¹.
    const EMPTY_SLOPE: f64;
    /// a, m^(1 − b) s⁻¹.
    const SPEED_FACTOR: f64;
    /// b.
    const SPEED_POWER: f64;
    /// G(3 + b).
    const G_SWEEP: f64;
    /// G(4 + b).
    const G_SPEED: f64;
    /// G(2.5 + b/2).
    const G_VENTILATION: f64;
    /// A particle's capacitance times 4π, over its diameter.
    const SHAPE: f64;
    /// The ventilation coefficient in still air.
    const STILL: f64;
    /// The factor of Sc^⅓·sqrt(Re) in the ventilation coefficient.
    const VENTILATED: f64;

    /// log2(π·ρx·N0), for the particles' own density ρx.
    fn log_scale<R: Real>(c: &Coefficients<R>) -> R;

    /// log2 F: how much the intercept exceeds N0 at a supercooling of u kelvin.
    fn log_enrichment<R: Real>(supercooling: R) -> R;
}

/// The rain or the snow of one cell.
#[derive(Clone, Copy)]
pub struct Spectrum<R, P> {
    /// Of R = 1/λ, m.
    pub log_size: R,
    /// Of F, the intercept over N0.
    pub log_enrichment: R,
    /// Of d = sqrt(ρ0/ρ).
    log_speedup: R,
    kind: PhantomData<P>,
}

/// Of R = (ρ·q/(π·ρx·N0·F))^¼, m, however small q is.
#[inline(always)]
pub fn log_size<R: Real, P: Precipitation>(q: R, density: Density<R>, supercooling: R, c: &Coefficients<R>) -> R {
    q.log2().mul_add(0.25, (density.log - P::log_scale(c) - P::log_enrichment(supercooling)) * 0.25)
}

impl<R: Real, P: Precipitation> Spectrum<R, P> {
    /// For a mixing ratio `q`.
    #[inline(always)]
    pub fn new(q: R, density: Density<R>, supercooling: R, c: &Coefficients<R>) -> Self {
        let present = q.gt(PRESENT);
        let empty = R::from(const { -log2(P::EMPTY_SLOPE) });
        Self {
            log_size: if present.any() {
                select(present, log_size::<R, P>(q, density, supercooling, c), empty)
            } else {
                empty
            },
            log_enrichment: P::log_enrichment(supercooling),
            log_speedup: density.log_speedup(c),
            kind: PhantomData,
        }
    }

    /// Of the mass-weighted fall speed V = a·G(4 + b)/6 · R^b · d, m s⁻¹.
    #[inline(always)]
    pub fn log_fall_speed(&self) -> R {
        self.log_size.mul_add(P::SPEED_POWER, self.log_speedup + const { log2(P::SPEED_FACTOR * P::G_SPEED / 6.0) })
    }

    /// The share of the air that the particles sweep through, π/4·N0·F·a·G(3 + b)·R^(3 + b)·d, s⁻¹.
    #[inline(always)]
    pub fn sweep(&self) -> R {
        let log = self.log_size.mul_add(3.0 + P::SPEED_POWER, self.log_speedup + self.log_enrichment);
        log.exp2() * (PI / 4.0 * P::INTERCEPT * P::SPEED_FACTOR * P::G_SWEEP)
    }

    /// C: the ventilated capacitance of all particles, through which vapour and heat pass, m⁻².
    #[inline(always)]
    pub fn capacity(&self, air: &Air<R>) -> R {
        let still = self.log_size.mul_add(2.0, self.log_enrichment).exp2();
        let moving =
            self.log_size.mul_add(2.5 + P::SPEED_POWER / 2.0, self.log_enrichment + air.log_ventilation).exp2();
        let weight = const { P::SHAPE * P::INTERCEPT * P::VENTILATED * pow(P::SPEED_FACTOR, 0.5) * P::G_VENTILATION };
        moving.mul_add(weight, still * (P::SHAPE * P::INTERCEPT * P::STILL))
    }

    /// Cloud water that the falling particles collect, kg kg⁻¹. WRF's `pracw` for rain (HL A40), and
    /// `psacw` for snow (HL A7). `q` is the mixing ratio that this spectrum was made from.
    #[inline(always)]
    pub fn collects_cloud(&self, q: R, cloud: R, c: &Coefficients<R>) -> R {
        let meeting = q.gt(PRESENT) & cloud.gt(c.least);
        if !meeting.any() {
            return R::zero();
        }
        (self.sweep() * c.step).min(1.0) * cloud.only_if(meeting)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{rain::Rain, snow::Snow};
    use super::Precipitation;

    fn g(x: f64) -> f64 {
        let product: f64 = (1..=10_000).map(|i| x / f64::from(i)).map(|y| y.ln_1p() - y).sum();
        (-(x.ln() + 0.577215664901532 * x + product)).exp()
    }

    fn check<P: Precipitation>() {
        let b = P::SPEED_POWER;
        for (x, stated) in [(3.0 + b, P::G_SWEEP), (4.0 + b, P::G_SPEED), (2.5 + b / 2.0, P::G_VENTILATION)] {
            approx::assert_relative_eq!(g(x), stated, max_relative = 1e-11);
        }
    }

    #[test]
    fn the_values_of_g_are_the_cut_weierstrass_product() {
        check::<Rain>();
        check::<Snow>();
    }
}
