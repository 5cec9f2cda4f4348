//! Bad input gets exit status 2 and a message with the file and the cause, and nothing is lost.

use std::fs;

use wsm5::ndarray::{ArrayD, IxDyn, Slice};

use crate::files::{in_turn, project};
use crate::model::{F32, FORMATS, Model, NETCDF4};
use crate::sandbox::{Sandbox, WSM5};

#[track_caller]
fn assert_refused_in(sandbox: &Sandbox, flags: &str, cause: &[&str]) {
    fs::write(sandbox.path("out.nc"), "older").unwrap();
    sandbox.exits(2, &format!("run in.nc -o out.nc {flags}")).says(&["error: in.nc: "]).says(cause);
    assert_eq!(sandbox.bytes("out.nc"), b"older");
    assert_eq!(sandbox.listing(), ["in.nc", "out.nc"]);
}

#[track_caller]
fn assert_refused(input: Model, flags: &str, cause: &[&str]) {
    assert_refused_in(&Sandbox::with(&input), flags, cause);
}

#[test]
fn missing_variables_all_at_once() {
    assert_refused(Model::wrfout().without(&["PB", "PHB", "QVAPOR"]), "", &["missing", ": PB, PHB, QVAPOR"]);
    assert_refused(Model::small_case().without(&["pii", "delz"]), "", &["missing", ": pii, delz"]);
    let surface_only =
        Model::wrfout().edit(|model| model.variables.retain(|_, variable| variable.dimensions.len() < 4));
    assert_refused(surface_only, "", &[": T, P, PB, PH, PHB, QVAPOR"]);
}

#[test]
fn fill_values() {
    let spoilt = |value| Model::wrfout().edit(|model| model["QRAIN"][[0, 3, 2, 1]] = value);
    let cause = ["QRAIN holds a fill value", "(i, k, j) = (1, 3, 2)", "count from 0"];
    assert_refused(spoilt(9.96921e36), "", &cause);
    assert_refused(spoilt(f64::NAN), "--window 1:3,1:4", &cause);
    for attribute in ["_FillValue", "missing_value"] {
        let marked = spoilt(-999.9)
            .edit(|model| drop(model.variable("QRAIN").attributes.insert(attribute.into(), (-999.9f32).into())));
        assert_refused(marked, "", &cause);
    }
    let packed = Model::wrfout().edit(|model| {
        let rain = model.variable("QRAIN");
        rain.pack();
        rain.attributes.insert("_FillValue".into(), i16::MIN.into());
        rain.values[[0, 3, 2, 1]] = i16::MIN.into();
    });
    assert_refused(packed, "", &cause);
    Sandbox::with(&spoilt(f64::NAN)).exits(0, "run in.nc -o out.nc --column 2,2");
}

#[test]
fn an_impossible_value_is_placed_in_the_files_indices_even_in_a_late_slab() {
    let input = Model::data("storm").edit(|model| model["den"][[38, 5, 30]] = -1.0);
    assert_refused(input, "--memory 1 --window 10:40,3:40", &["den = -1.0", "(i, k, j) = (30, 5, 38)", "count from 0"]);
}

#[test]
fn mismatched_shapes() {
    let destaggered = Model::wrfout().edit(|model| {
        model.variable("PH").slice("bottom_top", (..40).into());
        model.variable("PH").dimensions[1] = "bottom_top".into();
    });
    assert_refused(destaggered, "", &["mismatched shapes", "PH has 6 × 5 columns of 40 levels"]);
    assert_refused(
        Model::small_case().edit(|model| model.variable("qc").select("i", 0)),
        "",
        &["mismatched shapes", "qc has 1 × 5"],
    );
    let ensemble = Model::wrfout().each(|variable| variable.dimensions[0] = "member".into());
    assert_refused(ensemble, "", &["T has the dimension member"]);
}

#[test]
fn levels_stored_top_down() {
    for (model, levels) in [(Model::wrfout(), "bottom_top"), (Model::small_case(), "k")] {
        assert_refused(model.each(|variable| variable.slice(levels, Slice::new(0, None, -1))), "", &["top down"]);
    }
}

#[test]
fn a_time_or_column_out_of_range() {
    assert_refused(Model::wrfout(), "--time 2", &["time 2 is out of range", "2 times", "count from 0"]);
    assert_refused(Model::wrfout(), "--time 2005-08-28_13:00:00", &["12:00:00 to 2005-08-28_15:00:00"]);
    assert_refused(Model::small_case(), "--time 2005-08-28_12:00:00", &["no time stamps"]);
    assert_refused(
        Model::wrfout(),
        "--column 6,0",
        &["i = 6, j = 0 is out of range", "i = 0 to 5, j = 0 to 4", "count from 0"],
    );
    assert_refused(Model::wrfout(), "--window 0:5,3:5", &["out of range"]);
    let no_records = Model::wrfout().without(&["Times"]).each(|variable| variable.slice("Time", (..0).into()));
    assert_refused(no_records, "", &["Time has the length 0"]);
}

