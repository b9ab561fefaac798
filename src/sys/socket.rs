//! Sending and receiving with a file attached, and without SIGPIPE.

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};

/// One bit for each descriptor that a forked child has to close. Pages that are never used take no memory.
static OURS: [AtomicU64; 1 << 14] = [const { AtomicU64::new(0) }; 1 << 14];
static WORDS_IN_USE: AtomicUsize = AtomicUsize::new(0);

/// A child's copy would keep the socket open when this process dies, and hide that from the other end.
/// This has to be undone before the socket is closed.
pub fn keep_from_children(socket: &impl AsFd, kept: bool) {
    let number = socket.as_fd().as_raw_fd() as usize;
    let (Some(word), bit) = (OURS.get(number / 64), 1 << (number % 64)) else { return };
    WORDS_IN_USE.fetch_max(number / 64 + 1, Relaxed);
    if kept {
        word.fetch_or(bit, Relaxed)
    } else {
        word.fetch_and(!bit, Relaxed)
    };
}

pub(super) fn close_in_child() {
    for (word, first) in OURS[..WORDS_IN_USE.swap(0, Relaxed)].iter().zip((0..).step_by(64)) {
        let bits = word.swap(0, Relaxed);
        for bit in (0..64).filter(|bit| bits >> bit & 1 == 1) {
            // SAFETY: the owner is the transport, which a forked child neither uses nor drops.
            unsafe { libc::close(first + bit) };
        }
    }
}

pub fn send(socket: &OwnedFd, pieces: &[IoSlice<'_>], file: Option<&OwnedFd>) -> io::Result<usize> {
    let files = file.map(AsRawFd::as_raw_fd);
    let rights = files.as_ref().map(|file| ControlMessage::ScmRights(std::slice::from_ref(file)));
    Ok(sendmsg::<()>(socket.as_raw_fd(), pieces, rights.as_slice(), MsgFlags::MSG_NOSIGNAL, None)?)
}

/// Sends a TCP acknowledgement that the kernel is holding back, and goes on delaying later ones.
pub fn acknowledge(socket: &OwnedFd) {
    let once: libc::c_int = 2;
    let (value, size) = ((&raw const once).cast(), size_of_val(&once) as libc::socklen_t);
    // SAFETY: the value is an int of the stated size. On anything but a TCP socket the call only fails.
    unsafe { libc::setsockopt(socket.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_QUICKACK, value, size) };
}

/// Appends up to `most` bytes, as far as `buffer` has room for them. Says how many came, and how many could have.
pub fn append(socket: &OwnedFd, buffer: &mut Vec<u8>, most: usize) -> io::Result<(usize, usize)> {
    let spare = buffer.spare_capacity_mut();
    let room = most.min(spare.len());
    // SAFETY: the kernel writes at most `room` bytes of the spare capacity, and only those become part of the buffer.
    unsafe {
        let length = nix::Error::result(libc::read(socket.as_raw_fd(), spare.as_mut_ptr().cast(), room))?;
        buffer.set_len(buffer.len() + length as usize);
        Ok((length as usize, room))
    }
}

/// A file that came with the bytes is taken only if `takes_file`; otherwise the kernel closes it.
pub fn receive(
    socket: &OwnedFd,
    buffer: &mut [u8],
    takes_file: bool,
) -> io::Result<(usize, Option<OwnedFd>)> {
    if !takes_file {
        return Ok((nix::unistd::read(socket, buffer)?, None));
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
            for raw in received {
                file = Some(unsafe { OwnedFd::from_raw_fd(raw) });
            }
        }
    }
    Ok((message.bytes, file))
}
