//! What the user asks of a run.

use std::fmt;
use std::str::FromStr;

use wsm5::Error;

use crate::input::{Choices, refuse};

/// The command's flags, or Python's keywords. [`Job`](super::Job) settles those that are `None`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The physics and the time step.
    pub choices: Choices,
    /// The number of steps.
    pub steps: Option<u32>,
    /// The length of the run in place of `steps`, s.
    pub duration: Option<f64>,
    /// The steps between the times of a history, or 0 for no history.
    pub history: Option<u32>,
    /// Whether the process rates are asked for.
    pub rates: bool,
    /// Whether the run will be drawn. The picture of a single column shows its rates.
    pub picture: bool,
    /// What lifts the air.
    pub updraft: Option<UpdraftChoice>,
    /// Whether θ, and the vapour of the lowest level, stay as they are.
    pub hold_theta: Option<bool>,
    /// The precision to compute in.
    pub precision: Option<Precision>,
    /// Only convert the input to a case in double precision, and call the scheme on none of it.
    pub converts_only: bool,
}

/// The updraft as the user names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UpdraftChoice {
    /// Still air.
    None,
    /// The input's own.
    File,
    /// `peak`·sin(πt/`seconds`) at all heights, and then still air.
    Pulse {
        /// m s⁻¹.
        peak: f64,
        /// How long it lasts.
        seconds: f64,
    },
}

impl FromStr for UpdraftChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers: Result<Vec<f64>, _> = text.split(',').map(|number| number.trim().parse()).collect();
        match (text.to_ascii_lowercase().as_str(), numbers.as_deref()) {
            ("none", _) => Ok(Self::None),
            ("file", _) => Ok(Self::File),
            (_, Ok(&[peak, seconds])) => Ok(Self::Pulse { peak, seconds }),
            _ => refuse!("the updraft is not 'file', 'none' or W,SECONDS such as 2,600"),
        }
    }
}

/// The type of the numbers that the scheme computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Single, as in WRF.
    F32,
    /// Double.
    F64,
}

impl Precision {
    /// Both.
    pub const ALL: &[Self] = &[Self::F32, Self::F64];

    /// `f32` or `f64`.
    pub fn name(self) -> &'static str {
        if self == Self::F32 { "f32" } else { "f64" }
    }

    pub(super) fn bytes(self) -> usize {
        if self == Self::F32 { 4 } else { 8 }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match Self::ALL.iter().find(|precision| precision.name().eq_ignore_ascii_case(text.trim())) {
            Some(&precision) => Ok(precision),
            None => refuse!("unknown precision {text:?}; use one of f32, f64"),
        }
    }
}
