//! The CPU path: neighbouring columns in the lanes of vectors, and strips of rows on threads.
//!
//! A thread [surveys](survey) a [strip](strips) in memory order, which checks it and finds its cloudy columns. Those
//! are gathered into [packs](pack) of one vector's width, and copied to [scratch] memory. There each minor step takes a
//! pack through [sedimentation], and then its active cells through a [queue]. What has changed is copied back.
//! [`worker`] has that sequence, and `wsm5_physics::plain` the same step without any of these optimisations.

#[macro_use]
mod features;

mod by_column;
mod coefficients;
mod dispatch;
mod extents;
mod faults;
mod heights;
mod outputs;
mod pack;
mod prefetch;
mod queue;
mod scalar;
mod scratch;
mod sedimentation;
mod strips;
mod survey;
mod worker;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

pub use dispatch::Simd;
use faults::Faults;
pub use prefetch::{CACHE_LINE, lead, prefetch, prefetch_near};
use scratch::Memory;
use strips::Strips;

use crate::call::Call;
use crate::error::{BadColumns, Error};
use crate::float::Float;
use crate::locks::{despite_panics, locked};
use crate::pool::Pool;

/// A thread is not worth waking for fewer cells than this.
const CELLS_FOR_A_THREAD: usize = 10_000;

/// The threads and the scratch memory of a handle.
pub struct Cpu {
    simd: Simd,
    pub pool: Pool,
    /// One for each thread that has ever computed at once.
    idle_memory: Mutex<Vec<Memory>>,
}

impl Cpu {
    pub fn new(simd: Simd, threads: usize) -> Result<Self, Error> {
        if !simd.is_available() {
            return Err(Error::Argument(format!("this processor lacks {simd}; its best is {}", Simd::best())));
        }
        Ok(Self { simd, pool: Pool::new(threads)?, idle_memory: Mutex::new(Vec::with_capacity(threads)) })
    }

    /// Runs `work` on up to `most` threads, as [`Pool::share`] does.
    pub fn on_threads(&self, most: usize, work: impl Fn() + Sync) {
        self.pool.share(most, &work, &work);
    }

    /// Runs `work`, which must be inlined, so that the compiler may vectorise its loops.
    #[inline(always)]
    pub fn vectorised<T>(&self, work: impl FnOnce() -> T) -> T {
        // SAFETY: `new` has checked that the processor has the instruction set.
        unsafe { self.simd.enabled(work) }
    }

    /// [Finds](heights::find) how many levels of each column need a step.
    ///
    /// # Safety
    /// The tile's inputs must be readable.
    pub unsafe fn find_heights<T: Float>(&self, call: &Call<T>, heights: &mut [usize]) {
        // SAFETY: the caller's promise, and `new` has checked the instruction set.
        unsafe { heights::find(self.simd, call, heights) }
    }

    /// Takes one thread's scratch for a call, after which stepping it or a part of it cannot fail.
    pub fn ready<T>(&self, call: &Call<T>) -> Result<Ready<'_>, Error> {
        let mut ready = Ready { cpu: self, memory: self.idle_memory().pop().unwrap_or_default() };
        ready.memory.reserve(&call.tile).map_err(|_| Error::Memory)?;
        Ok(ready)
    }

    fn idle_memory(&self) -> MutexGuard<'_, Vec<Memory>> {
        locked(&self.idle_memory)
    }
}

/// A thread that has its scratch.
pub struct Ready<'a> {
    cpu: &'a Cpu,
    memory: Memory,
}

impl Ready<'_> {
    /// Steps the tile that it was made for, or a window of it. Other threads help if they get scratch too.
    ///
    /// # Safety
    /// The tile's arrays must be valid, distinct and not otherwise in use.
    pub unsafe fn step<T: Float>(&mut self, call: &Call<T>) -> Option<BadColumns> {
        let cpu = self.cpu;
        // Neighbouring strips share cache lines, so a thread takes a whole row if there are rows enough.
        let batch = if call.tile.rows >= 4 * cpu.pool.threads() { Strips::new(&call.tile).in_a_row } else { 1 };
        let (next_strip, faults) = (AtomicUsize::new(0), Mutex::new(Faults::default()));
        let work_here = |memory: &mut Memory| {
            let mut own = 0usize;
            let mut strips = || {
                if own.is_multiple_of(batch) {
                    own = next_strip.fetch_add(batch, Ordering::Relaxed);
                }
                own += 1;
                own - 1
            };
            // SAFETY: the caller's promise; `new` checked the instruction set; each strip is handed out once.
            let found = unsafe { cpu.simd.work(call, memory, &mut strips) };
            locked(&faults).merge(found);
        };
        let work = |memory: &mut Memory| with_enough_stack(|| work_here(memory));
        let help = || _ = cpu.ready(call).map(|mut ready| work(&mut ready.memory));
        cpu.pool.share(call.tile.columns() * call.tile.levels / CELLS_FOR_A_THREAD, || work(&mut self.memory), &help);
        // SAFETY: the caller's promise, and all threads are done.
        unsafe { despite_panics(faults.into_inner()).report(&call.tile) }
    }
}

/// Without optimization the inlined physics needs more stack than a Rust thread has, so it then gets a thread of its own.
fn with_enough_stack(work: impl FnOnce() + Send) {
    if cfg!(unoptimized) {
        let thread = std::thread::Builder::new().stack_size(64 << 20);
        std::thread::scope(|scope| drop(thread.spawn_scoped(scope, work).expect("a thread can be started")));
    } else {
        work();
    }
}

impl Drop for Ready<'_> {
    fn drop(&mut self) {
        let mut idle = self.cpu.idle_memory();
        if idle.try_reserve(1).is_ok() {
            idle.push(std::mem::take(&mut self.memory));
        }
    }
}
