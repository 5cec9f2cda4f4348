//! What a handle has to say at its end: its timing, and the captures that never came.

use std::sync::{Arc, Mutex, MutexGuard, Once};

use super::capture::Capture;
use super::log::Log;
use super::timing::Totals;
use crate::locks::locked;
use crate::{Scheme, with_default_arithmetic};

/// It is spoken when the handle is destroyed, or at exit if it never is.
pub(super) struct Epilogue {
    pub scheme: Scheme,
    pub totals: Option<Totals>,
    pub capture: Option<Capture>,
}

/// Those that have not been spoken yet.
fn pending() -> MutexGuard<'static, Vec<Arc<Epilogue>>> {
    static PENDING: Mutex<Vec<Arc<Epilogue>>> = Mutex::new(Vec::new());
    locked(&PENDING)
}

/// Writes to standard error, since a host's logger may not work while the process ends.
extern "C" fn speak_at_exit() {
    let epilogues = std::mem::take(&mut *pending());
    with_default_arithmetic(|| speak(&epilogues, &Log::standard_error()));
}

/// Handles share `WSM5_CAPTURE`, so a call that one of them has reached is not missed.
fn speak(epilogues: &[Arc<Epilogue>], log: &Log) {
    for epilogue in epilogues {
        if let Some(totals) = &epilogue.totals {
            log.line(format_args!("{}, in {}", totals.summary(), epilogue.scheme));
        }
    }
    let captures = epilogues.iter().filter_map(|epilogue| epilogue.capture.as_ref());
    if let Some(furthest) = captures.max_by_key(|capture| capture.reached()) {
        furthest.report_missed(log);
    }
}

impl Epilogue {
    /// Keeps it for the exit, unless [`Epilogue::finish`] comes first.
    pub fn start(self) -> Arc<Self> {
        static REGISTER: Once = Once::new();
        let epilogue = Arc::new(self);
        if epilogue.totals.is_some() || epilogue.capture.is_some() {
            // SAFETY: the handler needs only statics, which outlive it.
            REGISTER.call_once(|| _ = unsafe { libc::atexit(speak_at_exit) });
            pending().push(Arc::clone(&epilogue));
        }
        epilogue
    }

    pub fn finish(self: &Arc<Self>, log: &Log) {
        pending().retain(|other| !Arc::ptr_eq(self, other));
        speak(std::slice::from_ref(self), log);
    }
}
