//! `wsm5-wrf` switches a WRF tree to the library, and back.

use std::fs::{self, File};
use std::process::Command;
use std::time::SystemTime;

use crate::program::succeeds;
use crate::wrf_tree::{CONFIGURE, GPU_ROUTE, MODULE, Tree};

/// The preprocessor's flags and the local libraries, as make sees them.
fn settings(tree: &Tree) -> String {
    let mut make = Command::new("make");
    make.args(["-s", "-f", "configure.wrf"]).env_remove("MAKEFLAGS").current_dir(&tree.root);
    succeeds(&mut make).stdout.replace(tree.prefix.to_str().unwrap(), "PREFIX")
}

/// Runs a command on a tree that is fully compiled, and names the sources that make would compile again.
fn stale_after(tree: &Tree, arguments: &str) -> Vec<&'static str> {
    let open = |source| File::open(tree.root.join(source)).unwrap();
    let files = tree.files();
    for name in files.keys() {
        open(name.as_str()).set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    tree.run(arguments);
    let is_new = |&source: &&'static str| open(source).metadata().unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH;
    GPU_ROUTE.into_iter().filter(is_new).collect()
}

#[track_caller]
fn assert_refuses(tree: &Tree, arguments: &str, reason: &str) {
    let before = tree.files();
    let outcome = tree.try_to(arguments);
    assert!(outcome.status == Some(2) && outcome.stderr.contains(reason), "{outcome:?}");
    assert_eq!(tree.files(), before);
}

#[test]
fn either_command_can_be_repeated_and_undo_restores_every_byte() {
    for release in ["3.0", "3.0.1.1", "4.0", "4.2.1", "4.3.3", "4.6.0", "4.7.1"] {
        for configure in [CONFIGURE, CONFIGURE.trim_end()] {
            let tree = Tree::new(release);
            tree.write("configure.wrf", configure);
            let stock = tree.files();
            let after = ["undo", "switch", "switch", "undo", "undo"].map(|action| {
                tree.run(action);
                tree.files()
            });
            assert!(after[1] != stock && after[2] == after[1], "{release}");
            assert!([0, 3, 4].iter().all(|&n| after[n] == stock), "{release}");
        }
    }
}

#[test]
fn wrf4_gets_the_module_and_one_of_the_libraries() {
    let tree = Tree::new("4.3.3");
    assert_eq!(stale_after(&tree, "switch"), [MODULE]);
    assert!(tree.read(MODULE).contains("end module wsm5\n") && tree.read(MODULE).ends_with("module_mp_wsm5\n"));
    assert!(settings(&tree).starts_with("-DLOCAL -DDM_PARALLEL / -lmine PREFIX/lib/libwsm5.a -l"));
    tree.run("switch --shared");
    assert_eq!(settings(&tree), "-DLOCAL -DDM_PARALLEL / -lmine -LPREFIX/lib -Wl,-rpath,PREFIX/lib -lwsm5\n");
    assert_eq!(stale_after(&tree, "undo"), [MODULE]);
}

#[test]
fn wrf3_gets_the_flag_and_keeps_its_source() {
    let tree = Tree::new("3.0.1.1");
    let stock = tree.files();
    assert_eq!(stale_after(&tree, "switch"), GPU_ROUTE);
    assert!(settings(&tree).starts_with("-DLOCAL -DRUN_ON_GPU -DDM_PARALLEL / -lmine PREFIX/lib/libwsm5.a -l"));
    assert!(tree.files().iter().all(|(name, text)| name == "./configure.wrf" || stock[name] == *text));
    assert_eq!(stale_after(&tree, "undo"), GPU_ROUTE);
}

#[test]
fn the_cmake_build_needs_no_configure_wrf() {
    let tree = Tree::new("4.7.1");
    fs::remove_file(tree.root.join("configure.wrf")).unwrap();
    tree.write("CMakeLists.txt", "project( WRF )\n");
    let stock = tree.files();
    tree.run("switch --cmake");
    let link =
        format!("\ntarget_link_libraries( ${{PROJECT_NAME}}_Core PUBLIC {}/lib/libwsm5.a", tree.prefix.display());
    assert!(tree.read("CMakeLists.txt").contains(&link));
    tree.run("undo");
    assert_eq!(tree.files(), stock);
}

#[test]
fn what_the_user_changes_meanwhile_survives() {
    let tree = Tree::new("4.3.3");
    tree.run("switch");
    let edited = |text: &str| format!("{}FCDEBUG = -g\n", text.replace("-lmine", "-lyours"));
    tree.write("configure.wrf", &edited(&tree.read("configure.wrf")));
    tree.run("undo");
    assert_eq!(tree.read("configure.wrf"), edited(CONFIGURE));

    // As after `git checkout` of another release, and `./configure`.
    for actions in [&["undo"][..], &["switch", "undo"]] {
        tree.run("switch");
        tree.write(MODULE, &format!("! Newer, {actions:?}\n"));
        tree.write("configure.wrf", CONFIGURE);
        actions.iter().for_each(|action| tree.run(action));
        assert_eq!((tree.read(MODULE), &*tree.read("configure.wrf")), (format!("! Newer, {actions:?}\n"), CONFIGURE));
    }
}

#[test]
fn other_releases_are_refused_by_name() {
    for release in ["2.2", "3.1", "3.4.1", "3.5", "3.9.1.1", "4.7.2", "4.8", "4.10.0", "5.0"] {
        assert_refuses(&Tree::new(release), "switch", &format!("WRF {release} is not supported"));
    }
}

#[test]
fn a_tree_that_cannot_work_is_left_as_it_is() {
    for serial in ["ARCHFLAGS =\n", "ARCHFLAGS = -DDM_PARALLEL -DSTUBMPI\n"] {
        let tree = Tree::new("3.0.1.1");
        tree.write("configure.wrf", serial);
        assert_refuses(&tree, "switch", "dmpar");
    }
    let tree = Tree::new("4.3.3");
    assert_refuses(&tree, "switch --cmake", "WRF 4.6 or later");
    for usage in ["", "swap", "switch --static", "undo --shared", "switch elsewhere"] {
        assert_refuses(&tree, usage, "usage:");
    }
    tree.run("switch");
    fs::remove_file(tree.root.join(format!("{MODULE}.stock"))).unwrap();
    assert_refuses(&tree, "undo", ".stock is missing");
    fs::remove_dir_all(tree.prefix.join("lib")).unwrap();
    assert_refuses(&tree, "switch", "make install");

    let tree = Tree::new("4.3.3");
    tree.write("configure.wrf", "ARCH_LOCAL = -DRUN_ON_GPU\n");
    assert_refuses(&tree, "switch", "WDM5");
    for (file, reason) in [("configure.wrf", "run ./configure"), ("inc/version_decl", "not a WRF tree")] {
        fs::remove_file(tree.root.join(file)).unwrap();
        assert_refuses(&tree, "switch", reason);
    }
}
