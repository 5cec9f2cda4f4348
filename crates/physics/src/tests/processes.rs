//! The rates of one cell's step.

use std::f64::consts::PI;

use super::formulas::{Air, Crystals, DENSITY, LF, LS, PRESSURE, Particles, T0, coefficients, density_correction};
use super::storage::{Plain, assert_close};
use crate::number::Scalar;
use crate::particles::g;
use crate::saturation::Saturation;
use crate::{
    Cell, Column, Edition, Environment, Field, GridPoint, Physics, Profile, Rate, RateRecorder, Scheme, Term, Water,
    Wsm5, Wsm6,
};

/// So short that no cap binds, and that each process sees the cell as it was given.
const INSTANT: f64 = 1e-13;

/// qc, qi, qr, qs and qg.
const HEAVY: [f64; 5] = [1.2e-3, 3e-4, 8e-4, 1e-3, 5e-4];

/// Steps a cell, and returns its column with the rates.
fn stepped<S: Physics>(air: Air, vapour: f64, condensates: [f64; 5], edition: Edition, dt: f64) -> Plain<S> {
    let (c, mut column) = (&coefficients(S::SCHEME, edition, "", dt), Plain::<S>::new(1));
    let mut cell = Cell::<_, S>::empty(Scalar(air.0));
    Water::ALL.iter().zip([vapour].iter().chain(&condensates)).for_each(|(&water, &q)| cell[water] = Scalar(q));
    cell.write(&mut column, 0);
    for (&profile, value) in Environment::ALL.iter().zip([DENSITY, PRESSURE, air.0, vapour, condensates[2]]) {
        column.set(Profile::Environment(profile), 0, Scalar(value));
    }
    let point = GridPoint::read(&column, 0, c);
    S::step_cell(&point, &mut RateRecorder { column: &mut column, k: 0, c }, c);
    column
}

#[track_caller]
fn assert_rates<S>(column: &Plain<S>, formulas: &[(&str, f64)]) {
    for &(name, formula) in formulas {
        assert_close(column.rate(Rate::named(name).unwrap(), 0), formula, name);
    }
}

fn heat_capacity(vapour: f64) -> f64 {
    1004.5 * (1.0 - vapour) + 1846.4 * vapour
}

fn bigg(u: f64) -> f64 {
    150.0 * ((0.6 * u).exp() - 1.0)
}

fn rain_freezes(rain: f64, u: f64) -> f64 {
    bigg(u) * 20.0 * PI * PI * 2e7 * 1000.0 / DENSITY * Particles::rain(rain).size.powi(7)
}

/// η.
fn efficiency(collector: f64, collected: f64) -> f64 {
    (collector / collected).min(1.0).powi(2)
}

/// J.
fn section(r: f64, other: f64) -> f64 {
    5.0 * r.powi(6) * other + 2.0 * r.powi(5) * other * other + 0.5 * r.powi(4) * other.powi(3)
}

#[test]
fn saturation_over_water_and_ice() {
    let c = coefficients(Scheme::Wsm5, Edition::Wrf4, "", 1.0);
    let saturation = Saturation::new(Scalar(255.0), Scalar(PRESSURE), &c);
    assert_close(saturation.over_water(&c).0, Air(255.0).over_water(), "qsw");
    assert_close(saturation.over_ice(&c).0, Air(255.0).over_ice(), "qsi");
}

#[test]
fn the_quick_test_of_clear_air_never_passes_saturated_air() {
    for c in [Edition::Wrf4, Edition::Wrf30].map(|edition| coefficients(Scheme::Wsm5, edition, "", 1.0)) {
        for (tenths, pressure) in (500..10_000).flat_map(|tenths| [1.0, 3e3, 1e5].map(|pressure| (tenths, pressure))) {
            let saturation = Saturation::new(Scalar(f64::from(tenths) / 10.0), Scalar(pressure), &c);
            let least = saturation.over_water(&c).0.min(saturation.over_ice(&c).0);
            assert!(!saturation.surely_exceeds(Scalar(least), &c).0 || least > 1.0, "{tenths} {pressure}");
            let weather = (1900..3100).contains(&tenths) && pressure == 1e5;
            assert!(saturation.surely_exceeds(Scalar(0.9 * least), &c).0 || !weather, "{tenths}");
        }
    }
}

