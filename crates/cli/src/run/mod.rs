//! `wsm5 run`: gives the driver an input, writes what comes of it, and prints a summary.

mod args;
mod input;
mod output;
mod summary;

use std::path::PathBuf;

use anyhow::Result;

pub use self::args::Args;
use self::input::{Input, Opened};
use self::output::OutputFile;
use crate::files::Staged;
use crate::plot;
use crate::print::{self, say};

pub fn main(args: &Args) -> Result<()> {
    let opened = Opened::new(args)?;
    let mut input = Input::new(&opened, args)?;
    let window = input.window(args)?;
    let job = input.job(args, &window)?;
    let mut in_use: Vec<_> = args.input.iter().map(PathBuf::as_path).collect();
    let staged = Staged::new(&args.output, &in_use)?;
    in_use.push(&args.output);
    let canvas = args.plot.as_ref().map(|picture| Staged::new(&picture.path, &in_use)).transpose()?;
    print::notes(&input.name, &job.notes);

    let (options, bytes) = (args.hardware.options(&job.plan.settings), args.memory as usize * 1_000_000);
    let mut output = OutputFile::create(&staged, &input, &job, &window, bytes)?;
    let bar = print::progress(window.shape(1).columns() as u64 * u64::from(job.plan.steps));
    let outcome = job.run_in_order(options, (&window, bytes), input.arrays(), &mut output, &|steps| {
        bar.inc(steps);
        true
    });
    drop(bar);
    let outcome = outcome.map_err(|failure| input.explain(failure))?;
    output.close(&outcome.notes)?;
    staged.commit()?;
    print::notes(&input.name, &outcome.notes);

    // The picture comes first, so that it does not depend on anyone reading the summary.
    let drawn = args
        .plot
        .as_ref()
        .zip(canvas)
        .map(|(picture, canvas)| plot::write(&args.output, None, picture, canvas).map(|()| picture.path.display()));
    summary::print(&outcome.summary, &job, &input, &window, args, options.threads)?;
    say!("Wrote {}", args.output.display())?;
    drawn.transpose()?.map_or(Ok(()), |picture| say!("Wrote {picture}"))
}
