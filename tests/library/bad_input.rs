//! A bad column is named and left alone, and its neighbours do not notice it.

use wsm5::Field::{Delz, Den, P, Pii, Q, Qc, Qg, Qr, Qs, Rain, Rainncv, ReIce, Th};
use wsm5::ndarray::{Array3, s};
use wsm5::{BadColumns, Constants, Edition, Error, Field, Fields, Float, Input, MAX_LEVELS, Role, Scheme, Wsm5};

use crate::common;
use crate::common::{
    assert_same_bits, attempt, case, case_for, cpu, every_back_end, in_full, physics, scheme, stepped,
};

/// netCDF's default fill value.
const FILL: f64 = 9.969_209_968_386_869e36;

/// A cell in the middle of a vector, and of a warp.
const CELL: [usize; 3] = [1, 5, 9];

fn both_schemes() -> impl Iterator<Item = Wsm5> {
    Scheme::ALL.iter().flat_map(|&of| every_back_end(scheme(of)))
}

/// Steps `spoiled`, which differs from `good` only in one column, and returns the error after
/// checking that this column kept all that it had and that all others got their usual answer.
fn refusal<T: Float>(wsm5: &Wsm5, good: &Fields<T>, spoiled: &Fields<T>, dt: f64) -> BadColumns {
    let (column, untouched) = (s![CELL[0], .., CELL[2]], in_full(spoiled));
    let mut wanted = stepped(wsm5, &in_full(good), dt);
    let arrays = wanted.fields.values_mut().chain(wanted.rates.values_mut());
    for (to, from) in arrays.zip(untouched.fields.values().chain(untouched.rates.values())) {
        to.slice_mut(column).assign(&from.slice(column));
    }
    let [full, plain] = [&untouched, spoiled].map(|input| {
        let (got, Some(Error::BadColumns(bad))) = attempt(wsm5, input, Constants::WRF, dt) else { panic!("it passed") };
        assert_same_bits(&wanted, &got, &format!("{:?}", wsm5.options()));
        bad
    });
    assert_eq!(full.to_string(), plain.to_string());
    plain
}

#[test]
fn the_last_columns_of_a_row_are_judged_each_on_its_own() {
    for wsm5 in both_schemes() {
        let (input, dt) = case_for::<f32>(wsm5.options().scheme, "tall");
        let answer = stepped(&wsm5, &input, dt);
        for (width, k) in (1..=21).flat_map(|width| [(width, 0), (width, 70), (width, 136)]) {
            let (mut fields, mut wanted, i) = (input.tiled(1, width), answer.tiled(1, width), width - 1);
            wanted[Q].slice_mut(s![.., .., i]).assign(&fields[Q].slice(s![.., .., i]));
            fields[Den][[0, k, i]] = f32::NAN;
            let Err(Error::BadColumns(bad)) = wsm5.step_arrays(fields.arrays(), dt) else { panic!("it was accepted") };
            assert_eq!((bad.count, bad.i, bad.k), (1, i as i64, k as i64));
            assert_eq!(fields[Q], wanted[Q], "{width} columns");
        }
    }
}

/// With outputs at the ground that a step would change.
fn with_old_outputs<T: Float>(mut fields: Fields<T>) -> Fields<T> {
    let landed = fields.fields.iter_mut().filter(|(field, _)| field.role() == Role::Landed);
    landed.for_each(|(_, array)| array.fill(T::from_f64(0.5)));
    fields
}

