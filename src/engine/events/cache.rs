//! Events kept for handlers and clients that register later.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::types::{Proc, Set, Settings, limits};
use crate::wire::Event;

pub struct Cached {
    pub event: Arc<Event>,
    /// Whether it is for this process, and no handler here has had it yet.
    pub awaits_handler: bool,
    /// On a server, the clients that have been sent it. `None` if it is not for clients.
    pub sent_to: Option<Set<Proc>>,
    expires: Instant,
    bytes: usize,
}

/// Bounded in count, age and size. The oldest event goes first.
pub struct Cache {
    events: VecDeque<Cached>,
    capacity: usize,
    lifetime: Duration,
    bytes: usize,
}

impl Cache {
    pub fn new(settings: &Settings) -> Self {
        Self {
            events: VecDeque::new(),
            capacity: settings.number("pmix_max_events").unwrap_or(512),
            lifetime: Duration::from_secs(
                settings.number::<u32>("pmix_event_eviction_time").unwrap_or(120).into(),
            ),
            bytes: 0,
        }
    }

    pub fn keep(
        &mut self,
        event: Arc<Event>,
        awaits_handler: bool,
        sent_to: Option<Set<Proc>>,
        now: Instant,
    ) {
        let bytes = event.memory();
        self.bytes += bytes;
        self.events.push_back(Cached { event, awaits_handler, sent_to, expires: now + self.lifetime, bytes });
        self.evict(now);
    }

    /// Oldest first.
    pub fn current(&mut self, now: Instant) -> impl Iterator<Item = &mut Cached> {
        self.evict(now);
        self.events.iter_mut()
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn retain(&mut self, wanted: impl Fn(&Cached) -> bool) {
        self.events.retain(wanted);
        self.bytes = self.events.iter().map(|cached| cached.bytes).sum();
    }

    fn evict(&mut self, now: Instant) {
        while let Some(oldest) = self.events.front() {
            if oldest.expires > now
                && self.events.len() <= self.capacity
                && self.bytes <= limits::CACHED_EVENT_BYTES
            {
                break;
            }
            self.bytes -= oldest.bytes;
            self.events.pop_front();
        }
    }
}
