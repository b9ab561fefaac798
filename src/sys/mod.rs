//! System calls and libraries that are loaded at run time.

pub mod hwloc;
pub mod process;
pub mod remove;
pub mod sealed;
pub mod socket;
