//! Work that may block, which therefore runs on a thread of its own.

use std::sync::Arc;

use super::{Engine, Then};
use crate::sys::process::spawn_thread;
use crate::types::{Map, Result, Status, limits};

pub type Continuation = Box<dyn FnOnce(&mut Engine) + Send>;

/// How other threads reach this engine. Once it is gone, what they post is dropped.
#[derive(Clone)]
pub struct Mailbox(Arc<dyn Fn(Continuation) + Send + Sync>);

impl Mailbox {
    pub fn post(&self, work: impl FnOnce(&mut Engine) + Send + 'static) {
        let addressee = self.clone();
        self.0(Box::new(move |engine| {
            if Arc::ptr_eq(&engine.background.mailbox.0, &addressee.0) {
                work(engine);
            }
        }));
    }
}

pub(super) struct Background {
    pub mailbox: Mailbox,
    /// Continuations stay here, since they may hold a callback that finalize has to answer.
    waiting: Map<u64, Then<Box<dyn std::any::Any + Send>>>,
    started: u64,
}

impl Default for Background {
    fn default() -> Self {
        Self { mailbox: Mailbox(Arc::new(drop)), waiting: Map::default(), started: 0 }
    }
}

impl Engine {
    pub fn set_mailbox(&mut self, post: impl Fn(Continuation) + Send + Sync + 'static) {
        self.background.mailbox = Mailbox(Arc::new(post));
    }

    /// `then` gets what `work` returns, or `PMIX_ERR_TIMEOUT` once `limit` has passed.
    pub(super) fn in_background<T: Send + 'static>(
        &mut self,
        limit: Option<std::time::Duration>,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, Result<T>) + Send + 'static,
    ) {
        self.background.started += 1;
        let (id, mailbox) = (self.background.started, self.background.mailbox.clone());
        let body = move || {
            let outcome = work().map(|result| Box::new(result) as _);
            mailbox.post(move |engine| {
                if let Some(then) = engine.background.waiting.remove(&id) {
                    then(engine, outcome);
                }
            });
        };
        if self.background.waiting.len() >= limits::BACKGROUND_THREADS
            || spawn_thread("pmix-worker", body).is_err()
        {
            return then(self, Err(Status::OUT_OF_RESOURCE));
        }
        let timer = limit.map(|limit| {
            self.after(limit, move |engine| {
                // The thread still counts against the limit until it ends.
                if let Some(then) = engine.background.waiting.insert(id, Box::new(|_, _| {})) {
                    then(engine, Err(Status::TIMEOUT));
                }
            })
        });
        let typed: Then<Box<dyn std::any::Any + Send>> = Box::new(move |engine, outcome| {
            engine.cancel(timer);
            then(engine, outcome.and_then(|any| any.downcast().map(|result| *result).or(Err(Status::ERROR))));
        });
        self.background.waiting.insert(id, typed);
    }
}
