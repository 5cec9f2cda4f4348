//! The rain, snow or graupel of one cell: sizes spread as N(D) = N0·F·exp(−λ·D), falling at a·D^b.

use super::air::{Air, Density};
use super::coefficients::Coefficients;
use super::particles::Particles;
use super::water::Water;
use crate::number::{Log, Mask, Real};

/// qp: up to this mixing ratio, precipitation has the sizes of an empty cell, kg kg⁻¹.
pub const PRESENT: f64 = 1e-9;

/// F: how much the intercept exceeds N0 at a supercooling u. For snow it is exp(`alpha`·u), between 1 and its
/// bound, since flakes are more and smaller in the cold (HDC 6). Otherwise it is 1.
#[inline(always)]
pub fn enrichment<R: Real>(species: Water, supercooling: R, c: &Coefficients<R>) -> Log<R> {
    if species != Water::Snow {
        return Log::one();
    }
    Log::from(c.enrichment_growth.powf(supercooling)).clamp(1.0, c.most_enrichment)
}

/// R = 1/λ = (ρ·q/(π·ρx·N0·F))^¼, m, however small q is.
#[inline(always)]
pub fn size<R: Real>(q: R, density: Log<R>, particles: &Particles<R>, enrichment: Log<R>) -> Log<R> {
    Log::of(q).powf(0.25) * (density / particles.mass / enrichment).powf(0.25)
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
    pub enrichment: Log<R>,
    /// d = sqrt(ρ0/ρ).
    pub speedup: Log<R>,
}

impl<'a, R: Real> Spectrum<'a, R> {
    /// Of a species at a mixing ratio `q`.
    #[inline(always)]
    pub fn new(species: Water, q: R, density: Density<R>, supercooling: R, c: &'a Coefficients<R>) -> Self {
        let (particles, present) = (c.particles(species), q.gt(PRESENT));
        let (enrichment, empty) = (enrichment(species, supercooling, c), particles.empty_size);
        let size =
            if present.any() { size(q, density.log, particles, enrichment).blend(present, empty) } else { empty };
        Self { particles, mixing_ratio: q, present, size, enrichment, speedup: density.speedup(c) }
    }

    /// The mass-weighted fall speed V = a·G(4 + b)/6 · d · R^b, m s⁻¹.
    #[inline(always)]
    pub fn fall_speed(&self) -> Log<R> {
        self.particles.speed * self.speedup * self.size.powf(self.particles.speed_power)
    }

    /// The share of the air that the particles sweep through, π/4·N0·a·G(3 + b) · F·d·R^(3 + b), s⁻¹.
    #[inline(always)]
    pub fn sweep(&self) -> R {
        self.particles.sweep * (self.enrichment * self.speedup * self.size.powf(self.particles.sweep_power)).value()
    }

    /// C: the ventilated capacitance of all particles, through which vapour and heat pass, m⁻².
    #[inline(always)]
    pub fn capacity(&self, air: &Air<R>) -> R {
        let still = self.enrichment * self.size.powf(2.0);
        let ventilated = self.enrichment * air.ventilation * self.size.powf(self.particles.ventilated_power);
        ventilated.value().mul_add(self.particles.ventilated, still.value() * self.particles.still)
    }

    /// Cloud water that the falling particles collect with some `efficiency`, kg kg⁻¹. WRF's `pracw` for rain
    /// (HL A40), `psacw` for snow (HL A7) and `pgacw` for graupel (HL A6).
    #[inline(always)]
    pub fn collects_cloud(&self, cloud: R, efficiency: R, c: &Coefficients<R>) -> R {
        let meeting = self.present & cloud.gt(c.least);
        if !meeting.any() {
            return R::zero();
        }
        (self.sweep() * c.step * efficiency).min(1.0) * cloud.only_if(meeting)
    }
}
