//! How the driver gets values from a front end, and gives them back.

use ndarray::{Array3, s};
use wsm5::{Fields, Float};

use super::failure::Failure;
use super::window::Window;
use crate::input::{Conversion, Findings, InputVariable};
use crate::profiles::Profiles;
use crate::run::Output;

/// Cells converted at a time, which is done in `f64`.
pub const PIECE_CELLS: usize = 1 << 17;

/// The values of an input at the chosen time.
pub trait InputArrays {
    /// A variable's values in some columns: decoded, in its own units, with NaN for those that are missing.
    fn read(&self, variable: &InputVariable, window: &Window) -> Result<Profiles<f64>, Failure>;
}

/// Where a result goes.
pub trait OutputArrays {
    /// Stores the values of a variable in the input's columns `window`.
    fn put(&mut self, window: &Window, output: Output) -> Result<(), Failure>;
}

/// The inputs of a step in some columns. What their values show is added to `findings`.
pub fn read_fields<T: Float>(
    conversion: &Conversion,
    arrays: &dyn InputArrays,
    window: &Window,
    findings: &mut Findings,
) -> Result<Fields<T>, Failure> {
    let levels = conversion.levels();
    let mut convert = |piece: &Window| {
        let read = |needed: &InputVariable| Ok((needed.name().to_owned(), read_all(arrays, needed, piece)?));
        let values = conversion.needed().map(read).collect::<Result<_, Failure>>()?;
        conversion.convert::<T>(values, findings).map_err(|flaw| Failure::of_input(flaw, piece))
    };
    if window.shape(levels).cells() <= PIECE_CELLS {
        return convert(window);
    }
    let mut fields = Fields::zeros(conversion.scheme, window.j.len(), levels, window.i.len());
    for piece in window.slabs(PIECE_CELLS / levels) {
        let Window { i, j } = piece.within(window);
        for (field, values) in convert(&piece)?.fields {
            fields[field].slice_mut(s![j.clone(), .., i.clone()]).assign(&values);
        }
    }
    Ok(fields)
}

/// A variable's values in every column of `window`, on `(j, k, i)`.
pub(super) fn read_all(
    arrays: &dyn InputArrays,
    variable: &InputVariable,
    window: &Window,
) -> Result<Array3<f64>, Failure> {
    let profiles = arrays.read(variable, window)?;
    let levels = profiles.values.dim().2;
    Ok(profiles.into_expanded((window.j.len(), levels, window.i.len())))
}
