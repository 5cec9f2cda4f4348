//! What a run starts from: a netCDF file, one of KiD's cases, or a sounding.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Error, Result};
use ndarray::{Array3, Array4};
use wsm5::{Fields, Float, Scheme};
use wsm5_experiment::input::Settings;
use wsm5_experiment::{Sounding, kid};

use super::args::{Args, Case};
use crate::builtin::Builtin;
use crate::files::{Dataset, Source};
use crate::flags::Precision;
use crate::print;
use crate::refusal::{Refusal, refuse};
use crate::window::{Shape, Window};

/// An input that has been found and opened.
pub enum Origin {
    /// With its scheme, if it is built in.
    File(Box<Dataset>, Option<Scheme>),
    Kid(kid::Case),
    Sounding(String, Sounding),
}

impl Origin {
    pub fn open(args: &Args) -> Result<Self> {
        let storm = Builtin::storm(args.physics.choices(args.dt).implied_scheme()?);
        let origin = match (&args.input, args.case.unwrap_or(Case::Reference(storm))) {
            (Some(path), _) if is_sounding(path) => Self::Sounding(path.display().to_string(), read_sounding(path)?),
            (Some(path), _) => Self::File(Dataset::open(path)?.into(), None),
            (None, Case::Reference(case)) => Self::File(case.input()?.into(), Some(case.scheme)),
            (None, Case::Kid(case)) => Self::Kid(case),
        };
        if !matches!(origin, Self::Sounding(..)) && (args.levels.is_some() || args.top.is_some()) {
            refuse!("--levels and --top make a grid for a sounding, but this input has its own");
        }
        if !matches!(origin, Self::File(..)) && args.time.is_some() {
            refuse!("--time chooses among the times of a netCDF file, but this input has only one");
        }
        Ok(origin)
    }
}

/// Whether a file is text that starts with a number, or is called a sounding and is not netCDF.
fn is_sounding(path: &Path) -> bool {
    let mut start = Vec::new();
    if !path.is_file() || File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start)).is_err() {
        return false;
    }
    let is_netcdf = start.starts_with(b"CDF") || start.starts_with(b"\x89HDF");
    let is_named = path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains("sounding"));
    let text = String::from_utf8_lossy(&start);
    let mut lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(['#', '!'])).unwrap_or_default();
    let has_number = first.trim_start_matches(['+', '.']).starts_with(|letter: char| letter.is_ascii_digit());
    !is_netcdf && (is_named || (has_number && !start.contains(&0)))
}

fn read_sounding(path: &Path) -> Result<Sounding> {
    let refusal = |cause: &dyn Display| Refusal(format!("{}: {cause}", path.display()));
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(Sounding::LARGEST as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| refusal(&format_args!("cannot be read: {error}")))?;
    Ok(Sounding::parse(&bytes).map_err(|error| refusal(&error))?)
}

/// An input with its settings.
pub struct Input<'f> {
    /// What messages call it.
    pub name: String,
    pub shape: Shape,
    pub settings: Settings,
    /// How long it is run unless the user says, s. A file gets one step.
    pub duration: Option<f64>,
    air: Air<'f>,
}

enum Air<'f> {
    File(Box<Source<'f>>),
    /// With the case whose it is, if it is not a sounding's.
    Column(Fields<f64>, Option<kid::Case>),
}

impl<'f> Input<'f> {
    pub fn new(origin: &'f Origin, args: &Args) -> Result<Self> {
        let choices = args.physics.choices(args.dt);
        let chosen = |name: &str, settings: Settings| {
            let mut notes = Vec::new();
            settings.with(&choices, &mut notes).inspect(|_| print::notes(name, &notes))
        };
        let (name, settings, duration, air) = match origin {
            Origin::File(file, scheme) => {
                let source = Source::for_run(file, args.time.as_ref(), choices.implied_scheme()?.or(*scheme))?;
                (file.name.clone(), source.settings(&choices)?, None, Air::File(source.into()))
            }
            Origin::Kid(case) => {
                let settings = chosen(case.name(), case.settings())?;
                let air = Air::Column(case.column(settings.scheme), Some(*case));
                (case.to_string(), settings, Some(case.duration()), air)
            }
            Origin::Sounding(name, sounding) => {
                let settings = chosen(name, Settings::new(Sounding::STEP))?;
                let column = sounding.column(settings.scheme, args.levels.unwrap_or(Sounding::LEVELS), args.top);
                let column = column.map_err(|error| Refusal(format!("{name}: {error}")))?;
                print::notes(name, &sounding.notes(args.top));
                (name.clone(), settings, Some(Sounding::DURATION), Air::Column(column, None))
            }
        };
        let shape = match &air {
            Air::File(source) => source.shape,
            Air::Column(column, _) => column.dim().into(),
        };
        let settings = Settings { hold_theta: args.hold_theta.unwrap_or(settings.hold_theta), ..settings };
        Ok(Self { name, shape, settings, duration, air })
    }

    /// The netCDF file, if it is one.
    pub fn source(&self) -> Option<&Source<'f>> {
        if let Air::File(source) = &self.air { Some(source) } else { None }
    }

    /// KiD's case, if it is one.
    pub fn case(&self) -> Option<kid::Case> {
        if let Air::Column(_, case) = self.air { case } else { None }
    }

    /// An error that names the input.
    pub fn refusal(&self, cause: impl Display) -> Error {
        Refusal(format!("{}: {cause}", self.name)).into()
    }

    /// The library's error for a step on `window`, in the input's terms.
    pub fn blame(&self, error: wsm5::Error, window: &Window) -> Error {
        match self.source() {
            Some(source) => source.blame(error, window),
            None => Error::from(error).context(self.name.clone()),
        }
    }

    /// That of a file that this program wrote, or else WRF's.
    pub fn precision(&self) -> Result<Precision> {
        self.source().map_or(Ok(Precision::F32), Source::precision)
    }

    pub fn read<T: Float>(&self, window: &Window) -> Result<Fields<T>> {
        match &self.air {
            Air::File(source) => source.read(window),
            Air::Column(column, _) => Ok(column.cast()),
        }
    }

    /// The latitude and the longitude of each column, if it has them.
    pub fn position(&self, window: &Window) -> Result<Option<[Array3<f64>; 2]>> {
        self.source().map_or(Ok(None), |source| source.position(window))
    }

    /// The times of its own updraft, and the values on `(time, j, k, i)`.
    pub fn updraft(&self, window: &Window) -> Result<(Vec<f64>, Array4<f64>)> {
        match &self.air {
            Air::File(source) => source.updraft(window),
            Air::Column(_, Some(case)) => {
                let updraft = case.updraft();
                Ok((updraft.times().to_vec(), updraft.values().clone()))
            }
            Air::Column(_, None) => Err(self.refusal("a sounding has no updraft; give one as --updraft W,SECONDS")),
        }
    }
}
