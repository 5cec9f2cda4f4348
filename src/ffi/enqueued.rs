//! The steps on device memory that a handle has not yet waited for.

use std::sync::{Mutex, MutexGuard};

use super::boundary::Failure;
use super::bounds::counted_from;
use crate::Error;
use crate::locks::locked;

/// A stream's handle, and the thread whose own stream it names, if it does.
#[derive(Clone, Copy, PartialEq)]
struct Stream(usize, Option<libc::pthread_t>);

impl Stream {
    /// `cudaStreamPerThread`, which is another stream in each thread.
    const PER_THREAD: usize = 2;

    fn named(handle: usize) -> Self {
        // SAFETY: it has no preconditions.
        Self(handle, (handle == Self::PER_THREAD).then(|| unsafe { libc::pthread_self() }))
    }
}

/// Where the tiles of steps in device memory begin, so that a report can give the caller's indices.
#[derive(Default)]
pub(super) struct Enqueued(Mutex<Origins>);

#[derive(Default)]
struct Origins {
    /// Those on each stream that has not been waited for.
    pending: Vec<(Stream, [i64; 3])>,
    /// The first ever, and whether no other has followed. The steps of a replayed graph are known only by this.
    first: Option<([i64; 3], bool)>,
}

impl Enqueued {
    fn origins(&self) -> MutexGuard<'_, Origins> {
        locked(&self.0)
    }

    pub fn add(&self, stream: usize, origin: [i64; 3]) -> Result<(), Error> {
        let (Origins { pending, first }, entry) = (&mut *self.origins(), (Stream::named(stream), origin));
        let (first, is_alone) = first.get_or_insert((origin, true));
        *is_alone &= *first == origin;
        if !pending.contains(&entry) {
            pending.try_reserve(1).map_err(|_| Error::Memory)?;
            pending.push(entry);
        }
        Ok(())
    }

    /// The result of a wait, in the caller's indices if it is clear which tile they are in.
    pub fn settle(&self, stream: usize, result: Result<(), Error>) -> Result<(), Failure> {
        let (Origins { pending, first }, stream) = (&mut *self.origins(), Stream::named(stream));
        let mut origins = pending.iter().filter(|other| other.0 == stream).map(|other| other.1);
        let only_ever = first.and_then(|(origin, is_alone)| is_alone.then_some(origin));
        let origin = origins.next().filter(|_| origins.next().is_none()).or(only_ever);
        pending.retain(|other| other.0 != stream);
        result.map_err(|error| match (origin, &error) {
            (Some(origin), _) => counted_from(error, origin).into(),
            (None, Error::BadColumns(_)) => Failure::Unplaced(error),
            (None, _) => error.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BadColumns, Input};

    fn wait(enqueued: &Enqueued, stream: usize) -> String {
        let bad = BadColumns { count: 1, field: Input::P, value: 0.0, i: 1, k: 2, j: 3, too_thin: false };
        enqueued.settle(stream, Err(Error::BadColumns(bad))).unwrap_err().to_string()
    }

    #[test]
    fn a_wait_reports_the_callers_indices_unless_they_are_ambiguous() {
        let enqueued = Enqueued::default();
        for (stream, origin) in [(7, [10, 20, 30]), (7, [11, 20, 30]), (8, [-5, 1, 1]), (8, [-5, 1, 1])] {
            enqueued.add(stream, origin).unwrap();
        }
        let ambiguous = wait(&enqueued, 7);
        assert!(ambiguous.contains("(1, 2, 3)") && ambiguous.contains("count from 0"), "{ambiguous}");
        assert!(wait(&enqueued, 8).contains("(-4, 3, 4)"));
    }

    #[test]
    fn a_replayed_graph_is_placed_while_all_tiles_have_had_one_origin() {
        let enqueued = Enqueued::default();
        enqueued.add(7, [10, 20, 30]).unwrap();
        assert!([7, 7, 8].iter().all(|&stream| wait(&enqueued, stream).contains("(11, 22, 33)")));
        enqueued.add(9, [0, 20, 30]).unwrap();
        assert!(wait(&enqueued, 7).contains("count from 0"));
    }

    #[test]
    fn the_per_thread_stream_is_another_in_each_thread() {
        let enqueued = Enqueued::default();
        enqueued.add(Stream::PER_THREAD, [10, 0, 0]).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                enqueued.add(Stream::PER_THREAD, [20, 0, 0]).unwrap();
                assert!(wait(&enqueued, Stream::PER_THREAD).contains("(21, 2, 3)"));
            });
        });
        assert!(wait(&enqueued, Stream::PER_THREAD).contains("(11, 2, 3)"));
    }
}
