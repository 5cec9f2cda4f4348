//! `wsm5-mpas` on a tree that looks like MPAS's, and the model that make or CMake then builds from that tree.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use wsm5::{Field, Fields, Float};

use crate::cases::{Case, assert_wrote};
use crate::model_tree::{Tree, assert_refuses};
use crate::program::{LIBRARIES, MPIRUN, Program, ROOT, outcome, succeeds};

const MAKEFILE: &str = "src/Makefile";
const CMAKE_LISTS: &str = "src/core_atmosphere/CMakeLists.txt";
const REGISTRY: &str = "src/core_atmosphere/Registry.xml";
const DRIVER: &str = "src/core_atmosphere/physics/mpas_atmphys_driver_microphysics.F";
const WRAPPER: &str = "src/core_atmosphere/physics/physics_wrf/module_mp_wsm6.F";
const MMM_WSM6: &str = "src/core_atmosphere/physics/physics_mmm/mp_wsm6.F90";
const STAND_INS: &str = "src/framework/stand_ins.F";

/// As in MPAS, the top Makefile gives `LIBS` on the command line, and CMake puts the physics in a shared library.
fn mpas(release: &str) -> Tree {
    let tree = Tree::empty("wsm5-mpas");
    let program = |name| fs::read_to_string(Path::new(ROOT).join("tests/c_abi/programs").join(name)).unwrap();
    tree.write(STAND_INS, &program("mpas_stand_ins.F90"));
    tree.write(DRIVER, &program("mpas_driver.F90"));
    tree.write(WRAPPER, "module module_mp_wsm6\nend module\n");
    tree.write(MMM_WSM6, "module mp_wsm6\nend module\n");
    tree.write(REGISTRY, &format!("<?xml version=\"1.0\"?>\n<registry model=\"mpas\" version=\"{release}\">\n"));
    let physics = [STAND_INS, MMM_WSM6, WRAPPER].map(|file| format!("../{file}")).join(" ");
    tree.write("Makefile", "all:\n\tcd src; $(MAKE) LIBS=-lm\n");
    tree.write(MAKEFILE, &format!("all:\n\t$(FC) $(FFLAGS) -o ../program {physics} ../{DRIVER} $(LIBS)"));
    let physics = physics.replace("../", "../../");
    tree.write(CMAKE_LISTS, &format!("add_library(core_atmosphere SHARED {physics})\n"));
    let project = format!(
        "cmake_minimum_required(VERSION 3.12)\nproject(MPAS Fortran)\nset(CMAKE_Fortran_MODULE_DIRECTORY ${{CMAKE_BINARY_DIR}})\n\
        add_subdirectory(src/core_atmosphere)\nadd_executable(program {DRIVER})\ntarget_link_libraries(program core_atmosphere)\n"
    );
    tree.write("CMakeLists.txt", &project);
    tree
}

/// Switches a tree and builds it with the flags of MPAS's debug build, warnings as errors, and reals of type `T`.
fn build<T: Float>(release: &str, switch: &str) -> Program {
    let mut tree = mpas(release);
    let with_a_space = tree.prefix.with_file_name("my prefix");
    fs::rename(&tree.prefix, &with_a_space).unwrap();
    tree.prefix = with_a_space;
    for (built, installed) in [("libwsm5.a", "libwsm5.a"), ("libwsm5.so.0", "libwsm5.so")] {
        symlink(LIBRARIES.directory.join(built), tree.prefix.join("lib").join(installed)).unwrap();
    }
    tree.run(switch);
    let precision = if T::NAME == "f32" { "-DSINGLE_PRECISION" } else { "-fdefault-real-8 -fdefault-double-8" };
    let flags = format!(
        "-std=f2008 -ffree-form -ffree-line-length-none -fopenmp -D_MPI -Dmpas {precision} \
        -fcheck=all,no-array-temps -ffpe-trap=invalid,zero,overflow -Wall -Wextra -Wno-unused-dummy-argument -Werror"
    );
    let program = Program { directory: tree.root };
    let run = |line| succeeds(program.command(line).env("FC", "mpifort").env("FFLAGS", &flags).env_remove("MAKEFLAGS"));
    if switch.contains("--cmake") {
        run("cmake -B build -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=..");
        run("cmake --build build");
    } else {
        run("make");
    }
    program
}

