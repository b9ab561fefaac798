//! What the library does about a group's events, whatever handlers the caller has for them.

use std::sync::Arc;

use crate::abi::*;
use crate::engine::{Engine, Timer};
use crate::types::{Directives, Info, Status, key, limits};
use crate::wire::group::{self, BALLOT};
use crate::wire::{Event, Request};

/// What the handlers of a group's event have decided.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verdict {
    pub abort: bool,
    /// This process offers to lead.
    pub leads: bool,
}

impl Verdict {
    /// Takes in what one handler gave its completion function.
    pub fn hear(&mut self, status: Status, results: &[Info]) {
        let is_abort = |info: &Info| info.value == Status(PMIX_GROUP_CONSTRUCT_ABORT).into();
        self.abort |= status.0 == PMIX_GROUP_CONSTRUCT_ABORT || results.iter().any(is_abort);
        self.leads |= results.flag(key::GROUP_LEADER) == Ok(true);
    }
}

type OnVerdict = Box<dyn FnOnce(&mut Engine, Verdict) + Send>;

pub(super) struct Awaited {
    /// It holds the event, so no other event can get that address.
    timer: Timer,
    then: OnVerdict,
}

impl Engine {
    /// `handled` says whether the event is on its way to any handler.
    pub(in crate::engine) fn watch_as_member(&mut self, event: &Arc<Event>, handled: bool) {
        if let Ok(Some(ballot)) = event.info.integer::<u64>(BALLOT) {
            return self.await_verdict(event, handled, move |engine, Verdict { abort, leads }| {
                let vote = Request::GroupVote { ballot, abort: abort.into(), leads: leads.into() };
                engine.request(vote, |_, _| {});
            });
        }
        self.watch_invitations(event, handled);
        let Some(id) = group::id_of(event).cloned() else { return };
        let members = self.store.groups.get(&id).filter(|members| event.source.is_among(members));
        let Some(members) = members.filter(|_| event.source != *self.me()).cloned() else { return };
        match event.code.0 {
            PMIX_GROUP_LEFT | PMIX_GROUP_MEMBER_FAILED => {
                let rest = self.store.except(&members, std::slice::from_ref(&event.source));
                self.store_mut().groups.insert_mut(id.clone(), rest.as_slice().into());
                self.raise_for_group(
                    PMIX_GROUP_MEMBERSHIP_UPDATE,
                    &id,
                    Info::new(key::GROUP_MEMBERSHIP, rest),
                );
            }
            PMIX_GROUP_LEADER_FAILED => self.await_verdict(event, handled, move |engine, verdict| {
                if verdict.leads {
                    engine.tell_all(PMIX_GROUP_LEADER_SELECTED, &id, members.to_vec(), Vec::new());
                }
            }),
            _ => {}
        }
    }

    /// Runs `then` once the event's handlers have finished, or have had their time.
    pub(super) fn await_verdict(
        &mut self,
        event: &Arc<Event>,
        handled: bool,
        then: impl FnOnce(&mut Self, Verdict) + Send + 'static,
    ) {
        if !handled {
            return then(self, Verdict::default());
        }
        let expiring = event.clone();
        let timer = self.after(limits::VERDICT_TIME, move |engine| {
            engine.handlers_finished(&expiring, Verdict::default())
        });
        let awaited = Awaited { timer, then: Box::new(then) };
        self.client.groups.verdicts.insert(Arc::as_ptr(event).addr(), awaited);
    }

    pub fn handlers_finished(&mut self, event: &Arc<Event>, verdict: Verdict) {
        if let Some(Awaited { timer, then }) = self.client.groups.verdicts.remove(&Arc::as_ptr(event).addr())
        {
            self.cancel(timer);
            then(self, verdict);
        }
    }
}
