//! What is computed point by point or column by column, outside a run: `from_profile` and `processes`.

use std::collections::BTreeMap;

use numpy::ndarray::{Axis, Dimension};
use numpy::{PyArray, PyArray2, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wsm5::{Field, MAX_LEVELS, Parameter, Parameters, Scheme, with_default_arithmetic};
use wsm5_experiment::driver::ColumnCase;
use wsm5_experiment::from_profile::{QUANTITIES, VerticalProfiles};
use wsm5_experiment::input::{Flaw, Settings, TIME_STEPS, UnitConversion};
use wsm5_experiment::processes::{Processes, Quantity};
use wsm5_experiment::{Labels, Variable, attributes_of};

use crate::errors::{Fault, raised};
use crate::interrupts::{self, ExitGuard};
use crate::plain::{self, Notes};

/// The factor and the offset that turn a quantity's `given` units into `ours`.
#[pyfunction]
pub fn unit_conversion(name: &str, given: &str, ours: &str) -> PyResult<(f64, f64)> {
    let refusal =
        || PyValueError::new_err(format!("{name} has the units {given:?}, which cannot be converted to {ours}"));
    UnitConversion::between(given, ours).map(|conversion| (conversion.factor, conversion.offset)).ok_or_else(refusal)
}

/// The quantities of a profile, with their units.
#[pyfunction]
pub fn profile_units() -> Vec<(&'static str, &'static str)> {
    QUANTITIES.iter().map(|&(name, units, _)| (name, units)).collect()
}

type ProfileArrays<'py> = BTreeMap<String, PyReadonlyArray2<'py, f64>>;

/// The variables of a case with their attributes, its number of layers, and its own attributes.
type CaseLayout<'py> = (Vec<(&'static str, Labels)>, usize, Bound<'py, PyDict>);

fn profiles<'a>(arrays: &'a ProfileArrays, levels: Option<usize>, top: Option<f64>) -> VerticalProfiles<'a> {
    VerticalProfiles {
        values: arrays.iter().map(|(name, array)| (name.clone(), array.as_array())).collect(),
        levels,
        top,
    }
}

/// What [`profile_columns`] gives.
#[pyfunction]
pub fn profile_outputs<'py>(
    py: Python<'py>,
    arrays: ProfileArrays,
    levels: Option<usize>,
    top: Option<f64>,
) -> PyResult<CaseLayout<'py>> {
    if let Some(levels) = levels.filter(|levels| !(1..=MAX_LEVELS).contains(levels)) {
        return Err(PyValueError::new_err(format!("a column needs 1 to {MAX_LEVELS} levels, not {levels}")));
    }
    let profiles = profiles(&arrays, levels, top);
    let fields = profiles.fields().map(|field| (field.name(), Variable::of_field(field).attributes));
    let variables = fields.chain(profiles.has_wind().then(|| ("w", attributes_of("w")))).collect();
    Ok((variables, profiles.layer_count(), plain::dict(py, ColumnCase::sounding_attributes(profiles.scheme()).0)?))
}

/// The case for profiles on `(column, level)`, on `(variable, column, layer)`. A fault has its column and level.
#[pyfunction]
pub fn profile_columns<'py>(
    py: Python<'py>,
    arrays: ProfileArrays,
    levels: Option<usize>,
    top: Option<f64>,
) -> PyResult<Bound<'py, PyArray3<f64>>> {
    let _guard = ExitGuard::new(py)?;
    let profiles = profiles(&arrays, levels, top);
    let variables = profiles.fields().count() + usize::from(profiles.has_wind());
    let columns = profiles.values["pressure"].nrows();
    let made: Bound<PyArray3<f64>> = allocate(py, &[variables, columns, profiles.layer_count()])?;
    let mut borrowed = made.readwrite();
    let mut out = borrowed.as_array_mut();
    interruptibly(py, columns, 1 << 9, &mut |column| {
        let fault = |Flaw { cause, at }| Fault::new_err((cause, column, at.map(|(_, level, _)| level)));
        let layers = profiles.column(column).map_err(fault)?;
        out.index_axis_mut(Axis(1), column).indexed_iter_mut().for_each(|((n, k), value)| *value = layers[k][n]);
        Ok(())
    })?;
    Ok(made.clone())
}

