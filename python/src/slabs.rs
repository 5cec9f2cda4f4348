//! Shares out the columns of an ensemble among threads, in slabs that fit their caches.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{iter, thread};

use numpy::ndarray::{ArrayViewMut5, Axis};
use pyo3::prelude::*;

use crate::errors::Failure;
use crate::interrupts::{self, ExitGuard};

/// The cells of a slab for a core.
pub const CACHED_CELLS: usize = 1 << 14;

/// The columns of a row are cut in multiples of this, which fill any vector.
const LANES: usize = 32;

/// How often Ctrl-C is looked for and progress reported.
const TICK: Duration = Duration::from_millis(50);

/// Some columns of one member.
pub struct Slab {
    pub member: usize,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// How arrays on `(member, time, j, k, i)` are cut.
pub struct Cutting {
    /// Members, rows and width: of the whole, and of a slab.
    whole: [usize; 3],
    slab: [usize; 3],
}

impl Cutting {
    /// Slabs of about `cells` cells, or smaller if some of the `threads` would get none.
    pub fn new(whole @ [members, rows, width]: [usize; 3], levels: usize, cells: usize, threads: usize) -> Self {
        let columns = (cells / levels.max(1)).min((members * rows * width).div_ceil(threads.max(1))).max(1);
        Self { whole, slab: [1, (columns / width.max(1)).max(1), columns.next_multiple_of(LANES)] }
    }

    pub fn slabs(&self) -> impl Iterator<Item = Slab> {
        let ranges = move |axis: usize| {
            let (whole, size) = (self.whole[axis], self.slab[axis]);
            (0..whole).step_by(size).map(move |start| start..whole.min(start + size))
        };
        (0..self.whole[0]).flat_map(move |member| {
            ranges(1).flat_map(move |rows| ranges(2).map(move |columns| Slab { member, rows: rows.clone(), columns }))
        })
    }

    /// The parts of an array that belong to the [slabs](Self::slabs), in their order.
    pub fn cut<'a, T>(&self, array: ArrayViewMut5<'a, T>) -> impl Iterator<Item = ArrayViewMut5<'a, T>> {
        let [_, rows, width] = self.slab;
        pieces(array, 0, 1).flat_map(move |member| pieces(member, 2, rows)).flat_map(move |rows| pieces(rows, 4, width))
    }
}

fn pieces<T>(array: ArrayViewMut5<'_, T>, axis: usize, size: usize) -> impl Iterator<Item = ArrayViewMut5<'_, T>> {
    let mut rest = Some(array);
    iter::from_fn(move || {
        let array = rest.take().filter(|array| array.len_of(Axis(axis)) > 0)?;
        let size = size.min(array.len_of(Axis(axis)));
        let (piece, others) = array.split_at(Axis(axis), size);
        rest = Some(others);
        Some(piece)
    })
}

/// What the workers and the waiting thread tell each other.
#[derive(Default)]
pub struct Watch {
    is_stopped: AtomicBool,
    done: AtomicU64,
}

impl Watch {
    /// Whether another slab has failed, or the user has interrupted.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    pub fn advance(&self, work: usize) {
        self.done.fetch_add(work as u64, Relaxed);
    }
}

/// Does `work` on each slab and its parts, and returns what each thread gathered. Meanwhile this thread releases the
/// interpreter, heeds signals, and calls `progress` with the work that has been added.
pub fn share<Parts: Send, Gathered: Default + Send>(
    py: Python,
    tasks: Vec<(Slab, Parts)>,
    threads: usize,
    progress: Option<&Py<PyAny>>,
    work: impl Fn(&Slab, Parts, &mut Gathered, &Watch) -> Result<(), Failure> + Sync,
) -> PyResult<Vec<Gathered>> {
    let _guard = ExitGuard::new(py)?;
    let (threads, queue, watch) = (threads.min(tasks.len()), Mutex::new(tasks.into_iter()), Watch::default());
    let next = || queue.lock().ok()?.next().filter(|_| !watch.is_stopped());
    let worker = || {
        let mut gathered = Gathered::default();
        while let Some((slab, parts)) = next() {
            if let Err(failure) = work(&slab, parts, &mut gathered, &watch) {
                watch.is_stopped.store(true, Relaxed);
                return Err(failure.raised([slab.member, slab.rows.start, slab.columns.start]));
            }
        }
        Ok(gathered)
    };
    let report = |py: Python| {
        progress.map(|progress| progress.call1(py, (watch.done.swap(0, Relaxed),))).transpose()?;
        interrupts::check(py)
    };

    let gathered = py.detach(|| {
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let wait = || {
                for sender in iter::repeat_n(sender, threads) {
                    thread::Builder::new().spawn_scoped(scope, move || drop(sender.send(worker())))?;
                }
                let mut gathered = Vec::new();
                loop {
                    match receiver.recv_timeout(TICK) {
                        Ok(part) => gathered.push(part?),
                        Err(RecvTimeoutError::Timeout) => Python::attach(report)?,
                        Err(RecvTimeoutError::Disconnected) => return PyResult::Ok(gathered),
                    }
                }
            };
            wait().inspect_err(|_| watch.is_stopped.store(true, Relaxed))
        })
    })?;
    report(py).map(|()| gathered)
}
