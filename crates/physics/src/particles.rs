//! The fixed properties of rain, snow or graupel, whose sizes are spread as N(D) = N0·exp(−λ·D), and which
//! fall at a·D^b. G is WRF's gamma function, `rgmma`: see [`g`].

use core::f64::consts::{LOG2_E, PI};

use crate::number::fixed::{exp2, pow};
use crate::number::{Log, Real};

/// How a particle exchanges vapour and heat with the air.
pub struct Habit {
    /// Its capacitance times 4π, over its diameter.
    capacitance: f64,
    /// The ventilation coefficient in still air.
    still: f64,
    /// The factor of Sc^⅓·sqrt(Re) in that coefficient.
    ventilated: f64,
}

pub const SPHERE: Habit = Habit { capacitance: 2.0 * PI, still: 0.78, ventilated: 0.31 };
pub const PLATE: Habit = Habit { capacitance: 4.0, still: 0.65, ventilated: 0.44 };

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
    /// N0 times the habit's capacitance and its coefficient in still air.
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

impl<R: Real> Particles<R> {
    /// `a` and the `moments` give the fall speed, and `empty_slope` is λ in an empty cell.
    #[inline(always)]
    pub fn new(habit: Habit, intercept: f64, a: f64, moments: &Moments, density: f64, empty_slope: f64) -> Self {
        let b = moments.speed_power;
        Self {
            intercept: intercept.into(),
            log_intercept: intercept.into(),
            empty_size: Log::<f64>::from(empty_slope).to_the(-1.0).spread(),
            speed_power: b.into(),
            speed: (a * moments.mass_flux / 6.0).into(),
            sweep: (PI / 4.0 * intercept * a * moments.sweep).into(),
            sweep_power: (3.0 + b).into(),
            still: (habit.capacitance * intercept * habit.still).into(),
            ventilated: (habit.capacitance * intercept * habit.ventilated * pow(a, 0.5) * moments.ventilation).into(),
            ventilated_power: (2.5 + b / 2.0).into(),
            density: density.into(),
            mass: (PI * density * intercept).into(),
        }
    }
}

/// The gamma functions that come of integrating over the sizes of particles that fall at a·D^b.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Moments {
    /// b.
    speed_power: f64,
    /// G(2.5 + b/2).
    ventilation: f64,
    /// G(3 + b).
    sweep: f64,
    /// G(4 + b).
    mass_flux: f64,
    /// G(6 + b).
    pub mass_sweep: f64,
}

impl Moments {
    #[inline(always)]
    pub fn new(b: f64) -> Self {
        let (ventilation, sweep, mass_flux, mass_sweep) = (g(2.5 + b / 2.0), g(3.0 + b), g(4.0 + b), g(6.0 + b));
        Self { speed_power: b, ventilation, sweep, mass_flux, mass_sweep }
    }

    /// Derives them again if b has changed.
    #[inline(always)]
    pub fn update(&mut self, b: f64) {
        if b != self.speed_power {
            *self = Self::new(b);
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
#[inline(always)]
pub fn g(x: f64) -> f64 {
    each_of_many!(&KNOWN, |known| if known.0 == x {
        return known.1;
    });
    cut_product(x)
}

/// Weierstrass's product for Γ(x), cut at 10,000 factors: 1/G = x·exp(γx)·∏(1 + x/i)·exp(−x/i).
#[inline(always)]
fn cut_product(x: f64) -> f64 {
    const EULER: f64 = 0.577215664901532;
    let (mut product, mut exponent) = (x, 0.0);
    for i in (1..10_001).rev() {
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
