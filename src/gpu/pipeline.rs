//! Stepping a tile in the host's memory: in chunks, several under way at once so that the copies in
//! both directions and the kernels overlap, and so that any tile fits in a little device memory.
//!
//! A chunk reaches the caller's arrays only when it is complete and has no bad column. Any other
//! is left as it was, for the CPU to step with the same bits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use wsm5_kernels::launch::PIECE;

use super::chunks::{Chunk, Chunks};
use super::cloudiness::is_mostly_clear;
use super::context::Context;
use super::driver::ContextGuard;
use super::packing::Packing;
use super::pieces::Pieces;
use super::plan::LaunchPlan;
use super::slot::{Direct, Slot};
use super::streaming::write_clear_air;
use crate::call::Call;
use crate::cpu::Cpu;
use crate::error::Error;
use crate::float::Float;
use crate::locks::{despite_panics, locked};

/// The bytes in a chunk that passes through a pinned buffer. Fewer would stay in the nearer caches, but
/// take more calls to the driver.
const STAGED_CHUNK: usize = 2 << 20;
/// The bytes in a chunk of pinned arrays: many, since each array is a copy of its own.
const DIRECT_CHUNK: usize = 16 << 20;
/// The chunks of pinned arrays that are under way: one going up, one being stepped and one coming down.
const SLOTS: usize = 3;
/// The chunks under way for each thread that copies through a pinned buffer. Two are enough, since that copying takes
/// longer than the trip.
const STAGED_SLOTS: usize = 2;

/// The slots that are not in use: a set for each thread that has ever copied at once.
#[derive(Default)]
pub struct IdleSlots(Mutex<Vec<Vec<Slot>>>);

/// What the threads of one call share.
struct Pipeline<'a, T> {
    gpu: &'a Context,
    cpu: &'a Cpu,
    chunks: Chunks<'a, T>,
    direct: Direct,
    slots: usize,
    next: AtomicUsize,
    /// The chunks that were taken but not delivered.
    left_over: Mutex<Vec<usize>>,
    failure: OnceLock<Error>,
}

