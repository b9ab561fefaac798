//! Asking the kernel who is at the other end of a connection.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use bytes::{Buf, BufMut};
use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, sockopt};

use crate::engine::Credentials;

pub fn of_unix_peer(socket: &impl AsFd) -> Credentials {
    socket::getsockopt(socket, sockopt::PeerCredentials).map_or_else(
        |_| Credentials::default(),
        // A peer outside this process's PID namespace has none.
        |peer| Credentials {
            uid: Some(peer.uid()),
            gid: Some(peer.gid()),
            pid: u32::try_from(peer.pid()).ok().filter(|&pid| pid > 0),
        },
    )
}

/// TCP tells only the owner of the peer's socket, and only within this network namespace.
pub fn of_tcp_peer(kernel: Option<&OwnedFd>, ours: SocketAddr, theirs: SocketAddr) -> Credentials {
    let uid = socket_owner(kernel, theirs, ours)
        .inspect_err(|error| log::debug!("the owner of {theirs} is unknown: {error}"));
    Credentials { uid: uid.ok(), ..Credentials::default() }
}

/// The owner of the listener that a connection was made to, or else of the end that has been accepted.
pub fn of_tcp_server(ours: SocketAddr, theirs: SocketAddr) -> Option<u32> {
    let (kernel, nowhere) = (open_kernel()?, SocketAddr::new(ours.ip(), 0));
    socket_owner(Some(&kernel), theirs, nowhere).or_else(|_| socket_owner(Some(&kernel), theirs, ours)).ok()
}

/// Whether `uid` stands for all the users that this process's user namespace cannot name.
pub fn is_unmapped(uid: u32) -> bool {
    let numbers = |path| {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        text.split_whitespace().filter_map(|word| word.parse().ok()).collect::<Vec<u32>>()
    };
    numbers("/proc/sys/kernel/overflowuid") == [uid] && numbers("/proc/self/uid_map") != [0, 0, u32::MAX]
}

/// A listener keeps this open, so that it can identify a peer with the process's last descriptor.
pub fn open_kernel() -> Option<OwnedFd> {
    socket::socket(
        AddressFamily::Netlink,
        SockType::Raw,
        SockFlag::SOCK_CLOEXEC,
        SockProtocol::NetlinkSockDiag,
    )
    .ok()
}

/// Looks one socket up through `sock_diag(7)`: a connected one, or a listener if the remote port is zero.
fn socket_owner(kernel: Option<&OwnedFd>, local: SocketAddr, remote: SocketAddr) -> io::Result<u32> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const TCP_ESTABLISHED: u8 = 1;
    const TCP_LISTEN: u8 = 10;
    const REQUEST_BYTES: u32 = 72;
    const STATE_AT: usize = 17;
    const UID_AT: usize = 80;

    let (kernel, state) = (
        kernel.ok_or(io::ErrorKind::Unsupported)?,
        if remote.port() == 0 { TCP_LISTEN } else { TCP_ESTABLISHED },
    );
    let mut request = Vec::new();
    request.put_u32_ne(REQUEST_BYTES);
    request.put_u16_ne(SOCK_DIAG_BY_FAMILY);
    request.put_u16_ne(libc::NLM_F_REQUEST as u16);
    request.put_u64(0); // sequence number and port
    request.put_slice(&[
        if local.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 } as u8,
        libc::IPPROTO_TCP as u8,
        0,
        0,
    ]);
    request.put_u32_ne(1 << state);
    request.put_u16(local.port());
    request.put_u16(remote.port());
    for address in [local.ip(), remote.ip()] {
        match address {
            IpAddr::V4(address) => request.put_u128(u128::from(address.to_bits()) << 96),
            IpAddr::V6(address) => request.put_u128(address.to_bits()),
        }
    }
    request.put_u32(0); // any interface
    request.put_u64(u64::MAX); // no cookie

    socket::send(kernel.as_raw_fd(), &request, MsgFlags::empty())?;
    let mut reply = [0; 512];
    let length = socket::recv(kernel.as_raw_fd(), &mut reply, MsgFlags::MSG_DONTWAIT)?;
    // A socket that has been closed has lost its owner, and reads as root's.
    let found =
        length >= UID_AT + 4 && (&reply[4..]).get_u16_ne() == SOCK_DIAG_BY_FAMILY && reply[STATE_AT] == state;
    if found { Ok((&reply[UID_AT..]).get_u32_ne()) } else { Err(io::ErrorKind::NotFound.into()) }
}
