//! The data helpers. They keep no state, run on the caller's thread, and work before init.
//!
//! Every pointer is NULL or valid for its C type, and whatever a call frees came from `malloc`.

mod argv;
mod array;
mod buffer;
mod hardware;
mod info;
mod info_list;
mod names;
mod pack;
mod print;
mod requests;
mod statistics;
mod value;

use std::ffi::c_void;
use std::ptr;

use super::boundary::guard_or;
use crate::abi::*;
use crate::cmem::{lifecycle, regex_bytes};
use crate::types::{DataType, Result, Status};

#[inline]
unsafe fn construct<T>(kind: DataType, element: *mut T) {
    guard_or((), || unsafe { lifecycle::construct(kind, element.cast()) });
}

#[inline]
unsafe fn destruct<T>(kind: DataType, element: *mut T) {
    guard_or((), || unsafe { lifecycle::destruct(kind, element.cast()) });
}

#[inline]
fn create<T>(kind: DataType, count: usize) -> *mut T {
    pointer(|| lifecycle::create(kind, count)).cast()
}

#[inline]
unsafe fn free<T>(kind: DataType, first: *mut T, count: usize) {
    guard_or((), || unsafe { lifecycle::free(kind, first.cast(), count) });
}

/// Runs the body of an export that returns NULL on failure.
#[inline]
fn pointer<T>(body: impl FnOnce() -> Result<*mut T>) -> *mut T {
    guard_or(None, || body().ok()).unwrap_or(ptr::null_mut())
}

/// Runs the body of an export that changes `target`, unless that is NULL, and has no way to report failure.
#[inline]
unsafe fn change<T>(target: *mut T, body: impl FnOnce(&mut T) -> Result<()>) {
    if let Some(Err(status)) = guard_or(None, || unsafe { target.as_mut() }.map(body)) {
        log::warn!("a data helper failed with {status:?}");
    }
}

#[inline]
unsafe fn given<'a, T>(argument: *const T) -> Result<&'a T> {
    unsafe { argument.as_ref() }.ok_or(Status::BAD_PARAM)
}

#[inline]
unsafe fn given_mut<'a, T>(argument: *mut T) -> Result<&'a mut T> {
    unsafe { argument.as_mut() }.ok_or(Status::BAD_PARAM)
}

/// The element that `data` stands for. For a string, a regex and a pointer, callers pass the pointer itself
/// and not its address, so the element is made in `holder`.
#[inline(always)]
unsafe fn as_element(
    kind: DataType,
    data: *const c_void,
    holder: &mut Option<pmix_byte_object_t>,
) -> Result<*const c_void> {
    let size = match kind {
        PMIX_STRING | PMIX_POINTER => 0,
        PMIX_REGEX => unsafe { regex_bytes(data.cast()) }?.len(),
        _ => return Ok(data),
    };
    Ok(ptr::from_ref(holder.insert(pmix_byte_object_t { bytes: data.cast_mut().cast(), size })).cast())
}
