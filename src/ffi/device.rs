//! The functions of the handle API for state on the GPU, and for pinning.

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, PoisonError};

use super::boundary::Failure;
use super::bounds::counted_from;
use super::entries::using;
use super::growable::Growable;
use super::handle::Handle;
use super::tile::CTile;
use crate::{Error, Float};

/// Enqueues the step of a tile in device memory on a CUDA `stream` (null for the default one), and does
/// not wait. The next `wsm5_synchronize` reports bad columns, whose values are then unspecified.
///
/// # Safety
/// The arrays and the stream belong to the primary context of the handle's device. The arrays last until
/// the stream has done the step. The tile itself, its list of rates and its constants are in host memory,
/// and are not needed after the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_step_device_f32(
    handle: *const Handle,
    tile: *const CTile<f32>,
    dt: f64,
    stream: *mut c_void,
) -> c_int {
    // SAFETY: passed on.
    unsafe { using(handle, |handle| enqueue(handle, tile, dt, stream)) }
}

/// `wsm5_step_device_f32` in double precision.
///
/// # Safety
/// As for `wsm5_step_device_f32`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_step_device_f64(
    handle: *const Handle,
    tile: *const CTile<f64>,
    dt: f64,
    stream: *mut c_void,
) -> c_int {
    // SAFETY: passed on.
    unsafe { using(handle, |handle| enqueue(handle, tile, dt, stream)) }
}

/// Waits for `stream`, and reports the bad columns that steps in device memory have met since the last report.
///
/// # Safety
/// `stream` is null or belongs to the primary context of the handle's device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_synchronize(handle: *const Handle, stream: *mut c_void) -> c_int {
    // SAFETY: passed on.
    unsafe { using(handle, |handle| handle.enqueued.settle(stream.addr(), handle.scheme.synchronize(stream))) }
}

/// Lends a long-lived host array for pinning, so that the GPU can copy it directly. Where no GPU is used,
/// this does nothing.
///
/// # Safety
/// The memory stays allocated until `wsm5_unpin` or `wsm5_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_pin(handle: *const Handle, array: *const c_void, bytes: usize) -> c_int {
    // SAFETY: passed on.
    unsafe { using(handle, |handle| Ok(handle.scheme.pin(array.cast(), bytes)?)) }
}

/// Takes back an array that was lent to `wsm5_pin`. Any other is ignored.
///
/// # Safety
/// No step is using the array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_unpin(handle: *const Handle, array: *const c_void) -> c_int {
    let unpin = |handle: &Handle| {
        handle.scheme.unpin(array.cast());
        Ok(())
    };
    // SAFETY: passed on.
    unsafe { using(handle, unpin) }
}

/// # Safety
/// As for `wsm5_step_device_f32`.
unsafe fn enqueue<T: Float>(
    handle: &Handle,
    tile: *const CTile<T>,
    dt: f64,
    stream: *mut c_void,
) -> Result<(), Failure> {
    // SAFETY: passed on.
    let Some(call) = unsafe { CTile::read(tile)?.checked() }? else { return Ok(()) };
    // SAFETY: passed on, and `checked` has shown that the arrays are distinct.
    unsafe { handle.scheme.step_on_device(&call.raw, &call.constants, dt, stream) }?;
    handle.enqueued.add(stream.addr(), call.bounds.origin());
    Ok(())
}

/// The streams that have not been waited for, with the origins of their tiles.
#[derive(Default)]
pub(super) struct Enqueued(Mutex<BTreeSet<(usize, [i64; 3])>>);

impl Enqueued {
    fn add(&self, stream: usize, origin: [i64; 3]) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert((stream, origin));
    }

    /// The result of a wait, in the caller's indices if it is clear which tile they are in.
    fn settle(&self, stream: usize, result: Result<(), Error>) -> Result<(), Failure> {
        let mut pending = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut origins = pending.iter().filter(|other| other.0 == stream).map(|other| other.1);
        let origin = origins.next().filter(|_| origins.next().is_none());
        pending.retain(|other| other.0 != stream);
        result.map_err(|error| match (origin, &error) {
            (Some(origin), _) => counted_from(error, origin).into(),
            (None, Error::BadColumns(_)) => {
                Failure { message: format!("{error} (indices count from 0 in one of several tiles)"), ..error.into() }
            }
            (None, _) => error.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BadColumns, Input};

    #[test]
    fn a_wait_reports_the_callers_indices_unless_they_are_ambiguous() {
        let bad = BadColumns { count: 1, field: Input::P, value: 0.0, i: 1, k: 2, j: 3, too_thin: false };
        let enqueued = Enqueued::default();
        let wait = |stream| enqueued.settle(stream, Err(Error::BadColumns(bad))).unwrap_err().message;
        enqueued.add(7, [10, 20, 30]);
        enqueued.add(7, [11, 20, 30]);
        enqueued.add(8, [-5, 1, 1]);
        let ambiguous = wait(7);
        assert!(ambiguous.contains("(1, 2, 3)") && ambiguous.contains("count from 0"), "{ambiguous}");
        assert!(wait(8).contains("(-4, 3, 4)"));
    }
}
