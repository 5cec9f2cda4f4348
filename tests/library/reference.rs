//! The library gives WRF's answers.

use wsm5::{Field, Float, Scheme, Wsm5};

use crate::common::pass_rule::{
    Comparison, DIAGNOSTICS, ONE_MINOR_STEP, PRODUCTION, Part, TIGHT, answers, diagnostic_passes,
};
use crate::common::{asking, case, cases, expected, in_full, stepped};

/// Each case with each of the answers that WRF has given to it.
fn all_answers() -> impl Iterator<Item = (&'static str, &'static str)> {
    let (wsm5, wsm6) = (cases(Scheme::Wsm5), cases(Scheme::Wsm6));
    let (tuned, hail): (&[_], &[_]) = (&["sweep", "harsh", "mixed"], &["harsh6", "mixed6"]);
    let groups = [(wsm5, "wrf4"), (wsm5, "wrf3.0"), (tuned, "tuned"), (wsm6, "wsm6"), (hail, "hail")];
    groups.into_iter().flat_map(|(names, answer)| names.iter().map(move |&name| (name, answer)))
}

/// Checks every answer by the rule for its time step.
fn assert_cases_pass<T: Float>(rule_for: impl Fn(&[Field], f64) -> Comparison) {
    for (name, answer) in all_answers() {
        let ((input, delt), wrf) = (case::<T>(name), expected(name, answer));
        let production: Vec<_> = PRODUCTION.into_iter().filter(|&field| wrf.fields.get(field).is_some()).collect();
        let got = &stepped(&Wsm5::new(wrf.options).unwrap(), &asking(&input, &production, &[]), delt).cast();
        let mut rule = rule_for(&answers(input.scheme()).chain(production).collect::<Vec<_>>(), delt);
        rule.add(&Part {
            before: &input.cast(),
            got,
            expected: &wrf.fields,
            delt,
            steady: &wrf.steady,
            corner: [0, 0],
        });
        let shares = rule.fields.iter().filter_map(|field| Some((field.share_of_tolerance?, field.quantity.name())));
        let worst = shares.max_by(|a, b| a.0.total_cmp(&b.0));
        println!("{name} {answer} {}: {} of {} fail; worst {worst:.2?}", T::NAME, rule.failed, rule.steady);
        assert!(rule.passes(), "{name} {answer}: {rule:#?}");
    }
}

#[test]
fn single_precision_meets_the_pass_rule() {
    assert_cases_pass::<f32>(|fields, _| Comparison::new(fields.iter().copied()));
}

#[test]
fn double_precision_meets_it_ten_thousand_times_tighter_in_one_minor_step() {
    assert_cases_pass::<f64>(|fields, dt| {
        let fields = fields.iter().copied();
        if dt < ONE_MINOR_STEP { Comparison::strict(fields, TIGHT) } else { Comparison::new(fields) }
    });
}

fn assert_diagnostics_pass<T: Float>() {
    for (name, answer) in all_answers().filter(|(_, answer)| !["wrf3.0", "tuned"].contains(answer)) {
        let wrf = expected(name, answer);
        let got = stepped(&Wsm5::new(wrf.options).unwrap(), &in_full(&wrf.fields.cast::<T>()), 0.0);
        for field in DIAGNOSTICS {
            assert!(
                diagnostic_passes(field, &got[field], &wrf.fields[field]),
                "{name} {answer} {}: {field:?}",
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
