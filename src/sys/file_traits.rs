//! What shows that a file is being worked on. Every call here may block.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::types::{Result, Status};

/// The size, and the times of the last access and the last change in seconds and nanoseconds.
pub type FileTraits = [(i64, i64); 3];

/// `None` for a file that is not there.
pub fn of(path: &Path) -> Result<Option<FileTraits>> {
    match path.metadata() {
        Ok(file) => Ok(Some([
            (file.size().cast_signed(), 0),
            (file.atime(), file.atime_nsec()),
            (file.mtime(), file.mtime_nsec()),
        ])),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(Status::NO_PERMISSIONS),
        Err(_) => Ok(None),
    }
}
