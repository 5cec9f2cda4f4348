//! What `wsm5 bench` does not time: the same storm in other shapes and with other numbers of levels.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, measurement::WallTime};
use wsm5::ndarray::{Axis, s};
use wsm5::{Arrays, Backend, Field, Fields, Float, Options, Scheme, Wsm5};

/// The storms' time step, s.
const DT: f64 = 12.0;

/// A scheme's reference storm, with room for the `diagnostics`.
fn storm<T: Float>(scheme: Scheme, diagnostics: &[Field]) -> Fields<T> {
    let name = if scheme == Scheme::Wsm6 { "storm6" } else { "storm" };
    let mut fields = Fields { fields: wsm5_reference::cases::input(name).0, ..Fields::default() };
    diagnostics.iter().for_each(|&field| _ = fields.insert(field));
    fields.cast()
}

fn handle(scheme: Scheme, backend: Backend, threads: usize) -> Result<Wsm5, wsm5::Error> {
    let mut options = Options::default();
    (options.scheme, options.backend, options.threads) = (scheme, backend, threads);
    Wsm5::new(options)
}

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

fn timed(wsm5: &Wsm5, tile: Arrays<f32>) -> Duration {
    let began = Instant::now();
    wsm5.step_arrays(tile, DT).unwrap();
    began.elapsed()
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
fn heights<T: Float>(criterion: &mut Criterion, scheme: Scheme) {
    let gpu = match handle(scheme, Backend::Gpu, 1) {
        Ok(gpu) => gpu,
        Err(error) => return eprintln!("the kernels were NOT timed: {error}"),
    };
    for levels in [30, 40, 55, 70, 100, 137] {
        let mut input = with_levels(&storm::<T>(scheme, &Field::RADII), levels).tiled(300, 425);
        let mut group = group(criterion, &format!("kernels, {scheme} in {}", T::NAME), &input);
        let median = LazyCell::new(|| gpu.time_on_device(input.arrays(), DT, 20).unwrap().kernels);
        // Criterion sets the number of repeats by the clock, so they must take their time.
        let repeated = |repeats| {
            let time = median.mul_f64(repeats as f64);
            std::thread::sleep(time);
            time
        };
        group.bench_function(format!("{levels} levels"), |bencher| bencher.iter_custom(repeated));
    }
}

/// The `n`th of some patches of 20 by 20 columns that lie one after the other, each in a halo of 5.
fn patch(patches: &mut Fields<f32>, n: usize) -> Arrays<'_, f32> {
    let mut arrays = Arrays::default();
    for (&field, array) in &mut patches.fields {
        arrays.write(field, array.slice_mut(s![n * 30 + 5..n * 30 + 25, .., 5..25]));
    }
    arrays
}

/// The same storm in other shapes, on the CPU. Compare their throughputs.
fn shapes(criterion: &mut Criterion) {
    let one_thread = handle(Scheme::Wsm5, Backend::Cpu, 1).unwrap();
    for (name, diagnostics) in [("shape", &[][..]), ("shape, with radii", &Field::RADII)] {
        let wide = storm(Scheme::Wsm5, diagnostics).tiled(200, 400);
        let mut shapes = group(criterion, name, &wide);
        bench(&mut shapes, "wide", &wide, |state| timed(&one_thread, state.arrays()));

        let patches = wide.gathered(200 * 30, 30, |j, i| {
            (j / 30 / 20 * 20 + (j % 30).clamp(5, 24) - 5, j / 30 % 20 * 20 + i.clamp(5, 24) - 5)
        });
        bench(&mut shapes, "patches", &patches, |state| (0..200).map(|n| timed(&one_thread, patch(state, n))).sum());

        let tall = with_levels(&wide.tiled(58, 400), 137);
        shapes.throughput(Throughput::Elements(tall[Field::Q].len() as u64));
        bench(&mut shapes, "137 levels", &tall, |state| timed(&one_thread, state.arrays()));
    }

    // Clear air, but for a storm in one sixteenth of the domain.
    let mut corner = storm(Scheme::Wsm5, &[]).tiled(300, 425);
    for water in [Field::Q, Field::Qc, Field::Qi, Field::Qr, Field::Qs] {
        corner[water].slice_mut(s![75.., .., ..]).fill(0.0);
        corner[water].slice_mut(s![.., .., 106..]).fill(0.0);
    }
    let all_cores = handle(Scheme::Wsm5, Backend::Cpu, std::thread::available_parallelism().unwrap().get()).unwrap();
    let mut group = group(criterion, "corner", &corner);
    for (label, wsm5) in [("one thread", one_thread), ("all cores", all_cores)] {
        bench(&mut group, label, &corner, |state| timed(&wsm5, state.arrays()));
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    shapes(&mut criterion);
    for &scheme in Scheme::ALL {
        heights::<f32>(&mut criterion, scheme);
        heights::<f64>(&mut criterion, scheme);
    }
    criterion.final_summary();
}
