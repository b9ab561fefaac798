//! Jobs on other nodes that the host has never registered here, and so never deregisters.
//!
//! What is fetched about one is kept until all local jobs that asked about it have ended.

use crate::engine::Engine;
use crate::types::{Map, Result, Set, Status, Text, limits};

#[derive(Default)]
pub(super) struct Guests {
    /// How many local jobs have asked about each.
    askers: Map<Text, usize>,
    by_asker: Map<Text, Set<Text>>,
}

impl Engine {
    /// Notes that data of `nspace` may be stored for the sake of `asker`.
    pub(super) fn keep_for(&mut self, asker: &Text, nspace: &Text) -> Result<()> {
        let is_the_hosts = self.server.namespaces.contains_key(nspace) || self.store.job(nspace).is_some();
        let Guests { askers, by_asker } = &mut self.server.guests;
        if is_the_hosts && !askers.contains_key(nspace) {
            return Ok(());
        }
        let asked = by_asker.entry(asker.clone()).or_default();
        if asked.len() == limits::GUEST_JOBS && !asked.contains(nspace) {
            return Err(Status::OUT_OF_RESOURCE);
        }
        if asked.insert(nspace.clone()) {
            *askers.entry(nspace.clone()).or_default() += 1;
        }
        Ok(())
    }

    /// Lets go of the jobs that no one but `asker` has asked about, unless the host has taken them over.
    pub(super) fn dismiss_guests_of(&mut self, asker: &Text) {
        for nspace in self.server.guests.by_asker.remove(asker).unwrap_or_default() {
            let askers = &mut self.server.guests.askers;
            if *askers.entry(nspace.clone()).and_modify(|count| *count -= 1).or_default() > 0 {
                continue;
            }
            askers.remove(&nspace);
            if self.server.namespaces.get(&nspace).is_none_or(|namespace| namespace.is_guest) {
                self.retire_namespace(&nspace);
                self.store_mut().remove_job(&nspace);
            }
        }
    }
}
