//! This node's network interfaces and RDMA devices, described with the Standard's attributes.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::Path;

use nix::ifaddrs::{InterfaceAddress, getifaddrs};
use nix::net::if_::InterfaceFlags;
use nix::sys::socket::SockaddrStorage;

use super::hardware::{self, Hardware, attribute, entries, hexadecimal, last_name, link_name};
use crate::abi::{PMIX_LINK_DOWN, PMIX_LINK_STATE, PMIX_LINK_UP};
use crate::types::{Info, Text, Value, key};

/// An IP address of a device. The Standard has an attribute only for the link-level one.
pub const NETWORK_ADDRESS: &[u8] = b"ferropmix.fabdev.ip";
pub const LOOPBACK: &str = "Loopback";

const VENDORS: [(u32, &str); 9] = [
    (hardware::INTEL, "Intel"),
    (hardware::CORNELIS, "Cornelis"),
    (hardware::MELLANOX, "Mellanox"),
    (hardware::NVIDIA, "NVIDIA"),
    (hardware::AMD, "AMD"),
    (0x14e4, "Broadcom"),
    (0x17db, "HPE"),
    (0x1d0f, "Amazon"),
    (0x1af4, "Red Hat"),
];

/// The node's name and its `PMIX_FABRIC_DEVICES`.
pub fn collect(hardware: &Hardware, node: &Text) -> Vec<Info> {
    let mut interfaces = BTreeMap::<String, Vec<InterfaceAddress>>::new();
    for entry in getifaddrs().into_iter().flatten() {
        let without_alias = entry.interface_name.split(':').next().unwrap_or_default();
        interfaces.entry(without_alias.to_owned()).or_default().push(entry);
    }
    let networks = interfaces.iter().map(|(name, entries)| {
        let directory = hardware.path("sys/class/net").join(name);
        device(node, name, &directory, interface(&directory, entries))
    });
    let rdma = entries(&hardware.path("sys/class/infiniband"));
    let rdma = rdma.iter().filter_map(|directory| {
        Some(device(node, &last_name(directory)?, directory, rdma_device(directory)))
    });
    vec![
        Info::new(key::HOSTNAME, node.clone()),
        Info::new(key::FABRIC_DEVICES, networks.chain(rdma).collect::<Vec<_>>()),
    ]
}

