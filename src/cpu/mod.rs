//! The CPU path: neighbouring columns in the lanes of vectors, and strips of rows on threads.
//!
//! A thread [surveys](survey) a strip in memory order, which checks it and finds its cloudy columns.
//! Those are packed into [blocks](block), across rows if need be, copied to scratch, stepped there,
//! and copied back. Clear columns are only ever read.

mod ahead;
mod arithmetic;
mod block;
mod cells;
mod dispatch;
mod falls;
mod faults;
#[cfg(target_arch = "x86_64")]
mod packed;
mod scratch;
mod survey;
mod worker;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::ThreadPool;

pub use arithmetic::with_default_arithmetic;
pub use dispatch::{Float, Simd};
use faults::Faults;
use scratch::Memory;
use survey::Strips;

use crate::error::{BadColumns, Error};
use crate::layout::RawTile;
use crate::number::Real;
use crate::scheme::{Coefficients, Constants, Edition};

/// One step of one tile.
#[derive(Clone, Copy)]
pub struct Call<T> {
    pub tile: RawTile<T>,
    pub constants: Constants,
    pub edition: Edition,
    pub conserve: bool,
    /// s.
    pub dt: f64,
}

impl<T> Call<T> {
    #[inline(always)]
    pub fn coefficients<R: Real>(&self) -> Coefficients<R> {
        Coefficients::new(&self.constants, self.edition, self.conserve, self.dt)
    }
}

// SAFETY: the pointers are only followed by `unsafe` code, in which threads own disjoint columns.
unsafe impl<T> Sync for Call<T> {}

/// A thread is not worth waking for fewer cells than this.
const CELLS_FOR_A_THREAD: usize = 10_000;

/// The threads and the scratch memory of a handle.
pub struct Cpu {
    pub simd: Simd,
    /// `None` if the caller's thread computes alone.
    pool: Option<ThreadPool>,
    /// One for each thread that has ever computed at once.
    idle_memory: Mutex<Vec<[Memory; 2]>>,
}

impl Cpu {
    pub fn new(simd: Simd, threads: usize) -> Result<Self, Error> {
        if !simd.is_available() {
            return Err(Error::Argument(format!("this processor lacks {simd}; its best is {}", Simd::best())));
        }
        let builder = || rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|n| format!("wsm5-{n}"));
        let pool = (threads > 1).then(|| builder().build()).transpose();
        let pool = pool.map_err(|cause| Error::Argument(format!("cannot start {threads} threads: {cause}")))?;
        Ok(Self { simd, pool, idle_memory: Mutex::default() })
    }

    fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, ThreadPool::current_num_threads)
    }

    /// Runs `work` on each thread, but on no more than `most`. Alone, it runs on the caller's.
    pub fn on_threads(&self, most: usize, work: impl Fn() + Sync) {
        /// Joins keep their jobs on the stack, where a scope would allocate each.
        fn fork(threads: usize, work: &(dyn Fn() + Sync)) {
            if threads > 1 {
                rayon::join(|| fork(threads / 2, work), || fork(threads - threads / 2, work));
            } else {
                with_default_arithmetic(work);
            }
        }
        match &self.pool {
            Some(pool) if most > 1 => pool.install(|| fork(most.min(self.threads()), &work)),
            _ => work(),
        }
    }

    /// Steps a tile.
    ///
    /// # Safety
    /// The tile's arrays must be valid, distinct and not otherwise in use, and its sizes within the limits.
    pub unsafe fn step<T: Float>(&self, call: &Call<T>) -> Option<BadColumns> {
        // Neighbouring strips share cache lines, so a thread takes a whole row if there are rows enough.
        let batch = if call.tile.rows >= 4 * self.threads() { Strips::new(&call.tile).in_a_row } else { 1 };
        let next_strip = AtomicUsize::new(0);
        let faults = Mutex::new(Faults::default());
        let idle = || self.idle_memory.lock().unwrap_or_else(PoisonError::into_inner);
        self.on_threads(call.tile.columns() * call.tile.levels / CELLS_FOR_A_THREAD, || {
            let (mut memory, mut own) = (idle().pop().unwrap_or_default(), 0usize);
            let mut strips = || {
                if own.is_multiple_of(batch) {
                    own = next_strip.fetch_add(batch, Ordering::Relaxed);
                }
                own += 1;
                own - 1
            };
            // SAFETY: the caller's promise; `new` checked the instruction set; each strip is handed out once.
            let found = unsafe { T::work(self.simd, call, &mut memory, &mut strips) };
            idle().push(memory);
            faults.lock().unwrap_or_else(PoisonError::into_inner).merge(found);
        });
        // SAFETY: the caller's promise, and all threads are done.
        unsafe { faults.into_inner().unwrap_or_else(PoisonError::into_inner).report(&call.tile) }
    }
}
