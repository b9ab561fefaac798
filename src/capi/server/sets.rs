//! Process sets.

use std::ffi::c_char;

use crate::abi::*;
use crate::capi::boundary::guard;
use crate::capi::call::{self, SERVER, at_once};
use crate::cmem::read_all;

/// Names a set of processes, and sends `PMIX_PROCESS_SET_DEFINE` to this server's clients.
/// Members given under a name that is in use are added to that set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_define_process_set(
    members: *const pmix_proc_t,
    nmembers: usize,
    pset_name: *const c_char,
) -> pmix_status_t {
    guard(|| {
        SERVER.wait(|_| {
            let (name, members) = unsafe { (call::key(pset_name)?, read_all(members, nmembers)?) };
            Ok(at_once(move |engine| engine.define_set(name, members)))
        })
    })
}

/// Forgets a set, and sends `PMIX_PROCESS_SET_DELETE` to this server's clients.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_delete_process_set(pset_name: *const c_char) -> pmix_status_t {
    guard(|| {
        SERVER.wait(|_| {
            let name = unsafe { call::key(pset_name) }?;
            Ok(at_once(move |engine| engine.delete_set(name)))
        })
    })
}
