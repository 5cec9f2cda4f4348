//! Cutting a tile's rows into strips. A strip is the unit of work that a thread takes.

use wsm5_physics::Field;
use wsm5_physics::layout::RawArrays;

/// The most bytes in a strip. A strip should fit in the second-level cache, but memory streams badly in narrow ones.
const STRIP_BYTES: usize = 1 << 20;

/// The most columns in a strip.
pub const MAX_STRIP: usize = 512;

/// Neighbouring columns of row `j`, from column `i` on.
#[derive(Clone, Copy, Default)]
pub struct Strip {
    pub j: usize,
    pub i: usize,
    pub columns: usize,
}

/// Gives a thread the number of its next strip.
pub type StripNumbers<'a> = &'a mut dyn FnMut() -> usize;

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
        let widest = (STRIP_BYTES / (arrays * tile.levels * size_of::<T>())).clamp(32, MAX_STRIP);
        let width = tile.width.div_ceil(tile.width.div_ceil(widest)).next_multiple_of(16);
        Self { tile: (tile.rows, tile.width), width, in_a_row: tile.width.div_ceil(width) }
    }

    /// The strip of that number, if there are so many.
    pub fn get(&self, number: usize) -> Option<Strip> {
        let ((rows, width), j, i) = (self.tile, number / self.in_a_row, number % self.in_a_row * self.width);
        (j < rows).then(|| Strip { j, i, columns: self.width.min(width - i) })
    }
}
