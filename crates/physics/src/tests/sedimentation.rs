//! The semi-Lagrangian fall against the steps of Juang and Hong (2010), in heights above the ground.

use super::formulas::{Air, DENSITY, Particles, coefficients};
use super::storage::{Number, Plain, assert_close};
use crate::Water::{Graupel, Rain, Snow};
use crate::number::Scalar;
use crate::sedimentation::{self, AirLayer, Interfaces, Layer, kilograms};
use crate::{Cell, Coefficients, Column, Edition, Environment, FallGroup, Profile, Scheme, Species, Wsm6};

const DT: f64 = 60.0;
const AIR: Air = Air(260.0);
const THICKNESS: [f64; 9] = [90.0, 120.0, 100.0, 160.0, 200.0, 180.0, 260.0, 300.0, 310.0];
const PROFILE: [f64; 9] = [3e-4, 5e-4, 9e-4, 2e-3, 1e-3, 2e-5, 0.0, 4e-4, 1e-4];
const LEVELS: usize = THICKNESS.len();

fn heights() -> Vec<f64> {
    (0..=LEVELS).map(|k| THICKNESS[..k].iter().sum()).collect()
}

/// The heights at which the interfaces arrive.
fn arrivals(speed: &[f64]) -> Vec<f64> {
    let mut interfaces: Vec<_> = (0..=LEVELS)
        .map(|k| match k {
            0 => speed[0],
            LEVELS => speed[k - 1],
            _ if speed[k] == 0.0 => speed[k - 1],
            _ if k == 1 || k == LEVELS - 1 => (speed[k] + speed[k - 1]) / 2.0,
            _ => 9.0 / 16.0 * (speed[k] + speed[k - 1]) - (speed[k + 1] + speed[k - 2]) / 16.0,
        })
        .collect();
    (0..LEVELS).rev().for_each(|k| interfaces[k] = interfaces[k].max(interfaces[k + 1] - 0.05 * THICKNESS[k] / DT));
    heights().iter().zip(interfaces).map(|(height, speed)| height - speed * DT).collect()
}

/// The mass at each level after the fall, and that which lands, kg m⁻². `speed` is that of a level's load times a
/// factor.
fn formula(q: [f64; LEVELS], speed: impl Fn(usize, f64) -> f64, conserve: bool) -> (Vec<f64>, f64) {
    let trial = arrivals(&(0..LEVELS).map(|k| speed(k, 1.0)).collect::<Vec<_>>());
    let corrected = (0..LEVELS).map(|k| (speed(k, 1.0) + speed(k, THICKNESS[k] / (trial[k + 1] - trial[k]))) / 2.0);
    let (z, a) = (heights(), arrivals(&corrected.collect::<Vec<_>>()));
    let h: Vec<_> = (0..=LEVELS).map(|k| a.get(k + 1).unwrap_or(&z[LEVELS]) - a[k]).collect();
    let c: Vec<_> = (0..LEVELS).map(|k| DENSITY * q[k] * THICKNESS[k] / h[k]).chain([0.0]).collect();
    let slope = |k: usize| {
        let (up, down) = ((c[k + 1] - c[k]) / (h[k + 1] + h[k]), (c[k] - c[k - 1]) / (h[k] + h[k - 1]));
        Some((up + down) * h[k] / 2.0).filter(|s| up * down > 0.0 && s.abs() <= c[k]).unwrap_or(0.0)
    };
    let between = |low: f64, high: f64, sloped: bool| -> f64 {
        let part = |k: usize| {
            let (low, high) = (low.clamp(a[k], a[k + 1]), high.clamp(a[k], a[k + 1]));
            let s = if sloped && k > 0 { slope(k) } else { 0.0 };
            (high - low) * (c[k] + s * ((low + high - 2.0 * a[k]) / h[k] - 1.0))
        };
        (0..LEVELS).map(part).sum()
    };
    let kept = |k: usize| if conserve || z[k + 1] <= a[LEVELS - 1] { between(z[k], z[k + 1], true) } else { 0.0 };
    ((0..LEVELS).map(kept).collect(), between(f64::MIN, 0.0, conserve))
}

