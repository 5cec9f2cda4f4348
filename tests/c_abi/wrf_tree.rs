//! A directory that looks like WRF's to `wsm5-wrf`, beside an installation of the files that it reads.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::program::{Outcome, ROOT, empty_directory, outcome};

pub const WSM5: &str = "phys/module_mp_wsm5.F";
pub const WSM6: &str = "phys/module_mp_wsm6.F";
pub const SHARED_WSM6: &str = "phys/physics_mmm/mp_wsm6.F90";
pub const SHARED_RADII: &str = "phys/physics_mmm/mp_wsm6_effectRad.F90";
pub const DRIVER: &str = "phys/module_microphysics_driver.F";
pub const PHYSICS_INIT: &str = "phys/module_physics_init.F";
pub const REGISTRIES: [&str; 2] = ["Registry/Registry.EM", "Registry/Registry.EM_CHEM"];

/// The sources that read `RUN_ON_GPU` in WRF 3.0.
pub const GPU_ROUTE: [&str; 4] = [WSM5, DRIVER, "dyn_em/solve_em.F", "main/module_wrf_top.F"];

/// An MPI build that has local settings already. `make -f configure.wrf` shows them.
pub const CONFIGURE: &str = "ARCH_LOCAL = -DLOCAL # -DRUN_ON_GPU\nLIB_LOCAL = -lmine\n\
    ARCHFLAGS = $(ARCH_LOCAL) -DDM_PARALLEL\nshow:\n\t@echo $(ARCHFLAGS) / $(LIB_LOCAL)\n";

pub struct Tree {
    pub root: PathBuf,
    pub prefix: PathBuf,
}

impl Tree {
    pub fn new(release: &str) -> Self {
        let directory = empty_directory(&format!("tree-{}", std::thread::current().name().unwrap().replace("::", "-")));
        let directory = directory.canonicalize().unwrap();
        let tree = Self { root: directory.join("my WRF"), prefix: directory.join("prefix") };
        let install =
            |source: &Path, place: &str| write(&tree.prefix.join(place), &fs::read_to_string(source).unwrap());
        install(&Path::new(ROOT).join("scripts/wsm5-wrf"), "bin/wsm5-wrf");
        install(&Path::new(ROOT).join("wsm5.pc.in"), "lib/pkgconfig/wsm5.pc");
        for source in fs::read_dir(Path::new(ROOT).join("fortran")).unwrap().map(Result::unwrap) {
            install(&source.path(), &format!("share/wsm5/{}", source.file_name().display()));
        }
        tree.write("inc/version_decl", &format!("   CHARACTER (LEN=10) :: release_version = 'V{release:9}'\n"));
        tree.write("configure.wrf", CONFIGURE);
        let radius = if release < "4.2.2" { "" } else { "REAL, PARAMETER :: RE_QC_BG = 2.49E-6\n" };
        tree.write("share/module_model_constants.F", radius);
        let shares_physics = release >= "4.6";
        let wsm6 = if shares_physics { "mp_wsm6" } else { "module_mp_wsm6" };
        tree.write(PHYSICS_INIT, &format!("   USE module_mp_wsm5\n   USE {wsm6}\n   USE module_mp_wsm7"));
        let shared = [SHARED_WSM6, SHARED_RADII].into_iter().filter(|_| shares_physics);
        for source in GPU_ROUTE.into_iter().chain([WSM6]).chain(REGISTRIES).chain(shared) {
            tree.write(source, &format!("! The stock {source}\n"));
        }
        tree
    }

    pub fn write(&self, file: &str, text: &str) {
        write(&self.root.join(file), text);
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    /// Every file, with its contents.
    pub fn files(&self) -> BTreeMap<String, String> {
        let names = outcome(Command::new("find").args([".", "-type", "f"]).current_dir(&self.root)).stdout;
        names.lines().map(|name| (name.into(), self.read(name))).collect()
    }

    /// Runs `wsm5-wrf` with these arguments and then the tree's path.
    pub fn try_to(&self, arguments: &str) -> Outcome {
        let script = self.prefix.join("bin/wsm5-wrf");
        outcome(Command::new("sh").arg(script).args(arguments.split_whitespace()).arg(&self.root))
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let outcome = self.try_to(arguments);
        assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""), "{outcome:?}");
        outcome.stdout
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
