//! Fetching the next strip into the cache while this one is computed.
//!
//! Reading a strip takes about as long as computing a storm's share of it, and the two overlap only
//! if the requests are spread thinly. So every loop over levels asks for a few more lines.

use std::cell::Cell;

use super::survey::Span;
use crate::layout::RawTile;
use crate::scheme::Input;

/// The bytes in a line of the cache.
pub const LINE: usize = 64;

/// A cursor that runs through a strip in the survey's order. Offsets are in bytes.
pub struct Ahead {
    arrays: [*const u8; 10],
    level_stride: usize,
    next: Cell<usize>,
    /// The end of the strip in the cursor's level.
    level_end: Cell<usize>,
    /// The strip's width, with room for a start in the middle of a line.
    width: Cell<usize>,
    levels_left: Cell<usize>,
}

impl Ahead {
    pub fn new<T>(tile: &RawTile<T>) -> Self {
        let (next, level_end, width, levels_left) = Default::default();
        let arrays = Input::VOLUMES.map(|input| tile.input(input).cast());
        Self { arrays, level_stride: tile.level_stride * size_of::<T>(), next, level_end, width, levels_left }
    }

    /// Turns to a strip.
    pub fn aim<T>(&self, tile: &RawTile<T>, strip: Span) {
        self.next.set(tile.offsets(strip.j, strip.i).0 * size_of::<T>());
        self.width.set(strip.columns * size_of::<T>() + LINE - 1);
        self.level_end.set(self.next.get() + self.width.get());
        self.levels_left.set(tile.levels);
    }

    /// Asks for one more line of each input.
    #[inline(always)]
    pub fn advance(&self) {
        if self.levels_left.get() == 0 {
            return;
        }
        for array in self.arrays {
            prefetch(array.wrapping_add(self.next.get()));
        }
        self.next.set(self.next.get() + LINE);
        if self.next.get() >= self.level_end.get() {
            self.level_end.set(self.level_end.get() + self.level_stride);
            self.next.set(self.level_end.get() - self.width.get());
            self.levels_left.set(self.levels_left.get() - 1);
        }
    }
}

/// Asks for a line to be brought to the second-level cache.
#[inline(always)]
fn prefetch(_line: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint, and any address may be given.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_line.cast());
    }
}
