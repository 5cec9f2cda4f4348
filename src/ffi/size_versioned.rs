//! C structs that start with their own size, so that a later release can append fields.

use std::{ptr, slice};

use super::boundary::null;
use crate::Error;

/// Larger sizes are taken for memory that was never set.
const LARGEST_SIZE: usize = 4096;

/// A struct whose first field is the size that the caller's header gives it.
///
/// # Safety
/// It is `repr(C)`, starts with a `usize`, has no padding at its end, and any bits are a value of it.
pub(super) unsafe trait SizeVersioned: Default {
    /// Its name in messages.
    const NAME: &str;
    /// Its size in the first release, on a 64-bit machine. This never changes.
    const FIRST_SIZE: usize;

    /// Refuses a size that no release has had.
    fn check_size(size: usize) -> Result<(), Error> {
        if (Self::FIRST_SIZE.min(size_of::<Self>())..=LARGEST_SIZE).contains(&size) {
            return Ok(());
        }
        Err(Error::Argument(format!("the size of the {} is given as {size}; set it with sizeof", Self::NAME)))
    }

    /// Copies the caller's struct. Fields that it lacks get their defaults; those that this
    /// release lacks must be zero.
    ///
    /// # Safety
    /// `from` is null, or readable for as many bytes as its first field says.
    unsafe fn read(from: *const Self) -> Result<Self, Error> {
        // SAFETY: the size comes first.
        let size = *unsafe { from.cast::<usize>().as_ref() }.ok_or_else(|| null(Self::NAME))?;
        Self::check_size(size)?;
        let known = size.min(size_of::<Self>());
        let mut value = Self::default();
        // SAFETY: the caller's struct has `size` bytes, ours at least `known`, and any bits will do.
        let unknown = unsafe {
            ptr::copy_nonoverlapping(from.cast::<u8>(), (&raw mut value).cast(), known);
            slice::from_raw_parts(from.cast::<u8>().add(known), size - known)
        };
        if unknown.iter().any(|&byte| byte != 0) {
            return Err(Error::Argument(format!("a field of the {} needs a newer library", Self::NAME)));
        }
        Ok(value)
    }

    /// As [`Self::read`], with null for the defaults.
    ///
    /// # Safety
    /// As for [`Self::read`].
    unsafe fn read_or_default(from: *const Self) -> Result<Self, Error> {
        // SAFETY: passed on.
        if from.is_null() { Ok(Self::default()) } else { unsafe { Self::read(from) } }
    }

    /// Fills the caller's struct of `size` bytes with the defaults.
    ///
    /// # Safety
    /// `to` is null, or writable for `size` bytes.
    unsafe fn write_default(to: *mut Self, size: usize) -> Result<(), Error> {
        if to.is_null() {
            return Err(null(Self::NAME));
        }
        Self::check_size(size)?;
        let value = Self::default();
        // SAFETY: no write passes `size` bytes, and the size comes first.
        unsafe {
            to.cast::<u8>().write_bytes(0, size);
            ptr::copy_nonoverlapping((&raw const value).cast(), to.cast::<u8>(), size.min(size_of::<Self>()));
            to.cast::<usize>().write(size);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A struct that had one field in its first release and has two now.
    #[derive(Debug, PartialEq)]
    #[repr(C)]
    struct Grown([usize; 3]);

    impl Default for Grown {
        fn default() -> Self {
            Self([0, 10, 20])
        }
    }

    // SAFETY: three words.
    unsafe impl SizeVersioned for Grown {
        const NAME: &str = "example";
        const FIRST_SIZE: usize = 2 * WORD;
    }

    const WORD: usize = size_of::<usize>();

    fn read(words: &[usize]) -> Option<[usize; 2]> {
        // SAFETY: each slice below is as long as it says, or says a size that is refused.
        unsafe { Grown::read(words.as_ptr().cast()) }.ok().map(|Grown([_, old, new])| [old, new])
    }

    #[test]
    fn older_and_newer_callers_are_understood() {
        assert_eq!(read(&[2 * WORD, 1, 2]), Some([1, 20]));
        assert_eq!(read(&[3 * WORD, 1, 2]), Some([1, 2]));
        assert_eq!(read(&[4 * WORD, 1, 2, 0]), Some([1, 2]));
        assert_eq!(read(&[4 * WORD, 1, 2, 3]), None);
        assert_eq!(read(&[0]), None);
        assert_eq!(read(&[usize::MAX]), None);
    }

    #[test]
    fn defaults_fill_exactly_the_callers_size() {
        for (size, expected) in [(2, [2 * WORD, 10, 7, 7, 7]), (4, [4 * WORD, 10, 20, 0, 7])] {
            let mut words = [7_usize; 5];
            // SAFETY: the array is longer than the size.
            unsafe { Grown::write_default(words.as_mut_ptr().cast(), size * WORD) }.unwrap();
            assert_eq!(words, expected);
        }
    }
}
