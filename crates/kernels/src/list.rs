//! The list of a block's cells that may change, so that no thread idles in clear air beside a cloud.
//! It is sorted by [`Kind`], so that most warps can skip what only the other kinds need.

use wsm5_physics::{Column, Species};

use super::block::Block;
use super::board::{Spot, Stored};
use super::column::DeviceColumn;
use super::mode::Mode;
use super::thread;
use crate::launch::{Board, KINDS, LANES, Slots};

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
        self.0[KINDS - 1].div_ceil(LANES)
    }
}

/// The schedule puts a barrier between filling the list and reading it.
impl<R: Stored, S: Species, M: Mode> Block<'_, R, S, M> {
    /// Where the `n`th cell of a kind is kept. The words of one slot have room for every cell in each
    /// of their halves, and two kinds fill each half from either end.
    #[inline(always)]
    fn place(&self, kind: u32, n: u32) -> Spot<u16> {
        let n = if kind & 1 == 1 { ((self.column.levels() as u32) << self.column.shift()) - 1 - n } else { n };
        Spot::new(DeviceColumn::<R, S, M>::slot(n, Slots::<S>::LIST), kind / 2)
    }

    /// Lists each thread's cell in a row.
    ///
    /// # Safety
    /// The whole warp must call it at once.
    #[inline(always)]
    pub unsafe fn list(&self, kind: Kind, row: u32) {
        // SAFETY: the caller's promise.
        let (alike, lane) = (unsafe { thread::lanes_with(kind as u32) }, thread::lane());
        let (last, mut first) = (31 - alike.leading_zeros(), 0);
        if lane == last && kind != Kind::Clear {
            first = Board::<R>::count(kind as u32).fetch_add(alike.count_ones());
        }
        // SAFETY: the caller's promise.
        let n = unsafe { thread::from_lane(last, first) } + (alike & !(u32::MAX << lane)).count_ones();
        if kind != Kind::Clear {
            self.place(kind as u32, n).set((row * LANES + lane) as u16);
        }
    }

    /// # Safety
    /// As for [`Block::list`].
    #[inline(always)]
    pub unsafe fn listed(&self) -> List {
        let (mut ends, mut sum) = ([0; KINDS], 0);
        for (kind, end) in (0..).zip(&mut ends) {
            sum += Board::<R>::count(kind).get();
            *end = sum;
        }
        // SAFETY: the caller's promise. It is taken from lane 0, so that the compiler knows it to be uniform.
        ends[KINDS - 1] = unsafe { thread::from_lane(0, sum) };
        List(ends)
    }

    /// This thread's cell in a group, and whether it is its own. Past the end of the list, it is the last.
    #[inline(always)]
    pub fn entry(&self, List(ends): &List, group: u32) -> (u32, bool) {
        let wanted = group * LANES + thread::lane();
        let n = wanted.min(ends[KINDS - 1] - 1);
        let (mut kind, mut start) = (0, 0);
        for &end in &ends[..KINDS - 1] {
            if n >= end {
                (kind, start) = (kind + 1, end);
            }
        }
        (self.place(kind, n - start).get().into(), n == wanted)
    }

    #[inline(always)]
    pub fn empty_the_list(&self) {
        if self.warp == 0 && thread::lane() < KINDS as u32 {
            Board::<R>::count(thread::lane()).set(0);
        }
    }
}
