//! Fetching memory into the cache before it is needed.
//!
//! Reading a strip takes a quarter as long as computing a storm's share of it. The two overlap only if the requests
//! are spread thinly: a core keeps about 16 in flight, and its own scratch needs some of those. So while one strip
//! is computed, the loops that mostly do arithmetic each ask for a little of the next.

use std::cell::Cell;

use wsm5_physics::Field;
use wsm5_physics::layout::RawArrays;

use super::strips::{Span, Strips};
use crate::simd::Lanes;

/// The bytes in a line of the cache.
pub const LINE: usize = 64;

/// More would crowd the inputs out of the cache.
const OUTPUTS: usize = 4;

/// A cursor that runs through a strip: piece by piece, and within a piece array by array. A *piece* is one level,
/// or all of them if only narrow halos lie between. Offsets and addresses are in bytes.
pub struct Ahead {
    /// The inputs and, since writing a line fetches it too, the first few optional outputs.
    arrays: [usize; Field::INPUTS.len() + OUTPUTS],
    count: usize,
    /// From one piece to the next.
    stride: usize,
    /// That of a piece, with room for a start in the middle of a line.
    length: Cell<usize>,
    /// The offset of the cursor's piece, and that of the level above the top.
    piece: Cell<usize>,
    top: Cell<usize>,
    array: Cell<usize>,
    /// The next address, or 0 at the end of the strip.
    next: Cell<usize>,
    /// The end of the piece in the cursor's array.
    end: Cell<usize>,
}

impl Ahead {
    pub fn new<T>(tile: &RawArrays<T>) -> Self {
        let (length, piece, top, array, next, end) = Default::default();
        let outputs =
            tile.given(&Field::RADII).map(|field| tile[field]).chain(tile.terms().map(|term| tile.term(term)));
        let given = tile.given(Field::INPUTS).map(|field| tile[field]).chain(outputs.take(OUTPUTS));
        let mut arrays = [0; _];
        let count = arrays.iter_mut().zip(given).map(|(address, array)| *address = array.addr()).count();
        let halos = tile.level_stride.abs_diff(tile.width) * size_of::<T>();
        let levels = if Strips::new(tile).in_a_row == 1 && halos < 2 * LINE { tile.levels } else { 1 };
        Self {
            arrays,
            count,
            stride: levels * tile.level_stride * size_of::<T>(),
            length,
            piece,
            top,
            array,
            next,
            end,
        }
    }

    /// Turns to a strip.
    pub fn aim<T>(&self, tile: &RawArrays<T>, strip: Span) {
        let level_stride = tile.level_stride * size_of::<T>();
        self.length.set(self.stride - level_stride + strip.columns * size_of::<T>() + LINE / 2);
        self.piece.set(tile.offsets(strip.j, strip.i).0 * size_of::<T>());
        self.top.set(self.piece.get() + tile.levels * level_stride);
        self.start(0);
    }

    #[inline(always)]
    fn start(&self, array: usize) {
        let next = self.arrays[array] + self.piece.get();
        self.array.set(array);
        self.next.set(if self.piece.get() < self.top.get() { next } else { 0 });
        self.end.set(next + self.length.get());
    }

    /// Asks for so many more lines.
    #[inline(always)]
    pub fn advance(&self, lines: usize) {
        let next = self.next.get();
        if next == 0 {
            return;
        }
        for line in 0..lines {
            prefetch(std::ptr::without_provenance::<u8>(next + line * LINE));
        }
        self.next.set(next + lines * LINE);
        if next + lines * LINE < self.end.get() {
            return;
        }
        if self.array.get() < self.count - 1 {
            self.start(self.array.get() + 1);
        } else {
            self.piece.set(self.piece.get() + self.stride);
            self.start(0);
        }
    }
}

/// Asks for a vector's line, unless that would ask for each line many times.
#[inline(always)]
pub fn prefetch_vector<V: Lanes>(vector: *const V::Element) {
    if size_of::<V>() >= LINE / 2 {
        prefetch(vector);
    }
}

/// Asks for a line to be brought to the second-level cache. It does nothing on Arm.
#[inline(always)]
fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint, and any address may be given.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}
