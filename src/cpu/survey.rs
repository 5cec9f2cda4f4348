//! The first pass over a strip of a row, in the order of memory: which columns are bad, which are
//! clear, and how high the others need computing.

use crate::layout::RawArrays;
use crate::number::{Lanes, Mask, select};
use crate::scheme::{Coefficients, Field, Given, Role, Species};

/// The most columns in a strip.
pub const STRIP: usize = 512;

/// The most bytes in one: this strip and the next should fit in the second-level cache.
const STRIP_BYTES: usize = 768 << 10;

/// Neighbouring columns of one row.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub j: usize,
    pub i: usize,
    pub columns: usize,
}

/// How a tile's rows are cut into strips.
pub struct Strips {
    tile: (usize, usize),
    /// The columns in each, but for the last of a row.
    width: usize,
    pub in_a_row: usize,
}

impl Strips {
    pub fn new<T>(tile: &RawArrays<T>) -> Self {
        let arrays = tile.given(Field::INPUTS).count() + tile.given(&Field::RADII).count();
        let widest = (STRIP_BYTES / (arrays * tile.levels * size_of::<T>())).clamp(32, STRIP - 16);
        let width = tile.width.div_ceil(tile.width.div_ceil(widest)).next_multiple_of(16);
        Self { tile: (tile.rows, tile.width), width, in_a_row: tile.width.div_ceil(width) }
    }

    /// The strip of that number, if there are so many.
    pub fn get(&self, number: usize) -> Option<Span> {
        let ((rows, width), j, i) = (self.tile, number / self.in_a_row, number % self.in_a_row * self.width);
        (j < rows).then(|| Span { j, i, columns: self.width.min(width - i) })
    }
}

/// What the survey says of a column: infinite if it is bad, and otherwise the number of levels up
/// to its highest active cell, so 0 if it is clear.
pub type Verdicts<T> = [T; STRIP];

/// The verdict on a bad column.
const BAD: f64 = f64::INFINITY;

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
        let arrays: [_; Field::INPUTS.len()] = std::array::from_fn(|n| tile.fields[n].wrapping_add(volume));
        for k in 0..tile.levels {
            let (level, height) = (k * tile.level_stride, V::from((k + 1) as f64));
            for i in (0..whole).step_by(V::WIDTH) {
                let mut given = Given::<V, S>::calm();
                each_input!(S, tile, |field| given[field] = V::load(arrays[field as usize].add(level + i)));
                judge(&given, V::load(verdicts.add(i)), height, c).store_where(u64::MAX, verdicts.add(i));
            }
            if whole < strip.columns {
                let mut given = Given::<V, S>::calm();
                each_input!(S, tile, |field| {
                    given[field] = given[field].load_where(rest, arrays[field as usize].add(level + whole));
                });
                judge(&given, V::load(verdicts.add(whole)), height, c).store_where(u64::MAX, verdicts.add(whole));
            }
        }
    }
}

/// The verdict after one more cell, which is the `height`th from the ground.
#[inline(always)]
fn judge<V: Lanes, S: Species>(given: &Given<V, S>, verdict: V, height: V, c: &Coefficients<V>) -> V {
    let cell = given.cell();
    let verdict = verdict.max(height.only_if(cell.is_active(cell.is_dry(given[Field::P], c))));
    if given.is_ordinary().all() { verdict } else { select(given.is_within_bounds(), verdict, BAD) }
}