/// Below T0, with a little ice, in air between saturation over ice and over water.
fn cold_processes_of_both<S: Physics>(frozen_rain: &str) -> (Air, f64, [f64; 5], Plain<S>) {
    let (air, mut condensates) = (Air(T0 - 15.0), HEAVY);
    condensates[1] = 1e-5;
    let ([cloud, _, rain, snow, _], vapour) = (condensates, 0.95 * air.over_water());
    let column = stepped::<S>(air, vapour, condensates, Edition::Wrf4, INSTANT);
    let k1 = 0.104 * 9.8 * 0.4 * 1.28f64.powf(4.0 / 3.0) / (1e11f64.cbrt() * 1.718e-5);
    let evaporation = air.growth(vapour, air.over_water(), air.vaporisation());
    let formulas = [
        ("pihtf", bigg(15.0) * DENSITY / 1e11 * cloud * cloud),
        (frozen_rain, rain_freezes(rain, 15.0)),
        ("praut", k1 * cloud.powf(7.0 / 3.0)),
        ("pracw", Particles::rain(rain).sweep() * cloud),
        ("prevp", evaporation * Particles::rain(rain).capacitance(air)),
        ("psdep", air.growth(vapour, air.over_ice(), LS) * Particles::snow(snow, air).capacitance(air)),
        ("psaut", 0.0),
        ("psmlt", 0.0),
    ];
    assert_rates(&column, &formulas);
    (air, vapour, condensates, column)
}

#[test]
fn wsm5_below_the_melting_point() {
    let (air, vapour, [cloud, ice, _, snow, _], column) = cold_processes_of_both::<Wsm5>("psfrz");
    let (flakes, crystals) = (Particles::snow(snow, air), Crystals::new(ice));
    let formulas = [
        ("psacw", 0.7 * flakes.sweep() * cloud),
        ("psacw_shed", 0.0),
        ("psaci", crystals.met_by(flakes, flakes.speed()) * (-0.07 * 15f64).exp() * ice),
        ("pidep", air.growth(vapour, air.over_ice(), LS) * 4.0 * crystals.diameter * crystals.number),
    ];
    assert_rates(&column, &formulas);
}

#[test]
fn wsm6_below_the_melting_point() {
    let (air, vapour, [cloud, ice, rain, snow, graupel], column) = cold_processes_of_both::<Wsm6>("pgfrz");
    let (drops, flakes, pellets) = (Particles::rain(rain), Particles::snow(snow, air), Particles::graupel(graupel));
    let mean = |of_snow: f64, of_graupel: f64| (snow * of_snow + graupel * of_graupel) / (snow + graupel);
    let (crystals, speed, sticking) =
        (Crystals::new(ice), mean(flakes.speed(), pellets.speed()), (-0.07 * 15f64).exp());
    let psacw = 0.7 * flakes.sweep() * cloud * efficiency(snow, cloud);
    let pgacw = pellets.sweep() * cloud * efficiency(graupel, cloud);
    let meeting =
        |with: Particles| PI * PI * drops.intercept * with.intercept / DENSITY * (speed - drops.speed()).abs();
    let swept =
        PI * PI / 24.0 * 2e7 * 700.0 * g(6.75) * 1000.0 / DENSITY * density_correction() * drops.size.powf(6.75);
    let deposition = air.growth(vapour, air.over_ice(), LS);
    let formulas = [
        ("psacw", psacw),
        ("pgacw", pgacw),
        ("paacw", mean(psacw, pgacw)),
        ("paacw_snow", mean(psacw, pgacw)),
        ("praci", crystals.met_by(drops, drops.speed()) * ice * efficiency(rain, ice)),
        ("psaci", crystals.met_by(flakes, speed) * sticking * ice),
        ("pgaci", crystals.met_by(pellets, speed) * sticking * ice),
        ("piacr", swept * crystals.number * efficiency(ice, rain)),
        ("psacr", meeting(flakes) * 1000.0 * section(drops.size, flakes.size) * efficiency(snow, rain)),
        ("pgacr", meeting(pellets) * 1000.0 * section(drops.size, pellets.size) * efficiency(graupel, rain)),
        ("pracs", meeting(flakes) * 100.0 * section(flakes.size, drops.size) * efficiency(rain, snow)),
        ("pgaut", 1e-3 * (-0.09 * 15f64).exp() * (snow - 5e-4)),
        ("pidep", deposition * 4.0 * crystals.capped * crystals.number),
        ("pgdep", deposition * pellets.capacitance(air)),
    ];
    assert_rates(&column, &formulas);
    let sum = |names: &str| names.split(' ').map(|name| column.rate(Rate::named(name).unwrap(), 0)).sum::<f64>();
    let production = sum("praut pracw praci psaci pgaci psacw pgacw paacw psaut");
    assert_close(column.term(Term::Field(Field::Rainprod), 0), production, "rainprod");
    assert_close(column.term(Term::Field(Field::Evapprod), 0), -sum("prevp psdep pgdep"), "evapprod");
}

