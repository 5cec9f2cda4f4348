//! Names the shared library for the dynamic linker.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The number changes only if the ABI breaks. Worker threads may outlive a `dlclose`, so the code must too.
        // Cargo would pass `rustc-link-arg-cdylib` on to the shared libraries of crates that depend on this one.
        println!("cargo::rustc-link-arg=-Wl,-soname,libwsm5.so.0,-z,nodelete");
    }
}
