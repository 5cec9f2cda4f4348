//! The benchmark's floor: a kernel that only moves a step's bytes.

use wsm5_physics::{Field, Species};

use crate::launch::Launch;
use crate::layout::LANES;
use crate::shared::ThreadReal;
use crate::thread;

/// Reads a packed tile's inputs and writes its state, a thread to a cell.
///
/// # Safety
/// The launch's arrays must be valid, and the whole warp must call it at once.
#[inline(always)]
pub unsafe fn stream<R: ThreadReal, S: Species>(launch: &Launch<R::Element, R>) {
    let (tile, mut sum) = (&launch.tile, R::zero());
    // SAFETY: the caller's promise, for a cell of the tile.
    unsafe {
        let warp = thread::block() as usize * thread::warps() as usize + thread::warp() as usize;
        let cell = warp * LANES as usize + thread::lane() as usize;
        if cell < tile.columns() * tile.levels {
            each_input!(S, tile, |field| sum = sum + thread::load(tile[field].add(cell).cast::<R>()));
            each_of_many!(Field::STATE, |field| thread::store_if(
                tile.has(field),
                tile[field].wrapping_add(cell).cast(),
                sum
            ));
        }
    }
}
