//! Precipitation at the ground.

use super::{Coefficients, Edition};
use crate::number::{Real, select};

/// A column's surface fields, in mm of water.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Surface<R> {
    /// The running total of all precipitation.
    rain: R,
    /// The running total of snow and ice.
    snow: R,
    /// This call's precipitation.
    rainncv: R,
    /// This call's snow and ice.
    snowncv: R,
    /// The frozen share, from 0 to 1.
    sr: R,
}

impl<R: Real> Surface<R> {
    /// At the start of a call, from the running totals.
    #[inline(always)]
    pub fn new(rain: R, snow: R) -> Self {
        Self { rain, snow, rainncv: R::zero(), snowncv: R::zero(), sr: R::zero() }
    }

    /// Adds the ice, rain and snow that landed in a minor step, kg m⁻².
    #[inline(always)]
    pub fn collect(&mut self, [ice, rain, snow]: [R; 3], c: &Coefficients<R>) {
        let frozen = (snow + ice) * c.millimetres;
        let all = rain.mul_add(c.millimetres, frozen);
        self.rain = select(all.gt(0.0), self.rain + all, self.rain);
        self.snow = select(frozen.gt(0.0), self.snow + frozen, self.snow);
        // wrf3.0 reports only the last minor step.
        (self.rainncv, self.snowncv) =
            if c.edition == Edition::Wrf4 { (self.rainncv + all, self.snowncv + frozen) } else { (all, frozen) };
        self.sr = self.snowncv / (self.rainncv + 1e-12);
    }

    /// `rain`, `snow`, `rainncv`, `snowncv` and `sr`.
    #[inline(always)]
    pub fn fields(self) -> [R; 5] {
        [self.rain, self.snow, self.rainncv, self.snowncv, self.sr]
    }
}
