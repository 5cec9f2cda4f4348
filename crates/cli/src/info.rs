//! `wsm5 info`: what this build and this machine offer.

use anyhow::Result;
use wsm5::{Edition, MAX_LEVELS, Processor, Simd, Wsm5};

use crate::builtin::Builtin;
use crate::files::{Settings, Source};
use crate::flags::Hardware;
use crate::print::{self, say};

/// In a long run, `auto` times two steps on each processor and takes the next on the faster.
pub const SETTLING_STEPS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hardware: Hardware,
}

pub fn main(args: &Args) -> Result<()> {
    let handle = Wsm5::new(args.hardware.options(&Settings::new(0.0)))?;
    let editions: Vec<_> = Edition::ALL.iter().map(|edition| edition.name()).collect();
    let sets: Vec<_> = Simd::ALL.iter().filter(|simd| simd.is_available()).map(|simd| simd.name()).collect();
    say!("wsm5 {}", wsm5::VERSION)?;
    say!("schemes           wsm5 and wsm6, in f32 and f64, with up to {MAX_LEVELS} levels")?;
    say!("editions          {}, of wsm5", editions.join(" and "))?;
    say!("file format       up to {}", wsm5::FORMAT_VERSION)?;
    say!("instruction set   {} (this processor has {})", handle.simd(), sets.join(", "))?;
    say!("threads           {}", handle.options().threads)?;
    match wsm5::devices() {
        Ok(devices) => {
            devices.iter().try_for_each(|device| say!("GPU               {device}"))?;
            say!("`{}` chooses in a long run, by timing the built-in storm on each processor:", args.hardware.backend)?;
            print_choices(&handle)?;
        }
        Err(error) => {
            say!("no GPU            {}", error.to_string().trim_start_matches("GPU: "))?;
            say!("`auto` chooses    {}", describe(Processor::Cpu(handle.simd()), handle.options().threads))?;
        }
    }
    Ok(())
}

fn print_choices(handle: &Wsm5) -> Result<()> {
    let file = Builtin::storm(None).input()?;
    let source = Source::new(&file, None, None)?;
    let (storm, dt) = (source.read::<f32>(&source.shape.window())?, source.settings(&Default::default())?.delt);
    handle.expect_steps(u64::MAX);
    for (width, rows) in [(10, 10), (41, 41), (150, 150), (425, 300)] {
        let mut state = storm.tiled(rows, width);
        let steps = (0..SETTLING_STEPS).map(|_| handle.step_arrays(state.arrays(), dt));
        let choice = describe(steps.collect::<Result<Vec<_>, _>>()?[SETTLING_STEPS - 1], handle.options().threads);
        say!("  {:15} {choice}", format!("{width} × {rows}"))?;
    }
    handle.take_warning().inspect(|warning| print::warning(warning));
    Ok(())
}

/// Such as "2 threads".
pub fn threads(count: usize) -> String {
    format!("{count} thread{}", if count == 1 { "" } else { "s" })
}

/// A processor in a few words.
pub fn describe(processor: Processor, count: usize) -> String {
    let threads = threads(count);
    match processor {
        Processor::Cpu(simd) => format!("cpu ({simd}, {threads})"),
        _ => format!("gpu ({threads} copying)"),
    }
}
