//! How a call crosses from C: no panic escapes, and a failure becomes a status and a message.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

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

const MESSAGE_BYTES: usize = 1024;

thread_local! {
    // It has no destructor, so it still works while the thread or the process is ending.
    static LAST_ERROR: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
}

/// A failed call, as C sees it.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub status: c_int,
    pub message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Argument(_) => WSM5_ERROR_ARGUMENT,
            Error::BadColumns(_) => WSM5_ERROR_BAD_COLUMNS,
            Error::Gpu(_) => WSM5_ERROR_GPU,
            Error::Memory => WSM5_ERROR_INTERNAL,
        };
        Self { status, message: error.to_string() }
    }
}

/// The error for a pointer that must not be null.
pub(super) fn null(name: &str) -> Error {
    Error::Argument(format!("{name} is null"))
}

/// Runs `work`, safe from the host's floating-point traps, and turns a panic into a failure.
pub(super) fn shielded<R>(work: impl FnOnce() -> Result<R, Failure>) -> Result<R, Failure> {
    with_default_arithmetic(|| catch_unwind(AssertUnwindSafe(work))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure { status: WSM5_ERROR_INTERNAL, message: format!("internal error: {}", text.unwrap_or("a panic")) })
    })
}

/// The status of a call. A failure's message becomes the thread's last error.
pub(super) fn status(result: Result<(), Failure>) -> c_int {
    let Err(Failure { status, message }) = result else { return WSM5_OK };
    let length = (0..MESSAGE_BYTES).rfind(|&end| message.is_char_boundary(end)).unwrap_or(0);
    let mut bytes = [0; MESSAGE_BYTES];
    bytes[..length].copy_from_slice(&message.as_bytes()[..length]);
    LAST_ERROR.set(bytes);
    status
}

/// Why the calling thread's latest failed call failed; empty if none has. Never null.
/// The text lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn wsm5_last_error() -> *const c_char {
    LAST_ERROR.with(|bytes| bytes.as_ptr().cast_const().cast())
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    fn last_error() -> String {
        // SAFETY: the buffer always ends in a zero.
        unsafe { CStr::from_ptr(wsm5_last_error()) }.to_str().unwrap().to_owned()
    }

    #[test]
    fn a_panic_becomes_a_status_and_this_threads_message() {
        assert_eq!(status(shielded(|| panic!("lane {}", 17))), WSM5_ERROR_INTERNAL);
        assert_eq!(last_error(), "internal error: lane 17");
        assert_eq!(std::thread::spawn(last_error).join().unwrap(), "");
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        status(Err(Error::Argument("é".repeat(MESSAGE_BYTES)).into()));
        assert_eq!(last_error(), "é".repeat(MESSAGE_BYTES / 2 - 1));
    }
}
