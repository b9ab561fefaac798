//! `pmix_info_t` and its flags.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::value::{PMIx_Value_true, load, size_of_value};
use super::{change, construct, create, destruct, free, given, given_mut};
use crate::abi::*;
use crate::capi::boundary::{guard, guard_or};
use crate::cmem::copy::copy_info;
use crate::cmem::{array_text, bounded_bytes, load_array};
use crate::types::Status;
use crate::types::datatype::KEY_SIZE;

/// Makes an info empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_construct(p: *mut pmix_info_t) {
    unsafe { construct(PMIX_INFO, p) }
}

/// Frees the value of an info, unless that is persistent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_destruct(p: *mut pmix_info_t) {
    unsafe { destruct(PMIX_INFO, p) }
}

/// Allocates `n` empty infos. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Info_create(n: usize) -> *mut pmix_info_t {
    create(PMIX_INFO, n)
}

/// Frees an array of `n` infos and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_free(p: *mut pmix_info_t, n: usize) {
    unsafe { free(PMIX_INFO, p, n) }
}

/// Overwrites an info with a key, no flags, and a copy of `data` as `PMIx_Value_load` takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_load(
    info: *mut pmix_info_t,
    key: *const c_char,
    data: *const c_void,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    guard(|| unsafe {
        if info.is_null() || key.is_null() {
            construct(PMIX_INFO, info);
            return Err(Status::BAD_PARAM);
        }
        load_array((&raw mut (*info).key).cast(), KEY_SIZE, bounded_bytes(key, KEY_SIZE - 1));
        (*info).flags = 0;
        load(&mut (*info).value, data, r#type)
    })
}

/// Overwrites `dest` with a copy of `src`. The value of a persistent info is shared, not copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_xfer(dest: *mut pmix_info_t, src: *const pmix_info_t) -> pmix_status_t {
    guard(|| unsafe {
        if ptr::eq(dest, src) { given(src).map(drop) } else { copy_info(given(src)?, given_mut(dest)?) }
    })
}

/// `PMIx_Value_true` of an info's value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_true(p: *const pmix_info_t) -> pmix_boolean_t {
    unsafe { PMIx_Value_true(p.as_ref().map_or(ptr::null(), |info| &info.value)) }
}

/// Gives the memory that an info, its key and its value take.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_get_size(val: *const pmix_info_t, size: *mut usize) -> pmix_status_t {
    guard(|| unsafe {
        let info = given(val)?;
        *given_mut(size)? =
            size_of::<pmix_info_t>() + array_text(&info.key).len() + 1 + size_of_value(&info.value)?;
        Ok(())
    })
}

unsafe fn set_flag(info: *mut pmix_info_t, flag: pmix_info_directives_t, wanted: bool) {
    let set = |info: &mut pmix_info_t| {
        info.flags = if wanted { info.flags | flag } else { info.flags & !flag };
        Ok(())
    };
    unsafe { change(info, set) }
}

unsafe fn has_flag(info: *const pmix_info_t, flag: pmix_info_directives_t) -> bool {
    guard_or(false, || unsafe { info.as_ref() }.is_some_and(|info| info.flags & flag != 0))
}

/// Marks a directive as one that the call may ignore.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_optional(p: *mut pmix_info_t) {
    unsafe { set_flag(p, PMIX_INFO_REQD, false) }
}

/// Whether a call may ignore the directive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_is_optional(p: *const pmix_info_t) -> bool {
    !unsafe { has_flag(p, PMIX_INFO_REQD) }
}

/// Marks an info as a directive that the call has to honour or refuse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_required(p: *mut pmix_info_t) {
    unsafe { set_flag(p, PMIX_INFO_REQD, true) }
}

/// Whether an info is a directive that the call has to honour or refuse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_is_required(p: *const pmix_info_t) -> bool {
    unsafe { has_flag(p, PMIX_INFO_REQD) }
}

/// Marks an info as a required directive that has been dealt with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_processed(p: *mut pmix_info_t) {
    unsafe { set_flag(p, PMIX_INFO_REQD_PROCESSED, true) }
}

/// Whether an info is a required directive that has been dealt with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_was_processed(p: *const pmix_info_t) -> bool {
    unsafe { has_flag(p, PMIX_INFO_REQD_PROCESSED) }
}

/// Marks an info as the last of its array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_set_end(p: *mut pmix_info_t) {
    unsafe { set_flag(p, PMIX_INFO_ARRAY_END, true) }
}

/// Whether an info is the last of its array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_is_end(p: *const pmix_info_t) -> bool {
    unsafe { has_flag(p, PMIX_INFO_ARRAY_END) }
}

/// Marks an info as a qualifier of another value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_qualifier(p: *mut pmix_info_t) {
    unsafe { set_flag(p, PMIX_INFO_QUALIFIER, true) }
}

/// Whether an info is a qualifier of another value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_is_qualifier(p: *const pmix_info_t) -> bool {
    unsafe { has_flag(p, PMIX_INFO_QUALIFIER) }
}

/// Marks an info as one whose value is not freed with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_persistent(p: *mut pmix_info_t) {
    unsafe { set_flag(p, PMIX_INFO_PERSISTENT, true) }
}

/// Whether an info is one whose value is not freed with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_is_persistent(p: *const pmix_info_t) -> bool {
    unsafe { has_flag(p, PMIX_INFO_PERSISTENT) }
}
