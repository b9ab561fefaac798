//! Text for codes, enumerations and attributes. All of it works before init.

use std::ffi::{CStr, c_char};
use std::ptr;

use super::boundary::guard_or;
use crate::abi::*;
use crate::cmem::{c_bytes, malloc_text};
use crate::types::{Status, names};

/// PRRTE scans this for a word and then a 5.x version.
const VERSION: &CStr = c_text(concat!(
    "PMIx-compatible 5.0.8 (ferropmix ",
    env!("CARGO_PKG_VERSION"),
    ", PMIx Standard: 5.1, Stable ABI: 5.0, Provisional ABI: 5.0)\0"
));

/// The one private symbol of stock that Open MPI 5 needs in order to load. It passes on to PMIx those
/// settings of its parameter files that start with one of these words, so the list is that of 5.0.8.
#[unsafe(no_mangle)]
pub static mut pmix_framework_names: [*const c_char; 17] = [
    c"bfrops".as_ptr(),
    c"gds".as_ptr(),
    c"pcompress".as_ptr(),
    c"pdl".as_ptr(),
    c"pif".as_ptr(),
    c"pinstalldirs".as_ptr(),
    c"plog".as_ptr(),
    c"pmdl".as_ptr(),
    c"pnet".as_ptr(),
    c"preg".as_ptr(),
    c"psec".as_ptr(),
    c"psensor".as_ptr(),
    c"psquash".as_ptr(),
    c"pstat".as_ptr(),
    c"ptl".as_ptr(),
    c"mca".as_ptr(),
    ptr::null(),
];

fn static_text(look_up: impl FnOnce() -> &'static CStr) -> *const c_char {
    guard_or(c"UNKNOWN", look_up).as_ptr()
}

/// Looks a C string up. NULL has no entry.
unsafe fn find<T>(text: *const c_char, look_up: fn(&[u8]) -> Option<T>) -> Option<T> {
    guard_or(None, || unsafe { c_bytes(text) }.and_then(look_up))
}

/// The library's name and version, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Get_version() -> *const c_char {
    VERSION.as_ptr()
}

/// The C name of a status or an event, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Error_string(status: pmix_status_t) -> *const c_char {
    static_text(|| names::status_name(Status(status)))
}

/// The status with this C name, in any case, or `INT32_MIN` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Error_code(name: *const c_char) -> pmix_status_t {
    unsafe { find(name, names::status_named) }.map_or(pmix_status_t::MIN, |status| status.0)
}

/// The key of the attribute with this C name, as static text. Returns `name` itself if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Get_attribute_string(name: *const c_char) -> *const c_char {
    unsafe { find(name, names::attribute_key) }.map_or(name, CStr::as_ptr)
}

/// The C name of the attribute with this key, as static text. Returns `key` itself if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Get_attribute_name(key: *const c_char) -> *const c_char {
    unsafe { find(key, names::attribute_name) }.map_or(key, CStr::as_ptr)
}

/// The flags of an info, in words. The caller frees the text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Info_directives_string(flags: pmix_info_directives_t) -> *mut c_char {
    guard_or(None, || malloc_text(names::directive_names(flags).to_bytes()).ok()).unwrap_or(ptr::null_mut())
}

/// The C name of a data type, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Data_type_string(data_type: pmix_data_type_t) -> *const c_char {
    static_text(|| names::type_name(data_type))
}

/// A process's state in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Proc_state_string(state: pmix_proc_state_t) -> *const c_char {
    static_text(|| names::proc_state_name(state))
}

/// A job's state in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Job_state_string(state: pmix_job_state_t) -> *const c_char {
    static_text(|| names::job_state_name(state))
}

/// A scope in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Scope_string(scope: pmix_scope_t) -> *const c_char {
    static_text(|| names::scope_name(scope))
}

/// A persistence in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Persistence_string(persistence: pmix_persistence_t) -> *const c_char {
    static_text(|| names::persistence_name(persistence))
}

/// A range in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Data_range_string(range: pmix_data_range_t) -> *const c_char {
    static_text(|| names::range_name(range))
}

/// An allocation directive in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Alloc_directive_string(directive: pmix_alloc_directive_t) -> *const c_char {
    static_text(|| names::alloc_directive_name(directive))
}

/// A resource block directive in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Resource_block_directive_string(
    directive: pmix_resource_block_directive_t,
) -> *const c_char {
    static_text(|| names::resource_block_directive_name(directive))
}

/// The names of the streams that are set, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_IOF_channel_string(channels: pmix_iof_channel_t) -> *const c_char {
    static_text(|| names::channel_names(channels))
}

/// A link's state in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Link_state_string(state: pmix_link_state_t) -> *const c_char {
    static_text(|| names::link_state_name(state))
}

/// The name of one kind of device, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Device_type_string(device: pmix_device_type_t) -> *const c_char {
    static_text(|| names::device_type_name(device))
}

/// The outcome of a comparison in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Value_comparison_string(outcome: pmix_value_cmp_t) -> *const c_char {
    static_text(|| names::comparison_name(outcome))
}

/// A group operation in words, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Group_operation_string(operation: pmix_group_operation_t) -> *const c_char {
    static_text(|| names::group_operation_name(operation))
}
