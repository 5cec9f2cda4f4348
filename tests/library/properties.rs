//! What holds for any input within the bounds, with any constants and parameters, on columns drawn from a fixed seed.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRng, TestRunner};
use rayon::prelude::*;
use wsm5::Field::{Delz, Den, P, Pii, Q, Rain, Rainncv, ReCloud, Snow, Snowncv, Sr, Th};
use wsm5::ndarray::{Zip, s};
use wsm5::{Constants, Edition, Error, Field, Fields, Float, MAX_LEVELS, Options, Parameter, Parameters, Wsm5};

use crate::common::pass_rule::is_water;
use crate::common::{
    UNWRITTEN, asking, assert_same_bits, attempt, budgets, conserves, every_back_end, in_full, variants,
    water_residuals,
};

const COLUMNS: usize = 19;

pub fn between(rng: &mut TestRng, low: f64, high: f64) -> f64 {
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
pub fn atmosphere(rng: &mut TestRng, &Options { scheme, .. }: &Options, levels: usize) -> Fields<f64> {
    let mut state = Fields::zeros(scheme, 1, levels, COLUMNS);
    for i in 0..COLUMNS {
        let (top, thinnest) = (spanning(rng, 1.0, 5e4), spanning(rng, 1.0, 500.0));
        let (ground, cloudy) = (between(rng, 230.0, 315.0), rng.next_u32() as usize % (2 * levels));
        for k in 0..levels {
            let (at, height) = ([0, k, i], k as f64 / (levels - 1).max(1) as f64);
            let (p, temperature) = (1e5 * (top / 1e5).powf(height), ground - 60.0 * height + between(rng, -10.0, 10.0));
            (state[P][at], state[Pii][at], state[Den][at]) = (p, (p / 1e5).powf(2.0 / 7.0), p / (287.0 * temperature));
            (state[Th][at], state[Delz][at]) = (temperature / state[Pii][at], spanning(rng, thinnest, 3000.0));
            state[Q][at] = spanning(rng, 1e-7, 0.04) - 2e-7;
            for species in Field::of(scheme).filter(|&field| is_water(field) && field != Q) {
                state[species][at] = if k <= cloudy { condensate(rng, 0.05) } else { 0.0 };
            }
        }
    }
    state
}

/// Every value on its own, at or between the bounds, however unlike any air that is.
fn extremes(rng: &mut TestRng, &Options { scheme, edition, .. }: &Options, levels: usize) -> Fields<f64> {
    let mut state = Fields::zeros(scheme, 1, levels, COLUMNS);
    let mut draw = |field: Field| {
        let (low, high) = field.bounds().unwrap();
        match rng.next_u32() % 4 {
            0 => low + 1e-6 * low.abs(),
            1 => high - 1e-6 * high,
            _ if low < 0.0 => condensate(rng, high),
            _ => spanning(rng, low, high),
        }
    };
    for (&field, array) in state.fields.iter_mut().filter(|(field, _)| field.is_volume()) {
        array.mapv_inplace(|_| draw(field));
    }
    state[Pii].mapv_inplace(|exner| exner.clamp(1.1e-3, 4.9));
    state[Th] = state[Pii].mapv(|exner| draw(Field::T) / exner);
    // wrf3.0 refuses nearly all such columns, as too thin for its fall. So every fourth is made thicker.
    if edition == Edition::Wrf30 {
        for (field, least) in [(Delz, 1e3), (Den, 0.1)] {
            state[field].slice_mut(s![.., .., ..;4]).mapv_inplace(|value| value.max(least));
        }
    }
    state
}

/// The default half of the time, and otherwise either end of the range or anything between.
fn varied(rng: &mut TestRng, default: f64, (low, high): (f64, f64)) -> f64 {
    match rng.next_u32() % 8 {
        0..4 => default,
        4 => low,
        5 => high,
        _ => if low > 0.0 { spanning(rng, low, high) } else { between(rng, low, high) }.clamp(low, high),
    }
}

pub fn any_parameters(rng: &mut TestRng) -> Parameters {
    let mut parameters = Parameters::default();
    for parameter in Parameter::all() {
        let value = varied(rng, parameters.get(parameter), parameter.range());
        parameters.set(parameter.name(), if parameter.name() == "hail_opt" { value.round() } else { value }).unwrap();
    }
    parameters
}

fn any_constants(rng: &mut TestRng) -> Constants {
    let mut constants = Constants::WRF;
    for ((name, default), range) in Constants::WRF.named().zip(Constants::ranges()) {
        *constants.get_mut(name).unwrap() = varied(rng, default, range);
    }
    (constants.cice, constants.xls) = (constants.cice.max(constants.cpv), constants.xls.max(constants.xlv0));
    constants
}

/// One call. It prints no arrays, since the seed reproduces them.
#[derive(Clone)]
struct Trial {
    input: Fields<f64>,
    constants: Constants,
    dt: f64,
}

impl std::fmt::Debug for Trial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} for {} s with {:?}", self.input.dim(), self.dt, self.constants)
    }
}

/// Whether a column was computed, rather than refused.
fn was_stepped(full: &Fields<f64>, (j, _, i): (usize, usize, usize)) -> bool {
    full[ReCloud][[j, 0, i]] != UNWRITTEN
}

