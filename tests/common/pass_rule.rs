//! How far an answer is from WRF's, in units of the reference cases' tolerances.

use wsm5::State;
use wsm5::ndarray::{Array2, s};

/// Each column's largest error over its tolerance, and the field that has it. NaN counts as infinite.
pub fn errors(input: &State<f64>, got: &State<f64>, expected: &State<f64>) -> Array2<(f64, &'static str)> {
    Array2::from_shape_fn(expected.rain.dim(), |(j, i)| {
        let mut worst = (0.0, "");
        let mut judge = |name, got: f64, expected: f64, tolerance: f64| {
            let error = if got.is_finite() { (got - expected).abs() / tolerance } else { f64::INFINITY };
            if error > worst.0 {
                worst = (error, name);
            }
        };
        for (n, ((name, got), (_, wanted))) in got.volumes().into_iter().zip(expected.volumes()).take(6).enumerate() {
            let (before, after) = (input.volumes()[n].1.slice(s![j, .., i]), wanted.slice(s![j, .., i]));
            let largest = before.iter().chain(after).fold(0.0, |largest: f64, x| largest.max(x.abs()));
            for (k, &x) in after.indexed_iter() {
                let water: f64 = expected.volumes()[1..6].iter().map(|(_, q)| q[[j, k, i]].abs()).sum();
                let tolerance = match name {
                    "th" => 4e-6 * x,
                    "q" => 1e-9 + 3e-5 * water,
                    _ => 1e-9 + 3e-5 * water + 2e-4 * largest,
                };
                judge(name, got[[j, k, i]], x, tolerance);
            }
        }
        let fell = expected.rainncv[[j, i]];
        for ((name, got), (_, wanted)) in got.surfaces().into_iter().zip(expected.surfaces()) {
            let tolerance = match name {
                "sr" if fell > 1e-4 => 1e-3,
                "sr" => f64::INFINITY,
                _ => 1e-6 + 2e-4 * fell + 3e-7 * wanted[[j, i]],
            };
            judge(name, got[[j, i]], wanted[[j, i]], tolerance);
        }
        worst
    })
}
