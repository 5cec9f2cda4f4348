//! The first pass over a strip of a row, in the order of memory: which columns are bad, which are
//! clear, and how high the others need computing.

use super::ahead::{Ahead, LINE};
use crate::layout::RawTile;
use crate::number::{Lanes, select};
use crate::scheme::{Cell, Coefficients, Input};

/// The most columns in a strip.
pub const STRIP: usize = 512;

/// The most bytes in one: this strip and the next must fit in the second-level cache.
const STRIP_BYTES: usize = 384 << 10;

/// Neighbouring columns of one row.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub j: usize,
    pub i: usize,
    pub columns: usize,
}

impl Span {
    /// The columns in each of a tile's strips, but for the last of a row.
    pub fn strip_width<T>(tile: &RawTile<T>) -> usize {
        let widest = (STRIP_BYTES / (Input::VOLUMES.len() * tile.levels * size_of::<T>())).clamp(32, STRIP - 16);
        tile.width.div_ceil(tile.width.div_ceil(widest)).next_multiple_of(16)
    }

    /// A tile's strip of that number, if there are so many.
    pub fn strip<T>(tile: &RawTile<T>, number: usize) -> Option<Self> {
        let width = Self::strip_width(tile);
        let in_a_row = tile.width.div_ceil(width);
        let (j, i) = (number / in_a_row, number % in_a_row * width);
        (j < tile.rows).then(|| Self { j, i, columns: width.min(tile.width - i) })
    }
}

/// What the survey says of a column: negative if it is bad, and otherwise the number of levels up
/// to its highest active cell, so 0 if it is clear.
pub type Verdicts<T> = [T; STRIP];

/// The verdict on a bad column.
const BAD: f64 = -1.0;

/// Surveys a strip, and moves `ahead` on at the same pace.
///
/// # Safety
/// The strip must lie in the tile, whose inputs must be readable.
#[inline(always)]
pub unsafe fn survey<V: Lanes>(
    tile: &RawTile<V::Element>,
    strip: Span,
    c: &Coefficients<V>,
    verdicts: &mut Verdicts<V::Element>,
    ahead: Option<&Ahead>,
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
            for total in [Input::Rain, Input::Snow] {
                if !tile.input(total).is_null() {
                    let lanes = if i < whole { all } else { rest };
                    good = good & total.admits(V::zero().load_where(lanes, tile.input(total).add(surface + i)));
                }
            }
            select(good, V::zero(), BAD).store_where(all, verdicts.add(i));
        }
        for k in 0..tile.levels {
            let (level, height) = (volume + k * tile.level_stride, V::from((k + 1) as f64));
            for i in (0..whole).step_by(V::WIDTH) {
                keep_pace::<V>(ahead);
                let mut cell = [V::zero(); 10];
                for (value, &input) in cell.iter_mut().zip(&Input::VOLUMES) {
                    *value = V::load(tile.input(input).add(level + i));
                }
                judge(cell, V::load(verdicts.add(i)), height, c).store_where(all, verdicts.add(i));
            }
            if whole < strip.columns {
                keep_pace::<V>(ahead);
                let mut cell = [V::zero(); 10];
                for (value, &input) in cell.iter_mut().zip(&Input::VOLUMES) {
                    *value = value.load_where(rest, tile.input(input).add(level + whole));
                }
                judge(cell, V::load(verdicts.add(whole)), height, c).store_where(all, verdicts.add(whole));
            }
        }
    }
}

#[inline(always)]
fn keep_pace<V>(ahead: Option<&Ahead>) {
    if let Some(ahead) = ahead {
        for _ in 0..size_of::<V>().div_ceil(LINE) {
            ahead.advance();
        }
    }
}

/// The verdict after one more cell, which is the `height`th from the ground.
#[inline(always)]
fn judge<V: Lanes>(inputs: [V; 10], verdict: V, height: V, c: &Coefficients<V>) -> V {
    let (cell, pressure) = Cell::from_inputs(inputs);
    let active = cell.is_active(pressure, c);
    select(Input::admit_cell(inputs) & verdict.ge(0.0), select(active, height, verdict), BAD)
}
