//! Cutting a tile into *chunks*: the parts that threads take in turn, and that the CPU steps if the GPU could not.

use wsm5_physics::layout::RawArrays;

use crate::call::Call;

/// A part of a call, and the `(j, i)` at which it starts.
pub type Chunk<'a, T> = (Call<'a, T>, (usize, usize));

/// A tile, cut into whole rows if they are short enough, or else into nearly equal parts of rows.
pub struct Chunks<'a, T> {
    call: &'a Call<'a, T>,
    /// The most rows in a chunk, and the most columns in each of them.
    rows: usize,
    width: usize,
    in_a_row: usize,
}

impl<'a, T: Copy> Chunks<'a, T> {
    /// Each has at most so many `columns`. A part of a row has at least half as many.
    pub fn new(call: &'a Call<T>, columns: usize) -> Self {
        let (tile, in_a_row) = (&call.tile, call.tile.width.div_ceil(columns));
        Self { call, rows: (columns / tile.width).clamp(1, tile.rows), width: tile.width.div_ceil(in_a_row), in_a_row }
    }

    /// A tile with the shape of the largest.
    pub fn largest(&self) -> RawArrays<T> {
        self.call.tile.window(0, 0, self.rows, self.width)
    }

    pub fn count(&self) -> usize {
        self.call.tile.rows.div_ceil(self.rows) * self.in_a_row
    }

    /// The chunk of that number, which must be less than the [count](Self::count).
    pub fn get(&self, number: usize) -> Chunk<'a, T> {
        let (tile, j, part) = (&self.call.tile, number / self.in_a_row * self.rows, number % self.in_a_row);
        let [i, end] = [part, part + 1].map(|part| part * tile.width / self.in_a_row);
        (self.call.on(tile.window(j, i, self.rows.min(tile.rows - j), end - i)), (j, i))
    }
}
