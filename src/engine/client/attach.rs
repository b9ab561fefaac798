//! A tool's several servers: attaching, switching between them, and leaving.
//!
//! A launcher that a tool has started connects back to that tool, which then makes it its server. Both
//! ends send requests on that one connection, and each takes its tags from a range of its own.

use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;

use super::{Contact, Upstream};
use crate::abi::PMIX_PID;
use crate::engine::{Body, Done, Engine, LinkId};
use crate::types::{Info, Proc, Result, Status, Value, key};
use crate::wire::{Format, Greeting, Header, Reader, ReplyForm, Request, Role, ToolWelcome, Version, tag};

const CONNECTING_SIDE_TAGS: Range<u32> = 1 << 29..tag::REQUESTS.end;
const ACCEPTING_SIDE_TAGS: Range<u32> = tag::REQUESTS.end..1 << 31;

/// One attempt to attach.
#[derive(Clone)]
pub struct Attempt {
    pub contact: Contact,
    pub limit: Option<Duration>,
    /// What the server's host is told about this tool.
    pub introduction: Vec<Info>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Primary,
    /// It becomes the primary server only if it is a tool's only one.
    Further,
    /// The server that launched this process, which has registered it as a rank.
    Home,
    /// The tool that started this one, and that may send it requests.
    Parent,
}

/// The server's name, or in words why it could not be had.
pub type Attached = std::result::Result<Proc, String>;

impl Engine {
    pub fn attach(&mut self, attempt: Attempt, done: Done<Attached>) {
        let Attempt { mut contact, limit, mut introduction, purpose } = attempt;
        let is_it =
            |upstream: &Upstream| upstream.uri.as_ref() == Some(&contact.uri) && upstream.joining.is_none();
        if let Some((&link, _)) = self.client.servers.iter().find(|(_, upstream)| is_it(upstream)) {
            return self.take_up(link, purpose, done);
        }
        if purpose == Purpose::Parent {
            // It will have this process act for it.
            contact.owner = Some(self.uid);
        }
        let role = self.role_toward(purpose);
        let identity = role.states_identity().then(|| self.me().clone());
        let mut greeting = Greeting::new(role, identity, (self.uid, self.gid), contact.format);
        introduction.push(Info::new(key::PROC_PID, Value::Scalar(PMIX_PID, self.pid.into())));
        greeting.extra = introduction;
        let joined = move |engine: &mut Self, link: Result<LinkId>| match link {
            Ok(link) => engine.take_up(link, purpose, done),
            Err(status) => {
                let cause = engine.tool.refusal.take().ok_or(status);
                engine.complete(done, cause.map(Err));
            }
        };
        self.join(contact, &greeting, limit, Box::new(joined));
    }

    /// Reads a server's answer to a tool's greeting, if it has all come.
    pub(super) fn read_tool_welcome(&mut self, link: LinkId, role: Role) -> Result<bool> {
        let Some(bytes) = self.inbox(link)?.take(0, ToolWelcome::length(role))? else { return Ok(false) };
        let ToolWelcome { assigned, server } = ToolWelcome::decode(bytes, role)?;
        if let Some(assigned) = assigned {
            self.rename_tool(assigned)?;
        }
        self.client.servers.get_mut(&link).ok_or(Status::UNREACH)?.server = server;
        Ok(true)
    }

    /// Puts a connection to its use, and fetches what its server knows of this process's job.
    fn take_up(&mut self, link: LinkId, purpose: Purpose, done: Done<Attached>) {
        let is_only = self.tool.is_tool && self.client.servers.len() == 1;
        let Some(upstream) = self.client.servers.get_mut(&link) else {
            return self.complete(done, Err(Status::UNREACH));
        };
        let (server, format, version) = (upstream.server.clone(), upstream.format, upstream.version);
        let is_primary = match purpose {
            Purpose::Primary | Purpose::Home => true,
            Purpose::Further => is_only,
            Purpose::Parent => is_only && !self.is_server(),
        };
        if purpose == Purpose::Parent {
            self.client.servers.entry(link).and_modify(|upstream| upstream.tags = CONNECTING_SIDE_TAGS);
            self.serve_parent(link, server.clone(), version);
        }
        let name = server.clone();
        let finish = move |engine: &mut Self| {
            engine.note_arrival(&name);
            let result = engine.client.servers.contains_key(&link).then_some(server);
            engine.complete(done, Ok(result.ok_or_else(|| "the server closed the connection".into())));
        };
        let proceed = move |engine: &mut Self| {
            if is_primary { engine.make_primary(link, finish) } else { finish(engine) }
        };
        if self.tool.is_described && purpose != Purpose::Parent
            || self.is_server() && purpose == Purpose::Further
        {
            return proceed(self);
        }
        self.tool.is_described = true;
        self.ask(link, &Request::JobInfo {}, move |engine, outcome| {
            // A host need not describe a tool's job.
            _ = outcome.and_then(|answer| engine.absorb_named_job(Reader::new(answer.data, format)));
            proceed(engine);
        });
    }

