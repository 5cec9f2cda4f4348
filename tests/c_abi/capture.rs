//! `WSM5_CAPTURE` writes case files that replay to the model's bits.

use std::fs;

use wsm5::ndarray::{Axis, Slice};
use wsm5::{Edition, Float, State, VERSION};

use crate::common::{case, cpu};
use crate::fortran::same_bits;
use crate::program::Program;
use crate::settings::{SUCCESS, model};

/// The captures in a program's directory, finished or not.
fn captures(program: &Program) -> Vec<String> {
    let names =
        fs::read_dir(&program.directory).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.contains("wsm5_call")).collect();
    names.sort();
    names
}

/// Asserts that a file has the bits of some rows of a state, in the state's precision.
fn assert_holds<T: Float>(file: &netcdf::File, state: &State<T>, rows: impl Into<Slice>, surfaces: usize) {
    let volumes = state.volumes().map(|(name, array)| (name, array.view().into_dyn()));
    let planes = state.surfaces().map(|(name, array)| (name, array.view().into_dyn()));
    let rows = rows.into();
    for (name, array) in volumes.iter().chain(&planes[..surfaces]) {
        let variable = file.variable(name).unwrap();
        assert_eq!(variable.vartype().size(), size_of::<T>(), "{name}");
        let stored = variable.get_values::<f64, _>(..).unwrap().into_iter().map(T::from_f64);
        assert!(same_bits(stored, array.slice_axis(Axis(0), rows).iter().copied()), "{name}");
    }
}

#[test]
fn each_tile_of_the_chosen_steps_gets_a_file_of_its_inputs() {
    let program = model();
    let run = program.run("WSM5_CAPTURE=3,2,70 WSM5_LOG=quiet ./program 3 2");
    assert_eq!((&*run.stdout, &*run.stderr), (SUCCESS, ""));
    let name = |call, rows| format!("wsm5_call{call}_rank7_i-3to33_j{rows}.nc");
    assert_eq!(captures(&program), [name(2, "10to11"), name(2, "12to13"), name(3, "10to11"), name(3, "12to13")]);

    let file = netcdf::open(program.directory.join(name(3, "12to13"))).unwrap();
    assert_holds(&file, &program.provide(&case("sweep"), cpu(Edition::Wrf30), 2), 2..4, 2);
    let attribute = |name| file.attribute(name).unwrap().value().unwrap();
    assert_eq!(["delt", "constant_cpd"].map(attribute), [60.0, 1004.5].map(netcdf::AttributeValue::Double));
    assert_eq!(["conserve", "format_version"].map(attribute), [0, 1].map(netcdf::AttributeValue::Int));
    assert_eq!(["edition", "wsm5_version"].map(attribute), ["wrf3.0", VERSION].map(netcdf::AttributeValue::from));
}

#[test]
fn a_capture_that_cannot_be_written_warns_and_leaves_nothing() {
    let program = model();
    let name = "wsm5_call2_rank7_i-3to33_j10to13.nc";
    program.run("WSM5_CAPTURE=2 ./program 3 1");
    let path = program.directory.join(name);
    let size = fs::metadata(&path).unwrap().len();
    fs::remove_file(&path).unwrap();

    let warns = |limits: &str| {
        let run = program.run(&format!("--ignore-signal=XFSZ WSM5_CAPTURE=2 WSM5_LOG=quiet {limits} ./program 3 1"));
        assert_eq!((&*run.stdout, run.stderr.lines().count()), (SUCCESS, 1), "{run:?}");
        assert!(run.stderr.starts_with(&format!("wsm5: warning: cannot capture {name}: ")), "{run:?}");
    };
    for room in [0, size / 2, size - 1] {
        warns(&format!("prlimit --fsize={room}"));
        assert_eq!(captures(&program), [""; 0]);
    }
    fs::create_dir(&path).unwrap();
    warns("");
    assert_eq!(captures(&program), [name]);
}

/// What `wsm5 run` makes of a capture, with no flags.
#[cfg(feature = "cli")]
fn replayed(program: &Program, capture: &str) -> netcdf::File {
    let mut command = program.command("");
    crate::program::succeeds(command.args([env!("CARGO_BIN_EXE_wsm5"), "run", capture, "-o", "replay.nc"]));
    netcdf::open(program.directory.join("replay.nc")).unwrap()
}

#[cfg(feature = "cli")]
#[test]
fn a_replay_gives_the_models_bits() {
    let program = model();
    assert_eq!(program.run("WSM5_CAPTURE=3 ./program 3 2").stdout, SUCCESS);
    let answer = program.provide(&case("sweep"), cpu(Edition::Wrf30), 3);
    assert_holds(&replayed(&program, "wsm5_call3_rank7_i-3to33_j12to13.nc"), &answer, 2..4, 5);

    fn with_the_hosts_constants_and_conserving<T: Float>() {
        let (program, answer) = crate::fortran::run_module::<T>();
        assert_holds(&replayed(&program, "wsm5_call1_rank12_i1to37_j1to4.nc"), &answer, .., 5);
    }
    with_the_hosts_constants_and_conserving::<f32>();
    with_the_hosts_constants_and_conserving::<f64>();
}
