//! Fetching the next strip into the cache while the present one is computed.
//!
//! Reading a strip from memory takes a third as long as computing a storm's share of it. The two overlap only if the
//! requests are spread thinly, because a core keeps few in flight and needs some for its own scratch. So each loop that
//! mostly does arithmetic asks for a few lines in every iteration.

use std::cell::Cell;
use std::ptr::without_provenance;

use wsm5_physics::Field;
use wsm5_physics::layout::RawArrays;

use super::strips::{Strip, Strips};

/// The bytes in a line of the cache.
pub const CACHE_LINE: usize = 64;

/// The bytes in a page of memory.
const PAGE: usize = 4096;

/// The most optional outputs that are prefetched. More would crowd the inputs out of the cache.
const OUTPUTS: usize = 4;

/// A cursor that runs through a strip: array by array, and in each array run by run. A *run* is contiguous memory: one
/// level of the strip, or all of them if only narrow halos lie between. Offsets and addresses are in bytes.
pub struct Prefetcher {
    /// The first `count` are the inputs and, since writing a line fetches it too, a few optional outputs.
    arrays: [usize; Field::INPUTS.len() + OUTPUTS],
    count: usize,
    /// From the start of one run to that of the next.
    stride: usize,
    /// The length of a run.
    length: Cell<usize>,
    /// From the lowest level to the one above the top.
    height: usize,
    /// The offset of the strip in each array.
    offset: Cell<usize>,
    /// The number of arrays that have been begun.
    array: Cell<usize>,
    /// The address of the level above the top in the cursor's array.
    top: Cell<usize>,
    /// The next address.
    next: Cell<usize>,
    /// The address at which the run ends in the cursor's array.
    end: Cell<usize>,
    /// The lines that callers have offered to fetch since the cursor was last started.
    offered: Cell<usize>,
    /// The bytes that the cursor moves for each offered line. With less than a line, some are asked for twice.
    pace: Cell<usize>,
}

impl Prefetcher {
    pub fn new<T>(tile: &RawArrays<T>) -> Self {
        let (length, offset, top, next, end, offered, pace) = Default::default();
        let outputs =
            tile.given(&Field::RADII).map(|field| tile[field]).chain(tile.terms().map(|term| tile.term(term)));
        let given = tile.given(Field::INPUTS).map(|field| tile[field]).chain(outputs.take(OUTPUTS));
        let mut arrays = [0; _];
        let count = arrays.iter_mut().zip(given).map(|(address, array)| *address = array.addr()).count();
        let halos = tile.level_stride.abs_diff(tile.width) * size_of::<T>();
        let levels = if Strips::new(tile).in_a_row == 1 && halos < 2 * CACHE_LINE { tile.levels } else { 1 };
        Self {
            arrays,
            count,
            stride: levels * tile.level_stride * size_of::<T>(),
            length,
            height: tile.levels * tile.level_stride * size_of::<T>(),
            offset,
            top,
            array: Cell::new(count),
            next,
            end,
            offered,
            pace,
        }
    }

    /// Puts the cursor at the start of a strip.
    pub fn start<T>(&self, tile: &RawArrays<T>, strip: Strip) {
        let level_stride = tile.level_stride * size_of::<T>();
        // The line in which the strip starts mostly belongs to the strip before too, so this is the next.
        self.offset.set(tile.offsets(strip.j, strip.i).0 * size_of::<T>() + CACHE_LINE - 1);
        self.length.set(self.stride - level_stride + strip.columns * size_of::<T>());
        self.end.set(self.length.get());
        // Neighbouring strips take about as long to compute, so this pace spreads the requests over all that time.
        let bytes = self.count * tile.levels * strip.columns * size_of::<T>();
        self.pace.set(bytes.div_ceil(self.offered.take().max(1)).min(CACHE_LINE));
        self.top.set(0);
        self.array.set(0);
        self.next.set(self.end.get());
        // The first request in each page stalls while its address is translated. Made together, these stalls overlap.
        for offset in (0..self.height).step_by(level_stride.max(PAGE)).map(|above| above + self.offset.get()) {
            self.arrays[..self.count].iter().for_each(|array| prefetch(without_provenance::<u8>(array + offset)));
        }
    }

    /// Asks for at most as many more bytes as so many `vectors` have. Callers offer about one in every 50 instructions,
    /// and only a few at once: more would make the core wait for them.
    #[inline(always)]
    pub fn advance<V>(&self, vectors: usize) {
        let lines = (vectors * size_of::<V>()).div_ceil(CACHE_LINE);
        self.offered.update(|offered| offered + lines);
        if self.next.get() < self.end.get() || self.begin_next_run() {
            let next = self.next.replace(self.next.get() + lines * self.pace.get());
            (0..lines).for_each(|line| prefetch(without_provenance::<u8>(next + line * CACHE_LINE)));
        }
    }

    /// Moves the cursor to the next run, and says whether there is one.
    #[inline(always)]
    fn begin_next_run(&self) -> bool {
        let mut run = self.end.get() - self.length.get() + self.stride;
        if run >= self.top.get() {
            let Some(&array) = self.arrays[..self.count].get(self.array.get()) else { return false };
            self.array.set(self.array.get() + 1);
            run = array + self.offset.get();
            self.top.set(run + self.height);
        }
        self.next.set(run);
        self.end.set(run + self.length.get());
        true
    }
}

/// How many elements ahead of itself a pass over so many `columns` of each level should prefetch. Where they do not
/// follow one another in memory, that is whole levels.
#[inline(always)]
pub fn lead<T>(tile: &RawArrays<T>, columns: usize) -> usize {
    let (least, gap) = (12 * CACHE_LINE / size_of::<T>(), tile.level_stride.abs_diff(columns) * size_of::<T>());
    if gap < 2 * CACHE_LINE { least } else { least.div_ceil(columns) * tile.level_stride }
}

/// Asks for a line to be brought to the second-level cache. It does nothing on Arm.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint, and any address may be given.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

/// The same to the first-level cache, for a line that is about to be used.
#[inline(always)]
pub fn prefetch_near<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as above.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
