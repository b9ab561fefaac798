//! Instant-on ports: the site's pools, and which of their ports live jobs hold on each node.

use super::inventory::Inventory;
use super::port_set::PortSet;
use super::request::Allocation;
use crate::store::endpoints::{Row, Table};
use crate::store::short_name;
use crate::types::{Map, Result, Settings, Status, Text};

const POOLS: &str = "pnet_tcp_static_ports";
const DEFAULT_ALLOCATION: &str = "pnet_tcp_default_network_allocation";
const PROTOCOLS: [&str; 2] = ["tcp", "udp"];

pub fn is_protocol(kind: &[u8]) -> bool {
    PROTOCOLS.iter().any(|protocol| kind.eq_ignore_ascii_case(protocol.as_bytes()))
}

pub fn has_pools(settings: &Settings) -> bool {
    settings.get(POOLS).is_some() && settings.allows("pnet", "tcp")
}

/// One group of a setting: `TYPE:[PLANE:]REST`.
struct Group<T> {
    protocol: Text,
    plane: Option<Text>,
    rest: T,
}

fn groups<T>(text: &str, read_rest: impl Fn(&str) -> Option<T>) -> Option<Vec<Group<T>>> {
    let group = |text: &str| {
        let (protocol, rest) = text.split_once(':').unwrap_or((PROTOCOLS[0], text));
        let (plane, rest) = rest.rsplit_once(':').unwrap_or(("", rest));
        let (protocol, plane) = (protocol.trim().to_ascii_lowercase(), plane.trim());
        is_protocol(protocol.as_bytes()).then_some(Group {
            protocol: protocol.into(),
            plane: (!plane.is_empty()).then(|| plane.into()),
            rest: read_rest(rest.trim())?,
        })
    };
    text.split(';').filter(|text| !text.trim().is_empty()).map(group).collect()
}

/// What the site gives to a request that names no ports of its own.
pub fn default_allocations(asked: &Allocation, settings: &Settings) -> Vec<Allocation> {
    let expected = "groups such as tcp:2 or udp:10.1.0.0/16:1, with ; between them";
    let defaults =
        settings.parsed(DEFAULT_ALLOCATION, expected, |text| groups(text, |count| count.parse().ok()));
    let defaults = defaults.filter(|_| settings.allows("pnet", "tcp")).unwrap_or_default().into_iter();
    defaults
        .filter(|group| asked.kind.as_ref().is_none_or(|kind| kind.eq_ignore_ascii_case(&group.protocol)))
        .map(|Group { protocol, plane, rest }| Allocation {
            kind: Some(protocol),
            plane: asked.plane.clone().or(plane),
            per_rank: rest,
            ..asked.clone()
        })
        .collect()
}

/// Ports that one job holds.
pub struct Grant {
    pub protocol: Text,
    pub plane: Option<Text>,
    /// What this server made it for; nothing if another server made it.
    request: Option<(Allocation, Vec<Row>)>,
    by_node: Vec<(Text, PortSet)>,
}

impl Grant {
    pub fn answers(&self, asked: &Allocation, placement: &[Row]) -> bool {
        self.request.as_ref().is_some_and(|request| request.0 == *asked && request.1 == placement)
    }

    /// The ports that it holds on any node.
    pub fn all(&self) -> PortSet {
        PortSet::of(self.by_node.iter().flat_map(|(_, ports)| ports.ranges()).copied())
    }

    /// The rows of the endpoint table, given those of the placement that the grant was made for.
    pub fn rows(&self, placement: &[Row], inventory: &Inventory) -> Vec<Row> {
        let row = |(placed, (node, ports)): (&Row, &(Text, PortSet))| {
            let row = Row { ports: ports.ranges().to_vec(), ..placed.clone() };
            match self.plane.as_ref().and_then(|plane| inventory.locate(node, plane)) {
                Some(at) => {
                    Row { address: at.address, device_name: at.device_name, device_id: at.device_id, ..row }
                }
                None => row,
            }
        };
        placement.iter().zip(&self.by_node).map(row).collect()
    }
}

/// The ports in use, by protocol and node.
#[derive(Default)]
pub struct Ledger(Map<(Text, Text), PortSet>);

