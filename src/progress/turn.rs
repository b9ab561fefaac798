//! One turn of the loop: requests, sockets, timers, and the callbacks that they cause.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

use super::runtime::{ASLEEP, AWAKE, as_callback};
use super::watch::Watch;
use super::{Foreign, Runtime};
use crate::engine::{Action, Engine};
use crate::transport::Transport;
use crate::types::lock;

const REQUESTS_PER_BATCH: usize = 64;
const STREAM_LAG: Duration = Duration::from_micros(2);
/// How long a stream of requests may keep the loop from its connections, and from its listeners alone.
const LINK_NEGLECT: Duration = Duration::from_micros(20);
const LISTENER_NEGLECT: Duration = Duration::from_micros(200);

pub(super) struct Core {
    pub engine: Engine,
    pub transport: Transport,
}

/// What the thread that takes a turn needs, and the right to take it.
pub(super) struct Driver {
    poll: mio::Poll,
    ready: mio::Events,
    actions: VecDeque<Action>,
    foreign: &'static dyn Foreign,
    /// When the first turn after the last look at the sockets began.
    polled: Option<Instant>,
    /// The time, if the spin that led to the next turn has just read it.
    pub clock: Option<Instant>,
    watch: Watch,
}

impl Driver {
    pub fn new(poll: mio::Poll, foreign: &'static dyn Foreign) -> Self {
        let ready = mio::Events::with_capacity(64);
        Self {
            poll,
            ready,
            actions: VecDeque::new(),
            foreign,
            polled: None,
            clock: None,
            watch: Watch::new(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Patience<'a> {
    /// Do what is ready, and return.
    None,
    /// Wait for work, unless the condition holds. Whoever makes it hold from outside calls `alert`.
    Until(&'a dyn Fn() -> bool),
}

impl Runtime {
    /// Says whether the library is still there. A panic costs the request that caused it, and no more.
    pub(super) fn turn(&self, driver: &mut Driver, patience: Patience) -> bool {
        let outcome = as_callback(|| catch_unwind(AssertUnwindSafe(|| self.try_turn(driver, patience))));
        !matches!(outcome, Ok(None))
    }

    fn try_turn(&self, driver: &mut Driver, patience: Patience) -> Option<()> {
        let now = driver.clock.take().unwrap_or_else(Instant::now);
        let mut guard = lock(&self.core);
        let Core { engine, transport } = guard.as_mut()?;
        engine.set_time(now);
        let served = self.serve_requests(engine);
        // Only now, so that a rank that the host has just registered is not turned away for coming first.
        driver.ready.iter().for_each(|event| transport.note_ready(event, now));
        driver.ready.clear();
        transport.receive(engine, now);
        let has_links = transport.has_links();
        let (deadline, sent) = self.settle(guard, driver, now)?;

        if !matches!(patience, Patience::Until(finished) if !finished()) {
            return Some(());
        }
        // A reader on the heels of a stream of calls keeps taking the channel's cache lines from the sender.
        if (2..REQUESTS_PER_BATCH).contains(&served) && !sent {
            self.readers_spin.pause(STREAM_LAG);
        }
        // A caller that has just been answered often calls again. After a send, it is a peer's turn.
        let busy = !self.receiver.is_empty() || served > 0 && !sent && self.spin_for_request(driver);
        let neglect = if has_links { LINK_NEGLECT } else { LISTENER_NEGLECT };
        match busy {
            true if now - *driver.polled.get_or_insert(now) <= neglect => return Some(()),
            true => self.poll(driver, Patience::None, None),
            false if has_links && deadline.is_none_or(|due| due > now) => {
                self.await_peers(driver, patience, deadline)
            }
            false => self.poll(driver, patience, deadline),
        }
        driver.polled = None;
        Some(())
    }

    /// Sleeps until there is work, unless that comes while a watch is kept.
    fn await_peers(&self, driver: &mut Driver, patience: Patience, deadline: Option<Instant>) {
        let (start, Driver { watch, poll, ready, .. }) = (Instant::now(), &mut *driver);
        let give_way = || {
            std::thread::yield_now();
            Instant::now()
        };
        let has_work = || {
            !ready.is_empty()
                || !self.receiver.is_empty()
                || poll.poll(ready, Some(Duration::ZERO)).is_ok() && !ready.is_empty()
        };
        if !(watch.is_due(start) && self.readers_spin.is_possible() && watch.keep(start, give_way, has_work))
        {
            self.poll(driver, patience, deadline);
        }
        driver.watch.note_wait(start.elapsed());
    }

    /// Looks at the sockets first, since a turn leaves what it hears of to the next.
    pub(super) fn turn_without_waiting(&self, driver: &mut Driver) {
        self.poll(driver, Patience::None, None);
        self.turn(driver, Patience::None);
    }

    fn spin_for_request(&self, driver: &mut Driver) -> bool {
        self.readers_spin.spin_until(&mut driver.clock, || !self.receiver.is_empty())
    }

    /// Stops at the first request that leaves more to do than answering, to keep everything in order.
    #[inline]
    fn serve_requests(&self, engine: &mut Engine) -> usize {
        for served in 0..REQUESTS_PER_BATCH {
            let Ok(mut task) = self.receiver.try_recv() else { return served };
            let earlier = engine.queued_actions().len();
            task.call(engine);
            if !engine.queued_actions().range(earlier..).all(|action| matches!(action, Action::Answer(_))) {
                return served + 1;
            }
        }
        REQUESTS_PER_BATCH
    }

    /// Makes the engine's changes visible, and sends what it has queued. Says whether anything was sent.
    #[inline]
    pub(super) fn publish(&self, core: &mut Core) -> bool {
        let sent = core.transport.execute(&mut core.engine);
        if let Some(store) = core.engine.take_snapshot() {
            self.snapshot.store(Arc::new(store));
        }
        sent
    }

    /// Runs the engine's actions, with the engine let go, until there are none. Returns the next
    /// deadline, and whether anything was sent.
    fn settle<'a>(
        &'a self,
        mut guard: MutexGuard<'a, Option<Core>>,
        driver: &mut Driver,
        now: Instant,
    ) -> Option<(Option<Instant>, bool)> {
        let mut sent = false;
        loop {
            let core = guard.as_mut()?;
            sent |= self.publish(core);
            if driver.actions.is_empty() {
                core.engine.swap_actions(&mut driver.actions);
            }
            if driver.actions.is_empty() {
                core.transport.acknowledge();
                let deadlines = [core.engine.next_deadline(), core.transport.next_deadline(now)];
                return Some((deadlines.into_iter().flatten().min(), sent));
            }
            drop(guard);
            while let Some(action) = driver.actions.pop_front() {
                match action {
                    Action::Answer(mut work) | Action::Run(mut work) => work.call(()),
                    Action::Chore(ticket, chore) => super::chores::start(ticket, chore),
                    Action::Deliver(chain) => driver.foreign.deliver(self, chain),
                    Action::Upcall(ticket, upcall) => {
                        let status = driver.foreign.upcall(ticket, *upcall);
                        // Through the channel, so that it follows an answer that the host gave before it returned.
                        self.post(move |engine| engine.upcall_returned(ticket, status));
                    }
                }
            }
            guard = lock(&self.core);
        }
    }

    fn poll(&self, driver: &mut Driver, patience: Patience, deadline: Option<Instant>) {
        // Readiness is reported once, and a turn that was cut short has not looked at it.
        if !driver.ready.is_empty() {
            return;
        }
        let set_state =
            |from, to| self.reader_state.compare_exchange(from, to, Ordering::Relaxed, Ordering::Relaxed);
        let mut timeout = Some(Duration::ZERO);
        if let Patience::Until(finished) = patience
            && set_state(AWAKE, ASLEEP).is_ok()
        {
            fence(Ordering::SeqCst);
            if self.receiver.is_empty() && !finished() {
                timeout = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            }
        }
        // An interrupted wait is a turn with nothing to do.
        _ = driver.poll.poll(&mut driver.ready, timeout);
        _ = set_state(ASLEEP, AWAKE);
    }
}
