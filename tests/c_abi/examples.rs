//! The examples do what they say.

use wsm5::{Options, Scheme};

use crate::common::gpu;
use crate::program::{MPIRUN, Program, fortran};

#[path = "../../examples/column.rs"]
#[expect(dead_code, reason = "its `main` only prints")]
mod column;

#[test]
fn the_column_rains_as_much_from_c_fortran_and_rust() {
    let rain = column::rain().unwrap();
    assert!(rain > 1.0);
    let line = format!("{rain:.2} mm of rain\n");
    let c = Program::c("examples/column.c").run("./program").stdout;
    let sources = ["fortran/wsm5.f90", "examples/column.f90"];
    let fortran = Program::build(&fortran("f2003"), &sources, "libwsm5.a").run("./program").stdout;
    assert!(c.starts_with(&line) && fortran.starts_with(&line), "{line}{c}{fortran}");
}

#[test]
fn valgrind_finds_nothing_in_the_c_example() {
    let program = Program::c("examples/column.c");
    let valgrind = "valgrind --quiet --error-exitcode=9 --leak-check=full";
    for settings in ["", "WSM5_SIMD=scalar WSM5_EDITION=wrf3.0 WSM5_CAPTURE=2 WSM5_LOG=timing"] {
        program.run(&format!("WSM5_BACKEND=cpu {settings} {valgrind} ./program"));
    }
}

#[test]
fn mpi_ranks_and_openmp_threads_give_the_same_bits() {
    let program = Program::build("mpifort -fopenmp", &["fortran/wsm5.f90", "examples/mpi_openmp.f90"], "libwsm5.so.0");
    let answers = [(1, 1), (1, 2), (4, 1), (4, 2)].map(|(ranks, threads)| {
        let run = program.run(&format!("OMP_NUM_THREADS={threads} {MPIRUN} -n {ranks} ./program"));
        assert_eq!(run.stderr.matches("wsm5: version").count(), ranks, "{run:?}");
        run.stdout
    });
    let (heaviest, _) = answers[0].split_once(" mm of rain at most, checksum ").unwrap();
    assert!(heaviest.parse::<f64>().unwrap() > 1.0);
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
    assert_ne!(program.run(&format!("WSM5_EDITION=wrf3.0 {MPIRUN} -n 1 ./program")).stdout, answers[0]);
}

#[test]
fn device_pointers_and_pinned_arrays_give_the_cpus_bits() {
    for (scheme, precision) in Scheme::ALL.iter().flat_map(|scheme| ["", "-DDOUBLE"].map(|flag| (scheme, flag))) {
        let program = Program::build(&format!("cc -std=c11 {precision}"), &["examples/device.c"], "libwsm5.so.0");
        let run = program.run(&format!("./program {scheme}"));
        match gpu(Options::default()) {
            Some(_) => assert_eq!(run.stdout.matches("the same bits as the CPU").count(), 5, "{run:?}"),
            None => assert!(run.stdout.starts_with("SKIPPED"), "{run:?}"),
        }
    }
}