#[test]
fn light_rain_freezes_into_snow() {
    let air = Air(T0 - 15.0);
    for (rain, snow, makes_graupel) in [(9e-5, 9e-5, [0, 0, 0, 0]), (9e-5, 2e-4, [0, 0, 1, 1]), (2e-4, 9e-5, [1; 4])] {
        let column = stepped::<Wsm6>(air, air.over_ice(), [0.0, 1e-5, rain, snow, 0.0], Edition::Wrf4, INSTANT);
        let acts = |name: &str| Rate::named(name).map(|rate| column.rate(rate, 0) > 0.0);
        for (name, makes_graupel) in ["praci", "piacr", "psacr", "pracs"].into_iter().zip(makes_graupel.map(|n| n == 1))
        {
            assert!(
                acts(name) == Some(makes_graupel) && acts(&format!("{name}_snow")) != Some(makes_graupel),
                "{name}"
            );
        }
    }
}

#[test]
fn above_the_melting_point() {
    let (air, [cloud, _, rain, snow, graupel]) = (Air(T0 + 3.0), HEAVY);
    let (condensates, vapour) = ([cloud, 0.0, rain, snow, graupel], 0.9 * air.over_water());
    let (flakes, pellets, heating) =
        (Particles::snow(snow, air), Particles::graupel(graupel), air.conductivity() * 3.0);
    let psmlt = heating / LF * PI / 2.0 * flakes.capacitance(air) / DENSITY;
    let column = stepped::<Wsm5>(air, vapour, condensates, Edition::Wrf4, INSTANT);
    assert_rates(
        &column,
        &[("psmlt", psmlt), ("psacw_shed", 0.7 * flakes.sweep() * cloud), ("psacw", 0.0), ("psdep", 0.0)],
    );

    let column = stepped::<Wsm6>(air, vapour, condensates, Edition::Wrf4, INSTANT);
    let (drops, evaporation) = (Particles::rain(rain), air.growth(vapour, air.over_water(), air.vaporisation()));
    let mean = |of_snow: f64, of_graupel: f64| (snow * of_snow + graupel * of_graupel) / (snow + graupel);
    let paacw = mean(column.rate(Rate::Riming, 0), column.rate(Rate::GraupelRiming, 0));
    let melted = |by: Particles, q: f64| {
        let closing = (mean(flakes.speed(), pellets.speed()) - drops.speed()).abs();
        let collected = PI * PI * 2e7 * by.intercept * 1000.0 / DENSITY * closing * section(drops.size, by.size);
        4190.0 * 3.0 / LF * (paacw + collected * efficiency(q, rain))
    };
    let formulas = [
        ("psmlt", psmlt),
        ("pgmlt", heating / LF * pellets.capacitance(air) / DENSITY),
        ("paacw_shed", 2.0 * paacw),
        ("psevp", evaporation * flakes.capacitance(air)),
        ("pgevp", evaporation * pellets.capacitance(air)),
        ("pseml", melted(flakes, snow)),
        ("pgeml", melted(pellets, graupel)),
        ("psacr", 0.0),
        ("pgacr", 0.0),
    ];
    assert_rates(&column, &formulas);
}

