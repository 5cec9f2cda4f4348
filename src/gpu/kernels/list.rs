//! The list of a block's cells that may change, so that no thread idles in clear air beside a cloud.
//! It is sorted by [`Kind`], so that most warps can skip what only the other kinds need.

use crate::column::LIST_SLOT;
use crate::launch::{KINDS, LANES};
use crate::mode::Mode;
use crate::schedule::Block;
use crate::thread::{self, Stored};

/// A guess at the work that a cell needs, the most first. No result depends on it.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Cold, and near rain.
    Mixed,
    Warm,
    /// Cold, and far from rain.
    Icy,
    /// Dry air with only traces in it and above it.
    Faint,
    /// Not listed.
    Clear,
}

/// The list when it is complete: where each kind ends.
pub struct List([u32; KINDS]);

impl List {
    /// The number of warps' worth in it.
    #[inline(always)]
    pub fn groups(&self) -> u32 {
        self.0[KINDS - 1].div_ceil(LANES as u32)
    }
}

/// The schedule puts a barrier between filling the list and reading it.
impl<R: Stored, M: Mode> Block<'_, R, M> {
    /// Where the `n`th cell of a kind is kept. The words of one profile have room for every cell in each
    /// of their halves, and two kinds fill each half from either end.
    #[inline(always)]
    fn place(&self, kind: u32, n: u32) -> u32 {
        let n = if kind & 1 == 1 { self.launch.tile.levels as u32 * LANES as u32 - 1 - n } else { n } as usize;
        self.column.fall_offset(LIST_SLOT, n / LANES, n % LANES) + (kind & 2)
    }

    /// Lists each thread's cell at level `k`. The whole warp must ask at once.
    #[inline(always)]
    pub fn list(&self, kind: Kind, k: usize) {
        let (alike, lane) = (thread::lanes_with(kind as u32), thread::lane());
        let (last, mut first) = ((31 - alike.leading_zeros()) as usize, 0);
        if lane == last && kind != Kind::Clear {
            first = self.shared.count(kind as usize).fetch_add(alike.count_ones());
        }
        let n = thread::from_lane(last, first) + (alike & !(u32::MAX << lane)).count_ones();
        if kind != Kind::Clear {
            // SAFETY: no cell is listed twice.
            unsafe { self.column.write_fall(self.place(kind as u32, n), (k * LANES + lane) as u16) };
        }
    }

    #[inline(always)]
    pub fn listed(&self) -> List {
        let (mut ends, mut end) = ([0; KINDS], 0);
        for kind in 0..KINDS {
            end += self.shared.count(kind).get();
            ends[kind] = end;
        }
        // Taken from lane 0, so that the compiler knows it to be uniform.
        ends[KINDS - 1] = thread::from_lane(0, end);
        List(ends)
    }

    /// The level and the lane of this thread's cell in a group, and whether it is its own. Past the end of
    /// the list, threads shadow the last.
    #[inline(always)]
    pub fn entry(&self, List(ends): &List, group: usize) -> (usize, usize, bool) {
        let wanted = (group * LANES + thread::lane()) as u32;
        let n = wanted.min(ends[KINDS - 1] - 1);
        let (mut kind, mut start) = (0, 0);
        for &end in &ends[..KINDS - 1] {
            if n >= end {
                (kind, start) = (kind + 1, end);
            }
        }
        // SAFETY: the kind has so many cells.
        let cell = usize::from(unsafe { self.column.read_fall::<u16>(self.place(kind, n - start)) });
        (cell / LANES, cell % LANES, n == wanted)
    }

    #[inline(always)]
    pub fn empty_the_list(&self) {
        if self.warp == 0 && thread::lane() < KINDS {
            self.shared.count(thread::lane()).set(0);
        }
    }
}
