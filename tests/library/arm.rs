//! The library gives the stored checksums on Arm. `make check-arm` builds the programs that this runs.

use std::io::Write;
use std::process::{Command, Stdio};

use wsm5::{Fields, Float, Options, Scheme, Wsm5};

use crate::common;
use crate::common::pass_rule::checksum;

const CHECKSUMS: &str = include_str!("../../data/checksums.txt");

/// The checksum of a step. The program takes all of WSM6's fields, in the order of their table.
fn checksum_on_arm<T: Float>(name: &str, options: Options, simd: &str, threads: &str) -> u64 {
    let (mut fields, dt) = common::case::<T>(name);
    let (rows, levels, width) = fields.dim();
    let mut all = Fields::zeros(Scheme::Wsm6, rows, levels, width);
    all.fields.extend(fields.fields.clone());
    let head = [width as f64, levels as f64, rows as f64, dt, f64::from(options.scheme == Scheme::Wsm6)];
    let mut bytes: Vec<u8> = head.iter().flat_map(|x| x.to_le_bytes()).collect();
    for &value in all.fields.values().flatten() {
        let value: f64 = value.into();
        if size_of::<T>() == 4 { bytes.extend((value as f32).to_le_bytes()) } else { bytes.extend(value.to_le_bytes()) }
    }

    let mut program = Command::new("qemu-aarch64")
        .args(["-L", "/usr/aarch64-linux-gnu", &format!("{}/step_{}", std::env::var("ARM_PROGRAMS").unwrap(), T::NAME)])
        .envs([
            ("WSM5_EDITION", options.edition.name()),
            ("WSM5_SIMD", simd),
            ("WSM5_THREADS", threads),
            ("WSM5_LOG", "quiet"),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    program.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = program.wait_with_output().unwrap();
    assert!(output.status.success(), "{name}: {}", output.status);

    for (value, bytes) in all.fields.values_mut().flatten().zip(output.stdout.chunks(size_of::<T>())) {
        let single = bytes.try_into().map(f32::from_le_bytes).map(f64::from);
        *value = T::from_f64(single.or_else(|_| bytes.try_into().map(f64::from_le_bytes)).unwrap());
    }
    fields.fields.iter_mut().for_each(|(&field, array)| array.assign(&all[field]));
    checksum(&fields.fields)
}

#[test]
#[ignore = "needs a cross-compiled library: run `make check-arm`"]
fn neon_and_scalar_give_the_stored_checksums() {
    for (simd, threads) in [("neon", "1"), ("neon", "3"), ("scalar", "1")] {
        for options in common::physics() {
            let answer = if options.scheme == Scheme::Wsm5 { options.edition.name() } else { options.scheme.name() };
            for name in common::cases(options.scheme) {
                check::<f32>(name, answer, options, simd, threads);
                check::<f64>(name, answer, options, simd, threads);
            }
        }
    }
}

/// Against this machine's answer, and against the stored checksum if the case is a built-in one.
fn check<T: Float>(name: &str, answer: &str, options: Options, simd: &str, threads: &str) {
    let (on_arm, (input, dt)) = (checksum_on_arm::<T>(name, options, simd, threads), common::case::<T>(name));
    let what = format!("{name} {answer} {} ", T::NAME);
    assert_eq!(on_arm, checksum(&common::stepped(&Wsm5::new(options).unwrap(), &input, dt).fields), "{what}{simd}");
    if let Some(stored) = CHECKSUMS.lines().find_map(|line| line.strip_prefix(&what)) {
        assert_eq!(format!("{on_arm:016x}"), stored, "{what}{simd}");
    }
}
