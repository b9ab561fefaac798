//! The functions through which a host answers an upcall. Their `cbdata` is the ticket's number.
//!
//! Each copies what it is given, on the host's thread, and trusts the host for those pointers.

use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::loan;
use crate::abi::*;
use crate::cmem::callback::Release;
use crate::cmem::{read_all, read_one, read_text, slice, trace};
use crate::engine::Ticket;
use crate::progress;
use crate::sys::process;
use crate::types::{Proc, Result, Status, try_copy};
use crate::wire::Answer;

fn answer(
    ticket: *mut c_void,
    status: pmix_status_t,
    release: Release,
    fill: impl FnOnce(&mut Answer) -> Result<()>,
) {
    if process::is_forked_child() {
        return;
    }
    _ = catch_unwind(AssertUnwindSafe(|| {
        let ticket = Ticket(ticket.addr());
        trace::answered(ticket, Status(status));
        let outcome =
            Answer::with_status(Status(status)).and_then(|mut answer| fill(&mut answer).map(|()| answer));
        // As with stock, the arguments last a moment longer than the host's call.
        let loan = loan::close(ticket);
        progress::post(move |engine| {
            engine.host_answered(ticket, outcome);
            drop(loan);
            if release.is_needed() {
                engine.run_outside(move || drop(release));
            }
        });
    }));
}

pub unsafe extern "C" fn op(status: pmix_status_t, ticket: *mut c_void) {
    answer(ticket, status, Release::none(), |_| Ok(()));
}

pub unsafe extern "C" fn modex(
    status: pmix_status_t,
    data: *const c_char,
    size: usize,
    ticket: *mut c_void,
    release: pmix_release_cbfunc_t,
    release_data: *mut c_void,
) {
    answer(ticket, status, unsafe { Release::plain(release, release_data) }, |answer| {
        answer.data =
            try_copy(unsafe { slice(data.cast::<u8>(), if data.is_null() { 0 } else { size }) }?)?.into();
        Ok(())
    });
}

pub unsafe extern "C" fn lookup(
    status: pmix_status_t,
    data: *mut pmix_pdata_t,
    count: usize,
    ticket: *mut c_void,
) {
    answer(ticket, status, Release::none(), |answer| {
        unsafe { read_all(data, count) }.map(|found| answer.published = found)
    });
}

pub unsafe extern "C" fn spawn(status: pmix_status_t, nspace: *mut c_char, ticket: *mut c_void) {
    answer(ticket, status, Release::none(), |answer| {
        unsafe { read_text(nspace) }.map(|job| answer.proc = job.map(Proc::wildcard))
    });
}

/// For a spawn of the host's own. PRRTE's `mpirun` looks for the callback's effect as soon as it has
/// answered, and otherwise sleeps until its job stirs, with stdin not forwarded.
pub unsafe extern "C" fn own_spawn(status: pmix_status_t, nspace: *mut c_char, ticket: *mut c_void) {
    /// The callback may need a lock that the host holds now, such as Python's.
    const PATIENCE: std::time::Duration = std::time::Duration::from_millis(500);
    unsafe { spawn(status, nspace, ticket) };
    _ = catch_unwind(|| {
        if let Some(library) = progress::running().ok().filter(|library| library.can_be_waited_for()) {
            let (pending, finished) = crossbeam_channel::bounded::<()>(0);
            library.post(|engine| engine.run_outside(|| drop(pending)));
            _ = finished.recv_timeout(PATIENCE);
        }
    });
}

pub unsafe extern "C" fn infos(
    status: pmix_status_t,
    info: *mut pmix_info_t,
    count: usize,
    ticket: *mut c_void,
    release: pmix_release_cbfunc_t,
    release_data: *mut c_void,
) {
    let release = unsafe { Release::plain(release, release_data) };
    answer(ticket, status, release, |answer| {
        unsafe { read_all(info, count) }.map(|infos| answer.infos = infos)
    });
}

pub unsafe extern "C" fn credential(
    status: pmix_status_t,
    credential: *mut pmix_byte_object_t,
    info: *mut pmix_info_t,
    count: usize,
    ticket: *mut c_void,
) {
    answer(ticket, status, Release::none(), |answer| {
        (answer.data, answer.infos) =
            unsafe { (read_one(credential)?.unwrap_or_default(), read_all(info, count)?) };
        Ok(())
    });
}

pub unsafe extern "C" fn validation(
    status: pmix_status_t,
    info: *mut pmix_info_t,
    count: usize,
    ticket: *mut c_void,
) {
    unsafe { infos(status, info, count, ticket, None, std::ptr::null_mut()) };
}

pub unsafe extern "C" fn tool(status: pmix_status_t, proc: *mut pmix_proc_t, ticket: *mut c_void) {
    answer(ticket, status, Release::none(), |answer| {
        unsafe { read_one(proc) }.map(|proc| answer.proc = proc)
    });
}
