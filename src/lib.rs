//! WRF's WSM5 cloud microphysics on SIMD CPUs and CUDA GPUs, with the same bits on each.
//!
//! A [`Wsm5`] handle steps a [`Tile`] of `ndarray` views; [`State`] owns such arrays.
//!
//! ```
//! use wsm5::{Options, State, Wsm5};
//!
//! // One row of one column of three levels, with rain in the lowest.
//! let mut state = State::<f32>::zeros(1, 3, 1);
//! state.th.fill(295.0);
//! state.pii.fill(0.98);
//! state.q.fill(0.01);
//! state.den.fill(1.1);
//! state.p.fill(93_000.0);
//! state.delz.fill(200.0);
//! state.qr[[0, 0, 0]] = 1e-3;
//!
//! Wsm5::new(Options::default())?.step(state.tile(), 10.0)?;
//! assert!(state.rainncv[[0, 0]] > 0.0);
//! # Ok::<(), wsm5::Error>(())
//! ```

mod api;
mod cpu;
mod error;
pub mod experiment;
mod ffi;
mod gpu;
mod layout;
mod number;
mod scheme;

pub use api::{Arrays, Backend, Fields, Options, Processor, Radii, Rates, State, Tile, Wsm5};
pub use cpu::{Float, Simd, with_default_arithmetic};
pub use error::{BadColumns, Error};
pub use gpu::{Device, DeviceTimes, devices};
pub use layout::{MAX_COLUMNS, MAX_LEVELS, RawArrays, RawTile};
pub use ndarray;
pub use scheme::{Constants, Edition, Field, Input, MAX_FALL_STEPS, Parameter, Parameters, Rate, Role, Scheme};

/// The newest `format_version` of case files, and the highest that this release reads. It is raised only
/// when a reader of the older format would misread a file, and a file gets the lowest that holds it.
pub const FORMAT_VERSION: i32 = 1;

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
