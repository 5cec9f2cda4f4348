//! The numbers that the physics is written in.
//!
//! A [`Real`] is one value for each of several neighbouring columns: the lanes of a SIMD vector, or
//! a GPU thread's own. Every operation is correctly rounded, so all kinds give the same bits.

#[macro_use]
mod real;
#[macro_use]
mod each;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod elementary;
#[cfg(not(target_arch = "nvptx64"))]
mod environment;
pub mod fixed;
#[cfg(not(target_arch = "nvptx64"))]
mod float;
#[cfg(not(target_arch = "nvptx64"))]
mod host;
mod log;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(not(target_arch = "nvptx64"))]
mod pair;
mod scalar;
#[cfg(target_arch = "nvptx64")]
mod warp;

#[cfg(target_arch = "aarch64")]
pub use neon::{F32x4, F64x2};
#[cfg(any(test, target_arch = "nvptx64"))]
pub use scalar::Flag;
#[cfg(target_arch = "x86_64")]
pub use {
    avx2::{F32x8, F64x4},
    avx512::{F32x16, F64x8},
    host::Packable,
};
pub use {
    each::item,
    log::{Log, Power, exp},
    real::{Mask, Real, select},
    scalar::Scalar,
};
#[cfg(not(target_arch = "nvptx64"))]
pub use {environment::with_default_arithmetic, float::Float, host::Lanes, pair::Pair};

/// The number of a level, counted from 0 at the ground, in the integer that the processor counts fastest in.
#[cfg(not(target_arch = "nvptx64"))]
pub type Level = usize;
#[cfg(target_arch = "nvptx64")]
pub type Level = u32;
