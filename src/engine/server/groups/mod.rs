//! The groups that have members on this node.
//!
//! A name means something only to the group's own members, so jobs that happen on the same one, or on
//! another job's namespace, do not disturb each other.

mod ballot;
mod construct;
mod destruct;
mod invitations;
mod reply;

use std::sync::Arc;

pub(super) use construct::Gathering;

use super::collective::{Kind, Round, Signature};
use super::{Call, Presence};
use crate::abi::*;
use crate::engine::Engine;
use crate::types::{Directives, Info, Map, Proc, Set, Status, Text, key};
use crate::wire::{Answer, Event, group};

#[derive(Default)]
pub(super) struct Groups {
    by_name: Map<Text, Vec<Group>>,
    by_member: Map<Proc, Set<Text>>,
    /// Constructs that have been gathered here and are not over yet, by their round's id.
    finishing: Map<u64, construct::Finishing>,
    invitations: invitations::Invitations,
}

struct Group {
    /// The members when it formed, which is how all nodes name it in a destruct.
    signature: Arc<Signature>,
    /// Those who are members now, in the order of their group ranks.
    members: Vec<Proc>,
    /// Those that it formed without.
    latecomers: Set<Proc>,
    /// The members on this node, and those here who have left or died.
    present: Set<Proc>,
    left: Set<Proc>,
    lost: Set<Proc>,
    leaders: Vec<Proc>,
    notify: bool,
    /// Whether a destruct goes ahead without members who have died.
    tolerant: bool,
    all_local: bool,
}

impl Groups {
    fn of_member(&self, id: &Text, member: &Proc) -> Option<&Group> {
        self.by_name.get(id)?.iter().find(|group| group.present.contains(member))
    }

    fn with_signature(&self, signature: &Signature) -> Option<&Group> {
        let Kind::GroupDestruct(id) = &signature.kind else { return None };
        self.by_name.get(id)?.iter().find(|group| *group.signature == *signature)
    }

    fn named(&mut self, id: &Text) -> impl Iterator<Item = &mut Group> {
        self.by_name.get_mut(id).into_iter().flatten()
    }

    fn unlist(&mut self, id: &Text, member: &Proc) {
        if self.by_member.get_mut(member).is_some_and(|ids| ids.remove(id) && ids.is_empty()) {
            self.by_member.remove(member);
        }
    }

    fn remove(&mut self, id: &Text, signature: &Signature) -> Option<Group> {
        let groups = self.by_name.get_mut(id)?;
        let group = groups.swap_remove(groups.iter().position(|group| *group.signature == *signature)?);
        if groups.is_empty() {
            self.by_name.remove(id);
        }
        for member in &group.present {
            self.unlist(id, member);
        }
        Some(group)
    }
}

impl Engine {
    /// Translates the caller's groups, which clients before 4.2.4 leave to their server.
    pub(super) fn without_groups_of(&self, caller: &Proc, procs: Vec<Proc>) -> Vec<Proc> {
        let groups = &self.server.groups;
        if !groups.by_member.contains_key(caller) {
            return procs;
        }
        self.store.translate(procs, |id| groups.of_member(id, caller).map(|group| &group.members[..]))
    }

    /// The name and members of each group that `may_see` lets through by one of its local members.
    pub(in crate::engine) fn served_groups(
        &self,
        may_see: impl Fn(&Proc) -> bool,
    ) -> impl Iterator<Item = (&Text, &[Proc])> {
        let all = self
            .server
            .groups
            .by_name
            .iter()
            .flat_map(|(id, groups)| groups.iter().map(move |group| (id, group)));
        all.filter(move |(_, group)| group.present.iter().any(&may_see))
            .map(|(id, group)| (id, &group.members[..]))
    }

    /// Sends one of the library's own events to its range, on all nodes.
    pub(in crate::engine) fn announce_everywhere(&mut self, event: Arc<Event>) {
        self.pass_to_host(&event);
        self.announce_here(event);
    }

    fn announce_here(&mut self, event: Arc<Event>) {
        let for_me = event.source != *self.me()
            && self.me().is_among(group::procs_of(&event, key::EVENT_CUSTOM_RANGE));
        self.distribute(event, for_me);
    }

    /// An event passes through this server on its way to clients.
    pub(in crate::engine) fn watch_as_server(&mut self, event: &Arc<Event>) {
        let Some(id) = group::id_of(event) else { return };
        self.track_invitation(id, event);
        let source = &event.source;
        let concerned = self.server.groups.named(id).filter(|group| source.is_among(&group.members));
        match event.code.0 {
            PMIX_GROUP_LEADER_SELECTED => concerned.for_each(|group| group.leaders.push(source.clone())),
            PMIX_GROUP_LEFT | PMIX_GROUP_MEMBER_FAILED => {
                for group in concerned {
                    group.members = self.store.except(&group.members, std::slice::from_ref(source));
                }
                self.drop_member(id, source, event.code.0 == PMIX_GROUP_MEMBER_FAILED);
            }
            _ => {}
        }
    }

    /// Stock's request. Our own clients send the event themselves.
    pub(super) fn serve_group_leave(&mut self, call: Call, id: &Text) {
        let member = call.caller.proc.clone();
        let Some(group) = self.server.groups.of_member(id, &member) else {
            return self.respond(call, Err(Status::NOT_FOUND));
        };
        self.announce_everywhere(group::event(
            PMIX_GROUP_LEFT,
            &member,
            id,
            group.members.clone(),
            Vec::new(),
        ));
        self.respond(call, Ok(Answer::default()));
    }

