//! What the tests share: the reference cases, and ways to step and compare them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use pass_rule::is_water;
use wsm5::ndarray::{Array, Array2, Array3, Axis, Dimension, Slice, s};
use wsm5::{Arrays, Backend, Constants, Edition, Error, Field, Fields, Float, Options, Rate, Role, Scheme, Simd, Wsm5};
use wsm5_reference::cases::Answer;
pub use wsm5_reference::cases::names as cases;
pub use wsm5_reference::pass_rule;

/// The top folder of the project. The tests run in `tests/`.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A file of the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(ROOT).join(path)
}

/// A case's input and its time step.
pub fn case<T: Float>(name: &str) -> (Fields<T>, f64) {
    let (fields, dt) = wsm5_reference::cases::input(name);
    (Fields { fields, ..Fields::default() }.cast(), dt)
}

/// The case of that kind for a scheme, such as `mixed` or `mixed6`.
pub fn case_for<T: Float>(scheme: Scheme, kind: &str) -> (Fields<T>, f64) {
    case(&format!("{kind}{}", if scheme == Scheme::Wsm6 { "6" } else { "" }))
}

/// WRF's answer to a case.
pub struct Expected {
    pub fields: Fields<f64>,
    pub steady: Array2<bool>,
    /// Those that should give it.
    pub options: Options,
}

/// From `data/NAME.ANSWER.nc`.
pub fn expected(name: &str, answer: &str) -> Expected {
    let wrf = Answer::read(name, answer);
    Expected {
        options: options_for(&wrf),
        fields: Fields { fields: wrf.fields, ..Fields::default() },
        steady: wrf.steady,
    }
}

/// The options that should give one of WRF's answers.
pub fn options_for(wrf: &Answer) -> Options {
    let mut options = cpu(wrf.edition);
    (options.scheme, options.parameters) = (wrf.scheme, wrf.parameters);
    options
}

/// Options for WSM5 on one thread of the CPU's best instruction set.
pub fn cpu(edition: Edition) -> Options {
    let mut options = Options::default();
    (options.edition, options.backend) = (edition, Backend::Cpu);
    options
}

/// The same for a scheme, in its default edition.
pub fn scheme(scheme: Scheme) -> Options {
    let mut options = cpu(Edition::Wrf4);
    options.scheme = scheme;
    options
}

/// The same for its conserving variant.
pub fn conserving(of: Scheme) -> Options {
    let mut options = scheme(of);
    options.conserve = true;
    options
}

/// Every variant of the physics: WSM5 in both editions, WSM6, and each scheme with the fall that conserves water.
pub fn variants() -> Vec<Options> {
    let [wsm5, wsm6] = [Scheme::Wsm5, Scheme::Wsm6];
    vec![scheme(wsm5), cpu(Edition::Wrf30), scheme(wsm6), conserving(wsm5), conserving(wsm6)]
}

/// Each scheme with its editions.
pub fn editions() -> impl Iterator<Item = (Scheme, Vec<Edition>)> {
    let of =
        |scheme| physics().iter().filter(|options| options.scheme == scheme).map(|options| options.edition).collect();
    Scheme::ALL.iter().map(move |&scheme| (scheme, of(scheme)))
}

/// The variants that WRF has too.
pub fn physics() -> Vec<Options> {
    variants().into_iter().filter(|options| !options.conserve).collect()
}

/// Whether options make a handle conserve water.
pub fn conserves(options: &Options) -> bool {
    options.conserve || options.edition == Edition::Wrf30
}

/// The same options on every instruction set that this processor has, and on its GPU if it has one.
pub fn every_back_end(options: Options) -> Vec<Wsm5> {
    let mut handles = Vec::new();
    for &simd in Simd::ALL {
        if !simd.is_available() {
            report_skipped(format!("{simd} is not tested, since this processor lacks it"));
            continue;
        }
        let mut options = options;
        options.simd = Some(simd);
        handles.push(Wsm5::new(options).unwrap());
    }
    handles.extend(gpu(options));
    handles
}

/// Says once what is not tested, bypassing the test harness's capture of the output.
fn report_skipped(what: String) {
    static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let line = format!("SKIPPED: {what}\n");
    if REPORTED.lock().unwrap().insert(what) {
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
}

/// A handle on the GPU. Without one it says so, or fails if `REQUIRE_GPU` is set.
pub fn gpu(mut options: Options) -> Option<Wsm5> {
    options.backend = Backend::Gpu;
    let announce = |cause: &Error| {
        assert!(std::env::var_os("REQUIRE_GPU").is_none(), "REQUIRE_GPU is set, but the GPU does not start ({cause})");
        report_skipped(format!("the GPU is not tested ({cause})"));
    };
    Wsm5::new(options).inspect_err(announce).ok()
}

/// The window that has these rows and columns.
pub fn window(fields: &mut Fields<f32>, j: Slice, i: Slice) -> Arrays<'_, f32> {
    let mut arrays = Arrays::default();
    for (&field, array) in &mut fields.fields {
        arrays.write(field, array.slice_mut(s![j, .., i]));
    }
    for (&rate, array) in &mut fields.rates {
        arrays.request(rate, array.slice_mut(s![j, .., i]));
    }
    arrays
}

