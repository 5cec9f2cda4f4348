//! The replacements for WRF 4's modules, between stand-ins for WRF and a driver that calls as WRF does.

use std::fs;
use std::path::Path;
use std::process::Command;

use wsm5::{Edition, Field, Fields, Float, Rate, Scheme, VERSION};

use crate::cases::{Case, Reference, assert_wrote, values_in};
use crate::common::pass_rule::{DIAGNOSTICS, PRODUCTION};
use crate::common::{cases, cpu};
use crate::program::{Program, ROOT, fortran, outcome, reals, succeeds};
use crate::wrf_tree::{SHARED_WSM6, Tree, WSM5, WSM6};

/// WRF passes this many of the constants as arguments.
const ARGUMENTS: usize = 15;

/// The compiler's flags for reals of type `T` and OpenMP.
pub fn serial<T: Float>(scheme: Scheme) -> String {
    let precision = reals::<T>();
    format!("{} -fopenmp -DEM_CORE=1 {precision} -D{}", fortran("f2008"), scheme.name().to_uppercase())
}

/// Builds the driver on the files that `wsm5-wrf` gives a release, after WRF's preprocessor.
pub fn build(release: &str, switch: &str, compiler: &str, more_sources: &[&str]) -> Program {
    let tree = Tree::new(release);
    tree.run(switch);
    let compiler = format!("{compiler} -DRELEASE={}", release.replace('.', ""));
    let mut sources = vec!["tests/c_abi/programs/wrf_stand_ins.F90".to_owned()];
    let modules = [SHARED_WSM6, WSM5, WSM6].map(|file| tree.root.join(file)).into_iter().filter(|file| file.exists());
    for source in modules.chain([Path::new(ROOT).join("tests/c_abi/programs/wrf_driver.F90")]) {
        let preprocessed = tree.root.join(source.with_extension("f90").file_name().unwrap());
        let macros = compiler.split(' ').filter(|flag| flag.starts_with("-D"));
        let mut cpp = Command::new("cpp");
        cpp.args(["-P", "-nostdinc", "-traditional", "-Werror", "-DNETCDF"]).args(macros);
        succeeds(cpp.arg("-I").args([&tree.root, &source, &preprocessed]));
        sources.push(preprocessed.display().to_string());
    }
    let sources: Vec<_> = sources.iter().map(|source| &**source).collect();
    let program = Program::build(&compiler, &[&sources, more_sources].concat(), "libwsm5.a");
    fs::write(program.directory.join("namelist.input"), "&physics\n/\n").unwrap();
    request(&program, "");
    program
}

pub fn request(program: &Program, settings: &str) {
    fs::write(program.directory.join("request"), format!("&request {settings} /\n")).unwrap();
}

/// Writes a nest's input, and gives the case as the module sees it.
pub fn provide<T: Float>(program: &Program, nest: &str, case: Case<T>) -> Case<T> {
    fs::write(program.directory.join(format!("{nest}.in")), case.bytes(ARGUMENTS)).unwrap();
    case.with_rounded_constants().with_diagnostics()
}

#[track_caller]
pub fn assert_nest_is<T: Float>(program: &Program, nest: &str, wanted: &Fields<T>) {
    assert_wrote(&program.directory.join(format!("{nest}.out")), wanted);
}

/// A case's answer, but for some fields that keep their input.
fn answer_without<T: Float>(case: &Case<T>, left_alone: &[Field]) -> Fields<T> {
    let mut answer = case.answer();
    for &field in left_alone.iter().filter(|field| field.is_in(case.fields.scheme())) {
        answer[field].assign(&case.fields[field]);
    }
    answer
}

/// Runs cases as the nests of one model, and gives their answers, which are the Rust API's.
fn run_nests<T: Float>(program: &Program, scheme: Scheme, case: impl Fn(&str) -> Case<T>) -> Vec<Fields<T>> {
    let answers: Vec<_> = cases(scheme).iter().map(|name| provide(program, name, case(name)).answer()).collect();
    let run = program.run(&format!("./program {}", cases(scheme).join(" ")));
    let physics = if scheme == Scheme::Wsm5 { "edition wrf4" } else { "scheme wsm6" };
    assert!(run.stdout.starts_with(&format!("WRF: wsm5: version {VERSION}, {physics}")), "{run:?}");
    assert_eq!((run.stdout.lines().count(), &*run.stderr), (1, ""), "{run:?}");
    cases(scheme).iter().zip(&answers).for_each(|(name, answer)| assert_nest_is(program, name, answer));
    answers
}

