//! Forwarding input and output.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::boundary::guard_code;
use super::call::{PEER, SERVER, required};
use crate::abi::*;
use crate::cmem::{callback, read_all, read_one};
use crate::engine::output::PIECE_OVERHEAD;
use crate::engine::{Done, Engine};
use crate::progress::Library;
use crate::sys::python;
use crate::types::{Result, Status, limits};
use crate::wire::Chunk;

const OUTPUT_CHANNELS: pmix_iof_channel_t =
    PMIX_FWD_STDOUT_CHANNEL | PMIX_FWD_STDERR_CHANNEL | PMIX_FWD_STDDIAG_CHANNEL;

/// The bytes that hosts have delivered and whose callbacks have yet to run.
static UNANSWERED: AtomicUsize = AtomicUsize::new(0);

/// One delivery's part of [`UNANSWERED`].
struct Share(usize);

impl Share {
    /// PRRTE does not wait for the callback, so a host that is far ahead is slowed down here. The pause
    /// grows with the backlog but always ends, so that the host still sees its signals.
    fn take(library: &Library, bytes: usize) -> Result<Self> {
        static COMPLAINED: AtomicBool = AtomicBool::new(false);
        let excess = || UNANSWERED.load(Relaxed).saturating_sub(limits::OUTPUT_QUEUED_BYTES / 4);
        let mut waited = 0;
        while waited < excess() >> 20 && library.can_be_waited_for() {
            std::thread::sleep(Duration::from_millis(1));
            waited += 1;
        }
        let share = Self(bytes + PIECE_OVERHEAD);
        if UNANSWERED.fetch_add(share.0, Relaxed) + share.0 <= limits::OUTPUT_QUEUED_BYTES {
            return Ok(share);
        }
        if !COMPLAINED.swap(true, Relaxed) {
            let limit = limits::OUTPUT_QUEUED_BYTES >> 20;
            log::error!(
                "over {limit} MiB of output is waiting to be read, and more is refused; send it to a file"
            );
        }
        Err(Status::OUT_OF_RESOURCE)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        UNANSWERED.fetch_sub(self.0, Relaxed);
    }
}

/// Gives the library a process's output, to print and to pass to those who have asked for it. No bytes,
/// or `PMIX_IOF_COMPLETE`, ends the stream.
///
/// The callback waits while a reader is behind. Without one, the call blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_IOF_deliver(
    source: *const pmix_proc_t,
    channel: pmix_iof_channel_t,
    bo: *const pmix_byte_object_t,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |library: &Library| {
        if channel & OUTPUT_CHANNELS == 0 || channel & PMIX_FWD_STDIN_CHANNEL != 0 {
            return Err(Status::BAD_PARAM);
        }
        let chunk = unsafe {
            Chunk { source: required(source)?, channel, info: read_all(info, ninfo)?, data: required(bo)? }
        };
        let share = Share::take(library, chunk.data.len())?;
        Ok(move |engine: &mut Engine, done: Done<()>| engine.deliver_output(&chunk, share, done))
    };
    unsafe { SERVER.either(prepare, (cbfunc, cbdata), PMIX_OPERATION_SUCCEEDED) }
}

/// Asks for the output of `procs`. It goes to `cbfunc`, or without one to this process's own streams.
///
/// Without `regcbfunc` the call blocks, and returns the registration's number, which is positive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_IOF_pull(
    procs: *const pmix_proc_t,
    nprocs: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
    channel: pmix_iof_channel_t,
    cbfunc: pmix_iof_cbfunc_t,
    regcbfunc: pmix_hdlr_reg_cbfunc_t,
    regcbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |_: &Library| {
        let (procs, info, channels) =
            unsafe { (read_all(procs, nprocs)?, read_all(directives, ndirs)?, channel & OUTPUT_CHANNELS) };
        if channel & PMIX_FWD_STDIN_CHANNEL != 0 && channel != PMIX_FWD_ALL_CHANNELS {
            return Err(Status::NOT_SUPPORTED);
        }
        if procs.is_empty() || channels == 0 {
            return Err(Status::BAD_PARAM);
        }
        python::expect_callbacks();
        let handler = unsafe { callback::output(cbfunc) };
        Ok(move |engine: &mut Engine, done: Done<usize>| {
            engine.pull_output(procs, info, channels, handler, done)
        })
    };
    match regcbfunc {
        Some(_) => PEER.submit(prepare, unsafe { callback::registered(regcbfunc, regcbdata) }),
        None => guard_code(|| PEER.wait(prepare)?.try_into().or(Err(Status::OUT_OF_RESOURCE))),
    }
}

/// Ends a registration of `PMIx_IOF_pull`, after delivering what it has buffered. Without `cbfunc`, it blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_IOF_deregister(
    iofhdlr: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |_: &Library| {
        let info = unsafe { read_all(directives, ndirs) }?;
        Ok(move |engine: &mut Engine, done: Done<()>| engine.stop_pulling(iofhdlr as u64, info, done))
    };
    unsafe { PEER.either(prepare, (cbfunc, cbdata), PMIX_SUCCESS) }
}

/// Sends `bo` to the stdin of `targets`; no bytes closes it. Without `bo`, `PMIX_IOF_PUSH_STDIN` starts
/// sending this process's own stdin, and `PMIX_IOF_COMPLETE` stops that. Without `cbfunc`, it blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_IOF_push(
    targets: *const pmix_proc_t,
    ntargets: usize,
    bo: *mut pmix_byte_object_t,
    directives: *const pmix_info_t,
    ndirs: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |_: &Library| {
        let (targets, data, info) =
            unsafe { (read_all(targets, ntargets)?, read_one(bo)?, read_all(directives, ndirs)?) };
        Ok(move |engine: &mut Engine, done: Done<()>| engine.push_input(targets, data, info, done))
    };
    unsafe { PEER.either(prepare, (cbfunc, cbdata), PMIX_SUCCESS) }
}
