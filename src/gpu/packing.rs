//! A chunk of a tile in one buffer, ordered so that what goes up to the GPU is one range and what
//! comes down is another:
//!
//! ```text
//! air | state | surface | status | diagnostics and rates
//! <------------- up ------------>
//!       <----------------- down ----------------------->
//! ```

use std::ops::Range;
use std::ptr::copy_nonoverlapping;

use super::driver::Handle;
use super::launch::Status;
use crate::layout::RawTile;

/// Each array that goes up starts on a line of the GPU's cache.
const ALIGNMENT: usize = 128;

/// A chunk's place in a buffer.
pub struct Packing<T> {
    /// Its arrays there.
    pub tile: RawTile<T>,
    /// Offsets in bytes.
    pub state: usize,
    pub surface: usize,
    pub status: usize,
    pub extras: usize,
    pub end: usize,
}

impl<T> Packing<T> {
    /// For a chunk with the shape and the optional arrays of `like`, in a buffer at `base`.
    pub fn new(like: &RawTile<T>, base: Handle) -> Self {
        let plane = (like.columns() * size_of::<T>()).next_multiple_of(ALIGNMENT);
        let unpadded = like.columns() * like.levels * size_of::<T>();
        let volume = unpadded.next_multiple_of(ALIGNMENT);
        let end = std::cell::Cell::new(0);
        let place = |bytes| (base + end.replace(end.get() + bytes)) as *mut T;
        let if_present = |array: *mut T, bytes| if array.is_null() { array } else { place(bytes) };

        let mut tile = RawTile::new(like.rows, like.levels, like.width);
        tile.air = like.air.map(|_| place(volume).cast_const());
        let state = end.get();
        tile.state = like.state.map(|_| place(volume));
        let surface = end.get();
        tile.surface = like.surface.map(|array| if_present(array, plane));
        let status = end.replace(end.get() + size_of::<Status>().next_multiple_of(ALIGNMENT));
        let extras = end.get();
        // These only come down, so padding would be bytes that nothing wrote.
        tile.diagnostics = like.diagnostics.map(|array| if_present(array, unpadded));
        tile.rates = like.rates.map(|array| if_present(array, unpadded));
        Self { tile, state, surface, status, extras, end: end.get() }
    }

    /// The bytes that go up, without the volumes if those travel from the caller's own arrays.
    pub fn up(&self, direct: bool) -> Range<usize> {
        (if direct { self.surface } else { 0 })..self.extras
    }

    /// The bytes that come down, without the state if that travels to the caller's own arrays.
    pub fn down(&self, direct: bool) -> Range<usize> {
        (if direct { self.surface } else { self.state })..self.end
    }
}

/// The ten volumes that a step reads.
pub fn inputs<T>(tile: &RawTile<T>) -> impl Iterator<Item = *mut T> + use<T> {
    tile.air.map(<*const T>::cast_mut).into_iter().chain(tile.state)
}

/// The optional volumes that it writes.
pub fn extras<T>(tile: &RawTile<T>) -> impl Iterator<Item = *mut T> + use<T> {
    tile.diagnostics.into_iter().chain(tile.rates)
}

/// Copies volumes between two tiles of one shape. `arrays` lists which; null ones are passed over.
///
/// # Safety
/// The arrays must be valid in the host's memory, and distinct.
pub unsafe fn copy_volumes<T, A: IntoIterator<Item = *mut T>>(
    to: &RawTile<T>,
    from: &RawTile<T>,
    arrays: fn(&RawTile<T>) -> A,
) {
    let packed = to.level_stride == to.width && from.level_stride == from.width;
    let (lines, length) = if packed { (1, to.levels * to.width) } else { (to.levels, to.width) };
    for (target, source) in arrays(to).into_iter().zip(arrays(from)).filter(|(target, _)| !target.is_null()) {
        for (j, k) in (0..to.rows).flat_map(|j| (0..lines).map(move |k| (j, k))) {
            let offset = |tile: &RawTile<T>| j * tile.row_stride + k * tile.level_stride;
            // SAFETY: the caller's promise, for a line of each tile.
            unsafe { copy_nonoverlapping(source.add(offset(from)), target.add(offset(to)), length) };
        }
    }
}

/// Copies the first `count` surface fields between two tiles of one shape.
///
/// # Safety
/// As for [`copy_volumes`].
pub unsafe fn copy_surface<T>(to: &RawTile<T>, from: &RawTile<T>, count: usize) {
    for (target, source) in to.surface.into_iter().zip(from.surface).take(count).filter(|(target, _)| !target.is_null())
    {
        for j in 0..to.rows {
            // SAFETY: the caller's promise, for a row of each tile.
            unsafe {
                copy_nonoverlapping(source.add(j * from.surface_stride), target.add(j * to.surface_stride), to.width)
            };
        }
    }
}
