//! Forming a group by invitation.
//!
//! The invitation and the answers are stock's events. When all have answered, the leader tells those
//! who accepted to construct the group, which brings the context id and everyone's data. A stock
//! process cannot do that, so a group with one in it is only a name for its members.

use std::sync::Arc;

use super::{MEMBER_EVENTS, Verdict};
use crate::abi::*;
use crate::engine::events::affected;
use crate::engine::{Done, Engine, Timer};
use crate::types::{Directives, Info, Proc, Result, Set, Status, Text, Value, key, limits};
use crate::wire::group::{self, Post, TAKES_PART, TERMS};
use crate::wire::{Answer, Event};

const INVITATION_EVENTS: [pmix_status_t; 9] = [
    PMIX_GROUP_INVITED,
    PMIX_GROUP_INVITE_ACCEPTED,
    PMIX_GROUP_INVITE_DECLINED,
    PMIX_GROUP_INVITE_FAILED,
    PMIX_GROUP_MEMBERSHIP_UPDATE,
    PMIX_GROUP_CONSTRUCT_ABORT,
    PMIX_GROUP_CONSTRUCT_COMPLETE,
    PMIX_GROUP_LEADER_SELECTED,
    PMIX_EVENT_PROC_TERMINATED,
];

/// A call to invite or to join that is waiting for the group.
pub(super) struct Invitation {
    role: Role,
    post: Option<Post>,
    timer: Option<Timer>,
    done: Done<Answer>,
}

enum Role {
    Leads(Lead),
    /// The caller need not name the leader.
    Follows(Option<Proc>),
    /// The leader has failed, and no one has taken over yet.
    Orphaned,
}

#[derive(Default)]
struct Lead {
    terms: Vec<Info>,
    awaited: Set<Proc>,
    accepted: Set<Proc>,
    /// Those who accepted through a stock library.
    stock: Set<Proc>,
    /// Whether someone has declined or failed.
    partial: bool,
    /// Answers that this process's handlers are still looking at.
    undecided: usize,
}

impl Lead {
    fn has_term(&self, key: &[u8]) -> bool {
        self.terms.flag(key) == Ok(true)
    }

    fn involves(&self, proc: &Proc) -> bool {
        self.awaited.contains(proc) || self.accepted.contains(proc)
    }
}

impl Engine {
    pub fn invite_to_group(&mut self, id: Text, procs: Vec<Proc>, mut info: Vec<Info>, done: Done<Answer>) {
        let procs = self.store.without_groups(procs);
        self.learn_sizes(procs, move |engine, invited| {
            let post = Post::take(engine.me(), &mut info);
            let alone = |invited: &[Proc]| invited.iter().all(|proc| proc == engine.me());
            match invited {
                Ok(invited) if engine.is_alone() && !engine.is_server() && !alone(&invited) => {
                    engine.complete(done, Err(Status::UNREACH));
                }
                Ok(invited) => {
                    if engine.open_invitation(&id, Role::Orphaned, post, &info, done) {
                        info.retain(|info| !info.is(key::GROUP_LEADER));
                        engine.lead(PMIX_GROUP_INVITED, &id, invited, info);
                    }
                }
                Err(status) => engine.complete(done, Err(status)),
            }
        });
    }

    /// Gives `then` the same processes with no wildcards.
    fn learn_sizes(
        &mut self,
        procs: Vec<Proc>,
        then: impl FnOnce(&mut Self, Result<Vec<Proc>>) + Send + 'static,
    ) {
        let procs = self.store.rank_by_rank(&procs);
        let Some(job) = procs.iter().find(|proc| proc.is_wildcard()).cloned() else {
            return then(self, Ok(procs));
        };
        self.fetch_job(job.nspace.clone(), move |engine| match engine.store.size_of(&job.nspace) {
            Some(_) => engine.learn_sizes(procs, then),
            None => then(engine, Err(Status::NOT_FOUND)),
        });
    }

