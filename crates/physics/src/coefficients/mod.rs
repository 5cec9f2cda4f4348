//! The numbers that the formulas read. They follow from a handle's [`Setup`], the host model's constants and the time
//! step, and are derived in `f64` once a call, or for each column that has parameters of its own.

mod air;
mod species;

use core::mem::replace;

pub use air::ClausiusClapeyron;

use crate::constants::Constants;
use crate::number::{Log, Real};
use crate::parameters::{Group, PLACE_OF_FACTOR, Parameter, Parameters, SCALED};
use crate::particles::Particles;
use crate::rate::Rate;
use crate::setup::Setup;
use crate::variant::Edition;
use crate::water::Water;

/// The number of minor steps in a call of `dt` seconds: the nearest to dt/120 s, and at least 1. 0 if no time passes.
#[inline(always)]
pub fn minor_steps(dt: f64) -> u32 {
    if dt > 0.0 { ((dt / 120.0 + 0.5) as u32).max(1) } else { 0 }
}

/// δt: the length of each minor step, s.
#[inline(always)]
fn minor_step(dt: f64) -> f64 {
    dt / f64::from(minor_steps(dt).max(1))
}

/// The user's factors of the [`SCALED`] processes.
#[inline(always)]
fn factors<R: Real>(set: &Parameters) -> [R; SCALED.len()] {
    let mut factors = [R::zero(); _];
    for (factor, parameter) in factors.iter_mut().zip(Parameter::factors()) {
        *factor = set.get(parameter).into();
    }
    factors
}

/// The coefficients of a call, in SI units. From `step` on, every member consists of `R`s alone.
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

    /// T0, K.
    pub melting_point: R,
    /// The least mixing ratio that counts, kg kg⁻¹.
    pub qmin: R,
    /// The largest mixing ratio of a condensate that dry air clears at once: `qmin`, but no more than WRF's.
    pub trace: R,
    /// sqrt(ρ0).
    pub root_reference_density: Log<R>,
    /// 1000/ρw: the depth of 1 kg m⁻² of water, mm.
    pub millimetres: R,
    /// The effective radii of cloud, ice and snow where there is none, m.
    pub background_radii: [R; 3],
    /// The upper bounds on those radii, m.
    pub largest_radii: [R; 3],
    pub vapour: air::Vapour<R>,
    pub heat: air::Heats<R>,

    // Only these depend on the parameters, and so may differ from column to column.
    pub cloud: species::Cloud<R>,
    pub ice: species::Ice<R>,
    pub rain: species::Rain<R>,
    pub snow: species::Snow<R>,
    pub graupel: Particles<R>,
    pub freezing: species::Freezing<R>,
    pub factors: [R; SCALED.len()],
}

impl<R: Real> Coefficients<R> {
    /// For a call of `dt` seconds.
    #[inline(always)]
    pub fn new(setup: &Setup, host: &Constants, dt: f64) -> Self {
        let (set, step) = (&setup.parameters, minor_step(dt));
        Self {
            edition: setup.edition,
            conserve: setup.conserve,
            minor_steps: minor_steps(dt),
            step: step.into(),
            per_step: (1.0 / step.max(1e-20)).into(),
            per_second: (1.0 / dt.max(1e-20)).into(),
            melting_point: host.t0c.into(),
            qmin: host.qmin.into(),
            trace: host.qmin.min(Constants::WRF.qmin).into(),
            root_reference_density: Log::<f64>::from(host.den0).to_the(0.5).spread(),
            millimetres: (1000.0 / host.denr).into(),
            background_radii: [
                host.re_cloud_background.into(),
                host.re_ice_background.into(),
                host.re_snow_background.into(),
            ],
            largest_radii: [host.re_cloud_max.into(), host.re_ice_max.into(), host.re_snow_max.into()],
            vapour: air::Vapour::new(host, setup.edition),
            heat: air::Heats::new(host),
            cloud: species::Cloud::new(set, host, step),
            ice: species::Ice::new(set),
            rain: species::Rain::new(setup, host),
            snow: species::Snow::new(setup, host),
            graupel: species::graupel(setup),
            freezing: species::Freezing::new(set),
            factors: factors(set),
        }
    }

    /// Derives again only what depends on the `changed` parameters, whose new values `setup` has. The result has the
    /// bits of [`Coefficients::new`].
    #[inline(always)]
    pub fn update(&mut self, changed: impl Iterator<Item = Parameter>, setup: &Setup, host: &Constants, dt: f64) {
        let mut done = [false; Group::Factors as usize];
        for parameter in changed {
            match parameter.group() {
                Group::Factors => self.factors[parameter.place_of_factor()] = setup.parameters.get(parameter).into(),
                group if !replace(&mut done[group as usize], true) => self.update_group(group, setup, host, dt),
                _ => {}
            }
        }
    }

    /// Derives one group again, likewise.
    #[inline(always)]
    pub fn update_group(&mut self, group: Group, setup: &Setup, host: &Constants, dt: f64) {
        let set = &setup.parameters;
        match group {
            Group::Cloud => self.cloud = species::Cloud::new(set, host, minor_step(dt)),
            Group::Ice => self.ice = species::Ice::new(set),
            Group::Rain => self.rain = species::Rain::new(setup, host),
            Group::Snow => self.snow = species::Snow::new(setup, host),
            Group::Graupel => self.graupel = species::graupel(setup),
            Group::Freezing => self.freezing = species::Freezing::new(set),
            Group::Factors => self.factors = factors(set),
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

    /// The particles of rain, snow or graupel.
    #[inline(always)]
    pub fn particles(&self, species: Water) -> &Particles<R> {
        match species {
            Water::Rain => &self.rain.particles,
            Water::Snow => &self.snow.particles,
            Water::Graupel => &self.graupel,
            Water::Vapour | Water::Cloud | Water::Ice => unreachable!(),
        }
    }
}
