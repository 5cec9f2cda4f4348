//! How much vapour the air can hold:
//!
//! e = e0 · (Ttp/T)^A · exp((A + L/(Rv·Ttp)) · (1 − Ttp/T)),  qsat = ε·e/(p − e).

use crate::air::usable_temperature;
use crate::coefficients::{ClausiusClapeyron, Coefficients};
use crate::number::fixed::power_of_two;
use crate::number::{Log, Real, exp, select};

/// The floor on e/e0, far below the pressure at which qsat becomes qmin.
const FLOOR: f64 = power_of_two(-100);

/// A temperature and a pressure, in the forms that saturation is found from.
#[derive(Clone, Copy)]
pub struct Saturation<R> {
    /// Ttp/T − 1.
    coldness: R,
    /// Ttp/T.
    ratio: Log<R>,
    /// exp(1 − T/Ttp), which lies below that and needs no logarithm.
    least_ratio: Log<R>,
    /// Pa.
    pressure: R,
}

impl<R: Real> Saturation<R> {
    #[inline(always)]
    pub fn new(temperature: R, pressure: R, c: &Coefficients<R>) -> Self {
        let temperature = usable_temperature(temperature);
        let cooling = c.vapour.triple_point - temperature;
        let coldness = cooling * temperature.recip();
        Self {
            coldness,
            ratio: Log::of(coldness + 1.0),
            least_ratio: c.vapour.growth_of_ratio.powf(cooling).into(),
            pressure,
        }
    }

    /// The saturation mixing ratio over liquid water, kg kg⁻¹.
    #[inline(always)]
    pub fn over_water(&self, c: &Coefficients<R>) -> R {
        self.mixing_ratio(c.vapour.over_water, c)
    }

    /// The same over ice; above the triple point, over water.
    #[inline(always)]
    pub fn over_ice(&self, c: &Coefficients<R>) -> R {
        let (frozen, ice, water) = (self.coldness.gt(0.0), c.vapour.over_ice, c.vapour.over_water);
        let (power, decay) = (select(frozen, ice.power, water.power), ice.decay.blend(frozen, water.decay));
        self.mixing_ratio(ClausiusClapeyron { power, decay }, c)
    }

    /// Where water boils this is qmin: all vapour condenses.
    #[inline(always)]
    fn mixing_ratio(&self, over: ClausiusClapeyron<R>, c: &Coefficients<R>) -> R {
        let e = c.vapour.triple_pressure * self.relative_pressure(over, self.ratio).max(FLOOR).value();
        let e = e.min(c.vapour.pressure_cap * self.pressure);
        let ratio = c.vapour.epsilon * e * (self.pressure - e).recip();
        if c.edition.lets_water_boil() { ratio.only_if(e.lt(self.pressure)) } else { ratio }.max(c.qmin)
    }

    /// e/e0, given Ttp/T.
    #[inline(always)]
    fn relative_pressure(&self, over: ClausiusClapeyron<R>, ratio: Log<R>) -> Log<R> {
        over.decay.powf(self.coldness) * ratio.powf(over.power)
    }

    /// Where `vapour` is surely below saturation over both water and ice. This is the test of clear
    /// air, so it has to be cheap; in return it leaves out the last few per cent below saturation.
    #[inline(always)]
    pub fn surely_exceeds(&self, vapour: R, c: &Coefficients<R>) -> R::Mask {
        let over_water = self.relative_pressure(c.vapour.over_water, self.least_ratio);
        self.surely_holds(vapour, over_water.min(self.relative_pressure(c.vapour.over_ice, self.least_ratio)), c)
    }

    /// The same over water alone.
    #[inline(always)]
    pub fn over_water_surely_exceeds(&self, vapour: R, c: &Coefficients<R>) -> R::Mask {
        self.surely_holds(vapour, self.relative_pressure(c.vapour.over_water, self.least_ratio), c)
    }

    /// From a lower bound on e/e0.
    #[inline(always)]
    fn surely_holds(&self, vapour: R, least_relative_pressure: Log<R>, c: &Coefficients<R>) -> R::Mask {
        let least = least_relative_pressure.max(FLOOR).rough_value() * (c.vapour.triple_pressure * 0.99);
        // The cap on e bounds saturation too, though only far above 1 kg kg⁻¹.
        let holds = (vapour * self.pressure).le(least * (c.vapour.epsilon + vapour)) & vapour.le(1.0);
        if !c.edition.lets_water_boil() {
            return holds;
        }
        // Air in which water boils holds no vapour at all. Ttp/T lies below exp(Ttp/T − 1).
        let most_relative_pressure =
            (exp::<R>(1.0).powf(c.vapour.over_water.power) * c.vapour.over_water.decay).powf(self.coldness);
        holds & (most_relative_pressure * c.vapour.log_triple_pressure).lt(Log::roughly_below(self.pressure))
    }
}
