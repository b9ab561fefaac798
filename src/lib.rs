//! ferropmix: a PMIx library that stands in for OpenPMIx's `libpmix.so.2` ("stock").
//!
//! The modules are listed from the C surface down, and each imports only those after it.
//! `docs/architecture.md` follows a request through them.

#[allow(unsafe_code)]
pub mod capi;

#[allow(unsafe_code)]
pub mod cmem;

pub mod progress;

pub mod transport;

pub mod engine;

pub mod fabric;

pub mod topology;

pub mod store;

pub mod wire;

#[allow(unsafe_code)]
pub mod sys;

pub mod types;

pub mod abi;
