//! Five cases of the Met Office's Kinematic Driver, KiD (Shipway and Hill 2012, QJRMS 138, 2196).

mod case;
mod pass_rule;
mod table;

pub use case::Case;
pub use pass_rule::Figure;
