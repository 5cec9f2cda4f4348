//! Settling and stepping the cells of a block.

use super::block::Changes;
use super::scratch::Scratch;
use crate::call::Call;
use crate::number::{Lanes, Mask};
use crate::scheme::{Amounts, Around, Coefficients, Column, Ledger, Physics, Profile, Site, Species, fall};

/// A way to step a block whose columns are the lanes of `V`.
pub trait Cells<V: Lanes> {
    fn new(call: &Call<V::Element>) -> Self;

    /// Settles and steps the levels that `changes` has a place for, and notes those that were stepped.
    fn step<S: Physics>(
        &self,
        block: &mut Scratch<V, S>,
        changes: &mut [Changes],
        spare: &mut [V],
        c: &Coefficients<V>,
    );
}

/// Level `k` with what has fallen there, and where it then needs a step. If that is nowhere, it is stored.
#[inline(always)]
pub fn settle<V: Lanes, S: Species>(block: &mut Scratch<V, S>, k: usize, c: &Coefficients<V>) -> (Site<V, S>, V::Mask) {
    let (mut site, mut fallen) = (Site::read(block, k, c), Amounts::zero());
    each!(S::FALLING, |species| fallen[species] = block.get(Profile::Fallen(species), k));
    let (thickness, dry) = (block.get(Profile::Thickness, k), site.cell.is_dry(site[Around::Pressure], c));
    let stays = fall::settle(&mut site, fallen, thickness, dry, &mut Ledger { column: block, k, c }, c);
    if !stays.any() {
        site.cell.write_condensate(block, k);
    }
    (site, stays)
}

/// Level by level, where the cells lie.
pub struct InPlace;

impl<V: Lanes> Cells<V> for InPlace {
    fn new(_: &Call<V::Element>) -> Self {
        Self
    }

    #[inline(always)]
    fn step<S: Physics>(&self, block: &mut Scratch<V, S>, changes: &mut [Changes], _: &mut [V], c: &Coefficients<V>) {
        for (k, changes) in changes.iter_mut().enumerate() {
            let (site, stays) = settle(block, k, c);
            if stays.any() {
                S::step_cell(&site, &mut Ledger { column: block, k, c }, c).write(block, k);
                changes.note_step();
            }
        }
    }
}
