//! Each variable reaches the original symbols.

use wsm5::{Edition, Field, Scheme, Simd, VERSION};

use crate::cases::Case;
use crate::common::cpu;
use crate::program::Program;

pub const SUCCESS: &str = "0 failures, expected bits\n";

/// `model.c`, with what three steps should give by default.
pub fn model() -> Program {
    let program = Program::c("tests/c_abi/programs/model.c");
    program.provide(&Case::named("sweep"), cpu(Edition::Wrf30), 3);
    program
}

#[test]
fn the_edition_is_wrf30_unless_the_settings_choose_another() {
    let program = model();
    assert_eq!(program.run("./program 3 1").stdout, SUCCESS);
    let mut options = cpu(Edition::Wrf4);
    for (conserve, settings) in [(false, "WSM5_EDITION=WRF4"), (true, "WSM5_EDITION=wrf4 WSM5_CONSERVE=1")] {
        options.conserve = conserve;
        let previous = program.run(&format!("{settings} ./program 3 1")).stdout;
        assert_eq!(previous, "0 failures, other bits\n", "{settings} made no difference");
        program.provide(&Case::named("sweep"), options, 3);
        assert_eq!(program.run(&format!("{settings} ./program 3 9")).stdout, SUCCESS);
    }
}

#[test]
fn the_log_is_one_line_or_none_or_ends_with_totals() {
    let program = model();
    let log = |settings| program.run(&format!("WSM5_BACKEND=cpu {settings} ./program 3 2")).stderr;
    let start = format!("wsm5: version {VERSION}, edition wrf3.0");
    assert_eq!(log(""), format!("{start}, {}, 1 thread\n", Simd::best()));
    assert_eq!(log("WSM5_SIMD=Scalar WSM5_THREADS=2"), format!("{start}, scalar, 2 threads\n"));
    assert_eq!(log("WSM5_LOG=quiet"), "");

    let cells = 3 * Case::<f32>::named("sweep").fields[Field::Q].len();
    let timed = log("WSM5_LOG=timing");
    let totals = timed.strip_prefix(&log("")).unwrap();
    assert!(totals.starts_with(&format!("wsm5: timing: 6 calls (0 on the GPU, 0 failed), {cells} cells, ")), "{timed}");
    assert_eq!(totals.lines().count(), 1);
}

#[test]
fn wsm6_has_one_edition_and_either_scheme_takes_the_parameters_that_it_has() {
    for (scheme, shown) in [(Scheme::Wsm5, "xncr=1e8,scale_prevp=0"), (Scheme::Wsm6, "xncr=1e8,qs0=1e-4,scale_prevp=0")]
    {
        let program = Program::c_for(scheme, "tests/c_abi/programs/model.c");
        let mut options = cpu(Edition::Wrf30);
        options.parameters = shown.parse().unwrap();
        program.provide(&Case::of(scheme, "sweep"), options, 3);
        let run =
            program.run("WSM5_PARAMETERS=scale_prevp=0,qs0=1e-4,XNCR=1d8,n0r=8e6 WSM5_EDITION=wrf3.0 ./program 3 2");
        assert!(run.stdout == SUCCESS && run.stderr.ends_with(&format!("1 thread, parameters {shown}\n")), "{run:?}");
        assert!(!run.stderr.contains("warning") && run.stderr.contains("scheme wsm6") == (scheme == Scheme::Wsm6));
        assert_eq!(program.run("./program 3 2").stdout, "0 failures, other bits\n");
    }
}

#[test]
fn a_variable_that_only_looks_like_ours_is_a_warning() {
    let run = model().run("WSM5_LOG=quiet WSM5_THREAD=2 WSM6_PARAMETERS=n0g=1e5 wsm5_simd=scalar WSM5=1 ./program 3 1");
    let warning = |name| format!("wsm5: warning: the variable {name} is unknown, and is ignored\n");
    assert_eq!(
        (&*run.stdout, run.stderr),
        (SUCCESS, ["WSM5_THREAD", "WSM6_PARAMETERS", "wsm5_simd"].map(warning).concat())
    );
}
