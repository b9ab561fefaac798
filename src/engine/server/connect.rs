//! Connecting jobs with each other, and disconnecting them.

use super::collective::{Kind, Round};
use crate::engine::{Engine, SharedBody, Upcall};
use crate::types::{Map, Result, Status, Text};
use crate::wire::{Answer, Request, Writer};

impl Engine {
    pub(super) fn connect_gathered(&mut self, round: Round) {
        // Between two users, it is the host that decides.
        if round.is_all_local() && round.is_one_user() {
            return self.finish_connect(round);
        }
        let (procs, info, limit) =
            (round.signature.procs.clone(), round.info_for_host(), round.time_left(self.now));
        let request = match round.signature.kind {
            Kind::Connect => Request::Connect { procs, info },
            _ => Request::Disconnect { procs, info },
        };
        let upcall = Upcall::Relay { caller: self.me().clone(), object: 0, request };
        let ticket = self.upcall(upcall, move |engine, outcome| match outcome.and_then(Answer::complete) {
            Ok(()) if round.failure.is_none() => engine.finish_connect(round),
            result => engine.fail_calls(round.calls, Status::of(&result)),
        });
        self.limit_upcall(ticket, limit);
    }

    fn finish_connect(&mut self, round: Round) {
        let jobs: Vec<_> = round.signature.jobs().map(|procs| procs[0].nspace.clone()).collect();
        let connecting = round.signature.kind == Kind::Connect;
        self.set_connected(&jobs, connecting);
        let mut replies = Map::default();
        for call in round.calls {
            if !connecting {
                self.respond(call, Ok(Answer::default()));
                continue;
            }
            let (own, native) = (call.caller.proc.nspace.clone(), call.caller.native);
            let reply =
                replies.entry((own.clone(), native)).or_insert_with(|| self.other_jobs(&jobs, &own, native));
            match reply {
                Ok(reply) => self.respond_shared(call, reply),
                Err(status) => self.respond(call, Err(*status)),
            }
        }
    }

    /// Lets each of `jobs` read the others, or stops that.
    pub(super) fn set_connected(&mut self, jobs: &[Text], connected: bool) {
        let known: Vec<_> =
            jobs.iter().filter(|nspace| self.server.namespaces.contains_key(*nspace)).collect();
        for nspace in &known {
            let Some(namespace) = self.server.namespaces.get_mut(*nspace) else { continue };
            for other in known.iter().filter(|other| *other != nspace) {
                if connected {
                    namespace.connected.insert((*other).clone())
                } else {
                    namespace.connected.remove(*other)
                };
            }
        }
    }

    /// The reply to a connect: the descriptions that this server has of the jobs other than `own`.
    fn other_jobs(&mut self, jobs: &[Text], own: &Text, native: bool) -> Result<std::sync::Arc<SharedBody>> {
        let mut out = Writer::default();
        out.item(&Status::SUCCESS);
        self.write_other_jobs(jobs, own, native, &mut out)?;
        Ok(SharedBody::new(out.finish()?))
    }

    pub(super) fn write_other_jobs(
        &mut self,
        jobs: &[Text],
        own: &Text,
        native: bool,
        out: &mut Writer,
    ) -> Result<()> {
        for nspace in jobs.iter().filter(|nspace| *nspace != own) {
            if self.store.description(nspace).is_some() {
                out.byte_object(&self.named_job(nspace, native)?.bytes);
            }
        }
        Ok(())
    }
}
