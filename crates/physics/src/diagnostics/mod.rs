//! What radiation and radar make of a cell at the end of a call. Its temperature is then the new θ times Π.

mod bright_band;
mod complex;
mod radii;
mod reflectivity;

pub use radii::{crystal_radius, droplet_radius, flake_radius, radii};
pub use reflectivity::{NO_ECHO, Radar, frozen_contents, has_frozen_precipitation, has_warm_rain, reflectivity};
