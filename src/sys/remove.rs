//! Removing files on a user's behalf, with no more than that user's rights.
//!
//! The walk goes from one directory's descriptor to the next and follows no link, so swapping a
//! directory for a link meanwhile cannot lead it out of the tree.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use nix::dir::{Dir, Type};
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, open, openat, openat2};
use nix::sys::stat::{Mode, fstat};
use nix::unistd::{UnlinkatFlags, unlinkat};

use super::rights::{Ids, Rights};
use crate::types::{Set, Text, as_path, limits};

const PLACE: OFlag = OFlag::O_PATH.union(OFlag::O_DIRECTORY).union(OFlag::O_CLOEXEC);
const LISTING: OFlag = OFlag::O_DIRECTORY.union(OFlag::O_NOFOLLOW).union(OFlag::O_CLOEXEC);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    File,
    Directory { recursive: bool, keep_top: bool, only_empty: bool },
}

/// The files as a process in another mount namespace sees them. It keeps that namespace's mounts in place.
pub struct View {
    root: OwnedFd,
    _namespace: File,
}

impl View {
    /// `None` if the process sees what this one sees, or the kernel does not say.
    pub fn of(pid: u32) -> Option<Self> {
        let namespace = format!("/proc/{pid}/ns/mnt");
        if fs::read_link(&namespace).ok()? == fs::read_link("/proc/thread-self/ns/mnt").ok()? {
            return None;
        }
        let root = open(format!("/proc/{pid}/root").as_str(), PLACE, Mode::empty()).ok()?;
        Some(Self { root, _namespace: File::open(namespace).ok()? })
    }
}

#[derive(Default)]
pub struct Orders {
    /// The user and group whose rights the removal has.
    pub ids: Ids,
    pub view: Option<View>,
    pub paths: BTreeMap<Text, Removal>,
    pub spared: Set<Text>,
}

impl Orders {
    /// Whatever cannot be removed stays, silently: the rank may have removed it itself.
    ///
    /// This may block for long. The user's supplementary groups do not count.
    pub fn carry_out(&self) {
        let spared = self.spared.iter().map(|path| as_path(path)).collect();
        let walked = Rights::assume(self.ids, Vec::new()).and_then(|rights| {
            let mut walk = Walk { rights, spared, device: 0 };
            // Backwards, so that what is inside a directory goes before the directory.
            self.paths.iter().rev().try_for_each(|(path, &removal)| {
                let path = as_path(path);
                let Some(parent) = path.parent().and_then(|parent| self.open(parent).ok()) else {
                    return Ok(());
                };
                walk.remove(parent.as_fd(), &mut path.into(), removal, 0)
            })
        });
        if let Err(error) = walked {
            log::warn!(
                "the files of uid {} stay, since the server cannot act as that user ({error})",
                self.ids.0
            );
        }
    }

    /// Links on the way count, as they do for the user, except those in `/proc` that lead to the server's own files.
    fn open(&self, directory: &Path) -> nix::Result<OwnedFd> {
        let (how, no_magic) = (OpenHow::new().flags(PLACE), ResolveFlag::RESOLVE_NO_MAGICLINKS);
        match &self.view {
            Some(view) => {
                openat2(&view.root, directory, how.resolve(no_magic | ResolveFlag::RESOLVE_IN_ROOT))
            }
            None => match openat2(AT_FDCWD, directory, how.resolve(no_magic)) {
                // Before Linux 5.6, or under a container's filter of system calls.
                Err(Errno::ENOSYS | Errno::EPERM) => {
                    open(&fs::canonicalize(directory).unwrap_or_default(), PLACE, Mode::empty())
                }
                opened => opened,
            },
        }
    }
}

struct Walk<'a> {
    rights: Rights,
    spared: Set<&'a Path>,
    /// The file system of the tree's top, which the walk does not leave.
    device: u64,
}

impl Walk<'_> {
    /// Removes `path`, which is in `parent`. It fails only if the user's rights are lost.
    fn remove(
        &mut self,
        parent: BorrowedFd<'_>,
        path: &mut PathBuf,
        removal: Removal,
        depth: usize,
    ) -> nix::Result<()> {
        self.rights.renew()?;
        let Some(name) = path.file_name().filter(|_| !self.spared.contains(&**path)).map(OsStr::to_owned)
        else {
            return Ok(());
        };
        let Removal::Directory { recursive, keep_top, only_empty } = removal else {
            _ = unlinkat(parent, &*name, UnlinkatFlags::NoRemoveDir);
            return Ok(());
        };
        let opened = openat(parent, &*name, LISTING, Mode::empty());
        if let Ok((device, directory)) =
            opened.and_then(|directory| Ok((fstat(&directory)?.st_dev, directory)))
            && (depth == 0 || device == self.device)
        {
            self.device = device;
            let listing = directory.try_clone().ok().and_then(|copy| Dir::from_fd(copy).ok());
            for entry in listing.into_iter().flatten().map_while(Result::ok) {
                let inner = as_path(entry.file_name().to_bytes());
                if inner.file_name().is_none() {
                    continue;
                }
                path.push(inner);
                // Some file systems do not say what an entry is, and then both are tried.
                let is_directory = entry.file_type().map(|kind| kind == Type::Directory);
                if is_directory != Some(true) && !only_empty {
                    self.remove(directory.as_fd(), path, Removal::File, depth + 1)?;
                }
                if is_directory != Some(false) && recursive && depth < limits::CLEANUP_DEPTH {
                    let whole = Removal::Directory { recursive, keep_top: false, only_empty };
                    self.remove(directory.as_fd(), path, whole, depth + 1)?;
                }
                path.pop();
            }
        }
        if !keep_top {
            _ = unlinkat(parent, &*name, UnlinkatFlags::RemoveDir);
        }
        Ok(())
    }
}
