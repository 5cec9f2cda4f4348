//! `include/wsm5.h` is what cbindgen makes of `src/ffi`, and the Fortran module has the same numbers.

use std::{env, fs};

const HEADER: &str = "include/wsm5.h";

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut generated = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate().unwrap().write(&mut generated);
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(HEADER, &generated).unwrap();
    }
    assert!(fs::read(HEADER).unwrap() == generated, "{HEADER} is out of date: run `make header`");

    let module = fs::read_to_string("fortran/wsm5.f90").unwrap().replace('\n', ",");
    let header = String::from_utf8(generated).unwrap();
    let numbers: Vec<_> = header.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' ')).collect();
    assert!(!numbers.is_empty());
    for (name, value) in numbers {
        assert!(module.contains(&format!(" {name} = {value},")), "the Fortran module lacks {name} = {value}");
    }
}
