//! WRF's WSM5 and WSM6 cloud microphysics on SIMD CPUs and CUDA GPUs, with the same bits on each.
//!
//! A [`Wsm5`] handle steps a [`Tile`] of `ndarray` views; [`State`] owns such arrays. [`Arrays`] and [`Fields`]
//! do the same for either [`Scheme`].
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

#![warn(missing_docs)]

#[macro_use]
extern crate wsm5_physics;

mod api;
mod arithmetic;
mod call;
mod cpu;
mod crew;
mod error;
mod ffi;
mod float;
mod gpu;
mod locks;
mod simd;

pub use api::{Arrays, Backend, Fields, Options, Processor, Radii, Rates, RawTile, State, Tile, Wsm5};
pub use arithmetic::with_default_arithmetic;
pub use cpu::Simd;
pub use error::{BadColumns, Error};
pub use float::Float;
pub use gpu::{Device, DeviceTimes, devices};
pub use ndarray;
pub use wsm5_physics::layout::{MAX_COLUMNS, MAX_LEVELS, RawArrays};
pub use wsm5_physics::{
    Constants, Edition, Field, Input, InvalidSetting, MAX_FALL_STEPS, Parameter, Parameters, Rate, Role, Scheme,
};

/// The `format_version` of the case files that this release writes. It is raised only where a reader of the older
/// format would misread a file.
pub const FORMAT_VERSION: i32 = 2;

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
