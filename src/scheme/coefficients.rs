//! What follows from the handle's [`Setup`], the host's constants and the time step, worked out once a call.

use core::f64::consts::PI;

use super::constants::Constants;
use super::parameters::{PLACE_OF_FACTOR, SCALED};
use super::particles::Particles;
use super::rate::Rate;
use super::setup::Setup;
use super::variant::Edition;
use super::water::Water;
use crate::number::fixed::pow;
use crate::number::{Log, Real, exp};

/// The number of minor steps in a call of `dt` seconds: the nearest to dt/120 s, and at least 1. 0 if no time passes.
#[inline(always)]
pub fn minor_steps(dt: f64) -> u32 {
    if dt > 0.0 { ((dt / 120.0 + 0.5) as u32).max(1) } else { 0 }
}

/// The two coefficients of a saturation vapour pressure: see [`saturation`](super::saturation).
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClausiusClapeyron<R> {
    /// A = (c − cpv)/Rv, from the heat capacity c of the condensate.
    pub power: R,
    /// exp(−(A + L/(Rv·Ttp))), from its latent heat L.
    pub decay: Log<R>,
}

/// The numbers that the physics reads, in SI units.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Coefficients<R> {
    pub edition: Edition,
    /// Whether the semi-Lagrangian fall, and WSM6's limits on melting snow and graupel, conserve water.
    pub conserve: bool,
    pub minor_steps: u32,
    /// δt: the length of a minor step.
    pub step: R,
    /// 1/δt.
    pub per_step: R,
    /// One over the length of the whole call.
    pub per_second: R,

    /// T0.
    pub melting_point: R,
    /// Ttp.
    pub triple_point: R,
    /// exp(1/Ttp). To the power Ttp − T it is a lower bound on Ttp/T, for the test of clear air.
    pub growth_of_ratio: Log<R>,
    /// e0: the saturation vapour pressure at the triple point.
    pub triple_pressure: R,
    pub log_triple_pressure: Log<R>,
    pub over_water: ClausiusClapeyron<R>,
    pub over_ice: ClausiusClapeyron<R>,
    /// The most that saturation vapour pressure may be, as a share of the pressure.
    pub pressure_cap: R,
    /// ε = Rd/Rv.
    pub epsilon: R,
    /// 1/Rv.
    pub per_vapour_constant: R,
    /// qmin: the least mixing ratio that counts.
    pub least: R,
    /// The most of a condensate that dry air clears at once: qmin, but no more than WRF's.
    pub trace: R,

    /// cpd.
    pub dry_capacity: R,
    /// cpv − cpd.
    pub vapour_extra_capacity: R,
    /// cpv − cliq: the change of the heat of vaporisation with temperature.
    pub vaporisation_slope: R,
    /// Lv0.
    pub vaporisation: R,
    /// Ls.
    pub sublimation: R,
    /// Lf0.
    pub fusion: R,
    /// cliq/Lf0: the ice that water melts by cooling one kelvin, for each kilogram.
    pub melting_by_water: R,
    /// sqrt(ρ0).
    pub root_reference_density: Log<R>,
    /// 1000/ρw: the depth of 1 kg m⁻² of water, mm.
    pub millimetres: R,

    /// 1/(ρw·Nc).
    pub per_droplet_density: R,
    /// qc0: the cloud water at which droplets reach the radius `r0`.
    pub autoconversion_threshold: R,
    /// k1·δt.
    pub autoconversion: R,
    /// `dicon`.
    pub crystal_diameter: Log<R>,
    /// `dimax`.
    pub largest_crystal: Log<R>,
    /// 2.08e22·`dimax`⁸: the content of ice beyond which it aggregates, kg m⁻³.
    pub most_ice: R,
    /// `pfrz1`.
    pub freezing: R,
    /// exp(`pfrz2`).
    pub freezing_growth: Log<R>,

    pub rain: Particles<R>,
    /// 20π²·N0r, of the freezing of rain.
    pub drop_freezing: Log<R>,
    /// π/24·ar·G(6 + br), of its collection by ice.
    pub drop_sweep: Log<R>,
    pub snow: Particles<R>,
    /// exp(`alpha`).
    pub enrichment_growth: Log<R>,
    /// The bound on F, the growth of snow's intercept in the cold.
    pub most_enrichment: Log<R>,
    /// `eacrc`.
    pub riming_efficiency: R,
    /// 100/ρsnow: `pracs` takes snow's density as 100 kg m⁻³, whatever the host's.
    pub collected_snow_density: R,
    /// `qs0`.
    pub most_snow: R,
    pub graupel: Particles<R>,

    /// The effective radii of cloud, ice and snow where there is none.
    pub background_radii: [R; 3],
    /// The largest that they may have.
    pub largest_radii: [R; 3],
    factors: [R; SCALED.len()],
}

