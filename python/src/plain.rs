//! Settings, attributes and notes, to and from Python's plain values.

use std::collections::BTreeMap;
use std::str::FromStr;

use numpy::PyReadonlyArray2;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString};
use wsm5::{Field, Options, Parameters};
use wsm5_experiment::Labels;
use wsm5_experiment::input::{self, Attributes, Direction, Note, Value};

use crate::errors::{raised, reworded};

/// The physics that the user chose.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Choices {
    dt: Option<f64>,
    scheme: Option<String>,
    edition: Option<String>,
    conserve: Option<bool>,
    parameters: BTreeMap<String, f64>,
}

impl Choices {
    pub fn parsed(&self) -> PyResult<input::Choices> {
        // Each is tried alone first, so that a name cannot hold more settings.
        let mut parameters = Vec::new();
        for (name, &value) in &self.parameters {
            Parameters::default().set(name, value).map_err(raised)?;
            parameters.push(format!("{name}={value:e}"));
        }
        Ok(input::Choices {
            delt: self.dt,
            scheme: parsed(self.scheme.as_deref())?,
            edition: parsed(self.edition.as_deref())?,
            conserve: self.conserve,
            parameters: parameters.join(","),
        })
    }
}

/// The processor that the user chose.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Hardware {
    backend: String,
    simd: Option<String>,
    threads: usize,
    device: usize,
}

impl Hardware {
    pub fn options(&self) -> PyResult<Options> {
        let mut options = Options::default();
        (options.backend, options.simd) = (self.backend.parse().map_err(raised)?, parsed(self.simd.as_deref())?);
        (options.threads, options.device) = (self.threads, self.device);
        Ok(options)
    }
}

pub fn parsed<T: FromStr<Err: Into<wsm5::Error>>>(name: Option<&str>) -> PyResult<Option<T>> {
    name.map(str::parse).transpose().map_err(raised)
}

/// Notes as pairs: whether it is a warning, and its text.
pub type Notes = Vec<(bool, String)>;

pub fn notes(notes: &[Note]) -> Notes {
    notes.iter().map(|note| (note.is_warning, reworded(&note.text))).collect()
}

/// From a dict of strings, numbers and lists. Any other value is NumPy's `float32`.
pub fn attributes(dict: &Bound<PyDict>) -> PyResult<Attributes> {
    fn value(any: &Bound<PyAny>) -> PyResult<Value> {
        Ok(if any.is_instance_of::<PyString>() {
            Value::Text(any.extract()?)
        } else if any.is_instance_of::<PyInt>() {
            any.extract().map(Value::Int).or_else(|_| any.extract().map(Value::Number))?
        } else if any.is_instance_of::<PyFloat>() {
            Value::Number(any.extract()?)
        } else if let Ok(list) = any.cast::<PyList>() {
            Value::List(list.iter().map(|item| value(&item)).collect::<PyResult<_>>()?)
        } else {
            Value::Single(any.extract()?)
        })
    }
    dict.iter().map(|(name, any)| Ok((name.extract()?, value(&any)?))).collect::<PyResult<_>>().map(Attributes)
}

pub fn dict(py: Python<'_>, attributes: impl IntoIterator<Item = (String, Value)>) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    for (name, value) in attributes {
        let value = match value {
            Value::Text(text) => text.into_bound_py_any(py),
            Value::Int(number) => number.into_bound_py_any(py),
            other => other.number().into_bound_py_any(py),
        };
        dict.set_item(name, value?)?;
    }
    Ok(dict)
}

#[pyfunction]
pub fn direction(dimension: &str) -> Option<&'static str> {
    Some(match Direction::of(dimension)? {
        Direction::Time => "time",
        Direction::ForcingTime => "forcing_time",
        Direction::J => "j",
        Direction::K => "k",
        Direction::I => "i",
    })
}

#[pyfunction]
pub fn attributes_of(name: &str) -> Labels {
    wsm5_experiment::attributes_of(name)
}

/// The variables of a case that have a value at each level.
#[pyfunction]
pub fn volume_names() -> Vec<&'static str> {
    let fields = Field::ALL.iter().filter(|field| field.is_volume() && field.is_read());
    fields.map(|field| field.name()).chain(["w"]).collect()
}

/// Refuses a parameter that is unknown, or any of its values that is out of range.
#[pyfunction]
pub fn check_parameter(name: &str, values: Vec<f64>) -> PyResult<()> {
    values.into_iter().try_for_each(|value| Parameters::default().set(name, value)).map_err(raised)
}

/// The attributes of a parameter in a result.
#[pyfunction]
pub fn parameter_labels(name: &str) -> Option<wsm5_experiment::Labels> {
    wsm5::Parameter::named(name).map(wsm5_experiment::driver::parameter_attributes)
}

#[pyfunction]
pub fn nearest(lat: PyReadonlyArray2<f64>, lon: PyReadonlyArray2<f64>, place: [f64; 2]) -> PyResult<[usize; 2]> {
    wsm5_experiment::driver::nearest(lat.as_array(), lon.as_array(), place).map_err(raised)
}
