//! The files through which a tool finds a server.
//!
//! They hold stock's five lines (address, version, pid, `uid:gid`, date) and one more of our own. Our
//! server keeps its files locked, so that a leftover is known for one even if its pid is in use again.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{Flock, FlockArg};
use nix::unistd::{Pid, getegid, geteuid};

use crate::abi::PMIX_PID;
use crate::engine::client::Contact;
use crate::sys::clock;
use crate::types::{Info, Text, Value, as_path, key};
use crate::wire::{Uri, Version};

/// Starts our own line, which goes on with the kind of server and the name of its Unix socket.
const MARK: &str = "ferropmix";
const LAUNCHER: &str = "launcher";
const LARGEST_FILE: u64 = 4096;

/// The servers of which a node has at most one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Office {
    System,
    Scheduler,
    Controller,
}

impl Office {
    pub fn file(self, directory: &Text, hostname: &Text) -> PathBuf {
        let word = match self {
            Self::System => "sys",
            Self::Scheduler => "sched",
            Self::Controller => "sysctrlr",
        };
        as_path(directory).join(file_name(&[b"pmix", word.as_bytes(), hostname]))
    }
}

/// Joins the parts with dots. No part can lead into another directory.
pub fn file_name(parts: &[&[u8]]) -> PathBuf {
    let name: Vec<_> = parts.join(&b'.').iter().map(|&byte| if byte == b'/' { b'_' } else { byte }).collect();
    as_path(&name).into()
}

/// What a rendezvous file says.
#[derive(Clone, Debug)]
pub struct Notice {
    pub contact: Contact,
    pub pid: Option<u32>,
    pub uid: u32,
    pub is_launcher: bool,
    /// Whether its server is still there; `None` if the file gives no way to tell.
    pub is_live: Option<bool>,
}

impl Notice {
    /// Reads a file that the user has named, which may be a link.
    pub fn read(path: &Path) -> io::Result<Self> {
        Self::read_from(open(path, 0)?)
    }

    /// Reads a file that a search has come across.
    pub fn read_found(path: &Path) -> io::Result<Self> {
        let mut notice = Self::read_from(open(path, libc::O_NOFOLLOW)?)?;
        notice.contact.owner = Some(notice.uid);
        Ok(notice)
    }

    /// As `PMIX_QUERY_AVAIL_SERVERS` reports it.
    pub fn to_info(&self) -> Info {
        let Contact { uri, version, .. } = &self.contact;
        let mut about = vec![
            Info::new(key::NSPACE, uri.server.nspace.clone()),
            Info::new(key::SERVER_NSPACE, uri.server.nspace.clone()),
            Info::new(key::SERVER_RANK, Value::rank(uri.server.rank)),
            Info::new(key::SERVER_URI, uri.to_text()),
            Info::new(key::VERSION_INFO, version.to_string()),
            Info::new(key::USERID, self.uid),
        ];
        about.extend(self.pid.map(|pid| Info::new(key::SERVER_PIDINFO, Value::Scalar(PMIX_PID, pid.into()))));
        Info::new(key::SERVER_INFO_ARRAY, about)
    }

    fn read_from(file: File) -> io::Result<Self> {
        let (uid, mut bytes) = (file.metadata()?.uid(), Vec::new());
        (&file).take(LARGEST_FILE).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let mut lines =
            text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
        let uri = lines.next().and_then(|line| Uri::parse(line.as_bytes()));
        let uri =
            uri.ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "it holds no server's address"))?;
        let mut contact = Contact::at(uri);
        if let Some(line) = lines.next() {
            contact.version = Version::parse(line.trim_start_matches('v').as_bytes());
        }
        let pid: Option<u32> = lines.next().and_then(|line| line.parse().ok());
        let own_line = lines.find_map(|line| line.strip_prefix(MARK)).map(str::split_whitespace);
        let mut words = own_line.clone().into_iter().flatten();
        let is_launcher = words.next() == Some(LAUNCHER);
        contact.unix = words.next().map(Text::from);
        let is_live = match own_line {
            Some(_) => Some(Flock::lock(file, FlockArg::LockSharedNonblock).is_err()),
            None => pid
                .and_then(|pid| i32::try_from(pid).ok())
                .filter(|&pid| pid > 0)
                .map(|pid| nix::sys::signal::kill(Pid::from_raw(pid), None) != Err(Errno::ESRCH)),
        };
        Ok(Self { contact, pid, uid, is_launcher, is_live })
    }
}

/// Does not wait on a pipe or read a device that stands in a file's place.
fn open(path: &Path, flags: libc::c_int) -> io::Result<File> {
    let file = OpenOptions::new().read(true).custom_flags(flags | libc::O_NONBLOCK).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
}

/// The files that this server has made. They go when this is dropped.
pub struct Notices {
    text: Vec<u8>,
    /// Whether other users may read them.
    public: bool,
    files: Vec<(PathBuf, Flock<File>)>,
    directories: Vec<PathBuf>,
}

impl Notices {
    pub fn new(uri: &Uri, unix: Option<&Text>, is_launcher: bool, public: bool) -> Self {
        let rest = format!(
            "\n{}\n{}\n{}:{}\n{}\n{MARK} {} {}\n",
            Version::OURS,
            std::process::id(),
            geteuid(),
            getegid(),
            clock::local_time(clock::seconds_now()),
            if is_launcher { LAUNCHER } else { "server" },
            unix.cloned().unwrap_or_default()
        );
        let text = [&uri.to_text(), rest.as_bytes()].concat();
        Self { text, public, files: Vec::new(), directories: Vec::new() }
    }

    /// Fails with [`ErrorKind::AlreadyExists`] if the name is taken by anything but this user's leftover.
    /// A file that the host has `named` replaces any regular file of this user's that no server is using.
    pub fn post(&mut self, path: &Path, named: bool) -> io::Result<()> {
        // The host may change its working directory before it finalizes.
        let path = std::path::absolute(path)?;
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|parent| !parent.exists()).collect();
        for directory in missing.into_iter().rev() {
            match DirBuilder::new().mode(if self.public { 0o755 } else { 0o700 }).create(directory) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                made => made.map(|()| self.directories.push(directory.into()))?,
            }
        }
        if is_replaceable(&path, named) {
            fs::remove_file(&path)?;
        }
        let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
        let lock = Flock::lock(file, FlockArg::LockExclusive).map_err(|(_, errno)| errno)?;
        let written = (&*lock).write_all(&self.text).and_then(|()| {
            if self.public { lock.set_permissions(Permissions::from_mode(0o644)) } else { Ok(()) }
        });
        self.files.push((path, lock));
        written
    }
}

fn is_replaceable(path: &Path, named: bool) -> bool {
    let Ok(found) = fs::symlink_metadata(path) else { return false };
    let unused = || match Notice::read_found(path) {
        Ok(notice) => notice.is_live.map_or(named, |is_live| !is_live),
        Err(_) => named || found.len() == 0,
    };
    found.is_file() && found.uid() == geteuid().as_raw() && unused()
}

impl Drop for Notices {
    fn drop(&mut self) {
        let identity = |found: fs::Metadata| (found.dev(), found.ino());
        for (path, file) in &self.files {
            if fs::symlink_metadata(path).map(identity).ok() == file.metadata().map(identity).ok() {
                _ = fs::remove_file(path);
            }
        }
        for directory in self.directories.iter().rev() {
            _ = fs::remove_dir(directory);
        }
    }
}
