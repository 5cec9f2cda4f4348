//! Cloud ice, whose number of crystals follows from its mass (HDC 5).

use crate::air::Air;
use crate::coefficients::Coefficients;
use crate::deposition::VapourSupply;
use crate::number::fixed::pow;
use crate::number::{Log, Mask, Power, Real, exp};
use crate::rate::Rate;

/// The ice crystals of one cell.
#[derive(Clone, Copy)]
pub struct Crystals<R> {
    /// qi, kg kg⁻¹.
    pub mixing_ratio: R,
    /// Ni, m⁻³.
    pub number: Log<R>,
    /// Di, m.
    pub diameter: Log<R>,
    /// Di′: the same, but no more than that at which a crystal counts as snow.
    pub capped_diameter: Log<R>,
}

impl<R: Real> Crystals<R> {
    #[inline(always)]
    pub fn new(ice: R, density: R, c: &Coefficients<R>) -> Self {
        let content = Log::of(ice * density);
        let number = (5.38e7 * content.powf(0.75)).clamp(1e3, 1e6);
        let diameter = c.ice.diameter * (content / number).sqrt();
        Self { mixing_ratio: ice, number, diameter, capped_diameter: diameter.min(c.ice.max_diameter) }
    }

    /// Vi, m s⁻¹.
    #[inline(always)]
    pub fn fall_speed(&self) -> Log<R> {
        1.49e4 * self.capped_diameter.powf(1.31)
    }

    /// The capacitance of all crystals if they have that diameter, through which vapour passes, m⁻².
    #[inline(always)]
    pub fn capacitance(&self, diameter: Log<R>) -> R {
        (diameter * self.number).value() * 4.0
    }

    /// S(R) = 2R³ + 2Di′·R² + Di′²·R, m³: the area in which particles of size R meet a crystal, summed over
    /// their sizes, for each π/4·N0.
    #[inline(always)]
    pub fn cross_section(&self, size: R) -> R {
        let diameter = self.capped_diameter.value();
        size * diameter.mul_add(diameter, size * 2.0 * (size + diameter))
    }
}

/// Ei = exp(−0.07·u): the share of the crystals that stick to the snow or graupel that they meet.
#[inline(always)]
pub fn sticking<R: Real>(supercooling: R) -> Power<R> {
    exp(-0.07).powf(supercooling.max(0.0))
}

/// Ice beyond what crystals of the largest size hold, which aggregates into snow at once, kg kg⁻¹.
/// WRF's `psaut` (HDC 12).
#[inline(always)]
pub fn ice_to_snow<R: Real>(ice: R, air: &Air<R>, c: &Coefficients<R>) -> R {
    let beyond = air.density.inverse.mul_add(-c.ice.max_content, ice).max(0.0);
    c.factor(Rate::IceToSnow) * beyond.only_if(air.supercooling.gt(0.0))
}

/// New ice, kg kg⁻¹: what is lacking for each of the 1e3·exp(0.1·u) nuclei in a cubic metre to carry a
/// crystal, as far as the vapour lasts. WRF's `pigen` (HDC 7 and 8).
#[inline(always)]
pub fn nucleation<R: Real>(ice: R, air: &Air<R>, supply: &VapourSupply<R>, c: &Coefficients<R>) -> R {
    let factor = c.factor(Rate::Nucleation);
    let nucleating = supply.has_excess() & factor.gt(0.0);
    if !nucleating.any() {
        return R::zero();
    }
    // 4.92e-11·(1e3·exp(0.1·u))^1.33, kg m⁻³.
    let content = exp::<R>(1.33 * 0.1).powf(air.supercooling.max(0.0)).value() * const { 4.92e-11 * pow(1e3, 1.33) };
    supply.meet(factor * content.mul_add(air.density.inverse, -ice).max(0.0)).only_if(nucleating)
}
