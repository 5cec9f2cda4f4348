//! Files as people really have them give the same answer as a clean one.

use wsm5::ndarray::{Axis, arr1};

use crate::files::in_turn;
use crate::model::{F32, F64, FORMATS, I16, Model, NETCDF4, STAMPS, largest};
use crate::sandbox::Sandbox;

fn answer(input: &Model) -> Model {
    Sandbox::with(input).run("in.nc")
}

/// Checks that a change to the layout of a WRF file and of a case file changes no answer.
#[track_caller]
fn assert_harmless(what: &str, change: impl Fn(Model) -> Model) {
    for clean in [Model::wrfout(), Model::small_case()] {
        answer(&change(clean.clone())).assert_same_answers(&answer(&clean), what);
    }
}

#[test]
fn a_wrf_file_gives_the_inputs_of_the_call_that_it_came_from() {
    let (read, case) = (Sandbox::with(&Model::wrfout()).run("in.nc --steps 0"), Model::small_case());
    for name in ["q", "qc", "qi", "qr", "qs", "rain", "snow"] {
        assert_eq!(read[name], case[name], "{name}");
    }
    // The model's own pii and den come from a pressure that differs from its p by up to 1.2 %.
    for (name, tolerance) in [("th", 1e-7), ("p", 2e-7), ("delz", 1e-5), ("pii", 4e-3), ("den", 1.2e-2)] {
        assert!(largest(&(&read[name] / &case[name] - 1.0)) < tolerance, "{name}");
    }
    let gas_law = &read["den"] * 287.0 * &read["th"] * &read["pii"] * (&read["q"] * (461.6 / 287.0) + 1.0);
    assert!(largest(&(gas_law / &read["p"] - 1.0)) < 3e-7);
    assert!(largest(&((&read["p"] / 1e5).powf(2.0 / 7.0) / &read["pii"] - 1.0)) < 2e-7);
    assert_eq!((read["lat"][[0, 0]], read["lon"][[4, 5]]), (25.5, -89.25));
}

#[test]
fn every_netcdf_format() {
    for format in FORMATS {
        assert_harmless(&format!("{format:?}"), |model| Model { format, ..model });
    }
}

#[test]
fn double_precision_variables() {
    assert_harmless("f64", |model| model.each(|variable| variable.kind = F64));
}

#[test]
fn names_in_another_letter_case() {
    for recase in [str::to_lowercase, str::to_uppercase] {
        assert_harmless("letter case", |model| {
            let model = model.each(|variable| variable.dimensions.iter_mut().for_each(|name| *name = recase(name)));
            Model {
                variables: model.variables.into_iter().map(|(name, variable)| (recase(&name), variable)).collect(),
                attributes: model.attributes.into_iter().map(|(name, value)| (recase(&name), value)).collect(),
                ..model
            }
        });
    }
}

#[test]
fn dimensions_in_another_order() {
    assert_harmless("transposed", |model| model.each(|variable| variable.swap_axes(0, variable.dimensions.len() - 1)));
    assert_harmless("rotated", |model| {
        model.each(|variable| (1..variable.dimensions.len()).for_each(|axis| variable.swap_axes(0, axis)))
    });
}

#[test]
fn the_time_axis_dropped_from_all_variables_or_some() {
    let clean = answer(&Model::wrfout());
    let all =
        Model::wrfout().edit(|model| model.variables.values_mut().for_each(|variable| variable.select("Time", 0)));
    answer(&all).assert_same_answers(&clean, "all");
    assert_eq!(answer(&all).attributes["input_time"], STAMPS[0].into());

    let base_state =
        Model::wrfout().edit(|model| ["PB", "PHB"].iter().for_each(|name| model.variable(name).select("Time", 0)));
    let later = |model| Sandbox::with(model).run("in.nc --time 1");
    later(&base_state).assert_same_answers(&later(&Model::wrfout()), "the base state");
}

#[test]
fn a_column_that_xarray_picked() {
    let picked = Model::wrfout().each(|variable| {
        [("west_east", 4), ("south_north", 1)].iter().for_each(|(name, at)| variable.select(name, *at))
    });
    answer(&picked).assert_same_answers(&Sandbox::with(&Model::wrfout()).run("in.nc --column 4,1"), "picked");
}

#[test]
fn packed_variables_equal_their_unpacked_copy_and_keep_their_zeros() {
    let (mut packed, mut unpacked) = (Model::wrfout().without(&["Times"]), Model::wrfout());
    for (name, variable) in &mut packed.variables {
        let values = variable.pack();
        let is_amount = name.starts_with('Q') && name != "QVAPOR" || name.ends_with("NC");
        let zero = values.fold(f64::MAX, |least, value| least.min(value.abs()));
        let had_zeros = is_amount && unpacked[name].iter().any(|&value| value == 0.0);
        unpacked[name] = values.mapv(|value| if had_zeros && value.abs() == zero { 0.0 } else { value });
    }
    answer(&packed).assert_same_answers(&answer(&unpacked), "packed");
}

