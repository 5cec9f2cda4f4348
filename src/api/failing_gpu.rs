//! Tests of what a handle does when its GPU fails, through the seam at the driver.

use std::sync::Arc;
use std::time::Duration;

use crate::gpu::{Fake, Gpu};
use crate::{Backend, Constants, Error, Options, Processor, State, Wsm5};

const DT: f64 = 30.0;

/// Rain, different in every column and with clear air between, on enough columns for several chunks.
fn shower(rows: usize, width: usize) -> State<f32> {
    let mut state = State::zeros(rows, 8, width);
    for (array, value) in state.volumes_mut().into_iter().zip([290.0, 5e-3, 1e-3, 0.0, 0.0, 0.0, 1.0, 1.0, 9e4, 200.0])
    {
        array.1.fill(value);
    }
    state.qr.indexed_iter_mut().for_each(|((j, k, i), rain)| *rain = 1e-7 * (1 + j + k + i) as f32);
    for condensate in [&mut state.qc, &mut state.qr] {
        condensate.indexed_iter_mut().filter(|((j, k, i), _)| (i + j) % 90 > 9 * k).for_each(|(_, q)| *q = 0.0);
    }
    state
}

fn on_the_cpu(input: &State<f32>) -> (State<f32>, Result<Processor, Error>) {
    let mut state = input.clone();
    let result = Wsm5::new(Options { backend: Backend::Cpu, ..Options::default() }).unwrap().step(state.tile(), DT);
    (state, result)
}

/// A handle that has found this GPU and, under `auto`, has learnt that its CPU is slow.
fn handle(backend: Backend, threads: usize, gpu: Result<Arc<Fake>, Error>) -> Wsm5 {
    let wsm5 = Wsm5::without_gpu(Options { backend, threads, ..Options::default() }).unwrap();
    wsm5.gpu.get_or_init(|| gpu.map(|fake| Gpu::new(fake)));
    for pace in wsm5.paces().iter_mut() {
        (0..2).for_each(|_| pace.record(false, Duration::from_secs(1), 1));
    }
    wsm5
}

fn step(wsm5: &Wsm5, input: &State<f32>, pinned: bool) -> (State<f32>, Result<Processor, Error>) {
    let mut state = input.clone();
    let starts = state.volumes().map(|(_, array)| array.as_ptr().cast::<u8>());
    for start in starts.into_iter().filter(|_| pinned) {
        // SAFETY: they are unpinned below, before the state is dropped.
        let _ = unsafe { wsm5.pin(start, 4 * state.th.len()) };
    }
    let result = wsm5.step(state.tile(), DT);
    starts.into_iter().for_each(|start| wsm5.unpin(start));
    (state, result)
}

/// Makes each call to the driver fail in turn, once and for good, and hands each outcome to `check`.
fn at_every_call(
    backend: Backend,
    threads: usize,
    pinned: bool,
    check: impl Fn(&Wsm5, Result<Processor, Error>, &str),
) {
    let input = shower(9, 1000);
    let answer = on_the_cpu(&input).0;
    let healthy = Arc::new(Fake::new(DT, usize::MAX, false));
    let wsm5 = handle(backend, 1, Ok(Arc::clone(&healthy)));
    let (state, result) = step(&wsm5, &input, pinned);
    assert!(state == answer && result.unwrap() == Processor::Gpu);
    let calls = healthy.ledger().calls.clone();
    assert!(calls.iter().filter(|&&name| name == "launch").count() > 3, "too few chunks to fail in the middle");

    // Pinning and unpinning are not part of the step.
    let of_the_step = if pinned { 20..calls.len() - 10 } else { 0..calls.len() };
    for (number, for_good) in of_the_step.flat_map(|number| [(number, false), (number, true)]) {
        let wsm5 = handle(backend, threads, Ok(Arc::new(Fake::new(DT, number, for_good))));
        let (state, result) = step(&wsm5, &input, pinned);
        assert!(state == answer, "a column was stepped twice or not at all after call {number} failed");
        check(&wsm5, result, if threads == 1 { calls[number] } else { "" });
    }
}

