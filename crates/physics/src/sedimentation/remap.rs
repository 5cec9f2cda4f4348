//! The semi-Lagrangian fall, second half: the layers where they have come to rest, and what each level gets of them.
//!
//! Positions are depths below the place where a layer's bottom started, in m. Measured from there,
//! rather than from the ground, even the shortest fall is resolved in `f32`.
//!
//! Everything here is a function of one level, so the levels may be taken in any order.

use super::mass::{MASS_UNIT, kilograms};
use crate::coefficients::Coefficients;
use crate::column::{Column, Profile, Term};
use crate::number::{Level, Mask, Real};
use crate::rate::Rate;
use crate::recorder::RateRecorder;
use crate::species::Species;
use crate::water::Water;

/// How far the interface at the bottom of level `k` falls, for a species, m.
#[inline(always)]
fn interface<R: Real, C: Column<R>>(column: &C, species: Water, k: Level) -> R {
    column.get(Profile::InterfaceDistance(C::Species::lead(species)), k)
}

/// The shape of a layer that has been carried down.
#[derive(Clone, Copy)]
pub struct Layer<R> {
    /// m.
    pub thickness: R,
    /// Its [`Profile::Content`].
    pub content: R,
}

impl<R: Real> Layer<R> {
    /// Layer `k`, from its mass and the distances of its interfaces.
    #[inline(always)]
    pub fn carried(column: &impl Column<R>, species: Water, k: Level, mass: R) -> Self {
        let thickness = Self::read(column, species, k).thickness;
        Self { thickness, content: mass * thickness.recip() }
    }

    /// The same, once its content has been stored.
    #[inline(always)]
    pub fn read(column: &impl Column<R>, species: Water, k: Level) -> Self {
        let stretch = interface(column, species, k) - interface(column, species, k + 1);
        Self {
            thickness: column.get(Profile::Thickness, k) + stretch,
            content: column.get(Profile::Content(species), k),
        }
    }

    /// Half of the upward gradient of its content, from the layers on either side. It is flat at a peak or a
    /// trough, and where a slope would make one end negative.
    #[inline(always)]
    pub fn slope(self, above: Self, below: Self) -> R {
        let (rise_above, rise_below) = (above.content - self.content, self.content - below.content);
        let (run_above, run_below) = (self.thickness + above.thickness, self.thickness + below.thickness);
        let slope = rise_above.mul_add(run_below, rise_below * run_above) * (run_above * run_below * 2.0).recip();
        // Mass is counted in so small a unit that this product does not underflow, even for a trace.
        let monotonic = (rise_above * rise_below).gt(0.0);
        slope.only_if(monotonic & (slope.abs() * self.thickness).le(self.content))
    }

