//! What can go wrong in a call.

use std::fmt;

use wsm5_physics::{Fault, Input, InvalidSetting, MAX_FALL_STEPS, Parameter, Role};

/// Why a call failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// An argument or option cannot be used. Nothing was changed.
    Argument(String),
    /// Some columns cannot be computed. They keep their input; all others were stepped.
    BadColumns(BadColumns),
    /// The GPU is missing or has failed.
    Gpu(String),
    /// There is no memory for the step's scratch. Nothing was changed.
    Memory,
    /// The system would not start the threads that were asked for.
    Threads(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(cause) | Self::Threads(cause) => f.write_str(cause),
            Self::BadColumns(bad) => bad.fmt(f),
            Self::Gpu(cause) => write!(f, "GPU: {cause}"),
            Self::Memory => f.write_str("out of memory for the step's scratch"),
        }
    }
}

impl std::error::Error for Error {}

impl From<InvalidSetting> for Error {
    fn from(InvalidSetting(cause): InvalidSetting) -> Self {
        Self::Argument(cause)
    }
}

/// How many columns were bad, and the first fault in the first of them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BadColumns {
    /// The number of bad columns.
    pub count: usize,
    /// The field at fault, unless a `parameter` is.
    pub field: Input,
    /// The parameter at fault, if the column has a value of its own that is out of range.
    pub parameter: Option<Parameter>,
    /// Its value.
    pub value: f64,
    /// Its place along the fastest axis, counted from 0 in the tile.
    pub i: i64,
    /// Its level, counted from 0 at the ground. 0 for a surface field.
    pub k: i64,
    /// Its row, counted from 0 in the tile.
    pub j: i64,
    /// The value is within bounds, but it is the thinnest layer of a column whose fall needs more
    /// than [`MAX_FALL_STEPS`] sub-steps.
    pub too_thin: bool,
}

impl BadColumns {
    /// The first is column `(j, i)`.
    pub(crate) fn new(count: usize, Fault { input, level, value }: Fault<f64>, j: usize, i: usize) -> Self {
        let (field, too_thin) = (input.unwrap_or(Input::Delz), input.is_none());
        Self { count, field, parameter: None, value, i: i as i64, k: level as i64, j: j as i64, too_thin }
    }

    /// The same where the first has a parameter that is out of range.
    pub(crate) fn of_parameter(count: usize, parameter: Parameter, value: f64, j: usize, i: usize) -> Self {
        Self { parameter: Some(parameter), ..Self::new(count, Fault { input: Some(Input::Th), level: 0, value }, j, i) }
    }

    /// The name of the field or the parameter at fault.
    pub fn name(&self) -> &'static str {
        self.parameter.map_or(self.field.name(), Parameter::name)
    }

    /// The same report in the indices of a caller for whom the tile starts at `(i, k, j)`.
    #[must_use]
    pub fn counted_from(self, i: i64, k: i64, j: i64) -> Self {
        Self { i: self.i + i, k: self.k + k, j: self.j + j, ..self }
    }

    /// One report for two parts of a tile.
    #[must_use]
    pub fn merged(self, other: Self) -> Self {
        let first = if (self.j, self.i) <= (other.j, other.i) { self } else { other };
        Self { count: self.count + other.count, ..first }
    }
}

impl fmt::Display for BadColumns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, field, parameter, value, i, k, j, too_thin } = *self;
        let plural = if count == 1 { "" } else { "s" };
        write!(f, "{count} bad column{plural}; first: {} = ", self.name())?;
        // A value that came from single precision shows only the digits that it has.
        if f64::from(value as f32) == value {
            write!(f, "{:?}", value as f32)?;
        } else {
            write!(f, "{value:?}")?;
        }
        write!(f, " at (i, k, j) = ({i}, {k}, {j}), ")?;
        if too_thin {
            write!(f, "so thin that the fall needs more than {MAX_FALL_STEPS} sub-steps")
        } else if parameter.is_some_and(|parameter| (parameter.range().0..parameter.range().1).contains(&value)) {
            write!(f, "neither 0 nor 1")
        } else if parameter.is_none() && field.field().role() == Role::Total {
            f.write_str("not finite")
        } else {
            let (low, high) = parameter.map_or(field.bounds(), Parameter::range);
            write!(f, "outside {low:e} to {high:e}")
        }
    }
}
