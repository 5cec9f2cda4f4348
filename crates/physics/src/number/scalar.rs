//! One column at a time: the CPU's scalar path, and each thread of a GPU.

use super::real::{Real, SQRT_HALF_32, SQRT_HALF_64};

/// An `f32` or an `f64` as a [`Real`].
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Scalar<T>(pub T);

/// The operations of a [`Scalar`] that differ between a CPU and a GPU.
pub trait Primitive {
    fn fused(self, factor: Self, term: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
    fn reciprocal(self) -> Self;
}

/// A condition in one column.
#[derive(Clone, Copy, Debug)]
pub struct Flag(pub bool);

mask!([] Flag, |a, b| Flag(a.0 & b.0), Flag(a.0 | b.0), Flag(!a.0), a.0);

macro_rules! scalar {
    ($float:ident, $integer:ident, $sqrt_half:ident) => {
        operators!([] Scalar<$float>, |a, b| Self(a.0 + b.0), Self(a.0 - b.0), Self(a.0 * b.0), Self(a.0 / b.0));

        impl From<f64> for Scalar<$float> {
            inlined! { fn from(value: f64) -> Self { Self(value as $float) } }
        }

        impl Real for Scalar<$float> {
            type Mask = Flag;
            const SINGLE: bool = size_of::<$float>() == 4;

            inlined! {
                fn fused(self, factor: Self, term: Self) -> Self { Self(self.0.fused(factor.0, term.0)) }
                fn lesser(self, other: Self) -> Self { Self(self.0.lesser(other.0)) }
                fn greater(self, other: Self) -> Self { Self(self.0.greater(other.0)) }
                fn recip(self) -> Self { Self(self.0.reciprocal()) }
                fn less(self, other: Self) -> Flag { Flag(self.0 < other.0) }
                fn less_or_equal(self, other: Self) -> Flag { Flag(self.0 <= other.0) }
                fn equal(self, other: Self) -> Flag { Flag(self.0 == other.0) }
                fn blend(self, mask: Flag, other: Self) -> Self { core::hint::select_unpredictable(mask.0, self, other) }
                fn has_bits(self) -> Flag { Flag(self.0.to_bits() != 0) }
                fn abs(self) -> Self { Self(self.0.abs()) }
                fn exponent_and_mantissa(self) -> (Self, Self) {
                    const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
                    let bits = self.0.to_bits() as $integer;
                    let exponent = bits.wrapping_sub($sqrt_half) >> SHIFT;
                    (Self(exponent as i32 as $float), Self($float::from_bits(bits.wrapping_sub(exponent << SHIFT) as _)))
                }
                fn scale(self, whole: Self) -> Self {
                    let exponent = whole.0.to_bits() << ($float::MANTISSA_DIGITS - 1);
                    Self($float::from_bits(self.0.to_bits().wrapping_add(exponent)))
                }
            }
        }
    };
}

scalar!(f32, i32, SQRT_HALF_32);
scalar!(f64, i64, SQRT_HALF_64);
