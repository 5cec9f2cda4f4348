//! The semi-Lagrangian fall (Juang and Hong 2010): each layer is carried down whole, between interfaces that fall at
//! their own speeds, and is then [spread](super::remap) back over the fixed levels. For each group of species:
//!
//! 1. Each layer [gets the distance](super::prepare_level) that it would fall.
//! 2. A [trial fall](FallGroup::has_trial) of the [`Interfaces`], if any, gives each layer its [`corrected_distance`].
//! 3. The [`Interfaces`] fall.
//!
//! Only the interfaces have to be taken in order.

use super::speed::AmbientAir;
use crate::cell::zero_if_tiny;
use crate::coefficients::Coefficients;
use crate::column::{Column, Profile};
use crate::mixture::LEAST_MIXTURE;
use crate::number::{Level, Log, Mask, Real, select};
use crate::species::FallGroup;
use crate::spectrum::PRESENT;
use crate::water::Water;

/// No layer is squeezed by more than this share of its thickness, so interfaces never cross.
const MOST_SQUEEZE: f64 = 0.05;

/// A mixing ratio below this share of a threshold cannot be squeezed past it.
const OUT_OF_REACH: f64 = 1.0 - 2.0 * MOST_SQUEEZE;

/// Where [`corrected_distance`] may differ from the distance, given the group's [mixing ratios](super::mixing_ratios).
/// Traces all fall alike, unless they are so faint as to have no mean speed.
#[inline(always)]
pub fn needs_correction<R: Real>(group: FallGroup, [q, with]: [R; 2]) -> R::Mask {
    if group.companion.is_none() {
        return q.gt(OUT_OF_REACH * PRESENT);
    }
    q.max(with).gt(OUT_OF_REACH * LEAST_MIXTURE / 2.0)
}

/// A trial fall stretches layer `k` by so many metres, which thins it and so slows it. Its distance
/// becomes the mean of those before and after.
#[inline(always)]
pub fn corrected_distance<R: Real>(
    column: &impl Column<R>,
    group: FallGroup,
    k: Level,
    stretch: R,
    c: &Coefficients<R>,
) -> R {
    let (distance, thickness) = (column.get(Profile::Distance(group.lead), k), column.get(Profile::Thickness, k));
    let thinning = thickness * (thickness + stretch).recip();
    let q = column.get(Profile::Water(group.lead), k);

    // Mostly the new distance follows from the old. Where not, it is found `afresh`.
    let (mut stretched, afresh, thinned);
    if let Some(companion) = group.companion {
        let (q, with) = (zero_if_tiny(q), zero_if_tiny(column.get(Profile::Water(companion), k)));
        let (before, after) = ((q + with).gt(LEAST_MIXTURE), ((q + with) * thinning).gt(LEAST_MIXTURE));
        stretched = distance.only_if(after);
        afresh = q.max(with).gt(OUT_OF_REACH * PRESENT) | (after & !before);
        thinned = [q.only_if(afresh) * thinning, with.only_if(afresh) * thinning];
    } else {
        // The speed goes with q^(b/4), as long as the species is present.
        let (before, after) = (q.gt(PRESENT), (q.max(0.5 * PRESENT) * thinning).gt(PRESENT));
        let slowing = Log::of(thinning).powf(c.particles(group.lead).speed_power * 0.25);
        stretched = select(before, distance * slowing.value(), distance);
        afresh = (before | after) & !(before & after);
        thinned = [q.only_if(afresh) * thinning, R::zero()];
    }
    if afresh.any() {
        stretched = select(afresh, AmbientAir::read(column, k, c).distance(group, thinned, c), stretched);
    }
    (distance + stretched) * 0.5
}

/// How far the bottom of a layer falls, m: its `free` distance, or more if the interface `above` would otherwise
/// squeeze the layer too much.
#[inline(always)]
pub fn limited_distance<R: Real>(free: R, above: R, thickness: R) -> R {
    free.max(thickness.mul_add(-MOST_SQUEEZE, above))
}

/// The distances of the interfaces between layers, one after the other from the top down.
pub struct Interfaces<R> {
    distances: Profile,
    /// The distance of the last interface.
    pub last: R,
    /// The distances of the layer on that interface, of the layer under it, and of the one under that.
    above_layer: R,
    of_layer: R,
    under_layer: R,
}

impl<R: Real> Interfaces<R> {
    /// Starts at the top interface of layer `top`, which falls with that layer. No higher one may have a distance.
    #[inline(always)]
    pub fn above(column: &impl Column<R>, lead: Water, top: Level) -> Self {
        let distances = Profile::Distance(lead);
        let (of_layer, under_layer) = (column.get(distances, top), column.get(distances, top.saturating_sub(1)));
        Self { distances, last: of_layer, above_layer: R::zero(), of_layer, under_layer }
    }

    /// Starts at the top interface of any layer `k`, as if no higher interface pushed on it.
    #[inline(always)]
    pub fn partway(column: &impl Column<R>, lead: Water, k: Level) -> Self {
        let above_layer = column.get(Profile::Distance(lead), k + 1);
        Self { last: R::from(f64::NEG_INFINITY), above_layer, ..Self::above(column, lead, k) }
    }

    /// The distance of the next interface, which is the bottom of layer `k`. The distances of the layers above
    /// `k - 2` are not read again.
    #[inline(always)]
    pub fn descend(&mut self, column: &impl Column<R>, k: Level) -> R {
        if k >= 2 && k + 1 < column.levels() {
            return self.descend_inside(column, k);
        }
        // The lowest layer stands in for those below the ground.
        let lowest = column.get(self.distances, k.saturating_sub(2));
        self.advance(column, k, (self.of_layer + self.under_layer) * 0.5, lowest)
    }

    /// The same for an interface with two layers on each side.
    #[inline(always)]
    pub fn descend_inside(&mut self, column: &impl Column<R>, k: Level) -> R {
        let (inner, lowest) = (self.of_layer + self.under_layer, column.get(self.distances, k - 2));
        self.advance(column, k, inner.mul_add(9.0 / 16.0, (self.above_layer + lowest) * (-1.0 / 16.0)), lowest)
    }

    #[inline(always)]
    fn advance(&mut self, column: &impl Column<R>, k: Level, interpolated: R, lowest: R) -> R {
        // The top of a cloud falls with the cloud.
        let free = select(self.of_layer.equal(R::zero()), self.under_layer, interpolated);
        self.last = limited_distance(free, self.last, column.get(Profile::Thickness, k));
        (self.above_layer, self.of_layer, self.under_layer) = (self.of_layer, self.under_layer, lowest);
        self.last
    }
}
