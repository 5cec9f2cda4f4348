//! `wsm5 validate` and `wsm5 info`.

use std::io::Write;

use crate::files::project;
use crate::model::Model;
use crate::sandbox::Sandbox;

/// A sandbox with a case as `in.nc`, and WRF 4's answer beside it, changed.
fn with_expected(case: &str, change: impl FnOnce(&mut Model)) -> Sandbox {
    let sandbox = Sandbox::with(&Model::data(case));
    sandbox.save("in.wrf4.nc", &Model::data(&format!("{case}.wrf4")).edit(change));
    sandbox
}

#[test]
fn the_built_in_cases_pass_with_the_stored_checksums() {
    let report = Sandbox::new().exits(0, "validate --json").json();
    let cases = report["cases"].as_array().unwrap();
    let count = |pointer| cases.iter().filter(|case| case.pointer(pointer).is_some_and(|value| value == true)).count();
    let checks = ["/rule/pass", "/tight_rule/pass", "/diagnostics_pass", "/equal_bits", "/checksum_as_stored"];
    assert_eq!(checks.map(count), [50, 21, 28, 52, 52]);
    let columns = report["kid_cases"].as_array().unwrap();
    assert_eq!(columns.iter().filter(|column| column["pass"] == true).count(), 12);
}

#[test]
fn kids_cases_are_checked_where_its_answers_hold() {
    let sandbox = Sandbox::new();
    sandbox.exits(0, "validate --case warm1 --precision f32").says(&["KiD's", "pass: 1 of 1"]);
    for flags in ["--edition wrf3.0", "--scheme wsm6", "--set xncr=1e8"] {
        sandbox.exits(2, &format!("validate --case warm1 {flags}")).says(&["no answers for warm1"]);
    }
}

#[test]
fn the_checksums_can_be_written_anew() {
    let sandbox = Sandbox::new();
    sandbox.exits(0, "validate --backend cpu --simd scalar --write-checksums sums");
    assert_eq!(sandbox.bytes("sums"), std::fs::read(project("data/checksums.txt")).unwrap());
}

#[test]
fn a_missing_gpu_is_said_aloud_and_fails_where_it_is_demanded() {
    let sandbox = Sandbox::new();
    if sandbox.exits(0, "validate --case thin2 --json").json()["gpu"]["checked"] == true {
        sandbox.exits(0, "validate --case thin2 --backend gpu").says(&["GPU: "]);
        sandbox.exits(0, "bench --case thin2 --backend gpu").says(&["kernels", "pinned"]);
        return;
    }
    assert!(std::env::var_os("REQUIRE_GPU").is_none(), "REQUIRE_GPU is set, but the GPU does not start");
    writeln!(std::io::stderr(), "SKIPPED: the command is not tested on a GPU").unwrap();
    sandbox.exits(0, "validate --case thin2").says(&["The GPU was NOT checked"]);
    for command in ["validate --case thin2", "bench --case thin2", "run -o out.nc"] {
        sandbox.exits(1, &format!("{command} --backend gpu")).says(&["GPU"]);
    }
    assert!(sandbox.listing().is_empty());
}

#[test]
fn a_case_is_checked_against_the_results_beside_it() {
    let sandbox = with_expected("thin3", |_| {});
    sandbox.exits(0, "validate in.nc").says(&["38 of 38", "NOT checked against WRF"]);
    sandbox.save("in.wrf3.0.nc", &Model::data("thin3.wrf4"));
    sandbox.exits(1, "validate in.nc").says(&["FAIL: 2 of 4 pass"]);
    sandbox.save("in.wrf3.0.nc", &Model::data("thin3.wrf3.0").without(&["sr", "qi"]));
    sandbox.exits(2, "validate in.nc").says(&["in.wrf3.0.nc", "qi, sr"]);
}

#[test]
fn each_part_of_the_rule_can_fail() {
    let statuses = |change: fn(&mut Model)| {
        let sandbox = with_expected("wild", change);
        ["f32", "f64"].map(|precision| sandbox.call(["validate", "in.nc", "--precision", precision]).status.unwrap())
    };
    // One column of the 148 is spared, but not by the tight rule; two are not.
    assert_eq!(statuses(|model| model["th"][[0, 0, 0]] += 1.0), [0, 1]);
    assert_eq!(statuses(|model| (0..2).for_each(|i| model["th"][[0, 0, i]] += 1.0)), [1, 1]);
    assert_eq!(statuses(|model| model["q"] += 1e-10), [0, 1]);
    assert_eq!(statuses(|model| model["refl_10cm"] += 1e-3), [0, 1]);
    assert_eq!(statuses(|model| model["re_snow"] *= 1.001), [1, 1]);
    // An unsteady column may hold anything but NaN, as long as the total of the rain is right.
    fn unsteady(model: &mut Model, name: &str, value: f64) {
        (model["steady"][[0, 0]], model[name][[0, 0]]) = (0.0, value);
    }
    assert_eq!(statuses(|model| unsteady(model, "rain", 1e3)), [0, 0]);
    assert_eq!(statuses(|model| unsteady(model, "rainncv", 1e3)), [1, 1]);
    assert_eq!(statuses(|model| unsteady(model, "rain", f64::NAN)), [1, 1]);
}

#[test]
fn another_library_can_give_the_expected_results() {
    let sandbox = Sandbox::new();
    sandbox.build_replaying_peer(&Model::data("thin3.wrf3.0"));
    sandbox.exits(0, "validate --case thin3 --against peer.so --edition wrf3.0").says(&["38 of 38"]);
    sandbox.exits(1, "validate --case thin3 --against peer.so").says(&["--edition"]);
    sandbox.build_peer("return 3;");
    sandbox.exits(1, "validate --case thin3 --against peer.so").says(&["peer.so: wsm5_host_ returned 3"]);
    sandbox.exits(2, "validate --against peer.c").says(&["peer.c: cannot be loaded"]);
}

#[test]
fn another_library_gets_its_arguments_in_wrfs_order() {
    let sandbox = Sandbox::new();
    let case = Model::data("thin3");
    let names = ["th", "pii", "q", "qc", "qi", "qr", "qs", "den", "p", "delz", "rain", "snow"];
    let sums = names.map(|name| {
        let (count, sum) = (case[name].len(), case[name].sum());
        format!("s = 0; for (int n = 0; n < {count}; n++) s += {name}[n]; if (s < {sum:e} * 0.999 || s > {sum:e} * 1.001) return 5;")
    });
    let bounds = "*ims == 1 && *ime == 19 && *jme == 2 && *kme == 3 && *ipe == 19 && *jpe == 2 && *kpe == 3";
    sandbox.build_peer(&format!("double s; {} return {bounds} && *delt == 90 ? 4 : 6;", sums.concat()));
    sandbox.exits(1, "validate --case thin3 --against peer.so").says(&["returned 4"]);
}

#[test]
fn info_names_the_version_and_the_processor() {
    Sandbox::new().exits(0, "info --threads 3").says(&[wsm5::VERSION, wsm5::Simd::best().name(), "GPU", "3 threads"]);
}
