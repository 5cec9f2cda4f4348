//! `wsm5 bench`. No test here depends on how long anything takes.

use crate::model::Model;
use crate::sandbox::Sandbox;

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

#[test]
fn radii_and_rates_are_timed_beside_a_call_without_them() {
    let sandbox = Sandbox::new();
    let line = "bench --case thin3 --size 19x2 --backend cpu --threads 1";
    let case = &sandbox.exits(0, &format!("{line} --radii --rates=praut,PCOND --json")).json()["cases"][0];
    let rows = &case["rows"];
    assert_eq!([0, 1, 2].map(|row| rows[row]["kind"].as_str().unwrap()), ["cpu", "cpu_floor", "cpu_plain"]);
    assert_eq!(rows[1]["label"], "floor: only reading 10 fields and writing 3");
    assert_eq!(case["rates"], serde_json::json!(["praut", "pcond"]));
    let figure = |row: usize, name: &str| rows[row][name].as_f64().unwrap();
    approx::assert_relative_eq!(
        figure(0, "over_plain"),
        figure(0, "median_ms") / figure(2, "median_ms"),
        max_relative = 1e-9
    );

    sandbox.exits(0, &format!("{line} --radii --reflectivity")).says(&["without radii and reflectivity"]);

    sandbox.build_peer("return 0;");
    let all = wsm5::Rate::of(wsm5::Scheme::Wsm5).count();
    sandbox.exits(0, &format!("{line} --rates --against peer.so")).says(&[&format!("peer.so, without {all} rates")]);
    sandbox.exits(2, &format!("{line} --rates=pgaut")).says(&["wsm5 has no rate pgaut"]);
}

#[test]
fn a_share_of_the_rows_is_cleared() {
    let sandbox = Sandbox::with(&Model::small_case().edit(|model| model["qr"].fill(1e-4)));
    sandbox.build_peer("int clear = 0; for (int j = 0; j < 10; j++) clear += qr[j * 40 * 6] == 0; return clear != 7;");
    sandbox.exits(0, "bench in.nc --size 6x10 --clear=0.7 --against peer.so --backend cpu").says(&["(70 % clear)"]);
    sandbox.exits(2, "bench --clear=70").says(&["from 0 to 1"]);
}
