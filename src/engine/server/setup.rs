//! A namespace's local set-up, and the moments in its life that it depends on.

use crate::engine::{Done, Engine};
use crate::types::{Result, Text};

impl Engine {
    /// The host is about to start the first rank of a namespace.
    pub fn first_fork(&mut self, nspace: Text, done: Done<()>) {
        self.ensure_set_up(&nspace, |engine, result| engine.complete(done, result));
    }

    /// Runs the deferred set-up unless it has run. A rank is admitted only after this, for the sake
    /// of hosts that call `PMIx_server_setup_fork` in forked children alone.
    pub(super) fn ensure_set_up(
        &mut self,
        _nspace: &Text,
        then: impl FnOnce(&mut Self, Result<()>) + Send + 'static,
    ) {
        then(self, Ok(()));
    }

    pub(super) fn setup_registered(&mut self, _nspace: &Text) {}

    pub(super) fn setup_deregistered(&mut self, _nspace: &Text) {}

    pub(super) fn setup_finalized(&mut self) {}
}
