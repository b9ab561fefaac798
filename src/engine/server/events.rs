//! Events between the host and its clients.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Call;
use crate::abi::*;
use crate::engine::events::{check_event, in_range, is_system_code, reaches_defaults};
use crate::engine::{Body, Engine, LinkId, Upcall};
use crate::types::{Directives, Info, Map, Set, Status, key, limits};
use crate::wire::{Answer, Event, Format, Header, Reader, Request, tag};

/// How a client names its default handlers when it deregisters them.
const DEFAULT_HANDLERS: Status = Status(i32::MIN);
const EVENT_HEADER: Header = Header { peer_index: 0, tag: tag::EVENT };

/// Clients filter by range and affected process themselves, so the server goes by the code alone.
#[derive(Default)]
pub(super) struct Subscribers {
    /// `None` is the key of those with a default handler.
    by_code: Map<Option<Status>, BTreeSet<LinkId>>,
    by_link: Map<LinkId, Set<Option<Status>>>,
    /// How many want each system event, this process included.
    system_demand: Map<Status, usize>,
}

impl super::Server {
    /// Its source has run its own handlers already. Another user hears of it only by being named.
    fn is_recipient(&self, event: &Event, caller: &super::Caller, own_uid: u32) -> bool {
        let may_hear = || self.access(caller, &event.source.nspace, own_uid) == Some(true);
        caller.proc != event.source
            && in_range(event, &caller.proc)
            && (event.range == PMIX_RANGE_CUSTOM || may_hear())
    }
}

impl Engine {
    pub(super) fn serve_notify(
        &mut self,
        call: Call,
        code: Status,
        range: pmix_data_range_t,
        info: Vec<Info>,
    ) {
        const SMALL: usize = 64 * 1024;
        let mut event = Arc::new(Event { code, source: call.caller.proc.clone(), range, info });
        // Byte objects are views of the message, and would keep all of it, padding included, in the cache.
        if call.charge.as_ref().is_some_and(|charge| charge.bytes() > SMALL) {
            match event.encode().and_then(|bytes| Event::decode(&mut Reader::new(bytes, Format::Plain))) {
                Ok(copy) => event = copy.into(),
                Err(status) => return self.respond(call, Err(status)),
            }
        }
        let checked = check_event(&event);
        if checked.is_ok() && range != PMIX_RANGE_PROC_LOCAL {
            self.pass_to_host(&event);
            self.distribute(event.clone(), in_range(&event, self.me()));
        }
        self.respond(call, checked.map(|()| Answer::default()));
    }

    /// Hands the host an event that has to travel beyond this node.
    pub(in crate::engine) fn pass_to_host(&mut self, event: &Arc<Event>) {
        if event.range != PMIX_RANGE_LOCAL && event.info.flag(key::EVENT_STAYS_LOCAL) != Ok(true) {
            let ticket = self.upcall(Upcall::Notify(event.clone()), |_, _| {});
            self.forget_upcall(Some(ticket));
        }
    }

    /// Returns those that it went to.
    pub(in crate::engine) fn send_to_subscribers(&mut self, event: &Event) -> Vec<LinkId> {
        let none = BTreeSet::new();
        let by_code = &self.server.subscribers.by_code;
        let defaults = by_code.get(&None).filter(|_| reaches_defaults(event)).unwrap_or(&none);
        let wants_it = |link: &&LinkId| {
            self.server
                .peers
                .get(link)
                .is_some_and(|peer| !peer.orphaned && self.server.is_recipient(event, &peer.caller, self.uid))
        };
        let links: Vec<_> = by_code
            .get(&Some(event.code))
            .unwrap_or(&none)
            .union(defaults)
            .filter(|link| Some(**link) != self.tool.event_origin)
            .filter(wants_it)
            .copied()
            .collect();
        if !links.is_empty() {
            self.send_event(event, &links);
        }
        links
    }

    fn send_event(&mut self, event: &Event, links: &[LinkId]) {
        match event.encode() {
            Ok(body) => links.iter().for_each(|&link| self.send(link, EVENT_HEADER, Body::Own(body.clone()))),
            Err(status) => {
                log::error!("event {} from {} cannot be sent to clients ({status})", event.code, event.source)
            }
        }
    }

