//! Functions for the scheme's fixed coefficients: slow, good to the last bits of an `f64`, and able
//! to run in the compiler. Like everything here they owe nothing to a libm.

use core::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// The logarithm to base 2 of a positive number. The compiler works out that of a literal.
#[inline(always)]
pub const fn log2(x: f64) -> f64 {
    let exponent = ((x * SQRT_2).to_bits() >> 52) as i64 - 1023;
    let mantissa = x * power_of_two(-exponent);
    // ln m = 2 atanh z
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let (mut sum, mut odd) = (0.0, 23);
    while odd > 0 {
        sum = sum * z * z + 1.0 / odd as f64;
        odd -= 2;
    }
    exponent as f64 + 2.0 * LOG2_E * z * sum
}

/// `2^x`.
#[inline(always)]
pub const fn exp2(x: f64) -> f64 {
    let whole = x as i64;
    let y = (x - whole as f64) * LN_2;
    let (mut sum, mut n) = (1.0, 18.0);
    while n > 0.0 {
        sum = 1.0 + sum * (y / n);
        n -= 1.0;
    }
    sum * power_of_two(whole)
}

/// `x^y`, for a positive `x`.
#[inline(always)]
pub const fn pow(x: f64, y: f64) -> f64 {
    exp2(y * log2(x))
}

/// `2^n`, exactly.
#[inline(always)]
pub const fn power_of_two(n: i64) -> f64 {
    f64::from_bits(((n + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    #[test]
    fn they_agree_with_the_standard_library() {
        for n in -600..600 {
            let x = f64::from(n) * 0.173;
            assert_relative_eq!(super::exp2(x), x.exp2(), max_relative = 1e-15, epsilon = 0.0);
            assert_relative_eq!(super::log2(x.exp2()), x, max_relative = 1e-15);
        }
    }
}
