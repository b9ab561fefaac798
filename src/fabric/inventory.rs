//! The devices of this node and of those whose inventory was delivered, and the fabrics they form.

use std::collections::BTreeMap;
use std::net::IpAddr;

use super::interfaces::{LOOPBACK, NETWORK_ADDRESS, network_covers};
use crate::abi::{PMIX_LINK_DOWN, PMIX_LINK_STATE};
use crate::types::{Directives, Info, Result, Status, Text, Value, key, limits, support};

/// The attributes of one device.
type Device = Vec<Info>;

fn text<'a>(device: &'a [Info], key: &[u8]) -> Option<&'a Text> {
    device.find(key)?.as_text()
}

fn texts<'a>(device: &'a [Info], key: &'a [u8]) -> impl Iterator<Item = &'a Text> {
    device.iter().filter(move |info| info.is(key)).filter_map(|info| info.value.as_text())
}

/// A provider names its fabric. The kernel's devices form one for each type of link.
fn fabric_of(device: &[Info]) -> Option<&Text> {
    text(device, key::FABRIC_IDENTIFIER).or_else(|| text(device, key::FABRIC_DEVICE_TYPE))
}

fn vendor_of(device: &[Info]) -> Option<&Text> {
    text(device, key::FABRIC_VENDOR).or_else(|| text(device, key::FABRIC_DEVICE_VENDOR))
}

/// A plane is the name of an interface, a provider's own word, or a network in CIDR notation.
fn is_on_plane(device: &[Info], plane: &Text) -> bool {
    text(device, key::FABRIC_DEVICE_NAME) == Some(plane)
        || texts(device, key::FABRIC_PLANE).any(|own| own == plane)
        || address_within(device, plane).is_some()
}

fn address_within<'a>(device: &'a [Info], network: &Text) -> Option<&'a Text> {
    let is_inside = |address: IpAddr| network.contains(&b'/') && network_covers(network, address);
    texts(device, NETWORK_ADDRESS).find(|address| address.parse().is_some_and(is_inside))
}

/// The directives of `PMIx_Fabric_register`.
#[derive(Clone, Default, PartialEq)]
pub struct Selection {
    identifier: Option<Text>,
    vendor: Option<Text>,
    plane: Option<Text>,
}

impl Selection {
    pub fn read(directives: &[Info]) -> Result<Self> {
        directives.refuse_unhandled(support::FABRIC)?;
        Ok(Self {
            identifier: directives.text(key::FABRIC_IDENTIFIER)?.cloned(),
            vendor: directives.text(key::FABRIC_VENDOR)?.cloned(),
            plane: directives.text(key::FABRIC_PLANE)?.cloned(),
        })
    }

    fn admits(&self, device: &[Info]) -> bool {
        let agrees = |wanted: &Option<Text>, found: Option<&Text>| {
            wanted.as_ref().is_none_or(|wanted| found.is_some_and(|found| found.eq_ignore_ascii_case(wanted)))
        };
        agrees(&self.identifier, fabric_of(device))
            && agrees(&self.vendor, vendor_of(device))
            && self.plane.as_ref().is_none_or(|plane| is_on_plane(device, plane))
    }
}

/// Where a node is reached on a plane.
pub struct Location {
    pub address: Text,
    pub device_name: Text,
    pub device_id: Text,
}

#[derive(Default)]
pub struct Inventory {
    nodes: BTreeMap<Text, Vec<Device>>,
    /// What was registered. An entry's fabric index is its position plus one: zero is the default
    /// fabric, because a stock client never learns any other index.
    selections: Vec<Selection>,
}

impl Inventory {
    /// Replaces what is known of each node that `infos` has devices of. Other keys are skipped.
    pub fn deliver(&mut self, infos: &[Info], mut node: Option<Text>) -> Result<()> {
        let mut delivered = BTreeMap::<Text, Vec<Device>>::new();
        for info in infos {
            let devices = match &*info.key {
                key::HOSTNAME => {
                    node = Some(info.value.as_text().ok_or(Status::BAD_PARAM)?.clone());
                    continue;
                }
                key::FABRIC_DEVICES => info.value.as_infos().ok_or(Status::BAD_PARAM)?,
                key::FABRIC_DEVICE => std::slice::from_ref(info),
                _ => continue,
            };
            for device in devices {
                let device = device.value.as_infos().ok_or(Status::BAD_PARAM)?;
                let node = device.text(key::HOSTNAME)?.or(node.as_ref()).ok_or(Status::BAD_PARAM)?;
                delivered.entry(node.clone()).or_default().push(device.to_vec());
            }
        }
        self.nodes.extend(delivered);
        Ok(())
    }

    pub fn knows(&self, node: &[u8]) -> bool {
        self.nodes.contains_key(node)
    }

    pub fn locate(&self, node: &[u8], plane: &Text) -> Option<Location> {
        let device = self.nodes.get(node)?.iter().find(|device| is_on_plane(device, plane))?;
        Some(Location {
            address: address_within(device, plane).or_else(|| text(device, NETWORK_ADDRESS))?.clone(),
            device_name: text(device, key::FABRIC_DEVICE_NAME).cloned().unwrap_or_default(),
            device_id: text(device, key::DEVICE_ID).cloned().unwrap_or_default(),
        })
    }

