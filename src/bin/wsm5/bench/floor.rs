//! The memory floor on the CPU: a loop that only reads the ten fields.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use rayon::{ThreadPool, prelude::*};
use wsm5::{Float, State};

/// Values of each field that a thread reads at a time.
const BLOCK: usize = 1 << 14;

/// How long it takes to read every value of the ten volumes, side by side.
pub fn time_reading<T: Float>(state: &State<T>, pool: &ThreadPool) -> Duration {
    let fields = state.volumes().map(|(_, array)| array.as_slice().expect("a tiled state is packed"));
    let read = |block: usize| {
        let range = block * BLOCK..state.th.len().min((block + 1) * BLOCK);
        let [a, b, c, d, e, f, g, h, i, j] = fields.map(|field| &field[range.clone()]);
        // Counting needs no order of summation, so the compiler makes vectors of it.
        let positive = |at: usize| {
            [a[at], b[at], c[at], d[at], e[at], f[at], g[at], h[at], i[at], j[at]].map(|x| u32::from(x > T::default()))
        };
        black_box((0..range.len()).fold(0, |sum: u32, at| sum + positive(at).iter().sum::<u32>()));
    };
    let blocks = 0..state.th.len().div_ceil(BLOCK);
    let start = Instant::now();
    if pool.current_num_threads() == 1 {
        blocks.for_each(read);
    } else {
        pool.install(|| blocks.into_par_iter().for_each(read));
    }
    start.elapsed()
}
