//! One thread's view of its block: which cells are its own, and what the survey found out about them.

use wsm5_physics::number::Level;
use wsm5_physics::{Coefficients, Column, Species, Water};

use super::board::{Spot, Stored};
use super::column::DeviceColumn;
use super::mode::Mode;
use super::thread::{self, ballot};
use crate::launch::{Board, LANES, Launch, WARPS};

// Facts about a cell, besides `corrects` and `holds`.

/// It may change even if nothing falls into it.
pub const ACTIVE: u32 = 1;
/// It is above the melting point.
pub const WARM: u32 = 2;
/// It is surely below saturation.
pub const DRY: u32 = 4;
/// It has more than a trace of condensate.
pub const LADEN: u32 = 8;

/// The fact that the distance of a fall needs correcting.
#[inline(always)]
pub const fn corrects(lead: Water) -> u32 {
    16 << lead.among_falling()
}

/// The fact that a fall has something to move. It is kept only for whole rows.
#[inline(always)]
pub const fn holds(lead: Water) -> u32 {
    256 << lead.among_falling()
}

pub struct Block<'a, R: Stored, S, M> {
    pub column: DeviceColumn<'a, R, S, M>,
    pub c: &'a Coefficients<R>,
    pub warp: u32,
}

impl<'a, R: Stored, S: Species, M: Mode> Block<'a, R, S, M> {
    /// # Safety
    /// As for [`DeviceColumn::new`], and the whole warp must ask at once.
    #[inline(always)]
    pub unsafe fn new(launch: &'a Launch<R::Element, R>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self { column: DeviceColumn::new(launch), c: &launch.coefficients, warp: thread::warp() } }
    }

    #[inline(always)]
    pub fn falls_upwind(&self) -> bool {
        S::edition(self.c.edition).falls_upwind()
    }

    /// The rows that hold the lowest `levels`.
    #[inline(always)]
    pub fn rows(&self, levels: Level) -> u32 {
        if M::NARROW { ((levels as u32) << self.column.shift()).div_ceil(LANES) } else { levels as u32 }
    }

    /// The level of this thread's cell in a row. In the last row it may be above the top.
    #[inline(always)]
    pub fn level(&self, row: u32) -> Level {
        (if M::NARROW { (row * LANES + thread::lane()) >> self.column.shift() } else { row }) as Level
    }

    /// Whether this is the one thread of its warp that does what a column needs once.
    #[inline(always)]
    pub fn leads_column(&self) -> bool {
        !M::NARROW || thread::lane() < self.column.neighbours()
    }

    /// Whether it is the one that keeps its column's surface. That is in the last warp, which has the fewest cells.
    #[inline(always)]
    pub fn keeps_surface(&self) -> bool {
        self.warp == WARPS - 1 && self.leads_column()
    }

    /// The facts about one of the block's cells.
    #[inline(always)]
    pub fn facts(&self, cell: u32) -> u32 {
        Spot::<u8>::new(self.column.launch.shape.cell_facts, cell).get().into()
    }

    /// Notes the facts about each thread's cell in a row, and those that hold anywhere in it.
    ///
    /// # Safety
    /// The whole warp must call it at once.
    #[inline(always)]
    pub unsafe fn note(&self, row: u32, facts: u32) {
        // SAFETY: the caller's promise.
        let anywhere = |fact: u32| if unsafe { ballot(facts & fact != 0) } != 0 { fact } else { 0 };
        let mut of_the_row = anywhere(ACTIVE) | if self.falls_upwind() { anywhere(WARM) } else { 0 };
        each!(S::FALL_GROUPS, |group| of_the_row |= anywhere(holds(group.lead)));
        let shape = &self.column.launch.shape;
        Spot::new(shape.cell_facts, row * LANES + thread::lane()).set(facts as u8);
        Spot::new(shape.row_facts, row).set(of_the_row as u16);
    }

    /// The number of levels up to the highest row that has any of the `wanted` facts. So it is 0 if none has.
    ///
    /// # Safety
    /// As for [`Block::note`].
    #[inline(always)]
    pub unsafe fn height(&self, wanted: u32) -> Level {
        let (rows, mut first, mut height) = (self.rows(self.column.levels()), 0, 0);
        while first < rows {
            let facts = Spot::<u16>::new(self.column.launch.shape.row_facts, (first + thread::lane()).min(rows - 1));
            // SAFETY: the caller's promise.
            let found = unsafe { ballot(u32::from(facts.get()) & wanted != 0) };
            if found != 0 {
                height = first + found.ilog2() + 1;
            }
            first += LANES;
        }
        ((height << (LANES.ilog2() - self.column.shift())) as Level).min(self.column.levels())
    }

    /// Waits for the block, and says whether any thread has found this thread's column `bad`.
    ///
    /// # Safety
    /// The whole block must call it at once.
    #[inline(always)]
    pub unsafe fn pool(&self, bad: bool, too_thin: bool) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            Board::<R>::bad(too_thin, self.warp).set(ballot(bad));
            thread::barrier();
            if ballot(Board::<R>::bad(too_thin, thread::lane().min(WARPS - 1)).get() != 0) == 0 {
                return false;
            }
            let lanes = (0..WARPS).fold(0, |lanes, warp| lanes | Board::<R>::bad(too_thin, warp).get());
            lanes & thread::lanes_with(self.column.index) != 0
        }
    }
}
