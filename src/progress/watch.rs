//! Staying awake between the messages of a rapid exchange with other processes.
//!
//! A round trip wakes four threads, and waking an idle core costs more than the rest of it. A plain spin does not
//! help, because the kernel queues the threads that are waited for behind the spinner. So a watch yields.
//! Beside a busy process one yield costs milliseconds, so a slow one bars all watching for many times as long.

use std::time::{Duration, Instant};

use super::backoff::Backoff;

/// Covers the wake-ups of a peer that is not watching yet.
const LONGEST_WATCH: Duration = Duration::from_micros(100);
/// A wait that could have been within one watch, if no one had slept. A yield that takes longer is slow.
const SHORT_WAIT: Duration = Duration::from_micros(200);
/// How many short waits make an exchange. A rank that only starts up has fewer.
const OPENING_WAITS: u32 = 16;
/// A wait this long ends an exchange.
const SILENCE: Duration = Duration::from_millis(20);
/// After this many quick yields, a slow one is taken for a passing disturbance.
const TRUSTED_YIELDS: u32 = 256;
/// A bar, in multiples of the time that was lost. It grows fourfold while the cores stay busy.
const BAR: std::ops::RangeInclusive<u32> = 8..=2048;

pub struct Watch {
    backoff: Backoff,
    last_wait_was_short: bool,
    quick_yields: u32,
    bar: u32,
    barred_until: Option<Instant>,
}

impl Watch {
    pub fn new() -> Self {
        let backoff = Backoff::default();
        backoff.skip(OPENING_WAITS);
        Self { backoff, last_wait_was_short: false, quick_yields: 0, bar: *BAR.start(), barred_until: None }
    }

    /// Whether the wait that starts now should begin with [`Self::keep`].
    pub fn is_due(&self, now: Instant) -> bool {
        self.last_wait_was_short && self.barred_until.is_none_or(|end| end <= now) && self.backoff.take_turn()
    }

    pub fn note_wait(&mut self, length: Duration) {
        self.last_wait_was_short = length < SHORT_WAIT;
        if length > SILENCE {
            self.backoff.skip(OPENING_WAITS);
        }
    }

    /// Says whether `ready` came true. `give_way` yields, and returns the time afterwards.
    pub fn keep(
        &mut self,
        start: Instant,
        mut give_way: impl FnMut() -> Instant,
        mut ready: impl FnMut() -> bool,
    ) -> bool {
        let mut before = start;
        while before - start < LONGEST_WATCH {
            let now = give_way();
            if now - before > SHORT_WAIT {
                self.bar_for(now - before, now);
                return false;
            }
            self.quick_yields = self.quick_yields.saturating_add(1);
            if ready() {
                self.backoff.paid();
                return true;
            }
            before = now;
        }
        self.backoff.failed();
        false
    }

    fn bar_for(&mut self, lost: Duration, now: Instant) {
        let is_passing = std::mem::take(&mut self.quick_yields) >= TRUSTED_YIELDS;
        self.bar = if is_passing { *BAR.start() } else { (self.bar * 4).min(*BAR.end()) };
        // The process may have been stopped, for any length of time.
        self.barred_until = Some(now + lost.min(SILENCE) * self.bar);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const MICROSECOND: Duration = Duration::from_micros(1);

    /// Waits for messages that come `gap` apart, on a made-up clock. Returns the yields and the time spent in them.
    fn exchange(
        watch: &mut Watch,
        clock: &Cell<Instant>,
        messages: u32,
        gap: Duration,
        each_yield: Duration,
    ) -> (u32, Duration) {
        let mut yields = 0;
        for _ in 0..messages {
            let start = clock.get();
            let give_way = || {
                yields += 1;
                clock.set(clock.get() + each_yield);
                clock.get()
            };
            if watch.is_due(start) {
                watch.keep(start, give_way, || clock.get() >= start + gap);
            }
            clock.set(clock.get().max(start + gap));
            watch.note_wait(clock.get() - start);
        }
        (yields, each_yield * yields)
    }

    fn fresh() -> (Watch, Cell<Instant>) {
        (Watch::new(), Cell::new(Instant::now()))
    }

    #[test]
    fn only_a_rapid_exchange_is_watched() {
        let (mut watch, clock) = fresh();
        let gap = 30 * MICROSECOND;
        assert_eq!(exchange(&mut watch, &clock, 10_000, 300 * MICROSECOND, gap).0, 0);
        assert_eq!(exchange(&mut watch, &clock, 17, gap, gap).0, 0);
        assert_eq!(exchange(&mut watch, &clock, 1000, gap, gap).0, 1000);
        exchange(&mut watch, &clock, 1, Duration::from_secs(1), gap);
        assert_eq!(exchange(&mut watch, &clock, 17, gap, gap).0, 0);
    }

    #[test]
    fn messages_just_out_of_reach_waste_little() {
        let ((mut watch, clock), gap) = (fresh(), 150 * MICROSECOND);
        let (_, spent) = exchange(&mut watch, &clock, 10_000, gap, MICROSECOND);
        assert!(spent < gap * 10_000 / 100, "{spent:?}");
    }

    #[test]
    fn a_neighbour_with_short_bursts_counts_as_busy() {
        let ((mut watch, clock), gap) = (fresh(), 50 * MICROSECOND);
        let (_, lost) = exchange(&mut watch, &clock, 100_000, gap, 300 * MICROSECOND);
        assert!(lost < gap * 100_000 / 1000, "{lost:?}");
    }

    #[test]
    fn busy_cores_cost_a_thousandth_and_are_forgotten() {
        let ((mut watch, clock), gap) = (fresh(), 50 * MICROSECOND);
        let (_, lost) = exchange(&mut watch, &clock, 1_000_000, gap, 3000 * MICROSECOND);
        assert!(lost < gap * 1_000_000 / 1000, "{lost:?}");
        exchange(&mut watch, &clock, 200_000, gap, gap);
        assert_eq!(exchange(&mut watch, &clock, 1000, gap, gap).0, 1000);

        exchange(&mut watch, &clock, 1, gap, 1000 * MICROSECOND);
        assert!(exchange(&mut watch, &clock, 1000, gap, gap).0 > 800);
    }
}
