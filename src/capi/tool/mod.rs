//! The calls of a tool.

pub(super) mod attach;
mod init;
pub(super) mod parent;
mod servers;
