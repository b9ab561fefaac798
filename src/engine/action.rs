//! What the engine asks of the world around it.

use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use bytes::Bytes;
use once_cell::sync::OnceCell;

use super::{Chain, Deferred};
use crate::abi::pmix_group_operation_t;
use crate::fabric::{Plugin, Task};
use crate::sys::sealed;
use crate::types::{Info, Proc, Text};
use crate::wire::{Event, Header, Request};

/// A connection. Its number is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LinkId(pub usize);

/// Names an upcall in the host's answer. Its number is never used again, not even after a new init.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ticket(pub usize);

/// A body that goes to many peers. If it is large, our own clients map it from one sealed file.
pub struct SharedBody {
    pub bytes: Bytes,
    /// Made on first need; `None` inside means that it could not be.
    file: OnceCell<Option<OwnedFd>>,
}

impl SharedBody {
    /// From this size on, mapping a body costs a client less than reading it.
    pub const WORTH_MAPPING: usize = 32 * 1024;

    pub fn new(bytes: Bytes) -> Arc<Self> {
        Arc::new(Self { bytes, file: OnceCell::new() })
    }

    /// For a body that goes to our own clients and is also kept. A large one then lies in its file alone.
    pub fn sealed(bytes: Bytes) -> Arc<Self> {
        let mut body = Self { bytes, file: OnceCell::new() };
        if let Some(mapped) = body.file().and_then(|file| sealed::map(file).ok()) {
            body.bytes = mapped;
        }
        Arc::new(body)
    }

    /// The bytes as a sealed file, if they are worth one.
    pub fn file(&self) -> Option<&OwnedFd> {
        let create =
            || (self.bytes.len() >= Self::WORTH_MAPPING).then(|| sealed::create(&self.bytes).ok())?;
        self.file.get_or_init(create).as_ref()
    }
}

pub enum Body {
    Own(Bytes),
    Shared(Arc<SharedBody>),
}

impl Body {
    pub fn bytes(&self) -> &Bytes {
        match self {
            Self::Own(bytes) => bytes,
            Self::Shared(shared) => &shared.bytes,
        }
    }
}

/// Where a server is.
#[derive(Clone, Debug)]
pub struct Destination {
    pub tcp: SocketAddr,
    /// The abstract Unix socket that our own servers offer as well. It is tried first.
    pub unix: Option<Text>,
    /// The user besides root and this process's own who may be listening there. `None` allows anyone.
    pub owner: Option<u32>,
    pub limit: Option<std::time::Duration>,
}

/// Work for the transport.
pub enum Io {
    /// The transport answers with `Engine::link_opened` or `Engine::link_closed`.
    Connect(LinkId, Destination),
    /// Treats a pipe that does not block as a connection.
    Adopt(LinkId, OwnedFd),
    /// Without a header the bytes go out bare, as in the greeting.
    Send(LinkId, Option<Header>, Body),
    /// Closes after one more attempt to send what is queued.
    Close(LinkId),
    /// Stops reading from a connection, or goes on again.
    Hold(LinkId, bool),
    /// The engine has left messages unread. It is to be given no bytes in place of the next read.
    Resume(LinkId),
}

/// Work that may block for long, and that is never refused: it waits for a thread, and finalize waits for it.
pub type Chore = Box<dyn FnOnce() + Send>;

/// Work that may run C code, which may call back into the library.
pub enum Action {
    /// Answers a caller. It does not look at the engine, so it can wait for a few more requests.
    Answer(Deferred),
    Run(Deferred),
    Deliver(Chain),
    Upcall(Ticket, Box<Upcall>),
    /// For another thread, which answers the ticket when it is done.
    Chore(Ticket, Chore),
}

/// A call into the host's module. `object` is what the host registered with the client.
#[derive(Debug)]
pub enum Upcall {
    Connected {
        proc: Proc,
        object: usize,
        info: Vec<Info>,
    },
    Finalized {
        proc: Proc,
        object: usize,
    },
    Fence {
        procs: Vec<Proc>,
        info: Vec<Info>,
        data: Bytes,
    },
    DirectModex {
        proc: Proc,
        info: Vec<Info>,
    },
    Notify(Arc<Event>),
    ToolConnected {
        info: Vec<Info>,
    },
    Group {
        operation: pmix_group_operation_t,
        id: Text,
        procs: Vec<Proc>,
        info: Vec<Info>,
    },
    /// Goes to a plug-in, which answers as the host does.
    Provider(Plugin, Arc<Task>),
    /// A request whose upcall takes just what the request holds.
    Relay {
        caller: Proc,
        object: usize,
        request: Request,
    },
}
