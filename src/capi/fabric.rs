//! Descriptions of fabrics.

use std::ffi::c_void;
use std::ptr::null_mut;

use super::boundary::guard;
use super::call::{PEER, forward};
use crate::abi::*;
use crate::cmem::callback::{self, Callback, Opaque};
use crate::cmem::{CArray, lifecycle, read_all};
use crate::progress::{self, Work};
use crate::types::{Directives, Result, Status, key};
use crate::wire::{Answer, Request};

/// Only the name is the caller's, so the rest may be uninitialised.
unsafe fn register(
    fabric: *mut pmix_fabric_t,
    directives: *const pmix_info_t,
    ndirs: usize,
) -> Result<impl Work<Answer>> {
    let (fabric, info) = unsafe { (fabric.as_mut().ok_or(Status::BAD_PARAM)?, read_all(directives, ndirs)?) };
    (fabric.index, fabric.info, fabric.ninfo, fabric.module) = (0, null_mut(), 0, null_mut());
    Ok(forward(Request::FabricRegister { info }))
}

unsafe fn update(fabric: *mut pmix_fabric_t) -> Result<impl Work<Answer>> {
    let fabric = unsafe { fabric.as_ref() }.ok_or(Status::BAD_PARAM)?;
    Ok(forward(Request::FabricUpdate { index: fabric.index as u64 }))
}

unsafe fn clear(fabric: &mut pmix_fabric_t) {
    unsafe { lifecycle::free(PMIX_INFO, fabric.info.cast(), fabric.ninfo) };
    (fabric.info, fabric.ninfo) = (null_mut(), 0);
}

/// A failure leaves the description as it was.
unsafe fn fill(fabric: *mut pmix_fabric_t, answer: Result<Answer>) -> Result<()> {
    let infos = answer?.infos;
    let (array, fabric) = (CArray::new(&infos)?, unsafe { &mut *fabric });
    unsafe { clear(fabric) };
    (fabric.info, fabric.ninfo) = array.into_raw();
    fabric.index = infos.integer(key::FABRIC_INDEX).ok().flatten().unwrap_or(fabric.index);
    Ok(())
}

unsafe fn fill_later(
    fabric: *mut pmix_fabric_t,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> impl Callback<Answer> {
    let (fabric, done) = (Opaque::new(fabric.cast()), unsafe { callback::op(cbfunc, cbdata) });
    move |answer| done(unsafe { fill(fabric.get().cast(), answer) })
}

/// Describes the fabric that the directives choose by identifier, vendor or plane, or the default one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fabric_register(
    fabric: *mut pmix_fabric_t,
    directives: *const pmix_info_t,
    ndirs: usize,
) -> pmix_status_t {
    guard(|| unsafe { fill(fabric, PEER.wait(|_| register(fabric, directives, ndirs))) })
}

/// The callback form of `PMIx_Fabric_register`. `fabric` must be left alone until the callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fabric_register_nb(
    fabric: *mut pmix_fabric_t,
    directives: *const pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe {
        match cbfunc {
            Some(_) => {
                PEER.submit(|_| register(fabric, directives, ndirs), fill_later(fabric, cbfunc, cbdata))
            }
            None => succeeded_at_once(PMIx_Fabric_register(fabric, directives, ndirs)),
        }
    }
}

/// Brings a registered fabric's description up to date.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fabric_update(fabric: *mut pmix_fabric_t) -> pmix_status_t {
    guard(|| unsafe { fill(fabric, PEER.wait(|_| update(fabric))) })
}

/// The callback form of `PMIx_Fabric_update`. `fabric` must be left alone until the callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fabric_update_nb(
    fabric: *mut pmix_fabric_t,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe {
        match cbfunc {
            Some(_) => PEER.submit(|_| update(fabric), fill_later(fabric, cbfunc, cbdata)),
            None => succeeded_at_once(PMIx_Fabric_update(fabric)),
        }
    }
}

/// Frees a registered fabric's description. The name stays the caller's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fabric_deregister(fabric: *mut pmix_fabric_t) -> pmix_status_t {
    guard(|| {
        progress::initialized()?;
        unsafe { clear(fabric.as_mut().ok_or(Status::BAD_PARAM)?) };
        Ok(())
    })
}

/// `PMIx_Fabric_deregister`, which never has to wait: success is `PMIX_OPERATION_SUCCEEDED`, with no callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fabric_deregister_nb(
    fabric: *mut pmix_fabric_t,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    _ = (cbfunc, cbdata);
    succeeded_at_once(unsafe { PMIx_Fabric_deregister(fabric) })
}

fn succeeded_at_once(status: pmix_status_t) -> pmix_status_t {
    if status == PMIX_SUCCESS { PMIX_OPERATION_SUCCEEDED } else { status }
}
