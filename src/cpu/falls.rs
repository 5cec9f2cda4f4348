//! The order in which a block's falls take its levels. Each leaves its species' `Fallen` profile filled.

use crate::number::{Mask, Real};
use crate::scheme::fall::{self, Extent, Faces, Layer, Steps, kilograms};
use crate::scheme::{Cell, Coefficients, Column, Profile, Species};

/// Where each species is, in the order of [`Species::ALL`].
#[derive(Clone, Copy, Default)]
pub struct Extents(pub [Option<Extent>; 3]);

impl Extents {
    /// Takes in level `k`, which is higher than those before, and readies it for the falls.
    #[inline(always)]
    pub fn ready<R: Real>(&mut self, column: &mut impl Column<R>, k: usize, c: &Coefficients<R>) {
        let air = fall::air(column, k);
        for (extent, held) in self.0.iter_mut().zip(fall::ready(column, k, &Cell::read(column, k), air, c)) {
            if held {
                extent.get_or_insert(Extent { bottom: k, top: k }).top = k;
            }
        }
    }
}

/// wrf4's fall of one species. Returns what reaches the ground, kg m⁻².
#[inline(always)]
pub fn semi_lagrangian<R: Real>(
    column: &mut impl Column<R>,
    species: Species,
    extent: Extent,
    c: &Coefficients<R>,
) -> R {
    if species != Species::Ice {
        correct(column, species, extent, c);
    }
    let lowest = carry(column, species, extent);
    for k in lowest..extent.top + 1 {
        column.set(Profile::Fallen(species), k, fall::received(column, species, k, c));
        fall::record_flux(column, species, k, c);
    }
    if lowest == 0 { kilograms(fall::passed(column, species, 0, c)) } else { R::zero() }
}

#[inline(always)]
fn correct<R: Real>(column: &mut impl Column<R>, species: Species, extent: Extent, c: &Coefficients<R>) {
    let mut faces = Faces::above(column, species, extent.top);
    for k in (extent.bottom..extent.top + 1).rev() {
        let (top, bottom) = (faces.last, faces.descend(column, k));
        if fall::needs_correction(column.get(Profile::Falling(species), k)).any() {
            column.set(Profile::Drop(species), k, fall::corrected_drop(column, species, k, bottom - top, c));
        }
    }
}

/// Carries the layers down, and returns the lowest level that they may reach.
#[inline(always)]
fn carry<R: Real>(column: &mut impl Column<R>, species: Species, extent: Extent) -> usize {
    let (drops, contents, slopes) = (Profile::FaceDrop(species), Profile::Content(species), Profile::Slope(species));
    let mut faces = Faces::above(column, species, extent.top);
    column.set(drops, extent.top + 2, R::zero());
    column.set(drops, extent.top + 1, faces.last);
    column.set(contents, extent.top + 1, R::zero());

    let mut layer = Layer::read(column, species, extent.top + 1);
    let mut above = layer;
    // How much further the extent's bottom may fall, with a margin for rounding.
    let (mut k, mut reach) = (extent.top, R::zero());
    loop {
        column.between_levels();
        column.set(drops, k, faces.descend(column, k));
        let mass = fall::mass(column.get(Profile::Falling(species), k), fall::air(column, k));
        let below = Layer::carried(column, species, k, mass);
        column.set(contents, k, below.content);
        column.set(slopes, k + 1, layer.slope(above, below));
        if k <= extent.bottom {
            reach = if k < extent.bottom { reach - column.get(Profile::Thickness, k) } else { faces.last * 1.01 };
            if k == 0 || (k < extent.bottom && !reach.gt(0.0).any()) {
                column.set(slopes, k, R::zero());
                return k;
            }
        }
        (k, above, layer) = (k - 1, layer, below);
    }
}

/// wrf3.0's falls, in the lowest `levels`. Returns the ice, rain and snow that land, and where a fall was refused.
#[inline(always)]
pub fn upwind<R: Real>(
    column: &mut impl Column<R>,
    Extents([ice, rain, snow]): Extents,
    levels: usize,
    c: &Coefficients<R>,
) -> ([R; 3], R::Mask) {
    let (mut landed, mut refused) = ([R::zero(); 3], R::zero().has_bits());
    if let Some(extent) = ice {
        (landed[0], refused) = fall::upwind_ice(column, extent.top, c);
    }
    if let Some(top) = rain.into_iter().chain(snow).map(|extent| extent.top).max() {
        let mut warm_levels = top + 1;
        while warm_levels > 0 && !column.get(Profile::Temperature, warm_levels - 1).gt(c.melting_point).any() {
            warm_levels -= 1;
        }
        let (mut steps, mut rain, mut snow) = (Steps::of_rain_and_snow(column, levels), R::zero(), R::zero());
        while let Some(share) = steps.next_share() {
            let through = fall::upwind_step(column, top, share, c);
            (rain, snow) = (rain + through[0], snow + through[1]);
            for k in 0..warm_levels {
                fall::melt(column, k, share, c);
            }
        }
        (landed[1], landed[2], refused) = (kilograms(rain), kilograms(snow), refused | steps.refused);
    }
    (landed, refused)
}
