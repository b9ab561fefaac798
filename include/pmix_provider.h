// Generated: do not edit or merge by hand. Run `make headers` instead.
//
// The interface of a fabric provider. It is this library's own, and no part of the PMIx Standard.

#ifndef PMIx_PROVIDER_H
#define PMIx_PROVIDER_H

#include "pmix_common.h"

// Later versions of pmix_provider_t only add members at the end.
#define PMIX_PROVIDER_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

// A step of a provider's work. It is called on the progress thread and must not block.
//
// Return `PMIX_OPERATION_SUCCEEDED` if it is done and has no results, or an error if it failed.
// Otherwise return `PMIX_SUCCESS` and call `done` once, now or later and from any thread. The library
// copies the results before `done` returns. `nspace` and `info` stay valid until the step is over.
typedef pmix_status_t (*pmix_provider_step_fn_t)(void *context,
                                                 const char *nspace,
                                                 const pmix_info_t *info,
                                                 size_t ninfo,
                                                 pmix_info_cbfunc_t done,
                                                 void *cbdata);

// Sets a variable in a rank's environment, or removes it if `value` is NULL.
typedef pmix_status_t (*pmix_provider_setenv_fn_t)(void *environment, const char *name, const char *value);

// Adds to one rank's environment, given the job's set-up data. An error fails `PMIx_server_setup_fork`.
//
// It runs on the host's threads, several at once. Some hosts call it in a forked child, before the job is
// activated, so it must take no lock and call no PMIx function that waits.
typedef pmix_status_t (*pmix_provider_environment_fn_t)(void *context,
                                                        const pmix_proc_t *rank,
                                                        const pmix_info_t *data,
                                                        size_t ndata,
                                                        pmix_provider_setenv_fn_t set,
                                                        void *environment);

// Gives up all that the provider holds for a namespace. It must not block.
typedef void (*pmix_provider_teardown_fn_t)(void *context, const char *nspace);

// A fabric provider. Any function may be NULL.
typedef struct pmix_provider_t {
    // `PMIX_PROVIDER_VERSION`.
    uint32_t version;
    // Unique among a server's providers; it appears in the log.
    const char *name;
    // The first argument of each function.
    void *context;
    // In `PMIx_server_setup_application`, with the host's request. The results join what the host distributes.
    pmix_provider_step_fn_t allocate;
    // In `PMIx_server_setup_local_support`, with all that was delivered. An error fails that call.
    pmix_provider_step_fn_t check;
    // Once for each namespace, before its first local rank, with its set-up data. The results are added to
    // that data. An error fails `PMIx_server_setup_fork`, and providers already activated are torn down.
    pmix_provider_step_fn_t activate;
    // In each `PMIx_server_setup_fork`.
    pmix_provider_environment_fn_t environment;
    // Once for each namespace that the provider was told of, at the latest when it is deregistered or the
    // server is finalized.
    pmix_provider_teardown_fn_t teardown;
    // When the node's inventory is collected, with a NULL namespace. The results are `PMIX_FABRIC_DEVICE`s.
    pmix_provider_step_fn_t inventory;
} pmix_provider_t;

// Adds a provider to this server, for every job that has not been activated yet. The table is copied.
//
// Returns `PMIX_ERR_EXISTS` if the name is taken, and `PMIX_ERR_NOT_SUPPORTED` for a later version.
pmix_status_t PMIx_server_register_provider(const pmix_provider_t *provider);

#ifdef __cplusplus
}
#endif

// What a provider that is a shared object defines.
#ifdef __cplusplus
extern "C"
#else
extern
#endif
__attribute__((visibility("default"))) const pmix_provider_t pmix_provider;

#endif
