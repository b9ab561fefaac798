//! Telling the server about jobs, ranks and resources, and serving other nodes' requests for data.

use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;

use bytes::Bytes;
use libc::{gid_t, uid_t};

use crate::abi::*;
use crate::capi::boundary::guard;
use crate::capi::call::{self, SERVER, at_once};
use crate::cmem::callback::{self, Opaque};
use crate::cmem::{lent, read_all, read_job};
use crate::engine::{Done, Engine};
use crate::progress::{Library, Work};
use crate::types::{Info, Proc, Result, Status};

/// Describes a job, of which `nlocalprocs` ranks are on this node.
///
/// Without `cbfunc` it blocks, and returns `PMIX_OPERATION_SUCCEEDED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_register_nspace(
    nspace: *const c_char,
    nlocalprocs: c_int,
    info: *mut pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |library: &Library| {
        // A negative count leaves that of an earlier registration.
        let (nspace, local_count) = (unsafe { call::nspace(nspace) }?, usize::try_from(nlocalprocs).ok());
        let hostname = library.snapshot().hostname.clone();
        let image = Arc::new(unsafe { read_job(info, ninfo, &hostname) }?);
        Ok(at_once(move |engine| engine.register_nspace(&nspace, local_count, image)))
    };
    unsafe { SERVER.either(prepare, (cbfunc, cbdata), PMIX_OPERATION_SUCCEEDED) }
}

/// For a call that returns nothing, so that even a refusal has to go to the callback.
unsafe fn deregister<W: Work<()>>(
    prepare: impl FnOnce(&Library) -> Result<W>,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) {
    let status = Status(unsafe { SERVER.either(prepare, (cbfunc, cbdata), PMIX_SUCCESS) });
    if status != Status::SUCCESS {
        unsafe { callback::op(cbfunc, cbdata)(Err(status)) };
    }
}

/// Forgets a job, and undoes its local set-up. Without `cbfunc`, it blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_deregister_nspace(
    nspace: *const c_char,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) {
    let prepare = |_: &Library| {
        let nspace = unsafe { call::nspace(nspace) }?;
        Ok(move |engine: &mut Engine, done: Done<()>| {
            engine.deregister_nspace(&nspace);
            let job = nspace.clone();
            engine.run_outside(move || lent::reclaim(&job));
            engine.complete_when_cleaned(&nspace, done);
        })
    };
    unsafe { deregister(prepare, cbfunc, cbdata) };
}

/// Admits `proc`, if the kernel shows it to run as `uid`. Upcalls about it are given `server_object`.
///
/// Without `cbfunc` it blocks, and returns `PMIX_OPERATION_SUCCEEDED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_register_client(
    proc: *const pmix_proc_t,
    uid: uid_t,
    gid: gid_t,
    server_object: *mut c_void,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |_: &Library| {
        let (proc, object): (Proc, _) = (unsafe { call::required(proc) }?, server_object.expose_provenance());
        if !proc.is_single() || proc.nspace.is_empty() {
            return Err(Status::BAD_PARAM);
        }
        Ok(at_once(move |engine| {
            engine.register_client(&proc, uid, gid, object);
            Ok(())
        }))
    };
    unsafe { SERVER.either(prepare, (cbfunc, cbdata), PMIX_OPERATION_SUCCEEDED) }
}

/// Says that a rank has ended, and disconnects it if it has not. Without `cbfunc`, it blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_deregister_client(
    proc: *const pmix_proc_t,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) {
    let prepare = |_: &Library| {
        let proc: Proc = unsafe { call::required(proc) }?;
        Ok(move |engine: &mut Engine, done: Done<()>| {
            engine.deregister_client(&proc);
            engine.complete_when_cleaned(&proc.nspace, done);
        })
    };
    unsafe { deregister(prepare, cbfunc, cbdata) };
}

unsafe fn change_resources(
    change: fn(&mut Engine, &[Info]),
    info: *const pmix_info_t,
    ninfo: usize,
    done: (pmix_op_cbfunc_t, *mut c_void),
) -> pmix_status_t {
    let prepare = |_: &Library| {
        let info = unsafe { read_all(info, ninfo) }?;
        Ok(at_once(move |engine| {
            change(engine, &info);
            Ok(())
        }))
    };
    unsafe { SERVER.either(prepare, done, PMIX_OPERATION_SUCCEEDED) }
}

/// Adds values that hold for every job. Without `cbfunc` it blocks, and returns `PMIX_OPERATION_SUCCEEDED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_register_resources(
    info: *mut pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { change_resources(Engine::register_resources, info, ninfo, (cbfunc, cbdata)) }
}

/// Removes values that `PMIx_server_register_resources` added, by their keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_deregister_resources(
    info: *mut pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { change_resources(Engine::deregister_resources, info, ninfo, (cbfunc, cbdata)) }
}

/// Gives what a local rank has committed for other nodes, once it has; with the wildcard rank, its job's
/// description. The data lasts until the callback returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_dmodex_request(
    proc: *const pmix_proc_t,
    cbfunc: pmix_dmodex_response_fn_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    guard(|| {
        let library = SERVER.library()?;
        let (proc, function, data) =
            (unsafe { call::required(proc) }?, cbfunc.ok_or(Status::BAD_PARAM)?, Opaque::new(cbdata));
        let callback = move |result: Result<Bytes>| {
            let blob = result.as_deref().unwrap_or_default();
            let first = if blob.is_empty() { std::ptr::null() } else { blob.as_ptr() };
            unsafe { function(Status::of(&result).0, first.cast_mut().cast(), blob.len(), data.get()) };
        };
        library.submit(|engine: &mut Engine, done: Done<Bytes>| engine.dmodex_request(proc, done), callback);
        Ok(())
    })
}
