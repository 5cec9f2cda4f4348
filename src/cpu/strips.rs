//! Cutting a tile's rows into strips, which are what a thread takes at a time.

use wsm5_physics::Field;
use wsm5_physics::layout::RawArrays;

/// The most columns in a strip.
pub const STRIP: usize = 512;

/// The most bytes in one: this strip and the next should fit in a second-level cache, but narrow ones stream badly.
const STRIP_BYTES: usize = 1 << 20;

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
        let widest = (STRIP_BYTES / (arrays * tile.levels * size_of::<T>())).clamp(32, STRIP);
        let width = tile.width.div_ceil(tile.width.div_ceil(widest)).next_multiple_of(16);
        Self { tile: (tile.rows, tile.width), width, in_a_row: tile.width.div_ceil(width) }
    }

    /// The strip of that number, if there are so many.
    pub fn get(&self, number: usize) -> Option<Span> {
        let ((rows, width), j, i) = (self.tile, number / self.in_a_row, number % self.in_a_row * self.width);
        (j < rows).then(|| Span { j, i, columns: self.width.min(width - i) })
    }
}
