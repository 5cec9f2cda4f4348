//! The totals of `WSM5_LOG=timing`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use super::log::Log;
use crate::with_default_arithmetic;

/// What a handle has done so far.
#[derive(Default)]
pub(super) struct Totals {
    calls: AtomicU64,
    gpu_calls: AtomicU64,
    failed_calls: AtomicU64,
    cells: AtomicU64,
    nanoseconds: AtomicU64,
}

/// The totals that have not been reported yet.
fn pending() -> MutexGuard<'static, Vec<Arc<Totals>>> {
    static PENDING: Mutex<Vec<Arc<Totals>>> = Mutex::new(Vec::new());
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes to standard error, since a host's logger may not work while the process ends.
extern "C" fn report_at_exit() {
    for totals in pending().drain(..) {
        Log::standard_error().line(&with_default_arithmetic(|| totals.summary()));
    }
}

impl Totals {
    /// Totals that are reported at exit, unless [`Totals::finish`] comes first.
    pub fn start() -> Arc<Self> {
        static REGISTER: Once = Once::new();
        // SAFETY: the handler needs only statics, which outlive it.
        REGISTER.call_once(|| _ = unsafe { libc::atexit(report_at_exit) });
        let totals = Arc::default();
        pending().push(Arc::clone(&totals));
        totals
    }

    pub fn finish(self: &Arc<Self>, log: &Log) {
        pending().retain(|other| !Arc::ptr_eq(self, other));
        log.line(&self.summary());
    }

    pub fn add(&self, cells: usize, time: Duration, on_gpu: bool, failed: bool) {
        self.calls.fetch_add(1, Relaxed);
        self.gpu_calls.fetch_add(on_gpu.into(), Relaxed);
        self.failed_calls.fetch_add(failed.into(), Relaxed);
        self.cells.fetch_add(cells as u64, Relaxed);
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    fn summary(&self) -> String {
        let [calls, gpu_calls, failed_calls, cells, nanoseconds] =
            [&self.calls, &self.gpu_calls, &self.failed_calls, &self.cells, &self.nanoseconds].map(|n| n.load(Relaxed));
        let (seconds, each) = (nanoseconds as f64 * 1e-9, nanoseconds as f64 / cells.max(1) as f64);
        format!(
            "timing: {calls} calls ({gpu_calls} on the GPU, {failed_calls} failed), {cells} cells, \
             {seconds:.3} s over all calling threads, {each:.2} ns a cell"
        )
    }
}
