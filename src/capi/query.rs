//! Queries, and the two common ones that have calls of their own.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use super::boundary::{guard, guard_code};
use super::call::{self, LOCAL, give_array};
use super::server::init::places;
use crate::abi::*;
use crate::cmem::{CArray, callback, malloc_optional_text, read_all, read_text};
use crate::engine::query::{Resolve, abi_versions};
use crate::engine::{Done, Engine};
use crate::progress::{Library, Work};
use crate::types::{Info, Query, Result, Status, Value, key};
use crate::wire::Answer;

unsafe fn query(
    library: &Library,
    queries: *const pmix_query_t,
    nqueries: usize,
) -> Result<impl Work<Answer> + use<>> {
    let queries: Vec<Query> = unsafe { read_all(queries, nqueries) }?;
    if queries.is_empty() || queries.iter().any(|query| query.keys.is_empty()) {
        return Err(Status::BAD_PARAM);
    }
    // The search reads directories, which the progress thread must not wait for.
    let searching =
        queries.iter().find(|query| query.keys.iter().any(|key| **key == *key::QUERY_AVAIL_SERVERS));
    let servers = searching.map(|query| available_servers(library, &query.qualifiers)).transpose()?;
    Ok(move |engine: &mut Engine, done: Done<Answer>| engine.query(queries, servers, done))
}

fn available_servers(library: &Library, qualifiers: &[Info]) -> Result<Vec<Info>> {
    let directives = [qualifiers, &super::init::given_directories()].concat();
    Ok(places(&directives, library.snapshot().hostname.clone())?.survey())
}

/// Asks the library, the server and the host, in that order, for the keys of each query.
///
/// `results`, which the caller frees, has an entry for each key that was found. With the qualifier
/// `PMIX_QUERY_RESULTS` it has one of those arrays for each query instead. ABI versions need no init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Query_info(
    queries: *mut pmix_query_t,
    nqueries: usize,
    results: *mut *mut pmix_info_t,
    nresults: *mut usize,
) -> pmix_status_t {
    guard_code(|| unsafe {
        if results.is_null() || nresults.is_null() {
            return Err(Status::BAD_PARAM);
        }
        (*results, *nresults) = (null_mut(), 0);
        if LOCAL.library().is_err()
            && let Some(versions) = abi_versions(&read_all(queries, nqueries)?)
        {
            give_array(CArray::new(&versions)?, results, nresults);
            return Ok(PMIX_SUCCESS);
        }
        Ok(LOCAL.wait_for_infos(|library| query(library, queries, nqueries), results, nresults))
    })
}

/// The callback form of `PMIx_Query_info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Query_info_nb(
    queries: *mut pmix_query_t,
    nqueries: usize,
    cbfunc: pmix_info_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |library: &Library| {
        cbfunc.ok_or(Status::BAD_PARAM).and_then(|_| unsafe { query(library, queries, nqueries) })
    };
    LOCAL.submit(prepare, unsafe { callback::infos(cbfunc, cbdata) })
}

fn resolve(read: impl FnOnce() -> Result<Resolve>) -> Result<Value> {
    LOCAL.wait(|_| {
        read().map(|resolve| |engine: &mut Engine, done: Done<Value>| engine.resolve(resolve, done))
    })
}

/// Gives the processes of `nspace`, or with NULL of all jobs, that are on a node; NULL is this node.
/// The caller frees the array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Resolve_peers(
    nodename: *const c_char,
    nspace: *const c_char,
    procs: *mut *mut pmix_proc_t,
    nprocs: *mut usize,
) -> pmix_status_t {
    guard(|| unsafe {
        let (first, count) = procs.as_mut().zip(nprocs.as_mut()).ok_or(Status::BAD_PARAM)?;
        (*first, *count) = (null_mut(), 0);
        let found = resolve(|| {
            Ok(Resolve::Peers { node: read_text(nodename)?, nspace: call::optional_nspace(nspace)? })
        })?;
        (*first, *count) = CArray::new(found.as_procs().unwrap_or_default())?.into_raw();
        Ok(())
    })
}

/// Gives the comma list of the nodes that have processes of `nspace`, or with NULL of any job.
/// The caller frees it. It is NULL if there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Resolve_nodes(
    nspace: *const c_char,
    nodelist: *mut *mut c_char,
) -> pmix_status_t {
    guard(|| unsafe {
        let nodelist = nodelist.as_mut().ok_or(Status::BAD_PARAM)?;
        *nodelist = null_mut();
        let found = resolve(|| Ok(Resolve::Nodes { nspace: call::optional_nspace(nspace)? }))?;
        *nodelist =
            malloc_optional_text(found.as_text().map(|list| &**list).filter(|list| !list.is_empty()))?;
        Ok(())
    })
}
