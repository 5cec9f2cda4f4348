//! The replacement for WRF 4's `module_mp_wsm5.F`, between stand-ins for WRF and a driver that calls as WRF does.

use std::fs;
use std::process::Command;

use wsm5::ndarray::Array3;
use wsm5::{Constants, Edition, Float, Radii, State, VERSION, Wsm5};

use crate::common::{CASES, UNWRITTEN, assert_same_array, assert_same_bits, case, cpu, expected, pass_rule};
use crate::program::{MPIRUN, Program, outcome, succeeds, values_of};
use crate::wrf_tree::{MODULE, Tree};

const SERIAL: &str = "gfortran -std=f2008 -fopenmp -fcheck=all -ffpe-trap=invalid,zero,overflow";

/// The state, and `re_cloud`, `re_ice`, `re_snow` and `refl_10cm`.
type Answer<T> = (State<T>, [Array3<T>; 4]);

/// Builds the driver with reals of type `T`, on the file that `wsm5-wrf` gives a release, after WRF's preprocessor.
fn build<T: Float>(release: &str, compiler: &str, more_sources: &[&str]) -> Program {
    let tree = Tree::new(release);
    tree.run("switch");
    let (module, macros) = (tree.root.join("module.f90"), compiler.split(' ').filter(|flag| flag.starts_with("-D")));
    let mut cpp = Command::new("cpp");
    cpp.args(["-P", "-nostdinc", "-traditional", "-Werror", "-DNETCDF"]).args(macros);
    succeeds(cpp.arg(tree.root.join(MODULE)).arg(&module));

    let (stand_ins, driver) = ("tests/c_abi/programs/wrf_stand_ins.F90", "tests/c_abi/programs/wrf_driver.F90");
    let sources = [&[stand_ins, module.to_str().unwrap(), driver], more_sources].concat();
    let precision = if T::NAME == "f64" { "-fdefault-real-8" } else { "" };
    // WRF passes arguments that the scheme has no use for, and mpif.h declares all of MPI.
    let flags = format!("{compiler} {precision} -Wno-unused-dummy-argument -Wno-unused-parameter");
    let program = Program::build(&flags, &sources, "libwsm5.a");
    request(&program, "");
    program
}

fn request(program: &Program, settings: &str) {
    fs::write(program.directory.join("request"), format!("&request {settings} /\n")).unwrap();
}

/// The constants that WRF passes as arguments, in the driver's order.
#[rustfmt::skip]
fn arguments(c: &mut Constants) -> [&mut f64; 15] {
    [
        &mut c.cpd, &mut c.cpv, &mut c.rv, &mut c.ep2, &mut c.cliq, &mut c.cice, &mut c.t0c, &mut c.psat, &mut c.xlv0,
        &mut c.xls, &mut c.xlf0, &mut c.qmin, &mut c.den0, &mut c.denr, &mut c.dens,
    ]
}

/// Writes a nest's input, and gives what the Rust API makes of it.
fn provide<T: Float>(program: &Program, nest: &str, (input, dt): &(State<T>, f64), mut c: Constants) -> Answer<T> {
    let constants = arguments(&mut c).map(|value| {
        *value = T::from_f64(*value).into();
        *value
    });
    let (rows, levels, width) = input.th.dim();
    let mut bytes = [width, levels, rows].map(|length| (length as i32).to_ne_bytes()).concat();
    for value in [*dt].into_iter().chain(constants).chain(values_of(input).map(Into::into)) {
        match T::NAME {
            "f32" => bytes.extend((value as f32).to_ne_bytes()),
            _ => bytes.extend(value.to_ne_bytes()),
        }
    }
    fs::write(program.directory.join(format!("{nest}.in")), bytes).unwrap();

    let (mut state, mut diagnostics) = unwritten(input);
    let [cloud, ice, snow, reflectivity] = diagnostics.each_mut().map(|array| array.view_mut());
    let mut tile = state.tile();
    (tile.constants, tile.radii, tile.refl_10cm) = (c, Some(Radii { cloud, ice, snow }), Some(reflectivity));
    // A bad column is reported by the driver's call too, where the test looks at it.
    _ = Wsm5::new(cpu(Edition::Wrf4)).unwrap().step(tile, *dt);
    (state, diagnostics)
}

