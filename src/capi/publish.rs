//! Publishing values through the host, and looking them up.

use std::ffi::{c_char, c_void};

use super::boundary::{guard, guard_code};
use super::call::{PEER, forward, forward_op};
use crate::abi::*;
use crate::cmem::callback::{self, Opaque};
use crate::cmem::{Mirror, array_text, read_all, read_argv, slice};
use crate::progress::{Library, Work};
use crate::types::{Map, Result, Status, Text};
use crate::wire::{Answer, Request};

/// Stock servers want the user in the request. Ours goes by the kernel.
fn own_uid() -> u32 {
    nix::unistd::geteuid().as_raw()
}

unsafe fn publish(info: *const pmix_info_t, ninfo: usize) -> Result<impl Work<()>> {
    if ninfo == 0 {
        return Err(Status::BAD_PARAM);
    }
    Ok(forward_op(Request::Publish { uid: own_uid(), info: unsafe { read_all(info, ninfo) }? }))
}

/// Has the host publish the values in `info`, under the directives that are among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Publish(info: *const pmix_info_t, ninfo: usize) -> pmix_status_t {
    guard(|| PEER.wait(|_| unsafe { publish(info, ninfo) }))
}

/// The callback form of `PMIx_Publish`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Publish_nb(
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_: &Library| publish(info, ninfo), callback::op(cbfunc, cbdata)) }
}

unsafe fn lookup(keys: Vec<Text>, info: *const pmix_info_t, ninfo: usize) -> Result<impl Work<Answer>> {
    if keys.is_empty() {
        return Err(Status::BAD_PARAM);
    }
    Ok(forward(Request::Lookup { uid: own_uid(), keys, info: unsafe { read_all(info, ninfo) }? }))
}

/// Fills in the publisher and the value for each key in `data`. If only some are found, the others'
/// values are `PMIX_UNDEF` and the result is `PMIX_ERR_PARTIAL_SUCCESS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Lookup(
    data: *mut pmix_pdata_t,
    ndata: usize,
    info: *const pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard_code(|| {
        let answer = PEER.wait(|_| {
            let keys = unsafe { slice(data, ndata) }?
                .iter()
                .map(|entry| array_text(&entry.key))
                .filter(|key| !key.is_empty());
            unsafe { lookup(keys.map(Text::from).collect(), info, ninfo) }
        })?;
        let found: Map<_, _> = answer.published.iter().rev().map(|found| (&*found.key, found)).collect();
        let (mut hits, mut misses) = (0, 0);
        for entry in unsafe { std::slice::from_raw_parts_mut(data, ndata) }
            .iter_mut()
            .filter(|entry| entry.key[0] != 0)
        {
            match found.get(array_text(&entry.key)) {
                Some(found) => (*entry, hits) = (found.to_c()?, hits + 1),
                None => (entry.value.r#type, misses) = (PMIX_UNDEF, misses + 1),
            }
        }
        Ok(match (hits, misses) {
            (0, _) => PMIX_ERR_NOT_FOUND,
            (_, 0) => PMIX_SUCCESS,
            _ => PMIX_ERR_PARTIAL_SUCCESS,
        })
    })
}

/// The callback form of `PMIx_Lookup`. The values last until the callback returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Lookup_nb(
    keys: *mut *mut c_char,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_lookup_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let data = Opaque::new(cbdata);
    let callback = move |result: Result<Answer>| {
        let (status, found) = callback::unpacked(&result, |answer| &answer.published);
        if let Some(function) = cbfunc {
            unsafe { function(status.0, found.as_ptr(), found.len(), data.get()) };
        }
    };
    PEER.submit(|_: &Library| unsafe { lookup(read_argv(keys.cast())?, info, ninfo) }, callback)
}

unsafe fn unpublish(keys: *mut *mut c_char, info: *const pmix_info_t, ninfo: usize) -> Result<impl Work<()>> {
    let (keys, info) = unsafe { (read_argv(keys.cast())?, read_all(info, ninfo)?) };
    Ok(forward_op(Request::Unpublish { uid: own_uid(), keys, info }))
}

/// Withdraws the caller's published `keys`, or with NULL all of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Unpublish(
    keys: *mut *mut c_char,
    info: *const pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard(|| PEER.wait(|_| unsafe { unpublish(keys, info, ninfo) }))
}

/// The callback form of `PMIx_Unpublish`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Unpublish_nb(
    keys: *mut *mut c_char,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_: &Library| unpublish(keys, info, ninfo), callback::op(cbfunc, cbdata)) }
}
