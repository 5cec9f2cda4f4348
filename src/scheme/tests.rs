//! Each process against its formula, written out with the standard library's powers.

use std::f64::consts::PI;

use super::air::{Air, Density};
use super::cloud::cloud_to_rain;
use super::ice::{Crystals, ice_to_snow, nucleation_demand};
use super::rain::Rain;
use super::saturation::Saturation;
use super::snow::{Snow, snow_collects_ice, snow_melts};
use super::spectrum::{Precipitation, Spectrum};
use super::{Coefficients, Constants, Edition};
use crate::number::{Real, Scalar};

const DT: f64 = 10.0;
const DENSITY: f64 = 0.8;
const PRESSURE: f64 = 6e4;

type S = Scalar<f64>;

fn coefficients(edition: Edition) -> Coefficients<S> {
    Coefficients::new(&Constants::WRF, edition, false, DT)
}

#[track_caller]
fn assert_close(got: S, formula: f64) {
    approx::assert_relative_eq!(got.0, formula, max_relative = 1e-10, epsilon = 0.0);
}

fn spectrum<P: Precipitation>(q: f64, supercooling: f64) -> Spectrum<S, P> {
    Spectrum::new(Scalar(q), Density::new(Scalar(DENSITY)), Scalar(supercooling), &coefficients(Edition::Wrf4))
}

fn speedup() -> f64 {
    (1.28 / DENSITY).sqrt()
}

#[test]
fn saturation_over_water_and_ice() {
    let (c, x) = (coefficients(Edition::Wrf4), 273.16f64 / 255.0);
    let formula = |capacity: f64, latent: f64| {
        let a = (capacity - 1846.4) / 461.6;
        let e = 610.78 * x.powf(a) * ((a + latent / (461.6 * 273.16)) * (1.0 - x)).exp();
        287.0 / 461.6 * e / (PRESSURE - e)
    };
    let saturation = Saturation::new(Scalar(255.0), Scalar(PRESSURE), &c);
    assert_close(saturation.over_water(&c), formula(4190.0, 2.5e6));
    assert_close(saturation.over_ice(&c), formula(2106.0, 2.85e6));
}

#[test]
fn the_quick_test_of_clear_air_never_passes_saturated_air() {
    for c in [Edition::Wrf4, Edition::Wrf30].map(coefficients) {
        for (tenths, pressure) in (500..10_000).flat_map(|tenths| [1.0, 3e3, 1e5].map(|pressure| (tenths, pressure))) {
            let saturation = Saturation::new(Scalar(f64::from(tenths) / 10.0), Scalar(pressure), &c);
            let least = saturation.over_water(&c).0.min(saturation.over_ice(&c).0);
            assert!(!saturation.surely_exceeds(Scalar(least), &c).0 || least > 1.0, "{tenths} {pressure}");
            let weather = (1900..3100).contains(&tenths) && pressure == 1e5;
            assert!(saturation.surely_exceeds(Scalar(0.9 * least), &c).0 || !weather, "{tenths}");
        }
    }
}

#[test]
fn autoconversion_starts_at_its_threshold() {
    let c = coefficients(Edition::Wrf4);
    let k1 = 0.104 * 9.8 * 0.55 * 1.28f64.powf(4.0 / 3.0) / (3e11f64.cbrt() * 1.718e-5);
    assert_close(cloud_to_rain(Scalar(1e-3), &c), k1 * 1e-3f64.powf(7.0 / 3.0) * DT);
    assert_close(cloud_to_rain(Scalar(5e-4), &c), 0.0);
}

#[test]
fn rain_falls_and_collects_cloud() {
    let (drops, size) = (spectrum::<Rain>(1e-3, 0.0), (DENSITY * 1e-3 / (PI * 1000.0 * 8e6)).powf(0.25));
    assert_close(drops.log_fall_speed().exp2(), 841.9 * Rain::G_SPEED / 6.0 * size.powf(0.8) * speedup());
    let collected = drops.collects_cloud(Scalar(1e-3), Scalar(2e-4), &coefficients(Edition::Wrf4));
    assert_close(collected, PI / 4.0 * 8e6 * 841.9 * Rain::G_SWEEP * size.powf(3.8) * speedup() * 2e-4 * DT);
}

