//! The formulas of vertical advection, ∂x/∂t = −w·∂x/∂z. They are no part of the schemes, but lift the air in a run
//! of columns, on the CPU and on the GPU. Every list of neighbours goes from the lowest to the highest.
//!
//! Within a layer x is a line, whose slope has van Leer's monotonized central limiter. With d the distance that
//! the air moves through an interface, and x⁺, x⁻ the means of what crosses the upper and the lower one,
//!
//! ```text
//! Δx = −(d⁺·(x⁺ − x) − d⁻·(x⁻ − x)) / (Δz − (d⁺ − d⁻)/2)
//! ```
//!
//! The last term takes x at the middle of the step, which keeps the second order in time where w changes with height.
//! The lowest and the highest layer are flat, and stay as they are.

use core::ops::{Add, Div, Mul, Neg, Sub};

/// The most sub-steps that a column may need.
pub const MAX_SUB_STEPS: u32 = 10_000;

/// `f32` or `f64`.
pub trait Number:
    Copy
    + PartialOrd
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
}

impl Number for f32 {}
impl Number for f64 {}

/// The value at a `fraction` of the way from the first to the second.
#[inline(always)]
pub fn interpolate<T: Number>([first, second]: [T; 2], fraction: T) -> T {
    first + (second - first) * fraction
}

/// How far the air moves in a step through the interface between two layers, given the wind in their middles, m.
#[inline(always)]
pub fn distance<T: Number>(w: [T; 2], [dz_below, dz_above]: [T; 2], dt: T) -> T {
    interpolate(w, dz_below / (dz_below + dz_above)) * dt
}

/// A layer's Courant number, from the distances at its interfaces. Their convergence counts too.
#[inline(always)]
pub fn courant<T: Number>([lower, upper]: [T; 2], dz: T) -> T {
    max(max(abs(lower), abs(upper)), abs(upper - lower)) / dz
}

/// The sub-steps that keep a Courant number within 1: none in still air.
#[inline(always)]
pub fn sub_steps<T: Number>(courant: T) -> u32 {
    let whole = courant.into() as u32;
    whole.saturating_add(u32::from(f64::from(whole) < courant.into()))
}

/// The fraction of the step that each of them takes.
#[inline(always)]
pub fn sub_step_fraction<T: Number>(sub_steps: u32) -> T {
    T::from(1.0) / T::from(sub_steps as f32)
}

/// A layer's thickness over the distance between its neighbours' middles.
#[inline(always)]
pub fn centring<T: Number>([below, dz, above]: [T; 3]) -> T {
    dz / (dz + (below + above) * T::from(0.5))
}

/// The change of x from the bottom of a layer to its top.
#[inline(always)]
pub fn slope<T: Number>([below, here, above]: [T; 3], centring: T) -> T {
    let (down, up, zero) = (here - below, above - here, T::from(0.0));
    let (falling, rising) = (min(max(down, up), zero), max(min(down, up), zero));
    clamp((above - below) * centring, falling + falling, rising + rising)
}

/// From the middle of the layer upwind of an interface to the middle of the air that crosses, in units of that layer.
#[inline(always)]
pub fn offset<T: Number>(distance: T, [dz_below, dz_above]: [T; 2]) -> T {
    T::from(0.5) * (T::from(1.0) - abs(distance) / pick(distance > T::from(0.0), dz_below, dz_above))
}

/// The mean x of the air that crosses an interface, from the values and the slopes on its two sides.
#[inline(always)]
pub fn crossing<T: Number>(distance: T, offset: T, x: [T; 2], slopes: [T; 2]) -> T {
    pick(distance > T::from(0.0), x[0] + slopes[0] * offset, x[1] - slopes[1] * offset)
}

/// 1/(Δz − (d⁺ − d⁻)/2).
#[inline(always)]
pub fn per_depth<T: Number>([lower, upper]: [T; 2], dz: T) -> T {
    T::from(1.0) / (dz - (upper - lower) * T::from(0.5))
}

/// A layer's x after a sub-step, given the distances and the [`crossing`] values at its interfaces.
#[inline(always)]
pub fn advected<T: Number>([below, x, above]: [T; 3], distances: [T; 2], crossing: [T; 2], per_depth: T) -> T {
    let change = (distances[0] * (crossing[0] - x) - distances[1] * (crossing[1] - x)) * per_depth;
    // Rounding, or air that converges by most of a layer, could overshoot a little.
    let bounded = clamp(x + change, min(x, min(below, above)), max(x, max(below, above)));
    // A zero keeps its sign, as it does in a column that is skipped.
    pick(change == T::from(0.0), x, bounded)
}

#[inline(always)]
fn pick<T>(condition: bool, then: T, otherwise: T) -> T {
    core::hint::select_unpredictable(condition, then, otherwise)
}

#[inline(always)]
fn min<T: Number>(a: T, b: T) -> T {
    pick(a < b, a, b)
}

/// The larger of two values.
#[inline(always)]
pub fn max<T: Number>(a: T, b: T) -> T {
    pick(a > b, a, b)
}

#[inline(always)]
fn clamp<T: Number>(x: T, low: T, high: T) -> T {
    min(max(x, low), high)
}

#[inline(always)]
fn abs<T: Number>(x: T) -> T {
    max(x, -x)
}
