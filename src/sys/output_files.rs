//! The files that a job's output goes to.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::PathBuf;

use nix::errno::Errno;
use nix::fcntl::{OFlag, open, openat};
use nix::sys::stat::{Mode, mkdirat};

use super::rights::{self, Ids};
use crate::types::Map;

/// More than this are closed and opened again, so that a wide job cannot use up the host's descriptors.
const OPEN_FILES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The folder as the user named it, which may lead through links.
    pub base: PathBuf,
    /// What the library adds to that. No link is followed here.
    pub below: PathBuf,
}

#[derive(Default)]
pub struct OutputFiles {
    /// How much each file has been given; `None` once it has failed.
    lengths: Map<Place, Option<u64>>,
    open: Map<Place, File>,
}

impl OutputFiles {
    /// Says whether it was written. A file's first failure is logged.
    pub fn append(&mut self, owner: Ids, place: &Place, bytes: &[u8]) -> bool {
        let Some(offset) = self.lengths.get(place).copied().unwrap_or(Some(0)) else { return false };
        let written = self.write(owner, place, bytes, offset).inspect_err(|error| {
            let path = place.base.join(&place.below);
            log::error!(
                "output cannot be written to {path:?} ({error}), and goes to the console; name another place"
            );
        });
        self.lengths.insert(place.clone(), written.is_ok().then_some(offset + bytes.len() as u64));
        written.is_ok()
    }

    /// At an offset, because PRRTE has a rank's own node and mpirun's node write the same file.
    fn write(&mut self, owner: Ids, place: &Place, bytes: &[u8], offset: u64) -> io::Result<()> {
        if !self.open.contains_key(place) {
            if self.open.len() == OPEN_FILES {
                self.open.clear();
            }
            let file = rights::act_as(owner, || create(place, owner.0))??;
            if offset == 0 {
                file.set_len(0)?;
            }
            self.open.insert(place.clone(), file);
        }
        self.open[place].write_all_at(bytes, offset)
    }
}

fn create(Place { base, below }: &Place, uid: u32) -> io::Result<File> {
    let folder_flags = OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
    DirBuilder::new().recursive(true).mode(0o700).create(base)?;
    let mut folder = open(base, folder_flags, Mode::empty())?;
    let mut names = below.iter();
    let last = names.next_back().ok_or(Errno::EISDIR)?;
    for name in names {
        match mkdirat(&folder, name, Mode::S_IRWXU) {
            Ok(()) | Err(Errno::EEXIST) => {}
            Err(error) => return Err(error.into()),
        }
        folder = openat(&folder, name, folder_flags | OFlag::O_NOFOLLOW, Mode::empty())?;
    }
    let flags = OFlag::O_WRONLY | OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
    match openat(&folder, last, flags | OFlag::O_CREAT | OFlag::O_EXCL, Mode::S_IRUSR | Mode::S_IWUSR) {
        Err(Errno::EEXIST) => {}
        created => return Ok(created?.into()),
    }
    let earlier = File::from(openat(&folder, last, flags, Mode::empty())?);
    let found = earlier.metadata()?;
    if found.is_file() && found.nlink() == 1 && found.uid() == uid {
        Ok(earlier)
    } else {
        Err(io::Error::other("something other than a plain file of the job's user is there"))
    }
}
