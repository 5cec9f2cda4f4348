//! The totals of `WSM5_LOG=timing`.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// What a handle has done so far.
#[derive(Default)]
pub(super) struct Totals {
    calls: AtomicU64,
    gpu_calls: AtomicU64,
    failed_calls: AtomicU64,
    cells: AtomicU64,
    nanoseconds: AtomicU64,
}

impl Totals {
    pub fn add(&self, cells: usize, time: Duration, on_gpu: bool, failed: bool) {
        self.calls.fetch_add(1, Relaxed);
        self.gpu_calls.fetch_add(on_gpu.into(), Relaxed);
        self.failed_calls.fetch_add(failed.into(), Relaxed);
        self.cells.fetch_add(cells as u64, Relaxed);
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    pub fn summary(&self) -> String {
        let [calls, gpu_calls, failed_calls, cells, nanoseconds] =
            [&self.calls, &self.gpu_calls, &self.failed_calls, &self.cells, &self.nanoseconds].map(|n| n.load(Relaxed));
        let (seconds, each) = (nanoseconds as f64 * 1e-9, nanoseconds as f64 / cells.max(1) as f64);
        format!(
            "timing: {calls} calls ({gpu_calls} on the GPU, {failed_calls} failed), {cells} cells, \
             {seconds:.3} s over all calling threads, {each:.2} ns a cell"
        )
    }
}
