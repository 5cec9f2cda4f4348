//! The CUDA driver, loaded at run time. Every call's result is checked.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use cudarc::driver::{result, sys};
use sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
};
use sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

use super::driver::{Device, Driver, Entered, Grid, Handle, Resource, Strided};
use super::launch::LANES;
use crate::error::Error;

/// The compute capability that the PTX is written for.
const OLDEST: (u32, u32) = (7, 0);

/// CUDA 11.4.
const OLDEST_DRIVER: c_int = 11_040;

/// Calls the driver. An error names the function and the cause.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: `start` has found the driver. Pointers are to locals, or are the caller's promise.
        unsafe { sys::$function($($argument),*) }.result().map_err(failure(stringify!($function)))
    };
}

fn failure(function: &str) -> impl FnOnce(result::DriverError) -> Error {
    move |error| {
        let text = |text: Result<&CStr, _>| text.map_or("unknown".into(), |text| text.to_string_lossy().into_owned());
        Error::Gpu(format!("{function} failed: {} ({})", text(error.error_string()), text(error.error_name())))
    }
}

/// Whether this machine has a CUDA driver. cudarc panics at any call without one.
pub fn is_installed() -> bool {
    // SAFETY: it only opens the driver's library.
    unsafe { sys::is_culib_present() }
}

/// Starts the driver, and counts the devices: at least one.
fn start() -> Result<usize, Error> {
    if !is_installed() {
        return Err(Error::Gpu("no CUDA driver (libcuda) is installed".into()));
    }
    // An older driver may lack a function, at which cudarc panics too.
    let mut version = 0;
    call!(cuDriverGetVersion(&mut version))?;
    if version < OLDEST_DRIVER {
        return Err(Error::Gpu(format!(
            "the driver is for CUDA {}.{}, older than 11.4",
            version / 1000,
            version % 1000 / 10
        )));
    }
    call!(cuInit(0))?;
    match result::device::get_count().map_err(failure("cuDeviceGetCount"))? {
        0 => Err(Error::Gpu("no CUDA device is visible".into())),
        count => Ok(count as usize),
    }
}

fn describe(index: usize) -> Result<(sys::CUdevice, Device), Error> {
    let (mut device, mut memory, mut major, mut minor) = (0, 0, 0, 0);
    call!(cuDeviceGet(&mut device, index as c_int))?;
    call!(cuDeviceTotalMem_v2(&mut memory, device))?;
    call!(cuDeviceGetAttribute(&mut major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))?;
    call!(cuDeviceGetAttribute(&mut minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))?;
    let name = result::device::get_name(device).map_err(failure("cuDeviceGetName"))?;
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
    ordinal: sys::CUdevice,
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
    let (mut shared_bytes, mut context) = (0, null_mut());
    call!(cuDeviceGetAttribute(&mut shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, ordinal))?;
    call!(cuDevicePrimaryCtxRetain(&mut context, ordinal))?;
    Ok(Arc::new(Cuda { ordinal, device, shared_bytes, context: context as Handle, modules: Mutex::default() }))
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // These fail only when the context is already lost, and with it all that they would free.
        if let Ok(_entered) = Entered::new(self) {
            for &module in self.modules.lock().unwrap_or_else(PoisonError::into_inner).iter() {
                let _ = call!(cuModuleUnload(module as _));
            }
        }
        let _ = call!(cuDevicePrimaryCtxRelease_v2(self.ordinal));
    }
}

impl Driver for Cuda {
    fn device(&self) -> &Device {
        &self.device
    }

    fn shared_bytes(&self) -> usize {
        self.shared_bytes as usize
    }

    fn enter(&self) -> Result<(), Error> {
        call!(cuCtxPushCurrent_v2(self.context as _))
    }

    fn leave(&self) {
        // It fails only if the push did, or the driver has shut down.
        let _ = call!(cuCtxPopCurrent_v2(&mut null_mut()));
    }

