//! What a handle does when its GPU fails, and how it keeps streams apart.

use std::sync::Arc;

use super::handle;
use super::stand_in::{DT, failing_at, healthy, inputs, on_the_cpu, options, shower, step};
use crate::gpu::fake::{CAPTURED, FakeDriver};
use crate::{Backend, Constants, Error, Field, Fields, Processor, Scheme, Wsm5};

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
