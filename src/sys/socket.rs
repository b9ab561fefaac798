//! Sending and receiving with a file attached, and without SIGPIPE.

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};

pub fn send(socket: &OwnedFd, pieces: &[IoSlice<'_>], file: Option<&OwnedFd>) -> io::Result<usize> {
    let files = file.map(AsRawFd::as_raw_fd);
    let rights = files.as_ref().map(|file| ControlMessage::ScmRights(std::slice::from_ref(file)));
    Ok(sendmsg::<()>(socket.as_raw_fd(), pieces, rights.as_slice(), MsgFlags::MSG_NOSIGNAL, None)?)
}

/// A file that came with the bytes is taken only if
/// `takes_file`; otherwise the kernel closes it.
pub fn receive(
    socket: &OwnedFd,
    buffer: &mut [u8],
    takes_file: bool,
) -> io::Result<(usize, Option<OwnedFd>)> {
    if !takes_file {
        return Ok((nix::sys::socket::recv(socket.as_raw_fd(), buffer, MsgFlags::empty())?, None));
    }
    let (mut pieces, mut control) = ([IoSliceMut::new(buffer)], nix::cmsg_space!(RawFd));
    let message =
        recvmsg::<()>(socket.as_raw_fd(), &mut pieces, Some(&mut control), MsgFlags::MSG_CMSG_CLOEXEC)?;
    let mut file = None;
    for control in
        message.cmsgs().map_err(|_| io::Error::other("this process has run out of file descriptors"))?
    {
        if let ControlMessageOwned::ScmRights(received) = control {
            // SAFETY: the kernel has just opened these for this process, and nothing else knows them.
            received.into_iter().for_each(|raw| file = Some(unsafe { OwnedFd::from_raw_fd(raw) }));
        }
    }
    Ok((message.bytes, file))
}
