//! `wsm5 compare`: the differences between two files, by field.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::{
    files::{Dataset, Results, TimeChoice, steady_columns},
    pass_rule::{Comparison, Difference, Part},
    refusal::refuse,
    tables,
};

/// Values of each file that are held at a time.
const SLAB_VALUES: usize = 12_000_000;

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
    let (shared, only_a): (Vec<_>, Vec<_>) = a.names.iter().partition(|name| b.names.contains(name));
    let only_b: Vec<_> = b.names.iter().copied().filter(|name| !a.names.contains(name)).collect();
    if shared.is_empty() {
        refuse!("{} and {} have no field in common", files[0].name, files[1].name);
    }

    // Only a file of expected results marks its steady columns, and only there may a few fail.
    let marks = b.steady.as_ref().or(a.steady.as_ref());
    let mut comparison = if marks.is_some() { Comparison::new(&shared) } else { Comparison::strict(&shared, 1.0) };
    for slab in a.shape.window().slabs(SLAB_VALUES / a.names.len().max(b.names.len()) / a.shape.levels) {
        let (got, expected) = (a.read(&slab)?, b.read(&slab)?);
        let steady = steady_columns(marks, &slab)?;
        let corner = [slab.i.start, slab.j.start];
        comparison.add(&Part { before: &got, got: &got, expected: &expected, steady: &steady, corner });
    }

    let passes = |field: &Difference| if args.exact { field.equal_bits } else { comparison.field_passes(field) };
    let passed = comparison.fields.iter().all(passes) && (args.exact || comparison.passes());
    let equal_bits = comparison.fields.iter().all(|field| field.equal_bits);
    if args.json {
        let fields: Vec<_> =
            comparison.fields.iter().map(|field| tables::difference_json(field, passes(field))).collect();
        let report = json!({
            "a": files[0].name, "b": files[1].name, "fields": fields, "only_in_a": only_a, "only_in_b": only_b,
            "columns": comparison.columns, "steady_columns": comparison.steady, "failed_columns": comparison.failed,
            "equal_bits": equal_bits, "pass": passed,
        });
        println!("{report:#}");
        return Ok(passed);
    }

    let mut table = tables::table(&[&tables::DIFFERENCE_HEADER[..], &["result"]].concat());
    for field in &comparison.fields {
        let judged = args.exact || field.equal_bits || !field.finite || field.share_of_tolerance.is_some();
        let result = if judged { tables::verdict(passes(field)) } else { "not judged" };
        table.add_row([tables::difference_cells(field), vec![result.to_owned()]].concat());
    }
    println!("{table}\n");
    for (file, only) in files.iter().zip([only_a, only_b]).filter(|(_, only)| !only.is_empty()) {
        println!("Only in {}: {}", file.name, only.join(" "));
    }
    let columns = if marks.is_some() { "steady columns" } else { "columns" };
    let bits = if equal_bits { "the bits are equal" } else { "the bits differ" };
    let Comparison { failed, steady, .. } = comparison;
    println!(
        "{}: {} of {steady} {columns} are within the tolerances; {bits}",
        tables::verdict(passed),
        steady - failed
    );
    Ok(passed)
}
