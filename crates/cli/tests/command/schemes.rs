//! Choosing the scheme and its parameters.

use wsm5::ndarray::{ArrayD, IxDyn};

use crate::files::project;
use crate::model::{F64, Model, largest};
use crate::sandbox::Sandbox;

/// A WRF file with half of the snow as graupel.
fn with_graupel() -> Model {
    Model::wrfout().with_attribute("MP_PHYSICS", 6).edit(|model| {
        model["QSNOW"] *= 0.5;
        for (from, to) in [("QSNOW", "QGRAUP"), ("RAINNC", "GRAUPELNC")] {
            model.variables.insert(to.into(), model.variables[from].clone());
        }
    })
}

#[test]
fn a_file_of_wsm6_is_run_with_it_unless_a_flag_says_otherwise() {
    let sandbox = Sandbox::with(&with_graupel());
    sandbox.exits(0, "run in.nc -o six.nc --steps 0").says(&["MP_PHYSICS = 6, so the scheme is WSM6"]);
    let six = sandbox.load("six.nc");
    assert_eq!([&six["qg"], &six["graupel"]], [&six["qs"], &six["rain"]]);
    sandbox.exits(0, "compare six.nc in.nc --exact").says(&["| qg "]);
    sandbox.exits(0, "run six.nc -o out.nc").says(&["has qg, so the scheme is WSM6"]);

    for flag in ["--scheme wsm5", "--edition wrf3.0"] {
        sandbox
            .exits(0, &format!("run in.nc -o out.nc {flag}"))
            .says(&["WSM6 (MP_PHYSICS = 6), not WSM5", "added QGRAUP to the snow"]);
        assert!(!sandbox.load("out.nc").variables.contains_key("qg"));
        sandbox.exits(0, &format!("run six.nc -o out.nc {flag}")).says(&["added qg to the snow"]);
    }
    sandbox.exits(2, "run in.nc -o out.nc --scheme wsm6 --edition wrf3.0").says(&["wrf3.0 is an edition of wsm5"]);
}

#[test]
fn wsm6_starts_from_no_graupel_in_a_file_without() {
    let sandbox = Sandbox::with(&Model::small_case());
    sandbox.exits(0, "run in.nc -o out.nc --scheme WSM6").says(&["took the missing qg as zero"]);
    let zeros = Model::small_case().edit(|model| model.add("qg", &["j", "k", "i"], &model["qs"] * 0.0, F64));
    let got = sandbox.load("out.nc");
    got.assert_same_answers(&Sandbox::with(&zeros).run("in.nc"), "zeros");
    assert!(largest(&got["qg"]) > 0.0);
}

#[test]
fn set_gives_wrfs_answers_with_those_numbers_edited() {
    let (sandbox, answers) = (Sandbox::with(&Model::data("sweep")), Model::data("sweep.tuned"));
    let netcdf::AttributeValue::Str(parameters) = &answers.attributes["parameters"] else { panic!("not text") };
    let (first, rest) = parameters.split_once(',').unwrap();
    sandbox.save("tuned.nc", &answers);
    sandbox.run(&format!("in.nc --set {first} --set {rest}"));
    sandbox.exits(0, "compare out.nc tuned.nc");
    sandbox.run("in.nc");
    sandbox.exits(1, "compare out.nc tuned.nc");
}

#[test]
fn a_file_keeps_its_parameters_until_they_are_set_back() {
    let sandbox = Sandbox::with(&Model::small_case());
    sandbox.exits(0, "run in.nc -o first.nc --set xncr=1e8,n0r=2e7,peaut=0.55").says(&["xncr=1e8,n0r=2e7"]);
    let first = sandbox.load("first.nc").attributes;
    assert_eq!(first["parameters"], "xncr=1e8,n0r=2e7".into());
    sandbox.run("first.nc").assert_same_answers(&sandbox.run("in.nc --steps 2 --set n0r=2e7,xncr=1e8"), "continued");
    assert_eq!(sandbox.run("first.nc --set xncr=3e8").attributes["parameters"], "n0r=2e7".into());
    let plain = sandbox.run("first.nc --set xncr=3e8,n0r=8e6").attributes;
    assert!(!plain.contains_key("parameters"));
}

