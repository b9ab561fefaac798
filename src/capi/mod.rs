//! The exported C functions, a file per chapter: convert, submit, convert back.
//!
//! # Safety
//! Every export trusts its caller as a C library does: a pointer is NULL or valid for what the PMIx
//! Standard says of it, an array has the stated count, and a callback may be called on any thread.
//! Arguments are copied before an export returns.
#![allow(clippy::missing_safety_doc)]

mod boundary;
mod call;
mod control;
mod credential;
mod data;
mod events;
mod exchange;
mod fabric;
mod get;
mod groups;
mod init;
mod iof;
mod log;
mod monitor;
mod names;
mod process;
mod provider;
mod publish;
mod query;
mod server;
mod tool;
mod topology;
