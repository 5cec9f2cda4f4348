//! Another library that exports `wsm5_host_`, to check or to time against.

use std::{
    ffi::c_int,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use libloading::Library;
use wsm5::State;

use crate::refusal::refuse;

type Real = *mut f32;
type Int = *const c_int;
#[rustfmt::skip]
type Host = unsafe extern "C" fn(
    Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real,
    Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int,
) -> c_int;

/// Runs `work` on a thread with room for the automatic arrays that Fortran puts on the stack.
pub fn on_large_stack<R: Send>(work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(512 << 20).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub struct Peer {
    pub name: String,
    host: Host,
}

impl Peer {
    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        // An absolute path keeps the loader from searching its own folders.
        let path = std::path::absolute(path)?;
        // SAFETY: running this library's code is what the user asked for. One linked with
        // `-Ofast` changes the floating-point environment as it loads, so that is put back.
        let library = match wsm5::with_default_arithmetic(|| unsafe { Library::new(path.as_os_str()) }) {
            // It stays loaded, since it may leave threads or exit handlers behind.
            Ok(library) => &*Box::leak(Box::new(library)),
            Err(error) => refuse!("{name}: cannot be loaded: {:#}", anyhow::Error::from(error)),
        };
        // SAFETY: `Host` is the signature that this name has had since WRF 3.0.
        let Ok(host) = (unsafe { library.get::<Host>("wsm5_host_") }) else {
            refuse!("{name}: does not export wsm5_host_");
        };
        Ok(Self { name, host: *host })
    }

    /// Steps all of `state`, and returns how long the call took.
    pub fn step(&self, state: &mut State<f32>, dt: f64) -> Result<Duration> {
        let (rows, levels, width) = state.th.dim();
        let [one, i, j, k] = &[1, c_int::try_from(width)?, c_int::try_from(rows)?, c_int::try_from(levels)?];
        // In WRF a domain's bounds include the staggered last point.
        let [ide, jde, kde] = &[i + 1, j + 1, k + 1];
        let packed = state.volumes().iter().all(|(_, array)| array.is_standard_layout())
            && state.surfaces().iter().all(|(_, array)| array.is_standard_layout());
        assert!(packed, "the reader and `State::tiled` make packed arrays");
        let [th, q, qc, qi, qr, qs, pii, den, p, delz] = state.volumes_mut().map(|(_, array)| array.as_mut_ptr());
        let [rain, snow, rainncv, snowncv, sr] = state.surfaces_mut().map(|(_, array)| array.as_mut_ptr());
        let mut delt = dt as f32;

        let start = Instant::now();
        // SAFETY: every array is packed, borrowed exclusively, and as large as the memory bounds say.
        #[rustfmt::skip]
        let status = wsm5::with_default_arithmetic(|| unsafe {
            (self.host)(
                th, pii, q, qc, qi, qr, qs, den, p, delz, &raw mut delt, rain, rainncv, sr, snow, snowncv,
                one, ide, one, jde, one, kde,  one, i, one, j, one, k,  one, i, one, j, one, k,
            )
        });
        let time = start.elapsed();
        ensure!(status == 0, "{}: wsm5_host_ returned {status}", self.name);
        Ok(time)
    }
}