    /// Sends all further requests to this server, and asks it for the events that handlers are waiting for.
    pub(in crate::engine) fn make_primary(
        &mut self,
        link: LinkId,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let Some(Upstream { server, uri, .. }) = self.client.servers.get(&link) else { return then(self) };
        let mut facts = vec![
            (key::SERVER_NSPACE, server.nspace.clone().into()),
            (key::SERVER_RANK, Value::rank(server.rank)),
        ];
        facts.extend(uri.iter().map(|uri| (key::SERVER_URI, uri.to_text().into())));
        if self.tool.is_tool || !self.is_server() {
            for (key, value) in facts {
                self.store_internal(Proc::wildcard(self.me().nspace.clone()), key.into(), value.clone());
                self.store_internal(self.me().clone(), key.into(), value);
            }
        }
        (self.client.primary, self.client.had_server, self.tool.serves_itself) = (Some(link), true, false);
        self.client.puts.send_again();

        let lists: Vec<_> = self.handlers_in_calling_order().map(|it| &it.registration.codes).collect();
        let has_default = lists.iter().any(|codes| codes.is_empty());
        let mut codes: Vec<_> = lists.into_iter().flatten().copied().collect();
        codes.sort_unstable();
        codes.dedup();
        let missing = [(!codes.is_empty()).then_some(codes), has_default.then(Vec::new)];
        let mut missing: Vec<_> =
            missing.iter().flatten().filter_map(|codes| self.subscription_for(codes)).collect();
        let Some(last) = missing.pop() else { return then(self) };
        for codes in missing {
            self.subscribe(codes, |_| {});
        }
        self.subscribe(last, then);
    }

    /// The connection to a server of this name; the primary one first, and then the oldest.
    pub(in crate::engine) fn link_to(&self, server: &Proc) -> Option<LinkId> {
        self.server_links().into_iter().find(|link| self.client.servers[link].server.overlaps(server))
    }

    fn server_links(&self) -> Vec<LinkId> {
        let joined = self.client.servers.iter().filter(|(_, it)| it.joining.is_none() && !it.leaving);
        let mut links: Vec<_> = joined.map(|(&link, _)| link).collect();
        links.sort_unstable_by_key(|&link| (Some(link) != self.client.primary, link));
        links
    }

    /// `PMIx_tool_get_servers`
    pub fn servers(&self) -> Vec<Proc> {
        self.server_links().iter().map(|link| self.client.servers[link].server.clone()).collect()
    }

    pub fn is_attached_at(&self, contact: &Contact) -> bool {
        self.client.servers.values().any(|upstream| upstream.uri.as_ref() == Some(&contact.uri))
    }

    pub fn has_primary(&self) -> bool {
        self.client.primary.is_some()
    }

    /// `PMIx_tool_disconnect`. With no name it is the primary server.
    pub fn detach(&mut self, server: Option<Proc>, done: Done<()>) {
        match server.map_or(self.client.primary, |server| self.link_to(&server)) {
            Some(link) => {
                self.client.primary.take_if(|primary| *primary == link);
                self.leave_server(link, |engine| engine.complete(done, Ok(())));
            }
            None => self.complete(done, Err(Status::NOT_FOUND)),
        }
    }

    /// Makes a server of a tool that has connected to this process.
    pub(in crate::engine) fn turn_around(&mut self, link: LinkId, tool: Proc, version: Version) {
        let upstream = Upstream { tags: ACCEPTING_SIDE_TAGS, ..Upstream::new(tool, version, Format::Plain) };
        self.client.servers.entry(link).or_insert(upstream);
    }

    /// Serves a message from a server if it is a request, and otherwise hands its body back.
    pub(super) fn take_request(&mut self, link: LinkId, tag: u32, body: Bytes) -> Result<Option<Bytes>> {
        let upstream = self.client.servers.get(&link).ok_or(Status::UNREACH)?;
        if upstream.tags.contains(&tag) || upstream.pending.contains_key(&tag) {
            return Ok(Some(body));
        }
        let header = Header { peer_index: upstream.peer_index, tag };
        if self.peer_proc(link).is_some() {
            self.serve_message(link, tag, body)?;
        } else if ACCEPTING_SIDE_TAGS.contains(&tag) {
            // Only the tool that started this one may have it do things.
            self.send(link, header, Body::Own(ReplyForm::Bare.encode(&Err(Status::NOT_SUPPORTED))?));
        }
        Ok(None)
    }

    /// The end of a connection that carried requests both ways is reported once, and only if no one said goodbye.
    /// A debugger hears of its launcher's end in any case, as it would of any other server's.
    pub(in crate::engine) fn two_way_link_closed(&mut self, link: LinkId, cause: &str) {
        let is_debugger = self.is_tool() && self.tool.parent != Some(link);
        let is_silent = self.dismiss_peer(link, cause) && !is_debugger;
        self.client.servers.entry(link).and_modify(|upstream| upstream.leaving |= is_silent);
    }
}
