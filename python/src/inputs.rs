//! NumPy's arrays as the driver's input.
//!
//! An array lies on some *loop* axes, along which there are more columns, and then on time and level. The driver sees the
//! first loop axes as rows and the others as the columns of a row. An axis of length 1 holds for all along it, and is
//! never copied out to the full length.

use std::collections::{BTreeMap, BTreeSet};

use numpy::PyReadonlyArrayDyn;
use numpy::ndarray::{Array4, ArrayViewD};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wsm5_experiment::Profiles;
use wsm5_experiment::driver::{Failure, InputArrays, Window};
use wsm5_experiment::input::InputVariable;

use crate::source::decode;

#[derive(FromPyObject)]
pub enum Borrowed<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

enum View<'a> {
    Single(ArrayViewD<'a, f32>),
    Double(ArrayViewD<'a, f64>),
}

pub struct Inputs<'a> {
    arrays: BTreeMap<&'a str, View<'a>>,
    unpacked: &'a BTreeSet<String>,
    /// The lengths of the loop axes that make up the rows, and of those that make up a row.
    axes: &'a [Vec<usize>; 2],
}

impl<'a> Inputs<'a> {
    pub fn new(
        arrays: &'a BTreeMap<String, Borrowed>,
        unpacked: &'a BTreeSet<String>,
        axes: &'a [Vec<usize>; 2],
    ) -> PyResult<Self> {
        let (mut views, lengths) = (BTreeMap::new(), axes.concat());
        for (name, array) in arrays {
            let (view, shape) = match array {
                Borrowed::Single(array) => (View::Single(array.as_array()), array.as_array().shape().to_vec()),
                Borrowed::Double(array) => (View::Double(array.as_array()), array.as_array().shape().to_vec()),
            };
            if shape.len() != lengths.len() + 2 || shape.iter().zip(&lengths).any(|(own, all)| ![1, *all].contains(own))
            {
                return Err(PyValueError::new_err(format!("mismatched shapes: {name} has {shape:?} in {lengths:?}")));
            }
            views.insert(name.as_str(), view);
        }
        Ok(Self { arrays: views, unpacked, axes })
    }

    /// All the columns.
    pub fn window(&self) -> Window {
        Window { j: 0..self.axes[0].iter().product(), i: 0..self.axes[1].iter().product() }
    }

    fn gather<T: Copy + Into<f64>>(&self, array: &ArrayViewD<T>, window: &Window) -> Profiles<f64> {
        let strides: Vec<_> =
            array.shape().iter().zip(array.strides()).map(|(&n, &step)| if n > 1 { step } else { 0 }).collect();
        let (row_strides, rest) = strides.split_at(self.axes[0].len());
        let (column_strides, &[time_stride, level_stride]) = rest.split_last_chunk().expect("`new` checks the axes");
        let (rows, row_lookup) = distinct(window.j.clone().map(|j| offset(j, &self.axes[0], row_strides)));
        let (columns, column_lookup) = distinct(window.i.clone().map(|i| offset(i, &self.axes[1], column_strides)));
        let &[times, levels] = array.shape().last_chunk().expect("`new` checks the axes");

        let mut values = Vec::with_capacity(times * rows.len() * levels * columns.len());
        for time in 0..times as isize {
            for row in &rows {
                for level in 0..levels as isize {
                    let start = time * time_stride + row + level * level_stride;
                    // SAFETY: the offset is a sum of the array's strides, each times an index below that axis's length.
                    values
                        .extend(columns.iter().map(|column| unsafe { *array.as_ptr().offset(start + column) }.into()));
                }
            }
        }
        let is_shared = rows.len() < row_lookup.len() || columns.len() < column_lookup.len();
        Profiles {
            values: Array4::from_shape_vec((times, rows.len(), levels, columns.len()), values)
                .expect("it has that size"),
            lookup: is_shared.then_some([row_lookup, column_lookup]),
        }
    }
}

impl InputArrays for Inputs<'_> {
    fn read(&self, variable: &InputVariable, window: &Window) -> Result<Profiles<f64>, Failure> {
        let mut profiles = match &self.arrays[variable.name()] {
            View::Single(array) => self.gather(array, window),
            View::Double(array) => self.gather(array, window),
        };
        let numbers = profiles.values.as_slice_mut().expect("the array is packed");
        decode(&variable.encoding, self.unpacked.contains(variable.name()), numbers);
        Ok(profiles)
    }
}

/// Where the element lies that comes at `index` when axes of these lengths are counted through as one.
fn offset(mut index: usize, lengths: &[usize], strides: &[isize]) -> isize {
    let along = |(&length, &stride): (&usize, &isize)| {
        let own = index % length;
        index /= length;
        own as isize * stride
    };
    lengths.iter().zip(strides).rev().map(along).sum()
}

/// The different offsets in the order in which they come, and for each offset its place among those.
fn distinct(offsets: impl Iterator<Item = isize>) -> (Vec<isize>, Vec<usize>) {
    let offsets: Vec<_> = offsets.collect();
    if offsets.is_sorted_by(|a, b| a < b) {
        let places = (0..offsets.len()).collect();
        return (offsets, places);
    }
    let (mut different, mut places) = (Vec::new(), BTreeMap::new());
    let place = |offset| {
        *places.entry(offset).or_insert_with(|| {
            different.push(offset);
            different.len() - 1
        })
    };
    let lookup = offsets.into_iter().map(place).collect();
    (different, lookup)
}
