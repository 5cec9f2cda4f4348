//! A directory that stands in for a model's source, beside an installation of the script that switches it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use crate::program::{Outcome, ROOT, empty_directory, outcome};

pub struct Tree {
    pub root: PathBuf,
    pub prefix: PathBuf,
    script: &'static str,
}

impl Tree {
    /// A tree with no files yet. `script` is `wsm5-wrf` or `wsm5-mpas`.
    pub fn empty(script: &'static str) -> Self {
        let directory = empty_directory(&format!("tree-{}", std::thread::current().name().unwrap().replace("::", "-")));
        let directory = directory.canonicalize().unwrap();
        let tree = Self { root: directory.join("my model"), prefix: directory.join("prefix"), script };
        let install =
            |source: &Path, place: &str| write(&tree.prefix.join(place), &fs::read_to_string(source).unwrap());
        for name in [script, "wsm5-switch.sh"] {
            install(&Path::new(ROOT).join("scripts").join(name), &format!("bin/{name}"));
        }
        install(&Path::new(ROOT).join("wsm5.pc.in"), "lib/pkgconfig/wsm5.pc");
        for source in fs::read_dir(Path::new(ROOT).join("fortran")).unwrap().map(Result::unwrap) {
            install(&source.path(), &format!("share/wsm5/{}", source.file_name().display()));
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

    /// Runs the script with these arguments and then the tree's path.
    pub fn try_to(&self, arguments: &str) -> Outcome {
        let script = self.prefix.join("bin").join(self.script);
        outcome(Command::new("sh").arg(script).args(arguments.split_whitespace()).arg(&self.root))
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let outcome = self.try_to(arguments);
        assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""), "{outcome:?}");
        outcome.stdout
    }

    /// Runs the script, and names the files that then look new to make, in alphabetical order.
    #[track_caller]
    pub fn touched_by(&self, arguments: &str) -> Vec<String> {
        let open = |name: &str| File::open(self.root.join(name)).unwrap();
        self.files().keys().for_each(|name| open(name).set_modified(SystemTime::UNIX_EPOCH).unwrap());
        self.run(arguments);
        let is_new = |name: &String| open(name).metadata().unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH;
        self.files().into_keys().filter(is_new).map(|name| name.replacen("./", "", 1)).collect()
    }
}

#[track_caller]
pub fn assert_refuses(tree: &Tree, arguments: &str, reason: &str) {
    let before = tree.files();
    let outcome = tree.try_to(arguments);
    assert!(outcome.status == Some(2) && outcome.stderr.contains(reason), "{outcome:?}");
    assert_eq!(tree.files(), before);
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
