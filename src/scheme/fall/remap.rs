//! Spreading a fallen layer back over the fixed levels.
//!
//! Positions are depths below the place where the layer's bottom started, in m. Measured from
//! there, rather than from the ground, even the shortest fall is resolved in `f32`.

use super::MASS_UNIT;
use crate::number::{Mask, Real};
use crate::scheme::Coefficients;
use crate::scheme::column::{Column, Profile, Species};

/// A layer where it has come to rest.
#[derive(Clone, Copy)]
pub struct Arrival<R> {
    /// The depth of its top.
    top: R,
    /// The depth of its bottom.
    bottom: R,
    /// Its mean content, in mass units a metre.
    content: R,
    /// The thickness of the level that it left, m.
    source_thickness: R,
}

impl<R: Real> Arrival<R> {
    /// A layer of some `mass` and `thickness` whose faces have dropped as given.
    #[inline(always)]
    pub fn new(mass: R, thickness: R, bottom_drop: R, top_drop: R) -> Self {
        // A thin layer that falls very far must not be rounded to no thickness at all.
        let resolution = 4.0 * if R::SINGLE { f32::EPSILON as f64 } else { f64::EPSILON };
        let top = (top_drop - thickness).min(bottom_drop.abs().mul_add(-resolution, bottom_drop));
        Self { top, bottom: bottom_drop, content: mass * (bottom_drop - top).recip(), source_thickness: thickness }
    }

    /// How far its bottom dropped, m.
    #[inline(always)]
    pub fn bottom(&self) -> R {
        self.bottom
    }

    #[inline(always)]
    fn thickness(&self) -> R {
        self.bottom - self.top
    }

    /// Half of the upward gradient of content between the centres of the layer `below` and this one.
    #[inline(always)]
    pub fn gradient_from(&self, below: &Self) -> R {
        (self.content - below.content) * (self.thickness() + below.thickness()).recip()
    }

    /// Half of the upward gradient within the layer. It is flat at a peak or a trough, and where a
    /// slope would make one end negative.
    #[inline(always)]
    pub fn limited_slope(&self, above: R, below: R) -> R {
        // Signs are compared because the product of the two can underflow.
        let monotonic = above.min(below).gt(0.0) | above.max(below).lt(0.0);
        let slope = (above + below) * 0.5;
        slope.only_if(monotonic & (slope.abs() * self.thickness()).le(self.content))
    }

    /// The mass between two depths.
    #[inline(always)]
    fn mass_between(&self, upper: R, lower: R, slope: R) -> R {
        let (upper, lower) = (upper.max(self.top), lower.min(self.bottom));
        let twice_above_centre = (self.top - upper) + (self.bottom - lower);
        (lower - upper).max(0.0) * twice_above_centre.mul_add(slope, self.content)
    }
}

/// Adds the layer from level `source` to every level that it overlaps, and returns its mass below
/// the ground. `below` is the layer from the level under it.
#[inline(always)]
pub fn spread<R: Real, C: Column<R>>(
    column: &mut C,
    species: Species,
    source: u32,
    [layer, below]: [&Arrival<R>; 2],
    slope: R,
    c: &Coefficients<R>,
) -> R {
    let fallen = Profile::Fallen(species);
    let filled = layer.content.gt(0.0);
    let ceiling = -layer.source_thickness;
    column.add(fallen, source as usize, layer.mass_between(ceiling, R::zero(), slope));

    // Interpolation can give a face a small upward speed.
    let (mut k, mut face) = (source + 1, ceiling);
    while (filled & layer.top.lt(face)).any() && k < column.levels() as u32 {
        column.record(species.flux(), k as usize, layer.mass_between(layer.top, face, slope) * -MASS_UNIT, c);
        let next = face - column.get(Profile::Thickness, k as usize);
        column.add(fallen, k as usize, layer.mass_between(next, face, slope));
        (k, face) = (k + 1, next);
    }

    let (mut k, mut face) = (source, R::zero());
    while (filled & layer.bottom.gt(face)).any() {
        if k == 0 {
            // Here WRF ignores the slope, which gains or loses a little water.
            let landed = layer.mass_between(face, layer.bottom, if c.conserve { slope } else { R::zero() });
            column.record(species.flux(), 0, landed * MASS_UNIT, c);
            return landed;
        }
        column.record(species.flux(), k as usize, layer.mass_between(face, layer.bottom, slope) * MASS_UNIT, c);
        let next =
            face + if k == source { below.source_thickness } else { column.get(Profile::Thickness, (k - 1) as usize) };
        column.add(fallen, (k - 1) as usize, layer.mass_between(face, next, slope));
        (k, face) = (k - 1, next);
    }
    R::zero()
}

/// WRF empties every level whose top lies above the place that the top layer's bottom fell to.
/// That water is lost.
#[inline(always)]
pub fn empty_the_top<R: Real>(column: &mut impl Column<R>, species: Species, top_layer_drop: R) {
    let mut k = column.levels() - 1;
    column.set(Profile::Fallen(species), k, R::zero());
    let mut depth = R::zero();
    while k > 0 && depth.lt(top_layer_drop).any() {
        k -= 1;
        let kept = column.get(Profile::Fallen(species), k).only_if(depth.ge(top_layer_drop));
        column.set(Profile::Fallen(species), k, kept);
        depth = depth + column.get(Profile::Thickness, k);
    }
}
