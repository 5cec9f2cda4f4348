//! `WSM5_CAPTURE` writes case files that replay to the model's bits.

use std::fs;

use wsm5::ndarray::{Axis, Slice};
use wsm5::{Edition, FORMAT_VERSION, Field, Fields, Float, Role, Scheme, VERSION};

use crate::cases::Case;
use crate::common::cpu;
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

/// Asserts that a file has the bits of some rows of the chosen fields, in their precision.
fn assert_holds<T: Float>(file: &netcdf::File, fields: &Fields<T>, rows: impl Into<Slice>, chosen: fn(Field) -> bool) {
    let rows = rows.into();
    for (field, array) in fields.fields.iter().filter(|(field, _)| chosen(**field)) {
        let variable = file.variable(field.name()).unwrap();
        assert_eq!(variable.vartype().size(), size_of::<T>(), "{field:?}");
        let stored = variable.get_values::<f64, _>(..).unwrap().into_iter().map(f64::to_bits);
        assert!(stored.eq(array.slice_axis(Axis(0), rows).iter().map(|&value| value.into().to_bits())), "{field:?}");
    }
}

#[test]
fn each_tile_of_the_chosen_steps_gets_a_file_of_its_inputs() {
    let program = model();
    let run = program.run("WSM5_CAPTURE=3,2 WSM5_LOG=quiet ./program 3 2");
    assert_eq!((&*run.stdout, &*run.stderr), (SUCCESS, ""));
    let name = |call, rows| format!("wsm5_call{call}_rank7_i-3to33_j{rows}.nc");
    assert_eq!(captures(&program), [name(2, "10to11"), name(2, "12to13"), name(3, "10to11"), name(3, "12to13")]);

    let file = netcdf::open(program.directory.join(name(3, "12to13"))).unwrap();
    assert_holds(&file, &program.provide(&Case::named("sweep"), cpu(Edition::Wrf30), 2), 2..4, Field::is_read);
    let attribute = |name| file.attribute(name).unwrap().value().unwrap();
    assert_eq!(["delt", "constant_cpd"].map(attribute), [60.0, 1004.5].map(netcdf::AttributeValue::Double));
    assert_eq!(["conserve", "format_version"].map(attribute), [0, FORMAT_VERSION].map(netcdf::AttributeValue::Int));
    assert_eq!(["edition", "wsm5_version"].map(attribute), ["wrf3.0", VERSION].map(netcdf::AttributeValue::from));
}

#[test]
fn ranges_are_captured_a_clash_gets_a_suffix_and_a_call_that_never_comes_is_reported() {
    let program = model();
    let name = |call| format!("wsm5_call{call}_rank7_i-3to33_j10to13");
    assert_eq!(program.run("WSM5_CAPTURE=1-2,/4 WSM5_LOG=quiet ./program 9 1").stderr, "");
    assert_eq!(captures(&program), [1, 2, 4, 8].map(|call| name(call) + ".nc"));

    let first = fs::read(program.directory.join(name(2) + ".nc")).unwrap();
    for _ in 0..2 {
        let run = program.run("WSM5_CAPTURE=70,2-20/7 WSM5_EDITION=wrf4 WSM5_LOG=quiet ./program 3 1");
        assert_eq!(run.stderr, "wsm5: warning: WSM5_CAPTURE: call 9 was never reached; the run ended after 3\n");
    }
    assert_eq!(captures(&program)[1..4], [".nc", "_2.nc", "_3.nc"].map(|ending| name(2) + ending));
    assert!(fs::read(program.directory.join(name(2) + ".nc")).unwrap() == first);
}

#[test]
fn a_capture_that_cannot_be_written_warns_and_leaves_nothing() {
    let program = model();
    let name = "wsm5_call2_rank7_i-3to33_j10to13.nc";
    program.run("WSM5_CAPTURE=2 ./program 3 1");
    let path = program.directory.join(name);
    let size = fs::metadata(&path).unwrap().len();
    fs::remove_file(&path).unwrap();

    for room in [0, size / 2, size - 1] {
        let run = program
            .run(&format!("--ignore-signal=XFSZ WSM5_CAPTURE=2 WSM5_LOG=quiet prlimit --fsize={room} ./program 3 1"));
        assert_eq!(
            (&*run.stdout, run.stderr),
            (SUCCESS, format!("wsm5: warning: cannot capture {name}: file too large\n"))
        );
        assert_eq!(captures(&program), [""; 0]);
    }
}

/// What `wsm5 run` makes of a capture, with no flags.
fn replayed(program: &Program, capture: &str) -> netcdf::File {
    let mut command = program.command("");
    let wsm5 = std::env::current_exe().unwrap().with_file_name("../wsm5");
    crate::program::succeeds(command.arg(wsm5).args(["run", capture, "-o", "replay.nc"]));
    netcdf::open(program.directory.join("replay.nc")).unwrap()
}

#[test]
fn a_replay_gives_the_models_bits() {
    fn is_answer(field: Field) -> bool {
        field.role() != Role::Diagnostic
    }
    for (scheme, parameters) in
        [(Scheme::Wsm5, ""), (Scheme::Wsm5, "n0r=2e7"), (Scheme::Wsm6, ""), (Scheme::Wsm6, "hail_opt=1,r0=5e-6")]
    {
        let program = Program::c_for(scheme, "tests/c_abi/programs/model.c");
        let mut options = cpu(Edition::Wrf30);
        options.parameters = parameters.parse().unwrap();
        let answer = program.provide(&Case::of(scheme, "sweep"), options, 3);
        let run = program.run(&format!("WSM5_CAPTURE=3 WSM5_PARAMETERS={parameters} ./program 3 2"));
        assert!(run.stdout == SUCCESS && !run.stderr.contains("warning"), "{run:?}");
        let name = "wsm5_call3_rank7_i-3to33_j12to13.nc";
        assert_holds(&replayed(&program, name), &answer, 2..4, is_answer);
    }

    fn with_the_hosts_constants_and_conserving<T: Float>() {
        let (program, answer) = crate::fortran::run_module::<T>();
        assert_holds(&replayed(&program, "wsm5_call1_rank12_i1to37_j1to4.nc"), &answer, .., is_answer);
    }
    with_the_hosts_constants_and_conserving::<f32>();
    with_the_hosts_constants_and_conserving::<f64>();
}
