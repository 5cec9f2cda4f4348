//! Stepping a tile in the host's memory: in chunks, several under way at once so that the copies in
//! both directions and the kernels overlap, and so that any tile fits in a little device memory.
//!
//! A chunk reaches the caller's arrays only when it is complete and has no bad column. Any other
//! is left as it was, for the CPU to step with the same bits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use super::context::Context;
use super::driver::ContextGuard;
use super::packing::Packing;
use super::plan::Plan;
use super::slot::{Direct, Slot};
use crate::call::Call;
use crate::error::Error;
use crate::float::Float;
use crate::locks::{despite_panics, locked};
use crate::pool::Pool;

/// The bytes in a chunk that passes through a pinned buffer. Fewer would stay in the nearer caches, but
/// take more calls to the driver.
const STAGED_CHUNK: usize = 1536 << 10;
/// The bytes in a chunk of pinned arrays: many, since each array is a copy of its own.
const DIRECT_CHUNK: usize = 16 << 20;
/// The chunks of pinned arrays that are under way: one going up, one being stepped and one coming down.
const SLOTS: usize = 3;
/// The same for each thread that copies, which takes longer than all three.
const STAGED_SLOTS: usize = 2;

/// A part of a call, and the `(j, i)` at which it starts.
pub type Chunk<'a, T> = (Call<'a, T>, (usize, usize));

/// A tile, cut into whole rows if they are short enough, or else into pieces of rows.
struct Chunks<'a, T> {
    call: &'a Call<'a, T>,
    rows: usize,
    width: usize,
}

impl<'a, T: Float> Chunks<'a, T> {
    fn new(call: &'a Call<T>, bytes: usize) -> Self {
        const SAMPLE: usize = 1024;
        let tile = &call.tile;
        let columns = (bytes * SAMPLE / Packing::new(&tile.window(0, 0, 1, SAMPLE), 0).end).max(32);
        Self {
            call,
            rows: (columns / tile.width).clamp(1, tile.rows),
            width: tile.width.div_ceil(tile.width.div_ceil(columns)),
        }
    }

    fn get(&self, number: usize) -> Option<Chunk<'a, T>> {
        let tile = &self.call.tile;
        let in_a_row = tile.width.div_ceil(self.width);
        let (j, i) = (number / in_a_row * self.rows, number % in_a_row * self.width);
        let window = || tile.window(j, i, self.rows.min(tile.rows - j), self.width.min(tile.width - i));
        (j < tile.rows).then(|| (self.call.on(window()), (j, i)))
    }
}

/// The slots that are not in use: a set for each thread that has ever copied at once.
#[derive(Default)]
pub struct IdleSlots(Mutex<Vec<Vec<Slot>>>);

/// What the threads of one call share.
struct Pipeline<'a, T> {
    gpu: &'a Context,
    idle: &'a IdleSlots,
    chunks: Chunks<'a, T>,
    plan: Plan<'a>,
    direct: Direct,
    slots: usize,
    next: AtomicUsize,
    /// The chunks that were taken but not delivered.
    left_over: Mutex<Vec<usize>>,
    failure: OnceLock<Error>,
}

