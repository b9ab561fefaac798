//! The standard streams of the processes that a launcher has started itself.

use bytes::Bytes;

use crate::abi::PMIX_FWD_STDIN_CHANNEL;
use crate::engine::output::Outlet;
use crate::engine::{Engine, LinkId, Then};
use crate::types::{Proc, Status, Text};
use crate::wire::{Answer, Chunk};

impl Engine {
    pub(super) fn child_wrote(&mut self, link: LinkId, bytes: &[u8]) -> bool {
        let Some((source, channel)) = self.tool.children.pipes.get(&link).cloned() else { return false };
        if !bytes.is_empty() && channel != PMIX_FWD_STDIN_CHANNEL {
            let chunk = Chunk::new(source, channel, bytes.to_vec());
            self.pace_source(link, |engine| engine.forward_child_output(&chunk));
        }
        true
    }

    fn forward_child_output(&mut self, chunk: &Chunk) {
        let redirected = self.share_output(chunk);
        _ = self.print_output(chunk, !redirected);
    }

    pub(super) fn child_closed(&mut self, link: LinkId) -> bool {
        let Some((source, channel)) = self.tool.children.pipes.remove(&link) else { return false };
        if channel == PMIX_FWD_STDIN_CHANNEL {
            self.close_outlet(Outlet::Link(link));
        } else {
            self.forward_child_output(&Chunk::new(source.clone(), channel, Bytes::new()));
            self.output_ended(source.nspace);
        }
        true
    }

    /// Closes the input of a job that has ended. What its processes' own children still write is forwarded.
    pub(super) fn close_pipes(&mut self, nspace: &Text) {
        for link in self.inputs_of(&[Proc::wildcard(nspace.clone())]) {
            self.close(link);
        }
    }

    fn inputs_of(&self, targets: &[Proc]) -> Vec<LinkId> {
        let is_wanted =
            |(proc, channel): &(Proc, _)| *channel == PMIX_FWD_STDIN_CHANNEL && proc.is_among(targets);
        self.tool.children.pipes.iter().filter(|(_, pipe)| is_wanted(pipe)).map(|(&link, _)| link).collect()
    }

    /// `PMIx_IOF_push`. The answer waits until the processes have taken the data.
    pub(in crate::engine) fn feed_children(
        &mut self,
        targets: &[Proc],
        data: Bytes,
        is_end: bool,
        then: Then<Answer>,
    ) {
        let links = self.inputs_of(targets);
        if links.is_empty() {
            return then(self, Err(Status::NOT_FOUND));
        }
        if !data.is_empty() {
            for &link in &links {
                self.send_input(link, data.clone());
            }
        }
        self.when_drained(links.iter().copied().map(Outlet::Link).collect(), 0, move |engine| {
            for link in links.into_iter().filter(|_| is_end) {
                engine.close(link);
            }
            then(engine, Ok(Answer::default()));
        });
    }
}
