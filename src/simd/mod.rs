//! The CPU's vectors, as numbers that the physics can be computed in.

/// Runs SIMD intrinsics.
macro_rules! simd {
    ($($code:tt)+) => {
        // SAFETY: the vector types are private to the crate, and `cpu::dispatch` uses one only after
        // it has found that the processor has its instruction set.
        unsafe { $($code)+ }
    };
}

/// Implements [`Real::common`](wsm5_physics::number::Real::common) for a vector that needs some features.
#[cfg(target_arch = "x86_64")]
macro_rules! common_with {
    ($features:literal) => {
        #[inline(always)]
        fn common<A, T>(arguments: A, formula: impl FnOnce(A) -> T) -> T {
            #[inline]
            #[target_feature(enable = $features)]
            fn with_features<A, T>(arguments: A, formula: impl FnOnce(A) -> T) -> T {
                formula(arguments)
            }
            simd!(with_features(arguments, formula))
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod pair;

pub use lanes::{Lanes, MAX_LANES, Vector, ones};
#[cfg(target_arch = "aarch64")]
pub use neon::{F32x4, F64x2};
pub use pair::Pair;
#[cfg(target_arch = "x86_64")]
pub use {
    avx2::{F32x8, F64x4},
    avx512::{F32x16, F64x8},
};
