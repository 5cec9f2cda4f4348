//! Means of the terms over some steps.

use std::collections::BTreeMap;

use ndarray::Array3;
use wsm5::Float;

use super::Term;
use crate::maps::map_of;

/// Sums in `f64`, from which the means are taken.
#[derive(Default)]
pub struct Means {
    pub sums: BTreeMap<Term, Array3<f64>>,
    /// How many steps are in them.
    pub steps: u32,
}

impl Means {
    pub fn new(terms: impl Iterator<Item = Term>, shape: (usize, usize, usize)) -> Self {
        Self { sums: map_of(terms.map(|term| (term, Array3::zeros(shape)))), steps: 0 }
    }

    /// Adds a step's value of each term, as `counted` takes it.
    pub fn add<'a, T: Float>(&mut self, values: impl Fn(Term) -> &'a Array3<T>, counted: impl Fn(f64) -> f64) {
        for (&term, sum) in &mut self.sums {
            sum.zip_mut_with(values(term), |sum, &value| *sum += counted(value.into()));
        }
        self.steps += 1;
    }

    /// The mean of a term, or 0 before any step.
    pub fn of<T: Float>(&self, term: Term) -> Array3<T> {
        let steps = f64::from(self.steps.max(1));
        self.sums[&term].mapv(|sum| T::from_f64(sum / steps))
    }

    pub fn clear(&mut self) {
        self.sums.values_mut().for_each(|sum| sum.fill(0.0));
        self.steps = 0;
    }
}
