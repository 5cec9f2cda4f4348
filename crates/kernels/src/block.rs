//! One thread's view of its block, and of how the block's cells are shared out.

use wsm5_physics::Species;
use wsm5_physics::number::Level;

use crate::column::DeviceColumn;
use crate::launch::Launch;
use crate::layout::LANES;
use crate::mode::Mode;
use crate::shared::{SharedPtr, ThreadReal};
use crate::thread;

/// Runs `$body` for this warp's share of the rows that hold the lowest `$levels`. `$k` is the level of the thread's
/// cell. The whole warp runs it, so in the last row of a narrow block `$k` may be `$levels` or more.
macro_rules! for_each_row {
    ($block:ident, $levels:expr, |$k:ident| $body:expr) => {
        let (mut row, rows) = ($block.warp, $block.rows($levels));
        while row < rows {
            let $k = $block.level(row);
            $body;
            row += crate::thread::warps();
        }
    };
}

pub struct ThreadBlock<'a, R: ThreadReal, S, M> {
    /// This thread's column.
    pub column: DeviceColumn<'a, R, S, M>,
    /// The number of this thread's warp.
    pub warp: u32,
}

impl<'a, R: ThreadReal, S: Species, M: Mode> ThreadBlock<'a, R, S, M> {
    /// # Safety
    /// As for [`DeviceColumn::new`], and the whole warp must call it at once.
    #[inline(always)]
    pub unsafe fn new(launch: &'a Launch<R::Element, R>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self { column: DeviceColumn::new(launch), warp: thread::warp() } }
    }

    #[inline(always)]
    pub fn falls_upwind(&self) -> bool {
        self.column.launch.coefficients.edition.falls_upwind()
    }

    /// The number of rows that hold the lowest `levels`.
    #[inline(always)]
    pub fn rows(&self, levels: Level) -> u32 {
        if M::NARROW { (((levels as u32) << self.column.shift()) + LANES - 1) >> LANES.ilog2() } else { levels as u32 }
    }

    /// The level of this thread's cell in a row.
    #[inline(always)]
    pub fn level(&self, row: u32) -> Level {
        (if M::NARROW { (row * LANES + thread::lane()) >> self.column.shift() } else { row }) as Level
    }

    /// Whether the level that `for_each_row!` gives is one of the lowest `levels`, which it was asked for.
    #[inline(always)]
    pub fn is_below(&self, k: Level, levels: Level) -> bool {
        !M::NARROW || k < levels
    }

    /// Whether this is its column's first thread in the warp, which does the work that a column needs only once.
    #[inline(always)]
    pub fn leads_column(&self) -> bool {
        !M::NARROW || thread::lane() < self.column.block_width()
    }

    /// Whether this is the last warp, which has the fewest rows and so takes the odd jobs.
    #[inline(always)]
    pub fn is_last_warp(&self) -> bool {
        self.warp == thread::warps() - 1
    }

    /// Whether this is the one thread of the block that does its column's odd jobs.
    #[inline(always)]
    pub fn keeps_column(&self) -> bool {
        self.is_last_warp() && self.leads_column()
    }

    /// The flags of one of the block's cells.
    #[inline(always)]
    pub fn flags(&self, cell: u32) -> SharedPtr<u8> {
        SharedPtr::new(self.column.launch.layout.flags, cell)
    }
}
