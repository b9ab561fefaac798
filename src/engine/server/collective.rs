//! Gathering the local participants of a fence, a connect or a group operation.
//!
//! A *round* is one such operation. It is complete when every local participant has arrived. If one
//! is gone before it arrives, the round fails at once, and then stays until the living have all been
//! told, so that they keep in step.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Call;
use crate::abi::PMIX_RANK_WILDCARD;
use crate::engine::{Engine, Timer};
use crate::types::{Directives, Info, Map, Proc, Result, Set, Status, Text, key};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Fence,
    Connect,
    Disconnect,
    GroupConstruct(Text),
    GroupDestruct(Text),
}

/// What makes two calls part of the same series of rounds.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub kind: Kind,
    /// Sorted, without repeats, and without ranks that a wildcard covers.
    pub procs: Vec<Proc>,
}

impl Signature {
    pub fn includes(&self, proc: &Proc) -> bool {
        let has = |rank| {
            self.procs
                .binary_search_by(|other| (&other.nspace, other.rank).cmp(&(&proc.nspace, rank)))
                .is_ok()
        };
        has(PMIX_RANK_WILDCARD) || has(proc.rank)
    }

    /// The participants, job by job.
    pub fn jobs(&self) -> impl Iterator<Item = &[Proc]> {
        self.procs.chunk_by(|a, b| a.nspace == b.nspace)
    }
}

/// Who of the participants is on this node.
#[derive(Default)]
struct Census {
    /// `None` while the host has yet to register ranks that may be participants.
    local: Option<usize>,
    all_local: bool,
    gone: Vec<Proc>,
}

pub struct Round {
    pub signature: Arc<Signature>,
    pub calls: Vec<Call>,
    pub arrived: Set<Proc>,
    /// The first value that any participant gave for each directive.
    pub info: Vec<Info>,
    pub failure: Option<Status>,
    pub started: Instant,
    /// When the most impatient participant's `PMIX_TIMEOUT` runs out.
    deadline: Option<(Instant, Timer)>,
    census: Census,
    /// A round that has failed outlasts its calls.
    charges: Vec<super::quota::Charge>,
    pub id: u64,
    pub group: super::groups::Gathering,
}

impl Round {
    pub fn is_all_local(&self) -> bool {
        self.census.all_local
    }

    pub fn is_one_user(&self) -> bool {
        self.calls.windows(2).all(|pair| pair[0].caller.uid == pair[1].caller.uid)
    }

    /// The local participants that are gone, whether they had arrived or not.
    pub fn gone(&self) -> &[Proc] {
        &self.census.gone
    }

    fn missing(&self) -> usize {
        self.gone().iter().filter(|proc| !self.arrived.contains(proc)).count()
    }

    /// Whether every local participant has arrived.
    pub fn is_complete(&self) -> bool {
        self.census.local.is_some_and(|local| self.arrived.len() >= local)
    }

    /// Whether every local participant has arrived or is gone.
    pub fn is_gathered(&self) -> bool {
        self.census.local.is_some_and(|local| self.arrived.len() + self.missing() >= local)
    }

    pub fn time_left(&self, now: Instant) -> Option<Duration> {
        self.deadline.map(|(deadline, _)| deadline.saturating_duration_since(now))
    }

    /// The directives for the upcall, with the two that stock adds.
    pub fn info_for_host(&self) -> Vec<Info> {
        let given = self.info.iter();
        let status = self.failure.unwrap_or(Status::SUCCESS);
        given
            .cloned()
            .chain([Info::new(key::SORTED_PROC_ARRAY, true), Info::new(key::LOCAL_COLLECTIVE_STATUS, status)])
            .collect()
    }
}

#[derive(Default)]
pub(super) struct Collectives {
    /// Oldest first. A caller joins the first that it is not in yet.
    gathering: Map<Arc<Signature>, VecDeque<Round>>,
    started: u64,
}

impl Collectives {
    pub fn round_mut(&mut self, id: u64) -> Option<&mut Round> {
        self.gathering.values_mut().flatten().find(|round| round.id == id)
    }
}

impl Engine {
    pub(super) fn arrive(&mut self, call: Call, kind: Kind, procs: Vec<Proc>, info: Vec<Info>) {
        self.arrive_with(call, kind, procs, info, |_| {});
    }

