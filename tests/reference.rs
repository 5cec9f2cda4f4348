//! The library gives WRF's answers.

mod common;

use common::pass_rule::{Comparison, DIAGNOSTICS, ONE_MINOR_STEP, Part, TIGHT, answers, diagnostic_passes};
use common::{CASES, case, cpu, expected, stepped, stepped_in_full};
use wsm5::{Edition, Fields, Float, Scheme, State, Wsm5};

fn fields<T: Float>(state: &State<T>) -> Fields<f64> {
    Fields::from(state).cast()
}

/// Checks every case in both editions by the rule for its time step.
fn assert_cases_pass<T: Float>(rule_for: impl Fn(f64) -> Comparison) {
    for &edition in Edition::ALL {
        let wsm5 = Wsm5::new(cpu(edition)).unwrap();
        for name in CASES {
            let ((input, dt), wrf) = (case::<T>(name), expected(name, edition));
            let (before, got, expected) = (&fields(&input), &fields(&stepped(&wsm5, &input, dt)), &fields(&wrf.state));
            let mut rule = rule_for(dt);
            rule.add(&Part { before, got, expected, delt: dt, steady: &wrf.steady, corner: [0, 0] });
            let shares =
                rule.fields.iter().filter_map(|field| Some((field.share_of_tolerance?, field.quantity.name())));
            let worst = shares.max_by(|a, b| a.0.total_cmp(&b.0));
            println!("{name} {edition} {}: {} of {} fail; worst {worst:.2?}", T::NAME, rule.failed, rule.steady);
            assert!(rule.passes(), "{name} {edition}: {rule:#?}");
        }
    }
}

#[test]
fn single_precision_meets_the_pass_rule() {
    assert_cases_pass::<f32>(|_| Comparison::new(answers(Scheme::Wsm5)));
}

#[test]
fn double_precision_meets_it_ten_thousand_times_tighter_in_one_minor_step() {
    assert_cases_pass::<f64>(|dt| {
        if dt < ONE_MINOR_STEP {
            Comparison::strict(answers(Scheme::Wsm5), TIGHT)
        } else {
            Comparison::new(answers(Scheme::Wsm5))
        }
    });
}

fn assert_diagnostics_pass<T: Float>() {
    let wsm5 = Wsm5::new(cpu(Edition::Wrf4)).unwrap();
    for name in CASES {
        let wrf = expected(name, Edition::Wrf4);
        let got = stepped_in_full(&wsm5, &wrf.state.cast::<T>(), 0.0);
        for (n, field) in DIAGNOSTICS.into_iter().enumerate() {
            assert!(
                diagnostic_passes(field, &got.diagnostics[n], &wrf.diagnostics[n]),
                "{name} {}: {field:?}",
                T::NAME
            );
        }
    }
}

#[test]
fn radii_and_reflectivity_are_wrfs() {
    assert_diagnostics_pass::<f64>();
    assert_diagnostics_pass::<f32>();
}
