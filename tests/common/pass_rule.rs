//! The command's pass rule, and each column's distance from it.

#[path = "../../src/bin/wsm5/pass_rule.rs"]
mod rule;

pub use rule::*;
use wsm5::{Fields, State, ndarray::Array2};

/// Each column's largest error over its tolerance, and the field that has it. NaN counts as infinite.
pub fn errors(input: &State<f64>, got: &State<f64>, expected: &State<f64>) -> Array2<(f64, &'static str)> {
    let mut worst = expected.rain.mapv(|_| (0.0, ""));
    let [input, got, expected] = [input, got, expected].map(Fields::from);
    let tolerances = Tolerances::new(&input, &expected, 0.0);
    for field in answers(input.scheme()) {
        let errors = (&got[field] - &expected[field]).abs() / tolerances.of(field).unwrap();
        for ((j, _, i), &error) in errors.indexed_iter() {
            let error = if error.is_nan() { f64::INFINITY } else { error };
            if error > worst[[j, i]].0 {
                worst[[j, i]] = (error, field.name());
            }
        }
    }
    worst
}
