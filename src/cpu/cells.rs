//! Settling and stepping the cells of a block.

use wsm5_physics::number::Mask;
use wsm5_physics::{
    Amounts, Coefficients, Column, Environment, GridPoint, Physics, Profile, RateRecorder, Species, sedimentation,
};

use super::block::Changes;
use super::scratch::Scratch;
use crate::call::Call;
use crate::simd::Lanes;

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
pub fn settle<V: Lanes, S: Species>(
    block: &mut Scratch<V, S>,
    k: usize,
    c: &Coefficients<V>,
) -> (GridPoint<V, S>, V::Mask) {
    let (mut point, mut fallen) = (GridPoint::read(block, k, c), Amounts::zero());
    each!(S::FALLING, |species| fallen[species] = block.get(Profile::Fallen(species), k));
    let (thickness, dry) = (block.get(Profile::Thickness, k), point.cell.is_dry(point[Environment::Pressure], c));
    let stays = sedimentation::settle(&mut point, fallen, thickness, dry, &mut RateRecorder { column: block, k, c }, c);
    if !stays.any() {
        point.cell.write_condensate(block, k);
    }
    (point, stays)
}

/// Level by level, where the cells lie.
#[cfg(target_arch = "aarch64")]
pub struct InPlace;

#[cfg(target_arch = "aarch64")]
impl<V: Lanes> Cells<V> for InPlace {
    fn new(_: &Call<V::Element>) -> Self {
        Self
    }

    #[inline(always)]
    fn step<S: Physics>(&self, block: &mut Scratch<V, S>, changes: &mut [Changes], _: &mut [V], c: &Coefficients<V>) {
        for (k, changes) in changes.iter_mut().enumerate() {
            let (point, stays) = settle(block, k, c);
            if stays.any() {
                S::step_cell(&point, &mut RateRecorder { column: block, k, c }, c).write(block, k);
                changes.note_step();
            }
        }
    }
}
