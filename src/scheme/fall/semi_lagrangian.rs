//! wrf4's fall (Juang and Hong 2010): each layer is carried down whole, between faces that fall at
//! their own speeds, and is then spread back over the fixed levels.
//!
//! Speeds appear as *drops*: the distance fallen in a minor step, m. The passes run down the column.

use super::remap::{Arrival, empty_the_top, spread};
use super::{Extent, Level, Medium, kilograms};
use crate::number::{Mask, Real, select};
use crate::scheme::Coefficients;
use crate::scheme::column::{Column, Profile, Species, without_trace};
use crate::scheme::spectrum::{PRESENT, Precipitation};
use crate::scheme::{rain::Rain, snow::Snow};

/// The drop of a species in a cell that has the mixing ratio `q` of it: 0 if there is none.
#[inline(always)]
pub fn drop_of<R: Real>(species: Species, q: R, medium: Medium<R>, c: &Coefficients<R>) -> R {
    (species.speed(without_trace(q), medium, c) * c.step).only_if(without_trace(q).gt(0.0))
}

/// Lets a species fall for a minor step, and returns what reaches the ground, kg m⁻². Each level of
/// the extent must have its [`drop_of`] in the species' `Drop` profile.
#[inline(always)]
pub fn semi_lagrangian<R: Real, C: Column<R>>(
    column: &mut C,
    species: Species,
    extent: Extent,
    c: &Coefficients<R>,
) -> R {
    if species != Species::Ice {
        correct_drops(column, species, extent, c);
    }

    // An empty layer at each end of the extent gives the slope there. Over the top one it is flat.
    let levels = column.levels();
    let mut faces = Faces::above(column, species, extent);
    let lid = if extent.top + 1 < levels { column.get(Profile::Thickness, extent.top + 1) } else { R::from(1e-20) };
    let above = Arrival::new(R::zero(), lid, faces.last, R::zero());

    let mut reader = ReadAhead::new(column, species, extent.top);
    let mut layer = arrive(column, &mut reader, &mut faces, extent.top as u32);
    let top_layer_drop = if extent.top + 1 == levels { faces.last } else { above.bottom() };
    let mut gradient_above = above.gradient_from(&layer);
    let mut landed = R::zero();
    for k in extent.downwards() {
        column.between_levels();
        let below = arrive(column, &mut reader, &mut faces, k.saturating_sub(1));
        let gradient_below = layer.gradient_from(&below);
        // The lowest layer is flat.
        let slope = if k == 0 { R::zero() } else { layer.limited_slope(gradient_above, gradient_below) };
        landed = landed + spread(column, species, k, [&layer, &below], slope, c);
        (layer, gradient_above) = (below, gradient_below);
    }
    if !c.conserve && extent.top + 2 >= levels {
        empty_the_top(column, species, top_layer_drop);
    }
    kilograms(landed)
}

/// Carries down layer `k`, which is the next for both the reader and the faces.
#[inline(always)]
fn arrive<R: Real>(column: &impl Column<R>, reader: &mut ReadAhead<R>, faces: &mut Faces<R>, k: u32) -> Arrival<R> {
    let level = reader.descend(column, k);
    let (top_drop, bottom_drop) = (faces.last, faces.descend(column, k, level.thickness));
    Arrival::new(level.mixing_ratio() * level.air_mass(), level.thickness, bottom_drop, top_drop)
}

