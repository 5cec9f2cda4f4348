//! `wsm5 run` with updrafts, soundings and KiD's cases.

use std::f64::consts::PI;
use std::fs;

use wsm5::ndarray::{Array1, ArrayD, Axis, IxDyn, arr1};
use wsm5::{Field, Scheme};
use wsm5_experiment::{Term, species};

use crate::files::project;
use crate::model::{F32, F64, Model, largest};
use crate::sandbox::Sandbox;

/// The schemes, each with a cloudy case of its own.
const CASES: [(Scheme, &str); 2] = [(Scheme::Wsm5, "storm"), (Scheme::Wsm6, "storm6")];

const SOUNDING: &str = "\
1000.0 300.0 14.0
500.0 300.0 14.0 5.0 0.0
2000.0 306.5 8.0 7.5 -1.0
12000.0 343.0 0.05 30.0 0.0
";

/// The core of a storm, in an updraft that differs in every cell and at each of three times, and that crosses
/// from none to several layers in a step.
fn lifted(case: &str) -> Model {
    let storm = Model::data(case);
    let middle = storm["rain"].shape()[0] / 2;
    let core = storm.each(|variable| {
        variable.slice("i", (middle - 13..middle + 14).into());
        variable.slice("j", (middle - 2..middle + 2).into());
    });
    core.edit(|model| {
        let w = |at: IxDyn| (at[3] * at[1]) as f64 * (0.3 * at[2] as f64 + at[0] as f64).sin();
        model.add("w", &["forcing_time", "j", "k", "i"], ArrayD::from_shape_fn(IxDyn(&[3, 4, 40, 27]), w), F32);
        model.add("forcing_time", &["forcing_time"], arr1(&[0.3, 20.0, 50.0]).into_dyn(), F64);
    })
}

fn with_sounding(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("input_sounding"), text).unwrap();
    sandbox
}

#[test]
fn a_kid_case_needs_only_its_name() {
    let sandbox = Sandbox::new();
    let reply =
        sandbox.exits(0, "run --case Warm1 -o out.nc --plot out.svg").says(&["3600 steps of 1 s, WSM5", "θ held"]);
    assert!(reply.err.is_empty() && !reply.out.contains("leaks"), "{reply:?}");
    let (run, answers) = (sandbox.load("out.nc"), fs::read_to_string(project("data/kid/warm1.csv")).unwrap());
    let expected: f64 = answers.trim_end().rsplit(',').next().unwrap().parse().unwrap();
    assert!((run["precipitation"].sum() / expected - 1.0).abs() < 0.03);
    assert_eq!(run["time"][[3]], 30.0);
    assert!(run["th"] == run["th_history"].index_axis(Axis(0), 0));
    assert_eq!(run["q"][[0, 0, 0]], run["q_history"][[0, 0, 0, 0]]);
    let picture = String::from_utf8(sandbox.bytes("out.svg")).unwrap();
    assert!(["Updraft", "m/s", "Water paths", "adv_qc: advection"].iter().all(|text| picture.contains(text)));

    // The same column, lifted by the flags.
    sandbox.exits(0, "run --case warm1 -o air.nc --steps 0 --updraft none --hold-theta=0");
    sandbox.run("air.nc --updraft 2,600 --hold-theta --duration 3600").assert_same_answers(&run, "by flags");
}

#[test]
fn a_forced_run_continues_from_its_output_bit_for_bit() {
    let sandbox = Sandbox::with(&lifted("storm"));
    fs::write(sandbox.path("input_sounding"), SOUNDING).unwrap();
    for (start, first, second) in [
        ("--case deep2", 601, 99),
        ("--case deep2 --scheme wsm6 --set xncr=1e8,hail_opt=1 --dt 3", 400, 50),
        ("--case warm3 --dt 0.7 --precision f64", 333, 600),
        ("input_sounding --updraft 8,300.3 --dt 1.1 --precision f64 --levels 40", 151, 200),
        ("in.nc", 1, 4),
        ("in.nc --dt 0.1 --precision f64 --hold-theta --window 22:26,2:3", 2, 5),
    ] {
        sandbox.exits(0, &format!("run {start} --steps {first} -o first.nc"));
        sandbox.exits(0, "run first.nc --steps 1 -o second.nc").says(&["used its updraft w"]);
        let (joined, whole) =
            (format!("second.nc --steps {}", second - 1), format!("{start} --steps {}", first + second));
        sandbox.run(&joined).assert_same_answers(&sandbox.run(&whole), start);
    }
}

