//! What follows from the host's constants and the time step, worked out once a call.

use core::f64::consts::{LOG2_E, PI};

use super::cloud::DROPLETS;
use super::rain::Rain;
use super::snow::Snow;
use super::spectrum::Precipitation;
use super::{Constants, Edition};
use crate::number::Real;
use crate::number::fixed::{log2, pow};

/// The length that a minor step aims at, s.
const MINOR_STEP: f64 = 120.0;

/// The two coefficients of a saturation vapour pressure: see [`saturation`](super::saturation).
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClausiusClapeyron<R> {
    /// A = (c − cpv)/Rv, from the heat capacity c of the condensate.
    pub power: R,
    /// −(A + L/(Rv·Ttp))·log2(e), from its latent heat L.
    pub decay: R,
}

/// The numbers that the physics reads, in SI units.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Coefficients<R> {
    pub edition: Edition,
    /// Whether wrf4's fall conserves water.
    pub conserve: bool,
    /// The number of minor steps; 0 if no time passes.
    pub minor_steps: u32,
    /// δt: the length of a minor step.
    pub step: R,
    /// One over the length of the whole call.
    pub per_second: R,

    /// T0.
    pub melting_point: R,
    /// Ttp.
    pub triple_point: R,
    /// log2(e)/Ttp.
    pub log_ratio_slope: R,
    /// e0: the saturation vapour pressure at the triple point.
    pub triple_pressure: R,
    pub log_triple_pressure: R,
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

    /// ρw.
    pub water_density: R,
    /// ρsnow.
    pub snow_density: R,
    /// log2 sqrt(ρ0).
    pub log_root_reference_density: R,
    /// log2(π·ρw·N0r).
    pub log_rain_scale: R,
    /// log2(π·ρsnow·N0s).
    pub log_snow_scale: R,
    /// 1/(ρw·Nc).
    pub per_droplet_density: R,
    /// qc0: the cloud water at which droplets reach a radius of 8 µm.
    pub autoconversion_threshold: R,
    /// k1·δt.
    pub autoconversion: R,
    /// 1000/ρw: the depth of 1 kg m⁻² of water, mm.
    pub millimetres: R,
    /// The effective radii of cloud, ice and snow where there is none.
    pub background_radii: [R; 3],
}

impl<R: Real> Coefficients<R> {
    /// For a call of `dt` seconds.
    #[inline(always)]
    pub fn new(host: &Constants, edition: Edition, conserve: bool, dt: f64) -> Self {
        let minor_steps = if dt > 0.0 { ((dt / MINOR_STEP + 0.5) as u32).max(1) } else { 0 };
        let step = dt / f64::from(minor_steps.max(1));
        let triple_point = host.t0c + 0.01;
        let threshold = 4.0 / 3.0 * PI * host.denr * (8e-6 * 8e-6 * 8e-6) * DROPLETS / host.den0;
        // Collection efficiency, gravity and the viscosity of air, as in Tripoli and Cotton (1980).
        let k1 = 0.104 * 9.8 * 0.55 * host.den0 * pow(host.den0 / (DROPLETS * host.denr), 1.0 / 3.0) / 1.718e-5;
        Self {
            edition,
            conserve,
            minor_steps,
            step: step.into(),
            per_second: (1.0 / dt.max(1e-20)).into(),
            melting_point: host.t0c.into(),
            triple_point: triple_point.into(),
            log_ratio_slope: (LOG2_E / triple_point).into(),
            triple_pressure: host.psat.into(),
            log_triple_pressure: log2(host.psat).into(),
            over_water: ClausiusClapeyron::new(host.cliq, host.xlv0, triple_point, host),
            over_ice: ClausiusClapeyron::new(host.cice, host.xls, triple_point, host),
            pressure_cap: if edition == Edition::Wrf4 { 0.99 } else { 2.0 }.into(),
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
            water_density: host.denr.into(),
            snow_density: host.dens.into(),
            log_root_reference_density: (0.5 * log2(host.den0)).into(),
            log_rain_scale: log2(PI * host.denr * Rain::INTERCEPT).into(),
            log_snow_scale: log2(PI * host.dens * Snow::INTERCEPT).into(),
            per_droplet_density: (1.0 / (host.denr * DROPLETS)).into(),
            autoconversion_threshold: threshold.into(),
            autoconversion: (k1 * step).into(),
            millimetres: (1000.0 / host.denr).into(),
            background_radii: [
                host.re_cloud_background.into(),
                host.re_ice_background.into(),
                host.re_snow_background.into(),
            ],
        }
    }
}

impl<R: Real> ClausiusClapeyron<R> {
    #[inline(always)]
    fn new(heat_capacity: f64, latent_heat: f64, triple_point: f64, host: &Constants) -> Self {
        let power = (heat_capacity - host.cpv) / host.rv;
        Self { power: power.into(), decay: (-(power + latent_heat / (host.rv * triple_point)) * LOG2_E).into() }
    }
}
