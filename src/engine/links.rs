//! Connections as the engine sees them: bytes in, messages out.

use bytes::Bytes;

use super::{Body, Engine, Io, LinkId};
use crate::types::{Map, Result, Status};
use crate::wire::{Header, Inbox, ReplyForm, tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Only this library speaks on it, so both ends know its extensions.
    Unix,
    Tcp,
}

/// What the kernel says about the other end of a connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Credentials {
    pub uid: Option<u32>,
    pub gid: Option<u32>,
    pub pid: Option<u32>,
}

#[derive(Default)]
pub(super) struct Links {
    inboxes: Map<LinkId, Inbox>,
    opened: usize,
    /// The work that the peer who is being read has caused in this turn.
    pub effort: usize,
}

impl Engine {
    pub(super) fn new_link(&mut self) -> LinkId {
        self.links.opened += 1;
        let link = LinkId(self.links.opened);
        self.links.inboxes.insert(link, Inbox::default());
        link
    }

    pub fn inbox(&mut self, link: LinkId) -> Result<&mut Inbox> {
        self.links.inboxes.get_mut(&link).ok_or(Status::LOST_CONNECTION)
    }

    pub(super) fn send(&mut self, link: LinkId, header: Header, body: Body) {
        self.io_bytes += body.bytes().len();
        self.io.push(Io::Send(link, Some(header), body));
    }

    pub(super) fn send_bare(&mut self, link: LinkId, bytes: Bytes) {
        self.io.push(Io::Send(link, None, Body::Own(bytes)));
    }

    /// Ends a connection. Whatever was waiting on it fails, as if the peer had gone.
    pub(super) fn close(&mut self, link: LinkId) {
        self.io.push(Io::Close(link));
        self.link_closed(link, "this side closed the connection");
    }

    /// Bytes have arrived, with the file that came with them, if any.
    pub fn link_received(&mut self, link: LinkId, bytes: &[u8], attachment: Option<Bytes>) {
        if self.pipe_received(link, bytes) {
            return;
        }
        let Ok(inbox) = self.inbox(link) else { return };
        if let Some(attachment) = attachment {
            inbox.attach(attachment);
        }
        let handled = inbox.push(bytes).and_then(|dropped| {
            if self.client.servers.contains_key(&link) {
                if let Some(tag) = dropped {
                    self.settle(link, tag, |_, _| Err(Status::NOMEM));
                }
                self.read_from_server(link)
            } else {
                if let Some(tag) = dropped.filter(|&tag| tag > tag::OUTPUT) {
                    let refusal = ReplyForm::Bare.encode(&Err(Status::NOMEM))?;
                    self.send(link, Header { peer_index: 0, tag }, Body::Own(refusal));
                }
                self.read_from_peer(link)
            }
        });
        if let Err(status) = handled
            && self.links.inboxes.contains_key(&link)
        {
            self.io.push(Io::Close(link));
            self.link_closed(link, &format!("its message could not be read ({status})"));
        }
    }

    /// The connection has ended, or could not be made.
    pub fn link_closed(&mut self, link: LinkId, cause: &str) {
        if self.links.inboxes.remove(&link).is_none() || self.pipe_closed(link) {
            return;
        }
        if self.client.servers.contains_key(&link) {
            self.two_way_link_closed(link, cause);
            self.abandon_hold(link);
            self.server_lost(link, cause)
        } else {
            self.peer_lost(link, cause)
        }
    }
}
