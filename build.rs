//! Names the shared library for the dynamic linker, and tells the library whether it is optimized.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(unoptimized)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimized");
    }
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The number changes only if the ABI breaks. Worker threads may outlive a `dlclose`, so the code must too.
        // Cargo would pass `rustc-link-arg-cdylib` on to the shared libraries of crates that depend on this one.
        println!("cargo::rustc-link-arg=-Wl,-soname,libwsm5.so.0,-z,nodelete");
    }
}
