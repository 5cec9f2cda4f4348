//! The CUDA driver, which cudarc loads at run time. Every call's result is checked.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use cudarc::driver::result::DriverError;
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUfunction_attribute::*};
use wsm5_kernels::launch::LANES;

use super::driver::{Address, ContextGuard, Device, Driver, Grid, Resource, ScratchWork, Strided};
use crate::error::Error;
use crate::locks::locked;

/// The compute capability that the PTX is written for.
const OLDEST: (u32, u32) = (7, 0);

/// CUDA 11.4.
const OLDEST_DRIVER: c_int = 11_040;

/// Calls the driver. An error names the function and the cause.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: `start` has found the driver. Pointers are to locals, or are the caller's promise.
        unsafe { sys::$function($($argument),*) }.result().map_err(|error| failure(stringify!($function), error))
    };
}

fn failure(function: &str, error: DriverError) -> Error {
    Error::Gpu(match (error.0, error.error_string(), error.error_name()) {
        (sys::CUresult::CUDA_ERROR_STUB_LIBRARY, ..) => "the libcuda that was found is a toolkit's stub, not a \
            driver: on a machine with a GPU, take the folder stubs off LD_LIBRARY_PATH"
            .into(),
        (_, Ok(text), Ok(name)) => {
            format!("{function} failed: {} ({})", text.to_string_lossy(), name.to_string_lossy())
        }
        (status, ..) => format!("{function} failed with CUDA's error {}", status as u32),
    })
}

/// Whether this machine has a CUDA driver.
pub fn is_installed() -> bool {
    // SAFETY: it only opens the driver's library, whose initialisers may run at any time.
    static IS_INSTALLED: LazyLock<bool> = LazyLock::new(|| unsafe { sys::is_culib_present() });
    *IS_INSTALLED
}

/// Starts the driver, and counts the devices: at least one.
fn start() -> Result<usize, Error> {
    // cudarc would panic without a driver, and at a function that an old driver lacks.
    if !is_installed() {
        return Err(Error::Gpu("no CUDA driver (libcuda) is installed".into()));
    }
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
    call!(cuDeviceGetAttribute(&mut major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))?;
    call!(cuDeviceGetAttribute(&mut minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))?;
    let mut name = [0u8; 256];
    call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, device))?;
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
    context: Address,
    modules: Mutex<Vec<Address>>,
    /// The pool of scratch memory, once there is one.
    pool: Mutex<Option<Address>>,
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
    let (modules, pool) = Default::default();
    Ok(Arc::new(Cuda { ordinal, device, shared_bytes, context: context as Address, modules, pool }))
}

impl Cuda {
    /// A pool that keeps its memory between calls. The device's own gives it back at each wait.
    fn new_pool(&self) -> Result<Address, Error> {
        // SAFETY: zeros are a value of this C struct, and its defaults.
        let mut properties: sys::CUmemPoolProps = unsafe { std::mem::zeroed() };
        properties.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        properties.location.id = self.ordinal;
        let (mut pool, mut kept_bytes) = (null_mut(), u64::MAX);
        call!(cuMemPoolCreate(&mut pool, &properties))?;
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        call!(cuMemPoolSetAttribute(pool, threshold, (&raw mut kept_bytes).cast())).map(|()| pool as Address)
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // These fail only when the context is already lost, and with it all that they would free.
        if let Ok(_guard) = ContextGuard::new(self) {
            for &module in locked(&self.modules).iter() {
                let _ = call!(cuModuleUnload(module as _));
            }
            if let Some(pool) = *locked(&self.pool) {
                let _ = call!(cuMemPoolDestroy(pool as _));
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
        call!(cuCtxPushCurrent_v2(self.context as _))
    }

    fn leave(&self) {
        // It fails only if the push did, or the driver has shut down.
        let _ = call!(cuCtxPopCurrent_v2(&mut null_mut()));
    }

    fn compile(&self, ptx: &CStr, kernel: &CStr, registers: u32) -> Result<Address, Error> {
        let (mut module, mut function) = (null_mut(), null_mut());
        let (mut option, mut value) = (sys::CUjit_option::CU_JIT_MAX_REGISTERS, registers as usize as *mut c_void);
        call!(cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 1, &mut option, &mut value))?;
        locked(&self.modules).push(module as Address);
        call!(cuModuleGetFunction(&mut function, module, kernel.as_ptr()))?;
        call!(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, self.shared_bytes))?;
        Ok(function as Address)
    }

