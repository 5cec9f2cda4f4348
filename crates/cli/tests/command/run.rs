//! `wsm5 run` and the file that it writes.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;
use std::{fs, thread};

use wsm5::ndarray::{ArrayD, Axis};
use wsm5::{Backend, Constants, Edition, Options, Rate, Scheme, State, Tile, Wsm5};

use crate::files::project;
use crate::model::{ANSWERS, F64, Model, largest};
use crate::sandbox::{Sandbox, WSM5};

#[test]
fn the_built_in_storm_gives_wrfs_answer_and_a_summary() {
    let sandbox = Sandbox::new();
    for edition in ["wrf4", "wrf3.0"] {
        let reply = sandbox.exits(0, &format!("run -o out.nc --backend cpu --edition {}", edition.to_uppercase()));
        let reply = reply.says(&["Precipitation", "Water budget", "residual", "ns a cell", "on cpu", edition]);
        assert_eq!(reply.err, "", "no progress bar away from a terminal");
        sandbox.save("wrf.nc", &Model::data(&format!("storm.{edition}")));
        sandbox.exits(0, "compare out.nc wrf.nc");
    }
}

#[test]
fn the_output_continues_the_run_bit_for_bit_with_its_settings() {
    let sandbox = Sandbox::with(&Model::wrfout());
    for flags in ["", "--edition wrf3.0 --dt 200", "--conserve --precision f64 --dt 0.1"] {
        sandbox.exits(0, &format!("run in.nc -o half.nc --steps 3 {flags}"));
        sandbox.run("half.nc --steps 2").assert_same_answers(&sandbox.run(&format!("in.nc --steps 5 {flags}")), flags);
    }
    assert_eq!(sandbox.run("half.nc --conserve=0").attributes["conserve"], 0.into());
}

#[test]
fn a_captured_call_replays_with_the_models_bits() {
    let capture = Model::small_case().each(|variable| variable.kind = F64).edit(|model| model["th"] *= 1.0 + 1e-12);
    let capture = capture.with_attribute("format_version", 1).with_attribute("delt", 7.3).with_attribute("conserve", 1);
    let capture = capture.with_attribute("edition", "wrf4").with_attribute("constant_dens", 150.0);
    let replay = Sandbox::with(&capture).run("in.nc");

    let mut state = State::<f64>::zeros(5, 40, 6);
    state.volumes_mut().into_iter().for_each(|(name, array)| array.assign(&capture[name]));
    state.surfaces_mut().into_iter().take(2).for_each(|(name, array)| array.assign(&capture[name]));
    let (mut options, mut constants) = (Options::default(), Constants::WRF);
    (options.edition, options.conserve, options.backend, constants.dens) = (Edition::Wrf4, true, Backend::Cpu, 150.0);
    Wsm5::new(options).unwrap().step(Tile { constants, ..state.tile() }, 7.3).unwrap();

    state.volumes().into_iter().for_each(|(name, array)| assert_eq!(array.view().into_dyn(), replay[name], "{name}"));
    state.surfaces().into_iter().for_each(|(name, array)| assert_eq!(array.view().into_dyn(), replay[name], "{name}"));
    assert_eq!(replay.attributes["constant_dens"], 150.0.into());
}

#[test]
fn slabs_threads_and_rates_change_no_bit() {
    let sandbox = Sandbox::new();
    let whole = sandbox.run("--steps 3 --history 2 --rates --threads 1");
    // At this size a slab is a part of a row.
    let sliced = sandbox.run("--steps 3 --history 2 --rates --threads 3 --memory 1");
    whole.variables.keys().for_each(|name| assert!(whole[name] == sliced[name], "{name}"));
    sandbox.run("--steps 3 --memory 1 --simd scalar").assert_same_answers(&whole, "no rates");
}

#[test]
fn a_column_or_window_is_that_part_of_the_domain() {
    let sandbox = Sandbox::new();
    let whole = sandbox.run("--steps 2");
    for (flag, i, j) in [("--column 20,17", 20..21, 17..18), ("--window 15:24,18:20", 15..25, 18..21)] {
        let cut = whole.clone().each(|variable| {
            [("i", &i), ("j", &j)].iter().for_each(|(axis, range)| variable.slice(axis, (*range).clone().into()))
        });
        let part = sandbox.run(&format!("--steps 2 {flag}"));
        part.assert_same_answers(&cut, flag);
        assert_eq!((&part["i"], &part["j"]), (&cut["i"], &cut["j"]));
    }
}

