//! Where the water of each column went.

use ndarray::{Array2, Array3, Axis, Zip};
use wsm5::{Float, State};

/// The mass of a mixing ratio in each column, kg m⁻².
pub fn path<T: Float, Q: Copy>(state: &State<T>, ratio: &Array3<Q>, counted: impl Fn(Q) -> f64) -> Array2<f64> {
    let mut sums = Array2::zeros(state.rain.dim());
    for k in 0..ratio.dim().1 {
        let [den, delz] = [&state.den, &state.delz].map(|array| array.index_axis(Axis(1), k));
        let level = Zip::from(&mut sums).and(den).and(delz).and(ratio.index_axis(Axis(1), k));
        level.for_each(|sum, &den, &delz, &ratio| *sum += den.into() * delz.into() * counted(ratio));
    }
    sums
}

/// The mass of the four condensed species in each column, each value as `counted` takes it, kg m⁻².
pub fn condensate<T: Float>(state: &State<T>, counted: impl Fn(f64) -> f64) -> Array2<f64> {
    let species = [&state.qc, &state.qi, &state.qr, &state.qs];
    let paths = species.iter().map(|ratio| path(state, ratio, |value| counted(value.into())));
    paths.fold(Array2::zeros(state.rain.dim()), |sum, path| sum + path)
}

/// All the water in the air of each column, kg m⁻².
pub fn water<T: Float>(state: &State<T>) -> Array2<f64> {
    path(state, &state.q, Into::into) + condensate(state, |value| value)
}

/// The terms of the budget of each column, kg m⁻².
pub struct Budget {
    pub at_start: Array2<f64>,
    /// Gained by setting negative condensate to zero.
    pub zeroed: Array2<f64>,
    pub fallen: Array2<f64>,
    pub at_end: Array2<f64>,
}

impl Budget {
    /// The water that the scheme made (positive) or lost (negative).
    pub fn residual(&self) -> Array2<f64> {
        (&self.at_end - &self.at_start) + (&self.fallen - &self.zeroed)
    }
}
