//! The calls of a host.

mod fork;
mod init;
mod maps;
mod query;
mod register;
mod setup;
mod topology;
