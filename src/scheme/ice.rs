//! Cloud ice, whose number of crystals follows from its mass (HDC 5).

use core::f64::consts::LOG2_E;

use crate::number::Real;
use crate::number::fixed::{log2, pow};

/// The diameter at which a crystal counts as snow, m.
const LARGEST: f64 = 5e-4;

/// The ice crystals of one cell.
#[derive(Clone, Copy)]
pub struct Crystals<R> {
    /// Of Ni = 5.38e7·(ρ·qi)^¾, between 1e3 and 1e6, m⁻³.
    log_number: R,
    /// Of Di = 11.9·sqrt(ρ·qi/Ni), m.
    log_diameter: R,
}

impl<R: Real> Crystals<R> {
    #[inline(always)]
    pub fn new(ice: R, density: R) -> Self {
        let log_content = (ice * density).log2();
        let log_number =
            log_content.mul_add(0.75, const { log2(5.38e7) }).clamp(const { log2(1e3) }, const { log2(1e6) });
        Self { log_number, log_diameter: (log_content - log_number).mul_add(0.5, const { log2(11.9) }) }
    }

    /// Di, m.
    #[inline(always)]
    pub fn diameter(&self) -> R {
        self.log_diameter.exp2()
    }

    /// Di, but no more than the largest, m.
    #[inline(always)]
    pub fn capped_diameter(&self) -> R {
        self.log_capped_diameter().exp2()
    }

    /// Of Vi = 1.49e4·Di^1.31, with the capped diameter, m s⁻¹.
    #[inline(always)]
    pub fn log_fall_speed(&self) -> R {
        self.log_capped_diameter().mul_add(1.31, const { log2(1.49e4) })
    }

    /// 4·Di·Ni: the capacitance of all crystals, through which vapour passes, m⁻².
    #[inline(always)]
    pub fn capacity(&self) -> R {
        (self.log_diameter + self.log_number).exp2() * 4.0
    }

    #[inline(always)]
    fn log_capped_diameter(&self) -> R {
        self.log_diameter.min(const { log2(LARGEST) })
    }
}

/// Ice beyond what crystals of the largest size hold, which aggregates into snow at once, kg kg⁻¹.
/// WRF's `psaut` (HDC 12).
#[inline(always)]
pub fn ice_to_snow<R: Real>(ice: R, per_density: R) -> R {
    per_density.mul_add(const { -2.08e22 * pow(LARGEST, 8.0) }, ice).max(0.0)
}

/// The ice that is lacking for each of the 1e3·exp(0.1·u) nuclei in a cubic metre to carry a crystal,
/// kg kg⁻¹. Limited by the vapour, this is WRF's `pigen` (HDC 7 and 8).
#[inline(always)]
pub fn nucleation_demand<R: Real>(ice: R, per_density: R, supercooling: R) -> R {
    let growth = (supercooling.max(0.0) * (1.33 * 0.1 * LOG2_E)).exp2();
    (growth * const { 4.92e-11 * pow(1e3, 1.33) }).mul_add(per_density, -ice).max(0.0)
}
