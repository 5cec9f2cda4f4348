//! The air around the particles: its density, its heat, and how fast it carries heat and vapour.

use super::bounds::usable_temperature;
use super::{Coefficients, Column, Profile};
use crate::number::Real;
use crate::number::fixed::log2;

/// The density ρ of dry air.
#[derive(Clone, Copy)]
pub struct Density<R> {
    /// kg m⁻³.
    pub value: R,
    pub log: R,
}

impl<R: Real> Density<R> {
    #[inline(always)]
    pub fn new(value: R) -> Self {
        Self { value, log: value.log2() }
    }

    /// Of d = sqrt(ρ0/ρ), the factor by which rain and snow fall faster in thin air.
    #[inline(always)]
    pub fn log_speedup(self, c: &Coefficients<R>) -> R {
        self.log.mul_add(-0.5, c.log_root_reference_density)
    }
}

/// The heats that are held for a whole call, from the state at its start.
#[derive(Clone, Copy)]
pub struct Heat<R> {
    /// 1/cp, kg K J⁻¹.
    pub per_capacity: R,
    /// Lv, J kg⁻¹.
    pub vaporisation: R,
}

impl<R: Real> Heat<R> {
    /// Those of level `k`.
    #[inline(always)]
    pub fn held(column: &impl Column<R>, k: usize, c: &Coefficients<R>) -> Self {
        let (temperature, vapour) = (column.get(Profile::InitialTemperature, k), column.get(Profile::InitialVapour, k));
        Self {
            per_capacity: vapour.max(c.least).mul_add(c.vapour_extra_capacity, c.dry_capacity).recip(),
            vaporisation: (temperature - c.melting_point).mul_add(c.vaporisation_slope, c.vaporisation),
        }
    }

    /// The temperature after `latent_heat` (J kg⁻¹ of air) is released, K.
    #[inline(always)]
    pub fn warmed(self, temperature: R, latent_heat: R) -> R {
        latent_heat.mul_add(self.per_capacity, temperature)
    }
}

/// u = T0 − T, K.
#[inline(always)]
pub fn supercooling<R: Real>(temperature: R, c: &Coefficients<R>) -> R {
    c.melting_point - usable_temperature(temperature)
}

/// Thermal conductivity Ka over dynamic viscosity μ, J kg⁻¹ K⁻¹.
const CONDUCTIVITY: f64 = 1414.0;

/// The air of one cell, as rain, snow and ice feel it.
#[derive(Clone, Copy)]
pub struct Air<R> {
    pub density: Density<R>,
    /// u = T0 − T, K.
    pub supercooling: R,
    /// Of Sc^⅓ · sqrt(d/ν), the air's share of a falling particle's ventilation.
    pub log_ventilation: R,
    log_temperature: R,
    /// Of μ = 1.496e-6 · T^1.5/(T + 120), kg m⁻¹ s⁻¹.
    log_viscosity: R,
    /// Of Dv = 8.794e-5 · T^1.81/p, m² s⁻¹.
    log_diffusivity: R,
}

impl<R: Real> Air<R> {
    #[inline(always)]
    pub fn new(temperature: R, pressure: R, density: Density<R>, c: &Coefficients<R>) -> Self {
        /// The power of the Schmidt number, cut short as WRF has it.
        const THIRD: f64 = 0.3333333;
        let kelvin = usable_temperature(temperature);
        let log_temperature = kelvin.log2();
        let log_viscosity = log_temperature.mul_add(1.5, const { log2(1.496e-6) }) - (kelvin + 120.0).log2();
        let log_diffusivity = log_temperature.mul_add(1.81, const { log2(8.794e-5) }) - pressure.log2();
        let log_kinematic = log_viscosity - density.log;
        let log_ventilation =
            (log_kinematic - log_diffusivity).mul_add(THIRD, (density.log_speedup(c) - log_kinematic) * 0.5);
        let supercooling = supercooling(temperature, c);
        Self { density, supercooling, log_ventilation, log_temperature, log_viscosity, log_diffusivity }
    }

    /// Ka, W m⁻¹ K⁻¹.
    #[inline(always)]
    pub fn conductivity(&self) -> R {
        self.log_viscosity.exp2() * CONDUCTIVITY
    }

    /// What slows a particle's growth from vapour.
    #[inline(always)]
    pub fn resistance(&self, c: &Coefficients<R>) -> Resistance<R> {
        let log_thermal = self.log_temperature.mul_add(-2.0, self.density.log - self.log_viscosity);
        Resistance {
            // The floor binds only far beyond any weather, where freezing has heated thin air without limit.
            thermal: log_thermal.max(-100.0).exp2() * (c.per_vapour_constant * (1.0 / CONDUCTIVITY)),
            diffusive: (-self.log_diffusivity).exp2(),
        }
    }
}

/// The two terms of AB = ρ·L²/(Ka·Rv·T²) + 1/(qsat·Dv): latent heat must be conducted away, and
/// vapour must diffuse in.
#[derive(Clone, Copy)]
pub struct Resistance<R> {
    /// ρ/(Ka·Rv·T²).
    thermal: R,
    /// 1/Dv.
    diffusive: R,
}

impl<R: Real> Resistance<R> {
    /// (S − 1)/AB · δt, m²: the growth in a minor step for each m⁻² of the particles' capacity.
    #[inline(always)]
    pub fn growth(self, vapour: R, saturation: R, latent_heat: R, c: &Coefficients<R>) -> R {
        let opposition = (self.thermal * (latent_heat * latent_heat)).mul_add(saturation, self.diffusive);
        (vapour.max(0.0) - saturation) * c.step * opposition.recip()
    }
}
