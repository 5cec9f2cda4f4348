//! The flags of `wsm5 run`.

use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValue, PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::value_parser;
use wsm5::MAX_LEVELS;
use wsm5_experiment::driver::{Request, UpdraftChoice};
use wsm5_experiment::kid;

use crate::builtin::{self, Builtin};
use crate::files::TimeChoice;
use crate::flags::{self, Hardware, Physics, Precision};
use crate::plot::Picture;
use crate::window::{self, Window};

#[derive(clap::Args)]
#[command(after_help = "Indices count from 0: i from the west, j from the south. WRF's own i and j are one higher.")]
pub struct Args {
    /// A wrfout, wrfinput or wrfrst file, a case file or an input_sounding [default: the built-in storm]
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
    /// The netCDF file to write; it can be the input of another run
    #[arg(short, long, value_name = "OUT.nc")]
    pub output: PathBuf,
    /// A built-in case instead of a file; KiD's five bring their updraft, step and duration
    #[arg(long, value_name = "NAME", value_parser = Case::parser(), ignore_case = true, conflicts_with = "input")]
    pub case: Option<Case>,
    /// Which time of the file: an index counted from 0, `last`, or a stamp such as 2005-08-28_15:00:00 [default: 0]
    #[arg(long)]
    pub time: Option<TimeChoice>,
    /// Only this column, counted from 0
    #[arg(long, value_name = "I,J", value_parser = window::column, allow_hyphen_values = true)]
    pub column: Option<Window>,
    /// Only the column nearest to this place, in degrees north and east
    #[arg(long, value_name = "LAT,LON", value_parser = place, allow_hyphen_values = true,
          conflicts_with_all = ["column", "window"])]
    pub at: Option<[f64; 2]>,
    /// Only these columns, counted from 0, with both ends included
    #[arg(long, value_name = "I0:I1,J0:J1", value_parser = window::rectangle, allow_hyphen_values = true,
          conflicts_with = "column")]
    pub window: Option<Window>,
    /// The number of equal layers to make of a sounding [default: 120]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=MAX_LEVELS as u64))]
    pub levels: Option<usize>,
    /// The top of a sounding's column [default: the sounding's]
    #[arg(long, value_name = "METRES", allow_hyphen_values = true)]
    pub top: Option<f64>,
    /// Number of steps; 0 only converts the input and adds the diagnostics [default: 1; for a sounding, an hour's]
    #[arg(long, value_name = "N")]
    pub steps: Option<u32>,
    /// The length of the run in place of --steps; it must be a whole number of steps
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, conflicts_with = "steps")]
    pub duration: Option<f64>,
    /// Time step in seconds [default: the file's; for a sounding, 1]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds, allow_hyphen_values = true)]
    pub dt: Option<f64>,
    /// `file` for a WRF file's W; W,SECONDS for W·sin(πt/SECONDS) m/s and then still air; or `none` [default: a
    /// case's own w; with --rates, a WRF file's W; or else none]
    #[arg(long, value_name = "file|W,SECONDS|none", allow_hyphen_values = true)]
    pub updraft: Option<UpdraftChoice>,
    /// Keep θ, and the lowest level's vapour, as they are [default: the case's, or else 0]
    #[arg(long, value_name = "0|1", num_args = 0..=1, require_equals = true, default_missing_value = "1",
          value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub hold_theta: Option<bool>,
    /// Keep a history, at every Nth step [default: none; for a single column, up to 500 times]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub history: Option<u32>,
    /// Write the rate of every process, the sedimentation fluxes and the latent heating, and print what each process
    /// moved
    #[arg(long)]
    pub rates: bool,
    /// Also draw the run, to NAME.png or NAME.svg; a single column is drawn with its rates
    #[arg(long, value_name = "FILE")]
    pub plot: Option<Picture>,
    /// [default: that of a file that wsm5 wrote; f64 for a sounding; or else f32]
    #[arg(long, value_parser = flags::precision(), ignore_case = true)]
    pub precision: Option<Precision>,
    /// About how much memory a slab of rows may take
    #[arg(long, value_name = "MB", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    pub memory: u32,
    #[command(flatten)]
    pub physics: Physics,
    #[command(flatten)]
    pub hardware: Hardware,
}

impl Args {
    /// What these flags ask of the driver.
    pub fn request(&self) -> Request {
        let Self { steps, duration, history, rates, updraft, hold_theta, precision, .. } = *self;
        let (choices, picture) = (self.physics.choices(self.dt), self.plot.is_some());
        Request {
            choices,
            steps,
            duration,
            history,
            rates,
            picture,
            updraft,
            hold_theta,
            precision,
            converts_only: false,
        }
    }
}

/// A case that is built in.
#[derive(Clone, Copy)]
pub enum Case {
    /// One call of the scheme.
    Reference(&'static Builtin),
    Kid(kid::Case),
}

impl Case {
    fn parser() -> impl TypedValueParser<Value = Self> {
        // The other reference cases are synthetic, and of use only for testing.
        let is_weather = |name: &str| name.starts_with("storm") || name == "winter";
        let calls = builtin::CASES.iter().map(|case| PossibleValue::new(case.name).hide(!is_weather(case.name)));
        PossibleValuesParser::new(calls.chain(kid::Case::ALL.iter().map(|case| PossibleValue::new(case.name()))))
            .try_map(|name| Builtin::named(&name).map(Self::Reference).map_or_else(|| name.parse().map(Self::Kid), Ok))
    }
}

fn place(text: &str) -> Result<[f64; 2], &'static str> {
    let degrees =
        text.split_once(',').and_then(|(lat, lon)| Some([lat.trim().parse().ok()?, lon.trim().parse().ok()?]));
    degrees.ok_or("give LAT,LON in degrees north and east, such as 25.5,-89.2")
}
