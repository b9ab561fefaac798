//! Removing files on a user's behalf, with no more than that user's rights.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::unistd::{Gid, Uid, setfsgid, setfsuid};

use crate::types::{Set, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    File,
    Directory { recursive: bool, keep_top: bool, only_empty: bool },
}

/// Whatever cannot be removed stays, silently: the rank may have removed it itself.
pub fn as_user<'a>(
    (uid, gid): (u32, u32),
    paths: impl Iterator<Item = (&'a Text, &'a Removal)>,
    spared: &Set<Text>,
) {
    let own = (setfsgid(Gid::from_raw(gid)), setfsuid(Uid::from_raw(uid)));
    for (path, removal) in paths {
        remove(Path::new(OsStr::from_bytes(path)), *removal, spared);
    }
    setfsuid(own.1);
    setfsgid(own.0);
}

fn remove(path: &Path, removal: Removal, spared: &Set<Text>) {
    if spared.contains(path.as_os_str().as_bytes()) {
        return;
    }
    let Removal::Directory { recursive, keep_top, only_empty } = removal else {
        return drop(fs::remove_file(path));
    };
    if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return;
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true if recursive => {
                remove(&entry.path(), Removal::Directory { recursive, keep_top: false, only_empty }, spared)
            }
            false if !only_empty => remove(&entry.path(), Removal::File, spared),
            _ => {}
        }
    }
    if !keep_top {
        _ = fs::remove_dir(path);
    }
}
