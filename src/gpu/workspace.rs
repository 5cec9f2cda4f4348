//! Memory and a stream on the GPU, for a run whose state stays there between steps.

use wsm5_kernels::forcing::Task;
use wsm5_kernels::launch::Grid;
use wsm5_kernels::layout::LANES;
use wsm5_physics::layout::RawArrays;
use wsm5_physics::{Constants, Setup};

use super::context::Context;
use super::driver::{Address, ContextGuard, Owned, Resource};
use super::plan::LaunchPlan;
use super::ptx::Kernel;
use super::resident::Resident;
use crate::call::Call;
use crate::error::Error;
use crate::float::Float;

/// What a run needs of a device. Its work is done in order, and a failure may be reported by any later call.
pub trait Workspace<T> {
    /// So many bytes, which last as long as this does.
    fn allocate(&mut self, bytes: usize) -> Result<*mut u8, Error>;

    /// Copies to or from the device, and waits for that.
    ///
    /// # Safety
    /// Both ranges must be valid.
    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error>;

    /// # Safety
    /// The task's arrays must be this workspace's.
    unsafe fn force(&self, task: &Task<T>) -> Result<(), Error>;

    /// Takes a step of the scheme.
    ///
    /// # Safety
    /// The tile's arrays must be this workspace's, and distinct.
    unsafe fn step(&self, tile: &RawArrays<T>, constants: &Constants, dt: f64) -> Result<(), Error>;

    /// Waits for all its work, and reports the bad columns that steps have met.
    fn wait(&self) -> Result<(), Error>;
}

pub struct GpuWorkspace<'a> {
    gpu: &'a Context,
    resident: &'a Resident,
    setup: &'a Setup,
    stream: Owned,
    memory: Vec<Owned>,
}

impl<'a> GpuWorkspace<'a> {
    pub(super) fn new(gpu: &'a Context, resident: &'a Resident, setup: &'a Setup) -> Result<Self, Error> {
        let _guard = ContextGuard::new(&*gpu.driver)?;
        Ok(Self { gpu, resident, setup, stream: gpu.create(Resource::Stream)?, memory: Vec::new() })
    }
}

impl<T: Float> Workspace<T> for GpuWorkspace<'_> {
    fn allocate(&mut self, bytes: usize) -> Result<*mut u8, Error> {
        let _guard = ContextGuard::new(&*self.gpu.driver)?;
        let memory = self.gpu.create(Resource::DeviceMemory(bytes))?;
        let address = memory.handle as *mut u8;
        self.memory.push(memory);
        Ok(address)
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error> {
        let (driver, _guard) = (&self.gpu.driver, ContextGuard::new(&*self.gpu.driver)?);
        // SAFETY: the caller's promise, and this waits for the copy.
        let started = unsafe { driver.copy(to as Address, from as Address, bytes, self.stream.handle) };
        started.and(driver.wait(self.stream.handle))
    }

    unsafe fn force(&self, task: &Task<T>) -> Result<(), Error> {
        const WARPS: u32 = 4;
        let _guard = ContextGuard::new(&*self.gpu.driver)?;
        let kernel = self.gpu.kernel::<T>(Kernel::Forcing, self.setup)?;
        let grid = Grid { blocks: task.threads().div_ceil(WARPS * LANES), warps: WARPS, shared_bytes: 0 };
        // SAFETY: the caller's promise, and the memory is freed only after the stream has been waited for.
        unsafe { self.gpu.driver.launch(kernel, grid, (&raw const *task).cast(), self.stream.handle) }
    }

    unsafe fn step(&self, tile: &RawArrays<T>, constants: &Constants, dt: f64) -> Result<(), Error> {
        let Some(call) = Call::new(*tile, self.setup, constants, dt)? else { return Ok(()) };
        // Columns that are too tall for this GPU are no failure of it: the run goes on from its own arrays.
        LaunchPlan::new(self.gpu, &call).map_err(|cause| Error::Argument(cause.to_string()))?;
        // SAFETY: likewise.
        unsafe { self.resident.step(self.gpu, &call, [0; 3], self.stream.handle) }
    }

    fn wait(&self) -> Result<(), Error> {
        self.resident.synchronize(self.gpu, self.stream.handle)
    }
}

impl Drop for GpuWorkspace<'_> {
    fn drop(&mut self) {
        // The run has already heard of any failure that matters.
        _ = self.resident.synchronize(self.gpu, self.stream.handle);
    }
}
