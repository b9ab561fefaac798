//! The life cycle, the channel and the loop that the progress thread runs.

mod backoff;
mod chores;
mod lifecycle;
mod runtime;
mod spin;
mod turn;
mod waiter;
mod watch;

pub use lifecycle::{Library, Life, Setup, initialized, life, post, running};
pub use runtime::{Reach, Runtime, Work};

use crate::engine::{Chain, Ticket, Upcall};
use crate::types::Status;

/// The actions that hand C memory to C code.
pub trait Foreign: Sync {
    /// Returns what the host's function returned.
    fn upcall(&self, ticket: Ticket, upcall: Upcall) -> Status;
    fn deliver(&self, runtime: &Runtime, chain: Chain);
}
