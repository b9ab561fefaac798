//! Who has asked for which output, and who may have it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::quota::Charge;
use super::{Call, Caller};
use crate::abi::*;
use crate::engine::output::Outlet;
use crate::engine::{Engine, LinkId};
use crate::sys::rights::Ids;
use crate::types::{Directives, Info, Map, Proc, Result, Set, Status, Text, key, limits, support};
use crate::wire::{Answer, Chunk, Request, Writer};

struct Reader {
    caller: Arc<Caller>,
    /// `None` if the host has asked its own server.
    link: Option<LinkId>,
    /// The caller's own number for the request.
    handler: u64,
    /// An empty namespace stands for every job.
    procs: Set<Proc>,
    channels: pmix_iof_channel_t,
    redirects: bool,
    /// Whether the caller spawned the job, which is then its to read.
    spawned: bool,
    _charge: Option<Charge>,
}

impl Reader {
    /// A process is not sent its own output, which it might print again.
    fn wants(&self, Chunk { source, channel, .. }: &Chunk) -> bool {
        let names = |nspace: &Text| {
            [PMIX_RANK_WILDCARD, source.rank]
                .iter()
                .any(|&rank| self.procs.contains(&Proc::new(nspace.clone(), rank)))
        };
        let is_of_job = || source.is_wildcard() && self.procs.iter().any(|proc| proc.nspace == source.nspace);
        self.channels & channel != 0
            && *source != self.caller.proc
            && (names(&source.nspace) || names(&Text::default()) || is_of_job())
    }
}

#[derive(Default)]
pub(super) struct Readers {
    by_job: Map<Text, BTreeMap<u64, Arc<Reader>>>,
    by_link: Map<Option<LinkId>, Map<u64, Arc<Reader>>>,
    last_id: u64,
}

impl Readers {
    fn remove(&mut self, link: Option<LinkId>, id: u64) -> Option<Arc<Reader>> {
        let reader = self.by_link.get_mut(&link)?.remove(&id)?;
        for Proc { nspace, .. } in &reader.procs {
            if self
                .by_job
                .get_mut(nspace)
                .is_some_and(|readers| readers.remove(&id).is_some() && readers.is_empty())
            {
                self.by_job.remove(nspace);
            }
        }
        Some(reader)
    }
}

impl Engine {
    pub(in crate::engine) fn is_registered(&self, nspace: &Text) -> bool {
        self.server.namespaces.contains_key(nspace)
    }

    pub(in crate::engine) fn owner_ids(&self, nspace: &Text) -> Option<Ids> {
        /// The kernel's "nogroup", for a job whose group the host has not named.
        const NO_GROUP: u32 = 65534;
        let namespace = self.server.namespaces.get(nspace)?;
        let of_job = || self.store.job(nspace)?.value(PMIX_RANK_WILDCARD, key::GRPID)?.as_integer();
        Some((
            namespace.owner?,
            namespace.members.values().next().map(|member| member.gid).or_else(of_job).unwrap_or(NO_GROUP),
        ))
    }

    /// Unlike its description, the streams of a job whose user is not known are not open to all.
    fn may_tap(&self, caller: &Caller, nspace: &Text) -> bool {
        caller.is_privileged(self.uid) || self.owner_ids(nspace).is_some() && self.may_read(caller, nspace)
    }

    fn add_reader(&mut self, id: u64, reader: Reader) {
        if reader.link.is_some_and(|link| !self.server.peers.contains_key(&link)) {
            return;
        }
        let (reader, readers) = (Arc::new(reader), &mut self.server.readers);
        readers.by_link.entry(reader.link).or_default().insert(id, reader.clone());
        let mut jobs: Set<_> = reader.procs.iter().map(|proc| proc.nspace.clone()).collect();
        for job in &jobs {
            readers.by_job.entry(job.clone()).or_default().insert(id, reader.clone());
        }
        if jobs.contains(&Text::default()) {
            jobs.extend(self.jobs_with_output());
        }
        jobs.retain(|job| reader.spawned || self.may_tap(&reader.caller, job));
        for job in jobs {
            for chunk in self.take_cached(&job, |chunk| reader.wants(chunk)) {
                self.send_chunk(&reader, &chunk);
            }
        }
    }

    fn new_reader_id(&mut self) -> u64 {
        self.server.readers.last_id += 1;
        self.server.readers.last_id
    }

