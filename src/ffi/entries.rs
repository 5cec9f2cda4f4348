//! The functions of the handle API for state in host memory.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use super::boundary::{Failure, guarded, null, status};
use super::handle::Handle;
use super::log::Log;
use super::options::COptions;
use super::settings::{OnError, Settings, Variables};
use super::size_versioned::SizeVersioned;
use super::tile::CTile;
use crate::{Error, Options};

/// The version of this library, such as "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn wsm5_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Makes a handle, or sets `*handle` to null and fails. It ignores the environment and logs only warnings.
///
/// # Safety
/// `options` is valid, or null for the defaults. Its logger works until the handle is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_create(handle: *mut *mut Handle, options: *const COptions) -> c_int {
    // SAFETY: passed on.
    unsafe { create(handle, options, |options| Ok(Settings::plain(options))) }
}

/// As `wsm5_create`, but obeys every `WSM5_...` environment variable. Those that are set override `options`.
///
/// # Safety
/// As for `wsm5_create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_create_from_env(handle: *mut *mut Handle, options: *const COptions) -> c_int {
    // SAFETY: passed on.
    unsafe { create(handle, options, |options| Variables::of_process().settings(options)) }
}

/// Frees a handle. Null is ignored. A process may also exit without this.
///
/// # Safety
/// No call is using the handle, and none will.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_destroy(handle: *mut Handle) {
    status(guarded(|| {
        if !handle.is_null() {
            // SAFETY: `create` made it from a box, and the caller gives it up.
            drop(unsafe { Box::from_raw(handle) });
        }
        Ok(())
    }));
}

/// Advances a tile in host memory by `dt` seconds. An empty tile is no error.
///
/// # Safety
/// The arrays are as large as the bounds say, and nothing else uses the tile's part of them meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_step_f32(handle: *const Handle, tile: *const CTile<f32>, dt: f64) -> c_int {
    // SAFETY: passed on.
    unsafe { using(handle, |handle| handle.step(&CTile::read(tile)?, dt)) }
}

/// `wsm5_step_f32` in double precision.
///
/// # Safety
/// As for `wsm5_step_f32`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_step_f64(handle: *const Handle, tile: *const CTile<f64>, dt: f64) -> c_int {
    // SAFETY: passed on.
    unsafe { using(handle, |handle| handle.step(&CTile::read(tile)?, dt)) }
}

/// 1 if the host should stop after a failed call. 0 if the handle was made under `WSM5_ON_ERROR=warn`:
/// it then logs its first few errors itself, and the user wants the run to go on.
///
/// # Safety
/// `handle` is alive or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_stops_on_error(handle: *const Handle) -> c_int {
    // SAFETY: passed on.
    unsafe { handle.as_ref() }.is_none_or(|handle| handle.on_error == OnError::Stop).into()
}

/// Those of a handle's parameters that differ from the defaults, as in "xncr=1e8,n0r=2e7". The option
/// `parameters` takes the same text. Never null; it lasts as long as the handle.
///
/// # Safety
/// `handle` is alive or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_parameters(handle: *const Handle) -> *const c_char {
    // SAFETY: passed on.
    unsafe { handle.as_ref() }.map_or(c"", |handle| &handle.parameters).as_ptr()
}

/// # Safety
/// As for `wsm5_create`.
unsafe fn create(
    handle: *mut *mut Handle,
    options: *const COptions,
    settings: impl FnOnce(Options) -> Result<Settings, Error>,
) -> c_int {
    status(guarded(|| {
        if handle.is_null() {
            return Err(null("the address for the handle").into());
        }
        // SAFETY: passed on.
        unsafe {
            handle.write(null_mut());
            let given = COptions::read_or_default(options)?;
            let log = Log::new(given.logger, given.logger_context);
            let made = Handle::new(settings(given.options()?)?, given.rank, log)?;
            handle.write(Box::into_raw(Box::new(made)));
        }
        Ok(())
    }))
}

/// Does `work` with a handle, and gives its status.
///
/// # Safety
/// `handle` is alive or null.
pub(super) unsafe fn using(handle: *const Handle, work: impl FnOnce(&Handle) -> Result<(), Failure>) -> c_int {
    // SAFETY: passed on.
    let Some(handle) = (unsafe { handle.as_ref() }) else { return status(Err(null("the handle").into())) };
    let result = guarded(|| work(handle));
    if let (Err(failure), OnError::Warn) = (&result, handle.on_error) {
        handle.log.survived_error(failure);
    }
    status(result)
}
