//! What a launcher's server does for the tool that started it, and in place of a host.

use super::{Caller, Presence};
use crate::engine::{Engine, LinkId};
use crate::types::{Directives, Proc, Result, Status, key};
use crate::wire::{Answer, Request, Version};

impl Engine {
    /// A process that this launcher started has ended. If it is connected, its socket will say how.
    pub(in crate::engine) fn note_exit(&mut self, proc: &Proc) {
        if self.server.member(proc).is_some_and(|it| it.links.is_empty() && it.presence == Presence::Expected)
        {
            self.set_presence(proc, Presence::Died);
        }
    }

    /// The connection of an attached tool of this name, now for requests in both directions.
    pub(in crate::engine) fn turn_to_tool(&mut self, name: &Proc) -> Option<LinkId> {
        let is_it = |caller: &Caller| caller.is_tool && caller.proc.overlaps(name);
        let (&link, peer) =
            self.server.peers.iter().find(|(_, peer)| !peer.finalized && is_it(&peer.caller))?;
        self.turn_around(link, peer.caller.proc.clone(), peer.caller.version);
        Some(link)
    }

    /// Takes requests from the tool that started this process, with this process's own rights.
    pub(in crate::engine) fn serve_parent(&mut self, link: LinkId, parent: Proc, version: Version) {
        self.store_internal(self.me().clone(), key::PARENT_ID.into(), parent.clone().into());
        let caller =
            Caller { proc: parent, pid: None, version, native: false, is_tool: true, ..self.own_caller() };
        self.tool.parent = Some(link);
        self.add_peer(link, caller, None);
    }

    /// Forgets a peer without reporting its loss, and says whether it had said goodbye.
    pub(in crate::engine) fn dismiss_peer(&mut self, link: LinkId, cause: &str) -> bool {
        let Some(peer) = self.server.peers.get_mut(&link) else { return false };
        let said_goodbye = std::mem::replace(&mut peer.finalized, true);
        self.peer_lost(link, cause);
        said_goodbye
    }

    /// Whether a launcher takes on what its host has no upcall for. It acts under its own name in that,
    /// so it does so for its own user only.
    pub(super) fn stands_in_for_host(&self, caller: &Caller) -> bool {
        self.tool.is_tool && caller.uid == self.uid
    }

    pub(super) fn stand_in_for_host(
        &mut self,
        caller: &Proc,
        request: Request,
        then: impl FnOnce(&mut Self, Result<Answer>) + Send + 'static,
    ) {
        let is_callers = |link: &LinkId| self.peer_proc(*link).as_ref() == Some(caller);
        match (self.client.primary.filter(|link| !is_callers(link)), request) {
            (_, Request::IofPull { procs, .. }) if procs.iter().all(|proc| self.is_own_job(&proc.nspace)) => {
                then(self, Ok(Answer::default()))
            }
            (_, Request::IofPush { targets, info, data })
                if targets.iter().any(|proc| self.is_own_job(&proc.nspace)) =>
            {
                let is_end = data.is_empty() || info.flag(key::IOF_COMPLETE) == Ok(true);
                self.feed_children(&targets, data, is_end, Box::new(then))
            }
            (Some(link), request) => self.ask(link, &request, then),
            (None, Request::Spawn { info, apps }) if self.tool.kind.is_launcher => {
                let started = self.start_job(&info, &apps, &self.tool.environment.clone());
                then(
                    self,
                    started.map(|nspace| Answer { proc: Some(Proc::wildcard(nspace)), ..Answer::default() }),
                );
            }
            _ if caller == self.me() && !self.tool.serves_itself => then(self, Err(Status::UNREACH)),
            _ => then(self, Err(Status::NOT_SUPPORTED)),
        }
    }
}
