//! A handle's options, as C passes them.

use std::ffi::{c_char, c_int, c_void};

use super::boundary::string;
use super::size_versioned::SizeVersioned;
use crate::{Backend, Edition, Error, Options, Scheme, Simd};

/// Scheme: WSM5.
pub const WSM5_SCHEME_WSM5: c_int = 0;
/// Scheme: WSM6, which adds graupel. It has one edition.
pub const WSM5_SCHEME_WSM6: c_int = 1;
/// Edition: the answers of WRF 3.8.1 to 4.7.1.
pub const WSM5_EDITION_WRF4: c_int = 0;
/// Edition: the answers of WRF 3.0.1.1.
pub const WSM5_EDITION_WRF30: c_int = 1;
/// Back end: the GPU where there is one and it wins. If it fails, the CPU finishes the call.
pub const WSM5_BACKEND_AUTO: c_int = 0;
/// Back end: the CPU. The CUDA driver is never loaded.
pub const WSM5_BACKEND_CPU: c_int = 1;
/// Back end: the GPU. A missing or failing one is an error.
pub const WSM5_BACKEND_GPU: c_int = 2;
/// Instruction set: the best that the processor has.
pub const WSM5_SIMD_BEST: c_int = 0;
/// Instruction set: one column at a time.
pub const WSM5_SIMD_SCALAR: c_int = 1;
/// Instruction set: AVX2 with FMA.
pub const WSM5_SIMD_AVX2: c_int = 2;
/// Instruction set: AVX-512.
pub const WSM5_SIMD_AVX512: c_int = 3;
/// Instruction set: Arm's NEON.
pub const WSM5_SIMD_NEON: c_int = 4;

/// Receives one line, with no newline, in the thread that called the library. Several threads may
/// be in it at once.
pub type Logger = Option<unsafe extern "C" fn(context: *mut c_void, line: *const c_char)>;

/// How a handle computes. Zero is the default of every field but `size`.
#[derive(Debug, Default)]
#[repr(C)]
pub struct COptions {
    /// The size of this struct.
    pub size: usize,
    /// One of `WSM5_EDITION_...`.
    pub edition: c_int,
    /// 1 for the variant of wrf4's fall that conserves water.
    pub conserve: c_int,
    /// One of `WSM5_BACKEND_...`.
    pub backend: c_int,
    /// One of `WSM5_SIMD_...`.
    pub simd: c_int,
    /// Threads that compute, or that copy to and from the GPU. 0 and 1 mean the caller's own.
    pub threads: c_int,
    /// Which GPU, taken modulo the number of them: pass the rank within the node.
    pub device: c_int,
    /// The process's rank, for the names of captured files.
    pub rank: c_int,
    /// Where the handle's lines go; null for standard error.
    pub logger: Logger,
    /// Passed to `logger`.
    pub logger_context: *mut c_void,
    /// One of `WSM5_SCHEME_...`.
    pub scheme: c_int,
    /// The parameters to change, as in "xncr=1e8,n0r=2e7", or null. Those that the scheme lacks are ignored.
    pub parameters: *const c_char,
}

// SAFETY: a size, ints, and pointers that may be null.
unsafe impl SizeVersioned for COptions {
    const NAME: &str = "options";
    const FIRST_SIZE: usize = 56;
}

impl COptions {
    /// # Safety
    /// `parameters` is null or a C string.
    pub(super) unsafe fn options(&self) -> Result<Options, Error> {
        let refused = |name, value, allowed| Error::Argument(format!("the option {name} is {value}; use {allowed}"));
        let count = |name, value| usize::try_from(value).map_err(|_| refused(name, value, "0 or more"));
        // SAFETY: passed on.
        let parameters = unsafe { string(self.parameters) }.unwrap_or_default();
        Ok(Options {
            scheme: match self.scheme {
                WSM5_SCHEME_WSM5 => Scheme::Wsm5,
                WSM5_SCHEME_WSM6 => Scheme::Wsm6,
                other => return Err(refused("scheme", other, "WSM5_SCHEME_WSM5 or _WSM6")),
            },
            parameters: parameters.to_string_lossy().parse()?,
            edition: match self.edition {
                WSM5_EDITION_WRF4 => Edition::Wrf4,
                WSM5_EDITION_WRF30 => Edition::Wrf30,
                other => return Err(refused("edition", other, "WSM5_EDITION_WRF4 or _WRF30")),
            },
            conserve: match self.conserve {
                0 => false,
                1 => true,
                other => return Err(refused("conserve", other, "0 or 1")),
            },
            backend: match self.backend {
                WSM5_BACKEND_AUTO => Backend::Auto,
                WSM5_BACKEND_CPU => Backend::Cpu,
                WSM5_BACKEND_GPU => Backend::Gpu,
                other => return Err(refused("backend", other, "WSM5_BACKEND_AUTO, _CPU or _GPU")),
            },
            simd: match self.simd {
                WSM5_SIMD_BEST => None,
                WSM5_SIMD_SCALAR => Some(Simd::Scalar),
                WSM5_SIMD_AVX2 => Some(Simd::Avx2),
                WSM5_SIMD_AVX512 => Some(Simd::Avx512),
                WSM5_SIMD_NEON => Some(Simd::Neon),
                other => return Err(refused("simd", other, "WSM5_SIMD_BEST, _SCALAR, _AVX2, _AVX512 or _NEON")),
            },
            threads: count("threads", self.threads)?.max(1),
            device: count("device", self.device)?,
        })
    }
}
