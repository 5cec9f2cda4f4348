//! Telling the host about a bad column.

use wsm5_physics::{Column, Fault, Field, Species};

use crate::block::ThreadBlock;
use crate::launch::{Cause, Launch, Status};
use crate::layout::Counters;
use crate::mode::Mode;
use crate::shared::ThreadReal;
use crate::thread;

impl<R: ThreadReal, S: Species, M: Mode> ThreadBlock<'_, R, S, M> {
    /// Notes that this thread's column is bad. The fault is in its input or, with `too_thin`, that upwind sedimentation
    /// would need too many sub-steps.
    #[inline(always)]
    pub fn note_bad_column(&self, too_thin: bool) {
        Counters::bad(too_thin).fetch_or(1 << self.column.index);
    }

    /// Waits for the block, then reports the columns that any thread has so noted and stops writing them.
    ///
    /// # Safety
    /// The whole block must call it at once, and the launch's status be valid.
    #[inline(always)]
    pub unsafe fn refuse_bad_columns(&mut self, too_thin: bool) {
        // SAFETY: the caller's promise.
        unsafe { thread::barrier() };
        let columns = Counters::bad(too_thin).get();
        if columns != 0 {
            let bad = self.column.writable && columns >> self.column.index & 1 != 0;
            if bad && self.keeps_column() {
                // SAFETY: the caller's promise.
                unsafe { self.column.launch.report(self.find_fault(too_thin), self.column.position().number) };
            }
            self.column.writable &= !bad;
        }
    }

    #[inline(always)]
    fn find_fault(&self, too_thin: bool) -> Cause {
        let Fault { input, level, value } = Fault::find(
            self.column.levels(),
            #[inline(always)]
            |field, k| self.column.field(field, k).filter(|_| !too_thin || field == Field::Delz),
        );
        Cause::Input(Fault { input, level, value: value.to_f64() })
    }
}

impl<T, R> Launch<T, R> {
    /// Counts a bad column, and records its fault if it is the first.
    ///
    /// # Safety
    /// The status must be valid.
    #[inline(always)]
    pub(crate) unsafe fn report(&self, cause: Cause, column: u32) {
        let words = Status::encode(cause, column, self.tile.width as u32);
        // SAFETY: the caller's promise.
        unsafe {
            thread::atomic_add(&raw mut (*self.status).count, 1);
            // Steps on one stream run in turn, so only this one's threads can be here now. Graphs that are replayed
            // side by side share a status, and either's fault may then be the one that is named.
            let first_step = &raw mut (*self.status).step;
            if first_step.read_volatile() == 0 {
                first_step.write_volatile(self.number);
            } else if first_step.read_volatile() != self.number {
                return;
            }
            for (n, word) in words.into_iter().enumerate() {
                thread::atomic_max(&raw mut (*self.status).first[n], word);
            }
        }
    }
}
