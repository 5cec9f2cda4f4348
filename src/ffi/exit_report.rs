//! What is logged at a handle's end: its timing, and any call that was to be captured and was never reached.

use std::sync::{Arc, Mutex, MutexGuard, Once};

use super::capture::Capture;
use super::log::Log;
use super::timing::Totals;
use crate::locks::locked;
use crate::{Scheme, with_default_arithmetic};

/// Logged when the handle is destroyed, or at the process's exit if it never is.
pub(super) struct ExitReport {
    pub scheme: Scheme,
    pub totals: Option<Totals>,
    pub capture: Option<Capture>,
}

/// The reports that have not been logged yet.
fn pending() -> MutexGuard<'static, Vec<Arc<ExitReport>>> {
    static PENDING: Mutex<Vec<Arc<ExitReport>>> = Mutex::new(Vec::new());
    locked(&PENDING)
}

/// Writes to standard error, since a host's logger may not work while the process ends.
extern "C" fn log_at_exit() {
    let reports = std::mem::take(&mut *pending());
    with_default_arithmetic(|| log_reports(&reports, &Log::standard_error()));
}

/// Handles share `WSM5_CAPTURE`, so a call that one of them has reached is not missed.
fn log_reports(reports: &[Arc<ExitReport>], log: &Log) {
    for report in reports {
        if let Some(totals) = &report.totals {
            log.line(format_args!("{}, in {}", totals.summary(), report.scheme));
        }
    }
    let captures = reports.iter().filter_map(|report| report.capture.as_ref());
    if let Some(furthest) = captures.max_by_key(|capture| capture.reached()) {
        furthest.report_missed(log);
    }
}

impl ExitReport {
    /// Arranges for the report to be logged at exit, unless [`ExitReport::finish`] comes first.
    pub fn register(self) -> Arc<Self> {
        static REGISTER: Once = Once::new();
        let report = Arc::new(self);
        if report.totals.is_some() || report.capture.is_some() {
            // SAFETY: the handler needs only statics, which outlive it.
            REGISTER.call_once(|| _ = unsafe { libc::atexit(log_at_exit) });
            pending().push(Arc::clone(&report));
        }
        report
    }

    /// Logs the report now, in place of at exit.
    pub fn finish(self: &Arc<Self>, log: &Log) {
        pending().retain(|other| !Arc::ptr_eq(self, other));
        log_reports(std::slice::from_ref(self), log);
    }
}
