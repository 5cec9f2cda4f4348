//! What the tests share: the reference cases, and ways to step and compare them.
#![allow(dead_code, reason = "each test program uses its own part")]

pub mod pass_rule;

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use wsm5::ndarray::{Array, Array2, Array3, ArrayD, Axis, Dimension, Ix3, Slice, s};
use wsm5::{Backend, Edition, Error, Float, Options, Radii, Rate, Simd, State, Tile, Wsm5};

/// The reference cases in `data/`.
pub const CASES: [&str; 10] = ["storm", "winter", "sweep", "harsh", "wild", "mixed", "long", "thin2", "thin3", "tall"];

/// A file's variables, and its time step if it has one.
struct File(HashMap<String, ArrayD<f64>>, Option<f64>);

/// All files are read at once, since HDF5 prints its harmless errors on any thread but its first.
fn open(name: &str) -> &'static File {
    static FILES: LazyLock<HashMap<String, File>> = LazyLock::new(|| {
        let read = |name: &str| {
            let file = netcdf::open(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("data/{name}.nc"))).unwrap();
            let dt = file.attribute("delt").map(|delt| delt.value().unwrap().try_into().unwrap());
            File(file.variables().map(|variable| (variable.name(), variable.get(..).unwrap())).collect(), dt)
        };
        let names = CASES.iter().flat_map(|case| ["", ".wrf4", ".wrf3.0"].map(|suffix| format!("{case}{suffix}")));
        names.map(|name| (name.clone(), read(&name))).collect()
    });
    &FILES[name]
}

fn variable<D: Dimension>(file: &File, name: &str) -> Option<Array<f64, D>> {
    Some(file.0.get(name)?.clone().into_dimensionality().unwrap())
}

/// Replaces those of a state's arrays that the file has.
fn overlay(mut state: State<f64>, file: &File) -> State<f64> {
    for (name, array) in state.volumes_mut() {
        variable(file, name).into_iter().for_each(|values| *array = values);
    }
    for (name, array) in state.surfaces_mut() {
        variable(file, name).into_iter().for_each(|values| *array = values);
    }
    state
}

/// A case's input and its time step.
pub fn case<T: Float>(name: &str) -> (State<T>, f64) {
    let file = open(name);
    let (rows, levels, width) = variable::<Ix3>(file, "th").unwrap().dim();
    (overlay(State::zeros(rows, levels, width), file).cast(), file.1.unwrap())
}

/// WRF's answer to a case.
pub struct Expected {
    pub state: State<f64>,
    pub steady: Array2<bool>,
    /// `re_cloud`, `re_ice`, `re_snow` and `refl_10cm`, for wrf4.
    pub diagnostics: Vec<Array3<f64>>,
}

pub fn expected(name: &str, edition: Edition) -> Expected {
    let file = open(&format!("{name}.{edition}"));
    Expected {
        state: overlay(case(name).0, file),
        steady: variable(file, "steady").unwrap().mapv(|flag| flag != 0.0),
        diagnostics: ["re_cloud", "re_ice", "re_snow", "refl_10cm"]
            .iter()
            .filter_map(|name| variable(file, name))
            .collect(),
    }
}

/// Options for one thread of the CPU's best instruction set.
pub fn cpu(edition: Edition) -> Options {
    let mut options = Options::default();
    (options.edition, options.backend) = (edition, Backend::Cpu);
    options
}

/// The same for the conserving variant of wrf4.
pub fn conserving() -> Options {
    let mut options = cpu(Edition::Wrf4);
    options.conserve = true;
    options
}

/// Both editions, and the conserving variant.
pub fn variants() -> [Options; 3] {
    [cpu(Edition::Wrf4), cpu(Edition::Wrf30), conserving()]
}

/// The same options on every instruction set that this processor has, and on its GPU if it has one.
pub fn every_back_end(options: Options) -> Vec<Wsm5> {
    let mut handles = Vec::new();
    for &simd in Simd::ALL.iter().filter(|simd| simd.is_available()) {
        let mut options = options;
        options.simd = Some(simd);
        handles.push(Wsm5::new(options).unwrap());
    }
    handles.extend(gpu(options));
    handles
}

/// A handle on the GPU. Without one it says so, past the test harness's capture.
pub fn gpu(mut options: Options) -> Option<Wsm5> {
    static ANNOUNCE: std::sync::Once = std::sync::Once::new();
    options.backend = Backend::Gpu;
    let announce = |cause: &Error| {
        let line = format!("SKIPPED: the GPU is not tested ({cause})\n");
        ANNOUNCE.call_once(|| std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap());
    };
    Wsm5::new(options).inspect_err(announce).ok()
}

