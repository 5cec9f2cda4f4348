//! What becomes of files and streams when things around the command go wrong.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::thread;
use std::time::Duration;

use crate::model::Model;
use crate::sandbox::{Sandbox, WSM5};

#[test]
fn an_overwritten_file_keeps_its_mode_and_a_read_only_one_its_content() {
    let sandbox = Sandbox::with(&Model::small_case());
    let older = |mode| {
        fs::write(sandbox.path("out.nc"), "older").unwrap();
        fs::set_permissions(sandbox.path("out.nc"), Permissions::from_mode(mode)).unwrap();
    };
    for mode in [0o600, 0o664] {
        older(mode);
        sandbox.run("in.nc");
        assert_eq!(sandbox.path("out.nc").metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    older(0o444);
    sandbox.exits(2, "run in.nc -o out.nc").says(&["out.nc", "read-only"]);
    assert_eq!(sandbox.bytes("out.nc"), b"older");
}

#[test]
fn the_name_of_a_folder_is_not_made_a_file() {
    let sandbox = Sandbox::new();
    for name in ["results/", "results/."] {
        sandbox.exits(2, &format!("run -o {name}")).says(&["names a folder"]);
    }
    assert!(sandbox.listing().is_empty());
}

#[test]
fn the_signals_of_batch_systems_leave_nothing_behind() {
    let sandbox = Sandbox::with(&Model::small_case());
    for signal in [libc::SIGXCPU, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM] {
        let line = "ulimit -c 0; exec \"$0\" run in.nc -o out.nc --steps 1000000000 --threads 1";
        let mut child = sandbox.start("sh", ["-c", line, WSM5]);
        while sandbox.listing().len() == 1 {
            assert!(child.try_wait().unwrap().is_none());
            thread::sleep(Duration::from_millis(5));
        }
        // SAFETY: this only signals the child, which has not been waited for.
        assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.listing(), ["in.nc"]);
    }
}

#[test]
fn a_full_stream_is_an_error_and_no_panic() {
    let sandbox = Sandbox::with(&Model::wrfout());
    let commands = ["info", "--help", "run in.nc -o out.nc", "compare in.nc in.nc --json", "validate --case thin2"];
    for command in commands.into_iter().chain(["bench in.nc --repeats 1", "plot out.nc -o out.svg"]) {
        let reply = sandbox.finish("sh", ["-c", &format!("exec \"$0\" {command} > /dev/full"), WSM5]);
        assert_eq!(reply.says(&["standard output cannot be written"]).status, Some(1), "{command}");
    }
    let reply = sandbox.finish("sh", ["-c", "exec \"$0\" run in.nc -o out.nc 2> /dev/full", WSM5]);
    assert_eq!(reply.status, Some(0));
}

#[test]
fn closed_pipes_do_not_stop_the_work() {
    let sandbox = Sandbox::with(&Model::wrfout());
    let mut child = sandbox.start(WSM5, "run in.nc -o out.nc".split(' '));
    drop((child.stdout.take(), child.stderr.take()));
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.listing(), ["in.nc", "out.nc"]);
}

#[test]
fn a_write_that_fails_names_the_systems_cause() {
    let sandbox = Sandbox::new();
    let reply = sandbox.finish("sh", ["-c", "ulimit -f 0; exec \"$0\" run -o out.nc", WSM5]);
    assert_eq!(reply.says(&["out.nc: cannot be written: File too large"]).status, Some(1));
    assert!(sandbox.listing().is_empty());
}

#[test]
fn a_bar_in_a_name_stays_in_its_cell() {
    let sandbox = Sandbox::new();
    sandbox.save("a|b.nc", &Model::data("thin2"));
    sandbox.exits(0, "validate a|b.nc").says(&[r"| a\|b.nc |"]);
}
