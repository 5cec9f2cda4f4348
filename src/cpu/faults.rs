//! Counting bad columns, and saying what is wrong with the first.

use wsm5_physics::layout::RawArrays;
use wsm5_physics::{Fault, Field};

use crate::error::BadColumns;
use crate::float::Float;
use crate::simd::Lanes;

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
    pub unsafe fn report<T: Float>(self, tile: &RawArrays<T>) -> Option<BadColumns> {
        let (j, i) = self.first?;
        let (volume, surface) = tile.offsets(j, i);
        // SAFETY: the caller's promise, for a column within the tile.
        let mut own = tile.varying().map(|parameter| (parameter, unsafe { *tile[parameter].add(surface) }.into()));
        if let Some((parameter, value)) = own.find(|&(parameter, value)| !parameter.admits_in::<T>(value)) {
            return Some(BadColumns::of_parameter(self.count, parameter, value, j, i));
        }
        let read = |field: Field, k: usize| {
            let offset = if field.is_volume() { volume + k * tile.level_stride } else { surface };
            // SAFETY: the caller's promise, for a column and a level within the tile.
            tile.has(field).then(|| unsafe { T::Scalar::load(tile[field].add(offset)) })
        };
        let (Fault { input, level, value }, mut number) = (Fault::find(tile.levels, read), T::default());
        // SAFETY: a scalar has one lane.
        unsafe { value.store(&raw mut number) };
        Some(BadColumns::new(self.count, Fault { input, level, value: number.into() }, j, i))
    }
}