#[test]
fn the_history_holds_the_state_at_each_interval_and_at_the_end() {
    let sandbox = Sandbox::with(&Model::wrfout());
    let run = sandbox.run("in.nc --steps 7 --history 3");
    assert_eq!(run["time"].as_slice().unwrap(), [0.0, 36.0, 72.0, 84.0]);
    assert_eq!(run.variables["time"].attributes["units"], "seconds since 2005-08-28 12:00:00".into());
    for (record, steps) in [0, 3, 6, 7].into_iter().enumerate() {
        let shorter = sandbox.run(&format!("in.nc --steps {steps}"));
        for name in ANSWERS[..6].iter().chain(&["precipitation", "snowfall"]) {
            assert!(
                run[&format!("{name}_history")].index_axis(Axis(0), record) == shorter[name],
                "{name} after {steps}"
            );
        }
    }
    assert_eq!(sandbox.run("in.nc --steps 4 --column 1,1")["time"].len(), 5);
}

#[test]
fn the_rates_add_up_to_each_species_change_over_the_run_and_each_interval() {
    let run = Sandbox::new().run("--case harsh --steps 5 --history 2 --rates --precision f64");
    let at = |name: &str, record| run[&format!("{name}_history")].index_axis(Axis(0), record).to_owned();
    for species in ["q", "qc", "qi", "qr", "qs"] {
        let sum = |term: &dyn Fn(&str) -> ArrayD<f64>| {
            let effects =
                Rate::of(Scheme::Wsm5).flat_map(|rate| rate.effects().iter().map(move |effect| (rate, effect)));
            let terms =
                effects.filter(|(_, effect)| effect.0 == species).map(|(rate, effect)| term(rate.name()) * effect.1);
            terms.reduce(|sum, term| sum + term).unwrap()
        };
        let change = &run[species] - at(species, 0);
        assert!(
            largest(&change) > 1e-4 && largest(&(sum(&|name| run[name].clone()) * 750.0 - change)) < 1e-15,
            "{species}"
        );
        for (record, seconds) in [(1, 300.0), (2, 300.0), (3, 150.0)] {
            let change = at(species, record) - at(species, record - 1);
            assert!(largest(&(sum(&|name| at(name, record)) * seconds - change)) < 1e-15, "{species} at {record}");
        }
    }
    assert!(at("praut", 0).iter().all(|&value| value > 9e36), "no rate has a mean before the first step");
}

#[test]
fn the_water_budget_closes_wherever_the_scheme_conserves() {
    let sandbox = Sandbox::new();
    for case in ["harsh", "long", "thin2"] {
        let residual = |flags: &str| {
            largest(&sandbox.run(&format!("--case {case} --steps 3 --precision f64 {flags}"))["water_residual"])
        };
        assert!(residual("--conserve") < 1e-11, "{case}");
        assert!(residual("--edition wrf3.0") < 1e-11, "{case}");
        assert!(residual("") > 1e-4, "{case}");
    }
    sandbox.exits(0, "run --case thin2 -o out.nc").says(&["--conserve closes it"]);
}

#[test]
fn each_schemes_file_holds_only_its_own_rates_and_fields() {
    let sandbox = Sandbox::new();
    for scheme in [Scheme::Wsm5, Scheme::Wsm6] {
        let run = sandbox.run(&format!("--scheme {scheme} --window 15:24,18:20 --steps 2 --history 1 --rates"));
        let has = |name: &str| run.variables.contains_key(name);
        Rate::ALL.iter().for_each(|rate| assert_eq!(has(rate.name()), rate.is_in(scheme), "{rate:?}"));
        for name in ["qg", "qg_history", "graupel", "graupelncv", "graupelfall_history", "rainprod", "evapprod"] {
            assert_eq!(has(name), scheme == Scheme::Wsm6, "{name}");
        }
        assert!(!has("w") && !has("adv_q"));
    }
}

