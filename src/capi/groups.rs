//! Groups of processes.

use std::ffi::{c_char, c_void};

use super::boundary::guard;
use super::call::{self, PEER};
use crate::abi::*;
use crate::cmem::{callback, read_all, read_one};
use crate::engine::{Done, Engine};
use crate::progress::Work;
use crate::types::{Directives, Info, Proc, Result, Status, key};
use crate::wire::Answer;

/// A directive that the library does not know is the host's to honour or refuse.
unsafe fn checked(info: *const pmix_info_t, ninfo: usize) -> Result<Vec<Info>> {
    use key::*;
    let info: Vec<Info> = unsafe { read_all(info, ninfo) }?;
    let flags = [
        GROUP_LEADER,
        GROUP_OPTIONAL,
        GROUP_LOCAL_ONLY,
        GROUP_FT_COLLECTIVE,
        GROUP_NOTIFY_TERMINATION,
        GROUP_ASSIGN_CONTEXT_ID,
    ];
    flags.into_iter().try_for_each(|flag| info.flag(flag).map(drop))?;
    info.procs(GROUP_ADD_MEMBERS)?;
    info.procs(GROUP_FINAL_MEMBERSHIP_ORDER)?;
    info.integer::<usize>(GROUP_BOOTSTRAP)?;
    info.typed(GROUP_INFO, |value| value.as_infos())?;
    info.timeout()?;
    Ok(info)
}

unsafe fn construct(
    grp: *const c_char,
    (procs, nprocs): (*const pmix_proc_t, usize),
    (info, ninfo): (*const pmix_info_t, usize),
) -> Result<impl Work<Answer>> {
    let (id, procs, info) = unsafe { (call::nspace(grp)?, read_all(procs, nprocs)?, checked(info, ninfo)?) };
    Ok(move |engine: &mut Engine, done: Done<Answer>| engine.construct_group(id, procs, info, done))
}

/// Forms a group of `procs`, all of which make this call, and gives each the others' data.
///
/// The results hold the name, the members and any context id; the caller releases them. The status is
/// `PMIX_ERR_PARTIAL_SUCCESS` if the directives let the group form without some of `procs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_construct(
    grp: *const c_char,
    procs: *const pmix_proc_t,
    nprocs: usize,
    directives: *const pmix_info_t,
    ndirs: usize,
    results: *mut *mut pmix_info_t,
    nresults: *mut usize,
) -> pmix_status_t {
    unsafe {
        PEER.wait_for_infos(|_| construct(grp, (procs, nprocs), (directives, ndirs)), results, nresults)
    }
}

/// The callback form of `PMIx_Group_construct`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_construct_nb(
    grp: *const c_char,
    procs: *const pmix_proc_t,
    nprocs: usize,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe {
        PEER.submit(|_| construct(grp, (procs, nprocs), (info, ninfo)), callback::infos(cbfunc, cbdata))
    }
}

unsafe fn invite(
    grp: *const c_char,
    (procs, nprocs): (*const pmix_proc_t, usize),
    (info, ninfo): (*const pmix_info_t, usize),
) -> Result<impl Work<Answer>> {
    let (id, procs, info) = unsafe { (call::nspace(grp)?, read_all(procs, nprocs)?, checked(info, ninfo)?) };
    let is_valid = |proc: &Proc| !proc.nspace.is_empty() && (proc.is_single() || proc.is_wildcard());
    if procs.is_empty() || !procs.iter().all(is_valid) {
        return Err(Status::BAD_PARAM);
    }
    Ok(move |engine: &mut Engine, done: Done<Answer>| engine.invite_to_group(id, procs, info, done))
}

/// Sends `PMIX_GROUP_INVITED` to `procs`, and forms a group of the caller and those that accept.
/// The results are those of `PMIx_Group_construct`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_invite(
    grp: *const c_char,
    procs: *const pmix_proc_t,
    nprocs: usize,
    info: *const pmix_info_t,
    ninfo: usize,
    results: *mut *mut pmix_info_t,
    nresult: *mut usize,
) -> pmix_status_t {
    unsafe { PEER.wait_for_infos(|_| invite(grp, (procs, nprocs), (info, ninfo)), results, nresult) }
}

/// The callback form of `PMIx_Group_invite`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_invite_nb(
    grp: *const c_char,
    procs: *const pmix_proc_t,
    nprocs: usize,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_| invite(grp, (procs, nprocs), (info, ninfo)), callback::infos(cbfunc, cbdata)) }
}

unsafe fn join(
    grp: *const c_char,
    leader: *const pmix_proc_t,
    opt: pmix_group_opt_t,
    (info, ninfo): (*const pmix_info_t, usize),
) -> Result<impl Work<Answer>> {
    let (id, info) = unsafe { (call::nspace(grp)?, checked(info, ninfo)?) };
    let leader = unsafe { read_one::<Proc>(leader) }?;
    if opt > PMIX_GROUP_ACCEPT || leader.as_ref().is_some_and(|leader| !leader.is_single()) {
        return Err(Status::BAD_PARAM);
    }
    Ok(move |engine: &mut Engine, done: Done<Answer>| match opt {
        PMIX_GROUP_ACCEPT => engine.accept_invitation(id, leader, info, done),
        _ => engine.decline_invitation(&id, leader, done),
    })
}

/// Answers an invitation from `leader`. To accept is to wait until the group has formed or failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_join(
    grp: *const c_char,
    leader: *const pmix_proc_t,
    opt: pmix_group_opt_t,
    info: *const pmix_info_t,
    ninfo: usize,
    results: *mut *mut pmix_info_t,
    nresult: *mut usize,
) -> pmix_status_t {
    unsafe { PEER.wait_for_infos(|_| join(grp, leader, opt, (info, ninfo)), results, nresult) }
}

/// The callback form of `PMIx_Group_join`, which an event handler may call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_join_nb(
    grp: *const c_char,
    leader: *const pmix_proc_t,
    opt: pmix_group_opt_t,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_| join(grp, leader, opt, (info, ninfo)), callback::infos(cbfunc, cbdata)) }
}

unsafe fn leave(grp: *const c_char, info: *const pmix_info_t, ninfo: usize) -> Result<impl Work<()>> {
    let id = unsafe { call::nspace(grp) }?;
    unsafe { checked(info, ninfo) }?.refuse_unhandled(&[key::TIMEOUT])?;
    Ok(move |engine: &mut Engine, done: Done<()>| engine.leave_group(&id, done))
}

/// Takes the caller out of a group. The other members get `PMIX_GROUP_LEFT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_leave(
    grp: *const c_char,
    info: *const pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard(|| PEER.wait(|_| unsafe { leave(grp, info, ninfo) }))
}

/// The callback form of `PMIx_Group_leave`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_leave_nb(
    grp: *const c_char,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_| leave(grp, info, ninfo), callback::op(cbfunc, cbdata)) }
}

unsafe fn destruct(grp: *const c_char, info: *const pmix_info_t, ninfo: usize) -> Result<impl Work<()>> {
    let (id, info) = unsafe { (call::nspace(grp)?, checked(info, ninfo)?) };
    Ok(move |engine: &mut Engine, done: Done<()>| engine.destruct_group(id, info, done))
}

/// Ends a group, once all its members have made this call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_destruct(
    grp: *const c_char,
    info: *const pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard(|| PEER.wait(|_| unsafe { destruct(grp, info, ninfo) }))
}

/// The callback form of `PMIx_Group_destruct`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Group_destruct_nb(
    grp: *const c_char,
    info: *const pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_op_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    unsafe { PEER.submit(|_| destruct(grp, info, ninfo), callback::op(cbfunc, cbdata)) }
}
