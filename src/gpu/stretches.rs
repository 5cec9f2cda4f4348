//! Going through a tile's volumes in the order of a packed copy of them.

use wsm5_kernels::launch::PIECE;
use wsm5_physics::layout::RawArrays;

/// Neighbouring elements of a volume. Offsets and lengths are counted in elements.
#[derive(Clone, Copy)]
pub struct Stretch {
    /// Where it starts in the tile's volumes, and in a packed copy.
    pub offset: usize,
    pub packed: usize,
    /// At most a [`PIECE`].
    pub length: usize,
}

/// Whether no halo lies between the levels or the rows.
pub fn is_packed<T>(tile: &RawArrays<T>) -> bool {
    (tile.level_stride, tile.row_stride) == (tile.width, tile.levels * tile.width)
}

/// Visits each [`PIECE`] of a packed volume with its number and a stretch of the tile that covers it. A piece that a halo
/// cuts is visited once for each part.
///
/// A copy of a known length is much faster, so the stretch of a part, or of a short last piece, is widened where it
/// can be. It then includes cells of a neighbouring piece, and `visit` must do those no harm.
#[inline(always)]
pub fn for_each_piece<T>(tile: &RawArrays<T>, visit: impl Fn(usize, Stretch)) {
    let RawArrays { rows, levels, width, row_stride, level_stride, .. } = *tile;
    let (rows, levels, length) = if is_packed(tile) { (1, 1, rows * levels * width) } else { (rows, levels, width) };
    for j in 0..rows {
        for k in 0..levels {
            let (offset, packed) = (j * row_stride + k * level_stride, (j * levels + k) * length);
            let pieces = packed / PIECE..(packed + length).div_ceil(PIECE);
            if length < PIECE {
                pieces.for_each(|piece| visit(piece, Stretch { offset, packed, length }));
                continue;
            }
            for piece in pieces {
                let i = (piece * PIECE).saturating_sub(packed).min(length - PIECE);
                visit(piece, Stretch { offset: offset + i, packed: packed + i, length: PIECE });
            }
        }
    }
}

/// Whether so many values are all +0.
///
/// # Safety
/// They must be readable floats.
#[inline(always)]
pub unsafe fn are_zero<T>(values: *const T, length: usize) -> bool {
    // SAFETY: the caller's promise, and a float is one or two words.
    let words = unsafe { std::slice::from_raw_parts(values.cast::<u32>(), length * size_of::<T>() / size_of::<u32>()) };
    words.iter().fold(0, |bits, word| bits | word) == 0
}
