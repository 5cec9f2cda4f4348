//! The first pass over a strip, in the order of memory. It finds which columns are bad, which are clear, and how high
//! the others need computing.
//!
//! It reads the condensates first and then the air. Arrays often start at the same offset in their pages, and then
//! all of them together would need more ways than the first-level cache has.

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::{Mask, select};
use wsm5_physics::{Coefficients, Edition, Field, Inputs, Role, Species};

use super::features::Features;
use super::prefetch::{lead, prefetch};
use super::strips::{MAX_STRIP, Strip};
use crate::float::Float;
use crate::simd::Lanes;

/// For each column of a strip, the number of levels up to its highest active cell (0 if it is clear), or [`BAD`].
pub type Heights<T> = [T; MAX_STRIP];

/// The height of a column whose input or parameter is out of bounds.
pub const BAD: f64 = f64::INFINITY;

/// Surveys a strip.
///
/// # Safety
/// The processor must have the features `F`. The strip must lie in the tile, whose inputs must be readable.
pub unsafe fn survey<S: Species, F: Features, V: Lanes<Element: Float>>(
    tile: &RawArrays<V::Element>,
    strip: Strip,
    c: &Coefficients<V>,
    heights: &mut Heights<V::Element>,
) {
    // It is compiled for each edition, which keeps a branch out of its loop.
    // SAFETY: the caller's promise.
    unsafe {
        match S::edition(c.edition) {
            Edition::Wrf4 => {
                with_features!(F, find_heights::<V, S>(tile, strip, &c.in_edition(Edition::Wrf4), heights))
            }
            Edition::Wrf30 => {
                with_features!(F, find_heights::<V, S>(tile, strip, &c.in_edition(Edition::Wrf30), heights))
            }
        }
    }
}

/// # Safety
/// As for [`survey`].
#[inline(always)]
unsafe fn find_heights<V: Lanes<Element: Float>, S: Species>(
    tile: &RawArrays<V::Element>,
    strip: Strip,
    c: &Coefficients<V>,
    heights: &mut Heights<V::Element>,
) {
    const { assert!(MAX_STRIP.is_multiple_of(V::WIDTH)) };
    // A copy of the pointers, which the compiler then knows that no store changes.
    let (tile, heights) = (&{ *tile }, heights.as_mut_ptr());
    let ((volume, surface), whole) = (tile.offsets(strip.j, strip.i), strip.columns / V::WIDTH * V::WIDTH);
    let lead = lead(tile, strip.columns);
    let (all, rest) = (V::mask(u64::MAX), V::mask((1 << (strip.columns - whole)) - 1));

    /// The inputs that are `$wanted` of the vector at an `$offset`. The others hold clear air.
    macro_rules! read {
        ($offset:expr, |$field:ident| $wanted:expr, |$air:pat_param, $from:ident| $load:expr) => {{
            let mut inputs = Inputs::<V, S>::clear_air();
            each_input!(S, tile, |$field| {
                if $wanted {
                    let ($air, $from) = (inputs[$field], tile[$field].add($offset));
                    prefetch($from.wrapping_add(lead));
                    inputs[$field] = $load;
                }
            });
            inputs
        }};
    }
    let levels = (0..tile.levels).map(|k| (volume + k * tile.level_stride, (k + 1) as f64));

    // SAFETY: the caller's promise for the tile; `heights` holds whole vectors for any strip.
    unsafe {
        for i in (0..strip.columns).step_by(V::WIDTH) {
            let (lanes, mut good) = (if i < whole { all } else { rest }, all);
            each_of_many!(Field::SURFACES, |field| {
                if field.role() == Role::Total && field.is_in(S::SCHEME) && tile.has(field) {
                    good = good & field.admits(V::zero().load_where(lanes, tile[field].add(surface + i)));
                }
            });
            select(good, V::zero(), BAD).store(heights.add(i));
        }
        for parameter in tile.varying() {
            for i in 0..strip.columns {
                if !parameter.admits_in::<V::Element>((*tile[parameter].add(surface + i)).into()) {
                    *heights.add(i) = V::Element::from_f64(BAD);
                }
            }
        }
        if whole > 0 {
            for (level, count) in levels.clone() {
                for i in (0..whole).step_by(V::WIDTH) {
                    let inputs = read!(level + i, |field| field.is_condensate(), |_, from| V::load(from));
                    with_condensate(&inputs, V::load(heights.add(i)), count.into()).store(heights.add(i));
                }
            }
        }
        for (level, count) in levels {
            for i in (0..whole).step_by(V::WIDTH) {
                let inputs = read!(level + i, |field| !field.is_condensate(), |_, from| V::load(from));
                with_air(&inputs, V::load(heights.add(i)), count.into(), c).store(heights.add(i));
            }
            // The columns beyond the last whole vector have their condensates and their air read together.
            if whole < strip.columns {
                let inputs = read!(level + whole, |field| true, |air, from| air.load_where(rest, from));
                let height = with_condensate(&inputs, V::load(heights.add(whole)), count.into());
                with_air(&inputs, height, count.into(), c).store(heights.add(whole));
            }
        }
    }
}

/// The `height` after a look at the condensates of the cell at the top of so many `levels`.
#[inline(always)]
fn with_condensate<V: Lanes, S: Species>(inputs: &Inputs<V, S>, height: V, levels: V) -> V {
    let (cell, mut good) = (inputs.cell(), !V::nowhere());
    each!(S::CONDENSATES, |water| good = good & water.field().admits(cell[water]));
    select(good, height.max(levels.only_if(cell.is_active(!V::nowhere()))), BAD)
}

/// The same after a look at its air, which is active if it is near saturation. It checks the bounds of all that was read.
#[inline(always)]
fn with_air<V: Lanes, S: Species>(inputs: &Inputs<V, S>, mut height: V, levels: V, c: &Coefficients<V>) -> V {
    if height.lt(levels).any() {
        height = height.max(levels.only_if(!inputs.cell().is_dry(inputs[Field::P], c)));
    }
    if inputs.is_ordinary().all() { height } else { select(inputs.is_within_bounds(), height, BAD) }
}
