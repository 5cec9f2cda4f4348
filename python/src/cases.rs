//! Single columns to start from.

use numpy::{PyArrayDyn, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wsm5::Scheme;
use wsm5_experiment::Sounding;
use wsm5_experiment::driver::ColumnCase;

use crate::errors::raised;
use crate::plain::{self, Notes};

/// The dimensions, values and attributes of a variable, as xarray takes them.
type XarrayVariable<'py> = (Vec<String>, Bound<'py, PyArrayDyn<f64>>, Bound<'py, PyDict>);

/// The variables with their names, the global attributes, and the notes.
type XarrayDataset<'py> = (Vec<(String, XarrayVariable<'py>)>, Bound<'py, PyDict>, Notes);

fn case(py: Python<'_>, ColumnCase { header, values, notes }: ColumnCase) -> PyResult<XarrayDataset<'_>> {
    let mut variables = Vec::new();
    for variable in header.variables {
        let (dimensions, shape): (Vec<_>, Vec<_>) = variable.dimensions.into_iter().unzip();
        let values = values[&variable.name].to_shape(shape).expect("it has that size").to_pyarray(py);
        variables.push((variable.name, (dimensions, values, plain::dict(py, variable.attributes.0)?)));
    }
    Ok((variables, plain::dict(py, header.attributes.0)?, plain::notes(&notes)))
}

#[pyfunction]
pub fn kid_case<'py>(py: Python<'py>, name: &str) -> PyResult<XarrayDataset<'py>> {
    case(py, ColumnCase::kid(name.parse().map_err(raised)?, Scheme::Wsm5))
}

#[pyfunction]
pub fn sounding<'py>(
    py: Python<'py>,
    text: &[u8],
    levels: Option<usize>,
    top: Option<f64>,
) -> PyResult<XarrayDataset<'py>> {
    let sounding = Sounding::parse(text).map_err(raised)?;
    case(py, ColumnCase::sounding(&sounding, Scheme::Wsm5, levels, top).map_err(raised)?)
}
