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
    /// The next address, or 0 at the end of the strip.
    next: Cell<usize>,
    /// The address at which the run ends in the cursor's array.
    end: Cell<usize>,
    /// The offset of the column in which the next pack is expected to end.
    pack: Cell<usize>,
    level_stride: usize,
}

impl Prefetcher {
    pub fn new<T>(tile: &RawArrays<T>) -> Self {
        let (length, offset, top, array, next, end, pack) = Default::default();
        let outputs =
            tile.given(&Field::RADII).map(|field| tile[field]).chain(tile.terms().map(|term| tile.term(term)));
        let given = tile.given(Field::INPUTS).map(|field| tile[field]).chain(outputs.take(OUTPUTS));
        let mut arrays = [tile[Field::Th].addr(); _];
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
            array,
            next,
            end,
            pack,
            level_stride: tile.level_stride * size_of::<T>(),
        }
    }

    /// Puts the cursor at the start of a strip.
    pub fn start<T>(&self, tile: &RawArrays<T>, strip: Strip) {
        let level_stride = tile.level_stride * size_of::<T>();
        // The line in which the strip starts mostly belongs to the strip before too, so this is the next.
        self.offset.set(tile.offsets(strip.j, strip.i).0 * size_of::<T>() + CACHE_LINE - 1);
        self.length.set(self.stride - level_stride + strip.columns * size_of::<T>());
        self.end.set(self.length.get());
        self.top.set(0);
        self.array.set(0);
        self.next.set(self.next_run());
        // The first request in each page stalls while its address is translated. Made together, these stalls overlap.
        for offset in (0..self.height).step_by(level_stride.max(PAGE)).map(|above| above + self.offset.get()) {
            self.arrays[..self.count].iter().for_each(|array| prefetch(without_provenance::<u8>(array + offset)));
        }
    }

    /// Says that the next pack will probably end in column `(j, i)`.
    pub fn expect_pack<T>(&self, tile: &RawArrays<T>, j: usize, i: usize) {
        self.pack.set(tile.offsets(j, i).0 * size_of::<T>());
    }

    /// Asks for level `k` of that pack, which the next strip may have pushed out of the cache since the survey.
    #[inline(always)]
    pub fn fetch_pack(&self, k: usize) {
        let offset = self.pack.get() + k * self.level_stride;
        for array in &self.arrays[..Field::INPUTS.len()] {
            prefetch(without_provenance::<u8>(array + offset));
        }
    }

    /// Asks for as many more bytes as so many `vectors` have. Callers ask for about one in every 30 instructions, at
    /// which pace a storm's strip lasts until the next has arrived.
    #[inline(always)]
    pub fn advance<V>(&self, vectors: usize) {
        let mut next = self.next.get();
        for _ in 0..(vectors * size_of::<V>()).div_ceil(2 * CACHE_LINE) {
            if next == 0 {
                break;
            }
            prefetch(without_provenance::<u8>(next));
            prefetch(without_provenance::<u8>(next + CACHE_LINE));
            next += 2 * CACHE_LINE;
            if next >= self.end.get() {
                next = self.next_run();
            }
        }
        self.next.set(next);
    }

    /// Moves the cursor to the next run, and returns its address.
    #[inline(always)]
    fn next_run(&self) -> usize {
        let mut run = self.end.get() - self.length.get() + self.stride;
        if run >= self.top.get() {
            let Some(&array) = self.arrays[..self.count].get(self.array.get()) else { return 0 };
            self.array.set(self.array.get() + 1);
            run = array + self.offset.get();
            self.top.set(run + self.height);
        }
        self.end.set(run + self.length.get());
        run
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
