//! What `validate` prints.

use serde_json::{Value, json};

use super::{backends::Backends, check::Outcome};
use crate::{
    pass_rule::{ANSWERS, Comparison},
    tables::{self, verdict},
};

pub fn print(outcomes: &[Outcome], backends: &Backends, passed: bool) {
    print_cases(outcomes);
    for precision in ["f32", "f64"] {
        print_fields(outcomes, precision);
    }
    for outcome in outcomes {
        let case = format!("{} {} {}", outcome.case, outcome.edition, outcome.precision);
        outcome
            .unequal
            .iter()
            .for_each(|call| println!("{case}: not finite, or not the bits of the scalar code, on {call}"));
    }
    if outcomes.iter().any(|outcome| outcome.rule.is_none()) {
        println!(
            "NOT checked against WRF where no steady columns are shown: there is no NAME.EDITION.nc beside NAME.nc, \
             and no --against."
        );
    }
    println!("Back ends checked: {}", backends.names().join(", "));
    match &backends.gpu {
        Ok(name) => println!("GPU: {name}"),
        Err(cause) => println!("The GPU was NOT checked: {cause}"),
    }
    let good = outcomes.iter().filter(|outcome| outcome.passes()).count();
    println!("{}: {good} of {} pass", verdict(passed), outcomes.len());
}

fn print_cases(outcomes: &[Outcome]) {
    let mut table = tables::table(&[
        "case",
        "edition",
        "precision",
        "steady columns",
        "rule",
        "tight rule",
        "diagnostics",
        "equal bits",
        "checksum",
        "result",
    ]);
    let shown = |check: Option<bool>| check.map_or("-", verdict);
    for outcome in outcomes {
        let columns = |rule: &Comparison| format!("{} of {}", rule.steady - rule.failed, rule.steady);
        table.add_row([
            &outcome.case,
            outcome.edition.name(),
            outcome.precision,
            &outcome.rule.as_ref().map_or("-".to_owned(), columns),
            shown(outcome.rule_passes()),
            shown(outcome.tight_rule_passes()),
            shown(outcome.diagnostics_pass),
            verdict(outcome.unequal.is_empty()),
            shown(outcome.checksum_as_stored),
            verdict(outcome.passes()),
        ]);
    }
    println!("{table}\n");
}

/// Each field in the case where it fails, or else where it comes nearest to failing.
fn print_fields(outcomes: &[Outcome], precision: &str) {
    let ruled = outcomes.iter().filter(|outcome| outcome.precision == precision);
    let ruled: Vec<_> = ruled.filter_map(|outcome| Some((outcome, outcome.rule.as_ref()?))).collect();
    let mut table = tables::table(&[&tables::DIFFERENCE_HEADER[..], &["result", "case"]].concat());
    for index in 0..ANSWERS.len() {
        let badness = |rule: &Comparison| {
            let field = &rule.fields[index];
            (!rule.field_passes(field), field.share_of_tolerance.unwrap_or(0.0).to_bits())
        };
        let Some((outcome, rule)) = ruled.iter().max_by_key(|(_, rule)| badness(rule)) else { return };
        let field = &rule.fields[index];
        let ending =
            vec![verdict(rule.field_passes(field)).to_owned(), format!("{} {}", outcome.case, outcome.edition)];
        table.add_row([tables::difference_cells(field), ending].concat());
    }
    println!("Differences from the expected results in {precision}, each field in its worst case:\n\n{table}\n");
}

pub fn json(outcomes: &[Outcome], backends: &Backends, passed: bool) -> Value {
    let rule = |rule: &Option<Comparison>, passed: Option<bool>| {
        rule.as_ref().map(|rule| {
            let fields: Vec<_> =
                rule.fields.iter().map(|field| tables::difference_json(field, rule.field_passes(field))).collect();
            json!({
                "columns": rule.columns, "steady_columns": rule.steady, "failed_columns": rule.failed,
                "fields": fields, "pass": passed,
            })
        })
    };
    let cases = outcomes.iter().map(|outcome| {
        json!({
            "case": outcome.case,
            "edition": outcome.edition.name(),
            "precision": outcome.precision,
            "rule": rule(&outcome.rule, outcome.rule_passes()),
            "tight_rule": rule(&outcome.tight_rule, outcome.tight_rule_passes()),
            "diagnostics_pass": outcome.diagnostics_pass,
            "equal_bits": outcome.unequal.is_empty(),
            "unequal": outcome.unequal,
            "checksum_as_stored": outcome.checksum_as_stored,
            "pass": outcome.passes(),
        })
    });
    json!({
        "version": wsm5::VERSION,
        "backends": backends.names(),
        "gpu": { "checked": backends.gpu.is_ok(), "name": backends.gpu.as_ref().ok(), "why_not": backends.gpu.as_ref().err() },
        "cases": cases.collect::<Value>(),
        "pass": passed,
    })
}