    fn send_chunk(&mut self, reader: &Reader, chunk: &Chunk) {
        let Some(link) = reader.link else { return self.output_received(reader.handler, chunk.clone()) };
        match chunk.encode(reader.handler) {
            Ok(message) => self.send_output(link, message),
            Err(status) => {
                log::error!("output of {} cannot be sent to {} ({status})", chunk.source, reader.caller.proc)
            }
        }
    }

    /// Sends a chunk to those who have asked for it, or else keeps it. Says whether one of them takes it from the console.
    pub(in crate::engine) fn share_output(&mut self, chunk: &Chunk) -> bool {
        let (by_job, nspace) = (&self.server.readers.by_job, &chunk.source.nspace);
        let candidates =
            [nspace, &Text::default()].map(|job| by_job.get(job)).into_iter().flatten().flatten();
        let readers: BTreeMap<_, _> = candidates
            .filter(|(_, reader)| {
                reader.wants(chunk) && (reader.spawned || self.may_tap(&reader.caller, nspace))
            })
            .map(|(id, reader)| (*id, reader.clone()))
            .collect();
        if readers.is_empty() {
            self.cache_output(chunk);
        }
        for reader in readers.values() {
            self.send_chunk(reader, chunk);
        }
        readers.values().any(|reader| reader.redirects)
    }

    /// A job that is not registered yet is checked when its output comes.
    fn check_pull(&self, call: &Call, procs: &[Proc], info: &[Info]) -> Result<bool> {
        if procs.is_empty() {
            return Err(Status::BAD_PARAM);
        }
        if procs
            .iter()
            .any(|proc| self.is_registered(&proc.nspace) && !self.may_tap(&call.caller, &proc.nspace))
        {
            return Err(Status::NO_PERMISSIONS);
        }
        let held = self.server.readers.by_link.get(&call.link()).into_iter().flat_map(Map::values);
        if held.map(|reader| reader.procs.len().max(limits::PULLED_PROCS >> 10)).sum::<usize>() + procs.len()
            > limits::PULLED_PROCS
        {
            return Err(Status::OUT_OF_RESOURCE);
        }
        info.flag(key::IOF_REDIRECT)
    }

    pub(super) fn serve_pull(
        &mut self,
        call: Call,
        procs: Vec<Proc>,
        info: Vec<Info>,
        channels: pmix_iof_channel_t,
        handler: u64,
    ) {
        let redirects = match self.check_pull(&call, &procs, &info) {
            Ok(redirects) => redirects,
            Err(status) => return self.respond(call, Err(status)),
        };
        let (caller, link) = (call.caller.clone(), call.link());
        let reader = Reader {
            caller: caller.clone(),
            link,
            handler,
            procs: procs.iter().cloned().collect(),
            channels,
            redirects,
            spawned: false,
            _charge: call.charge.clone(),
        };
        let is_about_cache = |info: &&Info| {
            matches!(&*info.key, key::IOF_CACHE_SIZE | key::IOF_DROP_OLDEST | key::IOF_DROP_NEWEST)
        };
        let policy: Vec<_> = info.iter().filter(is_about_cache).cloned().collect();
        self.output.awaited += 1;
        let then = move |engine: &mut Self, outcome: Result<Answer>| {
            engine.output.awaited -= 1;
            let id = engine.new_reader_id();
            let mut reply = Writer::default();
            reply.number(PMIX_SIZE, id);
            let outcome = outcome
                .and_then(|_| {
                    engine.check_pull(&call, &reader.procs.iter().cloned().collect::<Vec<_>>(), &[])
                })
                .and(reply.finish());
            let accepted = outcome.is_ok();
            engine.respond(call, outcome.map(Answer::from));
            if accepted {
                let is_open = |proc: &&Proc| engine.is_registered(&proc.nspace);
                let jobs: Set<_> =
                    reader.procs.iter().filter(is_open).map(|proc| proc.nspace.clone()).collect();
                for job in &jobs {
                    engine.adjust_job(job, &policy);
                }
                engine.add_reader(id, reader);
            }
        };
        match link {
            Some(_) => self.ask_host(&caller, Request::IofPull { procs, info, channels, id: handler }, then),
            None => then(self, Ok(Answer::default())),
        }
    }

    pub(super) fn serve_stop_pulling(&mut self, call: Call, info: Vec<Info>, id: u64) {
        match self.server.readers.remove(call.link(), id) {
            None => self.respond(call, Err(Status::NOT_FOUND)),
            Some(reader) => self.stop_at_host(&reader, info, |engine, outcome| engine.respond(call, outcome)),
        }
    }

