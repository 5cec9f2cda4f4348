//! The check that no array which a step writes overlaps another.

use super::boundary::null;
use super::bounds::Span;
use crate::{Error, Field, Parameter, Rate};

const MOST_ARRAYS: usize = Field::COUNT + Rate::COUNT + Parameter::COUNT;

#[derive(Clone, Copy, Default)]
struct AddressRange {
    name: &'static str,
    start: usize,
    end: usize,
    written: bool,
}

/// The memory that a call's arrays take up so far. Only arrays that are never written may share it.
pub(super) struct AddressRanges {
    claims: [AddressRange; MOST_ARRAYS],
    count: usize,
}

impl AddressRanges {
    pub fn new() -> Self {
        Self { claims: [AddressRange::default(); MOST_ARRAYS], count: 0 }
    }

    /// AddressRanges `span` of an array, and points to its start.
    pub fn claim<T>(&mut self, name: &'static str, array: *mut T, span: Span, written: bool) -> Result<*mut T, Error> {
        if array.is_null() {
            return Err(null(name));
        }
        if !array.is_aligned() {
            return Err(Error::Argument(format!("{name} is not aligned to {} bytes", align_of::<T>())));
        }
        let Some(end) = array.addr().checked_add((span.first + span.length) * size_of::<T>()) else {
            return Err(Error::Argument(format!("with these bounds {name} passes the end of memory")));
        };
        let first = array.wrapping_add(span.first);
        let start = first.addr();
        let clashes = |other: &&AddressRange| (written || other.written) && start < other.end && other.start < end;
        if let Some(other) = self.claims[..self.count].iter().find(clashes) {
            return Err(Error::Argument(format!("{name} overlaps {}", other.name)));
        }
        self.claims[self.count] = AddressRange { name, start, end, written };
        self.count += 1;
        Ok(first)
    }
}
