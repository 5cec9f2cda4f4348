//! Each variable reaches the original symbols.

use wsm5::{Edition, Simd, VERSION};

use crate::common::{case, cpu};
use crate::program::Program;

pub const SUCCESS: &str = "0 failures, expected bits\n";

/// `model.c`, with what three steps should give by default.
pub fn model() -> Program {
    let program = Program::c("tests/c_abi/programs/model.c");
    program.provide(&case("sweep"), cpu(Edition::Wrf30), 3);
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
        program.provide(&case("sweep"), options, 3);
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

    let cells = 3 * case::<f32>("sweep").0.th.len();
    let timed = log("WSM5_LOG=timing");
    let totals = timed.strip_prefix(&log("")).unwrap();
    assert!(totals.starts_with(&format!("wsm5: timing: 6 calls (0 on the GPU, 0 failed), {cells} cells, ")), "{timed}");
    assert_eq!(totals.lines().count(), 1);
}
