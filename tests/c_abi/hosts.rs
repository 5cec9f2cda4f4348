//! Hosts with traps, small stacks and other hardships get the same bits.

use wsm5::ndarray::Axis;
use wsm5::{Edition, Simd, State};

use crate::common::{case, cpu};
use crate::program::Program;

/// Runs each of `hosts` on `input`: in both editions, on every instruction set, with and without worker threads.
fn everywhere(hosts: &[&str], input: &(State<f32>, f64)) {
    let program = Program::c("tests/c_abi/programs/hosts.c");
    for &edition in Edition::ALL {
        program.provide(input, cpu(edition), 1);
        for simd in Simd::ALL.iter().filter(|simd| simd.is_available()) {
            for (host, threads) in hosts.iter().flat_map(|host| [(host, 1), (host, 3)]) {
                let settings = format!("WSM5_EDITION={edition} WSM5_SIMD={simd} WSM5_THREADS={threads}");
                program.run(&format!("{settings} WSM5_ON_ERROR=warn WSM5_LOG=timing ./program {host}"));
            }
        }
    }
}

fn tiled(name: &str, rows: usize, width: usize) -> (State<f32>, f64) {
    let (state, dt) = case(name);
    (state.tiled(rows, width), dt)
}

#[test]
fn traps_flush_to_zero_and_rounding_modes_change_nothing_and_are_kept() {
    everywhere(&["traps", "flushing", "upward", "downward", "toward_zero"], &tiled("wild", 24, 141));
}

#[test]
fn many_threads_with_small_stacks_share_the_library() {
    everywhere(&["small_stacks"], &tiled("sweep", 16, 75));
}

#[test]
fn the_most_levels_fit_a_small_stack() {
    let (mut state, dt) = tiled("tall", 2, 23);
    let levels: Vec<_> = (0..wsm5::MAX_LEVELS).map(|k| k * state.th.dim().1 / wsm5::MAX_LEVELS).collect();
    for (_, array) in state.volumes_mut() {
        *array = array.select(Axis(1), &levels).as_standard_layout().into_owned();
    }
    everywhere(&["small_stacks"], &(state, dt));
}

#[test]
fn tile_sizes_may_alternate_and_snow_may_be_null() {
    everywhere(&["alternating", "null_snow"], &tiled("harsh", 3, 150));
}

#[test]
fn nothing_is_touched_beyond_either_end_of_an_array() {
    for (rows, width) in [(1, 1), (3, 7), (4, 37)] {
        everywhere(&["unmapped_pages"], &tiled("sweep", rows, width));
    }
}

#[test]
fn arrays_may_have_more_than_two_billion_elements() {
    everywhere(&["huge_arrays"], &tiled("mixed", 6, 37));
}

#[test]
fn standard_error_may_be_closed_and_handles_alive_at_exit() {
    everywhere(&["closed_stderr", "exit_with_live_handles"], &tiled("sweep", 8, 74));
}

#[test]
fn a_hundred_thousand_calls_leave_memory_flat() {
    let program = Program::c("tests/c_abi/programs/hosts.c");
    program.provide(&case("thin3"), cpu(Edition::Wrf4), 1);
    for threads in [1, 2] {
        program.run(&format!("WSM5_EDITION=wrf4 WSM5_THREADS={threads} WSM5_ON_ERROR=warn ./program many_calls"));
    }
}