#[test]
fn unsigned_packing_in_a_classic_file() {
    let step = 2f64.powi(-21);
    let plain = Model::wrfout().edit(|model| model["QVAPOR"].mapv_inplace(|q| ((q + 0.005) / step).round() * step));
    assert!(largest(&plain["QVAPOR"]) / step > 32768.0);
    let packed = plain.clone().edit(|model| {
        let vapour = model.variable("QVAPOR");
        vapour.values.mapv_inplace(|q| f64::from((q / step) as u16 as i16));
        vapour.kind = I16;
        vapour.attributes.extend([("scale_factor".into(), step.into()), ("_Unsigned".into(), "true".into())]);
    });
    answer(&packed).assert_same_answers(&answer(&plain), "unsigned");
}

#[test]
fn restart_and_initial_files() {
    let clean = answer(&Model::wrfout());
    // The first time level of a restart file is an older state.
    let restart = Model::wrfout().without(&["THM"]).renamed("T", "T_2").renamed("PH", "PH_2").edit(|model| {
        for (old, current) in [("T_1", "T_2"), ("PH_1", "PH_2")] {
            model.variables.insert(old.into(), model.variables[current].clone());
            model[old] *= 0.9;
        }
    });
    answer(&restart).assert_same_answers(&clean, "wrfrst");
    answer(&Model::wrfout().without(&["RAINNC", "SNOWNC"])).assert_same_answers(
        &answer(&Model::wrfout().edit(|model| ["RAINNC", "SNOWNC"].iter().for_each(|name| model[name].fill(0.0)))),
        "wrfinput",
    );
}

#[test]
fn thm_is_moist_only_where_the_file_says_so() {
    let theta = |model: Model| Sandbox::with(&model).run("in.nc --steps 0")["th"].clone();
    let dry = theta(Model::wrfout());
    for name in ["THM", "THM_2"] {
        assert!(largest(&(theta(Model::wrfout().without(&["T"]).renamed("THM", name)) - &dry)) < 1e-4);
        assert_eq!(theta(Model::wrfout().without(&["THM"]).renamed("T", name).with_attribute("USE_THETA_M", 0)), dry);
    }
}

#[test]
fn times_by_index_or_stamp() {
    let sandbox = Sandbox::with(&Model::wrfout());
    sandbox.exits(0, "run in.nc -o first.nc --steps 0").says(&["has 2 times; took the first", STAMPS[0]]);
    let halved = sandbox.load("first.nc")["qr"].mapv(|qr| f64::from((qr * 0.5) as f32));
    for time in ["1", "last", STAMPS[1], "2005-08-28T15:00"] {
        assert_eq!(sandbox.run(&format!("in.nc --steps 0 --time {time}"))["qr"], halved, "{time}");
    }
}

#[test]
fn time_stamps_as_xarrays_strings() {
    let sandbox = Sandbox::with(&Model { format: NETCDF4, ..Model::wrfout().without(&["Times"]) });
    in_turn(|| {
        let mut file = netcdf::append(sandbox.path("in.nc")).unwrap();
        let mut times = file.add_string_variable("Times", &["Time"]).unwrap();
        (0..2).for_each(|index| times.put_string(STAMPS[index], index).unwrap());
        file.close().unwrap();
    });
    assert_eq!(sandbox.run(&format!("in.nc --time {}", STAMPS[1])).attributes["input_time_index"], 1i64.into());
}

#[test]
fn colons_spaces_and_accents_in_paths() {
    let sandbox = Sandbox::with(&Model::wrfout());
    let clean = sandbox.run("in.nc");
    for name in ["wrfout_d01_2005-08-28_12:00:00", "file:été à Brest.nc", "c:#1 [a]?.nc"] {
        std::fs::copy(sandbox.path("in.nc"), sandbox.path(name)).unwrap();
        let output = format!("{name} résultat");
        let reply = sandbox.call(["run", name, "-o", &output]);
        assert_eq!(reply.status, Some(0), "{reply:?}");
        sandbox.load(&output).assert_same_answers(&clean, name);
    }
}

#[test]
fn missing_condensate_is_zero_with_a_notice() {
    let sandbox = Sandbox::with(&Model::wrfout().without(&["QICE", "QSNOW"]));
    sandbox.exits(0, "run in.nc -o out.nc").says(&["took the missing QICE, QSNOW as zero"]);
    let zeros = Model::wrfout().edit(|model| ["QICE", "QSNOW"].iter().for_each(|name| model[name].fill(0.0)));
    sandbox.load("out.nc").assert_same_answers(&answer(&zeros), "zeros");
}

