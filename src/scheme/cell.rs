//! The state of one cell.

use super::Coefficients;
use super::column::{Column, Profile, Species, without_trace};
use super::saturation::Saturation;
use crate::number::{Real, select};

/// What the scheme changes in a cell: temperature in K, and mixing ratios in kg kg⁻¹.
#[derive(Clone, Copy)]
pub struct Cell<R> {
    pub temperature: R,
    pub vapour: R,
    pub cloud: R,
    pub ice: R,
    pub rain: R,
    pub snow: R,
}

impl<R: Real> Cell<R> {
    /// A cell and its pressure, from its [`Input::VOLUMES`](super::Input::VOLUMES).
    #[inline(always)]
    pub fn from_inputs([th, pii, vapour, cloud, ice, rain, snow, _, pressure, _]: [R; 10]) -> (Self, R) {
        (Self { temperature: temperature(th, pii), vapour, cloud, ice, rain, snow }, pressure)
    }

    /// Where a step may change the cell even if nothing falls into it, given where it [is dry](Cell::is_dry).
    /// Negative condensate counts, since it is zeroed.
    #[inline(always)]
    pub fn is_active(&self, dry: R::Mask) -> R::Mask {
        self.cloud.has_bits() | self.ice.has_bits() | self.rain.has_bits() | self.snow.has_bits() | !dry
    }

    /// Where no process acts on the cell unless it has condensate: the air is surely below saturation, over
    /// both water and ice.
    #[inline(always)]
    pub fn is_dry(&self, pressure: R, c: &Coefficients<R>) -> R::Mask {
        Saturation::new(self.temperature, pressure, c).surely_exceeds(self.vapour, c)
    }

    /// Where any condensate is more than dry air clears at once.
    #[inline(always)]
    pub fn has_more_than_a_trace(&self, c: &Coefficients<R>) -> R::Mask {
        self.cloud.max(self.ice).max(self.rain.max(self.snow)).gt(c.trace)
    }

    /// The cell at level `k`.
    #[inline(always)]
    pub fn read(column: &impl Column<R>, k: usize) -> Self {
        Self {
            temperature: column.get(Profile::Temperature, k),
            vapour: column.get(Profile::Vapour, k),
            cloud: column.get(Profile::Cloud, k),
            ice: column.get(Profile::Falling(Species::Ice), k),
            rain: column.get(Profile::Falling(Species::Rain), k),
            snow: column.get(Profile::Falling(Species::Snow), k),
        }
    }

    /// Stores it at level `k`.
    #[inline(always)]
    pub fn write(&self, column: &mut impl Column<R>, k: usize) {
        column.set(Profile::Temperature, k, self.temperature);
        column.set(Profile::Vapour, k, self.vapour);
        self.write_condensate(column, k);
    }

    /// Stores only its condensate.
    #[inline(always)]
    pub fn write_condensate(&self, column: &mut impl Column<R>, k: usize) {
        column.set(Profile::Cloud, k, self.cloud);
        column.set(Profile::Falling(Species::Ice), k, self.ice);
        column.set(Profile::Falling(Species::Rain), k, self.rain);
        column.set(Profile::Falling(Species::Snow), k, self.snow);
    }

    /// Zeroes the condensate outside a mask.
    #[inline(always)]
    pub fn with_condensate_only_if(self, kept: R::Mask) -> Self {
        let (cloud, ice) = (self.cloud.only_if(kept), self.ice.only_if(kept));
        Self { cloud, ice, rain: self.rain.only_if(kept), snow: self.snow.only_if(kept), ..self }
    }

    /// Zeroes negative condensate and the faintest traces.
    #[inline(always)]
    pub fn cleaned(self) -> Self {
        let (cloud, ice) = (without_trace(self.cloud), without_trace(self.ice));
        Self { cloud, ice, rain: without_trace(self.rain), snow: without_trace(self.snow), ..self }
    }
}

/// T = θ·Π, K.
#[inline(always)]
pub fn temperature<R: Real>(theta: R, exner: R) -> R {
    theta * exner
}

/// θ for a new temperature, K. Where the temperature is the one that `theta` gives, so are the bits.
#[inline(always)]
pub fn potential_temperature<R: Real>(new: R, theta: R, exner: R) -> R {
    select(new.equal(temperature(theta, exner)), theta, new / exner)
}
