//! What a handle does when its GPU fails, and how it keeps streams apart. The CPU path stands in for the kernels.

use std::ffi::c_void;
use std::sync::Arc;

use wsm5_kernels::launch::{Cause, Grid, Launch, PIECE, Status};
use wsm5_physics::number::Scalar;
use wsm5_physics::{Fault, Setup};

use super::handle;
use crate::call::Call;
use crate::cpu::Cpu;
use crate::gpu::fake::{CAPTURED, FakeDriver};
use crate::{
    Backend, Constants, Edition, Error, Field, Fields, Options, Parameters, Processor, Rate, Scheme, Simd, Wsm5,
};

const DT: f64 = 30.0;

/// Steps an `f32` tile by [`DT`], and reports as the kernels do.
unsafe fn cpu_as_kernel(name: &str, _: Grid, argument: *const c_void) {
    // The CPU's step has already done this kernel's work.
    if name.contains("band") {
        return;
    }
    let scheme = if name.starts_with("wsm6") { Scheme::Wsm6 } else { Scheme::Wsm5 };
    let setup = Setup::new(scheme, Edition::Wrf4, false, &Parameters::default());
    // SAFETY: the launch's arrays, marks and status are valid.
    unsafe {
        let Launch::<f32, Scalar<f32>> { tile, marks, status, number, .. } = *argument.cast();
        let lines =
            (0..tile.rows).flat_map(|j| (0..tile.levels).map(move |k| tile.offsets(j, 0).0 + k * tile.level_stride));
        let cells: Vec<_> = lines.flat_map(|start| start..start + tile.width).collect();
        let copy = |field: Field| cells.iter().map(|&cell| (*tile[field].add(cell)).to_bits()).collect::<Vec<_>>();
        let before: Vec<_> = tile.given(Field::STATE).map(|field| (field, copy(field))).collect();
        let call = Call::new(tile, &setup, &Constants::WRF, DT).unwrap().unwrap();
        if let Some(bad) = Cpu::new(Simd::best(), 1).unwrap().ready(&call).unwrap().step(&call) {
            let fault = Fault { input: Some(bad.field), level: bad.k as usize, value: bad.value };
            if (*status).step == 0 {
                (*status).step = number;
                (*status).first =
                    Status::encode(Cause::Input(fault), (bad.j * tile.width as i64 + bad.i) as u32, tile.width as u32);
            }
            (*status).count += bad.count as u64;
        }
        for (field, before) in before.into_iter().filter(|_| !marks.is_null()) {
            let is_condensate = !matches!(field, Field::Th | Field::Q);
            for ((cell, before), after) in cells.iter().zip(before).zip(copy(field)) {
                *marks.add(cell / PIECE) |= u8::from(before != after || is_condensate && after != 0) << field as u8;
            }
        }
    }
}

fn failing_at(call: usize, for_good: bool) -> Arc<FakeDriver> {
    Arc::new(FakeDriver::new(cpu_as_kernel, call, for_good))
}

fn healthy() -> Arc<FakeDriver> {
    failing_at(usize::MAX, false)
}

fn options(scheme: Scheme, backend: Backend, threads: usize) -> Options {
    Options { scheme, backend, threads, ..Options::default() }
}

/// Rain, different in every column and with clear air between, on enough columns for several chunks.
fn shower(scheme: Scheme, rows: usize, width: usize) -> Fields<f32> {
    use Field::*;
    let mut fields = Fields::zeros(scheme, rows, 8, width);
    for (field, value) in [(Th, 290.0), (Q, 5e-3), (Qc, 1e-3), (Pii, 1.0), (Den, 1.0), (P, 9e4), (Delz, 200.0)] {
        fields[field].fill(value);
    }
    fields[Qr].indexed_iter_mut().for_each(|((j, k, i), rain)| *rain = 1e-7 * (1 + j + k + i) as f32);
    for condensate in [Qc, Qr] {
        fields[condensate].indexed_iter_mut().filter(|((j, k, i), _)| (i + j) % 90 > 9 * k).for_each(|(_, q)| *q = 0.0);
    }
    if scheme == Scheme::Wsm6 {
        fields[Qg] = fields[Qr].clone();
    }
    fields
}

type Stepped = (Fields<f32>, Result<Processor, Error>);

fn on_the_cpu(input: &Fields<f32>) -> Stepped {
    step(&Wsm5::new(options(input.scheme(), Backend::Cpu, 1)).unwrap(), input, false)
}

fn inputs(fields: &Fields<f32>) -> Vec<*const u8> {
    Field::INPUTS.iter().filter_map(|&field| Some(fields.get(field)?.as_ptr().cast())).collect()
}

/// Steps the fields while some of their volumes are pinned.
fn step_lending(wsm5: &Wsm5, fields: &mut Fields<f32>, starts: &[*const u8]) -> Result<Processor, Error> {
    for &start in starts {
        // SAFETY: they are unpinned below, before the fields are dropped.
        let _ = unsafe { wsm5.pin(start, 4 * fields[Field::Q].len()) };
    }
    let result = wsm5.step_arrays(fields.arrays(), DT);
    starts.iter().for_each(|&start| wsm5.unpin(start));
    result
}

