//! Containers: `pmix_data_array_t` and `pmix_byte_object_t`.

use std::ffi::c_char;
use std::ptr;

use super::{change, construct, create, destruct, free, pointer};
use crate::abi::*;
use crate::cmem::{lifecycle, malloc_one};

/// Makes an array an empty one of the given type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_array_init(p: *mut pmix_data_array_t, r#type: pmix_data_type_t) {
    unsafe { PMIx_Data_array_construct(p, 0, r#type) }
}

/// Gives an array `num` constructed elements. It stays empty if they cannot be had.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_array_construct(
    p: *mut pmix_data_array_t,
    num: usize,
    r#type: pmix_data_type_t,
) {
    let fill = |target: &mut pmix_data_array_t| {
        let array = create::<libc::c_void>(r#type, num);
        *target = pmix_data_array_t { r#type, size: if array.is_null() { 0 } else { num }, array };
        Ok(())
    };
    unsafe { change(p, fill) }
}

/// Frees the elements of an array and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_array_destruct(d: *mut pmix_data_array_t) {
    unsafe { destruct(PMIX_DATA_ARRAY, d) }
}

/// Allocates an array of `n` constructed elements. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Data_array_create(n: usize, r#type: pmix_data_type_t) -> *mut pmix_data_array_t {
    pointer(|| {
        let array = lifecycle::create(r#type, n)?;
        if array.is_null() {
            return Ok(ptr::null_mut());
        }
        malloc_one(pmix_data_array_t { r#type, size: n, array }).inspect_err(|_| unsafe { libc::free(array) })
    })
}

/// Frees an array, its elements and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_array_free(p: *mut pmix_data_array_t) {
    unsafe { free(PMIX_DATA_ARRAY, p, 1) }
}

/// Makes a byte object empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Byte_object_construct(p: *mut pmix_byte_object_t) {
    unsafe { construct(PMIX_BYTE_OBJECT, p) }
}

/// Frees what a byte object owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Byte_object_destruct(p: *mut pmix_byte_object_t) {
    unsafe { destruct(PMIX_BYTE_OBJECT, p) }
}

/// Allocates `n` empty byte objects. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Byte_object_create(n: usize) -> *mut pmix_byte_object_t {
    create(PMIX_BYTE_OBJECT, n)
}

/// Frees an array of `n` byte objects and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Byte_object_free(p: *mut pmix_byte_object_t, n: usize) {
    unsafe { free(PMIX_BYTE_OBJECT, p, n) }
}

/// Makes a byte object the owner of `d`, without copying it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Byte_object_load(b: *mut pmix_byte_object_t, d: *mut c_char, sz: usize) {
    if !b.is_null() {
        unsafe { b.write(pmix_byte_object_t { bytes: d, size: sz }) };
    }
}