    fn stop_at_host(
        &mut self,
        reader: &Reader,
        mut info: Vec<Info>,
        then: impl FnOnce(&mut Self, Result<Answer>) + Send + 'static,
    ) {
        if reader.link.is_none() || reader.spawned {
            return then(self, Ok(Answer::default()));
        }
        info.push(Info::new(key::IOF_STOP, true));
        let procs = reader.procs.iter().cloned().collect();
        self.ask_host(
            &reader.caller,
            Request::IofPull { procs, info, channels: reader.channels, id: reader.handler },
            then,
        );
    }

    /// The host is told, so that a stream that was redirected goes back to where it went before.
    pub(super) fn drop_readers(&mut self, link: LinkId) {
        let ids: Vec<_> =
            self.server.readers.by_link.get(&Some(link)).into_iter().flat_map(Map::keys).copied().collect();
        for id in ids {
            if let Some(reader) = self.server.readers.remove(Some(link), id) {
                self.stop_at_host(&reader, Vec::new(), |_, _| {});
            }
        }
        self.server.readers.by_link.remove(&Some(link));
        self.close_outlet(Outlet::Link(link));
    }

    /// A later job of the same name may be another user's.
    pub(super) fn retire_output(&mut self, nspace: &Text) {
        self.end_job_output(nspace);
        let readers = self.server.readers.by_job.get(nspace).into_iter().flatten();
        let spawners: Vec<_> =
            readers.filter(|(_, reader)| reader.spawned).map(|(id, reader)| (reader.link, *id)).collect();
        for (link, id) in spawners {
            self.server.readers.remove(link, id);
        }
    }

    pub(super) fn serve_push(&mut self, call: Call, request: Request) {
        let Request::IofPush { targets, .. } = &request else { return };
        let is_barred =
            |proc: &Proc| self.is_registered(&proc.nspace) && !self.may_tap(&call.caller, &proc.nspace);
        if targets.iter().any(is_barred) {
            self.respond(call, Err(Status::NO_PERMISSIONS))
        } else {
            self.relay(call, request)
        }
    }

    /// Relays a spawn, and then forwards the job's output to the caller. A tool gets it unless it declines.
    /// A host that spawns on a peer's behalf, as `prterun` does under a debugger, names it as the parent.
    pub(super) fn relay_spawn(&mut self, call: Call, request: Request) {
        let (info, caller, link) = (request.directives(), call.caller.clone(), call.link());
        let parent = info.procs(key::PARENT_ID).ok().flatten().filter(|_| link.is_none());
        let is_parent = |caller: &Caller| parent.is_some_and(|parent| parent.contains(&caller.proc));
        let reader = link.map(|link| (link, caller.clone())).or_else(|| {
            let mut peers = self.server.peers.iter().filter(|(_, peer)| !peer.finalized);
            peers.find(|(_, peer)| is_parent(&peer.caller)).map(|(&link, peer)| (link, peer.caller.clone()))
        });
        let by_default = info.flag(key::REQUESTOR_IS_TOOL) == Ok(true);
        let asked = [
            (key::FWD_STDOUT, PMIX_FWD_STDOUT_CHANNEL),
            (key::FWD_STDERR, PMIX_FWD_STDERR_CHANNEL),
            (key::FWD_STDDIAG, PMIX_FWD_STDDIAG_CHANNEL),
        ];
        let is_wanted =
            |key| reader.is_some() && info.find(key).and_then(|value| value.as_flag()).unwrap_or(by_default);
        let channels =
            asked.iter().filter(|(key, _)| is_wanted(key)).fold(0, |all, (_, channel)| all | channel);
        // Whether this server prints is for its host to say.
        let is_style = |info: &&Info| {
            support::OUTPUT.contains(&&*info.key) && (link.is_none() || !info.is(key::IOF_LOCAL_OUTPUT))
        };
        let style: Vec<_> = info.iter().filter(is_style).cloned().collect();
        self.output.awaited += usize::from(channels != 0);
        self.ask_host(&caller, request, move |engine, outcome| {
            engine.output.awaited -= usize::from(channels != 0);
            let job = outcome.as_ref().ok().and_then(|answer| answer.proc.clone());
            engine.respond(call, outcome);
            let Some(job) = job else { return };
            engine.adjust_job(&job.nspace, &style);
            if let Some((link, caller)) = reader.filter(|_| channels != 0) {
                let (id, procs) = (engine.new_reader_id(), [job].into_iter().collect());
                engine.add_reader(
                    id,
                    Reader {
                        caller,
                        link: Some(link),
                        handler: 0,
                        procs,
                        channels,
                        redirects: false,
                        spawned: true,
                        _charge: None,
                    },
                );
            }
        });
    }
}
