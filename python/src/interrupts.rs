//! Stops long calls at Ctrl-C, and lets the interpreter exit safely while other threads are in this module.
//!
//! Python up to 3.13 ends a daemon thread that wants the GIL after shutdown has begun, by unwinding its stack. Doing so
//! through Rust's frames crashes the process. So before shutdown we raise `SystemExit` in such threads, and wait until
//! they have returned to Python.

use std::sync::OnceLock;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, ThreadId};
use std::time::Duration;

use pyo3::exceptions::PySystemExit;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

/// The number of live [`ExitGuard`]s.
static GUARDS: AtomicIsize = AtomicIsize::new(0);

/// The thread that runs the exit handlers, once they have begun. It may still make calls.
static EXITING_THREAD: OnceLock<ThreadId> = OnceLock::new();

/// Delays the interpreter's shutdown. Hold one throughout any function that releases the GIL or calls Python code.
pub struct ExitGuard(());

impl ExitGuard {
    /// Raises `SystemExit` if another thread is shutting the interpreter down.
    pub fn new(_: Python) -> PyResult<Self> {
        // The GIL makes these two steps one.
        check_exit()?;
        GUARDS.fetch_add(1, SeqCst);
        Ok(Self(()))
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, SeqCst);
    }
}

/// Raises if a long call should stop: at Ctrl-C, also in one of dask's threads, and at exit.
pub fn check(py: Python) -> PyResult<()> {
    check_exit()?;
    py.check_signals()?;
    py.import("wsm5._interrupts")?.call_method0("raise_if_interrupted").map(drop)
}

fn check_exit() -> PyResult<()> {
    match EXITING_THREAD.get() {
        Some(&exiting) if exiting != thread::current().id() => Err(PySystemExit::new_err(())),
        _ => Ok(()),
    }
}

/// Registers the handlers for exit and for `fork`.
pub fn install(py: Python) -> PyResult<()> {
    py.import("atexit")?.call_method1("register", (wrap_pyfunction!(wait_for_other_threads, py)?,))?;
    let handlers = [("after_in_child", wrap_pyfunction!(forget_other_threads, py)?)].into_py_dict(py)?;
    py.import("os")?.call_method("register_at_fork", (), Some(&handlers)).map(drop)
}

#[pyfunction]
fn wait_for_other_threads(py: Python) {
    EXITING_THREAD.get_or_init(|| thread::current().id());
    py.detach(|| {
        while GUARDS.load(SeqCst) > 0 {
            thread::sleep(Duration::from_millis(1));
        }
    });
}

/// A forked child has none of its parent's other threads.
#[pyfunction]
fn forget_other_threads() {
    GUARDS.store(0, SeqCst);
}
