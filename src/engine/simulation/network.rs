//! Connections that deliver their bytes in order, in pieces of any size and at any time.

use std::collections::VecDeque;

use super::{USER, World};
use crate::engine::{Channel, Credentials, Io, LinkId};

struct End {
    process: usize,
    link: LinkId,
    open: bool,
    incoming: VecDeque<u8>,
}

/// The rank's end, and the server's.
pub struct Wire([End; 2]);

impl World {
    fn end_of(&mut self, process: usize, link: LinkId) -> Option<(&mut Wire, usize)> {
        self.wires.iter_mut().find_map(|wire| {
            let side =
                wire.0.iter().position(|end| end.open && (end.process, end.link) == (process, link))?;
            Some((wire, side))
        })
    }

    pub(super) fn carry(&mut self, process: usize, io: Io) {
        match io {
            Io::Connect(link, destination) => {
                let node = usize::from(destination.tcp.port() - 1);
                let channel = if destination.unix.is_some() { Channel::Unix } else { Channel::Tcp };
                let credentials = Credentials { uid: Some(USER), ..Credentials::default() };
                let accepted =
                    self.engines[node].as_mut().map(|server| server.link_accepted(channel, credentials));
                let client = self.engines[process].as_mut().unwrap();
                let Some(accepted) = accepted else { return client.link_closed(link, "refused") };
                client.link_opened(link, channel);
                let end = |(process, link)| End { process, link, open: true, incoming: VecDeque::new() };
                self.wires.push(Wire([(process, link), (node, accepted)].map(end)));
            }
            Io::Send(link, header, body) => {
                let Some((wire, side)) = self.end_of(process, link) else { return };
                let queue = &mut wire.0[1 - side].incoming;
                queue.extend(header.iter().flat_map(|header| header.inline(body.bytes().len() as u32)));
                queue.extend(body.bytes());
            }
            Io::Close(link) => {
                if let Some((wire, side)) = self.end_of(process, link) {
                    wire.0[side].open = false;
                }
            }
            Io::Resume(_) | Io::Hold(..) | Io::Adopt(..) => unreachable!("no step asks for so much"),
        }
    }

    /// Some of what the process has sent may be lost with it.
    pub(super) fn cut_wires_of(&mut self, process: usize) {
        for Wire(ends) in &mut self.wires {
            let Some(side) = ends.iter().position(|end| end.open && end.process == process) else { continue };
            ends[side].open = false;
            let sent = &mut ends[1 - side].incoming;
            sent.truncate(self.dice.below(2 * sent.len() + 1));
        }
    }

    /// Gives one of the ends of all wires some of its bytes, or else the news that the other end has closed.
    pub(super) fn deliver(&mut self, end: usize) -> bool {
        let Wire(ends) = &mut self.wires[end / 2];
        let (is_abandoned, end) = (!ends[1 - end % 2].open, &mut ends[end % 2]);
        let Some(engine) = self.engines[end.process].as_mut().filter(|_| end.open) else { return false };
        if !end.incoming.is_empty() {
            let length = (1 + self.dice.below(3 * end.incoming.len())).min(end.incoming.len());
            engine.link_received(end.link, &end.incoming.drain(..length).collect::<Vec<_>>(), None);
            return true;
        }
        if is_abandoned {
            end.open = false;
            engine.link_closed(end.link, "it closed the connection");
        }
        is_abandoned
    }
}
