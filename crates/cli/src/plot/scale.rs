//! Colour scales, all perceptually even, and the numbers on axes.

use colorous::Gradient;
use plotters::style::RGBColor;

/// The number of colours in a scale.
pub const BANDS: usize = 16;

/// Bands of colour over a range. Values below it stay blank.
pub struct Scale {
    pub units: &'static str,
    /// The ends of the range, as logarithms if the scale is logarithmic.
    low: f64,
    high: f64,
    spacing: Spacing,
    /// Runs from dark to light; the bands run the other way, so that little fades into the page.
    gradient: Gradient,
}

#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    Even,
    Logarithmic,
    /// Even, about a blank 0.
    Signed,
}

impl Scale {
    /// Radar's usual range.
    pub fn reflectivity() -> Self {
        Self { units: "dBZ", low: -10.0, high: 70.0, spacing: Spacing::Even, gradient: colorous::MAGMA }
    }

    /// Four powers of ten, up to the first band that holds `largest`.
    pub fn logarithmic(units: &'static str, largest: f64) -> Self {
        let high = (4.0 * largest.max(1e-4).log10()).ceil() / 4.0;
        Self { units, low: high - 4.0, high, spacing: Spacing::Logarithmic, gradient: colorous::VIRIDIS }
    }

    /// Red upwards and blue downwards, to a round speed that holds `fastest`.
    pub fn wind(fastest: f64) -> Self {
        let decade = 10f64.powf(fastest.max(1e-3).log10().floor());
        let round = [1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 6.0, 8.0].into_iter().find(|round| round * decade >= fastest);
        let high = round.unwrap_or(10.0) * decade;
        Self { units: "m/s", low: -high, high, spacing: Spacing::Signed, gradient: colorous::RED_BLUE }
    }

    pub fn band(&self, value: f64) -> Option<usize> {
        let position = match self.spacing {
            Spacing::Logarithmic => value.log10(),
            Spacing::Signed if value.abs() < 0.01 * self.high => return None,
            _ => value,
        };
        let share = (position - self.low) / (self.high - self.low);
        (share >= 0.0).then(|| ((share * BANDS as f64) as usize).min(BANDS - 1))
    }

    pub fn colour(&self, band: usize) -> RGBColor {
        rgb(self.gradient.eval_rational(BANDS - 1 - band, BANDS))
    }

    /// The bands whose lower edges are round numbers, with those values.
    pub fn ticks(&self) -> impl Iterator<Item = (usize, String)> {
        (0..=BANDS).filter_map(|band| {
            let edge = self.low + (self.high - self.low) * band as f64 / BANDS as f64;
            let (is_round, value) = match self.spacing {
                Spacing::Even => (edge % 10.0 == 0.0, edge),
                Spacing::Logarithmic => (edge % 1.0 == 0.0, 10f64.powf(edge)),
                Spacing::Signed => (band % 4 == 0, edge),
            };
            is_round.then(|| (band, number(value)))
        })
    }
}

/// A unit in which `largest`, given in `units[0]`, is a short number, and the factor that converts to it.
/// Each unit is a thousandth of the one before.
pub fn handy_unit(largest: f64, units: &[&'static str]) -> (&'static str, f64) {
    let factor = |index: usize| 1000f64.powi(index as i32);
    let index =
        (0..units.len()).find(|&index| largest == 0.0 || largest * factor(index) >= 0.1).unwrap_or(units.len() - 1);
    (units[index], factor(index))
}

pub fn rgb(colour: colorous::Color) -> RGBColor {
    RGBColor(colour.r, colour.g, colour.b)
}

/// The shortest form of a tick's value.
pub fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    let text = match rounded.abs() {
        0.0 => "0".to_owned(),
        1e-4..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    };
    text.replace('-', "−")
}
