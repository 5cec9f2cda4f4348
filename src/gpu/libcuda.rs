//! The functions of the CUDA driver that this library calls, looked up at run time.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

use super::driver::Handle;
use crate::error::Error;

/// Attributes of a device.
pub const CAPABILITY_MAJOR: c_int = 75;
pub const CAPABILITY_MINOR: c_int = 76;
pub const MOST_SHARED_BYTES: c_int = 97;
/// An attribute of a kernel.
pub const KERNEL_SHARED_BYTES: c_int = 8;
/// An option of the compiler.
pub const MOST_REGISTERS: c_int = 0;
/// A flag of a pinning.
pub const PORTABLE: c_uint = 1;
/// A flag of a stream.
pub const NON_BLOCKING: c_uint = 1;
/// A thread's mode while graphs are recorded.
pub const RELAXED_CAPTURE: c_int = 2;
/// What every function of a toolkit's stub returns.
const STUB: c_int = 34;

/// `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct Copy3d {
    pub from: Side,
    pub to: Side,
    pub bytes: usize,
    pub lines: usize,
    pub layers: usize,
}

/// Its source or its target.
#[derive(Default)]
#[repr(C)]
pub struct Side {
    origin: [usize; 4],
    memory_type: c_int,
    host: usize,
    address: Handle,
    array: [usize; 2],
    line_bytes: usize,
    lines_in_a_layer: usize,
}

impl Side {
    pub fn new(address: Handle, line_bytes: usize, lines_in_a_layer: usize) -> Self {
        const UNIFIED: c_int = 4;
        Self { memory_type: UNIFIED, address, line_bytes, lines_in_a_layer, ..Self::default() }
    }
}

/// The driver has the first name. A toolkit's stub has only the second, and so cannot hide it.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: the driver's initialisers may run at any time.
    ["libcuda.so.1", "libcuda.so"].into_iter().find_map(|name| unsafe { Library::new(name) }.ok())
});

/// Whether this machine has a CUDA driver.
pub fn is_installed() -> bool {
    LIBRARY.is_some()
}

/// # Safety
/// `F` must be the function's type.
unsafe fn find<F: Copy>(name: &str, found: &OnceLock<Option<F>>) -> Result<F, Error> {
    let library = LIBRARY.as_ref().ok_or_else(|| Error::Gpu("no CUDA driver (libcuda) is installed".into()))?;
    // SAFETY: the caller's promise, and the library is never closed.
    let function = found.get_or_init(|| unsafe { library.get::<F>(name) }.ok().map(|symbol| *symbol));
    function.ok_or_else(|| Error::Gpu(format!("the CUDA driver lacks {name}")))
}

/// The error for a status that is not 0. It names the function and the cause.
fn failure(function: &str, status: c_int) -> Error {
    if status == STUB {
        let cause = "the libcuda that was found is a toolkit's stub, not a driver";
        return Error::Gpu(format!("{cause}: on a machine with a GPU, take the folder stubs off LD_LIBRARY_PATH"));
    }
    let [text, name] = ["cuGetErrorString", "cuGetErrorName"].map(|describe| {
        let mut text: *const c_char = std::ptr::null();
        // SAFETY: both functions have this type, and point to a static string if they succeed.
        unsafe {
            let describe: unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int =
                find(describe, &OnceLock::new()).ok()?;
            (describe(status, &mut text) == 0 && !text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
        }
    });
    Error::Gpu(match text.zip(name) {
        Some((text, name)) => format!("{function} failed: {text} ({name})"),
        None => format!("{function} failed with CUDA's error {status}"),
    })
}

macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)+) => {$(
        /// # Safety
        /// As NVIDIA's manual of the driver says.
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "these are the driver's")]
        pub unsafe fn $name($($argument: $type),*) -> Result<(), Error> {
            static FOUND: OnceLock<Option<unsafe extern "C" fn($($type),*) -> c_int>> = OnceLock::new();
            // SAFETY: the type is that of `cuda.h`, and the rest is the caller's promise.
            match unsafe { find(stringify!($name), &FOUND)?($($argument),*) } {
                0 => Ok(()),
                status => Err(failure(stringify!($name), status)),
            }
        }
    )+};
}

functions! {
    cuDriverGetVersion(version: &mut c_int);
    cuInit(flags: c_uint);
    cuDeviceGetCount(count: &mut c_int);
    cuDeviceGet(device: &mut c_int, index: c_int);
    cuDeviceGetName(name: *mut u8, length: c_int, device: c_int);
    cuDeviceTotalMem_v2(bytes: &mut usize, device: c_int);
    cuDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int);
    cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: &mut Handle);
    cuModuleLoadDataEx(module: &mut Handle, ptx: *const c_char, count: c_uint, option: &mut c_int, value: &mut usize);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(kernel: &mut Handle, module: Handle, name: *const c_char);
    cuFuncSetAttribute(kernel: Handle, attribute: c_int, value: c_int);
    cuMemAlloc_v2(address: &mut Handle, bytes: usize);
    cuMemFree_v2(address: Handle);
    cuMemHostAlloc(address: &mut Handle, bytes: usize, flags: c_uint);
    cuMemFreeHost(address: Handle);
    cuMemHostRegister_v2(address: Handle, bytes: usize, flags: c_uint);
    cuMemHostUnregister(address: Handle);
    cuMemcpyAsync(to: Handle, from: Handle, bytes: usize, stream: Handle);
    cuMemcpy3DAsync_v2(copy: &Copy3d, stream: Handle);
    cuStreamCreate(stream: &mut Handle, flags: c_uint);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuStreamIsCapturing(stream: Handle, status: &mut c_int);
    cuThreadExchangeStreamCaptureMode(mode: &mut c_int);
    cuEventCreate(event: &mut Handle, flags: c_uint);
    cuEventDestroy_v2(event: Handle);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle);
    cuLaunchKernel(
        kernel: Handle, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint, x: c_uint, y: c_uint, z: c_uint,
        shared_bytes: c_uint, stream: Handle, argument: &*const c_void, extra: usize
    );
}
