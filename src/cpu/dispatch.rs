//! Choosing the instruction set at run time, and the vector type that goes with it.

use std::any::Any;

use wsm5_physics::layout::RawArrays;
use wsm5_physics::{Scheme, Wsm5, Wsm6, named};

use super::faults::Faults;
#[cfg(target_arch = "x86_64")]
use super::features::{Avx2, Avx512};
use super::features::{Baseline, Features};
use super::scalar;
use super::scratch::Memory;
use super::strips::StripNumbers;
use super::worker::work;
use crate::call::Call;
use crate::float::Float;
use crate::simd;

/// An instruction set of the CPU. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// One column at a time, on any processor.
    Scalar,
    /// x86-64 with AVX2 and FMA.
    Avx2,
    /// x86-64 with AVX-512 F, DQ, BW and VL.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

named!(Simd, "instruction set", Scalar = "scalar", Avx2 = "avx2", Avx512 = "avx512", Neon = "neon");

impl Simd {
    /// The fastest that this processor has.
    pub fn best() -> Self {
        [Self::Avx512, Self::Avx2, Self::Neon].into_iter().find(|simd| simd.is_available()).unwrap_or(Self::Scalar)
    }

    /// Whether this processor has it.
    pub fn is_available(self) -> bool {
        match self {
            Self::Scalar => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => Avx2::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => Avx512::is_available(),
            other => other == Self::Neon && cfg!(target_arch = "aarch64"),
        }
    }

    /// Runs `work`, which must be inlined, so that the compiler may vectorise its loops with this instruction set.
    ///
    /// # Safety
    /// The processor must have it.
    #[inline(always)]
    pub(super) unsafe fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                #[cfg(target_arch = "x86_64")]
                Self::Avx512 => Avx512::enabled(work),
                #[cfg(target_arch = "x86_64")]
                Self::Avx2 => Avx2::enabled(work),
                _ => Baseline::enabled(work),
            }
        }
    }

    /// Runs [`work`] with this instruction set's vectors.
    ///
    /// # Safety
    /// As for [`work`].
    pub(super) unsafe fn work<T: Float>(self, call: &Call<T>, memory: &mut Memory, strips: StripNumbers) -> Faults {
        let tile: &dyn Any = &call.tile;
        // SAFETY: the caller's promise.
        unsafe {
            match (tile.downcast_ref::<RawArrays<f32>>(), tile.downcast_ref::<RawArrays<f64>>()) {
                (Some(&tile), _) => in_f32(self, &call.on(tile), memory, strips),
                (_, Some(&tile)) => in_f64(self, &call.on(tile), memory, strips),
                _ => unreachable!("there is no other Float"),
            }
        }
    }
}

/// These are not generic, so the physics is compiled here once and not again in every crate that calls it.
macro_rules! precision {
    ($name:ident: $float:ident, $avx512:ident, $avx2:ident, $neon:ident) => {
        /// # Safety
        /// As for [`work`].
        #[inline(never)]
        unsafe fn $name(simd: Simd, call: &Call<$float>, memory: &mut Memory, strips: StripNumbers) -> Faults {
            macro_rules! of_scheme {
                ($scheme:ident) => {
                    // The unit tests only compare with the CPU, so they are spared the compilation of most of its code.
                    if cfg!(test) {
                        match simd {
                            #[cfg(target_arch = "x86_64")]
                            Simd::Avx2 | Simd::Avx512 if const { size_of::<$float>() == 4 } => {
                                work::<$scheme, Avx2, simd::$avx2>
                            }
                            _ => scalar::work::<$scheme, Baseline, $float>,
                        }
                    } else {
                        match simd {
                            #[cfg(target_arch = "x86_64")]
                            Simd::Avx512 => work::<$scheme, Avx512, simd::$avx512>,
                            #[cfg(target_arch = "x86_64")]
                            Simd::Avx2 => work::<$scheme, Avx2, simd::$avx2>,
                            // Without the feature, each fused multiply-add is a call into the C library.
                            #[cfg(target_arch = "x86_64")]
                            _ if Avx2::is_available() => scalar::work::<$scheme, Avx2, $float>,
                            #[cfg(target_arch = "aarch64")]
                            Simd::Neon => work::<$scheme, Baseline, simd::$neon>,
                            _ => scalar::work::<$scheme, Baseline, $float>,
                        }
                    }
                };
            }
            let work = match call.setup.scheme {
                Scheme::Wsm5 => of_scheme!(Wsm5),
                Scheme::Wsm6 => of_scheme!(Wsm6),
            };
            // SAFETY: the caller's promise.
            unsafe { work(call, memory, strips) }
        }
    };
}

precision!(in_f32: f32, F32x16, F32x8, F32x4);
precision!(in_f64: f64, F64x8, F64x4, F64x2);