fn unwritten<T: Float>(state: &State<T>) -> Answer<T> {
    (state.clone(), std::array::from_fn(|_| state.th.mapv(|_| T::from_f64(UNWRITTEN))))
}

#[track_caller]
fn assert_wrote<T: Float>(program: &Program, nest: &str, wanted: &Answer<T>) {
    fs::rename(program.directory.join(format!("{nest}.out")), program.directory.join("output.bin")).unwrap();
    let mut values = program.output::<T>().into_iter();
    let mut next = |value: &mut T| *value = values.next().unwrap();
    let (mut state, diagnostics) = unwritten(&wanted.0);
    state.volumes_mut().into_iter().flat_map(|(_, array)| array).for_each(&mut next);
    state.surfaces_mut().into_iter().flat_map(|(_, array)| array).for_each(&mut next);
    assert_same_bits(&state, &wanted.0, nest);
    for (n, (mut array, wanted)) in diagnostics.into_iter().zip(&wanted.1).enumerate() {
        array.iter_mut().for_each(&mut next);
        assert_same_array(&array, wanted, &format!("{nest}: diagnostic {n}"));
    }
}

/// Runs the reference cases as the nests of one model, and gives their answers, which are the Rust API's.
fn run_nests<T: Float>(program: &Program, input: impl Fn(&str) -> (State<T>, f64)) -> [Answer<T>; CASES.len()] {
    let answers = CASES.map(|name| provide(program, name, &input(name), Constants::WRF));
    let run = program.run(&format!("./program {}", CASES.join(" ")));
    assert!(run.stdout.starts_with(&format!("WRF: wsm5: version {VERSION}, edition wrf4")), "{run:?}");
    assert_eq!((run.stdout.lines().count(), &*run.stderr), (1, ""), "{run:?}");
    CASES.iter().zip(&answers).for_each(|(name, answer)| assert_wrote(program, name, answer));
    answers
}

/// The pass rule, then the diagnostics of WRF's end state, of which a share may be outside the tolerances.
fn meets_the_reference_cases<T: Float>(relative: f64, decibels: f64, share: f64) {
    let program = build::<T>("4.7.1", SERIAL, &[]);
    for (name, (state, _)) in CASES.into_iter().zip(run_nests(&program, case::<T>)) {
        let (wrf, state) = (expected(name, Edition::Wrf4), state.cast::<f64>());
        let errors = pass_rule::errors(&case(name).0, &state, &wrf.state);
        assert!(errors.iter().all(|error| error.0.is_finite()), "{name}");
        approx::assert_relative_eq!(state.rainncv.sum(), wrf.state.rainncv.sum(), max_relative = 1e-3);
        let steady: Vec<_> =
            errors.iter().zip(&wrf.steady).filter(|column| *column.1).map(|(error, _)| error.0).collect();
        assert!(steady.iter().filter(|&&error| error > 1.0).count() * 100 <= steady.len(), "{name}");
        let is_tight = T::NAME == "f64" && !["long", "winter"].contains(&name);
        assert!(!is_tight || steady.iter().all(|&error| error <= 1e-4), "{name}");
    }
    let at_rest = |name: &str| (expected(name, Edition::Wrf4).state.cast::<T>(), 0.0);
    for (name, (_, diagnostics)) in CASES.into_iter().zip(run_nests(&program, at_rest)) {
        let wrf = expected(name, Edition::Wrf4).diagnostics;
        for (n, got) in diagnostics.iter().enumerate() {
            let close =
                |&(&got, &x): &(&T, &f64)| (got.into() - x).abs() <= if n < 3 { relative * x } else { decibels };
            let wrong = got.len() - got.iter().zip(&wrf[n]).filter(close).count();
            assert!(wrong as f64 <= share * got.len() as f64, "{name}: diagnostic {n} is wrong in {wrong} cells");
        }
    }
}

