//! Telling the callers of a construct about deaths, and hearing whether they want to go on.

use super::construct::Finishing;
use super::has;
use crate::abi::*;
use crate::engine::server::Call;
use crate::engine::server::collective::{Kind, Round};
use crate::engine::{Engine, Timer, Upcall};
use crate::types::{Info, Map, Proc, Result, Set, Status, key, limits};
use crate::wire::group::{self, BALLOT};
use crate::wire::{Answer, fence_blob};

const ABORT: Status = Status(PMIX_GROUP_CONSTRUCT_ABORT);

#[derive(Default)]
pub(super) struct Ballot {
    /// The callers whose library says what their handlers have decided.
    pub voters: Set<Proc>,
    pub volunteers: Vec<Proc>,
    /// For each dead process, the callers who have been told.
    told: Map<Proc, Set<Proc>>,
    /// How many votes each caller has yet to give.
    owed: Map<Proc, usize>,
    aborted: bool,
    /// Set once the construct waits for nothing but votes.
    deadline: Option<Timer>,
}

impl Engine {
    pub(super) fn report_local_deaths(&mut self, round: &mut Round) {
        if round.gone().is_empty() || has(&round.info, key::GROUP_OPTIONAL) {
            return;
        }
        let (dead_leaders, leaders): (Vec<_>, Vec<_>) =
            round.group.leaders.iter().cloned().partition(|proc| round.gone().contains(proc));
        self.report_deaths(round, PMIX_GROUP_LEADER_FAILED, &dead_leaders, &[]);
        // One who has yet to arrive may be a leader, and then the others are not to be told.
        let is_settled = !leaders.is_empty() || round.is_all_local() && round.is_gathered();
        if has(&round.info, key::GROUP_NOTIFY_TERMINATION) && is_settled {
            let absent: Vec<_> =
                round.gone().iter().filter(|proc| !round.arrived.contains(proc)).cloned().collect();
            self.report_deaths(round, PMIX_GROUP_MEMBER_FAILED, &absent, &leaders);
        }
    }

    /// Tells the callers that are `leaders`, or all if there are none, what they have not heard yet.
    fn report_deaths(&mut self, round: &mut Round, code: pmix_status_t, dead: &[Proc], leaders: &[Proc]) {
        let Kind::GroupConstruct(id) = &round.signature.kind else { return };
        let ballot = &mut round.group.ballot;
        for proc in dead {
            let told = ballot.told.entry(proc.clone()).or_default();
            let is_living =
                |caller: &&Proc| self.server.member(caller).is_none_or(|member| !member.links.is_empty());
            let deciders = round
                .arrived
                .iter()
                .filter(is_living)
                .filter(|caller| leaders.is_empty() || leaders.contains(caller));
            let to: Vec<_> = deciders.filter(|caller| told.insert((*caller).clone())).cloned().collect();
            for voter in to.iter().filter(|caller| ballot.voters.contains(caller)) {
                *ballot.owed.entry(voter.clone()).or_default() += 1;
            }
            if !to.is_empty() {
                self.announce_here(group::event(code, proc, id, to, vec![Info::new(BALLOT, round.id)]));
            }
        }
    }

    /// Every node has reported. If someone has died, the handlers decide whether the group forms.
    pub(super) fn consult_members(&mut self, mut finishing: Finishing) {
        let Finishing { round, shares, .. } = &mut finishing;
        let notify = shares.iter().any(|share| share.notify);
        let absent: Vec<_> =
            shares.iter().flat_map(|share| &share.absent).filter(|_| notify).cloned().collect();
        let dead_leaders: Vec<_> = shares.iter().flat_map(|share| &share.dead_leaders).cloned().collect();
        if absent.is_empty() && dead_leaders.is_empty() || has(&round.info, key::GROUP_OPTIONAL) {
            return self.finish_construct(finishing);
        }
        let leaders =
            shares.iter().flat_map(|share| &share.leaders).filter(|proc| !dead_leaders.contains(proc));
        let leaders: Vec<_> = leaders.cloned().collect();
        self.report_deaths(round, PMIX_GROUP_LEADER_FAILED, &dead_leaders, &[]);
        self.report_deaths(round, PMIX_GROUP_MEMBER_FAILED, &absent, &leaders);
        let number = round.id;
        let patience =
            if round.group.ballot.owed.is_empty() { Default::default() } else { 2 * limits::VERDICT_TIME };
        round.group.ballot.deadline = Some(self.after(patience, move |engine| engine.close_ballot(number)));
        self.server.groups.finishing.insert(number, finishing);
    }

