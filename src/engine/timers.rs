use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::Engine;
use super::background::Continuation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timer(Instant, u64);

#[derive(Default)]
pub(super) struct Timers {
    pending: BTreeMap<Timer, Continuation>,
    started: u64,
}

impl Engine {
    pub fn after(&mut self, delay: Duration, then: impl FnOnce(&mut Self) + Send + 'static) -> Timer {
        self.timers.started += 1;
        let timer = Timer(self.now + delay, self.timers.started);
        self.timers.pending.insert(timer, Box::new(then));
        timer
    }

    pub fn cancel(&mut self, timer: impl Into<Option<Timer>>) {
        if let Some(timer) = timer.into() {
            self.timers.pending.remove(&timer);
        }
    }

    /// Runs a timer ahead of its time, unless it has run.
    pub fn expire(&mut self, timer: Timer) {
        if let Some(then) = self.timers.pending.remove(&timer) {
            then(self);
        }
    }

    #[cfg(any(test, fuzzing))]
    pub fn now(&self) -> Instant {
        self.now
    }

    /// When [`Self::set_time`] next has something to do.
    pub fn next_deadline(&self) -> Option<Instant> {
        let timer = self.timers.pending.first_key_value().map(|(timer, _)| timer.0);
        timer.into_iter().chain(self.stall_deadline()).min()
    }

    /// Tells the engine the time, and runs the timers that are due.
    pub fn set_time(&mut self, now: Instant) {
        self.now = now;
        while let Some(due) = self.timers.pending.first_entry().filter(|first| first.key().0 <= now) {
            due.remove()(self);
        }
        if self.stall_deadline().is_some_and(|due| due <= now) {
            self.report_stalls();
        }
    }
}
