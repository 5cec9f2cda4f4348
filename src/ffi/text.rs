//! Text that needs no heap, so that a step can still report an error when memory has run out.

use std::ffi::c_char;
use std::fmt::{self, Display, Write};

/// A C string of fewer than `N` bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct FixedText<const N: usize> {
    bytes: [u8; N],
    length: usize,
}

impl<const N: usize> FixedText<N> {
    pub const EMPTY: Self = Self { bytes: [0; N], length: 0 };

    /// What does not fit is cut off, between characters.
    pub fn of(content: impl Display) -> Self {
        let mut text = Self::EMPTY;
        _ = write!(text, "{content}");
        text
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length]).expect("only whole characters are written")
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.bytes.as_ptr().cast()
    }
}

impl<const N: usize> Write for FixedText<N> {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        for letter in more.chars().map(|letter| if letter == '\0' { ' ' } else { letter }) {
            let place = self.bytes[self.length..N - 1].get_mut(..letter.len_utf8()).ok_or(fmt::Error)?;
            self.length += letter.encode_utf8(place).len();
        }
        Ok(())
    }
}
