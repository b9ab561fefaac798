//! What only a server can say in answer to a query.

use bytes::Bytes;

use super::{Call, Caller};
use crate::engine::Engine;
use crate::engine::query::{Asking, comma_joined};
use crate::store::RankShape;
use crate::types::{Directives, Proc, Query, Result, Set, Status, Text, Value, key};
use crate::wire::Writer;

impl Engine {
    pub(super) fn serve_query(&mut self, call: Call, queries: Vec<Query>) {
        let caller = Some(call.caller.clone());
        self.answer_queries(caller, queries, Box::new(|engine, outcome| engine.respond(call, outcome)));
    }

    /// Whether a query's caller may learn of a job. A process may know all that it holds itself.
    pub(in crate::engine) fn is_visible(&self, caller: Option<&Caller>, nspace: &Text) -> bool {
        caller.is_none_or(|caller| self.may_read(caller, nspace))
    }

    pub(in crate::engine) fn query_namespaces(&self, asking: &Asking) -> Option<Value> {
        let caller = asking.caller?;
        let registered =
            self.server.namespaces.iter().filter(|(_, namespace)| namespace.local_count.is_some());
        let mut names: Vec<_> = registered
            .filter(|(nspace, _)| self.may_read(caller, nspace))
            .map(|(nspace, _)| &**nspace)
            .collect();
        names.sort_unstable();
        Some(comma_joined(names))
    }

    /// Set-up data may be given before its job is registered, and until then it is the host's alone.
    pub(in crate::engine) fn query_setup(&self, asking: &Asking) -> Option<Value> {
        let caller = asking.caller?;
        let nspace = &asking.subject.unwrap_or(&caller.proc).nspace;
        let is_registered = self.server.namespaces.get(nspace).is_some_and(|it| it.local_count.is_some());
        let may_know =
            if is_registered { self.may_read(caller, nspace) } else { caller.is_privileged(self.uid) };
        may_know.then(|| self.setup_state(nspace).into())
    }

    /// Another node's server is for the host to find.
    pub(in crate::engine) fn query_server_uri(&self, asking: &Asking) -> Option<Value> {
        let elsewhere = asking.subject.is_some_and(|subject| subject != self.me())
            || asking.qualifiers.find(key::NODEID).is_some()
            || asking.qualifiers.text(key::HOSTNAME).ok()?.is_some_and(|name| *name != self.store.hostname);
        self.server.listening.as_ref().filter(|_| !elsewhere).map(|listening| listening.uri.to_text().into())
    }

    /// For each job among `procs` that this server knows, a byte object of its name and description.
    pub fn collect_job_info(&self, procs: &[Proc]) -> Result<Bytes> {
        let (mut out, mut seen) = (Writer::default(), Set::default());
        for Proc { nspace, .. } in procs.iter().filter(|proc| seen.insert(&proc.nspace)) {
            if self.store.description(nspace).is_some() {
                out.nested(|out| self.write_job(nspace, false, RankShape::Arrays, out.item(nspace)));
            }
        }
        if procs.is_empty() { Err(Status::BAD_PARAM) } else { out.finish() }
    }
}
