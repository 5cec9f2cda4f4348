//! Effective radii for the radiation scheme.

use core::f64::consts::PI;

use crate::air::{Density, supercooling};
use crate::cell::Cell;
use crate::coefficients::Coefficients;
use crate::ice::Crystals;
use crate::number::{Log, Mask, Real, select};
use crate::spectrum::{intercept_factor, size};
use crate::water::Water::{Cloud, Ice, Snow};

/// Up to this content a species has its background radius, kg m⁻³.
const LEAST_CONTENT: f64 = 1e-12;

/// The least radius of droplets, of crystals and of flakes, m.
const SMALLEST: [f64; 3] = [2.51e-6, 10.01e-6, 25e-6];

/// The effective radii of a cell's droplets, crystals and flakes, m.
#[inline(always)]
pub fn radii<R: Real, S>(cell: &Cell<R, S>, density: Density<R>, c: &Coefficients<R>) -> [R; 3] {
    [droplet_radius(cell, density, c), crystal_radius(cell, density, c), flake_radius(cell, density, c)]
}

/// `re_cloud` = 1.5·(ρ·qc/(π/6·ρw·Nc))^⅓, m.
#[inline(always)]
pub fn droplet_radius<R: Real, S>(cell: &Cell<R, S>, density: Density<R>, c: &Coefficients<R>) -> R {
    let (present, background) = ((density.value * cell[Cloud]).gt(LEAST_CONTENT), c.background_radii[0]);
    if !present.any() {
        return background;
    }
    let volume = density.value * cell[Cloud].only_if(present) * c.cloud.per_droplet_density * (6.0 / PI);
    let radius = Log::of(volume).powf(1.0 / 3.0).value() * 1.5;
    select(present, radius.min(c.largest_radii[0]).max(SMALLEST[0]), background)
}

/// `re_ice` = 0.75·0.163·Di, m.
#[inline(always)]
pub fn crystal_radius<R: Real, S>(cell: &Cell<R, S>, density: Density<R>, c: &Coefficients<R>) -> R {
    let (present, background) = ((density.value * cell[Ice]).gt(LEAST_CONTENT), c.background_radii[1]);
    if !present.any() {
        return background;
    }
    let radius = Crystals::new(cell[Ice].only_if(present), density.value, c).diameter.value() * (0.75 * 0.163);
    select(present, radius.min(c.largest_radii[1]).max(SMALLEST[1]), background)
}

/// `re_snow` = Rs/2, m.
#[inline(always)]
pub fn flake_radius<R: Real, S>(cell: &Cell<R, S>, density: Density<R>, c: &Coefficients<R>) -> R {
    let (present, background) = ((density.value * cell[Snow]).gt(LEAST_CONTENT), c.background_radii[2]);
    if !present.any() {
        return background;
    }
    let intercept_factor = intercept_factor(Snow, supercooling(cell.temperature, c), c);
    let radius = size(cell[Snow].only_if(present), density.log, &c.snow.particles, intercept_factor).value() * 0.5;
    select(present, radius.min(c.largest_radii[2]).max(SMALLEST[2]), background)
}
