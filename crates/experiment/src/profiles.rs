//! The values of a variable in some columns, with a profile that several columns share stored once.

use ndarray::{Array3, Array4, ArrayView2, ArrayView3, Axis, s};

/// Values on `(time, j, k, i)`. Only an updraft has more than one time.
#[derive(Clone, Debug)]
pub struct Profiles<T> {
    /// The stored values. Without a `lookup`, an axis of length 1 holds for all the columns along it.
    pub values: Array4<T>,
    /// The stored `j` of each row, and the stored `i` of each column of a row.
    pub lookup: Option<[Vec<usize>; 2]>,
}

impl<T> From<Array4<T>> for Profiles<T> {
    fn from(values: Array4<T>) -> Self {
        Self { values, lookup: None }
    }
}

impl<T: Copy> Profiles<T> {
    /// The stored profiles of row `j` at one time, on `(k, i)`.
    pub(crate) fn stored_row(&self, time: usize, j: usize) -> ArrayView2<'_, T> {
        let j = self.lookup.as_ref().map_or(j.min(self.values.dim().1 - 1), |[rows, _]| rows[j]);
        self.values.slice(s![time, j, .., ..])
    }

    /// Where the profile of column `(j, i)` starts among the packed values of one time.
    pub(crate) fn offset(&self, j: usize, i: usize) -> usize {
        let (_, rows, levels, width) = self.values.dim();
        let (j, i) = self.lookup.as_ref().map_or((j, i), |[rows, columns]| (rows[j], columns[i]));
        j.min(rows - 1) * levels * width + i.min(width - 1)
    }

    /// The first column that has the stored value at `(j, k, i)`.
    pub(crate) fn first_user(&self, (j, k, i): (usize, usize, usize)) -> (usize, usize, usize) {
        let first = |lookup: &[usize], stored| lookup.iter().position(|&each| each == stored).unwrap_or(0);
        self.lookup.as_ref().map_or((j, k, i), |[rows, columns]| (first(rows, j), k, first(columns, i)))
    }

    /// The values of every column at one time, in an array of `shape`.
    pub fn expanded(&self, time: usize, shape: (usize, usize, usize)) -> Array3<T> {
        let stored: ArrayView3<T> = self.values.index_axis(Axis(0), time);
        match &self.lookup {
            Some([rows, columns]) => Array3::from_shape_fn(shape, |(j, k, i)| stored[[rows[j], k, columns[i]]]),
            None => stored.broadcast(shape).expect("the front end checks shapes").as_standard_layout().into_owned(),
        }
    }

    /// The same for the first time, without a copy if no profile is shared.
    pub(crate) fn into_expanded(self, shape: (usize, usize, usize)) -> Array3<T> {
        if self.lookup.is_none() && self.values.dim() == (1, shape.0, shape.1, shape.2) {
            return self.values.index_axis_move(Axis(0), 0);
        }
        self.expanded(0, shape)
    }
}
