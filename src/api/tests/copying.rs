//! How arrays in the host's memory travel to the GPU and back.

use std::sync::Arc;

use ndarray::s;

use super::handle;
use super::stand_in::{DT, healthy, inputs, on_the_cpu, options, shower, step, step_lending};
use crate::{Backend, Constants, Field, Fields, Processor, Rate, Scheme, Wsm5};

#[test]
fn chunks_of_any_shape_travel_either_way_and_report_bad_columns_as_the_cpu_does() {
    for &scheme in Scheme::ALL {
        for (rows, width, pinned) in
            [(9, 1000, false), (9, 1000, true), (2, 9001, false), (2, 9001, true), (1, 1, true)]
        {
            let mut input = shower(scheme, rows, width);
            input[Field::P][[rows - 1, 3, width - 1]] = -1.0;
            input[Field::Q][[rows / 2, 2, width / 2]] = 2.0;
            let wsm5 = handle(options(scheme, Backend::Gpu, 2), Ok(healthy()));
            let ((fields, result), (answer, report)) = (step(&wsm5, &input, pinned), on_the_cpu(&input));
            assert!(fields == answer);
            assert_eq!(result.unwrap_err().to_string(), report.unwrap_err().to_string());
        }
    }
}

/// Clouds of many heights, with clear air between them and in whole rows, and every kind of optional output.
fn scattered_clouds(scheme: Scheme, rows: usize, width: usize) -> Fields<f32> {
    let mut fields = shower(scheme, rows, width);
    let top = |j: usize, i: usize| if j % 3 == 1 || i % 50 > 23 { 0 } else { (7 * j + i / 20) % 9 };
    for condensate in Field::of(scheme).filter(|field| field.is_condensate()) {
        let amount = |(j, k, i)| if k < top(j, i) && (k + i / 30) % 5 != condensate as usize % 5 { 1e-4 } else { 0.0 };
        fields[condensate].indexed_iter_mut().for_each(|(cell, q)| *q = amount(cell));
    }
    Field::of(scheme).filter(|field| !field.is_read()).for_each(|field| fields.insert(field).fill(7.0));
    fields.request(Rate::LatentHeating).fill(7.0);
    fields
}

/// Steps all but a `halo` at each end of the rows, and returns the fields and any error.
fn step_inside(wsm5: &Wsm5, input: &Fields<f32>, halo: usize) -> (Fields<f32>, Option<String>) {
    let (mut fields, (rows, _, width)) = (input.clone(), input.dim());
    let tile = fields.arrays().raw().unwrap().window(0, halo, rows, width - 2 * halo);
    // SAFETY: the tile lies in the fields.
    let result = unsafe { wsm5.step_raw(&tile, &Constants::WRF, DT) };
    (fields, result.err().map(|error| error.to_string()))
}

/// Compares with the CPU, with and without a halo. Returns the bytes that were copied to and from the GPU.
fn assert_is_the_cpus(input: &Fields<f32>) -> usize {
    let (fake, cpu) = (healthy(), Wsm5::new(options(input.scheme(), Backend::Cpu, 1)).unwrap());
    let gpu = handle(options(input.scheme(), Backend::Gpu, 1), Ok(Arc::clone(&fake)));
    for halo in [0, 1] {
        let shape = input.dim();
        assert!(step_inside(&gpu, input, halo) == step_inside(&cpu, input, halo), "{shape:?} with a halo of {halo}");
    }
    fake.state().copied
}

#[test]
fn clouds_of_any_width_and_height_give_the_cpus_bits() {
    for &scheme in Scheme::ALL {
        for (rows, width) in [(30, 300), (90, 48), (90, 18), (60, 5), (3, 4001)] {
            let input = scattered_clouds(scheme, rows, width);
            assert_is_the_cpus(&input);
            let (fields, result) = step(&handle(options(scheme, Backend::Gpu, 1), Ok(healthy())), &input, true);
            assert!(result.unwrap() == Processor::Gpu && fields == on_the_cpu(&input).0, "{rows} by {width}, pinned");
        }
    }
}

