//! Destructing a group.

use super::{for_host, retain_callers_own};
use crate::abi::PMIX_GROUP_DESTRUCT;
use crate::engine::server::Call;
use crate::engine::server::collective::{Kind, Round, Signature};
use crate::engine::{Engine, Upcall};
use crate::types::{Info, Proc, Status, Text, key};
use crate::wire::Answer;
use crate::wire::group::Share;

/// Not every host passes one node's failure on to the others by itself.
fn failure_share(failure: Option<Status>) -> Option<Info> {
    let share = Share { failure: Some(failure?), ..Share::default() };
    Some(Info::new(key::GROUP_ENDPT_DATA, share.encode().ok()?))
}

impl Engine {
    /// The caller's list of members serves only for a group that formed without this server.
    pub(in crate::engine::server) fn serve_group_destruct(
        &mut self,
        call: Call,
        id: Text,
        procs: Vec<Proc>,
        mut info: Vec<Info>,
    ) {
        let procs = match self.server.groups.of_member(&id, &call.caller.proc) {
            Some(group) => group.signature.procs.clone(),
            None if procs.is_empty() => return self.respond(call, Err(Status::NOT_FOUND)),
            None => self.store.canonical(procs),
        };
        retain_callers_own(&mut info);
        self.arrive(call, Kind::GroupDestruct(id), procs, info);
    }

    pub(in crate::engine::server) fn destruct_gathered(&mut self, id: Text, round: Round) {
        let group = self.server.groups.remove(&id, &round.signature);
        let all_local = group.map_or(round.is_all_local(), |group| group.all_local);
        let mut info = for_host(&round, all_local);
        info.extend(failure_share(round.failure.filter(|_| !all_local)));
        let (procs, limit) = (round.signature.procs.clone(), round.time_left(self.now));
        let ticket = self.upcall(
            Upcall::Group { operation: PMIX_GROUP_DESTRUCT, id, procs, info },
            move |engine, outcome| {
                let failure = match outcome.and_then(|answer| Share::decode_all(&answer.infos)) {
                    Ok(shares) => shares.iter().find_map(|share| share.failure),
                    Err(Status::NOT_SUPPORTED) if all_local => None,
                    Err(status) => Some(status),
                };
                for call in round.calls {
                    engine.respond(call, failure.map_or(Ok(Answer::default()), Err));
                }
            },
        );
        self.limit_upcall(ticket, limit);
    }

    /// The last member here has left or died. The node takes its part in the destruct now, so that
    /// the members elsewhere do not wait for it.
    pub(super) fn destruct_deserted(&mut self, id: &Text, signature: &Signature) {
        let Some(group) = self.server.groups.remove(id, signature) else { return };
        let failure = (!group.tolerant && !group.lost.is_empty()).then_some(Status::LOST_CONNECTION);
        self.tell_host_of_end(id, signature.procs.clone(), group.all_local, failure);
    }

    pub(super) fn tell_host_of_end(
        &mut self,
        id: &Text,
        procs: Vec<Proc>,
        all_local: bool,
        failure: Option<Status>,
    ) {
        let mut info = vec![Info::new(key::LOCAL_COLLECTIVE_STATUS, failure.unwrap_or(Status::SUCCESS))];
        info.extend(if all_local {
            Some(Info::new(key::GROUP_LOCAL_ONLY, true))
        } else {
            failure_share(failure)
        });
        let ticket = self
            .upcall(Upcall::Group { operation: PMIX_GROUP_DESTRUCT, id: id.clone(), procs, info }, |_, _| {});
        self.forget_upcall(Some(ticket));
    }
}
