//! Counting bad columns, and saying what is wrong with the first.

use super::Float;
use crate::error::BadColumns;
use crate::layout::RawTile;
use crate::number::{Lanes, Mask};
use crate::scheme::{Input, temperature};

/// The bad columns that a thread has met.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    count: usize,
    /// The `(j, i)` of the first in memory.
    first: Option<(usize, usize)>,
}

impl Faults {
    #[cold]
    pub fn add(&mut self, j: usize, i: usize) {
        self.merge(Self { count: 1, first: Some((j, i)) });
    }

    pub fn merge(&mut self, other: Self) {
        *self = Self { count: self.count + other.count, first: self.first.into_iter().chain(other.first).min() };
    }

    /// Looks through the first bad column, which has kept its input, for the fault.
    ///
    /// # Safety
    /// The tile must be the one that was stepped, and readable.
    pub unsafe fn report<T: Float>(self, tile: &RawTile<T>) -> Option<BadColumns> {
        let (j, i) = self.first?;
        let (volume, surface) = tile.offsets(j, i);
        // SAFETY: the caller's promise, for a column and a level within the tile.
        let at = |input: Input, offset| unsafe { T::Scalar::load(tile.input(input).add(offset)) };
        let value = |input, k: usize| match input {
            Input::Rain | Input::Snow => at(input, surface),
            Input::Temperature => {
                temperature(at(input, volume + k * tile.level_stride), at(Input::Pii, volume + k * tile.level_stride))
            }
            _ => at(input, volume + k * tile.level_stride),
        };
        let number = |input, k| -> f64 {
            let mut number = T::default();
            // SAFETY: a scalar has one lane.
            unsafe { value(input, k).store_where(T::Scalar::mask(1), &raw mut number) };
            number.into()
        };

        let given = Input::ALL.iter().filter(|&&input| !tile.input(input).is_null());
        let mut cells = (0..tile.levels).flat_map(|k| given.clone().map(move |&input| (input, k)));
        let outside = cells.find(|&(input, k)| !input.admits(value(input, k)).any());
        let thinnest = (0..tile.levels).min_by(|&a, &b| number(Input::Delz, a).total_cmp(&number(Input::Delz, b)))?;
        let (field, k) = outside.unwrap_or((Input::Delz, thinnest));
        let (value, too_thin) = (number(field, k), outside.is_none());
        Some(BadColumns { count: self.count, field, value, i: i as i64, k: k as i64, j: j as i64, too_thin })
    }
}
