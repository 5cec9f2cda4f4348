//! Where the water went.

use ndarray::{Array3, ArrayRef3, Axis, Zip};
use wsm5::{Field, Fields, Float, Role, Scheme};

/// A scheme's kinds of water: vapour, and then each condensate.
pub fn species(scheme: Scheme) -> impl Iterator<Item = Field> + Clone {
    Field::of(scheme).filter(|&field| field.role() == Role::State && field != Field::Th)
}

/// The mass of a mixing ratio in each column of `air`, with each value as `counted` takes it, kg m⁻².
/// Like any surface field it has one level.
pub fn path<T: Float, Q: Copy>(air: &Fields<T>, ratio: &ArrayRef3<Q>, counted: impl Fn(Q) -> f64) -> Array3<f64> {
    let (rows, levels, width) = air.dim();
    let mut sums = Array3::zeros((rows, 1, width));
    for k in 0..levels {
        let [den, delz] = [Field::Den, Field::Delz].map(|field| air[field].index_axis(Axis(1), k));
        let level = Zip::from(sums.index_axis_mut(Axis(1), 0)).and(den).and(delz).and(ratio.index_axis(Axis(1), k));
        level.for_each(|sum, &den, &delz, &ratio| *sum += den.into() * delz.into() * counted(ratio));
    }
    sums
}

/// The same for all the condensate together.
pub fn condensate<T: Float>(fields: &Fields<T>, counted: impl Fn(f64) -> f64) -> Array3<f64> {
    let (rows, _, width) = fields.dim();
    let paths = species(fields.scheme()).skip(1).map(|field| path(fields, &fields[field], |q| counted(q.into())));
    paths.fold(Array3::zeros((rows, 1, width)), |sum, path| sum + path)
}

/// All the water in the air of each column, kg m⁻².
pub(super) fn water<T: Float>(fields: &Fields<T>) -> Array3<f64> {
    path(fields, &fields[Field::Q], Into::into) + condensate(fields, |q| q)
}

/// The terms of the water budget, kg m⁻². The first five add up to the last, with `precipitation` as a loss.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// All the water in the air at the start.
    pub at_start: f64,
    /// Brought by the updraft, and by holding the lowest level's vapour.
    pub advected: f64,
    /// Gained by setting negative condensate to zero.
    pub zeroed: f64,
    /// Precipitation.
    pub precipitation: f64,
    /// Made (positive) or lost by the scheme.
    pub residual: f64,
    /// All the water in the air at the end.
    pub at_end: f64,
}

impl std::ops::AddAssign for Budget {
    fn add_assign(&mut self, other: Self) {
        self.at_start += other.at_start;
        self.advected += other.advected;
        self.zeroed += other.zeroed;
        self.precipitation += other.precipitation;
        self.residual += other.residual;
        self.at_end += other.at_end;
    }
}
