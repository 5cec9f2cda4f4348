//! The CUDA driver behind the [`Driver`] seam. Every call's result is checked.

use std::ffi::{CStr, c_int, c_void};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use wsm5_kernels::launch::LANES;

use super::driver::{Device, Driver, Entered, Grid, Handle, Resource, Strided};
use super::libcuda::{self, Copy3d, Side};
use crate::error::Error;
use crate::locks::locked;

/// The compute capability that the PTX is written for.
const OLDEST: (u32, u32) = (7, 0);

/// CUDA 11.4.
const OLDEST_DRIVER: c_int = 11_040;

/// Calls the driver.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: pointers are to locals, or are the caller's promise.
        unsafe { libcuda::$function($($argument),*) }
    };
}

/// Starts the driver, and counts the devices: at least one.
fn start() -> Result<usize, Error> {
    let (mut version, mut count) = (0, 0);
    call!(cuDriverGetVersion(&mut version))?;
    if version < OLDEST_DRIVER {
        return Err(Error::Gpu(format!(
            "the driver is for CUDA {}.{}, older than 11.4",
            version / 1000,
            version % 1000 / 10
        )));
    }
    call!(cuInit(0))?;
    call!(cuDeviceGetCount(&mut count))?;
    match count {
        0 => Err(Error::Gpu("no CUDA device is visible".into())),
        count => Ok(count as usize),
    }
}

fn describe(index: usize) -> Result<(c_int, Device), Error> {
    let (mut device, mut memory, mut major, mut minor) = (0, 0, 0, 0);
    call!(cuDeviceGet(&mut device, index as c_int))?;
    call!(cuDeviceTotalMem_v2(&mut memory, device))?;
    call!(cuDeviceGetAttribute(&mut major, libcuda::CAPABILITY_MAJOR, device))?;
    call!(cuDeviceGetAttribute(&mut minor, libcuda::CAPABILITY_MINOR, device))?;
    let mut name = [0u8; 256];
    call!(cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, device))?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    Ok((device, Device { index, name, memory, capability: (major as u32, minor as u32) }))
}

/// The GPUs that this process can see.
///
/// # Errors
/// If there is no driver or no device.
pub fn devices() -> Result<Vec<Device>, Error> {
    (0..start()?).map(|index| Ok(describe(index)?.1)).collect()
}

/// A device's primary context: the one that the CUDA runtime, OpenACC and CUDA Fortran use. Its
/// flags are left as the host set them.
pub struct Cuda {
    ordinal: c_int,
    device: Device,
    shared_bytes: c_int,
    context: Handle,
    modules: Mutex<Vec<Handle>>,
}

/// Opens device number `index`, modulo the number of devices.
pub fn open(index: usize) -> Result<Arc<dyn Driver>, Error> {
    let (ordinal, device) = describe(index % start()?)?;
    if device.capability < OLDEST {
        return Err(Error::Gpu(format!("{device} is older than sm_{}{}", OLDEST.0, OLDEST.1)));
    }
    let (mut shared_bytes, mut context) = (0, 0);
    call!(cuDeviceGetAttribute(&mut shared_bytes, libcuda::MOST_SHARED_BYTES, ordinal))?;
    call!(cuDevicePrimaryCtxRetain(&mut context, ordinal))?;
    Ok(Arc::new(Cuda { ordinal, device, shared_bytes, context, modules: Mutex::default() }))
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // These fail only when the context is already lost, and with it all that they would free.
        if let Ok(_entered) = Entered::new(self) {
            for &module in locked(&self.modules).iter() {
                let _ = call!(cuModuleUnload(module));
            }
        }
        let _ = call!(cuDevicePrimaryCtxRelease_v2(self.ordinal));
    }
}

impl Driver for Cuda {
    fn device(&self) -> &Device {
        &self.device
    }

    fn shared_bytes(&self) -> u32 {
        self.shared_bytes as u32
    }

    fn enter(&self) -> Result<(), Error> {
        call!(cuCtxPushCurrent_v2(self.context))
    }

