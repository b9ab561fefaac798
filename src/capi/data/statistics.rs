//! The statistics structs of PMIx 4.2 and 5.0.

use super::{construct, create, destruct, free};
use crate::abi::*;

/// Makes a process sample empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_stats_construct(p: *mut pmix_proc_stats_t) {
    unsafe { construct(PMIX_PROC_STATS, p) }
}

/// Frees what a process sample owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_stats_destruct(p: *mut pmix_proc_stats_t) {
    unsafe { destruct(PMIX_PROC_STATS, p) }
}

/// Allocates `n` empty process samples. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Proc_stats_create(n: usize) -> *mut pmix_proc_stats_t {
    create(PMIX_PROC_STATS, n)
}

/// Frees an array of `n` process samples and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_stats_free(p: *mut pmix_proc_stats_t, n: usize) {
    unsafe { free(PMIX_PROC_STATS, p, n) }
}

/// Makes a disk sample empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Disk_stats_construct(p: *mut pmix_disk_stats_t) {
    unsafe { construct(PMIX_DISK_STATS, p) }
}

/// Frees what a disk sample owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Disk_stats_destruct(p: *mut pmix_disk_stats_t) {
    unsafe { destruct(PMIX_DISK_STATS, p) }
}

/// Allocates `n` empty disk samples. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Disk_stats_create(n: usize) -> *mut pmix_disk_stats_t {
    create(PMIX_DISK_STATS, n)
}

/// Frees an array of `n` disk samples and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Disk_stats_free(p: *mut pmix_disk_stats_t, n: usize) {
    unsafe { free(PMIX_DISK_STATS, p, n) }
}

/// Makes a network sample empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Net_stats_construct(p: *mut pmix_net_stats_t) {
    unsafe { construct(PMIX_NET_STATS, p) }
}

/// Frees what a network sample owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Net_stats_destruct(p: *mut pmix_net_stats_t) {
    unsafe { destruct(PMIX_NET_STATS, p) }
}

/// Allocates `n` empty network samples. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Net_stats_create(n: usize) -> *mut pmix_net_stats_t {
    create(PMIX_NET_STATS, n)
}

/// Frees an array of `n` network samples and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Net_stats_free(p: *mut pmix_net_stats_t, n: usize) {
    unsafe { free(PMIX_NET_STATS, p, n) }
}

/// Makes a node sample empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Node_stats_construct(p: *mut pmix_node_stats_t) {
    unsafe { construct(PMIX_NODE_STATS, p) }
}

/// Frees what a node sample owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Node_stats_destruct(p: *mut pmix_node_stats_t) {
    unsafe { destruct(PMIX_NODE_STATS, p) }
}

/// Allocates `n` empty node samples. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Node_stats_create(n: usize) -> *mut pmix_node_stats_t {
    create(PMIX_NODE_STATS, n)
}

/// Frees an array of `n` node samples and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Node_stats_free(p: *mut pmix_node_stats_t, n: usize) {
    unsafe { free(PMIX_NODE_STATS, p, n) }
}
