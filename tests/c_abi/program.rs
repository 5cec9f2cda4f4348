//! Builds a C or Fortran program against the library under test, and runs it in a directory of its own.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::{env, fs};

use wsm5::{Fields, Options, Scheme};

use crate::cases::Case;
pub use crate::common::{ROOT, project};

/// Open MPI otherwise refuses to run as root, or more ranks than there are cores.
pub const MPIRUN: &str = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe mpirun";

/// The libraries, made from what Cargo built for these tests.
pub struct Libraries {
    /// Holds `libwsm5.a` and `libwsm5.so.0`.
    pub directory: PathBuf,
    /// What rustc says that a static link needs.
    pub system: String,
}

pub static LIBRARIES: LazyLock<Libraries> = LazyLock::new(|| {
    let deps = env::current_exe().unwrap().with_file_name("");
    let directory = empty_directory(&format!("lib{}", env::var("NEXTEST_TEST_GLOBAL_SLOT").unwrap_or_default()));
    fs::copy(deps.join("libwsm5.so"), directory.join("libwsm5.so.0")).unwrap();
    let system =
        succeeds(Command::new(project("scripts/static-library")).arg(deps).arg(directory.join("libwsm5.a"))).stderr;
    Libraries { directory, system }
});

pub fn empty_directory(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c_abi").join(name);
    _ = fs::remove_dir_all(&directory);
    fs::create_dir_all(&directory).unwrap();
    directory
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn outcome(command: &mut Command) -> Outcome {
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; `make test` installs the tools"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Outcome { status: output.status.code(), stdout, stderr }
}

#[track_caller]
pub fn succeeds(command: &mut Command) -> Outcome {
    let outcome = outcome(command);
    assert_eq!(outcome.status, Some(0), "{command:?}\n{}{}", outcome.stdout, outcome.stderr);
    outcome
}

/// The Fortran compiler in `FC`, which is gfortran or flang, with the checks that it has.
pub fn fortran(standard: &str) -> String {
    match env::var("FC").unwrap_or("gfortran".into()) {
        flang if flang.contains("flang") => flang,
        gfortran => format!("{gfortran} -std={standard} -fcheck=all,no-array-temps -ffpe-trap=invalid,zero,overflow"),
    }
}

/// The flags that make Fortran's default reals `T`.
pub fn reals<T: wsm5::Float>() -> &'static str {
    if T::NAME == "f64" { "-fdefault-real-8 -fdefault-double-8" } else { "" }
}

/// The warnings that a compiler knows. WRF passes arguments that a scheme has no use for, and mpif.h declares all of MPI.
fn warnings(compiler: &str) -> &'static str {
    match compiler {
        _ if compiler.contains("flang") => "",
        _ if compiler.starts_with("cc") => "-Wall -Wextra",
        _ => "-Wall -Wextra -Wno-unused-dummy-argument -Wno-unused-parameter",
    }
}

/// A program named `./program` in the running test's directory.
pub struct Program {
    pub directory: PathBuf,
}

impl Program {
    pub fn c(source: &str) -> Self {
        Self::c_for(Scheme::Wsm5, source)
    }

    /// The same with the macro `WSM5` or `WSM6`.
    pub fn c_for(scheme: Scheme, source: &str) -> Self {
        Self::build(&format!("cc -std=c11 -pthread -D{}", scheme.name().to_uppercase()), &[source], "libwsm5.so.0")
    }

    /// `compiler` includes any flags. `library` is one of [`LIBRARIES`]. Tests that ask for the same program share it.
    pub fn build(compiler: &str, sources: &[&str], library: &str) -> Self {
        static BUILT: Mutex<BTreeMap<u64, Arc<OnceLock<PathBuf>>>> = Mutex::new(BTreeMap::new());
        let (sources, mut hasher) = (sources.iter().map(|source| Path::new(ROOT).join(source)), DefaultHasher::new());
        (compiler, library).hash(&mut hasher);
        sources.clone().for_each(|source| fs::read(source).unwrap().hash(&mut hasher));
        let (key, test) = (hasher.finish(), std::thread::current().name().unwrap().replace("::", "-"));

        let built = Arc::clone(BUILT.lock().unwrap().entry(key).or_default());
        let built = built.get_or_init(|| {
            let shared = Self { directory: empty_directory(&format!("{test}.{key:x}")) };
            let mut command = shared.command(&format!("{compiler} -O1 {} -Werror -o program", warnings(compiler)));
            command.arg(format!("-I{ROOT}/include")).args(sources);
            succeeds(command.arg(LIBRARIES.directory.join(library)).args(["-ldl", "-lm", "-lpthread"]));
            shared.directory.join("program")
        });
        let directory = empty_directory(&test);
        fs::hard_link(built, directory.join("program")).unwrap();
        Self { directory }
    }

    /// A command line as `env` takes it, such as `WSM5_LOG=quiet ./program 3`. No other setting applies.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new("env");
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"WSM5_")) {
            command.env_remove(name);
        }
        let others = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let path = env::join_paths([LIBRARIES.directory.clone()].into_iter().chain(env::split_paths(&others)));
        command.args(line.split_whitespace()).current_dir(&self.directory).env("LD_LIBRARY_PATH", path.unwrap());
        command
    }

    /// Runs a command line that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> Outcome {
        succeeds(&mut self.command(line))
    }

    /// Writes `input.bin`, and as `expected.bin` what the Rust API makes of it in `steps` steps.
    pub fn provide(&self, case: &Case<f32>, options: Options, steps: usize) -> Fields<f32> {
        let expected = Case { fields: case.stepped(options, steps), ..*case };
        fs::write(self.directory.join("input.bin"), case.bytes(0)).unwrap();
        fs::write(self.directory.join("expected.bin"), expected.bytes(0)).unwrap();
        expected.fields
    }
}
