//! wrf4's fall, second half: the layers where they have come to rest, and what each level gets of them.
//!
//! Positions are depths below the place where a layer's bottom started, in m. Measured from there,
//! rather than from the ground, even the shortest fall is resolved in `f32`.
//!
//! Everything here is a function of one level, so the levels may be taken in any order.

use super::MASS_UNIT;
use crate::number::{Mask, Real};
use crate::scheme::Coefficients;
use crate::scheme::column::{Column, Profile, Species};

/// The thickness of layer `k` after its faces have dropped, m.
#[inline(always)]
fn stretched<R: Real>(column: &impl Column<R>, species: Species, k: usize) -> R {
    let drops = Profile::FaceDrop(species);
    column.get(Profile::Thickness, k) + (column.get(drops, k) - column.get(drops, k + 1))
}

/// The shape of a layer that has been carried down.
#[derive(Clone, Copy)]
pub struct Layer<R> {
    /// m.
    thickness: R,
    /// Its [`Profile::Content`].
    pub content: R,
}

impl<R: Real> Layer<R> {
    /// Layer `k`, from its [`mass`](super::mass) and the drops of its faces.
    #[inline(always)]
    pub fn carried(column: &impl Column<R>, species: Species, k: usize, mass: R) -> Self {
        let thickness = stretched(column, species, k);
        Self { thickness, content: mass * thickness.recip() }
    }

    /// The same, once its content has been stored.
    #[inline(always)]
    pub fn read(column: &impl Column<R>, species: Species, k: usize) -> Self {
        Self { thickness: stretched(column, species, k), content: column.get(Profile::Content(species), k) }
    }

    /// Its [`Profile::Slope`], from the layers on either side. It is flat at a peak or a trough, and where a
    /// slope would make one end negative. The lowest layer of a column is flat too.
    #[inline(always)]
    pub fn slope(self, above: Self, below: Self) -> R {
        let (rise_above, rise_below) = (above.content - self.content, self.content - below.content);
        let (run_above, run_below) = (self.thickness + above.thickness, self.thickness + below.thickness);
        let slope = rise_above.mul_add(run_below, rise_below * run_above) * (run_above * run_below * 2.0).recip();
        // Mass is counted in so small a unit that this product does not underflow, even for a trace.
        let monotonic = (rise_above * rise_below).gt(0.0);
        slope.only_if(monotonic & (slope.abs() * self.thickness).le(self.content))
    }
}

/// A layer where it has come to rest.
struct Arrival<R> {
    /// The depth of its bottom.
    bottom: R,
    thickness: R,
    content: R,
    slope: R,
}

impl<R: Real> Arrival<R> {
    /// The layer that left level `k`.
    #[inline(always)]
    fn of(column: &impl Column<R>, species: Species, k: usize) -> Self {
        Self {
            bottom: column.get(Profile::FaceDrop(species), k),
            thickness: stretched(column, species, k),
            content: column.get(Profile::Content(species), k),
            slope: column.slope(species, k),
        }
    }

    /// How much of its thickness lies below a depth, m.
    #[inline(always)]
    fn below(&self, depth: R) -> R {
        (self.bottom - depth).clamp(0.0, self.thickness)
    }

    /// The mass between two heights above its bottom.
    #[inline(always)]
    fn mass(&self, low: R, high: R) -> R {
        (high - low) * (high + low - self.thickness).mul_add(self.slope, self.content)
    }

    /// The mass between two depths.
    #[inline(always)]
    fn mass_between(&self, upper: R, lower: R) -> R {
        self.mass(self.below(lower), self.below(upper))
    }
}

/// The mass that level `k` holds after the fall, in [`MASS_UNIT`]s: its overlap with every layer.
/// Faces never cross, so the search ends at the first layer on each side that has none.
#[inline(always)]
pub fn received<R: Real>(column: &impl Column<R>, species: Species, k: usize, c: &Coefficients<R>) -> R {
    let (drops, thickness) = (Profile::FaceDrop(species), column.get(Profile::Thickness, k));
    let mut mass = Arrival::of(column, species, k).mass_between(-thickness, R::zero());

    // Interpolation can give a face a small upward speed.
    let (mut source, mut upper, mut lower) = (k, -thickness, R::zero());
    while let rises = column.get(drops, source).lt(lower)
        && rises.any_for_itself()
        && source > 0
    {
        source -= 1;
        let further = column.get(Profile::Thickness, source);
        (upper, lower) = (upper - further, lower - further);
        mass = mass + Arrival::of(column, species, source).mass_between(upper, lower).only_if(rises);
    }

    let (mut source, mut upper, mut lower) = (k + 1, R::zero(), thickness);
    while (source as u32) < column.levels() as u32 {
        let reaches = column.get(drops, source).gt(upper);
        if !reaches.any_for_itself() {
            return mass;
        }
        mass = mass + Arrival::of(column, species, source).mass_between(upper, lower);
        // WRF empties the top level, and every one that the top layer falls into. That water is lost.
        if source as u32 + 1 == column.levels() as u32 {
            return if c.conserve { mass } else { mass.only_if(!reaches) };
        }
        let further = column.get(Profile::Thickness, source);
        (source, upper, lower) = (source + 1, upper + further, lower + further);
    }
    if c.conserve { mass } else { R::zero() }
}

/// The mass that goes down through the bottom of level `k`, in [`MASS_UNIT`]s. At level 0 it lands.
#[inline(always)]
pub fn passed<R: Real>(column: &impl Column<R>, species: Species, k: usize, c: &Coefficients<R>) -> R {
    let (drops, mut mass) = (Profile::FaceDrop(species), R::zero());
    let (mut source, mut depth) = (k, R::zero());
    while let rises = column.get(drops, source).lt(depth)
        && rises.any_for_itself()
        && source > 0
    {
        source -= 1;
        depth = depth - column.get(Profile::Thickness, source);
        let layer = Arrival::of(column, species, source);
        mass = mass - layer.mass(layer.below(depth), layer.thickness).only_if(rises);
    }

    let (mut source, mut depth) = (k, R::zero());
    while (source as u32) < column.levels() as u32 && column.get(drops, source).gt(depth).any_for_itself() {
        let mut layer = Arrival::of(column, species, source);
        // At the ground WRF ignores the slope, which gains or loses a little water.
        if k == 0 && !c.conserve {
            layer.slope = R::zero();
        }
        mass = mass + layer.mass(R::zero(), layer.below(depth));
        (source, depth) = (source + 1, depth + column.get(Profile::Thickness, source));
    }
    mass
}

/// Books the flux through the bottom of level `k`, if rates are kept.
#[inline(always)]
pub fn record_flux<R: Real, C: Column<R>>(column: &mut C, species: Species, k: usize, c: &Coefficients<R>) {
    if C::KEEPS_RATES {
        column.record(species.flux(), k, passed(column, species, k, c) * MASS_UNIT, c);
    }
}
