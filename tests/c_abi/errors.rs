//! Bad arguments and bad values, under `stop` and `warn`.

use wsm5::{Edition, Scheme, Simd};

use crate::cases::Case;
use crate::common::cpu;
use crate::program::{Program, outcome};
use crate::settings::{SUCCESS, model};

const REPORT: &str = "1 bad column; first: qr = NaN at (i, k, j) = (-2, 3, 11)";

#[test]
fn bad_arguments_change_nothing_and_bad_values_only_their_column() {
    for &scheme in Scheme::ALL {
        let program = Program::c_for(scheme, "tests/c_abi/programs/arguments.c");
        program.provide(&Case::of(scheme, "sweep"), cpu(Edition::Wrf4), 1);
        for simd in Simd::ALL.iter().filter(|simd| simd.is_available()) {
            program.run(&format!("WSM5_EDITION=wrf4 WSM5_SIMD={simd} WSM5_ON_ERROR=warn WSM5_CAPTURE=1 ./program"));
        }
    }
}

#[test]
fn by_default_an_error_ends_the_process() {
    let program = model();
    for settings in ["", "WSM5_ON_ERROR=stop WSM5_LOG=quiet"] {
        let run = outcome(&mut program.command(&format!("{settings} ./program 3 2 poisoned")));
        assert_eq!((run.status, &*run.stdout), (Some(2), ""));
        assert!(run.stderr.lines().last().unwrap().starts_with(&format!("wsm5: error: {REPORT}")), "{run:?}");
    }
}

#[test]
fn under_warn_every_error_is_returned_and_the_first_few_are_printed() {
    let run = model().run("WSM5_ON_ERROR=warn WSM5_LOG=quiet ./program 20 2 poisoned");
    assert!(run.stdout.starts_with("20 failures"), "{run:?}");
    assert_eq!((run.stderr.lines().count(), run.stderr.matches(REPORT).count()), (5, 5), "{run:?}");
    assert!(run.stderr.ends_with("(further errors are not shown)\n"));
}

#[test]
fn a_bad_setting_is_an_error_in_every_call() {
    let program = model();
    let run = outcome(&mut program.command("WSM5_BACKEND=tpu ./program 1 1"));
    assert_eq!(run.status, Some(1));
    assert_eq!(run.stderr, "wsm5: error: WSM5_BACKEND: unknown back end \"tpu\"; use one of auto, cpu, gpu\n");
    let run = outcome(&mut program.command("WSM5_PARAMETERS=xncr=300 ./program 1 1"));
    assert!(
        run.status == Some(1) && run.stderr.contains("WSM5_PARAMETERS: the parameter xncr = 300 is outside"),
        "{run:?}"
    );
    assert_eq!(outcome(&mut program.command("WSM5_ON_ERROR=ignore ./program 1 1")).status, Some(1));
    assert_eq!(program.run("WSM5_ON_ERROR=warn WSM5_THREADS=0 ./program 2 1").stdout, "3 failures, other bits\n");
}

#[test]
fn a_missing_gpu_is_an_error_only_if_it_was_asked_for() {
    let program = model();
    let run = outcome(&mut program.command("CUDA_VISIBLE_DEVICES= WSM5_BACKEND=gpu ./program 1 1"));
    assert!(run.status == Some(3) && run.stderr.starts_with("wsm5: error: GPU: "), "{run:?}");

    program.provide(&Case::named("storm").tiled(200, 200), cpu(Edition::Wrf30), 3);
    let run = program.run("CUDA_VISIBLE_DEVICES= WSM5_LOG=quiet ./program 3 1");
    assert!(run.stdout == SUCCESS && run.stderr.lines().count() <= 1, "{run:?}");
}
