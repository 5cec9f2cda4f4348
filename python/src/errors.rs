//! The library's errors as Python's exceptions.

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use wsm5::{BadColumns, Error};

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

/// The library's messages name the command's flags, which are keywords here: `--updraft none` is `updraft="none"`.
pub fn reworded(message: &str) -> String {
    let mut parts = message.split(" --");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (flag, rest) = part.split_at(part.find(|letter: char| !letter.is_ascii_lowercase()).unwrap_or(part.len()));
        let value = ["none", "file", "wsm5", "wsm6"].into_iter().find(|value| rest.starts_with(&format!(" {value}")));
        text += &match (value, rest.strip_prefix(" W,SECONDS")) {
            (Some(value), _) => format!(" {flag}=\"{value}\"{}", &rest[value.len() + 1..]),
            (_, Some(rest)) => format!(" {flag}=(w, seconds){rest}"),
            _ => format!(" the keyword {flag}{rest}"),
        };
    }
    text
}

/// What is said of bad columns, with `{place}` for the place.
pub fn with_open_place(bad: &BadColumns) -> String {
    let BadColumns { i, k, j, .. } = bad;
    bad.to_string().replace(&format!("(i, k, j) = ({i}, {k}, {j})"), "{place}")
}
