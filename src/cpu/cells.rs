//! Settling and stepping the cells of a block.

use super::Call;
use super::block::Changes;
use super::scratch::{Memory, Scratch};
use crate::number::{Lanes, Mask};
use crate::scheme::{Cell, Coefficients, Column, Profile, fall, step_cell};

/// A way to step a block whose columns are the lanes of `V`.
pub trait Cells<V: Lanes> {
    fn new(call: &Call<V::Element>) -> Self;

    /// Settles and steps the levels that `changes` has a place for, and notes those that were stepped.
    fn step<const RATES: bool>(
        &self,
        block: &mut Scratch<V, RATES>,
        changes: &mut [Changes],
        spare: &mut Memory,
        c: &Coefficients<V>,
    );
}

/// Hands level `k` what has fallen there, and says where it then needs a step.
#[inline(always)]
pub fn settle<V: Lanes>(block: &mut impl Column<V>, k: usize, c: &Coefficients<V>) -> V::Mask {
    let dry = Cell::read(block, k).is_dry(block.get(Profile::Pressure, k), c);
    fall::settle(block, k, fall::fallen(block, k), dry, c)
}

/// Level by level, where the cells lie.
pub struct InPlace;

impl<V: Lanes> Cells<V> for InPlace {
    fn new(_: &Call<V::Element>) -> Self {
        Self
    }

    #[inline(always)]
    fn step<const RATES: bool>(
        &self,
        block: &mut Scratch<V, RATES>,
        changes: &mut [Changes],
        _: &mut Memory,
        c: &Coefficients<V>,
    ) {
        for (k, changes) in changes.iter_mut().enumerate() {
            if settle(block, k, c).any() {
                step_cell(block, k, c);
                changes.note_step();
            }
        }
    }
}
