//! The library gives WRF's answers.

mod common;

use common::{CASES, case, cpu, expected, pass_rule, stepped, stepped_in_full};
use wsm5::{Edition, Float, Wsm5};

/// Checks the pass rule on every case, and gives each case's errors in its steady columns.
fn steady_errors<T: Float>(edition: Edition) -> Vec<(&'static str, Vec<(f64, &'static str)>)> {
    let wsm5 = Wsm5::new(cpu(edition)).unwrap();
    let check = |name| {
        let ((input, dt), wrf) = (case::<T>(name), expected(name, edition));
        let got = stepped(&wsm5, &input, dt).cast::<f64>();
        let errors = pass_rule::errors(&input.cast(), &got, &wrf.state);
        assert!(errors.iter().all(|error| error.0.is_finite()), "{name}");
        approx::assert_relative_eq!(got.rainncv.sum(), wrf.state.rainncv.sum(), max_relative = 1e-3);

        let steady: Vec<_> =
            errors.into_iter().zip(wrf.steady).filter(|column| column.1).map(|column| column.0).collect();
        let failing: Vec<_> = steady.iter().filter(|error| error.0 > 1.0).collect();
        let worst = steady.iter().max_by(|a, b| a.0.total_cmp(&b.0));
        println!("{name} {edition} {}: {} of {} fail; worst {worst:.2?}", T::NAME, failing.len(), steady.len());
        assert!(failing.len() * 100 <= steady.len(), "{name}: {failing:?}");
        (name, steady)
    };
    CASES.into_iter().map(check).collect()
}

#[test]
fn single_precision_meets_the_pass_rule() {
    for &edition in Edition::ALL {
        steady_errors::<f32>(edition);
    }
}

#[test]
fn double_precision_meets_it_ten_thousand_times_tighter_in_one_minor_step() {
    for &edition in Edition::ALL {
        for (name, errors) in
            steady_errors::<f64>(edition).into_iter().filter(|case| !["long", "winter"].contains(&case.0))
        {
            let failing: Vec<_> = errors.iter().filter(|error| error.0 > 1e-4).collect();
            assert!(failing.is_empty(), "{name} {edition}: {failing:?}");
        }
    }
}

/// The share of cells, in the worst case and field, whose diagnostics are outside the tolerances.
fn share_of_wrong_diagnostics<T: Float>(relative: f64, decibels: f64) -> f64 {
    let wsm5 = Wsm5::new(cpu(Edition::Wrf4)).unwrap();
    let mut worst: f64 = 0.0;
    for name in CASES {
        let wrf = expected(name, Edition::Wrf4);
        let got = stepped_in_full(&wsm5, &wrf.state.cast::<T>(), 0.0);
        assert_eq!(wrf.diagnostics.len(), 4);
        for (n, (got, wanted)) in got.diagnostics.iter().zip(&wrf.diagnostics).enumerate() {
            let close =
                |&(&got, &x): &(&T, &f64)| (got.into() - x).abs() <= if n < 3 { relative * x } else { decibels };
            worst = worst.max(1.0 - got.iter().zip(wanted).filter(close).count() as f64 / got.len() as f64);
        }
    }
    worst
}

#[test]
fn radii_and_reflectivity_are_wrfs() {
    assert_eq!(share_of_wrong_diagnostics::<f64>(1e-6, 1e-4), 0.0);
    assert!(share_of_wrong_diagnostics::<f32>(1e-4, 0.01) <= 0.001);
}
