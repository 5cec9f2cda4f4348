//! The command `wsm5`: a column laboratory, and the checks and timings of the library.

mod bench;
mod builtin;
mod compare;
mod files;
mod flags;
mod info;
mod outputs;
mod pass_rule;
mod peer;
mod plot;
mod refusal;
mod run;
mod tables;
mod validate;
mod window;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// WRF's WSM5 cloud microphysics, on SIMD CPUs and CUDA GPUs.
#[derive(Parser)]
#[command(
    name = "wsm5",
    version,
    after_help = "Indices count from 0: i from the west, j from the south, k from the ground.\n\
                  Exit status: 0 for success, 1 for a failed check or run, 2 for bad usage or input."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Step a WRF file, a case file or the built-in storm
    Run(run::Args),
    /// Draw a run as PNG or SVG
    Plot(plot::Args),
    /// Tabulate the differences between two files
    Compare(compare::Args),
    /// Check every back end against the expected results and against each other
    Validate(validate::Args),
    /// Time the scheme
    Bench(bench::Args),
    /// Show the version, the instruction sets, the GPUs, and what `auto` would choose
    Info(info::Args),
}

fn main() -> ExitCode {
    // SAFETY: no other thread runs yet, and the default action is no handler.
    // With it `wsm5 … | head` ends quietly, as other commands do.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };

    let passed = match Cli::parse().command {
        Command::Run(args) => run::main(&args).map(|()| true),
        Command::Plot(args) => plot::main(&args).map(|()| true),
        Command::Compare(args) => compare::main(&args),
        Command::Validate(args) => peer::on_large_stack(|| validate::main(&args)),
        Command::Bench(args) => peer::on_large_stack(|| bench::main(&args)).map(|()| true),
        Command::Info(args) => info::main(&args).map(|()| true),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("wsm5: error: {error:#}");
            // This skips the exit handlers: HDF5's crashes on a file that it could not close.
            signal_hook::low_level::exit(refusal::exit_status(&error))
        }
    }
}
