//! Logging.

use std::ffi::c_void;

use super::boundary::guard;
use super::call::PEER;
use crate::abi::*;
use crate::cmem::{callback, read_all};
use crate::engine::{Done, Engine};
use crate::progress::{Library, Work};
use crate::types::{Result, Status};

unsafe fn log(
    data: *const pmix_info_t,
    ndata: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
) -> Result<impl Work<()>> {
    let (data, info) = unsafe { (read_all(data, ndata)?, read_all(directives, ndirs)?) };
    if data.is_empty() {
        return Err(Status::BAD_PARAM);
    }
    Ok(move |engine: &mut Engine, done: Done<()>| engine.log(data, info, done))
}

/// Writes each entry of `data` to the channel that its key names: stdout, stderr, syslog or one of the host's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Log(
    data: *const pmix_info_t,
    ndata: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
) -> pmix_status_t {
    guard(|| PEER.wait(|_| unsafe { log(data, ndata, directives, ndirs) }))
}

/// The callback form of `PMIx_Log`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Log_nb(
    data: *const pmix_info_t,
    ndata: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_: &Library| log(data, ndata, directives, ndirs), callback::op(cbfunc, cbdata)) }
}
