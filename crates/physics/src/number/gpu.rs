//! What a [`Scalar`] needs from a GPU.
//!
//! The GPU's own minimum and maximum differ from a compare and select only for NaN and in the sign
//! of a zero. No good column computes a NaN, and no result depends on that sign.

use super::elementary::refined_reciprocal;
use super::scalar::{Primitive, Scalar};

/// The GPU's own division branches to a slow path for the ends of the range, and the compiler moves
/// nothing across that branch. Its estimate of a reciprocal is specified to within 1 ulp.
#[inline(always)]
fn reciprocal(x: f32) -> f32 {
    unsafe extern "unadjusted" {
        #[link_name = "llvm.nvvm.rcp.approx.ftz.f"]
        fn estimate(x: f32) -> f32;
    }
    // SAFETY: it is only arithmetic.
    refined_reciprocal(Scalar(x), Scalar(unsafe { estimate(x) })).0
}

macro_rules! on_the_gpu {
    ($float:ident, $reciprocal:expr) => {
        impl Primitive for $float {
            inlined! {
                fn fused(self, factor: Self, term: Self) -> Self { core::$float::math::mul_add(self, factor, term) }
                fn lesser(self, other: Self) -> Self { self.min(other) }
                fn greater(self, other: Self) -> Self { self.max(other) }
                fn reciprocal(self) -> Self { $reciprocal(self) }
            }
        }
    };
}

on_the_gpu!(f32, reciprocal);
on_the_gpu!(f64, f64::recip);