    /// Says whether the call can go ahead.
    fn open_invitation(
        &mut self,
        id: &Text,
        role: Role,
        post: Option<Post>,
        info: &[Info],
        done: Done<Answer>,
    ) -> bool {
        if let Err(status) = self.check_group_name(id) {
            self.complete(done, Err(status));
            return false;
        }
        self.listen_for(&[&INVITATION_EVENTS[..], &MEMBER_EVENTS].concat());
        let expiring = id.clone();
        let timer = info
            .timeout()
            .ok()
            .flatten()
            .map(|limit| self.after(limit, move |engine| engine.invitation_expired(&expiring)));
        self.client.groups.invitations.insert(id.clone(), Invitation { role, post, timer, done });
        true
    }

    /// Asks `invited` for their answers, by an event of `code`.
    fn lead(&mut self, code: pmix_status_t, id: &Text, mut invited: Vec<Proc>, terms: Vec<Info>) {
        invited.retain(|proc| proc != self.me());
        let everyone = invited.iter().chain([self.me()]).cloned().collect::<Vec<_>>();
        let more = vec![Info::new(key::GROUP_MEMBERSHIP, everyone.clone()), Info::new(TERMS, terms.clone())];
        self.client.groups.unanswered.remove(id);
        self.set_role(
            id,
            Role::Leads(Lead { terms, awaited: invited.iter().cloned().collect(), ..Lead::default() }),
        );
        if code == PMIX_GROUP_LEADER_SELECTED {
            self.tell_all(code, id, everyone, more);
        } else if !invited.is_empty() {
            self.tell_or_fail(id, group::event(code, self.me(), id, invited, more));
        }
        self.proceed_if_answered(id);
    }

    pub fn accept_invitation(
        &mut self,
        id: Text,
        leader: Option<Proc>,
        mut info: Vec<Info>,
        done: Done<Answer>,
    ) {
        if leader.as_ref() == Some(self.me()) {
            return self.complete(done, Err(Status::BAD_PARAM));
        }
        if self.is_alone() && !self.is_server() {
            return self.complete(done, Err(Status::UNREACH));
        }
        let post = Post::take(self.me(), &mut info);
        if self.open_invitation(&id, Role::Orphaned, post, &info, done) {
            self.follow(&id, leader);
        }
    }

    fn follow(&mut self, id: &Text, leader: Option<Proc>) {
        self.set_role(id, Role::Follows(leader.clone()));
        let more = vec![Info::new(TAKES_PART, true)];
        self.tell_or_fail(
            id,
            group::event(PMIX_GROUP_INVITE_ACCEPTED, self.me(), id, Vec::from_iter(leader), more),
        );
    }

    pub fn decline_invitation(&mut self, id: &Text, leader: Option<Proc>, done: Done<Answer>) {
        let event =
            group::event(PMIX_GROUP_INVITE_DECLINED, self.me(), id, Vec::from_iter(leader), Vec::new());
        self.tell_others(event, |engine, result| engine.complete(done, result.map(|()| Answer::default())));
    }

    fn tell_or_fail(&mut self, id: &Text, event: Arc<Event>) {
        let id = id.clone();
        self.tell_others(event, move |engine, result| {
            if let Err(status) = result {
                engine.fail_invitation(&id, status);
            }
        });
    }

    fn role(&mut self, id: &Text) -> Option<&mut Role> {
        self.client.groups.invitations.get_mut(id).map(|invitation| &mut invitation.role)
    }

    fn set_role(&mut self, id: &Text, role: Role) {
        if let Some(held) = self.role(id) {
            *held = role;
        }
    }

    fn close_invitation(&mut self, id: &Text) -> Option<Invitation> {
        let invitation = self.client.groups.invitations.remove(id)?;
        self.cancel(invitation.timer);
        if let Role::Leads(lead) = &invitation.role
            && !lead.awaited.is_empty()
        {
            self.client.groups.unanswered.insert(id.clone(), lead.awaited.clone());
        }
        Some(invitation)
    }

