//! Threads for work that may block on a file system. They exist only while there is such work.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};

use super::post;
use crate::engine::{Chore, Ticket};
use crate::sys::process::spawn_thread;
use crate::types::{limits, lock};
use crate::wire::Answer;

const MOST_THREADS: usize = 16;

struct Backlog {
    chores: VecDeque<(Ticket, Chore)>,
    threads: usize,
}

static BACKLOG: Mutex<Backlog> = Mutex::new(Backlog { chores: VecDeque::new(), threads: 0 });
static THREAD_ENDED: Condvar = Condvar::new();

pub(super) fn start(ticket: Ticket, chore: Chore) {
    lock(&BACKLOG).chores.push_back((ticket, chore));
    add_thread();
}

/// If none can be had, the work waits for the next attempt.
fn add_thread() {
    let mut backlog = lock(&BACKLOG);
    if !backlog.chores.is_empty()
        && backlog.threads < MOST_THREADS
        && spawn_thread("pmix-files", work).is_ok()
    {
        backlog.threads += 1;
    }
}

fn work() {
    let mut backlog = lock(&BACKLOG);
    while let Some((ticket, chore)) = backlog.chores.pop_front() {
        drop(backlog);
        _ = catch_unwind(AssertUnwindSafe(chore));
        post(move |engine| engine.host_answered(ticket, Ok(Answer::default())));
        backlog = lock(&BACKLOG);
    }
    backlog.threads -= 1;
    THREAD_ENDED.notify_all();
}

/// Waits until all work is done, but not for a file system that hangs.
pub(super) fn finish() {
    add_thread();
    let waited = THREAD_ENDED
        .wait_timeout_while(lock(&BACKLOG), limits::FINAL_CLEANUP_TIME, |backlog| backlog.threads > 0);
    if waited.unwrap_or_else(PoisonError::into_inner).1.timed_out() {
        log::error!(
            "finalize has stopped waiting for the ranks' files to be removed; check that their file system responds"
        );
    }
}