/// The inputs of a point, with their units.
#[pyfunction]
pub fn process_units() -> Vec<(&'static str, &'static str)> {
    Processes::INPUTS.map(|field| (field.name(), field.units())).into()
}

fn parameter(name: &str) -> PyResult<Parameter> {
    // The library words the refusal of an unknown name.
    Parameter::named(name).ok_or_else(|| raised(Parameters::default().set(name, 0.0).expect_err("the name is unknown")))
}

/// The name, meaning and units of each result of [`processes`], and the notes on these `parameters`.
#[pyfunction]
pub fn process_outputs(scheme: &str, dt: f64, parameters: Vec<String>) -> PyResult<(Vec<[String; 3]>, Notes)> {
    if !(dt > 0.0 && TIME_STEPS.contains(&dt)) {
        return Err(PyValueError::new_err(format!("dt = {dt} s is not above 0 and at most a day")));
    }
    let settings = Settings { scheme: scheme.parse().map_err(raised)?, ..Settings::new(dt) };
    let notes = parameters.iter().map(|name| Ok(settings.note_if_lacking(parameter(name)?)));
    let notes: Vec<_> = notes.filter_map(Result::transpose).collect::<PyResult<_>>()?;
    Ok((Quantity::of(settings.scheme).into_iter().map(Quantity::labels).collect(), plain::notes(&notes)))
}

/// The results on `(quantity, point)`, for inputs and parameters that have a value at each point.
#[pyfunction]
pub fn processes<'py>(
    py: Python<'py>,
    scheme: &str,
    dt: f64,
    inputs: BTreeMap<String, PyReadonlyArray1<f64>>,
    parameters: BTreeMap<String, PyReadonlyArray1<f64>>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let _guard = ExitGuard::new(py)?;
    let scheme: Scheme = scheme.parse().map_err(raised)?;
    let inputs: BTreeMap<_, _> = inputs.iter().map(|(name, array)| (Field::named(name), array.as_array())).collect();
    let parameters = parameters.iter().map(|(name, array)| Ok((parameter(name)?, array.as_array())));
    let parameters: Vec<_> = parameters.collect::<PyResult<_>>()?;
    let (points, mut processes) = (inputs[&Some(Field::T)].len(), Processes::new(scheme, dt));
    let made: Bound<PyArray2<f64>> = allocate(py, &[Quantity::of(scheme).len(), points])?;
    let mut borrowed = made.readwrite();
    let mut out = borrowed.as_array_mut();
    interruptibly(py, points, 1 << 13, &mut |point| {
        for (parameter, values) in
            parameters.iter().filter(|(_, values)| point == 0 || values[point] != values[point - 1])
        {
            processes.set(*parameter, values[point]).map_err(raised)?;
        }
        let values =
            processes.at(&|field| inputs.get(&Some(field)).map(|values| values[point])).map_err(Fault::new_err)?;
        out.column_mut(point).iter_mut().zip(values).for_each(|(place, value)| *place = value);
        Ok(())
    })?;
    Ok(made.clone())
}

/// NumPy allocates it, so that a lack of memory is a `MemoryError`.
fn allocate<'py, D: Dimension>(py: Python<'py>, shape: &[usize]) -> PyResult<Bound<'py, PyArray<f64, D>>> {
    Ok(py.import("numpy")?.call_method1("empty", (shape.to_vec(),))?.cast_into()?)
}

/// Does `work` for each index without the GIL, and looks for Ctrl-C after each `batch` of them.
fn interruptibly(
    py: Python,
    count: usize,
    batch: usize,
    work: &mut (dyn FnMut(usize) -> PyResult<()> + Send),
) -> PyResult<()> {
    for start in (0..count).step_by(batch) {
        py.detach(|| with_default_arithmetic(|| (start..count.min(start + batch)).try_for_each(&mut *work)))?;
        interrupts::check(py)?;
    }
    Ok(())
}
