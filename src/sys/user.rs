//! Reaching files with another user's rights.

use std::ffi::CString;

use nix::errno::Errno;
use nix::unistd::{Gid, Uid, User, geteuid, getgrouplist, getgroups, setfsgid, setfsuid};

/// A user and a group.
pub type Ids = (u32, u32);

/// Runs `work` with that user's file rights and groups, on this thread alone. Looking the groups up may block.
pub fn act_as<T>((uid, gid): Ids, work: impl FnOnce() -> T) -> nix::Result<T> {
    let (uid, gid) = (Uid::from_raw(uid), Gid::from_raw(gid));
    if uid == geteuid() {
        return Ok(work());
    }
    let name = User::from_uid(uid).ok().flatten().and_then(|user| CString::new(user.name).ok());
    let own_groups = getgroups()?;
    set_thread_groups(&name.and_then(|name| getgrouplist(&name, gid).ok()).unwrap_or_default())?;
    let own = (setfsgid(gid), setfsuid(uid));
    // These calls report no error, but a second one returns what the first achieved.
    let outcome = if (setfsgid(gid), setfsuid(uid)) == (gid, uid) { Ok(work()) } else { Err(Errno::EPERM) };
    setfsuid(own.1);
    setfsgid(own.0);
    set_thread_groups(&own_groups)?;
    outcome
}

/// The C library's `setgroups` would change every thread of the host.
fn set_thread_groups(groups: &[Gid]) -> nix::Result<()> {
    let groups: Vec<_> = groups.iter().map(|group| group.as_raw()).collect();
    // SAFETY: the kernel reads that many ids.
    Errno::result(unsafe { libc::syscall(libc::SYS_setgroups, groups.len(), groups.as_ptr()) }).map(drop)
}