#[test]
fn a_member_of_an_ensemble_has_its_own_parameters() {
    let ensemble = Model::small_case().with_attribute("ensemble", "xncr");
    let member = ensemble.clone().edit(|model| model.add("xncr", &[], ArrayD::from_elem(IxDyn(&[]), 1e8), F64));
    assert_eq!(Sandbox::with(&member).run("in.nc").attributes["parameters"], "xncr=1e8".into());
    Sandbox::with(&ensemble).exits(2, "run in.nc -o out.nc").says(&["ensemble over xncr"]);
}

#[test]
fn a_parameter_that_cannot_act_is_named() {
    let sandbox = Sandbox::with(&Model::small_case());
    sandbox.exits(0, "run in.nc -o out.nc --set n0g=4e6,hail_opt=1").says(&[
        "warning",
        "n0g, which WSM5",
        "hail_opt, which",
    ]);
    assert!(!sandbox.load("out.nc").attributes.contains_key("parameters"));
    sandbox.exits(2, "run in.nc -o out.nc --set ncr=1e8").says(&["\"ncr\""]);
    sandbox.exits(2, "run in.nc -o out.nc --set xncr=300").says(&["xncr = 300 is outside"]);
    sandbox.save("in.nc", &Model::small_case().with_attribute("parameters", "r0=1"));
    sandbox.exits(2, "run in.nc -o out.nc").says(&["in.nc", "r0 = 1 is outside"]);
}

#[test]
fn the_help_lists_every_parameter() {
    let names: Vec<_> = wsm5::Parameter::all().map(wsm5::Parameter::name).collect();
    Sandbox::new().exits(0, "run --help").says(&names).says(&["1e7 to 3e9"]);
}

#[test]
fn hail_and_tuned_results_beside_a_case_are_checked() {
    let sandbox = Sandbox::new();
    let files = ["data/harsh6.nc", "data/sweep.nc"].map(|name| project(name).into_os_string());
    let report =
        sandbox.call(["validate".into(), "--json".into(), "--precision=f64".into()].into_iter().chain(files)).json();
    let cases = report["cases"].as_array().unwrap();
    assert_eq!(
        cases.iter().map(|case| &case["variant"]).collect::<Vec<_>>(),
        ["wsm6", "hail", "wrf3.0", "wrf4", "tuned"]
    );
    assert!(cases.iter().all(|case| case["tight_rule"]["pass"] == true) && report["pass"] == true);
}

#[test]
fn each_of_wsm6s_own_results_is_judged() {
    let sandbox = Sandbox::with(&Model::data("thin6"));
    // This case's evapprod is only a hundred times its tolerance.
    for (name, factor) in
        [("qg", 1.002), ("graupel", 1.002), ("graupelncv", 1.002), ("rainprod", 1.002), ("evapprod", 1.05)]
    {
        sandbox.save("in.wsm6.nc", &Model::data("thin6.wsm6").edit(|model| model[name] *= factor));
        let report = sandbox.exits(1, "validate in.nc --precision f32 --json").json();
        let fields = report["cases"][0]["rule"]["fields"].as_array().unwrap();
        let failed: Vec<_> =
            fields.iter().filter(|field| field["pass"] == false).map(|field| &field["field"]).collect();
        assert_eq!(failed, [name]);
    }
}

#[test]
fn another_library_is_asked_for_wsm6_by_its_own_symbol() {
    let sandbox = Sandbox::new();
    sandbox.build_replaying_peer(&Model::data("thin6.wsm6"));
    sandbox.exits(0, "validate --case thin6 --against peer.so").says(&["38 of 38"]);
    assert_eq!(sandbox.exits(0, "bench --case thin6 --size 19x2 --against peer.so --backend cpu").err, "");
    sandbox.exits(2, "validate --case thin3 --against peer.so").says(&["does not export wsm5_host_"]);
}