    /// The same for layer `k`. The one on the ground is flat, because it stands in for the layer below it.
    #[inline(always)]
    pub fn slope_at(column: &impl Column<R>, species: Water, k: Level) -> R {
        let below = Self::read(column, species, k.max(1) - 1);
        Self::read(column, species, k).slope(Self::read(column, species, k + 1), below)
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
    fn of(column: &impl Column<R>, species: Water, k: Level) -> Self {
        let [thickness, slope] = column.shape(species, k);
        Self {
            bottom: interface(column, species, k),
            thickness,
            content: column.get(Profile::Content(species), k),
            slope,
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

/// The mass that level `k` holds after the fall, in `MASS_UNIT`s. It records the flux through the level's bottom.
#[inline(always)]
pub fn received<R: Real>(column: &mut impl Column<R>, species: Water, k: Level, c: &Coefficients<R>) -> R {
    if records_flux(column, species) {
        let passed = passed(column, species, k, c);
        RateRecorder { column, k, c }.flux(species, passed * MASS_UNIT);
    }
    overlap(column, species, k, c)
}

/// Whether the caller asked for the flux of a species.
#[inline(always)]
pub fn records_flux<R: Real>(column: &impl Column<R>, species: Water) -> bool {
    column.keeps_terms() && column.keeps(Term::Rate(Rate::of_falling(species).1))
}

/// Whether level `k` overlaps no layer but its own and those next to it, as most levels do in a short step. It must not
/// be one of the top two.
#[inline(always)]
pub fn is_fed_locally<R: Real>(column: &impl Column<R>, species: Water, k: Level) -> bool {
    let far_above = interface(column, species, k + 2).gt(column.get(Profile::Thickness, k + 1));
    let rises = interface(column, species, k).lt(0.0);
    !(far_above | rises).any()
        || !far_above.any()
            && k > 0
            && !interface(column, species, k - 1).lt(-column.get(Profile::Thickness, k - 1)).any()
}

/// The mass that such a level has [`received`], found without a search.
#[inline(always)]
pub fn received_locally<R: Real>(column: &impl Column<R>, species: Water, k: Level) -> R {
    let (thickness, rises) = (column.get(Profile::Thickness, k), interface(column, species, k).lt(0.0));
    let mut mass = Arrival::of(column, species, k).mass_between(-thickness, R::zero());
    if rises.any() {
        let under = column.get(Profile::Thickness, k - 1);
        mass = mass + Arrival::of(column, species, k - 1).mass_between(-thickness - under, -under).only_if(rises);
    }
    mass + Arrival::of(column, species, k + 1).mass_between(R::zero(), thickness)
}

/// What reaches the ground, kg m⁻².
#[inline(always)]
pub fn landed<R: Real>(column: &impl Column<R>, species: Water, c: &Coefficients<R>) -> R {
    kilograms(passed(column, species, 0, c))
}

/// The mass in the overlap of level `k` with every layer. Interfaces never cross, so the search ends at the first
/// layer on each side that has none.
#[inline(always)]
fn overlap<R: Real>(column: &impl Column<R>, species: Water, k: Level, c: &Coefficients<R>) -> R {
    let thickness = column.get(Profile::Thickness, k);
    let mut mass = Arrival::of(column, species, k).mass_between(-thickness, R::zero());

    // Interpolation can give an interface a small upward speed.
    let (mut source, mut upper, mut lower) = (k, -thickness, R::zero());
    while let rises = interface(column, species, source).lt(lower)
        && rises.any()
        && source > 0
    {
        source -= 1;
        let further = column.get(Profile::Thickness, source);
        (upper, lower) = (upper - further, lower - further);
        mass = mass + Arrival::of(column, species, source).mass_between(upper, lower).only_if(rises);
    }

    let (mut source, mut upper, mut lower) = (k + 1, R::zero(), thickness);
    while source < column.levels() {
        let reaches = interface(column, species, source).gt(upper);
        if !reaches.any() {
            return mass;
        }
        mass = mass + Arrival::of(column, species, source).mass_between(upper, lower);
        // WRF empties the top level, and every one that the top layer falls into. That water is lost.
        if source + 1 == column.levels() {
            return if c.conserve { mass } else { mass.only_if(!reaches) };
        }
        let further = column.get(Profile::Thickness, source);
        (source, upper, lower) = (source + 1, upper + further, lower + further);
    }
    if c.conserve { mass } else { R::zero() }
}

/// The mass that goes down through the bottom of level `k`, in [`MASS_UNIT`]s.
#[inline(always)]
fn passed<R: Real>(column: &impl Column<R>, species: Water, k: Level, c: &Coefficients<R>) -> R {
    let mut mass = R::zero();
    let (mut source, mut depth) = (k, R::zero());
    while let rises = interface(column, species, source).lt(depth)
        && rises.any()
        && source > 0
    {
        source -= 1;
        depth = depth - column.get(Profile::Thickness, source);
        let layer = Arrival::of(column, species, source);
        mass = mass - layer.mass(layer.below(depth), layer.thickness).only_if(rises);
    }

    let (mut source, mut depth) = (k, R::zero());
    while source < column.levels() && interface(column, species, source).gt(depth).any() {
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
