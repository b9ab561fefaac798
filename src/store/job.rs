//! Everything that this process holds about one namespace.

use std::sync::Arc;

use super::{Harvest, Image, Realm, Row, SharedMap, endpoints, is_reserved, shared_map};
use crate::abi::{PMIX_RANK_VALID, PMIX_RANK_WILDCARD};
use crate::types::key::FABRIC_ENDPT;
use crate::types::{Environment, Info, Proc, Rank, Result, Text, Value, key};

/// What a namespace's set-up adds to the environment of each of its ranks.
pub trait Launch: Send + Sync {
    /// Whether the deferred set-up has run, well or badly.
    fn is_activated(&self) -> bool;
    /// May run in a forked child of the server, so it takes no lock.
    fn prepare(&self, proc: &Proc, job: &Job, environment: &mut dyn Environment) -> Result<()>;
}

/// Cloning is cheap, and a clone does not see later changes.
#[derive(Clone)]
pub struct Job {
    pub image: Arc<Image>,
    /// Values that were set one at a time in this process. The wildcard rank is the job's level.
    stored: SharedMap<Rank, SharedMap<Text, Value>>,
    pub(super) qualified: super::qualified::Qualified,
    /// Rows that came singly. Each is newer than the same rank's row in any harvest.
    rows: SharedMap<Rank, Row>,
    /// Newest first.
    harvests: Vec<Harvest>,
    pub launch: Option<Arc<dyn Launch>>,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            image: Arc::default(),
            stored: shared_map(),
            qualified: Default::default(),
            rows: shared_map(),
            harvests: Vec::new(),
            launch: None,
        }
    }
}

impl Job {
    pub fn store(&mut self, rank: Rank, key: Text, value: Value) {
        if *key == *key::QUALIFIED_VALUE && value.as_infos().is_some() {
            return self.qualified.insert(rank, value);
        }
        match self.stored.get_mut(&rank) {
            Some(values) => values.insert_mut(key, value),
            None => self.stored.insert_mut(rank, shared_map().insert(key, value)),
        }
    }

    pub fn stored(&self, rank: Rank, key: &[u8]) -> Option<&Value> {
        if self.stored.is_empty() { None } else { self.stored.get(&rank)?.get(key) }
    }

    pub fn stored_entries(&self, rank: Rank) -> Vec<Info> {
        self.stored
            .get(&rank)
            .into_iter()
            .flatten()
            .map(|(key, value)| Info::new(key, value.clone()))
            .chain(self.qualified.entries(rank))
            .collect()
    }

    pub fn set_row(&mut self, rank: Rank, row: Row) {
        self.rows.insert_mut(rank, row);
    }

    /// What the rank has put, as far as this process has it.
    pub fn row(&self, rank: Rank) -> Option<Row> {
        let single = if self.rows.is_empty() { None } else { self.rows.get(&rank) };
        single.cloned().or_else(|| self.harvests.iter().find_map(|harvest| harvest.row(rank)))
    }

    /// The same, if it came with a fence.
    pub fn harvested_row(&self, rank: Rank) -> Option<Row> {
        self.row(rank).filter(|_| !self.rows.contains_key(&rank))
    }

    /// Drops the single rows of the ranks that `outdated` accepts.
    pub fn forget_rows(&mut self, outdated: impl Fn(Rank) -> bool) {
        for rank in self.rows.clone().keys().filter(|&&rank| outdated(rank)) {
            self.rows.remove_mut(rank);
        }
    }

    /// Adds the result of a fence, and lets go of what that supersedes.
    pub fn add_harvest(&mut self, harvest: Harvest) {
        self.forget_rows(|rank| harvest.has(rank));
        let mut kept = vec![harvest];
        for older in self.harvests.drain(..) {
            if !older.ranks().all(|rank| kept.iter().any(|newer| newer.has(rank))) {
                kept.push(older);
            }
        }
        self.harvests = kept;
    }

    /// Finds a rank that has put `key`, for callers who take their keys to be unique in the job.
    pub fn owner_of(&self, key: &[u8]) -> Option<Rank> {
        let single = self.stored.keys().chain(self.rows.keys()).copied();
        let mut ranks = single.chain(self.harvests.iter().flat_map(Harvest::ranks));
        ranks.find(|&rank| {
            self.stored(rank, key).is_some() || self.row(rank).is_some_and(|row| row.get(key).is_some())
        })
    }

    /// A rank's value for a key. A reserved key that is not the rank's own is that of its node,
    /// application, job or session. The wildcard rank asks about the job as this node sees it.
    pub fn value(&self, rank: Rank, key: &[u8]) -> Option<Value> {
        if rank >= PMIX_RANK_VALID {
            return self.job_value(key);
        }
        let image = &self.image;
        let own = self.stored(rank, key).cloned().or_else(|| self.row(rank)?.get(key));
        own.or_else(|| image.rank_value(rank, key)).or_else(|| {
            if !is_reserved(key) || image.size().is_some_and(|size| rank >= size) {
                return None;
            }
            match Realm::of(key) {
                _ if key == FABRIC_ENDPT => self.endpoints(rank).or_else(|| self.job_value(key)),
                Realm::Node if image.placement().rank_count() > 0 => {
                    image.node_value(Some(image.node_of(rank)?), key)
                }
                Realm::Node => image.node_value(image.node_of(rank).or(image.this_node()), key),
                Realm::App => image.app_value(image.app_of(rank)?, key),
                Realm::Job | Realm::Session => self.job_value(key),
            }
        })
    }

    fn endpoints(&self, rank: Rank) -> Option<Value> {
        let tables = self.stored(PMIX_RANK_WILDCARD, endpoints::KEY)?.as_bytes()?;
        let placement = self.image.placement();
        endpoints::of_rank(
            tables,
            rank,
            placement.node_of(rank).and_then(|node| placement.name(node)).as_deref(),
        )
    }

    fn job_value(&self, key: &[u8]) -> Option<Value> {
        let image = &self.image;
        self.stored(PMIX_RANK_WILDCARD, key).cloned().or_else(|| image.job_value(key)).or_else(|| {
            match Realm::of(key) {
                Realm::Node => image.node_value(image.this_node(), key),
                Realm::App => image.app_value(image.app_of(PMIX_RANK_WILDCARD).unwrap_or(0), key),
                Realm::Job | Realm::Session => image.session_value(key),
            }
        })
    }

    /// Everything about a rank, or about the job, with one value for each key.
    pub fn entries(&self, rank: Rank) -> Result<Vec<Info>> {
        let mut all = self.stored_entries(rank);
        all.extend(self.row(rank).unwrap_or_default().entries()?.into_iter().rev());
        if rank >= PMIX_RANK_VALID {
            all.extend(self.image.job_entries());
        } else if self.image.size().is_some_and(|size| rank < size) {
            all.extend(self.image.rank_entries(rank));
        }
        all.sort_by(|a, b| a.key.cmp(&b.key));
        all.dedup_by(|later, earlier| {
            later.key == earlier.key && (!later.is(key::QUALIFIED_VALUE) || later.value == earlier.value)
        });
        Ok(all)
    }
}
