//! The calls of a host.

mod advertise;
mod fork;
pub(super) mod init;
mod maps;
mod query;
mod register;
mod sets;
mod setup;
mod topology;
