//! The first pass over a strip of a row, in the order of memory: which columns are bad, which are
//! clear, and how high the others need computing.

use crate::layout::RawTile;
use crate::number::{Lanes, Mask, select};
use crate::scheme::{Cell, Coefficients, Input};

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
    pub fn new<T>(tile: &RawTile<T>) -> Self {
        let widest = (STRIP_BYTES / (Input::VOLUMES.len() * tile.levels * size_of::<T>())).clamp(32, STRIP - 16);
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
pub unsafe fn survey<V: Lanes>(
    tile: &RawTile<V::Element>,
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
            for total in [Input::Rain, Input::Snow] {
                if !tile.input(total).is_null() {
                    let lanes = if i < whole { all } else { rest };
                    good = good & total.admits(V::zero().load_where(lanes, tile.input(total).add(surface + i)));
                }
            }
            select(good, V::zero(), BAD).store_where(all, verdicts.add(i));
        }
        let inputs = tile.inputs().map(|array| array.add(volume));
        for k in 0..tile.levels {
            let (level, height) = (k * tile.level_stride, V::from((k + 1) as f64));
            for i in (0..whole).step_by(V::WIDTH) {
                let mut cell = [V::zero(); 10];
                for (value, input) in cell.iter_mut().zip(inputs) {
                    *value = V::load(input.add(level + i));
                }
                judge(cell, all, V::load(verdicts.add(i)), height, c).store_where(all, verdicts.add(i));
            }
            if whole < strip.columns {
                let mut cell = [V::zero(); 10];
                for (value, input) in cell.iter_mut().zip(inputs) {
                    *value = value.load_where(rest, input.add(level + whole));
                }
                judge(cell, rest, V::load(verdicts.add(whole)), height, c).store_where(all, verdicts.add(whole));
            }
        }
    }
}

/// The verdict after one more cell, which is the `height`th from the ground. Only the given `lanes` count.
#[inline(always)]
fn judge<V: Lanes>(inputs: [V; 10], lanes: V::Mask, verdict: V, height: V, c: &Coefficients<V>) -> V {
    let (cell, pressure) = Cell::from_inputs(inputs);
    let verdict = verdict.max(height.only_if(cell.is_active(cell.is_dry(pressure, c))));
    if (lanes & !Input::is_ordinary(inputs)).any() { select(Input::admit_cell(inputs), verdict, BAD) } else { verdict }
}
