//! The rain, snow or graupel of one cell: sizes spread as N(D) = N0·F·exp(−λ·D), falling at a·D^b.

use crate::air::{Air, Density};
use crate::coefficients::Coefficients;
use crate::number::{Log, Mask, Real};
use crate::particles::Particles;
use crate::water::Water;

/// qp: up to this mixing ratio, precipitation has the sizes of an empty cell, kg kg⁻¹.
pub const PRESENT: f64 = 1e-9;

/// F: how much the intercept exceeds N0 at a supercooling u. For snow it is exp(`alpha`·u), between 1 and its
/// bound, since flakes are more and smaller in the cold (HDC 6). Otherwise it is 1.
#[inline(always)]
pub fn intercept_factor<R: Real>(species: Water, supercooling: R, c: &Coefficients<R>) -> Log<R> {
    if species != Water::Snow {
        return Log::one();
    }
    Log::from(c.snow.intercept_growth.powf(supercooling)).clamp(1.0, c.snow.max_intercept_factor)
}

/// R = 1/λ = (ρ·q/(π·ρx·N0·F))^¼, m, however small q is.
#[inline(always)]
pub fn size<R: Real>(q: R, density: Log<R>, particles: &Particles<R>, intercept_factor: Log<R>) -> Log<R> {
    Log::of(q).powf(0.25) * (density / particles.mass / intercept_factor).powf(0.25)
}

#[derive(Clone, Copy)]
pub struct Spectrum<'a, R: Real> {
    pub particles: &'a Particles<R>,
    /// kg kg⁻¹.
    pub mixing_ratio: R,
    /// Where that is more than [`PRESENT`].
    pub present: R::Mask,
    /// R = 1/λ, m.
    pub size: Log<R>,
    /// F.
    pub intercept_factor: Log<R>,
    /// d = sqrt(ρ0/ρ): the factor by which the particles fall faster in thin air.
    pub density_correction: Log<R>,
}

impl<'a, R: Real> Spectrum<'a, R> {
    /// Of a species at a mixing ratio `q`.
    #[inline(always)]
    pub fn new(species: Water, q: R, density: Density<R>, supercooling: R, c: &'a Coefficients<R>) -> Self {
        let (particles, present) = (c.particles(species), q.gt(PRESENT));
        let (intercept_factor, empty) = (intercept_factor(species, supercooling, c), particles.empty_size);
        let size =
            if present.any() { size(q, density.log, particles, intercept_factor).blend(present, empty) } else { empty };
        Self {
            particles,
            mixing_ratio: q,
            present,
            size,
            intercept_factor,
            density_correction: density.density_correction(c),
        }
    }

    /// The mass-weighted fall speed V = a·G(4 + b)/6 · d · R^b, m s⁻¹.
    #[inline(always)]
    pub fn fall_speed(&self) -> Log<R> {
        self.particles.speed * self.density_correction * self.size.powf(self.particles.speed_power)
    }

    /// The share of the air that the particles sweep through, π/4·N0·a·G(3 + b) · F·d·R^(3 + b), s⁻¹.
    #[inline(always)]
    pub fn sweep(&self) -> R {
        self.particles.sweep
            * (self.intercept_factor * self.density_correction * self.size.powf(self.particles.sweep_power)).value()
    }

    /// C: the ventilated capacitance of all particles, through which vapour and heat pass, m⁻².
    #[inline(always)]
    pub fn capacitance(&self, air: &Air<R>) -> R {
        let still = self.intercept_factor * self.size.powf(2.0);
        let ventilated = self.intercept_factor * air.ventilation * self.size.powf(self.particles.ventilated_power);
        ventilated.value().mul_add(self.particles.ventilated, still.value() * self.particles.still)
    }

    /// Cloud water that the falling particles collect with some `efficiency`, kg kg⁻¹. WRF's `pracw` for rain
    /// (HL A40), `psacw` for snow (HL A7) and `pgacw` for graupel (HL A6).
    #[inline(always)]
    pub fn collects_cloud(&self, cloud: R, efficiency: R, c: &Coefficients<R>) -> R {
        let meeting = self.present & cloud.gt(c.qmin);
        if !meeting.any() {
            return R::zero();
        }
        (self.sweep() * c.step * efficiency).min(1.0) * cloud.only_if(meeting)
    }
}
