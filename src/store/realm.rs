//! Which level of a job a key describes when a caller does not say. Stock clients sort keys the same way.

use crate::types::key::*;
use crate::types::{Directives, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Realm {
    Session,
    Job,
    App,
    Node,
}

impl Realm {
    pub fn of(key: &[u8]) -> Self {
        match key {
            SESSION_ID | CLUSTER_ID | UNIV_SIZE | TMPDIR | TDIR_RMCLEAN | HOSTNAME_KEEP_FQDN | RM_NAME
            | RM_VERSION => Self::Session,
            APP_SIZE | APPLDR | APP_ARGV | WDIR | PSET_NAME | PSET_MEMBERS | APP_MAP_TYPE | APP_MAP_REGEX => {
                Self::App
            }
            HOSTNAME | HOSTNAME_ALIASES | NODEID | AVAIL_PHYS_MEMORY | LOCAL_PEERS | LOCAL_PROCS
            | LOCAL_CPUSETS | LOCAL_SIZE | NODE_SIZE | LOCALLDR | NODE_OVERSUBSCRIBED | FABRIC_DEVICES
            | FABRIC_COORDINATES | FABRIC_DEVICE => Self::Node,
            _ if key.starts_with(b"pmix.fabdev.") => Self::Node,
            _ => Self::Job,
        }
    }
}

/// Whether the key is one that PMIx defines. Such a value is held already or does not exist.
pub fn is_reserved(key: &[u8]) -> bool {
    key.starts_with(b"pmix")
}

/// The set-up data in which a job's key travels.
pub const KEY_BLOB: &[u8] = b"pmix.pnet.opa.blob";

/// Whether a value holds its job's key, and so is for that job's own ranks only.
pub fn is_secret(key: &[u8], value: &Value) -> bool {
    matches!(key, CREDENTIAL | KEY_BLOB)
        || value.as_infos().is_some_and(|infos| infos.find(ALLOC_FABRIC_SEC_KEY).is_some())
}
