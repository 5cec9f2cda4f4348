//! All that the command prints. Nothing here panics on a stream that is full or closed.

use std::fmt::{Arguments, Display};
use std::io::{self, ErrorKind, Write};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use wsm5_experiment::input::Note;

/// The progress bar, if there is one. It steps aside while a line is printed.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a line of results, as `println!` would, but returns any error.
macro_rules! say {
    ($($line:tt)+) => {
        $crate::print::line(format_args!($($line)+))
    };
}
pub(crate) use say;

pub fn line(text: Arguments) -> Result<()> {
    checked(BARS.suspend(|| writeln!(io::stdout(), "{text}")))
}

/// The result of writing to the standard output. A reader that has seen enough, as `head` has, is no failure, and
/// the work goes on.
pub fn checked(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("the standard output cannot be written"),
    }
}

fn remark(kind: &str, text: impl Display) {
    // If this fails there is nowhere left to say so.
    drop(BARS.suspend(|| writeln!(io::stderr(), "wsm5: {kind}: {text}")));
}

pub fn note(text: impl Display) {
    remark("note", text);
}

pub fn warning(text: impl Display) {
    remark("warning", text);
}

pub fn error(error: &anyhow::Error) {
    remark("error", format_args!("{error:#}"));
}

/// The library's notes on the input `name`.
pub fn notes(name: &str, notes: &[Note]) {
    for Note { is_warning, text } in notes {
        if *is_warning { warning(format_args!("{name}: {text}")) } else { note(format_args!("{name}: {text}")) }
    }
}

/// A bar for `total` units of work. It shows only on a terminal, and goes when it is dropped.
pub fn progress(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed} {wide_bar} {percent}%, {eta} left").expect("it is valid");
    let bar = BARS.add(ProgressBar::new(total).with_style(style));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(500));
    }
    bar
}
