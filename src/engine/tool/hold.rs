//! Stopping in init until a debugger says to go on. No handler is involved, so none can get in the way.

use crate::abi::*;
use crate::engine::events::in_range;
use crate::engine::{Done, Engine, LinkId};
use crate::store::Store;
use crate::types::{Array, Info, Rank, Status, Value, key};
use crate::wire::{Event, Request};

const RELEASE: Status = Status(PMIX_DEBUGGER_RELEASE);

/// Whether `PMIX_DEBUG_STOP_IN_INIT` is set for this process: as a flag, a rank, or a list of either kind.
pub fn stops_in_init(store: &Store) -> bool {
    let (me, key) = (&store.me, key::DEBUG_STOP_IN_INIT);
    let Some(job) = store.job(&me.nspace) else { return false };
    let is_me = |rank: Rank| rank == me.rank || rank == PMIX_RANK_WILDCARD;
    let asked = job.value(me.rank, key).or_else(|| job.image.app_value(job.image.app_of(me.rank)?, key));
    asked.is_some_and(|value| match &value {
        Value::Array(Array::Scalars(_, ranks)) => {
            ranks.as_chunks().0.iter().any(|&rank| is_me(Rank::from_ne_bytes(rank)))
        }
        _ => (value.as_flag())
            .or_else(|| value.as_procs().map(|procs| me.is_among(procs)))
            .or_else(|| value.as_integer().map(is_me))
            .unwrap_or(false),
    })
}

fn is_release_of(event: &Event, store: &Store) -> bool {
    event.code == RELEASE && in_range(event, &store.me)
}

impl Engine {
    /// Answers `done` once a debugger has released this process. A rank first reports that it is ready.
    pub fn hold_for_debugger(&mut self, done: Done<()>) {
        let Some(link) = self.tool.parent.or(self.client.primary) else { return self.complete(done, Ok(())) };
        self.tool.hold = Some((link, done));
        // Stock sends the events that it has cached as soon as a process connects.
        let (store, now) = (&self.store, self.now);
        let early =
            self.events.cache.current(now).find(|it| it.awaits_handler && is_release_of(&it.event, store));
        if let Some(cached) = early {
            cached.awaits_handler = false;
            return self.end_hold();
        }
        self.ask(link, &Request::Subscribe { codes: vec![RELEASE], info: Vec::new() }, |_, _| {});
        // A debugger would take a launcher's report for that of the application that it is about to start.
        if self.tool.parent.is_some() {
            return;
        }
        let info = vec![Info::new(key::EVENT_NON_DEFAULT, true), Info::new(key::BREAKPOINT, "pmix-init")];
        let ready = Request::Notify { code: Status(PMIX_READY_FOR_DEBUG), range: PMIX_RANGE_RM, info };
        self.ask(link, &ready, |_, _| {});
    }

    /// Whether the event has ended the hold. It is used up by that, and cannot release a later breakpoint.
    pub(in crate::engine) fn releases_hold(&mut self, event: &Event) -> bool {
        let releases = self.tool.hold.is_some() && is_release_of(event, &self.store);
        if releases {
            self.end_hold();
        }
        releases
    }

    fn end_hold(&mut self) {
        if let Some((_, done)) = self.tool.hold.take() {
            self.complete(done, Ok(()));
        }
    }

    /// No release can come over `link` any more.
    pub(in crate::engine) fn abandon_hold(&mut self, link: LinkId) {
        if let Some((_, done)) = self.tool.hold.take_if(|(held, _)| *held == link) {
            self.complete(done, Err(Status::LOST_CONNECTION));
        }
    }
}
