//! One step of the reference cases, tiled beyond the caches, on each back end.
//!
//! With `WSM5_AGAINST=LIB.so`, a library that exports `wsm5_host_` is timed in the same groups.

#[path = "../tests/common/mod.rs"]
mod common;
#[path = "../src/bin/wsm5/bench/floor.rs"]
mod floor;
#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../src/bin/wsm5/peer.rs"]
mod peer;
#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../src/bin/wsm5/refusal.rs"]
mod refusal;

use std::time::{Duration, Instant};

use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, measurement::WallTime};
use wsm5::ndarray::{Axis, s};
use wsm5::{Edition, State, Tile, Wsm5};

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

/// A group whose throughput is counted in the cells of `like`.
fn group<'a>(criterion: &'a mut Criterion, name: &str, like: &State<f32>) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(like.th.len() as u64)).sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    group
}

fn timed(wsm5: &Wsm5, tile: Tile<f32>, dt: f64) -> Duration {
    let began = Instant::now();
    wsm5.step(tile, dt).unwrap();
    began.elapsed()
}

fn cases(criterion: &mut Criterion) {
    let peer = std::env::var_os("WSM5_AGAINST").map(|path| peer::Peer::load(path.as_ref()).unwrap());
    for name in ["storm", "winter", "sweep"] {
        let (input, dt) = common::case::<f32>(name);
        let input = input.tiled(300, 425);
        let mut group = group(criterion, name, &input);
        if let Some(peer) = &peer {
            bench(&mut group, "against", &input, |state| peer.step(&mut (&*state).into(), dt).unwrap());
        }
        for wsm5 in common::every_back_end(common::cpu(Edition::Wrf4)) {
            let label = if wsm5.device().is_some() { "gpu" } else { wsm5.simd().name() };
            bench(&mut group, label, &input, |state| timed(&wsm5, state.tile(), dt));
        }
    }
}

/// The same storm in other shapes. Compare their throughputs.
fn shapes(criterion: &mut Criterion) {
    let (storm, dt) = common::case::<f32>("storm");
    let one_thread = Wsm5::new(common::cpu(Edition::Wrf4)).unwrap();
    let wide = storm.tiled(200, 400);
    let mut shapes = group(criterion, "shape", &wide);
    bench(&mut shapes, "wide", &wide, |state| timed(&one_thread, state.tile(), dt));

    // Patches of 20 by 20 columns in halos of 5, one after the other in memory.
    let patches = wide.gathered(200 * 30, 30, |j, i| {
        (j / 30 / 20 * 20 + (j % 30).clamp(5, 24) - 5, j / 30 % 20 * 20 + i.clamp(5, 24) - 5)
    });
    bench(&mut shapes, "patches", &patches, |state| {
        (0..200)
            .map(|n| timed(&one_thread, common::window(state, (n * 30 + 5..n * 30 + 25).into(), (5..25).into()), dt))
            .sum()
    });

    let mut tall = storm.tiled(58, 400);
    for (name, array) in tall.volumes_mut() {
        *array = array
            .select(Axis(1), &(0..137).map(|k| k * 40 / 137).collect::<Vec<_>>())
            .as_standard_layout()
            .into_owned();
        array.mapv_inplace(|value| if name == "delz" { value * 40.0 / 137.0 } else { value });
    }
    shapes.throughput(Throughput::Elements(tall.th.len() as u64));
    bench(&mut shapes, "137 levels", &tall, |state| timed(&one_thread, state.tile(), dt));
    shapes.finish();

    // Clear air, but for a storm in one sixteenth of the domain.
    let mut corner = storm.tiled(300, 425);
    for water in [&mut corner.q, &mut corner.qc, &mut corner.qi, &mut corner.qr, &mut corner.qs] {
        water.slice_mut(s![75.., .., ..]).fill(0.0);
        water.slice_mut(s![.., .., 106..]).fill(0.0);
    }
    let mut options = common::cpu(Edition::Wrf4);
    options.threads = std::thread::available_parallelism().unwrap().get();
    let mut group = group(criterion, "corner", &corner);
    for (label, wsm5) in [("one thread", one_thread), ("all cores", Wsm5::new(options).unwrap())] {
        bench(&mut group, label, &corner, |state| timed(&wsm5, state.tile(), dt));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(wsm5.options().threads).build().unwrap();
        bench(&mut group, &format!("{label}, only reading"), &corner, |state| {
            floor::time(&mut (&*state).into(), &pool)
        });
    }
}

fn main() {
    peer::on_large_stack(|| {
        let mut criterion = Criterion::default().configure_from_args();
        cases(&mut criterion);
        shapes(&mut criterion);
        criterion.final_summary();
        Ok(())
    })
    .unwrap();
}
