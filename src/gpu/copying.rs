//! Copying a whole chunk between the caller's arrays and a pinned buffer. This is most of the time of a call on ordinary
//! arrays, and a core spends it waiting for memory.

use std::ptr::copy_nonoverlapping;

use wsm5_kernels::launch::PIECE;
use wsm5_physics::layout::RawArrays;
use wsm5_physics::{Field, Rate};

use crate::call::Call;
use crate::cpu::{lead, prefetch};
use crate::float::Float;
use crate::simd::ones;

/// A mark has a bit for each of [`Field::STATE`]. This further one is taken as set in every mark.
const ALWAYS: usize = 1 << Field::STATE.len();

/// For each mark, a bit for each [`Field`] that the kernel may have made differ from the input or, for a diagnostic,
/// from its value in clear air.
const MARKED: [u32; ALWAYS] = {
    let (mut table, mut n) = ([0; ALWAYS], 0);
    while n < ALWAYS * Field::COUNT {
        let (mark, field) = (n / Field::COUNT, Field::ALL[n % Field::COUNT]);
        if field.is_volume() && field.is_written() && (mark | ALWAYS) & marked_by(field) != 0 {
            table[mark] |= 1 << field as u32;
        }
        n += 1;
    }
    table
};

/// The bits of a mark that call for a volume to be copied back. A condensate is marked wherever there is any.
const fn marked_by(field: Field) -> usize {
    match field {
        Field::ReCloud => marked_by(Field::Qc),
        Field::ReIce => marked_by(Field::Qi),
        Field::ReSnow => marked_by(Field::Qs),
        Field::Refl10cm => marked_by(Field::Qr) | marked_by(Field::Qs) | marked_by(Field::Qg),
        _ if (field as usize) < Field::STATE.len() => 1 << field as usize,
        _ => ALWAYS,
    }
}

/// For the number of a piece, the volumes of a tile that its mark says to copy back: a bit for each [`Field`]. Beyond the
/// last of the `marks` there are none.
pub fn marked_fields<T>(tile: &RawArrays<T>, marks: &[u8]) -> impl Fn(usize) -> u32 {
    let given = given_bits(tile, Field::ALL);
    move |piece| marks.get(piece).map_or(0, |&mark| MARKED[usize::from(mark) % ALWAYS] & given)
}

/// A bit for each of some `fields` that a tile has.
fn given_bits<T>(tile: &RawArrays<T>, fields: &'static [Field]) -> u32 {
    tile.given(fields).fold(0, |bits, field| bits | 1 << field as u32)
}

/// Copies the inputs that a tile has to another of its shape.
///
/// # Safety
/// The arrays must be valid in the host's memory, and distinct.
pub unsafe fn copy_inputs<T>(to: &RawArrays<T>, from: &RawArrays<T>) {
    let given = given_bits(from, Field::INPUTS);
    // SAFETY: the caller's promise.
    unsafe { copy_volumes(to, from, [&to.fields, &from.fields], |_| given, &[]) }
}

/// Copies back the rates, the surface, and the volumes that the `marks` call for. Elsewhere the diagnostics get their
/// values in clear air, which is quicker than reading them.
///
/// # Safety
/// As for [`copy_inputs`].
pub unsafe fn copy_outputs<T: Float>(chunk: &Call<T>, from: &RawArrays<T>, marks: &[u8]) {
    let (to, wanted) = (&chunk.tile, marked_fields(&chunk.tile, marks));
    let clear = chunk.diagnostics_of_clear_air().map(|(field, value)| (field as usize, [T::from_f64(value); PIECE]));
    // SAFETY: the caller's promise.
    unsafe {
        copy_volumes(to, from, [&to.fields, &from.fields], wanted, &clear.collect::<Vec<_>>());
        for &rate in Rate::ALL.iter().filter(|&&rate| !to[rate].is_null()) {
            copy_volumes(to, from, [&[to[rate]], &[from[rate]]], |_| 1, &[]);
        }
        copy_surface(to, from, Field::is_written);
    }
}

/// Copies volumes between two tiles of one shape. The arrays of each are listed. For each [`PIECE`] of the
/// packed tile, `wanted` gives a bit for each array that must be copied there. Some get other values `otherwise`.
///
/// It takes a piece of each array in turn and asks for the lines ahead, so that the waits for memory overlap.
///
/// # Safety
/// As for [`copy_inputs`].
unsafe fn copy_volumes<T, const N: usize>(
    to: &RawArrays<T>,
    from: &RawArrays<T>,
    [targets, sources]: [&[*mut T; N]; 2],
    wanted: impl Fn(usize) -> u32,
    otherwise: &[(usize, [T; PIECE])],
) {
    const { assert!(N <= u32::BITS as usize) };
    let (width, there_ahead, here_ahead) = (to.width, lead(to, to.width), lead(from, to.width));
    for (line, (j, k)) in (0..to.rows).flat_map(|j| (0..to.levels).map(move |k| (j, k))).enumerate() {
        let [there, here] = [to, from].map(|tile| j * tile.row_stride + k * tile.level_stride);
        // SAFETY: the caller's promise, for part of a line of each tile.
        let copy = |i: usize, count: usize, arrays: u32, next: u32| unsafe {
            for n in ones(next.into()) {
                prefetch(sources[n].wrapping_add(here + i + here_ahead));
                prefetch(targets[n].wrapping_add(there + i + there_ahead));
            }
            for (n, values) in otherwise.iter().filter(|(n, _)| arrays >> n & 1 == 0) {
                prefetch(targets[*n].wrapping_add(there + i + there_ahead));
                copy_nonoverlapping(values.as_ptr(), targets[*n].add(there + i), count);
            }
            for n in ones(arrays.into()) {
                copy_nonoverlapping(sources[n].add(here + i), targets[n].add(there + i), count);
            }
        };
        let start = line * width;
        if width < PIECE {
            copy(0, width, wanted(start / PIECE) | wanted((start + width - 1) / PIECE), 0);
            continue;
        }
        // The pieces at the ends are moved to lie within the line. They then overlap a neighbour, and take its marks too.
        for piece in start / PIECE..(start + width).div_ceil(PIECE) {
            let i = (piece * PIECE).saturating_sub(start).min(width - PIECE);
            let arrays = wanted((start + i) / PIECE) | wanted((start + i).div_ceil(PIECE));
            copy(i, PIECE, arrays, wanted(piece + here_ahead / PIECE));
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
