//! The coefficients of each kind of condensate, which follow from the user's parameters.

use core::f64::consts::PI;

use crate::constants::Constants;
use crate::number::fixed::pow;
use crate::number::{Log, Real, exp};
use crate::parameters::Parameters;
use crate::particles::{PLATE, Particles, SPHERE};
use crate::setup::Setup;

/// Cloud water: Nc droplets in a cubic metre, all of one size.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cloud<R> {
    /// 1/(ρw·Nc).
    pub per_droplet_density: R,
    /// qc0: the cloud water at which droplets reach the radius `r0`, kg kg⁻¹.
    pub autoconversion_threshold: R,
    /// k1·δt.
    pub autoconversion: R,
}

impl<R: Real> Cloud<R> {
    /// For a minor `step` of so many seconds.
    #[inline(always)]
    pub(super) fn new(set: &Parameters, host: &Constants, step: f64) -> Self {
        let (droplets, r0) = (set.xncr(), set.r0());
        // With gravity and the viscosity of air, as in Tripoli and Cotton (1980).
        let k1 = 0.104 * 9.8 * set.peaut() * host.den0 * pow(host.den0 / (droplets * host.denr), 1.0 / 3.0) / 1.718e-5;
        Self {
            per_droplet_density: (1.0 / (host.denr * droplets)).into(),
            autoconversion_threshold: (4.0 / 3.0 * PI * host.denr * (r0 * r0 * r0) * droplets / host.den0).into(),
            autoconversion: (k1 * step).into(),
        }
    }
}

/// Cloud ice.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ice<R> {
    /// `dicon`: a crystal's diameter over the root of its mass.
    pub diameter: Log<R>,
    /// `dimax`: the diameter at which a crystal counts as snow, m.
    pub max_diameter: Log<R>,
    /// 2.08e22·`dimax`⁸: the ice content beyond which crystals aggregate, kg m⁻³.
    pub max_content: R,
}

impl<R: Real> Ice<R> {
    #[inline(always)]
    pub(super) fn new(set: &Parameters) -> Self {
        let max_content = (2.08e22 * pow(set.dimax(), 8.0)).into();
        Self { diameter: set.dicon().into(), max_diameter: set.dimax().into(), max_content }
    }
}

/// Rain.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rain<R> {
    pub particles: Particles<R>,
    /// 20π²·N0r, in the freezing of rain.
    pub freezing: Log<R>,
    /// π/24·ar·G(6 + br), in the collection of rain by cloud ice.
    pub collection_by_ice: Log<R>,
}

impl<R: Real> Rain<R> {
    #[inline(always)]
    pub(super) fn new(Setup { parameters: set, rain, .. }: &Setup, host: &Constants) -> Self {
        Self {
            particles: Particles::new(SPHERE, set.n0r(), set.avtr(), rain, host.denr, 8e4),
            freezing: (20.0 * PI * PI * set.n0r()).into(),
            collection_by_ice: (PI / 24.0 * set.avtr() * rain.mass_sweep).into(),
        }
    }
}

/// Snow.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Snow<R> {
    pub particles: Particles<R>,
    /// exp(`alpha`): the growth of the intercept for each kelvin of supercooling.
    pub intercept_growth: Log<R>,
    /// The bound on F, the factor by which the intercept has grown.
    pub max_intercept_factor: Log<R>,
    /// `eacrc`.
    pub riming_efficiency: R,
    /// 100/ρsnow: `pracs` takes snow's density as 100 kg m⁻³, whatever the host's.
    pub collected_density: R,
    /// `qs0`: the snow beyond which flakes aggregate into graupel, kg kg⁻¹.
    pub aggregation_threshold: R,
}

impl<R: Real> Snow<R> {
    /// m⁻⁴.
    const MAX_INTERCEPT: f64 = 1e11;

    #[inline(always)]
    pub(super) fn new(Setup { parameters: set, snow, .. }: &Setup, host: &Constants) -> Self {
        Self {
            particles: Particles::new(PLATE, set.n0s(), set.avts(), snow, host.dens, 1e5),
            intercept_growth: exp(set.alpha()),
            max_intercept_factor: (Self::MAX_INTERCEPT / set.n0s()).into(),
            riming_efficiency: set.eacrc().into(),
            collected_density: (100.0 / host.dens).into(),
            aggregation_threshold: set.qs0().into(),
        }
    }
}

/// Graupel, or hail.
#[inline(always)]
pub(super) fn graupel<R: Real>(Setup { parameters: set, graupel, .. }: &Setup) -> Particles<R> {
    Particles::new(SPHERE, set.n0g(), set.avtg(), graupel, set.deng(), if set.hail_opt() == 1.0 { 2e4 } else { 6e4 })
}

/// Bigg's (1953) freezing of supercooled cloud water and rain.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Freezing<R> {
    /// `pfrz1`, m⁻³ s⁻¹.
    pub factor: R,
    /// exp(`pfrz2`): the growth of the freezing rate for each kelvin of supercooling.
    pub growth: Log<R>,
}

impl<R: Real> Freezing<R> {
    #[inline(always)]
    pub(super) fn new(set: &Parameters) -> Self {
        Self { factor: set.pfrz1().into(), growth: exp(set.pfrz2()) }
    }
}