impl<R: Real> Coefficients<R> {
    /// For a call of `dt` seconds.
    #[inline(always)]
    pub fn new(setup: &Setup, host: &Constants, dt: f64) -> Self {
        let (set, minor_steps) = (&setup.values, minor_steps(dt));
        let step = dt / f64::from(minor_steps.max(1));
        let triple_point = host.t0c + 0.01;
        let threshold = 4.0 / 3.0 * PI * host.denr * (set.r0 * set.r0 * set.r0) * set.xncr / host.den0;
        // With gravity and the viscosity of air, as in Tripoli and Cotton (1980).
        let k1 = 0.104 * 9.8 * set.peaut * host.den0 * pow(host.den0 / (set.xncr * host.denr), 1.0 / 3.0) / 1.718e-5;
        let mut factors = [R::zero(); _];
        for (factor, value) in factors.iter_mut().zip(set.factors) {
            *factor = value.into();
        }
        Self {
            edition: setup.edition,
            conserve: setup.conserve,
            minor_steps,
            step: step.into(),
            per_step: (1.0 / step.max(1e-20)).into(),
            per_second: (1.0 / dt.max(1e-20)).into(),
            melting_point: host.t0c.into(),
            triple_point: triple_point.into(),
            growth_of_ratio: exp(1.0 / triple_point),
            triple_pressure: host.psat.into(),
            log_triple_pressure: host.psat.into(),
            over_water: ClausiusClapeyron::new(host.cliq, host.xlv0, triple_point, host),
            over_ice: ClausiusClapeyron::new(host.cice, host.xls, triple_point, host),
            pressure_cap: if setup.edition.lets_water_boil() { 2.0 } else { 0.99 }.into(),
            epsilon: host.ep2.into(),
            per_vapour_constant: (1.0 / host.rv).into(),
            least: host.qmin.into(),
            trace: host.qmin.min(Constants::WRF.qmin).into(),
            dry_capacity: host.cpd.into(),
            vapour_extra_capacity: (host.cpv - host.cpd).into(),
            vaporisation_slope: (host.cpv - host.cliq).into(),
            vaporisation: host.xlv0.into(),
            sublimation: host.xls.into(),
            fusion: host.xlf0.into(),
            melting_by_water: (host.cliq / host.xlf0).into(),
            root_reference_density: Log::<f64>::from(host.den0).to_the(0.5).spread(),
            millimetres: (1000.0 / host.denr).into(),
            per_droplet_density: (1.0 / (host.denr * set.xncr)).into(),
            autoconversion_threshold: threshold.into(),
            autoconversion: (k1 * step).into(),
            crystal_diameter: setup.crystal_diameter.spread(),
            largest_crystal: setup.largest_crystal.spread(),
            most_ice: setup.most_ice.into(),
            freezing: set.pfrz1.into(),
            freezing_growth: exp(set.pfrz2),
            rain: setup.rain.of_density(host.denr),
            drop_freezing: setup.drop_freezing.spread(),
            drop_sweep: setup.drop_sweep.spread(),
            snow: setup.snow.of_density(host.dens),
            enrichment_growth: exp(set.alpha),
            most_enrichment: setup.most_enrichment.spread(),
            riming_efficiency: set.eacrc.into(),
            collected_snow_density: (100.0 / host.dens).into(),
            most_snow: set.qs0.into(),
            graupel: setup.graupel.of_density(set.deng),
            background_radii: [
                host.re_cloud_background.into(),
                host.re_ice_background.into(),
                host.re_snow_background.into(),
            ],
            largest_radii: [host.re_cloud_max.into(), host.re_ice_max.into(), host.re_snow_max.into()],
            factors,
        }
    }

    /// The same with its edition as a constant, so that the other one's code drops out.
    #[inline(always)]
    pub fn in_edition(&self, edition: Edition) -> Self {
        Self { edition, ..*self }
    }

    /// The user's factor of a process that is `scaled` in the table of rates. It applies before any cap or limit.
    #[inline(always)]
    pub fn factor(&self, process: Rate) -> R {
        self.factors[PLACE_OF_FACTOR[process as usize]]
    }

    /// Those of rain, snow or graupel.
    #[inline(always)]
    pub fn particles(&self, species: Water) -> &Particles<R> {
        match species {
            Water::Rain => &self.rain,
            Water::Snow => &self.snow,
            Water::Graupel => &self.graupel,
            Water::Vapour | Water::Cloud | Water::Ice => unreachable!(),
        }
    }
}

impl<R: Real> ClausiusClapeyron<R> {
    #[inline(always)]
    fn new(heat_capacity: f64, latent_heat: f64, triple_point: f64, host: &Constants) -> Self {
        let power = (heat_capacity - host.cpv) / host.rv;
        Self { power: power.into(), decay: exp(-(power + latent_heat / (host.rv * triple_point))) }
    }
}
