//! Stepping a tile in the host's memory: in chunks, several under way at once so that the copies in
//! both directions and the kernels overlap, and so that any tile fits in a little device memory.
//!
//! A chunk reaches the caller's arrays only when it is complete and has no bad column. Any other
//! is left as it was, for the CPU to step with the same bits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::Gpu;
use super::driver::Entered;
use super::packing::Packing;
use super::pins::cover;
use super::plan::{Plan, argument};
use super::slot::{Direct, Slot};
use crate::Float;
use crate::cpu::{Call, Cpu};
use crate::error::{BadColumns, Error};

/// The bytes in a chunk that passes through a pinned buffer. Fewer would stay in the nearer caches, but
/// take more calls to the driver.
const STAGED_CHUNK: usize = 1536 << 10;
/// The bytes in a chunk of pinned arrays: many, since each array is a copy of its own.
const DIRECT_CHUNK: usize = 16 << 20;
/// The chunks of pinned arrays that are under way: one going up, one being stepped and one coming down.
const SLOTS: usize = 3;
/// The same for each thread that copies, which takes longer than all three.
const STAGED_SLOTS: usize = 2;

/// A tile, cut into whole rows if they are short enough, or else into pieces of rows.
struct Chunks<'a, T> {
    call: &'a Call<T>,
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

    /// A chunk, and the `(j, i)` at which it starts.
    fn get(&self, number: usize) -> Option<(Call<T>, (usize, usize))> {
        let tile = &self.call.tile;
        let in_a_row = tile.width.div_ceil(self.width);
        let (j, i) = (number / in_a_row * self.rows, number % in_a_row * self.width);
        let window = || tile.window(j, i, self.rows.min(tile.rows - j), self.width.min(tile.width - i));
        (j < tile.rows).then(|| (Call { tile: window(), ..*self.call }, (j, i)))
    }
}

/// How a step on the GPU ended.
pub struct Outcome {
    pub bad: Option<BadColumns>,
    /// The GPU's first error. The CPU did what was left, unless the chunks travelled straight down.
    pub failure: Option<Error>,
}

/// What the threads of one call share.
struct Pipeline<'a, T> {
    gpu: &'a Gpu,
    chunks: Chunks<'a, T>,
    plan: Plan,
    direct: Direct,
    slots: usize,
    next: AtomicUsize,
    /// The chunks that were taken but not delivered.
    left_over: Mutex<Vec<usize>>,
    failure: OnceLock<Error>,
}

impl Gpu {
    /// Steps a tile in the host's memory. With `may_spoil`, results are copied straight into pinned
    /// arrays, which is faster but cannot be redone if the GPU fails in the middle of it.
    ///
    /// # Safety
    /// As for [`Cpu::step`].
    pub unsafe fn step<T: Float>(&self, cpu: &Cpu, call: &Call<T>, may_spoil: bool) -> Outcome {
        let pins = self.pins();
        let up = cover(&pins, &call.tile);
        let direct = Direct { up, down: up && may_spoil };
        let (bytes, slots) = if up { (DIRECT_CHUNK, SLOTS) } else { (STAGED_CHUNK, STAGED_SLOTS) };
        // Small tiles are cut too, so that their copies overlap.
        let chunks = Chunks::new(call, bytes.min((Packing::new(&call.tile, 0).end / SLOTS).max(STAGED_CHUNK / 3)));
        let largest = chunks.get(0).expect("the tile is not empty").0;
        let plan = Plan::new(self, &largest, argument(call).coefficients.minor_steps);
        let pipeline = Pipeline {
            gpu: self,
            chunks,
            plan,
            direct,
            slots,
            next: 0.into(),
            left_over: Mutex::default(),
            failure: OnceLock::new(),
        };

        // When the GPU does all the copying, one thread keeps it busy.
        let threads = if direct.down { 1 } else { call.tile.columns().div_ceil(largest.tile.columns()).div_ceil(2) };
        // SAFETY: the caller's promise; each chunk is handed out once.
        cpu.on_threads(threads, || unsafe { pipeline.work(&largest) });

        let Pipeline { chunks, next, left_over, failure, .. } = pipeline;
        let left_over = left_over.into_inner().unwrap_or_else(PoisonError::into_inner);
        let redo = left_over.into_iter().chain(next.into_inner()..).map_while(|number| chunks.get(number));
        // SAFETY: the caller's promise; no stream has work left on these chunks.
        let bad =
            redo.filter_map(|(chunk, (j, i))| Some(unsafe { cpu.step(&chunk) }?.counted_from(i as i64, 0, j as i64)));
        Outcome { bad: bad.reduce(BadColumns::merged), failure: failure.into_inner() }
    }
}

impl<T: Float> Pipeline<'_, T> {
    /// One thread's share.
    ///
    /// # Safety
    /// As for [`Gpu::step`].
    unsafe fn work(&self, largest: &Call<T>) {
        let idle = || self.gpu.idle_slots.lock().unwrap_or_else(PoisonError::into_inner);
        let mut slots = idle().pop().unwrap_or_default();
        let mut under_way = [None; SLOTS];
        let result = Entered::new(&*self.gpu.driver).and_then(|_entered| {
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
    /// As for [`Gpu::step`], and the slots must be waited for afterwards.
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
        slots.iter_mut().try_for_each(|slot| slot.reserve(gpu, largest, &self.plan))?;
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
        self.left_over.lock().unwrap_or_else(PoisonError::into_inner).push(number);
    }
}
