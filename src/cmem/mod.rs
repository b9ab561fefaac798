//! C memory to and from owned values, and C callbacks as Rust types.

mod block;
pub mod buffer;
pub mod hardware;
pub mod lifecycle;
mod mirror;
mod read;
mod write;

pub use block::*;
pub use mirror::{CArgv, CArray, Mirror, read_all, read_one};
pub use read::{Reading, held_element, object_bytes, read_element, regex_bytes};
pub use write::{write_element, write_value};
