//! What the libraries define and need.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::program::{LIBRARIES, project, succeeds};

fn inspect(tool: &str, flags: &[&str], library: &str) -> String {
    succeeds(Command::new(tool).args(flags).arg(LIBRARIES.directory.join(library))).stdout
}

#[test]
fn the_only_global_symbols_are_the_headers() {
    let header = fs::read_to_string(project("include/wsm5.h")).unwrap();
    let declarations = header.lines().filter(|line| ["int ", "void ", "const "].iter().any(|t| line.starts_with(t)));
    let declared: BTreeSet<_> =
        declarations.filter_map(|line| line.split('(').next()?.rsplit([' ', '*']).next()).collect();
    assert!(declared.contains("wsm5_host_") && declared.contains("wsm6_host_"));
    for (library, scope) in [("libwsm5.a", "--extern-only"), ("libwsm5.so.0", "--dynamic")] {
        let symbols = inspect("nm", &["--defined-only", "--format=posix", scope], library);
        let defined = symbols.lines().filter(|line| !line.ends_with(':')).filter_map(|line| line.split(' ').next());
        assert_eq!(defined.collect::<BTreeSet<_>>(), declared, "{library}");
    }
    let sections = inspect("readelf", &["--sections", "--wide"], "libwsm5.a");
    assert!(!sections.contains(" GROUP ") && !sections.contains(".llvmbc"));
}

#[test]
fn the_shared_library_has_a_soname_and_needs_only_the_c_runtime() {
    let dynamic = inspect("readelf", &["--dynamic"], "libwsm5.so.0");
    assert!(dynamic.contains("[libwsm5.so.0]"), "{dynamic}");
    let runtime = ["[libc.", "[libm.", "[libdl.", "[librt.", "[libpthread.", "[libgcc_s.", "[ld-linux"];
    for needed in dynamic.lines().filter(|line| line.contains("(NEEDED)")) {
        assert!(runtime.iter().any(|name| needed.contains(name)), "{needed}");
    }
}

#[test]
fn pkg_config_lists_what_a_static_link_needs() {
    let from_any_compiler = ["-lgcc_s", "-lc"];
    let (_, flags) = LIBRARIES.system.split_once("native-static-libs:").unwrap();
    let needed: BTreeSet<_> = flags.split_whitespace().filter(|flag| !from_any_compiler.contains(flag)).collect();
    let template = fs::read_to_string(project("wsm5.pc.in")).unwrap();
    let listed = template.lines().find_map(|line| line.strip_prefix("system_libs=")).unwrap();
    assert_eq!(listed.split(' ').collect::<BTreeSet<_>>(), needed);
}
