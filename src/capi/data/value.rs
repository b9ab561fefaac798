//! `pmix_value_t`, and copies of single elements.

use std::ffi::c_void;
use std::ptr;

use super::{as_element, construct, create, destruct, free, given, given_mut};
use crate::abi::*;
use crate::capi::boundary::{guard, guard_or};
use crate::cmem::copy::{copy_element, copy_value, duplicate, hold_copy};
use crate::cmem::lifecycle::is_flat;
use crate::cmem::{
    Reading, c_bytes, held_element, malloc_bytes, malloc_optional_text, object_bytes, regex_bytes,
    write_element,
};
use crate::types::datatype::{Shape, layout, value_layout};
use crate::types::{DataType, Result, Status, Value};
use crate::wire::footprint;

/// Makes a value empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_construct(p: *mut pmix_value_t) {
    unsafe { construct(PMIX_VALUE, p) }
}

/// Frees what a value owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_destruct(p: *mut pmix_value_t) {
    unsafe { destruct(PMIX_VALUE, p) }
}

/// Allocates `n` empty values. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Value_create(n: usize) -> *mut pmix_value_t {
    create(PMIX_VALUE, n)
}

/// Frees an array of `n` values and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_free(p: *mut pmix_value_t, n: usize) {
    unsafe { free(PMIX_VALUE, p, n) }
}

#[inline(always)]
pub(super) unsafe fn load(value: &mut pmix_value_t, data: *const c_void, kind: DataType) -> Result<()> {
    let data = if kind == PMIX_BOOL && data.is_null() { ptr::from_ref(&true).cast() } else { data };
    value.r#type = PMIX_UNDEF;
    let mut holder = None;
    unsafe { hold_copy(kind, as_element(kind, data, &mut holder)?, value) }
}

/// Overwrites a value with a copy of `data`. A string, a regex or a pointer is passed as itself, anything
/// else by its address. NULL loads an empty value, or for `PMIX_BOOL` true.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_load(
    val: *mut pmix_value_t,
    data: *const c_void,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    guard(|| unsafe { load(given_mut(val)?, data, r#type) })
}

/// Copies out the contents of a value, and gives their size. A type that owns no memory goes to the storage
/// at `*data` if that is not NULL. Otherwise `*data` becomes an allocation that the caller frees,
/// except that a `PMIX_SIZE` needs the caller's storage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_unload(
    val: *mut pmix_value_t,
    data: *mut *mut c_void,
    sz: *mut usize,
) -> pmix_status_t {
    guard(|| unsafe {
        let (value, data, size) = (given(val)?, given_mut(data)?, given_mut(sz)?);
        let (kind, layout) = (value.r#type, value_layout(value.r#type)?);
        let element = held_element(value, layout);
        (*data, *size) = match layout.shape {
            Shape::Undef => return Err(Status::UNKNOWN_DATA_TYPE),
            // Open MPI 5 counts on this failure: it would take the allocation's address for its number of process sets.
            _ if kind == PMIX_SIZE && data.is_null() => return Err(Status::BAD_PARAM),
            _ if element.is_null() => (ptr::null_mut(), 0),
            _ if kind == PMIX_POINTER => (value.data.ptr, layout.size),
            Shape::String => {
                let text = c_bytes(value.data.string);
                (malloc_optional_text(text)?.cast(), text.map_or(0, <[u8]>::len))
            }
            Shape::Bytes | Shape::Regex => {
                let bytes = object_bytes(&value.data.bo)?;
                (malloc_bytes(bytes)?.cast(), bytes.len())
            }
            _ if is_flat(kind, layout) && !data.is_null() => {
                copy_element(kind, element, *data).map(|()| (*data, layout.size))?
            }
            _ => (duplicate(kind, element)?, layout.size),
        };
        if kind == PMIX_PROC_NSPACE {
            *size = c_bytes(element.cast()).map_or(0, <[u8]>::len);
        }
        Ok(())
    })
}

/// Overwrites `dest` with a deep copy of `src`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_xfer(dest: *mut pmix_value_t, src: *const pmix_value_t) -> pmix_status_t {
    guard(|| unsafe {
        if ptr::eq(dest, src) { given(src).map(drop) } else { copy_value(given(src)?, given_mut(dest)?) }
    })
}

/// Orders two values of one type by their contents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_compare(
    v1: *mut pmix_value_t,
    v2: *mut pmix_value_t,
) -> pmix_value_cmp_t {
    let compare = || unsafe {
        let (first, second) = (given(v1)?, given(v2)?);
        if first.r#type != second.r#type {
            return Ok(PMIX_VALUE_TYPE_DIFFERENT);
        }
        Reading::VIEW.value(first)?.compare(&Reading::VIEW.value(second)?)
    };
    guard_or(None, || compare().ok()).unwrap_or(PMIX_VALUE_COMPARISON_NOT_AVAIL)
}

/// Reads a value as a boolean. One without contents is true; a string may be a number, yes, no, true or false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_true(v: *const pmix_value_t) -> pmix_boolean_t {
    let truth = guard_or(None, || unsafe {
        let value =
            v.as_ref().filter(|value| matches!(value.r#type, PMIX_UNDEF | PMIX_BOOL | PMIX_STRING))?;
        Reading::VIEW.value(value).ok()?.truth()
    });
    truth.map_or(PMIX_NON_BOOL, |truth| if truth { PMIX_BOOL_TRUE } else { PMIX_BOOL_FALSE })
}

/// Converts a number to the numeric type `type`. One that does not fit is `PMIX_ERR_CHANGE_SIGN` or
/// `PMIX_ERR_LOST_PRECISION`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_get_number(
    value: *const pmix_value_t,
    dest: *mut c_void,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    guard(|| unsafe {
        given(dest.cast::<u8>())?;
        let number = Reading::VIEW.value(given(value)?).map_err(|_| Status::BAD_PARAM)?;
        write_element(r#type, &number.convert(r#type)?, dest)
    })
}

pub(super) unsafe fn size_of_value(value: &pmix_value_t) -> Result<usize> {
    match unsafe { Reading::VIEW.value(value) }? {
        Value::Undef => Err(Status::UNKNOWN_DATA_TYPE),
        value => footprint(PMIX_VALUE, &value),
    }
}

/// Gives the memory that a value and its contents take, with compressed data at its plain size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_get_size(val: *const pmix_value_t, size: *mut usize) -> pmix_status_t {
    guard(|| unsafe {
        *given_mut(size)? = size_of_value(given(val)?)?;
        Ok(())
    })
}

/// Allocates a deep copy of one element. A string or a regex is passed, and returned, as itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_copy(
    dest: *mut *mut c_void,
    src: *mut c_void,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    guard(|| unsafe {
        given(src.cast::<u8>())?;
        *given_mut(dest)? = match layout(r#type)?.shape {
            Shape::Undef => return Err(Status::UNKNOWN_DATA_TYPE),
            Shape::String => malloc_optional_text(c_bytes(src.cast()))?.cast(),
            Shape::Regex => malloc_bytes(regex_bytes(src.cast())?)?.cast(),
            _ => duplicate(r#type, src)?,
        };
        Ok(())
    })
}
