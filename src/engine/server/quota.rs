//! What each rank's unfinished requests may make the server hold.
//!
//! A request is charged to its rank, not to its connection, for as long as anything of it is left: its
//! [`Call`](super::Call), a round that it opened, or its arguments in the host's hands.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Caller, Server};
use crate::types::{Map, Result, Status, limits};

/// What a request takes apart from its content.
const OVERHEAD: usize = 2048;
/// How much larger than ours the host's copy of a decoded element can be.
const C_EXPANSION: usize = 8;

/// The bytes that are held.
pub(super) type Account = Arc<AtomicUsize>;

/// Paid back when its last clone is dropped.
#[derive(Clone)]
pub struct Charge(Arc<Debt>);

struct Debt(Account, usize);

impl Drop for Debt {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

impl Charge {
    pub fn bytes(&self) -> usize {
        self.0.1
    }
}

#[derive(Default)]
pub(super) struct Quotas {
    /// For callers that are not ranks, by user.
    of_users: Map<u32, Account>,
    /// The charge of the request that is being served.
    pub current: Option<Charge>,
}

impl Server {
    /// For a request of `length` bytes, whose elements take `decoded` more.
    pub(super) fn charge(&mut self, caller: &Caller, length: usize, decoded: usize) -> Result<Charge> {
        let account = match self.member(&caller.proc).filter(|member| !member.is_visitor) {
            Some(member) => member.account.clone(),
            None => self.quotas.of_users.entry(caller.uid).or_default().clone(),
        };
        let bytes = OVERHEAD + length + decoded * C_EXPANSION;
        let held = account.fetch_add(bytes, Relaxed) + bytes;
        let charge = Charge(Arc::new(Debt(account, bytes)));
        if held <= limits::HELD_BYTES_PER_RANK { Ok(charge) } else { Err(Status::OUT_OF_RESOURCE) }
    }
}