impl Ledger {
    /// Takes ports on every node of `placement`, from the first pool that has enough on all of them.
    pub fn allocate(&mut self, asked: &Allocation, placement: &[Row], settings: &Settings) -> Result<Grant> {
        let expected =
            "groups such as tcp:32000-32999 or udp:10.1.0.0/16:40000,40010-40019, with ; between them";
        let pools = settings.parsed(POOLS, expected, |text| groups(text, PortSet::parse));
        let pools = pools.filter(|_| settings.allows("pnet", "tcp")).unwrap_or_default();
        let suits = |pool: &&Group<PortSet>| {
            asked.kind.as_ref().is_none_or(|kind| kind.eq_ignore_ascii_case(&pool.protocol))
                && (asked.plane.is_none() || pool.plane.is_none() || asked.plane == pool.plane)
        };
        let grant_from = |pool: &Group<PortSet>| {
            let take = |row: &Row| {
                let count = row.rank_count().checked_mul(asked.per_rank as usize)? + asked.per_node as usize;
                Some((
                    row.node.clone(),
                    self.free_among(&pool.rest, &pool.protocol, &row.node).lowest(count)?,
                ))
            };
            let by_node = placement.iter().map(take).collect::<Option<_>>()?;
            Some(Grant {
                protocol: pool.protocol.clone(),
                plane: asked.plane.clone().or(pool.plane.clone()),
                request: Some((asked.clone(), placement.to_vec())),
                by_node,
            })
        };
        let grant = pools.iter().filter(suits).find_map(grant_from).ok_or_else(|| {
            let id = asked.id.clone().unwrap_or_default();
            log::error!("the fabric allocation {id} needs more ports than are free: add to PMIX_MCA_{POOLS}");
            Status::OUT_OF_RESOURCE
        })?;
        self.record(&grant);
        Ok(grant)
    }

    /// Takes this node's part of a table, which another server may have allocated.
    pub fn claim(&mut self, table: &Table, node: &Text, held: &[Grant]) -> Result<Option<Grant>> {
        let Some(row) = table.row_of(node).or_else(|| table.row_of(short_name(node))) else {
            return Ok(None);
        };
        let held =
            held.iter().filter(|grant| grant.protocol == table.protocol).flat_map(|grant| &grant.by_node);
        let held = held.filter(|(node, _)| *node == row.node);
        let wanted = held.fold(PortSet::of(row.ports), |wanted, (_, held)| wanted.without(held));
        if wanted.is_empty() {
            return Ok(None);
        }
        if self.free_among(&wanted, &table.protocol, &row.node) != wanted {
            log::error!(
                "another job on {node} holds some of the {} ports {wanted}: \
                 give each server that launches jobs its own PMIX_MCA_{POOLS}",
                table.protocol
            );
            return Err(Status::OUT_OF_RESOURCE);
        }
        let grant = Grant {
            protocol: table.protocol.clone(),
            plane: None,
            request: None,
            by_node: vec![(row.node, wanted)],
        };
        self.record(&grant);
        Ok(Some(grant))
    }

    pub fn release(&mut self, grant: Grant) {
        for (node, ports) in grant.by_node {
            let place = (grant.protocol.clone(), node);
            let left = self.0.remove(&place).unwrap_or_default().without(&ports);
            if !left.is_empty() {
                self.0.insert(place, left);
            }
        }
    }

    fn free_among(&self, ports: &PortSet, protocol: &Text, node: &Text) -> PortSet {
        self.0
            .get(&(protocol.clone(), node.clone()))
            .map_or_else(|| ports.clone(), |used| ports.without(used))
    }

    fn record(&mut self, grant: &Grant) {
        for (node, ports) in &grant.by_node {
            let used = self.0.entry((grant.protocol.clone(), node.clone())).or_default();
            *used = used.with(ports);
        }
    }
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;

    use super::*;
    use crate::fabric::inventory::tests::device;
    use crate::store::endpoints;
    use crate::types::{Array, Rank, Value};
    use crate::wire::maps;

    fn row(node: &str, ranks: impl IntoIterator<Item = Rank>) -> Row {
        let mut list = Vec::new();
        maps::write_rank_list(&mut list, ranks.into_iter());
        Row { node: node.into(), ranks: maps::rank_list(&list).unwrap(), ..Row::default() }
    }

