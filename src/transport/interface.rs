//! The addresses that a server listens on.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::Listener;
use crate::fabric::{ip_of, network_covers};
use crate::types::{Directives, Info, Result, Settings, Status, Text, comma_list, key};

/// A server's TCP listeners.
pub struct Ports {
    pub listeners: Vec<Listener>,
    /// Where its ranks connect: always on loopback.
    pub local: SocketAddr,
    /// Where tools are told to connect.
    pub public: SocketAddr,
}

/// A directive has to be met. A setting reaches every server on a machine, so it gives way.
struct Choice<T> {
    value: T,
    is_directive: bool,
}

fn choose<T>(directive: Option<T>, setting: impl FnOnce() -> Option<T>) -> Option<Choice<T>> {
    let is_directive = directive.is_some();
    directive.or_else(setting).map(|value| Choice { value, is_directive })
}

impl Ports {
    pub fn open(info: &[Info], settings: &Settings) -> Result<Self> {
        let disabled = |key, name| {
            Ok::<_, Status>(
                info.typed(key, |value| value.as_flag())?.or_else(|| settings.flag(name)) == Some(true),
            )
        };
        let no_ipv4 = disabled(key::TCP_DISABLE_IPV4, "ptl_base_disable_ipv4_family")?;
        let no_ipv6 = disabled(key::TCP_DISABLE_IPV6, "ptl_base_disable_ipv6_family")?;
        if no_ipv4 && no_ipv6 {
            log::error!("the PMIx server cannot listen with both IPv4 and IPv6 disabled; enable one of them");
            return Err(Status::BAD_PARAM);
        }
        let loopback: IpAddr = if no_ipv4 { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
        let outward =
            outward_address(info, settings, |address| if address.is_ipv4() { !no_ipv4 } else { !no_ipv6 })?;
        let address = outward.unwrap_or(loopback);
        let (port_key, port_setting) = match address {
            IpAddr::V4(_) => (key::TCP_IPV4_PORT, "ptl_base_ipv4_port"),
            IpAddr::V6(_) => (key::TCP_IPV6_PORT, "ptl_base_ipv6_port"),
        };
        let (listener, public) = match choose(info.integer(port_key)?, || settings.number(port_setting)) {
            Some(Choice { value, is_directive: true }) => bind(address, value)?,
            Some(Choice { value, .. }) => Listener::tcp((address, value).into()).or_else(|_| {
                settings.complain(port_setting, "a port that is free");
                bind(address, 0)
            })?,
            None => bind(address, 0)?,
        };
        if outward.is_none() {
            return Ok(Self { listeners: vec![listener], local: public, public });
        }
        let (for_ranks, local) = bind(loopback, 0)?;
        Ok(Self { listeners: vec![listener, for_ranks], local, public })
    }
}

fn bind(address: IpAddr, port: u16) -> Result<(Listener, SocketAddr)> {
    let address = SocketAddr::new(address, port);
    Listener::tcp(address).map_err(|error| {
        let remedy = if port == 0 { "bring its interface up" } else { "choose another port" };
        log::error!("the PMIx server cannot listen on {address} ({error}); {remedy}");
        Status::INIT
    })
}

/// The address beyond loopback that the host has asked for, if it has.
fn outward_address(
    info: &[Info],
    settings: &Settings,
    usable: impl Fn(&IpAddr) -> bool,
) -> Result<Option<IpAddr>> {
    let remote = info.flag(key::SERVER_REMOTE_CONNECTIONS)?;
    let list = |key, name| Ok::<_, Status>(choose(info.text(key)?, || settings.get(name)));
    let (included, excluded) = (
        list(key::TCP_IF_INCLUDE, "ptl_base_if_include")?,
        list(key::TCP_IF_EXCLUDE, "ptl_base_if_exclude")?,
    );
    if !remote && included.is_none() && excluded.is_none() {
        return Ok(None);
    }
    let allowed = nix::ifaddrs::getifaddrs().map_err(|_| Status::INIT)?.filter_map(|interface| {
        let address = ip_of(interface.address?).filter(&usable)?;
        let is_on = |list: &Choice<&Text>| {
            comma_list(list.value).any(|entry| names(entry, &interface.interface_name, address))
        };
        // A link-local address is of no use without its scope, which a URI cannot carry.
        let is_reachable = interface.flags.contains(nix::net::if_::InterfaceFlags::IFF_UP)
            && !matches!(address, IpAddr::V6(address) if address.is_unicast_link_local());
        (is_reachable && included.as_ref().is_none_or(is_on) && !excluded.as_ref().is_some_and(is_on))
            .then_some(address)
    });
    let (inward, outward): (Vec<_>, Vec<_>) = allowed.partition(IpAddr::is_loopback);
    if inward.is_empty() && outward.is_empty() {
        if [&included, &excluded].into_iter().flatten().any(|list| list.is_directive) {
            log::error!(
                "PMIX_TCP_IF_INCLUDE and PMIX_TCP_IF_EXCLUDE leave no interface; name one that is up"
            );
            return Err(Status::NOT_AVAILABLE);
        }
        log::warn!("the ptl_base_if_* settings leave no interface, so the server listens on loopback");
    }
    Ok(outward.into_iter().min_by_key(IpAddr::is_ipv6).filter(|_| remote || inward.is_empty()))
}

/// Whether a list's entry, an interface's name or a network such as `10.0.0.0/8`, covers the address.
fn names(entry: &[u8], interface: &str, address: IpAddr) -> bool {
    entry == interface.as_bytes() || network_covers(entry, address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_names_or_networks() {
        let address = "10.1.2.3".parse().unwrap();
        let covers = |entry: &str| names(entry.as_bytes(), "eth0", address);
        assert!(["eth0", "10.0.0.0/8", "10.1.2.3", "10.1.2.9/24"].into_iter().all(covers));
        assert!(!["eth", "10.2.0.0/16", "10.1.2.4", "::/0", "10.0.0.0/x"].into_iter().any(covers));
    }
}
