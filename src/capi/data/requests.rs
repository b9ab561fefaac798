//! The structs that requests are made of: applications, variables, queries, published data and attributes.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::argv::PMIx_Argv_append_nosize;
use super::names::{PMIx_Load_key, PMIx_Xfer_procid};
use super::value::load;
use super::{change, construct, create, destruct, free, given};
use crate::abi::*;
use crate::cmem::copy::copy_element;
use crate::cmem::{c_bytes, malloc_text};
use crate::types::{DataType, Result, Status};

/// Sets a string field to a copy of `text`, unless that is NULL. What the field held is not freed.
unsafe fn set_text(field: &mut *mut c_char, text: *const c_char) -> Result<()> {
    if let Some(text) = unsafe { c_bytes(text) } {
        *field = malloc_text(text)?;
    }
    Ok(())
}

fn create_infos(infos: &mut *mut pmix_info_t, length: &mut usize, count: usize) -> Result<()> {
    *infos = create(PMIX_INFO, count);
    *length = if infos.is_null() { 0 } else { count };
    if *length == count { Ok(()) } else { Err(Status::NOMEM) }
}

unsafe fn transfer<T>(kind: DataType, target: *mut T, source: *const T) {
    if !ptr::eq(target, source) {
        unsafe {
            change(target, |target| {
                copy_element(kind, ptr::from_ref(given(source)?).cast(), ptr::from_mut(target).cast())
            })
        }
    }
}

/// Makes an application empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_App_construct(p: *mut pmix_app_t) {
    unsafe { construct(PMIX_APP, p) }
}

/// Frees what an application owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_App_destruct(p: *mut pmix_app_t) {
    unsafe { destruct(PMIX_APP, p) }
}

/// Allocates `n` empty applications. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_App_create(n: usize) -> *mut pmix_app_t {
    create(PMIX_APP, n)
}

/// Frees an array of `n` applications and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_App_free(p: *mut pmix_app_t, n: usize) {
    unsafe { free(PMIX_APP, p, n) }
}

/// Frees one application and what it owns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_App_release(p: *mut pmix_app_t) {
    unsafe { free(PMIX_APP, p, 1) }
}

/// Gives an application `n` constructed infos.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_App_info_create(p: *mut pmix_app_t, n: usize) {
    unsafe { change(p, |app| create_infos(&mut app.info, &mut app.ninfo, n)) }
}

/// Makes an environment variable empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Envar_construct(p: *mut pmix_envar_t) {
    unsafe { construct(PMIX_ENVAR, p) }
}

/// Frees what an environment variable owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Envar_destruct(p: *mut pmix_envar_t) {
    unsafe { destruct(PMIX_ENVAR, p) }
}

/// Allocates `n` empty environment variables. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Envar_create(n: usize) -> *mut pmix_envar_t {
    create(PMIX_ENVAR, n)
}

/// Frees an array of `n` environment variables and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Envar_free(p: *mut pmix_envar_t, n: usize) {
    unsafe { free(PMIX_ENVAR, p, n) }
}

/// Fills a constructed variable with copies of its name and value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Envar_load(
    e: *mut pmix_envar_t,
    var: *mut c_char,
    value: *mut c_char,
    separator: c_char,
) {
    unsafe {
        change(e, |envar| {
            envar.separator = separator;
            set_text(&mut envar.envar, var).and(set_text(&mut envar.value, value))
        });
    }
}

/// Makes a query empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Query_construct(p: *mut pmix_query_t) {
    unsafe { construct(PMIX_QUERY, p) }
}

/// Frees what a query owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Query_destruct(p: *mut pmix_query_t) {
    unsafe { destruct(PMIX_QUERY, p) }
}

/// Allocates `n` empty queries. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Query_create(n: usize) -> *mut pmix_query_t {
    create(PMIX_QUERY, n)
}

/// Frees an array of `n` queries and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Query_free(p: *mut pmix_query_t, n: usize) {
    unsafe { free(PMIX_QUERY, p, n) }
}

/// Frees one query and what it owns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Query_release(p: *mut pmix_query_t) {
    unsafe { free(PMIX_QUERY, p, 1) }
}

