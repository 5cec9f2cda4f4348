//! `wsm5 info`: what this build and this machine offer.

use anyhow::Result;
use wsm5::{Edition, MAX_LEVELS, Processor, Simd, Wsm5};

use crate::{files::FORMAT_VERSION, flags::Hardware};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hardware: Hardware,
}

pub fn main(args: &Args) -> Result<()> {
    let handle = Wsm5::new(args.hardware.options(Edition::default(), false))?;
    let editions: Vec<_> = Edition::ALL.iter().map(|edition| edition.name()).collect();
    let sets: Vec<_> = Simd::ALL.iter().filter(|simd| simd.is_available()).map(|simd| simd.name()).collect();
    println!("wsm5 {}", wsm5::VERSION);
    println!("editions          {}, in f32 and f64, with up to {MAX_LEVELS} levels", editions.join(" and "));
    println!("file format       {FORMAT_VERSION}");
    println!("instruction set   {} (this processor has {})", handle.simd(), sets.join(", "));
    println!("threads           {}", handle.options().threads);
    //GPU
    println!("`{}` would choose, at 40 levels:", args.hardware.backend);
    for (width, rows) in [(1, 1), (40, 40), (150, 150), (425, 300), (1500, 1000)] {
        let size = format!("{width} × {rows}");
        println!("  {size:15} {}", describe(handle.choice(width * rows, 40), handle.options().threads));
    }
    Ok(())
}

/// A processor in a few words.
pub fn describe(processor: Processor, threads: usize) -> String {
    let threads = format!("{threads} thread{}", if threads == 1 { "" } else { "s" });
    match processor {
        Processor::Cpu(simd) => format!("cpu ({simd}, {threads})"),
        _ => format!("gpu ({threads} copying)"),
    }
}
