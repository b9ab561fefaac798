//! Which ranks are on a node, and which nodes a job is on.

use super::{Asking, comma_joined};
use crate::abi::PMIX_ERR_INVALID_NAMESPACE;
use crate::engine::server::{Call, Caller};
use crate::engine::{Done, Engine, Style};
use crate::store::Image;
use crate::types::{Directives, Info, Proc, Query, Result, Status, Text, Value, comma_separated, key};
use crate::wire::{Answer, Reader, Request, Writer, maps};

/// One call of `PMIx_Resolve_peers` or `PMIx_Resolve_nodes`. With no job it is about all jobs.
#[derive(Clone)]
pub enum Resolve {
    Peers { node: Option<Text>, nspace: Option<Text> },
    Nodes { nspace: Option<Text> },
}

impl Resolve {
    fn nspace(&self) -> Option<&Text> {
        let (Self::Peers { nspace, .. } | Self::Nodes { nspace }) = self;
        nspace.as_ref().filter(|nspace| !nspace.is_empty())
    }

    /// The same as a query, with the qualifiers that hosts get from stock.
    fn query(&self, hostname: &Text) -> Query {
        let mut qualifiers = vec![Info::new(key::NSPACE, Value::String(self.nspace().cloned()))];
        let key = match self {
            Self::Peers { node, .. } => {
                qualifiers.push(Info::new(key::HOSTNAME, node.as_ref().unwrap_or(hostname).clone()));
                key::QUERY_RESOLVE_PEERS
            }
            Self::Nodes { .. } => key::QUERY_RESOLVE_NODE,
        };
        Query { keys: vec![key.into()], qualifiers }
    }

    fn encode(&self, found: &Value) -> Result<Answer> {
        let mut out = Writer::default();
        match self {
            Self::Peers { .. } => out.list(found.as_procs().unwrap_or_default()),
            Self::Nodes { .. } => {
                out.string(found.as_text().map(|list| &**list).filter(|list| !list.is_empty()))
            }
        };
        out.finish().map(Answer::from)
    }

    fn decode(&self, mut input: Reader) -> Result<Value> {
        match self {
            Self::Peers { .. } => input.list::<Proc>().map(Value::from),
            Self::Nodes { .. } => input.string().map(Value::String),
        }
    }
}

fn named_job<'a>(asking: &Asking<'a>) -> Option<&'a Text> {
    asking.subject.map(|subject| &subject.nspace).filter(|nspace| !nspace.is_empty())
}

impl Engine {
    /// The result is an array of processes, or a comma list of nodes.
    pub fn resolve(&mut self, resolve: Resolve, done: Done<Value>) {
        if self.client.primary.is_none() {
            let query = resolve.query(&self.store.hostname);
            return self.resolve_by_query(None, query, |engine, found| engine.complete(done, found));
        }
        let held = self.resolve_held(&resolve);
        if held.is_ok() && resolve.nspace().is_some() {
            return self.complete(done, held);
        }
        if done.style() == Style::Nested {
            return self.complete(done, Err(Status::WOULD_BLOCK));
        }
        match resolve.nspace().cloned() {
            None => self.resolve_by_server(resolve, done),
            // With the job's description, this call and the next are answered here.
            Some(nspace) => self.fetch_job(nspace, |engine| match engine.resolve_held(&resolve) {
                Err(_) => engine.resolve_by_server(resolve, done),
                held => engine.complete(done, held),
            }),
        }
    }

    fn resolve_by_server(&mut self, resolve: Resolve, done: Done<Value>) {
        let format = self.upstream_format();
        let request = match resolve.clone() {
            Resolve::Peers { node, nspace } => Request::ResolvePeers { node, nspace },
            Resolve::Nodes { nspace } => Request::ResolveNodes { nspace },
        };
        self.request(request, move |engine, outcome| {
            let found = match outcome {
                // Servers before 5.0.8 lack these requests.
                Err(Status::NOT_SUPPORTED) => engine.resolve_held(&resolve),
                outcome => outcome.and_then(|answer| resolve.decode(Reader::new(answer.data, format))),
            };
            engine.complete(done, found);
        });
    }

    pub(in crate::engine) fn serve_resolve(&mut self, call: Call, resolve: Resolve) {
        let query = resolve.query(&self.store.hostname);
        self.resolve_by_query(Some(call.caller.clone()), query, move |engine, found| {
            engine.respond(call, found.and_then(|found| resolve.encode(&found)));
        });
    }

