//! What a construct leaves with its members and their server.

use crate::engine::server::Caller;
use crate::engine::server::collective::Round;
use crate::engine::server::fence::Harvests;
use crate::engine::{Engine, SharedBody};
use crate::types::{Map, Proc, Result, Set, Status, Text};
use crate::wire::Writer;
use crate::wire::group::{Formed, Layout, Share};

impl Engine {
    /// Keeps another node's jobs for as long as a local member's job lasts, with their descriptions.
    pub(super) fn adopt_jobs(&mut self, share: &Share, round: &Round) -> Result<()> {
        let own: Set<_> = round.arrived.iter().map(|proc| &proc.nspace).collect();
        let is_here = |job: &&Text| *job == &self.me().nspace || self.server.namespaces.contains_key(*job);
        let own: Vec<_> = own.into_iter().filter(is_here).collect();
        if own.is_empty() {
            return Err(Status::NOT_FOUND);
        }
        for asker in own {
            share.jobs.iter().try_for_each(|nspace| self.keep_for(asker, nspace))?;
        }
        for (nspace, description) in &share.descriptions {
            self.store_fetched(&Proc::wildcard(nspace.clone()), description.clone())?;
        }
        Ok(())
    }

    /// Each form of the reply is encoded once.
    pub(super) fn answer_construct(
        &mut self,
        round: Round,
        formed: &Formed,
        partial: bool,
        harvests: &Harvests,
    ) {
        let mut replies = Map::default();
        for call in round.calls {
            let caller = &call.caller;
            let (layout, brief) =
                (Layout::of(caller.version, caller.native), round.group.brief.contains(&caller.proc));
            let reply =
                replies.entry((layout, brief, caller.proc.nspace.clone(), caller.uid)).or_insert_with(|| {
                    let mut out = Writer::default();
                    out.item(&if partial { Status::PARTIAL_SUCCESS } else { Status::SUCCESS });
                    let members =
                        if brief { formed.members.clone() } else { self.store.rank_by_rank(&formed.members) };
                    Formed { members, ..formed.clone() }.write(layout, &mut out);
                    match layout {
                        Layout::WithMembers => out.raw(&self.members_jobs(&formed.members, caller)?),
                        Layout::Native => {
                            out.byte_object(&self.members_jobs(&formed.members, caller)?);
                            self.write_harvests(harvests, caller, &mut out);
                        }
                        Layout::ContextOnly | Layout::WithPosts => {}
                    }
                    out.finish().map(SharedBody::new)
                });
            match reply {
                Ok(reply) => self.respond_shared(call, reply),
                Err(status) => self.respond(call, Err(*status)),
            }
        }
    }

    /// The descriptions of the members' other jobs, as far as the caller may read them.
    fn members_jobs(&mut self, members: &[Proc], caller: &Caller) -> Result<bytes::Bytes> {
        let jobs: Set<_> = members.iter().map(|proc| &proc.nspace).collect();
        let jobs: Vec<_> = jobs.into_iter().filter(|nspace| self.may_read(caller, nspace)).cloned().collect();
        let mut out = Writer::default();
        self.write_other_jobs(&jobs, &caller.proc.nspace, caller.native, &mut out)?;
        out.finish()
    }
}
