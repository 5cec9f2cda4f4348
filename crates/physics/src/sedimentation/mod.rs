//! The fall of ice and precipitation: semi-Lagrangian, or upwind in wrf3.0.
//!
//! The falls do not depend on each other, so they may run side by side. Each finds the mass of its
//! species that ends at each level, and [`settle`] hands those to the cells.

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
