//! Names the shared library for the dynamic linker.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Cargo would pass these on to the shared libraries of crates that depend on this one.
    let built_for_itself = option_env!("CARGO_PRIMARY_PACKAGE").is_some();
    if built_for_itself && env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The number changes only if the ABI breaks. Worker threads may outlive a `dlclose`, so the code must too.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libwsm5.so.0,-z,nodelete");
    }
}
