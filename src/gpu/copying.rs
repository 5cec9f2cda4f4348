//! Copying a whole chunk between the caller's arrays and a pinned buffer. This is most of the time of a call on ordinary
//! arrays, and a core spends it waiting for memory.

use std::hint::select_unpredictable;
use std::ptr::copy_nonoverlapping;

use wsm5_kernels::launch::PIECE;
use wsm5_physics::Field;
use wsm5_physics::layout::RawArrays;

use super::marks::{given_bits, marked_by};
use super::streaming::write_volume;
use super::stretches::{Stretch, are_zero, for_each_piece, is_packed};
use crate::call::Call;
use crate::cpu::{lead, prefetch, prefetch_near};
use crate::float::Float;
use crate::simd::ones;

/// Copies the inputs of a tile to a `packed` one of its shape. It takes a piece of each array in turn, so that their
/// waits for memory overlap.
///
/// If the packed tile still holds the result of an earlier step, that step's `marks` tell where it has no condensate.
/// Zeros need not be copied there. Otherwise the marks must be empty.
///
/// # Safety
/// The arrays must be valid in the host's memory, and distinct.
pub unsafe fn copy_inputs<T>(packed: &RawArrays<T>, tile: &RawArrays<T>, marks: &[u8]) {
    let arrays = tile.given(Field::INPUTS).map(|field| (field, tile[field], packed[field]));
    let (condensates, air): (Vec<_>, Vec<_>) = arrays.partition(|(field, ..)| field.is_condensate());
    // SAFETY: the caller's promise, for a stretch of each tile.
    for_each_piece(
        tile,
        #[inline(always)]
        |piece, Stretch { offset, packed, length }| unsafe {
            for &(_, source, target) in &air {
                prefetch_near(source.wrapping_add(offset + 3 * PIECE));
                copy_nonoverlapping(source.add(offset), target.add(packed), length);
            }
            let mark = marks.get(piece).map_or(u32::MAX, |&mark| mark.into());
            for &(field, source, target) in &condensates {
                prefetch_near(source.wrapping_add(offset + 3 * PIECE));
                if mark >> field as u32 & 1 == 1 || !are_zero(source.add(offset), length) {
                    copy_nonoverlapping(source.add(offset), target.add(packed), length);
                }
            }
        },
    );
}

/// Copies back the rates, the surface, and what the `marks` call for of the other volumes. Elsewhere the diagnostics
/// get their values in clear air, which is quicker than reading them.
///
/// # Safety
/// As for [`copy_inputs`].
pub unsafe fn copy_outputs<T: Float>(chunk: &Call<T>, packed: &RawArrays<T>, marks: &[u8]) {
    let (tile, mark) = (&chunk.tile, |piece: usize| marks.get(piece).map_or(0, |&mark| usize::from(mark)));
    let diagnostics: Vec<_> = chunk
        .diagnostics_of_clear_air()
        .map(|(field, clear)| Diagnostic {
            target: tile[field],
            computed: packed[field],
            marked_by: marked_by(field),
            clear: [T::from_f64(clear); PIECE],
        })
        .collect();
    // A stretch that does not start where a piece does may overlap two.
    let marks_from = |offset: usize| mark(offset / PIECE) | mark(offset.div_ceil(PIECE));
    // Without halos the diagnostics are streamed afterwards. With halos they are copied along with the state.
    let (streamed, with_state) = diagnostics.split_at(if is_packed(tile) { diagnostics.len() } else { 0 });
    let (state, sources, targets) = (given_bits(tile, Field::STATE) as usize, packed.fields, tile.fields);
    let lead = lead(tile, tile.width);

    // SAFETY: the caller's promise, and a diagnostic's source holds a piece or reaches to the end of its volume.
    unsafe {
        for_each_piece(
            tile,
            #[inline(always)]
            |piece, Stretch { offset, packed, length }| {
                for diagnostic in with_state {
                    prefetch(diagnostic.target.wrapping_add(offset + lead));
                    copy_nonoverlapping(
                        diagnostic.source(packed, marks_from(packed)),
                        diagnostic.target.add(offset),
                        length,
                    );
                }
                for n in ones((mark(piece) & state) as u64) {
                    copy_nonoverlapping(sources[n].add(packed), targets[n].add(offset), length);
                }
            },
        );
        for diagnostic in streamed {
            write_volume(
                tile,
                diagnostic.target,
                #[inline(always)]
                |offset| {
                    prefetch(diagnostic.source(offset + 4 * lead, marks_from(offset + 4 * lead)));
                    diagnostic.source(offset, marks_from(offset))
                },
            );
        }
        for term in tile.terms() {
            write_volume(tile, tile.term(term), |offset| packed.term(term).add(offset));
        }
        copy_surface(tile, packed, Field::is_written);
    }
}

/// A radius or the reflectivity, on its way to the caller.
struct Diagnostic<T> {
    target: *mut T,
    /// The kernel's values, in a packed volume.
    computed: *const T,
    marked_by: usize,
    clear: [T; PIECE],
}

impl<T> Diagnostic<T> {
    /// Its values from an `offset` in the packed volume on, given the `marks` there.
    #[inline(always)]
    fn source(&self, offset: usize, marks: usize) -> *const T {
        select_unpredictable(marks & self.marked_by != 0, self.computed.wrapping_add(offset), self.clear.as_ptr())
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
