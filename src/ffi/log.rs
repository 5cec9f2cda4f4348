//! Lines for the user, through the host's logger or to standard error.

use std::ffi::c_void;
use std::fmt::Display;
use std::io::{Write, stderr};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering};

use super::options::Logger;
use super::text::FixedText;
use crate::with_default_arithmetic;

/// Room for a start-up line that names every parameter.
const LINE_BYTES: usize = 4096;

/// Under `WSM5_ON_ERROR=warn`, only this many errors are logged.
const ERRORS_SHOWN: u64 = 5;

pub(super) struct Log {
    logger: Logger,
    context: *mut c_void,
    errors: AtomicU64,
}

// SAFETY: the context is only handed to the logger, which `Log::new` requires to work in any thread.
unsafe impl Send for Log {}
// SAFETY: as above.
unsafe impl Sync for Log {}

impl Log {
    pub const fn standard_error() -> Self {
        Self { logger: None, context: null_mut(), errors: AtomicU64::new(0) }
    }

    /// # Safety
    /// While the log lives, any threads may call `logger` with `context`.
    pub unsafe fn new(logger: Logger, context: *mut c_void) -> Self {
        Self { logger, context, ..Self::standard_error() }
    }

    pub fn line(&self, text: impl Display) {
        let end = if self.logger.is_some() { "" } else { "\n" };
        let line = with_default_arithmetic(|| FixedText::<LINE_BYTES>::of(format_args!("wsm5: {text}{end}")));
        match self.logger {
            // SAFETY: promised to `Log::new`.
            Some(logger) => unsafe { logger(self.context, line.as_ptr()) },
            // One write, so that ranks do not mix their lines. A closed stream must not stop the host.
            None => drop(stderr().write_all(line.as_str().as_bytes())),
        }
    }

    pub fn warning(&self, text: impl Display) {
        self.line(format_args!("warning: {text}"));
    }

    /// Logs an error that the run survives, the first few times.
    pub fn survived_error(&self, text: impl Display) {
        match self.errors.fetch_add(1, Ordering::Relaxed) + 1 {
            ..ERRORS_SHOWN => self.warning(text),
            ERRORS_SHOWN => self.warning(format_args!("{text} (further errors are not shown)")),
            _ => {}
        }
    }
}
