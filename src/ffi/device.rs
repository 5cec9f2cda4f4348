//! The functions of the handle API for state on the GPU, and for pinning.

use std::ffi::{c_int, c_void};

use super::boundary::Failure;
use super::entries::using;
use super::handle::Handle;
use super::size_versioned::SizeVersioned;
use super::tile::CTile;
use crate::Float;

/// Enqueues the step of a tile in device memory on a CUDA `stream` (null for the default one), and does
/// not wait. The next `wsm5_synchronize` reports bad columns, whose values are then unspecified.
///
/// # Safety
/// The arrays and the stream belong to the primary context of the handle's device. The arrays last until
/// the stream has done the step. The tile itself, its lists of rates and parameters and its constants are in host memory,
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
/// Those of a CUDA graph that was replayed are reported by the next wait for any stream.
///
/// # Safety
/// `stream` is null or belongs to the primary context of the handle's device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_synchronize(handle: *const Handle, stream: *mut c_void) -> c_int {
    // SAFETY: passed on.
    unsafe { using(handle, |handle| Ok(handle.scheme.synchronize(stream)?)) }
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
    let Some(call) = unsafe { CTile::read(tile)?.checked(handle.scheme.options().scheme) }? else { return Ok(()) };
    // SAFETY: passed on, and `checked` has shown that the arrays are distinct.
    Ok(unsafe { handle.scheme.enqueue(&call.arrays, &call.constants, dt, call.bounds.origin(), stream) }?)
}
