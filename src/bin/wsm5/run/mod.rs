//! `wsm5 run`: steps a file, slab by slab, and writes the result.

mod budget;
mod output;
mod quantities;
mod slab;
mod summary;

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use netcdf::NcTypeDescriptor;
use wsm5::{Float, Rate, Wsm5};

use self::{output::Output, summary::Summary};
use crate::{
    builtin::Builtin,
    files::{Dataset, Settings, Source, Staged, TimeChoice},
    flags::{self, Hardware, Precision},
    plot::{self, Picture},
    refusal::refuse,
    window::Window,
};

/// The most times that a history may have.
const MAX_RECORDS: u32 = 100_000;

/// A single column's history has at most about this many times, unless `--history` says otherwise.
const COLUMN_RECORDS: u32 = 500;

#[derive(clap::Args)]
#[command(after_help = "Indices count from 0: i from the west, j from the south. WRF's own i and j are one higher.")]
pub struct Args {
    /// A wrfout, wrfinput or wrfrst file, or a case file [default: the built-in storm]
    #[arg(value_name = "IN.nc")]
    input: Option<PathBuf>,
    /// The netCDF file to write; it can be the input of another run
    #[arg(short, long, value_name = "OUT.nc")]
    output: PathBuf,
    /// A built-in case instead of a file
    #[arg(long, value_name = "NAME", value_parser = Builtin::parser(), ignore_case = true, conflicts_with = "input")]
    case: Option<&'static Builtin>,
    /// Which time of the file: an index counted from 0, `last`, or a stamp such as 2005-08-28_15:00:00 [default: 0]
    #[arg(long)]
    time: Option<TimeChoice>,
    /// Only this column, counted from 0
    #[arg(long, value_name = "I,J", value_parser = Window::column, allow_hyphen_values = true)]
    column: Option<Window>,
    /// Only these columns, counted from 0, with both ends included
    #[arg(long, value_name = "I0:I1,J0:J1", value_parser = Window::rectangle, allow_hyphen_values = true,
          conflicts_with = "column")]
    window: Option<Window>,
    /// Number of steps; 0 only converts the input and adds the diagnostics
    #[arg(long, value_name = "N", default_value_t = 1)]
    steps: u32,
    /// Time step in seconds [default: the file's]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds, allow_hyphen_values = true)]
    dt: Option<f64>,
    /// Keep a history, at every Nth step [default: none; for a single column, up to 500 times]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    history: Option<u32>,
    /// Write the rate of every process, the fall fluxes and the latent heating
    #[arg(long)]
    rates: bool,
    /// Also draw the run, to NAME.png or NAME.svg; for a single column this implies --rates
    #[arg(long, value_name = "FILE")]
    plot: Option<Picture>,
    #[command(flatten)]
    physics: flags::Physics,
    /// [default: that of a file that wsm5 wrote, or else f32]
    #[arg(long, ignore_case = true)]
    precision: Option<Precision>,
    /// About how much memory a slab of rows may take
    #[arg(long, value_name = "MB", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    memory: u32,
    #[command(flatten)]
    hardware: Hardware,
}

/// A type to compute in and to store.
trait Stored: Float + NcTypeDescriptor {}
impl<T: Float + NcTypeDescriptor> Stored for T {}

/// What to do, with every default settled.
struct Plan<'a> {
    source: &'a Source<'a>,
    window: Window,
    settings: Settings,
    steps: u32,
    /// The steps after which the history is written, from 0 to the last; or none.
    records: Vec<u32>,
    rates: bool,
}

pub fn main(args: &Args) -> Result<()> {
    let file = match &args.input {
        Some(path) => Dataset::open(path)?,
        None => args.case.unwrap_or(Builtin::storm(None)).input()?,
    };
    let source = Source::new(&file, args.time.as_ref(), Some(wsm5::Scheme::Wsm5))?;
    let plan = Plan::new(args, &source)?;
    let mut in_use: Vec<_> = args.input.iter().map(PathBuf::as_path).collect();
    let staged = Staged::new(&args.output, &in_use)?;
    in_use.push(&args.output);
    let picture = args.plot.as_ref().map(|picture| Staged::new(&picture.path, &in_use)).transpose()?;
    let handle = Wsm5::new(args.hardware.options(&plan.settings))?;
    source.announce();

    let precision = args.precision.unwrap_or(source.precision()?);
    let execute = if precision == Precision::F32 { execute::<f32> } else { execute::<f64> };
    let summary = execute(&plan, &handle, &staged, args.memory)?;
    staged.commit()?;
    source.conclude();
    summary.print(&plan, precision, &handle);
    println!("Wrote {}", args.output.display());
    args.plot.as_ref().zip(picture).map_or(Ok(()), |(picture, staged)| plot::write(&args.output, None, picture, staged))
}

impl<'a> Plan<'a> {
    fn new(args: &Args, source: &'a Source<'a>) -> Result<Self> {
        let window = args.column.clone().or(args.window.clone()).unwrap_or(source.shape.window());
        if let Some(misfit) = window.misfit(source.shape) {
            return Err(source.file.refusal(misfit));
        }
        let settings = source.settings(&args.physics.choices(args.dt))?;

        let steps = args.steps;
        let single = window.shape(1).columns() == 1;
        let records = match args.history.or(single.then(|| steps.div_ceil(COLUMN_RECORDS).max(1))) {
            None => Vec::new(),
            Some(interval) if steps.div_ceil(interval) >= MAX_RECORDS => {
                refuse!("a history may have {MAX_RECORDS} times; give a larger interval with --history")
            }
            Some(interval) => (0..steps).step_by(interval as usize).chain([steps]).collect(),
        };
        Ok(Self { source, window, settings, steps, records, rates: args.rates || (single && args.plot.is_some()) })
    }

    /// The length of the run, s.
    fn duration(&self) -> f64 {
        f64::from(self.steps) * self.settings.delt
    }
}

fn execute<T: Stored>(plan: &Plan, handle: &Wsm5, staged: &Staged, megabytes: u32) -> Result<Summary> {
    let mut output = Output::create::<T>(staged, plan)?;

    // The state and the diagnostics; the reader's arrays in f64; each rate with its two sums.
    let rates = if plan.rates { Rate::COUNT } else { 0 };
    let cell_bytes = 14 * size_of::<T>() + 64 + rates * (size_of::<T>() + 16);
    let levels = plan.source.shape.levels;
    let slab_columns = megabytes as usize * 1_000_000 / (cell_bytes * (levels + 1));

    let work = plan.window.shape(levels).columns() as u64 * u64::from(plan.steps.max(1));
    let progress = crate::print::progress(work);
    let mut summary = Summary::default();
    for window in plan.window.slabs(slab_columns) {
        slab::run::<T>(plan, &window, handle, &mut output, &mut summary, &progress)?;
    }
    output.close()?;
    Ok(summary)
}
