//! The CUDA path. This is the host's side; the kernels are the crate `wsm5-kernels`.

mod chunks;
mod cloudiness;
mod context;
mod copying;
mod cuda;
mod driver;
#[cfg(test)]
pub mod fake;
mod marks;
mod packing;
mod pieces;
mod pins;
mod pipeline;
mod plan;
mod ptx;
mod resident;
mod slot;
mod streaming;
mod stretches;
mod timing;
mod workspace;

use std::sync::Arc;

use chunks::Chunk;
use context::Context;
pub use cuda::{devices, is_installed};
pub use driver::Device;
use driver::{Address, Driver};
use packing::{inputs, outputs};
use slot::Direct;
pub use timing::DeviceTimes;
pub use workspace::{GpuWorkspace, Workspace};
use wsm5_physics::Setup;
use wsm5_physics::layout::RawArrays;

use crate::call::Call;
use crate::cpu::Cpu;
use crate::error::Error;
use crate::float::Float;

/// A handle's GPU, with all that it keeps there between calls.
pub struct Gpu {
    context: Context,
    slots: pipeline::IdleSlots,
    pins: pins::Pins,
    resident: resident::Resident,
}

impl Gpu {
    /// Opens device number `index`, modulo the number of devices.
    pub fn open(index: usize) -> Result<Self, Error> {
        let driver = cuda::open(index)?;
        ptx::check_currency().map(|()| Self::new(driver))
    }

    pub fn new(driver: Arc<dyn Driver>) -> Self {
        let (slots, pins, resident) = Default::default();
        Self { context: Context::new(driver), slots, pins, resident }
    }

    pub fn device(&self) -> &Device {
        self.context.driver.device()
    }

    /// Steps a tile in the host's memory, and hands the parts that it left as they were to `finish`. With
    /// `may_spoil`, results are copied straight into pinned arrays, which is faster but cannot be redone if the
    /// GPU fails in the middle of it.
    ///
    /// # Safety
    /// The tile's arrays must be valid, distinct and not otherwise in use.
    pub unsafe fn step<T: Float>(
        &self,
        cpu: &Cpu,
        call: &Call<T>,
        may_spoil: bool,
        finish: impl FnMut(Chunk<T>),
    ) -> Result<(), Error> {
        let pins = self.pins.held();
        let up = pins::cover(&pins, &call.tile, inputs(&call.tile));
        let down = up && may_spoil && pins::cover(&pins, &call.tile, outputs(&call.tile));
        // SAFETY: the caller's promise, and the pins are held.
        unsafe { self.slots.step(&self.context, cpu, call, Direct { up, down }, finish) }
    }

    /// Puts the step of a tile in the device's memory on a stream, and does not wait. Its bad columns
    /// will be counted from `origin`, the caller's `(i, k, j)` of its first cell.
    ///
    /// # Safety
    /// The tile must be on this device, and stay valid until the stream has been waited for.
    pub unsafe fn step_resident<T: Float>(
        &self,
        call: &Call<T>,
        origin: [i64; 3],
        stream: Address,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.resident.step(&self.context, call, origin, stream) }
    }

    /// Waits for a stream, and reports the bad columns that such steps have met since the last time.
    ///
    /// # Safety
    /// The stream must be null or this device's.
    pub unsafe fn synchronize(&self, stream: Address) -> Result<(), Error> {
        self.resident.synchronize(&self.context, stream)
    }

    /// Memory and a stream of its own for a run.
    pub fn workspace<'a>(&'a self, setup: &'a Setup) -> Result<GpuWorkspace<'a>, Error> {
        GpuWorkspace::new(&self.context, &self.resident, setup)
    }

    /// Times a step, and leaves its result in the tile.
    ///
    /// # Safety
    /// As for [`Gpu::step`].
    pub unsafe fn time<T: Float>(&self, call: &Call<T>, repeats: usize) -> Result<DeviceTimes, Error> {
        // SAFETY: the caller's promise.
        unsafe { DeviceTimes::measure(&self.context, &self.resident, call, repeats) }
    }

    /// Pins the caller's memory.
    ///
    /// # Safety
    /// It must stay allocated until [`Gpu::unpin`], or the end of this.
    pub unsafe fn pin(&self, address: Address, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.pins.add(&self.context, address, bytes) }
    }

    /// Ends the pinning that starts at `address`, if there is one.
    pub fn unpin(&self, address: Address) {
        self.pins.remove(address);
    }

    /// Whether the GPU can copy a tile's inputs without the CPU's help.
    pub fn has_pinned<T>(&self, tile: &RawArrays<T>) -> bool {
        pins::cover(&self.pins.held(), tile, inputs(tile))
    }
}
