// Generated: do not edit or merge by hand. Run `make headers` instead.
//
// The calls of a host, and the module through which the server calls it back.

#ifndef PMIx_SERVER_API_H
#define PMIx_SERVER_API_H

#include "pmix.h"

#ifdef __cplusplus
extern "C" {
#endif

// A client has connected.
typedef pmix_status_t (*pmix_server_client_connected_fn_t)(const pmix_proc_t *proc,
                                                           void *server_object,
                                                           pmix_op_cbfunc_t cbfunc,
                                                           void *cbdata);

// A client has finalized.
typedef pmix_status_t (*pmix_server_client_finalized_fn_t)(const pmix_proc_t *proc,
                                                           void *server_object,
                                                           pmix_op_cbfunc_t cbfunc,
                                                           void *cbdata);

// A client asks to abort processes.
typedef pmix_status_t (*pmix_server_abort_fn_t)(const pmix_proc_t *proc,
                                                void *server_object,
                                                int status,
                                                const char *msg,
                                                pmix_proc_t *procs,
                                                size_t nprocs,
                                                pmix_op_cbfunc_t cbfunc,
                                                void *cbdata);

// The local participants have entered a fence.
typedef pmix_status_t (*pmix_server_fencenb_fn_t)(const pmix_proc_t *procs,
                                                  size_t nprocs,
                                                  const pmix_info_t *info,
                                                  size_t ninfo,
                                                  char *data,
                                                  size_t ndata,
                                                  pmix_modex_cbfunc_t cbfunc,
                                                  void *cbdata);

// A client needs the data of a process on another node.
typedef pmix_status_t (*pmix_server_dmodex_req_fn_t)(const pmix_proc_t *proc,
                                                     const pmix_info_t *info,
                                                     size_t ninfo,
                                                     pmix_modex_cbfunc_t cbfunc,
                                                     void *cbdata);

// A client publishes data.
typedef pmix_status_t (*pmix_server_publish_fn_t)(const pmix_proc_t *proc,
                                                  const pmix_info_t *info,
                                                  size_t ninfo,
                                                  pmix_op_cbfunc_t cbfunc,
                                                  void *cbdata);

// A client looks published data up.
typedef pmix_status_t (*pmix_server_lookup_fn_t)(const pmix_proc_t *proc,
                                                 char **keys,
                                                 const pmix_info_t *info,
                                                 size_t ninfo,
                                                 pmix_lookup_cbfunc_t cbfunc,
                                                 void *cbdata);

// A client withdraws published data.
typedef pmix_status_t (*pmix_server_unpublish_fn_t)(const pmix_proc_t *proc,
                                                    char **keys,
                                                    const pmix_info_t *info,
                                                    size_t ninfo,
                                                    pmix_op_cbfunc_t cbfunc,
                                                    void *cbdata);

// A client asks to launch a job.
typedef pmix_status_t (*pmix_server_spawn_fn_t)(const pmix_proc_t *proc,
                                                const pmix_info_t *job_info,
                                                size_t ninfo,
                                                const pmix_app_t *apps,
                                                size_t napps,
                                                pmix_spawn_cbfunc_t cbfunc,
                                                void *cbdata);

// The local participants have entered a connect.
typedef pmix_status_t (*pmix_server_connect_fn_t)(const pmix_proc_t *procs,
                                                  size_t nprocs,
                                                  const pmix_info_t *info,
                                                  size_t ninfo,
                                                  pmix_op_cbfunc_t cbfunc,
                                                  void *cbdata);

// The local participants have entered a disconnect.
typedef pmix_status_t (*pmix_server_disconnect_fn_t)(const pmix_proc_t *procs,
                                                     size_t nprocs,
                                                     const pmix_info_t *info,
                                                     size_t ninfo,
                                                     pmix_op_cbfunc_t cbfunc,
                                                     void *cbdata);

// Somebody here wants these events.
typedef pmix_status_t (*pmix_server_register_events_fn_t)(pmix_status_t *codes,
                                                          size_t ncodes,
                                                          const pmix_info_t *info,
                                                          size_t ninfo,
                                                          pmix_op_cbfunc_t cbfunc,
                                                          void *cbdata);

// Nobody here wants these events any longer.
typedef pmix_status_t (*pmix_server_deregister_events_fn_t)(pmix_status_t *codes,
                                                            size_t ncodes,
                                                            pmix_op_cbfunc_t cbfunc,
                                                            void *cbdata);

// Hands an accepted socket to the server.
typedef void (*pmix_connection_cbfunc_t)(int incoming_sd, void *cbdata);

// Offers the host the server's listening socket.
typedef pmix_status_t (*pmix_server_listener_fn_t)(int listening_sd,
                                                   pmix_connection_cbfunc_t cbfunc,
                                                   void *cbdata);

// An event has to travel beyond this server.
typedef pmix_status_t (*pmix_server_notify_event_fn_t)(pmix_status_t code,
                                                       const pmix_proc_t *source,
                                                       pmix_data_range_t range,
                                                       pmix_info_t *info,
                                                       size_t ninfo,
                                                       pmix_op_cbfunc_t cbfunc,
                                                       void *cbdata);

// A query that the server cannot answer.
typedef pmix_status_t (*pmix_server_query_fn_t)(pmix_proc_t *proc,
                                                pmix_query_t *queries,
                                                size_t nqueries,
                                                pmix_info_cbfunc_t cbfunc,
                                                void *cbdata);

// Delivers the name that the host gave a tool.
typedef void (*pmix_tool_connection_cbfunc_t)(pmix_status_t status, pmix_proc_t *proc, void *cbdata);

// A tool has connected and needs a name.
typedef void (*pmix_server_tool_connection_fn_t)(pmix_info_t *info,
                                                 size_t ninfo,
                                                 pmix_tool_connection_cbfunc_t cbfunc,
                                                 void *cbdata);

// A client logs a message.
typedef void (*pmix_server_log_fn_t)(const pmix_proc_t *client,
                                     const pmix_info_t *data,
                                     size_t ndata,
                                     const pmix_info_t *directives,
                                     size_t ndirs,
                                     pmix_op_cbfunc_t cbfunc,
                                     void *cbdata);

// A client asks to change an allocation.
typedef pmix_status_t (*pmix_server_alloc_fn_t)(const pmix_proc_t *client,
                                                pmix_alloc_directive_t directive,
                                                const pmix_info_t *data,
                                                size_t ndata,
                                                pmix_info_cbfunc_t cbfunc,
                                                void *cbdata);

// A client asks to signal, end or otherwise control processes.
typedef pmix_status_t (*pmix_server_job_control_fn_t)(const pmix_proc_t *requestor,
                                                      const pmix_proc_t *targets,
                                                      size_t ntargets,
                                                      const pmix_info_t *directives,
                                                      size_t ndirs,
                                                      pmix_info_cbfunc_t cbfunc,
                                                      void *cbdata);

// A client asks to be monitored.
typedef pmix_status_t (*pmix_server_monitor_fn_t)(const pmix_proc_t *requestor,
                                                  const pmix_info_t *monitor,
                                                  pmix_status_t error,
                                                  const pmix_info_t *directives,
                                                  size_t ndirs,
                                                  pmix_info_cbfunc_t cbfunc,
                                                  void *cbdata);

// A client asks for a credential.
typedef pmix_status_t (*pmix_server_get_cred_fn_t)(const pmix_proc_t *proc,
                                                   const pmix_info_t *directives,
                                                   size_t ndirs,
                                                   pmix_credential_cbfunc_t cbfunc,
                                                   void *cbdata);

// A client asks to check a credential.
typedef pmix_status_t (*pmix_server_validate_cred_fn_t)(const pmix_proc_t *proc,
                                                        const pmix_byte_object_t *cred,
                                                        const pmix_info_t *directives,
                                                        size_t ndirs,
                                                        pmix_validation_cbfunc_t cbfunc,
                                                        void *cbdata);

// Somebody here wants the output of these processes.
typedef pmix_status_t (*pmix_server_iof_fn_t)(const pmix_proc_t *procs,
                                              size_t nprocs,
                                              const pmix_info_t *directives,
                                              size_t ndirs,
                                              pmix_iof_channel_t channels,
                                              pmix_op_cbfunc_t cbfunc,
                                              void *cbdata);

// Input for these processes.
typedef pmix_status_t (*pmix_server_stdin_fn_t)(const pmix_proc_t *source,
                                                const pmix_proc_t *targets,
                                                size_t ntargets,
                                                const pmix_info_t *directives,
                                                size_t ndirs,
                                                const pmix_byte_object_t *bo,
                                                pmix_op_cbfunc_t cbfunc,
                                                void *cbdata);

// The local members have entered a group operation.
typedef pmix_status_t (*pmix_server_grp_fn_t)(pmix_group_operation_t op,
                                              char *grp,
                                              const pmix_proc_t *procs,
                                              size_t nprocs,
                                              const pmix_info_t *directives,
                                              size_t ndirs,
                                              pmix_info_cbfunc_t cbfunc,
                                              void *cbdata);

// A request about a fabric.
typedef pmix_status_t (*pmix_server_fabric_fn_t)(const pmix_proc_t *requestor,
                                                 pmix_fabric_operation_t op,
                                                 const pmix_info_t *directives,
                                                 size_t ndirs,
                                                 pmix_info_cbfunc_t cbfunc,
                                                 void *cbdata);

// A client has connected; with infos about it.
typedef pmix_status_t (*pmix_server_client_connected2_fn_t)(const pmix_proc_t *proc,
                                                            void *server_object,
                                                            pmix_info_t *info,
                                                            size_t ninfo,
                                                            pmix_op_cbfunc_t cbfunc,
                                                            void *cbdata);

// A tool has connected and needs a name; the host may refuse at once.
typedef pmix_status_t (*pmix_server_tool_connection2_fn_t)(pmix_info_t *info,
                                                           size_t ninfo,
                                                           pmix_tool_connection_cbfunc_t cbfunc,
                                                           void *cbdata);

// A client logs a message; the host may refuse at once.
typedef pmix_status_t (*pmix_server_log2_fn_t)(const pmix_proc_t *client,
                                               const pmix_info_t *data,
                                               size_t ndata,
                                               const pmix_info_t *directives,
                                               size_t ndirs,
                                               pmix_op_cbfunc_t cbfunc,
                                               void *cbdata);

// A request to control a session.
typedef pmix_status_t (*pmix_server_session_control_fn_t)(const pmix_proc_t *requestor,
                                                          uint32_t session_id,
                                                          const pmix_info_t *directives,
                                                          size_t ndirs,
                                                          pmix_info_cbfunc_t cbfunc,
                                                          void *cbdata);

// A request about a block of resources.
typedef pmix_status_t (*pmix_server_resource_block_fn_t)(const pmix_proc_t *requestor,
                                                         pmix_resource_block_directive_t directive,
                                                         const char *block,
                                                         const pmix_resource_unit_t *units,
                                                         size_t nunit,
                                                         const pmix_info_t *info,
                                                         size_t ninfo,
                                                         pmix_op_cbfunc_t cbfunc,
                                                         void *cbdata);

// The host's functions, which the server calls. A NULL slot means that the host lacks the feature.
typedef struct pmix_server_module_4_0_0_t {
    pmix_server_client_connected_fn_t client_connected;
    pmix_server_client_finalized_fn_t client_finalized;
    pmix_server_abort_fn_t abort;
    pmix_server_fencenb_fn_t fence_nb;
    pmix_server_dmodex_req_fn_t direct_modex;
    pmix_server_publish_fn_t publish;
    pmix_server_lookup_fn_t lookup;
    pmix_server_unpublish_fn_t unpublish;
    pmix_server_spawn_fn_t spawn;
    pmix_server_connect_fn_t connect;
    pmix_server_disconnect_fn_t disconnect;
    pmix_server_register_events_fn_t register_events;
    pmix_server_deregister_events_fn_t deregister_events;
    pmix_server_listener_fn_t listener;
    pmix_server_notify_event_fn_t notify_event;
    pmix_server_query_fn_t query;
    pmix_server_tool_connection_fn_t tool_connected;
    pmix_server_log_fn_t log;
    pmix_server_alloc_fn_t allocate;
    pmix_server_job_control_fn_t job_control;
    pmix_server_monitor_fn_t monitor;
    pmix_server_get_cred_fn_t get_credential;
    pmix_server_validate_cred_fn_t validate_credential;
    pmix_server_iof_fn_t iof_pull;
    pmix_server_stdin_fn_t push_stdin;
    pmix_server_grp_fn_t group;
    pmix_server_fabric_fn_t fabric;
    pmix_server_client_connected2_fn_t client_connected2;
    pmix_server_tool_connection2_fn_t tool_connected2;
    pmix_server_log2_fn_t log2;
    pmix_server_session_control_fn_t session_control;
    pmix_server_resource_block_fn_t resource_block;
} pmix_server_module_t;

// Delivers a local process's data for another node.
typedef void (*pmix_dmodex_response_fn_t)(pmix_status_t status, char *data, size_t size, void *cbdata);

// Delivers launch data, which stays valid until `cbfunc` is called.
typedef void (*pmix_setup_application_cbfunc_t)(pmix_status_t status,
                                                pmix_info_t *info,
                                                size_t ninfo,
                                                void *provided_cbdata,
                                                pmix_op_cbfunc_t cbfunc,
                                                void *cbdata);

// Adds to `*env` what `proc` needs to find this server, and what its job's set-up has asked for.
//
// The array and its strings come from `malloc`; `*env` may be NULL. This may be called in a forked child.
pmix_status_t PMIx_server_setup_fork(const pmix_proc_t *proc, char ***env);

// Makes this process a server, which asks its host for help through `module`; that may be NULL.
//
// Only the slots up to `client_connected2` are read, since releases differ after it.
pmix_status_t PMIx_server_init(pmix_server_module_t *module, pmix_info_t *info, size_t ninfo);

// `PMIx_server_init` for a module of `size` bytes, laid out as in this header.
pmix_status_t PMIx_server_init_sized(pmix_server_module_t *module,
                                     size_t size,
                                     pmix_info_t *info,
                                     size_t ninfo);

// Undoes one `PMIx_server_init`. After the last, no callback, handler or upcall runs any more.
pmix_status_t PMIx_server_finalize(void);

// Makes a `PMIX_NODE_MAP` of node names separated by commas. The caller frees the string.
pmix_status_t PMIx_generate_regex(const char *input, char **regex);

// Makes a `PMIX_PROC_MAP` of each node's ranks, with `;` between nodes. The caller frees the string.
pmix_status_t PMIx_generate_ppn(const char *input, char **ppn);

// Declares the attributes that the host supports for `function`, which is an upcall such as `allocate`
// or a call such as `PMIx_Spawn`. `attrs` is a NULL-terminated list of names such as `PMIX_TIMEOUT`.
pmix_status_t PMIx_Register_attributes(const char *function, char **attrs);

// Appends to `dbuf` a byte object for each job among `procs` that this server knows. It holds the job's
// name and then its description.
pmix_status_t PMIx_server_collect_job_info(pmix_proc_t *procs, size_t nprocs, pmix_data_buffer_t *dbuf);

// Describes a job, of which `nlocalprocs` ranks are on this node.
//
// Without `cbfunc` it blocks, and returns `PMIX_OPERATION_SUCCEEDED`.
pmix_status_t PMIx_server_register_nspace(const char *nspace,
                                          int nlocalprocs,
                                          pmix_info_t *info,
                                          size_t ninfo,
                                          pmix_op_cbfunc_t cbfunc,
                                          void *cbdata);

// Forgets a job, and undoes its local set-up. Without `cbfunc`, it blocks.
void PMIx_server_deregister_nspace(const char *nspace, pmix_op_cbfunc_t cbfunc, void *cbdata);

// Admits `proc`, if the kernel shows it to run as `uid`. Upcalls about it are given `server_object`.
//
// Without `cbfunc` it blocks, and returns `PMIX_OPERATION_SUCCEEDED`.
pmix_status_t PMIx_server_register_client(const pmix_proc_t *proc,
                                          uid_t uid,
                                          gid_t gid,
                                          void *server_object,
                                          pmix_op_cbfunc_t cbfunc,
                                          void *cbdata);

// Says that a rank has ended, and disconnects it if it has not. Without `cbfunc`, it blocks.
void PMIx_server_deregister_client(const pmix_proc_t *proc, pmix_op_cbfunc_t cbfunc, void *cbdata);

// Adds values that hold for every job. Without `cbfunc` it blocks, and returns `PMIX_OPERATION_SUCCEEDED`.
pmix_status_t PMIx_server_register_resources(pmix_info_t *info,
                                             size_t ninfo,
                                             pmix_op_cbfunc_t cbfunc,
                                             void *cbdata);

// Removes values that `PMIx_server_register_resources` added, by their keys.
pmix_status_t PMIx_server_deregister_resources(pmix_info_t *info,
                                               size_t ninfo,
                                               pmix_op_cbfunc_t cbfunc,
                                               void *cbdata);

// Gives what a local rank has committed for other nodes, once it has; with the wildcard rank, its job's
// description. The data lasts until the callback returns.
pmix_status_t PMIx_server_dmodex_request(const pmix_proc_t *proc,
                                         pmix_dmodex_response_fn_t cbfunc,
                                         void *cbdata);

// Names a set of processes, and sends `PMIX_PROCESS_SET_DEFINE` to this server's clients.
// Members given under a name that is in use are added to that set.
pmix_status_t PMIx_server_define_process_set(const pmix_proc_t *members,
                                             size_t nmembers,
                                             const char *pset_name);

// Forgets a set, and sends `PMIX_PROCESS_SET_DELETE` to this server's clients.
pmix_status_t PMIx_server_delete_process_set(const char *pset_name);

// Asks the providers for what a job needs before its launch: variables, a key, ports.
//
// The host carries the result to every node, for `PMIx_server_setup_local_support`, and then releases it
// through the function that `cbfunc` is given. A launcher that is a tool may call this too.
pmix_status_t PMIx_server_setup_application(const char *nspace,
                                            pmix_info_t *info,
                                            size_t ninfo,
                                            pmix_setup_application_cbfunc_t cbfunc,
                                            void *cbdata);

// Takes in the output of `PMIx_server_setup_application` on a node that is to run ranks of `nspace`.
//
// The data becomes job information. The operations that it implies run once, at the namespace's first
// `PMIx_server_setup_fork`; after that this call has no effect. `nspace` may be NULL. With no callback
// it blocks, and returns `PMIX_OPERATION_SUCCEEDED` for success.
pmix_status_t PMIx_server_setup_local_support(const char *nspace,
                                              pmix_info_t *info,
                                              size_t ninfo,
                                              pmix_op_cbfunc_t cbfunc,
                                              void *cbdata);

// Lists this node's fabric devices, for `PMIx_server_deliver_inventory` on another.
pmix_status_t PMIx_server_collect_inventory(pmix_info_t *directives,
                                            size_t ndirs,
                                            pmix_info_cbfunc_t cbfunc,
                                            void *cbdata);

// Stores the inventory of one or more nodes, in place of what was known of them.
//
// With no callback it blocks, and returns `PMIX_OPERATION_SUCCEEDED` for success.
pmix_status_t PMIx_server_deliver_inventory(pmix_info_t *info,
                                            size_t ninfo,
                                            pmix_info_t *directives,
                                            size_t ndirs,
                                            pmix_op_cbfunc_t cbfunc,
                                            void *cbdata);

// Makes the `PMIX_LOCALITY_STRING` of a rank on this node, which the caller frees. An unbound rank, whose
// bitmap is NULL or full, has none: `*locality` becomes NULL.
pmix_status_t PMIx_server_generate_locality_string(const pmix_cpuset_t *cpuset, char **locality);

// Makes the `PMIX_CPUSET` string of a rank, which the caller frees.
pmix_status_t PMIx_server_generate_cpuset_string(const pmix_cpuset_t *cpuset, char **cpuset_string);

// The same as `PMIx_Parse_cpuset_string`.
pmix_status_t PMIx_server_generate_cpuset(const char *cpuset_string, pmix_cpuset_t *cpuset);

#ifdef __cplusplus
}
#endif

// The module's length differs between PMIx releases, and PMIx_server_init is not told it, so the library
// reads only the first 28 slots. A call compiled with this header passes the length, and gets all of them.
// The reference is weak so that the program still starts on another PMIx library.
#pragma weak PMIx_server_init_sized
static inline pmix_status_t pmix_server_init_whole_(pmix_server_module_t *host, pmix_info_t *info, size_t ninfo) {
    return PMIx_server_init_sized ? PMIx_server_init_sized(host, sizeof *host, info, ninfo)
                                  : PMIx_server_init(host, info, ninfo);
}
#define PMIx_server_init(...) pmix_server_init_whole_(__VA_ARGS__)

#endif