/// Gives a query `n` constructed qualifiers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Query_qualifiers_create(p: *mut pmix_query_t, n: usize) {
    unsafe { change(p, |query| create_infos(&mut query.qualifiers, &mut query.nqual, n)) }
}

/// Makes a published item empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Pdata_construct(p: *mut pmix_pdata_t) {
    unsafe { construct(PMIX_PDATA, p) }
}

/// Frees what a published item owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Pdata_destruct(p: *mut pmix_pdata_t) {
    unsafe { destruct(PMIX_PDATA, p) }
}

/// Allocates `n` empty published items. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Pdata_create(n: usize) -> *mut pmix_pdata_t {
    create(PMIX_PDATA, n)
}

/// Frees an array of `n` published items and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Pdata_free(p: *mut pmix_pdata_t, n: usize) {
    unsafe { free(PMIX_PDATA, p, n) }
}

/// Overwrites a published item with its publisher, its key and a copy of `data` as `PMIx_Value_load` takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Pdata_load(
    dest: *mut pmix_pdata_t,
    p: *const pmix_proc_t,
    key: *const c_char,
    data: *const c_void,
    r#type: pmix_data_type_t,
) {
    unsafe {
        construct(PMIX_PDATA, dest);
        change(dest, |item| {
            PMIx_Xfer_procid(&raw mut item.proc, p);
            PMIx_Load_key(item.key.as_mut_ptr(), key);
            load(&mut item.value, data, r#type)
        });
    }
}

/// Overwrites `dest` with a deep copy of `src`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Pdata_xfer(dest: *mut pmix_pdata_t, src: *mut pmix_pdata_t) {
    unsafe { transfer(PMIX_PDATA, dest, src) }
}

/// Makes the description of an attribute empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Regattr_construct(p: *mut pmix_regattr_t) {
    unsafe { construct(PMIX_REGATTR, p) }
}

/// Frees what the description of an attribute owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Regattr_destruct(p: *mut pmix_regattr_t) {
    unsafe { destruct(PMIX_REGATTR, p) }
}

/// Allocates `n` empty descriptions of attributes. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Regattr_create(n: usize) -> *mut pmix_regattr_t {
    create(PMIX_REGATTR, n)
}

/// Frees an array of `n` descriptions of attributes and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Regattr_free(p: *mut pmix_regattr_t, n: usize) {
    unsafe { free(PMIX_REGATTR, p, n) }
}

/// Fills a constructed description with copies of the arguments that are not NULL. Each call adds one line
/// of `description`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Regattr_load(
    info: *mut pmix_regattr_t,
    name: *const c_char,
    key: *const c_char,
    r#type: pmix_data_type_t,
    description: *const c_char,
) {
    unsafe {
        change(info, |attribute| {
            attribute.r#type = r#type;
            if !key.is_null() {
                PMIx_Load_key(attribute.string.as_mut_ptr(), key);
            }
            if !description.is_null() {
                Status(PMIx_Argv_append_nosize(&raw mut attribute.description, description)).into_result()?;
            }
            set_text(&mut attribute.name, name)
        });
    }
}

/// Overwrites `dest` with a deep copy of `src`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Regattr_xfer(dest: *mut pmix_regattr_t, src: *const pmix_regattr_t) {
    unsafe { transfer(PMIX_REGATTR, dest, src) }
}

/// Makes a resource unit empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Resource_unit_construct(p: *mut pmix_resource_unit_t) {
    unsafe { construct(PMIX_RESOURCE_UNIT, p) }
}

/// Frees what a resource unit owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Resource_unit_destruct(p: *mut pmix_resource_unit_t) {
    unsafe { destruct(PMIX_RESOURCE_UNIT, p) }
}

/// Allocates `n` empty resource units. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Resource_unit_create(n: usize) -> *mut pmix_resource_unit_t {
    create(PMIX_RESOURCE_UNIT, n)
}

/// Frees an array of `n` resource units and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Resource_unit_free(p: *mut pmix_resource_unit_t, n: usize) {
    unsafe { free(PMIX_RESOURCE_UNIT, p, n) }
}