    fn compile(&self, ptx: &CStr, kernel: &CStr, registers: u32) -> Result<Handle, Error> {
        let (mut module, mut function) = (null_mut(), null_mut());
        let (mut option, mut value) = (sys::CUjit_option::CU_JIT_MAX_REGISTERS, registers as usize as *mut c_void);
        call!(cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 1, &mut option, &mut value))?;
        self.modules.lock().unwrap_or_else(PoisonError::into_inner).push(module as Handle);
        call!(cuModuleGetFunction(&mut function, module, kernel.as_ptr()))?;
        call!(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, self.shared_bytes))?;
        Ok(function as Handle)
    }

    fn create(&self, resource: Resource) -> Result<Handle, Error> {
        let mut handle: Handle = 0;
        let out = &raw mut handle;
        match resource {
            Resource::DeviceMemory(bytes) => call!(cuMemAlloc_v2(out.cast(), bytes)),
            // Not write-combined: the host reads it too.
            Resource::PinnedMemory(bytes) => call!(cuMemHostAlloc(out.cast(), bytes, 0)),
            Resource::Pinning(address, bytes) => {
                return call!(cuMemHostRegister_v2(address as _, bytes, sys::CU_MEMHOSTREGISTER_PORTABLE))
                    .map(|()| address);
            }
            Resource::Stream => call!(cuStreamCreate(out.cast(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as _)),
            Resource::Event => call!(cuEventCreate(out.cast(), 0)),
        }?;
        Ok(handle)
    }

    unsafe fn destroy(&self, resource: Resource, handle: Handle) -> Result<(), Error> {
        match resource {
            Resource::DeviceMemory(_) => call!(cuMemFree_v2(handle as _)),
            Resource::PinnedMemory(_) => call!(cuMemFreeHost(handle as _)),
            Resource::Pinning(..) => call!(cuMemHostUnregister(handle as _)),
            Resource::Stream => call!(cuStreamDestroy_v2(handle as _)),
            Resource::Event => call!(cuEventDestroy_v2(handle as _)),
        }
    }

    unsafe fn copy(&self, to: Handle, from: Handle, bytes: usize, stream: Handle) -> Result<(), Error> {
        call!(cuMemcpyAsync(to as _, from as _, bytes, stream as _))
    }

    unsafe fn copy_strided(&self, to: Strided, from: Strided, shape: [usize; 3], stream: Handle) -> Result<(), Error> {
        let copy = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcHost: null_mut(),
            srcDevice: from.address as _,
            srcArray: null_mut(),
            reserved0: null_mut(),
            srcPitch: from.line,
            srcHeight: from.layer / from.line,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            dstHost: null_mut(),
            dstDevice: to.address as _,
            dstArray: null_mut(),
            reserved1: null_mut(),
            dstPitch: to.line,
            dstHeight: to.layer / to.line,
            WidthInBytes: shape[2],
            Height: shape[1],
            Depth: shape[0],
        };
        call!(cuMemcpy3DAsync_v2(&copy, stream as _))
    }

    unsafe fn launch(&self, kernel: Handle, grid: Grid, argument: *const c_void, stream: Handle) -> Result<(), Error> {
        let (blocks, warps, shared) = (grid.blocks as u32, grid.warps as u32, grid.shared_bytes as u32);
        let mut arguments = [argument.cast_mut()];
        let arguments = arguments.as_mut_ptr();
        call!(cuLaunchKernel(
            kernel as _,
            blocks,
            1,
            1,
            LANES as u32,
            warps,
            1,
            shared,
            stream as _,
            arguments,
            null_mut()
        ))
    }

    fn wait(&self, stream: Handle) -> Result<(), Error> {
        call!(cuStreamSynchronize(stream as _))
    }

    fn record(&self, event: Handle, stream: Handle) -> Result<(), Error> {
        call!(cuEventRecord(event as _, stream as _))
    }

    fn hold_until(&self, stream: Handle, event: Handle) -> Result<(), Error> {
        call!(cuStreamWaitEvent(stream as _, event as _, 0))
    }

    fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration, Error> {
        let mut milliseconds = 0.0;
        call!(cuEventElapsedTime(&mut milliseconds, start as _, end as _))?;
        Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
    }
}
