//! Monitoring a process for signs of life.

use std::ffi::c_void;
use std::os::unix::ffi::OsStringExt;

use super::boundary::guard;
use super::call::{PEER, required};
use crate::abi::*;
use crate::cmem::{callback, read_all};
use crate::engine::{Done, Engine};
use crate::progress::{Library, Work};
use crate::types::{Array, Info, Result, Status, Text, Value, as_path, key};
use crate::wire::{Answer, Request};

/// The server's working directory is not the caller's.
fn make_absolute(value: &mut Value) {
    match value {
        Value::String(Some(path)) => {
            if let Ok(absolute) = std::path::absolute(as_path(path)) {
                *path = Text::from(absolute.into_os_string().into_vec());
            }
        }
        Value::Array(Array::Values(_, paths)) => paths.iter_mut().for_each(make_absolute),
        _ => {}
    }
}

unsafe fn request(
    monitor: *const pmix_info_t,
    error: pmix_status_t,
    directives: *const pmix_info_t,
    ndirs: usize,
) -> Result<impl Work<Answer>> {
    let (mut monitor, mut info): (Info, Vec<Info>) =
        unsafe { (required(monitor)?, read_all(directives, ndirs)?) };
    let about_files = info.iter_mut().chain([&mut monitor]).filter(|info| info.is(key::MONITOR_FILE));
    for info in about_files {
        make_absolute(&mut info.value);
    }
    Ok(move |engine: &mut Engine, done: Done<Answer>| {
        if monitor.is(key::SEND_HEARTBEAT) && engine.send_heartbeat() {
            engine.complete(done, Ok(Answer::default()));
        } else {
            engine.forward(Request::Monitor { monitor, alert: Status(error), info }, done);
        }
    })
}

/// Starts or cancels a monitor. The server watches heartbeats and files, and raises the event `error`
/// when they stop. Any other monitor is the host's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Process_monitor(
    monitor: *const pmix_info_t,
    error: pmix_status_t,
    directives: *const pmix_info_t,
    ndirs: usize,
    results: *mut *mut pmix_info_t,
    nresults: *mut usize,
) -> pmix_status_t {
    unsafe { PEER.wait_for_infos(|_| request(monitor, error, directives, ndirs), results, nresults) }
}

/// The callback form of `PMIx_Process_monitor`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Process_monitor_nb(
    monitor: *const pmix_info_t,
    error: pmix_status_t,
    directives: *const pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe {
        PEER.submit(|_: &Library| request(monitor, error, directives, ndirs), callback::infos(cbfunc, cbdata))
    }
}

/// Tells the server's heartbeat monitors that this process is alive.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Heartbeat() {
    guard(|| PEER.library().map(|library| library.post(|engine| _ = engine.send_heartbeat())));
}
