//! The numbers that the physics is written in.
//!
//! A [`Real`] is one value for each of several neighbouring columns: the lanes of a SIMD vector, or
//! a GPU thread's own. Every operation is correctly rounded, so all kinds give the same bits.

#[macro_use]
mod real;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod elementary;
pub mod fixed;
#[cfg(not(target_arch = "nvptx64"))]
mod host;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(not(target_arch = "nvptx64"))]
mod pair;
mod scalar;
#[cfg(target_arch = "nvptx64")]
mod warp;

#[cfg(not(target_arch = "nvptx64"))]
use host as machine;
#[cfg(target_arch = "aarch64")]
pub use neon::{F32x4, F64x2};
#[cfg(target_arch = "nvptx64")]
pub use scalar::Flag;
#[cfg(target_arch = "nvptx64")]
use warp as machine;
#[cfg(target_arch = "x86_64")]
pub use {
    avx2::{F32x8, F64x4},
    avx512::{F32x16, F64x8},
    host::Packable,
};
#[cfg(not(target_arch = "nvptx64"))]
pub use {host::Lanes, pair::Pair};
pub use {
    real::{Mask, Real, select},
    scalar::Scalar,
};
