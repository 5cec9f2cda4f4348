//! `wsm5-wrf` switches a WRF tree to the library, and back.

use std::fs;
use std::process::Command;

use wsm5::{Rate, Scheme};

use crate::model_tree::assert_refuses;
use crate::program::succeeds;
use crate::wrf_tree::{
    CONFIGURE, DRIVER, GPU_ROUTE, INPUT, OUTPUT, PHYSICS_INIT, REGISTRIES, SHARED_RADII, SHARED_WSM6, Tree, WSM5, WSM6,
};

/// The preprocessor's flags and the local libraries, as make sees them.
fn settings(tree: &Tree) -> String {
    let mut make = Command::new("make");
    make.args(["-s", "-f", "configure.wrf"]).env_remove("MAKEFLAGS").current_dir(&tree.root);
    succeeds(&mut make).stdout.replace(tree.prefix.to_str().unwrap(), "PREFIX")
}

/// Runs a command on a tree that is fully compiled, and names the sources that make would compile again.
fn stale_after(tree: &Tree, arguments: &str) -> Vec<&'static str> {
    let touched = tree.touched_by(arguments);
    let sources = GPU_ROUTE.into_iter().chain([WSM6, SHARED_WSM6, PHYSICS_INIT, OUTPUT, INPUT, "configure.wrf"]);
    sources.filter(|source| touched.iter().any(|file| file == source)).collect()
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
    assert_eq!(stale_after(&tree, "switch"), [WSM5, WSM6, PHYSICS_INIT, OUTPUT, INPUT, "configure.wrf"]);
    assert!(tree.read(WSM5).contains("end module wsm5\n") && tree.read(WSM5).contains("end module module_mp_wsm5\n"));
    assert!(settings(&tree).starts_with("-DLOCAL -DDM_PARALLEL / -lmine PREFIX/lib/libwsm5.a -l"));
    assert!(tree.read("configure.wrf").contains("\nmodule_mp_wsm6.o: module_mp_wsm5.o\n"));
    tree.run("switch --shared");
    assert_eq!(settings(&tree), "-DLOCAL -DDM_PARALLEL / -lmine -LPREFIX/lib -Wl,-rpath,PREFIX/lib -lwsm5\n");
    assert_eq!(stale_after(&tree, "undo"), [WSM5, WSM6, PHYSICS_INIT, OUTPUT, INPUT, "configure.wrf"]);
}

#[test]
fn a_repeated_switch_touches_no_file_and_asks_for_no_clean_build() {
    for (release, switch) in [("3.0.1.1", "switch"), ("4.3.3", "switch --rates all"), ("4.7.1", "switch --shared")] {
        let tree = Tree::new(release);
        tree.write("configure.wrf", &CONFIGURE.replace("-DLOCAL", "-DXEON_OPTIMIZED_WSM5"));
        tree.run(switch);
        assert_eq!(tree.touched_by(switch), [""; 0], "{release}");
        assert!(tree.run(switch).ends_with("Compile it as usual.\n"));
    }
}

#[test]
fn wsm6_is_left_alone_in_wrf_40() {
    let tree = Tree::new("4.0.3");
    let stock = tree.read(WSM6);
    assert!(tree.run("switch --rates all").contains("WSM6 is left alone"));
    assert!(tree.read(WSM6) == stock && !tree.read(REGISTRIES[0]).contains("mp_physics==6"));
    assert_refuses(&tree, "switch --rates pgaut", "unknown rate \"pgaut\"");
}

#[test]
fn the_start_of_wsm6_is_redirected_even_before_its_shared_physics_has_been_fetched() {
    let tree = Tree::new("4.7.1");
    assert!(stale_after(&tree, "switch").contains(&SHARED_WSM6) && !tree.read(PHYSICS_INIT).contains("Disabled"));
    tree.run("undo");
    let stock = tree.files();
    fs::remove_dir_all(tree.root.join("phys/physics_mmm")).unwrap();
    tree.run("switch");
    assert!(tree.touched_by("switch").is_empty());
    let used: Vec<_> = tree.read(PHYSICS_INIT).lines().map(|line| !line.starts_with('!')).collect();
    assert_eq!(used, [true, false, true, true, true]);
    for file in [SHARED_WSM6, SHARED_RADII] {
        tree.write(file, &stock[&format!("./{file}")]);
    }
    tree.run("switch");
    tree.run("undo");
    assert_eq!(tree.files(), stock);
}

