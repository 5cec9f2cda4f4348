//! The driver's job: what a run will give, and the run itself.

use std::cell::RefCell;
use std::collections::BTreeMap;

use numpy::ndarray::s;
use numpy::{PyArray2, ToPyArray};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wsm5_experiment::Labels;
use wsm5_experiment::driver::{self, Failure, Lift, Scope, parameter_attributes};
use wsm5_experiment::input::InputVariable;

use crate::errors::{Fault, raised, reworded};
use crate::inputs::{Borrowed, Inputs};
use crate::interrupts::{self, ExitGuard};
use crate::plain::{self, Choices, Hardware, Notes, parsed};
use crate::results::Results;
use crate::source::Source;

/// The keywords of `run`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    choices: Choices,
    steps: Option<u32>,
    duration: Option<f64>,
    history: Option<u32>,
    rates: bool,
    updraft: Option<String>,
    hold_theta: Option<bool>,
    precision: Option<String>,
    converts_only: bool,
}

#[pyclass(frozen)]
pub struct Job {
    source: Py<Source>,
    job: driver::Job,
}

#[pymethods]
impl Job {
    #[new]
    fn new(source: Py<Source>, request: Request) -> PyResult<Self> {
        let Request { steps, duration, history, rates, hold_theta, converts_only, .. } = request;
        let (updraft, precision) = (parsed(request.updraft.as_deref())?, parsed(request.precision.as_deref())?);
        let (choices, picture) = (request.choices.parsed()?, false);
        let request = driver::Request {
            choices,
            steps,
            duration,
            history,
            rates,
            picture,
            updraft,
            hold_theta,
            precision,
            converts_only,
        };
        let job = driver::Job::new(&source.get().description, &request, Scope::Whole).map_err(raised)?;
        Ok(Self { source, job })
    }

    /// The variables that [`Job::run`] needs. The first is the potential temperature.
    #[getter]
    fn inputs(&self) -> Vec<&str> {
        self.job.inputs().map(InputVariable::name).collect()
    }

    #[getter]
    fn notes(&self) -> Notes {
        plain::notes(&self.job.notes)
    }

    #[getter]
    fn steps(&self) -> u32 {
        self.job.plan.steps
    }

    #[getter]
    fn levels(&self) -> usize {
        self.job.levels()
    }

    /// Of each: its name, whether it is a history, a volume and in double precision, and its attributes.
    #[getter]
    fn variables(&self) -> Vec<(String, bool, bool, bool, Labels)> {
        self.job.variables().into_iter().map(|v| (v.name, v.in_time, v.is_volume, v.is_double, v.attributes)).collect()
    }

    /// The name, value and attributes of each parameter that all columns share and that is not WRF's.
    #[getter]
    fn shared_parameters(&self) -> Vec<(&'static str, f64, Labels)> {
        let shared = self.job.shared_parameters().into_iter();
        shared.map(|(parameter, value)| (parameter.name(), value, parameter_attributes(parameter))).collect()
    }

    /// The variables that hold a parameter for each column.
    #[getter]
    fn by_column(&self) -> Vec<&str> {
        self.job.by_column.iter().map(|(_, variable)| variable.name()).collect()
    }

    fn attributes<'py>(&self, py: Python<'py>, notes: Vec<String>) -> PyResult<Bound<'py, PyDict>> {
        plain::dict(py, self.job.attributes(&notes))
    }

    #[getter]
    fn time_bounds(&self) -> Vec<[f64; 2]> {
        self.job.plan.time_bounds()
    }

    #[getter]
    fn time_attributes(&self) -> Labels {
        self.job.time_attributes()
    }

    /// The updraft's times, counted from the end of the run.
    #[getter]
    fn forcing_times(&self) -> Vec<f64> {
        self.job.forcing_times()
    }

    /// The name of the case's own updraft, if that lifts it.
    #[getter]
    fn own_updraft(&self) -> Option<&str> {
        self.job.wind().filter(|wind| !wind.is_wrfs).map(|wind| wind.w.name())
    }

    /// A pulse's values, on time and level.
    #[getter]
    fn pulse<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray2<f64>>> {
        let Lift::Pulse(updraft) = &self.job.lift else { return None };
        Some(updraft.values().values.slice(s![.., 0, .., 0]).to_pyarray(py))
    }

    /// The [variables](Job::variables) by their names, and the notes on the values. `axes` are as in [`Inputs`].
    fn run<'py>(
        &self,
        py: Python<'py>,
        arrays: BTreeMap<String, Borrowed>,
        axes: [Vec<usize>; 2],
        hardware: Hardware,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(BTreeMap<String, Bound<'py, PyAny>>, Notes)> {
        let _guard = ExitGuard::new(py)?;
        let (inputs, options) = (Inputs::new(&arrays, &self.source.get().unpacked, &axes)?, hardware.options()?);
        let mut results = Results::allocate(py, &self.job, &inputs.window())?;
        let slabs = results.split(self.job.parallel_slabs(options, &inputs.window()));
        let outcome = py.detach(|| {
            let interruption = RefCell::new(None);
            let report = |steps: u64| {
                if interruption.borrow().is_none() {
                    let reported = Python::attach(|py| {
                        progress.as_ref().map(|progress| progress.call1(py, (steps,))).transpose()?;
                        interrupts::check(py)
                    });
                    interruption.replace(reported.err());
                }
                interruption.borrow().is_none()
            };
            let outcome = self.job.run_in_parallel(options, slabs, &inputs, &report);
            interruption.into_inner().map_or_else(|| outcome.map_err(exception), Err)
        })?;
        Ok((results.into_arrays(), plain::notes(&outcome.notes)))
    }
}

fn exception(failure: Failure) -> PyErr {
    match failure {
        // The count of bad columns is only one slab's.
        Failure::BadValue(bad) => Fault::new_err((reworded(&bad.message("", "{place}")), bad.at)),
        Failure::Library(error) => raised(error),
        Failure::FrontEnd(_) | Failure::Stopped => PyRuntimeError::new_err("the run was stopped"),
    }
}
