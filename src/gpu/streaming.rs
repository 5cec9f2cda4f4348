//! Writing the outputs that a step does not read: the diagnostics, the rates and the step's precipitation.
//!
//! An ordinary store first fetches its line of the cache from memory. The non-temporal stores of x86-64 do not, so
//! volumes without halos are written with those.

use std::ptr::copy_nonoverlapping;

use wsm5_kernels::launch::PIECE;
use wsm5_physics::layout::RawArrays;
use wsm5_physics::{Field, Role};

use super::stretches::{Stretch, for_each_piece, is_packed};
use crate::call::Call;
use crate::cpu::{CACHE_LINE, lead, prefetch};
use crate::float::Float;

/// Gives each of a chunk's outputs its value in clear air.
///
/// # Safety
/// Its arrays must be valid in the host's memory.
pub unsafe fn write_clear_air<T: Float>(chunk: &Call<T>) {
    let tile = &chunk.tile;
    for field in tile.given(Field::SURFACES).filter(|field| field.role() == Role::Landed) {
        // SAFETY: the caller's promise, and all zeros are 0.
        (0..tile.rows).for_each(|j| unsafe { tile[field].add(j * tile.surface_stride).write_bytes(0, tile.width) });
    }
    for (volume, value) in chunk.outputs_of_clear_air() {
        let values = [T::from_f64(value); PIECE];
        // SAFETY: the caller's promise, and there are enough values.
        unsafe { write_volume(tile, volume, |_| values.as_ptr()) };
    }
}

/// Writes one of a tile's volumes. Given an offset in a packed volume, `source` points to the values from there on.
///
/// # Safety
/// The volume must be valid in the host's memory. The source must be readable for a [`PIECE`], or else to the packed
/// volume's end.
pub unsafe fn write_volume<T>(tile: &RawArrays<T>, volume: *mut T, source: impl Fn(usize) -> *const T) {
    // Between halos, the lines that are only partly written would undo the gain.
    if !is_packed(tile) {
        let lead = 2 * lead(tile, tile.width);
        return for_each_piece(
            tile,
            #[inline(always)]
            |_, Stretch { offset, packed, length }| {
                prefetch(volume.wrapping_add(offset + lead));
                // SAFETY: the caller's promise.
                unsafe { copy_nonoverlapping(source(packed), volume.add(offset), length) };
            },
        );
    }
    let length = tile.columns() * tile.levels;
    let start = volume.align_offset(CACHE_LINE).min(length);
    let end = length - (length - start) % PIECE;
    // SAFETY: the caller's promise, and the two ends are shorter than a piece.
    unsafe {
        copy_nonoverlapping(source(0), volume, start);
        (start..end).step_by(PIECE).for_each(|offset| copy_past_cache(source(offset), volume.add(offset)));
        copy_nonoverlapping(source(end), volume.add(end), length - end);
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE. This orders the non-temporal stores before any later access.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// Copies a [`PIECE`] to the start of a line of the cache.
///
/// # Safety
/// Both ranges must be valid, and a store fence must precede any other access to the target.
#[inline(always)]
unsafe fn copy_past_cache<T>(source: *const T, target: *mut T) {
    #[cfg(target_arch = "x86_64")]
    for n in 0..PIECE * size_of::<T>() / 16 {
        use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_stream_si128};
        // SAFETY: the caller's promise, and every x86-64 has SSE2.
        unsafe { _mm_stream_si128(target.cast::<__m128i>().add(n), _mm_loadu_si128(source.cast::<__m128i>().add(n))) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the caller's promise.
    unsafe {
        copy_nonoverlapping(source, target, PIECE);
    }
}