#[test]
fn rates_enter_the_registry_for_their_schemes_and_leave_no_trace() {
    let tree = Tree::new("4.3.3");
    let stock = tree.files();
    assert!(!tree.run("switch").contains("clean"));
    let plain = tree.files();
    assert!(tree.run("switch --rates PRAUT,psfrz --rates=flux_qg,praut").contains("clean rebuild"));
    for registry in REGISTRIES.map(|file| tree.read(file)) {
        let praut = "state real wsm_praut ikj misc 1 - rhdu \"WSM_PRAUT\" \"accumulated autoconversion of cloud water to rain; from qc to qr\" \"kg kg-1\"";
        assert!(
            registry.contains(praut) && registry.contains("\"kg m-2\"") && registry.matches("\nstate ").count() == 6
        );
        let packages = registry.lines().filter_map(|line| line.strip_prefix("package wsm_")?.split(' ').next());
        assert_eq!(packages.collect::<Vec<_>>(), ["psfrz_in_4", "praut_in_4", "praut_in_6", "flux_qg_in_6"]);
    }
    assert!(tree.run("switch --rates praut,pcond_neg").contains("drops the rates psfrz,flux_qg from"));
    let said = tree.run("switch");
    assert!(said.contains("drops the rates praut,pcond_neg from") && said.contains("clean rebuild"), "{said}");
    assert_eq!(tree.files(), plain);

    assert!(!tree.run("switch --rates all").contains("drops"));
    let negative_parts = 5;
    let in_wsm6 = tree.read(REGISTRIES[0]).matches("mp_physics==6").count();
    assert_eq!(in_wsm6, Rate::of(Scheme::Wsm6).count() + negative_parts);
    assert_eq!(tree.read(WSM5).matches("call list(").count(), Rate::COUNT + negative_parts);
    assert!(tree.run("undo").contains("clean rebuild"));
    assert_eq!(tree.files(), stock);
    for (names, unknown) in
        [("praut,rain", "\"rain\"; use all, psmlt"), ("praut,", "\"\""), ("$(reboot)", "\"$(reboot)\"")]
    {
        assert_refuses(&tree, &format!("switch --rates {names}"), &format!("unknown rate {unknown}"));
    }
    assert_refuses(&Tree::new("3.0.1.1"), "switch --rates all", "needs WRF 4");
}

#[test]
fn an_installation_that_has_moved_gives_its_new_place() {
    let mut tree = Tree::new("4.3.3");
    let moved = tree.prefix.with_file_name("moved here");
    fs::rename(&tree.prefix, &moved).unwrap();
    tree.prefix = moved;
    tree.run("switch");
    assert!(settings(&tree).contains(" PREFIX/lib/libwsm5.a -l"));
}

#[test]
fn the_xeon_configurations_go_back_to_one_call_a_tile() {
    let tree = Tree::new("4.3.3");
    tree.write("configure.wrf", &CONFIGURE.replace("-DLOCAL", "-DXEON_OPTIMIZED_WSM5"));
    assert!(stale_after(&tree, "switch").contains(&DRIVER));
    assert!(settings(&tree).starts_with("-DXEON_OPTIMIZED_WSM5 -UXEON_OPTIMIZED_WSM5 "));
    assert!(stale_after(&tree, "undo").contains(&DRIVER));
}

