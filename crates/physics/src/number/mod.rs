//! The numbers that the physics is written in.
//!
//! A [`Real`] is one value for each of several neighbouring columns: the lanes of a SIMD vector, or
//! a GPU thread's own. Every operation is correctly rounded, so all kinds give the same bits.

#[macro_use]
mod real;
#[macro_use]
mod each;
#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
mod elementary;
pub mod fixed;
#[cfg(target_arch = "nvptx64")]
mod gpu;
mod log;
mod scalar;

pub use each::item;
pub use log::{Log, Power, exp};
pub use real::{Mask, Real, SQRT_HALF_32, SQRT_HALF_64, select};
pub use scalar::{Flag, Scalar};

/// The number of a level, counted from 0 at the ground, in the integer that the processor counts fastest in.
#[cfg(not(target_arch = "nvptx64"))]
pub type Level = usize;
#[cfg(target_arch = "nvptx64")]
pub type Level = u32;
