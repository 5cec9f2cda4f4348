//! What `validate` prints.

use anyhow::Result;
use serde_json::{Value, json};
use wsm5::{Field, Simd};
use wsm5_reference::pass_rule::Comparison;

use super::backends::{self, Backends};
use super::check::Verdicts;
use super::kid_runs::{self, KidRun};
use crate::print::say;
use crate::tables::{self, verdict};

pub struct Report<'a> {
    pub outcomes: &'a [Verdicts],
    pub kid_runs: &'a [KidRun],
    pub backends: &'a Backends,
}

impl Report<'_> {
    fn verdicts(&self) -> impl Iterator<Item = bool> {
        self.outcomes.iter().map(Verdicts::passes).chain(self.kid_runs.iter().map(KidRun::passes))
    }

    pub fn passes(&self) -> bool {
        self.verdicts().all(|passes| passes)
    }

    pub fn print(&self) -> Result<()> {
        let Self { outcomes, kid_runs, backends } = *self;
        if !outcomes.is_empty() {
            print_cases(outcomes)?;
        }
        for precision in ["f32", "f64"] {
            print_fields(outcomes, precision)?;
        }
        kid_runs::print(kid_runs)?;
        for outcome in outcomes {
            for call in &outcome.unequal {
                say!("{}: not finite, or not the bits of the scalar code, on {call}", outcome.title())?;
            }
        }
        if outcomes.iter().any(|outcome| outcome.rule.is_none()) {
            say!(
                "NOT checked against WRF where no steady columns are shown: there are no expected results, built in or in \
             NAME.VARIANT.nc beside NAME.nc, and no --against."
            )?;
        }
        say!("Back ends checked: {}", backends.names().join(", "))?;
        for simd in backends::absent() {
            say!("{simd} was NOT checked: this processor lacks it")?;
        }
        match &backends.gpu {
            Ok(name) => say!("GPU: {name}"),
            Err(cause) => say!("The GPU was NOT checked: {cause}"),
        }?;
        let good = self.verdicts().filter(|&passes| passes).count();
        say!("{}: {good} of {} pass", verdict(self.passes()), self.verdicts().count())
    }

    pub fn json(&self) -> Value {
        let Self { outcomes, kid_runs, backends } = *self;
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
                "variant": outcome.variant,
                "scheme": outcome.settings.scheme.name(),
                "edition": outcome.settings.edition.name(),
                "parameters": outcome.settings.parameters.to_string(),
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
            "absent_backends": backends::absent().map(Simd::name).collect::<Value>(),
            "gpu": { "checked": backends.gpu.is_ok(), "name": backends.gpu.as_ref().ok(), "why_not": backends.gpu.as_ref().err() },
            "cases": cases.collect::<Value>(),
            "kid_cases": kid_runs.iter().map(KidRun::json).collect::<Value>(),
            "pass": self.passes(),
        })
    }
}

fn print_cases(outcomes: &[Verdicts]) -> Result<()> {
    let header = "case,variant,precision,steady columns,rule,tight rule,diagnostics,equal bits,checksum,result";
    let shown = |check: Option<bool>| check.map_or("-", verdict);
    let columns = |rule: &Comparison| format!("{} of {}", rule.steady - rule.failed, rule.steady);
    let row = |outcome: &Verdicts| {
        let cells = [
            &outcome.case,
            outcome.variant,
            outcome.precision,
            &outcome.rule.as_ref().map_or("-".to_owned(), columns),
            shown(outcome.rule_passes()),
            shown(outcome.tight_rule_passes()),
            shown(outcome.diagnostics_pass),
            verdict(outcome.unequal.is_empty()),
            shown(outcome.checksum_as_stored),
            verdict(outcome.passes()),
        ];
        cells.map(str::to_owned).to_vec()
    };
    say!("{}\n", tables::markdown(&header.split(',').collect::<Vec<_>>(), outcomes.iter().map(row)))
}

/// Each field in the case where it fails, or else where it comes nearest to failing.
fn print_fields(outcomes: &[Verdicts], precision: &str) -> Result<()> {
    let worst = |&field: &Field| {
        let judged = outcomes.iter().filter(|outcome| outcome.precision == precision).filter_map(|outcome| {
            let rule = outcome.rule.as_ref()?;
            let difference = rule.fields.iter().find(|difference| difference.quantity == field.into())?;
            Some((outcome, difference, rule.field_passes(difference)))
        });
        let (outcome, difference, passes) =
            judged.max_by_key(|(_, field, passes)| (!passes, field.share_of_tolerance.unwrap_or(0.0).to_bits()))?;
        let ending = vec![verdict(passes).to_owned(), format!("{} {}", outcome.case, outcome.variant)];
        Some([tables::difference_cells(difference), ending].concat())
    };
    let rows: Vec<_> = Field::ALL.iter().filter_map(worst).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let table = tables::markdown(&[&tables::DIFFERENCE_HEADER[..], &["result", "case"]].concat(), rows);
    say!("Differences from the expected results in {precision}, each field in its worst case:\n\n{table}\n")
}
