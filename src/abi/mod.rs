//! The C types, constants and attribute table: the input of the header generator.
//!
//! This is the union of OpenPMIx 4.2, 5.0 and 6.1, under C's own names.

#![allow(non_camel_case_types)]

mod callbacks;
mod constants;
pub mod key;
#[cfg(target_pointer_width = "64")]
mod layout;
mod provider;
mod server;
mod structs;

pub use callbacks::*;
pub use constants::*;
pub use provider::*;
pub use server::*;
pub use structs::*;