fn step(wsm5: &Wsm5, input: &Fields<f32>, pinned: bool) -> Stepped {
    let mut fields = input.clone();
    let lent = if pinned { inputs(&fields) } else { Vec::new() };
    let result = step_lending(wsm5, &mut fields, &lent);
    (fields, result)
}

/// Makes each call to the driver fail in turn, once and for good, and hands each outcome to `check`.
fn at_every_call(
    backend: Backend,
    threads: usize,
    pinned: bool,
    check: impl Fn(&Wsm5, Result<Processor, Error>, &str),
) {
    for &scheme in Scheme::ALL {
        let (input, fake) = (shower(scheme, 9, 1000), healthy());
        let (answer, wsm5) = (on_the_cpu(&input).0, handle(options(scheme, backend, 1), Ok(Arc::clone(&fake))));
        let (fields, result) = step(&wsm5, &input, pinned);
        assert!(fields == answer && result.unwrap() == Processor::Gpu);
        let calls = fake.state().calls.clone();
        assert!(calls.iter().filter(|&&name| name == "launch").count() > 3, "too few chunks to fail in the middle");

        // Pinning and unpinning are not part of the step.
        let pins = if pinned { inputs(&input).len() } else { 0 };
        for (number, for_good) in (2 * pins..calls.len() - pins).flat_map(|number| [(number, false), (number, true)]) {
            let wsm5 = handle(options(scheme, backend, threads), Ok(failing_at(number, for_good)));
            let (fields, result) = step(&wsm5, &input, pinned);
            assert!(fields == answer, "a column was stepped twice or not at all after call {number} failed");
            // Helpers that come too late make no calls, so the one that fails may never be reached.
            if threads == 1 || !matches!(result, Ok(Processor::Gpu)) {
                check(&wsm5, result, if threads == 1 { calls[number] } else { "" });
            }
        }
    }
}

#[test]
fn under_auto_the_cpu_finishes_with_the_same_bits_and_one_warning() {
    for (threads, pinned) in [(1, false), (3, false), (1, true)] {
        at_every_call(Backend::Auto, threads, pinned, |wsm5, result, call| {
            assert_eq!(result.unwrap(), Processor::Cpu(wsm5.simd()));
            assert!(wsm5.take_warning().unwrap().contains(&format!("{call} failed on cue")));
            assert_eq!(
                step(wsm5, &shower(wsm5.options().scheme, 1, 50), false).1.unwrap(),
                Processor::Cpu(wsm5.simd())
            );
            assert_eq!(wsm5.take_warning(), None);
        });
    }
}

#[test]
fn under_gpu_the_error_names_the_cause_and_the_tile_is_still_whole() {
    at_every_call(Backend::Gpu, 1, false, |wsm5, result, call| {
        assert_eq!(result.unwrap_err().to_string(), format!("GPU: {call} failed on cue"));
        assert_eq!(wsm5.take_warning(), None);
    });
}

#[test]
fn a_gpu_that_cannot_be_started() {
    let (input, absent) = (shower(Scheme::Wsm5, 2, 50), || Err(Error::Gpu("no CUDA device is visible".into())));
    let auto = handle(options(Scheme::Wsm5, Backend::Auto, 1), absent());
    assert!(step(&auto, &input, false).0 == on_the_cpu(&input).0);
    assert!(auto.take_warning().unwrap().contains("no CUDA device"));

    let (fields, result) = step(&handle(options(Scheme::Wsm5, Backend::Gpu, 1), absent()), &input, false);
    assert!(fields == input && result.unwrap_err().to_string().contains("no CUDA device"));
}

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
    for condensate in [Field::Qc, Field::Qi, Field::Qr, Field::Qs, Field::Qg].into_iter().filter(|q| q.is_in(scheme)) {
        let amount = |(j, k, i)| if k < top(j, i) && (k + i / 30) % 5 != condensate as usize % 5 { 1e-4 } else { 0.0 };
        fields[condensate].indexed_iter_mut().for_each(|(cell, q)| *q = amount(cell));
    }
    Field::of(scheme).filter(|field| !field.is_read()).for_each(|field| fields.insert(field).fill(7.0));
    fields.request(Rate::LatentHeating).fill(7.0);
    fields
}

