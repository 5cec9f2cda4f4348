//! Tells the kernels' build where these sources are, so that it notices when the committed PTX is older.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=sources={}", std::path::absolute("src").expect("Cargo runs this in the crate").display());
}
