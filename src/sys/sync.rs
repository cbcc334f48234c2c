//! A lock that outlives another thread's panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Our locks guard single assignments and insertions, which a panic cannot leave half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