#[test]
fn no_time_step() {
    assert_refused(Model::wrfout().without(&["DT"]), "", &["no time step", "--dt"]);
    assert_refused(Model::wrfout().with_attribute("DT", 0f32), "", &["no time step", "--dt"]);
    assert_refused(Model::small_case().with_attribute("delt", -3.0), "", &["-3 s", "--dt"]);
    let given = Sandbox::with(&Model::wrfout().without(&["DT"])).run("in.nc --dt 12");
    given.assert_same_answers(&Sandbox::with(&Model::wrfout()).run("in.nc"), "--dt");
}

#[test]
fn what_is_ambiguous() {
    assert_refused(Model::wrfout().without(&["T", "USE_THETA_M"]), "", &["USE_THETA_M", "moist or dry"]);
    assert_refused(Model::wrfout().renamed("QRAIN", "qrain").renamed("QSNOW", "Qrain"), "", &["could be QRAIN"]);
}

#[test]
fn settings_that_cannot_be_honoured() {
    assert_refused(Model::small_case().with_attribute("format_version", 4), "", &["format version 4"]);
    assert_refused(Model::small_case().with_attribute("edition", "wrf5"), "", &["wrf5", "wrf3.0, wrf4"]);
    assert_refused(Model::small_case().with_attribute("constant_cpd", 1.0), "", &["cpd"]);
}

#[test]
fn too_many_levels() {
    let tall = Model::small_case().without(&["rain", "snow"]).edit(|model| {
        for name in model.variables.clone().keys() {
            model.add(name, &["k"], ArrayD::ones(IxDyn(&[wsm5::MAX_LEVELS + 1])), F32);
        }
    });
    assert_refused(tall, "", &["1025 levels", "1024 levels"]);
}

#[test]
fn what_is_not_netcdf() {
    let sandbox = Sandbox::new();
    sandbox.exits(2, "run in.nc -o out.nc").says(&["in.nc: cannot be read"]);
    sandbox.exits(2, "run . -o out.nc").says(&["not a regular file"]);
    for content in ["", "&physics\n mp_physics = 4\n/\n"] {
        fs::write(sandbox.path("in.nc"), content).unwrap();
        assert_refused_in(&sandbox, "", &["not a netCDF file"]);
    }
}

#[test]
fn truncated_files() {
    for format in FORMATS {
        for model in [Model::wrfout(), Model::small_case()] {
            let sandbox = Sandbox::with(&Model { format, ..model });
            let whole = sandbox.bytes("in.nc");
            for length in [100, whole.len() / 2, whole.len() - 1] {
                fs::write(sandbox.path("in.nc"), &whole[..length]).unwrap();
                assert_refused_in(&sandbox, "", &["truncated"]);
            }
        }
    }
}

#[test]
fn an_output_that_would_destroy_something() {
    let sandbox = Sandbox::with(&Model::small_case());
    let input = sandbox.bytes("in.nc");
    std::os::unix::fs::symlink("in.nc", sandbox.path("link.png")).unwrap();
    for flags in ["-o in.nc", "-o ./in.nc", "-o link.png", "-o out.nc --plot link.png", "-o same.svg --plot same.svg"] {
        sandbox.exits(2, &format!("run in.nc {flags}")).says(&["would overwrite"]);
    }
    sandbox.exits(2, "run in.nc -o .").says(&["not a regular file"]);
    sandbox.exits(2, "run in.nc -o absent/out.nc").says(&["absent/out.nc: cannot be written"]);
    assert_eq!(sandbox.bytes("in.nc"), input);
    assert_eq!(sandbox.listing(), ["in.nc", "link.png"]);
}

#[test]
fn bad_flags_say_what_is_right() {
    let sandbox = Sandbox::new();
    for (flags, advice) in [
        ("--edition wrf5", "wrf3.0, wrf4"),
        ("--backend tpu", "auto, cpu, gpu"),
        ("--column -1,2", "count from 0"),
        ("--window 5:2,0:1", "lowest first"),
        ("--dt -1", "from 0 to 86400"),
        ("--dt nan", "from 0 to 86400"),
        ("--threads 0", "1..=1024"),
        ("--time noon", "there is no time noon"),
        ("--plot out.jpg", ".png or .svg"),
        ("--steps 4000000000 --history 1", "larger interval"),
    ] {
        sandbox.exits(2, &format!("run -o out.nc {flags}")).says(&[advice]);
    }
    assert!(sandbox.listing().is_empty());
}

#[test]
fn a_name_that_is_not_text() {
    let sandbox = Sandbox::with(&Model::wrfout());
    let mut bytes = sandbox.bytes("in.nc");
    let name = bytes.windows(6).position(|bytes| bytes == b"SNOWNC").unwrap();
    bytes[name + 4] = 0x80;
    fs::write(sandbox.path("in.nc"), bytes).unwrap();
    assert_refused_in(&sandbox, "", &["damaged header"]);
}

