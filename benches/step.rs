//! One step of the reference cases, tiled beyond the caches, on each back end.
//!
//! With `WSM5_AGAINST=LIB.so`, a library that exports `wsm5_host_` and `wsm6_host_` is timed in the same groups.

#[path = "../tests/common/mod.rs"]
mod common;
#[path = "../crates/cli/src/bench/floor.rs"]
mod floor;
#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../crates/cli/src/peer.rs"]
mod peer;
#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../crates/cli/src/refusal.rs"]
mod refusal;

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use common::pass_rule::is_water;
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use wsm5::ndarray::{Axis, s};
use wsm5::{Arrays, Field, Fields, Float, Scheme, Wsm5};

/// Times `step`, which says how long it took, on a fresh copy of the input each time.
fn bench(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    input: &Fields<f32>,
    step: impl Fn(&mut Fields<f32>) -> Duration,
) {
    group.bench_function(name, |bencher| {
        bencher.iter_custom(|repeats| (0..repeats).map(|_| step(&mut input.clone())).sum())
    });
}

/// A group whose throughput is counted in the cells of `like`.
fn group<'a, T: Float>(criterion: &'a mut Criterion, name: &str, like: &Fields<T>) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group
        .throughput(Throughput::Elements(like[Field::Q].len() as u64))
        .sampling_mode(SamplingMode::Flat)
        .sample_size(10);
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    group
}

fn timed(wsm5: &Wsm5, tile: Arrays<f32>, dt: f64) -> Duration {
    let began = Instant::now();
    wsm5.step_arrays(tile, dt).unwrap();
    began.elapsed()
}

fn cases(criterion: &mut Criterion) {
    let peer = std::env::var_os("WSM5_AGAINST").map(|path| peer::Peer::load(path.as_ref()).unwrap());
    for name in ["storm", "winter", "sweep", "storm6", "sweep6"] {
        let (input, dt) = common::case::<f32>(name);
        let input = input.tiled(300, 425);
        let mut group = group(criterion, name, &input);
        if let Some(peer) = &peer {
            bench(&mut group, "against", &input, |state| peer.step(state, dt).unwrap());
        }
        for wsm5 in common::every_back_end(common::scheme(input.scheme())) {
            let label = if wsm5.device().is_some() { "gpu" } else { wsm5.simd().name() };
            bench(&mut group, label, &input, |state| timed(&wsm5, state.arrays(), dt));
        }
    }
}

/// A storm whose layers are divided, or merged, into so many of the same depth in all.
fn with_levels<T: Float>(storm: &Fields<T>, levels: usize) -> Fields<T> {
    let before = storm.dim().1;
    let sources: Vec<_> = (0..levels).map(|k| k * before / levels).collect();
    let mut tall = storm.map(|array| match array.dim().1 {
        1 => array.clone(),
        _ => array.select(Axis(1), &sources).as_standard_layout().into_owned(),
    });
    tall[Field::Delz].mapv_inplace(|thickness| thickness * T::from_f64(before as f64 / levels as f64));
    tall
}

/// The GPU's kernels on a storm of any height, with radii.
fn heights<T: Float>(criterion: &mut Criterion, name: &str) {
    let (storm, dt) = common::case::<T>(name);
    let Some(gpu) = common::gpu(common::scheme(storm.scheme())) else { return };
    for levels in [30, 40, 55, 70, 100, 137] {
        let mut input = common::asking(&with_levels(&storm, levels), &Field::RADII, &[]).tiled(300, 425);
        let mut group = group(criterion, &format!("kernels, {name} in {}", T::NAME), &input);
        let median = LazyCell::new(|| gpu.time_arrays_on_device(input.arrays(), dt, 20).unwrap().kernels);
        // Criterion sets the number of repeats by the clock, so they must take their time.
        let repeated = |repeats| {
            let time = median.mul_f64(repeats as f64);
            std::thread::sleep(time);
            time
        };
        group.bench_function(format!("{levels} levels"), |bencher| bencher.iter_custom(repeated));
    }
}

/// The same storm in other shapes. Compare their throughputs.
fn shapes(criterion: &mut Criterion) {
    let (storm, dt) = common::case::<f32>("storm");
    let one_thread = Wsm5::new(common::scheme(Scheme::Wsm5)).unwrap();
    for (name, diagnostics) in [("shape", &[][..]), ("shape, with radii", &Field::RADII)] {
        let wide = common::asking(&storm, diagnostics, &[]).tiled(200, 400);
        let mut shapes = group(criterion, name, &wide);
        bench(&mut shapes, "wide", &wide, |state| timed(&one_thread, state.arrays(), dt));

        // Patches of 20 by 20 columns in halos of 5, one after the other in memory.
        let patches = wide.gathered(200 * 30, 30, |j, i| {
            (j / 30 / 20 * 20 + (j % 30).clamp(5, 24) - 5, j / 30 % 20 * 20 + i.clamp(5, 24) - 5)
        });
        bench(&mut shapes, "patches", &patches, |state| {
            (0..200)
                .map(|n| {
                    timed(&one_thread, common::window(state, (n * 30 + 5..n * 30 + 25).into(), (5..25).into()), dt)
                })
                .sum()
        });

        let tall = with_levels(&wide.tiled(58, 400), 137);
        shapes.throughput(Throughput::Elements(tall[Field::Q].len() as u64));
        bench(&mut shapes, "137 levels", &tall, |state| timed(&one_thread, state.arrays(), dt));
    }

    // Clear air, but for a storm in one sixteenth of the domain.
    let mut corner = storm.tiled(300, 425);
    for water in corner.fields.iter_mut().filter(|(field, _)| is_water(**field)).map(|(_, array)| array) {
        water.slice_mut(s![75.., .., ..]).fill(0.0);
        water.slice_mut(s![.., .., 106..]).fill(0.0);
    }
    let mut options = common::scheme(Scheme::Wsm5);
    options.threads = std::thread::available_parallelism().unwrap().get();
    let mut group = group(criterion, "corner", &corner);
    for (label, wsm5) in [("one thread", one_thread), ("all cores", Wsm5::new(options).unwrap())] {
        bench(&mut group, label, &corner, |state| timed(&wsm5, state.arrays(), dt));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(wsm5.options().threads).build().unwrap();
        bench(&mut group, &format!("{label}, only reading"), &corner, |state| floor::time(state, &pool));
    }
}

fn main() {
    peer::on_large_stack(|| {
        let mut criterion = Criterion::default().configure_from_args();
        cases(&mut criterion);
        shapes(&mut criterion);
        for name in ["storm", "storm6"] {
            heights::<f32>(&mut criterion, name);
            heights::<f64>(&mut criterion, name);
        }
        criterion.final_summary();
        Ok(())
    })
    .unwrap();
}
