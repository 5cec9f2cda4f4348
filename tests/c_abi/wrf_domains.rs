//! Each of WRF's domains has its own parameters, from the namelist or a restart file, and on every rank.

use std::fs;

use wsm5::{Edition, Parameter, Scheme};

use crate::cases::Case;
use crate::common::cpu;
use crate::program::{MPIRUN, Program, outcome};
use crate::wrf_module::{assert_nest_is, build, provide, request, serial};

/// The second and the fourth are nests of the first, and the third is one of the second.
const DOMAINS: [&str; 4] = ["d01", "d02", "d03", "d04"];

/// The driver with WSM6, and the case that each of its domains steps.
struct Model(Program, Case<f32>);

impl Model {
    fn new() -> Self {
        let program = build("4.7.1", "switch", &format!("{} -DWRF_CHEM", serial::<f32>(Scheme::Wsm6)), &[]);
        let [case, ..] = DOMAINS.map(|domain| provide(&program, domain, Case::named("sweep6")));
        Self(program, case)
    }

    fn configure(&self, namelist: &str, settings: &str) {
        fs::write(self.0.directory.join("namelist.input"), namelist).unwrap();
        request(&self.0, &format!("parent_id=0,1,2,1 {settings}"));
    }

    /// Runs a domain for each of `wanted`, and asserts that it computes with those parameters and records them.
    /// Gives the log.
    #[track_caller]
    fn assert_runs_with(&self, variables: &str, wanted: &[&str]) -> String {
        let log = self.0.run(&format!("{variables} ./program {}", DOMAINS[..wanted.len()].join(" "))).stdout;
        for (domain, parameters) in DOMAINS.iter().zip(wanted) {
            let history = fs::read_to_string(self.0.directory.join(format!("{domain}.history"))).unwrap();
            assert_eq!(history, format!("WSM_PARAMETERS={parameters}\nMP_PHYSICS=4\n"), "{domain}");
            let mut options = cpu(Edition::Wrf4);
            options.parameters = parameters.parse().unwrap();
            assert_nest_is(&self.0, domain, &self.1.stepped(options, 1));
        }
        log
    }

    #[track_caller]
    fn assert_stops(&self, reason: &str) {
        let run = outcome(&mut self.0.command("./program d01"));
        assert!(run.status == Some(7) && run.stdout.contains(reason), "{run:?}");
    }
}

fn group(entries: &str) -> String {
    format!("&physics\n mp_physics = 6\n/\n&wsm5\n wsm_parameters = {entries}\n/\n&dynamics\n/\n")
}

/// Every factor of a process, in more characters than WRF broadcasts or its output servers take.
fn many_parameters(scheme: Scheme) -> String {
    let factors = Parameter::all().filter(|parameter| parameter.scales().is_some_and(|rate| rate.is_in(scheme)));
    factors.map(|factor| format!("{}=1.000000123456789", factor.name())).collect::<Vec<_>>().join(",")
}

#[test]
fn the_namelist_gives_each_domain_its_parameters_or_its_parents() {
    let model = Model::new();
    let (first, second) = ("xncr=1e8", "n0r=2e7,xncr=5e7");
    let second = &*second.parse::<wsm5::Parameters>().unwrap().to_string();
    model.configure(&group("'xncr=1e8', 'xncr=5e7,n0r=2e7'"), "");
    let log = model.assert_runs_with("", &[first, second, second, first]);
    assert_eq!(log.lines().count(), 2, "domains with the same parameters share a handle: {log}");
    model.configure(&group("'xncr=1e8', , 'hail_opt=0', ''"), "hail_opt=1");
    model.assert_runs_with("", &["hail_opt=1,xncr=1e8", "hail_opt=1,xncr=1e8", "", "hail_opt=1"]);
    model.configure(&group("'xncr=1e8', 'hail_opt=1'"), "");
    model.assert_runs_with("WSM5_PARAMETERS=xncr=2e8", &["xncr=2e8", "hail_opt=1,xncr=2e8"]);

    for as_saved in [
        "&WSM5 WSM_PARAMETERS(1)=\"XNCR = 1D8\"/",
        "\u{feff}&physics\r\n/\r\n\t&wsm5\r\n\twsm_parameters = 'xncr=1e8', ! it's maritime\r\n/\r\n",
        "! &wsm5 wsm_parameters = 'xncr=2e8' /\n&wsm5\n wsm_parameters = 'xncr=3e8,\n   xncr=1e8',\n /\nnotes: a & b",
    ] {
        model.configure(as_saved, "");
        model.assert_runs_with("", &[first]);
    }
    for (namelist, reason) in [
        (group("'', '', 'ncr=1e8'"), "domain 3: wsm_parameters in namelist.input: unknown parameter \"ncr\""),
        (group("'xncr=300'"), "xncr = 300 is outside"),
        (group("xncr=1e8"), "cannot read the group &wsm5"),
        (group("'xncr=1e8"), "cannot read the group &wsm5"),
        (group(&"'',".repeat(22)), "cannot read the group &wsm5"),
        ("&wsm5 parameters = 'xncr=1e8' /".into(), "cannot read the group &wsm5"),
        ("&wsm5 wsm_parameters = 'xncr=1e8'\n".into(), "cannot read the group &wsm5"),
        (group("'xncr=1e8'").replace("&wsm5", "&wsm6"), "belongs in the group &wsm5"),
        (group("'xncr=1e8'").repeat(2), "appears twice"),
        (group(&format!("'{}'", "xncr=1e8,".repeat(500))), "over 4000 characters"),
    ] {
        model.configure(&namelist, "");
        model.assert_stops(reason);
    }
    model.configure(&group(&format!("'{}'", many_parameters(Scheme::Wsm6))), "nio_tasks_per_group=1");
    model.assert_stops("output servers cannot write");
}