impl IdleSlots {
    /// Steps a tile in the host's memory, and hands the chunks that it left as they were to `finish`. An error is
    /// the GPU's first. It leaves the tile whole, unless chunks travel straight down.
    ///
    /// # Safety
    /// The tile's arrays must be valid, distinct and not otherwise in use, and pinned if they travel directly.
    pub unsafe fn step<T: Float>(
        &self,
        gpu: &Context,
        pool: &Pool,
        call: &Call<T>,
        direct: Direct,
        mut finish: impl FnMut(Chunk<T>),
    ) -> Result<(), Error> {
        let Ok(plan) = Plan::new(gpu, call) else {
            // The columns are too tall for this GPU.
            finish((*call, (0, 0)));
            return Ok(());
        };
        let (bytes, slots) = if direct.up { (DIRECT_CHUNK, SLOTS) } else { (STAGED_CHUNK, STAGED_SLOTS) };
        // Small tiles are cut too, so that their copies overlap.
        let chunks = Chunks::new(call, bytes.min((Packing::new(&call.tile, 0).end / SLOTS).max(STAGED_CHUNK / 3)));
        let largest = chunks.get(0).expect("the tile is not empty").0;
        let (next, left_over, failure) = Default::default();
        let pipeline = Pipeline { gpu, idle: self, chunks, plan, direct, slots, next, left_over, failure };

        // When the GPU does all the copying, one thread keeps it busy.
        let threads = if direct.down { 1 } else { call.tile.columns().div_ceil(largest.tile.columns()).div_ceil(2) };
        // SAFETY: the caller's promise; each chunk is handed out once.
        let work = || unsafe { pipeline.work(&largest) };
        pool.share(threads, work, &work);

        // No stream has work left on these chunks.
        let Pipeline { chunks, next, left_over, failure, .. } = pipeline;
        let left_over = despite_panics(left_over.into_inner());
        left_over.into_iter().chain(next.into_inner()..).map_while(|number| chunks.get(number)).for_each(finish);
        failure.into_inner().map_or(Ok(()), Err)
    }
}

impl<T: Float> Pipeline<'_, T> {
    /// One thread's share.
    ///
    /// # Safety
    /// As for [`IdleSlots::step`].
    unsafe fn work(&self, largest: &Call<T>) {
        let idle = || locked(&self.idle.0);
        let mut slots = idle().pop().unwrap_or_default();
        let mut under_way = [None; SLOTS];
        let result = ContextGuard::new(&*self.gpu.driver).and_then(|_guard| {
            // SAFETY: the caller's promise.
            let result = unsafe { self.circulate(&mut slots, &mut under_way, largest) };
            // Whatever happened, nothing may still be using the caller's arrays on return.
            slots.iter().map(|slot| slot.wait(self.gpu)).fold(result, Result::and)
        });
        match result {
            Ok(()) => idle().push(slots),
            Err(error) => {
                under_way.into_iter().flatten().for_each(|number| self.leave(number));
                let _ = self.failure.set(error);
            }
        }
    }

    /// Goes round the slots, delivering each one's chunk and giving it the next.
    ///
    /// # Safety
    /// As for [`IdleSlots::step`], and the slots must be waited for afterwards.
    unsafe fn circulate(
        &self,
        slots: &mut Vec<Slot>,
        under_way: &mut [Option<usize>; SLOTS],
        largest: &Call<T>,
    ) -> Result<(), Error> {
        let gpu = self.gpu;
        // All at once, so that no later call, in which this thread gets more chunks, has to allocate.
        while slots.len() < self.slots {
            slots.push(Slot::new(gpu)?);
        }
        slots.iter_mut().try_for_each(|slot| slot.reserve(gpu, largest))?;
        for n in (0..self.slots).cycle() {
            if let Some(number) = under_way[n] {
                let chunk = self.chunks.get(number).expect("it was sent").0.tile;
                slots[n].wait(gpu)?;
                under_way[n] = None;
                if slots[n].is_good(&chunk) {
                    // SAFETY: the caller's promise.
                    unsafe { slots[n].deliver(gpu, &chunk, self.direct)? };
                } else {
                    self.leave(number);
                }
            }
            let number =
                if self.failure.get().is_some() { None } else { Some(self.next.fetch_add(1, Ordering::Relaxed)) };
            let Some((chunk, _)) = number.and_then(|number| self.chunks.get(number)) else {
                if under_way.iter().all(Option::is_none) {
                    break;
                }
                continue;
            };
            under_way[n] = number;
            // SAFETY: the caller's promise, and the slot was reserved.
            unsafe { slots[n].send(gpu, &chunk, &self.plan, self.direct)? };
        }
        Ok(())
    }

    /// Leaves a chunk to the CPU.
    fn leave(&self, number: usize) {
        locked(&self.left_over).push(number);
    }
}
