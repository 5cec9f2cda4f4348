//! A folder in which to run the command.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::files::in_turn;
use crate::model::Model;

pub struct Sandbox(TempDir);

/// What the command did.
#[derive(Debug)]
pub struct Reply {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// Checks that each of `phrases` is in the standard output or the standard error.
    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        for phrase in phrases {
            assert!(
                self.out.contains(phrase) || self.err.contains(phrase),
                "no {phrase:?} in\n{}{}",
                self.out,
                self.err
            );
        }
        self
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A sandbox with `in.nc` in it.
    pub fn with(input: &Model) -> Self {
        let sandbox = Self::new();
        sandbox.save("in.nc", input);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn save(&self, name: &str, model: &Model) {
        in_turn(|| model.write(&self.path(name)));
    }

    pub fn load(&self, name: &str) -> Model {
        in_turn(|| Model::read(&self.path(name)))
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of all that is in the folder.
    pub fn listing(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn start<S: AsRef<OsStr>>(&self, program: &str, words: impl IntoIterator<Item = S>) -> Child {
        let mut command = Command::new(program);
        command.args(words).current_dir(self.0.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("WSM5_")) {
            command.env_remove(name);
        }
        in_turn(|| command.spawn().unwrap())
    }

    pub fn call<S: AsRef<OsStr>>(&self, words: impl IntoIterator<Item = S>) -> Reply {
        self.finish(WSM5, words)
    }

    pub fn finish<S: AsRef<OsStr>>(&self, program: &str, words: impl IntoIterator<Item = S>) -> Reply {
        let output = self.start(program, words).wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Reply { status: output.status.code(), out, err }
    }

    /// Runs a line of arguments, and checks its exit status.
    #[track_caller]
    pub fn exits(&self, status: i32, line: &str) -> Reply {
        let reply = self.call(line.split_whitespace());
        assert_eq!(reply.status, Some(status), "wsm5 {line}\n{}{}", reply.out, reply.err);
        reply
    }

    /// The output of `wsm5 run` with these arguments.
    #[track_caller]
    pub fn run(&self, line: &str) -> Model {
        self.exits(0, &format!("run -o out.nc {line}"));
        self.load("out.nc")
    }

    /// Builds `peer.so`, whose `wsm5_host_` runs the C statements `body`.
    pub fn build_peer(&self, body: &str) {
        self.build_peer_of("wsm5", "th pii q qc qi qr qs den p delz delt rain rainncv sr snow snowncv", body);
    }

    fn build_peer_of(&self, scheme: &str, arrays: &str, body: &str) {
        let arrays = arrays.split(' ');
        let bounds = "ids ide jds jde kds kde ims ime jms jme kms kme ips ipe jps jpe kps kpe".split(' ');
        let parameters: Vec<_> =
            arrays.map(|name| format!("float *{name}")).chain(bounds.map(|name| format!("int *{name}"))).collect();
        let source = format!("#include <stdio.h>\nint {scheme}_host_({}) {{ {body} }}\n", parameters.join(", "));
        fs::write(self.path("peer.c"), source).unwrap();
        let built = self.start("cc", ["-shared", "-fPIC", "-o", "peer.so", "peer.c"]).wait_with_output().unwrap();
        assert!(built.status.success(), "{built:?}");
    }

    /// Builds a `peer.so` that answers every call with these results, such as WRF's for a case.
    pub fn build_replaying_peer(&self, answers: &Model) {
        let mut body = String::from("FILE *file = fopen(\"answers\", \"rb\"); size_t n = 0;");
        let mut bytes = Vec::new();
        let has_graupel = answers.variables.contains_key("qg");
        for name in
            crate::model::ANSWERS.into_iter().chain(["qg", "graupel", "graupelncv"].into_iter().filter(|_| has_graupel))
        {
            body += &format!("n += fread({name}, 4, {}, file);", answers[name].len());
            bytes.extend(answers[name].iter().flat_map(|&value| (value as f32).to_ne_bytes()));
        }
        fs::write(self.path("answers"), &bytes).unwrap();
        body += &format!("fclose(file); return n != {};", bytes.len() / 4);
        let wsm6 = "th pii q qc qi qr qs qg den p delz delt rain rainncv sr snow snowncv graupel graupelncv";
        if has_graupel { self.build_peer_of("wsm6", wsm6, &body) } else { self.build_peer(&body) }
    }
}

pub const WSM5: &str = env!("CARGO_BIN_EXE_wsm5");
