//! Memory that many processes map and none can change.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;

use bytes::Bytes;
use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};

const FROZEN: SealFlag = SealFlag::F_SEAL_WRITE.union(SealFlag::F_SEAL_SHRINK).union(SealFlag::F_SEAL_GROW);

pub fn create(content: &[u8]) -> io::Result<OwnedFd> {
    let mut file = File::from(memfd_create(c"pmix", MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING)?);
    file.write_all(content)?;
    fcntl(&file, FcntlArg::F_ADD_SEALS(FROZEN | SealFlag::F_SEAL_SEAL))?;
    Ok(file.into())
}

pub fn map(file: &OwnedFd) -> io::Result<Bytes> {
    if !SealFlag::from_bits_truncate(fcntl(file, FcntlArg::F_GET_SEALS)?).contains(FROZEN) {
        return Err(io::Error::other("it sent a file that is not sealed"));
    }
    // SAFETY: the seals keep every process from changing the file or cutting it short. The mapping
    // is private only because kernels before 6.7 refuse a shared one of a sealed file.
    let mapping = unsafe { memmap2::MmapOptions::new().map_copy_read_only(file) }?;
    Ok(Bytes::from_owner(mapping))
}
