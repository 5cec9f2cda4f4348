//! The papers' helper functions for one cell, with no regard for speed.

use std::f64::consts::PI;

use super::storage::Number;
use crate::particles::g;
use crate::{Coefficients, Constants, Edition, Parameters, Scheme, Setup};

pub const PARAMETERS: &str = "xncr=1e8,r0=1e-5,peaut=0.4,n0r=2e7,n0s=5e6,alpha=0.1,avtr=700,bvtr=0.75,avts=16,bvts=0.47,\
    eacrc=0.7,dicon=13,dimax=4e-4,pfrz1=150,pfrz2=0.6,n0g=3e6,deng=400,avtg=300,bvtg=0.85,qs0=5e-4";

pub const DENSITY: f64 = 0.8;
pub const PRESSURE: f64 = 6e4;
pub const T0: f64 = 273.15;
pub const LS: f64 = 2.85e6;
pub const LF: f64 = 3.5e5;

/// With these parameters and `more`.
pub fn coefficients(scheme: Scheme, edition: Edition, more: &str, dt: f64) -> Coefficients<Number> {
    let parameters: Parameters = format!("{PARAMETERS},{more}").parse().unwrap();
    Coefficients::new(&Setup::new(scheme, edition, false, &parameters), &Constants::WRF, dt)
}

pub fn density_correction() -> f64 {
    (1.28 / DENSITY).sqrt()
}

/// The air at a temperature.
#[derive(Clone, Copy)]
pub struct Air(pub f64);

impl Air {
    fn saturation(self, capacitance: f64, latent: f64) -> f64 {
        let (a, x) = ((capacitance - 1846.4) / 461.6, 273.16 / self.0);
        let e = 610.78 * x.powf(a) * ((a + latent / (461.6 * 273.16)) * (1.0 - x)).exp();
        287.0 / 461.6 * e / (PRESSURE - e)
    }

    pub fn over_water(self) -> f64 {
        self.saturation(4190.0, 2.5e6)
    }

    pub fn over_ice(self) -> f64 {
        self.saturation(2106.0, LS)
    }

    pub fn vaporisation(self) -> f64 {
        2.5e6 - (4190.0 - 1846.4) * (self.0 - T0)
    }

    fn viscosity(self) -> f64 {
        1.496e-6 * self.0.powf(1.5) / (self.0 + 120.0)
    }

    fn diffusivity(self) -> f64 {
        8.794e-5 * self.0.powf(1.81) / PRESSURE
    }

    pub fn conductivity(self) -> f64 {
        1414.0 * self.viscosity()
    }

    fn ventilation(self) -> f64 {
        let kinematic = self.viscosity() / DENSITY;
        (kinematic / self.diffusivity()).powf(0.3333333) * (density_correction() / kinematic).sqrt()
    }

    /// (S − 1)/AB.
    pub fn growth(self, vapour: f64, saturation: f64, latent: f64) -> f64 {
        let thermal = DENSITY * latent * latent / (self.conductivity() * 461.6 * self.0 * self.0);
        (vapour / saturation - 1.0) / (thermal + 1.0 / (saturation * self.diffusivity()))
    }
}

/// Rain, snow or graupel.
#[derive(Clone, Copy)]
pub struct Particles {
    /// N0·F.
    pub intercept: f64,
    /// 1/λ.
    pub size: f64,
    a: f64,
    b: f64,
    /// The three numbers of its capacity.
    shape: [f64; 3],
}

impl Particles {
    fn new(q: f64, intercept: f64, density: f64, [a, b]: [f64; 2], shape: [f64; 3]) -> Self {
        Self { intercept, size: (DENSITY * q / (PI * density * intercept)).powf(0.25), a, b, shape }
    }

    pub fn rain(q: f64) -> Self {
        Self::new(q, 2e7, 1000.0, [700.0, 0.75], [2.0 * PI, 0.78, 0.31])
    }

    pub fn snow(q: f64, air: Air) -> Self {
        Self::new(q, 5e6 * (0.1 * (T0 - air.0)).exp().max(1.0), 100.0, [16.0, 0.47], [4.0, 0.65, 0.44])
    }

    pub fn graupel(q: f64) -> Self {
        Self::new(q, 3e6, 400.0, [300.0, 0.85], [2.0 * PI, 0.78, 0.31])
    }

    pub fn speed(self) -> f64 {
        self.a * g(4.0 + self.b) / 6.0 * self.size.powf(self.b) * density_correction()
    }

    pub fn sweep(self) -> f64 {
        PI / 4.0 * self.intercept * self.a * g(3.0 + self.b) * self.size.powf(3.0 + self.b) * density_correction()
    }

    pub fn capacitance(self, air: Air) -> f64 {
        let ([shape, still, ventilated], power) = (self.shape, 2.5 + self.b / 2.0);
        let moving = ventilated * self.a.sqrt() * g(power) * air.ventilation() * self.size.powf(power);
        shape * self.intercept * (still * self.size * self.size + moving)
    }
}

/// Cloud ice.
pub struct Crystals {
    pub number: f64,
    pub diameter: f64,
    pub capped: f64,
}

impl Crystals {
    pub fn new(ice: f64) -> Self {
        let number = (5.38e7 * (DENSITY * ice).powf(0.75)).clamp(1e3, 1e6);
        let diameter = 13.0 * (DENSITY * ice / number).sqrt();
        Self { number, diameter, capped: diameter.min(4e-4) }
    }

    /// The share of them that particles falling at some speed meet in a second.
    pub fn met_by(&self, particles: Particles, speed: f64) -> f64 {
        let (r, d) = (particles.size, self.capped);
        let closing = (speed - 1.49e4 * d.powf(1.31)).abs();
        PI / 4.0 * particles.intercept * closing * (2.0 * r.powi(3) + 2.0 * d * r * r + d * d * r)
    }
}
