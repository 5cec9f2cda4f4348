//! The GPU's kernels, compiled for the host, give the CPU's bits.

use std::ffi::c_void;
use std::sync::Arc;

use wsm5_kernels::launch::{Grid, Launch, PIECE};
use wsm5_kernels::on_the_host;
use wsm5_reference::cases;

use super::handle;
use crate::gpu::fake::FakeDriver;
use crate::{
    Backend, Constants, Edition, Error, Field, Fields, Float, Options, Parameter, Processor, Rate, Role, Scheme, Wsm5,
};

/// Enough for a whole block and a part of another, in two rows.
const SHAPE: (usize, usize) = (2, 19);

/// The last columns of a reference case, which have the rarest processes, and its time step.
fn case<T: Float>(name: &str) -> (Fields<T>, f64) {
    let (named, dt) = cases::input(name);
    let mut fields = Fields { fields: named, ..Fields::default() };
    for field in Field::of(fields.scheme()).filter(|field| field.role() == Role::Landed) {
        fields[field].fill(0.5);
    }
    let (rows, _, width) = fields.dim();
    let last = |j, i| (rows * width - 1 - j * SHAPE.1 - i) % (rows * width);
    (fields.gathered(SHAPE.0, SHAPE.1, |j, i| (last(j, i) / width, last(j, i) % width)).cast(), dt)
}

