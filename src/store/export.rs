//! Spells an [`Image`] out again as keys and values, for stock peers and for merging.

use super::builder::RANK_BLOB;
use super::table::Table;
use super::{Image, ImageBuilder};
use crate::abi::PMIX_PROC_RANK;
use crate::types::{Directives, Info, Rank, Result, Value, key};
use crate::wire::Writer;

/// Stock reads per-rank keys in one shape from a job's description and in another from a get's reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RankShape {
    Blobs,
    Arrays,
}

/// Puts `leading` first, where stock expects them, and adds those of `derived` that are missing.
fn completed(
    given: Vec<Info>,
    leading: &[&[u8]],
    derived: &[&[u8]],
    value: impl Fn(&[u8]) -> Option<Value>,
) -> Vec<Info> {
    let missing = derived.iter().filter(|key| given.find(key).is_none());
    let mut all: Vec<_> =
        leading.iter().chain(missing).filter_map(|key| Some(Info::new(key, value(key)?))).collect();
    all.extend(given.into_iter().filter(|info| !leading.contains(&&*info.key)));
    all
}

impl Image {
    fn known_ranks(&self) -> impl Iterator<Item = Rank> + use<> {
        Table::rows_of(&[&self.ranks, &self.placement().ranks])
    }

    /// Everything about a rank, its number first.
    pub fn rank_entries(&self, rank: Rank) -> Vec<Info> {
        use key::*;
        // Stock 5.0 and 6.1 clients crash on a rank that has no host name.
        let derived = [HOSTNAME, NODEID, LOCAL_RANK, NODE_RANK, APPNUM, APP_RANK, GLOBAL_RANK];
        completed(self.ranks.row(rank), &[RANK], &derived, |key| match key {
            RANK => Some(Value::rank(rank)),
            _ => self.rank_value(rank, key),
        })
    }

    pub fn node_entries(&self, node: u32) -> Vec<Info> {
        use key::*;
        let derived = [LOCAL_PEERS, LOCAL_SIZE, LOCALLDR, NODE_SIZE];
        completed(self.nodes.row(node), &[HOSTNAME, NODEID], &derived, |key| self.node_value(Some(node), key))
    }

    pub fn app_entries(&self, app: u32) -> Vec<Info> {
        completed(self.apps.row(app), &[key::APPNUM], &[key::APP_SIZE, key::APPLDR], |key| match key {
            key::APPNUM => Some(app.into()),
            _ => self.app_value(app, key),
        })
    }

    pub fn job_entries(&self) -> Vec<Info> {
        use key::*;
        let derived = [MAX_PROCS, NUM_NODES, NODE_LIST, JOB_NUM_APPS];
        completed(self.job.row(0), &[JOB_SIZE], &derived, |key| self.job_value(key))
    }

    pub fn session_entries(&self) -> Vec<Info> {
        let id = |key: &[u8]| self.session_value(key).or(Some(u32::MAX.into()));
        completed(self.session.row(0), &[key::SESSION_ID], &[], id)
    }

    /// Writes the job as a stock server's `hash` store would.
    pub fn write_for_stock(&self, shape: RankShape, out: &mut Writer) {
        out.key_value(key::SESSION_INFO_ARRAY, &self.session_entries().into());
        for node in 0..self.placement().node_count() {
            out.key_value(key::NODE_INFO_ARRAY, &self.node_entries(node).into());
        }
        let mut apps = self.app_numbers();
        if apps.is_empty() {
            apps.extend(self.app_of(0));
        }
        for app in apps {
            out.key_value(key::APP_INFO_ARRAY, &self.app_entries(app).into());
        }
        out.key_values(&self.job_entries());
        for rank in self.known_ranks() {
            let entries = self.rank_entries(rank);
            match shape {
                RankShape::Arrays => _ = out.key_value(key::PROC_INFO_ARRAY, &entries.into()),
                RankShape::Blobs => {
                    let mut blob = Writer::default();
                    blob.number(PMIX_PROC_RANK, rank.into()).key_values(&entries[1..]);
                    match blob.finish() {
                        Ok(blob) => _ = out.key_value(RANK_BLOB, &blob.into()),
                        Err(status) => out.fail(status),
                    }
                }
            }
        }
    }

    /// This image with what a later registration of the same job gave laid over it.
    pub fn updated(&self, later: &Self, hostname: &[u8]) -> Result<Self> {
        let mut builder = ImageBuilder::default();
        self.replay(&mut builder)?;
        later.replay(&mut builder)?;
        builder.finish(hostname)
    }

    /// Feeds a builder what was given, leaving out what was derived.
    fn replay(&self, builder: &mut ImageBuilder) -> Result<()> {
        for map in [key::NODE_MAP_RAW, key::PROC_MAP_RAW] {
            if let Some(list) = self.job_value(map) {
                builder.add(map, &list)?;
            }
        }
        builder.add(key::JOB_INFO_ARRAY, &self.job.row(0).into())?;
        builder.add(key::SESSION_INFO_ARRAY, &self.session.row(0).into())?;
        for (table, key) in [(&self.nodes, key::NODE_INFO_ARRAY), (&self.apps, key::APP_INFO_ARRAY)] {
            Table::rows_of(&[table]).try_for_each(|row| builder.add(key, &table.row(row).into()))?;
        }
        for rank in Table::rows_of(&[&self.ranks]) {
            self.ranks
                .row(rank)
                .iter()
                .try_for_each(|info| builder.add_to_rank(rank, &info.key, &info.value))?;
        }
        Ok(())
    }
}
