//! Spinning briefly before going to sleep, for as long as that pays.
//!
//! Waking a thread costs a hundred times what a request does. But a spin on a busy or single core
//! only keeps the other side from running, so each fruitless spin doubles the number that are skipped.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

const LONGEST: Duration = Duration::from_micros(20);
const MOST_SKIPPED: u32 = 256;
const CHECKS_PER_CLOCK_READ: usize = 16;

pub struct Spinner {
    enabled: bool,
    to_skip: AtomicU32,
    penalty: AtomicU32,
}

impl Spinner {
    pub fn new(enabled: bool) -> Self {
        Self { enabled, to_skip: AtomicU32::new(0), penalty: AtomicU32::new(0) }
    }

    /// Says whether `ready` came true.
    #[inline]
    pub fn spin_until(&self, ready: impl Fn() -> bool) -> bool {
        if !self.enabled {
            return false;
        }
        if let to_skip @ 1.. = self.to_skip.load(Relaxed) {
            self.to_skip.store(to_skip - 1, Relaxed);
            return false;
        }
        let (mut deadline, penalty) = (None, self.penalty.load(Relaxed));
        loop {
            for _ in 0..CHECKS_PER_CLOCK_READ {
                if ready() {
                    if penalty > 0 {
                        self.penalty.store(0, Relaxed);
                    }
                    return true;
                }
                std::hint::spin_loop();
            }
            let now = Instant::now();
            if now >= *deadline.get_or_insert(now + LONGEST) {
                self.to_skip.store(penalty, Relaxed);
                self.penalty.store((penalty * 2).clamp(1, MOST_SKIPPED), Relaxed);
                return false;
            }
        }
    }
}
