//! The physics of WSM5 and WSM6, once, for every precision and processor.
//!
//! The sources are Hong, Dudhia and Chen (2004, "HDC") and Hong and Lim (2006, "HL"), with the
//! equation numbers that WRF's own comments give. Where WRF departs from them, this follows WRF.
//!
//! Start with [`plain`], which shows a whole call. It is cut into minor steps. Each begins with [`sedimentation`],
//! whose fallout joins the [`Surface`] totals, and then every cell takes its own [step](Physics::step_cell).
//!
//! Two habits run through the code. A process returns the *amount* that it moves in one minor step,
//! in kg kg⁻¹, not a rate, so a species that is used up ends at exactly 0. And products of powers
//! are formed from [`Log`](crate::number::Log)s.
//!
//! Small mixing ratios meet three thresholds, in kg kg⁻¹:
//!
//! | Up to | Here | In WRF | What holds |
//! |---|---|---|---|
//! | 1e-9 | `PRESENT` | `qcrmin` | precipitation has the sizes of an empty cell, and collects nothing |
//! | 1e-15 | [`Coefficients::qmin`] | `qmin` | it is a *trace*: cloud and ice are zeroed, and in dry air the rest too |
//! | 1e-30 (`f64`: 1e-100) | `least_kept` | | any condensate is zeroed, before it becomes a subnormal number |

#![cfg_attr(not(test), no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(abi_unadjusted, core_float_math, link_llvm_intrinsics))]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]

// A CPU's fused multiply-add is in the standard library, as is the text of a setting.
#[cfg(not(any(test, target_arch = "nvptx64")))]
#[macro_use]
extern crate std;

#[macro_use]
pub mod number;
#[macro_use]
mod transfers;

pub mod advection;
mod air;
mod bounds;
mod cell;
mod cloud;
mod coefficients;
mod column;
mod constants;
mod deposition;
pub mod diagnostics;
mod field;
mod ice;
pub mod layout;
mod mixture;
mod parameters;
mod particles;
mod phase_changes;
#[cfg(not(target_arch = "nvptx64"))]
pub mod plain;
mod process_set;
mod rain;
mod rate;
mod recorder;
mod saturation;
pub mod sedimentation;
mod setup;
mod snow;
mod species;
mod spectrum;
mod step;
mod surface;
#[cfg(test)]
mod tests;
#[cfg(not(target_arch = "nvptx64"))]
mod text;
mod variant;
mod water;
mod wsm5;
mod wsm6;

pub use air::Density;
pub use bounds::{Fault, Input, Inputs, MAX_FALL_STEPS};
pub use cell::{Cell, GridPoint, potential_temperature, temperature, zero_if_tiny};
pub use coefficients::{Coefficients, minor_steps};
pub use column::{Column, Environment, GHOST_LEVELS, Profile, Term};
pub use constants::Constants;
pub use field::{Field, Role};
pub use parameters::{Group, Parameter, Parameters};
pub use rate::Rate;
pub use recorder::RateRecorder;
pub use setup::Setup;
pub use species::{Amounts, FallGroup, Species};
pub use spectrum::{PRESENT, Spectrum};
pub use step::{Background, Physics, condense};
pub use surface::Surface;
#[cfg(not(target_arch = "nvptx64"))]
pub use text::{InvalidSetting, Short};
pub use variant::{Edition, Scheme};
pub use water::{Phase, Water};
pub use wsm5::Wsm5;
pub use wsm6::Wsm6;