#[test]
fn a_later_release_is_accepted_only_while_all_its_files_are_known() {
    for release in ["4.7.2", "4.8.0", "4.10"] {
        // WRF's own files cannot be kept here, so the script is told of their look-alikes, one after the other.
        let tree = Tree::new(release);
        let script = tree.prefix.join("bin/wsm5-wrf");
        for file in [WSM5, WSM6, SHARED_WSM6, SHARED_RADII].into_iter().filter(|file| tree.root.join(file).exists()) {
            assert_refuses(&tree, "switch --cmake", &format!("WRF {release} is not supported: its {file} is not"));
            let sum = succeeds(Command::new("sha256sum").arg(file).current_dir(&tree.root)).stdout;
            let text = fs::read_to_string(&script).unwrap();
            fs::write(&script, text.replace("known_files='", &format!("known_files='{} ", &sum[..16]))).unwrap();
        }
        tree.write("CMakeLists.txt", "");
        for switch in ["switch", "switch --cmake"] {
            assert!(tree.run(switch).starts_with(&format!("Note: WRF {release} is newer")));
        }
    }
}

#[test]
fn wrf3_gets_the_flag_and_keeps_its_source() {
    let tree = Tree::new("3.0.1.1");
    let stock = tree.files();
    assert_eq!(stale_after(&tree, "switch"), [&GPU_ROUTE[..], &["configure.wrf"]].concat());
    assert!(settings(&tree).starts_with("-DLOCAL -DRUN_ON_GPU -DDM_PARALLEL / -lmine PREFIX/lib/libwsm5.a -l"));
    assert!(tree.files().iter().all(|(name, text)| name == "./configure.wrf" || stock[name] == *text));
    assert_eq!(stale_after(&tree, "undo"), [&GPU_ROUTE[..], &["configure.wrf"]].concat());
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
        tree.write(WSM5, &format!("! Newer, {actions:?}\n"));
        tree.write("configure.wrf", CONFIGURE);
        actions.iter().for_each(|action| drop(tree.run(action)));
        assert_eq!((tree.read(WSM5), &*tree.read("configure.wrf")), (format!("! Newer, {actions:?}\n"), CONFIGURE));
    }
}

#[test]
fn other_releases_are_refused_by_name() {
    for release in ["2.2", "3.1", "3.4.1", "3.5", "3.9.1.1", "5.0"] {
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
    for double in ["RWORDSIZE = 8", "NATIVE_RWORDSIZE\t=\t8", "PROMOTION = -r8 -i4", "PROMOTION = -fdefault-real-8"] {
        let tree = Tree::new("3.0.1.1");
        tree.write("configure.wrf", &format!("{CONFIGURE}{double}\n"));
        assert_refuses(&tree, "switch", "double precision");
    }
    let tree = Tree::new("3.0");
    tree.write(WSM5, &"  source = 0\n".repeat(4));
    assert_refuses(&tree, "switch", "older than that of 3.0.1");

    let tree = Tree::new("4.3.3");
    assert_refuses(&tree, "switch --cmake", "WRF 4.6 or later");
    for usage in ["", "swap", "switch --static", "undo --shared", "switch elsewhere"] {
        assert_refuses(&tree, usage, "usage:");
    }
    tree.run("switch");
    fs::remove_file(tree.root.join(format!("{WSM5}.stock"))).unwrap();
    assert_refuses(&tree, "undo", ".stock is missing");
    fs::remove_dir_all(tree.prefix.join("lib")).unwrap();
    assert_refuses(&tree, "switch", "make install");

    let tree = Tree::new("4.3.3");
    tree.write(INPUT, "! Rewritten\n");
    assert_refuses(&tree, "switch", "share/input_wrf.F is not as WRF 4 has it");
    for (flag, name) in
        [("RUN_ON_GPU", "WDM5"), ("DA_CORE=1", "WRFDA"), ("WRFPLUS=1", "WRFPLUS"), ("NMM_CORE=1", "NMM")]
    {
        tree.write("configure.wrf", &format!("COREDEFS = -DEM_CORE=1 \\\n\t-D{flag}\n"));
        assert_refuses(&tree, "switch", name);
    }
    for (file, reason) in [("configure.wrf", "run ./configure"), ("inc/version_decl", "not a WRF tree")] {
        fs::remove_file(tree.root.join(file)).unwrap();
        assert_refuses(&tree, "switch", reason);
    }
}
