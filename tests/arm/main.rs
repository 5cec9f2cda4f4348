//! The library gives the stored checksums on Arm. `make check-arm` builds the programs that this runs.

#[path = "../common/mod.rs"]
mod common;

use std::io::Write;
use std::process::{Command, Stdio};

use wsm5::{Edition, Float};

const CHECKSUMS: &str = include_str!("../../data/checksums.txt");

/// FNV-1a over the bytes of what a step writes.
fn checksum_on_arm<T: Float>(name: &str, edition: Edition, simd: &str, threads: &str) -> u64 {
    let (input, dt) = common::case::<T>(name);
    let (rows, levels, width) = input.th.dim();
    let mut bytes: Vec<u8> =
        [width as f64, levels as f64, rows as f64, dt].iter().flat_map(|x| x.to_le_bytes()).collect();
    let volumes = input.volumes().into_iter().flat_map(|(_, array)| array);
    for &value in volumes.chain(input.surfaces().into_iter().flat_map(|(_, array)| array)) {
        let value: f64 = value.into();
        if size_of::<T>() == 4 { bytes.extend((value as f32).to_le_bytes()) } else { bytes.extend(value.to_le_bytes()) }
    }

    let mut program = Command::new("qemu-aarch64")
        .args([
            "-L",
            "/usr/aarch64-linux-gnu",
            &format!("{}/step_{}", std::env::var("WSM5_ARM_PROGRAMS").unwrap(), T::NAME),
        ])
        .envs([("WSM5_EDITION", edition.name()), ("WSM5_SIMD", simd), ("WSM5_THREADS", threads), ("WSM5_LOG", "quiet")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    program.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = program.wait_with_output().unwrap();
    assert!(output.status.success(), "{name}: {}", output.status);

    let volume = input.th.len() * size_of::<T>();
    let written = output.stdout[..6 * volume].iter().chain(&output.stdout[10 * volume..]);
    written.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

#[test]
#[ignore = "needs a cross-compiled library: run `make check-arm`"]
fn neon_and_scalar_give_the_stored_checksums() {
    for (simd, threads) in [("neon", "1"), ("neon", "3"), ("scalar", "1")] {
        for name in common::CASES {
            for &edition in Edition::ALL {
                let (single, double) = (checksum_on_arm::<f32>, checksum_on_arm::<f64>);
                for (precision, checksum) in
                    [("f32", single(name, edition, simd, threads)), ("f64", double(name, edition, simd, threads))]
                {
                    let line = format!("{name} {edition} {precision} {checksum:016x}");
                    assert!(CHECKSUMS.lines().any(|stored| stored == line), "{simd}: {line}");
                }
            }
        }
    }
}
