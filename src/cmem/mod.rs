//! C memory to and from owned values, and C callbacks as Rust types.
//!
//! # Safety
//! An `unsafe fn` that states nothing else needs each pointer to lead to a valid element of the type that
//! it is given, and each block that it frees to have come from `malloc`.

mod block;
pub mod buffer;
pub mod callback;
pub mod copy;
pub mod delivery;
mod environ;
pub mod hardware;
pub mod host;
mod job;
pub mod lent;
pub mod lifecycle;
mod mirror;
mod read;
pub mod trace;
mod write;

pub use block::*;
pub use environ::{Environ, copy_own_environment};
pub use job::read_job;
pub use mirror::{CArgv, CArray, Mirror, read_all, read_one};
pub use read::{Reading, held_element, object_bytes, read_element, regex_bytes};
pub use write::{write_element, write_value};

use crate::engine::{Chain, Ticket, Upcall};
use crate::progress::{Foreign, Runtime};
use crate::types::Status;

/// The host's module and the caller's handlers, as the progress thread reaches them.
pub struct CCode;

impl Foreign for CCode {
    fn upcall(&self, ticket: Ticket, upcall: Upcall) -> Status {
        let span = trace::upcall(ticket, &upcall);
        let status = host::upcall(ticket, upcall);
        if let Some(span) = span {
            span.upcall_returned(ticket, status);
        }
        status
    }

    fn deliver(&self, runtime: &Runtime, chain: Chain) {
        delivery::deliver(runtime, chain);
    }
}