#[test]
fn under_auto_the_cpu_finishes_with_the_same_bits_and_one_warning() {
    for (threads, pinned) in [(1, false), (3, false), (1, true)] {
        at_every_call(Backend::Auto, threads, pinned, |wsm5, result, call| {
            assert_eq!(result.unwrap(), Processor::Cpu(wsm5.simd()));
            assert!(wsm5.take_warning().unwrap().contains(&format!("{call} failed on cue")));
            assert_eq!(step(wsm5, &shower(1, 50), false).1.unwrap(), Processor::Cpu(wsm5.simd()));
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
    let (input, absent) = (shower(2, 50), || Err(Error::Gpu("no CUDA device is visible".into())));
    let auto = handle(Backend::Auto, 1, absent());
    assert!(step(&auto, &input, false).0 == on_the_cpu(&input).0);
    assert!(auto.take_warning().unwrap().contains("no CUDA device"));

    let (state, result) = step(&handle(Backend::Gpu, 1, absent()), &input, false);
    assert!(state == input && result.unwrap_err().to_string().contains("no CUDA device"));
}

#[test]
fn chunks_of_any_shape_travel_either_way_and_report_bad_columns_as_the_cpu_does() {
    for (rows, width, pinned) in [(9, 1000, false), (9, 1000, true), (2, 9001, false), (2, 9001, true), (1, 1, true)] {
        let mut input = shower(rows, width);
        input.p[[rows - 1, 3, width - 1]] = -1.0;
        input.q[[rows / 2, 2, width / 2]] = 2.0;
        let wsm5 = handle(Backend::Gpu, 2, Ok(Arc::new(Fake::new(DT, usize::MAX, false))));
        let ((state, result), (answer, report)) = (step(&wsm5, &input, pinned), on_the_cpu(&input));
        assert!(state == answer);
        assert_eq!(result.unwrap_err().to_string(), report.unwrap_err().to_string());
    }
}

#[test]
fn buffers_persist_between_calls_and_end_with_the_handle() {
    let fake = Arc::new(Fake::new(DT, usize::MAX, false));
    let wsm5 = handle(Backend::Gpu, 1, Ok(Arc::clone(&fake)));
    let allocations = || fake.ledger().calls.iter().filter(|name| name.ends_with("memory")).count();
    step(&wsm5, &shower(9, 1000), false).1.unwrap();
    let first = allocations();
    for (rows, width) in [(1, 3), (9, 1000), (2, 77)] {
        step(&wsm5, &shower(rows, width), false).1.unwrap();
    }
    assert!(first > 0 && allocations() == first);
    drop(wsm5);
    assert!(fake.ledger().alive.is_empty());
}

/// Puts a step of a state on a stream of the fake, whose device memory is the host's.
fn enqueue(wsm5: &Wsm5, state: &mut State<f32>, stream: usize) -> Result<(), Error> {
    // SAFETY: each test waits for the stream before it touches the state again.
    unsafe { wsm5.step_raw_on_device(&crate::Arrays::from(state.tile()).raw()?, &Constants::WRF, DT, stream as _) }
}

fn wait(wsm5: &Wsm5, stream: usize) -> Result<(), Error> {
    // SAFETY: the fake takes any number for a stream.
    unsafe { wsm5.synchronize(stream as _) }
}

#[test]
fn each_stream_waits_only_when_asked_and_reports_its_own_bad_columns() {
    let wsm5 = handle(Backend::Gpu, 1, Ok(Arc::new(Fake::new(DT, usize::MAX, false))));
    let (mut good, mut bad) = (shower(2, 9), shower(2, 9));
    bad.p[[0, 0, 0]] = 0.0;
    enqueue(&wsm5, &mut bad, 1).and(enqueue(&wsm5, &mut good, 2)).unwrap();
    assert!(good == shower(2, 9));
    wait(&wsm5, 2).unwrap();
    assert!(good == on_the_cpu(&shower(2, 9)).0);
    assert!(matches!(wait(&wsm5, 1), Err(Error::BadColumns(bad)) if bad.count == 1));
    enqueue(&wsm5, &mut good, 1).and(wait(&wsm5, 1)).unwrap();
}

#[test]
fn on_device_pointers_every_failure_is_an_error() {
    for number in 0.. {
        let fake = Arc::new(Fake::new(DT, number, true));
        let (wsm5, mut state) = (handle(Backend::Auto, 1, Ok(Arc::clone(&fake))), shower(2, 9));
        let Err(error) = enqueue(&wsm5, &mut state, 1).and(wait(&wsm5, 1)) else {
            assert!(number == fake.ledger().calls.len() && state == on_the_cpu(&shower(2, 9)).0);
            break;
        };
        assert_eq!(error.to_string(), format!("GPU: {} failed on cue", fake.ledger().calls[number]));
    }
}
