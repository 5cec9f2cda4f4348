//! `wsm5 compare`.

use serde_json::{Value, json};

use crate::model::Model;
use crate::sandbox::Sandbox;

fn field(report: &Value, name: &str) -> Value {
    report["fields"].as_array().unwrap().iter().find(|field| field["field"] == name).unwrap().clone()
}

/// A sandbox with WRF's answer to `thin3` as `in.nc`, and a changed copy as `changed.nc`.
fn with_change(change: impl FnOnce(&mut Model)) -> Sandbox {
    let answer = Model::data("thin3.wrf4").without(&["steady"]);
    let sandbox = Sandbox::with(&answer);
    sandbox.save("changed.nc", &answer.edit(change));
    sandbox
}

#[test]
fn a_difference_is_measured_and_placed() {
    let sandbox = with_change(|model| model["th"][[1, 2, 7]] += 0.5);
    sandbox.exits(1, "compare changed.nc in.nc").says(&["5.00e-1", "(7, 2, 1)", "FAIL: 37 of 38"]);
    let report = sandbox.exits(1, "compare changed.nc in.nc --json").json();
    let th = field(&report, "th");
    assert_eq!(
        [&th["at"], &th["pass"], &th["equal_bits"]],
        [&json!({"i": 7, "k": 2, "j": 1}), &json!(false), &json!(false)]
    );
    approx::assert_relative_eq!(th["rms"].as_f64().unwrap(), 0.5 / 114f64.sqrt(), max_relative = 1e-9);
    assert_eq!([&field(&report, "qr")["pass"], &field(&report, "qr")["equal_bits"]], [true, true]);
}

#[test]
fn each_tolerance_is_that_of_the_pass_rule() {
    let x = Model::data("thin3.wrf4");
    let i = (0..19).find(|&i| x["rainncv"][[0, i]] > 1e-4 && x["qr"][[0, 0, i]] > 0.0).unwrap();
    let water: f64 = ["q", "qc", "qi", "qr", "qs"].iter().map(|name| x[name][[0, 2, i]].abs()).sum();
    let most_rain = (0..3).map(|k| x["qr"][[0, k, i]]).fold(0.0, f64::max);
    for (name, at, tolerance) in [
        ("th", &[0, 2, i][..], 4e-6 * x["th"][[0, 2, i]]),
        ("q", &[0, 2, i], 1e-9 + 3e-5 * water),
        ("qr", &[0, 2, i], 1e-9 + 3e-5 * water + 2e-4 * most_rain),
        ("rain", &[0, i], 1e-6 + 2e-4 * x["rainncv"][[0, i]] + 3e-7 * x["rain"][[0, i]]),
        ("sr", &[0, i], 1e-3),
    ] {
        for (share, status) in [(0.99, 0), (1.01, 1)] {
            with_change(|model| model[name][at] += share * tolerance).exits(status, "compare changed.nc in.nc");
        }
    }
}

#[test]
fn exact_asks_for_equal_bits() {
    let sandbox = with_change(|model| model["re_ice"][[0, 0, 0]] *= 1.0 + f64::EPSILON);
    sandbox.exits(0, "compare changed.nc in.nc").says(&["not judged", "the bits differ"]);
    sandbox.exits(1, "compare changed.nc in.nc --exact");
    sandbox.exits(0, "compare in.nc in.nc --exact").says(&["the bits are equal"]);
}

#[test]
fn nan_never_passes_even_against_itself() {
    for name in ["qc", "refl_10cm"] {
        let sandbox = with_change(|model| model[name][[0, 0, 0]] = f64::NAN);
        for files in ["changed.nc in.nc", "in.nc changed.nc", "changed.nc changed.nc", "changed.nc changed.nc --exact"]
        {
            assert_eq!(field(&sandbox.exits(1, &format!("compare {files} --json")).json(), name)["pass"], false);
        }
    }
}

#[test]
fn a_wrf_file_compares_as_the_inputs_that_it_gives() {
    let sandbox = Sandbox::with(&Model::wrfout());
    sandbox.run("in.nc --steps 0 --time 1");
    sandbox.exits(0, "compare out.nc in.nc --time 1 --exact").says(&["Only in out.nc: rainncv"]);
    sandbox.exits(1, "compare out.nc in.nc --time 0");
    sandbox.save("other.nc", &Model::data("thin2"));
    sandbox.exits(2, "compare out.nc other.nc").says(&["mismatched shapes", "out.nc", "other.nc"]);
}

#[test]
fn differences_in_a_window_are_placed_in_its_input() {
    let sandbox = Sandbox::with(&Model::small_case());
    let mut changed = sandbox.run("in.nc --window 2:4,1:3");
    changed["th"][[1, 9, 2]] += 1.0;
    sandbox.save("changed.nc", &changed);
    sandbox.exits(1, "compare changed.nc out.nc").says(&["(4, 9, 2)"]);
    sandbox.run("in.nc --window 1:3,1:3");
    sandbox.exits(1, "compare changed.nc out.nc").says(&["warning", "starts at (i, j) = (2, 1)"]);
}

#[test]
fn runs_with_other_settings_are_explained() {
    let sandbox = Sandbox::with(&Model::small_case());
    sandbox.exits(0, "run in.nc -o long.nc --steps 2 --dt 30");
    sandbox.run("in.nc --steps 5");
    let reply =
        sandbox.exits(1, "compare long.nc out.nc").says(&["2 steps of 30 s", "5 steps of 12 s", "only for rounding"]);
    assert!(!reply.err.contains("durations"));
    sandbox.run("in.nc --steps 2");
    sandbox.exits(1, "compare long.nc out.nc").says(&["different durations: long.nc 60 s, out.nc 24 s"]);
    sandbox.exits(0, "run out.nc --steps 3 -o continued.nc");
    let reply = sandbox.exits(1, "compare long.nc continued.nc").says(&["after 24 s of earlier runs"]);
    assert!(!reply.err.contains("durations"));
    assert_eq!(sandbox.exits(1, "compare long.nc continued.nc --json").json()["duration_b"], 60.0);
}
