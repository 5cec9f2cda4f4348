//! Fortran callers: of the original symbols, and of the module `wsm5`.

use std::fs;

use wsm5::{Edition, Fields, Float, Parameter, Rate, Scheme, VERSION};

use crate::cases::{Case, Reference, assert_wrote};
use crate::common::{cases, cpu, editions};
use crate::program::{Program, fortran, reals};

#[test]
fn the_original_symbols_give_wrfs_answer_inside_halos_of_nan() {
    for (scheme, editions) in editions() {
        let compiler = format!("{} -D{}", fortran("f2008"), scheme.name().to_uppercase());
        let program = Program::build(&compiler, &["tests/c_abi/programs/halos.F90"], "libwsm5.a");
        for (name, &edition) in
            cases(scheme).iter().flat_map(|name| editions.iter().map(move |edition| (name, edition)))
        {
            let answer = program.provide(&Case::named(name), cpu(edition), 1);
            for threads in [1, 2] {
                program.run(&format!("WSM5_EDITION={edition} WSM5_THREADS={threads} ./program"));
                assert_wrote(&program.directory.join("output.bin"), &answer);
            }
            Reference::new(name, if scheme == Scheme::Wsm5 { edition.name() } else { "wsm6" }).assert_met_by(&answer);
        }
    }
}

/// Runs `module.f90` with default reals of type `T`. It captures its first call.
pub fn run_module<T: Float>() -> (Program, Fields<T>) {
    let flags = reals::<T>();
    let sources = ["fortran/wsm5.f90", "tests/c_abi/programs/module.f90"];
    let program = Program::build(&format!("{} {flags}", fortran("f2008")), &sources, "libwsm5.so.0");
    program.provide(&Case::named("harsh"), cpu(Edition::Wrf4), 0);

    let mut case = Case::<T>::named("harsh").with_diagnostics();
    case.constants.named().for_each(|(name, value)| *case.constants.get_mut(name).unwrap() = 1.001 * value);
    let constants: Vec<_> = case.constants.named().flat_map(|(_, value)| value.to_ne_bytes()).collect();
    fs::write(program.directory.join("constants.bin"), constants).unwrap();

    let run = program.run("WSM5_ON_ERROR=warn WSM5_LOG=timing WSM5_CAPTURE=1 WSM5_PARAMETERS=n0r=2e7 ./program");
    let lines = [
        "the option edition is 9; use ".into(),
        format!(
            "host: wsm5: version {VERSION}, edition wrf4 (conserving), scalar, 2 threads, parameters xncr=1e8,n0r=2e7"
        ),
        "host: wsm5: warning: 1 bad column; first: den = -1.0 at (i, k, j) = (2, 3, 1)".into(),
        "host: wsm5: warning: this needs the GPU".into(),
        "host: wsm5: warning: this needs the GPU".into(),
        format!("version {VERSION}, stops: F"),
        "host: wsm5: timing: 2 calls (0 on the GPU, 1 failed)".into(),
    ];
    assert_eq!((run.stdout.lines().count(), &*run.stderr), (lines.len(), ""), "{run:?}");
    assert!(run.stdout.lines().zip(lines).all(|(line, start)| line.starts_with(&start)), "{run:?}");

    for rate in [Rate::CloudToRain, Rate::SnowFlux, Rate::LatentHeating] {
        case.fields.request(rate);
    }
    let mut vary = |name, value: fn(usize, usize) -> f64| {
        let array = case.fields.vary(Parameter::named(name).unwrap(), T::default());
        array.indexed_iter_mut().for_each(|((j, _, i), element)| *element = T::from_f64(value(j + 1, i + 1)));
    };
    vary("xncr", |_, i| f64::from(1 << (24 + i % 7)));
    vary("scale_prevp", |j, _| j as f64 / 4.0);
    let mut options = cpu(Edition::Wrf4);
    (options.conserve, options.parameters) = (true, "xncr=1e8,n0r=2e7".parse().unwrap());
    let answer = case.stepped(options, 1);
    assert_wrote(&program.directory.join("output.bin"), &answer);
    (program, answer)
}

#[test]
fn the_module_passes_every_option_and_output_in_both_precisions() {
    run_module::<f32>();
    run_module::<f64>();
}
