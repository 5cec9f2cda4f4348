//! A bad column is named and left alone, and its neighbours do not notice it.

mod common;

use common::{
    Full, UNWRITTEN, assert_same_bits, assert_same_in_full, case, cpu, every_back_end, stepped, stepped_in_full,
};
use wsm5::ndarray::{Array3, s};
use wsm5::{Edition, Error, Float, Input, MAX_LEVELS, State, Wsm5};

/// netCDF's default fill value.
const FILL: f64 = 9.969_209_968_386_869e36;

/// A cell in the middle of a vector, and of a warp.
const CELL: [usize; 3] = [1, 5, 9];

fn value_of<T: Float>(state: &mut State<T>, field: Input) -> &mut T {
    let [j, _, i] = CELL;
    match field {
        Input::Rain => &mut state.rain[[j, i]],
        Input::Snow => &mut state.snow[[j, i]],
        _ => &mut state.volumes_mut().into_iter().find(|volume| volume.0 == field.name()).unwrap().1[CELL],
    }
}

/// Steps `spoiled`, which differs from `good` only in one column, and returns the error after
/// checking that this column kept its input and that all others got their usual answer.
fn refusal<T: Float>(wsm5: &Wsm5, good: &State<T>, spoiled: &State<T>, dt: f64) -> wsm5::BadColumns {
    let [j, _, i] = CELL;
    let (mut wanted, got): (Full<T>, _) = (stepped_in_full(wsm5, good, dt), stepped_in_full(wsm5, spoiled, dt));
    for ((_, to), (_, from)) in wanted.state.volumes_mut().into_iter().zip(spoiled.volumes()) {
        to.slice_mut(s![j, .., i]).assign(&from.slice(s![j, .., i]));
    }
    for ((_, to), (_, from)) in wanted.state.surfaces_mut().into_iter().zip(spoiled.surfaces()) {
        to[[j, i]] = from[[j, i]];
    }
    for output in wanted.diagnostics.iter_mut().chain(&mut wanted.rates) {
        output.slice_mut(s![j, .., i]).fill(T::from_f64(UNWRITTEN));
    }
    wanted.error = got.error.clone();
    assert_same_in_full(&wanted, &got, &format!("{:?}", wsm5.options()));

    let mut plain = spoiled.clone();
    let error = wsm5.step(plain.tile(), dt).unwrap_err();
    assert_same_bits(&wanted.state, &plain, "with no optional output");
    let Error::BadColumns(bad) = error else { panic!("{error}") };
    bad
}

#[test]
fn the_last_columns_of_a_row_are_judged_each_on_its_own() {
    let (input, dt) = case::<f32>("tall");
    for wsm5 in every_back_end(cpu(Edition::Wrf4)) {
        for (width, k) in (1..=21).flat_map(|width| [(width, 0), (width, 70), (width, 136)]) {
            let (mut state, i) = (input.tiled(1, width), width - 1);
            let mut wanted = stepped(&wsm5, &input, dt).tiled(1, width);
            state.den[[0, k, i]] = f32::NAN;
            let Err(Error::BadColumns(bad)) = wsm5.step(state.tile(), dt) else { panic!("it was accepted") };
            assert_eq!((bad.count, bad.i, bad.k), (1, i as i64, k as i64));
            wanted.q.slice_mut(s![.., .., i]).assign(&input.tiled(1, width).q.slice(s![.., .., i]));
            assert_eq!(state.q, wanted.q, "{width} columns");
        }
    }
}

fn each_field_in_turn<T: Float>() {
    let (good, dt) = case::<T>("mixed");
    let good = State { rainncv: good.rain.clone(), sr: good.snow.clone(), ..good }.tiled(2, 37);
    for wsm5 in Edition::ALL.iter().flat_map(|&edition| every_back_end(cpu(edition))) {
        for &field in Input::ALL.iter().filter(|&&field| field != Input::Temperature) {
            let (low, high) = field.bounds();
            for value in
                [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, FILL, if low > 0.0 { 0.0 } else { 1.5 * low }, 1.5 * high]
            {
                let mut spoiled = good.clone();
                *value_of(&mut spoiled, field) = T::from_f64(value);
                let bad = refusal(&wsm5, &good, &spoiled, dt);
                let k = if matches!(field, Input::Rain | Input::Snow) { 0 } else { CELL[1] };
                assert_eq!(
                    (bad.count, bad.field, [bad.j, bad.k, bad.i]),
                    (1, field, [CELL[0], k, CELL[2]].map(|n| n as i64))
                );
                assert!(bad.value == T::from_f64(value).into() || bad.value.is_nan() && value.is_nan());
            }
        }
    }
}

