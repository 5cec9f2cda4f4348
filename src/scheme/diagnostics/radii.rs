//! Effective radii for the radiation scheme, m.

use core::f64::consts::PI;

use crate::number::{Mask, Real, select};
use crate::scheme::Coefficients;
use crate::scheme::air::{Density, supercooling};
use crate::scheme::column::{Column, Diagnostic, Profile, Species};
use crate::scheme::ice::Crystals;
use crate::scheme::snow::Snow;
use crate::scheme::spectrum::log_size;

/// Up to this content a species has its background radius, kg m⁻³.
const PRESENT: f64 = 1e-12;

/// Fills the three radii of level `k`.
#[inline(always)]
pub fn fill<R: Real>(column: &mut impl Column<R>, k: usize, c: &Coefficients<R>) {
    let density = column.get(Profile::Density, k);
    let cloud = column.get(Profile::Cloud, k);
    let ice = column.get(Profile::Falling(Species::Ice), k);
    let snow = column.get(Profile::Falling(Species::Snow), k);
    let (has_cloud, has_ice, has_snow) =
        ((density * cloud).gt(PRESENT), (density * ice).gt(PRESENT), (density * snow).gt(PRESENT));

    let [mut of_cloud, mut of_ice, mut of_snow] = c.background_radii;
    if has_cloud.any() {
        let volume = density * cloud.only_if(has_cloud) * c.per_droplet_density * (6.0 / PI);
        of_cloud = select(has_cloud, ((volume.log2() * (1.0 / 3.0)).exp2() * 1.5).clamp(2.51e-6, 50e-6), of_cloud);
    }
    if has_ice.any() {
        let diameter = Crystals::new(ice.only_if(has_ice), density).diameter();
        of_ice = select(has_ice, (diameter * (0.75 * 0.163)).clamp(10.01e-6, 125e-6), of_ice);
    }
    if has_snow.any() {
        let u = supercooling(super::temperature(column, k), c);
        let size = log_size::<R, Snow>(snow.only_if(has_snow), Density::new(density), u, c).exp2();
        of_snow = select(has_snow, (size * 0.5).clamp(25e-6, 999e-6), of_snow);
    }
    column.set(Profile::Diagnostic(Diagnostic::CloudRadius), k, of_cloud);
    column.set(Profile::Diagnostic(Diagnostic::IceRadius), k, of_ice);
    column.set(Profile::Diagnostic(Diagnostic::SnowRadius), k, of_snow);
}