#[test]
fn values_that_the_conventions_call_missing() {
    let spoilt = |value| Model::wrfout().edit(|model| model["QRAIN"][[0, 3, 2, 1]] = value);
    let place = ["QRAIN holds a fill value", "(i, k, j) = (1, 3, 2)"];
    assert_refused(spoilt(-0.5).with_attribute_of("QRAIN", "missing_value", vec![-999.0, -0.5]), "", &place);
    assert_refused(spoilt(0.5).with_attribute_of("QRAIN", "valid_range", vec![-0.1, 0.1]), "", &place);
    assert_refused(spoilt(0.5).with_attribute_of("QRAIN", "valid_max", 0.1), "", &["valid_range", place[1]]);
    let packed = |stored| {
        Model::wrfout().edit(|model| {
            model.variable("QRAIN").pack();
            model["QRAIN"][[0, 3, 2, 1]] = stored;
        })
    };
    assert_refused(packed(-32767.0), "", &place);
    assert_refused(packed(32767.0).with_attribute_of("QRAIN", "valid_range", vec![-32766i16, 32766]), "", &place);
    // With a fill value of its own, netCDF's is a number like any other.
    Sandbox::with(&packed(-32767.0).with_attribute_of("QRAIN", "_FillValue", i16::MIN)).run("in.nc");
}

#[test]
fn units_of_another_quantity() {
    assert_refused(Model::wrfout().with_attribute_of("QRAIN", "units", "g m-3"), "", &["QRAIN", "\"g m-3\""]);
    assert_refused(Model::wrfout().with_attribute_of("T", "units", "degC"), "", &["T has the units \"degC\""]);
    assert_refused(Model::small_case().with_attribute_of("p", "units", "psi"), "", &["p has the units \"psi\""]);
}

#[test]
fn a_pressure_in_other_units_than_it_says() {
    let scaled = |factor| Model::small_case().edit(|model| model["p"] *= factor);
    assert_refused(scaled(0.01), "", &["p contradicts pii", "hPa"]);
    assert_refused(scaled(100.0), "--column 2,3", &["p contradicts pii", "(2, 0, 3)"]);
    Sandbox::with(&scaled(1.03)).run("in.nc");
    assert_refused(Model::wrfout().edit(|model| ["P", "PB"].iter().for_each(|name| model[name] *= 0.01)), "", &["hPa"]);
}

#[test]
fn levels_cut_without_their_faces() {
    let cut = Model::wrfout().each(|variable| {
        if variable.dimensions[1] == "bottom_top" {
            variable.slice("bottom_top", (..20).into());
        }
    });
    assert_refused(cut, "", &["PH has 41 interfaces for 20 levels", "bottom_top_stag"]);
}

#[test]
fn a_file_that_its_writer_has_locked() {
    let sandbox = Sandbox::with(&Model { format: NETCDF4, ..Model::wrfout() });
    let writer = fs::File::open(sandbox.path("in.nc")).unwrap();
    writer.lock().unwrap();
    assert_refused_in(&sandbox, "", &["locked", "writing"]);
}

#[test]
fn a_backslash_in_the_path_of_a_netcdf_4_file() {
    let sandbox = Sandbox::with(&Model::small_case());
    fs::create_dir(sandbox.path(r"a\b")).unwrap();
    fs::copy(sandbox.path("in.nc"), sandbox.path(r"c\d.nc")).unwrap();
    sandbox.exits(2, r"run c\d.nc -o out.nc").says(&[r"c\d.nc", "backslash"]);
    sandbox.exits(2, r"run in.nc -o a\b/out.nc").says(&["backslash"]);
}

#[test]
fn a_small_file_that_declares_a_vast_domain() {
    let sandbox = Sandbox::new();
    in_turn(|| {
        let mut file = netcdf::create(sandbox.path("in.nc")).unwrap();
        file.add_attribute("delt", 10.0).unwrap();
        file.add_dimension("k", 2).unwrap();
        file.add_dimension("i", 2_000_000_000).unwrap();
        for name in ["th", "pii", "q", "den", "p", "delz"] {
            file.add_variable::<f32>(name, &["k", "i"]).unwrap();
        }
    });
    assert_refused_in(&sandbox, "", &["2000000000 × 1 columns", "never written"]);
    sandbox.exits(2, "compare in.nc in.nc").says(&["never written"]);
}

#[test]
fn a_filter_for_which_there_is_no_plugin() {
    let (sandbox, file) = (Sandbox::new(), project("crates/cli/tests/command/zstd.nc"));
    let reply = sandbox.finish("env", ["HDF5_PLUGIN_PATH=.", WSM5, "run", file.to_str().unwrap(), "-o", "out.nc"]);
    assert_eq!(reply.says(&["q is compressed by a filter", "zstd", "HDF5_PLUGIN_PATH"]).status, Some(2));
}