    fn create(&self, resource: Resource) -> Result<Address, Error> {
        let mut handle: Address = 0;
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

    unsafe fn destroy(&self, resource: Resource, handle: Address) -> Result<(), Error> {
        match resource {
            Resource::DeviceMemory(_) => call!(cuMemFree_v2(handle as _)),
            Resource::PinnedMemory(_) => call!(cuMemFreeHost(handle as _)),
            Resource::Pinning(..) => call!(cuMemHostUnregister(handle as _)),
            Resource::Stream => call!(cuStreamDestroy_v2(handle as _)),
            Resource::Event => call!(cuEventDestroy_v2(handle as _)),
        }
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, stream: Address) -> Result<(), Error> {
        call!(cuMemcpyAsync(to as _, from as _, bytes, stream as _))
    }

    unsafe fn copy_strided(&self, to: Strided, from: Strided, shape: [usize; 3], stream: Address) -> Result<(), Error> {
        let [layers, lines, bytes] = shape;
        let copy = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcHost: null_mut(),
            srcDevice: from.address as _,
            srcArray: null_mut(),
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
            dstPitch: to.line,
            dstHeight: to.layer / to.line,
            reserved0: null_mut(),
            reserved1: null_mut(),
            WidthInBytes: bytes,
            Height: lines,
            Depth: layers,
        };
        call!(cuMemcpy3DAsync_v2(&copy, stream as _))
    }

    unsafe fn launch(
        &self,
        kernel: Address,
        grid: Grid,
        argument: *const c_void,
        stream: Address,
    ) -> Result<(), Error> {
        let Grid { blocks, warps, shared_bytes } = grid;
        let (kernel, stream, arguments) = (kernel as _, stream as _, &mut argument.cast_mut());
        call!(cuLaunchKernel(kernel, blocks, 1, 1, LANES, warps, 1, shared_bytes, stream, arguments, null_mut()))
    }

    fn with_scratch(&self, bytes: usize, stream: Address, work: &mut ScratchWork) -> Result<(), Error> {
        let pool = {
            let mut pool = locked(&self.pool);
            let made = pool.map_or_else(|| self.new_pool(), Ok)?;
            *pool.insert(made)
        };
        let mut memory = 0;
        call!(cuMemAllocFromPoolAsync(&mut memory, bytes, pool as _, stream as _))?;
        work(memory as Address).and(call!(cuMemFreeAsync(memory, stream as _)))
    }

    fn is_capturing(&self, stream: Address) -> Result<bool, Error> {
        const NONE: sys::CUstreamCaptureStatus = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let mut status = NONE;
        call!(cuStreamIsCapturing(stream as _, &mut status)).map(|()| status != NONE)
    }

    fn despite_capture(&self, work: &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error> {
        let mut mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        call!(cuThreadExchangeStreamCaptureMode(&mut mode))?;
        work().and(call!(cuThreadExchangeStreamCaptureMode(&mut mode)))
    }

    fn wait(&self, stream: Address) -> Result<(), Error> {
        call!(cuStreamSynchronize(stream as _))
    }

    fn record(&self, event: Address, stream: Address) -> Result<(), Error> {
        call!(cuEventRecord(event as _, stream as _))
    }

    fn elapsed(&self, start: Address, end: Address) -> Result<Duration, Error> {
        let mut milliseconds = 0.0;
        call!(cuEventElapsedTime(&mut milliseconds, start as _, end as _))?;
        Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
    }
}
