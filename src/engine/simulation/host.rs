//! The resource manager. It answers in any order, and now and then twice or, where it may, never.

use std::collections::VecDeque;
use std::sync::mpsc;

use bytes::Bytes;

use super::World;
use crate::abi::PMIX_OPERATION_SUCCEEDED;
use crate::engine::{Done, Engine, Style, Ticket, Upcall};
use crate::types::{Directives, Info, Result, Status, key};
use crate::wire::{Answer, Request};

/// Something to do to the server of a node.
type Errand = (usize, Box<dyn FnOnce(&mut Engine) + Send>);
/// One node's part of a collective: its data, or its failure.
type Contribution = (Ticket, Result<Bytes>);

pub struct Host {
    errands: Vec<Errand>,
    /// For the errands that callbacks leave.
    inbox: (mpsc::Sender<Errand>, mpsc::Receiver<Errand>),
    /// The fences and the connects that each node is waiting in.
    collectives: [[VecDeque<Contribution>; 2]; 2],
    /// Whether it has given a collective up for the loss of a node. All later ones fail too.
    is_broken: bool,
}

impl Default for Host {
    fn default() -> Self {
        Self {
            errands: Vec::new(),
            inbox: mpsc::channel(),
            collectives: Default::default(),
            is_broken: false,
        }
    }
}

impl Host {
    pub fn later(&mut self, node: usize, errand: impl FnOnce(&mut Engine) + Send + 'static) {
        self.errands.push((node, Box::new(errand)));
    }
}

fn contribution(info: &[Info], data: Bytes) -> Result<Bytes> {
    Status(info.integer(key::LOCAL_COLLECTIVE_STATUS)?.unwrap()).into_result().map(|()| data)
}

impl World {
    pub(super) fn upcall(&mut self, node: usize, ticket: Ticket, upcall: Upcall) {
        let mut returned = Status::SUCCESS;
        match upcall {
            // As Slurm does, it takes no notice of a fence's failure, which therefore has to be in the data.
            Upcall::Fence { data, .. } => self.host.collectives[0][node].push_back((ticket, Ok(data))),
            Upcall::Relay { request: Request::Connect { info, .. }, .. } => {
                self.host.collectives[1][node].push_back((ticket, contribution(&info, Bytes::new())))
            }
            Upcall::DirectModex { proc, .. } => {
                let inbox = self.host.inbox.0.clone();
                // If the other server dies, this is dropped, and so answered with an error.
                let done = Done::new(Style::Callback, move |data: Result<Bytes>| {
                    _ = inbox.send((
                        node,
                        Box::new(move |server| server.host_answered(ticket, data.map(Answer::from))),
                    ));
                });
                self.host.later(1 - node, move |server| server.dmodex_request(proc, done));
            }
            Upcall::Connected { .. } if self.dice.one_in(3) => {}
            _ if self.dice.one_in(2) => returned = Status(PMIX_OPERATION_SUCCEEDED),
            _ => (0..=self.dice.below(2)).for_each(|_| {
                self.host.later(node, move |server| server.host_answered(ticket, Ok(Answer::default())))
            }),
        }
        self.host.later(node, move |server| server.upcall_returned(ticket, returned));
    }

    /// Ends the oldest collective of a kind, if each node has contributed or never can.
    fn end_collective(&mut self, kind: usize) -> bool {
        let waiting = &mut self.host.collectives[kind];
        let is_lost = |node: usize| {
            self.engines[node].is_none() || self.ranks.iter().all(|rank| rank.node != node || rank.killed)
        };
        if waiting.iter().all(VecDeque::is_empty)
            || (0..self.nodes).any(|node| waiting[node].is_empty() && !is_lost(node))
        {
            return false;
        }
        let parts: Vec<_> = waiting[..self.nodes].iter_mut().map(VecDeque::pop_front).collect();
        let data: Result<Vec<_>> = parts
            .iter()
            .map(|part| part.as_ref().map_or(Err(Status::UNREACH), |(_, data)| data.clone()))
            .collect();
        self.host.is_broken |= parts.iter().any(Option::is_none);
        let outcome = data.and_then(|data| {
            if self.host.is_broken { Err(Status::UNREACH) } else { Ok(Bytes::from(data.concat()).into()) }
        });
        for (node, (ticket, _)) in
            parts.into_iter().enumerate().filter_map(|(node, part)| Some((node, part?)))
        {
            let outcome = outcome.clone();
            self.host.later(node, move |server| server.host_answered(ticket, outcome));
        }
        true
    }

    pub(super) fn act_as_host(&mut self) -> bool {
        let Host { errands, inbox, .. } = &mut self.host;
        errands.extend(inbox.1.try_iter());
        if errands.is_empty() {
            return self.end_collective(0) || self.end_collective(1);
        }
        let (node, errand) = errands.swap_remove(self.dice.below(errands.len()));
        if let Some(server) = &mut self.engines[node] {
            errand(server);
        }
        true
    }
}
