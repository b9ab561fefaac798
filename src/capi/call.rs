//! The blocking and the callback form of a call, written once.
//!
//! An export gives a closure that copies its arguments and returns the [`Work`] for the progress
//! thread. That closure runs only once the library is known to be in a state to serve the call.

use std::ffi::{c_char, c_void};

use super::boundary::{guard, guard_code};
use crate::abi::*;
use crate::cmem::callback::{self, Callback};
use crate::cmem::{CArray, Mirror, bounded_bytes, read_one, trace};
use crate::engine::{Done, Engine};
use crate::progress::{self, Library, Reach, Work};
use crate::types::{Result, Status, Text};
use crate::wire::{Answer, Request};

/// What a call needs of the library.
#[derive(Clone, Copy)]
pub struct Needs {
    server: bool,
    reach: Reach,
}

/// Any role, and no one else's help.
pub const LOCAL: Needs = Needs { server: false, reach: Reach::Engine };
/// Any role, and an answer from a peer or the host.
pub const PEER: Needs = Needs { server: false, reach: Reach::Peer };
/// The server role, and no one else's help.
pub const SERVER: Needs = Needs { server: true, reach: Reach::Engine };

impl Needs {
    #[inline(always)]
    pub fn library(self) -> Result<Library> {
        progress::running().and_then(|library| {
            if self.server && !library.is_server() { Err(Status::INIT) } else { Ok(library) }
        })
    }

    /// The blocking form.
    #[inline]
    pub fn wait<T: Send + 'static, W: Work<T>>(
        self,
        prepare: impl FnOnce(&Library) -> Result<W>,
    ) -> Result<T> {
        let library = self.library()?;
        let work = prepare(&library)?;
        if self.reach == Reach::Peer {
            trace::waiting();
        }
        library.wait(self.reach, work)
    }

    /// The callback form. After an error the callback does not run; otherwise it runs exactly once.
    #[inline(always)]
    pub fn submit<T: 'static, W: Work<T>>(
        self,
        prepare: impl FnOnce(&Library) -> Result<W>,
        callback: impl Callback<T>,
    ) -> pmix_status_t {
        guard(|| {
            let library = self.library()?;
            library.submit(prepare(&library)?, callback);
            Ok(())
        })
    }

    /// For a call that blocks if it is given no callback, and then returns `when_done` for success.
    #[inline(always)]
    pub unsafe fn either<W: Work<()>>(
        self,
        prepare: impl FnOnce(&Library) -> Result<W>,
        (function, data): (pmix_op_cbfunc_t, *mut c_void),
        when_done: pmix_status_t,
    ) -> pmix_status_t {
        match function {
            Some(_) => self.submit(prepare, unsafe { callback::op(function, data) }),
            None => guard_code(|| self.wait(prepare).map(|()| when_done)),
        }
    }

    /// The blocking form of a call whose result is an array of infos, which the caller may decline.
    pub unsafe fn wait_for_infos<W: Work<Answer>>(
        self,
        prepare: impl FnOnce(&Library) -> Result<W>,
        results: *mut *mut pmix_info_t,
        nresults: *mut usize,
    ) -> pmix_status_t {
        guard_code(|| {
            let (status, infos) = callback::unpacked(&self.wait(prepare), |answer| &answer.infos);
            unsafe { give_array(infos, results, nresults) };
            Ok(status.0)
        })
    }
}

/// Work that is over as soon as the engine has done it.
#[inline]
pub fn at_once<T: Send + 'static>(
    work: impl FnOnce(&mut Engine) -> Result<T> + Send + 'static,
) -> impl Work<T> {
    move |engine: &mut Engine, done: Done<T>| {
        let result = work(engine);
        engine.complete(done, result);
    }
}

/// Work that is a request to the server, or in a server to the host.
pub fn forward(request: Request) -> impl Work<Answer> {
    move |engine: &mut Engine, done: Done<Answer>| engine.forward(request, done)
}

/// The same, for a request that has no results.
pub fn forward_op(request: Request) -> impl Work<()> {
    move |engine: &mut Engine, done: Done<()>| {
        engine.request(request, |engine, outcome| engine.complete(done, outcome.and_then(Answer::complete)));
    }
}

/// Hands an array to the caller, or frees it if the caller has given nowhere to put it.
pub unsafe fn give_array<T: Mirror>(array: CArray<T>, first: *mut *mut T::C, count: *mut usize) {
    if let (Some(first), Some(count)) = unsafe { (first.as_mut(), count.as_mut()) } {
        (*first, *count) = array.into_raw();
    }
}

/// A name that has to be there, and be no longer than `limit`.
#[inline(always)]
pub unsafe fn name<'a>(text: *const c_char, limit: usize) -> Result<&'a [u8]> {
    let name = if text.is_null() { &[] } else { unsafe { bounded_bytes(text, limit + 1) } };
    if (1..=limit).contains(&name.len()) { Ok(name) } else { Err(Status::BAD_PARAM) }
}

#[inline(always)]
pub unsafe fn nspace(text: *const c_char) -> Result<Text> {
    Text::try_new(unsafe { name(text, PMIX_MAX_NSLEN) }?).inspect(trace::argument)
}

/// NULL and the empty name both stand for no namespace.
#[inline(always)]
pub unsafe fn optional_nspace(text: *const c_char) -> Result<Option<Text>> {
    if text.is_null() || unsafe { *text } == 0 { Ok(None) } else { unsafe { nspace(text) }.map(Some) }
}

#[inline]
pub unsafe fn key(text: *const c_char) -> Result<Text> {
    Text::try_new(unsafe { name(text, PMIX_MAX_KEYLEN) }?).inspect(trace::argument)
}

/// An argument that must not be NULL.
#[inline]
pub unsafe fn required<T: Mirror>(pointer: *const T::C) -> Result<T> {
    unsafe { read_one(pointer) }?.ok_or(Status::BAD_PARAM)
}
