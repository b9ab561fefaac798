//! A caller's C callbacks as closures that take a Rust result.
//!
//! Each constructor is `unsafe` for one reason: the function, unless NULL, must be safe to call once,
//! on any thread, with `data`.

use std::ffi::c_void;
use std::ptr::null_mut;

use super::{CArray, Mirror};
use crate::abi::*;
use crate::engine::output::Handler;
use crate::types::{Info, Result, Status};
use crate::wire::{Answer, Chunk};

/// A pointer that the library only hands back.
#[derive(Clone, Copy)]
pub struct Opaque(*mut c_void);

// SAFETY: it is never dereferenced here.
unsafe impl Send for Opaque {}

impl Opaque {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub fn get(self) -> *mut c_void {
        self.0
    }
}

/// What a caller's callback has become.
pub trait Callback<T>: FnOnce(Result<T>) + Send + 'static {}
impl<T, F: FnOnce(Result<T>) + Send + 'static> Callback<T> for F {}

/// # Safety
/// See the module.
#[inline]
pub unsafe fn op(function: pmix_op_cbfunc_t, data: *mut c_void) -> impl Callback<()> {
    let data = Opaque(data);
    move |result| {
        if let Some(function) = function {
            unsafe { function(Status::of(&result).0, data.get()) };
        }
    }
}

/// # Safety
/// See the module.
#[inline]
pub unsafe fn registered(function: pmix_hdlr_reg_cbfunc_t, data: *mut c_void) -> impl Callback<usize> {
    let data = Opaque(data);
    move |result: Result<usize>| {
        if let Some(function) = function {
            unsafe { function(Status::of(&result).0, result.unwrap_or(usize::MAX), data.get()) };
        }
    }
}

/// The status of an answer, and one of its lists as a C array.
pub fn unpacked<T: Mirror>(
    result: &Result<Answer>,
    list: impl FnOnce(&Answer) -> &[T],
) -> (Status, CArray<T>) {
    let converted = result
        .as_ref()
        .map_err(|status| *status)
        .and_then(|answer| Ok((answer.status(), CArray::new(list(answer))?)));
    converted.unwrap_or_else(|status| (status, CArray::default()))
}

/// The array stays valid until the callback calls the release function that it is given.
///
/// # Safety
/// See the module.
pub unsafe fn infos(function: pmix_info_cbfunc_t, data: *mut c_void) -> impl Callback<Answer> {
    let data = Opaque(data);
    move |result| {
        let Some(function) = function else { return };
        let (status, first, count, held) = lend_infos(&result);
        unsafe { function(status, first, count, data.get(), Some(release::<CArray<Info>>), held) };
    }
}

/// As [`infos`], for the callback of `PMIx_server_setup_application`.
///
/// # Safety
/// See the module.
pub unsafe fn setup_data(
    function: pmix_setup_application_cbfunc_t,
    data: *mut c_void,
) -> impl Callback<Vec<Info>> {
    unsafe extern "C" fn release_infos(_: pmix_status_t, held: *mut c_void) {
        unsafe { release::<CArray<Info>>(held) };
    }
    let data = Opaque(data);
    move |result: Result<Vec<Info>>| {
        let Some(function) = function else { return };
        let (status, first, count, held) = lend_infos(&result.map(Answer::from));
        unsafe { function(status, first, count, data.get(), Some(release_infos), held) };
    }
}

/// The status, the array and its length, and what to pass to [`release`].
fn lend_infos(result: &Result<Answer>) -> (pmix_status_t, *mut pmix_info_t, usize, *mut c_void) {
    let (status, infos) = unpacked(result, |answer| &answer.infos);
    let (first, count) = (infos.as_ptr(), infos.len());
    // With nothing to release, a callback that never releases leaks nothing.
    (status.0, first, count, if count == 0 { null_mut() } else { Box::into_raw(Box::new(infos)).cast() })
}

/// # Safety
/// See the module.
pub unsafe fn credential(function: pmix_credential_cbfunc_t, data: *mut c_void) -> impl Callback<Answer> {
    let data = Opaque(data);
    move |result| {
        let Some(function) = function else { return };
        let (status, credential) = unpacked(&result, |answer| std::slice::from_ref(&answer.data));
        let (_, infos) = unpacked(&result, |answer| &answer.infos);
        unsafe { function(status.0, credential.as_ptr(), infos.as_ptr(), infos.len(), data.get()) };
    }
}

/// # Safety
/// See the module.
pub unsafe fn validation(function: pmix_validation_cbfunc_t, data: *mut c_void) -> impl Callback<Answer> {
    let data = Opaque(data);
    move |result| {
        let Some(function) = function else { return };
        let (status, infos) = unpacked(&result, |answer| &answer.infos);
        unsafe { function(status.0, infos.as_ptr(), infos.len(), data.get()) };
    }
}

/// # Safety
/// The function, unless NULL, is safe to call any number of times, on any thread.
pub unsafe fn output(function: pmix_iof_cbfunc_t) -> Option<Handler> {
    let function = function?;
    let call = move |id, chunk: &Chunk| -> Result<()> {
        let (mut source, info) = (chunk.source.to_c()?, CArray::new(&chunk.info)?);
        let payload = CArray::new(std::slice::from_ref(&chunk.data))?;
        unsafe { function(id, chunk.channel, &raw mut source, payload.as_ptr(), info.as_ptr(), info.len()) };
        Ok(())
    };
    Some(std::sync::Arc::new(move |id, chunk| {
        _ = call(id, chunk)
            .inspect_err(|status| log::error!("output of {} was lost ({status})", chunk.source));
    }))
}

/// # Safety
/// `held` is NULL or came from `Box::<T>::into_raw`, and is not used again.
pub unsafe extern "C" fn release<T>(held: *mut c_void) {
    if !held.is_null() {
        drop(unsafe { Box::from_raw(held.cast::<T>()) });
    }
}

/// Calls C's own release function when dropped, so that it runs once on every path.
pub struct Release(Option<Box<dyn FnOnce() + Send>>);

impl Release {
    /// # Safety
    /// See the module.
    pub unsafe fn plain(function: pmix_release_cbfunc_t, data: *mut c_void) -> Self {
        let data = Opaque(data);
        Self(function.map(|function| Box::new(move || unsafe { function(data.get()) }) as _))
    }

    /// # Safety
    /// See the module.
    #[inline]
    pub unsafe fn with_status(function: pmix_op_cbfunc_t, data: *mut c_void) -> Self {
        let data = Opaque(data);
        Self(function.map(|function| Box::new(move || unsafe { function(PMIX_SUCCESS, data.get()) }) as _))
    }

    pub fn none() -> Self {
        Self(None)
    }

    pub fn is_needed(&self) -> bool {
        self.0.is_some()
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        if let Some(release) = self.0.take() {
            release();
        }
    }
}
