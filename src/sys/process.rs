//! Living in someone else's process: its threads, signals, forks and environment.

use std::io;
use std::os::unix::ffi::OsStringExt;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, JoinHandle};

use nix::sched::{CpuSet, sched_getaffinity};
use nix::sys::resource::{Resource, getrlimit};
use nix::sys::signal::{SigSet, SigmaskHow};
use nix::unistd::Pid;

use crate::types::Text;

static LIBRARY_RUNNING: AtomicBool = AtomicBool::new(false);
static FORKED: AtomicBool = AtomicBool::new(false);

/// Says whether a fork from now on leaves the child with a library whose thread is missing.
pub fn set_library_running(running: bool) {
    extern "C" fn in_child() {
        if LIBRARY_RUNNING.load(Ordering::Relaxed) {
            FORKED.store(true, Ordering::Relaxed);
            // A thread that the child lacks may hold the log's lock.
            log::set_max_level(log::LevelFilter::Off);
            super::socket::close_in_child();
        }
    }
    static HANDLER: Once = Once::new();
    // SAFETY: the handler touches only atomics and descriptors, and the library is never unloaded.
    HANDLER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    LIBRARY_RUNNING.store(running, Ordering::Relaxed);
}

#[inline]
pub fn is_forked_child() -> bool {
    FORKED.load(Ordering::Relaxed)
}

/// Starts a thread that takes none of the signals meant for the host.
pub fn spawn_thread(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    /// What C callbacks are used to.
    const STACK_BYTES: usize = 8 << 20;
    let hosts_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let thread = Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body);
    hosts_mask.thread_set_mask()?;
    thread
}

pub fn has_several_cpus() -> bool {
    // The call fails only on a machine with more processors than the set can hold.
    sched_getaffinity(Pid::from_raw(0))
        .map_or(true, |set| (0..CpuSet::count()).filter(|&cpu| set.is_set(cpu) == Ok(true)).nth(1).is_some())
}

pub fn descriptor_limit() -> usize {
    getrlimit(Resource::RLIMIT_NOFILE).map_or(usize::MAX, |(soft, _)| soft as usize)
}

pub fn variable(name: &str) -> Option<Text> {
    std::env::var_os(name).map(|value| value.into_vec().into())
}

pub fn is_program(name: &str) -> bool {
    std::env::current_exe().is_ok_and(|program| program.ends_with(name))
}

pub fn hostname() -> Text {
    nix::unistd::gethostname().map_or("localhost".into(), |name| name.into_vec().into())
}

/// A variable that is meant for this process alone, and that its children must not see.
pub fn take_variable(name: &str) -> Option<Text> {
    // SAFETY: as for `setenv`, the host does not use its environment during an init.
    variable(name).inspect(|_| unsafe { std::env::remove_var(name) })
}

/// The effective user and group of a process on this machine.
pub fn owner(pid: u32) -> Option<(u32, u32)> {
    nix::sys::stat::stat(&*format!("/proc/{pid}")).ok().map(|found| (found.st_uid, found.st_gid))
}
