//! Colour scales, all perceptually even, and the numbers on axes.

use colorous::Gradient;
use plotters::style::RGBColor;

/// Bands of colour over a range. Values below it stay blank.
pub struct Scale {
    pub label: &'static str,
    /// The ends of the range, as logarithms if the scale is logarithmic.
    pub low: f64,
    pub high: f64,
    pub bands: usize,
    logarithmic: bool,
    /// Runs from dark to light; the bands run the other way, so that little fades into the page.
    gradient: Gradient,
}

impl Scale {
    /// Radar's usual range.
    pub fn reflectivity() -> Self {
        Self {
            label: "reflectivity (dBZ)",
            low: -10.0,
            high: 70.0,
            bands: 16,
            logarithmic: false,
            gradient: colorous::MAGMA,
        }
    }

    /// Four powers of ten, the last of which holds `largest`.
    pub fn logarithmic(label: &'static str, largest: f64) -> Self {
        let high = largest.max(1e-6).log10().ceil();
        Self { label, low: high - 4.0, high, bands: 16, logarithmic: true, gradient: colorous::VIRIDIS }
    }

    pub fn band(&self, value: f64) -> Option<usize> {
        let position = if self.logarithmic { value.log10() } else { value };
        let share = (position - self.low) / (self.high - self.low);
        (share >= 0.0).then(|| ((share * self.bands as f64) as usize).min(self.bands - 1))
    }

    pub fn colour(&self, band: usize) -> RGBColor {
        rgb(self.gradient.eval_rational(self.bands - 1 - band, self.bands))
    }

    /// The most ticks on the colour bar.
    pub fn ticks(&self) -> usize {
        if self.logarithmic { 5 } else { 9 }
    }

    pub fn tick_label(&self, position: f64) -> String {
        number(if self.logarithmic { 10f64.powf(position) } else { position })
    }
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
