//! The drop-in modules for MMM-physics, under a driver that calls them as the wrappers of MPAS and WRF do.

use std::fs;

use wsm5::{Edition, Field, Fields, Float, Scheme};

use crate::cases::{Case, Reference, assert_wrote, combined, values_in};
use crate::common::{cases, cpu};
use crate::program::{Program, fortran, outcome};

fn build<T: Float>() -> Program {
    let sources = [
        "tests/c_abi/programs/mpas_stand_ins.F90",
        "fortran/wsm5.f90",
        "fortran/mp_wsm6.F90",
        "fortran/mp_wsm6_effectRad.F90",
        "tests/c_abi/programs/mmm_physics_driver.f90",
    ];
    let precision = if T::NAME == "f32" { "-DSINGLE_PRECISION" } else { "" };
    Program::build(&format!("{} -fopenmp {precision}", fortran("f2008")), &sources, "libwsm5.a")
}

/// Writes the input, and gives the case as the modules see it.
fn provide<T: Float>(program: &Program, case: &Case<T>) -> Case<T> {
    let case = case.clone().with_temperature().with_rounded_constants().with_diagnostics();
    fs::write(program.directory.join("input.bin"), case.bytes(usize::MAX)).unwrap();
    case
}

/// Runs a case with every optional argument, and gives what the driver wrote, with θ put back.
fn run<T: Float>(program: &Program, case: &Case<T>, hail_opt: bool) -> Fields<T> {
    let mut fields = provide(program, case).fields;
    let run = program.run(&format!("WSM5_LOG=quiet ./program {} T", u8::from(hail_opt)));
    assert_eq!((&*run.stdout, &*run.stderr), ("", ""));
    let mut values = values_in(&program.directory.join("output.bin"));
    fields.fields.values_mut().flatten().for_each(|value| *value = values.next().unwrap());
    *fields.insert(Field::Th) = combined(&fields[Field::T], &case.fields[Field::Pii], |t, pii| t / pii);
    fields
}

fn meets_the_reference_cases<T: Float>() {
    let program = build::<T>();
    let graupel = cases(Scheme::Wsm6).iter().map(|&name| (name, "wsm6"));
    for (name, variant) in graupel.chain([("harsh6", "hail"), ("mixed6", "hail")]) {
        let reference = Reference::new(name, variant);
        reference.assert_met_by(&run::<T>(&program, &Case::named(name), variant == "hail"));
        reference.assert_diagnosed_by(&run::<T>(&program, &reference.at_rest(), variant == "hail"));
    }
}

#[test]
fn single_precision_meets_the_reference_cases() {
    meets_the_reference_cases::<f32>();
}

#[test]
fn double_precision_meets_the_reference_cases() {
    meets_the_reference_cases::<f64>();
}

#[test]
fn absent_optionals_change_nothing_else_and_each_failure_stops_the_run() {
    let (program, mut case) = (build::<f32>(), Case::<f32>::named("harsh6"));
    let output = program.directory.join("output.bin");
    let input = provide(&program, &case);
    let mut options = cpu(Edition::Wrf4);
    options.parameters = "hail_opt=1,xncr=1e8".parse().unwrap();
    let mut wanted = input.stepped(options, 1);
    for field in Field::of(Scheme::Wsm6).filter(|&field| field.is_optional() && field != Field::Refl10cm) {
        wanted[field].assign(&input.fields[field]);
    }
    program.run("WSM5_PARAMETERS=xncr=1e8 ./program 1 F");
    assert_wrote(&output, &wanted);

    case.fields[Field::Delz][[1, 2, 30]] = 0.0;
    provide(&program, &case);
    let error = "1 bad column; first: delz = 0.0 at (i, k, j) = (31, 3, 1)";
    for (settings, cause) in [
        ("", error),
        ("WSM5_PARAMETERS=xnrc=1e8", "xnrc"),
        ("WSM5_PARAMETERS=xnrc=1e8 WSM5_ON_ERROR=warn", "xnrc"),
        ("WSM5_BACKEND=gpu CUDA_VISIBLE_DEVICES=", "GPU"),
    ] {
        let run = outcome(&mut program.command(&format!("{settings} ./program 0 F")));
        let names_the_cause = |line: &str| line.starts_with("wsm5: error: ") && line.contains(cause);
        assert!(run.status == Some(1) && run.stderr.lines().any(names_the_cause), "{run:?}");
    }
    let run = program.run("WSM5_ON_ERROR=warn ./program 0 F");
    assert!(run.stderr.contains(&format!("warning: {error}")), "{run:?}");
}

#[test]
fn the_radii_keep_within_the_hosts_own_bounds() {
    let (program, mut case) = (build::<f64>(), Case::<f64>::named("wild6"));
    let bounds = [(Field::ReCloud, 4e-6, 9e-6), (Field::ReIce, 1e-6, 150e-6), (Field::ReSnow, 30e-6, 1100e-6)];
    for (field, background, most) in bounds {
        *case.constants.get_mut(&format!("{}_background", field.name())).unwrap() = background;
        *case.constants.get_mut(&format!("{}_max", field.name())).unwrap() = most;
    }
    let fields = run(&program, &Case { dt: 0.0, ..case }, false);
    for (field, background, most) in bounds {
        let range = fields[field].fold((f64::MAX, 0.0), |(low, high), &radius| (radius.min(low), radius.max(high)));
        assert_eq!(range, (background, most), "{}", field.name());
    }
}
