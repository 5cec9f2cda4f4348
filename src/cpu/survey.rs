//! The first pass over a strip of a row, in the order of memory: which columns are bad, which are
//! clear, and how high the others need computing.

use wsm5_physics::layout::RawArrays;
use wsm5_physics::number::{Mask, select};
use wsm5_physics::{Coefficients, Field, Inputs, Role, Species};

use super::ahead::prefetch_vector;
use super::strips::{STRIP, Span};
use crate::simd::Lanes;

/// How many bytes ahead of its reading the survey asks for memory.
const BYTES_AHEAD: usize = 768;

/// What the survey says of a column: infinite if it is bad, and otherwise the number of levels up
/// to its highest active cell, so 0 if it is clear.
pub type Verdicts<T> = [T; STRIP];

/// The verdict on a bad column.
pub const BAD: f64 = f64::INFINITY;

/// Surveys a strip.
///
/// # Safety
/// The strip must lie in the tile, whose inputs must be readable.
#[inline(always)]
pub unsafe fn survey<V: Lanes, S: Species>(
    tile: &RawArrays<V::Element>,
    strip: Span,
    c: &Coefficients<V>,
    verdicts: &mut Verdicts<V::Element>,
) {
    const { assert!(STRIP.is_multiple_of(V::WIDTH)) };
    let (volume, surface) = tile.offsets(strip.j, strip.i);
    let whole = strip.columns / V::WIDTH * V::WIDTH;
    let (all, rest) = (V::mask(u64::MAX), V::mask((1 << (strip.columns - whole)) - 1));
    let verdicts = verdicts.as_mut_ptr();

    // SAFETY: the caller's promise for the tile; `verdicts` holds whole vectors for any strip.
    unsafe {
        for i in (0..strip.columns).step_by(V::WIDTH) {
            let mut good = all;
            each_of_many!(Field::SURFACES, |field| {
                if field.role() == Role::Total && field.is_in(S::SCHEME) && tile.has(field) {
                    let lanes = if i < whole { all } else { rest };
                    good = good & field.admits(V::zero().load_where(lanes, tile[field].add(surface + i)));
                }
            });
            select(good, V::zero(), BAD).store_where(u64::MAX, verdicts.add(i));
        }
        let arrays: [_; Field::INPUTS.len()] = std::array::from_fn(|n| tile[Field::INPUTS[n]].wrapping_add(volume));
        let radii = tile.has(Field::ReCloud).then(|| Field::RADII.map(|field| tile[field].add(volume)));
        for k in 0..tile.levels {
            let (level, height) = (k * tile.level_stride, V::from((k + 1) as f64));
            // Judges the vector that starts at column `$i`, with `$load` to read a field at `$from`.
            macro_rules! vector {
                ($i:expr, |$air:pat_param, $from:ident| $load:expr) => {
                    let mut given = Inputs::<V, S>::clear_air();
                    each_input!(S, tile, |field| {
                        let ($air, $from) = (given[field], arrays[field as usize].add(level + $i));
                        prefetch_vector::<V>($from.wrapping_byte_add(BYTES_AHEAD));
                        given[field] = $load;
                    });
                    // These are filled next, and so stream beside the inputs.
                    if let Some(radii) = radii {
                        radii.iter().for_each(|array| prefetch_vector::<V>(array.add(level + $i)));
                    }
                    judge(&given, V::load(verdicts.add($i)), height, c).store_where(u64::MAX, verdicts.add($i));
                };
            }
            for i in (0..whole).step_by(V::WIDTH) {
                vector!(i, |_, from| V::load(from));
            }
            if whole < strip.columns {
                vector!(whole, |air, from| air.load_where(rest, from));
            }
        }
    }
}

/// The verdict after one more cell, which is the `height`th from the ground.
#[inline(always)]
fn judge<V: Lanes, S: Species>(given: &Inputs<V, S>, verdict: V, height: V, c: &Coefficients<V>) -> V {
    let cell = given.cell();
    let verdict = verdict.max(height.only_if(cell.is_active(cell.is_dry(given[Field::P], c))));
    if given.is_ordinary().all() { verdict } else { select(given.is_within_bounds(), verdict, BAD) }
}
