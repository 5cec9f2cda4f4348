//! Stepping state that lives on the GPU, on the caller's stream, and collecting its bad columns later.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use wsm5_kernels::launch::{Cause, Launch, Status};

use super::context::Context;
use super::driver::{Address, ContextGuard, Owned, Resource};
use super::plan::LaunchPlan;
use crate::call::Call;
use crate::error::{BadColumns, Error};
use crate::float::Float;
use crate::locks::locked;

/// `cudaStreamPerThread`: one number for a different stream in each thread.
const PER_THREAD: Address = 2;

/// A stream, and its thread if it is that thread's own.
#[derive(Clone, Copy, PartialEq)]
struct StreamId(Address, Option<libc::pthread_t>);

impl StreamId {
    fn new(stream: Address) -> Self {
        // SAFETY: it only names the calling thread.
        Self(stream, (stream == PER_THREAD).then(|| unsafe { libc::pthread_self() }))
    }
}

/// Where kernels report bad columns.
struct StatusBuffer {
    /// A [`Status`].
    on_device: Owned,
    /// Two more, pinned: one to read it into, and one of zeros to reset it from.
    mirror: Owned,
}

const STATUS_BYTES: usize = size_of::<Status>();

impl StatusBuffer {
    fn new(gpu: &Context) -> Result<Self, Error> {
        let on_device = gpu.create(Resource::DeviceMemory(STATUS_BYTES))?;
        let mirror = gpu.create(Resource::PinnedMemory(2 * STATUS_BYTES))?;
        // SAFETY: the memory is new, and large enough.
        unsafe { ((mirror.handle + STATUS_BYTES) as *mut Status).write(Status::default()) };
        Ok(Self { on_device, mirror })
    }

    /// # Safety
    /// The report must last until the stream has been waited for.
    unsafe fn reset(&self, gpu: &Context, stream: Address) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { gpu.driver.copy(self.on_device.handle, self.mirror.handle + STATUS_BYTES, STATUS_BYTES, stream) }
    }

    /// Waits for a stream, and reads the report.
    fn read(&mut self, gpu: &Context, stream: Address) -> Result<Status, Error> {
        // SAFETY: the mirror is this function's alone, and the copy is waited for.
        unsafe {
            let copied = gpu.driver.copy(self.mirror.handle, self.on_device.handle, STATUS_BYTES, stream);
            copied.and(gpu.driver.wait(stream))?;
            Ok((self.mirror.handle as *const Status).read())
        }
    }
}

#[derive(Default)]
struct Reports {
    /// For each stream that has not been waited for.
    pending: Vec<(StreamId, StatusBuffer)>,
    idle: Vec<StatusBuffer>,
}

/// What steps on resident state keep between calls.
#[derive(Default)]
pub struct Resident {
    reports: Mutex<Reports>,
    /// A graph may be replayed at any time and on any stream, so all captured steps share one report, which every
    /// wait reads. It does so on a stream of its own.
    of_graphs: Mutex<Option<(StatusBuffer, Owned)>>,
    steps: AtomicU64,
    /// The caller's `(i, k, j)` of the first cell of each tile that has been stepped.
    origins: Mutex<Vec<[i64; 3]>>,
}

impl Resident {
    /// A new step's number, which a [`Status`] keeps with its first fault. Its low half tells the tile's origin.
    fn number(&self, origin: [i64; 3]) -> u64 {
        let mut origins = locked(&self.origins);
        let index = origins.iter().position(|&known| known == origin).unwrap_or(origins.len());
        if index == origins.len() {
            origins.push(origin);
        }
        self.steps.fetch_add(1, Ordering::Relaxed) << u32::BITS | (index as u64 + 1)
    }

    /// The bad columns of a status, in the caller's indices.
    fn bad_columns(&self, status: Status) -> Option<BadColumns> {
        let bad = match status.decode()? {
            (Cause::Input(fault), j, i) => BadColumns::new(status.count as usize, fault, j, i),
            (Cause::Parameter(which, value), j, i) => {
                BadColumns::of_parameter(status.count as usize, which, value, j, i)
            }
        };
        // A graph that is still running may have counted a column, and not yet have left its number.
        let [i, k, j] = locked(&self.origins)[(status.step as u32 as usize).saturating_sub(1)];
        Some(bad.counted_from(i, k, j))
    }

    /// Puts a step on a stream, and does not wait.
    ///
    /// # Safety
    /// The tile must be on this device, and stay valid until the stream has been waited for.
    pub unsafe fn step<T: Float>(
        &self,
        gpu: &Context,
        call: &Call<T>,
        origin: [i64; 3],
        stream: Address,
    ) -> Result<(), Error> {
        let (plan, _guard) = (LaunchPlan::new(gpu, call)?, ContextGuard::new(&*gpu.driver)?);
        let enqueue = |report: &StatusBuffer| {
            let (status, number) = (report.on_device.handle as _, self.number(origin));
            // SAFETY: the caller's promise, and the handle keeps its reports.
            unsafe { plan.enqueue(gpu, &Launch { status, number, ..plan.argument(call) }, stream) }
        };
        if gpu.driver.is_capturing(stream)? {
            return gpu.driver.despite_capture(&mut || enqueue(Self::for_graphs(&mut locked(&self.of_graphs), gpu)?));
        }

        let (Reports { pending, idle }, id) = (&mut *locked(&self.reports), StreamId::new(stream));
        if let Some((_, report)) = pending.iter().find(|report| report.0 == id) {
            return enqueue(report);
        }
        let report = idle.pop().map_or_else(|| StatusBuffer::new(gpu), Ok)?;
        // SAFETY: it is kept until the stream has been waited for.
        unsafe { report.reset(gpu, stream)? };
        pending.push((id, report));
        enqueue(&pending[pending.len() - 1].1)
    }

    /// The report of captured steps, made if need be.
    fn for_graphs<'a>(kept: &'a mut Option<(StatusBuffer, Owned)>, gpu: &Context) -> Result<&'a StatusBuffer, Error> {
        let made = || {
            let (report, stream) = (StatusBuffer::new(gpu)?, gpu.create(Resource::Stream)?);
            // SAFETY: it is waited for at once.
            unsafe { report.reset(gpu, stream.handle) }.and(gpu.driver.wait(stream.handle)).map(|()| (report, stream))
        };
        let both = kept.take().map_or_else(made, Ok)?;
        Ok(&kept.insert(both).0)
    }

    /// Waits for a stream, and reports the bad columns that its steps, and any replayed ones, have met since the
    /// last time.
    pub fn synchronize(&self, gpu: &Context, stream: Address) -> Result<(), Error> {
        let (id, _guard) = (StreamId::new(stream), ContextGuard::new(&*gpu.driver)?);
        let (taken, mut bad) = (locked(&self.reports).pending.extract_if(.., |report| report.0 == id).next(), None);
        if let Some((_, mut report)) = taken {
            bad = self.bad_columns(report.read(gpu, stream)?);
            locked(&self.reports).idle.push(report);
        } else {
            gpu.driver.wait(stream)?;
        }
        if let Some((report, own)) = &mut *locked(&self.of_graphs)
            && let Some(replayed) = self.bad_columns(report.read(gpu, own.handle)?)
        {
            bad = Some(bad.map_or(replayed, |bad| bad.merged(replayed)));
            // SAFETY: it is waited for at once.
            unsafe { report.reset(gpu, own.handle) }.and(gpu.driver.wait(own.handle))?;
        }
        bad.map_or(Ok(()), |bad| Err(Error::BadColumns(bad)))
    }
}
