//! Lists of processes: the members of groups, and the sets that jobs' descriptions name.

use std::collections::BTreeSet;

use super::{Job, Store};
use crate::abi::{PMIX_RANK_WILDCARD, PMIX_SIZE};
use crate::types::{Info, Proc, Rank, Set, Text, Value, comma_separated, key};
use crate::wire::group::Post;

/// An array of names, or the list with commas that some hosts and stock servers use for one.
pub fn names_in(value: &Value) -> Vec<Text> {
    match value.as_text() {
        Some(list) => comma_separated(list).map(Text::from).collect(),
        None => value.to_strings().unwrap_or_default(),
    }
}

impl Job {
    pub fn names_sets(&self) -> bool {
        let tables = [&self.image.job, &self.image.apps, &self.image.ranks];
        [key::PSET_NAME, key::PSET_NAMES].iter().any(|key| tables.iter().any(|table| table.has_column(key)))
    }

    /// The sets that the job's description puts a rank in, through itself, its application or the job.
    pub fn sets_of(&self, rank: Rank) -> BTreeSet<Text> {
        let levels = |key| {
            let of_app = self.image.app_of(rank).and_then(|app| self.image.app_value(app, key));
            [
                self.value(rank, key),
                of_app,
                self.value(PMIX_RANK_WILDCARD, key).filter(|_| key == key::PSET_NAMES),
            ]
        };
        let mut names: BTreeSet<_> = levels(key::PSET_NAMES).iter().flatten().flat_map(names_in).collect();
        names.extend(levels(key::PSET_NAME).iter().flatten().filter_map(|name| name.as_text().cloned()));
        names
    }
}

impl Store {
    pub fn size_of(&self, nspace: &[u8]) -> Option<u32> {
        self.job(nspace)?.image.size()
    }

    /// The one way to write a list: sorted, without repeats, and with the wildcard for a whole job.
    pub fn canonical(&self, mut procs: Vec<Proc>) -> Vec<Proc> {
        procs.sort_unstable();
        procs.dedup();
        let shortest = |ranks: &[Proc]| {
            let Proc { nspace, rank: last } = &ranks[ranks.len() - 1];
            let is_whole = self
                .size_of(nspace)
                .is_some_and(|size| (ranks.len(), Some(*last)) == (size as usize, size.checked_sub(1)));
            if is_whole || *last == PMIX_RANK_WILDCARD {
                vec![Proc::wildcard(nspace.clone())]
            } else {
                ranks.to_vec()
            }
        };
        procs.chunk_by(|a, b| a.nspace == b.nspace).flat_map(shortest).collect()
    }

    /// Lists the ranks of each job that `which` accepts, in place of its wildcard, if its size is known.
    pub fn spell_out(&self, procs: &[Proc], which: impl Fn(&Text) -> bool) -> Vec<Proc> {
        let mut all = Vec::with_capacity(procs.len());
        for proc in procs {
            match (proc.is_wildcard() && which(&proc.nspace)).then(|| self.size_of(&proc.nspace)).flatten() {
                Some(size) => all.extend((0..size).map(|rank| Proc::new(proc.nspace.clone(), rank))),
                None => all.push(proc.clone()),
            }
        }
        all
    }

    pub fn rank_by_rank(&self, procs: &[Proc]) -> Vec<Proc> {
        self.spell_out(procs, |_| true)
    }

    /// `procs` in their order, less those in `gone`.
    pub fn except(&self, procs: &[Proc], gone: &[Proc]) -> Vec<Proc> {
        let (jobs, gone): (Set<_>, Set<_>) = gone.iter().map(|proc| (&proc.nspace, proc)).unzip();
        let mut rest = self.spell_out(procs, |nspace| jobs.contains(nspace));
        rest.retain(|proc| !gone.contains(proc));
        rest
    }

    /// The process that has `rank` in a group of these members.
    pub fn nth_member(&self, members: &[Proc], rank: Rank) -> Option<Proc> {
        let mut index = rank;
        for member in members {
            let size = if member.is_wildcard() { self.size_of(&member.nspace)? } else { 1 };
            if index < size {
                return Some(Proc::new(
                    member.nspace.clone(),
                    if member.is_wildcard() { index } else { member.rank },
                ));
            }
            index -= size;
        }
        None
    }

    /// Replaces each group that `members_of` knows, or rank of one, by the processes that it stands for.
    pub fn translate<'a>(
        &self,
        procs: Vec<Proc>,
        members_of: impl Fn(&Text) -> Option<&'a [Proc]>,
    ) -> Vec<Proc> {
        let mut translated = Vec::with_capacity(procs.len());
        for proc in procs {
            match members_of(&proc.nspace) {
                Some(members) if proc.is_wildcard() => translated.extend_from_slice(members),
                Some(members) => translated.push(self.nth_member(members, proc.rank).unwrap_or(proc)),
                None => translated.push(proc),
            }
        }
        translated
    }

    /// Keeps what members gave a construct. It outlasts the group: Open MPI destructs that at once.
    pub fn keep_posts(&mut self, posts: &[Post], context: Option<u64>) {
        let qualifier = context.map(|id| Info::new(key::GROUP_CONTEXT_ID, Value::Scalar(PMIX_SIZE, id)));
        for Post { owner, values } in posts {
            let job = self.job_mut(&owner.nspace);
            for info in values {
                if qualifier.is_some() {
                    job.qualified.insert(owner.rank, super::qualify(info.clone(), qualifier.as_slice()));
                }
                // A member cannot replace what the host has said about it.
                if info.is(key::GROUP_LOCAL_CID) || qualifier.is_none() && !super::is_reserved(&info.key) {
                    job.store(owner.rank, info.key.clone(), info.value.clone());
                }
            }
        }
    }
}
