//! Obtaining and checking credentials.

use std::ffi::c_void;

use super::boundary::guard;
use super::call::{PEER, required};
use crate::abi::*;
use crate::cmem::{callback, malloc_object, read_all};
use crate::engine::{Done, Engine};
use crate::progress::{Library, Work};
use crate::types::{Result, Status};
use crate::wire::Answer;

unsafe fn get(info: *const pmix_info_t, ninfo: usize) -> Result<impl Work<Answer>> {
    let info = unsafe { read_all(info, ninfo) }?;
    Ok(move |engine: &mut Engine, done: Done<Answer>| engine.get_credential(info, done))
}

/// Obtains a credential from the host, or else the library's own. `PMIX_CRED_TYPE` chooses between
/// `native` and `munge`. The caller frees its bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Get_credential(
    info: *const pmix_info_t,
    ninfo: usize,
    credential: *mut pmix_byte_object_t,
) -> pmix_status_t {
    guard(|| {
        let answer = PEER.wait(|_| {
            if credential.is_null() { Err(Status::BAD_PARAM) } else { unsafe { get(info, ninfo) } }
        })?;
        unsafe { credential.write(malloc_object(&answer.data)?) };
        Ok(())
    })
}

/// The callback form of `PMIx_Get_credential`. What the callback is given lasts until it returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Get_credential_nb(
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_credential_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_: &Library| get(info, ninfo), callback::credential(cbfunc, cbdata)) }
}

unsafe fn validate(
    credential: *const pmix_byte_object_t,
    info: *const pmix_info_t,
    ninfo: usize,
) -> Result<impl Work<Answer>> {
    let (credential, info) = unsafe { (required(credential)?, read_all(info, ninfo)?) };
    Ok(move |engine: &mut Engine, done: Done<Answer>| engine.validate_credential(credential, info, done))
}

/// Checks a credential. The results name its type, user and group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Validate_credential(
    cred: *const pmix_byte_object_t,
    info: *const pmix_info_t,
    ninfo: usize,
    results: *mut *mut pmix_info_t,
    nresults: *mut usize,
) -> pmix_status_t {
    unsafe { PEER.wait_for_infos(|_| validate(cred, info, ninfo), results, nresults) }
}

/// The callback form of `PMIx_Validate_credential`. What the callback is given lasts until it returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Validate_credential_nb(
    cred: *const pmix_byte_object_t,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_validation_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_: &Library| validate(cred, info, ninfo), callback::validation(cbfunc, cbdata)) }
}
