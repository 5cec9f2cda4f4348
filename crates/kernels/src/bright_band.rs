//! The kernel that adds the bright band to the reflectivity. The step has written each cell's echo as if its snow and
//! graupel were dry, which is wrong only in the few cells where they melt.

use wsm5_physics::Water::Rain;
use wsm5_physics::diagnostics::{frozen_contents, has_frozen_precipitation, has_warm_rain, reflectivity};
use wsm5_physics::number::Level;
use wsm5_physics::{Cell, Coefficients, Column, Field, PRESENT, Profile, Species};

use crate::block::ThreadBlock;
use crate::launch::Launch;
use crate::mode::BrightBand;
use crate::shared::{SharedPtr, ThreadReal};
use crate::thread::{self, barrier};

/// The number of levels whose rain a thread loads at once, so that their waits for memory overlap.
const LEVELS_AT_ONCE: Level = 10;

/// A block takes 32 columns, and its warps share out the levels.
///
/// # Safety
/// The launch's arrays must be valid, and the whole block must call it at once.
#[inline(always)]
pub unsafe fn bright_band<R: ThreadReal, S: Species>(launch: &Launch<R::Element, R>) {
    // SAFETY: the caller's promise.
    let ThreadBlock { column, warp } = unsafe { ThreadBlock::<R, S, BrightBand>::new(launch) };
    let (levels, stride) = (column.levels(), thread::warps() as Level);
    // The number of levels up to the top of this column's band.
    let band = SharedPtr::<u32>::new(0, column.index);
    if warp == 0 {
        band.set(0);
    }
    // SAFETY: the caller's promise.
    unsafe { barrier() };

    let mut first = warp as Level;
    while first + 1 < levels {
        let mut rainy = 0u32;
        for n in 0..LEVELS_AT_ONCE {
            let k = first + n * stride;
            rainy |= u32::from(column.get(Profile::Water(Rain), k).gt(PRESENT).0 & (k + 1 < levels)) << n;
        }
        // From the top down, since only the highest start counts.
        while rainy != 0 {
            let k = first + rainy.ilog2() as Level * stride;
            rainy ^= 1 << rainy.ilog2();
            if (has_warm_rain(&Cell::read(&column, k)) & has_frozen_precipitation(&Cell::read(&column, k + 1))).0 {
                band.fetch_max(k as u32 + 1);
                break;
            }
        }
        first += LEVELS_AT_ONCE * stride;
    }
    // SAFETY: the caller's promise.
    unsafe { barrier() };

    // Each lane counts down from the top of its own band, so that a warp's melting cells come together.
    let (top, mut depth) = (band.get() as Level, warp as Level);
    while depth < top {
        let k = top - 1 - depth;
        if has_frozen_precipitation(&Cell::read(&column, k)).0 {
            let (inputs, above) = (column.inputs(k), column.inputs(top));
            let entering = frozen_contents(&above.cell(), above[Field::P]);
            let table = launch.tile.coefficients;
            let c = if table.is_null() {
                launch.coefficients
            } else {
                // SAFETY: the caller's promise.
                unsafe { table.add(column.position().surface).cast::<Coefficients<R>>().read() }
            };
            column.put(Field::Refl10cm, k, reflectivity(&inputs.cell(), inputs[Field::P], entering, &c));
        }
        depth += stride;
    }
}
