//! Invitations pass between clients as events. The server follows them only to report deaths.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::abi::*;
use crate::engine::Engine;
use crate::engine::server::Presence;
use crate::types::{Directives, Info, Proc, Set, Text, key, limits};
use crate::wire::Event;
use crate::wire::group::{self, TERMS};

/// By leader and name.
pub(super) type Invitations = BTreeMap<(Proc, Text), Invitation>;

pub(super) struct Invitation {
    event: Arc<Event>,
    /// The invited ranks on this node that have neither declined nor died.
    local: Set<Proc>,
    accepted: Set<Proc>,
}

impl Engine {
    pub(super) fn track_invitation(&mut self, id: &Text, event: &Arc<Event>) {
        let (source, to) = (&event.source, group::procs_of(event, key::EVENT_CUSTOM_RANGE));
        let has_terms = event.info.find(TERMS).is_some();
        let invitations = &mut self.server.groups.invitations;
        let answered = to.first().and_then(|leader| invitations.get_mut(&(leader.clone(), id.clone())));
        match (event.code.0, answered) {
            (PMIX_GROUP_INVITED, _) => self.note_invitation(id, event),
            (PMIX_GROUP_LEADER_SELECTED, _) if has_terms => self.note_invitation(id, event),
            (PMIX_GROUP_INVITE_ACCEPTED, Some(invitation)) => _ = invitation.accepted.insert(source.clone()),
            (PMIX_GROUP_INVITE_DECLINED | PMIX_GROUP_INVITE_FAILED, Some(invitation)) => {
                invitation.accepted.remove(source);
                invitation.local.remove(source);
            }
            (PMIX_GROUP_INVITE_ACCEPTED, None) => {
                if let Some(leader) = to.first().filter(|leader| self.has_gone(leader)) {
                    self.announce_everywhere(group::event(
                        PMIX_GROUP_LEADER_FAILED,
                        leader,
                        id,
                        vec![source.clone()],
                        Vec::new(),
                    ));
                }
            }
            (
                PMIX_GROUP_MEMBERSHIP_UPDATE
                | PMIX_GROUP_CONSTRUCT_COMPLETE
                | PMIX_GROUP_CONSTRUCT_ABORT
                | PMIX_GROUP_LEADER_FAILED,
                _,
            ) => {
                invitations.remove(&(source.clone(), id.clone()));
            }
            _ => {}
        }
    }

    fn has_gone(&self, proc: &Proc) -> bool {
        self.server.member(proc).is_some_and(|member| member.presence.is_gone())
    }

    fn note_invitation(&mut self, id: &Text, event: &Arc<Event>) {
        let leader = &event.source;
        let invited = group::procs_of(event, key::EVENT_CUSTOM_RANGE).iter();
        let local: Set<_> = invited
            .filter(|proc| *proc != leader && self.is_local_rank(proc) == Some(true))
            .cloned()
            .collect();
        let dead: Vec<_> = local.iter().filter(|proc| self.has_gone(proc)).cloned().collect();
        let is_involved = !local.is_empty() || self.server.member(leader).is_some();
        let invitations = &mut self.server.groups.invitations;
        if is_involved && invitations.len() < limits::INVITATIONS {
            invitations.insert(
                (leader.clone(), id.clone()),
                Invitation { event: event.clone(), local, accepted: Set::default() },
            );
        }
        for proc in dead {
            self.announce_everywhere(group::event(
                PMIX_GROUP_INVITE_FAILED,
                &proc,
                id,
                vec![leader.clone()],
                Vec::new(),
            ));
        }
    }

    pub(super) fn end_invitations_of(&mut self, proc: &Proc, presence: Presence) {
        let mut events = Vec::new();
        for ((leader, id), Invitation { event, local, accepted }) in &self.server.groups.invitations {
            // A rank that has finalized may come back to answer, but not to finish what it began.
            if local.contains(proc) && (presence.is_gone() || accepted.contains(proc)) {
                events.push(group::event(
                    PMIX_GROUP_INVITE_FAILED,
                    proc,
                    id,
                    vec![leader.clone()],
                    Vec::new(),
                ));
            } else if leader == proc {
                let mut more =
                    vec![Info::new(key::GROUP_MEMBERSHIP, Vec::from_iter(accepted.iter().cloned()))];
                more.extend(event.info.iter().find(|info| info.is(TERMS)).cloned());
                let invited = group::procs_of(event, key::EVENT_CUSTOM_RANGE).to_vec();
                events.push(group::event(PMIX_GROUP_LEADER_FAILED, proc, id, invited, more));
            }
        }
        for event in events {
            self.announce_everywhere(event);
        }
        let mut invitations = std::mem::take(&mut self.server.groups.invitations);
        invitations.retain(|(leader, _), invitation| {
            !invitation.local.is_empty() || self.server.member(leader).is_some()
        });
        self.server.groups.invitations = invitations;
    }
}
