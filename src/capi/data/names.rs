//! Keys, namespaces, ranks and the processes that they name.

use std::ffi::c_char;

use super::{construct, create, destruct, free};
use crate::abi::*;
use crate::capi::boundary::guard_or;
use crate::cmem::{array_text, bounded_bytes, load_array};
use crate::types::datatype::{KEY_SIZE, NSPACE_SIZE};

const CLUSTER_MARK: u8 = b':';

unsafe fn key_text<'a>(key: *const c_char) -> &'a [u8] {
    unsafe { bounded_bytes(key, KEY_SIZE - 1) }
}

unsafe fn nspace_text<'a>(nspace: *const c_char) -> &'a [u8] {
    unsafe { bounded_bytes(nspace, NSPACE_SIZE - 1) }
}

/// Fills a `pmix_key_t` with as much of `src` as fits. NULL clears it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Load_key(key: *mut c_char, src: *const c_char) {
    guard_or((), || unsafe { load_array(key, KEY_SIZE, key_text(src)) });
}

/// Whether two keys are the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Check_key(key: *const c_char, str: *const c_char) -> bool {
    !key.is_null() && !str.is_null() && unsafe { libc::strncmp(key, str, KEY_SIZE - 1) } == 0
}

/// Whether a key starts with `pmix`, which the Standard reserves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Check_reserved_key(key: *const c_char) -> bool {
    guard_or(false, || unsafe { bounded_bytes(key, 4) } == b"pmix")
}

/// Fills a `pmix_nspace_t` with as much of `str` as fits. NULL clears it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Load_nspace(nspace: *mut c_char, str: *const c_char) {
    guard_or((), || unsafe { load_array(nspace, NSPACE_SIZE, nspace_text(str)) });
}

/// Whether two namespaces match. An empty or NULL one matches any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Check_nspace(key1: *const c_char, key2: *const c_char) -> bool {
    unsafe {
        PMIx_Nspace_invalid(key1)
            || PMIx_Nspace_invalid(key2)
            || libc::strncmp(key1, key2, NSPACE_SIZE - 1) == 0
    }
}

/// Whether a namespace is empty or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Nspace_invalid(nspace: *const c_char) -> bool {
    nspace.is_null() || unsafe { *nspace } == 0
}

/// Whether two ranks match. The wildcard matches any.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Check_rank(a: pmix_rank_t, b: pmix_rank_t) -> bool {
    a == b || a == PMIX_RANK_WILDCARD || b == PMIX_RANK_WILDCARD
}

/// Whether a rank is a number and not one of the special values.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Rank_valid(a: pmix_rank_t) -> bool {
    a < PMIX_RANK_VALID
}

/// Fills a process with a namespace and a rank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Load_procid(p: *mut pmix_proc_t, ns: *const c_char, rk: pmix_rank_t) {
    if !p.is_null() {
        unsafe {
            PMIx_Load_nspace((&raw mut (*p).nspace).cast(), ns);
            (*p).rank = rk;
        }
    }
}

/// The same as `PMIx_Load_procid`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_load(p: *mut pmix_proc_t, nspace: *const c_char, rank: pmix_rank_t) {
    unsafe { PMIx_Load_procid(p, nspace, rank) }
}

/// Copies a process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Xfer_procid(dst: *mut pmix_proc_t, src: *const pmix_proc_t) {
    if !dst.is_null() && !src.is_null() {
        unsafe { dst.copy_from(src, 1) };
    }
}

/// Whether both the namespaces and the ranks of two processes match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Check_procid(a: *const pmix_proc_t, b: *const pmix_proc_t) -> bool {
    let (Some(a), Some(b)) = (unsafe { (a.as_ref(), b.as_ref()) }) else { return false };
    PMIx_Check_rank(a.rank, b.rank) && unsafe { PMIx_Check_nspace(a.nspace.as_ptr(), b.nspace.as_ptr()) }
}

/// Whether a process has no namespace, or the rank `PMIX_RANK_INVALID`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Procid_invalid(p: *const pmix_proc_t) -> bool {
    unsafe { p.as_ref() }
        .is_none_or(|proc| array_text(&proc.nspace).is_empty() || proc.rank == PMIX_RANK_INVALID)
}

/// Fills `target` with `cluster:nspace`, or clears it if that does not fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Multicluster_nspace_construct(
    target: *mut c_char,
    cluster: *mut c_char,
    nspace: *mut c_char,
) {
    guard_or((), || unsafe {
        let joined = [nspace_text(cluster), nspace_text(nspace)].join(&CLUSTER_MARK);
        load_array(target, NSPACE_SIZE, if joined.len() < NSPACE_SIZE { &joined[..] } else { &[] });
    });
}

/// Splits `target` at its first colon into two `pmix_nspace_t`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Multicluster_nspace_parse(
    target: *mut c_char,
    cluster: *mut c_char,
    nspace: *mut c_char,
) {
    guard_or((), || unsafe {
        let whole = nspace_text(target).to_vec();
        let mut parts = whole.splitn(2, |&byte| byte == CLUSTER_MARK);
        for part in [cluster, nspace] {
            load_array(part, NSPACE_SIZE, parts.next().unwrap_or_default());
        }
    });
}

/// Makes a process empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_construct(p: *mut pmix_proc_t) {
    unsafe { construct(PMIX_PROC, p) }
}

/// Frees what a process owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_destruct(p: *mut pmix_proc_t) {
    unsafe { destruct(PMIX_PROC, p) }
}

/// Allocates `n` empty processes. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Proc_create(n: usize) -> *mut pmix_proc_t {
    create(PMIX_PROC, n)
}

/// Frees an array of `n` processes and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_free(p: *mut pmix_proc_t, n: usize) {
    unsafe { free(PMIX_PROC, p, n) }
}

/// Makes the description of a process empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_info_construct(p: *mut pmix_proc_info_t) {
    unsafe { construct(PMIX_PROC_INFO, p) }
}

/// Frees what the description of a process owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_info_destruct(p: *mut pmix_proc_info_t) {
    unsafe { destruct(PMIX_PROC_INFO, p) }
}

/// Allocates `n` empty descriptions of processes. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Proc_info_create(n: usize) -> *mut pmix_proc_info_t {
    create(PMIX_PROC_INFO, n)
}

/// Frees an array of `n` descriptions of processes and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_info_free(p: *mut pmix_proc_info_t, n: usize) {
    unsafe { free(PMIX_PROC_INFO, p, n) }
}

/// Makes a node and pid pair empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Node_pid_construct(p: *mut pmix_node_pid_t) {
    unsafe { construct(PMIX_NODE_PID, p) }
}

/// Frees what a node and pid pair owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Node_pid_destruct(p: *mut pmix_node_pid_t) {
    unsafe { destruct(PMIX_NODE_PID, p) }
}

/// Allocates `n` empty node and pid pairs. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Node_pid_create(n: usize) -> *mut pmix_node_pid_t {
    create(PMIX_NODE_PID, n)
}

/// Frees an array of `n` node and pid pairs and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Node_pid_free(p: *mut pmix_node_pid_t, n: usize) {
    unsafe { free(PMIX_NODE_PID, p, n) }
}