#[test]
fn slabs_threads_vectors_and_neighbours_change_no_bit_of_a_lifted_column() {
    for (_, case) in CASES {
        let sandbox = Sandbox::with(&lifted(case));
        let whole = sandbox.run("in.nc --steps 3 --rates --history 2 --threads 1");
        let simds = [wsm5::Simd::Scalar, wsm5::Simd::Avx2].into_iter().filter(|simd| simd.is_available());
        for flags in simds.map(|simd| format!("--simd {simd}")).chain(["--memory 1".into()]) {
            let other = sandbox.run(&format!("in.nc --steps 3 --rates --history 2 {flags}"));
            whole.variables.keys().for_each(|name| assert!(whole[name] == other[name], "{name} with {flags}"));
        }
        for (i, j) in [(0, 0), (3, 1), (17, 2), (26, 3)] {
            let cut = whole.clone().each(|variable| {
                variable.slice("i", (i..i + 1).into());
                variable.slice("j", (j..j + 1).into());
            });
            sandbox.run(&format!("in.nc --steps 3 --column {i},{j}")).assert_same_answers(&cut, "one column");
        }
        let threaded = |threads| sandbox.run(&format!("--case {case} --updraft 50,30 --steps 2 --threads {threads}"));
        threaded(1).assert_same_answers(&threaded(3), "threads");
    }
}

#[test]
fn advection_closes_the_water_budget_and_each_species_rates() {
    for ((scheme, case), flags) in CASES.into_iter().flat_map(|case| [(case, ""), (case, "--hold-theta")]) {
        let run = Sandbox::with(&lifted(case))
            .run(&format!("in.nc --steps 4 --history 4 --rates --conserve --precision f64 {flags}"));
        assert!(largest(&run["water_residual"]) < 1e-11 && largest(&run["water_advected"]) > 1.0, "{case} {flags}");
        let change =
            |field: Field| &run[field.name()] - &run[&format!("{}_history", field.name())].index_axis(Axis(0), 0);
        for field in species(scheme) {
            let terms =
                Term::all(scheme, true).filter_map(|term| Some(&run[&term.name()] * term.effect_on(field, scheme)?));
            let missed = terms.fold(change(field), |rest, term| rest - term * 48.0);
            assert!(largest(&change(field)) > 1e-5 && largest(&missed) < 1e-15, "{field:?} of {case} {flags}");
        }
        let heated = (&run["heating"] / &run["pii"] + &run["adv_th"]) * 48.0;
        assert!(largest(&(change(Field::Th) - heated)) < 1e-10);
        assert_eq!(largest(&change(Field::Th)) == 0.0, !flags.is_empty());
    }
}

#[test]
fn w_may_lack_any_axis_but_k() {
    let profile = Array1::linspace(-3.0, 9.0, 40).into_dyn();
    let with = |dimensions: &[&str], w: ArrayD<f64>| {
        let model = Model::small_case().edit(|model| model.add("w", dimensions, w, F64));
        let times = arr1(&[0.0, 600.0]).into_dyn();
        Sandbox::with(&model.edit(|model| model.add("forcing_time", &["forcing_time"], times, F64)))
            .run("in.nc --steps 2")
    };
    let expected = with(&["k"], profile.clone());
    for (dimensions, shape) in
        [(&["forcing_time", "k"][..], &[2, 40][..]), (&["i", "k"], &[6, 40]), (&["i", "j", "k"], &[6, 5, 40])]
    {
        with(dimensions, profile.broadcast(shape).unwrap().to_owned()).assert_same_answers(&expected, "the same wind");
    }
    let still = Sandbox::with(&Model::small_case()).run("in.nc --steps 2");
    assert!(expected["qr"] != still["qr"]);
    with(&["k"], profile * 0.0).assert_same_answers(&still, "no wind");
}