fn physics() -> impl Iterator<Item = (Options, [&'static str; 4])> {
    let options = |scheme, edition| Options { scheme, edition, ..Options::default() };
    let (wsm5, wsm6) = (["thin3", "mixed", "wild", "long"], ["thin6", "mixed6", "wild6", "long6"]);
    let wsm5 = Edition::ALL.iter().map(move |&edition| (options(Scheme::Wsm5, edition), wsm5));
    wsm5.chain([(options(Scheme::Wsm6, Edition::Wrf4), wsm6)])
}

/// Runs a kernel on the host, and checks what the host relies on in its marks: that every condensate is marked.
unsafe fn run_and_check_marks(name: &str, grid: Grid, argument: *const c_void) {
    unsafe fn check<T: Float>(argument: *const c_void) {
        // SAFETY: it is the argument of a kernel that has ended, whose arrays, marks and status are valid.
        unsafe {
            let Launch::<T, T::Scalar> { tile, marks, status, .. } = *argument.cast();
            if marks.is_null() || (*status).count > 0 {
                return;
            }
            for field in tile.given(Field::STATE).filter(|field| field.is_condensate()) {
                for cell in 0..tile.span() {
                    let (q, mark): (f64, _) = ((*tile[field].add(cell)).into(), *marks.add(cell / PIECE));
                    assert!(q.to_bits() == 0 || mark >> field as u8 & 1 == 1, "{field:?} is not marked in cell {cell}");
                }
            }
        }
    }
    // SAFETY: the caller's promise, as for a launch.
    unsafe {
        on_the_host(name, grid, argument);
        // This one comes before the step.
        if !name.starts_with("derive") {
            if name.ends_with("f32") { check::<f32>(argument) } else { check::<f64>(argument) }
        }
    }
}

/// A handle whose GPU runs the kernels on the host, and has so much shared memory.
fn emulated(options: Options, shared_bytes: u32) -> Wsm5 {
    let mut fake = FakeDriver::new(run_and_check_marks, usize::MAX, false);
    fake.shared_bytes = shared_bytes;
    handle(Options { backend: Backend::Gpu, ..options }, Ok(Arc::new(fake)))
}

fn on_the_cpu<T: Float>(options: Options, mut fields: Fields<T>, dt: f64) -> (Fields<T>, Option<String>) {
    let result = Wsm5::new(Options { backend: Backend::Cpu, ..options }).unwrap().step_arrays(fields.arrays(), dt);
    (fields, result.err().map(|error| error.to_string()))
}

/// Steps fields where they are, as if on the device.
fn resident<T: Float>(gpu: &Wsm5, fields: &mut Fields<T>, dt: f64) -> Result<(), Error> {
    // SAFETY: the fake's device is the host, and the stream is waited for.
    unsafe { gpu.step_raw_on_device(&fields.arrays().raw()?, &Constants::WRF, dt, 1 as _).and(gpu.synchronize(1 as _)) }
}

/// On host arrays, of which only what the kernel marks is copied back.
#[track_caller]
fn assert_same_bits<T: Float>(gpu: &Wsm5, input: &Fields<T>, dt: f64, what: &str) {
    let mut got = input.clone();
    assert_eq!(gpu.step_arrays(got.arrays(), dt).unwrap(), Processor::Gpu);
    assert_is_the_cpus(gpu, got, input, dt, what);
}

#[track_caller]
fn assert_same_bits_on_the_device<T: Float>(gpu: &Wsm5, input: &Fields<T>, dt: f64, what: &str) {
    let mut got = input.clone();
    resident(gpu, &mut got, dt).unwrap();
    assert_is_the_cpus(gpu, got, input, dt, what);
}

#[track_caller]
fn assert_is_the_cpus<T: Float>(gpu: &Wsm5, got: Fields<T>, input: &Fields<T>, dt: f64, what: &str) {
    let (wanted, None) = on_the_cpu(*gpu.options(), input.clone(), dt) else { panic!("{what}") };
    let [got, wanted] = [got, wanted].map(|fields| fields.map(|array| array.mapv(|value| value.into().to_bits())));
    for (field, array) in &got.fields {
        assert!(array == wanted.fields[field], "{what} in {}, {:?}: {field:?}", T::NAME, gpu.options());
    }
    for (rate, array) in &got.rates {
        assert!(array == wanted.rates[rate], "{what} in {}, {:?}: {rate:?}", T::NAME, gpu.options());
    }
}

fn with_diagnostics<T: Float>(mut fields: Fields<T>) -> Fields<T> {
    Field::RADII.into_iter().chain([Field::Refl10cm]).for_each(|field| _ = fields.insert(field));
    fields
}

fn in_full<T: Float>(mut fields: Fields<T>) -> Fields<T> {
    Field::of(fields.scheme()).for_each(|field| _ = fields.insert(field));
    Rate::ALL.iter().for_each(|&rate| _ = fields.request(rate));
    fields
}

/// The H100's shared memory, and so little that a block takes only a few columns.
const ROOMY: u32 = 227 << 10;
const CRAMPED: u32 = 30 << 10;

#[test]
fn as_forecasts_call_them() {
    for (options, names) in physics() {
        let gpu = emulated(options, ROOMY);
        for name in names {
            let (input, dt) = case::<f32>(name);
            assert_same_bits_on_the_device(&gpu, &with_diagnostics(input), dt, name);
        }
        let (input, dt) = case::<f64>(names[2]);
        assert_same_bits(&gpu, &input, dt, names[2]);
    }
}

#[test]
fn with_every_output_and_other_parameters() {
    for (mut options, [_, mixed, _, long]) in physics() {
        (options.parameters, options.conserve) = ("n0r=2e7,bvts=0.5,hail_opt=1,scale_pidep=0.5".parse().unwrap(), true);
        let (gpu, single, double) = (emulated(options, ROOMY), case::<f32>(long), case::<f64>(mixed));
        assert_same_bits(&gpu, &in_full(single.0.clone()), single.1, long);
        assert_same_bits(&gpu, &in_full(double.0), double.1, mixed);
        assert_same_bits(&gpu, &in_full(single.0), 0.0, "no time");
    }
}

#[test]
fn on_a_few_low_clouds_in_clear_air() {
    use Field::*;
    for (options, [_, mixed, _, long]) in physics() {
        let gpu = emulated(options, ROOMY);
        // In no time nothing changes, and yet the diagnostics must come back.
        for (name, share_of_dt) in [(mixed, 1.0), (long, 1.0), (mixed, 0.0)] {
            let (input, dt) = case::<f32>(name);
            let mut input = with_diagnostics(input.tiled(1, 70));
            for (_, water) in input.fields.iter_mut().filter(|(field, _)| matches!(field, Q | Qc | Qi | Qr | Qs | Qg)) {
                let cells = water.indexed_iter_mut();
                cells.filter(|&((_, k, i), _)| k > 6 || (12..64).contains(&i)).for_each(|(_, q)| *q = 0.0);
            }
            assert_same_bits(&gpu, &input, share_of_dt * dt, name);
        }
    }
}

#[test]
fn in_narrow_blocks_and_from_temperature() {
    for (options, [.., wild, long]) in physics() {
        let gpu = emulated(options, CRAMPED);
        for name in [wild, long] {
            let (input, dt) = case::<f32>(name);
            // The last row of a block is then only partly filled.
            let odd =
                |array: &ndarray::Array3<f32>| array.slice(ndarray::s![..1, ..array.dim().1.min(23), ..]).to_owned();
            let mut input = with_diagnostics(input).map(odd);
            let [theta, exner] = [Field::Th, Field::Pii].map(|field| input.fields.remove(&field).unwrap());
            input.fields.insert(Field::T, theta * exner);
            assert_same_bits(&gpu, &input, dt, name);
        }
    }
}

/// Gives every column its own values of a parameter in each group of the coefficients, and of one that needs Γ.
fn by_column<T: Float>(mut fields: Fields<T>) -> Fields<T> {
    for name in ["xncr", "dimax", "n0r", "alpha", "bvts", "deng", "pfrz2", "scale_pidep"] {
        let parameter = Parameter::named(name).unwrap();
        let (low, high) = parameter.range();
        for ((j, _, i), value) in fields.vary(parameter, T::default()).indexed_iter_mut() {
            *value = T::from_f64(low + (high - low) * ((j * SHAPE.1 + i) * name.len() % 11) as f64 / 11.0);
        }
    }
    fields
}

#[test]
fn with_parameters_by_column() {
    for ((options, [_, mixed, wild, long]), shared_bytes) in physics().zip([ROOMY, ROOMY, CRAMPED]) {
        let gpu = emulated(options, shared_bytes);
        let (single, double, steps) = (case::<f32>(mixed), case::<f64>(wild), case::<f32>(long));
        assert_same_bits_on_the_device(&gpu, &by_column(with_diagnostics(single.0.clone())), single.1, mixed);
        assert_same_bits(&gpu, &by_column(double.0), double.1, wild);
        assert_same_bits_on_the_device(&gpu, &by_column(in_full(steps.0)), steps.1, long);

        // The first bad column has a bad input too, but is counted once.
        let mut fields = by_column(single.0);
        let n0r = fields.vary(Parameter::named("n0r").unwrap(), 0.0);
        (n0r[[0, 0, 5]], n0r[[1, 0, 18]]) = (1.0, f32::NAN);
        (fields[Field::Q][[0, 1, 5]], fields[Field::Q][[1, 1, 2]]) = (2.0, 2.0);
        let (wanted, error) = on_the_cpu(options, fields.clone(), single.1);
        assert!(error.as_ref().is_some_and(|error| error.contains("n0r")));
        assert_eq!(resident(&gpu, &mut fields, single.1).err().map(|error| error.to_string()), error);
        assert_eq!(fields.fields, wanted.fields);
    }
}

#[test]
fn they_name_the_fault_that_the_cpu_does() {
    for ((options, [_, mixed, ..]), shared_bytes) in physics().zip([CRAMPED, ROOMY, CRAMPED]) {
        let (gpu, (good, dt)) = (emulated(options, shared_bytes), case::<f32>(mixed));
        let last = if options.scheme == Scheme::Wsm6 { Field::Qg } else { Field::Qs };
        let faults =
            [(last, 7, f32::NAN), (Field::Snow, 0, f32::INFINITY), (Field::Th, 3, 11.0), (Field::Delz, 2, 1e-3)];
        for (field, k, value) in faults {
            let mut fields = good.clone();
            (fields[field][[1, k, 4]], fields[field][[1, k, 17]]) = (value, value);
            let (wanted, error) = on_the_cpu(options, fields.clone(), dt);
            assert_eq!(error.is_some(), field != Field::Delz || options.edition == Edition::Wrf30);
            assert_eq!(resident(&gpu, &mut fields, dt).err().map(|error| error.to_string()), error);
            assert_eq!(fields[Field::Qr], wanted[Field::Qr]);
        }
    }
}

#[test]
fn the_cpu_takes_columns_that_are_too_tall_for_shared_memory() {
    let (gpu, (mut input, dt)) = (emulated(Options::default(), 1 << 10), case::<f32>("mixed"));
    let mut got = input.clone();
    assert_eq!(gpu.step_arrays(got.arrays(), dt).unwrap(), Processor::Cpu(gpu.simd()));
    assert_eq!(got, on_the_cpu(Options::default(), input.clone(), dt).0);
    assert!(resident(&gpu, &mut input, dt).unwrap_err().to_string().contains("16 levels does not fit"));
}
