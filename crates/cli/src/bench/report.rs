//! What `bench` prints.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use wsm5::Field;

use super::outputs::Outputs;
use crate::files::Settings;
use crate::print::say;
use crate::tables;
use crate::window::Shape;

/// One thing that was timed.
pub struct Timing {
    /// Its name in the JSON.
    kind: &'static str,
    label: String,
    threads: Option<usize>,
    pub times: Vec<Duration>,
}

impl Timing {
    pub fn new(kind: &'static str, label: String, threads: Option<usize>) -> Self {
        Self { kind, label, threads, times: Vec::new() }
    }

    /// The median and the shortest time, s.
    fn median_and_best(&self) -> (f64, f64) {
        let mut times = self.times.clone();
        times.sort();
        let median = (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2;
        (median.as_secs_f64(), times[0].as_secs_f64())
    }

    /// The kind of row that this one cannot beat.
    fn floor(&self) -> Option<&'static str> {
        match self.kind {
            "cpu" => Some("cpu_floor"),
            "gpu_kernels" => Some("gpu_floor"),
            "gpu_call" | "gpu_call_pinned" => Some("gpu_copies"),
            _ => None,
        }
    }
}

pub struct Timings {
    pub case: String,
    /// The share of the rows that were cleared.
    pub clear: f64,
    pub shape: Shape,
    pub settings: Settings,
    pub outputs: Outputs,
    pub precision: &'static str,
    pub repeats: usize,
    pub rows: Vec<Timing>,
}

/// A row's figures. The ratios are of medians.
struct Figures {
    median_ms: f64,
    best_ms: f64,
    ns_per_cell: f64,
    over_floor: Option<f64>,
    /// Over the same call without the optional outputs.
    over_plain: Option<f64>,
    speed_up: Option<f64>,
}

impl Timings {
    fn figures(&self, row: &Timing) -> Figures {
        let median_of = |kind: &str| {
            let alike =
                |other: &&Timing| other.kind == kind && other.threads.is_none_or(|count| Some(count) == row.threads);
            self.rows.iter().find(alike).map(|other| other.median_and_best().0)
        };
        let (median, best) = row.median_and_best();
        let is_a_floor = self.rows.iter().any(|other| other.floor() == Some(row.kind));
        Figures {
            median_ms: 1e3 * median,
            best_ms: 1e3 * best,
            ns_per_cell: 1e9 * median / self.shape.cells() as f64,
            over_floor: row.floor().and_then(median_of).map(|floor| median / floor),
            over_plain: median_of(&format!("{}_plain", row.kind)).map(|plain| median / plain),
            speed_up: median_of("against").filter(|_| !is_a_floor).map(|against| against / median),
        }
    }

    pub fn print(&self) -> Result<()> {
        let Self { case, shape, settings, outputs, precision, repeats, .. } = self;
        let with = if outputs.is_empty() { String::new() } else { format!(", with {outputs}") };
        say!("{case}: {shape}; {}, {precision}{with}; {repeats} calls each\n", settings.describe(1))?;

        let header = ["", "median, ms", "best, ms", "ns a cell", "over its floor", "speed-up", "over without"];
        let shown = header.len() - usize::from(outputs.is_empty());
        let ratio = |ratio: Option<f64>| ratio.map_or(String::new(), |ratio| format!("{ratio:.2}×"));
        let rows = self.rows.iter().map(|row| {
            let Figures { median_ms, best_ms, ns_per_cell, over_floor, over_plain, speed_up } = self.figures(row);
            let best = if row.times.len() == self.repeats { format!("{best_ms:.3}") } else { String::new() };
            let (median, per_cell) = (format!("{median_ms:.3}"), format!("{ns_per_cell:.3}"));
            [row.label.clone(), median, best, per_cell, ratio(over_floor), ratio(speed_up), ratio(over_plain)][..shown]
                .to_vec()
        });
        let mut table = tables::markdown(&header[..shown], rows);
        table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(comfy_table::CellAlignment::Right));
        say!("{table}\n")
    }

    pub fn json(&self) -> Value {
        let rows = self.rows.iter().map(|row| {
            let Figures { median_ms, best_ms, ns_per_cell, over_floor, over_plain, speed_up } = self.figures(row);
            json!({
                "kind": row.kind, "label": row.label.trim(), "threads": row.threads, "median_ms": median_ms,
                "best_ms": (row.times.len() == self.repeats).then_some(best_ms),
                "ns_per_cell": ns_per_cell, "over_floor": over_floor, "over_plain": over_plain, "speed_up": speed_up,
            })
        });
        json!({
            "case": self.case, "ni": self.shape.width, "nj": self.shape.rows, "levels": self.shape.levels,
            "edition": self.settings.edition.name(), "conserve": self.settings.conserve, "precision": self.precision,
            "scheme": self.settings.scheme.name(), "parameters": self.settings.parameters.to_string(),
            "radii": self.outputs.has(Field::ReCloud), "reflectivity": self.outputs.has(Field::Refl10cm),
            "rates": self.outputs.rates.iter().map(|rate| rate.name()).collect::<Value>(),
            "clear": self.clear, "dt": self.settings.delt, "repeats": self.repeats, "rows": rows.collect::<Value>(),
        })
    }
}