#[test]
fn a_restart_keeps_the_files_parameters_unless_it_names_others() {
    let model = Model::new();
    let kept = ["xncr=1e8", "hail_opt=1,xncr=5e7", "", "xncr=1e8"];
    model.configure(&group("'xncr=1e8', 'xncr=5e7,hail_opt=1', ''"), "");
    model.assert_runs_with("", &kept);
    for namelist in [group("'xncr=1e8', 'xncr=5e7,hail_opt=1', ''"), group("''"), "&physics\n/\n".into()] {
        model.configure(&namelist, "restart=T");
        assert!(!model.assert_runs_with("", &kept).contains("change"));
    }

    model.configure(&group(", 'xncr=2e8'"), "restart=T");
    let log = model.assert_runs_with("", &["xncr=1e8", "xncr=2e8"]);
    let change = "domain 2: the parameters change at this restart, from \"hail_opt=1,xncr=5e7\" to \"xncr=2e8\"";
    assert!(log.contains(change) && !log.contains("domain 1"), "{log}");

    // What the variable or hail_opt changed is kept too, until they change it again.
    for (variables, hail_opt, wanted, is_change) in [
        ("WSM5_PARAMETERS=xncr=2e8", 0, "xncr=2e8", true),
        ("", 0, "xncr=2e8", false),
        ("", 1, "hail_opt=1,xncr=2e8", true),
        ("", 1, "hail_opt=1,xncr=2e8", false),
        ("WSM5_PARAMETERS=hail_opt=0", 1, "xncr=2e8", true),
        ("", 1, "xncr=2e8", false),
    ] {
        model.configure("", &format!("restart=T hail_opt={hail_opt}"));
        assert_eq!(model.assert_runs_with(variables, &[wanted]).contains("change"), is_change);
    }

    // A nest that starts after the restart has no file, and a file of stock WRF has no parameters.
    fs::remove_file(model.0.directory.join("d02.restart")).unwrap();
    model.assert_runs_with("", &["xncr=2e8", "xncr=2e8"]);
    fs::write(model.0.directory.join("d01.restart"), "MP_PHYSICS=6\n").unwrap();
    assert!(!model.assert_runs_with("", &["hail_opt=1"]).contains("change"));
}

#[test]
fn four_ranks_that_start_unequally_often_get_a_gpu_each_and_all_of_a_restarts_parameters() {
    let compiler = "mpifort -DEM_CORE=1 -DDM_PARALLEL -Wl,--wrap=wsm5_create_from_env";
    let program = build("4.3.3", "switch", compiler, &["tests/c_abi/programs/wrf_options_spy.c"]);
    provide(&program, "d01", Case::<f32>::named("thin3"));
    let parameters = many_parameters(Scheme::Wsm5);
    assert!(parameters.len() > 256);
    fs::write(program.directory.join("d01.restart"), format!("WSM_PARAMETERS={parameters}\nWSM_HAIL_OPT=0\n")).unwrap();
    request(&program, "restart=T more_starts=0,1,1,2");
    let run = program.run(&format!("OMPI_MCA_mpi_yield_when_idle=1 {MPIRUN} --timeout 300 -n 4 ./program d01"));
    let (mut devices, log): (Vec<_>, Vec<_>) = run.stdout.lines().partition(|line| line.starts_with("rank"));
    devices.sort_unstable();
    assert_eq!(devices, [0, 1, 2, 3].map(|n| format!("rank {} asks for device {n}", 50 + n)));
    assert!(log.len() == 4 && log.iter().all(|line| line.ends_with(&parameters)), "{run:?}");
}
