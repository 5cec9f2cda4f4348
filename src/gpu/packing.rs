//! A chunk of a tile in one buffer, ordered so that what goes up to the GPU is one range and what
//! comes down is another:
//!
//! ```text
//! air | state | surface and parameters | marks | status | diagnostics and rates
//! <------------------------ up ------------------------>
//!       <----------------------------- down ---------------------------------->
//! ```

use std::ops::Range;
use std::ptr::null;

use wsm5_kernels::launch::{PIECE, Status};
use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::Scalar;
use wsm5_physics::{Coefficients, Field, Rate, Role};

use super::driver::Address;

/// Each array that goes up starts on a line of the GPU's cache.
const ALIGNMENT: usize = 128;

/// A chunk's place in a buffer.
pub struct Packing<T> {
    /// Its arrays there.
    pub tile: RawArrays<T>,
    /// Offsets in bytes.
    pub state: usize,
    pub surface: usize,
    pub marks: usize,
    pub status: usize,
    pub extras: usize,
    pub end: usize,
}

impl<T> Packing<T> {
    /// For a chunk with the shape and the optional arrays of `like`, in a buffer at `base`.
    pub fn new(like: &RawArrays<T>, base: Address) -> Self {
        let plane = (like.columns() * size_of::<T>()).next_multiple_of(ALIGNMENT);
        let unpadded = like.columns() * like.levels * size_of::<T>();
        let volume = unpadded.next_multiple_of(ALIGNMENT);
        let end = std::cell::Cell::new(0);
        let place = |bytes| (base + end.replace(end.get() + bytes)) as *mut T;

        let mut tile = RawArrays::new(like.rows, like.levels, like.width);
        let mut place_all = |roles: &[Role], bytes| {
            let start = end.get();
            like.given(Field::ALL)
                .filter(|field| roles.contains(&field.role()))
                .for_each(|field| tile[field] = place(bytes));
            start
        };
        place_all(&[Role::Air], volume);
        let (state, surface) = (place_all(&[Role::State], volume), place_all(&[Role::Total, Role::Landed], plane));
        let parameters = like.parameters.map(|array| if array.is_null() { array } else { place(plane) });
        let table = (like.columns() * size_of::<Coefficients<Scalar<T>>>()).next_multiple_of(ALIGNMENT);
        let coefficients = if like.coefficients.is_null() { null() } else { place(table).cast_const().cast() };
        let marks = end.replace(end.get() + (like.columns() * like.levels).div_ceil(PIECE).next_multiple_of(ALIGNMENT));
        let status = end.replace(end.get() + size_of::<Status>().next_multiple_of(ALIGNMENT));
        // These only come down, so padding would be bytes that nothing wrote.
        let extras = place_all(&[Role::Diagnostic], unpadded);
        Rate::ALL.iter().filter(|&&rate| !like[rate].is_null()).for_each(|&rate| tile[rate] = place(unpadded));
        let tile = RawArrays { parameters, coefficients, ..tile };
        Self { tile, state, surface, marks, status, extras, end: end.get() }
    }

    /// The marks in a buffer at `base`.
    ///
    /// # Safety
    /// The buffer must be in the host's memory, and the marks not be written while they are borrowed.
    pub unsafe fn marks_at(&self, base: Address) -> &[u8] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts((base + self.marks) as *const u8, self.status - self.marks) }
    }

    /// The bytes that go up, without the volumes if those travel from the caller's own arrays.
    pub fn up(&self, direct: bool) -> Range<usize> {
        (if direct { self.surface } else { 0 })..self.extras
    }

    /// The bytes that come down, without the volumes if those travel to the caller's own arrays.
    pub fn down(&self, direct: bool) -> Range<usize> {
        if direct { self.surface..self.extras } else { self.state..self.end }
    }
}

/// The volumes that a step of the tile reads.
pub fn inputs<T>(tile: &RawArrays<T>) -> impl Iterator<Item = *mut T> {
    tile.given(Field::INPUTS).map(|field| tile[field])
}

/// The volumes that it writes: the state, and the diagnostics and rates that were asked for.
pub fn outputs<T>(tile: &RawArrays<T>) -> impl Iterator<Item = *mut T> {
    let fields = tile.given(Field::ALL).filter(|field| field.is_volume() && field.is_written());
    fields.map(|field| tile[field]).chain(tile.rates.into_iter().filter(|array| !array.is_null()))
}