    /// A rank has finalized, died or been deregistered.
    pub(super) fn end_memberships(&mut self, proc: &Proc, presence: Presence) {
        self.end_invitations_of(proc, presence);
        for id in self.server.groups.by_member.get(proc).cloned().unwrap_or_default() {
            self.end_membership(&id, proc, presence.is_gone());
        }
    }

    fn end_membership(&mut self, id: &Text, proc: &Proc, died: bool) {
        let Some(group) = self.server.groups.of_member(id, proc) else { return };
        let leader_failed = (died && group.leaders.contains(proc)).then_some(PMIX_GROUP_LEADER_FAILED);
        let ended = group.notify.then_some(if died { PMIX_GROUP_MEMBER_FAILED } else { PMIX_GROUP_LEFT });
        let event = |code| group::event(code, proc, id, group.members.clone(), Vec::new());
        let (events, all_local): (Vec<_>, _) =
            (leader_failed.into_iter().chain(ended).map(event).collect(), group.all_local);
        for event in events {
            if all_local { self.announce_here(event) } else { self.announce_everywhere(event) }
        }
        self.drop_member(id, proc, died);
    }

    fn drop_member(&mut self, id: &Text, proc: &Proc, died: bool) {
        let groups = &mut self.server.groups;
        let Some(group) = groups.named(id).find(|group| group.present.contains(proc)) else { return };
        group.present.remove(proc);
        if died { &mut group.lost } else { &mut group.left }.insert(proc.clone());
        let signature = group.signature.clone();
        groups.unlist(id, proc);
        self.recount_collectives(&proc.nspace);
        if self.server.groups.with_signature(&signature).is_some_and(|group| group.present.is_empty()) {
            self.destruct_deserted(id, &signature);
        }
    }

    /// The host is about to forget a job.
    pub(super) fn end_groups_of(&mut self, nspace: &Text) {
        let ranks =
            self.server.namespaces.get(nspace).into_iter().flat_map(|namespace| namespace.members.keys());
        let is_idle = self.server.groups.by_member.is_empty() && self.server.groups.invitations.is_empty();
        let procs: Vec<_> =
            ranks.take_while(|_| !is_idle).map(|&rank| Proc::new(nspace.clone(), rank)).collect();
        for proc in &procs {
            self.end_memberships(proc, Presence::Deregistered);
        }
    }

    /// Those whom a group's destruct does not wait for, besides the ranks that are gone.
    pub(super) fn former_members(&self, signature: &Signature) -> impl Iterator<Item = Proc> {
        let group = self.server.groups.with_signature(signature);
        let former = group.into_iter().flat_map(|group| group.left.union(&group.lost));
        let is_counted = |proc: &&Proc| {
            *proc == self.me() || self.server.member(proc).is_some_and(|member| !member.presence.is_gone())
        };
        former.filter(is_counted).cloned()
    }

    /// Decides what those who are gone mean for a group's round.
    pub(super) fn review_group(&mut self, round: &mut Round) {
        let is_absent = |proc: &Proc| !round.arrived.contains(proc);
        let fatal = match (&round.signature.kind, self.server.groups.with_signature(&round.signature)) {
            (_, Some(group)) => {
                !group.tolerant && !is_tolerant(&round.info) && group.lost.iter().any(is_absent)
            }
            _ => !is_tolerant(&round.info) && round.gone().iter().any(is_absent),
        };
        if matches!(round.signature.kind, Kind::GroupConstruct(_)) && round.failure.is_none() {
            self.report_local_deaths(round);
        }
        if fatal {
            round.failure.get_or_insert(Status::LOST_CONNECTION);
        }
    }
}

fn has(info: &[Info], key: &[u8]) -> bool {
    info.flag(key) == Ok(true)
}

/// Whether the directives let an operation go on without members who have died.
fn is_tolerant(info: &[Info]) -> bool {
    [key::GROUP_OPTIONAL, key::GROUP_FT_COLLECTIVE, key::GROUP_NOTIFY_TERMINATION]
        .iter()
        .any(|key| has(info, key))
}

/// A round's directives for the upcall. Those that the library has seen to are not required of the host.
fn for_host(round: &Round, local_only: bool) -> Vec<Info> {
    use key::*;
    let mut info = round.info_for_host();
    for info in &mut info {
        if matches!(
            &*info.key,
            TIMEOUT
                | GROUP_OPTIONAL
                | GROUP_FT_COLLECTIVE
                | GROUP_NOTIFY_TERMINATION
                | GROUP_FINAL_MEMBERSHIP_ORDER
        ) {
            info.flags = 0;
        }
    }
    info.extend(local_only.then(|| Info::new(GROUP_LOCAL_ONLY, true)));
    info
}

/// Leaves out what only the server may tell the host, and flags that are false, which would hide
/// another caller's true one.
fn retain_callers_own(info: &mut Vec<Info>) {
    info.retain(|info| {
        !matches!(
            &*info.key,
            key::GROUP_LOCAL_ONLY
                | key::GROUP_ENDPT_DATA
                | key::GROUP_LEADER
                | key::PROC_INFO_ARRAY
                | group::TAKES_PART
        ) && (info.value.as_flag() != Some(false) || info.is(key::EMBED_BARRIER))
    });
}
