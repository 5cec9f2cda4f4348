//! The library's errors as Python's exceptions.

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use wsm5::{BadColumns, Error};
use wsm5_experiment::input::Flaw;

pyo3::create_exception!(
    wsm5._core,
    Fault,
    PyValueError,
    "A bad value: a message with `{place}` in it, and the index that belongs there."
);

/// The exception for an error that has no place.
pub fn raised(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    match error {
        Error::Argument(cause) => PyValueError::new_err(reworded(&cause)),
        Error::Memory => PyMemoryError::new_err(error.to_string()),
        other => PyRuntimeError::new_err(other.to_string()),
    }
}

/// The library's messages name the command's flags, which are keywords here.
pub fn reworded(message: &str) -> String {
    message.replace(" --", " the keyword ")
}

/// What is said of bad columns, with `{place}` for the place.
pub fn with_open_place(bad: &BadColumns) -> String {
    let BadColumns { i, k, j, .. } = bad;
    bad.to_string().replace(&format!("(i, k, j) = ({i}, {k}, {j})"), "{place}")
}

/// Why the work on a slab failed.
pub enum Failure {
    /// A message with `{place}` in it, and that `[j, k, i]` in the slab.
    At(String, [usize; 3]),
    Other(Error),
}

impl Failure {
    /// Of step number `step`. After the first it is the run that failed, not the input.
    pub fn in_step(error: Error, step: u32) -> Self {
        let Error::BadColumns(bad) = error else { return Self::Other(error) };
        // The count is only this slab's.
        let message = with_open_place(&bad);
        let first = message.split_once("first: ").map_or(&*message, |(_, first)| first);
        let when = if step > 1 { format!("at step {step}: ") } else { String::new() };
        Self::At(when + first, [bad.j, bad.k, bad.i].map(|index| index as usize))
    }

    /// The exception, for a slab that starts at a member, a row and a column.
    pub fn raised(self, [member, row, column]: [usize; 3]) -> PyErr {
        match self {
            Self::At(message, [j, k, i]) => Fault::new_err((message, (member, row + j, k, column + i))),
            Self::Other(error) => raised(error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::in_step(error, 0)
    }
}

impl From<Flaw> for Failure {
    fn from(Flaw { cause, at }: Flaw) -> Self {
        match at {
            Some(at) => Self::At(cause + " at {place}", at.into()),
            None => Self::Other(Error::Argument(cause)),
        }
    }
}
