//! A column's answer is the same bits however, and with whichever neighbours, it is computed.

mod common;

use common::{
    CASES, assert_same_bits, assert_same_in_full, case, cpu, every_back_end, gpu, stepped, stepped_in_full, variants,
    window,
};
use wsm5::{Edition, Float, State, Wsm5};

fn on_every_back_end<T: Float>() {
    for options in variants() {
        let handles = every_back_end(options);
        for name in CASES {
            let (input, dt) = case::<T>(name);
            let scalar = stepped_in_full(&handles[0], &input, dt);
            for wsm5 in &handles {
                let what = format!("{name} with {:?}", wsm5.options());
                assert_same_in_full(&scalar, &stepped_in_full(wsm5, &input, dt), &what);
                assert_same_bits(&scalar.state, &stepped(wsm5, &input, dt), &format!("{what}, and no optional output"));
            }
        }
    }
}

#[test]
fn on_every_instruction_set_and_the_gpu_in_single_precision() {
    on_every_back_end::<f32>();
}

#[test]
fn on_every_instruction_set_and_the_gpu_in_double_precision() {
    on_every_back_end::<f64>();
}

#[test]
fn with_any_number_of_threads_and_rows_of_any_length() {
    for (name, rows, width) in [("storm", 60, 301), ("winter", 1, 9001)] {
        let (input, dt) = case::<f32>(name);
        let answer = stepped(&Wsm5::new(cpu(Edition::Wrf4)).unwrap(), &input, dt).tiled(rows, width);
        for threads in [1, 2, 3, 16] {
            let mut options = cpu(Edition::Wrf4);
            options.threads = threads;
            for wsm5 in gpu(options).into_iter().chain([Wsm5::new(options).unwrap()]) {
                assert_same_bits(
                    &answer,
                    &stepped(&wsm5, &input.tiled(rows, width), dt),
                    &format!("{:?}", wsm5.options()),
                );
            }
        }
    }
}

#[test]
fn in_any_order_of_columns() {
    for wsm5 in variants().into_iter().flat_map(every_back_end) {
        for name in CASES {
            let (input, dt) = case::<f32>(name);
            let (rows, _, width) = input.th.dim();
            // 7919 is a prime, so this visits every column.
            let source = |j, i| (j * rows + i) * 7919 % (rows * width);
            let shuffled =
                |state: &State<f32>| state.gathered(width, rows, |j, i| (source(j, i) / width, source(j, i) % width));
            let answer = shuffled(&stepped(&wsm5, &input, dt));
            assert_same_bits(&answer, &stepped(&wsm5, &shuffled(&input), dt), name);
        }
    }
}

#[test]
fn in_tiles_of_any_shape_from_pinned_arrays_too() {
    let (input, dt) = case::<f32>("storm");
    let (rows, _, width) = input.th.dim();
    for wsm5 in Edition::ALL.iter().flat_map(|&edition| every_back_end(cpu(edition))) {
        let whole = stepped(&wsm5, &input, dt);
        for (tile_rows, tile_width, pinned) in
            [(1, 41, false), (41, 1, false), (7, 5, false), (20, 17, true), (41, 41, true)]
        {
            let mut state = input.clone();
            let arrays = state.volumes().map(|(_, array)| (array.as_ptr().cast::<u8>(), array.len() * 4));
            for (start, bytes) in arrays.into_iter().filter(|_| pinned) {
                // SAFETY: they are unpinned below, before the state is dropped.
                unsafe { wsm5.pin(start, bytes) }.unwrap();
            }
            for j in (0..rows).step_by(tile_rows) {
                for i in (0..width).step_by(tile_width) {
                    let (j, i) = (j..rows.min(j + tile_rows), i..width.min(i + tile_width));
                    wsm5.step(window(&mut state, j.into(), i.into()), dt).unwrap();
                }
            }
            arrays.into_iter().for_each(|(start, _)| wsm5.unpin(start));
            assert_same_bits(&whole, &state, &format!("{tile_rows} by {tile_width} with {:?}", wsm5.options()));
        }
    }
}
