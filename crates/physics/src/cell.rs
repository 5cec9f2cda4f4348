//! The state of one cell.

use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

use crate::air::{Density, Heat};
use crate::coefficients::Coefficients;
use crate::column::{Column, Environment, Profile};
use crate::number::{Level, Real, select};
use crate::rate::Rate;
use crate::saturation::Saturation;
use crate::species::{Amounts, Species};
use crate::water::Water;

/// What the scheme changes in a cell: its temperature and, indexed by [`Water`], its mixing ratios in kg kg⁻¹.
#[derive(Clone, Copy)]
pub struct Cell<R, S> {
    /// K.
    pub temperature: R,
    water: Amounts<R>,
    species: PhantomData<S>,
}

impl<R, S> Index<Water> for Cell<R, S> {
    type Output = R;

    #[inline(always)]
    fn index(&self, water: Water) -> &R {
        &self.water[water]
    }
}

impl<R, S> IndexMut<Water> for Cell<R, S> {
    #[inline(always)]
    fn index_mut(&mut self, water: Water) -> &mut R {
        &mut self.water[water]
    }
}

impl<R: Real, S: Species> Cell<R, S> {
    /// With no water at all.
    #[inline(always)]
    pub fn empty(temperature: R) -> Self {
        Self { temperature, water: Amounts::zero(), species: PhantomData }
    }

    /// The cell at level `k`.
    #[inline(always)]
    pub fn read(column: &impl Column<R, Species = S>, k: Level) -> Self {
        let mut cell = Self::empty(column.get(Profile::Temperature, k));
        each!(S::WATERS, |water| cell[water] = column.get(Profile::Water(water), k));
        cell
    }

    /// Stores it at level `k`.
    #[inline(always)]
    pub fn write(&self, column: &mut impl Column<R>, k: Level) {
        column.set(Profile::Temperature, k, self.temperature);
        column.set(Profile::Water(Water::Vapour), k, self[Water::Vapour]);
        self.write_condensate(column, k);
    }

    /// Stores only its condensate.
    #[inline(always)]
    pub fn write_condensate(&self, column: &mut impl Column<R>, k: Level) {
        each!(S::CONDENSATES, |water| column.set(Profile::Water(water), k, self[water]));
    }

    /// Moves an amount from the process's source to its target.
    #[inline(always)]
    pub fn convert(&mut self, process: Rate, amount: R) {
        if let (Some(source), Some(target)) = (process.source(), process.target()) {
            (self[source], self[target]) = (self[source] - amount, self[target] + amount);
        }
    }

    /// Where a step may change the cell even if nothing falls into it, given where it [is dry](Cell::is_dry).
    /// Negative condensate counts, since it is zeroed.
    #[inline(always)]
    pub fn is_active(&self, dry: R::Mask) -> R::Mask {
        let mut active = !dry;
        each!(S::CONDENSATES, |water| active = active | self[water].has_bits());
        active
    }

    /// Where no process acts on the cell unless it has condensate: the air is surely below saturation, over
    /// both water and ice.
    #[inline(always)]
    pub fn is_dry(&self, pressure: R, c: &Coefficients<R>) -> R::Mask {
        Saturation::new(self.temperature, pressure, c).surely_exceeds(self[Water::Vapour], c)
    }

    /// Where any condensate is more than dry air clears at once.
    #[inline(always)]
    pub fn has_more_than_a_trace(&self, c: &Coefficients<R>) -> R::Mask {
        let mut most = self[Water::Cloud];
        each!(S::FALLING, |water| most = most.max(self[water]));
        most.gt(c.trace)
    }

    /// Zeroes the condensate outside a mask.
    #[inline(always)]
    pub fn with_condensate_only_if(mut self, mask: R::Mask) -> Self {
        each!(S::CONDENSATES, |water| self[water] = self[water].only_if(mask));
        self
    }

    /// Zeroes negative condensate and the faintest traces.
    #[inline(always)]
    pub fn cleaned(mut self) -> Self {
        each!(S::CONDENSATES, |water| self[water] = zero_if_tiny(self[water]));
        self
    }
}

/// A cell with its [`Environment`], by which it is indexed. That is all that its step reads.
#[derive(Clone, Copy)]
pub struct GridPoint<R, S> {
    pub cell: Cell<R, S>,
    /// Its [`Environment::Density`], with the logarithm and the inverse.
    pub density: Density<R>,
    environment: [R; Environment::ALL.len()],
}

impl<R, S> Index<Environment> for GridPoint<R, S> {
    type Output = R;

    #[inline(always)]
    fn index(&self, what: Environment) -> &R {
        &self.environment[what as usize]
    }
}

impl<R, S> IndexMut<Environment> for GridPoint<R, S> {
    #[inline(always)]
    fn index_mut(&mut self, what: Environment) -> &mut R {
        &mut self.environment[what as usize]
    }
}

impl<R: Real, S: Species> GridPoint<R, S> {
    /// The grid point at level `k`.
    #[inline(always)]
    pub fn read(column: &impl Column<R, Species = S>, k: Level, c: &Coefficients<R>) -> Self {
        let mut point = Self { cell: Cell::read(column, k), density: column.density(k), environment: [R::zero(); _] };
        each!(Environment::ALL, |what| {
            if what.is_in(S::edition(c.edition)) {
                point[what] = column.get(Profile::Environment(what), k);
            }
        });
        point
    }

    /// Where the air is below freezing and all condensate is ice, as in most of a deep cloud. Nothing then melts or
    /// freezes, and few processes act.
    #[inline(always)]
    pub fn is_glaciated(&self, c: &Coefficients<R>) -> R::Mask {
        let liquid = self.cell[Water::Cloud] + self.cell[Water::Rain];
        self.cell.temperature.lt(c.melting_point) & !(liquid.has_bits() | self[Environment::Melted].has_bits())
    }

    #[inline(always)]
    pub(super) fn heat(&self, c: &Coefficients<R>) -> Heat<R> {
        Heat::held(self[Environment::InitialTemperature], self[Environment::InitialVapour], c)
    }
}

/// The least mixing ratio that is kept, kg kg⁻¹. Any trace switches deposition on, so this is as
/// low as stays clear of subnormal numbers, which are slow and which WRF's advection breeds.
#[inline(always)]
pub const fn least_kept<R: Real>() -> f64 {
    if R::SINGLE { 1e-30 } else { 1e-100 }
}

/// A mixing ratio, or 0 if it is negative or below `least_kept`.
#[inline(always)]
pub fn zero_if_tiny<R: Real>(mixing_ratio: R) -> R {
    mixing_ratio.only_if(mixing_ratio.ge(least_kept::<R>()))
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
