//! What a run starts from: a netCDF file, one of KiD's cases, or a sounding.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Error, Result};
use ndarray::Axis;
use wsm5::Scheme;
use wsm5_experiment::Sounding;
use wsm5_experiment::driver::{ColumnCase, Description, Failure, InputArrays, Job, Scope, Time, nearest};

use super::args::{Args, Case};
use crate::builtin::Builtin;
use crate::files::{Dataset, Source};
use crate::print;
use crate::refusal::{Refusal, explain, refuse};
use crate::window::{COUNTING, Shape, Window};

/// An input that has been found and opened.
pub enum Opened {
    /// With its scheme, if it is built in.
    File(Box<Dataset>, Option<Scheme>),
    /// With its name.
    ColumnCase(String, ColumnCase),
}

impl Opened {
    pub fn new(args: &Args) -> Result<Self> {
        let scheme = args.physics.choices(args.dt).implied_scheme()?;
        let sounding = args.input.as_deref().filter(|path| is_sounding(path));
        let opened = match (sounding, &args.input, args.case.unwrap_or(Case::Reference(Builtin::storm(scheme)))) {
            (Some(path), ..) => {
                let case =
                    ColumnCase::sounding(&read_sounding(path)?, scheme.unwrap_or_default(), args.levels, args.top);
                let name = path.display().to_string();
                Self::ColumnCase(name.clone(), case.map_err(|error| Refusal(format!("{name}: {error}")))?)
            }
            (_, Some(path), _) => Self::File(Dataset::open(path)?.into(), None),
            (.., Case::Reference(case)) => Self::File(case.input()?.into(), Some(case.scheme)),
            (.., Case::Kid(case)) => {
                Self::ColumnCase(case.to_string(), ColumnCase::kid(case, scheme.unwrap_or_default()))
            }
        };
        if sounding.is_none() && (args.levels.is_some() || args.top.is_some()) {
            refuse!("--levels and --top make a grid for a sounding, but this input has its own");
        }
        if !matches!(opened, Self::File(..)) && args.time.is_some() {
            refuse!("--time chooses among the times of a netCDF file, but this input has only one");
        }
        Ok(opened)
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

/// An input, ready for the driver.
pub struct Input<'f> {
    /// What messages call it.
    pub name: String,
    pub shape: Shape,
    origin: Origin<'f>,
}

enum Origin<'f> {
    File(Box<Source<'f>>),
    ColumnCase(&'f ColumnCase, Box<Description>),
}

impl<'f> Input<'f> {
    pub fn new(opened: &'f Opened, args: &Args) -> Result<Self> {
        let scheme = args.physics.choices(args.dt).implied_scheme()?;
        Ok(match opened {
            Opened::File(file, own_scheme) => {
                let source = Source::for_run(file, args.time.as_ref(), scheme.or(*own_scheme))?;
                Self { name: file.name.clone(), shape: source.shape, origin: Origin::File(source.into()) }
            }
            Opened::ColumnCase(name, case) => {
                let description = case.description(scheme)?;
                let shape = (1, description.conversion.levels(), 1).into();
                Self { name: name.clone(), shape, origin: Origin::ColumnCase(case, description.into()) }
            }
        })
    }

    /// The netCDF file, if it is one.
    pub fn source(&self) -> Option<&Source<'f>> {
        if let Origin::File(source) = &self.origin { Some(source) } else { None }
    }

    pub fn description(&self) -> &Description {
        match &self.origin {
            Origin::File(source) => &source.description,
            Origin::ColumnCase(_, description) => description,
        }
    }

    pub fn arrays(&self) -> &dyn InputArrays {
        match &self.origin {
            Origin::File(source) => &**source,
            Origin::ColumnCase(case, _) => *case,
        }
    }

    fn time(&self) -> Time {
        self.source().map(|source| source.time).unwrap_or_default()
    }

    /// Settles what the flags ask for the columns `window`, and opens all that the job will read.
    pub fn job(&mut self, args: &Args, window: &Window) -> Result<Job> {
        let job = Job::new(self.description(), &args.request(), Scope::Part(self.time(), window));
        let job = job.map_err(|error| self.refusal(error))?;
        if let Origin::File(source) = &mut self.origin {
            job.inputs().try_for_each(|variable| source.open(variable))?;
        }
        Ok(job)
    }

    /// The columns that the flags choose.
    pub fn window(&self, args: &Args) -> Result<Window> {
        let window = match args.at {
            Some(place) => self.column_at(place)?,
            None => args.column.clone().or(args.window.clone()).unwrap_or(self.shape.window()),
        };
        window.misfit(self.shape).map_or(Ok(window), |misfit| Err(self.refusal(misfit)))
    }

    /// The column nearest to a latitude and a longitude.
    fn column_at(&self, place: [f64; 2]) -> Result<Window> {
        let Some((source, position)) = self.source().zip(self.description().conversion.position()) else {
            return Err(self.refusal("has no latitudes and longitudes, which --at needs; give --column I,J"));
        };
        let read = |variable| source.map(variable, &self.shape.window()).map(|degrees| degrees.remove_axis(Axis(1)));
        let (lat, lon) = (read(&position[0])?, read(&position[1])?);
        let [i, j] = nearest(lat.view(), lon.view(), place).map_err(|error| self.refusal(error))?;
        let (name, lat, lon) = (&self.name, lat[[j, i]], lon[[j, i]]);
        print::note(format_args!("{name}: the nearest is --column {i},{j} ({COUNTING}), at {lat:.3}, {lon:.3}"));
        Ok(Window { i: i..i + 1, j: j..j + 1 })
    }

    /// An error that names the input.
    pub fn refusal(&self, cause: impl Display) -> Error {
        Refusal(format!("{}: {cause}", self.name)).into()
    }

    /// The driver's failure, in the input's terms.
    pub fn explain(&self, failure: Failure) -> Error {
        explain(failure, &self.name, self.shape)
    }
}
