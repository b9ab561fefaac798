//! The process's standard streams and its syslog. Every call here may block.

use std::ffi::{CString, c_int};
use std::os::fd::{AsFd, BorrowedFd};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::fstat;
use nix::unistd::{Pid, getpgrp, read, tcgetpgrp, write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    In = 0,
    Out = 1,
    Err = 2,
}

impl AsFd for Stream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: the standard descriptors are the process's own; if one is closed, calls on it fail.
        unsafe { BorrowedFd::borrow_raw(*self as c_int) }
    }
}

/// Whether stdout and stderr lead to one place, as after `2>&1`.
pub fn is_joined() -> bool {
    let place = |stream| fstat(stream).map(|found| (found.st_dev, found.st_ino));
    place(Stream::Out) == place(Stream::Err)
}

pub fn write_all(stream: Stream, mut bytes: &[u8]) -> nix::Result<()> {
    while !bytes.is_empty() {
        match write(stream, bytes) {
            Ok(length) => bytes = &bytes[length..],
            Err(Errno::EAGAIN | Errno::EINTR) => {
                _ = poll(&mut [PollFd::new(stream.as_fd(), PollFlags::POLLOUT)], PollTimeout::NONE)
            }
            Err(Errno::EPIPE) => {
                report_broken_pipe();
                return Err(Errno::EPIPE);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The library's threads block signals, but `mpirun | head` ends by its SIGPIPE handler. A host
/// that has no handler is not killed.
fn report_broken_pipe() {
    // SAFETY: with no new action, this only fills in `current`, for which all zeros is valid too.
    let current = unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGPIPE, std::ptr::null(), &raw mut current);
        current.sa_sigaction
    };
    if ![libc::SIG_DFL, libc::SIG_IGN].contains(&current) {
        _ = kill(Pid::this(), Signal::SIGPIPE);
    }
}

/// Reads stdin, where zero bytes is its end. `None` once the other end of `stop` has been closed.
pub fn read_input(buffer: &mut [u8], stop: BorrowedFd) -> Option<usize> {
    /// How often a job in the background looks whether it has the terminal back.
    const BACKGROUND_MILLISECONDS: u8 = 200;
    let in_background = || tcgetpgrp(Stream::In).is_ok_and(|foreground| foreground != getpgrp());
    loop {
        let mut ready = [stop, Stream::In.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        _ = if in_background() {
            poll(&mut ready[..1], BACKGROUND_MILLISECONDS)
        } else {
            poll(&mut ready, PollTimeout::NONE)
        };
        if ready[0].any() != Some(false) {
            return None;
        }
        if ready[1].any() != Some(false) && !in_background() {
            match read(Stream::In, buffer) {
                Err(Errno::EAGAIN | Errno::EINTR) => {}
                outcome => return Some(outcome.unwrap_or(0)),
            }
        }
    }
}

/// The facility is always `LOG_USER`, and the host's own `openlog` settings are left alone.
pub fn syslog(priority: c_int, line: &[u8]) {
    let line = CString::new(line).unwrap_or_default();
    // SAFETY: the format takes the one string that follows it.
    unsafe { libc::syslog(libc::LOG_USER | priority & libc::LOG_PRIMASK, c"%s".as_ptr(), line.as_ptr()) };
}
