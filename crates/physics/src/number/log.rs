//! Positive quantities held as their logarithms, so that a product of powers is written as in the papers
//! and computed as a sum.

use core::f64::consts::LOG2_E;
use core::ops::{Div, Mul};

use super::real::{Operand, Real};
use super::{elementary, fixed};

/// A positive quantity, held as its logarithm to base 2. Only [`Log::of`] and [`Log::value`] cost more than
/// one operation. A literal may stand in any product.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Log<R>(R);

/// A [`Log`] raised to a power. The product that it goes into takes it in one fused operation.
#[derive(Clone, Copy)]
pub struct Power<R> {
    base: R,
    exponent: R,
}

/// `e^x`. So `exp(-0.07).powf(u)` is exp(−0.07·u).
#[inline(always)]
pub fn exp<R: From<f64>>(x: f64) -> Log<R> {
    Log(R::from(x * LOG2_E))
}

impl<R: From<f64>> From<f64> for Log<R> {
    inlined! { fn from(value: f64) -> Self { Self(fixed::log2(value).into()) } }
}

impl<R: Real> From<Power<R>> for Log<R> {
    inlined! { fn from(power: Power<R>) -> Self { Self(power.base * power.exponent) } }
}

impl<R> Log<R> {
    /// `2^log2`.
    #[inline(always)]
    pub const fn from_log2(log2: R) -> Self {
        Self(log2)
    }
}

impl Log<f64> {
    /// The same in every column.
    #[inline(always)]
    pub fn spread<R: Real>(self) -> Log<R> {
        Log(self.0.into())
    }

    /// `self^exponent`.
    #[inline(always)]
    pub fn to_the(self, exponent: f64) -> Self {
        Self(self.0 * exponent)
    }
}

impl<R: Real> Log<R> {
    /// 0 counts as 2⁻¹²⁷ (`f64`: 2⁻¹⁰²³), which is too small for [`Log::value`].
    #[inline(always)]
    pub fn of(value: R) -> Self {
        Self(R::common(value, elementary::log2))
    }

    /// Between a half and the whole of `value`, for a bound.
    #[inline(always)]
    pub fn roughly_below(value: R) -> Self {
        Self(value.exponent_and_mantissa().0 - 0.51)
    }

    /// 1, a product with which costs nothing.
    #[inline(always)]
    pub fn one() -> Self {
        Self(R::from(-0.0))
    }

    /// The quantity itself, which must be a normal number in every column.
    #[inline(always)]
    pub fn value(self) -> R {
        R::common(self.0, elementary::exp2)
    }

    /// The same within 0.3 %, for a bound.
    #[inline(always)]
    pub fn rough_value(self) -> R {
        R::common(self.0, elementary::rough_exp2)
    }

    /// Its logarithm to base 2.
    #[inline(always)]
    pub fn log2(self) -> R {
        self.0
    }

    #[inline(always)]
    pub fn powf(self, exponent: impl Operand<R>) -> Power<R> {
        Power { base: self.0, exponent: exponent.real() }
    }

    #[inline(always)]
    pub fn sqrt(self) -> Power<R> {
        self.powf(0.5)
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        Self(-self.0)
    }

    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        Self(self.0.min(other.into().0))
    }

    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        Self(self.0.max(other.into().0))
    }

    #[inline(always)]
    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }

    #[inline(always)]
    pub fn lt(self, other: Self) -> R::Mask {
        self.0.lt(other.0)
    }

    /// `self` where the mask holds, else `other`.
    #[inline(always)]
    pub fn blend(self, mask: R::Mask, other: Self) -> Self {
        Self(self.0.blend(mask, other.0))
    }
}

impl<R: Real> Power<R> {
    /// As [`Log::value`].
    #[inline(always)]
    pub fn value(self) -> R {
        Log::from(self).value()
    }
}

/// Implements `left op right` from an expression in `$a` and `$b`.
macro_rules! operations {
    ($($trait:ident $method:ident($a:ident: $left:ty, $b:ident: $right:ty) -> $result:ty = $value:expr;)+) => {$(
        impl<R: Real> $trait<$right> for $left {
            type Output = $result;

            #[inline(always)]
            #[allow(clippy::suspicious_arithmetic_impl, reason = "the logarithm of a product is a sum")]
            fn $method(self, $b: $right) -> $result {
                let $a = self;
                $value
            }
        }
    )+};
}

operations! {
    Mul mul(a: Log<R>, b: Log<R>) -> Log<R> = Log(a.0 + b.0);
    Div div(a: Log<R>, b: Log<R>) -> Log<R> = Log(a.0 - b.0);
    Mul mul(a: Power<R>, b: Log<R>) -> Log<R> = Log(a.base.mul_add(a.exponent, b.0));
    Mul mul(a: Log<R>, b: Power<R>) -> Log<R> = b * a;
    Div div(a: Log<R>, b: Power<R>) -> Log<R> = Log(b.base.mul_add(-b.exponent, a.0));
    Mul mul(a: Power<R>, b: Power<R>) -> Log<R> = a * Log::from(b);
    Mul mul(a: f64, b: Log<R>) -> Log<R> = b * Log::from(a);
    Mul mul(a: f64, b: Power<R>) -> Log<R> = b * Log::from(a);
}

#[cfg(test)]
mod tests {
    use super::{Log, exp};
    use crate::number::Scalar;

    #[test]
    fn a_formula_has_the_value_that_it_reads_as() {
        let (x, y) = (Log::of(Scalar(3.0f64)), Log::of(Scalar(0.2)));
        let formula = 7.0 * x.powf(1.5) / y.powf(2.0) * (exp(-0.3).powf(4.0) * y.sqrt()) / x.recip();
        let value = 7.0 * 3f64.powf(1.5) / 0.04 * (-1.2f64).exp() * 0.2f64.sqrt() * 3.0;
        approx::assert_relative_eq!(formula.value().0, value, max_relative = 1e-11);
        approx::assert_relative_eq!(x.clamp(0.5, 2.0).value().0, 2.0, max_relative = 1e-11);
    }
}
