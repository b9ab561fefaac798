//! A tool's connections to its servers.

use super::attach::Attacher;
use crate::abi::*;
use crate::capi::boundary::{guard, guard_or};
use crate::capi::call::{self, LOCAL, PEER, at_once};
use crate::cmem::{CArray, Mirror, read_all, read_one};
use crate::engine::client::Purpose;
use crate::engine::{Done, Engine};
use crate::transport::search::Lead;
use crate::types::{Directives, Info, Proc, Status, key, support};

unsafe fn attach(
    myproc: *mut pmix_proc_t,
    server: *mut pmix_proc_t,
    (info, ninfo): (*const pmix_info_t, usize),
    is_switch: bool,
) -> pmix_status_t {
    guard(|| {
        let library = PEER.library()?;
        let info: Vec<Info> = unsafe { read_all(info, ninfo) }?;
        info.refuse_unhandled(&[support::ATTACH, &[key::PRIMARY_SERVER]].concat())?;
        let purpose =
            if is_switch || info.flag(key::PRIMARY_SERVER)? { Purpose::Primary } else { Purpose::Further };
        let attached = Attacher::new(&library, &info)?.attach(purpose, &[(Lead::Any, purpose)])?;
        for (name, place) in [(&library.snapshot().me, myproc), (&attached, server)] {
            if let Some(place) = unsafe { place.as_mut() } {
                *place = name.to_c()?;
            }
        }
        Ok(())
    })
}

/// Attaches to one more server, and gives this process's identity and the server's where they are wanted.
///
/// The server becomes the primary one with `PMIX_PRIMARY_SERVER`, or if a tool has no other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_tool_attach_to_server(
    myproc: *mut pmix_proc_t,
    server: *mut pmix_proc_t,
    info: *mut pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    unsafe { attach(myproc, server, (info, ninfo), false) }
}

/// The older form of `PMIx_tool_attach_to_server`, whose server always becomes the primary one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_tool_connect_to_server(
    proc: *mut pmix_proc_t,
    info: *mut pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    unsafe { attach(proc, std::ptr::null_mut(), (info, ninfo), true) }
}

/// Leaves a server, or with NULL the primary one. No other server takes the primary one's place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_tool_disconnect(server: *const pmix_proc_t) -> pmix_status_t {
    guard(|| {
        PEER.wait(|_| {
            let server = unsafe { read_one(server) }?;
            Ok(|engine: &mut Engine, done: Done<()>| engine.detach(server, done))
        })
    })
}

/// Whether this process has a primary server.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_tool_is_connected() -> bool {
    guard_or(false, || LOCAL.wait(|_| Ok(at_once(|engine| Ok(engine.has_primary())))) == Ok(true))
}

/// Lists the servers: the primary one first, and then in the order of attaching. The caller frees the
/// array. With none, this returns `PMIX_ERR_UNREACH`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_tool_get_servers(
    servers: *mut *mut pmix_proc_t,
    nservers: *mut usize,
) -> pmix_status_t {
    guard(|| {
        let found: Vec<Proc> = LOCAL.wait(|_| Ok(at_once(|engine| Ok(engine.servers()))))?;
        if servers.is_null() || nservers.is_null() {
            return Err(Status::BAD_PARAM);
        }
        unsafe { call::give_array(CArray::new(&found)?, servers, nservers) };
        if found.is_empty() { Err(Status::UNREACH) } else { Ok(()) }
    })
}

/// Makes `server` the primary server. It may be one that this process has attached to, a tool that it has
/// started and that has connected back, or this process itself.
///
/// With `PMIX_WAIT_FOR_CONNECTION` this waits for that connection, for at most `PMIX_TIMEOUT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_tool_set_server(
    server: *const pmix_proc_t,
    info: *mut pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard(|| {
        PEER.wait(|_| {
            let (server, info): (Proc, Vec<Info>) =
                unsafe { (call::required(server)?, read_all(info, ninfo)?) };
            info.refuse_unhandled(support::SET_SERVER)?;
            let (wait, limit) = (info.flag(key::WAIT_FOR_CONNECTION)?, info.timeout()?);
            Ok(move |engine: &mut Engine, done: Done<()>| engine.set_server(server, wait, limit, done))
        })
    })
}