#[test]
fn every_kind_of_bad_value_in_every_field_on_every_back_end() {
    each_field_in_turn::<f32>();
    each_field_in_turn::<f64>();
}

#[test]
fn an_impossible_temperature_from_possible_factors() {
    let (good, dt) = case::<f32>("mixed");
    let mut spoiled = good.clone();
    (spoiled.th[CELL], spoiled.pii[CELL]) = (20.0, 0.5);
    for wsm5 in every_back_end(cpu(Edition::Wrf4)) {
        let message = refusal(&wsm5, &good, &spoiled, dt).to_string();
        assert_eq!(message, "1 bad column; first: th*pii = 10.0 at (i, k, j) = (9, 5, 1), outside 5e1 to 1e3");
    }
}

#[test]
fn wrf30_refuses_rain_in_a_centimetre_layer_and_wrf4_computes_it() {
    let (good, dt) = case::<f32>("long");
    let mut thin = good.clone();
    (thin.delz[CELL], thin.qr[CELL]) = (0.01, 1e-3);
    for wsm5 in every_back_end(cpu(Edition::Wrf30)) {
        let bad = refusal(&wsm5, &good, &thin, dt);
        assert_eq!((bad.too_thin, bad.field, bad.k, bad.value as f32), (true, Input::Delz, 5, 0.01));
    }
    assert!(stepped(&Wsm5::new(cpu(Edition::Wrf4)).unwrap(), &thin, dt).qr.iter().all(|q| q.is_finite()));
}

#[test]
fn many_bad_columns_are_counted_and_the_first_is_named() {
    let (input, dt) = case::<f32>("storm");
    let mut input = input.tiled(50, 300);
    input.qs.slice_mut(s![7..;10, 3.., 11..;100]).fill(f32::NAN);
    let mut options = cpu(Edition::Wrf4);
    options.threads = 3;
    for wsm5 in every_back_end(options) {
        let Err(Error::BadColumns(bad)) = wsm5.step(input.clone().tile(), dt) else { panic!("it passed") };
        assert_eq!((bad.count, bad.i, bad.k, bad.j), (15, 11, 3, 7));
    }
}

#[test]
fn bad_arguments_change_nothing() {
    let (input, dt) = case::<f32>("sweep");
    let with_levels = |levels| {
        let mut state = State::<f32>::zeros(1, levels, 1);
        state.rainncv.fill(1.0);
        state
    };
    let mut transposed = input.clone();
    transposed.qc = transposed.qc.reversed_axes().as_standard_layout().into_owned().reversed_axes();
    let cases = [
        (input.clone(), -1.0, "delt"),
        (input.clone(), f64::NAN, "delt"),
        (input.clone(), 86_401.0, "delt"),
        (with_levels(1), dt, "at least 2 levels"),
        (with_levels(MAX_LEVELS + 1), dt, "1025 levels"),
        (State { p: Array3::zeros((1, 2, 3)), ..input.clone() }, dt, "p has shape"),
        (transposed, dt, "qc has strides"),
    ];
    for wsm5 in every_back_end(cpu(Edition::Wrf4)) {
        for (before, dt, cause) in &cases {
            let mut state = before.clone();
            let error = wsm5.step(state.tile(), *dt).unwrap_err();
            assert!(matches!(&error, Error::Argument(message) if message.contains(cause)), "{error}");
            assert_same_bits(before, &state, cause);
        }
        let mut state = input.clone();
        let mut tile = state.tile();
        tile.constants.t0c = 0.0;
        assert!(wsm5.step(tile, dt).unwrap_err().to_string().contains("t0c"));
    }
}

#[test]
fn a_step_of_no_time_only_zeroes_this_steps_precipitation() {
    let (input, _) = case::<f32>("harsh");
    let dirty =
        State { rainncv: input.rain.clone(), snowncv: input.rain.clone(), sr: input.snow.clone(), ..input.clone() };
    for wsm5 in Edition::ALL.iter().flat_map(|&edition| every_back_end(cpu(edition))) {
        assert_same_bits(&input, &stepped(&wsm5, &dirty, 0.0), "delt = 0");
        assert!(wsm5.step(State::<f32>::zeros(0, 40, 7).tile(), 10.0).is_ok());
    }
}
