//! A dataset as the driver's input, before its arrays are read.

use std::collections::{BTreeMap, BTreeSet};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wsm5_experiment::driver::{Description, SmallValues, SmallVariables};
use wsm5_experiment::input::{Conversion, Direction, Encoding, FileVariable, Header, InputVariable, Storage};

use crate::errors::raised;
use crate::plain::{self, Choices, Notes};

/// One of a dataset's variables, without its values.
#[derive(FromPyObject)]
pub struct Described<'py> {
    name: String,
    dimensions: Vec<(String, usize)>,
    /// NumPy's kind and size of the type that it is stored in.
    storage: (char, u8),
    attributes: Bound<'py, PyDict>,
    /// Whether xarray has unpacked it.
    is_unpacked: bool,
}

impl Described<'_> {
    fn variable(&self) -> PyResult<FileVariable> {
        let storage = match self.storage {
            ('f', 8) => Storage::Double,
            ('f', _) => Storage::Single,
            ('i', bytes) => Storage::Signed(8 * bytes),
            ('u', bytes) => Storage::Unsigned(8 * bytes),
            _ => Storage::Other,
        };
        let (name, dimensions) = (self.name.clone(), self.dimensions.clone());
        Ok(FileVariable { name, dimensions, storage, attributes: plain::attributes(&self.attributes)? })
    }
}

#[derive(FromPyObject)]
pub enum Small {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

#[pyclass(frozen)]
pub struct Source {
    pub description: Description,
    /// The variables that xarray has unpacked.
    pub unpacked: BTreeSet<String>,
}

#[pymethods]
impl Source {
    #[new]
    fn new(
        variables: Vec<Described>,
        attributes: &Bound<PyDict>,
        small: BTreeMap<String, Small>,
        choices: Choices,
    ) -> PyResult<Self> {
        let unpacked: BTreeSet<_> =
            variables.iter().filter(|each| each.is_unpacked).map(|each| each.name.clone()).collect();
        let variables: Vec<_> = variables.iter().map(Described::variable).collect::<PyResult<_>>()?;
        let decoded = |(name, values): (String, Small)| {
            let values = match values {
                Small::Texts(texts) => SmallValues::Texts(texts),
                Small::Numbers(mut numbers) => {
                    let encoding = Encoding::of(variables.iter().find(|variable| variable.name == name)?).ok()?;
                    decode(&encoding, unpacked.contains(&name), &mut numbers);
                    SmallValues::Numbers(numbers)
                }
            };
            Some((name, values))
        };
        let small = SmallVariables(small.into_iter().filter_map(decoded).collect());
        let header = Header { variables, attributes: plain::attributes(attributes)? };
        let scheme = choices.parsed()?.implied_scheme().map_err(raised)?;
        let description = Description { conversion: Conversion::new(&header, scheme).map_err(raised)?, header, small };
        for needed in description.conversion.needed() {
            let levels = needed.variable.length(Direction::K);
            let wanted = needed.staggering.count(description.conversion.levels());
            if levels != wanted {
                let message = format!("mismatched shapes: {} has {levels} levels, not {wanted}", needed.name());
                return Err(PyValueError::new_err(message));
            }
        }
        Ok(Self { description, unpacked })
    }

    /// Whether the constructor needs the values of a variable.
    #[staticmethod]
    fn is_small(name: &str, length: usize) -> bool {
        SmallVariables::include(name, length)
    }

    /// The variables from which the inputs of a step follow.
    #[getter]
    fn air(&self) -> Vec<&str> {
        self.description.conversion.needed().map(InputVariable::name).collect()
    }

    #[getter]
    fn is_wrf(&self) -> bool {
        self.description.conversion.is_wrf()
    }

    /// The names of the latitude and the longitude, each with the factor that gives degrees north or east.
    #[getter]
    fn position(&self) -> Option<[(&str, f64); 2]> {
        let position = self.description.conversion.position()?;
        Some(position.each_ref().map(|angle| (angle.name(), angle.units.factor)))
    }

    #[getter]
    fn time_dimension(&self) -> Option<&str> {
        self.description.time_dimension().map(|(name, _)| name.as_str())
    }

    /// Whether its variable `time` is that of an earlier run's history.
    #[getter]
    fn has_history(&self) -> bool {
        self.description.history_axis().is_some()
    }

    /// The index of the time that a text names, and the notes on it.
    fn time_index(&self, choice: &str) -> PyResult<(usize, Notes)> {
        let mut notes = Vec::new();
        let time = self.description.time(Some(choice.parse().map_err(raised)?), &mut notes).map_err(raised)?;
        Ok((time.index, plain::notes(&notes)))
    }
}

/// Gives stored numbers their meaning, with NaN for those that are missing.
pub fn decode(encoding: &Encoding, is_unpacked: bool, numbers: &mut [f64]) {
    if is_unpacked { encoding.screen(numbers) } else { encoding.decode(numbers) }
}
