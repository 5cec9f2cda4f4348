//! The crate of the GPU's kernels. It has no code of its own, but gathers those of the library's files that run there.

#![no_std]
#![feature(abi_ptx, abi_unadjusted, asm_experimental_arch, core_float_math, link_llvm_intrinsics, stdarch_nvptx)]
#![allow(dead_code, unused_imports, internal_features, reason = "the shared files also serve the host")]
#![allow(clippy::unnecessary_cast, reason = "a level is a `u32` only here")]

#[macro_use]
#[path = "../../number/mod.rs"]
mod number;
#[path = "../../scheme/mod.rs"]
mod scheme;

#[macro_use]
#[path = "../../layout.rs"]
mod layout;

#[path = ".."]
mod gpu {
    mod kernels;
    mod launch;
}

// The library's build looks for this.
core::arch::global_asm!(concat!("// ", env!("WSM5_KERNEL_STAMP")));

/// Never reached: panics are compiled to traps.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it only ends the kernel.
    unsafe { core::arch::nvptx::trap() }
}
