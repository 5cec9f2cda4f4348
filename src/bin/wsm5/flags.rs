//! Flags that several subcommands share.

use std::{fmt, num::NonZero, str::FromStr, thread};

use clap::{
    ValueEnum,
    builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser},
};
use wsm5::{Backend, Edition, Options, Simd};

/// Where the scheme computes. None of these changes an answer.
#[derive(clap::Args)]
#[command(next_help_heading = "Processor (the answers are the same on each)")]
pub struct Hardware {
    /// `auto` uses the GPU where there is one and it wins
    #[arg(long, value_parser = one_of(Backend::ALL, Backend::name), ignore_case = true, default_value = "auto")]
    pub backend: Backend,
    /// Instruction set [default: the best that the processor has]
    #[arg(long, value_parser = one_of(Simd::ALL, Simd::name), ignore_case = true)]
    pub simd: Option<Simd>,
    /// Number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    pub threads: Option<usize>,
    /// Which GPU, counted from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub device: usize,
}

impl Hardware {
    /// A handle's options for these flags.
    pub fn options(&self, edition: Edition, conserve: bool) -> Options {
        let mut options = Options::default();
        options.edition = edition;
        options.conserve = conserve;
        options.backend = self.backend;
        options.simd = self.simd;
        options.threads = self.threads.unwrap_or_else(all_cores);
        options.device = self.device;
        options
    }
}

/// The type of the numbers that the scheme computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Precision {
    F32,
    F64,
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::F32 { "f32" } else { "f64" })
    }
}

/// Parses one of the library's choices, and lists them in the help.
pub fn one_of<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + FromStr<Err = wsm5::Error>,
{
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(|text| text.parse())
}

/// Parses an edition.
pub fn edition() -> impl TypedValueParser<Value = Edition> {
    one_of(Edition::ALL, Edition::name)
}

fn thread_count() -> RangedU64ValueParser<usize> {
    (1..=Options::MAX_THREADS as u64).into()
}

fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get).min(Options::MAX_THREADS)
}

/// Parses a time step in seconds.
pub fn seconds(text: &str) -> Result<f64, String> {
    let seconds = text.parse().ok().filter(|seconds| TIME_STEPS.contains(seconds));
    seconds.ok_or_else(|| format!("give seconds, from {} to {}", TIME_STEPS.start(), TIME_STEPS.end()))
}

/// The time steps that the library takes, s.
pub const TIME_STEPS: std::ops::RangeInclusive<f64> = 0.0..=86_400.0;
