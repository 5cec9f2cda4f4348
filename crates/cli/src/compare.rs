//! `wsm5 compare`: the differences between two files, by field.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wsm5_experiment::driver::elapsed;
use wsm5_experiment::input::{Choices, Settings};
use wsm5_reference::pass_rule::{Comparison, Difference, Part, Quantity};

use crate::files::{Dataset, PIECE_CELLS, Results, TimeChoice};
use crate::print::{self, say};
use crate::refusal::refuse;
use crate::tables;

#[derive(clap::Args)]
pub struct Args {
    /// The file to judge: a run's output, a case file or a WRF file
    #[arg(value_name = "A.nc")]
    got: PathBuf,
    /// The file to judge it by, whose values set the tolerances
    #[arg(value_name = "B.nc")]
    expected: PathBuf,
    /// Pass only if the fields have equal bits
    #[arg(long)]
    exact: bool,
    /// Which time of a WRF file: an index counted from 0, `last`, or a time stamp [default: 0]
    #[arg(long)]
    time: Option<TimeChoice>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<bool> {
    let files = [Dataset::open(&args.got)?, Dataset::open(&args.expected)?];
    let [a, b] = [Results::new(&files[0], args.time.as_ref())?, Results::new(&files[1], args.time.as_ref())?];
    if a.shape != b.shape {
        refuse!("mismatched shapes: {} has {}, but {} has {}", files[0].name, a.shape, files[1].name, b.shape);
    }
    let runs = files.each_ref().map(Run::of);
    let comparison = compare(&a, &b)?;
    warn_of_other_columns(&a, &b);
    if let [Some(one), Some(other)] = &runs
        && (one.duration - other.duration).abs() > 1e-9 * one.duration
    {
        let [a, b] = [(&files[0], one), (&files[1], other)]
            .map(|(file, run)| format!("{} {} s", file.name, run.duration as f32));
        print::warning(format!("the runs cover different durations: {a}, {b}"));
    }
    let report = Report { results: [&a, &b], runs, comparison, exact: args.exact };
    if args.json { report.print_json() } else { report.print() }?;
    Ok(report.passes())
}

fn compare(a: &Results, b: &Results) -> Result<Comparison> {
    let shared: Vec<_> = a.quantities.iter().copied().filter(|each| b.quantities.contains(each)).collect();
    if shared.is_empty() {
        refuse!("{} and {} have no field in common", a.file.name, b.file.name);
    }
    // Only a file of expected results marks its steady columns, and only there may a few fail.
    let marked = [b, a].into_iter().find(|results| results.marks_steady_columns());
    let mut comparison =
        if marked.is_some() { Comparison::new(shared.clone()) } else { Comparison::strict(shared.clone(), 1.0) };
    let delt = b.file.number("delt").ok().flatten().unwrap_or(0.0);
    // The tolerances need all of B's fields, but none of its rates.
    let is_wanted = |each: &Quantity| {
        shared.contains(each) || matches!(each, Quantity::Field(field) if field.is_read() || !field.is_volume())
    };
    let wanted: Vec<_> = b.quantities.iter().copied().filter(is_wanted).collect();

    let progress = print::progress(a.shape.columns() as u64);
    for slab in a.shape.window().slabs(PIECE_CELLS / a.shape.levels) {
        let (got, expected) = (a.read(&slab, &shared)?, b.read(&slab, &wanted)?);
        let (steady, corner) = (marked.unwrap_or(b).steady_columns(&slab)?, [slab.i.start, slab.j.start]);
        let (rates, got, expected) = (Some([&got.rates, &expected.rates]), &got.fields, &expected.fields);
        comparison.add(&Part { before: got, got, expected, rates, delt, steady: &steady, corner });
        progress.inc(steady.len() as u64);
    }
    a.conclude();
    b.conclude();

    for Difference { at: [i, _, j], .. } in &mut comparison.fields {
        let own = |axis, n| a.own_index(axis, n).or_else(|| b.own_index(axis, n)).unwrap_or(n);
        (*i, *j) = (own("i", *i), own("j", *j));
    }
    Ok(comparison)
}

/// Two windows of the same size may have been cut from different places.
fn warn_of_other_columns(a: &Results, b: &Results) {
    let corner = |results: &Results| results.own_index("i", 0).zip(results.own_index("j", 0));
    if let Some((one, other)) = corner(a).zip(corner(b)).filter(|(one, other)| one != other) {
        let (a, b) = (&a.file.name, &b.file.name);
        print::warning(format!("{a} starts at (i, j) = {one:?}, but {b} at {other:?}; places are those of {a}"));
    }
}

/// How a file was made, if `wsm5 run` made it.
struct Run {
    /// Of all its legs, if it was continued, s.
    duration: f64,
    description: String,
}

impl Run {
    fn of(file: &Dataset) -> Option<Self> {
        let steps = file.number("steps").ok()??;
        let (header, notes) = (&file.header, &mut Vec::new());
        let parameters = Settings::parameter_text(header, notes).ok()?.parse().ok()?;
        let settings = Settings::read(header, parameters, &Choices::default(), notes).ok()?;
        let duration = elapsed(&header.attributes)?;
        let earlier = (duration - steps * settings.delt) as f32;
        let earlier = if earlier > 1e-9 * duration as f32 {
            format!(", after {earlier} s of earlier runs")
        } else {
            String::new()
        };
        Some(Self { duration, description: settings.describe(steps as u32) + &earlier })
    }
}

struct Report<'a> {
    results: [&'a Results<'a>; 2],
    runs: [Option<Run>; 2],
    comparison: Comparison,
    exact: bool,
}

