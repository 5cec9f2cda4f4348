//! The command `wsm5`: a column laboratory, and the checks and timings of the library.
#![warn(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a full stream; see `print`")]

mod bench;
mod builtin;
mod compare;
mod files;
mod flags;
mod info;
mod peer;
mod plot;
mod print;
mod refusal;
mod run;
mod tables;
mod validate;
mod window;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// WRF's WSM5 and WSM6 cloud microphysics, on SIMD CPUs and CUDA GPUs.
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
    /// Step a WRF file, a case file, a sounding or a built-in case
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
    // SAFETY: no other thread runs yet, and this installs no handler. A write beyond the limit on a file's size
    // then fails as any other does.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    // SAFETY: these only tune the allocator. It would hand each slab's memory back, and the next would fault it in.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
    }

    match Cli::try_parse().map_or_else(show_usage, execute) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            print::error(&error);
            // This skips the exit handlers: HDF5's crashes on a file that it could not close.
            signal_hook::low_level::exit(refusal::exit_status(&error))
        }
    }
}

/// Returns whether every check passed.
fn execute(cli: Cli) -> Result<bool> {
    let variables = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    for name in variables.filter(|name| name.starts_with("WSM5_")) {
        print::warning(format!("ignored the variable {name}: the command takes only flags"));
    }
    match cli.command {
        Command::Run(args) => run::main(&args).map(|()| true),
        Command::Plot(args) => plot::main(&args).map(|()| true),
        Command::Compare(args) => compare::main(&args),
        Command::Validate(args) => peer::on_large_stack(|| validate::main(&args)),
        Command::Bench(args) => peer::on_large_stack(|| bench::main(&args)).map(|()| true),
        Command::Info(args) => info::main(&args).map(|()| true),
    }
}

/// Prints the help or the version that was asked for, or exits on bad usage.
fn show_usage(usage: clap::Error) -> Result<bool> {
    if usage.use_stderr() {
        usage.exit();
    }
    print::checked(usage.print()).map(|()| true)
}
