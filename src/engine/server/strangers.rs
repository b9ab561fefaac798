//! Connections that have not greeted yet. Anyone on the machine can make them, so they give way to others.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::engine::{Engine, LinkId};
use crate::types::{Map, limits};

/// By user, and oldest first.
#[derive(Default)]
pub(super) struct Silent {
    by_user: Map<Option<u32>, BTreeSet<LinkId>>,
    since: BTreeMap<LinkId, (Option<u32>, Instant)>,
}

impl Silent {
    pub fn add(&mut self, link: LinkId, uid: Option<u32>, now: Instant) {
        self.by_user.entry(uid).or_default().insert(link);
        self.since.insert(link, (uid, now));
    }

    pub fn remove(&mut self, link: LinkId) {
        let Some((uid, _)) = self.since.remove(&link) else { return };
        if self.by_user.get_mut(&uid).is_some_and(|links| links.remove(&link) && links.is_empty()) {
            self.by_user.remove(&uid);
        }
    }
}

impl Engine {
    /// Closes the oldest silent connections of the user who has most, to leave the host most of its `descriptors`.
    pub fn thin_out_strangers(&mut self, descriptors: impl FnOnce() -> usize) {
        const NEVER_TOO_MANY: usize = 8;
        if self.server.silent.since.len() <= NEVER_TOO_MANY {
            return;
        }
        // All ranks may be between connecting and greeting at once.
        let ranks: usize = self.server.namespaces.values().map(|namespace| namespace.members.len()).sum();
        let allowed = ranks + limits::SILENT_CONNECTIONS.min(descriptors() / 4).max(NEVER_TOO_MANY);
        while self.server.silent.since.len() > allowed
            && let Some(&oldest) =
                self.server.silent.by_user.values().max_by_key(|links| links.len()).and_then(BTreeSet::first)
        {
            self.close(oldest);
        }
    }

    /// The process has run out of descriptors: closes the connections that have been silent for `time`.
    pub fn drop_strangers_after(&mut self, time: Duration) {
        while let Some((&oldest, &(_, since))) = self.server.silent.since.first_key_value()
            && since + time <= self.now
        {
            self.close(oldest);
        }
    }
}
