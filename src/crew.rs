//! A handle's threads. They help the caller's own thread with one piece of work at a time.
//!
//! A library's pool would allocate now and then as it hands out work, and abort the host if that failed.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{Builder, JoinHandle};

use crate::arithmetic::with_default_arithmetic;
use crate::error::Error;
use crate::locks::{despite_panics, locked};

type Work<'a> = &'a (dyn Fn() + Sync);

#[derive(Default)]
struct Roster {
    /// What a caller wants help with, and how many more helpers may join in.
    work: Option<Work<'static>>,
    places: usize,
    /// The helpers that are at it, or still starting.
    busy: usize,
    panic: Option<Box<dyn Any + Send>>,
    dismissed: bool,
}

#[derive(Default)]
struct Shared {
    roster: Mutex<Roster>,
    wanted: Condvar,
    finished: Condvar,
}

impl Shared {
    fn roster(&self) -> MutexGuard<'_, Roster> {
        locked(&self.roster)
    }

    /// A helper's life.
    fn serve(&self) {
        self.finish(None);
        loop {
            let idle = |roster: &mut Roster| roster.places == 0 && !roster.dismissed;
            let mut roster = despite_panics(self.wanted.wait_while(self.roster(), idle));
            let Some(work) = roster.work else { return };
            (roster.places, roster.busy) = (roster.places - 1, roster.busy + 1);
            drop(roster);

            self.finish(catch_unwind(AssertUnwindSafe(|| with_default_arithmetic(work))).err());
        }
    }

    fn finish(&self, panic: Option<Box<dyn Any + Send>>) {
        let mut roster = self.roster();
        (roster.busy, roster.panic) = (roster.busy - 1, roster.panic.take().or(panic));
        if roster.busy == 0 {
            self.finished.notify_all();
        }
    }

    /// Waits until no helper is busy.
    fn at_rest(&self) -> MutexGuard<'_, Roster> {
        despite_panics(self.finished.wait_while(self.roster(), |roster| roster.busy > 0))
    }
}

#[derive(Default)]
pub struct Crew {
    shared: Arc<Shared>,
    helpers: Vec<JoinHandle<()>>,
}

impl Crew {
    /// The caller's thread is one of the `threads`.
    pub fn new(threads: usize) -> Result<Self, Error> {
        let mut crew = Self::default();
        crew.shared.roster().busy = threads.saturating_sub(1);
        for n in 1..threads {
            let shared = Arc::clone(&crew.shared);
            let helper = Builder::new().name(format!("wsm5-{n}")).spawn(move || shared.serve());
            crew.helpers
                .push(helper.map_err(|cause| Error::Argument(format!("cannot start {threads} threads: {cause}")))?);
        }
        // A thread allocates as it starts, which must be over before a step may find memory short.
        drop(crew.shared.at_rest());
        Ok(crew)
    }

    pub fn threads(&self) -> usize {
        self.helpers.len() + 1
    }

    /// Runs `own` on the caller's thread and meanwhile `help` on others, on `most` threads in all. Each must take
    /// pieces of the work until none is left, since helpers may come late or, if another caller has them, not at all.
    pub fn share(&self, most: usize, own: impl FnOnce(), help: Work) {
        let places = most.min(self.threads()).saturating_sub(1);
        let Some(mut roster) = (places > 0).then(|| self.shared.roster()).filter(|roster| roster.work.is_none()) else {
            return own();
        };
        // SAFETY: only the lifetime changes, and no helper has the work when this function returns or unwinds.
        (roster.work, roster.places) = (Some(unsafe { std::mem::transmute::<Work, Work<'static>>(help) }), places);
        drop(roster);
        self.shared.wanted.notify_all();

        let outcome = catch_unwind(AssertUnwindSafe(own));

        self.shared.roster().places = 0;
        let mut roster = self.shared.at_rest();
        roster.work = None;
        let panic = roster.panic.take().or(outcome.err());
        drop(roster);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.shared.roster().dismissed = true;
        self.shared.wanted.notify_all();
        self.helpers.drain(..).for_each(|helper| drop(helper.join()));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn all_threads_work_at_once_and_a_helpers_panic_reaches_the_caller() {
        let (crew, all) = (Crew::new(3).unwrap(), Barrier::new(3));
        let help = || {
            all.wait();
            panic!("on cue");
        };
        let panic = catch_unwind(AssertUnwindSafe(|| crew.share(9, || _ = all.wait(), &help))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"on cue"));
        crew.share(3, || _ = all.wait(), &|| _ = all.wait());
    }

    #[test]
    fn a_second_caller_works_alone() {
        let (crew, mut done) = (Crew::new(2).unwrap(), false);
        crew.share(2, || crew.share(2, || done = true, &|| unreachable!()), &|| ());
        assert!(done);
    }
}
