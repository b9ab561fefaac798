//! Spinning briefly before going to sleep, for as long as that pays.
//!
//! Waking a thread costs a hundred times what a request does. But a spin on a busy or single core
//! only keeps the other side from running, so each fruitless spin doubles the number that are skipped.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::backoff::Backoff;
use crate::sys::process::has_several_cpus;

const UNKNOWN: u8 = 0;
const YES: u8 = 1;
const NO: u8 = 2;
/// Longer than it takes to wake an idle processor of a virtual machine. Otherwise two sides that have
/// both gone to sleep once keep missing each other.
const LONGEST: Duration = Duration::from_micros(64);
const CHECKS_PER_CLOCK_READ: usize = 16;

#[derive(Default)]
pub struct Spinner {
    /// Asked for on first need: many ranks never get to spin.
    several_cpus: AtomicU8,
    backoff: Backoff,
}

impl Spinner {
    pub fn reset(&self) {
        self.several_cpus.store(UNKNOWN, Relaxed);
        self.backoff.skip(0);
        self.backoff.paid();
    }

    #[inline]
    pub fn is_possible(&self) -> bool {
        if self.several_cpus.load(Relaxed) == UNKNOWN {
            self.several_cpus.store(if has_several_cpus() { YES } else { NO }, Relaxed);
        }
        self.several_cpus.load(Relaxed) == YES
    }

    /// Does nothing where spinning does not pay.
    pub fn pause(&self, length: Duration) {
        if self.is_possible() && !self.backoff.is_skipping() {
            let end = Instant::now() + length;
            while Instant::now() < end {
                std::hint::spin_loop();
            }
        }
    }

    /// The other side's spin has paid, which shows that the two run side by side again.
    #[inline]
    pub fn encourage(&self) {
        if self.backoff.is_skipping() {
            self.backoff.skip(0);
        }
    }

    /// Says whether `ready` came true. If so, `clock` may be left with a reading from a moment before.
    #[inline]
    pub fn spin_until(&self, clock: &mut Option<Instant>, ready: impl Fn() -> bool) -> bool {
        if !(self.is_possible() && self.backoff.take_turn()) {
            return false;
        }
        let (mut deadline, mut reading) = (None, None);
        loop {
            for _ in 0..CHECKS_PER_CLOCK_READ {
                if ready() {
                    self.backoff.paid();
                    *clock = reading;
                    return true;
                }
                std::hint::spin_loop();
            }
            let now = *reading.insert(Instant::now());
            if now >= *deadline.get_or_insert(now + LONGEST) {
                self.backoff.failed();
                return false;
            }
        }
    }
}