#[test]
fn a_pulse_lifts_dry_air_by_its_integral() {
    let sandbox = with_sounding("1000 300 0\n10000 340 0\n");
    for (peak, dt) in [(2.0, 1), (-3.0, 5), (2.0, 100), (2.0, 450), (2.0, 900)] {
        let run = sandbox.run(&format!("input_sounding --updraft {peak},600 --dt {dt} --duration 900 --precision f64"));
        let lift = (run["th_history"][[0, 0, 60, 0]] - run["th"][[0, 60, 0]]) / 0.004;
        let expected = peak * 1200.0 / PI;
        assert!((lift / expected - 1.0).abs() < 1e-5, "{lift} m, not {expected}");
    }
}

#[test]
fn a_sounding_gives_a_hydrostatic_column() {
    let sandbox = with_sounding("950 290 10\n8000 290 10\n");
    sandbox.exits(0, "run input_sounding -o out.nc").says(&["3600 steps of 1 s", "120 levels", "--updraft W,SECONDS"]);
    let run = sandbox.run("input_sounding --steps 0 --levels 50 --top 5000 --precision f64");
    let virtual_theta = 290.0 * (1.0 + 461.6 / 287.0 * 0.01) / 1.01;
    let exner = run["height"].mapv(|z| 0.95f64.powf(287.0 / 1004.5) - 9.81 * z / (1004.5 * virtual_theta));
    assert_eq!((run["height"][[0, 0, 0]], run["height"][[0, 49, 0]]), (50.0, 4950.0));
    assert!(largest(&(&run["pii"] - exner)) < 1e-13);

    let run = with_sounding(SOUNDING).run("input_sounding --steps 0 --precision f64");
    assert!((run["th"][[0, 12, 0]] - 303.25).abs() < 1e-12 && (run["q"][[0, 12, 0]] - 0.011).abs() < 1e-15);
    let weight = &run["den"] * (&run["q"] + 1.0) * (9.81 * 100.0);
    let drop = |k: usize| (run["p"][[0, k - 1, 0]] - run["p"][[0, k, 0]]) / (weight[[0, k - 1, 0]] + weight[[0, k, 0]]);
    assert!((1..120).all(|k| (drop(k) - 0.5).abs() < 1e-4));
}

#[test]
fn a_sounding_as_people_save_it_gives_the_same_column() {
    let clean = with_sounding(SOUNDING).run("input_sounding --steps 0");
    let windless: Vec<_> = SOUNDING.lines().map(|line| line.split(' ').take(3).collect::<Vec<_>>().join(" ")).collect();
    for text in [
        SOUNDING.replace(' ', "\t"),
        format!("\u{feff}{}", SOUNDING.replace('\n', "\r\n")),
        format!("\n  {}\n", SOUNDING.replace('\n', "  \n\n")),
        SOUNDING.replace('\n', "\r"),
        SOUNDING.replace("1000.0", "1.0D3").replace("500.0", "+.5d+03").replace("0.05", "5E-2"),
        SOUNDING.replace(' ', ", "),
        SOUNDING.replace(' ', ","),
        format!("# p θ q\n{}", SOUNDING.replacen('\n', " ! the ground\n0 300 14\n", 1)),
        windless.join("\n"),
    ] {
        let sandbox = Sandbox::new();
        fs::write(sandbox.path("any name"), &text).unwrap();
        assert_eq!(sandbox.call(["run", "any name", "--steps", "0", "-o", "out.nc"]).status, Some(0), "{text:?}");
        let run = sandbox.load("out.nc");
        assert!(["th", "q", "p", "den", "delz"].iter().all(|name| run[name] == clean[name]), "{text:?}");
    }
}

