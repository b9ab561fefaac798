//! Where a blocking call waits for its answer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::engine::{Done, Style};
use crate::sys::python;
use crate::types::{Result, lock};

/// It uses no thread-local state, so it works in `atexit` handlers too.
pub struct Waiter<T> {
    answered: AtomicBool,
    /// The answer, and whether the caller has gone to sleep.
    slot: Mutex<(Option<Result<T>>, bool)>,
    signal: Condvar,
}

impl<T: Send + 'static> Waiter<T> {
    #[inline]
    pub fn new(style: Style) -> (Arc<Self>, Done<T>) {
        let waiter = Arc::new(Self {
            answered: AtomicBool::new(false),
            slot: Mutex::new((None, false)),
            signal: Condvar::new(),
        });
        let shared = waiter.clone();
        (waiter, Done::new(style, move |result| shared.answer(result)))
    }

    fn answer(&self, result: Result<T>) {
        let (_, asleep) = std::mem::replace(&mut *lock(&self.slot), (Some(result), false));
        self.answered.store(true, Ordering::Release);
        if asleep {
            self.signal.notify_one();
        }
    }

    #[inline]
    pub fn is_answered(&self) -> bool {
        self.answered.load(Ordering::Acquire)
    }

    /// Sleeps until the answer has come or `limit` has passed.
    #[inline]
    pub fn take(&self, limit: Option<Duration>) -> Option<Result<T>> {
        if self.is_answered() { lock(&self.slot).0.take() } else { python::unlocked(|| self.sleep(limit)) }
    }

    fn sleep(&self, limit: Option<Duration>) -> Option<Result<T>> {
        let pending = |(answer, asleep): &mut (Option<Result<T>>, bool)| {
            *asleep = true;
            answer.is_none()
        };
        let slot = lock(&self.slot);
        let mut slot = match limit {
            Some(limit) => {
                self.signal.wait_timeout_while(slot, limit, pending).unwrap_or_else(PoisonError::into_inner).0
            }
            None => self.signal.wait_while(slot, pending).unwrap_or_else(PoisonError::into_inner),
        };
        slot.0.take()
    }
}
