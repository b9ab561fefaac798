//! Giving one thread of a root process another user's rights over files.
//!
//! Only the file-system ids change. With the real or effective id, that user could signal the process.

use std::ffi::{CString, c_int};
use std::ptr::null_mut;

use nix::errno::Errno;
use nix::sys::prctl;
use nix::unistd::{Gid, Uid, User, getegid, geteuid, getgrouplist, getgroups, setfsgid, setfsuid};

/// A user and a group.
pub type Ids = (u32, u32);

/// Runs `work` with that user's file rights and groups, on this thread alone. Looking the groups up may block.
pub fn act_as<T>((uid, gid): Ids, work: impl FnOnce() -> T) -> nix::Result<T> {
    let user =
        Some(Uid::from(uid)).filter(|&uid| uid != geteuid()).and_then(|uid| User::from_uid(uid).ok()?);
    let groups = user.and_then(|user| getgrouplist(&CString::new(user.name).ok()?, gid.into()).ok());
    let _rights = Rights::assume((uid, gid), groups.unwrap_or_default())?;
    Ok(work())
}

/// How many steps pass between two chances for the host to change its own ids.
const STEPS_PER_RENEWAL: usize = 256;

/// The calling thread has the user's rights for as long as this lives.
pub struct Rights {
    user: (Uid, Gid),
    groups: Vec<Gid>,
    /// The thread's own groups, while it has the user's.
    own_groups: Option<Vec<Gid>>,
    steps: usize,
    /// The kernel stops dumping the core of a process once any of its ids has changed.
    was_dumpable: bool,
}

impl Rights {
    pub fn assume((uid, gid): Ids, groups: Vec<Gid>) -> nix::Result<Self> {
        let mut rights = Self {
            groups,
            own_groups: None,
            user: (uid.into(), gid.into()),
            steps: 0,
            was_dumpable: prctl::get_dumpable()?,
        };
        rights.take_effect().map(|()| rights)
    }

    /// Lets a change of ids that the host is waiting to make go ahead, and then takes the user's again.
    pub fn renew(&mut self) -> nix::Result<()> {
        self.steps += 1;
        if !self.steps.is_multiple_of(STEPS_PER_RENEWAL) {
            return Ok(());
        }
        self.lapse();
        self.take_effect()
    }

    fn take_effect(&mut self) -> nix::Result<()> {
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
        self.own_groups = Some(getgroups()?);
        set_thread_groups(&self.groups)?;
        // These report no failure, only the ids that were in force before.
        let switch = || (setfsgid(gid), setfsuid(uid));
        switch();
        if switch() == (gid, uid) { Ok(()) } else { Err(Errno::EPERM) }
    }

    fn lapse(&mut self) {
        if let Some(own_groups) = self.own_groups.take() {
            setfsuid(geteuid());
            setfsgid(getegid());
            _ = set_thread_groups(&own_groups);
            if self.was_dumpable {
                _ = prctl::set_dumpable(true);
            }
        }
        _ = hold_id_changes(libc::SIG_UNBLOCK);
    }
}

impl Drop for Rights {
    fn drop(&mut self) {
        self.lapse();
    }
}

/// The C library's `setgroups` would change every thread of the host.
fn set_thread_groups(groups: &[Gid]) -> nix::Result<()> {
    let groups: Vec<_> = groups.iter().map(|group| group.as_raw()).collect();
    // SAFETY: the kernel reads that many ids.
    Errno::result(unsafe { libc::syscall(libc::SYS_setgroups, groups.len(), groups.as_ptr()) }).map(drop)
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