/// Steps on every back end, with every output, with the radii alone as forecasts do, and with none. Checks what
/// must always hold, and returns the answer.
fn check<T: Float>(handles: &[Wsm5], &Trial { ref input, constants, dt }: &Trial) -> Fields<f64> {
    let input = input.cast::<T>();
    let requests = [in_full(&input), asking(&input, &Field::RADII, &[]), input];
    let (full, error) = attempt(&handles[0], &requests[0], constants, dt);
    for (wsm5, request) in handles.iter().flat_map(|wsm5| requests.iter().map(move |request| (wsm5, request))).skip(1) {
        let (got, own_error) = attempt(wsm5, request, constants, dt);
        assert_same_bits(&full, &got, &format!("{:?} in {}", wsm5.options().simd, T::NAME));
        assert_eq!(own_error.as_ref().map(Error::to_string), error.as_ref().map(Error::to_string));
    }
    match error {
        None => {}
        Some(Error::BadColumns(bad)) => {
            assert!(bad.too_thin && handles[0].options().edition == Edition::Wrf30, "{bad}")
        }
        Some(error) => panic!("{error}"),
    }

    let after = full.cast::<f64>();
    let fields = after.fields.iter().map(|(field, array)| (field.name(), array));
    for (name, array) in fields.chain(after.rates.iter().map(|(rate, array)| (rate.name(), array))) {
        assert!(array.iter().all(|value| value.is_finite()), "{name} in {}", T::NAME);
    }
    for (field, array) in after.fields.iter().filter(|&(&field, _)| is_water(field) && field != Q) {
        assert!(array.indexed_iter().all(|(at, &q)| q >= 0.0 || !was_stepped(&after, at)), "{field:?}");
    }
    for column in (0..COLUMNS).map(|i| [0, 0, i]) {
        assert!(after[Rain][column] >= 0.0 && after[Snow][column] >= 0.0);
        assert!((0.0..=after[Rainncv][column]).contains(&after[Snowncv][column]));
        assert!((0.0..=1.0).contains(&after[Sr][column]));
    }
    after
}

type Generator = fn(&mut TestRng, &Options, usize) -> Fields<f64>;

/// Runs `cases` of each variant with the default parameters, and a quarter as many for each of several other sets.
/// A column has up to `most_cells` over all its minor steps.
fn for_all(cases: u32, most_cells: f64, generate: Generator, also: fn(&Options, &Trial, &Fields<f64>)) {
    const SETS: u64 = 8;
    let sets = (0..SETS).flat_map(|seed| variants().into_iter().map(move |options| (seed, options)));
    sets.par_bridge().for_each(|(seed, mut options)| {
        let seeded = RngSeed::Fixed(5 + seed);
        let cases = if seed == 0 { cases } else { cases / 4 };
        let config =
            Config { cases, rng_seed: seeded, max_shrink_iters: 0, failure_persistence: None, ..Config::default() };
        let mut runner = TestRunner::new(config);
        if seed > 0 {
            options.parameters = any_parameters(runner.rng());
        }
        let handles = every_back_end(options);
        let fewest = if options.edition == Edition::Wrf4 { 2 } else { 1 };
        // Each of wrf3.0's minor steps may take thousands of sub-steps. So only one set has the tallest column, and
        // only short columns have many minor steps.
        let upwind = options.edition == Edition::Wrf30;
        let most = if seed > 0 && upwind { 137 } else { MAX_LEVELS };
        let most_cells = if upwind { most_cells.min(300.0) } else { most_cells };
        let levels = prop_oneof![2 => fewest..6usize, 5 => 6..70usize, 1 => Just(most)];
        let trials = levels.prop_perturb(move |levels, mut rng| {
            let rng = &mut rng;
            let dt = if rng.next_u32() % 2 == 0 { spanning(rng, 1e-3, 3600.0) } else { between(rng, 10.0, 3600.0) };
            let constants = if rng.next_u32() % 2 == 0 { Constants::WRF } else { any_constants(rng) };
            Trial { input: generate(rng, &options, levels), constants, dt: dt.min(120.0 * most_cells / levels as f64) }
        });
        let outcome = runner.run(&trials, |trial| {
            check::<f32>(&handles, &trial);
            also(&options, &trial, &check::<f64>(&handles, &trial));
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{options:?}: {failure}"));
    });
}

#[test]
fn any_atmosphere_gives_one_sound_answer_and_closes_its_budgets() {
    for_all(24, 1024.0, atmosphere, |options, Trial { input, constants, dt }, full| {
        if conserves(options) {
            let residuals = water_residuals(input, full, constants.denr, *dt);
            let closed =
                residuals.indexed_iter().all(|(at, residual)| residual.abs() < 1e-11 || !was_stepped(full, at));
            assert!(closed, "{residuals:e}");
        }
        for (field, residual, scale) in budgets(input, full, *dt) {
            // The terms that are compared are means, in which a minor step's may have cancelled.
            Zip::indexed(&residual).and(&scale).for_each(|at, residual, scale| {
                assert!(
                    residual.abs() <= 1e-13 * scale + 1e-16 || !was_stepped(full, at),
                    "{field:?} {at:?} {residual:e}"
                );
            });
        }
    });
}

#[test]
fn anything_within_the_bounds_gives_one_finite_answer() {
    static UPWIND_COLUMNS: AtomicUsize = AtomicUsize::new(0);
    for_all(40, 300.0, extremes, |options, _, full| {
        if options.edition == Edition::Wrf30 && full.dim().1 >= 20 {
            UPWIND_COLUMNS.fetch_add((0..COLUMNS).filter(|&i| was_stepped(full, (0, 0, i))).count(), Relaxed);
        }
    });
    assert!(UPWIND_COLUMNS.load(Relaxed) >= 100, "wrf3.0 stepped only {UPWIND_COLUMNS:?} tall columns");
}
