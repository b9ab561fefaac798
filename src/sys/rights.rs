//! Giving one thread of a root process another user's rights over files.
//!
//! Only the file-system ids change. With the real or effective id, that user could signal the process.

use std::ffi::{CString, c_int};
use std::ptr::null_mut;

use nix::errno::Errno;
use nix::sys::prctl;
use nix::unistd::{Gid, Uid, User, getegid, geteuid, getgrouplist, setfsgid, setfsuid};

/// How many removals pass between two chances for the host to change its own ids.
const STEPS_PER_RENEWAL: usize = 256;

/// A user and a group.
pub type Ids = (u32, u32);

/// Runs `work` with the user's rights, its other groups included. Looking those up may block.
pub fn act_as<T>(ids: Ids, work: impl FnOnce() -> T) -> nix::Result<T> {
    let user = (geteuid().as_raw() != ids.0).then(|| User::from_uid(ids.0.into()).ok()?).flatten();
    let groups = user.and_then(|user| getgrouplist(&CString::new(user.name).ok()?, ids.1.into()).ok());
    let _rights = Rights::with_groups(ids, groups.into_iter().flatten().map(Gid::as_raw).collect())?;
    Ok(work())
}

/// The calling thread has the user's rights for as long as this lives.
pub struct Rights {
    user: (Uid, Gid),
    groups: Vec<libc::gid_t>,
    steps: usize,
    /// The kernel stops dumping the core of a process once any of its ids has changed.
    was_dumpable: bool,
}

impl Rights {
    pub fn assume(ids: Ids) -> nix::Result<Self> {
        Self::with_groups(ids, Vec::new())
    }

    fn with_groups((uid, gid): Ids, groups: Vec<libc::gid_t>) -> nix::Result<Self> {
        let rights =
            Self { user: (uid.into(), gid.into()), groups, steps: 0, was_dumpable: prctl::get_dumpable()? };
        rights.take_effect().map(|()| rights)
    }

    /// Lets a change of ids that the host is waiting to make go ahead, and then takes the user's again.
    pub fn renew(&mut self) -> nix::Result<()> {
        self.steps += 1;
        if !self.steps.is_multiple_of(STEPS_PER_RENEWAL) {
            return Ok(());
        }
        hold_id_changes(libc::SIG_UNBLOCK)?;
        self.take_effect()
    }

    fn take_effect(&self) -> nix::Result<()> {
        let (uid, gid) = self.user;
        hold_id_changes(libc::SIG_BLOCK)?;
        if geteuid() == uid {
            return Ok(());
        }
        // SAFETY: this only reads a flag. Root loses its power over files with its id, unless the flag is set.
        let keeps_capabilities =
            unsafe { libc::prctl(libc::PR_GET_SECUREBITS) } & libc::SECBIT_NO_SETUID_FIXUP != 0;
        if !geteuid().is_root() || keeps_capabilities {
            return Err(Errno::EPERM);
        }
        // SAFETY: the kernel reads that many ids. The C library's own function would change every thread.
        Errno::result(unsafe {
            libc::syscall(libc::SYS_setgroups, self.groups.len(), self.groups.as_ptr())
        })?;
        // These report no failure, only the ids that were in force before.
        let switch = || (setfsgid(gid), setfsuid(uid));
        switch();
        if switch() == (gid, uid) { Ok(()) } else { Err(Errno::EPERM) }
    }
}

impl Drop for Rights {
    fn drop(&mut self) {
        if setfsuid(geteuid()) != geteuid() {
            setfsgid(getegid());
            if self.was_dumpable {
                _ = prctl::set_dumpable(true);
            }
        }
        _ = hold_id_changes(libc::SIG_UNBLOCK);
    }
}

/// glibc makes every thread repeat a `seteuid`, by a signal, and that would give this one root's rights back.
fn hold_id_changes(how: c_int) -> nix::Result<()> {
    const SIGSETXID: u32 = 33;
    let set: u64 = 1 << (SIGSETXID - 1);
    // SAFETY: the kernel reads eight bytes. glibc's own function would leave this signal out.
    let result = unsafe {
        libc::syscall(libc::SYS_rt_sigprocmask, how, &raw const set, null_mut::<u64>(), size_of::<u64>())
    };
    Errno::result(result).map(drop)
}
