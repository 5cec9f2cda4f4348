//! Hosts with traps, small stacks and other hardships get the same bits.

use wsm5::ndarray::Axis;
use wsm5::{Edition, Scheme, Simd};

use crate::cases::Case;
use crate::common::{cpu, editions};
use crate::program::Program;

const HOSTS: &str = "tests/c_abi/programs/hosts.c";

/// Runs each of `hosts`: in both schemes and editions, on every instruction set, with and without worker threads.
fn everywhere(hosts: &[&str], case: impl Fn(Scheme) -> Case<f32>) {
    for (scheme, editions) in editions() {
        let program = Program::c_for(scheme, HOSTS);
        for edition in editions {
            program.provide(&case(scheme), cpu(edition), 1);
            for simd in Simd::ALL.iter().filter(|simd| simd.is_available()) {
                for (host, threads) in hosts.iter().flat_map(|host| [(host, 1), (host, 3)]) {
                    let settings = format!("WSM5_EDITION={edition} WSM5_SIMD={simd} WSM5_THREADS={threads}");
                    program.run(&format!("{settings} WSM5_ON_ERROR=warn WSM5_LOG=timing ./program {host}"));
                }
            }
        }
    }
}

fn tiled(name: &str, rows: usize, width: usize) -> impl Fn(Scheme) -> Case<f32> {
    move |scheme| Case::of(scheme, name).tiled(rows, width)
}

#[test]
fn traps_flush_to_zero_and_rounding_modes_change_nothing_and_are_kept() {
    everywhere(&["traps", "flushing", "upward", "downward", "toward_zero"], tiled("wild", 24, 141));
}

#[test]
fn many_threads_with_small_stacks_share_the_library() {
    everywhere(&["small_stacks"], tiled("sweep", 16, 75));
}

#[test]
fn the_most_levels_fit_a_small_stack() {
    everywhere(&["small_stacks"], |scheme| {
        let mut case = Case::of(scheme, "tall").tiled(2, 23);
        let levels: Vec<_> = (0..wsm5::MAX_LEVELS).map(|k| k * case.fields.dim().1 / wsm5::MAX_LEVELS).collect();
        for (_, array) in case.fields.fields.iter_mut().filter(|(field, _)| field.is_volume()) {
            *array = array.select(Axis(1), &levels).as_standard_layout().into_owned();
        }
        case
    });
}

#[test]
fn tile_sizes_may_alternate_and_snow_may_be_null() {
    everywhere(&["alternating", "null_snow"], tiled("harsh", 3, 150));
}

#[test]
fn nothing_is_touched_beyond_either_end_of_an_array() {
    for (rows, width) in [(1, 1), (3, 7), (4, 37)] {
        everywhere(&["unmapped_pages"], tiled("sweep", rows, width));
    }
}

#[test]
fn arrays_may_have_more_than_two_billion_elements() {
    everywhere(&["huge_arrays"], tiled("mixed", 6, 37));
}

#[test]
fn standard_error_may_be_closed_and_handles_alive_at_exit() {
    everywhere(&["closed_stderr", "exit_with_live_handles"], tiled("sweep", 8, 74));
}

#[test]
fn a_forked_child_steps_with_threads_of_its_own() {
    everywhere(&["forking"], tiled("sweep", 16, 75));
}

#[test]
fn a_step_that_runs_out_of_memory_says_so_and_changes_nothing() {
    for &scheme in Scheme::ALL {
        let program = Program::c_for(scheme, "tests/c_abi/programs/memory.c");
        program.provide(&Case::of(scheme, "sweep").tiled(16, 75), cpu(Edition::Wrf4), 1);
        for settings in ["", "WSM5_CAPTURE=9 WSM5_LOG=timing WSM5_PARAMETERS=scale_pgaut=1"] {
            let run = program.run(&format!("WSM5_ON_ERROR=warn {settings} ./program"));
            assert!(run.stdout.trim().parse::<u32>().unwrap() > 0, "{run:?}");
        }
    }
}

#[test]
fn a_hundred_thousand_calls_leave_memory_flat() {
    for (scheme, name) in [(Scheme::Wsm5, "thin3"), (Scheme::Wsm6, "thin6")] {
        let program = Program::c_for(scheme, HOSTS);
        program.provide(&Case::named(name), cpu(Edition::Wrf4), 1);
        for threads in [1, 2] {
            program.run(&format!("WSM5_EDITION=wrf4 WSM5_THREADS={threads} WSM5_ON_ERROR=warn ./program many_calls"));
        }
    }
}
