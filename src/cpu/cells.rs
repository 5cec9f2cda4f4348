//! Stepping the cells of a block.

use super::scratch::{Memory, Scratch};
use crate::number::{Lanes, Mask};
use crate::scheme::{Coefficients, needs_step, step_cell};

/// A way to step a block whose columns are the lanes of `V`.
pub trait Cells<V: Lanes> {
    /// Steps the levels that `changed` has a flag for, and sets the flags of those that may have changed.
    fn step<const RATES: bool>(
        block: &mut Scratch<V, RATES>,
        changed: &mut [bool],
        spare: &mut Memory,
        c: &Coefficients<V>,
    );
}

/// Level by level, where the cells lie.
pub struct InPlace;

impl<V: Lanes> Cells<V> for InPlace {
    #[inline(always)]
    fn step<const RATES: bool>(
        block: &mut Scratch<V, RATES>,
        changed: &mut [bool],
        _: &mut Memory,
        c: &Coefficients<V>,
    ) {
        for (k, changed) in changed.iter_mut().enumerate() {
            if needs_step(block, k, c).any() {
                step_cell(block, k, c);
                *changed = true;
            }
        }
    }
}
