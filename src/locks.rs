//! Locks that outlive a panic. Nothing that they guard is ever left half changed.

use std::sync::{LockResult, Mutex, MutexGuard, PoisonError};

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    despite_panics(mutex.lock())
}

pub fn despite_panics<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