    /// `note` adds to the round what holds for this caller alone.
    pub(super) fn arrive_with(
        &mut self,
        call: Call,
        kind: Kind,
        procs: Vec<Proc>,
        info: Vec<Info>,
        note: impl FnOnce(&mut Round),
    ) {
        let (signature, limit) =
            match self.signature(&call, kind, procs).and_then(|signature| Ok((signature, info.timeout()?))) {
                Ok(checked) => checked,
                Err(status) => return self.respond(call, Err(status)),
            };
        let (signature, mut rounds) = self
            .server
            .collectives
            .gathering
            .remove_entry(&signature)
            .unwrap_or_else(|| (Arc::new(signature), VecDeque::new()));
        let proc = call.caller.proc.clone();
        // A caller is in a prefix of the rounds, since it joins them in order.
        let index = rounds.partition_point(|round| round.arrived.contains(&proc));
        if index == rounds.len() {
            rounds.push_back(self.new_round(&signature));
        }
        let round = &mut rounds[index];
        round.arrived.insert(proc);
        round.calls.push(call);
        merge_directives(&mut round.info, info);
        note(round);
        if let Some(limit) =
            limit.filter(|&limit| round.deadline.is_none_or(|(deadline, _)| self.now + limit < deadline))
        {
            let (signature, id) = (signature.clone(), round.id);
            let timer = self.after(limit, move |engine| engine.time_out(&signature, id));
            self.cancel(round.deadline.replace((self.now + limit, timer)).map(|(_, earlier)| earlier));
        }
        if self.review(round)
            && let Some(round) = rounds.remove(index)
        {
            self.gathered(round);
        }
        if !rounds.is_empty() {
            self.server.collectives.gathering.insert(signature, rounds);
        }
    }

    fn signature(&self, call: &Call, kind: Kind, procs: Vec<Proc>) -> Result<Signature> {
        let mut procs = self.without_groups_of(&call.caller.proc, procs);
        if procs.is_empty() {
            procs.push(Proc::wildcard(call.caller.proc.nspace.clone()));
        }
        let exists = |proc: &Proc| {
            let size = || self.store.size_of(&proc.nspace);
            !proc.nspace.is_empty()
                && (proc.is_wildcard() || proc.is_single() && size().is_none_or(|size| proc.rank < size))
        };
        if !procs.iter().all(exists) {
            return Err(Status::BAD_PARAM);
        }
        // Descending, so that a wildcard comes before the ranks that it covers.
        procs.sort_unstable_by(|a, b| b.cmp(a));
        procs.dedup_by(|later, earlier| later.overlaps(earlier));
        procs.reverse();
        let signature = Signature { kind, procs };
        if signature.includes(&call.caller.proc) { Ok(signature) } else { Err(Status::BAD_PARAM) }
    }

    fn new_round(&mut self, signature: &Arc<Signature>) -> Round {
        self.server.collectives.started += 1;
        self.server.stalls.began(self.now);
        Round {
            signature: signature.clone(),
            calls: Vec::new(),
            arrived: Set::default(),
            info: Vec::new(),
            failure: None,
            started: self.now,
            deadline: None,
            census: self.census(signature),
            charges: Vec::new(),
            id: self.server.collectives.started,
            group: Default::default(),
        }
    }

    fn census(&self, signature: &Signature) -> Census {
        let mut census = Census { local: Some(0), all_local: true, gone: Vec::new() };
        for procs in signature.jobs() {
            let nspace = &procs[0].nspace;
            let image = self.store.job(nspace).map(|job| &job.image);
            // A host need not register a job that has no ranks here.
            let Some(namespace) = self.server.namespaces.get(nspace) else {
                // The host itself may take part.
                let own = usize::from(*nspace == self.me().nspace && signature.includes(self.me()));
                census.local = census.local.map(|local| local + own);
                census.all_local &= own == procs.len() && !procs[0].is_wildcard();
                continue;
            };
            let local = if let Some(tools) = namespace.lone_tools().filter(|_| procs[0].is_wildcard()) {
                Some(tools)
            } else if procs[0].is_wildcard() {
                census.all_local &= image
                    .and_then(|image| image.size())
                    .is_some_and(|size| namespace.local_count >= Some(size as usize));
                namespace.local_count
            } else {
                let local = procs.iter().map(|proc| self.is_local_rank(proc).map(usize::from)).sum();
                census.all_local &= local == Some(procs.len());
                local
            };
            census.local = census.local.zip(local).map(|(so_far, more)| so_far + more);
            if namespace.gone > 0 {
                let gone = namespace.members.iter().filter(|(_, member)| member.presence.is_gone());
                census.gone.extend(
                    gone.map(|(&rank, _)| Proc::new(nspace.clone(), rank))
                        .filter(|proc| signature.includes(proc)),
                );
            }
        }
        census.gone.extend(self.former_members(signature));
        census
    }

    /// `None` if that cannot be told until the host has registered more.
    pub(super) fn is_local_rank(&self, proc: &Proc) -> Option<bool> {
        let Some(namespace) = self.server.namespaces.get(&proc.nspace) else { return Some(false) };
        if namespace.members.contains_key(&proc.rank) || proc == self.me() {
            return Some(true);
        }
        if namespace.members.len() >= namespace.local_count? {
            return Some(false);
        }
        let image = &self.store.job(&proc.nspace)?.image;
        Some(image.node_of(proc.rank)? == image.this_node()?)
    }

