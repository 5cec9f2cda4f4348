//! The three symbols of the original CUDA WSM5, which WRF 3.0 calls, and the like of them for WSM6.

use std::ffi::c_int;
use std::sync::{LazyLock, OnceLock};

use super::boundary::{Failure, guarded, null, status};
use super::bounds::Bounds;
use super::handle::Handle;
use super::log::Log;
use super::options::{COptions, WSM5_EDITION_WRF30, WSM5_SCHEME_WSM5, WSM5_SCHEME_WSM6};
use super::settings::{OnError, Variables};
use super::tile::CTile;
use crate::{Error, MAX_LEVELS};

/// The rank and the device that `wsm5_gpu_init_` was first given.
static PLACE: OnceLock<[c_int; 2]> = OnceLock::new();

/// The process's handle for one of `WSM5_SCHEME_...`. The first call makes it.
fn shared(scheme: c_int) -> Result<&'static Handle, Failure> {
    static HANDLES: [OnceLock<Result<Handle, Error>>; 2] = [const { OnceLock::new() }; _];
    let made = HANDLES[scheme as usize].get_or_init(|| {
        let [rank, device] = PLACE.get().copied().unwrap_or_default();
        // SAFETY: it has no parameters.
        let defaults =
            unsafe { COptions { scheme, edition: WSM5_EDITION_WRF30, device, ..COptions::default() }.options() }?;
        Handle::new(Variables::of_process().settings(defaults)?, rank, Log::standard_error())
    });
    made.as_ref().map_err(|error| error.clone().into())
}

/// Does `work` for a Fortran `CALL`, which drops the status: an error stops the process or is printed.
fn called(work: impl FnOnce() -> Result<(), Failure>) -> c_int {
    static ON_ERROR: LazyLock<OnError> = LazyLock::new(|| Variables::of_process().on_error().unwrap_or(OnError::Stop));
    static LOG: Log = Log::standard_error();
    let on_error = *ON_ERROR;
    let result = guarded(work);
    if let Err(failure) = &result {
        if on_error == OnError::Stop {
            LOG.line(format_args!("error: {failure}"));
            std::process::exit(failure.status());
        }
        LOG.survived_error(failure);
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
        PLACE.get_or_init(|| [myproc, mydevice]);
        shared(WSM5_SCHEME_WSM5).map(drop)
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
    let state = CTile { th, q, qc, qi, qr, qs, pii, den, p, delz, ..CTile::default() };
    let tile = CTile { rain, rainncv, sr, snow, snowncv, ..state };
    // SAFETY: passed on.
    unsafe { step(WSM5_SCHEME_WSM5, tile, delt, [ims, ime, jms, jme, kms, kme, ips, ipe, jps, jpe, kps, kpe]) }
}

/// `wsm5_host_` for WSM6. `graupel` and `graupelncv` may be null too.
///
/// # Safety
/// As for `wsm5_step_f32`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wsm6_host_(
    th: *mut f32,
    pii: *const f32,
    q: *mut f32,
    qc: *mut f32,
    qi: *mut f32,
    qr: *mut f32,
    qs: *mut f32,
    qg: *mut f32,
    den: *const f32,
    p: *const f32,
    delz: *const f32,
    delt: *const f32,
    rain: *mut f32,
    rainncv: *mut f32,
    sr: *mut f32,
    snow: *mut f32,
    snowncv: *mut f32,
    graupel: *mut f32,
    graupelncv: *mut f32,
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
    let state = CTile { th, q, qc, qi, qr, qs, qg, pii, den, p, delz, ..CTile::default() };
    let tile = CTile { rain, rainncv, sr, snow, snowncv, graupel, graupelncv, ..state };
    // SAFETY: passed on.
    unsafe { step(WSM5_SCHEME_WSM6, tile, delt, [ims, ime, jms, jme, kms, kme, ips, ipe, jps, jpe, kps, kpe]) }
}

/// # Safety
/// As for `wsm5_step_f32`.
unsafe fn step(scheme: c_int, tile: CTile<f32>, delt: *const f32, bounds: [*const c_int; 12]) -> c_int {
    let [ims, ime, jms, jme, kms, kme, ips, ipe, jps, jpe, kps, kpe] = bounds;
    called(|| {
        read!(delt, ims, ime, jms, jme, kms, kme, ips, ipe, jps, jpe, kps, kpe);
        let bounds =
            Bounds { ims, ime, jms, jme, kms, kme, its: ips, ite: ipe, jts: jps, jte: jpe, kts: kps, kte: kpe };
        // SAFETY: passed on.
        unsafe { shared(scheme)?.step(&CTile { bounds, ..tile }, delt.into()) }
    })
}