/// One row of cells, with bounds on the radii that are not WRF's.
fn cells<T: Float>() -> Case<T> {
    let mut case = Case::named("harsh6").tiled(1, 70);
    (case.constants.re_cloud_background, case.constants.re_snow_max) = (4e-6, 300e-6);
    case.with_rounded_constants().with_diagnostics()
}

fn provide<T: Float>(program: &Program, rank: usize, case: &Case<T>) {
    fs::write(program.directory.join(format!("{rank}.in")), case.bytes(usize::MAX)).unwrap();
}

/// What the driver should write: the Rust API's answer, but for the rates of scavenging, which MPAS does not ask for.
fn answer<T: Float>(case: &Case<T>) -> Fields<T> {
    let mut answer = case.answer();
    answer.fields.retain(|field, _| ![Field::Rainprod, Field::Evapprod].contains(field));
    answer
}

/// Reads a log and deletes it. One that was never written is empty.
fn take_log(program: &Program, name: &str) -> String {
    let text = fs::read_to_string(program.directory.join(name)).unwrap_or_default();
    _ = fs::remove_file(program.directory.join(name));
    text
}

fn gives_the_answer_of_the_api<T: Float>(program: &Program) {
    let case = cells::<T>();
    provide(program, 0, &case);
    let run = program.run("./program");
    assert_wrote(&program.directory.join("0.out"), &answer(&case));
    let log = take_log(program, "log.0.out");
    assert!(log.starts_with(" wsm5: ") && log.lines().count() == 1 && !run.stderr.contains("wsm5"), "{log}{run:?}");
}

#[test]
fn make_builds_82_in_double_precision_and_radii_are_optional() {
    let program = build::<f64>("8.2.3", "switch --shared");
    gives_the_answer_of_the_api::<f64>(&program);

    let case = cells::<f64>();
    let mut wanted = answer(&case);
    Field::RADII.into_iter().for_each(|field| wanted[field].assign(&case.fields[field]));
    program.run("./program 0");
    assert_wrote(&program.directory.join("0.out"), &wanted);
}

#[test]
fn cmake_builds_82_in_single_precision() {
    gives_the_answer_of_the_api::<f32>(&build::<f32>("8.2.1", "switch --cmake --shared"));
}

#[test]
fn cmake_builds_83_in_double_precision() {
    gives_the_answer_of_the_api::<f64>(&build::<f64>("8.3.0", "switch --cmake"));
}

#[test]
fn make_builds_83_in_single_precision_and_each_failure_stops_it() {
    let program = build::<f32>("8.3.1", "switch");
    gives_the_answer_of_the_api::<f32>(&program);

    let assert_stops = |line: &str, rank: usize, cause: &str| {
        _ = fs::remove_file(program.directory.join(format!("{rank}.out")));
        let run = outcome(&mut program.command(line));
        // A long message is logged in pieces.
        let log = take_log(&program, &format!("log.{rank}.err")).replace("\nERROR: ", "");
        assert!(
            run.status == Some(1) && log.starts_with("ERROR: wsm5: error: ") && log.contains(cause),
            "{log}{run:?}"
        );
        assert!(!program.directory.join(format!("{rank}.out")).exists());
    };
    assert_stops("WSM5_PARAMETERS=xnrc=1e8 ./program", 0, "xnrc");
    assert_stops("WSM5_PARAMETERS=xnrc=1e8 WSM5_ON_ERROR=warn ./program", 0, "xnrc");
    assert_stops("WSM5_BACKEND=gpu CUDA_VISIBLE_DEVICES= ./program", 0, "GPU");
    let long_name = "$n".repeat(300);
    assert_stops(&format!("WSM5_PARAMETERS={long_name}=1 ./program"), 0, &long_name);

    let mut unstable = cells::<f32>();
    unstable.fields[Field::Qc][[0, 2, 30]] = f32::NAN;
    provide(&program, 1, &unstable);
    let cause = "1 bad column; first: qc = NaN at (i, k, j) = (31, 3, 1)";
    assert_stops(&format!("{MPIRUN} -n 2 ./program"), 1, cause);

    // Only rank 0 has an output log. Captures show that the library knows each rank.
    program.run(&format!("WSM5_ON_ERROR=warn WSM5_CAPTURE=1 {MPIRUN} -n 2 ./program"));
    assert!(take_log(&program, "log.1.err").contains(&format!("wsm5: warning: {cause}")));
    assert!(program.directory.join("wsm5_call1_rank1_i1to23_j1to1.nc").exists());
    assert_wrote(&program.directory.join("0.out"), &answer(&cells::<f32>()));
}

