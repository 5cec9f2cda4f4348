//! The physics of WSM5, once, for every precision and processor.
//!
//! The sources are Hong, Dudhia and Chen (2004, "HDC") and Hong and Lim (2006, "HL"), with the
//! equation numbers that WRF's own comments give. Where WRF departs from them, this follows WRF.
//!
//! A call is cut into minor steps. In each, rain, snow and ice [`fall`], what lands joins the
//! [`Surface`] totals, and then every cell takes its own [`step_cell`].
//!
//! Two habits run through the code. A process returns the *amount* that it moves in one minor step,
//! in kg kg⁻¹, not a rate, so a species that is used up ends at exactly 0. And products of powers
//! are formed as sums of logarithms to base 2, in fields named `log_…`, each taken once.

mod air;
mod bounds;
mod cell;
mod cloud;
mod coefficients;
mod column;
mod constants;
mod diagnostics;
pub mod fall;
mod field;
mod ice;
mod ledger;
#[allow(dead_code)]
mod parameters;
mod phase_changes;
mod rain;
#[allow(dead_code)]
mod rate;
mod saturation;
mod snow;
mod spectrum;
mod step;
mod surface;
#[cfg(test)]
mod tests;
mod transfers;
#[allow(dead_code)]
mod variant;
#[allow(dead_code)]
mod water;

pub use bounds::{Input, MAX_FALL_STEPS};
pub use cell::{Cell, potential_temperature, temperature};
pub use coefficients::Coefficients;
pub use column::{Column, Diagnostic, LID, Profile, Species};
pub use constants::Constants;
pub use diagnostics::diagnose;
pub use field::{Field, Role};
pub use parameters::{Parameter, Parameters};
pub use rate::Rate;
pub use step::step_cell;
pub use surface::Surface;
pub use variant::{Edition, Scheme};
#[allow(unused_imports)]
pub use water::{Phase, Water};
