//! How the back end `auto` chooses a processor: by timing both, since their answers are the same.
//!
//! Calls start on the CPU. The GPU is tried only if the CPU is slower than the GPU's copies should be, and only in
//! a run so long that starting the GPU cannot cost much. From then on the faster processor computes, and the other
//! is timed again now and then, because the CPU's time depends on the weather.

use std::time::Instant;

/// A tile of no more columns than this is one warp's work, and always runs on the CPU.
pub const FEW_COLUMNS: usize = 32;

/// The time that one process may need to start the GPU and compile a kernel, s.
const START: f64 = 1.0;
/// What each process adds to that when several start the same GPU at once, s.
const START_FOR_EACH_RANK: f64 = 0.1;
/// The largest share of the CPU's time that a fruitless start may add to a run.
const START_SHARE: f64 = 0.2;
/// The share of the time that may go to timing the slower processor again.
const RETRY_SHARE: f64 = 0.01;

/// The least time that a call on the GPU takes, s.
const LATENCY: f64 = 100e-6;
/// What it adds to wake several threads and have them share the driver, s.
const THREADS_LATENCY: f64 = 600e-6;
/// What one thread copies to or from a pinned buffer, bytes a second.
const THREAD_BANDWIDTH: f64 = 9e9;
/// What the bus carries to the GPU, bytes a second.
const BUS_BANDWIDTH: f64 = 33e9;

/// The time that a call on the GPU should take, s, if each of its volumes has so many bytes and is sent whole.
pub fn expected_on_gpu(volume_bytes: usize, threads: usize, pinned: bool) -> f64 {
    // Of the six outputs only what has changed is copied back, which in a storm is less than half.
    let (up, down) = (10.0 * volume_bytes as f64, 3.0 * volume_bytes as f64);
    let by_threads = if pinned { down } else { up + down };
    let copies = |threads: usize| (by_threads / (threads as f64 * THREAD_BANDWIDTH)).max(up / BUS_BANDWIDTH);
    LATENCY + copies(1).min(THREADS_LATENCY + copies(threads))
}

/// One processor's last two times, in seconds a cell. The lesser counts, so that a first call, which
/// starts things up, or one that was disturbed, decides nothing.
#[derive(Clone, Copy, Default)]
struct RecentTimes([Option<f64>; 2]);

impl RecentTimes {
    fn best(self) -> Option<f64> {
        Some(self.0[0]?.min(self.0[1]?))
    }
}

/// The times of the calls of about one size.
#[derive(Clone, Copy, Default)]
struct SizeClass {
    cpu: RecentTimes,
    gpu: RecentTimes,
    last_on_gpu: bool,
    /// The calls in a row on that processor.
    streak: u32,
}

/// What a handle has learnt about its processors.
pub struct BackendTuner {
    /// By the base-2 logarithm of a call's cells, since nests differ in size.
    classes: [SizeClass; usize::BITS as usize],
    /// The longest that starting the GPU should take, s.
    start: f64,
    /// The time during which any call was running, s, and when the last one ended.
    spent: f64,
    last_end: Option<Instant>,
    /// The calls still to come, or 0 if that is unknown.
    pub steps_left: u64,
}

impl BackendTuner {
    /// For a machine on which so many processes may share the GPU.
    pub fn new(ranks: usize) -> Self {
        let start = START + START_FOR_EACH_RANK * ranks as f64;
        Self { classes: [SizeClass::default(); _], start, spent: 0.0, last_end: None, steps_left: 0 }
    }

    /// Whether the next call of so many cells should run on the GPU, where it is `expected` to take so many seconds.
    pub fn prefers_gpu(&self, cells: usize, expected: f64, is_started: bool) -> bool {
        let class = &self.classes[cells.ilog2() as usize];
        let Some(cpu) = class.cpu.best() else { return false };
        let Some(gpu) = class.gpu.best() else {
            let on_cpu = cpu * cells as f64;
            return on_cpu > 1.05 * expected && (is_started || self.can_afford_start(on_cpu, expected));
        };
        let gpu_wins = gpu < cpu;
        let loss = cpu.max(gpu) / cpu.min(gpu) - 1.0;
        let retry = class.last_on_gpu == gpu_wins && f64::from(class.streak) > (loss / RETRY_SHARE).max(20.0);
        gpu_wins != retry
    }

    /// Whether the run is long enough to start the GPU, given the seconds of a call on each processor.
    fn can_afford_start(&self, on_cpu: f64, on_gpu: f64) -> bool {
        match self.steps_left as f64 {
            0.0 => self.start <= START_SHARE * self.spent,
            left => self.start_pays(left * on_cpu, left * on_gpu),
        }
    }

