//! Where the project's files are, and the one thread that may open netCDF files.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Does `work` on the one thread that uses netCDF and starts programs. HDF5 is quiet only on its first
/// thread, and a program that starts while a file is open would inherit its lock.
pub fn in_turn<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    static THREAD: LazyLock<ThreadPool> = LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    THREAD.install(work)
}

/// A file of the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