    /// A leader calls the whole group off; anyone else only withdraws.
    fn fail_invitation(&mut self, id: &Text, status: Status) {
        let Some(Invitation { role, done, .. }) = self.close_invitation(id) else { return };
        self.complete(done, Err(status));
        let (code, to) = match role {
            Role::Leads(lead) => (
                PMIX_GROUP_CONSTRUCT_ABORT,
                lead.awaited.into_iter().chain(lead.accepted).chain([self.me().clone()]).collect(),
            ),
            Role::Follows(leader) if status == Status::TIMEOUT => {
                (PMIX_GROUP_INVITE_DECLINED, Vec::from_iter(leader))
            }
            _ => return,
        };
        self.tell_others(group::event(code, self.me(), id, to, Vec::new()), |_, _| {});
    }

    /// No answer can come any more.
    pub(in crate::engine) fn fail_invitations(&mut self, status: Status) {
        let ids: Vec<_> = self.client.groups.invitations.keys().cloned().collect();
        for id in &ids {
            self.fail_invitation(id, status);
        }
    }

    fn invitation_expired(&mut self, id: &Text) {
        match self.role(id) {
            Some(Role::Leads(lead)) if lead.has_term(key::GROUP_OPTIONAL) => self.call_members(id),
            _ => self.fail_invitation(id, Status::TIMEOUT),
        }
    }

    fn proceed_if_answered(&mut self, id: &Text) {
        if matches!(self.role(id), Some(Role::Leads(lead)) if lead.awaited.is_empty() && lead.undecided == 0)
        {
            self.call_members(id);
        }
    }

    /// The leader forms the group with those who have accepted.
    fn call_members(&mut self, id: &Text) {
        let Some(Invitation { role: Role::Leads(lead), post, done, .. }) = self.close_invitation(id) else {
            return;
        };
        let partial = (lead.partial || !lead.awaited.is_empty()).then_some(Status::PARTIAL_SUCCESS);
        let mut members: Vec<_> = lead.accepted.iter().chain([self.me()]).cloned().collect();
        members.sort_unstable();
        let (group, everyone) = (id.clone(), members.clone());
        let finish = move |engine: &mut Self, outcome: Result<Answer>| {
            if let Ok(answer) = &outcome {
                let results = answer.infos.iter().filter(|info| !info.is(key::GROUP_ID)).cloned().collect();
                engine.tell_all(PMIX_GROUP_CONSTRUCT_COMPLETE, &group, everyone, results);
            }
            engine.complete(
                done,
                outcome.map(|answer| Answer { partial: answer.partial.or(partial), ..answer }),
            );
        };
        if !lead.accepted.is_disjoint(&lead.stock) {
            let results = self.enter_group(id, members, None);
            return finish(self, Ok(results));
        }
        let more =
            vec![Info::new(key::GROUP_MEMBERSHIP, members.clone()), Info::new(TERMS, lead.terms.clone())];
        self.tell_others(
            group::event(PMIX_GROUP_MEMBERSHIP_UPDATE, self.me(), id, members.clone(), more),
            |_, _| {},
        );
        let own = post.as_ref().map(Post::to_info).into_iter().chain([Info::new(key::GROUP_LEADER, true)]);
        self.construct(id.clone(), members, lead.terms.into_iter().chain(own).collect(), finish);
    }

