//! The GPU's kernels: a crate of its own, which `make ptx` compiles to `kernels.ptx`. It takes the
//! numbers and the physics from the library's own files, and adds storage and a schedule.

#![no_std]
#![feature(abi_ptx, abi_unadjusted, asm_experimental_arch, core_float_math, link_llvm_intrinsics, stdarch_nvptx)]
#![allow(dead_code, unused_imports, internal_features, reason = "the shared files also serve the host")]

/// Runs `$body` for a warp's share of the numbers `$n` below `$end`.
macro_rules! for_own {
    ($block:ident, $n:ident < $end:expr, $body:block) => {
        let (mut next, end) = ($block.warp as u32, $end as u32);
        while next < end {
            let $n = next as usize;
            next += crate::launch::WARPS as u32;
            $body
        }
    };
}

mod board;
mod cell;
mod column;
mod falls;
mod faults;
#[path = "../launch.rs"]
mod launch;
#[path = "../../layout.rs"]
mod layout;
mod list;
mod mode;
#[path = "../../number/mod.rs"]
mod number;
mod schedule;
#[path = "../../scheme/mod.rs"]
mod scheme;
mod thread;

use launch::Launch;
use number::Scalar;
use scheme::Edition;

/// Never reached: panics are compiled to traps.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it only ends the kernel.
    unsafe { core::arch::nvptx::trap() }
}

/// Defines a kernel in each precision.
macro_rules! kernels {
    ($($single:ident $double:ident: |$launch:ident| $body:expr;)+) => {$(
        kernels!(@one $single f32 $launch $body);
        kernels!(@one $double f64 $launch $body);
    )+};
    (@one $name:ident $float:ident $launch:ident $body:expr) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn $name($launch: Launch<$float, Scalar<$float>>) {
            // SAFETY: the host launches it on valid arrays, with the scratch that `Plan` works out.
            unsafe { $body }
        }
    };
}

/// Fixes the edition, so that the other one's code drops out of a kernel.
#[inline(always)]
fn only<T, R>(edition: Edition, mut launch: Launch<T, R>) -> Launch<T, R> {
    launch.coefficients.edition = edition;
    launch
}

kernels! {
    wrf4_f32 wrf4_f64: |launch| schedule::step::<_, mode::OneStep>(&only(Edition::Wrf4, launch));
    wrf30_f32 wrf30_f64: |launch| schedule::step::<_, mode::OneStep>(&only(Edition::Wrf30, launch));
    steps_f32 steps_f64: |launch| schedule::step::<_, mode::Steps>(&launch);
    general_f32 general_f64: |launch| schedule::step::<_, mode::General>(&launch);
    rates_f32 rates_f64: |launch| schedule::step::<_, mode::Rates>(&launch);
    diagnose_f32 diagnose_f64: |launch| schedule::diagnose(&launch);
    stream_f32 stream_f64: |launch| schedule::stream(&launch);
}
