//! The number trait.

use core::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// A condition, for each column.
pub trait Mask: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    /// Whether it holds in any of the columns that are computed together. A GPU's thread answers for
    /// its own column, so it may be asked anywhere.
    ///
    /// Use it only to skip work that would change nothing: a column's result must not depend on
    /// its neighbours.
    fn any(self) -> bool;

    /// Whether it holds in all of them.
    #[inline(always)]
    fn all(self) -> bool {
        !(!self).any()
    }
}

/// The four operations, with `Other` on the right.
pub trait Arithmetic<Other>:
    Add<Other, Output = Self> + Sub<Other, Output = Self> + Mul<Other, Output = Self> + Div<Other, Output = Self> + Sized
{
}

impl<T, O> Arithmetic<O> for T where T: Add<O, Output = T> + Sub<O, Output = T> + Mul<O, Output = T> + Div<O, Output = T>
{}

/// A floating-point value for each column. A literal may stand on the right of any operation.
///
/// A type supplies the methods that have no body.
pub trait Real: Copy + From<f64> + Arithmetic<Self> + Arithmetic<f64> + Neg<Output = Self> {
    /// The result of a comparison.
    type Mask: Mask;

    /// Whether the precision is `f32` rather than `f64`.
    const SINGLE: bool;

    /// `self * factor + term`, rounded once.
    fn fused(self, factor: Self, term: Self) -> Self;
    /// `self` if it is less than `other`, else `other`.
    fn lesser(self, other: Self) -> Self;
    /// `self` if it is greater than `other`, else `other`.
    fn greater(self, other: Self) -> Self;
    /// `self < other`.
    fn less(self, other: Self) -> Self::Mask;
    /// `self <= other`.
    fn less_or_equal(self, other: Self) -> Self::Mask;
    /// `self == other`.
    fn equal(self, other: Self) -> Self::Mask;
    /// `self` where the mask holds, else `other`.
    fn blend(self, mask: Self::Mask, other: Self) -> Self;
    /// Where the bits are not those of +0.
    fn has_bits(self) -> Self::Mask;
    /// The magnitude.
    fn abs(self) -> Self;
    /// `(e, m)` with `self = 2^e * m` and √½ ≤ m < √2.
    fn exponent_and_mantissa(self) -> (Self, Self);
    /// `self * 2^whole`, for a `whole` from [`Real::whole_and_fraction`] and a normal result.
    fn scale(self, whole: Self) -> Self;

    /// The nearest integer, in a form that only [`Real::scale`] reads, and what is left over.
    #[inline(always)]
    fn whole_and_fraction(self) -> (Self, Self) {
        let whole = self + rounder::<Self>();
        (whole, self - (whole - rounder::<Self>()))
    }

    /// Applies a short `formula` that is used in many places. A vector makes it a function of its own, which the
    /// compiler simplifies once and then inlines. Doing that in the other order doubles the time of a build.
    #[inline(always)]
    fn common<A, T>(arguments: A, formula: impl FnOnce(A) -> T) -> T {
        formula(arguments)
    }

    /// `self` where the mask holds, else 0.
    #[inline(always)]
    fn only_if(self, mask: Self::Mask) -> Self {
        self.blend(mask, Self::zero())
    }

    /// 0.
    #[inline(always)]
    fn zero() -> Self {
        Self::from(0.0)
    }

    /// The condition that holds nowhere.
    #[inline(always)]
    fn nowhere() -> Self::Mask {
        Self::zero().has_bits()
    }

    /// `self * factor + term`, rounded once.
    #[inline(always)]
    fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
        self.fused(factor.real(), term.real())
    }

    /// The smaller of two values.
    #[inline(always)]
    fn min(self, other: impl Operand<Self>) -> Self {
        self.lesser(other.real())
    }

    /// The larger of two values.
    #[inline(always)]
    fn max(self, other: impl Operand<Self>) -> Self {
        self.greater(other.real())
    }

    /// The nearest value between `low` and `high`.
    #[inline(always)]
    fn clamp(self, low: impl Operand<Self>, high: impl Operand<Self>) -> Self {
        self.max(low).min(high)
    }

    /// `self < other`.
    #[inline(always)]
    fn lt(self, other: impl Operand<Self>) -> Self::Mask {
        self.less(other.real())
    }

    /// `self <= other`.
    #[inline(always)]
    fn le(self, other: impl Operand<Self>) -> Self::Mask {
        self.less_or_equal(other.real())
    }

    /// `self > other`.
    #[inline(always)]
    fn gt(self, other: impl Operand<Self>) -> Self::Mask {
        other.real().less(self)
    }

    /// `self >= other`.
    #[inline(always)]
    fn ge(self, other: impl Operand<Self>) -> Self::Mask {
        other.real().less_or_equal(self)
    }

    /// `1 / self`, for magnitudes from 1e-37 to 1e37. On a GPU it is much cheaper than a division.
    #[inline(always)]
    fn recip(self) -> Self {
        Self::from(1.0) / self
    }

    /// The largest integer not above `self`, for magnitudes below 2²².
    #[inline(always)]
    fn floor(self) -> Self {
        let nearest = (self + rounder::<Self>()) - rounder::<Self>();
        nearest - Self::from(1.0).only_if(nearest.gt(self))
    }
}

