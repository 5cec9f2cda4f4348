//! What radiation and radar make of the state at the end of a call.

mod bright_band;
mod complex;
mod radii;
mod reflectivity;

use super::Coefficients;
use super::column::{Column, Diagnostic, Profile};
use crate::number::Real;

/// Fills the diagnostics that the caller asked for.
#[inline(always)]
pub fn diagnose<R: Real>(column: &mut impl Column<R>, c: &Coefficients<R>) {
    if column.wants(Diagnostic::CloudRadius)
        || column.wants(Diagnostic::IceRadius)
        || column.wants(Diagnostic::SnowRadius)
    {
        for k in 0..column.levels() {
            radii::fill(column, k, c);
        }
    }
    if column.wants(Diagnostic::Reflectivity) {
        reflectivity::fill(column, c);
    }
}

/// At the end of the call, K.
#[inline(always)]
fn temperature<R: Real>(column: &impl Column<R>, k: usize) -> R {
    super::temperature(column.get(Profile::Theta, k), column.get(Profile::Exner, k))
}
