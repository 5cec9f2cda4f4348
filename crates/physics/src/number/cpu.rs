//! What a [`Scalar`](super::Scalar) needs from a CPU.

use super::scalar::Primitive;

macro_rules! on_the_cpu {
    ($float:ident) => {
        impl Primitive for $float {
            inlined! {
                fn fused(self, factor: Self, term: Self) -> Self { self.mul_add(factor, term) }
                fn lesser(self, other: Self) -> Self { if self < other { self } else { other } }
                fn greater(self, other: Self) -> Self { if self > other { self } else { other } }
                fn reciprocal(self) -> Self { 1.0 / self }
            }
        }
    };
}

on_the_cpu!(f32);
on_the_cpu!(f64);
