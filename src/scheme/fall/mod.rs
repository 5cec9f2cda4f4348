//! The fall of ice, rain and snow: semi-Lagrangian in wrf4, upwind in wrf3.0.
//!
//! The falls do not depend on each other, so they may run side by side. Each finds the mass of its
//! species that ends at each level, and [`settle`] hands those to the cells.

mod remap;
mod semi_lagrangian;
mod settle;
mod upwind;

pub use remap::{Layer, passed, received, record_flux};
pub use semi_lagrangian::{Faces, corrected_drop, needs_correction};
pub use settle::{melted_in_fall, settle};
pub use upwind::{Calm, Steps, melt, upwind_ice, upwind_step};

use super::air::{Density, supercooling};
use super::column::{Column, Profile, Species, least_trace, without_trace};
use super::ice::Crystals;
use super::spectrum::Spectrum;
use super::{Cell, Coefficients, Edition, Rate};
use super::{rain::Rain, snow::Snow};
use crate::number::fixed::power_of_two;
use crate::number::{Mask, Real};

/// The unit in which falls count mass, kg m⁻². It is so small that a trace which falls a hair's
/// breadth is still a normal number; and a power of two, so that using it rounds nothing.
pub const MASS_UNIT: f64 = power_of_two(-60);

/// Levels outside which none of the columns has the species. Wider bounds give the same bits.
#[derive(Clone, Copy)]
pub struct Extent {
    pub bottom: usize,
    pub top: usize,
}

/// Readies level `k` for the falls, given its cell, density and thickness. Says which species it holds.
#[inline(always)]
pub fn ready<R: Real>(
    column: &mut impl Column<R>,
    k: usize,
    cell: &Cell<R>,
    [density, thickness]: [R; 2],
    c: &Coefficients<R>,
) -> [bool; 3] {
    let held = [cell.ice.gt(0.0).any(), cell.rain.gt(0.0).any(), cell.snow.gt(0.0).any()];
    let mut drops = [R::zero(); 3];
    // In wrf3.0 empty layers have speeds too: they count in the number of steps, and melted snow falls at them.
    let wrf30 = c.edition == Edition::Wrf30;
    if wrf30 || held != [false; 3] {
        let medium = Medium::new(density, cell.temperature, c);
        if held[0] {
            drops[0] = drop_of(Species::Ice, cell.ice, medium, c);
        }
        if wrf30 || held[1] {
            drops[1] = drop_of(Species::Rain, cell.rain, medium, c);
        }
        if wrf30 || held[2] {
            drops[2] = drop_of(Species::Snow, cell.snow, medium, c);
        }
    }
    for (species, stored) in [(Species::Ice, cell.ice), (Species::Rain, cell.rain), (Species::Snow, cell.snow)] {
        if wrf30 {
            column.set(Profile::Fallen(species), k, mass(stored, [density, thickness]));
            column.set(Profile::Courant(species), k, drops[species as usize] * thickness.recip());
        } else {
            column.set(Profile::Drop(species), k, drops[species as usize]);
        }
    }
    if wrf30 {
        column.set(Profile::Melted, k, R::zero());
    }
    held
}

/// How far a species falls in a minor step at a mixing ratio `q`, m.
#[inline(always)]
fn drop_of<R: Real>(species: Species, q: R, medium: Medium<R>, c: &Coefficients<R>) -> R {
    let log_speed = match species {
        Species::Ice => Crystals::new(without_trace(q), medium.density.value).log_fall_speed(),
        Species::Rain => Spectrum::<R, Rain>::new(q, medium.density, medium.supercooling, c).log_fall_speed(),
        Species::Snow => Spectrum::<R, Snow>::new(q, medium.density, medium.supercooling, c).log_fall_speed(),
    };
    let drop = log_speed.exp2() * c.step;
    if c.edition == Edition::Wrf30 && species != Species::Ice { drop } else { drop.only_if(q.ge(least_trace::<R>())) }
}

/// The density and the thickness of level `k`.
#[inline(always)]
pub fn air<R: Real>(column: &impl Column<R>, k: usize) -> [R; 2] {
    [column.get(Profile::Density, k), column.get(Profile::Thickness, k)]
}

/// The mass of a species in a layer that has the mixing ratio `q`, in [`MASS_UNIT`]s.
#[inline(always)]
pub fn mass<R: Real>(q: R, air: [R; 2]) -> R {
    without_trace(q) * air_mass(air)
}

/// The mass of its dry air, likewise.
#[inline(always)]
fn air_mass<R: Real>([density, thickness]: [R; 2]) -> R {
    density * thickness * (1.0 / MASS_UNIT)
}

/// The [`Profile::Fallen`] masses of ice, rain and snow at level `k`.
#[inline(always)]
pub fn fallen<R: Real>(column: &impl Column<R>, k: usize) -> [R; 3] {
    let (ice, rain) = (column.get(Profile::Fallen(Species::Ice), k), column.get(Profile::Fallen(Species::Rain), k));
    [ice, rain, column.get(Profile::Fallen(Species::Snow), k)]
}

impl Species {
    /// The rate under which its flux is kept.
    #[inline(always)]
    fn flux(self) -> Rate {
        match self {
            Self::Ice => Rate::IceFlux,
            Self::Rain => Rate::RainFlux,
            Self::Snow => Rate::SnowFlux,
        }
    }
}

/// The air that something falls through.
#[derive(Clone, Copy)]
struct Medium<R> {
    density: Density<R>,
    /// T0 − T, K.
    supercooling: R,
}

impl<R: Real> Medium<R> {
    #[inline(always)]
    fn new(density: R, temperature: R, c: &Coefficients<R>) -> Self {
        Self { density: Density::new(density), supercooling: supercooling(temperature, c) }
    }
}

/// One level of a column, as a fall reads it.
#[derive(Clone, Copy)]
struct Level<R> {
    /// The falling species' mixing ratio as it is stored, kg kg⁻¹.
    stored: R,
    density: R,
    temperature: R,
    thickness: R,
}

impl<R: Real> Level<R> {
    #[inline(always)]
    fn read(column: &impl Column<R>, species: Species, k: usize) -> Self {
        Self {
            stored: column.get(Profile::Falling(species), k),
            density: column.get(Profile::Density, k),
            temperature: column.get(Profile::Temperature, k),
            thickness: column.get(Profile::Thickness, k),
        }
    }

    #[inline(always)]
    fn mixing_ratio(&self) -> R {
        without_trace(self.stored)
    }

    #[inline(always)]
    fn medium(&self, c: &Coefficients<R>) -> Medium<R> {
        Medium::new(self.density, self.temperature, c)
    }

    #[inline(always)]
    fn air_mass(&self) -> R {
        air_mass([self.density, self.thickness])
    }
}

/// From [`MASS_UNIT`]s to kilograms, or to 0 for the faintest trace, without passing through subnormals.
#[inline(always)]
pub fn kilograms<R: Real>(mass: R) -> R {
    mass.only_if(mass.ge(least_trace::<R>() / MASS_UNIT)) * MASS_UNIT
}
