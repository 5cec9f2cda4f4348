//! Fortran callers: of the original symbols, and of the module `wsm5`.

use std::fs;

use wsm5::{Constants, Edition, Float, Radii, Rate, State, VERSION, Wsm5};

use crate::common::{CASES, case, cpu, expected, pass_rule};
use crate::program::{Program, values_of};

const STRICT: &str = "gfortran -std=f2008 -fcheck=all -ffpe-trap=invalid,zero,overflow";

pub fn same_bits<T: Float>(a: impl IntoIterator<Item = T>, b: impl IntoIterator<Item = T>) -> bool {
    let bits = |value: T| value.into().to_bits();
    a.into_iter().map(bits).eq(b.into_iter().map(bits))
}

#[test]
fn the_original_symbols_give_wrfs_answer_inside_halos_of_nan() {
    let program = Program::build(STRICT, &["tests/c_abi/programs/halos.f90"], "libwsm5.a");
    for (name, &edition) in CASES.iter().flat_map(|name| Edition::ALL.iter().map(move |edition| (name, edition))) {
        let input = case(name);
        let answer = program.provide(&input, cpu(edition), 1);
        for threads in [1, 2] {
            program.run(&format!("WSM5_EDITION={edition} WSM5_THREADS={threads} ./program"));
            assert!(same_bits(program.output(), values_of(&answer)), "{name}, {edition}, {threads} threads");
        }
        let wrf = expected(name, edition);
        let errors = pass_rule::errors(&input.0.cast(), &answer.cast(), &wrf.state);
        let steady: Vec<_> = errors.iter().zip(&wrf.steady).filter(|column| *column.1).map(|column| column.0).collect();
        assert!(steady.iter().filter(|error| error.0 > 1.0).count() * 100 <= steady.len(), "{name}, {edition}");
    }
}

/// Runs `module.f90` with default reals of type `T`. It captures its first call.
pub fn run_module<T: Float>() -> (Program, State<T>) {
    let flags = if T::NAME == "f64" { "-fdefault-real-8" } else { "" };
    let sources = ["fortran/wsm5.f90", "tests/c_abi/programs/module.f90"];
    let program = Program::build(&format!("{STRICT} {flags}"), &sources, "libwsm5.so.0");
    program.provide(&case("harsh"), cpu(Edition::Wrf4), 0);

    let mut c = Constants::WRF;
    #[rustfmt::skip]
    let fields = [
        &mut c.cpd, &mut c.cpv, &mut c.rv, &mut c.ep2, &mut c.cliq, &mut c.cice, &mut c.t0c, &mut c.psat, &mut c.xlv0,
        &mut c.xls, &mut c.xlf0, &mut c.qmin, &mut c.den0, &mut c.denr, &mut c.dens,
        &mut c.re_cloud_background, &mut c.re_ice_background, &mut c.re_snow_background,
    ];
    let changed = fields.map(|field| {
        *field *= 1.001;
        field.to_ne_bytes()
    });
    fs::write(program.directory.join("constants.bin"), changed.as_flattened()).unwrap();

    let run = program.run("WSM5_ON_ERROR=warn WSM5_LOG=timing WSM5_CAPTURE=1 ./program");
    let lines = [
        "the option edition is 9; use ".into(),
        format!("host: wsm5: version {VERSION}, edition wrf4 (conserving), scalar, 2 threads"),
        "host: wsm5: warning: 1 bad column; first: den = -1.0 at (i, k, j) = (2, 3, 1)".into(),
        "host: wsm5: warning: this needs the GPU".into(),
        "host: wsm5: warning: this needs the GPU".into(),
        format!("version {VERSION}, stops: F"),
        "host: wsm5: timing: 2 calls (0 on the GPU, 1 failed)".into(),
    ];
    assert_eq!((run.stdout.lines().count(), &*run.stderr), (lines.len(), ""), "{run:?}");
    assert!(run.stdout.lines().zip(lines).all(|(line, start)| line.starts_with(&start)), "{run:?}");

    let (mut state, dt) = case::<T>("harsh");
    let mut outputs: [_; 7] = std::array::from_fn(|_| state.th.clone());
    let [cloud, ice, snow, reflectivity, rates @ ..] = outputs.each_mut().map(|array| array.view_mut());
    let mut tile = state.tile();
    (tile.constants, tile.radii, tile.refl_10cm) = (c, Some(Radii { cloud, ice, snow }), Some(reflectivity));
    for (rate, into) in [Rate::LatentHeating, Rate::CloudToRain, Rate::SnowFlux].into_iter().zip(rates) {
        tile.rates.request(rate, into);
    }
    let mut options = cpu(Edition::Wrf4);
    options.conserve = true;
    Wsm5::new(options).unwrap().step(tile, dt).unwrap();
    assert!(same_bits(program.output(), values_of(&state).chain(outputs.into_iter().flatten())));
    (program, state)
}

#[test]
fn the_module_passes_every_option_and_output_in_both_precisions() {
    run_module::<f32>();
    run_module::<f64>();
}
