//! Recording the rates of the processes.

use crate::cell::Cell;
use crate::coefficients::Coefficients;
use crate::column::{Column, Term};
use crate::field::Field;
use crate::number::{Level, Real};
use crate::rate::Rate;
use crate::species::Species;
use crate::water::Water;

/// Adds what the processes move in one cell to their mean rates, if the caller asked for any.
pub struct RateRecorder<'a, R, C> {
    pub column: &'a mut C,
    pub k: Level,
    pub c: &'a Coefficients<R>,
}

impl<R: Real, C: Column<R>> RateRecorder<'_, R, C> {
    /// Whether the caller asked for any rate. If not, the amounts need not be worked out.
    #[inline(always)]
    pub fn is_recording(&self) -> bool {
        self.column.keeps_terms()
    }

    /// Counts an amount from one minor step towards a mean rate over the whole call.
    #[inline(always)]
    pub fn record(&mut self, rate: Rate, amount: R) {
        if self.is_recording() {
            self.column.add_to_term(Term::Rate(rate), self.k, amount * self.c.per_second);
        }
    }

    /// Gives one of [`Term::SCAVENGING`] the rate of this minor step's amount.
    #[inline(always)]
    pub fn scavenging(&mut self, field: Field, amount: R) {
        self.column.add_to_term(Term::Field(field), self.k, amount * self.c.per_step);
    }

    /// The `change` of each species by sedimentation.
    #[inline(always)]
    pub fn sedimentation<S: Species>(&mut self, change: &Cell<R, S>) {
        each!(S::FALLING, |species| self.record(Rate::of_falling(species).0, change[species]));
    }

    /// The mass of a species that went down through the bottom of the layer, kg m⁻².
    #[inline(always)]
    pub fn flux(&mut self, species: Water, mass: R) {
        self.record(Rate::of_falling(species).1, mass);
    }

    /// What zeroing negatives and traces did to a cell.
    #[inline(always)]
    pub fn zeroing<S: Species>(&mut self, from: &Cell<R, S>, to: &Cell<R, S>) {
        each!(S::CONDENSATES, |water| self.record(Rate::zeroing_of(water), to[water] - from[water]));
    }
}