    pub(super) fn watch_invitations(&mut self, event: &Arc<Event>, handled: bool) {
        if event.code.0 == PMIX_EVENT_PROC_TERMINATED {
            return affected(event).for_each(|proc| self.host_reports_end(proc));
        }
        // Stock's answers do not name the group.
        let awaits_source = |(id, invitation): (&Text, &Invitation)| {
            matches!(&invitation.role, Role::Leads(lead) if lead.awaited.contains(&event.source))
                .then(|| id.clone())
        };
        let id = group::id_of(event)
            .cloned()
            .or_else(|| self.client.groups.invitations.iter().find_map(awaits_source));
        let Some(id) = id else { return };
        match self.role(&id) {
            Some(Role::Leads(_)) => self.watch_as_leader(id, event, handled),
            Some(_) => self.watch_as_invitee(id, event, handled),
            None if event.code.0 == PMIX_GROUP_INVITE_ACCEPTED => self.refuse_latecomer(&id, &event.source),
            None => {}
        }
    }

    /// A stock server says nothing of a death, but its host may.
    fn host_reports_end(&mut self, proc: &Proc) {
        let invitations = self.client.groups.invitations.iter();
        let consequences: Vec<_> = invitations
            .filter_map(|(id, invitation)| match &invitation.role {
                Role::Leads(lead) if lead.involves(proc) => Some((PMIX_GROUP_INVITE_FAILED, id)),
                Role::Follows(Some(leader)) if leader == proc => Some((PMIX_GROUP_LEADER_FAILED, id)),
                _ => None,
            })
            .map(|(code, id)| group::event(code, proc, id, vec![self.me().clone()], Vec::new()))
            .collect();
        for event in consequences {
            self.raise(event.code, proc.clone(), event.info.clone());
        }
    }

    /// Answers an acceptance that comes after the invitation has ended.
    fn refuse_latecomer(&mut self, id: &Text, late: &Proc) {
        if self.client.groups.unanswered.get_mut(id).is_some_and(|procs| procs.remove(late)) {
            let event =
                group::event(PMIX_GROUP_CONSTRUCT_ABORT, self.me(), id, vec![late.clone()], Vec::new());
            self.tell_others(event, |_, _| {});
        }
    }

    fn watch_as_leader(&mut self, id: Text, event: &Arc<Event>, handled: bool) {
        let (source, me) = (&event.source, self.me().clone());
        let Some(Role::Leads(lead)) = self.role(&id) else { return };
        if event.code.0 == PMIX_GROUP_CONSTRUCT_ABORT && (*source == me || lead.involves(source)) {
            return self.fail_invitation(&id, event.code);
        }
        if !lead.involves(source) {
            return;
        }
        let tolerant = [key::GROUP_OPTIONAL, key::GROUP_FT_COLLECTIVE, key::GROUP_NOTIFY_TERMINATION];
        let fatal =
            event.code.0 == PMIX_GROUP_INVITE_FAILED && !tolerant.iter().any(|key| lead.has_term(key));
        match event.code.0 {
            PMIX_GROUP_INVITE_ACCEPTED => {
                lead.accepted.insert(source.clone());
                lead.stock.extend(event.info.find(TAKES_PART).is_none().then(|| source.clone()));
            }
            PMIX_GROUP_INVITE_DECLINED | PMIX_GROUP_INVITE_FAILED => {
                lead.accepted.remove(source);
                lead.partial = true;
            }
            // Of two that take over from a failed leader, the lower stays.
            PMIX_GROUP_LEADER_SELECTED if *source < me => return self.follow(&id, Some(source.clone())),
            _ => return,
        }
        lead.awaited.remove(source);
        lead.undecided += 1;
        self.await_verdict(event, handled, move |engine, verdict| {
            let Some(Role::Leads(lead)) = engine.role(&id) else { return };
            lead.undecided = lead.undecided.saturating_sub(1);
            match (verdict.abort, fatal) {
                (true, _) => engine.fail_invitation(&id, Status(PMIX_GROUP_CONSTRUCT_ABORT)),
                (_, true) => engine.fail_invitation(&id, Status::LOST_CONNECTION),
                _ => engine.proceed_if_answered(&id),
            }
        });
    }

