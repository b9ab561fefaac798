//! Making the node and rank maps that a host registers.

use std::ffi::c_char;

use crate::abi::*;
use crate::capi::boundary::guard;
use crate::cmem::{c_bytes, malloc};
use crate::progress;
use crate::types::Status;
use crate::wire::maps::RAW;

/// Makes a `PMIX_NODE_MAP` of node names separated by commas. The caller frees the string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_generate_regex(input: *const c_char, regex: *mut *mut c_char) -> pmix_status_t {
    guard(|| {
        progress::initialized()?;
        let (list, regex) = unsafe { c_bytes(input).zip(regex.as_mut()) }.ok_or(Status::BAD_PARAM)?;
        let map: *mut u8 = malloc(RAW.len() + list.len() + 1)?;
        // SAFETY: the block has room for the prefix, the list and its NUL.
        unsafe {
            map.copy_from_nonoverlapping(RAW.as_ptr(), RAW.len());
            map.add(RAW.len()).copy_from_nonoverlapping(input.cast(), list.len() + 1);
        }
        *regex = map.cast();
        Ok(())
    })
}

/// Makes a `PMIX_PROC_MAP` of each node's ranks, with `;` between nodes. The caller frees the string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_generate_ppn(input: *const c_char, ppn: *mut *mut c_char) -> pmix_status_t {
    unsafe { PMIx_generate_regex(input, ppn) }
}
