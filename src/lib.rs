//! ferropmix: a PMIx library that stands in for OpenPMIx's `libpmix.so.2` ("stock").
//!
//! The modules are listed from the C surface down, and each imports only those after it.
//! `docs/architecture.md` follows a request through them.

#[allow(unsafe_code)]
mod capi;

#[allow(unsafe_code)]
mod cmem;

mod progress;

mod transport;

mod engine;

mod fabric;

mod topology;

mod store;

mod wire;

#[allow(unsafe_code)]
mod sys;

mod types;

pub mod abi;
