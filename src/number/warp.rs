//! What a [`Scalar`](super::Scalar) needs from a GPU, where the 32 threads of a warp are its lanes.

/// The operations of a scalar that differ between a CPU and a GPU.
///
/// The GPU's own minimum and maximum differ from a compare and select only for NaN and in the sign
/// of a zero. No good column computes a NaN, and no result depends on that sign.
pub trait Primitive {
    fn fused(self, factor: Self, term: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
}

/// Whether the flag is set in any thread of the warp.
#[inline(always)]
pub fn any(flag: bool) -> bool {
    unsafe extern "unadjusted" {
        #[link_name = "llvm.nvvm.vote.any.sync"]
        fn vote(threads: u32, flag: bool) -> bool;
    }
    // SAFETY: the kernels branch only on votes, so the whole warp arrives here.
    unsafe { vote(u32::MAX, flag) }
}

macro_rules! on_the_gpu {
    ($float:ident) => {
        impl Primitive for $float {
            inlined! {
                fn fused(self, factor: Self, term: Self) -> Self { core::$float::math::mul_add(self, factor, term) }
                fn lesser(self, other: Self) -> Self { self.min(other) }
                fn greater(self, other: Self) -> Self { self.max(other) }
            }
        }
    };
}

on_the_gpu!(f32);
on_the_gpu!(f64);
