//! Tests of the GPU path that need no GPU, on a fake driver.

mod copying;
mod failing_gpu;
mod kernels;
mod stand_in;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::gpu::Gpu;
use crate::gpu::fake::FakeDriver;
use crate::{Error, Options, Wsm5};

/// A handle that has found this GPU and, under `auto`, has learnt that its CPU is slow.
fn handle(options: Options, gpu: Result<Arc<FakeDriver>, Error>) -> Wsm5 {
    let wsm5 = Wsm5::without_gpu(options).unwrap();
    wsm5.processors().gpu.get_or_init(|| gpu.map(|fake| Gpu::new(fake)));
    let now = Instant::now();
    for cells in (0..usize::BITS).flat_map(|power| [1 << power; 2]) {
        wsm5.processors().tuner().record(false, cells, now, now + Duration::from_secs(cells.min(1 << 40) as u64));
    }
    wsm5
}