#[test]
fn pieces_of_any_width_and_height_give_the_cpus_bits() {
    for &scheme in Scheme::ALL {
        let wsm5 = handle(options(scheme, Backend::Gpu, 1), Ok(healthy()));
        for (rows, width) in [(30, 300), (90, 48), (90, 17), (60, 5), (3, 4001)] {
            let input = scattered_clouds(scheme, rows, width);
            for pinned in [false, true] {
                let (fields, result) = step(&wsm5, &input, pinned);
                assert!(result.unwrap() == Processor::Gpu && fields == on_the_cpu(&input).0, "{rows} by {width}");
            }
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

/// Puts a step on a stream of the fake, whose device memory is the host's.
fn enqueue(wsm5: &Wsm5, fields: &mut Fields<f32>, stream: usize) -> Result<(), Error> {
    // SAFETY: each test waits for the stream before it touches the fields again.
    unsafe { wsm5.step_raw_on_device(&fields.arrays().raw()?, &Constants::WRF, DT, stream as _) }
}

/// The bad columns that a wait reports.
fn wait(wsm5: &Wsm5, stream: usize) -> Result<usize, Error> {
    // SAFETY: the fake takes any number for a stream.
    match unsafe { wsm5.synchronize(stream as _) } {
        Err(Error::BadColumns(bad)) => Ok(bad.count),
        other => other.map(|()| 0),
    }
}

/// A handle, its GPU, good fields, and fields with one bad column.
fn on_streams() -> (Wsm5, Arc<FakeDriver>, Fields<f32>, Fields<f32>) {
    let (fake, mut bad) = (healthy(), shower(Scheme::Wsm6, 2, 9));
    bad[Field::P][[0, 0, 0]] = 0.0;
    (handle(options(Scheme::Wsm6, Backend::Gpu, 1), Ok(Arc::clone(&fake))), fake, shower(Scheme::Wsm6, 2, 9), bad)
}

#[test]
fn each_stream_waits_only_when_asked_and_reports_its_own_bad_columns() {
    let (wsm5, _, mut good, mut bad) = on_streams();
    let input = good.clone();
    enqueue(&wsm5, &mut bad, 11).and(enqueue(&wsm5, &mut good, 12)).unwrap();
    assert!(good == input);
    assert!(wait(&wsm5, 12).unwrap() == 0 && good == on_the_cpu(&input).0);
    assert_eq!(wait(&wsm5, 11).unwrap(), 1);
    assert_eq!(enqueue(&wsm5, &mut good, 11).and(wait(&wsm5, 11)).unwrap(), 0);
}

#[test]
fn each_thread_has_its_own_report_on_the_per_thread_stream() {
    const PER_THREAD: usize = 2;
    let (wsm5, _, mut good, mut bad) = on_streams();
    enqueue(&wsm5, &mut bad, PER_THREAD).unwrap();
    let other = || enqueue(&wsm5, &mut good, PER_THREAD).and(wait(&wsm5, PER_THREAD)).unwrap();
    assert_eq!(std::thread::scope(|scope| scope.spawn(other).join().unwrap()), 0);
    assert_eq!(wait(&wsm5, PER_THREAD).unwrap(), 1);
}

#[test]
fn every_replay_of_a_graph_reports_its_bad_columns() {
    let (wsm5, fake, mut good, mut bad) = on_streams();
    enqueue(&wsm5, &mut bad, CAPTURED).unwrap();
    assert_eq!(wait(&wsm5, 11).unwrap(), 0);
    for replays in [1, 2, 0] {
        (0..replays).for_each(|_| fake.replay(11));
        assert_eq!(enqueue(&wsm5, &mut good, 11).and(wait(&wsm5, 11)).unwrap(), replays);
    }
}

#[test]
fn bad_columns_are_counted_from_their_own_tiles_origin_on_streams_and_in_graphs() {
    let (wsm5, fake, mut good, mut bad) = on_streams();
    for (stream, origin, place) in [(11, [10, 20, 30], "(10, 20, 30)"), (CAPTURED, [-5, 1, 1], "(-5, 1, 1)")] {
        for (fields, origin) in [(&mut good, [7, 7, 7]), (&mut bad, origin)] {
            // SAFETY: the stream is waited for below.
            unsafe { wsm5.enqueue(&fields.arrays().raw().unwrap(), &Constants::WRF, DT, origin, stream as _) }.unwrap();
        }
        if stream == CAPTURED {
            fake.replay(11);
        }
        // SAFETY: the fake takes any number for a stream.
        let message = unsafe { wsm5.synchronize(11 as _) }.unwrap_err().to_string();
        assert!(message.contains(place), "{message}");
    }
}

#[test]
fn on_device_pointers_every_failure_is_an_error() {
    for &scheme in Scheme::ALL {
        for number in 0.. {
            let (fake, mut fields) = (failing_at(number, true), shower(scheme, 2, 9));
            let wsm5 = handle(options(scheme, Backend::Auto, 1), Ok(Arc::clone(&fake)));
            let Err(error) = enqueue(&wsm5, &mut fields, 1).and(wait(&wsm5, 1)) else {
                assert!(number == fake.state().calls.len() && fields == on_the_cpu(&shower(scheme, 2, 9)).0);
                break;
            };
            assert_eq!(error.to_string(), format!("GPU: {} failed on cue", fake.state().calls[number]));
        }
    }
}
