//! Stepping state that lives on the GPU, on the caller's stream, and collecting its bad columns later.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use wsm5_kernels::launch::{Launch, Status};

use super::context::Context;
use super::driver::{Entered, Handle, Owned, Resource};
use super::plan::Plan;
use crate::call::Call;
use crate::error::{BadColumns, Error};
use crate::float::Float;
use crate::locks::locked;

/// `cudaStreamPerThread`: one number for a different stream in each thread.
const PER_THREAD: Handle = 2;

/// A stream, and its thread if it is that thread's own.
#[derive(Clone, Copy, PartialEq)]
struct Queue(Handle, Option<libc::pthread_t>);

impl Queue {
    fn new(stream: Handle) -> Self {
        // SAFETY: it only names the calling thread.
        Self(stream, (stream == PER_THREAD).then(|| unsafe { libc::pthread_self() }))
    }
}

/// Where kernels report bad columns.
struct Report {
    /// A [`Status`].
    on_device: Owned,
    /// Two more, pinned: one to read it into, and one of zeros to reset it from.
    mirror: Owned,
}

const STATUS_BYTES: usize = size_of::<Status>();

impl Report {
    fn new(gpu: &Context) -> Result<Self, Error> {
        let on_device = gpu.create(Resource::DeviceMemory(STATUS_BYTES))?;
        let mirror = gpu.create(Resource::PinnedMemory(2 * STATUS_BYTES))?;
        // SAFETY: the memory is new, and large enough.
        unsafe { ((mirror.handle + STATUS_BYTES) as *mut Status).write(Status::default()) };
        Ok(Self { on_device, mirror })
    }

    /// # Safety
    /// The report must last until the stream has been waited for.
    unsafe fn reset(&self, gpu: &Context, stream: Handle) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { gpu.driver.copy(self.on_device.handle, self.mirror.handle + STATUS_BYTES, STATUS_BYTES, stream) }
    }

    /// Waits for a stream, and reads the report.
    fn read(&mut self, gpu: &Context, stream: Handle) -> Result<Option<BadColumns>, Error> {
        // SAFETY: the mirror is this function's alone, and the copy is waited for.
        let status = unsafe {
            let copied = gpu.driver.copy(self.mirror.handle, self.on_device.handle, STATUS_BYTES, stream);
            copied.and(gpu.driver.wait(stream))?;
            (self.mirror.handle as *const Status).read()
        };
        Ok(status.decode().map(|(fault, j, i)| BadColumns::new(status.count as usize, fault, j, i)))
    }
}

#[derive(Default)]
struct Reports {
    /// For each stream that has not been waited for.
    pending: Vec<(Queue, Report)>,
    idle: Vec<Report>,
}

/// What such steps keep between calls.
#[derive(Default)]
pub struct Resident {
    reports: Mutex<Reports>,
    /// A graph may be replayed at any time and on any stream, so all captured steps share one report, which every
    /// wait reads. It does so on a stream of its own.
    of_graphs: Mutex<Option<(Report, Owned)>>,
    steps: AtomicU64,
}

impl Resident {
    /// Puts a step on a stream, and does not wait.
    ///
    /// # Safety
    /// The tile must be on this device, and stay valid until the stream has been waited for.
    pub unsafe fn step<T: Float>(&self, gpu: &Context, call: &Call<T>, stream: Handle) -> Result<(), Error> {
        let (plan, _entered) = (Plan::new(gpu, call)?, Entered::new(&*gpu.driver)?);
        let enqueue = |report: &Report| {
            let (status, number) = (report.on_device.handle as _, self.steps.fetch_add(1, Ordering::Relaxed) + 1);
            // SAFETY: the caller's promise, and the handle keeps its reports.
            unsafe { plan.enqueue(gpu, &Launch { status, number, ..plan.argument(call) }, stream) }
        };
        if gpu.driver.is_capturing(stream)? {
            return gpu.driver.despite_capture(&mut || enqueue(Self::for_graphs(&mut locked(&self.of_graphs), gpu)?));
        }

        let (Reports { pending, idle }, queue) = (&mut *locked(&self.reports), Queue::new(stream));
        if let Some((_, report)) = pending.iter().find(|report| report.0 == queue) {
            return enqueue(report);
        }
        let report = idle.pop().map_or_else(|| Report::new(gpu), Ok)?;
        // SAFETY: it is kept until the stream has been waited for.
        unsafe { report.reset(gpu, stream)? };
        pending.push((queue, report));
        enqueue(&pending[pending.len() - 1].1)
    }

    /// The report of captured steps, made if need be.
    fn for_graphs<'a>(kept: &'a mut Option<(Report, Owned)>, gpu: &Context) -> Result<&'a Report, Error> {
        let made = || {
            let (report, stream) = (Report::new(gpu)?, gpu.create(Resource::Stream)?);
            // SAFETY: it is waited for at once.
            unsafe { report.reset(gpu, stream.handle) }.and(gpu.driver.wait(stream.handle)).map(|()| (report, stream))
        };
        let both = kept.take().map_or_else(made, Ok)?;
        Ok(&kept.insert(both).0)
    }

    /// Waits for a stream, and reports the bad columns that its steps, and any replayed ones, have met since the
    /// last time.
    pub fn synchronize(&self, gpu: &Context, stream: Handle) -> Result<(), Error> {
        let (queue, _entered) = (Queue::new(stream), Entered::new(&*gpu.driver)?);
        let (taken, mut bad) = (locked(&self.reports).pending.extract_if(.., |report| report.0 == queue).next(), None);
        if let Some((_, mut report)) = taken {
            bad = report.read(gpu, stream)?;
            locked(&self.reports).idle.push(report);
        } else {
            gpu.driver.wait(stream)?;
        }
        if let Some((report, own)) = &mut *locked(&self.of_graphs)
            && let Some(replayed) = report.read(gpu, own.handle)?
        {
            bad = Some(bad.map_or(replayed, |bad| bad.merged(replayed)));
            // SAFETY: it is waited for at once.
            unsafe { report.reset(gpu, own.handle) }.and(gpu.driver.wait(own.handle))?;
        }
        bad.map_or(Ok(()), |bad| Err(Error::BadColumns(bad)))
    }
}
