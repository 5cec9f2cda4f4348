//! The part of the API for models that know about the GPU.

use std::ffi::c_void;

use super::handle::Wsm5;
use crate::call::Call;
use crate::{Arrays, Backend, Constants, DeviceTimes, Error, Float, RawArrays, with_default_arithmetic};

impl Wsm5 {
    /// Puts the step of a tile that lives on the GPU on a CUDA `stream` (null for the default one),
    /// and returns without waiting. It runs in the primary context of the handle's device.
    ///
    /// Bad columns are reported by the next [`Wsm5::synchronize`]; their values are unspecified. If the stream is
    /// being captured in a graph, those of each replay are reported by the next such wait on any stream. One that
    /// comes while a replay is still running on another stream may miss or misplace them.
    ///
    /// # Errors
    /// For a bad argument, or a missing or failing GPU: the CPU cannot stand in here.
    ///
    /// # Safety
    /// The tile's arrays must be distinct, on that device, and valid until the stream has done the step.
    #[inline(never)] // So that other crates reuse this code, and do not compile it again.
    pub unsafe fn step_raw_on_device<T: Float>(
        &self,
        arrays: &RawArrays<T>,
        constants: &Constants,
        dt: f64,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.enqueue(arrays, constants, dt, [0; 3], stream) }
    }

    /// The same for a caller whose `(i, k, j)` of the tile's first cell is `origin`.
    ///
    /// # Safety
    /// As for [`Wsm5::step_raw_on_device`].
    pub(crate) unsafe fn enqueue<T: Float>(
        &self,
        arrays: &RawArrays<T>,
        constants: &Constants,
        dt: f64,
        origin: [i64; 3],
        stream: *mut c_void,
    ) -> Result<(), Error> {
        with_default_arithmetic(|| {
            let Some(call) = Call::new(*arrays, &self.setup, constants, dt)? else { return Ok(()) };
            // SAFETY: the caller's promise.
            unsafe { self.processors().started_gpu()?.step_resident(&call, origin, stream as usize) }
        })
    }

    /// Waits for a stream.
    ///
    /// # Errors
    /// If the GPU failed, or [`Wsm5::step_raw_on_device`] met bad columns since the last such wait.
    ///
    /// # Safety
    /// `stream` must be null or a stream of the device's primary context.
    pub unsafe fn synchronize(&self, stream: *mut c_void) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        with_default_arithmetic(|| unsafe { self.processors().started_gpu()?.synchronize(stream as usize) })
    }

    /// Lends a long-lived host array for pinning, which starts the GPU. When all inputs of a step
    /// lie in lent memory, the GPU copies them itself. Where no GPU is used, this does nothing.
    ///
    /// # Errors
    /// Under [`Backend::Gpu`], if the driver refuses, as it does memory that is
    /// already pinned. Under `auto` the array then simply stays as it is.
    ///
    /// # Safety
    /// The memory must stay allocated until [`Wsm5::unpin`], or until the handle is dropped.
    pub unsafe fn pin(&self, start: *const u8, bytes: usize) -> Result<(), Error> {
        if start.is_null() || bytes == 0 {
            return Err(Error::Argument("there is no memory to pin".into()));
        }
        // SAFETY: the caller's promise.
        let pinned = with_default_arithmetic(|| unsafe {
            self.processors().usable_gpu()?.map_or(Ok(()), |gpu| gpu.pin(start as usize, bytes))
        });
        pinned.or_else(|refusal| if self.options().backend == Backend::Gpu { Err(refusal) } else { Ok(()) })
    }

    /// Takes back the array that starts at `start`, if it was pinned. It waits for steps on the GPU to end.
    pub fn unpin(&self, start: *const u8) {
        if let Some(gpu) = self.processors().running_gpu() {
            gpu.unpin(start as usize);
        }
    }

    /// For `wsm5 bench`: times a step on the device, restoring the input each time, and leaves its result in `arrays`.
    #[doc(hidden)]
    pub fn time_on_device<T: Float>(
        &self,
        arrays: Arrays<'_, T>,
        dt: f64,
        repeats: usize,
    ) -> Result<DeviceTimes, Error> {
        with_default_arithmetic(|| {
            let call = Call::new(arrays.raw()?, &self.setup, &arrays.constants, dt)?;
            let call = call.ok_or_else(|| Error::Argument("an empty tile cannot be timed".into()))?;
            // SAFETY: the pointers come from views that are borrowed for this call.
            unsafe { self.processors().started_gpu()?.time(&call, repeats) }
        })
    }
}
