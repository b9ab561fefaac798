//! Requests that only the host can meet: job control, allocations, sessions and resource blocks.

use std::ffi::{c_char, c_void};

use super::boundary::guard;
use super::call::{PEER, forward, forward_op};
use crate::abi::*;
use crate::cmem::{callback, read_all, read_element, read_text, slice};
use crate::progress::{Library, Work};
use crate::types::Result;
use crate::wire::{Answer, Request};

unsafe fn job_control(
    targets: *const pmix_proc_t,
    ntargets: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
) -> Result<impl Work<Answer>> {
    Ok(forward(unsafe {
        Request::JobControl { targets: read_all(targets, ntargets)?, info: read_all(directives, ndirs)? }
    }))
}

/// Asks the host to act on `targets`, or with none on the caller's job. Files registered for clean-up
/// are removed by the server itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Job_control(
    targets: *const pmix_proc_t,
    ntargets: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
    results: *mut *mut pmix_info_t,
    nresults: *mut usize,
) -> pmix_status_t {
    unsafe { PEER.wait_for_infos(|_| job_control(targets, ntargets, directives, ndirs), results, nresults) }
}

/// The callback form of `PMIx_Job_control`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Job_control_nb(
    targets: *const pmix_proc_t,
    ntargets: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe {
        PEER.submit(
            |_: &Library| job_control(targets, ntargets, directives, ndirs),
            callback::infos(cbfunc, cbdata),
        )
    }
}

unsafe fn allocate(
    directive: pmix_alloc_directive_t,
    info: *const pmix_info_t,
    ninfo: usize,
) -> Result<impl Work<Answer>> {
    Ok(forward(Request::Allocate { directive, info: unsafe { read_all(info, ninfo) }? }))
}

/// Asks the host for a new allocation, or to extend or release one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Allocation_request(
    directive: pmix_alloc_directive_t,
    info: *mut pmix_info_t,
    ninfo: usize,
    results: *mut *mut pmix_info_t,
    nresults: *mut usize,
) -> pmix_status_t {
    unsafe { PEER.wait_for_infos(|_| allocate(directive, info, ninfo), results, nresults) }
}

/// The callback form of `PMIx_Allocation_request`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Allocation_request_nb(
    directive: pmix_alloc_directive_t,
    info: *mut pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_: &Library| allocate(directive, info, ninfo), callback::infos(cbfunc, cbdata)) }
}

/// Asks the host to act on a session. Without `cbfunc`, it blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Session_control(
    session: u32,
    directives: *const pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |_: &Library| {
        Ok(forward(Request::SessionControl { session, info: unsafe { read_all(directives, ndirs) }? }))
    };
    match cbfunc {
        Some(_) => PEER.submit(prepare, unsafe { callback::infos(cbfunc, cbdata) }),
        None => guard(|| PEER.wait(prepare)?.complete()),
    }
}

unsafe fn resource_block(
    directive: pmix_resource_block_directive_t,
    block: *const c_char,
    (units, nunits): (*const pmix_resource_unit_t, usize),
    (info, ninfo): (*const pmix_info_t, usize),
) -> Result<impl Work<()>> {
    unsafe {
        let units = slice(units, nunits)?
            .iter()
            .map(|unit| read_element(PMIX_RESOURCE_UNIT, std::ptr::from_ref(unit).cast()));
        let units = units.collect::<Result<_>>()?;
        Ok(forward_op(Request::ResourceBlock {
            directive,
            block: read_text(block)?,
            units,
            info: read_all(info, ninfo)?,
        }))
    }
}

/// Asks the host to define, change or delete a named block of resources.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Resource_block(
    directive: pmix_resource_block_directive_t,
    block: *mut c_char,
    res: *const pmix_resource_unit_t,
    nres: usize,
    info: *const pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard(|| PEER.wait(|_| unsafe { resource_block(directive, block, (res, nres), (info, ninfo)) }))
}

/// The callback form of `PMIx_Resource_block`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Resource_block_nb(
    directive: pmix_resource_block_directive_t,
    block: *mut c_char,
    res: *const pmix_resource_unit_t,
    nres: usize,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe {
        PEER.submit(
            |_: &Library| resource_block(directive, block, (res, nres), (info, ninfo)),
            callback::op(cbfunc, cbdata),
        )
    }
}
