//! Snow: flat flakes, which are more and smaller the colder it is.

use core::f64::consts::PI;

use crate::air::Air;
use crate::coefficients::Coefficients;
use crate::number::Real;
use crate::rate::Rate;
use crate::spectrum::Spectrum;

/// The snow that warm air would melt into rain in a minor step, if it lasted, kg kg⁻¹:
/// π/2·Ka·(T − T0)·Cs/(Lf0·ρ)·δt. WRF's `psmlt` (HL A33). The π/2 is WRF's, and its graupel has none.
#[inline(always)]
pub fn snow_melts<R: Real>(flakes: &Spectrum<R>, air: &Air<R>, c: &Coefficients<R>) -> R {
    let heating = air.heating_of_ice() * (PI / 2.0) * flakes.capacitance(air);
    let fusion = if c.edition.melts_by_mass() { c.heat.fusion * air.density.value } else { c.heat.fusion };
    heating * fusion.recip() * c.step * c.factor(Rate::SnowMelting)
}

/// The efficiency with which snow collects cloud water.
#[inline(always)]
pub fn riming_efficiency<R: Real>(c: &Coefficients<R>) -> R {
    c.snow.riming_efficiency * c.factor(Rate::Riming)
}