#[test]
fn a_bad_sounding_is_refused_with_its_line() {
    for (from, to, flags, cause) in [
        ("2000.0", "\n500.0", "", "line 4: heights above the ground must rise, but 500 m follows 500 m"),
        ("500.0", "-5", "", "line 2: heights above the ground must rise"),
        ("", "", "--top 12001", "the sounding ends at 12000 m"),
        ("", "", "--top -1", "a top above 0"),
        ("1000.0", "100000", "", "line 1: the pressure at the ground is 100000, outside 300 to 1200 hPa"),
        ("306.5", "33.3", "", "line 3: θ is 33.3"),
        ("8.0", "-999", "", "line 3: the vapour is -999"),
        ("8.0", "NaN", "", "line 3: \"NaN\" is not a number"),
        ("1000.0", "#DIV/0!", "", "line 1: \"#DIV/0!\" is not a number"),
        ("1000.0 300.0 14.0", "", "", "line 2: has 5 numbers, but the first line of an input_sounding has three"),
        ("306.5", "306,5", "", "line 3: \"306,5\" has a comma"),
        (" -1.0", "", "", "line 3: has 4 numbers"),
        ("1000.0", "pressure\n1000.0", "", "line 1: \"pressure\" is not a number"),
        ("12000.0", "90000.0", "--top 90000", "give a lower top"),
        (SOUNDING, "", "", "needs a line for the ground"),
        ("", "", "--updraft file", "has no updraft"),
    ] {
        let sandbox = with_sounding(SOUNDING.replacen(from, to, 1));
        sandbox.exits(2, &format!("run input_sounding -o out.nc {flags}")).says(&["input_sounding: ", cause]);
        assert_eq!(sandbox.listing(), ["input_sounding"]);
    }
}

#[test]
fn a_wrf_files_w_lifts_it_for_rates_but_not_for_a_picture() {
    let faces = ArrayD::from_shape_fn(IxDyn(&[2, 41, 5, 6]), |at| (at[0] * at[1] * at[3]) as f64 / 8.0);
    let dimensions = ["Time", "bottom_top_stag", "south_north", "west_east"];
    let sandbox = Sandbox::with(&Model::wrfout().edit(|model| model.add("W", &dimensions, faces, F32)));
    let drawn =
        sandbox.exits(0, "run in.nc --time 1 --column 4,2 -o still.nc --plot still.svg").says(&["in still air"]);
    assert!(!drawn.out.contains("heating") && !sandbox.load("still.nc").variables.contains_key("w"));
    assert!(String::from_utf8(sandbox.bytes("still.svg")).unwrap().contains("terms in still air"));
    sandbox.exits(0, "run in.nc --rates --time 1 -o out.nc").says(&["used its updraft W", "Latent heating"]);
    assert_eq!(sandbox.load("out.nc")["w"][[2, 10, 4]], 10.5 * 4.0 / 8.0);
    Sandbox::with(&Model::wrfout()).exits(2, "run in.nc --updraft file -o out.nc").says(&["in.nc: has no updraft"]);
    Sandbox::with(&Model::wrfout()).exits(0, "run in.nc --column 1,1 -o out.nc --plot out.svg");
}

/// The built-in storm is the model's call at the time of the `wrfout`.
#[test]
fn a_step_in_a_supercells_own_updraft_has_nearly_the_models_latent_heating() {
    let sandbox = Sandbox::new();
    fs::copy(project("data/tutorial/wrfout.nc"), sandbox.path("in.nc")).unwrap();
    let heating = |flags: &str| {
        let run = sandbox.run(&format!("--rates {flags}"));
        (&run["heating"] * &run["den"] * &run["delz"]).sum()
    };
    let model = heating("--case storm");
    for dt in [1, 3, 12, 24] {
        let lifted = heating(&format!("in.nc --dt {dt}"));
        assert!((lifted / model - 1.0).abs() < 0.15, "{lifted} at {dt} s, not {model}");
    }
    assert!(heating("in.nc --updraft none") < 0.0 && model > 0.0);
}

