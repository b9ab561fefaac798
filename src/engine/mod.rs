//! All behaviour, with no sockets or pointers: input and time in, actions out.
//!
//! Each feature is an `impl Engine` block in a file of its own. Work that has to wait for a peer,
//! the host or a timer leaves a continuation, a [`Then`], which gets the engine back with the result.

mod action;
mod background;
pub mod client;
mod credentials;
mod done;
pub mod events;
mod links;
pub mod output;
pub mod query;
mod scan;
pub mod server;
mod sets;
#[cfg(test)]
mod simulation;
mod timers;
pub mod tool;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

pub use action::{Action, Body, Chore, Destination, Io, LinkId, SharedBody, Ticket, Upcall};
pub use done::{Deferred, Done, Once, Style};
pub use events::Chain;
pub use links::{Channel, Credentials};
pub use sets::is_membership_key;
use smallbox::smallbox;
pub use timers::Timer;

use crate::store::Store;
use crate::types::{Info, Proc, Result, Settings, Status, Text};
use crate::wire::{Answer, Request};

pub type Then<T> = Box<dyn FnOnce(&mut Engine, Result<T>) + Send>;

/// What the process is, as far as the engine needs to know.
pub struct Identity {
    pub proc: Proc,
    pub hostname: Text,
    pub uid: u32,
    pub gid: u32,
    pub pid: u32,
}

pub struct Engine {
    pub settings: Arc<Settings>,
    uid: u32,
    gid: u32,
    pid: u32,
    now: Instant,
    store: Store,
    store_changed: bool,
    finalized: bool,
    io: Vec<Io>,
    /// The bytes that `io` holds.
    io_bytes: usize,
    actions: VecDeque<Action>,
    timers: timers::Timers,
    links: links::Links,
    background: background::Background,
    output: output::Output,
    issued: credentials::Issued,
    events: events::Events,
    client: client::Client,
    server: server::Server,
    tool: tool::Tool,
    sets: sets::Sets,
    host_attributes: query::HostAttributes,
    found_servers: Vec<Info>,
    setups: server::Setups,
}

impl Engine {
    pub fn new(identity: Identity, settings: Arc<Settings>, now: Instant) -> Self {
        let Identity { proc, hostname, uid, gid, pid } = identity;
        Self {
            events: events::Events::new(&settings),
            setups: server::Setups::new(settings.clone(), hostname.clone()),
            settings,
            uid,
            gid,
            pid,
            now,
            store: Store::new(proc, hostname),
            store_changed: true,
            finalized: false,
            io: Vec::new(),
            io_bytes: 0,
            actions: VecDeque::new(),
            timers: timers::Timers::default(),
            links: links::Links::default(),
            background: background::Background::default(),
            output: output::Output::default(),
            issued: credentials::Issued::default(),
            client: client::Client::default(),
            server: server::Server::default(),
            tool: tool::Tool::default(),
            sets: sets::Sets::new(),
            host_attributes: query::HostAttributes::default(),
            found_servers: Vec::new(),
        }
    }

    pub fn me(&self) -> &Proc {
        &self.store.me
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The change is published before any later answer reaches a caller.
    pub fn store_mut(&mut self) -> &mut Store {
        self.store_changed = true;
        &mut self.store
    }

    /// Answers a call.
    #[inline]
    pub fn complete<T: Send + 'static>(&mut self, done: Done<T>, result: Result<T>) {
        if done.style() == Style::Nested {
            // The caller is further up this very stack, and reads the answer when the engine returns.
            return done.finish(result);
        }
        self.actions.push_back(Action::Answer(smallbox!(Some(move |()| done.finish(result)))));
    }

    /// Runs `work` on the progress thread once the engine has been let go, after what is queued already.
    pub fn run_outside(&mut self, work: impl FnOnce() + Send + 'static) {
        self.actions.push_back(Action::Run(smallbox!(Some(move |()| work()))));
    }

    /// Sends a request to this process's server, or serves it here if this process is the server.
    pub fn request(
        &mut self,
        request: Request,
        then: impl FnOnce(&mut Self, Result<Answer>) + Send + 'static,
    ) {
        match self.client.primary {
            Some(link) => self.ask(link, &request, then),
            None if self.is_server() => self.serve_own(request, Box::new(then)),
            None => then(self, Err(Status::UNREACH)),
        }
    }

    /// A call that is just a request and its answer.
    pub fn forward(&mut self, request: Request, done: Done<Answer>) {
        self.request(request, |engine, outcome| engine.complete(done, outcome));
    }

    /// Winds the process's roles down, and then answers `done`.
    pub fn finalize(&mut self, done: Done<()>) {
        self.end_children(|engine| {
            engine.leave_servers(|engine| {
                engine.finish_output(|engine| {
                    engine.stop_serving();
                    engine.finalized = true;
                    engine.complete(done, Ok(()));
                })
            })
        });
    }

    pub fn is_finalized(&self) -> bool {
        self.finalized
    }

    pub fn take_snapshot(&mut self) -> Option<Store> {
        std::mem::take(&mut self.store_changed).then(|| self.store.clone())
    }

    pub fn has_io(&self) -> bool {
        !self.io.is_empty()
    }

    pub fn take_io(&mut self) -> Vec<Io> {
        self.io_bytes = 0;
        std::mem::take(&mut self.io)
    }

    /// Exchanges the queued actions for an empty queue, so that neither side allocates again.
    pub fn swap_actions(&mut self, empty: &mut VecDeque<Action>) {
        std::mem::swap(&mut self.actions, empty);
    }

    pub fn queued_actions(&self) -> &VecDeque<Action> {
        &self.actions
    }
}
