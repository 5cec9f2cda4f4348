//! `wsm5 run`: takes an input through the library's run, slab by slab, and writes the result.

mod args;
mod input;
mod job;
mod output;
mod summary;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;
use netcdf::NcTypeDescriptor;
use wsm5::{Float, Wsm5};
use wsm5_experiment::{Run, Summary};

pub use self::args::Args;
use self::input::{Input, Origin};
use self::job::Job;
use self::output::OutputFile;
use crate::files::Staged;
use crate::flags::Precision;
use crate::plot;
use crate::print::{self, say};
use crate::window::Window;

/// A type to compute in and to store.
trait Stored: Float + NcTypeDescriptor {}
impl<T: Float + NcTypeDescriptor> Stored for T {}

pub fn main(args: &Args) -> Result<()> {
    let origin = Origin::open(args)?;
    let input = Input::new(&origin, args)?;
    let job = Job::new(args, &input)?;
    let mut in_use: Vec<_> = args.input.iter().map(PathBuf::as_path).collect();
    let staged = Staged::new(&args.output, &in_use)?;
    in_use.push(&args.output);
    let canvas = args.plot.as_ref().map(|picture| Staged::new(&picture.path, &in_use)).transpose()?;
    let handle = Wsm5::new(args.hardware.options(&input.settings))?;
    job.announce(args);

    let precision = args.precision.unwrap_or(input.precision()?);
    let execute = if precision == Precision::F32 { execute::<f32> } else { execute::<f64> };
    let summary = execute(&job, &handle, &staged, args.memory)?;
    staged.commit()?;
    input.source().inspect(|source| source.conclude());

    // The picture comes first, so that it does not depend on anyone reading the summary.
    let drawn = args
        .plot
        .as_ref()
        .zip(canvas)
        .map(|(picture, canvas)| plot::write(&args.output, None, picture, canvas).map(|()| picture.path.display()));
    summary::print(&summary, &job, precision, &handle)?;
    say!("Wrote {}", args.output.display())?;
    drawn.transpose()?.map_or(Ok(()), |picture| say!("Wrote {picture}"))
}

/// Columns are independent, so each slab goes through all the steps before the next is read.
fn execute<T: Stored>(job: &Job, handle: &Wsm5, staged: &Staged, megabytes: u32) -> Result<Summary> {
    let mut output = OutputFile::create(staged, job, job.sample_of_updraft::<T>()?.as_ref())?;
    let progress = print::progress(job.window.shape(1).columns() as u64 * (u64::from(job.plan.steps) + 1));
    let mut summary = Summary::default();
    for slab in job.window.slabs(job.columns_in::<T>(megabytes, output.updraft_times)) {
        summary.merge(&run_slab::<T>(job, &slab, handle, &mut output, &progress)?, [slab.i.start, slab.j.start]);
    }
    output.close().map(|()| summary)
}

fn run_slab<T: Stored>(
    job: &Job,
    slab: &Window,
    handle: &Wsm5,
    output: &mut OutputFile,
    progress: &ProgressBar,
) -> Result<Summary> {
    let (fields, updraft) = (job.input.read::<T>(slab)?, job.updraft(slab)?);
    output.put_fixed(slab, updraft.as_ref())?;
    let mut run = Run::new(handle, &job.plan, fields, updraft).map_err(|error| job.input.blame(error, slab))?;
    loop {
        if let Some(warning) = handle.take_warning() {
            print::warning(warning);
        }
        run.outputs().try_for_each(|values| output.put(slab, values))?;
        progress.inc(slab.shape(1).columns() as u64);
        if run.is_finished() {
            return Ok(run.summary());
        }
        if let Err(error) = run.step() {
            let (error, step) = (job.input.blame(error, slab), run.steps_taken() + 1);
            // After the first step it is the run that failed, not the input.
            return Err(if step > 1 { anyhow!("at step {step}: {error:#}") } else { error });
        }
    }
}