    fn leave(&self) {
        // It fails only if the push did, or the driver has shut down.
        let _ = call!(cuCtxPopCurrent_v2(&mut 0));
    }

    fn compile(&self, ptx: &CStr, kernel: &CStr, registers: u32) -> Result<Handle, Error> {
        let (mut module, mut function) = (0, 0);
        let (mut option, mut value) = (libcuda::MOST_REGISTERS, registers as usize);
        call!(cuModuleLoadDataEx(&mut module, ptx.as_ptr(), 1, &mut option, &mut value))?;
        locked(&self.modules).push(module);
        call!(cuModuleGetFunction(&mut function, module, kernel.as_ptr()))?;
        call!(cuFuncSetAttribute(function, libcuda::KERNEL_SHARED_BYTES, self.shared_bytes))?;
        Ok(function)
    }

    fn create(&self, resource: Resource) -> Result<Handle, Error> {
        let mut handle = 0;
        match resource {
            Resource::DeviceMemory(bytes) => call!(cuMemAlloc_v2(&mut handle, bytes)),
            // Not write-combined: the host reads it too.
            Resource::PinnedMemory(bytes) => call!(cuMemHostAlloc(&mut handle, bytes, 0)),
            Resource::Pinning(address, bytes) => {
                handle = address;
                call!(cuMemHostRegister_v2(address, bytes, libcuda::PORTABLE))
            }
            Resource::Stream => call!(cuStreamCreate(&mut handle, libcuda::NON_BLOCKING)),
            Resource::Event => call!(cuEventCreate(&mut handle, 0)),
        }?;
        Ok(handle)
    }

    unsafe fn destroy(&self, resource: Resource, handle: Handle) -> Result<(), Error> {
        match resource {
            Resource::DeviceMemory(_) => call!(cuMemFree_v2(handle)),
            Resource::PinnedMemory(_) => call!(cuMemFreeHost(handle)),
            Resource::Pinning(..) => call!(cuMemHostUnregister(handle)),
            Resource::Stream => call!(cuStreamDestroy_v2(handle)),
            Resource::Event => call!(cuEventDestroy_v2(handle)),
        }
    }

    unsafe fn copy(&self, to: Handle, from: Handle, bytes: usize, stream: Handle) -> Result<(), Error> {
        call!(cuMemcpyAsync(to, from, bytes, stream))
    }

    unsafe fn copy_strided(&self, to: Strided, from: Strided, shape: [usize; 3], stream: Handle) -> Result<(), Error> {
        let [to, from] = [to, from].map(|side| Side::new(side.address, side.line, side.layer / side.line));
        let [layers, lines, bytes] = shape;
        call!(cuMemcpy3DAsync_v2(&Copy3d { from, to, bytes, lines, layers }, stream))
    }

    unsafe fn launch(&self, kernel: Handle, grid: Grid, argument: *const c_void, stream: Handle) -> Result<(), Error> {
        let Grid { blocks, warps, shared_bytes } = grid;
        call!(cuLaunchKernel(kernel, blocks, 1, 1, LANES, warps, 1, shared_bytes, stream, &argument, 0))
    }

    fn is_capturing(&self, stream: Handle) -> Result<bool, Error> {
        let mut status = 0;
        call!(cuStreamIsCapturing(stream, &mut status)).map(|()| status != 0)
    }

    fn despite_capture(&self, work: &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error> {
        let mut mode = libcuda::RELAXED_CAPTURE;
        call!(cuThreadExchangeStreamCaptureMode(&mut mode))?;
        work().and(call!(cuThreadExchangeStreamCaptureMode(&mut mode)))
    }

    fn wait(&self, stream: Handle) -> Result<(), Error> {
        call!(cuStreamSynchronize(stream))
    }

    fn record(&self, event: Handle, stream: Handle) -> Result<(), Error> {
        call!(cuEventRecord(event, stream))
    }

    fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration, Error> {
        let mut milliseconds = 0.0;
        call!(cuEventElapsedTime(&mut milliseconds, start, end))?;
        Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
    }
}
