//! wrf4's fall (Juang and Hong 2010): each layer is carried down whole, between faces that fall at
//! their own speeds, and is then spread back over the fixed levels.
//!
//! One pass runs down the column. Each stage needs a level or two of the stage before it from
//! further down, so the stages trail each other, and only a short window of layers is ever held:
//!
//! | Level | Stage |
//! |---|---|
//! | k | read the layer, and find its speed |
//! | k + 2 | a trial fall stretches it, which corrects the speed |
//! | k + 4 | the real fall moves it |
//! | k + 5 | its neighbours give it a slope, and it is spread over the levels |
//!
//! Without the correction, the last two stages are at k + 2 and k + 3.

use super::remap::{Arrival, empty_the_top, spread};
use super::{Extent, Faller, Level, Medium, kilograms};
use crate::number::Real;
use crate::scheme::Coefficients;
use crate::scheme::air::Density;
use crate::scheme::column::Column;

/// Lets a species fall for a minor step, and returns what reaches the ground, kg m⁻².
#[inline(always)]
pub fn semi_lagrangian<F: Faller, R: Real, C: Column<R>>(column: &mut C, extent: Extent, c: &Coefficients<R>) -> R {
    let levels = column.levels() as i32;
    let (bottom, top) = (extent.bottom as i32, extent.top as i32);
    let lag = if F::CORRECTED { 4 } else { 2 };
    // The empty layers next to the extent give the slopes at its ends.
    let (first, last) = ((top + 1).min(levels - 1), (bottom - 1).max(0));

    let mut next = Level::read(column, F::SPECIES, first as usize);
    let (mut read, mut corrected) = (Window::new(), Window::new());
    let mut middle = Arrival::nothing();
    let mut gradient_above = R::zero();
    let (mut landed, mut top_layer_drop) = (R::zero(), R::zero());

    for k in (bottom - lag - 1..first + 1).rev() {
        let mut layer = Layer::nothing();
        if k >= last {
            // Reading a level ahead hides the wait for memory.
            let level = core::mem::replace(&mut next, Level::read(column, F::SPECIES, (k - 1).max(last) as usize));
            layer = Layer::new::<F>(&level, c);
        }
        let mut moved = read.push(layer, k + 2, levels);
        if F::CORRECTED {
            moved = corrected.push(moved.corrected::<F>(c), k + 4, levels);
        }
        if k + lag == levels - 1 {
            top_layer_drop = moved.bottom_drop;
        }

        let below = Arrival::new(moved.layer.mass, moved.layer.thickness, moved.bottom_drop, moved.top_drop);
        let gradient_below = middle.gradient_from(&below);
        let source = k + lag + 1;
        if source <= top {
            let slope = if source == 0 { R::zero() } else { middle.limited_slope(gradient_above, gradient_below) };
            landed = landed + spread::<F, R, C>(column, source as usize, &middle, slope, c);
        }
        (middle, gradient_above) = (below, gradient_below);
    }
    if !c.conserve && top + 2 >= levels {
        empty_the_top(column, F::SPECIES, top_layer_drop);
    }
    kilograms(landed)
}

/// A layer before it falls.
#[derive(Clone, Copy)]
struct Layer<R> {
    mixing_ratio: R,
    /// In [`MASS_UNIT`](super::MASS_UNIT)s.
    mass: R,
    /// m.
    thickness: R,
    /// V·δt, m; 0 in an empty layer.
    drop: R,
    medium: Medium<R>,
}

impl<R: Real> Layer<R> {
    #[inline(always)]
    fn new<F: Faller>(level: &Level<R>, c: &Coefficients<R>) -> Self {
        let (mixing_ratio, medium) = (level.mixing_ratio(), level.medium(c));
        let drop = distance::<F, R>(mixing_ratio, medium, c);
        Self { mixing_ratio, mass: mixing_ratio * level.air_mass(), thickness: level.thickness, drop, medium }
    }

    /// What lies beyond the levels that are read: empty, and as good as flat.
    #[inline(always)]
    fn nothing() -> Self {
        let zero = R::zero();
        let medium = Medium { density: Density { value: R::from(1.0), log: zero }, supercooling: zero };
        Self { mixing_ratio: zero, mass: zero, thickness: R::from(Arrival::<R>::FLAT), drop: zero, medium }
    }
}

/// How far a mixing ratio falls in a minor step, m.
#[inline(always)]
fn distance<F: Faller, R: Real>(q: R, medium: Medium<R>, c: &Coefficients<R>) -> R {
    (F::speed(q, medium, c) * c.step).only_if(q.gt(0.0))
}

/// A layer, and how far its two faces fall, m.
struct Moved<R> {
    layer: Layer<R>,
    bottom_drop: R,
    top_drop: R,
}

impl<R: Real> Moved<R> {
    /// The layer with the mean of its speeds before and after this fall has stretched it.
    #[inline(always)]
    fn corrected<F: Faller>(&self, c: &Coefficients<R>) -> Layer<R> {
        let Layer { mixing_ratio, thickness, drop, medium, .. } = self.layer;
        let diluted = mixing_ratio * (thickness / (thickness + (self.bottom_drop - self.top_drop)));
        Layer { drop: (drop + distance::<F, R>(diluted, medium, c)) * 0.5, ..self.layer }
    }
}

/// The layers around a face, as a pass runs down the column.
struct Window<R> {
    /// The layer on the face, and the one under it.
    layers: [Layer<R>; 2],
    /// The drop of the layer above those.
    drop_above: R,
    /// The drop of the face before this one.
    face_above: R,
}

impl<R: Real> Window<R> {
    #[inline(always)]
    fn new() -> Self {
        Self { layers: [Layer::nothing(); 2], drop_above: R::zero(), face_above: R::zero() }
    }

    /// Takes in layer `k - 2`, and gives back layer `k` with the drops of its faces.
    #[inline(always)]
    fn push(&mut self, lowest: Layer<R>, k: i32, levels: i32) -> Moved<R> {
        let [layer, under] = self.layers;
        let inner = layer.drop + under.drop;
        let interpolated = if k == 1 || k == levels - 1 {
            inner * 0.5
        } else {
            inner.mul_add(9.0 / 16.0, (self.drop_above + lowest.drop) * (-1.0 / 16.0))
        };
        // The top of a cloud falls with the cloud.
        let free = if k == 0 { layer.drop } else { under.drop.blend(layer.drop.equal(R::zero()), interpolated) };
        // No layer is squeezed by more than 5 %, so faces never cross.
        let bottom_drop = free.max(layer.thickness.mul_add(-0.05, self.face_above));

        let moved = Moved { layer, bottom_drop, top_drop: self.face_above };
        *self = Self { layers: [under, lowest], drop_above: layer.drop, face_above: bottom_drop };
        moved
    }
}
