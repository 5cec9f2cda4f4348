//! A [`Wsm5`] with what a host model needs around it: a log, timing and capture.

use std::ffi::c_int;
use std::sync::Arc;
use std::time::Instant;

use super::boundary::Failure;
use super::bounds::counted_from;
use super::capture::{self, Capture};
use super::device::Enqueued;
use super::log::Log;
use super::settings::{OnError, Settings, Verbosity};
use super::tile::CTile;
use super::timing::Totals;
use crate::{Backend, Error, Float, Processor, VERSION, Wsm5};

/// The scheme with its options, threads and GPU buffers. Many threads may use one at once.
pub struct Handle {
    pub(super) scheme: Wsm5,
    pub(super) log: Log,
    pub(super) on_error: OnError,
    pub(super) enqueued: Enqueued,
    capture: Option<Capture>,
    totals: Option<Arc<Totals>>,
}

impl Handle {
    pub(super) fn new(settings: Settings, rank: c_int, log: Log) -> Result<Self, Error> {
        let scheme = Wsm5::new(settings.options)?;
        if settings.log != Verbosity::Quiet {
            log.line(&introduction(&scheme));
        }
        let totals = (settings.log == Verbosity::Timing).then(Totals::start);
        let capture = Capture::new(settings.capture, rank);
        Ok(Self { scheme, log, on_error: settings.on_error, enqueued: Enqueued::default(), capture, totals })
    }

    /// Steps a tile in host memory.
    ///
    /// # Safety
    /// Each of the tile's pointers is null or valid for what the tile says of it, and nothing else
    /// uses the tile's elements meanwhile.
    pub(super) unsafe fn step<T: Float>(&self, tile: &CTile<T>, dt: f64) -> Result<(), Failure> {
        // SAFETY: passed on.
        let Some(mut call) = unsafe { tile.checked() }? else { return Ok(()) };
        let bounds = call.bounds;
        // SAFETY: passed on.
        let tile = unsafe { call.views() };
        if let Some(path) = self.capture.as_ref().and_then(|capture| capture.count(&bounds))
            && let Err(error) = capture::save(&path, &tile, dt, self.scheme.options())
        {
            self.log.warning(&format!("cannot capture {path}: {error}"));
        }

        let cells = tile.th.len();
        let timed = self.totals.as_ref().map(|totals| (totals, Instant::now()));
        let result = self.scheme.step(tile, dt);
        if let Some((totals, start)) = timed {
            totals.add(cells, start.elapsed(), matches!(result, Ok(Processor::Gpu)), result.is_err());
        }
        if let Some(warning) = self.scheme.take_warning() {
            self.log.warning(&warning);
        }
        result.map(drop).map_err(|error| counted_from(error, bounds.origin()).into())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Some(totals) = &self.totals {
            totals.finish(&self.log);
        }
    }
}

/// The line at start-up.
fn introduction(scheme: &Wsm5) -> String {
    let options = scheme.options();
    let variant = if options.conserve { " (conserving)" } else { "" };
    let processor = match scheme.device() {
        Some(device) => device.to_string(),
        None if options.backend == Backend::Auto => format!("{} or a GPU where that wins", scheme.simd()),
        None => scheme.simd().to_string(),
    };
    let threads = format!("{} thread{}", options.threads, if options.threads == 1 { "" } else { "s" });
    format!("version {VERSION}, edition {}{variant}, {processor}, {threads}", options.edition)
}