    fn resolve_by_query(
        &mut self,
        caller: Option<std::sync::Arc<Caller>>,
        query: Query,
        then: impl FnOnce(&mut Self, Result<Value>) + Send + 'static,
    ) {
        let finish = move |engine: &mut Self, outcome: Result<Answer>| {
            let found = outcome.ok().and_then(|answer| Some(answer.infos.into_iter().next()?.value));
            then(engine, found.ok_or(Status(PMIX_ERR_INVALID_NAMESPACE)));
        };
        self.answer_queries(caller, vec![query], Box::new(finish));
    }

    fn resolve_held(&self, resolve: &Resolve) -> Result<Value> {
        let Query { qualifiers, .. } = resolve.query(&self.store.hostname);
        let subject = resolve.nspace().cloned().map(Proc::wildcard);
        let asking =
            Asking { caller: None, qualifiers: &qualifiers, subject: subject.as_ref(), so_far: None };
        let found = match resolve {
            Resolve::Peers { .. } => {
                self.peers_of_named_job(&asking).or_else(|| self.peers_of_all_jobs(&asking))
            }
            Resolve::Nodes { .. } => {
                self.nodes_of_named_job(&asking).or_else(|| self.nodes_of_all_jobs(&asking))
            }
        };
        found.ok_or(Status(PMIX_ERR_INVALID_NAMESPACE))
    }

    fn visible_image(&self, asking: &Asking, nspace: &Text) -> Option<&Image> {
        let image = &*self.store.job(nspace)?.image;
        (!image.is_blank() && self.is_visible(asking.caller, nspace)).then_some(image)
    }

    /// In the order of their names.
    fn visible_images(&self, asking: &Asking) -> Vec<(&Text, &Image)> {
        let mut images: Vec<_> = self
            .store
            .jobs()
            .filter_map(|(nspace, _)| Some((nspace, self.visible_image(asking, nspace)?)))
            .collect();
        images.sort_unstable_by_key(|&(nspace, _)| nspace);
        images
    }

    fn peers(&self, asking: &Asking, nspace: &Text, image: &Image) -> Vec<Proc> {
        let name = asking.qualifiers.find(key::HOSTNAME).and_then(Value::as_text);
        let node = match name.filter(|&name| *name != self.store.hostname) {
            Some(name) => image.node_named(name).map(Some),
            None => Some(image.this_node()),
        };
        let list = node.and_then(|node| image.node_value(node, key::LOCAL_PEERS));
        let spans = list.and_then(|list| maps::rank_list(list.as_text()?).ok()).unwrap_or_default();
        spans.into_iter().flat_map(maps::Span::ranks).map(|rank| Proc::new(nspace.clone(), rank)).collect()
    }

    pub(super) fn peers_of_named_job(&self, asking: &Asking) -> Option<Value> {
        let nspace = named_job(asking)?;
        Some(self.peers(asking, nspace, self.visible_image(asking, nspace)?).into())
    }

    /// The host may know of more jobs than this server, but not who may see them.
    pub(super) fn peers_of_all_jobs(&self, asking: &Asking) -> Option<Value> {
        if let Some(procs) = asking.so_far.and_then(Value::as_procs) {
            let visible = procs.iter().filter(|proc| self.is_visible(asking.caller, &proc.nspace));
            return Some(visible.cloned().collect::<Vec<_>>().into());
        }
        let images = named_job(asking).is_none().then(|| self.visible_images(asking))?;
        Some(
            images
                .into_iter()
                .flat_map(|(nspace, image)| self.peers(asking, nspace, image))
                .collect::<Vec<_>>()
                .into(),
        )
    }

    pub(super) fn nodes_of_named_job(&self, asking: &Asking) -> Option<Value> {
        Some(nodes([self.visible_image(asking, named_job(asking)?)?]))
    }

    pub(super) fn nodes_of_all_jobs(&self, asking: &Asking) -> Option<Value> {
        named_job(asking)
            .is_none()
            .then(|| nodes(self.visible_images(asking).into_iter().map(|(_, image)| image)))
    }
}

fn nodes<'a>(images: impl IntoIterator<Item = &'a Image>) -> Value {
    let lists: Vec<_> = images.into_iter().filter_map(|image| image.job_value(key::NODE_LIST)).collect();
    comma_joined(lists.iter().filter_map(Value::as_text).flat_map(|list| comma_separated(list)))
}
