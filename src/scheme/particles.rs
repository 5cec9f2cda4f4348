//! The fixed properties of rain, snow or graupel, whose sizes are spread as N(D) = N0·exp(−λ·D), and which
//! fall at a·D^b. G is WRF's gamma function, `rgmma`: see [`g`].

use core::f64::consts::{LOG2_E, PI};

use crate::number::fixed::{exp2, pow};
use crate::number::{Log, Real};

/// How a particle exchanges vapour and heat with the air.
pub struct Shape {
    /// Its capacitance times 4π, over its diameter.
    capacitance: f64,
    /// The ventilation coefficient in still air.
    still: f64,
    /// The factor of Sc^⅓·sqrt(Re) in that coefficient.
    ventilated: f64,
}

pub const SPHERE: Shape = Shape { capacitance: 2.0 * PI, still: 0.78, ventilated: 0.31 };
pub const PLATE: Shape = Shape { capacitance: 4.0, still: 0.65, ventilated: 0.44 };

/// The factors and powers in the formulas of a [`Spectrum`](super::spectrum::Spectrum).
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Particles<R> {
    /// N0, m⁻⁴.
    pub intercept: R,
    pub log_intercept: Log<R>,
    /// 1/λ in an empty cell, m.
    pub empty_size: Log<R>,
    /// b.
    pub speed_power: R,
    /// a·G(4 + b)/6.
    pub speed: Log<R>,
    /// π/4·N0·a·G(3 + b).
    pub sweep: R,
    /// 3 + b.
    pub sweep_power: R,
    /// N0 times the shape's capacitance and its coefficient in still air.
    pub still: R,
    /// N0·sqrt(a)·G(2.5 + b/2) times its capacitance and its factor of ventilation.
    pub ventilated: R,
    /// 2.5 + b/2.
    pub ventilated_power: R,
    /// ρx: the particles' own density, kg m⁻³.
    pub density: R,
    /// π·ρx·N0.
    pub mass: Log<R>,
}

impl Particles<f64> {
    /// All but what follows from their density, which may be a host's constant. `empty_slope` is λ in an empty cell.
    pub fn new(shape: Shape, intercept: f64, [a, b]: [f64; 2], empty_slope: f64) -> Self {
        Self {
            intercept,
            log_intercept: intercept.into(),
            empty_size: Log::<f64>::from(empty_slope).to_the(-1.0),
            speed_power: b,
            speed: (a * g(4.0 + b) / 6.0).into(),
            sweep: PI / 4.0 * intercept * a * g(3.0 + b),
            sweep_power: 3.0 + b,
            still: shape.capacitance * intercept * shape.still,
            ventilated: shape.capacitance * intercept * shape.ventilated * pow(a, 0.5) * g(2.5 + b / 2.0),
            ventilated_power: 2.5 + b / 2.0,
            density: f64::NAN,
            mass: 1.0.into(),
        }
    }

    /// With their density, and in every column.
    #[inline(always)]
    pub fn of_density<R: Real>(&self, density: f64) -> Particles<R> {
        Particles {
            intercept: self.intercept.into(),
            log_intercept: self.log_intercept.spread(),
            empty_size: self.empty_size.spread(),
            speed_power: self.speed_power.into(),
            speed: self.speed.spread(),
            sweep: self.sweep.into(),
            sweep_power: self.sweep_power.into(),
            still: self.still.into(),
            ventilated: self.ventilated.into(),
            ventilated_power: self.ventilated_power.into(),
            density: density.into(),
            mass: (PI * density * self.intercept).into(),
        }
    }
}

/// G at WRF's own exponents, to the last digit as WRF rounds it.
const KNOWN: [(f64, f64); 7] = [
    (3.0 + 0.8, 4.690786833363886),
    (4.0 + 0.8, 17.817328905832817),
    (6.0 + 0.8, 495.4595673713813),
    (2.5 + 0.8 / 2.0, 1.8265869519789006),
    (3.0 + 0.41, 3.0115638223108796),
    (4.0 + 0.41, 10.265419060185017),
    (2.5 + 0.41 / 2.0, 1.5502934809753752),
];

/// WRF's stand-in for the gamma function, which is about 0.1 % lower.
pub fn g(x: f64) -> f64 {
    KNOWN.iter().find(|known| known.0 == x).map_or_else(|| cut_product(x), |known| known.1)
}

/// Weierstrass's product for Γ(x), cut at 10,000 factors: 1/G = x·exp(γx)·∏(1 + x/i)·exp(−x/i).
fn cut_product(x: f64) -> f64 {
    const EULER: f64 = 0.577215664901532;
    let (mut product, mut exponent) = (x, 0.0);
    for i in (1..=10_000).rev() {
        let share = x / f64::from(i);
        (product, exponent) = (product * (1.0 + share), exponent + share);
    }
    exp2((exponent - EULER * x) * LOG2_E) / product
}

#[cfg(test)]
mod tests {
    #[test]
    fn wrfs_values_of_g_are_the_cut_product() {
        for (x, stated) in super::KNOWN {
            approx::assert_relative_eq!(super::cut_product(x), stated, max_relative = 1e-11);
        }
    }
}
