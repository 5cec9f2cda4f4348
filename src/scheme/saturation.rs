//! How much vapour the air can hold:
//!
//! e = e0 · (Ttp/T)^A · exp((A + L/(Rv·Ttp)) · (1 − Ttp/T)),  qsat = ε·e/(p − e).

use core::f64::consts::LOG2_E;

use super::bounds::usable_temperature;
use super::coefficients::ClausiusClapeyron;
use super::{Coefficients, Edition};
use crate::number::{Real, select};

/// Saturation mixing ratios, kg kg⁻¹.
#[derive(Clone, Copy)]
pub struct Saturation<R> {
    /// Over liquid water.
    pub water: R,
    /// Over ice; above the triple point, over water.
    pub ice: R,
}

impl<R: Real> Saturation<R> {
    #[inline(always)]
    pub fn new(temperature: R, pressure: R, c: &Coefficients<R>) -> Self {
        let coldness = Coldness::new(temperature, c);
        let water = coldness.vapour_pressure(&c.over_water, c);
        let ice = select(temperature.lt(c.triple_point), coldness.vapour_pressure(&c.over_ice, c), water);
        Self { water: mixing_ratio(water, pressure, c), ice: mixing_ratio(ice, pressure, c) }
    }
}

/// The saturation mixing ratio over liquid water alone, kg kg⁻¹.
#[inline(always)]
pub fn over_water<R: Real>(temperature: R, pressure: R, c: &Coefficients<R>) -> R {
    mixing_ratio(Coldness::new(temperature, c).vapour_pressure(&c.over_water, c), pressure, c)
}

/// Where the air is surely below saturation over both water and ice. This is the test of clear air,
/// so it has to be cheap; in return it leaves out the last few per cent below saturation.
#[inline(always)]
pub fn surely_below<R: Real>(vapour: R, temperature: R, pressure: R, c: &Coefficients<R>) -> R::Mask {
    // With x = Ttp/T, ln x lies between 1 − 1/x and x − 1.
    let excess = Coldness::excess(temperature, c);
    let least_log_ratio = (c.triple_point - usable_temperature(temperature)) * c.log_ratio_slope;
    let least = c.over_water.exponent(excess, least_log_ratio).min(c.over_ice.exponent(excess, least_log_ratio));
    let e = least.max(-100.0).rough_exp2() * (c.triple_pressure * 0.99);
    let below = (vapour * pressure).le(e * (c.epsilon + vapour));
    if c.edition == Edition::Wrf4 {
        return below;
    }
    // In wrf3.0, air that boils holds no vapour at all.
    let most_log_ratio = excess * LOG2_E;
    let most = c.over_water.exponent(excess, most_log_ratio).max(-100.0).rough_exp2();
    below & (most * (c.triple_pressure * 1.01)).lt(pressure)
}

/// Where e reaches p, which only wrf3.0 lets it, this is qmin: all vapour condenses.
#[inline(always)]
fn mixing_ratio<R: Real>(vapour_pressure: R, pressure: R, c: &Coefficients<R>) -> R {
    let e = vapour_pressure.min(c.pressure_cap * pressure);
    (c.epsilon * e / (pressure - e)).only_if(e.lt(pressure)).max(c.least)
}

/// The temperature, in the two forms that a vapour pressure needs.
struct Coldness<R> {
    /// Ttp/T − 1.
    excess: R,
    /// log2(Ttp/T).
    log_ratio: R,
}

impl<R: Real> Coldness<R> {
    #[inline(always)]
    fn new(temperature: R, c: &Coefficients<R>) -> Self {
        let excess = Self::excess(temperature, c);
        Self { excess, log_ratio: (excess + 1.0).log2() }
    }

    #[inline(always)]
    fn excess(temperature: R, c: &Coefficients<R>) -> R {
        let temperature = usable_temperature(temperature);
        (c.triple_point - temperature) / temperature
    }

    #[inline(always)]
    fn vapour_pressure(&self, over: &ClausiusClapeyron<R>, c: &Coefficients<R>) -> R {
        // The floor is far below the pressure at which qsat becomes qmin.
        c.triple_pressure * over.exponent(self.excess, self.log_ratio).max(-100.0).exp2()
    }
}

impl<R: Real> ClausiusClapeyron<R> {
    /// log2(e/e0), from the two parts of a [`Coldness`].
    #[inline(always)]
    fn exponent(&self, excess: R, log_ratio: R) -> R {
        self.decay.mul_add(excess, self.power * log_ratio)
    }
}
