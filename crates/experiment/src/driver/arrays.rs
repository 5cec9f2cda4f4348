//! How the driver gets values from a front end, and gives them back.

use ndarray::{Array3, s};
use wsm5::{Fields, Float};

use super::failure::Failure;
use super::window::Window;
use crate::input::{Conversion, Findings, InputVariable, VariableValues};
use crate::profiles::Profiles;
use crate::run::{Output, Values};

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

/// A result that is cut into slabs, in the order of [`Window::slabs`], each with its own arrays.
pub(super) struct Parts<'a>(pub Vec<(Window, Box<dyn OutputArrays + Send + 'a>)>);

impl Parts<'_> {
    /// All their columns.
    pub fn window(&self) -> Window {
        let ends = self.0.first().zip(self.0.last());
        ends.map_or(Window { i: 0..0, j: 0..0 }, |((first, _), (last, _))| Window {
            i: first.i.start..last.i.end,
            j: first.j.start..last.j.end,
        })
    }
}

impl OutputArrays for Parts<'_> {
    fn put(&mut self, window: &Window, Output { variable, record, values }: Output) -> Result<(), Failure> {
        for (slab, part) in &mut self.0 {
            let Some(shared) = slab.overlap(window) else { continue };
            let Window { i, j } = shared.within(window);
            let values = match &values {
                Values::Single(values) => Values::Single(values.slice(s![j, .., i]).into()),
                Values::Double(values) => Values::Double(values.slice(s![j, .., i]).into()),
            };
            part.put(&shared, Output { variable, record, values })?;
        }
        Ok(())
    }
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
        let mut values = VariableValues::new();
        for needed in conversion.needed() {
            values.insert(needed.name().to_owned(), read_all(arrays, needed, piece)?);
        }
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
