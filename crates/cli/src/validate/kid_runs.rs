//! KiD's cases, against the answers of that driver.

use anyhow::Result;
use serde_json::{Value, json};
use wsm5::{Backend, Scheme, Wsm5};
use wsm5_experiment::kid::{Case, Figure};

use crate::files::Settings;
use crate::flags::{Hardware, Precision};
use crate::print::say;
use crate::tables::{self, verdict};

/// One of KiD's cases, run with one scheme and precision.
pub struct KidRun {
    case: Case,
    scheme: Scheme,
    precision: Precision,
    figures: Vec<Figure>,
}

impl KidRun {
    /// Runs it on one thread of the CPU, unless the GPU is demanded.
    pub fn check(case: Case, scheme: Scheme, precision: Precision, hardware: &Hardware) -> Result<Self> {
        let mut options = hardware.options(&Settings { scheme, ..case.settings() });
        options.backend = if options.backend == Backend::Gpu { Backend::Gpu } else { Backend::Cpu };
        options.threads = 1;
        Ok(Self { case, scheme, precision, figures: case.check(&Wsm5::new(options)?, precision)? })
    }

    pub fn passes(&self) -> bool {
        self.figures.iter().all(Figure::passes)
    }

    pub fn json(&self) -> Value {
        let figures = self.figures.iter().map(|figure| {
            let Figure { name, found, expected, share_of_tolerance, .. } = figure;
            json!({
                "figure": name, "found": found, "expected": expected, "share_of_tolerance": share_of_tolerance,
                "pass": figure.passes(),
            })
        });
        json!({
            "case": self.case.name(), "scheme": self.scheme.name(), "precision": self.precision.to_string(),
            "figures": figures.collect::<Value>(), "pass": self.passes(),
        })
    }

    /// The report's row, which shows the figure that is nearest to failing.
    fn row(&self) -> Option<Vec<String>> {
        let worst = self.figures.iter().max_by_key(|figure| figure.share_of_tolerance.abs().to_bits())?;
        Some(vec![
            self.case.to_string(),
            self.scheme.to_string(),
            self.precision.to_string(),
            worst.name.clone(),
            format!("{:.4e}", worst.found),
            format!("{:.4e}", worst.expected),
            format!("{:.2}", worst.share_of_tolerance),
            verdict(self.passes()).to_owned(),
        ])
    }
}

pub fn print(runs: &[KidRun]) -> Result<()> {
    if runs.is_empty() {
        return Ok(());
    }
    let header = ["case", "scheme", "precision", "worst figure", "found", "KiD's", "share of tolerance", "result"];
    say!("Columns in an updraft:\n\n{}\n", tables::markdown(&header, runs.iter().filter_map(KidRun::row)))
}
