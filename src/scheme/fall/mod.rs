//! The fall of ice, rain and snow: semi-Lagrangian in wrf4, upwind in wrf3.0.
//!
//! First each level's speeds are found, in any order. Then a fall runs down the column and fills its
//! species' `Fallen` profile. The falls do not depend on each other, so they may run side by side.

mod remap;
mod semi_lagrangian;
mod upwind;

pub use semi_lagrangian::{drop_of, semi_lagrangian};
pub use upwind::{prepare_ice, prepare_rain_and_snow, upwind_ice, upwind_rain_and_snow};

use super::air::{Density, supercooling};
use super::column::{Column, Profile, Species, least_trace, without_trace};
use super::ice::Crystals;
use super::spectrum::Spectrum;
use super::{Coefficients, Rate};
use super::{rain::Rain, snow::Snow};
use crate::number::Real;
use crate::number::fixed::power_of_two;

/// The unit in which falls count mass, kg m⁻². It is so small that a trace which falls a hair's
/// breadth is still a normal number; and a power of two, so that using it rounds nothing.
pub const MASS_UNIT: f64 = power_of_two(-60);

/// Levels outside which none of the columns has the species. Wider bounds give the same bits.
#[derive(Clone, Copy)]
pub struct Extent {
    pub bottom: usize,
    pub top: usize,
}

impl Extent {
    /// Its levels from the top down, in 32 bits, since a GPU counts in those twice as fast.
    #[inline(always)]
    fn downwards(self) -> impl Iterator<Item = u32> {
        (self.bottom as u32..self.top as u32 + 1).rev()
    }
}

impl Species {
    /// The speed at a mixing ratio `q`, m s⁻¹.
    #[inline(always)]
    fn speed<R: Real>(self, q: R, medium: Medium<R>, c: &Coefficients<R>) -> R {
        match self {
            Self::Ice => Crystals::new(q, medium.density.value).fall_speed(),
            Self::Rain => Spectrum::<R, Rain>::new(q, medium.density, medium.supercooling, c).fall_speed(),
            Self::Snow => Spectrum::<R, Snow>::new(q, medium.density, medium.supercooling, c).fall_speed(),
        }
    }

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
pub struct Medium<R> {
    density: Density<R>,
    /// T0 − T, K.
    supercooling: R,
}

impl<R: Real> Medium<R> {
    #[inline(always)]
    pub fn new(density: R, temperature: R, c: &Coefficients<R>) -> Self {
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

    /// The mass of dry air, in [`MASS_UNIT`]s.
    #[inline(always)]
    fn air_mass(&self) -> R {
        self.density * self.thickness * (1.0 / MASS_UNIT)
    }
}

/// From [`MASS_UNIT`]s to kilograms, or to 0 for the faintest trace, without passing through subnormals.
#[inline(always)]
pub fn kilograms<R: Real>(mass: R) -> R {
    mass.only_if(mass.ge(least_trace::<R>() / MASS_UNIT)) * MASS_UNIT
}
