//! Says what the pending collectives are waiting for: when asked, and in the log after a long wait.
//!
//! No collective has a timer of its own. One time is kept at which to look at all that are pending,
//! and it counts only while there are any.

use std::time::{Duration, Instant};

use super::collective::{Kind, Round};
use crate::abi::PMIX_GROUP_DESTRUCT;
use crate::engine::query::Asking;
use crate::engine::{Engine, Ticket, Upcall};
use crate::types::{Map, Proc, Settings, Text, Value};
use crate::wire::Request;

const DELAY_SETTING: &str = "ferropmix_stall_warning";
/// Well within the five minutes after which Slurm gives a collective up.
const DEFAULT_DELAY: Duration = Duration::from_secs(120);
/// The processes that one line names, and the lines that are logged at one time.
const SHOWN: usize = 16;

#[derive(Default)]
pub(super) struct Stalls {
    /// `None` if nothing is to be logged.
    delay: Option<Duration>,
    due: Option<Instant>,
    /// Waits that began before this have been logged.
    reported_until: Option<Instant>,
    at_host: Map<Ticket, AtHost>,
}

struct AtHost {
    kind: Kind,
    procs: Vec<Proc>,
    since: Instant,
}

impl Stalls {
    pub fn new(settings: &Settings) -> Self {
        let seconds =
            |text: &str| Duration::try_from_secs_f32(text.parse().ok().filter(|&it| it < 1e9)?).ok();
        let delay = settings.parsed(DELAY_SETTING, "a number of seconds", seconds).unwrap_or(DEFAULT_DELAY);
        Self { delay: Some(delay).filter(|delay| !delay.is_zero()), ..Self::default() }
    }

    #[inline]
    pub fn began(&mut self, now: Instant) {
        if self.due.is_none() {
            self.due = self.delay.map(|delay| now + delay);
        }
    }

    pub fn upcall_made(&mut self, ticket: Ticket, upcall: &Upcall, now: Instant) {
        let (kind, procs) = match upcall {
            Upcall::Fence { procs, .. } => (Kind::Fence, procs),
            Upcall::Relay { request: Request::Connect { procs, .. }, .. } => (Kind::Connect, procs),
            Upcall::Relay { request: Request::Disconnect { procs, .. }, .. } => (Kind::Disconnect, procs),
            Upcall::Group { operation: PMIX_GROUP_DESTRUCT, id, procs, .. } => {
                (Kind::GroupDestruct(id.clone()), procs)
            }
            Upcall::Group { id, procs, .. } => (Kind::GroupConstruct(id.clone()), procs),
            _ => return,
        };
        self.at_host.insert(ticket, AtHost { kind, procs: procs.clone(), since: now });
        self.began(now);
    }

    pub fn upcall_ended(&mut self, ticket: Ticket) {
        if !self.at_host.is_empty() {
            self.at_host.remove(&ticket);
        }
    }
}

enum Wait<'a> {
    Ranks(&'a Round),
    Host(&'a AtHost),
}

impl Wait<'_> {
    fn since(&self) -> Instant {
        match self {
            Self::Ranks(round) => round.started,
            Self::Host(upcall) => upcall.since,
        }
    }

    fn procs(&self) -> &[Proc] {
        match self {
            Self::Ranks(round) => &round.signature.procs,
            Self::Host(upcall) => &upcall.procs,
        }
    }
}

fn name(kind: &Kind) -> String {
    match kind {
        Kind::Fence => "fence".into(),
        Kind::Connect => "connect".into(),
        Kind::Disconnect => "disconnect".into(),
        Kind::GroupConstruct(id) => format!("construction of group {id:?}"),
        Kind::GroupDestruct(id) => format!("destruction of group {id:?}"),
    }
}

fn listed(mut procs: impl Iterator<Item = Proc>) -> String {
    let mut names: Vec<_> = procs.by_ref().take(SHOWN).map(|proc| proc.to_string()).collect();
    names.extend(Some(procs.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")));
    names.join(" ")
}

impl Engine {
    /// When [`Self::report_stalls`] next has something to look at.
    #[inline]
    pub(in crate::engine) fn stall_deadline(&self) -> Option<Instant> {
        let stalls = &self.server.stalls;
        stalls.due.filter(|_| self.has_rounds() || !stalls.at_host.is_empty())
    }

    /// Oldest first. A round that has failed keeps no one waiting.
    fn waits(&self) -> Vec<Wait<'_>> {
        let gathering = self.rounds().filter(|round| !round.calls.is_empty()).map(Wait::Ranks);
        let mut waits: Vec<_> =
            gathering.chain(self.server.stalls.at_host.values().map(Wait::Host)).collect();
        waits.sort_by_key(Wait::since);
        waits
    }

    #[cold]
    pub(in crate::engine) fn report_stalls(&mut self) {
        let Stalls { delay: Some(delay), reported_until, .. } = self.server.stalls else { return };
        let mut waits = self.waits();
        waits.retain(|wait| Some(wait.since() + delay) > reported_until);
        let (long, recent) = waits.split_at(waits.partition_point(|wait| wait.since() + delay <= self.now));
        for wait in long.iter().take(SHOWN) {
            log::error!("server {} on {}: {}", self.me(), self.store.hostname, self.describe(wait));
        }
        if long.len() > SHOWN {
            log::error!("server {}: {} more collectives have waited as long", self.me(), long.len() - SHOWN);
        }
        let due = recent.first().map(|wait| wait.since() + delay);
        (self.server.stalls.due, self.server.stalls.reported_until) = (due, Some(self.now));
    }

    fn describe(&self, wait: &Wait) -> String {
        let (what, awaited) = match wait {
            Wait::Host(upcall) => (name(&upcall.kind), "the host; look at the other nodes".into()),
            Wait::Ranks(round) => (name(&round.signature.kind), self.absentees(round)),
        };
        let (procs, seconds) = (listed(wait.procs().iter().cloned()), (self.now - wait.since()).as_secs());
        format!("the {what} among {procs} has waited {seconds} s for {awaited}")
    }

    fn absentees(&self, round: &Round) -> String {
        let local = round.signature.jobs().flat_map(|procs| {
            let nspace = &procs[0].nspace;
            let ranks = self.server.namespaces.get(nspace).into_iter().flat_map(|it| it.members.keys());
            ranks.map(|&rank| Proc::new(nspace.clone(), rank))
        });
        let absent = local.chain([self.me().clone()]);
        match listed(absent.filter(|proc| round.signature.includes(proc) && !round.arrived.contains(proc))) {
            none if none.is_empty() => "local ranks that the host has yet to register".into(),
            ranks => format!("local ranks {ranks}"),
        }
    }

    pub(in crate::engine) fn query_collectives(&self, asking: &Asking) -> Option<Value> {
        let caller = asking.caller?;
        let wanted = |wait: &&Wait| {
            wait.procs().iter().all(|proc| self.may_read(caller, &proc.nspace))
                && asking.subject.is_none_or(|subject| subject.is_among(wait.procs()))
        };
        let lines: String =
            self.waits().iter().filter(wanted).map(|wait| self.describe(wait) + "\n").collect();
        Some(Text::from(lines).into())
    }
}
