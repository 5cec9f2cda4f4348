//! The three symbols of the original CUDA WSM5, which WRF 3.0 calls. They share one handle.

use std::env::var_os;
use std::ffi::c_int;
use std::sync::{LazyLock, OnceLock};

use super::boundary::{Failure, null, shielded, status};
use super::bounds::Bounds;
use super::handle::Handle;
use super::log::Log;
use super::options::{COptions, WSM5_EDITION_WRF30};
use super::settings::{OnError, Variables};
use super::tile::CTile;
use crate::{Error, MAX_LEVELS, Options};

/// The process's handle. The first call makes it, so only that call's rank and device count.
fn shared(rank: c_int, device: c_int) -> Result<&'static Handle, Failure> {
    static HANDLE: OnceLock<Result<Handle, Error>> = OnceLock::new();
    let made = HANDLE.get_or_init(|| {
        let defaults = Options::try_from(&COptions { edition: WSM5_EDITION_WRF30, device, ..COptions::default() })?;
        Handle::new(Variables(var_os).settings(defaults)?, rank, Log::standard_error())
    });
    made.as_ref().map_err(|error| error.clone().into())
}

/// Does `work` for a Fortran `CALL`, which drops the status: an error stops the process or is printed.
fn called(work: impl FnOnce() -> Result<(), Failure>) -> c_int {
    static ON_ERROR: LazyLock<OnError> = LazyLock::new(|| Variables(var_os).on_error().unwrap_or(OnError::Stop));
    static LOG: Log = Log::standard_error();
    let on_error = *ON_ERROR;
    let result = shielded(work);
    if let Err(failure) = &result {
        if on_error == OnError::Stop {
            LOG.line(&format!("error: {}", failure.message));
            std::process::exit(failure.status);
        }
        LOG.survived_error(&failure.message);
    }
    status(result)
}

/// Reads scalar arguments in place of their pointers, or returns the error that one is null.
macro_rules! read {
    ($($argument:ident),+) => {
        // SAFETY: the caller passes valid pointers or null.
        $(let $argument = *unsafe { $argument.as_ref() }.ok_or_else(|| null(stringify!($argument)))?;)+
    };
}

/// Reads the `WSM5_...` variables and logs one line. Calling it is optional. `myproc` is the rank, and
/// `mydevice` the rank within the node, which is taken modulo the number of GPUs. `nproc` is not used.
///
/// # Safety
/// The pointers are valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_gpu_init_(myproc: *const c_int, nproc: *const c_int, mydevice: *const c_int) -> c_int {
    let _ = nproc;
    called(|| {
        read!(myproc, mydevice);
        shared(myproc, mydevice).map(drop)
    })
}

/// Gives the most levels that a column may have.
///
/// # Safety
/// The pointer is valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn get_wsm5_gpu_levels_(levels: *mut c_int) -> c_int {
    called(|| {
        if levels.is_null() {
            return Err(null("levels").into());
        }
        // SAFETY: passed on.
        unsafe { levels.write(MAX_LEVELS as c_int) };
        Ok(())
    })
}

/// Advances `ips:ipe, kps:kpe, jps:jpe` by `delt` seconds, with the arguments of WRF 3.0. `snow` and
/// `snowncv` may be null, and the domain's bounds are not used. Unless `WSM5_ON_ERROR=warn`, an error
/// ends the process.
///
/// # Safety
/// As for `wsm5_step_f32`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm5_host_(
    th: *mut f32,
    pii: *const f32,
    q: *mut f32,
    qc: *mut f32,
    qi: *mut f32,
    qr: *mut f32,
    qs: *mut f32,
    den: *const f32,
    p: *const f32,
    delz: *const f32,
    delt: *const f32,
    rain: *mut f32,
    rainncv: *mut f32,
    sr: *mut f32,
    snow: *mut f32,
    snowncv: *mut f32,
    ids: *const c_int,
    ide: *const c_int,
    jds: *const c_int,
    jde: *const c_int,
    kds: *const c_int,
    kde: *const c_int,
    ims: *const c_int,
    ime: *const c_int,
    jms: *const c_int,
    jme: *const c_int,
    kms: *const c_int,
    kme: *const c_int,
    ips: *const c_int,
    ipe: *const c_int,
    jps: *const c_int,
    jpe: *const c_int,
    kps: *const c_int,
    kpe: *const c_int,
) -> c_int {
    let _ = [ids, ide, jds, jde, kds, kde];
    called(|| {
        read!(delt, ims, ime, jms, jme, kms, kme, ips, ipe, jps, jpe, kps, kpe);
        let bounds =
            Bounds { ims, ime, jms, jme, kms, kme, its: ips, ite: ipe, jts: jps, jte: jpe, kts: kps, kte: kpe };
        let tile = CTile {
            bounds,
            th,
            q,
            qc,
            qi,
            qr,
            qs,
            pii,
            den,
            p,
            delz,
            rain,
            rainncv,
            sr,
            snow,
            snowncv,
            ..CTile::default()
        };
        // SAFETY: passed on.
        unsafe { shared(0, 0)?.step(&tile, delt.into()) }
    })
}
