//! Event handlers and notification.

use std::ffi::c_void;
use std::sync::Arc;

use super::boundary::{guard_code, guard_or};
use super::call::{LOCAL, at_once};
use crate::abi::*;
use crate::cmem::{callback, delivery, read_all, read_one, slice, trace};
use crate::engine::events::{Registration, check_event};
use crate::engine::{Done, Engine};
use crate::progress::Library;
use crate::sys::python;
use crate::types::{Info, Status};
use crate::wire::Event;

/// Registers `evhdlr` for `codes`, or with no codes as a default handler.
///
/// With `cbfunc`, the handler's reference goes there, and no event reaches the handler before it.
/// Without, the call blocks and returns the reference, or a negative error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Register_event_handler(
    codes: *mut pmix_status_t,
    ncodes: usize,
    info: *mut pmix_info_t,
    ninfo: usize,
    evhdlr: pmix_notification_fn_t,
    cbfunc: pmix_hdlr_reg_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |_: &Library| {
        evhdlr.ok_or(Status::BAD_PARAM)?;
        python::expect_callbacks();
        let registration =
            unsafe { Registration::new(slice(codes, ncodes)?, &read_all::<Info>(info, ninfo)?, evhdlr) }?;
        trace::arguments(&registration.codes);
        Ok(move |engine: &mut Engine, done: Done<usize>| engine.register_handler(registration, done))
    };
    match cbfunc {
        Some(_) => LOCAL.submit(prepare, unsafe { callback::registered(cbfunc, cbdata) }),
        None => guard_code(|| LOCAL.wait(prepare).map(|id| id as pmix_status_t)),
    }
}

/// Removes a handler, which is not called again once this has completed. Without `cbfunc`, it blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Deregister_event_handler(
    evhdlr_ref: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |_: &Library| Ok(at_once(move |engine| engine.deregister_handler(evhdlr_ref)));
    unsafe { LOCAL.either(prepare, (cbfunc, cbdata), PMIX_SUCCESS) }
}

/// Raises an event for the processes in `range`. A NULL `source` is the caller.
///
/// Without `cbfunc` it blocks until the event is on its way, but not until handlers have run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Notify_event(
    status: pmix_status_t,
    source: *const pmix_proc_t,
    range: pmix_data_range_t,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |library: &Library| {
        let source = unsafe { read_one(source) }?.unwrap_or_else(|| library.snapshot().me.clone());
        let event =
            Arc::new(Event { code: Status(status), source, range, info: unsafe { read_all(info, ninfo) }? });
        trace::argument(&event.code);
        check_event(&event)?;
        Ok(move |engine: &mut Engine, done: Done<()>| engine.notify(event, done))
    };
    let outcome = unsafe { LOCAL.either(prepare, (cbfunc, cbdata), PMIX_SUCCESS) };
    if outcome == PMIX_SUCCESS {
        // Only now, while the progress thread is busy with the new event.
        guard_or((), delivery::free_spent_event);
    }
    outcome
}
