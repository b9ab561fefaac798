//! Getting values.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use super::boundary::guard;
use super::call::{self, LOCAL};
use crate::abi::*;
use crate::cmem::callback::Opaque;
use crate::cmem::{Mirror, array_text, lent, malloc_one, read_all, read_one, trace};
use crate::engine::client::Wanted;
use crate::engine::{Done, Engine, is_membership_key};
use crate::progress;
use crate::store::{Scope, Store};
use crate::sys::process::is_forked_child;
use crate::types::{Directives, Info, Proc, Result, Status, Value, key};

#[inline]
unsafe fn wanted(
    store: &Store,
    proc: *const pmix_proc_t,
    key: *const c_char,
    info: *const pmix_info_t,
    ninfo: usize,
) -> Result<Wanted> {
    let key = if key.is_null() { None } else { Some(unsafe { call::key(key) }?) };
    let target = match unsafe { read_one(proc) }? {
        Some(proc) => store.resolve_target(proc),
        None if key.is_some() => Proc::new(store.me.nspace.clone(), PMIX_RANK_UNDEF),
        None => return Err(Status::BAD_PARAM),
    };
    let mut info: Vec<Info> = unsafe { read_all(info, ninfo) }?;
    if proc.is_null() && info.find(key::IMMEDIATE).is_none() {
        // The caller asks about itself, so there is no one to wait for.
        info.push(Info::new(key::IMMEDIATE, true));
    }
    let mut scope = Scope::new(&info)?;
    // A shared topology counts as held, although it is fetched only now.
    scope.optional = scope.optional && !key.as_deref().is_some_and(|key| store.server_shares(key));
    // The snapshot cannot answer these, so they go the way of a refresh, to the engine.
    scope.refresh |=
        key.as_deref().is_some_and(is_membership_key) || scope.audience.is_some() && target == store.me;
    Ok(Wanted { target, key, scope, info })
}

/// The usual get, with no directives and of a value that is held, needs no copy of its arguments.
#[inline]
unsafe fn held_plainly(store: &Store, proc: *const pmix_proc_t, key: *const c_char) -> Option<Value> {
    let proc = unsafe { proc.as_ref() }.filter(|_| !trace::is_on())?;
    let key = unsafe { call::name(key, PMIX_MAX_KEYLEN) }.ok().filter(|key| !is_membership_key(key))?;
    store.plain_value(array_text(&proc.nspace), proc.rank, key)
}

#[inline]
fn give(value: &Value, val: &mut *mut pmix_value_t) -> Result<()> {
    let mut copy = value.to_c()?;
    *val = malloc_one(copy).inspect_err(|_| unsafe { Value::destruct(&mut copy) })?;
    Ok(())
}

/// Keeps the value for the caller to point at.
fn lender(wanted: &Wanted) -> impl FnOnce(Value) -> Result<*mut pmix_value_t> + Send + use<> {
    let (target, key, selector) = (wanted.target.clone(), wanted.key.clone(), wanted.scope.selector());
    move |value| lent::lend(target, key, selector, value)
}

/// Gets the value of `key` for `proc`; the wildcard rank asks about the job, and a NULL key for an
/// array of all values. What is not held is fetched, and waited for, unless the directives say otherwise.
///
/// The caller releases `*val`, except with `PMIX_GET_POINTER_VALUES`. With `PMIX_GET_STATIC_VALUES`,
/// `*val` points to the caller's own struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Get(
    proc: *const pmix_proc_t,
    key: *const c_char,
    info: *const pmix_info_t,
    ninfo: usize,
    val: *mut *mut pmix_value_t,
) -> pmix_status_t {
    guard(|| {
        let library = progress::initialized()?;
        let is_current = library.is_published() || is_forked_child();
        let store = library.snapshot();
        let val = unsafe { val.as_mut() }.ok_or(Status::BAD_PARAM)?;
        if ninfo == 0
            && is_current
            && let Some(value) = unsafe { held_plainly(&store, proc, key) }
        {
            return give(&value, val);
        }
        let wanted = unsafe { wanted(&store, proc, key, info, ninfo) }?;
        let storage = match wanted.info.flag(key::GET_STATIC_VALUES)? {
            true => Some(unsafe { val.as_mut() }.ok_or(Status::BAD_PARAM)?),
            false => None,
        };
        if storage.is_none() {
            *val = null_mut();
        }
        let lend = wanted.info.flag(key::GET_POINTER_VALUES)?.then(|| lender(&wanted));
        let value = match store.lookup(&wanted.target, wanted.key.as_deref(), &wanted.scope) {
            Some(value) if is_current && !wanted.scope.refresh => value,
            None if is_current && wanted.scope.optional && !wanted.scope.refresh && !library.is_server() => {
                return Err(Status::NOT_FOUND);
            }
            _ => {
                drop(store);
                LOCAL.wait(|_| Ok(|engine: &mut Engine, done: Done<Value>| engine.get(wanted, done)))?
            }
        };
        match (storage, lend) {
            (Some(storage), Some(lend)) => *storage = unsafe { *lend(value)? },
            (Some(storage), None) => *storage = value.to_c()?,
            (None, Some(lend)) => *val = lend(value)?,
            (None, None) => give(&value, val)?,
        }
        Ok(())
    })
}

/// The callback form of `PMIx_Get`. The library owns the value, and keeps it until the key changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Get_nb(
    proc: *const pmix_proc_t,
    key: *const c_char,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_value_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    guard(|| {
        let library = LOCAL.library()?;
        let wanted = unsafe { wanted(&library.snapshot(), proc, key, info, ninfo) }?;
        let (function, data, lend) = (cbfunc.ok_or(Status::BAD_PARAM)?, Opaque::new(cbdata), lender(&wanted));
        let callback = move |result: Result<Value>| {
            let lent = result.and_then(lend);
            unsafe { function(Status::of(&lent).0, lent.unwrap_or(null_mut()), data.get()) };
        };
        library.submit(|engine: &mut Engine, done: Done<Value>| engine.get(wanted, done), callback);
        Ok(())
    })
}
