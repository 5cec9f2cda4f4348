//! How much vapour the air can hold:
//!
//! e = e0 · (Ttp/T)^A · exp((A + L/(Rv·Ttp)) · (1 − Ttp/T)),  qsat = ε·e/(p − e).

use core::f64::consts::LOG2_E;

use super::bounds::usable_temperature;
use super::coefficients::ClausiusClapeyron;
use super::{Coefficients, Edition};
use crate::number::{Real, select};

/// The floor on log2(e/e0), far below the pressure at which qsat becomes qmin.
const LOG_FLOOR: f64 = -100.0;

/// A temperature and a pressure, in the forms that saturation is found from.
#[derive(Clone, Copy)]
pub struct Saturation<R> {
    /// Ttp/T − 1.
    coldness: R,
    /// 1 − T/Ttp, times log2(e).
    least_log_ratio: R,
    /// log2(Ttp/T), which lies above that.
    log_ratio: R,
    /// Pa.
    pressure: R,
}

impl<R: Real> Saturation<R> {
    #[inline(always)]
    pub fn new(temperature: R, pressure: R, c: &Coefficients<R>) -> Self {
        let temperature = usable_temperature(temperature);
        let cooling = c.triple_point - temperature;
        let coldness = cooling * temperature.recip();
        Self { coldness, log_ratio: (coldness + 1.0).log2(), least_log_ratio: cooling * c.log_ratio_slope, pressure }
    }

    /// The saturation mixing ratio over liquid water, kg kg⁻¹.
    #[inline(always)]
    pub fn over_water(&self, c: &Coefficients<R>) -> R {
        self.mixing_ratio(c.over_water, c)
    }

    /// The same over ice; above the triple point, over water.
    #[inline(always)]
    pub fn over_ice(&self, c: &Coefficients<R>) -> R {
        let (frozen, ice, water) = (self.coldness.gt(0.0), c.over_ice, c.over_water);
        let (power, decay) = (select(frozen, ice.power, water.power), select(frozen, ice.decay, water.decay));
        self.mixing_ratio(ClausiusClapeyron { power, decay }, c)
    }

    /// Where e reaches p, which only wrf3.0 lets it, this is qmin: all vapour condenses.
    #[inline(always)]
    fn mixing_ratio(&self, over: ClausiusClapeyron<R>, c: &Coefficients<R>) -> R {
        let log_e = self.log_pressure(over, self.log_ratio);
        let e = (c.triple_pressure * log_e.max(LOG_FLOOR).exp2()).min(c.pressure_cap * self.pressure);
        let ratio = c.epsilon * e * (self.pressure - e).recip();
        if c.edition == Edition::Wrf4 { ratio } else { ratio.only_if(e.lt(self.pressure)) }.max(c.least)
    }

    /// log2(e/e0), given log2(Ttp/T).
    #[inline(always)]
    fn log_pressure(&self, over: ClausiusClapeyron<R>, log_ratio: R) -> R {
        over.decay.mul_add(self.coldness, over.power * log_ratio)
    }

    /// Where `vapour` is surely below saturation over both water and ice. This is the test of clear
    /// air, so it has to be cheap; in return it leaves out the last few per cent below saturation.
    #[inline(always)]
    pub fn surely_exceeds(&self, vapour: R, c: &Coefficients<R>) -> R::Mask {
        let (water, ice) = (
            self.log_pressure(c.over_water, self.least_log_ratio),
            self.log_pressure(c.over_ice, self.least_log_ratio),
        );
        self.surely_holds(vapour, water.min(ice), c)
    }

    /// The same over water alone.
    #[inline(always)]
    pub fn over_water_surely_exceeds(&self, vapour: R, c: &Coefficients<R>) -> R::Mask {
        self.surely_holds(vapour, self.log_pressure(c.over_water, self.least_log_ratio), c)
    }

    /// From a lower bound on log2(e/e0). With x = Ttp/T, ln x lies between 1 − 1/x and x − 1.
    #[inline(always)]
    fn surely_holds(&self, vapour: R, least_log_e: R, c: &Coefficients<R>) -> R::Mask {
        let least = least_log_e.max(LOG_FLOOR).rough_exp2() * (c.triple_pressure * 0.99);
        let holds = (vapour * self.pressure).le(least * (c.epsilon + vapour));
        if c.edition == Edition::Wrf4 {
            return holds;
        }
        // In wrf3.0, air in which water boils holds no vapour at all.
        let most_log_e = self.coldness * c.over_water.power.mul_add(LOG2_E, c.over_water.decay);
        holds & (most_log_e + c.log_triple_pressure).lt(self.pressure.least_log2())
    }
}

/// Limits what a species takes from the vapour, or gives to it if negative, kg kg⁻¹: to half of the
/// way to saturation, from which the vapour is `excess` away, and to what the species `holds`.
#[inline(always)]
pub fn half_way_at_most<R: Real>(unlimited: R, excess: R, holds: R) -> R {
    select(unlimited.lt(0.0), unlimited.max(excess * 0.5).max(-holds), unlimited.min(excess * 0.5))
}
