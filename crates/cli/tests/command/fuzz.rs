//! Seeded fuzzing of what the command parses itself. `WSM5_FUZZ_ROUNDS` makes it go on for longer.

use std::fs;

use fastrand::Rng;

use crate::model::{F64, FORMATS, Model, NETCDF4};
use crate::sandbox::{Reply, Sandbox, WSM5};

fn seeds(rounds: u64) -> impl Iterator<Item = (u64, Rng)> {
    let rounds = std::env::var("WSM5_FUZZ_ROUNDS").map_or(rounds, |text| text.parse().unwrap());
    (0..rounds).map(|seed| (seed, Rng::with_seed(seed)))
}

/// No crash, a message with every failure, and no litter.
#[track_caller]
fn assert_orderly(sandbox: &Sandbox, reply: &Reply, what: &str) {
    assert!(matches!(reply.status, Some(0..=2)), "{what}: {reply:?}");
    assert!(
        reply.status == Some(0)
            || reply.err.contains("error: ")
            || reply.out.contains("FAIL")
            || reply.out.contains("false"),
        "{what}: {reply:?}"
    );
    assert!(sandbox.listing().iter().all(|name| !name.starts_with('.')), "{what}");
}

#[test]
fn any_mix_of_layouts_gives_the_same_answer() {
    let sandbox = Sandbox::with(&Model::wrfout());
    let clean = sandbox.run("in.nc --window 1:4,2:3 --time 1");
    let wrfout = Model::wrfout();
    for (seed, mut random) in seeds(25) {
        let model = wrfout.clone().each(|variable| {
            let is_constant =
                variable.values.outer_iter().all(|time| Some(time) == variable.values.outer_iter().next());
            if is_constant && random.bool() {
                variable.select("Time", 0);
            }
            for axis in 1..variable.dimensions.len() {
                variable.swap_axes(axis, random.usize(..=axis));
            }
            if random.bool() {
                variable.kind = F64;
            }
        });
        let variables = model
            .variables
            .into_iter()
            .map(|(name, variable)| (if random.bool() { name.to_lowercase() } else { name }, variable));
        sandbox.save("in.nc", &Model { variables: variables.collect(), format: FORMATS[random.usize(..4)], ..model });
        sandbox.run("in.nc --window 1:4,2:3 --time 1").assert_same_answers(&clean, &format!("seed {seed}"));
    }
}

#[test]
fn damaged_classic_headers() {
    let sandbox = Sandbox::new();
    let wholes: Vec<_> = FORMATS[..3]
        .iter()
        .map(|&format| {
            sandbox.save("in.nc", &Model { format, ..Model::wrfout() });
            sandbox.bytes("in.nc")
        })
        .collect();
    for (seed, mut random) in seeds(150) {
        let mut bytes = wholes[random.usize(..3)].clone();
        for _ in 0..random.usize(1..4) {
            bytes[random.usize(..1200)] = [0, 1, 0x7f, 0x80, 0xff, random.u8(..)][random.usize(..6)];
        }
        fs::write(sandbox.path("in.nc"), bytes).unwrap();
        assert_orderly(&sandbox, &sandbox.call(["run", "in.nc", "-o", "out.nc"]), &format!("seed {seed}"));
    }
}

#[test]
fn damaged_netcdf_4_files() {
    let sandbox = Sandbox::with(&Model { format: NETCDF4, ..Model::wrfout() });
    let whole = sandbox.bytes("in.nc");
    let mut damaged_headers = 0;
    for (seed, mut random) in seeds(120) {
        let mut bytes = whole.clone();
        bytes[random.usize(..16_000)] ^= 1 << random.u8(..8);
        fs::write(sandbox.path("in.nc"), bytes).unwrap();
        let reply = sandbox.finish("timeout", ["5", WSM5, "compare", "in.nc", "in.nc"]);
        // HDF5's own crashes and hangs end by a signal or by the timeout.
        assert!(reply.status != Some(101) && !reply.err.contains("panicked"), "seed {seed}: {reply:?}");
        assert!(reply.status != Some(2) || reply.err.contains("error: in.nc: "), "seed {seed}: {reply:?}");
        damaged_headers += u32::from(reply.err.contains("attributes cannot be read"));
    }
    assert!(damaged_headers > 0);
}

#[test]
fn damaged_variables_and_attributes() {
    let sandbox = Sandbox::with(&Model::wrfout());
    let wholes = [
        Model::wrfout(),
        sandbox.run("in.nc --history 1"),
        sandbox.run("in.nc --column 2,2 --rates --updraft none --steps 2"),
    ];
    let odd = [0.0, -1.0, 1e-320, 1e29, -1e29, 1e300, f64::INFINITY, f64::NAN];
    for (seed, mut random) in seeds(40) {
        let mut model = wholes[random.usize(..3)].clone();
        let value = odd[random.usize(..odd.len())];
        let name = random.choice(model.variables.keys()).unwrap().clone();
        let attribute = random.choice(model.attributes.keys()).unwrap().clone();
        let variable = model.variable(&name);
        match random.u8(..6) {
            0 => variable.select(&variable.dimensions[random.usize(..variable.dimensions.len())].clone(), 0),
            1 => drop(variable.attributes.insert("scale_factor".into(), value.into())),
            2 => {
                variable.attributes.clear();
                variable.kind = F64;
                variable.values.fill(value);
            }
            3 => model = model.without(&[&name]),
            4 => model = model.with_attribute(&attribute, value),
            _ => model = model.with_attribute(&attribute, "text"),
        }
        sandbox.save("in.nc", &model);
        for line in ["run in.nc -o out.nc", "plot in.nc -o out.svg", "compare in.nc in.nc"] {
            assert_orderly(&sandbox, &sandbox.call(line.split(' ')), &format!("seed {seed}: {line}"));
        }
    }
}

#[test]
fn options() {
    let sandbox = Sandbox::with(&Model::wrfout());
    let numbers =
        ["0", "1", "2", "4", "-1", "1e-300", "0.5", "nan", "4294967296", "18446744073709551615", "", " 3", "٣"];
    let words = ["last", "WRF3.0", "f64", "cpu", "scalar", "neon", "thin2", "a.svg", "2005-08-28_15", "2005-13-99"];
    let commands = [
        (
            "run in.nc -o out.nc",
            "time column window steps dt history plot edition precision memory backend simd threads device",
        ),
        ("bench in.nc --repeats 1", "size dt time edition precision threads simd case"),
        ("validate in.nc --backend cpu", "dt time edition precision simd against"),
        ("compare in.nc in.nc", "time"),
    ];
    for (seed, mut random) in seeds(200) {
        let (command, flags) = commands[random.usize(..8).saturating_sub(4)];
        let mut line: Vec<_> = command.split(' ').map(String::from).collect();
        for _ in 0..random.usize(1..3) {
            let [a, b, c, d] = [0; 4].map(|_| {
                let among = if random.bool() { 4 } else { numbers.len() };
                numbers[random.usize(..among)]
            });
            let word = words[random.usize(..words.len())];
            let values = [
                a.to_owned(),
                b.to_owned(),
                word.to_owned(),
                format!("{a},{b}"),
                format!("{a}:{b},{c}:{d}"),
                format!("{a}x{b}"),
            ];
            let flag = random.choice(flags.split(' ').collect::<Vec<_>>()).unwrap();
            line.push(format!("--{flag}={}", random.choice(values).unwrap()));
        }
        assert_orderly(&sandbox, &sandbox.call(&line), &format!("seed {seed}: {line:?}"));
    }
}