#[test]
fn what_acts_at_once() {
    let rates =
        |celsius: f64, vapour, condensates| stepped::<Wsm5>(Air(T0 + celsius), vapour, condensates, Edition::Wrf4, 1.0);
    assert_rates(&rates(1.0, 1e-3, [0.0, 2e-4, 0.0, 0.0, 0.0]), &[("pimlt", 2e-4)]);
    assert_rates(&rates(-41.0, 1e-4, [3e-5, 0.0, 0.0, 0.0, 0.0]), &[("pihmf", 3e-5)]);
    let aggregating = rates(-20.0, Air(T0 - 20.0).over_ice(), [0.0, 3e-4, 0.0, 0.0, 0.0]);
    assert_rates(&aggregating, &[("psaut", 3e-4 - 2.08e22 * 4e-4f64.powi(8) / DENSITY)]);
    let demand = 4.92e-11 * (1e3 * 2f64.exp()).powf(1.33) / DENSITY;
    assert_rates(&rates(-20.0, 1.1 * Air(T0 - 20.0).over_ice(), [0.0; 5]), &[("pigen", demand)]);
    // The threshold of autoconversion is 3.27e-4 with these parameters.
    assert!(
        [3.2e-4, 3.3e-4].map(|cloud| rates(5.0, 5e-3, [cloud, 0.0, 0.0, 0.0, 0.0]).rate(Rate::CloudToRain, 0) > 0.0)
            == [false, true]
    );
}

#[test]
fn condensation_goes_to_saturation_as_far_as_the_cloud_lasts() {
    let air = Air(T0 + 10.0);
    let (saturation, latent) = (air.over_water(), air.vaporisation());
    for (share, cloud) in [(1.02, 0.0), (0.99, 2e-4), (0.5, 2e-4), (0.99, 0.0)] {
        let (vapour, capacitance) = (share * saturation, heat_capacity(share * saturation));
        let pcond = ((vapour - saturation)
            / (1.0 + latent * latent * saturation / (461.6 * capacitance * air.0 * air.0)))
            .max(-cloud);
        let column = stepped::<Wsm5>(air, vapour, [cloud, 0.0, 0.0, 0.0, 0.0], Edition::Wrf4, 1.0);
        assert_rates(&column, &[("pcond", pcond), ("heating", latent / capacitance * pcond)]);
    }
}

#[test]
fn rain_evaporates_half_way_to_saturation_at_most_and_no_more_than_there_is() {
    let air = Air(T0 + 10.0);
    let evaporated = |share: f64, rain| {
        let column = stepped::<Wsm5>(air, share * air.over_water(), [0.0, 0.0, rain, 0.0, 0.0], Edition::Wrf4, 170.0);
        -170.0 * column.rate(Rate::VapourToRain, 0)
    };
    assert_close(evaporated(0.99, 0.05), 0.005 * air.over_water(), "half way");
    assert_close(evaporated(0.1, 1e-8), 1e-8, "all of it");
}

#[test]
fn only_wrf4_stops_freezing_faster_at_fifty_kelvin() {
    let air = Air(T0 - 55.0);
    for (edition, u) in [(Edition::Wrf4, 50.0), (Edition::Wrf30, 55.0)] {
        let column = stepped::<Wsm5>(air, 1e-5, [0.0, 0.0, 1e-6, 0.0, 0.0], edition, INSTANT);
        assert_rates(&column, &[("psfrz", rain_freezes(1e-6, u))]);
    }
}
