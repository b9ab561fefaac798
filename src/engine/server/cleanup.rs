//! Files that ranks ask the server to remove when they or their job end.

use super::Call;
use crate::abi::PMIX_ERR_CONFLICTING_CLEANUP_DIRECTIVES;
use crate::engine::{Done, Engine, Style, Timer};
pub(super) use crate::sys::remove::Orders;
use crate::sys::remove::{Removal, View};
use crate::types::{Directives, Info, Proc, Result, Set, Status, Text, comma_separated, key, limits};
use crate::wire::{Answer, Request};

/// A job's clean-ups that are under way.
#[derive(Default)]
pub(super) struct Removing {
    count: usize,
    waiters: Vec<Timer>,
}

fn is_about_cleanup(info: &Info) -> bool {
    use key::*;
    matches!(
        &*info.key,
        REGISTER_CLEANUP
            | REGISTER_CLEANUP_DIR
            | CLEANUP_RECURSIVE
            | CLEANUP_EMPTY
            | CLEANUP_IGNORE
            | CLEANUP_LEAVE_TOPDIR
    )
}

/// The paths in all of the comma lists under `key`.
fn paths(info: &[Info], key: &[u8]) -> Result<Vec<Text>> {
    let mut paths = Vec::new();
    for info in info.iter().filter(|info| info.is(key)) {
        let list = info.value.as_text().ok_or(Status::BAD_PARAM)?;
        for path in comma_separated(list) {
            // The server's working directory is not the rank's.
            if !path.starts_with(b"/") || path.len() > libc::PATH_MAX as usize {
                return Err(Status::BAD_PARAM);
            }
            if paths.len() == limits::CLEANUP_PATHS {
                return Err(Status::OUT_OF_RESOURCE);
            }
            paths.push(path.into());
        }
    }
    Ok(paths)
}

impl Engine {
    /// Clean-up is the library's own work. Anything else in the request is the host's.
    pub(super) fn serve_job_control(&mut self, call: Call, targets: Vec<Proc>, info: Vec<Info>) {
        if !info.iter().any(is_about_cleanup) {
            return self.relay(call, Request::JobControl { targets, info });
        }
        let (cleanup, info): (Vec<_>, Vec<_>) = info.into_iter().partition(is_about_cleanup);
        match self.register_cleanup(&call, &targets, &cleanup) {
            Ok(())
                if info
                    .iter()
                    .any(|info| info.key.starts_with(b"pmix.jctrl.") && !info.is(key::JOB_CTRL_ID)) =>
            {
                self.relay(call, Request::JobControl { targets, info });
            }
            result => self.respond(call, result.map(|()| Answer::default())),
        }
    }

    /// The files go when the caller ends if it is the only target, and otherwise with its job.
    fn register_cleanup(&mut self, call: &Call, targets: &[Proc], info: &[Info]) -> Result<()> {
        let directory = Removal::Directory {
            recursive: info.flag(key::CLEANUP_RECURSIVE)?,
            keep_top: info.flag(key::CLEANUP_LEAVE_TOPDIR)?,
            only_empty: info.flag(key::CLEANUP_EMPTY)?,
        };
        let mut new: Vec<_> =
            paths(info, key::REGISTER_CLEANUP)?.into_iter().map(|path| (path, Removal::File)).collect();
        new.extend(paths(info, key::REGISTER_CLEANUP_DIR)?.into_iter().map(|path| (path, directory)));
        let spared: Set<_> = paths(info, key::CLEANUP_IGNORE)?.into_iter().collect();

        let caller = &call.caller;
        // A remote tool has no files here, and the end of one that is a rank elsewhere is not seen here.
        if caller.is_tool && self.server.member(&caller.proc).is_none() {
            return Err(Status::NO_PERMISSIONS);
        }
        let namespace = self.server.namespaces.entry(caller.proc.nspace.clone()).or_default();
        // Orders pile up if their file system hangs.
        if self
            .server
            .removing
            .get(&caller.proc.nspace)
            .is_some_and(|it| it.count > 2 * namespace.members.len() + 2)
        {
            return Err(Status::OUT_OF_RESOURCE);
        }
        let orders = match namespace.members.get_mut(&caller.proc.rank) {
            Some(member) if targets == [caller.proc.clone()] => &mut member.cleanup,
            _ => &mut namespace.cleanup,
        };
        let held = orders.paths.len() + orders.spared.len();
        if held > 0 && orders.ids.0 != caller.uid {
            return Err(Status::NO_PERMISSIONS);
        }
        if held + new.len() + spared.len() > limits::CLEANUP_PATHS {
            return Err(Status::OUT_OF_RESOURCE);
        }
        if new.iter().any(|(path, _)| spared.contains(path) || orders.spared.contains(path)) {
            return Err(Status(PMIX_ERR_CONFLICTING_CLEANUP_DIRECTIVES));
        }
        if held == 0 {
            orders.view = caller.pid.and_then(View::of);
        }
        orders.ids = (caller.uid, caller.gid);
        orders.paths.extend(new);
        orders.spared.extend(spared);
        Ok(())
    }

    pub(super) fn clean_up(&mut self, nspace: &Text, orders: Orders) {
        if orders.paths.is_empty() {
            return;
        }
        let nspace = nspace.clone();
        self.server.removing.entry(nspace.clone()).or_default().count += 1;
        self.queue_chore(Box::new(move || orders.carry_out()), move |engine| {
            let Some(removing) = engine.server.removing.get_mut(&nspace) else { return };
            removing.count -= 1;
            if removing.count == 0 {
                let waiters = engine.server.removing.remove(&nspace).unwrap_or_default().waiters;
                for timer in waiters {
                    engine.expire(timer);
                }
            }
        });
    }

    /// Runs `then` when the job's clean-ups are over, or have had [`limits::CLEANUP_TIME`].
    pub(super) fn when_cleaned(&mut self, nspace: &Text, then: impl FnOnce(&mut Self) + Send + 'static) {
        if !self.server.removing.contains_key(nspace) {
            return then(self);
        }
        let timer = self.after(limits::CLEANUP_TIME, then);
        self.server.removing.entry(nspace.clone()).or_default().waiters.push(timer);
    }

    /// Answers a deregistration, after which the host expects the files to be gone.
    pub fn complete_when_cleaned(&mut self, nspace: &Text, done: Done<()>) {
        if done.style() == Style::Nested {
            return self.complete(done, Ok(()));
        }
        self.when_cleaned(nspace, |engine| engine.complete(done, Ok(())));
    }
}
