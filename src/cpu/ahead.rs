//! Fetching the next strip into the cache while this one is computed.
//!
//! Reading a strip takes half as long as computing a storm's share of it, and the two overlap only if
//! the requests are spread thinly. So the loops over a block's levels each ask for a few more lines. In
//! clear air, where there are no blocks, the processor's own prefetching does as well.

use std::cell::Cell;

use super::survey::Span;
use crate::layout::RawArrays;
use crate::scheme::Field;

/// The bytes in a line of the cache.
const LINE: usize = 64;

/// More would crowd the inputs out of the cache.
const OUTPUTS: usize = 4;

/// A cursor that runs through a strip: level by level, and within a level array by array. Offsets and
/// addresses are in bytes.
pub struct Ahead {
    /// The inputs and, since writing a line fetches it too, the first few optional outputs.
    arrays: [usize; Field::INPUTS.len() + OUTPUTS],
    count: usize,
    level_stride: usize,
    /// The strip's width, with room for a start in the middle of a line.
    width: Cell<usize>,
    /// The offset of the cursor's level, and that of the level above the top.
    level: Cell<usize>,
    top: Cell<usize>,
    array: Cell<usize>,
    /// The next address, or 0 at the end of the strip.
    next: Cell<usize>,
    /// The end of the strip in the cursor's level and array.
    end: Cell<usize>,
}

impl Ahead {
    pub fn new<T>(tile: &RawArrays<T>) -> Self {
        let (width, level, top, array, next, end) = Default::default();
        let outputs =
            tile.given(&Field::RADII).map(|field| tile[field]).chain(tile.terms().map(|term| tile.term(term)));
        let given = tile.given(Field::INPUTS).map(|field| tile[field]).chain(outputs.take(OUTPUTS));
        let mut arrays = [0; _];
        let count = arrays.iter_mut().zip(given).map(|(address, array)| *address = array.addr()).count();
        Self { arrays, count, level_stride: tile.level_stride * size_of::<T>(), width, level, top, array, next, end }
    }

    /// Turns to a strip.
    pub fn aim<T>(&self, tile: &RawArrays<T>, strip: Span) {
        self.width.set(strip.columns * size_of::<T>() + LINE / 2);
        self.level.set(tile.offsets(strip.j, strip.i).0 * size_of::<T>());
        self.top.set(self.level.get() + tile.levels * self.level_stride);
        self.start(0);
    }

    #[inline(always)]
    fn start(&self, array: usize) {
        let next = self.arrays[array] + self.level.get();
        self.array.set(array);
        self.next.set(if self.level.get() < self.top.get() { next } else { 0 });
        self.end.set(next + self.width.get());
    }

    /// Asks for so many more lines.
    #[inline(always)]
    pub fn advance(&self, lines: usize) {
        let next = self.next.get();
        if next == 0 {
            return;
        }
        for line in 0..lines {
            prefetch(next + line * LINE);
        }
        self.next.set(next + lines * LINE);
        if next + lines * LINE < self.end.get() {
            return;
        }
        if self.array.get() < self.count - 1 {
            self.start(self.array.get() + 1);
        } else {
            self.level.set(self.level.get() + self.level_stride);
            self.start(0);
        }
    }
}

/// Asks for a line to be brought to the second-level cache.
#[inline(always)]
fn prefetch(_address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint, and any address may be given.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(std::ptr::without_provenance(_address));
    }
}
