//! A [`Wsm5`] with what a host model needs around it: a log, timing and capture.

use std::ffi::{CString, c_int};
use std::sync::Arc;
use std::time::Instant;

use super::boundary::Failure;
use super::bounds::counted_from;
use super::capture::Capture;
use super::exit_report::ExitReport;
use super::log::Log;
use super::settings::{OnError, Settings, Verbosity};
use super::tile::{CTile, CheckedTile};
use super::timing::Totals;
use crate::{Backend, Edition, Error, Float, Processor, Scheme, VERSION, Wsm5};

/// The scheme with its options, threads and GPU buffers. Many threads may use one at once.
pub struct Handle {
    pub(super) scheme: Wsm5,
    /// The parameters that differ from the defaults, as text.
    pub(super) parameters: CString,
    pub(super) log: Log,
    pub(super) on_error: OnError,
    report: Arc<ExitReport>,
}

impl Handle {
    pub(super) fn new(settings: Settings, rank: c_int, log: Log) -> Result<Self, Error> {
        for name in &settings.unknown {
            log.warning(format_args!("the variable {name} is unknown, and is ignored"));
        }
        let mut options = settings.options;
        options.parameters = options.parameters.only(options.scheme);
        if options.scheme == Scheme::Wsm6 {
            options.edition = Edition::Wrf4;
        }
        let scheme = Wsm5::new(options)?;
        if settings.log != Verbosity::Quiet {
            log.line(start_up_line(&scheme));
        }
        let totals = (settings.log == Verbosity::Timing).then(Totals::default);
        let report =
            ExitReport { scheme: options.scheme, totals, capture: Capture::new(settings.capture, rank) }.register();
        let parameters = CString::new(options.parameters.to_string()).expect("names and numbers hold no zero byte");
        Ok(Self { scheme, parameters, log, on_error: settings.on_error, report })
    }

    /// Steps a tile in host memory.
    ///
    /// # Safety
    /// Each of the tile's pointers is null or valid for what the tile says of it, and nothing else
    /// uses the tile's elements meanwhile.
    pub(super) unsafe fn step<T: Float>(&self, tile: &CTile<T>, dt: f64) -> Result<(), Failure> {
        let options = self.scheme.options();
        // SAFETY: passed on.
        let Some(call) = unsafe { tile.checked(options.scheme) }? else { return Ok(()) };
        if let Some(capture) = &self.report.capture {
            // SAFETY: passed on.
            unsafe { capture.offer(tile, &call, dt, options, &self.log) }?;
        }

        let CheckedTile { bounds, arrays, constants, .. } = &call;
        let timed = self.report.totals.as_ref().map(|totals| (totals, Instant::now()));
        // SAFETY: passed on, and `checked` has shown that what is written is not shared.
        let result = unsafe { self.scheme.step_raw(arrays, constants, dt) };
        if let Some((totals, start)) = timed {
            let cells = arrays.rows * arrays.levels * arrays.width;
            totals.add(cells, start.elapsed(), matches!(result, Ok(Processor::Gpu)), result.is_err());
        }
        if let Some(warning) = self.scheme.take_warning() {
            self.log.warning(warning);
        }
        result.map(drop).map_err(|error| {
            // SAFETY: passed on.
            let location = unsafe { tile.locate(&call, &error) };
            Failure::Located(counted_from(error, bounds.origin()), location)
        })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.report.finish(&self.log);
    }
}

fn start_up_line(scheme: &Wsm5) -> String {
    let options = scheme.options();
    let physics = match options.scheme {
        Scheme::Wsm5 => format!("edition {}", options.edition),
        other => format!("scheme {other}"),
    };
    let variant = if options.conserve { " (conserving)" } else { "" };
    let processor = match scheme.device() {
        Some(device) => device.to_string(),
        None if options.backend == Backend::Auto => format!("{} or a GPU where that wins", scheme.simd()),
        None => scheme.simd().to_string(),
    };
    let threads = format!("{} thread{}", options.threads, if options.threads == 1 { "" } else { "s" });
    let changed = if options.parameters.is_default() { "" } else { ", parameters " };
    format!("version {VERSION}, {physics}{variant}, {processor}, {threads}{changed}{}", options.parameters)
}
