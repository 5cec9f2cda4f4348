//! `wsm5 bench`. No test here depends on how long anything takes.

use crate::{model::Model, sandbox::Sandbox};

#[test]
fn the_figures_agree_with_each_other() {
    let sandbox = Sandbox::new();
    sandbox.build_replaying_peer(&Model::data("thin3.wrf4"));
    let reply = sandbox.exits(0, "bench --case thin3 --size 19x2 --against peer.so --backend cpu --threads 1 --json");
    assert_eq!(reply.err, "");
    let rows = &reply.json()["cases"][0]["rows"];
    assert_eq!([0, 1, 2].map(|row| rows[row]["kind"].as_str().unwrap()), ["against", "cpu", "cpu_floor"]);
    let figure = |row: usize, name: &str| rows[row][name].as_f64().unwrap();
    let median = figure(1, "median_ms");
    assert!(figure(1, "best_ms") <= median);
    approx::assert_relative_eq!(figure(1, "ns_per_cell"), median * 1e6 / 114.0, max_relative = 1e-9);
    approx::assert_relative_eq!(figure(1, "speed_up"), figure(0, "median_ms") / median, max_relative = 1e-9);
    approx::assert_relative_eq!(figure(1, "over_floor"), median / figure(2, "median_ms"), max_relative = 1e-9);

    let other_edition = "bench --case thin3 --size 19x2 --against peer.so --backend cpu --edition wrf3.0";
    sandbox.exits(0, other_edition).says(&["warning", "another edition", "speed-up"]);
}

#[test]
fn every_call_gets_the_input_afresh() {
    let sandbox = Sandbox::new();
    sandbox.build_peer("if (th[0] < 0 || qr[0] != 0 || *ipe != 7 || *jpe != 3) return 1; th[0] = -1; return 0;");
    sandbox
        .exits(0, "bench --case thin2,thin3 --clear --size 7x3 --against peer.so --backend cpu")
        .says(&["thin3 (clear)"]);
}

#[test]
fn a_file_is_timed_at_its_own_size_and_too_large_a_size_is_refused() {
    let sandbox = Sandbox::with(&Model::wrfout());
    sandbox
        .exits(0, "bench in.nc --precision f64 --repeats 1 --backend cpu")
        .says(&["6 × 5 columns of 40 levels", "f64"]);
    sandbox.exits(2, "bench --size 99999999999x99999999999").says(&["smaller --size"]);
}
