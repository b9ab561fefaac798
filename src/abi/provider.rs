//! The plug-in interface for fabric providers: the contents of `pmix_provider.h`.

use std::ffi::{c_char, c_void};

use super::{pmix_info_cbfunc_t, pmix_info_t, pmix_proc_t, pmix_status_t};

/// A step of a provider's work. It is called on the progress thread and must not block.
///
/// Return `PMIX_OPERATION_SUCCEEDED` if it is done and has no results, or an error if it failed.
/// Otherwise return `PMIX_SUCCESS` and call `done` once, now or later and from any thread. The library
/// copies the results before `done` returns. `nspace` and `info` stay valid until the step is over.
pub type pmix_provider_step_fn_t = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        nspace: *const c_char,
        info: *const pmix_info_t,
        ninfo: usize,
        done: pmix_info_cbfunc_t,
        cbdata: *mut c_void,
    ) -> pmix_status_t,
>;

/// Sets a variable in a rank's environment, or removes it if `value` is NULL.
pub type pmix_provider_setenv_fn_t = Option<
    unsafe extern "C" fn(
        environment: *mut c_void,
        name: *const c_char,
        value: *const c_char,
    ) -> pmix_status_t,
>;

/// Adds to one rank's environment, given the job's set-up data. An error fails `PMIx_server_setup_fork`.
///
/// It runs on the host's threads, several at once. Some hosts call it in a forked child, before the job is
/// activated, so it must take no lock and call no PMIx function that waits.
pub type pmix_provider_environment_fn_t = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        rank: *const pmix_proc_t,
        data: *const pmix_info_t,
        ndata: usize,
        set: pmix_provider_setenv_fn_t,
        environment: *mut c_void,
    ) -> pmix_status_t,
>;

/// Gives up all that the provider holds for a namespace. It must not block.
pub type pmix_provider_teardown_fn_t =
    Option<unsafe extern "C" fn(context: *mut c_void, nspace: *const c_char)>;

/// A fabric provider. Any function may be NULL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pmix_provider_t {
    /// `PMIX_PROVIDER_VERSION`.
    pub version: u32,
    /// Unique among a server's providers; it appears in the log.
    pub name: *const c_char,
    /// The first argument of each function.
    pub context: *mut c_void,
    /// In `PMIx_server_setup_application`, with the host's request. The results join what the host distributes.
    pub allocate: pmix_provider_step_fn_t,
    /// In `PMIx_server_setup_local_support`, with all that was delivered. An error fails that call.
    pub check: pmix_provider_step_fn_t,
    /// Once for each namespace, before its first local rank, with its set-up data. The results are added to
    /// that data. An error fails `PMIx_server_setup_fork`, and providers already activated are torn down.
    pub activate: pmix_provider_step_fn_t,
    /// In each `PMIx_server_setup_fork`.
    pub environment: pmix_provider_environment_fn_t,
    /// Once for each namespace that the provider was told of, at the latest when it is deregistered or the
    /// server is finalized.
    pub teardown: pmix_provider_teardown_fn_t,
    /// When the node's inventory is collected, with a NULL namespace. The results are `PMIX_FABRIC_DEVICE`s.
    pub inventory: pmix_provider_step_fn_t,
}
