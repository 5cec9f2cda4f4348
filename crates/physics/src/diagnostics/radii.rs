//! Effective radii for the radiation scheme.

use core::f64::consts::PI;

use crate::air::supercooling;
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

/// The effective radii of a cell, m, each within its bounds:
///
/// - `re_cloud` = 1.5·(ρ·qc/(π/6·ρw·Nc))^⅓;
/// - `re_ice` = 0.75·0.163·Di;
/// - `re_snow` = Rs/2.
#[inline(always)]
pub fn radii<R: Real, S>(cell: &Cell<R, S>, density: R, c: &Coefficients<R>) -> [R; 3] {
    let has_cloud = (density * cell[Cloud]).gt(LEAST_CONTENT);
    let has_ice = (density * cell[Ice]).gt(LEAST_CONTENT);
    let has_snow = (density * cell[Snow]).gt(LEAST_CONTENT);

    let [mut of_cloud, mut of_ice, mut of_snow] = c.background_radii;
    let [largest_droplet, largest_crystal, largest_flake] = c.largest_radii;
    if has_cloud.any() {
        let volume = density * cell[Cloud].only_if(has_cloud) * c.cloud.per_droplet_density * (6.0 / PI);
        let radius = Log::of(volume).powf(1.0 / 3.0).value() * 1.5;
        of_cloud = select(has_cloud, radius.min(largest_droplet).max(SMALLEST[0]), of_cloud);
    }
    if has_ice.any() {
        let diameter = Crystals::new(cell[Ice].only_if(has_ice), density, c).diameter.value();
        of_ice = select(has_ice, (diameter * (0.75 * 0.163)).min(largest_crystal).max(SMALLEST[1]), of_ice);
    }
    if has_snow.any() {
        let intercept_factor = intercept_factor(Snow, supercooling(cell.temperature, c), c);
        let size = size(cell[Snow].only_if(has_snow), Log::of(density), &c.snow.particles, intercept_factor).value();
        of_snow = select(has_snow, (size * 0.5).min(largest_flake).max(SMALLEST[2]), of_snow);
    }
    [of_cloud, of_ice, of_snow]
}
