//! How a call crosses from C: no panic escapes, and a failure becomes a status and a message.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::location::Location;
use super::text::FixedText;
use crate::{Error, with_default_arithmetic};

/// Status: success.
pub const WSM5_OK: c_int = 0;
/// Status: an argument, option or setting cannot be used. Nothing was changed.
pub const WSM5_ERROR_ARGUMENT: c_int = 1;
/// Status: some columns cannot be computed. All others were stepped.
pub const WSM5_ERROR_BAD_COLUMNS: c_int = 2;
/// Status: the GPU is missing or has failed.
pub const WSM5_ERROR_GPU: c_int = 3;
/// Status: a fault in this library. The arrays may be partly stepped.
pub const WSM5_ERROR_INTERNAL: c_int = 4;
/// Status: there is no memory for the step, or threads cannot be started. Nothing was changed.
pub const WSM5_ERROR_MEMORY: c_int = 5;

const MESSAGE_BYTES: usize = 1024;

thread_local! {
    // It has no destructor, so it still works while the thread or the process is ending.
    static LAST_ERROR: Cell<FixedText<MESSAGE_BYTES>> = const { Cell::new(FixedText::EMPTY) };
}

/// A failed call. Its message is formatted only where it is written, so reporting it allocates nothing.
#[derive(Debug)]
pub(super) enum Failure {
    Error(Error),
    /// The error of a step, with what the host has told of its domain, time and place.
    Located(Error, Location),
    Panic(String),
}

impl Failure {
    pub fn status(&self) -> c_int {
        let (Self::Error(error) | Self::Located(error, _)) = self else {
            return WSM5_ERROR_INTERNAL;
        };
        match error {
            Error::Argument(_) => WSM5_ERROR_ARGUMENT,
            Error::BadColumns(_) => WSM5_ERROR_BAD_COLUMNS,
            Error::Gpu(_) => WSM5_ERROR_GPU,
            Error::Memory | Error::Threads(_) => WSM5_ERROR_MEMORY,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(error) => error.fmt(f),
            Self::Located(error, location) => write!(f, "{error}{location}"),
            Self::Panic(text) => write!(f, "internal error: {text}"),
        }
    }
}

/// The error for a pointer that must not be null.
pub(super) fn null(name: &str) -> Error {
    Error::Argument(format!("{name} is null"))
}

/// A string of the caller's, if it gave one.
///
/// # Safety
/// `text` is null, or a C string that lasts for `'a`.
pub(super) unsafe fn string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: passed on.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// Runs `work`, safe from the host's floating-point traps, and turns a panic into a failure.
pub(super) fn guarded<R>(work: impl FnOnce() -> Result<R, Failure>) -> Result<R, Failure> {
    with_default_arithmetic(|| catch_unwind(AssertUnwindSafe(work))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::Panic(text.unwrap_or("a panic").into()))
    })
}

/// The status of a call. A failure's message becomes the thread's last error.
pub(super) fn status(result: Result<(), Failure>) -> c_int {
    let Err(failure) = result else { return WSM5_OK };
    // Formatting a bad value converts it, which could raise a floating-point exception that the host traps.
    with_default_arithmetic(|| LAST_ERROR.set(FixedText::of(&failure)));
    failure.status()
}

/// Why the calling thread's latest failed call failed; empty if none has. Never null.
/// The text lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn wsm5_last_error() -> *const c_char {
    // SAFETY: only this thread writes the text, and it is not doing so now.
    LAST_ERROR.with(|text| unsafe { &*text.as_ptr() }.as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_error() -> String {
        // SAFETY: the buffer always ends in a zero.
        unsafe { CStr::from_ptr(wsm5_last_error()) }.to_str().unwrap().to_owned()
    }

    #[test]
    fn a_panic_becomes_a_status_and_this_threads_message() {
        assert_eq!(status(guarded(|| panic!("lane {}", 17))), WSM5_ERROR_INTERNAL);
        assert_eq!(last_error(), "internal error: lane 17");
        assert_eq!(std::thread::spawn(last_error).join().unwrap(), "");
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        status(Err(Error::Argument("é".repeat(MESSAGE_BYTES)).into()));
        assert_eq!(last_error(), "é".repeat(MESSAGE_BYTES / 2 - 1));
    }
}