#[test]
fn single_precision_meets_the_reference_cases() {
    meets_the_reference_cases::<f32>(1e-4, 0.01, 0.001);
}

#[test]
fn double_precision_meets_the_reference_cases() {
    meets_the_reference_cases::<f64>(1e-6, 1e-4, 0.0);
}

#[test]
fn the_constants_are_those_of_the_host_and_its_release() {
    let program = build::<f64>("4.2.1", &format!("{SERIAL} -DBEFORE_WRF_422"), &[]);
    let mut c = Constants::WRF;
    arguments(&mut c).into_iter().for_each(|value| *value *= 1.001);
    (c.re_cloud_background, c.re_ice_background, c.re_snow_background) = (2.51e-6, 10.01e-6, 25e-6);
    let answer = provide(&program, "harsh", &case::<f64>("harsh"), c);
    program.run("./program harsh");
    assert_wrote(&program, "harsh", &answer);
}

#[test]
fn what_is_not_asked_for_is_left_alone() {
    let program = build::<f32>("4.3.3", SERIAL, &[]);
    let input = case::<f32>("sweep");
    let (full, blank) = (provide(&program, "sweep", &input, Constants::WRF), unwritten(&input.0));
    for (settings, radii, reflectivity) in [
        ("has_req=0,1,1", false, true),
        ("has_req=1,0,1", false, true),
        ("has_req=1,1,0", false, true),
        ("diagflag=F", true, false),
        ("do_radar_ref=0", true, false),
        ("optionals=F", true, false),
        ("has_req=0,0,0 do_radar_ref=0 dummies=T", false, false),
    ] {
        let mut wanted = full.clone();
        for (n, _) in [radii, radii, radii, reflectivity].into_iter().enumerate().filter(|asked| !asked.1) {
            wanted.1[n].assign(&blank.1[n]);
        }
        if settings == "optionals=F" {
            (wanted.0.snow, wanted.0.snowncv) = (input.0.snow.clone(), input.0.snowncv.clone());
        }
        request(&program, settings);
        let watcher = if settings.contains("dummies") { "valgrind --quiet --error-exitcode=9" } else { "" };
        program.run(&format!("WSM5_BACKEND=cpu {watcher} ./program sweep"));
        assert_wrote(&program, "sweep", &wanted);
    }
}

#[test]
fn errors_go_through_wrf() {
    let program = build::<f32>("4.3.3", SERIAL, &[]);
    let mut input = case::<f32>("storm");
    input.0.den[[30, 2, 24]] = -1.0;
    let answer = provide(&program, "storm", &input, Constants::WRF);
    let error = "1 bad column; first: den = -1.0 at (i, k, j) = (25, 3, 31)";
    for (setting, reason) in [("WSM5_ON_ERROR=stop", error), ("WSM5_BACKEND=abacus", "WSM5_BACKEND")] {
        let run = outcome(&mut program.command(&format!("WSM5_LOG=quiet {setting} ./program storm")));
        assert!(
            run.status == Some(7) && run.stdout.starts_with("FATAL: wsm5: ") && run.stdout.contains(reason),
            "{run:?}"
        );
    }
    let run = program.run("WSM5_LOG=quiet WSM5_ON_ERROR=warn ./program storm");
    assert!(run.stdout.starts_with(&format!("WRF: wsm5: warning: {error}")), "{run:?}");
    assert_wrote(&program, "storm", &answer);
}

#[test]
fn each_rank_of_a_node_asks_for_another_gpu() {
    let compiler = "mpifort -DDM_PARALLEL -Wl,--wrap=wsm5_create_from_env";
    let program = build::<f32>("4.3.3", compiler, &["tests/c_abi/programs/wrf_options_spy.c"]);
    provide(&program, "thin3", &case::<f32>("thin3"), Constants::WRF);
    let run = program.run(&format!("WSM5_LOG=quiet {MPIRUN} -n 3 ./program thin3 thin3"));
    let mut lines: Vec<_> = run.stdout.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, [0, 1, 2].map(|n| format!("rank {} asks for device {n}", 50 + n)));
}
