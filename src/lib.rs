//! WRF's WSM5 and WSM6 cloud microphysics on SIMD CPUs and CUDA GPUs, with the same bits on each.
//!
//! A [`Wsm5`] handle steps either [`Scheme`]. It takes [`Arrays`]: `ndarray` views of a model's own arrays, each
//! given under its [`Field`]. A program that has no arrays yet can keep them in [`Fields`]:
//!
//! ```
//! use wsm5::{Field, Fields, Options, Scheme, Wsm5};
//!
//! let mut options = Options::default();
//! options.scheme = Scheme::Wsm6;
//!
//! // One row of one column of three levels, with rain in the lowest.
//! let mut fields = Fields::<f32>::zeros(options.scheme, 1, 3, 1);
//! fields[Field::Th].fill(295.0);
//! fields[Field::Pii].fill(0.98);
//! fields[Field::Q].fill(0.01);
//! fields[Field::Den].fill(1.1);
//! fields[Field::P].fill(93_000.0);
//! fields[Field::Delz].fill(200.0);
//! fields[Field::Qr][[0, 0, 0]] = 1e-3;
//! // An optional output is computed if there is an array for it.
//! fields.insert(Field::Refl10cm);
//!
//! Wsm5::new(options)?.step_arrays(fields.arrays(), 10.0)?;
//! assert!(fields[Field::Rainncv][[0, 0, 0]] > 0.0 && fields[Field::Refl10cm][[0, 0, 0]] > 30.0);
//! # Ok::<(), wsm5::Error>(())
//! ```
//!
//! For WSM5 alone, [`Tile`] and [`State`] hold the same views and arrays in structs with a member for each.

#![warn(missing_docs)]

#[macro_use]
extern crate wsm5_physics;

mod api;
mod arithmetic;
mod call;
mod cpu;
mod error;
mod ffi;
mod float;
mod gpu;
mod locks;
mod pool;
mod simd;

pub use api::{Arrays, Backend, Fields, Options, Processor, Radii, Rates, State, Tile, Wsm5};
pub use cpu::Simd;
pub use error::{BadColumns, Error};
pub use float::Float;
pub use gpu::{Device, devices};
pub use ndarray;
pub use wsm5_physics::layout::{MAX_COLUMNS, MAX_LEVELS, RawArrays};
pub use wsm5_physics::{
    Constants, Edition, Field, Input, InvalidSetting, MAX_FALL_STEPS, Parameter, Parameters, Rate, Role, Scheme,
};

// For the other crates of this workspace alone.
#[doc(hidden)]
pub use {arithmetic::with_default_arithmetic, gpu::DeviceTimes, gpu::Workspace};

/// The `format_version` of the case files that this release writes. It is raised only where a reader of the older
/// format would misread a file.
#[doc(hidden)]
pub const FORMAT_VERSION: i32 = 3;

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
