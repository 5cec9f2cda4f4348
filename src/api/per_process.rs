//! A value of which each process has its own, even if it was forked from another.

use std::mem::ManuallyDrop;
use std::process;
use std::sync::OnceLock;

/// A forked child inherits its parent's value, but not the threads that it may wait for or that may hold its
/// locks. So the child neither uses nor drops it.
pub struct PerProcess<T> {
    process: u32,
    value: ManuallyDrop<T>,
    in_child: OnceLock<Box<Self>>,
}

impl<T> PerProcess<T> {
    pub fn new(value: T) -> Self {
        Self { process: process::id(), value: ManuallyDrop::new(value), in_child: OnceLock::new() }
    }

    /// This process's value. A child has to `make` one first.
    pub fn get(&self, make: impl Fn() -> T) -> &T {
        let (process, mut link) = (process::id(), self);
        while link.process != process {
            link = link.in_child.get_or_init(|| Box::new(Self::new(make())));
        }
        &link.value
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.process == process::id() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.value) };
        }
    }
}
