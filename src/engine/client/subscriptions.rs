//! Telling the server which events to send.
//!
//! A subscription outlives the handlers that caused it, so that registering again costs no round
//! trip. System events are the exception, since the host does work for those.

use crate::engine::Engine;
use crate::types::{Set, Status};
use crate::wire::Request;

#[derive(Default)]
pub(super) struct Subscriptions {
    codes: Set<Status>,
    all: bool,
}

impl Engine {
    /// What the server has to be asked for on behalf of a handler of `codes`, if anything.
    pub(in crate::engine) fn subscription_for(&self, codes: &[Status]) -> Option<Vec<Status>> {
        let held = &self.upstream()?.subscriptions;
        let missing: Vec<_> = codes.iter().copied().filter(|code| !held.codes.contains(code)).collect();
        (!missing.is_empty() || codes.is_empty() && !held.all).then_some(missing)
    }

    /// No codes stand for all of them.
    pub(in crate::engine) fn subscribe(
        &mut self,
        codes: Vec<Status>,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let Some(link) = self.client.primary else { return then(self) };
        self.ask(
            link,
            &Request::Subscribe { codes: codes.clone(), info: Vec::new() },
            move |engine, outcome| {
                if let (Some(upstream), Ok(_)) = (engine.client.servers.get_mut(&link), outcome) {
                    upstream.subscriptions.all |= codes.is_empty();
                    upstream.subscriptions.codes.extend(codes);
                }
                then(engine);
            },
        );
    }

    pub(in crate::engine) fn unsubscribe(&mut self, codes: &[Status]) {
        let Some(link) = self.client.primary else { return };
        if let Some(upstream) = self.client.servers.get_mut(&link) {
            for code in codes {
                upstream.subscriptions.codes.remove(code);
            }
        }
        self.ask(link, &Request::Unsubscribe { codes: codes.to_vec() }, |_, _| {});
    }
}
