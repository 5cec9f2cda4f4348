//! Telling the host about a bad column.

use wsm5_physics::{Column, Fault, Field, Species};

use super::block::Block;
use super::board::Stored;
use super::mode::Mode;
use super::thread;
use crate::launch::Status;

impl<R: Stored, S: Species, M: Mode> Block<'_, R, S, M> {
    /// Waits for the block, then reports the columns that any thread found `bad` and stops writing them.
    ///
    /// # Safety
    /// The whole block must call it at once, and the launch's status be valid.
    #[inline(always)]
    pub unsafe fn refuse(&mut self, bad: bool, too_thin: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.pool(bad, too_thin) {
                if self.column.writable && self.warp == 0 && self.leads_column() {
                    self.report(too_thin);
                }
                self.column.writable = false;
            }
        }
    }

    /// Counts this column, and reports its fault. None of this runs on good input.
    ///
    /// # Safety
    /// The launch's status must be valid.
    #[inline(always)]
    unsafe fn report(&self, too_thin: bool) {
        let (column, launch) = (&self.column, self.column.launch);
        let Fault { input, level, value } = Fault::find(
            column.levels(),
            #[inline(always)]
            |field, k| column.field(field, k).filter(|_| !too_thin || field == Field::Delz),
        );
        let fault = Fault { input, level, value: value.to_f64() };
        let words = Status::encode(fault, column.place().number, launch.tile.width as u32);
        // SAFETY: the caller's promise.
        unsafe {
            thread::atomic_add(&raw mut (*launch.status).count, 1);
            // Steps on one stream run in turn, so only this one's threads can be here now. Graphs that are replayed
            // side by side share a status, and either's fault may then be the one that is named.
            let first_step = &raw mut (*launch.status).step;
            if first_step.read_volatile() == 0 {
                first_step.write_volatile(launch.number);
            } else if first_step.read_volatile() != launch.number {
                return;
            }
            for (n, word) in words.into_iter().enumerate() {
                thread::atomic_max(&raw mut (*launch.status).first[n], word);
            }
        }
    }
}