#[test]
fn switch_touches_three_files_once_and_undo_restores_every_byte() {
    for release in ["8.2.1", "8.2.3", "8.3.0", "8.3.1"] {
        for (switch, build_file) in [("switch", MAKEFILE), ("switch --cmake", CMAKE_LISTS)] {
            let tree = mpas(release);
            let stock = tree.files();
            assert!(tree.touched_by("undo").is_empty());
            assert_eq!(tree.touched_by(switch), [build_file, DRIVER, WRAPPER]);
            assert!(tree.touched_by(switch).is_empty());
            assert_eq!(tree.touched_by(&format!("{switch} --shared")), [build_file]);
            assert_eq!(tree.touched_by("undo"), [build_file, DRIVER, WRAPPER]);
            assert_eq!(tree.files(), stock);
        }
    }
}

#[test]
fn an_upgrade_recompiles_the_driver_and_the_users_edits_survive() {
    let tree = mpas("8.3.1");
    let edited = |text: &str| text.replace("hail_opt=0", "hail_opt=1");
    let stock = tree.read(DRIVER);
    tree.run("switch");
    let module = tree.prefix.join("share/wsm5/wsm5.f90");
    fs::write(&module, fs::read_to_string(&module).unwrap() + "! Newer\n").unwrap();
    assert_eq!(tree.touched_by("switch"), [DRIVER, WRAPPER]);
    tree.write(DRIVER, &edited(&tree.read(DRIVER)));
    tree.run("undo");
    assert_eq!(tree.read(DRIVER), edited(&stock));
}

#[test]
fn a_tree_that_cannot_work_is_left_as_it_is() {
    for release in ["7.3", "8.0.1", "8.1.0", "8.4.0", "8.20.0", "9.0.0"] {
        assert_refuses(&mpas(release), "switch", &format!("MPAS {release} is not supported"));
    }
    assert_refuses(&mpas("8.2.0"), "switch --cmake", "8.2.1 or later");

    let tree = mpas("8.3.1");
    for usage in ["", "swap", "switch --rates all", "switch --rates=all", "undo --cmake", "switch elsewhere"] {
        assert_refuses(&tree, usage, "usage: wsm5-mpas");
    }
    tree.run("switch");
    fs::remove_file(tree.root.join(format!("{WRAPPER}.stock"))).unwrap();
    assert_refuses(&tree, "undo", ".stock is missing");

    let tree = mpas("8.3.1");
    fs::remove_dir_all(tree.prefix.join("lib")).unwrap();
    assert_refuses(&tree, "switch", "make install");
    tree.write(MMM_WSM6, &fs::read_to_string(Path::new(ROOT).join("fortran/mp_wsm6.F90")).unwrap());
    assert_refuses(&tree, "switch", "git checkout");
    tree.write(DRIVER, "");
    assert_refuses(&tree, "switch", "does not use mp_wsm6");
    for file in [WRAPPER, REGISTRY] {
        fs::remove_file(tree.root.join(file)).unwrap();
        assert_refuses(&tree, "switch", &format!("not an MPAS tree: it has no {file}"));
    }
}
