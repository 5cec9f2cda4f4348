//! The flags of `wsm5 run`.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{BoolishValueParser, PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::value_parser;
use wsm5::MAX_LEVELS;
use wsm5_experiment::kid;

use crate::builtin::{self, Builtin};
use crate::files::TimeChoice;
use crate::flags::{self, Hardware, Physics, Precision};
use crate::plot::Picture;
use crate::window::Window;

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
    #[arg(long, value_name = "I,J", value_parser = Window::column, allow_hyphen_values = true)]
    pub column: Option<Window>,
    /// Only the column nearest to this place, in degrees north and east
    #[arg(long, value_name = "LAT,LON", value_parser = place, allow_hyphen_values = true,
          conflicts_with_all = ["column", "window"])]
    pub at: Option<[f64; 2]>,
    /// Only these columns, counted from 0, with both ends included
    #[arg(long, value_name = "I0:I1,J0:J1", value_parser = Window::rectangle, allow_hyphen_values = true,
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
    /// case's own w, or else none]
    #[arg(long, value_name = "file|W,SECONDS|none", allow_hyphen_values = true)]
    pub updraft: Option<Wind>,
    /// Keep θ, and the lowest level's vapour, as they are [default: the case's, or else 0]
    #[arg(long, value_name = "0|1", num_args = 0..=1, require_equals = true, default_missing_value = "1",
          value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub hold_theta: Option<bool>,
    /// Keep a history, at every Nth step [default: none; for a single column, up to 500 times]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub history: Option<u32>,
    /// Write the rate of every process, the fall fluxes and the latent heating, and print what each process moved
    #[arg(long)]
    pub rates: bool,
    /// Also draw the run, to NAME.png or NAME.svg; for a single column this implies --rates
    #[arg(long, value_name = "FILE")]
    pub plot: Option<Picture>,
    /// [default: that of a file that wsm5 wrote, or else f32]
    #[arg(long, ignore_case = true)]
    pub precision: Option<Precision>,
    /// About how much memory a slab of rows may take
    #[arg(long, value_name = "MB", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    pub memory: u32,
    #[command(flatten)]
    pub physics: Physics,
    #[command(flatten)]
    pub hardware: Hardware,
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
        let names = builtin::CASES.iter().map(|case| case.name).chain(kid::Case::ALL.iter().map(|case| case.name()));
        PossibleValuesParser::new(names)
            .try_map(|name| Builtin::named(&name).map(Self::Reference).map_or_else(|| name.parse().map(Self::Kid), Ok))
    }
}

/// Which updraft a run has.
#[derive(Clone, Copy, PartialEq)]
pub enum Wind {
    Still,
    /// The input's.
    Own,
    Pulse {
        peak: f64,
        seconds: f64,
    },
}

impl FromStr for Wind {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text.to_ascii_lowercase().as_str(), pair(text)) {
            ("none", _) => Ok(Self::Still),
            ("file", _) => Ok(Self::Own),
            (_, Some([peak, seconds])) => Ok(Self::Pulse { peak, seconds }),
            _ => Err("give `file`, `none`, or W,SECONDS such as 2,600"),
        }
    }
}

fn place(text: &str) -> Result<[f64; 2], &'static str> {
    pair(text).ok_or("give LAT,LON in degrees north and east, such as 25.5,-89.2")
}

fn pair(text: &str) -> Option<[f64; 2]> {
    let (first, second) = text.split_once(',')?;
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}