/// What the optional outputs hold before a step.
pub const UNWRITTEN: f64 = -777.0;

/// The same fields, asking for some of the diagnostics and rates.
pub fn asking<T: Float>(input: &Fields<T>, diagnostics: &[Field], rates: &[Rate]) -> Fields<T> {
    let mut fields = input.clone();
    diagnostics.iter().for_each(|&field| fields.insert(field).fill(T::from_f64(UNWRITTEN)));
    rates.iter().for_each(|&rate| fields.request(rate).fill(T::from_f64(UNWRITTEN)));
    fields
}

/// The same, asking for every optional output.
pub fn in_full<T: Float>(input: &Fields<T>) -> Fields<T> {
    let diagnostics: Vec<_> = Field::of(input.scheme()).filter(|field| field.role() == Role::Diagnostic).collect();
    asking(input, &diagnostics, Rate::ALL)
}

/// The fields after a step, and its error.
pub fn attempt<T: Float>(wsm5: &Wsm5, input: &Fields<T>, constants: Constants, dt: f64) -> (Fields<T>, Option<Error>) {
    let mut fields = input.clone();
    let mut arrays = fields.arrays();
    arrays.constants = constants;
    let error = wsm5.step_arrays(arrays, dt).err();
    (fields, error)
}

/// The fields after a step that succeeds.
pub fn stepped<T: Float>(wsm5: &Wsm5, input: &Fields<T>, dt: f64) -> Fields<T> {
    let (fields, error) = attempt(wsm5, input, Constants::WRF, dt);
    error.inspect(|error| panic!("{error}"));
    fields
}

/// The water that each column gained, precipitation and zeroing counted, as a share of what it held.
pub fn water_residuals(input: &Fields<f64>, full: &Fields<f64>, water_density: f64, dt: f64) -> Array3<f64> {
    let in_column =
        |q: Array3<f64>| (q * &input[Field::Den] * &input[Field::Delz]).sum_axis(Axis(1)).insert_axis(Axis(1));
    let mut gain = (&full[Field::Rain] - &input[Field::Rain]) * (water_density / 1000.0);
    let mut held = Array3::zeros(gain.dim());
    for field in Field::of(input.scheme()).filter(|&field| is_water(field)) {
        gain += &in_column(&full[field] - &input[field]);
        held += &in_column(input[field].abs());
    }
    for (_, zeroing) in full.rates.iter().filter(|(rate, _)| rate.is_zeroing()) {
        gain -= &in_column(zeroing * dt);
    }
    gain / held
}

/// For each mixing ratio, its change less the terms that should add up to it, and the sum of all their magnitudes.
pub fn budgets(input: &Fields<f64>, full: &Fields<f64>, dt: f64) -> Vec<(Field, Array3<f64>, Array3<f64>)> {
    let budget = |field: Field| {
        let (mut residual, mut scale) = (&full[field] - &input[field], input[field].abs() + full[field].abs());
        for (rate, values) in &full.rates {
            for &(_, sign) in rate.effects_in(input.scheme()).iter().filter(|effect| effect.0 == field.name()) {
                residual.scaled_add(-sign * dt, values);
                scale.scaled_add(dt, &values.abs());
            }
        }
        (field, residual, scale)
    };
    Field::of(input.scheme()).filter(|&field| is_water(field)).map(budget).collect()
}

#[track_caller]
pub fn assert_same_array<T: Float, D: Dimension>(a: &Array<T, D>, b: &Array<T, D>, what: &str) {
    assert_eq!(a.shape(), b.shape(), "{what}");
    let same = |a: &T, b: &T| (*a).into().to_bits() == (*b).into().to_bits();
    if !a.iter().zip(b).all(|(a, b)| same(a, b)) {
        let ((at, a), b) = a.indexed_iter().zip(b).find(|((_, a), b)| !same(a, b)).unwrap();
        panic!("{what} at {at:?}: {a:?} against {b:?}");
    }
}

/// Compares all that `got` has.
#[track_caller]
pub fn assert_same_bits<T: Float>(wanted: &Fields<T>, got: &Fields<T>, what: &str) {
    for (&field, array) in &got.fields {
        assert_same_array(&wanted[field], array, &format!("{what}: {}", field.name()));
    }
    for (&rate, array) in &got.rates {
        assert_same_array(&wanted[rate], array, &format!("{what}: {}", rate.name()));
    }
}

/// With temperature in place of θ and Π.
pub fn with_temperature<T: Float>(mut fields: Fields<T>) -> Fields<T> {
    let [theta, exner] = [Field::Th, Field::Pii].map(|field| fields.fields.remove(&field).unwrap());
    fields.fields.insert(Field::T, theta * exner);
    fields
}
