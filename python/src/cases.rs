//! Single columns to start from.

use numpy::ndarray::s;
use numpy::{PyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wsm5::{Field, Fields, Scheme};
use wsm5_experiment::input::Settings;
use wsm5_experiment::{Labels, Sounding, Updraft, kid};

use crate::errors::raised;
use crate::plain;
use crate::source::labels;

#[derive(IntoPyObject)]
pub struct Column<'py> {
    /// The name, attributes and values of each volume that a step reads.
    fields: Vec<(&'static str, Labels, Vec<f64>)>,
    /// Its times, and its values on time and level.
    updraft: Option<(Vec<f64>, Bound<'py, PyArray2<f64>>)>,
    attributes: Bound<'py, PyDict>,
    duration: f64,
}

impl<'py> Column<'py> {
    fn new(
        py: Python<'py>,
        fields: Fields<f64>,
        updraft: Option<Updraft<f64>>,
        settings: Settings,
        duration: f64,
    ) -> PyResult<Self> {
        let volumes = Field::of(settings.scheme).filter(|field| field.is_volume() && field.is_read());
        Ok(Self {
            fields: volumes.map(|field| (field.name(), labels(field), fields[field].flatten().to_vec())).collect(),
            attributes: plain::dict(py, settings.attributes(updraft.is_some()))?,
            updraft: updraft.map(|w| (w.times().to_vec(), w.values().slice(s![.., 0, .., 0]).to_pyarray(py))),
            duration,
        })
    }
}

#[pyfunction]
pub fn kid_case<'py>(py: Python<'py>, name: &str) -> PyResult<Column<'py>> {
    let case: kid::Case = name.parse().map_err(raised)?;
    Column::new(py, case.column(Scheme::Wsm5), Some(case.updraft()), case.settings(), case.duration())
}

#[pyfunction]
pub fn sounding<'py>(py: Python<'py>, text: &[u8], levels: Option<usize>, top: Option<f64>) -> PyResult<Column<'py>> {
    let sounding = Sounding::parse(text).map_err(raised)?;
    let fields = sounding.column(Scheme::Wsm5, levels.unwrap_or(Sounding::LEVELS), top).map_err(raised)?;
    Column::new(py, fields, None, Settings::new(Sounding::STEP), Sounding::DURATION)
}
