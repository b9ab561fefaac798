//! System calls and libraries that are loaded at run time.

pub mod child;
pub mod clock;
pub mod console;
pub mod file_traits;
pub mod hwloc;
pub mod munge;
pub mod output_files;
pub mod process;
pub mod python;
pub mod remove;
pub mod rights;
pub mod sealed;
pub mod socket;