#[test]
fn compressed_chunks_of_any_shape_read_in_slabs_of_any_size() {
    // Wide enough that a slab of 1 MB is a piece of a row, and that a band goes to a temporary file.
    let wide = Model::wrfout().each(|variable| {
        let (i, j) = (Axis(variable.values.ndim() - 1), Axis(variable.values.ndim() - 2));
        let [columns, rows] =
            [(700, 6), (11, 5)].map(|(count, period)| (0..count).map(|n| n % period).collect::<Vec<_>>());
        variable.values = variable.values.select(i, &columns).select(j, &rows);
    });
    let sandbox = Sandbox::with(&wide);
    let flags = ["--memory 1", "--memory 20", "--window 290:420,3:9 --memory 1", "--column 650,10"];
    let clean = flags.map(|flags| sandbox.run(&format!("in.nc --time 1 {flags}")));
    for [time, k, j, i] in [[2, 41, 11, 700], [1, 7, 4, 300], [1, 1, 11, 9]] {
        let chunked = wide.clone().each(|variable| {
            let sizes = if variable.values.ndim() == 4 { vec![time, k, j, i] } else { vec![time, j, i] };
            variable.chunks = Some(sizes.iter().zip(variable.values.shape()).map(|(a, b)| *a.min(b)).collect());
        });
        sandbox.save("chunked.nc", &Model { format: NETCDF4, ..chunked });
        sandbox.exits(0, "compare chunked.nc in.nc --exact --time 1");
        for (flags, clean) in flags.iter().zip(&clean) {
            sandbox.run(&format!("chunked.nc --time 1 {flags}")).assert_same_answers(clean, flags);
        }
    }
}

#[test]
fn what_xwrf_leaves() {
    let xwrf = Model::wrfout().edit(|model| {
        (model["T"], model["P"], model["PH"]) =
            (&model["T"] + 300.0, &model["P"] + &model["PB"], &model["PH"] + &model["PHB"]);
    });
    let xwrf = xwrf.without(&["PB", "PHB"]).renamed("T", "air_potential_temperature").renamed("P", "air_pressure");
    let xwrf =
        xwrf.renamed("PH", "geopotential").with_attribute_of("geopotential", "units", "m**2 s**-2").each(|variable| {
            variable.kind = F64;
            for name in &mut variable.dimensions {
                *name = name.replace("bottom_top", "z").replace("south_north", "y").replace("west_east", "x");
            }
        });
    answer(&xwrf).assert_same_answers(&answer(&Model::wrfout()), "xwrf");
}

#[test]
fn a_grid_of_latitudes_and_longitudes() {
    let regular = Model::wrfout().without(&["XLAT", "XLONG"]).each(|variable| {
        variable
            .dimensions
            .iter_mut()
            .for_each(|name| *name = name.replace("south_north", "lat").replace("west_east", "lon"));
    });
    for names in [["XLAT", "XLONG"], ["lat", "lon"]] {
        let got = answer(&regular.clone().edit(|model| {
            model.add(names[0], &["lat"], arr1(&[10.0, 11.0, 12.0, 13.0, 14.0]).into_dyn(), F32);
            model.add(names[1], &["lon"], arr1(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]).into_dyn(), F32);
        }));
        got.assert_same_answers(&answer(&Model::wrfout()), "lat and lon");
        assert_eq!(
            [got["lat"][[3, 0]], got["lat"][[3, 5]], got["lon"][[0, 4]], got["lon"][[3, 4]]],
            [13.0, 13.0, 4.0, 4.0]
        );
    }
}

#[test]
fn dates_as_cdo_leaves_them() {
    let copied = Model::wrfout().without(&["Times"]).each(|variable| variable.dimensions[0] = "XTIME".into());
    let copied = copied.edit(|model| model.add("XTIME", &["XTIME"], arr1(&[44_280.0, 44_460.0]).into_dyn(), F32));
    let sandbox = Sandbox::with(&copied.with_attribute_of("XTIME", "units", "minutes since 2005-7-28 18:00:00"));
    let got = sandbox.run(&format!("in.nc --time {}", STAMPS[1]));
    assert_eq!(got.attributes["input_time"], STAMPS[1].into());
    got.assert_same_answers(&Sandbox::with(&Model::wrfout()).run("in.nc --time 1"), "XTIME");
}

#[test]
fn a_last_record_that_is_still_unwritten() {
    let mut growing = Model::wrfout().each(|variable| variable.values.index_axis_mut(Axis(0), 1).fill(9.96921e36));
    growing["Times"].index_axis_mut(Axis(0), 1).fill(0.0);
    let sandbox = Sandbox::with(&growing);
    sandbox.run(&format!("in.nc --time {}", STAMPS[0])).assert_same_answers(&answer(&Model::wrfout()), "the first");
    sandbox.exits(2, "run in.nc -o out.nc --time last").says(&["time 1 has no stamp", "unwritten"]);
    sandbox.exits(2, &format!("run in.nc -o out.nc --time {}", STAMPS[1])).says(&["1 unwritten"]);
}

#[test]
fn limits_and_missing_values_that_no_value_meets() {
    let limited = Model::wrfout().with_attribute_of("QRAIN", "missing_value", vec![-999f32, -888.0]);
    let limited = limited.with_attribute_of("QVAPOR", "valid_range", vec![0.0, 0.05]);
    answer(&limited).assert_same_answers(&answer(&Model::wrfout()), "limits");
    // NCO leaves the limits as they were, in floats.
    let packed = Model::wrfout().edit(|model| drop(model.variable("QSNOW").pack()));
    let limited = packed.clone().with_attribute_of("QSNOW", "valid_range", vec![0f32, 0.05]);
    answer(&limited).assert_same_answers(&answer(&packed), "packed limits");
}
