//! The tutorials: their `sh` blocks run, and print the lines of the `text` blocks that follow them.

use std::fs;
use std::os::unix::fs::symlink;

use crate::files::project;
use crate::sandbox::{Sandbox, WSM5};

/// Follows a page in a folder that has the project's `data`, and returns the number of lines that it checked.
fn follow(page: &str) -> usize {
    let sandbox = Sandbox::new();
    symlink(project("data"), sandbox.path("data")).unwrap();
    let text = fs::read_to_string(project(page)).unwrap();
    let (mut printed, mut checked) = (String::new(), 0);
    for block in text.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
                let script = format!("exec 2>&1; wsm5() {{ \"$0\" \"$@\"; }}\n{commands}");
                let output = sandbox.start("sh", ["-ec", &script, WSM5]).wait_with_output().unwrap();
                printed = String::from_utf8(output.stdout).unwrap();
                // `compare` says by its exit status that two runs differ.
                let status = i32::from(commands.lines().last().unwrap().starts_with("wsm5 compare"));
                assert_eq!(output.status.code(), Some(status), "{commands}{printed}");
            }
            ("text", shown) => {
                let mut rest = printed.lines();
                for line in shown.lines().filter(|line| line.trim() != "…") {
                    assert!(
                        rest.any(|printed| printed == line),
                        "{page} shows\n{line}\nbut the command prints\n{printed}"
                    );
                    checked += 1;
                }
            }
            (kind, _) => panic!("{page} has a block of {kind:?}, which nothing checks"),
        }
    }
    checked
}

#[test]
fn from_a_wrfout_to_a_picture() {
    assert!(follow("docs/tutorial.md") > 15);
}

#[test]
fn from_a_sounding_to_a_picture() {
    assert!(follow("docs/columns.md") > 15);
}
