//! How much vapour the air can hold:
//!
//! e = e0 · (Ttp/T)^A · exp((A + L/(Rv·Ttp)) · (1 − Ttp/T)),  qsat = ε·e/(p − e).

use super::Coefficients;
use super::bounds::usable_temperature;
use super::coefficients::ClausiusClapeyron;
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
        let (water, ice) = vapour_pressures(temperature, c);
        Self { water: mixing_ratio(water, pressure, c), ice: mixing_ratio(ice, pressure, c) }
    }
}

/// The saturation mixing ratio over liquid water alone, kg kg⁻¹.
#[inline(always)]
pub fn over_water<R: Real>(temperature: R, pressure: R, c: &Coefficients<R>) -> R {
    mixing_ratio(Coldness::new(temperature, c).vapour_pressure(&c.over_water, c), pressure, c)
}

/// Where the air is below saturation over both water and ice, with a margin that covers rounding.
/// It needs no division by p − e, so it is the cheaper test of clear air.
#[inline(always)]
pub fn surely_below<R: Real>(vapour: R, temperature: R, pressure: R, c: &Coefficients<R>) -> R::Mask {
    let (water, ice) = vapour_pressures(temperature, c);
    let e = water.min(ice);
    (vapour * (pressure - e)).le(c.epsilon * 0.9999 * e) & capped(water.max(ice), pressure, c).lt(pressure)
}

/// Over water and over ice, Pa.
#[inline(always)]
fn vapour_pressures<R: Real>(temperature: R, c: &Coefficients<R>) -> (R, R) {
    let coldness = Coldness::new(temperature, c);
    let (water, ice) = (coldness.vapour_pressure(&c.over_water, c), coldness.vapour_pressure(&c.over_ice, c));
    (water, select(temperature.lt(c.triple_point), ice, water))
}

/// Where e reaches p, which only wrf3.0 lets it, this is qmin: all vapour condenses.
#[inline(always)]
fn mixing_ratio<R: Real>(vapour_pressure: R, pressure: R, c: &Coefficients<R>) -> R {
    let e = capped(vapour_pressure, pressure, c);
    (c.epsilon * e / (pressure - e)).only_if(e.lt(pressure)).max(c.least)
}

#[inline(always)]
fn capped<R: Real>(vapour_pressure: R, pressure: R, c: &Coefficients<R>) -> R {
    vapour_pressure.min(c.pressure_cap * pressure)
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
        let temperature = usable_temperature(temperature);
        let excess = (c.triple_point - temperature) / temperature;
        Self { excess, log_ratio: (excess + 1.0).log2() }
    }

    #[inline(always)]
    fn vapour_pressure(&self, over: &ClausiusClapeyron<R>, c: &Coefficients<R>) -> R {
        // The floor is far below the pressure at which qsat becomes qmin.
        c.triple_pressure * over.decay.mul_add(self.excess, over.power * self.log_ratio).max(-100.0).exp2()
    }
}
