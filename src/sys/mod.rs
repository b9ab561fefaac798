//! System calls and libraries that are loaded at run time.

pub mod hwloc;
