//! Deciding whether to sort out the clear air of a chunk before it goes to the GPU. Where most cells need a step, a
//! survey costs more than it saves.

use wsm5_kernels::launch::PIECE;
use wsm5_physics::Field;

use super::pieces::levels_to_send;
use super::stretches::are_zero;
use crate::call::Call;

/// The pieces that are sampled, and the levels in each. That is 1 or 2 % of a chunk.
const PIECES: usize = 12;
const LEVELS: usize = 8;

/// It has no factor in common with [`PIECES`], so steps of it reach every part of a row.
const JUMP: usize = 5;

/// The share of a chunk's cells from which it is better sent whole.
const OVERCAST: f64 = 0.4;

/// Whether little of a chunk would have to be sent, as far as a sample of its condensates shows. No result depends on
/// the answer.
///
/// # Safety
/// The chunk must be at least a [`PIECE`] wide, and its inputs be readable.
pub unsafe fn is_mostly_clear<T>(chunk: &Call<T>) -> bool {
    let tile = &chunk.tile;
    let condensates: Vec<_> = tile.given(Field::STATE).filter(|field| field.is_condensate()).collect();
    // SAFETY: the caller's promise, for a piece of the tile.
    let has_condensate = |offset| condensates.iter().any(|&field| unsafe { !are_zero(tile[field].add(offset), PIECE) });
    let (spacing, mut cloudy, mut height) = (tile.levels.div_ceil(LEVELS), 0, 0);
    for n in 0..PIECES {
        // The samples run through the rows in order, and jump about within them.
        let column = tile.offsets(n * tile.rows / PIECES, JUMP * n % PIECES * (tile.width - PIECE) / (PIECES - 1)).0;
        let top = (0..tile.levels).step_by(spacing).rfind(|k| has_condensate(column + k * tile.level_stride));
        if let Some(k) = top {
            (cloudy, height) = (cloudy + 1, height.max(k + spacing));
        }
    }
    ((cloudy * levels_to_send(chunk, height)) as f64) < OVERCAST * (PIECES * tile.levels) as f64
}
