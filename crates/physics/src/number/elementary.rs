//! `exp2` and `log2` from correctly rounded operations alone, since no two libms agree.
//!
//! The polynomials are minimax fits, as short as leaves their error far below the scheme's own
//! sensitivity to rounding. The tests below hold the worst errors.

use super::real::Real;

/// (2^x − 1)/x for |x| ≤ ½, lowest power first.
const EXP2_SINGLE: [f64; 5] = [0.693147003, 0.24022242, 0.05550734, 0.009671534, 0.001326469];
const EXP2_DOUBLE: [f64; 8] = [
    0.6931471805481875,
    0.2402265069811155,
    0.055504109353501425,
    0.009618128616188376,
    0.0013333454788046894,
    0.00015403825271473193,
    1.5309174175264847e-05,
    1.3178998814937825e-06,
];

/// log2(1 + x)/x for √½ ≤ 1 + x < √2, lowest power first.
const LOG2_SINGLE: [f64; 7] = [1.4426998, -0.7213759, 0.4804645, -0.3589615, 0.29727006, -0.2727018, 0.17061228];
const LOG2_DOUBLE: [f64; 14] = [
    1.4426950408758787,
    -0.7213475201106899,
    0.48089835149440363,
    -0.3606738242335527,
    0.2885386316620216,
    -0.2404449160151021,
    0.20611067514717973,
    -0.1804702738111438,
    0.16019501709033254,
    -0.14215275706697236,
    0.13012498370526215,
    -0.13599910443249055,
    0.13406305936324261,
    -0.0695510483974479,
];

#[inline(always)]
fn polynomial<R: Real, const N: usize>(x: R, coefficients: [f64; N]) -> R {
    let mut sum = R::from(coefficients[N - 1]);
    for power in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[power]);
    }
    sum
}

/// `2^x`, for `x` between −125 and 127 (`f64`: −1021 and 1023).
#[inline(always)]
pub fn exp2<R: Real>(x: R) -> R {
    let (whole, fraction) = x.whole_and_fraction();
    let slope = if R::SINGLE { polynomial(fraction, EXP2_SINGLE) } else { polynomial(fraction, EXP2_DOUBLE) };
    slope.mul_add(fraction, 1.0).scale(whole)
}

/// The same within 0.3 %, for a bound.
#[inline(always)]
pub fn rough_exp2<R: Real>(x: R) -> R {
    let (whole, fraction) = x.whole_and_fraction();
    polynomial(fraction, [1.0, 0.7029, 0.2398]).scale(whole)
}

/// The logarithm to base 2 of a positive number. 0 gives −127 (`f64`: −1023).
#[inline(always)]
pub fn log2<R: Real>(x: R) -> R {
    let (exponent, mantissa) = x.exponent_and_mantissa();
    let excess = mantissa - 1.0;
    let slope = if R::SINGLE { polynomial(excess, LOG2_SINGLE) } else { polynomial(excess, LOG2_DOUBLE) };
    slope.mul_add(excess, exponent)
}

/// The correctly rounded `1 / x` in `f32`, from any estimate within 2 ulp. These are two of Newton's
/// steps. The first is nudged up, or both would end on a tie where the mantissa is all ones.
#[cfg(any(test, target_arch = "nvptx64"))]
#[inline(always)]
pub fn refined_reciprocal<R: Real>(x: R, estimate: R) -> R {
    let better = estimate.mul_add(estimate.mul_add(-x, 1.0) + super::fixed::power_of_two(-30), estimate);
    better.mul_add(better.mul_add(-x, 1.0), better)
}

#[cfg(test)]
mod tests {
    use super::{exp2, log2, rough_exp2};
    use crate::number::Scalar;

    type Single = fn(Scalar<f32>) -> Scalar<f32>;

    /// The largest error at a million points between `low` and `high`, bunched near 0.
    fn worst(low: f64, high: f64, error: impl Fn(f64) -> f64) -> f64 {
        let points = (0..=500_000).map(|n| (f64::from(n) / 5e5).powi(3));
        points.flat_map(|x| [error(x * low), error(x * high)]).fold(0.0, f64::max)
    }

    #[test]
    fn exp2_has_a_small_relative_error_over_its_whole_range() {
        let [rough, single] = [rough_exp2, exp2].map(|exp2: Single| {
            worst(-125.0, 127.0, |x| (f64::from(exp2(Scalar(x as f32)).0) / f64::from(x as f32).exp2() - 1.0).abs())
        });
        let double = worst(-1021.0, 1023.0, |x| (exp2(Scalar(x)).0 / x.exp2() - 1.0).abs());
        println!("exp2: {single:.2e} (rough: {rough:.2e}) in f32; {double:.2e} in f64");
        assert!(rough < 3e-3 && single < 2e-7 && double < 1e-12);
    }

    #[test]
    fn log2_has_a_small_absolute_error_beyond_the_rounding_of_its_result() {
        let beyond = |got: f64, x: f64, epsilon: f64| (got - x.log2()).abs() - 0.5 * epsilon * x.log2().abs();
        let single = worst(-126.0, 127.0, |power| {
            let x = power.exp2() as f32;
            beyond(log2(Scalar(x)).0.into(), x.into(), f32::EPSILON.into())
        });
        let double = worst(-1022.0, 1023.0, |power| beyond(log2(Scalar(power.exp2())).0, power.exp2(), f64::EPSILON));
        println!("log2: {single:.2e} in f32; {double:.2e} in f64");
        assert!(single < 4e-7 && double < 1e-12);
    }

    #[test]
    fn every_reciprocal_is_refined_to_the_rounded_one() {
        let every_mantissa = (1f32.to_bits()..2f32.to_bits()).map(f32::from_bits);
        for x in every_mantissa.chain([1e-37, 1e37, -3.0]) {
            for error in -2..=2 {
                let estimate = f32::from_bits((1.0 / x).to_bits().wrapping_add_signed(error));
                assert_eq!(super::refined_reciprocal(Scalar(x), Scalar(estimate)).0, 1.0 / x, "{x}, {error} ulp");
            }
        }
    }

    #[test]
    fn powers_of_two_are_exact() {
        assert_eq!(exp2(Scalar(0.0f32)).0, 1.0);
        assert_eq!(exp2(Scalar(-10.0f64)).0, 1.0 / 1024.0);
        assert_eq!(log2(Scalar(8.0f32)).0, 3.0);
        assert_eq!(log2(Scalar(0.0f32)).0, -127.0);
    }
}
