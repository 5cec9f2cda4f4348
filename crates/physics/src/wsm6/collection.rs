//! One species collecting another in WSM6. Each amount is in kg kg⁻¹, and at most all that there is of the
//! collected species. Both must be present.
//!
//! Where the papers have N0·ρx·R⁴ of the collected species, this has its mass, ρ·q/π, which is the same.

use core::f64::consts::PI;

use crate::coefficients::Coefficients;
use crate::ice::Crystals;
use crate::number::{Log, Mask, Real};
use crate::rate::Rate;
use crate::spectrum::{PRESENT, Spectrum};

/// η = min(collector/collected, 1)²: a trace collects little of a heavy load.
#[inline(always)]
pub fn efficiency<R: Real>(collector: R, collected: R, meeting: R::Mask, c: &Coefficients<R>) -> R {
    let ratio = (collector.only_if(meeting) * collected.max(c.qmin.min(PRESENT)).recip()).min(1.0);
    ratio * ratio
}

/// Rain, snow or graupel, as collisions see it.
#[derive(Clone, Copy)]
pub struct Collider<R: Real> {
    mixing_ratio: R,
    present: R::Mask,
    /// N0·F, m⁻⁴.
    intercept: R,
    /// R = 1/λ, m.
    size: R,
    /// m s⁻¹.
    speed: R,
}

impl<R: Real> Collider<R> {
    /// `intercept_factor` is the value of the spectrum's F.
    #[inline(always)]
    pub fn new(spectrum: &Spectrum<R>, intercept_factor: R, speed: R) -> Self {
        let Spectrum { mixing_ratio, present, size, particles, .. } = *spectrum;
        Self { mixing_ratio, present, intercept: particles.intercept * intercept_factor, size: size.value(), speed }
    }

    /// Cloud ice, in `cold` air, of which a share E `sticks`: π/4·E·N0·F·|V − Vi|·S(R)·qi·δt.
    /// WRF's `praci` (HL A15), `psaci` (HDC 10) and `pgaci` (HL A17).
    #[inline(always)]
    pub fn collects_ice(&self, crystals: &Crystals<R>, cold: R::Mask, sticks: R, c: &Coefficients<R>) -> R {
        let meeting = cold & self.present & crystals.mixing_ratio.gt(c.qmin);
        let closing = (self.speed - crystals.fall_speed().value()).abs();
        let rate = self.intercept * (PI / 4.0) * closing * crystals.cross_section(self.size) * sticks;
        (rate * c.step).min(1.0) * crystals.mixing_ratio.only_if(meeting)
    }

    /// Other precipitation, times a `factor`: π·N0′·F′·|V′ − V|·J(R, R′)/R⁴·η·q·δt, where a prime marks the
    /// collector. WRF's `psacr` (HL A10), `pgacr` (HL A12) and `pracs` (HL A11).
    #[inline(always)]
    pub fn collects(&self, other: &Self, factor: R, c: &Coefficients<R>) -> R {
        let meeting = self.present & other.present;
        // J(R, R′) = 5R⁶·R′ + 2R⁵·R′² + 0.5R⁴·R′³ over R⁴.
        let (size, own) = (other.size, self.size);
        let area = own * (size * 5.0).mul_add(size, own * own.mul_add(0.5, size * 2.0));
        let efficiency = efficiency(self.mixing_ratio, other.mixing_ratio, meeting, c);
        let rate = self.intercept * PI * (self.speed - other.speed).abs() * area * efficiency;
        (rate * c.step * factor).min(1.0) * other.mixing_ratio
    }
}

/// Rain that freezes on meeting cloud ice: π/24·ar·G(6 + br)·Ni·d·Rr^(2 + br)·η·qr·δt. WRF's `piacr` (HL A19).
#[inline(always)]
pub fn ice_collects_rain<R: Real>(
    crystals: &Crystals<R>,
    drops: &Spectrum<R>,
    cold: R::Mask,
    c: &Coefficients<R>,
) -> R {
    let meeting = cold & drops.present & crystals.mixing_ratio.gt(c.qmin);
    if !meeting.any() {
        return R::zero();
    }
    let swept: Log<R> = c.rain.collection_by_ice
        * crystals.number
        * drops.density_correction
        * drops.size.powf(drops.particles.speed_power + 2.0);
    let rate = swept.value() * efficiency(crystals.mixing_ratio, drops.mixing_ratio, meeting, c);
    (rate * c.step * c.factor(Rate::IceCollectsRain)).min(1.0) * drops.mixing_ratio
}
