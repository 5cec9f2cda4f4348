//! NumPy's arrays as the driver's output. They lie on `(time, j, k, i)`, and each slab writes its own part of them.

use std::collections::BTreeMap;

use numpy::ndarray::{ArrayView3, ArrayViewMut4, Axis, s};
use numpy::{Element, PyArray4, PyArrayMethods, PyReadwriteArray4};
use pyo3::prelude::*;
use wsm5::Float;
use wsm5_experiment::driver::{Failure, Job, OutputArrays, Window};
use wsm5_experiment::{Output, Values, Variable};

/// The arrays of a result.
pub struct Results<'py> {
    single: BTreeMap<String, PyReadwriteArray4<'py, f32>>,
    double: BTreeMap<String, PyReadwriteArray4<'py, f64>>,
}

/// One slab's part of them.
struct Part<'a> {
    slab: Window,
    single: BTreeMap<&'a str, ArrayViewMut4<'a, f32>>,
    double: BTreeMap<&'a str, ArrayViewMut4<'a, f64>>,
}

impl<'py> Results<'py> {
    pub fn allocate(py: Python<'py>, job: &Job, window: &Window) -> PyResult<Self> {
        let (double, single): (Vec<_>, Vec<_>) = job.variables().into_iter().partition(|variable| variable.is_double);
        Ok(Self { single: allocate(py, job, window, single)?, double: allocate(py, job, window, double)? })
    }

    /// Each slab with its part. The slabs must cover the columns row by row, as [`Window::slabs`] does.
    pub fn split(&mut self, slabs: Vec<Window>) -> Vec<(Window, Box<dyn OutputArrays + Send + '_>)> {
        let parts = split(&mut self.single, &slabs).into_iter().zip(split(&mut self.double, &slabs));
        let part = |(slab, (single, double)): (Window, _)| (slab.clone(), Box::new(Part { slab, single, double }) as _);
        slabs.into_iter().zip(parts).map(part).collect()
    }

    pub fn into_arrays(self) -> BTreeMap<String, Bound<'py, PyAny>> {
        let single = self.single.into_iter().map(|(name, array)| (name, array.as_any().clone()));
        single.chain(self.double.into_iter().map(|(name, array)| (name, array.as_any().clone()))).collect()
    }
}

impl OutputArrays for Part<'_> {
    fn put(&mut self, window: &Window, Output { variable, record, values }: Output) -> Result<(), Failure> {
        let (name, at) = (variable.name.as_str(), (record.unwrap_or(0), window.within(&self.slab)));
        match values {
            Values::Single(values) => store(self.single.get_mut(name), at, values.view()),
            Values::Double(values) => store(self.double.get_mut(name), at, values.view()),
        }
        Ok(())
    }
}

fn store<T: Copy>(
    part: Option<&mut ArrayViewMut4<T>>,
    (record, Window { i, j }): (usize, Window),
    values: ArrayView3<T>,
) {
    part.expect("each of the job's variables has an array").slice_mut(s![record, j, .., i]).assign(&values);
}

fn allocate<'py, T: Float + Element>(
    py: Python<'py>,
    job: &Job,
    window: &Window,
    variables: Vec<Variable>,
) -> PyResult<BTreeMap<String, PyReadwriteArray4<'py, T>>> {
    // Unlike `PyArray::zeros`, NumPy's own function raises if there is no memory.
    let (empty, records) = (py.import("numpy")?.getattr("empty")?, job.plan.times().len());
    let allocate = |variable: Variable| {
        let (times, levels) =
            (if variable.in_time { records } else { 1 }, if variable.is_volume { job.levels() } else { 1 });
        let array = empty.call1(((times, window.j.len(), levels, window.i.len()), T::get_dtype(py)))?;
        let mut array = array.cast_into::<PyArray4<T>>()?.readwrite();
        if variable.in_time && variable.is_mean() {
            array.as_array_mut().index_axis_mut(Axis(0), 0).fill(T::from_f64(f64::NAN));
        }
        Ok((variable.name, array))
    };
    variables.into_iter().map(allocate).collect()
}

/// For each slab, its part of every array.
fn split<'a, T: Element>(
    arrays: &'a mut BTreeMap<String, PyReadwriteArray4<T>>,
    slabs: &[Window],
) -> Vec<BTreeMap<&'a str, ArrayViewMut4<'a, T>>> {
    let mut parts: Vec<_> = slabs.iter().map(|_| BTreeMap::new()).collect();
    for (name, array) in arrays {
        let (mut later_rows, mut parts) = (array.as_array_mut(), parts.iter_mut());
        for side_by_side in slabs.chunk_by(|a, b| a.j == b.j) {
            let mut rows;
            (rows, later_rows) = later_rows.split_at(Axis(1), side_by_side[0].j.len());
            for (slab, part) in side_by_side.iter().zip(&mut parts) {
                let own;
                (own, rows) = rows.split_at(Axis(3), slab.i.len());
                part.insert(name.as_str(), own);
            }
        }
    }
    parts
}
