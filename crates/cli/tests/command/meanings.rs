//! Files whose numbers do not mean what they seem to. Each is read rightly, with a word to the user.

use wsm5::ndarray::{Axis, Zip, s};

use crate::model::{F32, F64, I16, Model, largest};
use crate::sandbox::{Reply, Sandbox, WSM5};

/// The inputs that a file gives, and what was said of it.
fn read(input: &Model) -> (Model, Reply) {
    let sandbox = Sandbox::with(input);
    let reply = sandbox.exits(0, "run in.nc -o out.nc --steps 0");
    (sandbox.load("out.nc"), reply)
}

#[test]
fn a_clean_file_gets_no_warning() {
    for model in [Model::wrfout().with_terrain().with_attribute("MP_PHYSICS", 4), Model::small_case()] {
        let said = read(&model).1.err;
        assert!(!said.contains("warning") && !said.contains("made with"), "{said}");
    }
}

#[test]
fn wsm3_keeps_ice_and_snow_in_the_arrays_of_cloud_and_rain() {
    let clean = read(&Model::wrfout()).0;
    let is_cold = (&clean["th"] * &clean["pii"]).mapv(|t| t < 273.15);
    let pairs = [("QCLOUD", "QICE", "qc", "qi"), ("QRAIN", "QSNOW", "qr", "qs")];
    let wsm3 = Model::wrfout().with_attribute("MP_PHYSICS", 3).edit(|model| {
        for (liquid, frozen, ..) in pairs {
            model[liquid] = &model[liquid] + &model[frozen];
        }
    });
    let (got, reply) = read(&wsm3.without(&["QICE", "QSNOW"]));
    assert!(!reply.says(&["WSM3 (MP_PHYSICS = 3), not WSM5", "QCLOUD as ice"]).err.contains("missing"));
    for (.., liquid, frozen) in pairs {
        let all = (&clean[liquid] + &clean[frozen]).mapv(|sum| f64::from(sum as f32));
        let part = |cold| Zip::from(&all).and(&is_cold).map_collect(|&q, &is| if is == cold { q } else { 0.0 });
        assert_eq!([&got[liquid], &got[frozen]], [&part(false), &part(true)]);
        assert!(largest(&got[liquid]) > 1e-5 && largest(&got[frozen]) > 1e-5);
    }
}

#[test]
fn another_scheme_is_named() {
    for (physics, name) in [(14, "WDM5 (MP_PHYSICS = 14), not WSM5"), (77, "another scheme (MP_PHYSICS = 77)")] {
        read(&Model::wrfout().with_attribute("MP_PHYSICS", physics)).1.says(&[name]);
    }
}

#[test]
fn thm_is_taken_where_t_disagrees() {
    let th = read(&Model::wrfout()).0["th"].clone();
    let assimilated = |by| Model::wrfout().edit(|model| model["THM"][[0, 30, 2, 1]] += by);
    let (got, reply) = read(&assimilated(0.5));
    reply.says(&["warning", "T and THM disagree by up to 0.500 K; took THM"]);
    assert!((largest(&(&got["th"] - &th)) - 0.5).abs() < 1e-3);
    assert_eq!(read(&assimilated(0.5).without(&["USE_THETA_M"])).0["th"], th);
    assert!(!read(&assimilated(0.008)).1.err.contains("warning"));
    assert!(!read(&Model::wrfout().without(&["USE_THETA_M"])).1.err.contains("warning"));

    let first_frame = Model::wrfout().edit(|model| model["T"].fill(0.0));
    let (got, reply) = read(&first_frame);
    reply.says(&["warning", "took THM"]);
    assert!(largest(&(&got["th"] - &th)) < 1e-4);
    Sandbox::with(&first_frame.without(&["USE_THETA_M"])).exits(2, "run in.nc -o out.nc").says(&["moist or dry"]);
}

