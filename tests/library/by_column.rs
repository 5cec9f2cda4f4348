//! With parameters by column, each column has the bits of a handle with its own values.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use wsm5::ndarray::Array2;
use wsm5::{Constants, Error, Field, Fields, Float, Options, Parameter, Parameters, Scheme, Wsm5};
use wsm5_experiment::ColumnParameters;

use crate::common::{self, asking, assert_same_bits, attempt, case, every_back_end, in_full, stepped, variants};
use crate::properties::{any_parameters, atmosphere, between};

fn column<T: Float>(fields: &Fields<T>, j: usize, i: usize) -> Fields<T> {
    Fields { parameters: Default::default(), ..fields.gathered(1, 1, |_, _| (j, i)) }
}

/// Checks that each column of each of the `results` is what a handle with its `parameters` makes of the input.
fn assert_own_bits<T: Float>(
    mut options: Options,
    (input, dt): (&Fields<T>, f64),
    parameters: &Array2<Parameters>,
    results: &[Fields<T>],
) {
    for ((j, i), own) in parameters.indexed_iter() {
        options.parameters = *own;
        let (alone, _) = attempt(&Wsm5::new(options).unwrap(), &column(input, j, i), Constants::WRF, dt);
        for (n, result) in results.iter().enumerate() {
            assert_same_bits(&alone, &column(result, j, i), &format!("back end {n}, column {j}, {i}: {options:?}"));
        }
    }
}

/// Varies some parameters, by arrays in the step's precision and, as a run does, by coefficients derived beforehand.
fn check<T: Float>(rng: &mut TestRng, options: Options, input: Fields<T>, varying: &[Parameter], dt: f64) {
    let ((rows, _, width), mut with_arrays) = (input.dim(), input.clone());
    let parameters = Array2::from_shape_fn((rows, width), |(j, i)| {
        let (drawn, mut own) = (any_parameters(rng), options.parameters);
        for &parameter in varying {
            // A handle refuses an end of the range that rounding has moved outside it.
            let rounded = T::from_f64(drawn.get(parameter));
            let value = if parameter.admits(rounded.into()) { rounded } else { T::from_f64(parameter.default(false)) };
            with_arrays.vary(parameter, value)[[j, 0, i]] = value;
            own.set(parameter.name(), value.into()).unwrap();
        }
        own
    });

    let (mut derived, mut results) = (ColumnParameters::new(&options, parameters.view()), Vec::new());
    for wsm5 in every_back_end(options) {
        let (by_arrays, error) = attempt(&wsm5, &with_arrays, Constants::WRF, dt);
        let mut by_coefficients = input.clone();
        let mut arrays = by_coefficients.arrays();
        derived.apply(&mut arrays, dt);
        for error in error.into_iter().chain(wsm5.step_arrays(arrays, dt).err()) {
            assert!(matches!(&error, Error::BadColumns(bad) if bad.too_thin), "{error}");
        }
        results.extend([by_arrays, by_coefficients]);
    }
    assert_own_bits(options, (&input, dt), &parameters, &results);
}

#[test]
fn any_parameters_give_each_column_the_bits_of_its_own_handle() {
    let rng = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[24; 32]);
    for mut options in variants() {
        for one_in in [1, 3, 10, 30] {
            let varying: Vec<_> = Parameter::all().filter(|_| rng.next_u32().is_multiple_of(one_in)).collect();
            let (levels, dt) = (2 + rng.next_u32() as usize % 70, between(rng, 1.0, 400.0));
            let input = atmosphere(rng, &options, levels);
            check::<f64>(rng, options, in_full(&input), &varying, dt);
            check::<f32>(rng, options, asking(&input.cast(), &Field::RADII, &[]), &varying, dt.min(100.0));
            options.parameters = any_parameters(rng);
        }
    }
}

#[test]
fn so_does_each_parameter_alone_in_a_storm() {
    let (rng, (storm, dt)) = (&mut TestRng::from_seed(RngAlgorithm::ChaCha, &[6; 32]), case::<f32>("storm6"));
    let storm = asking(&storm.gathered(2, 21, |j, i| (14 + j, 5 + i)), &common::pass_rule::DIAGNOSTICS, &[]);
    for parameter in Parameter::all().filter(|parameter| parameter.is_in(Scheme::Wsm6)) {
        check(rng, common::scheme(Scheme::Wsm6), storm.clone(), &[parameter], dt);
    }
}

#[test]
fn a_value_out_of_range_makes_its_column_a_bad_one_even_in_clear_air() {
    let (storm, dt) = case::<f32>("storm6");
    let mut input = in_full(&storm.gathered(2, 21, |j, i| (14 * j, 5 + i)));
    [Field::Q, Field::Qc, Field::Qi, Field::Qr, Field::Qs, Field::Qg].into_iter().for_each(|water| {
        input[water].slice_mut(wsm5::ndarray::s![0, .., ..]).fill(0.0);
    });
    let refusals = [
        ("xncr", 300.0, "xncr = 300.0 at (i, k, j) = (3, 0, 0), outside 1e7 to 3e9"),
        ("bvtr", f32::NAN, "bvtr = NaN at"),
        ("hail_opt", 0.5, "hail_opt = 0.5 at (i, k, j) = (3, 0, 0), neither 0 nor 1"),
    ];
    for wsm5 in every_back_end(common::scheme(Scheme::Wsm6)) {
        for (name, value, message) in refusals {
            let (parameter, mut input) = (Parameter::named(name).unwrap(), input.clone());
            // The lower end of r0's range rounds down in f32.
            input.vary(Parameter::named("r0").unwrap(), 2e-6);
            input.vary(parameter, parameter.default(false) as f32);
            let good = stepped(&wsm5, &input, dt);
            (input[parameter][[0, 0, 3]], input[parameter][[1, 0, 9]]) = (value, value);

            let (got, error) = attempt(&wsm5, &input, Constants::WRF, dt);
            let error = error.unwrap().to_string();
            assert!(error.starts_with("2 bad columns") && error.contains(message), "{error}");
            for (j, i) in (0..2).flat_map(|j| (0..21).map(move |i| (j, i))) {
                let wanted = if [(0, 3), (1, 9)].contains(&(j, i)) { &input } else { &good };
                assert_same_bits(&column(wanted, j, i), &column(&got, j, i), name);
            }
        }
    }
}