    /// Fails the round if someone is gone who had not arrived, and says whether it is over.
    fn review(&mut self, round: &mut Round) -> bool {
        if matches!(round.signature.kind, Kind::GroupConstruct(_) | Kind::GroupDestruct(_)) {
            self.review_group(round);
        } else if round.missing() > 0 {
            round.failure = Some(Status::LOST_CONNECTION);
        }
        if let Some(status) = round.failure {
            round.charges.extend(round.calls.iter().filter_map(|call| call.charge.clone()));
            self.fail_calls(std::mem::take(&mut round.calls), status);
        }
        round.is_gathered()
    }

    pub(super) fn fail_calls(&mut self, calls: Vec<Call>, status: Status) {
        for call in calls {
            self.respond(call, Err(status));
        }
    }

    /// Everyone here has arrived or is gone. A round that has failed still goes to the host, so that
    /// the other nodes hear of it.
    fn gathered(&mut self, round: Round) {
        self.cancel(round.deadline.map(|(_, timer)| timer));
        match round.signature.kind.clone() {
            Kind::GroupConstruct(id) => self.construct_gathered(id, round),
            Kind::GroupDestruct(id) => self.destruct_gathered(id, round),
            _ if round.failure.is_some() && round.is_all_local() => {}
            Kind::Fence => self.fence_gathered(round),
            Kind::Connect | Kind::Disconnect => self.connect_gathered(round),
        }
    }

    /// The round is withdrawn altogether, since those who were late may never come.
    fn time_out(&mut self, signature: &Arc<Signature>, id: u64) {
        self.withdraw(signature, Status::TIMEOUT, |round| round.id == id);
    }

    fn withdraw(&mut self, signature: &Arc<Signature>, status: Status, which: impl Fn(&Round) -> bool) {
        let Some(rounds) = self.server.collectives.gathering.remove(signature) else { return };
        let can_shrink = status == Status::TIMEOUT && matches!(signature.kind, Kind::GroupConstruct(_));
        let (withdrawn, kept): (VecDeque<_>, VecDeque<_>) = rounds.into_iter().partition(which);
        if !kept.is_empty() {
            self.server.collectives.gathering.insert(signature.clone(), kept);
        }
        for round in withdrawn {
            if can_shrink && round.info.flag(key::GROUP_OPTIONAL) == Ok(true) {
                self.gathered(round);
                continue;
            }
            self.cancel(round.deadline.map(|(_, timer)| timer));
            self.fail_calls(round.calls, status);
        }
    }

    fn signatures_with(&self, nspace: &Text) -> Vec<Arc<Signature>> {
        let involves = |signature: &&Arc<Signature>| {
            signature.procs.binary_search_by(|proc| proc.nspace.cmp(nspace)).is_ok()
        };
        self.server.collectives.gathering.keys().filter(involves).cloned().collect()
    }

    /// The job's local ranks have changed: one has been registered, is gone or is back.
    pub(super) fn recount_collectives(&mut self, nspace: &Text) {
        for signature in self.signatures_with(nspace) {
            let mut open = VecDeque::new();
            for mut round in self.server.collectives.gathering.remove(&signature).unwrap_or_default() {
                round.census = self.census(&signature);
                if round.failure.is_some() && round.census.gone.is_empty() {
                    // The rank has been restarted, and knows nothing of this round.
                    self.cancel(round.deadline.map(|(_, timer)| timer));
                } else if self.review(&mut round) {
                    self.gathered(round);
                } else {
                    open.push_back(round);
                }
            }
            if !open.is_empty() {
                self.server.collectives.gathering.insert(signature, open);
            }
        }
    }

    pub(super) fn abandon_collectives(&mut self, nspace: &Text) {
        for signature in self.signatures_with(nspace) {
            self.withdraw(&signature, Status::LOST_CONNECTION, |_| true);
        }
    }

    pub(super) fn has_rounds(&self) -> bool {
        !self.server.collectives.gathering.is_empty()
    }

    /// The rounds that are still gathering.
    pub(super) fn rounds(&self) -> impl Iterator<Item = &Round> {
        self.server.collectives.gathering.values().flatten()
    }
}

/// Data is collected if anyone asks for it. What only the server may tell the host is left out.
fn merge_directives(merged: &mut Vec<Info>, given: Vec<Info>) {
    if given.is_empty() {
        return;
    }
    let mut seen: Set<Text> = merged.iter().map(|info| info.key.clone()).collect();
    for info in given {
        // Slurm takes the mere presence of the key to mean "collect".
        let declined = info.is(key::COLLECT_DATA) && info.value.as_flag() != Some(true);
        let reserved = matches!(&*info.key, key::SORTED_PROC_ARRAY | key::LOCAL_COLLECTIVE_STATUS)
            || super::host::states_ids(&info);
        if !declined && !reserved && seen.insert(info.key.clone()) {
            merged.push(info);
        }
    }
}
