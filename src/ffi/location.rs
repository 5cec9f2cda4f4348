//! Where and when in the host's model a step failed.

use std::ffi::c_int;
use std::fmt;

use super::text::FixedText;

/// The end of an error's message. It shows only what the host has passed with the tile.
#[derive(Debug)]
pub(super) struct Location {
    /// The number of the domain, or 0.
    pub nest: c_int,
    /// The model's time, or nothing.
    pub time: FixedText<32>,
    /// The latitude and longitude of the first bad column, degrees.
    pub position: Option<[f32; 2]>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nest != 0 {
            write!(f, "; domain {}", self.nest)?;
        }
        if !self.time.as_str().is_empty() {
            write!(f, "; time {}", self.time.as_str())?;
        }
        self.position.map_or(Ok(()), |[lat, lon]| write!(f, "; latitude {lat:.3}, longitude {lon:.3}"))
    }
}
