//! Starting and ending a launcher's own child processes.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::sys::stat::{SFlag, fstat};
use nix::unistd::Pid;

use crate::types::{Text, as_path};

pub struct Program<'a> {
    pub path: &'a Text,
    pub argv: &'a [Text],
    pub directory: Option<&'a Text>,
    pub environment: Vec<(&'a Text, &'a Text)>,
    /// Standard input, output and error. `None` is `/dev/null` for the first, and ours for the others.
    pub streams: [Option<OwnedFd>; 3],
    /// One more descriptor that it inherits, under the same number.
    pub inherits: Option<BorrowedFd<'a>>,
}

/// The leader of a process group of its own.
pub struct Child(std::process::Child);

impl Child {
    pub fn start(program: Program) -> io::Result<Self> {
        let mut command = Command::new(as_path(program.path));
        if let Some((name, arguments)) = program.argv.split_first() {
            command.arg0(as_path(name)).args(arguments.iter().map(|argument| as_path(argument)));
        }
        if let Some(directory) = program.directory {
            command.current_dir(as_path(directory));
        }
        let [input, output, error] = program.streams.map(|stream| stream.map(Stdio::from));
        command.stdin(input.unwrap_or_else(Stdio::null));
        command.stdout(output.unwrap_or_else(Stdio::inherit)).stderr(error.unwrap_or_else(Stdio::inherit));
        command
            .env_clear()
            .envs(program.environment.into_iter().map(|(name, value)| (as_path(name), as_path(value))));
        let inherited = program.inherits.map(|file| file.as_raw_fd());
        let prepare = move || {
            if let Some(file) = inherited {
                // SAFETY: `program` borrows it until `spawn` has returned.
                fcntl(unsafe { BorrowedFd::borrow_raw(file) }, FcntlArg::F_SETFD(FdFlag::empty()))?;
            }
            // The progress thread blocks every signal.
            Ok(SigSet::empty().thread_set_mask()?)
        };
        // SAFETY: `prepare` makes only calls that are safe after a fork.
        unsafe { command.process_group(0).pre_exec(prepare) }.spawn().map(Self)
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    /// Reaps it if it has ended.
    pub fn outcome(&mut self) -> Option<Outcome> {
        match self.0.try_wait() {
            Ok(status) => status.map(|status| match status.signal() {
                Some(signal) => Outcome::Killed(signal),
                None => Outcome::Exited(status.code().unwrap_or(0)),
            }),
            Err(_) => Some(Outcome::Unknown),
        }
    }

    /// Signals its whole group, unless it has been reaped and its number may be another's.
    pub fn signal(&mut self, signal: Signal) {
        if self.outcome().is_none() {
            _ = killpg(Pid::from_raw(self.pid().cast_signed()), signal);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Exited(i32),
    Killed(i32),
    /// The host has reaped it first.
    Unknown,
}

/// A pipe's ends. The first is for the progress thread, and does not block.
pub fn output_pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    let (reader, writer) = io::pipe()?;
    fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok((reader.into(), writer.into()))
}

/// The same for a child's standard input. It is a socket, so that writing to it raises no SIGPIPE.
pub fn input_pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((ours.into(), theirs.into()))
}

/// A copy of a pipe or socket that this process has inherited. Its own children no longer inherit it.
pub fn inherited_pipe(number: i32) -> io::Result<OwnedFd> {
    if number < 0 {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    // SAFETY: the number is only passed to the kernel, which refuses one that is not open.
    let given = unsafe { BorrowedFd::borrow_raw(number) };
    let kind = SFlag::from_bits_truncate(fstat(given)?.st_mode) & SFlag::S_IFMT;
    if kind != SFlag::S_IFIFO && kind != SFlag::S_IFSOCK {
        return Err(io::Error::other("it is not a pipe"));
    }
    fcntl(given, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    fcntl(given, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    given.try_clone_to_owned()
}

/// Writes to a descriptor that the host has handed over by its number, and closes it.
pub fn write_and_close(number: u16, bytes: &[u8]) -> io::Result<()> {
    // SAFETY: as in `inherited_pipe`.
    let copy = unsafe { BorrowedFd::borrow_raw(number.into()) }.try_clone_to_owned()?;
    io::Write::write_all(&mut std::fs::File::from(copy), bytes)?;
    // The standard streams are not the host's to give away.
    if i32::from(number) > libc::STDERR_FILENO {
        // SAFETY: the host has given it up.
        unsafe { libc::close(number.into()) };
    }
    Ok(())
}
