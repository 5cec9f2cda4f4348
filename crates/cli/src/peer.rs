//! Another library that exports `wsm5_host_` or `wsm6_host_`, to check or to time against.

use std::ffi::c_int;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use libloading::Library;
use wsm5::{Field, Fields, Scheme};

use crate::refusal::refuse;

type Real = *mut f32;
type Int = *const c_int;
#[rustfmt::skip]
type Host5 = unsafe extern "C" fn(
    Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real,
    Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Int,
) -> c_int;
#[rustfmt::skip]
type Host6 = unsafe extern "C" fn(
    Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real,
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
    wsm5: Option<Host5>,
    wsm6: Option<Host6>,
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
        // SAFETY: these are the signatures that include/wsm5.h gives the two names.
        let (wsm5, wsm6) = unsafe { (library.get::<Host5>("wsm5_host_"), library.get::<Host6>("wsm6_host_")) };
        if wsm5.is_err() && wsm6.is_err() {
            refuse!("{name}: does not export wsm5_host_ or wsm6_host_");
        }
        Ok(Self { name, wsm5: wsm5.ok().map(|host| *host), wsm6: wsm6.ok().map(|host| *host) })
    }

    pub fn has(&self, scheme: Scheme) -> bool {
        if scheme == Scheme::Wsm6 { self.wsm6.is_some() } else { self.wsm5.is_some() }
    }

    /// Steps all of `fields`, by their scheme, and returns how long the call took.
    pub fn step(&self, fields: &mut Fields<f32>, dt: f64) -> Result<Duration> {
        use Field::*;
        let (scheme, (rows, levels, width)) = (fields.scheme(), fields.dim());
        let [one, i, j, k] = &[1, c_int::try_from(width)?, c_int::try_from(rows)?, c_int::try_from(levels)?];
        // In WRF a domain's bounds include the staggered last point.
        let [ide, jde, kde] = &[i + 1, j + 1, k + 1];
        let mut at =
            |field: Field| fields[field].as_slice_mut().expect("read and tiled fields are packed").as_mut_ptr();
        let [th, pii, q, qc, qi, qr, qs, den, p, delz] = [Th, Pii, Q, Qc, Qi, Qr, Qs, Den, P, Delz].map(&mut at);
        let [rain, rainncv, sr, snow, snowncv] = [Rain, Rainncv, Sr, Snow, Snowncv].map(&mut at);
        let graupel = (scheme == Scheme::Wsm6).then(|| [Qg, Graupel, Graupelncv].map(at));
        let mut delt = dt as f32;

        let start = Instant::now();
        // SAFETY: every array is packed, borrowed exclusively, and as large as the memory bounds say.
        #[rustfmt::skip]
        let status = wsm5::with_default_arithmetic(|| unsafe {
            Some(match graupel {
                None => self.wsm5?(
                    th, pii, q, qc, qi, qr, qs, den, p, delz, &raw mut delt, rain, rainncv, sr, snow, snowncv,
                    one, ide, one, jde, one, kde,  one, i, one, j, one, k,  one, i, one, j, one, k,
                ),
                Some([qg, graupel, graupelncv]) => self.wsm6?(
                    th, pii, q, qc, qi, qr, qs, qg, den, p, delz, &raw mut delt, rain, rainncv, sr, snow, snowncv,
                    graupel, graupelncv,
                    one, ide, one, jde, one, kde,  one, i, one, j, one, k,  one, i, one, j, one, k,
                ),
            })
        });
        let time = start.elapsed();
        let Some(status) = status else { refuse!("{}: does not export {scheme}_host_", self.name) };
        ensure!(status == 0, "{}: {scheme}_host_ returned {status}", self.name);
        Ok(time)
    }
}
