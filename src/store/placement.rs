//! Which ranks are on which node, looked up from either side without expanding the maps.

use bytes::Bytes;
use zerocopy::byteorder::native_endian::U32;
use zerocopy::{FromBytes, IntoBytes};

use super::table::{Table, TableBuilder};
use crate::abi::PMIX_UINT32;
use crate::types::{Rank, Result, Status, Text, Value, limits, try_vec};
use crate::wire::maps::{self, Span};
use crate::wire::{Reader, Writer};

const NODE: &[u8] = b"n";
const LOCAL_RANK: &[u8] = b"l";
const NAME: &[u8] = b"h";
const SPANS: &[u8] = b"s";
/// Row `i` of this column is the node whose name sorts `i`-th.
const BY_NAME: &[u8] = b"o";

/// Nodes are numbered by their place in the node map.
#[derive(Clone, Default)]
pub struct Placement {
    pub(super) ranks: Table,
    nodes: Table,
    node_count: u32,
    rank_count: u32,
    occupied_count: u32,
}

impl Placement {
    /// `spans` has an entry for each name. An empty name is a node that the host did not name.
    pub(super) fn write(names: &[Text], spans: &[Vec<Span>], out: &mut Writer) -> Result<()> {
        let mut nodes = TableBuilder::default();
        let mut by_name = try_vec(names.len())?;
        by_name.extend(0..names.len() as u32);
        by_name.sort_by_key(|&node| &names[node as usize]);
        // Consecutive ranks: the first, how many, their node, and the first one's local rank.
        let mut blocks: Vec<[u32; 4]> = Vec::new();
        for (node, (name, spans)) in (0..).zip(names.iter().zip(spans)) {
            let flat: Vec<_> = spans.iter().map(|span| [span.first, span.count, span.stride]).collect();
            nodes.set(node, NAME, &name.clone().into())?;
            nodes.set(node, SPANS, &Bytes::copy_from_slice(flat.as_bytes()).into())?;
            nodes.set(node, BY_NAME, &by_name[node as usize].into())?;
            let mut local_rank = 0;
            for span in spans {
                let (pieces, length) = if span.stride == 1 { (1, span.count) } else { (span.count, 1) };
                blocks.try_reserve(pieces as usize)?;
                let firsts = span.ranks().take(pieces as usize).zip(local_rank..);
                blocks.extend(firsts.map(|(first, local_rank)| [first, length, node, local_rank]));
                local_rank += span.count;
            }
        }
        blocks.sort_unstable_by_key(|&[first, ..]| first);
        let mut ranks = TableBuilder::default();
        let (mut end, mut rank_count) = (0, 0);
        for [first, length, node, local_rank] in blocks {
            if first < end {
                log::error!("the job's rank map places rank {first} twice");
                return Err(Status::BAD_PARAM);
            }
            (end, rank_count) = (first + length, rank_count + length);
            ranks.set_sequence(first..end, NODE, PMIX_UINT32, node, 0)?;
            ranks.set_sequence(first..end, LOCAL_RANK, PMIX_UINT32, local_rank, 1)?;
        }
        ranks.write(out)?;
        nodes.write(out)?;
        out.unsigned(names.len() as u64);
        out.unsigned(rank_count.into());
        out.unsigned(spans.iter().filter(|spans| rank_count == 0 || !spans.is_empty()).count() as u64);
        Ok(())
    }

    pub(super) fn read(input: &mut Reader) -> Result<Self> {
        let (ranks, nodes) = (Table::read(input)?, Table::read(input)?);
        let (node_count, rank_count): (u32, _) = (input.narrow()?, input.narrow()?);
        // Searches go through all nodes, so the table has to hold as many as are announced.
        let holds_all = node_count == 0 || nodes.number(node_count - 1, BY_NAME).is_some();
        if node_count as usize > limits::MAP_NODES || !holds_all {
            return Err(Status::OUT_OF_RESOURCE);
        }
        Ok(Self { ranks, nodes, node_count, rank_count, occupied_count: input.narrow()? })
    }

    pub fn node_count(&self) -> u32 {
        self.node_count
    }

    pub fn rank_count(&self) -> u32 {
        self.rank_count
    }

    pub fn node_of(&self, rank: Rank) -> Option<u32> {
        self.ranks.number(rank, NODE)
    }

    pub fn local_rank_of(&self, rank: Rank) -> Option<u32> {
        self.ranks.number(rank, LOCAL_RANK)
    }

    pub fn name(&self, node: u32) -> Option<Text> {
        self.nodes.get(node, NAME)?.as_text().filter(|name| !name.is_empty()).cloned()
    }

    pub fn node_named(&self, name: &[u8]) -> Option<u32> {
        let (mut low, mut high) = (0, self.node_count);
        while low < high {
            let middle = low.midpoint(high);
            let node = self.nodes.number(middle, BY_NAME)?;
            match (*self.name(node).unwrap_or_default()).cmp(name) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(node),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }

    pub fn spans(&self, node: u32) -> Vec<Span> {
        let Some(Value::Bytes(_, flat)) = self.nodes.get(node, SPANS) else { return Vec::new() };
        let flat = <[[U32; 3]]>::ref_from_bytes(&flat).unwrap_or_default();
        flat.iter()
            .map(|[first, count, stride]| Span {
                first: first.get(),
                count: count.get(),
                stride: stride.get(),
            })
            .collect()
    }

    /// In the order of their local ranks.
    pub fn ranks_on(&self, node: u32) -> impl Iterator<Item = Rank> + use<> {
        self.spans(node).into_iter().flat_map(Span::ranks)
    }

    pub fn count_on(&self, node: u32) -> u32 {
        self.spans(node).iter().map(|span| span.count).fold(0, u32::saturating_add)
    }

    /// How many nodes have ranks. With no rank map, all are taken to.
    pub fn occupied_count(&self) -> u32 {
        self.occupied_count
    }

    /// The names of those nodes.
    pub fn occupied_names(&self) -> Vec<Text> {
        let occupied = |&node: &u32| self.rank_count == 0 || self.count_on(node) > 0;
        (0..self.node_count).filter(occupied).filter_map(|node| self.name(node)).collect()
    }

    /// The node map as a bare list.
    pub fn node_list(&self) -> Vec<u8> {
        (0..self.node_count).filter_map(|node| self.name(node)).collect::<Vec<_>>().join(&b',')
    }

    /// The rank map as a bare list.
    pub fn rank_lists(&self) -> Vec<u8> {
        let mut lists = Vec::new();
        for node in 0..self.node_count {
            if node > 0 {
                lists.push(b';');
            }
            maps::write_rank_list(&mut lists, self.ranks_on(node));
        }
        lists
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::Format;

    #[test]
    fn a_count_of_nodes_that_the_table_lacks_is_refused() {
        let read = |node_count: u64| {
            let mut out = Writer::default();
            Placement::write(&["a".into(), "b".into()], &[Vec::new(), Vec::new()], &mut out).unwrap();
            out.truncate(out.written().len() - 3);
            out.unsigned(node_count);
            out.unsigned(0);
            out.unsigned(node_count);
            Placement::read(&mut Reader::new(out.finish().unwrap(), Format::Plain)).map(|it| it.node_count())
        };
        assert_eq!(read(2), Ok(2));
        assert_eq!(read(3), Err(Status::OUT_OF_RESOURCE));
        assert_eq!(read(u32::MAX.into()), Err(Status::OUT_OF_RESOURCE));
    }
}