/// Adding this leaves no fraction, and the integer in the low bits.
#[inline(always)]
fn rounder<R: Real>() -> f64 {
    1.5 * if R::SINGLE { (1u64 << 23) as f64 } else { (1u64 << 52) as f64 }
}

/// A [`Real`], or a literal that stands for one.
pub trait Operand<R>: Copy {
    /// The value in every column.
    fn real(self) -> R;
}

impl<R: Real> Operand<R> for R {
    #[inline(always)]
    fn real(self) -> R {
        self
    }
}

impl<R: Real> Operand<R> for f64 {
    #[inline(always)]
    fn real(self) -> R {
        R::from(self)
    }
}

/// `then` where the mask holds, `otherwise` elsewhere.
#[inline(always)]
pub fn select<R: Real>(mask: R::Mask, then: R, otherwise: impl Operand<R>) -> R {
    then.blend(mask, otherwise.real())
}

/// The bits of √½, where [`Real::exponent_and_mantissa`] cuts.
pub const SQRT_HALF_32: i32 = core::f32::consts::FRAC_1_SQRT_2.to_bits() as i32;
/// The same in `f64`.
pub const SQRT_HALF_64: i64 = core::f64::consts::FRAC_1_SQRT_2.to_bits() as i64;

/// Defines methods that are always inlined. Vector code must be: only the function that it lands
/// in has the instruction set enabled.
#[macro_export]
macro_rules! inlined {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)+) => {
        $(#[inline(always)] fn $name($($parameters)*) $(-> $result)? $body)+
    };
    ($(unsafe fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)+) => {
        $(#[inline(always)] unsafe fn $name($($parameters)*) $(-> $result)? $body)+
    };
}

/// Implements the operators of a [`Real`] from expressions in `$a` and `$b`.
#[macro_export]
macro_rules! operators {
    ([$($generics:tt)*] $real:ty, |$a:ident, $b:ident| $add:expr, $sub:expr, $mul:expr, $div:expr) => {
        operators!(@one [$($generics)*] $real, Add add, |$a, $b| $add);
        operators!(@one [$($generics)*] $real, Sub sub, |$a, $b| $sub);
        operators!(@one [$($generics)*] $real, Mul mul, |$a, $b| $mul);
        operators!(@one [$($generics)*] $real, Div div, |$a, $b| $div);
        impl<$($generics)*> core::ops::Neg for $real {
            type Output = Self;
            inlined! { fn neg(self) -> Self { Self::from(-0.0) - self } }
        }
    };
    (@one [$($generics:tt)*] $real:ty, $trait:ident $method:ident, |$a:ident, $b:ident| $value:expr) => {
        impl<$($generics)*> core::ops::$trait for $real {
            type Output = Self;
            inlined! { fn $method(self, $b: Self) -> Self { let $a = self; $value } }
        }
        impl<$($generics)*> core::ops::$trait<f64> for $real {
            type Output = Self;
            inlined! { fn $method(self, other: f64) -> Self { core::ops::$trait::$method(self, Self::from(other)) } }
        }
    };
}

/// Implements [`Mask`] from expressions in `$a` and `$b` for and, or, not and any.
#[macro_export]
macro_rules! mask {
    ([$($generics:tt)*] $mask:ty, |$a:ident, $b:ident| $and:expr, $or:expr, $not:expr, $any:expr) => {
        impl<$($generics)*> core::ops::BitAnd for $mask {
            type Output = Self;
            inlined! { fn bitand(self, $b: Self) -> Self { let $a = self; $and } }
        }
        impl<$($generics)*> core::ops::BitOr for $mask {
            type Output = Self;
            inlined! { fn bitor(self, $b: Self) -> Self { let $a = self; $or } }
        }
        impl<$($generics)*> core::ops::Not for $mask {
            type Output = Self;
            inlined! { fn not(self) -> Self { let $a = self; $not } }
        }
        impl<$($generics)*> $crate::number::Mask for $mask {
            inlined! { fn any(self) -> bool { let $a = self; $any } }
        }
    };
}