    pub(super) fn serve_subscribe(&mut self, call: Call, codes: Vec<Status>) {
        let Some(link) = call.link() else { return self.respond(call, Ok(Answer::default())) };
        let subscribers = &mut self.server.subscribers;
        let held = subscribers.by_link.entry(link).or_default();
        if held.len() + codes.len() > limits::CODES_PER_PEER {
            return self.respond(call, Err(Status::OUT_OF_RESOURCE));
        }
        let keys = codes.iter().copied().map(Some).chain(codes.is_empty().then_some(None));
        let added: Vec<_> = keys.filter(|&key| held.insert(key)).collect();
        for &key in &added {
            subscribers.by_code.entry(key).or_default().insert(link);
        }
        self.want_from_host(added.into_iter().flatten().filter(|&code| is_system_code(code)).collect());

        let (caller, proc) = (call.caller.clone(), call.caller.proc.clone());
        self.respond(call, Ok(Answer::default()));
        let held = &self.server.subscribers.by_link[&link];
        let missed: Vec<_> = (self.events.cache.current(self.now))
            .filter(|cached| {
                held.contains(&Some(cached.event.code))
                    || held.contains(&None) && reaches_defaults(&cached.event)
            })
            .filter(|cached| self.server.is_recipient(&cached.event, &caller, self.uid))
            .filter_map(|cached| cached.sent_to.as_mut()?.insert(proc.clone()).then(|| cached.event.clone()))
            .collect();
        for event in &missed {
            self.send_event(event, &[link]);
        }
    }

    pub(super) fn serve_unsubscribe(&mut self, call: Call, codes: &[Status]) {
        if let Some(link) = call.link() {
            self.remove_subscriptions(
                link,
                codes.iter().map(|&code| Some(code).filter(|&code| code != DEFAULT_HANDLERS)).collect(),
            );
        }
        self.respond(call, Ok(Answer::default()));
    }

    pub(super) fn drop_subscriptions(&mut self, link: LinkId) {
        if let Some(held) = self.server.subscribers.by_link.get(&link) {
            self.remove_subscriptions(link, held.iter().copied().collect());
            self.server.subscribers.by_link.remove(&link);
        }
    }

    fn remove_subscriptions(&mut self, link: LinkId, mut keys: Vec<Option<Status>>) {
        let Subscribers { by_code, by_link, .. } = &mut self.server.subscribers;
        keys.retain(|key| by_link.get_mut(&link).is_some_and(|held| held.remove(key)));
        for key in &keys {
            if by_code.get_mut(key).is_some_and(|links| links.remove(&link) && links.is_empty()) {
                by_code.remove(key);
            }
        }
        self.no_longer_want_from_host(
            keys.into_iter().flatten().filter(|&code| is_system_code(code)).collect(),
        );
    }

    /// Asks the host for system events that no one wanted before. Nothing waits for its answer:
    /// a handler is of use for local events whatever that is.
    pub(in crate::engine) fn want_from_host(&mut self, mut codes: Vec<Status>) {
        let demand = &mut self.server.subscribers.system_demand;
        codes.retain(|&code| *demand.entry(code).and_modify(|count| *count += 1).or_insert(1) == 1);
        if !codes.is_empty() {
            self.tell_host(Request::Subscribe { codes, info: Vec::new() });
        }
    }

    pub(in crate::engine) fn no_longer_want_from_host(&mut self, mut codes: Vec<Status>) {
        let demand = &mut self.server.subscribers.system_demand;
        codes.retain(|&code| {
            *demand.entry(code).and_modify(|count| *count -= 1).or_insert(0) == 0
                && demand.remove(&code).is_some()
        });
        if !codes.is_empty() {
            self.tell_host(Request::Unsubscribe { codes });
        }
    }

    fn tell_host(&mut self, request: Request) {
        if self.is_server() {
            let ticket =
                self.upcall(Upcall::Relay { caller: self.me().clone(), object: 0, request }, |_, _| {});
            self.forget_upcall(Some(ticket));
        }
    }
}
