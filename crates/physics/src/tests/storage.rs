//! The plainest place to keep a column.

use std::marker::PhantomData;

use crate::number::Scalar;
use crate::sedimentation::Layer;
use crate::{Column, Profile, Rate, Species, Term, Water};

pub type Number = Scalar<f64>;

/// Whatever has not been set is 0.
pub struct Plain<S> {
    levels: usize,
    values: Vec<(Profile, usize, f64)>,
    terms: Vec<[f64; Term::COUNT]>,
    species: PhantomData<S>,
}

impl<S> Plain<S> {
    pub fn new(levels: usize) -> Self {
        Self { levels, values: Vec::new(), terms: vec![[0.0; _]; levels], species: PhantomData }
    }

    pub fn rate(&self, rate: Rate, k: usize) -> f64 {
        self.term(Term::Rate(rate), k)
    }

    pub fn term(&self, term: Term, k: usize) -> f64 {
        self.terms[k][term.number()]
    }
}

impl<S: Species> Column<Number> for Plain<S> {
    type Species = S;

    fn levels(&self) -> usize {
        self.levels
    }

    fn get(&self, profile: Profile, k: usize) -> Number {
        Scalar(self.values.iter().rfind(|value| value.0 == profile && value.1 == k).map_or(0.0, |value| value.2))
    }

    fn set(&mut self, profile: Profile, k: usize, value: Number) {
        self.values.push((profile, k, value.0));
    }

    fn shape(&self, species: Water, k: usize) -> [Number; 2] {
        [Layer::read(self, species, k).thickness, Layer::slope_at(self, species, k)]
    }

    fn keeps_terms(&self) -> bool {
        true
    }

    fn keeps(&self, _: Term) -> bool {
        true
    }

    fn add_to_term(&mut self, term: Term, k: usize, value: Number) {
        self.terms[k][term.number()] += value.0;
    }

    fn clear_term(&mut self, term: Term, k: usize) {
        self.terms[k][term.number()] = 0.0;
    }
}

#[track_caller]
pub fn assert_close(got: f64, formula: f64, what: &str) {
    assert!((got - formula).abs() <= 1e-9 * formula.abs(), "{what}: {got:e} against {formula:e}");
}
