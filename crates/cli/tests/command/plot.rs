//! `wsm5 plot` and `run --plot`.

use crate::model::Model;
use crate::sandbox::Sandbox;

#[track_caller]
fn assert_shows(sandbox: &Sandbox, name: &str, texts: &[&str]) {
    let svg = String::from_utf8(sandbox.bytes(name)).unwrap();
    texts.iter().for_each(|text| assert!(svg.contains(text), "{name} lacks {text:?}"));
}

#[test]
fn a_domain_shows_the_section_through_its_wettest_column() {
    let sandbox = Sandbox::new();
    let run = sandbox.run("--steps 3 --window 10:30,12:28 --plot run.svg");
    let (at, _) = run["precipitation"].indexed_iter().max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
    let place = format!("most at i = {}, j = {}", at[1] + 10, at[0] + 12);
    assert_shows(&sandbox, "run.svg", &[&place, "mm", "dBZ", "g/kg", "(km)", "0 °C"]);
    sandbox.exits(0, "plot out.nc -o again.svg");
    assert!(sandbox.bytes("again.svg") == sandbox.bytes("run.svg"));
    sandbox.exits(0, "plot out.nc -o map.PNG");
    assert!(sandbox.bytes("map.PNG").starts_with(b"\x89PNG"));
}

#[test]
fn a_column_shows_its_species_and_their_leading_terms() {
    let sandbox = Sandbox::new();
    sandbox.run("--column 22,25 --steps 50 --plot column.svg");
    assert_shows(
        &sandbox,
        "column.svg",
        &["i = 22, j = 25", "time (min)", "Cloud ice", "psmlt: melting of snow", "mm of water"],
    );

    sandbox.run("--window 19:21,19:21 --steps 2 --history 1");
    sandbox.exits(0, "plot out.nc --column 1,2 -o picked.svg");
    assert_shows(&sandbox, "picked.svg", &["i = 20, j = 21", "Run with --rates"]);
}

#[test]
fn a_column_has_a_panel_for_each_species_that_occurs() {
    let sandbox = Sandbox::new();
    sandbox.run("--case deep2 --scheme wsm6 --set n0g=4e5 --dt 10 --duration 2400 --plot deep.svg");
    assert_shows(
        &sandbox,
        "deep.svg",
        &["In a prescribed updraft", "WSM6", "n0g=4e5", "Graupel: leading", "fall_qg: falling"],
    );
    sandbox.run("--case warm1 --dt 10 --plot warm.svg");
    let warm = String::from_utf8(sandbox.bytes("warm.svg")).unwrap();
    assert!(warm.contains("Rain: leading") && !warm.contains("Snow"));
}

#[test]
fn the_smallest_and_emptiest_runs_can_be_drawn() {
    let sandbox = Sandbox::with(
        &Model::wrfout().without(&["QCLOUD", "QICE", "QRAIN", "QSNOW"]).edit(|model| model["QVAPOR"].fill(0.0)),
    );
    for flags in [
        "in.nc",
        "in.nc --column 0,0",
        "--column 20,20 --steps 0",
        "--dt 0 --column 3,3",
        "--window 20,0:40",
        "--case tall",
        "--case thin2",
    ] {
        sandbox.run(&format!("{flags} --plot out.png"));
        assert!(sandbox.bytes("out.png").len() > 10_000, "{flags}");
    }
}

#[test]
fn a_files_name_is_escaped() {
    let sandbox = Sandbox::new();
    sandbox.save("<a&b>\u{1}.nc", &Model::small_case());
    sandbox.run("<a&b>\u{1}.nc --plot out.svg");
    assert_shows(&sandbox, "out.svg", &["&lt;a&amp;b&gt; .nc"]);
}

#[test]
fn what_cannot_be_drawn_is_refused_with_advice() {
    let sandbox = Sandbox::with(&Model::wrfout());
    sandbox.exits(2, "plot in.nc -o out.png").says(&["in.nc: is not the output of `wsm5 run`"]);
    let run = sandbox.run("in.nc");
    sandbox.exits(2, "plot out.nc -o out.png --column 1,1").says(&["--history"]);
    sandbox.exits(2, "plot out.nc -o out.png --column 6,1").says(&["out of range"]);
    sandbox.save("out.nc", &run.edit(|model| model["delz"].fill(f64::INFINITY)));
    sandbox.exits(2, "plot out.nc -o out.png").says(&["delz holds inf"]);
    assert_eq!(sandbox.listing(), ["in.nc", "out.nc"]);
}