#[test]
fn the_summary_lists_what_each_process_moved_with_evaporation_apart() {
    let sandbox = Sandbox::new();
    let reply = sandbox.exits(0, "run --case deep2 --duration 1500 --history 1 --rates -o out.nc");
    let lines = reply.out.lines().skip_while(|line| !line.starts_with("Processes")).skip(1);
    let lines: Vec<_> = lines.take_while(|line| line.starts_with(' ')).collect();
    let mass = |line: &&str| line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap();
    assert!(lines.len() > 10 && lines.iter().map(mass).rev().is_sorted(), "{}", reply.out);

    let run = sandbox.load("out.nc");
    let moved = &run["prevp_history"].slice_axis(Axis(0), (1..).into()) * &run["den"] * &run["delz"];
    for (meaning, sign) in [("condensation on rain", 1.0), ("evaporation of rain", -1.0)] {
        let expected = moved.mapv(|mass| (sign * mass).max(0.0)).sum();
        let printed = lines.iter().find(|line| line.ends_with(meaning)).map(mass).unwrap();
        assert!((printed / expected - 1.0).abs() < 0.006, "{meaning}: {printed}, not {expected}");
    }
}

#[test]
fn a_duration_and_a_place_stand_for_steps_and_a_column() {
    let sandbox = Sandbox::with(&Model::wrfout().edit(|model| {
        model["XLAT"].indexed_iter_mut().for_each(|(at, lat)| *lat = -25.0 + 0.1 * at[1] as f64);
        model["XLONG"].indexed_iter_mut().for_each(|(at, lon)| *lon = -89.0 + 0.1 * at[2] as f64);
    }));
    let run = sandbox.run("in.nc --duration 36 --at -24.73,-88.58");
    run.assert_same_answers(&sandbox.run("in.nc --steps 3 --column 4,3"), "the same column");
    for (flags, cause) in [
        ("--duration 30", "not a whole number of steps of 12 s"),
        ("--duration -12", "are not between 0 and"),
        ("--duration 12 --steps 1", "cannot be used with"),
        ("--at -24.5,-88.8", "outside the domain"),
        ("--at 95,0", "not a latitude"),
        ("--levels 10", "--levels and --top"),
    ] {
        sandbox.exits(2, &format!("run in.nc -o no.nc {flags}")).says(&[cause]);
    }
    sandbox.exits(2, "run -o no.nc --at 0,0").says(&["has no latitudes"]);
    sandbox.exits(2, "run -o no.nc --case warm1 --dt 7").says(&["not a whole number"]);
    Sandbox::with(&Model::wrfout()).exits(2, "run in.nc -o no.nc --at 25.5,-89.25").says(&["idealised"]);
}

#[test]
fn a_bad_updraft_is_refused() {
    let edited =
        |name: &'static str, value: f64| lifted("storm").edit(|model| *model[name].last_mut().unwrap() = value);
    let cooled = Model::small_case().edit(|model| model["th"] = &model["th"] * &model["pii"]);
    let only_temperature = cooled.renamed("th", "t").without(&["pii"]);
    for (model, flags, cause) in [
        (edited("forcing_time", 20.0), "", "forcing_time must rise"),
        (edited("w", 1e4), "", "w = 10000.0 at k = 39"),
        (edited("w", f64::NAN), "", "w holds"),
        (edited("qr", 5.0), "", "qr = 5.0 at (i, k, j) = (26, 39, 3)"),
        (only_temperature, "--updraft 2,600", "an updraft carries θ"),
        (Model::small_case(), "--updraft 2,0", "an updraft of 2 m/s for 0 s"),
        (Model::small_case(), "--updraft 2", "W,SECONDS"),
        (Model::small_case(), "--updraft 300,86400 --dt 86400", "more than 10000 layers"),
    ] {
        let sandbox = Sandbox::with(&model);
        sandbox.exits(2, &format!("run in.nc -o out.nc {flags}")).says(&[cause]);
        assert_eq!(sandbox.listing(), ["in.nc"]);
    }
}
