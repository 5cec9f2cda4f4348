//! What holds for any input within the bounds, on columns drawn from a fixed seed.

mod common;

use common::{Full, assert_same_in_full, every_back_end, stepped_in_full, variants, water_residuals};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRng, TestRunner};
use wsm5::ndarray::Zip;
use wsm5::{Edition, Error, Float, Input, MAX_LEVELS, State, Wsm5};

const COLUMNS: usize = 19;

fn between(rng: &mut TestRng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.next_u32() as f64 / u32::MAX as f64
}

/// Evenly in the logarithm.
fn spanning(rng: &mut TestRng, low: f64, high: f64) -> f64 {
    between(rng, low.ln(), high.ln()).exp()
}

/// Absent, slightly negative, a trace, or a load up to `most`.
fn condensate(rng: &mut TestRng, most: f64) -> f64 {
    match rng.next_u32() % 8 {
        0..3 => 0.0,
        3 => -spanning(rng, 1e-20, 1e-9),
        4 => spanning(rng, 1e-44, 1e-9),
        _ => spanning(rng, 1e-9, most),
    }
}

/// Columns of air from the ground up to as high as 1 Pa, in layers from a metre to kilometres.
fn atmosphere(rng: &mut TestRng, levels: usize) -> State<f64> {
    let mut state = State::zeros(1, levels, COLUMNS);
    for i in 0..COLUMNS {
        let (top, thinnest) = (spanning(rng, 1.0, 5e4), spanning(rng, 1.0, 500.0));
        let (ground, cloudy) = (between(rng, 230.0, 315.0), rng.next_u32() as usize % (2 * levels));
        for k in 0..levels {
            let (at, height) = ([0, k, i], k as f64 / (levels - 1).max(1) as f64);
            let (p, temperature) = (1e5 * (top / 1e5).powf(height), ground - 60.0 * height + between(rng, -10.0, 10.0));
            (state.p[at], state.pii[at], state.den[at]) = (p, (p / 1e5).powf(2.0 / 7.0), p / (287.0 * temperature));
            (state.th[at], state.delz[at]) = (temperature / state.pii[at], spanning(rng, thinnest, 3000.0));
            state.q[at] = spanning(rng, 1e-7, 0.04) - 2e-7;
            for species in [&mut state.qc, &mut state.qi, &mut state.qr, &mut state.qs] {
                species[at] = if k <= cloudy { condensate(rng, 0.05) } else { 0.0 };
            }
        }
    }
    state
}

/// Every value on its own, at or between the bounds, however unlike any air that is.
fn extremes(rng: &mut TestRng, levels: usize) -> State<f64> {
    let mut state = State::zeros(1, levels, COLUMNS);
    let mut draw = |input: Input| {
        let (low, high) = input.bounds();
        match rng.next_u32() % 4 {
            0 => low + 1e-6 * low.abs(),
            1 => high - 1e-6 * high,
            _ if low < 0.0 => condensate(rng, high),
            _ => spanning(rng, low, high),
        }
    };
    for (name, array) in state.volumes_mut() {
        let input = *Input::ALL.iter().find(|input| input.name() == name).unwrap();
        array.mapv_inplace(|_| draw(input));
    }
    Zip::from(&mut state.th).and(&mut state.pii).for_each(|th, pii| {
        *pii = pii.clamp(1.1e-3, 4.9);
        *th = draw(Input::Temperature) / *pii;
    });
    state
}

/// Steps on every back end, checks what must always hold, and returns the answer.
fn check<T: Float>(handles: &[Wsm5], input: &State<T>, dt: f64) -> Full<T> {
    let full = stepped_in_full(&handles[0], input, dt);
    for wsm5 in &handles[1..] {
        assert_same_in_full(&full, &stepped_in_full(wsm5, input, dt), &format!("{:?}", wsm5.options()));
    }
    match &full.error {
        None => {}
        Some(Error::BadColumns(bad)) => {
            assert!(bad.too_thin && handles[0].options().edition == Edition::Wrf30, "{bad}")
        }
        Some(error) => panic!("{error}"),
    }
    let (before, after) = (input.cast::<f64>(), full.state.cast::<f64>());
    for (name, array) in after.volumes() {
        assert!(array.iter().all(|value| value.is_finite()), "{name}");
    }
    assert!(full.diagnostics.iter().chain(&full.rates).flatten().all(|&value| value.into().is_finite()));
    for (name, array) in &after.volumes()[2..6] {
        assert!(array.indexed_iter().all(|((j, _, i), &q)| q >= 0.0 || !full.was_stepped(j, i)), "{name}");
    }
    for column in (0..COLUMNS).map(|i| [0, i]) {
        assert!(after.rain[column].is_finite() && after.rain[column] >= before.rain[column]);
        assert!((0.0..=after.rainncv[column]).contains(&after.snowncv[column]) && after.snow[column] >= 0.0);
        assert!((0.0..=1.0).contains(&after.sr[column]));
    }
    full
}

/// Runs `cases` of each variant, with up to `most_cells` in a column over all its minor steps.
fn for_all(
    cases: u32,
    most_cells: f64,
    generate: fn(&mut TestRng, usize) -> State<f64>,
    also: fn(&Wsm5, &State<f64>, &Full<f64>, f64),
) {
    for options in variants() {
        let handles = every_back_end(options);
        let fewest = if options.edition == Edition::Wrf4 { 2 } else { 1 };
        let levels = prop_oneof![2 => fewest..6usize, 5 => 6..70usize, 1 => Just(MAX_LEVELS)];
        let inputs = levels.prop_perturb(|levels, mut rng| {
            let dt = if rng.next_u32() % 2 == 0 {
                spanning(&mut rng, 1e-3, 3600.0)
            } else {
                between(&mut rng, 10.0, 3600.0)
            };
            (Opaque(generate(&mut rng, levels)), dt.min(120.0 * most_cells / levels as f64))
        });
        let config = Config {
            cases,
            rng_seed: RngSeed::Fixed(5),
            max_shrink_iters: 0,
            failure_persistence: None,
            ..Config::default()
        };
        let outcome = TestRunner::new(config).run(&inputs, |(Opaque(input), dt)| {
            check(&handles, &input.cast::<f32>(), dt);
            also(&handles[0], &input, &check(&handles, &input, dt), dt);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{options:?}: {failure}"));
    }
}

/// Keeps thousands of numbers out of a failure's message; the seed reproduces them.
#[derive(Clone)]
struct Opaque(State<f64>);

impl std::fmt::Debug for Opaque {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a state of {:?}", self.0.th.dim())
    }
}

#[test]
fn any_atmosphere_gives_one_sound_answer_and_keeps_its_water() {
    for_all(24, 1024.0, atmosphere, |wsm5, input, full, dt| {
        if wsm5.options().conserve || wsm5.options().edition == Edition::Wrf30 {
            let residuals = water_residuals(input, full, dt);
            assert!(
                residuals.indexed_iter().all(|((j, i), residual)| residual.abs() < 1e-11 || !full.was_stepped(j, i)),
                "{residuals:e}"
            );
        }
    });
}

#[test]
fn anything_within_the_bounds_gives_one_finite_answer() {
    for_all(40, 300.0, extremes, |_, _, _, _| ());
}