#[test]
fn snow_melts_and_wrf30_leaves_out_the_density() {
    let (t, size) = (275.0f64, (DENSITY * 1e-3 / (PI * 100.0 * 2e6)).powf(0.25));
    let (viscosity, diffusivity) = (1.496e-6 * t.powf(1.5) / (t + 120.0), 8.794e-5 * t.powf(1.81) / PRESSURE);
    let ventilation = (viscosity / DENSITY / diffusivity).powf(0.3333333) * (speedup() * DENSITY / viscosity).sqrt();
    let capacity =
        8e6 * (0.65 * size * size + 0.44 * 11.72f64.sqrt() * Snow::G_VENTILATION * ventilation * size.powf(2.705));
    let melted = 1414.0 * viscosity / 3.5e5 * (t - 273.15) * PI / 2.0 * capacity * DT;
    for (edition, formula) in [(Edition::Wrf4, melted / DENSITY), (Edition::Wrf30, melted)] {
        let density = Density::new(Scalar(DENSITY));
        assert_close(snow_melts(Scalar(1e-3), Scalar(t), Scalar(PRESSURE), density, &coefficients(edition)), formula);
    }
}

#[test]
fn growth_is_held_back_by_conduction_and_diffusion() {
    let (c, t) = (coefficients(Edition::Wrf4), 260.0f64);
    let (conductivity, diffusivity) =
        (1414.0 * 1.496e-6 * t.powf(1.5) / (t + 120.0), 8.794e-5 * t.powf(1.81) / PRESSURE);
    let ab = DENSITY * 2.85e6 * 2.85e6 / (conductivity * 461.6 * t * t) + 1.0 / (2e-3 * diffusivity);
    let air = Air::new(Scalar(t), Scalar(PRESSURE), Density::new(Scalar(DENSITY)), &c);
    assert_close(air.resistance(&c).growth(Scalar(2.2e-3), Scalar(2e-3), Scalar(2.85e6), &c), 0.1 / ab * DT);
}

#[test]
fn ice_grows_aggregates_nucleates_and_is_collected() {
    let (ice, u) = (5e-5, 20.0f64);
    let number = 5.38e7 * (DENSITY * ice).powf(0.75);
    let diameter = 11.9 * (DENSITY * ice / number).sqrt();
    let crystals = Crystals::new(Scalar(ice), Scalar(DENSITY));
    assert_close(crystals.capacity(), 4.0 * diameter * number);
    assert_close(ice_to_snow(Scalar(3e-4), Scalar(1.0 / DENSITY)), 3e-4 - 2.08e22 * 5e-4f64.powi(8) / DENSITY);
    let demand = nucleation_demand(Scalar(0.0), Scalar(1.0 / DENSITY), Scalar(u));
    assert_close(demand, 4.92e-11 * (1e3 * (0.1 * u).exp()).powf(1.33) / DENSITY);

    let intercept = 2e6 * (0.12 * u).exp();
    let size = (DENSITY * 1e-3 / (PI * 100.0 * intercept)).powf(0.25);
    let closing = (11.72 * Snow::G_SPEED / 6.0 * size.powf(0.41) * speedup() - 1.49e4 * diameter.powf(1.31)).abs();
    let section = 2.0 * size.powi(3) + 2.0 * diameter * size * size + diameter * diameter * size;
    let c = coefficients(Edition::Wrf4);
    let collected = snow_collects_ice(Scalar(1e-3), &spectrum(1e-3, u), Scalar(ice), &crystals, Scalar(u), &c);
    assert_close(collected, PI / 4.0 * ice * (-0.07 * u).exp() * intercept * closing * section * DT);
}
