//! The life cycle, the channel and the loop that the progress thread runs.

mod chores;
mod lifecycle;
mod runtime;
mod spin;
mod turn;
mod waiter;

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

pub use lifecycle::{Library, Life, Setup, initialized, life, post, running};
pub use runtime::{Reach, Runtime, Work};

use crate::engine::{Chain, Ticket, Upcall};
use crate::types::Status;

/// The actions that hand C memory to C code.
pub trait Foreign: Sync {
    /// Returns what the host's function returned.
    fn upcall(&self, ticket: Ticket, upcall: Upcall) -> Status;
    fn deliver(&self, runtime: &Runtime, chain: Chain);
}

/// A panic has been turned into an error already, and must not fail every later call as well.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}
