//! A column's answer is the same bits however, and with whichever neighbours, it is computed.

use wsm5::{Constants, Edition, Field, Fields, Float, Parameter, Rate, Scheme, State, Wsm5};

use crate::common;
use crate::common::{
    asking, assert_same_array, assert_same_bits, attempt, case, case_for, cases, cpu, every_back_end, gpu, in_full,
    physics, scheme, stepped, variants, window,
};

fn on_every_back_end<T: Float>() {
    for options in variants() {
        let handles = every_back_end(options);
        for name in cases(options.scheme) {
            let (input, dt) = case::<T>(name);
            let few_rates = asking(&input, &[], &[Rate::Condensation, Rate::RainFlux, Rate::GraupelFall]);
            let requests = [in_full(&input), asking(&input, &Field::RADII, &[]), few_rates, input];
            let scalar = stepped(&handles[0], &requests[0], dt);
            for (wsm5, request) in handles.iter().flat_map(|wsm5| requests.iter().map(move |request| (wsm5, request))) {
                assert_same_bits(&scalar, &stepped(wsm5, request, dt), &format!("{name} with {:?}", wsm5.options()));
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
    for (name, rows, width) in [("storm", 60, 301), ("winter", 1, 9001), ("storm6", 33, 257)] {
        let (input, dt) = case::<f32>(name);
        let (input, mut options) = (asking(&input, &Field::RADII, &[]), scheme(input.scheme()));
        let answer = stepped(&Wsm5::new(options).unwrap(), &input, dt).tiled(rows, width);
        for threads in [1, 2, 3, 16] {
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
        for name in cases(wsm5.options().scheme) {
            let (input, dt) = case::<f32>(name);
            let (rows, _, width) = input.dim();
            // 7919 is a prime, so this visits every column.
            let source = |j, i| (j * rows + i) * 7919 % (rows * width);
            let shuffled = |fields: &Fields<f32>| {
                fields.gathered(width, rows, |j, i| (source(j, i) / width, source(j, i) % width))
            };
            let answer = shuffled(&stepped(&wsm5, &input, dt));
            assert_same_bits(&answer, &stepped(&wsm5, &shuffled(&input), dt), name);
        }
    }
}

#[test]
fn in_tiles_of_any_shape_from_pinned_arrays_too() {
    for wsm5 in physics().into_iter().flat_map(every_back_end) {
        let (input, dt) = case_for::<f32>(wsm5.options().scheme, "storm");
        let (input, (rows, _, width)) = (asking(&input, &Field::RADII, &[Rate::LatentHeating]), input.dim());
        let whole = stepped(&wsm5, &input, dt);
        for (tile_rows, tile_width, pinned) in
            [(1, 41, false), (41, 1, false), (7, 5, false), (20, 17, true), (41, 41, true)]
        {
            let mut fields = input.clone();
            let volumes = fields.fields.iter().filter(|(field, _)| field.is_volume()).map(|(_, array)| array);
            let lent = volumes.chain(fields.rates.values()).filter(|_| pinned);
            let lent: Vec<_> = lent.map(|array| (array.as_ptr().cast::<u8>(), array.len() * 4)).collect();
            for &(start, bytes) in &lent {
                // SAFETY: they are unpinned below, before the fields are dropped.
                unsafe { wsm5.pin(start, bytes) }.unwrap();
            }
            for j in (0..rows).step_by(tile_rows) {
                for i in (0..width).step_by(tile_width) {
                    let (j, i) = (j..rows.min(j + tile_rows), i..width.min(i + tile_width));
                    wsm5.step_arrays(window(&mut fields, j.into(), i.into()), dt).unwrap();
                }
            }
            lent.into_iter().for_each(|(start, _)| wsm5.unpin(start));
            assert_same_bits(&whole, &fields, &format!("{tile_rows} by {tile_width} with {:?}", wsm5.options()));
        }
    }
}

#[test]
fn in_a_large_tile_with_clear_rows_on_the_gpu() {
    for (options, name) in physics().into_iter().flat_map(|options| [(options, "storm"), (options, "long")]) {
        let Some(gpu) = gpu(options) else { return };
        let (input, dt) = case_for::<f32>(options.scheme, name);
        let mut input = asking(&input.tiled(100, 301), &Field::RADII, &[]);
        for (_, water) in input.fields.iter_mut().filter(|(field, _)| field.name().starts_with('q')) {
            water.indexed_iter_mut().filter(|((j, ..), _)| *j > 50 && j % 9 > 0).for_each(|(_, q)| *q = 0.0);
        }
        assert_same_bits(&stepped(&Wsm5::new(options).unwrap(), &input, dt), &stepped(&gpu, &input, dt), name);
    }
}

#[test]
fn whatever_the_handle_stepped_before() {
    for wsm5 in physics().into_iter().flat_map(every_back_end) {
        let ((single, dt), mut constants) = (case_for::<f32>(wsm5.options().scheme, "mixed"), Constants::WRF);
        let (double, mut varied) = (case_for::<f64>(wsm5.options().scheme, "mixed").0, single.clone());
        varied.vary(Parameter::named("n0r").unwrap(), 2e7);
        constants.den0 *= 1.1;
        let wanted = stepped(&wsm5, &single, dt);
        let others: [&dyn Fn() -> bool; 4] = [
            &|| stepped(&wsm5, &single, 2.0 * dt) != wanted,
            &|| attempt(&wsm5, &single, constants, dt).0 != wanted,
            &|| stepped(&wsm5, &varied, dt)[Field::Qr] != wanted[Field::Qr],
            &|| stepped(&wsm5, &double, dt) == stepped(&Wsm5::new(*wsm5.options()).unwrap(), &double, dt),
        ];
        for (n, other) in others.iter().enumerate() {
            assert!(other(), "call {n}");
            assert_same_bits(&wanted, &stepped(&wsm5, &single, dt), &format!("after call {n}"));
        }
    }
}

#[test]
fn from_temperature_as_from_theta_with_an_exner_function_of_one() {
    for wsm5 in physics().into_iter().flat_map(every_back_end) {
        for kind in ["harsh", "long"] {
            let (mut input, dt) = case_for::<f32>(wsm5.options().scheme, kind);
            input[Field::Th] = &input[Field::Th] * &input[Field::Pii];
            input[Field::Pii].fill(1.0);
            for mut input in [in_full(&input), asking(&input, &Field::RADII, &[])] {
                let mut wanted = stepped(&wsm5, &input, dt);
                for fields in [&mut input.fields, &mut wanted.fields] {
                    let temperature = fields.remove(&Field::Th).unwrap();
                    fields.insert(Field::T, temperature);
                    fields.remove(&Field::Pii);
                }
                assert_same_bits(&wanted, &stepped(&wsm5, &input, dt), &format!("{:?}", wsm5.options()));
            }
        }
    }
}

#[test]
fn through_a_tile_as_through_fields() {
    let ((input, dt), wsm5) = (case::<f32>("harsh"), Wsm5::new(cpu(Edition::Wrf4)).unwrap());
    let wanted = stepped(&wsm5, &in_full(&input), dt);
    let (mut state, mut outputs) = (State::from(input.clone()), [(); 5].map(|()| input[Field::Q].clone()));
    let [cloud, ice, snow, echo, rate] = outputs.each_mut().map(|array| array.view_mut());
    let mut tile = state.tile();
    (tile.radii, tile.refl_10cm) = (Some(wsm5::Radii { cloud, ice, snow }), Some(echo));
    tile.rates.request(Rate::Nucleation, rate);
    wsm5.step(tile, dt).unwrap();
    assert_same_bits(&wanted, &Fields::from(&state), "the state");
    let diagnostics = common::pass_rule::DIAGNOSTICS.map(|field| &wanted[field]);
    for (wanted, got) in diagnostics.into_iter().chain([&wanted[Rate::Nucleation]]).zip(&outputs) {
        assert_same_array(wanted, got, "an output");
    }
}

#[test]
fn wsm6_has_one_edition() {
    let (input, dt) = case::<f32>("long6");
    let mut old = scheme(Scheme::Wsm6);
    old.edition = Edition::Wrf30;
    let [wanted, got] = [scheme(Scheme::Wsm6), old].map(|options| stepped(&Wsm5::new(options).unwrap(), &input, dt));
    assert_same_bits(&wanted, &got, "wrf3.0");
}
