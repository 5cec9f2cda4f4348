//! A handle's threads: a private rayon pool that helps the calling thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::arithmetic::with_default_arithmetic;
use crate::error::Error;

#[derive(Default)]
pub struct Pool {
    /// `None` for one thread, which then never allocates to hand out work.
    helpers: Option<ThreadPool>,
    /// rayon does not wait for its threads to end, but a host may unload the library once its handle is gone.
    threads: Vec<JoinHandle<()>>,
    in_use: AtomicBool,
}

impl Pool {
    /// The calling thread counts as one of the `threads`.
    pub fn new(threads: usize) -> Result<Self, Error> {
        let mut pool = Self::default();
        if threads > 1 {
            let builder = ThreadPoolBuilder::new().num_threads(threads - 1).spawn_handler(|thread| {
                let name = format!("wsm5-{}", thread.index() + 1);
                Builder::new().name(name).spawn(|| thread.run()).map(|started| pool.threads.push(started))
            });
            let failure = |cause| Error::Threads(format!("cannot start {threads} threads: {cause}"));
            pool.helpers = Some(builder.build().map_err(failure)?);
        }
        Ok(pool)
    }

    pub fn threads(&self) -> usize {
        self.threads.len() + 1
    }

    /// Runs `own` on the calling thread and meanwhile `help` on others, on `most` threads in all. Each must take
    /// pieces of the work until none is left, since helpers may come late or, if another caller has them, not at all.
    pub fn share(&self, most: usize, own: impl FnOnce(), help: &(dyn Fn() + Sync)) {
        struct Release<'a>(&'a AtomicBool);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                self.0.store(false, Ordering::Relaxed);
            }
        }

        match &self.helpers {
            Some(helpers) if most > 1 && !self.in_use.swap(true, Ordering::Relaxed) => {
                let _release = Release(&self.in_use);
                helpers.in_place_scope(|scope| {
                    (1..most.min(self.threads())).for_each(|_| scope.spawn(|_| with_default_arithmetic(help)));
                    own();
                });
            }
            _ => own(),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.helpers = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn all_threads_work_at_once_and_a_helpers_panic_reaches_the_caller() {
        let (pool, all) = (Pool::new(3).unwrap(), Barrier::new(3));
        let help = || {
            all.wait();
            panic!("on cue");
        };
        let panic = catch_unwind(AssertUnwindSafe(|| pool.share(9, || _ = all.wait(), &help))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"on cue"));
        pool.share(3, || _ = all.wait(), &|| _ = all.wait());
    }

    #[test]
    fn a_second_caller_works_alone() {
        let (pool, mut done) = (Pool::new(2).unwrap(), false);
        pool.share(2, || pool.share(2, || done = true, &|| unreachable!()), &|| ());
        assert!(done);
    }
}
