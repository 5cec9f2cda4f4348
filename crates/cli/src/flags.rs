//! Flags that several subcommands share.

use std::num::NonZero;
use std::str::FromStr;
use std::thread;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use wsm5::{Backend, Edition, Options, Parameter, Parameters, Scheme, Simd};
pub use wsm5_experiment::driver::Precision;
use wsm5_experiment::input::{Choices, Settings, TIME_STEPS};

/// What the scheme computes. Each overrides what a file says.
#[derive(clap::Args)]
pub struct Physics {
    /// [default: wsm6 for a file with graupel or hail, or else wsm5]
    #[arg(long, value_parser = scheme(), ignore_case = true)]
    scheme: Option<Scheme>,
    /// Whose answers wsm5 gives; wrf3.0 implies that scheme [default: the file's, or else wrf4]
    #[arg(long, value_parser = edition(), ignore_case = true)]
    edition: Option<Edition>,
    /// Let sedimentation conserve water [default: a case file's, or else 0; in a run, 1 for a sounding and for a WRF
    /// file that may lack some of the model's levels]
    #[arg(long, value_name = "0|1", num_args = 0..=1, require_equals = true, default_missing_value = "1",
          value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    conserve: Option<bool>,
    #[command(flatten)]
    tuning: Tuning,
}

impl Physics {
    /// These flags, and the time step `delt`.
    pub fn choices(&self, delt: Option<f64>) -> Choices {
        let Self { scheme, edition, conserve, .. } = *self;
        Choices { delt, scheme, edition, conserve, parameters: self.tuning.text() }
    }
}

#[derive(clap::Args)]
pub struct Tuning {
    /// Set parameters of the scheme, as in xncr=1e8,n0r=2e7; --help lists them [default: the file's, or else WRF's]
    #[arg(long, value_name = "NAME=VALUE,…", value_parser = parameters, long_help = parameter_help())]
    set: Vec<String>,
}

impl Tuning {
    /// All that is set.
    pub fn text(&self) -> String {
        self.set.join(",")
    }
}

/// It stays text, since a value that equals its default must still override a file's.
fn parameters(text: &str) -> Result<String, wsm5::InvalidSetting> {
    text.parse::<Parameters>().map(|_| text.to_owned())
}

fn parameter_help() -> String {
    let short = |x: f64| wsm5_physics::Short(x).to_string();
    let line = |name: &str, parameter: Parameter| {
        let (default, hail, (low, high)) = (parameter.default(false), parameter.default(true), parameter.range());
        let hail = if hail == default { String::new() } else { format!(", for hail {}", short(hail)) };
        let units = if parameter.units() == "1" { String::new() } else { format!(", {}", parameter.units()) };
        let only = if parameter.is_in(Scheme::Wsm5) { "" } else { " (wsm6)" };
        let (range, meaning) = (format!("{} to {}", short(low), short(high)), parameter.description());
        format!("{name:9} {:7} {range:16} {meaning}{units}{hail}{only}\n", short(default))
    };
    let (factors, numbers): (Vec<_>, Vec<_>) = Parameter::all().partition(|parameter| parameter.scales().is_some());
    let names: Vec<_> = factors.iter().map(|factor| factor.name()).collect();
    format!(
        "Set parameters of the scheme, as in xncr=1e8,n0r=2e7, on top of the file's. It can be repeated.\n\n\
         name      default range\n{}{}\nThe factors are {}",
        numbers.iter().map(|&parameter| line(parameter.name(), parameter)).collect::<String>(),
        line("scale_…", factors[0]),
        names.join(", ")
    )
}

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
    /// A handle's options for these flags and `settings`.
    pub fn options(&self, settings: &Settings) -> Options {
        let mut options = settings.options(Options::default());
        options.backend = self.backend;
        options.simd = self.simd;
        options.threads = self.threads.unwrap_or_else(all_cores);
        options.device = self.device;
        options
    }
}

/// Parses one of the library's choices, and lists them in the help.
pub fn one_of<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + FromStr<Err: std::error::Error + Send + Sync>,
{
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(|text| text.parse())
}

/// Parses a scheme.
pub fn scheme() -> impl TypedValueParser<Value = Scheme> {
    one_of(Scheme::ALL, Scheme::name)
}

/// Parses a precision.
pub fn precision() -> impl TypedValueParser<Value = Precision> {
    one_of(Precision::ALL, Precision::name)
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
