//! Data as text for people to read. The caller frees each result.

use std::ffi::{c_char, c_void};

use super::{as_element, given, given_mut, pointer};
use crate::abi::*;
use crate::capi::boundary::guard;
use crate::cmem::{Reading, c_bytes, malloc_text, read_one};
use crate::types::datatype::layout;
use crate::types::{App, DataType, Proc, Result, Status, print};

unsafe fn describe(prefix: Option<&[u8]>, kind: DataType, element: *const c_void) -> Result<*mut c_char> {
    let value =
        unsafe { Reading::VIEW.element(kind, layout(kind)?, given(element.cast::<u8>()).map(|_| element)?) }?;
    malloc_text(&print::element(prefix, kind, &value)?)
}

/// Describes one element, passed as `PMIx_Value_load` takes it. `prefix` starts each line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_print(
    output: *mut *mut c_char,
    prefix: *const c_char,
    src: *mut c_void,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    guard(|| unsafe {
        given(src.cast::<u8>())?;
        let mut holder = None;
        *given_mut(output)? = describe(c_bytes(prefix), r#type, as_element(r#type, src, &mut holder)?)?;
        Ok(())
    })
}

/// Describes a value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Value_string(value: *const pmix_value_t) -> *mut c_char {
    pointer(|| unsafe { describe(None, PMIX_VALUE, value.cast()) })
}

/// Describes an info.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_string(info: *const pmix_info_t) -> *mut c_char {
    pointer(|| unsafe { describe(None, PMIX_INFO, info.cast()) })
}

/// Describes an application.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_App_string(app: *const pmix_app_t) -> *mut c_char {
    pointer(|| malloc_text(&print::app(&unsafe { read_one::<App>(app) }?.ok_or(Status::BAD_PARAM)?)?))
}

/// Names a process, as in `[job,3]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Proc_string(proc: *const pmix_proc_t) -> *mut c_char {
    pointer(|| malloc_text(&print::proc(unsafe { read_one::<Proc>(proc) }?.as_ref())))
}

/// Describes a resource unit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Resource_unit_string(unit: *const pmix_resource_unit_t) -> *mut c_char {
    pointer(|| malloc_text(print::resource_unit(unsafe { given(unit) }?).as_bytes()))
}
