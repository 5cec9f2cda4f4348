//! Writing the outputs of the clear air that is not sent to the GPU.

use std::ptr::copy_nonoverlapping;

use wsm5_kernels::launch::PIECE;
use wsm5_physics::{Field, Role};

use crate::call::Call;
use crate::cpu::prefetch;
use crate::float::Float;

/// Gives each output that a step only writes its value in clear air. Unless these are the `final_values`, some will
/// soon be overwritten, and so should be left in the cache.
///
/// # Safety
/// The chunk must be at least a [`PIECE`] wide, and its arrays be valid in the host's memory.
pub unsafe fn fill<T: Float>(chunk: &Call<T>, final_values: bool) {
    let tile = &chunk.tile;
    let volumes: Vec<_> =
        chunk.outputs_of_clear_air().map(|(array, value)| (array, [T::from_f64(value); PIECE])).collect();
    for (volume, surface) in (0..tile.rows).map(|j| tile.offsets(j, 0)) {
        for field in tile.given(Field::SURFACES).filter(|field| field.role() == Role::Landed) {
            // SAFETY: the caller's promise, and all zeros are 0.
            unsafe { tile[field].add(surface).write_bytes(0, tile.width) };
        }
        // Between halos, the lines of the cache that are only partly written would undo the gain.
        if final_values && tile.level_stride == tile.width {
            for (array, values) in &volumes {
                // SAFETY: the caller's promise. The levels of the row follow one another, and are not read.
                fill_past_cache(
                    unsafe { std::slice::from_raw_parts_mut(array.add(volume), tile.levels * tile.width) },
                    values,
                );
            }
            continue;
        }
        for line in (0..tile.levels).map(|k| volume + k * tile.level_stride) {
            for offset in (0..tile.width).step_by(PIECE).map(|i| line + i.min(tile.width - PIECE)) {
                for (array, values) in &volumes {
                    prefetch(array.wrapping_add(offset + tile.level_stride));
                    // SAFETY: the caller's promise.
                    unsafe { copy_nonoverlapping(values.as_ptr(), array.add(offset), PIECE) };
                }
            }
        }
    }
}

/// Fills `target` with the value that `copies` repeats, by non-temporal stores. Those need not read the memory first.
fn fill_past_cache<T: Float>(target: &mut [T], copies: &[T; PIECE]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: any bits are both floats and a vector, every x86-64 has SSE2, and the fence precedes any other access.
    let ends = unsafe {
        use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};
        let ((head, vectors, tail), value) =
            (target.align_to_mut::<__m128i>(), _mm_loadu_si128(copies.as_ptr().cast()));
        vectors.iter_mut().for_each(|vector| _mm_stream_si128(vector, value));
        _mm_sfence();
        [head, tail]
    };
    #[cfg(not(target_arch = "x86_64"))]
    let ends = [target];
    ends.into_iter().for_each(|end| end.fill(copies[0]));
}
