//! Snow and graupel taken together, as WSM6 does for their speed and their riming.

use crate::number::Real;

/// Up to this sum of their mixing ratios every mean of the two is 0, kg kg⁻¹.
pub const LEAST_MIXTURE: f64 = 1e-15;

/// The shares that snow and graupel have of their sum.
#[derive(Clone, Copy)]
pub struct Mixture<R> {
    snow: R,
    graupel: R,
}

impl<R: Real> Mixture<R> {
    /// From their mixing ratios.
    #[inline(always)]
    pub fn new(snow: R, graupel: R) -> Self {
        let sum = snow + graupel;
        let per_sum = sum.max(LEAST_MIXTURE).recip().only_if(sum.gt(LEAST_MIXTURE));
        Self { snow: snow * per_sum, graupel: graupel * per_sum }
    }

    /// The mean by mass of snow's value and graupel's.
    #[inline(always)]
    pub fn mean(self, of_snow: R, of_graupel: R) -> R {
        self.snow.mul_add(of_snow, self.graupel * of_graupel)
    }
}