fn each_field_in_turn<T: Float>() {
    for wsm5 in physics().into_iter().flat_map(every_back_end) {
        let (good, dt) = case_for::<T>(wsm5.options().scheme, "mixed");
        let with_theta = with_old_outputs(good.tiled(2, 37));
        let with_temperature = common::with_temperature(with_theta.clone());

        let inputs = Input::ALL.iter().filter(|&&input| input != Input::Temperature);
        for &input in inputs.filter(|input| input.field().is_in(wsm5.options().scheme)) {
            let (good, (low, high)) = (if input == Input::T { &with_temperature } else { &with_theta }, input.bounds());
            let cell = [CELL[0], if input.field().is_volume() { CELL[1] } else { 0 }, CELL[2]];
            let finite = [FILL, if low > 0.0 { 0.0 } else { 1.5 * low }, 1.5 * high];
            let finite = finite.into_iter().filter(|_| input.field().role() != Role::Total);
            for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].into_iter().chain(finite) {
                let mut spoiled = good.clone();
                spoiled[input.field()][cell] = T::from_f64(value);
                let bad = refusal(&wsm5, good, &spoiled, dt);
                assert_eq!((bad.count, bad.field, [bad.j, bad.k, bad.i]), (1, input, cell.map(|n| n as i64)));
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

fn any_finite_total<T: Float>(largest: f64) {
    for wsm5 in both_schemes().flat_map(|wsm5| every_back_end(*wsm5.options())) {
        let (mut fields, dt) = case_for::<T>(wsm5.options().scheme, "mixed");
        let totals = || wsm5::Field::of(wsm5.options().scheme).filter(|field| field.role() == Role::Total);
        let usual = stepped(&wsm5, &fields, dt);
        for value in [-1.0625, -1e4, 2_f64.powi(40), largest, -largest] {
            totals().for_each(|total| fields[total].fill(T::from_f64(value)));
            let answer = stepped(&wsm5, &fields, dt);
            assert!(answer[Qr] == usual[Qr]);
            assert!(totals().all(|total| answer[total].iter().all(|&sum| (value..=largest).contains(&sum.into()))));
        }
    }
}

#[test]
fn a_total_may_have_any_finite_value() {
    any_finite_total::<f32>(f32::MAX.into());
    any_finite_total::<f64>(f64::MAX);
}

#[test]
fn an_impossible_temperature_from_possible_factors() {
    for wsm5 in both_schemes() {
        let (good, dt) = case_for::<f32>(wsm5.options().scheme, "mixed");
        let mut spoiled = good.clone();
        (spoiled[Th][CELL], spoiled[Pii][CELL]) = (20.0, 0.5);
        let message = refusal(&wsm5, &good, &spoiled, dt).to_string();
        assert_eq!(message, "1 bad column; first: th*pii = 10.0 at (i, k, j) = (9, 5, 1), outside 5e1 to 1e3");
    }
}

#[test]
fn wrf30_refuses_rain_in_a_centimetre_layer_and_wrf4_computes_it() {
    let (good, dt) = case::<f32>("long");
    let mut thin = good.clone();
    (thin[Delz][CELL], thin[Qr][CELL]) = (0.01, 1e-3);
    for wsm5 in every_back_end(cpu(Edition::Wrf30)) {
        let bad = refusal(&wsm5, &good, &thin, dt);
        assert_eq!((bad.too_thin, bad.field, bad.k, bad.value as f32), (true, Input::Delz, 5, 0.01));
    }
    assert!(stepped(&Wsm5::new(cpu(Edition::Wrf4)).unwrap(), &thin, dt)[Qr].iter().all(|q| q.is_finite()));
}

#[test]
fn many_bad_columns_are_counted_and_the_first_is_named() {
    for mut options in Scheme::ALL.iter().copied().map(scheme) {
        let (input, dt) = case_for::<f32>(options.scheme, "storm");
        let mut input = input.tiled(50, 300);
        input[Qs].slice_mut(s![7..;10, 3.., 11..;100]).fill(f32::NAN);
        options.threads = 3;
        for wsm5 in every_back_end(options) {
            let Some(Error::BadColumns(bad)) = attempt(&wsm5, &input, Constants::WRF, dt).1 else {
                panic!("it passed")
            };
            assert_eq!((bad.count, bad.i, bad.k, bad.j), (15, 11, 3, 7));
        }
    }
}

#[test]
fn bad_arguments_change_nothing() {
    for wsm5 in both_schemes() {
        let of = wsm5.options().scheme;
        let (input, dt) = case_for::<f32>(of, "sweep");
        let with_levels = |levels| with_old_outputs(Fields::<f32>::zeros(of, 1, levels, 1));
        let with = |field, array: Option<Array3<f32>>| {
            let mut fields = input.clone();
            fields.fields.remove(&field);
            fields.fields.extend(array.map(|array| (field, array)));
            fields
        };
        let volume = || Some(input[Q].clone());
        let transposed = input[Qc].clone().reversed_axes().as_standard_layout().into_owned().reversed_axes();
        let cases = [
            (input.clone(), -1.0, "delt"),
            (input.clone(), f64::NAN, "delt"),
            (input.clone(), 86_401.0, "delt"),
            (with_levels(1), dt, "at least 2 levels"),
            (with_levels(MAX_LEVELS + 1), dt, "1025 levels"),
            (with(P, Some(Array3::zeros((1, 2, 3)))), dt, "p has shape"),
            (with(Rain, volume()), dt, "rain has shape"),
            (with(Qc, Some(transposed)), dt, "qc has strides"),
            (with(Rainncv, None), dt, "rainncv is null or missing"),
            (with(Pii, None), dt, "pii is null or missing"),
            (with(Field::T, volume()), dt, "both t and th"),
            (with(ReIce, volume()), dt, "all of re_cloud"),
            (with(Qg, volume().filter(|_| of == Scheme::Wsm5)), dt, "qg is"),
        ];
        for (before, dt, cause) in &cases {
            let (after, error) = attempt(&wsm5, before, Constants::WRF, *dt);
            assert!(matches!(&error, Some(Error::Argument(message)) if message.contains(cause)), "{cause}: {error:?}");
            assert_same_bits(before, &after, cause);
        }
        let mut constants = Constants::WRF;
        constants.t0c = 0.0;
        assert!(attempt(&wsm5, &input, constants, dt).1.unwrap().to_string().contains("t0c"));
    }
}

#[test]
fn surface_fields_that_are_given_first_must_fit_the_volumes_too() {
    let (mut small, mut large) = (Fields::<f32>::zeros(Scheme::Wsm5, 1, 4, 1), Fields::zeros(Scheme::Wsm5, 3, 4, 50));
    let surfaces = small.fields.iter_mut().filter(|(field, _)| !field.is_volume());
    let mut arrays = wsm5::Arrays::default();
    for (&field, array) in surfaces.chain(large.fields.iter_mut().filter(|(field, _)| field.is_volume())) {
        arrays.write(field, array.view_mut());
    }
    let error = wsm5::Wsm5::new(Default::default()).unwrap().step_arrays(arrays, 10.0).unwrap_err();
    assert!(error.to_string().contains("th has shape [3, 4, 50], not [1, 4, 1]"), "{error}");
}

#[test]
fn a_step_of_no_time_only_zeroes_this_steps_precipitation() {
    for wsm5 in physics().into_iter().flat_map(every_back_end) {
        let (input, _) = case_for::<f32>(wsm5.options().scheme, "harsh");
        assert_same_bits(&input, &stepped(&wsm5, &with_old_outputs(input.clone()), 0.0), "delt = 0");
        stepped(&wsm5, &Fields::<f32>::zeros(wsm5.options().scheme, 0, 40, 7), 10.0);
    }
}