    pub(in crate::engine::server) fn serve_group_vote(
        &mut self,
        call: Call,
        number: u64,
        abort: bool,
        leads: bool,
    ) {
        let voter = call.caller.proc.clone();
        self.respond(call, Ok(Answer::default()));
        let finishing = self.server.groups.finishing.get_mut(&number).map(|finishing| &mut finishing.round);
        let Some(round) = finishing.or_else(|| self.server.collectives.round_mut(number)) else { return };
        let ballot = &mut round.group.ballot;
        let Some(owed) = ballot.owed.remove(&voter) else { return };
        ballot.owed.extend((owed > 1).then(|| (voter.clone(), owed - 1)));
        ballot.volunteers.extend(leads.then(|| voter.clone()));
        ballot.aborted |= abort;
        if ballot.deadline.is_some() && (ballot.owed.is_empty() || abort) {
            self.close_ballot(number);
        } else if abort {
            round.failure = Some(ABORT);
            self.recount_collectives(&voter.nspace);
        }
    }

    /// An abort on one node holds for all, so they compare their ballots in a fence.
    fn close_ballot(&mut self, number: u64) {
        let Some(finishing) = self.server.groups.finishing.remove(&number) else { return };
        let ballot = &finishing.round.group.ballot;
        self.cancel(ballot.deadline);
        let own = if ballot.aborted { Err(ABORT) } else { Ok(()) };
        if finishing.shares.len() == 1 {
            return self.act_on_ballot(finishing, own);
        }
        let data = own.err().and_then(|status| fence_blob::encode_failure(status).ok()).unwrap_or_default();
        let (procs, info) = (self.procs_for_host(&finishing.round), vec![Info::new(key::COLLECT_DATA, true)]);
        self.upcall(Upcall::Fence { procs, info, data }, move |engine, outcome| {
            let all = outcome.and_then(|answer| fence_blob::decode(answer.data).map(drop));
            engine.act_on_ballot(finishing, own.and(all));
        });
    }

    fn act_on_ballot(&mut self, finishing: Finishing, result: Result<()>) {
        let Finishing { id, round, shares, formed } = &finishing;
        let callers = || round.arrived.iter().cloned().collect();
        if let Err(status) = result {
            self.announce_here(group::event(
                PMIX_GROUP_CONSTRUCT_ABORT,
                self.me(),
                id,
                callers(),
                Vec::new(),
            ));
            self.tell_host_of_end(id, self.store.canonical(formed.members.clone()), shares.len() == 1, None);
            return self.fail_calls(finishing.round.calls, status);
        }
        let volunteers = &round.group.ballot.volunteers;
        let selected = |to| {
            let more = vec![
                Info::new(key::EVENT_AFFECTED_PROCS, volunteers.clone()),
                Info::new(key::GROUP_LEADER, !volunteers.is_empty()),
            ];
            group::event(PMIX_GROUP_LEADER_SELECTED, self.me(), id, to, more)
        };
        if !volunteers.is_empty() {
            self.announce_everywhere(selected(formed.members.clone()));
        } else if shares.len() == 1 && !shares[0].dead_leaders.is_empty() {
            self.announce_here(selected(callers()));
        }
        self.finish_construct(finishing);
    }
}
