//! Trying something less often each time that it does not pay.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// Fruitless spins then cost under a microsecond a call, and a pause of the machine is soon forgotten.
const MOST_SKIPPED: u32 = 128;

/// Threads may share one. An update that is lost only shifts the next try.
#[derive(Default)]
pub struct Backoff {
    to_skip: AtomicU32,
    penalty: AtomicU32,
}

impl Backoff {
    /// Counts one occasion, and says whether to try on it.
    #[inline]
    pub fn take_turn(&self) -> bool {
        let to_skip = self.to_skip.load(Relaxed);
        if to_skip > 0 {
            self.skip(to_skip - 1);
        }
        to_skip == 0
    }

    #[inline]
    pub fn is_skipping(&self) -> bool {
        self.to_skip.load(Relaxed) > 0
    }

    #[inline]
    pub fn skip(&self, occasions: u32) {
        self.to_skip.store(occasions, Relaxed);
    }

    /// Writes only if it has to, since the other side reads the same cache line.
    #[inline]
    pub fn paid(&self) {
        if self.penalty.load(Relaxed) > 0 {
            self.penalty.store(0, Relaxed);
        }
    }

    pub fn failed(&self) {
        let penalty = self.penalty.load(Relaxed);
        self.skip(penalty);
        self.penalty.store((penalty * 2).clamp(1, MOST_SKIPPED), Relaxed);
    }
}
