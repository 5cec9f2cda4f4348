//! wrf4's fall (Juang and Hong 2010): each layer is carried down whole, between faces that fall at
//! their own speeds, and is then [spread](super::remap) back over the fixed levels.
//!
//! Speeds appear as *drops*: the distance fallen in a minor step, m. For each species:
//!
//! 1. Each layer is made [ready](super::ready), with its drop.
//! 2. For rain and snow, the [`Faces`] make a trial fall, and each layer gets its [`corrected_drop`].
//! 3. The [`Faces`] fall.
//!
//! Only the faces have to be taken in order.

use super::{Level, drop_of};
use crate::number::{Mask, Real, select};
use crate::scheme::Coefficients;
use crate::scheme::column::{Column, Profile, Species};
use crate::scheme::spectrum::{PRESENT, Precipitation};
use crate::scheme::{rain::Rain, snow::Snow};

/// Where [`corrected_drop`] may differ from the drop. Traces all fall alike, and squeezing cannot make
/// more than a trace of these.
#[inline(always)]
pub fn needs_correction<R: Real>(q: R) -> R::Mask {
    q.gt(0.9 * PRESENT)
}

/// A trial fall stretches layer `k` by so many metres, which thins it and so slows it. Its drop
/// becomes the mean of those before and after.
#[inline(always)]
pub fn corrected_drop<R: Real>(
    column: &impl Column<R>,
    species: Species,
    k: usize,
    stretch: R,
    c: &Coefficients<R>,
) -> R {
    // The speed goes with this power of the mixing ratio, as long as that is above the threshold.
    let power = if species == Species::Rain { Rain::SPEED_POWER / 4.0 } else { Snow::SPEED_POWER / 4.0 };
    let Level { stored: q, thickness, .. } = Level::read(column, species, k);
    let (drop, thinning) = (column.get(Profile::Drop(species), k), thickness * (thickness + stretch).recip());
    let (before, after) = (q.gt(PRESENT), (q.max(0.5 * PRESENT) * thinning).gt(PRESENT));
    let mut stretched = select(before, drop * (thinning.log2() * power).exp2(), drop);
    let crosses = (before | after) & !(before & after);
    if crosses.any() {
        let medium = Level::read(column, species, k).medium(c);
        stretched = select(crosses, drop_of(species, q.only_if(crosses) * thinning, medium, c), stretched);
    }
    (drop + stretched) * 0.5
}

/// The drops of the faces between layers, one after the other from the top down.
pub struct Faces<R> {
    drops: Profile,
    /// The drop of the last face.
    pub last: R,
    /// The drops of the layer on that face, of the layer under it, and of the one under that.
    above_layer: R,
    of_layer: R,
    under_layer: R,
}

impl<R: Real> Faces<R> {
    /// Starts at the top face of layer `top`, which falls with that layer. No higher one may have a drop.
    #[inline(always)]
    pub fn above(column: &impl Column<R>, species: Species, top: usize) -> Self {
        let drops = Profile::Drop(species);
        let (of_layer, under_layer) = (column.get(drops, top), column.get(drops, below(top, 1)));
        Self { drops, last: of_layer, above_layer: R::zero(), of_layer, under_layer }
    }

    /// The drop of the next face, which is the bottom of layer `k`. The drops of the layers above
    /// `k - 2` are not read again.
    #[inline(always)]
    pub fn descend(&mut self, column: &impl Column<R>, k: usize) -> R {
        if k >= 2 && k + 1 < column.levels() {
            return self.descend_inside(column, k);
        }
        // The lowest layer stands in for those below the ground.
        self.advance(column, k, (self.of_layer + self.under_layer) * 0.5, column.get(self.drops, below(k, 2)))
    }

    /// The same for a face with two layers on each side.
    #[inline(always)]
    pub fn descend_inside(&mut self, column: &impl Column<R>, k: usize) -> R {
        let (inner, lowest) = (self.of_layer + self.under_layer, column.get(self.drops, k - 2));
        self.advance(column, k, inner.mul_add(9.0 / 16.0, (self.above_layer + lowest) * (-1.0 / 16.0)), lowest)
    }

    #[inline(always)]
    fn advance(&mut self, column: &impl Column<R>, k: usize, interpolated: R, lowest: R) -> R {
        // The top of a cloud falls with the cloud.
        let free = select(self.of_layer.equal(R::zero()), self.under_layer, interpolated);
        // No layer is squeezed by more than 5 %, so faces never cross.
        self.last = free.max(column.get(Profile::Thickness, k).mul_add(-0.05, self.last));
        (self.above_layer, self.of_layer, self.under_layer) = (self.of_layer, self.under_layer, lowest);
        self.last
    }
}

/// The level so many below `k`, or the lowest. A GPU counts twice as fast in 32 bits.
#[inline(always)]
fn below(k: usize, levels: u32) -> usize {
    (k as u32).saturating_sub(levels) as usize
}