fn meets_the_reference_cases<T: Float>() {
    for (scheme, variant) in [(Scheme::Wsm5, "wrf4"), (Scheme::Wsm6, "wsm6")] {
        let program = build("4.7.1", "switch", &format!("{} -DWRF_CHEM", serial::<T>(scheme)), &[]);
        let reference = |name: &str| Reference::new(name, variant);
        for (name, answer) in cases(scheme).iter().zip(run_nests(&program, scheme, Case::<T>::named)) {
            reference(name).assert_met_by(&answer);
        }
        for (name, answer) in
            cases(scheme).iter().zip(run_nests(&program, scheme, |name| reference(name).at_rest::<T>()))
        {
            reference(name).assert_diagnosed_by(&answer);
        }
    }
}

#[test]
fn single_precision_meets_the_reference_cases() {
    meets_the_reference_cases::<f32>();
}

#[test]
fn double_precision_meets_the_reference_cases() {
    meets_the_reference_cases::<f64>();
}

#[test]
fn the_constants_are_those_of_the_host_and_its_release() {
    for &scheme in Scheme::ALL {
        let program = build("4.2.1", "switch", &serial::<f64>(scheme), &[]);
        let mut case = Case::<f64>::of(scheme, "harsh");
        let c = &mut case.constants;
        c.named().take(ARGUMENTS).for_each(|(name, value)| *c.get_mut(name).unwrap() = 1.001 * value);
        (c.re_cloud_background, c.re_ice_background, c.re_snow_background) = (2.51e-6, 10.01e-6, 25e-6);
        let case = provide(&program, "harsh", case);
        program.run("./program harsh");
        assert_nest_is(&program, "harsh", &answer_without(&case, &PRODUCTION));
    }
}

#[test]
fn what_is_not_asked_for_is_left_alone() {
    use Field::{Graupel, Graupelncv, Refl10cm, Snow, Snowncv};
    for &scheme in Scheme::ALL {
        let program = build("4.3.3", "switch", &serial::<f32>(scheme), &[]);
        let case = provide(&program, "sweep", Case::<f32>::of(scheme, "sweep"));
        for (settings, left_alone) in [
            ("has_req=0,1,1", &Field::RADII[..]),
            ("has_req=1,0,1", &Field::RADII),
            ("has_req=1,1,0", &Field::RADII),
            ("diagflag=F", &[Refl10cm]),
            ("do_radar_ref=0", &[Refl10cm]),
            ("optionals=F", &[Refl10cm, Snow, Snowncv, Graupel, Graupelncv]),
            ("has_req=0,0,0 do_radar_ref=0 dummies=T", &DIAGNOSTICS),
        ] {
            request(&program, settings);
            let watcher = if settings.contains("dummies") { "valgrind --quiet --error-exitcode=9" } else { "" };
            program.run(&format!("WSM5_BACKEND=cpu {watcher} ./program sweep"));
            assert_nest_is(&program, "sweep", &answer_without(&case, &[left_alone, &PRODUCTION].concat()));
        }
    }
}

#[test]
fn the_accelerator_configuration_passes_no_diagnostics() {
    let program = build("4.3.3", "switch", &format!("{} -D_ACCEL", serial::<f32>(Scheme::Wsm5)), &[]);
    let case = provide(&program, "sweep", Case::<f32>::named("sweep"));
    program.run("./program sweep");
    assert_nest_is(&program, "sweep", &answer_without(&case, &DIAGNOSTICS));
}

#[test]
fn wrf_chem_with_scavenging_off_gets_what_its_release_gives() {
    for (release, settings, is_zeroed) in
        [("4.2.2", "evapprod=5", false), ("4.3.3", "wetscav_on=F", false), ("4.6.0", "wetscav_on=F", true)]
    {
        let program = build(release, "switch", &format!("{} -DWRF_CHEM", serial::<f32>(Scheme::Wsm6)), &[]);
        let case = provide(&program, "sweep", Case::<f32>::named("sweep6"));
        let mut wanted = answer_without(&case, &PRODUCTION);
        if is_zeroed {
            PRODUCTION.iter().for_each(|&field| wanted[field].fill(0.0));
        }
        request(&program, settings);
        program.run("./program sweep");
        assert_nest_is(&program, "sweep", &wanted);
    }
}

#[test]
fn the_variable_adds_to_the_namelists_hail_opt_or_overrides_it() {
    let program = build("4.7.1", "switch", &format!("{} -DWRF_CHEM", serial::<f32>(Scheme::Wsm6)), &[]);
    let case = provide(&program, "harsh", Case::<f32>::named("harsh6"));
    request(&program, "hail_opt=1");
    for (variable, parameters) in
        [("", "hail_opt=1"), ("n0g=1e5", "hail_opt=1,n0g=1e5"), ("hail_opt=0,xncr=1e8", "xncr=1e8")]
    {
        let run = program.run(&format!("WSM5_PARAMETERS={variable} ./program harsh"));
        assert!(run.stdout.ends_with(&format!(", parameters {parameters}\n")), "{run:?}");
        let mut options = cpu(Edition::Wrf4);
        options.parameters = parameters.parse().unwrap();
        assert_nest_is(&program, "harsh", &case.stepped(options, 1));
    }
}