/// The window of a state that has these rows and columns.
pub fn window(state: &mut State<f32>, j: Slice, i: Slice) -> Tile<'_, f32> {
    let mut tile = state.tile();
    for volume in [&mut tile.th, &mut tile.q, &mut tile.qc, &mut tile.qi, &mut tile.qr, &mut tile.qs] {
        volume.slice_collapse(s![j, .., i]);
    }
    for volume in [&mut tile.pii, &mut tile.den, &mut tile.p, &mut tile.delz] {
        volume.slice_collapse(s![j, .., i]);
    }
    for plane in
        [&mut tile.rain, &mut tile.rainncv, &mut tile.sr].into_iter().chain(&mut tile.snow).chain(&mut tile.snowncv)
    {
        plane.slice_collapse(s![j, i]);
    }
    tile
}

/// The state after a step.
pub fn stepped<T: Float>(wsm5: &Wsm5, input: &State<T>, dt: f64) -> State<T> {
    let mut state = input.clone();
    wsm5.step(state.tile(), dt).unwrap();
    state
}

/// A step with every optional output.
pub struct Full<T> {
    pub state: State<T>,
    /// `re_cloud`, `re_ice`, `re_snow` and `refl_10cm`.
    pub diagnostics: [Array3<T>; 4],
    /// In the order of `Rate::ALL`.
    pub rates: Vec<Array3<T>>,
    pub error: Option<Error>,
}

impl<T: Float> Full<T> {
    /// Whether a column was computed, rather than refused.
    pub fn was_stepped(&self, j: usize, i: usize) -> bool {
        self.diagnostics[0][[j, 0, i]].into() != UNWRITTEN
    }
}

/// The water that each column gained, precipitation and zeroing counted, as a share of what it held.
pub fn water_residuals(input: &State<f64>, full: &Full<f64>, dt: f64) -> Array2<f64> {
    let in_column = |q: Array3<f64>| (q * &input.den * &input.delz).sum_axis(Axis(1));
    let water = |state: &State<f64>| in_column(&state.q + &state.qc + &state.qi + &state.qr + &state.qs);
    let mut gain = water(&full.state) - water(input) + (&full.state.rain - &input.rain);
    for zeroing in [Rate::CloudZeroing, Rate::IceZeroing, Rate::RainZeroing, Rate::SnowZeroing] {
        gain -= &in_column(&full.rates[zeroing as usize] * dt);
    }
    gain / in_column(input.q.abs() + input.qc.abs() + input.qi.abs() + input.qr.abs() + input.qs.abs())
}

/// What the optional outputs hold before a step.
pub const UNWRITTEN: f64 = -777.0;

pub fn stepped_in_full<T: Float>(wsm5: &Wsm5, input: &State<T>, dt: f64) -> Full<T> {
    let blank = input.th.mapv(|_| T::from_f64(UNWRITTEN));
    let (mut state, mut rates) = (input.clone(), vec![blank.clone(); Rate::COUNT]);
    let mut diagnostics = std::array::from_fn(|_| blank.clone());
    let [cloud, ice, snow, reflectivity] = diagnostics.each_mut().map(|array| array.view_mut());
    let mut tile = state.tile();
    (tile.radii, tile.refl_10cm) = (Some(Radii { cloud, ice, snow }), Some(reflectivity));
    for (&rate, array) in Rate::ALL.iter().zip(&mut rates) {
        tile.rates.request(rate, array.view_mut());
    }
    let error = wsm5.step(tile, dt).err();
    Full { state, diagnostics, rates, error }
}

#[track_caller]
pub fn assert_same_array<T: Float, D: Dimension>(a: &Array<T, D>, b: &Array<T, D>, what: &str) {
    assert_eq!(a.shape(), b.shape(), "{what}");
    for ((at, &a), &b) in a.indexed_iter().zip(b) {
        assert!(a.into().to_bits() == b.into().to_bits(), "{what} at {at:?}: {a:?} against {b:?}");
    }
}

#[track_caller]
pub fn assert_same_bits<T: Float>(a: &State<T>, b: &State<T>, what: &str) {
    for ((name, a), (_, b)) in a.volumes().into_iter().zip(b.volumes()) {
        assert_same_array(a, b, &format!("{what}: {name}"));
    }
    for ((name, a), (_, b)) in a.surfaces().into_iter().zip(b.surfaces()) {
        assert_same_array(a, b, &format!("{what}: {name}"));
    }
}

#[track_caller]
pub fn assert_same_in_full<T: Float>(a: &Full<T>, b: &Full<T>, what: &str) {
    assert_same_bits(&a.state, &b.state, what);
    for (n, (a, b)) in a.diagnostics.iter().zip(&b.diagnostics).enumerate() {
        assert_same_array(a, b, &format!("{what}: diagnostic {n}"));
    }
    for ((rate, a), b) in Rate::ALL.iter().zip(&a.rates).zip(&b.rates) {
        assert_same_array(a, b, &format!("{what}: {}", rate.name()));
    }
    assert_eq!(a.error.as_ref().map(Error::to_string), b.error.as_ref().map(Error::to_string), "{what}");
}
