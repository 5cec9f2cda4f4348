//! A chunk of a tile in one buffer, ordered so that what goes up to the GPU is one range and what
//! comes down is another:
//!
//! ```text
//! air | state | surface and parameters | marks | status | diagnostics and rates
//! <------------------------ up ------------------------>
//!       <----------------------------- down ---------------------------------->
//! ```

use std::ops::Range;
use std::ptr::{copy_nonoverlapping, null};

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

/// Copies the inputs that a tile has to another of its shape.
///
/// # Safety
/// The arrays must be valid in the host's memory, and distinct.
pub unsafe fn copy_inputs<T>(to: &RawArrays<T>, from: &RawArrays<T>) {
    let given = from.given(Field::INPUTS).fold(0, |bits, field| bits | 1 << field as u32);
    // SAFETY: the caller's promise.
    unsafe { copy_volumes(to, from, [&to.fields, &from.fields], |_| given) }
}

/// Copies back the diagnostics, the rates, the surface and, of the state, what is `marked` in each [`PIECE`]:
/// a bit for each of [`Field::STATE`].
///
/// # Safety
/// As for [`copy_inputs`].
pub unsafe fn copy_outputs<T>(to: &RawArrays<T>, from: &RawArrays<T>, marked: impl Fn(usize) -> u8) {
    let bits = |fields, role| {
        to.given(fields).filter(|field| field.role() == role).fold(0, |bits, field| bits | 1 << field as u32)
    };
    let (state, diagnostics): (u32, u32) = (bits(Field::STATE, Role::State), bits(Field::ALL, Role::Diagnostic));
    // SAFETY: the caller's promise.
    unsafe {
        copy_volumes(to, from, [&to.fields, &from.fields], |piece| u32::from(marked(piece)) & state | diagnostics);
        for &rate in Rate::ALL.iter().filter(|&&rate| !to[rate].is_null()) {
            copy_volumes(to, from, [&[to[rate]], &[from[rate]]], |_| 1);
        }
        copy_surface(to, from, Field::is_written);
    }
}

/// Copies volumes between two tiles of one shape. The arrays of each are listed. For each [`PIECE`] of the
/// packed tile, `wanted` gives a bit for each array that must be copied there.
///
/// It takes a piece of each array in turn, so that their waits for memory overlap. On one core that is a quarter faster
/// than a `memcpy` for each.
///
/// # Safety
/// As for [`copy_inputs`].
unsafe fn copy_volumes<T, const N: usize>(
    to: &RawArrays<T>,
    from: &RawArrays<T>,
    [targets, sources]: [&[*mut T; N]; 2],
    wanted: impl Fn(usize) -> u32,
) {
    const { assert!(N <= u32::BITS as usize) };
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
        let start = line * width;
        if width < PIECE {
            copy(0, width, wanted(start / PIECE) | wanted((start + width - 1) / PIECE));
            continue;
        }
        // The pieces at the ends are moved to lie within the line.
        for piece in start / PIECE..(start + width).div_ceil(PIECE) {
            copy((piece * PIECE).saturating_sub(start).min(width - PIECE), PIECE, wanted(piece));
        }
    }
}

/// Copies the surface fields that are `wanted`.
///
/// # Safety
/// As for [`copy_inputs`].
pub unsafe fn copy_surface<T>(to: &RawArrays<T>, from: &RawArrays<T>, wanted: fn(Field) -> bool) {
    for field in to.given(Field::SURFACES).filter(|&field| wanted(field)) {
        // SAFETY: the caller's promise.
        unsafe { copy_plane(to, from, to[field], from[field]) };
    }
}

/// Copies the parameters, or the coefficients, that have a value in each column.
///
/// # Safety
/// As for [`copy_inputs`].
pub unsafe fn copy_parameters<T>(to: &RawArrays<T>, from: &RawArrays<T>) {
    // SAFETY: the caller's promise.
    unsafe {
        from.varying().for_each(|parameter| copy_plane(to, from, to[parameter], from[parameter]));
        if !from.coefficients.is_null() {
            copy_plane(to, from, to.coefficients.cast_mut(), from.coefficients);
        }
    }
}

/// Copies one array that lies as a surface field in both tiles.
///
/// # Safety
/// As for [`copy_inputs`].
unsafe fn copy_plane<T, U>(to: &RawArrays<T>, from: &RawArrays<T>, target: *mut U, source: *const U) {
    for j in 0..to.rows {
        // SAFETY: the caller's promise, for a row of each tile.
        unsafe {
            copy_nonoverlapping(source.add(j * from.surface_stride), target.add(j * to.surface_stride), to.width)
        };
    }
}
