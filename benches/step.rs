//! One step of the reference cases, tiled beyond the caches, on each back end.
//!
//! With `WSM5_AGAINST=LIB.so`, a library that exports `wsm5_host_` is timed in the same groups.

#[path = "../tests/common/mod.rs"]
mod common;
#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../src/bin/wsm5/peer.rs"]
mod peer;
#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../src/bin/wsm5/refusal.rs"]
mod refusal;

use std::time::{Duration, Instant};

use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, measurement::WallTime};
use wsm5::{Edition, State};

/// Times `step`, which says how long it took, on a fresh copy of the input each time.
fn bench(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    input: &State<f32>,
    step: impl Fn(&mut State<f32>) -> Duration,
) {
    group.bench_function(name, |bencher| {
        bencher.iter_custom(|repeats| (0..repeats).map(|_| step(&mut input.clone())).sum())
    });
}

fn steps(criterion: &mut Criterion) {
    let peer = std::env::var_os("WSM5_AGAINST").map(|path| peer::Peer::load(path.as_ref()).unwrap());
    for name in ["storm", "winter", "sweep"] {
        let (input, dt) = common::case::<f32>(name);
        let input = input.tiled(300, 425);
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(input.th.len() as u64)).sampling_mode(SamplingMode::Flat).sample_size(10);
        group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));

        if let Some(peer) = &peer {
            bench(&mut group, "against", &input, |state| peer.step(state, dt).unwrap());
        }
        for wsm5 in common::every_back_end(common::cpu(Edition::Wrf4)) {
            let label = if wsm5.device().is_some() { "gpu" } else { wsm5.simd().name() };
            bench(&mut group, label, &input, |state| {
                let began = Instant::now();
                wsm5.step(state.tile(), dt).unwrap();
                began.elapsed()
            });
        }
    }
}

fn main() {
    peer::on_large_stack(|| {
        let mut criterion = Criterion::default().configure_from_args();
        steps(&mut criterion);
        criterion.final_summary();
        Ok(())
    })
    .unwrap();
}
