//! The strings in which a host registers where its ranks are bound.

use std::ffi::c_char;
use std::ptr::null_mut;

use crate::abi::*;
use crate::capi::boundary::guard;
use crate::capi::topology::{PMIx_Parse_cpuset_string, this_node};
use crate::cmem::hardware::bitmap_of;
use crate::cmem::malloc_optional_text;
use crate::progress::{self, Library};
use crate::sys::hwloc::Bitmap;
use crate::topology;
use crate::types::{Result, Status, Text};

unsafe fn describe(
    cpuset: *const pmix_cpuset_t,
    output: *mut *mut c_char,
    make: impl FnOnce(&Library, Option<&Bitmap>) -> Result<Option<Text>>,
) -> pmix_status_t {
    guard(|| unsafe {
        let library = progress::initialized()?;
        let output = output.as_mut().ok_or(Status::BAD_PARAM)?;
        *output = null_mut();
        let bitmap = bitmap_of(cpuset.as_ref().ok_or(Status::BAD_PARAM)?)?;
        *output = malloc_optional_text(make(&library, bitmap.as_deref())?.as_deref())?;
        Ok(())
    })
}

/// Makes the `PMIX_LOCALITY_STRING` of a rank on this node, which the caller frees. An unbound rank, whose
/// bitmap is NULL or full, has none: `*locality` becomes NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_generate_locality_string(
    cpuset: *const pmix_cpuset_t,
    locality: *mut *mut c_char,
) -> pmix_status_t {
    unsafe {
        describe(cpuset, locality, |library, bitmap| {
            let bound = bitmap.filter(|bitmap| !bitmap.is_full());
            bound.map(|bitmap| topology::locality_string(this_node(library)?, bitmap)).transpose()
        })
    }
}

/// Makes the `PMIX_CPUSET` string of a rank, which the caller frees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_generate_cpuset_string(
    cpuset: *const pmix_cpuset_t,
    cpuset_string: *mut *mut c_char,
) -> pmix_status_t {
    unsafe {
        describe(cpuset, cpuset_string, |_, bitmap| {
            topology::cpuset_string(bitmap.ok_or(Status::BAD_PARAM)?).map(Some)
        })
    }
}

/// The same as `PMIx_Parse_cpuset_string`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_generate_cpuset(
    cpuset_string: *const c_char,
    cpuset: *mut pmix_cpuset_t,
) -> pmix_status_t {
    unsafe { PMIx_Parse_cpuset_string(cpuset_string, cpuset) }
}