    fn allocate(ledger: &mut Ledger, pool: &str, per_rank: u32, placement: &[Row]) -> Result<Grant> {
        let asked = Allocation { per_rank, ..Allocation::default() };
        ledger.allocate(&asked, placement, &Settings::from_pairs(&[(POOLS, pool)]))
    }

    fn addresses(table: &Bytes, rank: Rank, node: Option<&[u8]>) -> Vec<String> {
        let Some(Value::Array(Array::Values(_, endpoints))) = endpoints::of_rank(table, rank, node) else {
            return vec![];
        };
        let address = |endpoint: &Value| match endpoint {
            Value::Record(_, fields) => {
                String::from_utf8_lossy(fields[2].as_bytes().unwrap()).replace('\0', "")
            }
            other => panic!("{other:?}"),
        };
        endpoints.iter().map(address).collect()
    }

    #[test]
    fn live_jobs_share_no_port_on_a_node() {
        let (mut ledger, pool) = (Ledger::default(), "tcp:100-103,200-201");
        let first = allocate(&mut ledger, pool, 2, &[row("a", 0..2)]).unwrap();
        let second = allocate(&mut ledger, pool, 1, &[row("b", 0..1), row("a", 1..2)]).unwrap();
        assert_eq!((first.all().to_string(), second.all().to_string()), ("100-103".into(), "100,200".into()));

        let both = [row("b", 0..2), row("a", 2..4)];
        assert_eq!(allocate(&mut ledger, pool, 1, &both).err(), Some(Status::OUT_OF_RESOURCE));
        ledger.release(first);
        assert_eq!(allocate(&mut ledger, pool, 1, &both).unwrap().all().to_string(), "100-102");
        assert_eq!(allocate(&mut ledger, "", 1, &both).err(), Some(Status::OUT_OF_RESOURCE));
    }

    #[test]
    fn any_ranks_addresses_follow_from_the_table() {
        let mut inventory = Inventory::default();
        inventory.deliver(&[device("z", "eth1", "Ethernet", "fd00::7")], None).unwrap();
        let placement = [row("z", [0, 2, 4, 9]), row("a", [3, 1])];
        let grant = allocate(&mut Ledger::default(), "udp:fd00::/8:10-14,20-29", 2, &placement).unwrap();
        let table = Table::encode(&grant.protocol, 2, 0, &mut grant.rows(&placement, &inventory)).unwrap();
        assert_eq!(addresses(&table, 4, Some(b"z")), ["udp://[fd00::7]:14", "udp://[fd00::7]:20"]);
        assert_eq!(addresses(&table, 9, None), ["udp://[fd00::7]:21", "udp://[fd00::7]:22"]);
        assert_eq!(addresses(&table, 1, Some(b"a")), ["udp://a:12", "udp://a:13"]);
        assert!(addresses(&table, 5, None).is_empty());
    }

    #[test]
    fn the_table_grows_with_nodes_and_not_with_ranks() {
        let size = |per_node: u32| {
            let placement: Vec<_> = (0..100)
                .map(|node| row(&format!("n{node}"), (0..per_node).map(|it| it * 100 + node)))
                .collect();
            let grant = allocate(&mut Ledger::default(), "tcp:30000-39999", 1, &placement).unwrap();
            Table::encode(b"tcp", 1, 0, &mut grant.rows(&placement, &Inventory::default())).unwrap().len()
        };
        assert_eq!(size(2), size(120));
    }

    #[test]
    fn a_node_refuses_ports_that_another_launcher_gave_away() {
        let placement = [row("a", 0..2)];
        let grant = allocate(&mut Ledger::default(), "tcp:10-19", 1, &placement).unwrap();
        let table = Table::encode(b"tcp", 1, 0, &mut grant.rows(&placement, &Inventory::default())).unwrap();
        let (table, node, mut ledger) =
            (&Table::all_in(&table).unwrap()[0], "a.site".into(), Ledger::default());
        let held = [ledger.claim(table, &node, &[]).unwrap().unwrap()];
        assert!(ledger.claim(table, &node, &held).unwrap().is_none());
        assert_eq!(ledger.claim(table, &node, &[]).err(), Some(Status::OUT_OF_RESOURCE));
    }
}
