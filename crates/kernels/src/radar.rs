//! The kernel of the reflectivity, which must go down each column in order.

use wsm5_physics::diagnostics::Radar;
use wsm5_physics::{Column, Field, Species};

use super::board::Stored;
use super::column::DeviceColumn;
use super::mode;
use crate::launch::Launch;

/// A thread to a column, in blocks of one warp.
///
/// # Safety
/// The launch's arrays must be valid.
#[inline(always)]
pub unsafe fn radar<R: Stored, S: Species>(launch: &Launch<R::Element, R>) {
    // SAFETY: the caller's promise.
    let (column, mut radar) = (unsafe { DeviceColumn::<R, S, mode::Radar>::new(launch) }, Radar::new());
    for k in (0..column.levels()).rev() {
        let given = column.given(k);
        column.put(Field::Refl10cm, k, radar.descend(&given.cell(), given[Field::P], &launch.coefficients));
    }
}
