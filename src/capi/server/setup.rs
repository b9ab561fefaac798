//! Preparing a job's launch, and the inventory that it draws on.

use std::ffi::{c_char, c_void};

use crate::abi::*;
use crate::capi::call::{self, LOCAL, SERVER, at_once};
use crate::cmem::{callback, copy_own_environment, read_all};
use crate::engine::{Done, Engine};
use crate::types::Status;

/// Asks the providers for what a job needs before its launch: variables, a key, ports.
///
/// The host carries the result to every node, for `PMIx_server_setup_local_support`, and then releases it
/// through the function that `cbfunc` is given. A launcher that is a tool may call this too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_setup_application(
    nspace: *const c_char,
    info: *mut pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_setup_application_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    LOCAL.submit(
        |_| {
            cbfunc.ok_or(Status::BAD_PARAM)?;
            let (nspace, infos) = unsafe { (call::optional_nspace(nspace)?, read_all(info, ninfo)?) };
            // Here, because the caller is free to change its environment once this has returned.
            let environment = copy_own_environment();
            Ok(|engine: &mut Engine, done| engine.setup_application(nspace, infos, environment, done))
        },
        unsafe { callback::setup_data(cbfunc, cbdata) },
    )
}

/// Takes in the output of `PMIx_server_setup_application` on a node that is to run ranks of `nspace`.
///
/// The data becomes job information. The operations that it implies run once, at the namespace's first
/// `PMIx_server_setup_fork`; after that this call has no effect. `nspace` may be NULL. With no callback
/// it blocks, and returns `PMIX_OPERATION_SUCCEEDED` for success.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_setup_local_support(
    nspace: *const c_char,
    info: *mut pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe {
        SERVER.either(
            |_| {
                let (nspace, infos) = (call::optional_nspace(nspace)?, read_all(info, ninfo)?);
                Ok(|engine: &mut Engine, done: Done<()>| engine.setup_local_support(nspace, infos, done))
            },
            (cbfunc, cbdata),
            PMIX_OPERATION_SUCCEEDED,
        )
    }
}

/// Lists this node's fabric devices, for `PMIx_server_deliver_inventory` on another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_collect_inventory(
    directives: *mut pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    SERVER.submit(
        |_| {
            cbfunc.ok_or(Status::BAD_PARAM)?;
            let directives = unsafe { read_all(directives, ndirs) }?;
            Ok(|engine: &mut Engine, done| engine.collect_inventory(directives, done))
        },
        unsafe { callback::infos(cbfunc, cbdata) },
    )
}

/// Stores the inventory of one or more nodes, in place of what was known of them.
///
/// With no callback it blocks, and returns `PMIX_OPERATION_SUCCEEDED` for success.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_deliver_inventory(
    info: *mut pmix_info_t,
    ninfo: usize,
    directives: *mut pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe {
        SERVER.either(
            |_| {
                let (infos, directives) = (read_all(info, ninfo)?, read_all(directives, ndirs)?);
                Ok(at_once(move |engine| engine.deliver_inventory(&infos, &directives)))
            },
            (cbfunc, cbdata),
            PMIX_OPERATION_SUCCEEDED,
        )
    }
}
