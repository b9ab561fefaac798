//! What a host tells its server for the sake of queries, and what it can read back.

use std::ffi::c_char;

use crate::abi::*;
use crate::capi::boundary::guard;
use crate::capi::call::{self, LOCAL, SERVER, at_once};
use crate::cmem::{buffer, read_all, read_argv};
use crate::types::{Proc, Status};

/// Declares the attributes that the host supports for `function`, which is an upcall such as `allocate`
/// or a call such as `PMIx_Spawn`. `attrs` is a NULL-terminated list of names such as `PMIX_TIMEOUT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Register_attributes(
    function: *const c_char,
    attrs: *mut *mut c_char,
) -> pmix_status_t {
    guard(|| {
        LOCAL.wait(|_| {
            let (function, attributes) = unsafe { (call::key(function)?, read_argv(attrs.cast())?) };
            if attributes.iter().any(|name| name.len() > PMIX_MAX_KEYLEN) {
                return Err(Status::BAD_PARAM);
            }
            Ok(at_once(move |engine| engine.register_attributes(function, &attributes)))
        })
    })
}

/// Appends to `dbuf` a byte object for each job among `procs` that this server knows. It holds the job's
/// name and then its description.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_collect_job_info(
    procs: *mut pmix_proc_t,
    nprocs: usize,
    dbuf: *mut pmix_data_buffer_t,
) -> pmix_status_t {
    guard(|| {
        let collected = SERVER.wait(|_| {
            let procs: Vec<Proc> = unsafe { read_all(procs, nprocs) }?;
            Ok(at_once(move |engine| engine.collect_job_info(&procs)))
        })?;
        unsafe { buffer::append(dbuf.as_mut().ok_or(Status::BAD_PARAM)?, &collected) }
    })
}
