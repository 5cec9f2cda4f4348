//! Choosing the instruction set at run time, and the vector type that goes with it.

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Call;
use super::cells::InPlace;
use super::faults::Faults;
#[cfg(target_arch = "x86_64")]
use super::packed::Packed;
use super::scratch::Memory;
use super::worker::{Numbers, work};
use crate::number::{self, Lanes, Scalar};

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
}

impl super::Cpu {
    /// Runs `work`, which must be inlined, so that the compiler may vectorise its loops with this instruction set.
    #[inline(always)]
    #[allow(dead_code)]
    pub fn vectorised<T>(&self, work: impl FnOnce() -> T) -> T {
        // SAFETY: `Cpu::new` has checked that the processor has it.
        unsafe {
            match self.simd {
                #[cfg(target_arch = "x86_64")]
                Simd::Avx512 => Avx512::enabled(work),
                #[cfg(target_arch = "x86_64")]
                Simd::Avx2 => Avx2::enabled(work),
                _ => Baseline::enabled(work),
            }
        }
    }
}

/// The processor features under which vector code is compiled.
pub trait Features {
    /// Runs `work`, which must be inlined, as a function of its own that has the features.
    ///
    /// # Safety
    /// The processor must have them.
    unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T;
}

/// What every processor of this architecture has.
struct Baseline;

impl Features for Baseline {
    #[inline(never)]
    unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}

#[cfg(target_arch = "x86_64")]
macro_rules! features {
    ($name:ident: $($feature:tt),+) => {
        struct $name;

        impl $name {
            fn is_available() -> bool {
                $(is_x86_feature_detected!($feature))&&+
            }
        }

        impl Features for $name {
            #[inline(never)]
            $(#[target_feature(enable = $feature)])+
            unsafe fn enabled<T>(work: impl FnOnce() -> T) -> T {
                work()
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
features!(Avx2: "avx2", "fma", "popcnt");
#[cfg(target_arch = "x86_64")]
features!(Avx512: "avx512f", "avx512dq", "avx512bw", "avx512vl", "popcnt");

/// The precision of a tile: `f32` or `f64`.
pub trait Float:
    Copy
    + Default
    + Debug
    + PartialOrd
    + Into<f64>
    + Send
    + Sync
    + 'static
    + Dispatch
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;

    /// The nearest value.
    fn from_f64(value: f64) -> Self;
}

/// The part of [`Float`] that is private to this crate. It is not generic, so the physics is
/// compiled here once and not again in every crate that calls it.
pub trait Dispatch: Sized {
    /// One column in this precision.
    #[doc(hidden)]
    type Scalar: Lanes<Element = Self>;

    /// Runs [`work`] with the vectors of an instruction set.
    ///
    /// # Safety
    /// As for [`work`].
    #[doc(hidden)]
    unsafe fn work(simd: Simd, call: &Call<Self>, memory: &mut [Memory; 2], strips: Numbers) -> Faults;
}

macro_rules! float {
    ($float:ident, $avx512:ident, $avx2:ident, $neon:ident) => {
        impl Float for $float {
            const NAME: &'static str = stringify!($float);

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as $float
            }
        }

        impl Dispatch for $float {
            type Scalar = Scalar<$float>;

            #[inline(never)]
            unsafe fn work(simd: Simd, call: &Call<Self>, memory: &mut [Memory; 2], strips: Numbers) -> Faults {
                let work = match simd {
                    #[cfg(target_arch = "x86_64")]
                    Simd::Avx512 => work::<Avx512, number::$avx512, Packed<_>>,
                    #[cfg(target_arch = "x86_64")]
                    Simd::Avx2 => work::<Avx2, number::$avx2, Packed<_>>,
                    // Without the feature, each fused multiply-add is a call into the C library.
                    #[cfg(target_arch = "x86_64")]
                    _ if Avx2::is_available() => work::<Avx2, Scalar<$float>, InPlace>,
                    #[cfg(target_arch = "aarch64")]
                    Simd::Neon => work::<Baseline, number::Pair<number::$neon>, InPlace>,
                    _ => work::<Baseline, Scalar<$float>, InPlace>,
                };
                // SAFETY: the caller's promise.
                unsafe { work(call, memory, strips) }
            }
        }
    };
}

float!(f32, F32x16, F32x8, F32x4);
float!(f64, F64x8, F64x4, F64x2);