impl Report<'_> {
    fn field_passes(&self, field: &Difference) -> bool {
        if self.exact { field.equal_bits } else { self.comparison.field_passes(field) }
    }

    fn passes(&self) -> bool {
        self.comparison.fields.iter().all(|field| self.field_passes(field)) && (self.exact || self.comparison.passes())
    }

    fn has_equal_bits(&self) -> bool {
        self.comparison.fields.iter().all(|field| field.equal_bits)
    }

    /// The names of what only A has, and of what only B has.
    fn unshared(&self) -> [Vec<&'static str>; 2] {
        let is_shared = |each: &Quantity| self.comparison.fields.iter().any(|field| field.quantity == *each);
        self.results
            .map(|file| file.quantities.iter().filter(|each| !is_shared(each)).map(|each| each.name()).collect())
    }

    fn print_json(&self) -> Result<()> {
        let Comparison { fields, columns, steady, failed, .. } = &self.comparison;
        let fields: Vec<_> =
            fields.iter().map(|field| tables::difference_json(field, self.field_passes(field))).collect();
        let ([a, b], [only_a, only_b]) = (self.results.map(|results| &results.file.name), self.unshared());
        let [duration_a, duration_b] = self.runs.each_ref().map(|run| run.as_ref().map(|run| run.duration));
        let report = json!({
            "a": a, "b": b, "fields": fields, "only_in_a": only_a, "only_in_b": only_b,
            "duration_a": duration_a, "duration_b": duration_b,
            "columns": columns, "steady_columns": steady, "failed_columns": failed,
            "equal_bits": self.has_equal_bits(), "pass": self.passes(),
        });
        say!("{report:#}")
    }

    fn print(&self) -> Result<()> {
        let rows = self.comparison.fields.iter().map(|field| {
            let judged = self.exact || field.equal_bits || !field.is_finite() || field.share_of_tolerance.is_some();
            let result = if judged { tables::verdict(self.field_passes(field)) } else { "not judged" };
            [tables::difference_cells(field), vec![result.to_owned()]].concat()
        });
        say!("{}\n", tables::markdown(&[&tables::DIFFERENCE_HEADER[..], &["result"]].concat(), rows))?;
        for (results, only) in self.results.iter().zip(self.unshared()).filter(|(_, only)| !only.is_empty()) {
            say!("Only in {}: {}", results.file.name, only.join(" "))?;
        }
        if let [Some(one), Some(other)] = &self.runs
            && one.description != other.description
        {
            let [a, b] = self.results.map(|results| &results.file.name);
            say!("The runs differ: {a} took {}; {b} took {}", one.description, other.description)?;
        }
        if !self.passes() && !self.exact {
            say!(
                "The tolerances allow only for rounding in one step, so any change of the settings is likely to fail."
            )?;
        }
        let is_marked = self.results.iter().any(|results| results.marks_steady_columns());
        let columns = if is_marked { "steady columns" } else { "columns" };
        let bits = if self.has_equal_bits() { "the bits are equal" } else { "the bits differ" };
        let (verdict, Comparison { failed, steady, .. }) = (tables::verdict(self.passes()), &self.comparison);
        say!("{verdict}: {} of {steady} {columns} are within the tolerances; {bits}", steady - failed)
    }
}