    pub fn selection(&self, index: usize) -> Result<Selection> {
        let Some(position) = index.checked_sub(1) else { return Ok(Selection::default()) };
        self.selections.get(position).cloned().ok_or(Status::NOT_FOUND)
    }

    /// The contents of a `pmix_fabric_t` for the best fabric that the selection admits.
    pub fn describe(&mut self, selection: Selection) -> Result<Vec<Info>> {
        let admitted = || self.nodes.values().flatten().filter(|device| selection.admits(device));
        let best = admitted().min_by_key(|device| rank_of(device)).ok_or(Status::NOT_FOUND)?;
        let devices = admitted().filter(|device| fabric_of(device) == fabric_of(best)).zip(0u32..).map(
            |(device, index)| {
                let attributes = device.iter().filter(|info| !info.is(key::FABRIC_DEVICE_INDEX)).cloned();
                let attributes: Vec<_> =
                    attributes.chain([Info::new(key::FABRIC_DEVICE_INDEX, index)]).collect();
                Info::new(key::FABRIC_DEVICE, attributes)
            },
        );
        let devices: Vec<_> = devices.collect();
        let or_unknown = |text: Option<&Text>| text.cloned().unwrap_or_else(|| "unknown".into());
        let mut infos = vec![
            Info::new(key::FABRIC_VENDOR, or_unknown(vendor_of(best))),
            Info::new(key::FABRIC_IDENTIFIER, or_unknown(fabric_of(best))),
            Info::new(key::FABRIC_NUM_DEVICES, Value::size(devices.len())),
        ];
        infos.extend(selection.plane.clone().map(|plane| Info::new(key::FABRIC_PLANE, plane)));
        infos.push(Info::new(key::FABRIC_INDEX, Value::size(self.index_of(selection)?)));
        infos.extend(devices);
        Ok(infos)
    }

    fn index_of(&mut self, selection: Selection) -> Result<usize> {
        if selection == Selection::default() {
            return Ok(0);
        }
        if let Some(position) = self.selections.iter().position(|known| *known == selection) {
            return Ok(position + 1);
        }
        if self.selections.len() == limits::FABRIC_SELECTIONS {
            return Err(Status::OUT_OF_RESOURCE);
        }
        self.selections.push(selection);
        Ok(self.selections.len())
    }
}

/// The default fabric is one that is up: a provider's, else the fastest, and loopback last.
fn rank_of(device: &[Info]) -> impl Ord {
    let is_down =
        device.find(key::FABRIC_DEVICE_STATE) == Some(&Value::Scalar(PMIX_LINK_STATE, PMIX_LINK_DOWN.into()));
    let is_loopback = fabric_of(device).is_some_and(|fabric| **fabric == *LOOPBACK.as_bytes());
    let speed: Option<u64> = device.find(key::FABRIC_DEVICE_SPEED).and_then(Value::as_integer);
    (is_down, is_loopback, device.find(key::FABRIC_IDENTIFIER).is_none(), std::cmp::Reverse(speed))
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn device(node: &str, name: &str, kind: &str, address: &str) -> Info {
        let attributes = [
            (key::HOSTNAME, node),
            (key::FABRIC_DEVICE_NAME, name),
            (key::FABRIC_DEVICE_TYPE, kind),
            (NETWORK_ADDRESS, address),
        ];
        Info::new(key::FABRIC_DEVICE, attributes.map(|(key, value)| Info::new(key, value)).to_vec())
    }

    fn summary(inventory: &mut Inventory, directives: &[Info]) -> Result<(String, usize, usize)> {
        let infos = inventory.describe(Selection::read(directives)?)?;
        let number = |key| infos.integer(key).unwrap().unwrap();
        let identifier = text(&infos, key::FABRIC_IDENTIFIER).unwrap().to_string();
        Ok((identifier, number(key::FABRIC_NUM_DEVICES), number(key::FABRIC_INDEX)))
    }

    #[test]
    fn fabrics_follow_what_was_delivered_last() {
        let mut inventory = Inventory::default();
        let first = [
            device("a", "lo", LOOPBACK, "127.0.0.1"),
            device("a", "eth0", "Ethernet", "10.1.0.1"),
            device("b", "eth0", "Ethernet", "10.2.0.1"),
            device("b", "eth1", "Ethernet", "10.1.0.2"),
        ];
        inventory.deliver(&first, None).unwrap();
        let plane = [Info::new(key::FABRIC_PLANE, "10.1.0.0/16")];
        assert_eq!(summary(&mut inventory, &[]), Ok(("Ethernet".into(), 3, 0)));
        assert_eq!(summary(&mut inventory, &plane), Ok(("Ethernet".into(), 2, 1)));
        assert_eq!(
            summary(&mut inventory, &[Info::new(key::FABRIC_VENDOR, "nobody")]),
            Err(Status::NOT_FOUND)
        );

        let damaged = [device("a", "lo", LOOPBACK, "127.0.0.1"), Info::new(key::FABRIC_DEVICE, 1u32)];
        assert_eq!(inventory.deliver(&damaged, None), Err(Status::BAD_PARAM));
        inventory.deliver(&first[2..3], None).unwrap();
        assert_eq!(summary(&mut inventory, &plane), Ok(("Ethernet".into(), 1, 1)));
    }
}
