//! The list of a block's cells that may change, so that no thread idles in clear air beside a cloud. Warps take it in
//! *batches* of 32 cells. It is sorted by [`Kind`], so that most batches can skip what only the other kinds need.

use wsm5_physics::{Column, Species};

use crate::block::ThreadBlock;
use crate::layout::{Counters, KINDS, LANES, Slots};
use crate::mode::Mode;
use crate::shared::{SharedPtr, ThreadReal};
use crate::thread;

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

/// Where each kind ends in the complete list.
pub struct List([u32; KINDS]);

impl List {
    #[inline(always)]
    pub fn batches(&self) -> u32 {
        (self.0[KINDS - 1] + LANES - 1) >> LANES.ilog2()
    }
}

/// The schedule puts a barrier between filling the list and reading it.
impl<R: ThreadReal, S: Species, M: Mode> ThreadBlock<'_, R, S, M> {
    /// Where the number of the `n`th cell of a kind is kept. Each cell's slot has room for two such numbers, which
    /// makes two arrays, and two kinds fill each array from its two ends.
    #[inline(always)]
    fn place(&self, kind: u32, n: u32) -> SharedPtr<u16> {
        let n = if kind & 1 == 1 { ((self.column.levels() as u32) << self.column.shift()) - 1 - n } else { n };
        SharedPtr::new(self.column.slot_offset(n, Slots::LIST), kind / 2)
    }

    /// Lists each thread's cell.
    ///
    /// # Safety
    /// The whole warp must call it at once.
    #[inline(always)]
    pub unsafe fn list(&self, kind: Kind, cell: u32) {
        // SAFETY: the caller's promise.
        let (alike, lane) = (unsafe { thread::lanes_with(kind as u32) }, thread::lane());
        let (last, mut first) = (31 - alike.leading_zeros(), 0);
        if lane == last && kind != Kind::Clear {
            first = Counters::listed(kind as u32).fetch_add(alike.count_ones());
        }
        // SAFETY: the caller's promise.
        let n = unsafe { thread::from_lane(last, first) } + (alike & !(u32::MAX << lane)).count_ones();
        if kind != Kind::Clear {
            self.place(kind as u32, n).set(cell as u16);
        }
    }

    /// # Safety
    /// The whole warp must call it at once.
    #[inline(always)]
    pub unsafe fn listed(&self) -> List {
        let (mut ends, mut sum) = ([0; KINDS], 0);
        for (kind, end) in (0..).zip(&mut ends) {
            sum += Counters::listed(kind).get();
            *end = sum;
        }
        // SAFETY: the caller's promise. It is taken from lane 0, so that the compiler knows it to be uniform.
        ends[KINDS - 1] = unsafe { thread::from_lane(0, sum) };
        List(ends)
    }

    /// Each warp starts with the batch of its own number. Since batches differ in cost, the rest go to whichever warp
    /// is free first.
    ///
    /// # Safety
    /// The whole warp must call it at once.
    #[inline(always)]
    pub unsafe fn next_batch(&self) -> u32 {
        let taken = if thread::lane() == 0 { Counters::taken().fetch_add(1) } else { 0 };
        // SAFETY: the caller's promise.
        thread::warps() + unsafe { thread::from_lane(0, taken) }
    }

    /// This thread's cell in a batch, unless the list ends before it.
    #[inline(always)]
    pub fn entry(&self, List(ends): &List, batch: u32) -> Option<u32> {
        let n = batch * LANES + thread::lane();
        let (mut kind, mut start) = (0, 0);
        for (next, &end) in (1..).zip(&ends[..KINDS - 1]) {
            if n >= end {
                (kind, start) = (next, end);
            }
        }
        if n < ends[KINDS - 1] { Some(self.place(kind, n - start).get().into()) } else { None }
    }
}