    fn watch_as_invitee(&mut self, id: Text, event: &Arc<Event>, handled: bool) {
        let source = &event.source;
        let (from_leader, may_take_over) = match self.role(&id) {
            Some(Role::Follows(Some(leader))) => {
                (leader == source, *source < *leader && leader.nspace == source.nspace)
            }
            Some(Role::Follows(None)) => (true, false),
            _ => (false, true),
        };
        let terms = event.info.find(TERMS).and_then(Value::as_infos);
        match (event.code.0, terms) {
            // The acceptance may have gone out before the invitation.
            (PMIX_GROUP_INVITED, Some(_)) if from_leader => self.follow(&id, Some(source.clone())),
            (PMIX_GROUP_LEADER_SELECTED, Some(_)) if may_take_over => self.follow(&id, Some(source.clone())),
            (PMIX_GROUP_CONSTRUCT_ABORT, _) if from_leader || may_take_over => {
                self.fail_invitation(&id, event.code)
            }
            (PMIX_GROUP_MEMBERSHIP_UPDATE, Some(terms)) if from_leader => {
                let Some(Invitation { post, done, .. }) = self.close_invitation(&id) else { return };
                let info = terms.iter().cloned().chain(post.as_ref().map(Post::to_info)).collect();
                let members = group::procs_of(event, key::GROUP_MEMBERSHIP).to_vec();
                self.construct(id, members, info, |engine, outcome| engine.complete(done, outcome));
            }
            (PMIX_GROUP_CONSTRUCT_COMPLETE, _) if from_leader => {
                let Some(Invitation { done, .. }) = self.close_invitation(&id) else { return };
                // Stock names the members only as the event's range.
                let mut members = group::procs_of(event, key::EVENT_CUSTOM_RANGE).to_vec();
                members.extend((!source.is_among(&members)).then(|| source.clone()));
                members.sort_unstable();
                let results =
                    self.enter_group(&id, members, event.info.integer(key::GROUP_CONTEXT_ID).ok().flatten());
                self.complete(done, Ok(results));
            }
            // With no handler for that, this process has no way to go on with another leader.
            (PMIX_GROUP_LEADER_FAILED, _) if from_leader && !handled => self.fail_invitation(&id, event.code),
            (PMIX_GROUP_LEADER_FAILED, terms) if from_leader => {
                self.set_role(&id, Role::Orphaned);
                let accepted = group::procs_of(event, key::GROUP_MEMBERSHIP).to_vec();
                let terms = terms.map(<[Info]>::to_vec);
                self.await_verdict(event, true, move |engine, verdict| {
                    engine.replace_leader(id, verdict, accepted, terms)
                });
            }
            _ => {}
        }
    }

    /// `terms` are there only if the server knew the invitation, and so who had `accepted` it.
    fn replace_leader(&mut self, id: Text, verdict: Verdict, accepted: Vec<Proc>, terms: Option<Vec<Info>>) {
        let is_orphaned = matches!(self.role(&id), Some(Role::Orphaned));
        match terms {
            _ if verdict.abort => {
                let to = accepted.into_iter().chain([self.me().clone()]).collect();
                self.fail_invitation(&id, Status(PMIX_GROUP_CONSTRUCT_ABORT));
                self.tell_all(PMIX_GROUP_CONSTRUCT_ABORT, &id, to, Vec::new());
            }
            _ if !is_orphaned => {}
            Some(terms) if verdict.leads => self.lead(PMIX_GROUP_LEADER_SELECTED, &id, accepted, terms),
            _ => {
                self.after(limits::VERDICT_TIME, move |engine| {
                    if matches!(engine.role(&id), Some(Role::Orphaned)) {
                        engine.raise_for_group(
                            PMIX_GROUP_LEADER_SELECTED,
                            &id,
                            Info::new(key::GROUP_LEADER, false),
                        );
                        engine.fail_invitation(&id, Status(PMIX_GROUP_LEADER_FAILED));
                    }
                });
            }
        }
    }
}