#[test]
fn each_nest_sums_its_rates_from_the_end_of_a_digital_filter_and_is_named_in_its_captures() {
    for &scheme in Scheme::ALL {
        let compiler = format!("{} -DWRF_CHEM", serial::<f32>(scheme));
        let program = build("4.3.3", "switch --rates heating,flux_qg,praut,pcond,pcond_neg", &compiler, &[]);
        let nests = ["sweep", "harsh"].map(|name| (name, provide(&program, name, Case::<f32>::of(scheme, name))));
        // Forwards within the filter, and in its two other stages that run the physics.
        for stage in [2, 4, 5] {
            request(&program, &format!("dfi_opt=3 dfi_stage={stage}"));
            program.run("./program sweep");
            assert_nest_is(&program, "sweep", &nests[0].1.answer());
            assert!(values_in::<f32>(&program.directory.join("sweep.rates")).all(|sum| sum == 0.0 || sum == 4096.0));
        }
        request(&program, if scheme == Scheme::Wsm5 { "dfi_opt=0 dfi_stage=0" } else { "dfi_opt=3 dfi_stage=3" });
        program.run("WSM5_CAPTURE=1 ./program sweep harsh");
        for (number, (name, mut case)) in (1..).zip(nests) {
            assert_nest_is(&program, name, &case.answer());
            let mut written = values_in::<f32>(&program.directory.join(format!("{name}.rates")));
            for (rate, first, cap) in [
                (Rate::CloudToRain, 0.0, f32::MAX),
                (Rate::LatentHeating, 4096.0, f32::MAX),
                (Rate::Condensation, 0.0, f32::MAX),
                (Rate::Condensation, 0.0, 0.0),
                (Rate::GraupelFlux, 0.0, f32::MAX),
            ] {
                let cells = if rate.is_in(scheme) { case.fields.request(rate).len() } else { continue };
                let [rounded, low] = [(); 2].map(|()| written.by_ref().take(cells).collect::<Vec<_>>());
                let answer = case.answer();
                assert!(low.len() == cells && answer[rate].iter().any(|&value| value.min(cap) != 0.0));
                for ((rounded, low), &value) in rounded.into_iter().zip(low).zip(&answer[rate]) {
                    let sum = first + f64::from(value.min(cap)) * case.dt;
                    let error = f64::from(rounded) + f64::from(low) - sum;
                    assert!(
                        rounded == sum as f32 && error.abs() <= 1e-14 * sum.abs() + 1e-44,
                        "{rate:?}: {sum} + {error}"
                    );
                }
            }

            // The nests have the same bounds, and so their captures the same names.
            let suffix = if number == 1 { "" } else { "_2" };
            let file =
                netcdf::open(program.directory.join(format!("wsm5_call1_rank50_i19to37_j3to4{suffix}.nc"))).unwrap();
            let stamp = ["nest", "model_time"].map(|name| file.attribute(name).unwrap().value().unwrap());
            assert_eq!(stamp, [number.into(), format!("2019-05-01_12:00:0{number}").into()]);
            let place = ["lat", "lon"].map(|name| file.variable(name).unwrap().get_value::<f32, _>([1, 2]).unwrap());
            assert_eq!(place, [4.0, 121.0]);
        }
    }
}

#[test]
fn errors_go_through_wrf() {
    for &scheme in Scheme::ALL {
        let program = build("4.3.3", "switch", &format!("{} -DWRF_CHEM", serial::<f32>(scheme)), &[]);
        let mut case = Case::<f32>::of(scheme, "storm");
        case.fields[Field::Den][[20, 2, 24]] = -1.0;
        let case = provide(&program, "storm", case);
        let error = "1 bad column; first: den = -1.0 at (i, k, j) = (25, 3, 21), outside 1e-9 to 1e2; domain 1; \
            time 2019-05-01_12:00:01; latitude 21.000, longitude 125.000";
        let advised = format!("{error}. The usual cause is a model that has become unstable: try a shorter time_step");
        for (setting, reason) in [("WSM5_ON_ERROR=stop", &*advised), ("WSM5_BACKEND=abacus", "domain 1: WSM5_BACKEND")]
        {
            let run = outcome(&mut program.command(&format!("WSM5_LOG=quiet {setting} ./program storm")));
            let is_fatal = run.status == Some(7) && run.stdout.starts_with("FATAL: wsm5: ");
            assert!(is_fatal && run.stdout.contains(reason), "{run:?}");
        }
        let run = program.run("WSM5_LOG=quiet WSM5_ON_ERROR=warn ./program storm");
        assert!(run.stdout.starts_with(&format!("WRF: wsm5: warning: {error}")), "{run:?}");
        assert_nest_is(&program, "storm", &case.answer());
    }
}
