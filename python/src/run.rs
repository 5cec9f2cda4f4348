//! Takes every member of an ensemble through a plan.

use std::collections::BTreeMap;

use numpy::ndarray::{ArrayView3, ArrayViewMut5, Axis, s, stack};
use numpy::{Element, PyArray5, PyArrayMethods, PyReadwriteArray5};
use pyo3::prelude::*;
use wsm5::{Backend, Float, Options, Parameters, Wsm5};
use wsm5_experiment::input::Findings;
use wsm5_experiment::{Output, Run, Updraft, Values, Variable};

use crate::errors::Failure;
use crate::plan::{Lift, Plan};
use crate::slabs::{CACHED_CELLS, Cutting, Slab, Watch, share};
use crate::source::{Made, View};

/// The cells of a slab for the GPU, which needs many.
const GPU_CELLS: usize = 1 << 21;

pub struct Ensemble<'a> {
    pub plan: &'a Plan,
    /// The source's needed arrays, and then any updraft.
    pub arrays: Vec<View<'a>>,
    /// Of each member.
    pub parameters: Vec<Parameters>,
    pub options: Options,
}

/// Where a slab's variables of one precision go, by their names.
type Parts<'a, T> = BTreeMap<&'a str, ArrayViewMut5<'a, T>>;

impl Ensemble<'_> {
    pub fn run<'py, T: Float + Element>(&self, py: Python<'py>, progress: Option<&Py<PyAny>>) -> PyResult<Made<'py>> {
        let [members, _, rows, levels, width] = self.arrays[0].shape();
        let mut options = self.options;
        // Each core takes slabs of its own, but for the GPU they all copy the same one.
        let (threads, cells) = match options.backend {
            Backend::Gpu => (1, GPU_CELLS),
            _ => (std::mem::replace(&mut options.threads, 1), CACHED_CELLS),
        };
        let cutting = Cutting::new([members, rows, width], levels, cells, threads);

        let variables = self.plan.plan.variables();
        let mut working = self.allocate::<T>(py, variables.iter().filter(|variable| !variable.is_double))?;
        let mut double = self.allocate::<f64>(py, variables.iter().filter(|variable| variable.is_double))?;
        let tasks = cutting.slabs().zip(parts(&cutting, &mut working).zip(parts(&cutting, &mut double)));
        let findings = share(py, tasks.collect(), threads, progress, |slab, parts, findings, watch| {
            self.run_slab(options, slab, parts, findings, watch)
        })?;

        let array = |variable: &Variable| match variable.is_double {
            true => double[variable.name.as_str()].as_any().clone(),
            false => working[variable.name.as_str()].as_any().clone(),
        };
        Ok((variables.iter().map(array).collect(), self.plan.source.get().notes_on(findings)))
    }

    fn allocate<'a, 'py, T: Float + Element>(
        &self,
        py: Python<'py>,
        variables: impl Iterator<Item = &'a Variable>,
    ) -> PyResult<BTreeMap<&'a str, PyReadwriteArray5<'py, T>>> {
        let ([members, _, rows, levels, width], records) = (self.arrays[0].shape(), self.plan.plan.times().len());
        // Unlike `PyArray::zeros`, NumPy's own function raises if there is no memory.
        let empty = py.import("numpy")?.getattr("empty")?;
        let allocate = |variable: &'a Variable| {
            let (times, levels) =
                (if variable.in_time { records } else { 1 }, if variable.is_volume { levels } else { 1 });
            let array = empty.call1(((members, times, rows, levels, width), T::get_dtype(py)))?;
            let mut array = array.cast_into::<PyArray5<T>>()?.readwrite();
            if variable.in_time && variable.is_mean() {
                array.as_array_mut().index_axis_mut(Axis(1), 0).fill(T::from_f64(f64::NAN));
            }
            Ok((variable.name.as_str(), array))
        };
        variables.map(allocate).collect()
    }

    fn run_slab<T: Float>(
        &self,
        options: Options,
        slab: &Slab,
        (mut working, mut double): (Parts<T>, Parts<f64>),
        findings: &mut Findings,
        watch: &Watch,
    ) -> Result<(), Failure> {
        let mut plan = self.plan.plan;
        plan.settings.parameters = self.parameters[slab.member];
        let handle = Wsm5::new(plan.settings.options(options))?;
        let fields = self.plan.source.get().read::<T>(&self.arrays, slab, findings)?;
        let mut run = Run::new(&handle, &plan, fields, self.updraft(slab)?)?;
        while !watch.is_stopped() {
            for Output { variable, record, values } in run.outputs() {
                match values {
                    Values::Working(values) => store(&mut working, variable, record, values.view()),
                    Values::Double(values) => store(&mut double, variable, record, values.view()),
                }
            }
            if run.is_finished() {
                break;
            }
            run.step().map_err(|error| Failure::in_step(error, run.steps_taken() + 1))?;
            watch.advance(slab.rows.len() * slab.columns.len());
        }
        Ok(())
    }

    fn updraft<T: Float>(&self, slab: &Slab) -> Result<Option<Updraft<T>>, Failure> {
        let (times, w) = match (&self.plan.lift, self.arrays.last()) {
            (Some(Lift::Pulse(pulse)), _) => (pulse.times(), pulse.values().mapv(T::from_f64)),
            (Some(Lift::Wind(wind, times)), Some(&w)) => {
                let at = |time| self.plan.source.get().read_wind(wind, w, slab, time);
                let each = (0..w.shape()[1]).map(at).collect::<Result<Vec<_>, _>>()?;
                let all = stack(Axis(0), &each.iter().map(|w| w.view()).collect::<Vec<_>>());
                (&times[..], all.expect("the plan has checked that there are times").mapv(T::from_f64))
            }
            _ => return Ok(None),
        };
        Ok(Some(Updraft::new(times.to_vec(), w)?))
    }
}

/// The parts of each slab in turn.
fn parts<'a, T: Element>(
    cutting: &Cutting,
    arrays: &'a mut BTreeMap<&str, PyReadwriteArray5<T>>,
) -> impl Iterator<Item = Parts<'a, T>> {
    let mut cuts: Vec<_> = arrays.iter_mut().map(|(&name, array)| (name, cutting.cut(array.as_array_mut()))).collect();
    std::iter::from_fn(move || cuts.iter_mut().map(|(name, cut)| Some((*name, cut.next()?))).collect())
}

fn store<T: Copy>(parts: &mut Parts<T>, variable: &Variable, record: Option<usize>, values: ArrayView3<T>) {
    let part = parts.get_mut(variable.name.as_str()).expect("each of the plan's variables has an array");
    part.slice_mut(s![0, record.unwrap_or(0), .., .., ..]).assign(&values);
}
