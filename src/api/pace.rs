//! How `auto` chooses: by the clock, since the answers are the same.
//!
//! On host arrays the GPU's time is that of the copies, while the CPU's depends on the weather and
//! on the cores. So calls start on the CPU and are timed. The GPU is tried, and so started, only
//! when the CPU is slower than the copies should be. From then on the faster one computes, and the
//! other is timed again now and then.

use std::time::Duration;

/// A tile of no more columns than this is one warp's work.
const FEW_COLUMNS: usize = 32;

/// The least that a call on the GPU takes, s.
const LATENCY: f64 = 100e-6;
/// What it adds to wake several threads and have them share the driver, s.
const THREADS_LATENCY: f64 = 600e-6;
/// What one thread copies to or from a pinned buffer, bytes a second.
const THREAD_BANDWIDTH: f64 = 9e9;
/// What the bus carries up in chunks, bytes a second.
const BUS_BANDWIDTH: f64 = 33e9;
/// The share of the time that may go to timing the slower processor again.
const CURIOSITY: f64 = 0.01;

/// Whether the GPU could win on a tile of so many columns, so that its calls are worth timing.
pub fn is_a_contest(columns: usize) -> bool {
    columns > FEW_COLUMNS
}

/// The time that a call on the GPU should take, s.
pub fn expected_on_gpu(field_bytes: usize, threads: usize, pinned: bool) -> f64 {
    // Of the six outputs only what has changed is copied back, which in a storm is less than half.
    let (up, down) = (10.0 * field_bytes as f64, 3.0 * field_bytes as f64);
    let by_threads = if pinned { down } else { up + down };
    let copies = |threads: usize| (by_threads / (threads as f64 * THREAD_BANDWIDTH)).max(up / BUS_BANDWIDTH);
    LATENCY + copies(1).min(THREADS_LATENCY + copies(threads))
}

/// One processor's last two times, in seconds a cell. The lesser counts, so that a first call, which
/// starts things up, or one that was disturbed, decides nothing.
#[derive(Clone, Copy, Default)]
struct Times([Option<f64>; 2]);

impl Times {
    fn best(self) -> Option<f64> {
        Some(self.0[0]?.min(self.0[1]?))
    }
}

/// The times of the calls of one size.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    cpu: Times,
    gpu: Times,
    last_on_gpu: bool,
    /// The calls in a row on that processor.
    streak: u32,
}

impl Pace {
    /// Whether the next call should be on the GPU, where it is `expected` to take so long a cell.
    pub fn prefers_gpu(&self, expected: f64) -> bool {
        let Some(cpu) = self.cpu.best() else { return false };
        let Some(gpu) = self.gpu.best() else { return cpu > 1.05 * expected };
        let gpu_wins = gpu < cpu;
        let loss = cpu.max(gpu) / cpu.min(gpu) - 1.0;
        let due = self.last_on_gpu == gpu_wins && f64::from(self.streak) > (loss / CURIOSITY).max(20.0);
        gpu_wins != due
    }

    /// Notes how long a call took.
    pub fn record(&mut self, on_gpu: bool, time: Duration, cells: usize) {
        let times = if on_gpu { &mut self.gpu } else { &mut self.cpu };
        times.0 = [Some(time.as_secs_f64() / cells as f64), times.0[0]];
        self.streak = if on_gpu == self.last_on_gpu { self.streak.saturating_add(1) } else { 1 };
        self.last_on_gpu = on_gpu;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The calls that go to the GPU, out of a thousand that take the given seconds.
    fn on_gpu(pace: &mut Pace, cpu: f64, gpu: f64, expected: f64) -> usize {
        let mut call = || {
            let chosen = pace.prefers_gpu(expected);
            pace.record(chosen, Duration::from_secs_f64(if chosen { gpu } else { cpu }), 1);
            chosen
        };
        (0..1000).filter(|_| call()).count()
    }

    #[test]
    fn a_gpu_that_cannot_win_is_never_started() {
        assert_eq!(on_gpu(&mut Pace::default(), 1.0, 2.0, 1.5), 0);
    }

    #[test]
    fn a_gpu_that_disappoints_is_rarely_used() {
        assert!((2..10).contains(&on_gpu(&mut Pace::default(), 1.0, 3.0, 0.5)));
    }

    #[test]
    fn the_choice_follows_the_weather() {
        let mut pace = Pace::default();
        assert!(on_gpu(&mut pace, 2.0, 1.0, 1.0) > 980);
        assert!(on_gpu(&mut pace, 0.5, 1.0, 1.0) < 120);
        assert!(on_gpu(&mut pace, 2.0, 1.0, 1.0) > 980);
    }
}