#[test]
fn the_output_describes_itself() {
    let run = Sandbox::with(&Model::wrfout()).run("in.nc --rates --updraft none --history 1 --time 1");
    for (name, variable) in &run.variables {
        // Bounds have the attributes of their axis.
        let is_described = ["units", "long_name"].iter().all(|key| variable.attributes.contains_key(*key));
        assert!(is_described || name == "time_bounds", "{name}");
    }
    assert_eq!(run.variables["qr"].attributes["coordinates"], "height lat lon".into());
    for (name, value) in [
        ("Conventions", "CF-1.8".into()),
        ("format_version", 3.into()),
        ("wsm5_version", wsm5::VERSION.into()),
        ("edition", "wrf4".into()),
        ("delt", 12.0.into()),
        ("constant_cpd", 1004.5.into()),
        ("input_time", "2005-08-28_15:00:00".into()),
        ("history", "wsm5 run -o out.nc in.nc --rates --updraft none --history 1 --time 1".into()),
    ] {
        assert_eq!(run.attributes[name], value, "{name}");
    }
}

/// Never write this fixture anew: it stands for the files that users already have.
#[test]
fn a_file_of_the_first_release_still_opens() {
    let sandbox = Sandbox::new();
    fs::copy(project("crates/cli/tests/command/format-1.nc"), sandbox.path("old.nc")).unwrap();
    let (old, new) = (sandbox.load("old.nc"), sandbox.run("old.nc --steps 0"));
    for name in ANSWERS[..8].iter().chain(&["pii", "den", "p", "delz"]) {
        assert_eq!(old[name], new[name], "{name}");
    }
    for name in ["delt", "edition", "conserve", "constant_dens"] {
        assert_eq!(old.attributes[name], new.attributes[name], "{name}");
    }
    sandbox.exits(0, "plot old.nc -o old.svg");
}

#[test]
fn an_interrupted_run_leaves_the_older_output_and_nothing_else() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("out.nc"), "older").unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let endless = "run -o out.nc --plot out.png --steps 4000000000 --threads 1".split(' ');
        let mut child = sandbox.start(WSM5, endless);
        while !sandbox.listing().iter().any(|name| sandbox.path(name).join("unfinished.nc").exists()) {
            assert!(child.try_wait().unwrap().is_none());
            thread::sleep(Duration::from_millis(5));
        }
        // SAFETY: the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.listing(), ["out.nc"]);
        assert_eq!(sandbox.bytes("out.nc"), b"older");
    }
}

#[test]
fn a_full_disk_fails_the_run_and_leaves_the_older_output() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("out.nc"), "older").unwrap();
    let limited = "trap '' XFSZ; ulimit -f 500; exec \"$0\" run -o out.nc";
    let output = sandbox.start("sh", ["-c", limited, WSM5]).wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("out.nc: cannot be written"));
    assert_eq!(sandbox.listing(), ["out.nc"]);
    assert_eq!(sandbox.bytes("out.nc"), b"older");
}

#[test]
fn a_large_running_total_does_not_round_the_precipitation_away() {
    let with_total = |total: f64| Sandbox::with(&Model::small_case().edit(|model| model["rain"].fill(total)));
    let (dry, soaked) = (with_total(0.0), with_total(300.0));
    for flags in ["--edition wrf3.0", "--edition wrf3.0 --dt 400", "--dt 400"] {
        let (expected, run) =
            (dry.run(&format!("in.nc --steps 2 {flags}")), soaked.run(&format!("in.nc --steps 2 {flags}")));
        assert!(run["precipitation"] == expected["precipitation"], "{flags}");
        let is_right = |(sum, total): (&f64, &f64)| (sum - total).abs() <= 1e-5 * total;
        assert!(run["precipitation"].iter().zip(&expected["rain"]).all(is_right), "{flags}");
    }
}

#[test]
fn an_undated_history_has_a_time_axis_with_bounds_by_the_conventions() {
    let run = Sandbox::new().run("--column 20,20 --steps 5 --history 2 --rates");
    let time = &run.variables["time"].attributes;
    assert_eq!(time["units"], "seconds since 1970-01-01 00:00:00".into());
    assert_eq!((&time["standard_name"], &time["bounds"]), (&"time".into(), &"time_bounds".into()));
    assert_eq!(run["time_bounds"].as_slice().unwrap(), [0.0, 0.0, 0.0, 24.0, 24.0, 48.0, 48.0, 60.0]);
}

#[test]
fn the_picture_is_drawn_even_if_nobody_reads_the_summary() {
    for reader in ["| head -1", "> /dev/full"] {
        let sandbox = Sandbox::new();
        let line = format!("\"$0\" run --column 20,20 -o out.nc --plot out.png {reader}");
        sandbox.start("sh", ["-c", &line, WSM5]).wait_with_output().unwrap();
        assert_eq!(sandbox.listing(), ["out.nc", "out.png"], "{reader}");
    }
}
