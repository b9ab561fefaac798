//! The two ends of making a connection.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr as UnixAddr, UnixListener, UnixStream};
use std::time::Duration;

use nix::sys::socket::{Backlog, listen};
use nix::unistd::geteuid;

use super::identity;
use crate::engine::{Channel, Credentials, Destination};
use crate::types::Text;

pub enum Listener {
    /// With the socket through which it asks the kernel about its peers.
    Tcp(mio::net::TcpListener, Option<OwnedFd>),
    Unix(mio::net::UnixListener),
}

impl Listener {
    pub fn tcp(address: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        let listener = TcpListener::bind(address)?;
        // All ranks of a node connect at once.
        listen(&listener, Backlog::MAXALLOWABLE)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok((Self::Tcp(mio::net::TcpListener::from_std(listener), identity::open_kernel()), address))
    }

    /// An abstract socket needs no directory and leaves no file. Its name cannot be guessed, so no
    /// one can take it first, and ends with this process's user, so that clients can tell if one takes it later.
    pub fn unix() -> io::Result<(Self, Text)> {
        let name = format!(
            "ferropmix-{:016x}-{}",
            getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?,
            geteuid()
        );
        let listener = UnixListener::bind_addr(&UnixAddr::from_abstract_name(&name)?)?;
        listener.set_nonblocking(true)?;
        Ok((Self::Unix(mio::net::UnixListener::from_std(listener)), name.into()))
    }

    pub(super) fn accept(&self) -> io::Result<(OwnedFd, Channel, Credentials)> {
        match self {
            Self::Unix(listener) => {
                let (stream, _) = listener.accept()?;
                let credentials = identity::of_unix_peer(&stream);
                Ok((stream.into(), Channel::Unix, credentials))
            }
            Self::Tcp(listener, kernel) => {
                let (stream, peer) = listener.accept()?;
                stream.set_nodelay(true)?;
                let credentials = identity::of_tcp_peer(kernel.as_ref(), stream.local_addr()?, peer);
                Ok((stream.into(), Channel::Tcp, credentials))
            }
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Self::Tcp(listener, _) => listener.as_fd(),
            Self::Unix(listener) => listener.as_fd(),
        }
    }
}

pub(super) fn connect(destination: &Destination) -> io::Result<(OwnedFd, Channel)> {
    const CONNECT_TIME: Duration = Duration::from_secs(20);
    let by_name = |name: &Text| UnixStream::connect_addr(&UnixAddr::from_abstract_name(&**name).ok()?).ok();
    // Once a server has died, anyone can listen in its place.
    let vet = |listener: &dyn Fn() -> Option<u32>| match destination
        .owner
        .and_then(|owner| Some((owner, listener()?)))
    {
        Some((owner, uid))
            if ![owner, 0, geteuid().as_raw()].contains(&uid) && !identity::is_unmapped(uid) =>
        {
            Err(io::Error::other(format!("another user, uid {uid}, is listening there")))
        }
        _ => Ok(()),
    };
    if let Some(stream) = destination.unix.as_ref().and_then(by_name) {
        vet(&|| identity::of_unix_peer(&stream).uid)?;
        stream.set_nonblocking(true)?;
        return Ok((stream.into(), Channel::Unix));
    }
    let limit = destination.limit.unwrap_or(CONNECT_TIME).clamp(Duration::from_millis(1), CONNECT_TIME);
    let stream = TcpStream::connect_timeout(&destination.tcp, limit)?;
    vet(&|| identity::of_tcp_server(stream.local_addr().ok()?, destination.tcp))?;
    stream.set_nodelay(true)?;
    stream.set_nonblocking(true)?;
    Ok((stream.into(), Channel::Tcp))
}