/// Takes a column through one fall, as a schedule does.
fn carried(group: FallGroup, loads: [[f64; LEVELS]; 2], c: &Coefficients<Number>) -> Plain<Wsm6> {
    let (mut column, species) = (Plain::new(LEVELS), || [group.lead].into_iter().chain(group.companion));
    for k in 0..LEVELS {
        let mut cell = Cell::<_, Wsm6>::empty(Scalar(AIR.0));
        species().zip(loads).for_each(|(species, load)| cell[species] = Scalar(load[k]));
        cell.write(&mut column, k);
        let layer = AirLayer { density: Scalar(DENSITY), thickness: Scalar(THICKNESS[k]) };
        column.set(Profile::Environment(Environment::Density), k, layer.density);
        column.set(Profile::Thickness, k, layer.thickness);
        sedimentation::prepare_level(&mut column, k, &cell, layer, c);
    }
    let mut interfaces = Interfaces::above(&column, group.lead, LEVELS - 1);
    for k in (0..LEVELS).rev() {
        let (top, bottom) = (interfaces.last, interfaces.descend(&column, k));
        column.set(
            Profile::Distance(group.lead),
            k,
            sedimentation::corrected_distance(&column, group, k, bottom - top, c),
        );
    }
    let mut interfaces = Interfaces::above(&column, group.lead, LEVELS - 1);
    column.set(Profile::InterfaceDistance(group.lead), LEVELS, interfaces.last);
    for k in (0..LEVELS).rev() {
        column.set(Profile::InterfaceDistance(group.lead), k, interfaces.descend(&column, k));
        for species in species() {
            let mass = AirLayer::read(&column, k).mass_of(column.get(Profile::Water(species), k));
            column.set(Profile::Content(species), k, Layer::carried(&column, species, k, mass).content);
        }
    }
    column
}

#[test]
fn rain_falls_alone_and_snow_with_graupel() {
    let mut graupel = PROFILE.map(|q| q / 2.0);
    graupel[..6].reverse();
    let of_rain = |k: usize, thinning: f64| Particles::rain(PROFILE[k] * thinning).speed();
    let of_both = |k: usize, thinning: f64| {
        let (snow, graupel) = (PROFILE[k] * thinning, graupel[k] * thinning);
        let momentum = snow * Particles::snow(snow, AIR).speed() + graupel * Particles::graupel(graupel).speed();
        momentum / (snow + graupel).max(1e-15)
    };
    for conserve in [false, true] {
        let mut c = coefficients(Scheme::Wsm6, Edition::Wrf4, "", DT);
        c.conserve = conserve;
        let answers = [
            (Rain, Wsm6::FALL_GROUPS[1], formula(PROFILE, of_rain, conserve)),
            (Snow, Wsm6::FALL_GROUPS[2], formula(PROFILE, of_both, conserve)),
            (Graupel, Wsm6::FALL_GROUPS[2], formula(graupel, of_both, conserve)),
        ];
        for (species, group, (masses, landed)) in answers {
            let mut column = carried(group, [PROFILE, graupel], &c);
            assert_close(sedimentation::landed(&column, species, &c).0, landed, &format!("{species:?} at the ground"));
            for (k, mass) in masses.into_iter().enumerate() {
                assert_close(
                    kilograms(sedimentation::received(&mut column, species, k, &c)).0,
                    mass,
                    &format!("{species:?} at {k}"),
                );
            }
        }
    }
}

#[test]
fn an_upwind_step_passes_on_its_courant_number_and_melts_without_the_density() {
    let (c, warm) = (&coefficients(Scheme::Wsm5, Edition::Wrf30, "", 5.0), Air(275.0));
    let (mut column, mut cell) = (Plain::new(1), Cell::<_, crate::Wsm5>::empty(Scalar(warm.0)));
    cell[Snow] = Scalar(1e-3);
    cell.write(&mut column, 0);
    let values = [DENSITY, super::formulas::PRESSURE, warm.0];
    Environment::ALL
        .iter()
        .zip(values)
        .for_each(|(&profile, value)| column.set(Profile::Environment(profile), 0, Scalar(value)));
    column.set(Profile::Thickness, 0, Scalar(100.0));
    let (layer, flakes) = (AirLayer::read(&column, 0), Particles::snow(1e-3, warm));
    sedimentation::prepare_level(&mut column, 0, &cell, layer, c);

    let landed = kilograms(sedimentation::upwind_step(&mut column, 0, Scalar(0.5), c)[1]);
    assert_close(landed.0, DENSITY * 1e-3 * flakes.speed() * 2.5, "landed");
    sedimentation::melt(&mut column, 0, Scalar(0.5), c);
    let rate = warm.conductivity() / 3.5e5 * 1.85 * std::f64::consts::FRAC_PI_2 * flakes.capacitance(warm);
    assert_close(column.get(Profile::Environment(Environment::Melted), 0).0, rate * 2.5, "melted");
}
