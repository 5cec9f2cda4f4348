//! From the variables and attributes of a WRF file or a case file to the inputs of a step.
//!
//! The caller opens the file and describes it in a [`Header`]. From that alone a [`Conversion`] knows which
//! variables it needs, and [`Settings`] how to step them. The caller then reads those variables, in blocks of whole
//! columns of any size, and the conversion turns each block into [`Fields`](wsm5::Fields). What becomes of a
//! column never depends on the others in its block. `docs/file-format.md` states the rules.

pub(crate) mod air;
mod conversion;
mod encoding;
mod findings;
pub mod foreign;
mod header;
mod microphysics;
mod settings;
pub(crate) mod species;
mod units;
mod variable;
mod wrf;

pub use conversion::{Conversion, VariableValues};
pub use encoding::Encoding;
pub use findings::{Findings, Flaw, Note};
pub use header::{Attributes, Direction, FileVariable, Header, Storage, Value};
pub use settings::{Choices, Settings, TIME_STEPS};
pub use units::UnitConversion;
pub use variable::{InputVariable, Staggering};

/// Returns an [`Error::Argument`](wsm5::Error::Argument) with a formatted message.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err(wsm5::Error::Argument(format!($($message)+)))
    };
}
pub(crate) use refuse;
