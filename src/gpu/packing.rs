//! A chunk of a tile in one buffer, ordered so that what goes up to the GPU is one range and what
//! comes down is another:
//!
//! ```text
//! air | state | surface | marks | status | diagnostics and rates
//! <----------------- up ---------------->
//!       <--------------------- down --------------------------->
//! ```

use std::ops::Range;
use std::ptr::copy_nonoverlapping;

use super::driver::Handle;
use super::launch::{PIECE, Status};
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
    pub marks: usize,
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
        let marks = end.replace(end.get() + (like.columns() * like.levels).div_ceil(PIECE).next_multiple_of(ALIGNMENT));
        let status = end.replace(end.get() + size_of::<Status>().next_multiple_of(ALIGNMENT));
        let extras = end.get();
        // These only come down, so padding would be bytes that nothing wrote.
        tile.diagnostics = like.diagnostics.map(|array| if_present(array, unpadded));
        tile.rates = like.rates.map(|array| if_present(array, unpadded));
        Self { tile, state, surface, marks, status, extras, end: end.get() }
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

/// The optional volumes that a step writes.
pub fn extras<T>(tile: &RawTile<T>) -> impl Iterator<Item = *mut T> + use<T> {
    tile.diagnostics.into_iter().chain(tile.rates)
}

/// For [`copy_volumes`]: every array.
pub const ALL: u32 = u32::MAX;

/// Copies volumes between two tiles of one shape. The arrays of each are listed. For each [`PIECE`] of the
/// packed tile, `wanted` gives a bit for each array that must be copied there.
///
/// It takes a piece of each array in turn, so that their waits for memory overlap. One core so copies a
/// quarter faster than with a `memcpy` for each.
///
/// # Safety
/// The arrays must be valid in the host's memory, and distinct.
pub unsafe fn copy_volumes<T, const N: usize>(
    to: &RawTile<T>,
    from: &RawTile<T>,
    [targets, sources]: [[*mut T; N]; 2],
    wanted: impl Fn(usize) -> u32,
) {
    let width = to.width;
    for (line, (j, k)) in (0..to.rows).flat_map(|j| (0..to.levels).map(move |k| (j, k))).enumerate() {
        let [there, here] = [to, from].map(|tile| j * tile.row_stride + k * tile.level_stride);
        // SAFETY: the caller's promise, for part of a line of each tile.
        let copy = |i: usize, count: usize, mut arrays: u32| unsafe {
            while let n = arrays.trailing_zeros() as usize
                && n < N
            {
                copy_nonoverlapping(sources[n].add(here + i), targets[n].add(there + i), count);
                arrays &= arrays - 1;
            }
        };
        if width < PIECE {
            copy(0, width, ALL);
            continue;
        }
        // The pieces at the ends are moved to lie within the line.
        let start = line * width;
        for piece in start / PIECE..(start + width).div_ceil(PIECE) {
            copy((piece * PIECE).saturating_sub(start).min(width - PIECE), PIECE, wanted(piece));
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