type Attributes = Vec<(&'static [u8], Option<Value>)>;

fn device(node: &Text, name: &str, directory: &Path, own: Attributes) -> Info {
    let function = directory.join("device").canonicalize().unwrap_or_default();
    let pci =
        function.ancestors().find(|it| link_name(&it.join("subsystem")).is_some_and(|bus| bus == "pci"));
    let vendor = pci.and_then(|pci| hexadecimal(&pci.join("vendor")));
    let vendor_name = VENDORS.iter().find(|known| Some(known.0) == vendor).map_or("unknown", |known| known.1);
    let common: Attributes = vec![
        (key::DEVICE_ID, Some(format!("{node}/{name}").into())),
        (key::HOSTNAME, Some(node.clone().into())),
        (key::FABRIC_DEVICE_NAME, Some(name.into())),
        (key::FABRIC_DEVICE_VENDOR, Some(vendor_name.into())),
        (key::FABRIC_DEVICE_VENDORID, vendor.map(|vendor| format!("{vendor:#06x}").into())),
        (key::FABRIC_DEVICE_BUS_TYPE, Some(if pci.is_some() { "PCI" } else { "none" }.into())),
        (key::FABRIC_DEVICE_PCI_DEVID, pci.and_then(last_name).map(|id| id.replace('.', ":0").into())),
        (key::FABRIC_DEVICE_DRIVER, link_name(&directory.join("device/driver")).map(Value::from)),
    ];
    let attributes = common.into_iter().chain(own).filter_map(|(key, value)| Some(Info::new(key, value?)));
    Info::new(key::FABRIC_DEVICE, attributes.collect::<Vec<_>>())
}

fn interface(directory: &Path, entries: &[InterfaceAddress]) -> Attributes {
    let number = |name| attribute(&directory.join(name))?.parse::<usize>().ok();
    let link = entries.iter().find_map(|entry| entry.address?.as_link_addr().copied());
    let kind = match link.map(|link| link.hatype()) {
        Some(libc::ARPHRD_LOOPBACK) => LOOPBACK,
        Some(libc::ARPHRD_ETHER) => "Ethernet",
        Some(libc::ARPHRD_INFINIBAND) => "IPoIB",
        _ => "IP",
    };
    let is_up = entries.iter().any(|entry| entry.flags.contains(InterfaceFlags::IFF_RUNNING));
    let mut attributes: Attributes = vec![
        (key::FABRIC_DEVICE_TYPE, Some(kind.into())),
        (key::FABRIC_DEVICE_STATE, Some(link_state(is_up))),
        (key::FABRIC_DEVICE_ADDRESS, attribute(&directory.join("address")).map(Value::from)),
        (key::FABRIC_DEVICE_MTU, number("mtu").map(Value::size)),
        (
            key::FABRIC_DEVICE_SPEED,
            number("speed").map(|megabits| Value::size(megabits.saturating_mul(1_000_000))),
        ),
    ];
    for (address, mask) in
        entries.iter().filter_map(|entry| Some((ip_of(entry.address?)?, ip_of(entry.netmask?)?)))
    {
        let length = match (address, mask) {
            // Such an address means nothing without the peer's own interface.
            (IpAddr::V6(address), _) if address.is_unicast_link_local() => continue,
            (_, IpAddr::V4(mask)) => mask.to_bits().count_ones(),
            (_, IpAddr::V6(mask)) => mask.to_bits().count_ones(),
        };
        attributes.push((NETWORK_ADDRESS, Some(address.to_string().into())));
        attributes
            .push((key::FABRIC_PLANE, Some(format!("{}/{length}", network_of(address, length)).into())));
    }
    attributes
}

/// Described by its first port.
fn rdma_device(directory: &Path) -> Attributes {
    let port = entries(&directory.join("ports")).into_iter().next().unwrap_or_default();
    let is_omni_path = link_name(&directory.join("device/driver")).is_some_and(|driver| driver == "hfi1");
    let kind = match attribute(&port.join("link_layer")).as_deref() {
        _ if is_omni_path => "Omni-Path",
        Some("InfiniBand") => "InfiniBand",
        _ => "RDMA",
    };
    let gigabits = attribute(&port.join("rate")).and_then(|rate| rate.split(' ').next()?.parse::<f64>().ok());
    vec![
        (key::FABRIC_DEVICE_TYPE, Some(kind.into())),
        (
            key::FABRIC_DEVICE_STATE,
            attribute(&port.join("state")).map(|state| link_state(state.ends_with("ACTIVE"))),
        ),
        (key::FABRIC_DEVICE_ADDRESS, attribute(&directory.join("node_guid")).map(Value::from)),
        (key::FABRIC_DEVICE_FIRMWARE, attribute(&directory.join("fw_ver")).map(Value::from)),
        (key::FABRIC_DEVICE_SPEED, gigabits.map(|gigabits| Value::size((gigabits * 1e9) as usize))),
    ]
}

fn link_state(is_up: bool) -> Value {
    Value::Scalar(PMIX_LINK_STATE, if is_up { PMIX_LINK_UP } else { PMIX_LINK_DOWN }.into())
}

pub fn ip_of(address: SockaddrStorage) -> Option<IpAddr> {
    address
        .as_sockaddr_in()
        .map(|it| it.ip().into())
        .or_else(|| address.as_sockaddr_in6().map(|it| it.ip().into()))
}

/// Whether a network such as `10.0.0.0/8`, or a single address, covers `address`.
pub fn network_covers(network: &[u8], address: IpAddr) -> bool {
    let covers = || {
        let network = str::from_utf8(network).ok()?;
        let (base, length) = network.split_once('/').unwrap_or((network, "128"));
        let (base, length) = (base.parse().ok()?, length.parse().ok()?);
        Some(network_of(address, length) == network_of(base, length))
    };
    covers() == Some(true)
}

/// The address with all but its first `length` bits cleared.
fn network_of(address: IpAddr, length: u32) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            Ipv4Addr::from_bits(address.to_bits() & !u32::MAX.unbounded_shr(length)).into()
        }
        IpAddr::V6(address) => {
            Ipv6Addr::from_bits(address.to_bits() & !u128::MAX.unbounded_shr(length)).into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fabric::inventory::{Inventory, Selection};
    use crate::fabric::testing::Tree;
    use crate::types::Directives;

    #[test]
    fn loopback_is_found_and_an_active_adapter_is_the_default() {
        let port = |name| format!("sys/class/infiniband/mlx5_0/ports/1/{name}");
        let (layer, rate, state) = (port("link_layer"), port("rate"), port("state"));
        let tree = Tree::new(
            "rdma",
            &[(&layer, "InfiniBand\n"), (&rate, "200 Gb/sec (4X HDR)\n"), (&state, "4: ACTIVE\n")],
        );
        let mut inventory = Inventory::default();
        inventory.deliver(&collect(&Hardware::under(&tree.0), &"node".into()), None).unwrap();

        let location = inventory.locate(b"node", &"127.0.0.0/8".into()).unwrap();
        assert_eq!((location.address, location.device_name), ("127.0.0.1".into(), "lo".into()));
        let fabric = inventory.describe(Selection::default()).unwrap();
        assert_eq!(fabric.find(key::FABRIC_IDENTIFIER), Some(&"InfiniBand".into()));
        let device = fabric.find(key::FABRIC_DEVICE).unwrap().as_infos().unwrap();
        assert_eq!(device.integer(key::FABRIC_DEVICE_SPEED), Ok(Some(200_000_000_000u64)));
    }
}
