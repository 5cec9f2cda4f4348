//! Coefficients that differ from column to column.

use wsm5_physics::number::{Real, Scalar};
use wsm5_physics::{Coefficients, Parameter, Setup};

use crate::call::Call;

/// Finds the coefficients of one column of a tile after the other.
pub struct ByColumn<'a, T> {
    call: &'a Call<'a, T>,
    /// The first `count` are the parameters that the tile has arrays for.
    varying: [Parameter; Parameter::COUNT],
    count: usize,
    /// Those of the last column. Only what the next one changes is derived again.
    setup: Setup,
    coefficients: Coefficients<Scalar<T>>,
}

impl<'a, T: Copy + Into<f64>> ByColumn<'a, T>
where
    Scalar<T>: Real,
{
    pub fn new(call: &'a Call<'a, T>) -> Self {
        let mut varying = [Parameter::all().next().expect("there are parameters"); _];
        let count = varying.iter_mut().zip(call.tile.varying()).map(|(place, parameter)| *place = parameter).count();
        Self { call, varying, count, setup: *call.setup, coefficients: call.coefficients() }
    }

    /// Those of the column at an offset in a surface field, or none if one of its parameters is out of range.
    ///
    /// # Safety
    /// The column must lie in the tile, whose arrays must be readable.
    pub unsafe fn at(&mut self, offset: usize) -> Option<&Coefficients<Scalar<T>>> {
        let (Call { tile, constants, dt, .. }, varying) = (self.call, &self.varying[..self.count]);
        if !tile.coefficients.is_null() {
            // SAFETY: the caller's promise.
            return Some(unsafe { &*tile.coefficients.add(offset) });
        }
        for &parameter in varying {
            // SAFETY: the caller's promise.
            let value = unsafe { *tile[parameter].add(offset) }.into();
            self.setup.set(parameter, Some(value).filter(|&value| parameter.admits_in::<T>(value))?);
        }
        self.coefficients.update(varying.iter().copied(), &self.setup, constants, *dt);
        Some(&self.coefficients)
    }
}