impl IdleSlots {
    /// Steps a tile in the host's memory, and hands the chunks that it left as they were to `finish`. An error is the
    /// GPU's first. The rest of the tile has then still gone to `finish`, but results that were being copied straight
    /// into pinned arrays may be incomplete.
    ///
    /// # Safety
    /// The tile's arrays must be valid, distinct and not otherwise in use, and pinned if they travel directly.
    pub unsafe fn step<T: Float>(
        &self,
        gpu: &Context,
        cpu: &Cpu,
        call: &Call<T>,
        direct: Direct,
        mut finish: impl FnMut(Chunk<T>),
    ) -> Result<(), Error> {
        if LaunchPlan::new(gpu, call).is_err() {
            // The columns are too tall for this GPU.
            finish((*call, (0, 0)));
            return Ok(());
        }
        let (bytes, slots) = if direct.up { (DIRECT_CHUNK, SLOTS) } else { (STAGED_CHUNK, STAGED_SLOTS) };
        // Small tiles are cut too, so that their copies overlap.
        let bytes = bytes.min((Packing::new(&call.tile, 0).end / SLOTS).max(STAGED_CHUNK / 4));
        let columns = bytes * 1024 / Packing::new(&call.tile.window(0, 0, 1, 1024), 0).end;
        let chunks = Chunks::new(call, columns.max(2 * PIECE));
        let (next, left_over, failure) = Default::default();
        let pipeline = Pipeline { gpu, cpu, chunks, direct, slots, next, left_over, failure };

        let work = || {
            let mut slots = locked(&self.0).pop().unwrap_or_default();
            // SAFETY: the caller's promise; each chunk is handed out once.
            match unsafe { pipeline.work(&mut slots) } {
                Ok(()) => locked(&self.0).push(slots),
                Err(error) => _ = pipeline.failure.set(error),
            }
        };
        // When the GPU does all the copying, one thread keeps it busy.
        cpu.pool.share(if direct.down { 1 } else { pipeline.chunks.count().div_ceil(2) }, work, &work);

        // No stream has work left on these chunks.
        let Pipeline { chunks, next, left_over, failure, .. } = pipeline;
        let numbers = despite_panics(left_over.into_inner()).into_iter().chain(next.into_inner()..chunks.count());
        numbers.map(|number| chunks.get(number)).for_each(finish);
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// A chunk that a thread has taken and not yet delivered.
struct Trip {
    number: usize,
    /// What is sent of it, unless that is the whole.
    pieces: Option<Pieces>,
}

impl<T: Float> Pipeline<'_, T> {
    /// One thread's share.
    ///
    /// # Safety
    /// As for [`IdleSlots::step`].
    unsafe fn work(&self, slots: &mut Vec<Slot>) -> Result<(), Error> {
        let _guard = ContextGuard::new(&*self.gpu.driver)?;
        // All at once, so that no later call, in which this thread gets more chunks, has to allocate on the GPU.
        while slots.len() < self.slots {
            slots.push(Slot::new(self.gpu)?);
        }
        slots.iter_mut().try_for_each(|slot| slot.reserve(self.gpu, &self.chunks.largest()))?;
        let mut trips = [const { None }; SLOTS];
        // SAFETY: the caller's promise, and the slots are reserved.
        let result = unsafe { self.circulate(slots, &mut trips) };
        trips.iter().flatten().for_each(|trip| self.leave(trip));
        // Whatever happened, nothing may still be using the caller's arrays on return.
        slots.iter().map(|slot| slot.wait(self.gpu)).fold(result, Result::and)
    }

    /// Goes round the slots, delivering each one's chunk and giving it the next.
    ///
    /// # Safety
    /// As for [`IdleSlots::step`], and the slots must be reserved, and be waited for afterwards.
    unsafe fn circulate(&self, slots: &[Slot], trips: &mut [Option<Trip>; SLOTS]) -> Result<(), Error> {
        let gpu = self.gpu;
        for (n, slot) in slots[..self.slots].iter().enumerate().cycle() {
            // SAFETY: the caller's promise, and a slot is waited for before it is used again.
            unsafe {
                // The columns of a whole chunk whose result the slot still holds.
                let mut held = 0;
                if let Some(last) = std::mem::replace(&mut trips[n], self.next_trip()) {
                    slot.wait(gpu).inspect_err(|_| self.leave(&last))?;
                    let chunk = self.chunks.get(last.number).0;
                    if !slot.deliver(gpu, &chunk, last.pieces.as_ref(), self.direct)? {
                        self.leave(&last);
                    } else if last.pieces.is_none() {
                        held = chunk.tile.columns();
                    }
                }
                if let Some(next) = &trips[n] {
                    let chunk = self.chunks.get(next.number).0;
                    slot.send(gpu, &chunk, next.pieces.as_ref(), self.direct, held == chunk.tile.columns())?;
                } else if trips.iter().all(Option::is_none) {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Takes chunks until one needs the GPU. Those that are all clear air get their outputs at once.
    ///
    /// # Safety
    /// As for [`IdleSlots::step`].
    unsafe fn next_trip(&self) -> Option<Trip> {
        while self.failure.get().is_none()
            && let number = self.next.fetch_add(1, Ordering::Relaxed)
            && number < self.chunks.count()
        {
            let chunk = self.chunks.get(number).0;
            // The survey does not check parameters by column, so the kernel must see all of those.
            let can_pick = !self.direct.up && chunk.tile.width >= PIECE && !chunk.tile.is_by_column();
            // SAFETY: the caller's promise, and the chunk is wide enough.
            if !(can_pick && unsafe { is_mostly_clear(&chunk) }) {
                return Some(Trip { number, pieces: None });
            }
            // SAFETY: the caller's promise.
            let pieces = unsafe { Pieces::find(self.cpu, &chunk) };
            let sent = pieces.shape(&chunk.tile);
            if sent.width > 0 {
                // Pieces that overlap may take more room than a slot has.
                return Some(Trip { number, pieces: (sent.width <= chunk.tile.columns()).then_some(pieces) });
            }
            // SAFETY: the caller's promise.
            unsafe { write_clear_air(&chunk) };
        }
        None
    }

    /// Leaves a chunk to the CPU.
    fn leave(&self, trip: &Trip) {
        locked(&self.left_over).push(trip.number);
    }
}