    /// The same, given the seconds that all the rest of the run should take on each.
    pub fn start_pays(&self, on_cpu: f64, on_gpu: f64) -> bool {
        on_cpu - on_gpu > self.start && self.start <= START_SHARE * (self.spent + on_cpu)
    }

    /// Notes when a call of so many cells began and ended.
    pub fn record(&mut self, on_gpu: bool, cells: usize, began: Instant, ended: Instant) {
        let class = &mut self.classes[cells.ilog2() as usize];
        let times = if on_gpu { &mut class.gpu } else { &mut class.cpu };
        times.0 = [Some((ended - began).as_secs_f64() / cells as f64), times.0[0]];
        class.streak = if on_gpu == class.last_on_gpu { class.streak.saturating_add(1) } else { 1 };
        class.last_on_gpu = on_gpu;

        // Calls that run side by side count once, since all of them would wait for the GPU's start.
        self.spent += (ended - began.max(self.last_end.unwrap_or(began))).as_secs_f64();
        self.last_end = self.last_end.max(Some(ended));
        self.steps_left = self.steps_left.saturating_sub(1);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// One of 16 ranks, on a clock of its own.
    struct Rank {
        tuner: BackendTuner,
        now: Instant,
        is_started: bool,
    }

    impl Rank {
        /// What 16 ranks took to start an H100, s.
        const START: f64 = 2.3;

        fn new(steps_left: u64) -> Self {
            Self { tuner: BackendTuner { steps_left, ..BackendTuner::new(16) }, now: Instant::now(), is_started: false }
        }

        /// Makes calls that take the given seconds. Returns how many ran on the GPU, and the time of all.
        fn run(&mut self, calls: u64, cpu: f64, gpu: f64, expected: f64) -> (usize, f64) {
            let (first, mut on_gpu) = (self.now, 0);
            for _ in 0..calls {
                let chosen = self.tuner.prefers_gpu(1, expected, self.is_started);
                if chosen && !std::mem::replace(&mut self.is_started, true) {
                    self.now += Duration::from_secs_f64(Self::START);
                }
                let began = self.now;
                self.now += Duration::from_secs_f64(if chosen { gpu } else { cpu });
                self.tuner.record(chosen, 1, began, self.now);
                on_gpu += usize::from(chosen);
            }
            (on_gpu, (self.now - first).as_secs_f64())
        }
    }

    #[test]
    fn a_gpu_that_cannot_win_is_never_started() {
        assert_eq!(Rank::new(0).run(1000, 1.0, 2.0, 1.5).0, 0);
    }

    #[test]
    fn a_gpu_that_disappoints_is_rarely_used() {
        assert!((2..10).contains(&Rank::new(0).run(1000, 1.0, 3.0, 0.5).0));
    }

    #[test]
    fn the_choice_follows_the_weather() {
        let mut rank = Rank::new(0);
        assert!(rank.run(1000, 2.0, 1.0, 1.0).0 > 970);
        assert!(rank.run(1000, 0.5, 1.0, 1.0).0 < 120);
        assert!(rank.run(1000, 2.0, 1.0, 1.0).0 > 980);
    }

    #[test]
    fn no_run_takes_much_longer_than_on_the_cpu() {
        for calls in (1..4000).step_by(17) {
            for known in [0, calls] {
                let time = Rank::new(known).run(calls, 0.0075, 0.02, 0.003).1;
                assert!(time <= 1.2 * 0.0075 * calls as f64, "{calls} calls took {time} s");
            }
        }
    }

    #[test]
    fn a_long_run_finds_the_gpu_and_does_so_at_once_if_its_length_is_known() {
        assert!((700..800).contains(&Rank::new(0).run(1000, 0.05, 0.03, 0.03).0));
        assert!(Rank::new(1000).run(1000, 0.05, 0.03, 0.03).0 > 980);
        assert_eq!(Rank::new(300).run(300, 0.05, 0.045, 0.045).0, 0, "the gain is less than the start");
    }

    #[test]
    fn calls_that_run_side_by_side_count_once() {
        let (mut tuner, began) = (BackendTuner::new(1), Instant::now());
        (0..16).for_each(|_| tuner.record(false, 1, began, began + Duration::from_secs(1)));
        assert!(!tuner.prefers_gpu(1, 0.1, false) && tuner.prefers_gpu(1, 0.1, true));
    }
}
