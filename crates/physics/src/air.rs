//! The air around the particles: its density, its heat, and how fast it carries heat and vapour.

use crate::coefficients::Coefficients;
use crate::field::Field;
use crate::number::fixed::power_of_two;
use crate::number::{Log, Real};

/// The density ρ of dry air.
#[derive(Clone, Copy)]
pub struct Density<R> {
    /// kg m⁻³.
    pub value: R,
    pub log: Log<R>,
    /// 1/ρ, m³ kg⁻¹.
    pub inverse: R,
}

impl<R: Real> Density<R> {
    #[inline(always)]
    pub fn new(value: R) -> Self {
        Self::with_log(value, Log::of(value))
    }

    #[inline(always)]
    pub fn with_log(value: R, log: Log<R>) -> Self {
        Self { value, log, inverse: value.recip() }
    }

    /// d = sqrt(ρ0/ρ), the factor by which precipitation falls faster in thin air.
    #[inline(always)]
    pub fn density_correction(self, c: &Coefficients<R>) -> Log<R> {
        c.root_reference_density / self.log.sqrt()
    }
}

/// The heats that are held for a whole call.
#[derive(Clone, Copy)]
pub struct Heat<R> {
    /// 1/cp, kg K J⁻¹.
    pub per_capacity: R,
    /// Lv, J kg⁻¹.
    pub vaporisation: R,
}

impl<R: Real> Heat<R> {
    /// From the temperature and the vapour at the start of the call.
    #[inline(always)]
    pub fn held(temperature: R, vapour: R, c: &Coefficients<R>) -> Self {
        Self {
            per_capacity: vapour.max(c.qmin).mul_add(c.heat.vapour_extra_capacity, c.heat.dry_capacity).recip(),
            vaporisation: (temperature - c.melting_point).mul_add(c.heat.vaporisation_slope, c.heat.vaporisation),
        }
    }

    /// Ls − Lv: the heat of fusion away from the melting point, J kg⁻¹.
    #[inline(always)]
    pub fn fusion(self, c: &Coefficients<R>) -> R {
        c.heat.sublimation - self.vaporisation
    }

    /// The temperature after `latent_heat` (J kg⁻¹ of air) is released, K.
    #[inline(always)]
    pub fn warmed(self, temperature: R, latent_heat: R) -> R {
        latent_heat.mul_add(self.per_capacity, temperature)
    }

    /// The temperature after so much snow or graupel has melted (kg kg⁻¹), K.
    #[inline(always)]
    pub fn cooled_by_melting(self, temperature: R, melted: R, c: &Coefficients<R>) -> R {
        self.warmed(temperature, -c.heat.fusion * melted)
    }
}

/// The temperature at which the formulas are evaluated, K. The floor is out of any weather's reach,
/// but melting a kilogram of ice for each of air would cool a cell past absolute zero.
#[inline(always)]
pub fn usable_temperature<R: Real>(temperature: R) -> R {
    temperature.max(const { Field::T.bounds().unwrap().0 })
}

/// u = T0 − T, K.
#[inline(always)]
pub fn supercooling<R: Real>(temperature: R, c: &Coefficients<R>) -> R {
    c.melting_point - usable_temperature(temperature)
}

/// Thermal conductivity Ka over dynamic viscosity μ, J kg⁻¹ K⁻¹.
const CONDUCTIVITY: f64 = 1414.0;

/// The air of one cell, with the properties that the growth and melting of particles depend on.
#[derive(Clone, Copy)]
pub struct Air<R> {
    pub density: Density<R>,
    /// u = T0 − T, K.
    pub supercooling: R,
    /// Sc^⅓·sqrt(d/ν): the air's share of a falling particle's ventilation.
    pub ventilation: Log<R>,
    /// T, K.
    temperature: Log<R>,
    /// μ, kg m⁻¹ s⁻¹.
    viscosity: Log<R>,
    /// Dv, of vapour, m² s⁻¹.
    diffusivity: Log<R>,
}

impl<R: Real> Air<R> {
    #[inline(always)]
    pub fn new(kelvin: R, pressure: R, density: Density<R>, c: &Coefficients<R>) -> Self {
        let kelvin = usable_temperature(kelvin);
        let temperature = Log::of(kelvin);
        let viscosity = 1.496e-6 * temperature.powf(1.5) / Log::of(kelvin + 120.0);
        let diffusivity = 8.794e-5 * temperature.powf(1.81) / Log::of(pressure);
        let kinematic_viscosity = viscosity / density.log;
        let schmidt = kinematic_viscosity / diffusivity;
        // The exponent ⅓ is truncated as WRF has it.
        let ventilation = schmidt.powf(0.3333333) * (density.density_correction(c) / kinematic_viscosity).sqrt();
        Self { density, supercooling: c.melting_point - kelvin, ventilation, temperature, viscosity, diffusivity }
    }

    /// Ka·(T − T0), or 0 below T0: how hard the air heats ice, W m⁻¹.
    #[inline(always)]
    pub fn heating_of_ice(&self) -> R {
        self.viscosity.value() * CONDUCTIVITY * (-self.supercooling).max(0.0)
    }

    /// What slows a particle's growth from vapour.
    #[inline(always)]
    pub fn resistance(&self, c: &Coefficients<R>) -> Resistance<R> {
        // The floor binds only far beyond any weather, where freezing has heated thin air without limit.
        let thermal = (self.density.log / self.viscosity / self.temperature.powf(2.0)).max(power_of_two(-100));
        Resistance {
            thermal: thermal.value() * (c.vapour.per_gas_constant * (1.0 / CONDUCTIVITY)),
            diffusive: self.diffusivity.recip().value(),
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

/// How far the vapour is from saturation over water or over ice. Both numbers are negative in dry air.
#[derive(Clone, Copy)]
pub struct Supersaturation<R> {
    /// (S − 1)/AB·δt, m²: the growth in a minor step for each m⁻² of the particles' capacitance.
    pub growth: R,
    /// The vapour above saturation, kg kg⁻¹.
    pub excess: R,
}

impl<R: Real> Resistance<R> {
    /// Given the mixing ratio at `saturation` and the latent heat that go with water or with ice.
    #[inline(always)]
    pub fn against(self, vapour: R, saturation: R, latent_heat: R, c: &Coefficients<R>) -> Supersaturation<R> {
        let opposition = (self.thermal * (latent_heat * latent_heat)).mul_add(saturation, self.diffusive);
        let growth = (vapour.max(0.0) - saturation) * c.step * opposition.recip();
        Supersaturation { growth, excess: vapour.max(c.qmin) - saturation }
    }
}