#[test]
fn other_units_are_converted() {
    let wrf = [
        ("QRAIN", "g kg-1", 1e3, 0.0),
        ("QVAPOR", "g/kg", 1e3, 0.0),
        ("PB", "hPa", 0.01, 0.0),
        ("RAINNC", "m", 1e-3, 0.0),
    ];
    let case =
        [("qs", "g kg**-1", 1e3, 0.0), ("p", "mb", 0.01, 0.0), ("delz", "km", 1e-3, 0.0), ("th", "degC", 1.0, -273.15)];
    for (clean, changes) in [(Model::wrfout(), wrf), (Model::small_case(), case)] {
        let mut converted = clean.clone();
        for (name, units, factor, offset) in changes {
            converted[name] = &clean[name] * factor + offset;
            converted.variable(name).kind = F64;
            converted = converted.with_attribute_of(name, "units", units);
        }
        let sandbox = Sandbox::with(&clean);
        sandbox.save("other.nc", &converted);
        sandbox.exits(0, "compare other.nc in.nc");
        sandbox.run("other.nc").assert_same_answers(&sandbox.run("in.nc"), "units");
    }
}

#[test]
fn full_buckets_count_as_rain() {
    let emptied = Model::wrfout().edit(|model| {
        model.add("I_RAINNC", &["Time", "south_north", "west_east"], model["RAINNC"].mapv(|_| 3.0), I16);
    });
    let left = read(&Model::wrfout()).0["rain"].clone();
    let total = read(&emptied.clone().with_attribute("BUCKET_MM", 100f32)).0["rain"].clone();
    assert_eq!(total, left.mapv(|rain| f64::from((rain + 300.0) as f32)));
    assert_eq!(read(&emptied.clone().with_attribute("BUCKET_MM", -1f32)).0["rain"], left);
    read(&emptied).1.says(&["warning", "no attribute BUCKET_MM"]);
    read(&Model::wrfout().with_attribute("BUCKET_MM", 100f32)).1.says(&["warning", "no I_RAINNC"]);
}

#[test]
fn levels_cut_aloft_get_a_warning_with_their_height() {
    let base = Model::small_case()["delz"].slice(s![.., ..10, ..]).sum_axis(Axis(1)).into_dyn();
    let cut = Model::wrfout().with_terrain().each(|variable| variable.slice("bottom_top", (10..).into()));
    read(&cut).1.says(&["warning", &format!("up to {:.0} m above the ground (HGT)", largest(&base))]);
}

#[test]
fn the_origin_of_the_step_is_said() {
    read(&Model::wrfout()).1.says(&["note: in.nc: took the step of 12 s from the attribute DT"]);
    let idealised = Model::wrfout().with_attribute("TITLE", " OUTPUT FROM IDEAL_EM V4.3.3 PREPROCESSOR");
    read(&idealised).1.says(&["warning", "idealised wrfinput", "--dt"]);
    read(&Model::wrfout().with_attribute("ADAPT_DT_MAX", 36f32)).1.says(&["warning", "adapted its step"]);
    assert!(!Sandbox::with(&idealised).exits(0, "run in.nc -o out.nc --dt 12").err.contains("DT"));
}

#[test]
fn settings_that_are_ignored_get_a_warning() {
    read(&Model::small_case().with_attribute("constant_cp", 1005.0)).1.says(&["warning", "constant_cp;", "cpd"]);
    Sandbox::new().finish("env", ["WSM5_THREDS=2", WSM5, "info"]).says(&["warning", "WSM5_THREDS"]);
}

#[test]
fn a_capture_with_the_temperature_has_no_exner_function() {
    let case = Model::small_case();
    let t = (&case["th"] * &case["pii"]).mapv(|t| f64::from(t as f32));
    let capture = case.without(&["th", "pii"]).edit(|model| model.add("t", &["j", "k", "i"], t.clone(), F32));
    let (got, reply) = read(&capture.with_attribute("model_time", "2019-05-01_12:00:00"));
    assert_eq!([&got["th"], &got["pii"]], [&t, &t.mapv(|_| 1.0)]);
    reply.says(&["2019-05-01_12:00:00"]);
}
