//! As much complex arithmetic as the bright band needs.

use core::f64::consts::LN_2;
use core::ops::{Add, Div, Mul, Sub};

use crate::number::{Log, Real};

#[derive(Clone, Copy)]
pub struct Complex<R> {
    re: R,
    im: R,
}

impl<R: Real> Complex<R> {
    #[inline(always)]
    pub fn of((re, im): (f64, f64)) -> Self {
        Self { re: re.into(), im: im.into() }
    }

    #[inline(always)]
    pub fn real(re: R) -> Self {
        Self { re, im: R::zero() }
    }

    #[inline(always)]
    pub fn norm_squared(self) -> R {
        self.re.mul_add(self.re, self.im * self.im)
    }

    /// The natural logarithm, within 20° of the positive real axis. The permittivities of water, of
    /// ice and of their mixtures all lie there, and so do their ratios.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let tangent = self.im / self.re;
        let mut series = R::zero();
        for n in (0..12).rev() {
            series = series.mul_add(-(tangent * tangent), 1.0 / f64::from(2 * n + 1));
        }
        Self { re: Log::of(self.norm_squared()).log2() * (0.5 * LN_2), im: tangent * series }
    }
}

impl<R: Real> Add for Complex<R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<R: Real> Sub for Complex<R> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<R: Real> Mul for Complex<R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

impl<R: Real> Div for Complex<R> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let scale = R::from(1.0) / other.norm_squared();
        self * Self { re: other.re * scale, im: -other.im * scale }
    }
}
