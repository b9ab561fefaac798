//! Turns a host's description of a job into an [`Image`].

use super::placement::Placement;
use super::table::TableBuilder;
use super::{Image, Realm};
use crate::abi::PMIX_PROC_RANK;
use crate::types::{Directives, Info, Map, Rank, Result, Status, Text, Value, key, limits};
use crate::wire::maps::{self, Span};
use crate::wire::{Format, Reader, Writer, compress};

/// How a stock server sends one rank's registered keys to its clients.
pub const RANK_BLOB: &[u8] = b"pmix.pblob";

#[derive(Default)]
pub struct ImageBuilder {
    job: TableBuilder,
    session: TableBuilder,
    apps: TableBuilder,
    ranks: TableBuilder,
    names: Vec<Text>,
    spans: Vec<Vec<Span>>,
    /// These wait for the end, because the node map may come after them.
    node_arrays: Vec<Vec<Info>>,
    /// The format of the items inside a [`RANK_BLOB`].
    format: Format,
}

impl ImageBuilder {
    pub fn for_format(format: Format) -> Self {
        Self { format, ..Self::default() }
    }

    /// Adds one entry of `PMIx_server_register_nspace`, or of a server's reply.
    pub fn add(&mut self, key: &[u8], value: &Value) -> Result<()> {
        let array = || value.as_infos().ok_or(Status::BAD_PARAM);
        match key {
            key::NODE_MAP | key::NODE_MAP_RAW => self.names = maps::nodes(value)?,
            key::PROC_MAP | key::PROC_MAP_RAW => self.spans = maps::ranks(value)?,
            key::JOB_INFO_ARRAY => array()?.iter().try_for_each(|info| self.add(&info.key, &info.value))?,
            key::SESSION_INFO_ARRAY => array()?.iter().try_for_each(|info| self.add_to_session(info))?,
            key::NODE_INFO_ARRAY => self.node_arrays.push(array()?.to_vec()),
            key::APP_INFO_ARRAY => {
                let app = array()?.integer(key::APPNUM)?.unwrap_or(0);
                array()?.iter().try_for_each(|info| self.apps.set(app, &info.key, &info.value))?;
            }
            key::PROC_INFO_ARRAY => {
                let rank = Self::rank_of(array()?.first().ok_or(Status::BAD_PARAM)?, array()?)?;
                array()?.iter().try_for_each(|info| self.add_to_rank(rank, &info.key, &info.value))?;
            }
            RANK_BLOB => {
                let mut blob = Reader::new(value.as_bytes().ok_or(Status::BAD_PARAM)?.clone(), self.format);
                let rank = blob.number(PMIX_PROC_RANK)?;
                while !blob.is_empty() {
                    let Info { key, value, .. } = blob.key_value()?;
                    self.add_to_rank(rank, &key, &compress::plain(value)?)?;
                }
            }
            key::REGISTER_NODATA => {}
            // A 4.2 server describes another job's nodes under their names.
            _ if array().is_ok_and(|it| {
                it.text(key::HOSTNAME).is_ok_and(|name| name.is_some_and(|name| **name == *key))
            }) =>
            {
                self.add(key::NODE_INFO_ARRAY, value)?;
            }
            _ if Realm::of(key) == Realm::Session => self.session.set(0, key, value)?,
            _ => self.job.set(0, key, value)?,
        }
        Ok(())
    }

    /// The Standard wants the rank or the process first, but some hosts put it elsewhere.
    fn rank_of(first: &Info, all: &[Info]) -> Result<Rank> {
        match all.find(key::RANK).or(all.find(key::PROCID)).unwrap_or(&first.value) {
            Value::Proc(proc) => Ok(proc.rank),
            rank @ Value::Scalar(PMIX_PROC_RANK, _) => rank.as_integer().ok_or(Status::BAD_PARAM),
            _ => all.integer(key::RANK)?.ok_or(Status::BAD_PARAM),
        }
    }

    #[inline]
    pub fn add_to_rank(&mut self, rank: Rank, key: &[u8], value: &Value) -> Result<()> {
        self.ranks.set(rank, key, value)
    }

    fn add_to_session(&mut self, info: &Info) -> Result<()> {
        match &*info.key {
            key::NODE_INFO_ARRAY => self.add(&info.key, &info.value),
            // This is how stock says that there is no session.
            key::SESSION_ID if info.value.as_integer() == Some(u32::MAX) => Ok(()),
            key => self.session.set(0, key, &info.value),
        }
    }

    /// Finds each node array its row, adding nodes that the map lacks.
    fn node_table(&mut self) -> Result<TableBuilder> {
        let mut nodes = TableBuilder::default();
        if self.node_arrays.is_empty() {
            return Ok(nodes);
        }
        let has_rank_map = !self.spans.iter().all(Vec::is_empty);
        let mut by_name: Map<Text, usize> = self.names.iter().cloned().zip(0..).collect();
        let mut by_id = Map::default();
        let mapped = self.names.len();
        for array in std::mem::take(&mut self.node_arrays) {
            let (name, id) = (array.text(key::HOSTNAME)?, array.integer::<usize>(key::NODEID)?);
            let known = match (name, id) {
                (Some(name), _) => by_name.get(name).copied(),
                (None, Some(id)) => by_id.get(&id).copied().or((id < mapped).then_some(id)),
                (None, None) => return Err(Status::BAD_PARAM),
            };
            let node = known.unwrap_or(self.names.len());
            if known.is_none() {
                self.names.push(name.cloned().unwrap_or_default());
                self.spans.push(Vec::new());
                by_name.extend(name.map(|name| (name.clone(), node)));
            }
            by_id.extend(id.map(|id| (id, node)));
            if !has_rank_map && let Some(Value::String(Some(peers))) = array.find(key::LOCAL_PEERS) {
                self.spans[node] = maps::rank_list(peers)?;
            }
            array.iter().try_for_each(|info| nodes.set(node as u32, &info.key, &info.value))?;
        }
        Ok(nodes)
    }

    /// `hostname` is the name of this node.
    pub fn finish(mut self, hostname: &[u8]) -> Result<Image> {
        if !self.names.is_empty() && self.spans.len() > self.names.len() {
            log::error!(
                "the job's rank map has {} nodes but its node map only {}",
                self.spans.len(),
                self.names.len()
            );
            return Err(Status::BAD_PARAM);
        }
        let count = self.names.len().max(self.spans.len());
        self.names.resize(count, Text::default());
        self.spans.resize(count, Vec::new());
        let nodes = self.node_table()?;
        if self.spans.iter().flatten().map(|span| span.count as usize).sum::<usize>() > limits::MAP_RANKS {
            return Err(Status::OUT_OF_RESOURCE);
        }
        let mut out = Writer::default();
        for table in [self.job, self.session, self.apps, nodes, self.ranks] {
            table.write(&mut out)?;
        }
        Placement::write(&self.names, &self.spans, &mut out)?;
        Image::open(out.finish()?, hostname)
    }
}
