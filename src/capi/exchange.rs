//! Putting data, and the fences that exchange it.

use std::ffi::{c_char, c_void};

use super::boundary::guard;
use super::call::{self, LOCAL, PEER};
use crate::abi::*;
use crate::cmem::{callback, read_all, read_one};
use crate::engine::{Done, Engine};
use crate::progress::{Library, Work};
use crate::types::{Directives, Info, Result, Status, key, support};

/// Stores a copy of `val` under `key`, for the processes in `scope` to get after `PMIx_Commit`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Put(
    scope: pmix_scope_t,
    key: *const c_char,
    val: *mut pmix_value_t,
) -> pmix_status_t {
    guard(|| {
        let library = LOCAL.library()?;
        let (key, value) = unsafe { (call::key(key)?, call::required(val)?) };
        if !(PMIX_LOCAL..=PMIX_INTERNAL).contains(&scope) {
            return Err(Status::NOT_SUPPORTED);
        }
        library.post_unhurried(move |engine| engine.put(scope, key, value));
        Ok(())
    })
}

/// Stores a copy of `val` as a value of `proc` that only this process can get. NULL is the caller.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Store_internal(
    proc: *const pmix_proc_t,
    key: *const c_char,
    val: *mut pmix_value_t,
) -> pmix_status_t {
    guard(|| {
        let library = LOCAL.library()?;
        let proc = unsafe { read_one(proc) }?.unwrap_or_else(|| library.snapshot().me.clone());
        let (key, value) = unsafe { (call::key(key)?, call::required(val)?) };
        library.post_unhurried(move |engine| engine.store_internal(proc, key, value));
        Ok(())
    })
}

/// Hands the server all that has been put.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Commit() -> pmix_status_t {
    guard(|| PEER.wait(|_| Ok(Engine::commit)))
}

unsafe fn fence(
    procs: *const pmix_proc_t,
    nprocs: usize,
    info: *const pmix_info_t,
    ninfo: usize,
) -> Result<impl Work<()>> {
    let (procs, info) = unsafe { (read_all(procs, nprocs)?, read_all::<Info>(info, ninfo)?) };
    info.refuse_unhandled(support::FENCE)?;
    info.flag(key::COLLECT_DATA)?;
    info.timeout()?;
    Ok(move |engine: &mut Engine, done: Done<()>| engine.fence(procs, info, done))
}

/// Waits until all of `procs` have called it; none stand for the caller's whole job.
/// With `PMIX_COLLECT_DATA` it brings their committed data to this node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fence(
    procs: *const pmix_proc_t,
    nprocs: usize,
    info: *const pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard(|| PEER.wait(|_| unsafe { fence(procs, nprocs, info, ninfo) }))
}

/// The callback form of `PMIx_Fence`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fence_nb(
    procs: *const pmix_proc_t,
    nprocs: usize,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_: &Library| fence(procs, nprocs, info, ninfo), callback::op(cbfunc, cbdata)) }
}
