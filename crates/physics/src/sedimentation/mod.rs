//! Sedimentation, the fall of ice and precipitation. It is semi-Lagrangian, or upwind in wrf3.0.
//!
//! The [groups of species](crate::FallGroup) do not depend on each other, so they may fall side by side. The result is
//! the mass of each species at each level, which [`settle`] turns into the new mixing ratios.

mod mass;
mod remap;
mod semi_lagrangian;
mod settle;
mod speed;
mod upwind;

pub use mass::{AirLayer, kilograms};
pub use remap::{Layer, is_fed_locally, landed, received, received_locally, records_flux};
pub use semi_lagrangian::{Interfaces, corrected_distance, limited_distance, needs_correction};
pub use settle::settle;
pub use speed::{AmbientAir, clear_scavenging, has_speed, mixing_ratios, prepare_level};
pub use upwind::{SubSteps, ThickLayers, melt, upwind_ice, upwind_step};
