//! What a run is to do, and what will come of it.

use std::collections::BTreeMap;

use numpy::ndarray::{Array1, Array4, Axis, s};
use numpy::{PyArray2, ToPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wsm5::Parameters;
use wsm5_experiment::input::{Settings, Wind};
use wsm5_experiment::{Labels, Updraft, steps_in, usual_history};

use crate::errors::raised;
use crate::plain::{self, Choices, Hardware};
use crate::run::Ensemble;
use crate::source::{Borrowed, Made, Source};

/// What the user asked of a run.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    choices: Choices,
    steps: Option<u32>,
    duration: Option<f64>,
    history: Option<u32>,
    /// Whether to keep the usual history, if none is asked for.
    usual_history: bool,
    rates: bool,
    hold_theta: Option<bool>,
    /// The peak and the length of a sine.
    pulse: Option<(f64, f64)>,
    /// The times of the source's updraft, as it holds them, if that is to be used.
    forcing_times: Option<Vec<f64>>,
    is_double: bool,
}

/// What lifts the air.
pub enum Lift {
    Pulse(Updraft<f64>),
    /// With its times, s.
    Wind(Box<Wind>, Vec<f64>),
}

#[pyclass(frozen)]
pub struct Plan {
    pub source: Py<Source>,
    pub plan: wsm5_experiment::Plan,
    pub lift: Option<Lift>,
    is_double: bool,
}

#[pymethods]
impl Plan {
    #[new]
    fn new(source: Py<Source>, request: Request) -> PyResult<Self> {
        let Request { steps, duration, rates, is_double, .. } = &request;
        let mut settings =
            Settings::read(&source.get().header, &request.choices.parsed()?, &mut Vec::new()).map_err(raised)?;
        settings.hold_theta = request.hold_theta.unwrap_or(settings.hold_theta);
        let steps = match (steps, duration) {
            (None, Some(duration)) => steps_in(*duration, settings.delt).map_err(raised)?,
            _ => steps.unwrap_or(1),
        };
        let history = request.history.or(request.usual_history.then(|| usual_history(steps)));
        let lift = lift(source.get(), &request)?;
        let plan = wsm5_experiment::Plan { settings, steps, history, rates: *rates, has_updraft: lift.is_some() };
        plan.check().map_err(raised)?;
        let plan = Self { source, plan, lift, is_double: *is_double };
        plan.forcing_times().map(|_| plan)
    }

    #[getter]
    fn steps(&self) -> u32 {
        self.plan.steps
    }

    /// Of each: its name, whether it is a history, a volume and in double precision, and its attributes.
    #[getter]
    fn variables(&self) -> Vec<(String, bool, bool, bool, Labels)> {
        let variables = self.plan.variables().into_iter();
        variables.map(|v| (v.name, v.in_time, v.is_volume, v.is_double || self.is_double, v.attributes)).collect()
    }

    #[getter]
    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        plain::dict(py, self.plan.attributes())
    }

    #[getter]
    fn time_bounds(&self) -> Vec<[f64; 2]> {
        self.plan.time_bounds()
    }

    /// The updraft's times, counted from the end of the run.
    #[getter]
    fn forcing_times(&self) -> PyResult<Vec<f64>> {
        Ok(match &self.lift {
            None => Vec::new(),
            Some(Lift::Pulse(updraft)) => updraft.times_after(&self.plan),
            Some(Lift::Wind(_, times)) => Updraft::new(times.clone(), Array4::<f64>::zeros((times.len(), 1, 1, 1)))
                .map_err(raised)?
                .times_after(&self.plan),
        })
    }

    /// A pulse's values, on time and level.
    #[getter]
    fn pulse<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray2<f64>>> {
        let Some(Lift::Pulse(updraft)) = &self.lift else { return None };
        Some(updraft.values().slice(s![.., 0, .., 0]).to_pyarray(py))
    }

    /// Refuses the parameters of `members` that a run would.
    fn check(&self, members: Vec<BTreeMap<String, f64>>) -> PyResult<()> {
        self.parameters(&members).map(drop)
    }

    /// The [variables](Plan::variables), from the source's needed arrays and then any updraft.
    fn run<'py>(
        &self,
        py: Python<'py>,
        arrays: Vec<Borrowed>,
        members: Vec<BTreeMap<String, f64>>,
        hardware: Hardware,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Made<'py>> {
        let ensemble = Ensemble {
            plan: self,
            arrays: arrays.iter().map(Borrowed::view).collect(),
            parameters: self.parameters(&members)?,
            options: hardware.options()?,
        };
        let run = if self.is_double { Ensemble::run::<f64> } else { Ensemble::run::<f32> };
        run(&ensemble, py, progress.as_ref())
    }
}

impl Plan {
    fn parameters(&self, members: &[BTreeMap<String, f64>]) -> PyResult<Vec<Parameters>> {
        let Settings { scheme, parameters, .. } = self.plan.settings;
        let of_member = |own: &BTreeMap<String, f64>| {
            let mut parameters = parameters;
            own.iter().try_for_each(|(name, &value)| parameters.set(name, value)).map(|()| parameters.only(scheme))
        };
        members.iter().map(of_member).collect::<Result<_, _>>().map_err(raised)
    }
}

fn lift(source: &Source, request: &Request) -> PyResult<Option<Lift>> {
    if let Some((peak, seconds)) = request.pulse {
        return Ok(Some(Lift::Pulse(Updraft::pulse(peak, seconds, source.conversion.levels()).map_err(raised)?)));
    }
    let Some(times) = &request.forcing_times else { return Ok(None) };
    let wind = source.wind()?.ok_or_else(|| PyValueError::new_err("there is no updraft"))?;
    let mut times = Array1::from(times.clone()).insert_axis(Axis(0)).insert_axis(Axis(0));
    if let Some(needed) = &wind.times {
        let in_seconds = needed.complete(source.decoded(needed, times));
        times = in_seconds.map_err(|flaw| PyValueError::new_err(flaw.cause))?;
    }
    Ok(Some(Lift::Wind(Box::new(wind), times.into_iter().collect())))
}
