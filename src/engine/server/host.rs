//! Upcalls, and the requests that the server only relays to its host.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::Call;
use super::quota::Charge;
use crate::engine::background::Continuation;
use crate::engine::{Action, Chore, Engine, Then, Ticket, Timer, Upcall};
use crate::types::{Directives, Info, Map, Result, Status, key, limits};
use crate::wire::{Answer, Request};

/// Shared by all engines of a process, so that an answer meant for an earlier one finds nothing.
static TICKETS_ISSUED: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub(super) struct Upcalls {
    unanswered: Map<Ticket, (Then<Answer>, Option<Timer>)>,
    /// The host has the arguments until it answers, even if no one waits for that any more.
    charges: Map<Ticket, (Charge, Option<Timer>)>,
    on_return: Map<Ticket, Continuation>,
}

impl Engine {
    /// `then` runs at most once, with `PMIX_ERR_NOT_SUPPORTED` if the host lacks the upcall.
    pub(in crate::engine) fn upcall(
        &mut self,
        upcall: Upcall,
        then: impl FnOnce(&mut Self, Result<Answer>) + Send + 'static,
    ) -> Ticket {
        let ticket = self.await_answer(Box::new(then));
        if let Some(charge) = self.server.quotas.current.clone() {
            self.server.upcalls.charges.insert(ticket, (charge, None));
        }
        self.server.stalls.upcall_made(ticket, &upcall, self.now);
        self.actions.push_back(Action::Upcall(ticket, Box::new(upcall)));
        ticket
    }

    pub(super) fn queue_chore(&mut self, chore: Chore, then: impl FnOnce(&mut Self) + Send + 'static) {
        let ticket = self.await_answer(Box::new(|engine, _| then(engine)));
        self.actions.push_back(Action::Chore(ticket, chore));
    }

    fn await_answer(&mut self, then: Then<Answer>) -> Ticket {
        let ticket = Ticket(TICKETS_ISSUED.fetch_add(1, Ordering::Relaxed) + 1);
        self.server.upcalls.unanswered.insert(ticket, (then, None));
        ticket
    }

    /// Fails the upcall with `PMIX_ERR_TIMEOUT` if the host takes longer than `limit`.
    pub(in crate::engine) fn limit_upcall(&mut self, ticket: Ticket, limit: Option<Duration>) {
        let timer = limit
            .map(|limit| self.after(limit, move |engine| engine.settle_upcall(ticket, Err(Status::TIMEOUT))));
        self.server.upcalls.unanswered.entry(ticket).and_modify(|(_, slot)| *slot = timer);
    }

    pub(super) fn when_upcall_returns(
        &mut self,
        ticket: Ticket,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        self.server.upcalls.on_return.insert(ticket, Box::new(then));
    }

    pub(super) fn forget_upcall(&mut self, ticket: Option<Ticket>) {
        if let Some(ticket) = ticket {
            self.server.stalls.upcall_ended(ticket);
        }
        let timer = ticket.and_then(|ticket| self.server.upcalls.unanswered.remove(&ticket)?.1);
        self.cancel(timer);
    }

    /// Only the first answer to a ticket counts.
    pub fn host_answered(&mut self, ticket: Ticket, outcome: Result<Answer>) {
        let timer = self.server.upcalls.charges.remove(&ticket).and_then(|(_, timer)| timer);
        self.cancel(timer);
        self.settle_upcall(ticket, outcome);
    }

    fn settle_upcall(&mut self, ticket: Ticket, outcome: Result<Answer>) {
        self.server.stalls.upcall_ended(ticket);
        let Some((then, timer)) = self.server.upcalls.unanswered.remove(&ticket) else { return };
        self.cancel(timer);
        then(self, outcome);
    }

    /// The host's function has returned. Anything but `PMIX_SUCCESS` is its answer as well.
    pub fn upcall_returned(&mut self, ticket: Ticket, status: Status) {
        if status != Status::SUCCESS {
            self.host_answered(ticket, Answer::with_status(status));
        } else if self.server.upcalls.charges.contains_key(&ticket)
            && !self.server.upcalls.unanswered.contains_key(&ticket)
        {
            // It was only a notice, which the host need not answer.
            let timer = self
                .after(limits::NOTICE_TIME, move |engine| _ = engine.server.upcalls.charges.remove(&ticket));
            self.server.upcalls.charges.entry(ticket).and_modify(|(_, slot)| *slot = Some(timer));
        }
        if let Some(then) = self.server.upcalls.on_return.remove(&ticket) {
            then(self);
        }
    }

    /// Passes a request to the host, and the host's answer back.
    pub(super) fn relay(&mut self, call: Call, request: Request) {
        self.ask_host(&call.caller.clone(), request, |engine, outcome| engine.respond(call, outcome));
    }

    /// The host is told the caller's verified ids, and never any that the caller states.
    pub(in crate::engine) fn ask_host(
        &mut self,
        caller: &super::Caller,
        mut request: Request,
        then: impl FnOnce(&mut Self, Result<Answer>) + Send + 'static,
    ) {
        let limit = match request.directives().timeout() {
            Ok(limit) => limit,
            Err(status) => return then(self, Err(status)),
        };
        if let Some(info) = request.directives_mut() {
            let is_host = caller.proc == *self.me();
            stamp_ids(info, caller, is_host);
        }
        if let Request::Query { queries } = &mut request {
            for query in queries.iter_mut() {
                query.qualifiers.retain(|info| !states_ids(info));
            }
        }
        let spare = self.stands_in_for_host(caller).then(|| (caller.proc.clone(), request.clone()));
        let then = |engine: &mut Self, outcome| match (outcome, spare) {
            (Err(Status::NOT_SUPPORTED), Some((caller, request))) => {
                engine.stand_in_for_host(&caller, request, then)
            }
            (outcome, _) => then(engine, outcome),
        };
        let ticket =
            self.upcall(Upcall::Relay { caller: caller.proc.clone(), object: caller.object, request }, then);
        self.limit_upcall(ticket, limit);
    }
}

pub(super) fn states_ids(info: &Info) -> bool {
    matches!(&*info.key, key::USERID | key::GRPID | key::REALUID | key::REALGID)
}

/// A host that calls its own server may name any user.
pub(super) fn stamp_ids(info: &mut Vec<Info>, caller: &super::Caller, is_host: bool) {
    if !is_host {
        info.retain(|info| !states_ids(info));
    }
    for (key, id) in [(key::USERID, caller.uid), (key::GRPID, caller.gid)] {
        if info.find(key).is_none() {
            info.push(Info::new(key, id));
        }
    }
}
