//! The GPU's kernels. They add storage and a schedule to the physics, and `make ptx` compiles them to the committed
//! `kernels.ptx`. `schedule.rs` is the place to start. Tests compile the kernels for the host too, where a thread of
//! the CPU stands in for each of the GPU's.
//!
//! `unsafe` here marks two promises: that the launch's arrays are valid, and that the threads of a warp, or of a
//! block, make a call together.

#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx, abi_unadjusted, asm_experimental_arch))]
#![cfg_attr(target_arch = "nvptx64", feature(link_llvm_intrinsics, stdarch_nvptx), allow(internal_features))]
#![allow(clippy::unnecessary_cast, reason = "a level is a `u32` on the GPU and a `usize` on the host")]

#[macro_use]
extern crate wsm5_physics;

/// As `each!`, for a constant list of up to 56 items. A loop over the tile's pointers would put them in local memory.
macro_rules! each_of_table {
    ($list:expr, |$item:ident| $body:expr) => {
        each!(@at [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38
            39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55] $list, $item, $body)
    };
}

#[macro_use]
mod block;
mod bright_band;
mod by_column;
mod column;
mod faults;
pub mod forcing;
pub mod launch;
pub mod layout;
mod list;
mod mode;
mod schedule;
mod semi_lagrangian;
mod shared;
#[cfg(not(target_arch = "nvptx64"))]
mod stand_in;
mod stream;
mod survey;
#[cfg(target_arch = "nvptx64")]
mod thread;
mod upwind;

use bright_band::bright_band;
use by_column::derive;
use launch::Launch;
use mode::{ByColumn, General, OneStep, Steps, Tall};
use schedule::step;
#[cfg(not(target_arch = "nvptx64"))]
use stand_in as thread;
use stream::stream;
use wsm5_physics::Edition::{Wrf4, Wrf30};
use wsm5_physics::number::Scalar;
use wsm5_physics::{Wsm5, Wsm6};

/// The compiled kernels.
#[cfg(not(target_arch = "nvptx64"))]
pub static PTX: &str = include_str!("../kernels.ptx");

/// Whether they were compiled from the present sources. If not, their bits may differ from the CPU's.
pub const PTX_IS_CURRENT: bool = !cfg!(stale_ptx);

/// Defines a kernel in each precision. One that names an edition has none of the other's code.
macro_rules! kernels {
    ($($single:ident $double:ident = $body:path $(, $edition:ident)?;)+) => {
        $(kernels!(@one $single f32 $body $(, $edition)?); kernels!(@one $double f64 $body $(, $edition)?);)+

        /// Runs the kernel of that name. It is `inline` so that only a crate that calls it compiles it.
        ///
        /// # Safety
        /// As for a launch on a GPU, whose memory is here the host's.
        #[cfg(not(target_arch = "nvptx64"))]
        #[inline]
        pub unsafe fn on_the_host(name: &str, grid: launch::Grid, argument: *const core::ffi::c_void) {
            let argument = argument.expose_provenance();
            // SAFETY: the caller's promise.
            thread::launch(grid, &|| unsafe {
                match name {
                    $(stringify!($single) => $single(*(argument as *const _)),
                    stringify!($double) => $double(*(argument as *const _)),)+
                    _ => panic!("there is no kernel {name}"),
                }
            });
        }
    };
    (@one $name:ident $float:ident $body:path $(, $edition:ident)?) => {
        #[cfg(target_arch = "nvptx64")]
        kernels!(@entry #[unsafe(no_mangle)] "ptx-kernel" $name $float $body $(, $edition)?);
        #[cfg(not(target_arch = "nvptx64"))]
        kernels!(@entry #[inline] "Rust" $name $float $body $(, $edition)?);
    };
    (@entry #[$attribute:meta] $abi:literal $name:ident $float:ident $body:path $(, $edition:ident)?) => {
        #[$attribute]
        #[allow(improper_ctypes_definitions, reason = "both sides compile the same `repr(C)` structs")]
        unsafe extern $abi fn $name(launch: Launch<$float, Scalar<$float>>) {
            $(let launch = Launch { coefficients: launch.coefficients.in_edition($edition), ..launch };)?
            // SAFETY: the host launches it on valid arrays, with the layout that it expects.
            unsafe { $body(&launch) }
        }
    };
}

kernels! {
    wrf4_one_step_f32 wrf4_one_step_f64 = step::<_, Wsm5, OneStep>, Wrf4;
    wrf4_tall_f32 wrf4_tall_f64 = step::<_, Wsm5, Tall>, Wrf4;
    wrf4_by_column_f32 wrf4_by_column_f64 = step::<_, Wsm5, ByColumn>, Wrf4;
    wrf4_steps_f32 wrf4_steps_f64 = step::<_, Wsm5, Steps>, Wrf4;
    wrf4_general_f32 wrf4_general_f64 = step::<_, Wsm5, General>, Wrf4;
    wrf30_one_step_f32 wrf30_one_step_f64 = step::<_, Wsm5, OneStep>, Wrf30;
    wrf30_tall_f32 wrf30_tall_f64 = step::<_, Wsm5, Tall>, Wrf30;
    wrf30_steps_f32 wrf30_steps_f64 = step::<_, Wsm5, Steps>, Wrf30;
    wrf30_general_f32 wrf30_general_f64 = step::<_, Wsm5, General>, Wrf30;
    wsm6_one_step_f32 wsm6_one_step_f64 = step::<_, Wsm6, OneStep>, Wrf4;
    wsm6_tall_f32 wsm6_tall_f64 = step::<_, Wsm6, Tall>, Wrf4;
    wsm6_by_column_f32 wsm6_by_column_f64 = step::<_, Wsm6, ByColumn>, Wrf4;
    wsm6_steps_f32 wsm6_steps_f64 = step::<_, Wsm6, Steps>, Wrf4;
    wsm6_general_f32 wsm6_general_f64 = step::<_, Wsm6, General>, Wrf4;
    wsm5_bright_band_f32 wsm5_bright_band_f64 = bright_band::<_, Wsm5>;
    wsm6_bright_band_f32 wsm6_bright_band_f64 = bright_band::<_, Wsm6>;
    derive_f32 derive_f64 = derive;
    wsm5_stream_f32 wsm5_stream_f64 = stream::<_, Wsm5>;
    wsm6_stream_f32 wsm6_stream_f64 = stream::<_, Wsm6>;
}