/// A trial fall stretches each layer, which thins it and so slows it. Its drop becomes the mean of
/// those before and after.
#[inline(always)]
fn correct_drops<R: Real>(column: &mut impl Column<R>, species: Species, extent: Extent, c: &Coefficients<R>) {
    // The speed goes with this power of the mixing ratio, as long as that is above the threshold.
    let power =
        if species == Species::Rain { R::from(Rain::SPEED_POWER / 4.0) } else { R::from(Snow::SPEED_POWER / 4.0) };
    let mut faces = Faces::above(column, species, extent);
    let mut reader = ReadAhead::new(column, species, extent.top);
    for k in extent.downwards() {
        column.between_levels();
        let Level { stored: q, thickness, .. } = reader.descend(column, k);
        let (drop, top_drop) = (faces.of_layer, faces.last);
        let bottom_drop = faces.descend(column, k, thickness);
        // Traces all fall alike, and squeezing cannot make more than a trace of these.
        if !q.gt(0.9 * PRESENT).any() {
            continue;
        }
        let thinning = thickness / (thickness + (bottom_drop - top_drop));
        let (before, after) = (q.gt(PRESENT), (q.max(0.5 * PRESENT) * thinning).gt(PRESENT));
        let mut stretched = select(before, drop * (thinning.log2() * power).exp2(), drop);
        let crosses = (before | after) & !(before & after);
        if crosses.any() {
            let medium = Level::read(column, species, k as usize).medium(c);
            stretched = select(crosses, drop_of(species, q.only_if(crosses) * thinning, medium, c), stretched);
        }
        column.set(Profile::Drop(species), k as usize, (drop + stretched) * 0.5);
    }
}

/// The drops of the faces between layers, one after the other from the top of an extent down.
struct Faces<R> {
    drops: Profile,
    /// No layer below this level has a drop.
    bottom: u32,
    /// The drop of the last face.
    last: R,
    /// The drops of the layer on that face, of the layer under it, and of the one under that.
    above_layer: R,
    of_layer: R,
    under_layer: R,
}

impl<R: Real> Faces<R> {
    /// Starts at the top face of an extent, which falls with the layer under it.
    #[inline(always)]
    fn above(column: &impl Column<R>, species: Species, extent: Extent) -> Self {
        let (drops, zero) = (Profile::Drop(species), R::zero());
        let of_layer = column.get(drops, extent.top);
        let under_layer = if extent.top > extent.bottom { column.get(drops, extent.top - 1) } else { zero };
        Self { drops, bottom: extent.bottom as u32, last: of_layer, above_layer: zero, of_layer, under_layer }
    }

    /// The drop of the next face, which is the bottom of layer `k`.
    #[inline(always)]
    fn descend(&mut self, column: &impl Column<R>, k: u32, thickness: R) -> R {
        let lowest = if k >= self.bottom + 2 { column.get(self.drops, (k - 2) as usize) } else { R::zero() };
        let inner = self.of_layer + self.under_layer;
        let interpolated = if k == 0 {
            self.of_layer
        } else if k == 1 || k + 1 == column.levels() as u32 {
            inner * 0.5
        } else {
            inner.mul_add(9.0 / 16.0, (self.above_layer + lowest) * (-1.0 / 16.0))
        };
        // The top of a cloud falls with the cloud.
        let free = select(self.of_layer.equal(R::zero()), self.under_layer, interpolated);
        // No layer is squeezed by more than 5 %, so faces never cross.
        self.last = free.max(thickness.mul_add(-0.05, self.last));
        (self.above_layer, self.of_layer, self.under_layer) = (self.of_layer, self.under_layer, lowest);
        self.last
    }
}

/// Reads levels from the top down, each one early, which hides the wait for a GPU's memory.
struct ReadAhead<R> {
    species: Species,
    next: Level<R>,
}

impl<R: Real> ReadAhead<R> {
    #[inline(always)]
    fn new(column: &impl Column<R>, species: Species, top: usize) -> Self {
        Self { species, next: Level::read(column, species, top) }
    }

    /// Level `k`, which must be the next.
    #[inline(always)]
    fn descend<C: Column<R>>(&mut self, column: &C, k: u32) -> Level<R> {
        if !C::IS_DISTANT {
            return Level::read(column, self.species, k as usize);
        }
        core::mem::replace(&mut self.next, Level::read(column, self.species, k.saturating_sub(1) as usize))
    }
}