#[test]
fn where_clouds_are_few_only_they_travel() {
    for &scheme in Scheme::ALL {
        for (rows, width) in [(30, 300), (90, 48), (90, 18), (3, 4001)] {
            // Row 1 is clear.
            let clouds = scattered_clouds(scheme, rows, width);
            let few = clouds.gathered(rows, width, |j, i| (if j % 7 == 2 && i % 900 < 300 { j } else { 1 }, i));
            let mut overcast = few.clone();
            overcast[Field::Qr].fill(1e-4);
            let bytes = assert_is_the_cpus(&few);
            assert!(0 < bytes && 2 * bytes < assert_is_the_cpus(&overcast), "{rows} by {width}");
        }
    }
}

/// Zeros are not copied over zeros, so a buffer must never keep condensate from its last chunk.
#[test]
fn in_a_long_line_of_chunks_each_gets_its_own_condensate() {
    for &scheme in Scheme::ALL {
        for (rows, width) in [(61, 300), (800, 21), (1800, 9)] {
            let mut input = scattered_clouds(scheme, rows, width);
            // Rain everywhere makes the chunks travel whole, and in cold, moist air the other clouds outlast the step.
            for (field, value) in [(Field::Qr, 1e-4), (Field::Th, 260.0), (Field::Q, 1.6e-3)] {
                input[field].fill(value);
            }
            // A trace and a negative zero only look like none.
            input[Field::Qs]
                .iter_mut()
                .step_by(101)
                .zip([1e-20, -0.0].iter().cycle())
                .for_each(|(q, &faint)| *q = faint);
            assert_is_the_cpus(&input);
            // A bad column is not marked, whatever it holds.
            input[Field::Qi].slice_mut(s![rows / 4, .., 3]).fill(f32::INFINITY);
            assert_is_the_cpus(&input);
        }
    }
}

#[test]
fn clear_air_is_checked_and_gets_its_outputs_without_a_trip_to_the_gpu() {
    let (fake, mut input) = (healthy(), scattered_clouds(Scheme::Wsm5, 2, 700).gathered(9, 700, |_, i| (1, i)));
    let wsm5 = handle(options(Scheme::Wsm5, Backend::Gpu, 1), Ok(Arc::clone(&fake)));
    assert!(step(&wsm5, &input, false).0 == on_the_cpu(&input).0);
    assert!(!fake.state().calls.contains(&"launch"));

    input[Field::Den][[5, 7, 699]] = -1.0;
    let ((fields, result), (answer, report)) = (step(&wsm5, &input, false), on_the_cpu(&input));
    assert!(fields == answer && result.unwrap_err().to_string() == report.unwrap_err().to_string());
}

#[test]
fn results_come_back_directly_only_if_the_optional_outputs_are_pinned_too() {
    let mut input = shower(Scheme::Wsm5, 9, 1000);
    for field in Field::RADII {
        input.insert(field);
    }
    input.request(Rate::LatentHeating);
    let answer = on_the_cpu(&input).0;
    // A chunk's own buffer goes up and down, beside ten inputs and perhaps ten outputs.
    for (left_out, copies_a_chunk) in [(0, 2 + 10 + 10), (1, 2 + 10), (2, 2 + 10)] {
        let (fake, mut fields) = (healthy(), input.clone());
        let wsm5 = handle(options(Scheme::Wsm5, Backend::Gpu, 1), Ok(Arc::clone(&fake)));
        let mut lent = inputs(&fields);
        let optional = Field::RADII.iter().map(|&field| &fields[field]).chain(fields.rates.values());
        lent.extend(optional.map(|array| array.as_ptr().cast::<u8>()));
        lent.truncate(lent.len() - left_out);
        step_lending(&wsm5, &mut fields, &lent).unwrap();
        let count = |call| fake.state().calls.iter().filter(|&&name| name == call).count();
        assert!(fields == answer);
        assert_eq!(count("copy"), copies_a_chunk * count("launch"));
    }
}

#[test]
fn buffers_persist_between_calls_and_end_with_the_handle() {
    let fake = healthy();
    let wsm5 = handle(options(Scheme::Wsm5, Backend::Gpu, 1), Ok(Arc::clone(&fake)));
    let allocations = || fake.state().calls.iter().filter(|name| name.ends_with("memory")).count();
    step(&wsm5, &shower(Scheme::Wsm5, 9, 1000), false).1.unwrap();
    let first = allocations();
    for (rows, width) in [(1, 3), (9, 1000), (2, 77)] {
        step(&wsm5, &shower(Scheme::Wsm5, rows, width), false).1.unwrap();
    }
    assert!(first > 0 && allocations() == first);
    drop(wsm5);
    assert!(fake.state().alive.is_empty());
}
