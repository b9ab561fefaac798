// Generated: do not edit or merge by hand. Run `make headers` instead.
//
// The calls of a tool: a debugger, a launcher or a monitor.

#ifndef PMIx_TOOL_API_H
#define PMIx_TOOL_API_H

#include "pmix_server.h"

#ifdef __cplusplus
extern "C" {
#endif

// Makes this process a tool, attaches it to a server as `info` directs, and gives its identity in `proc`.
//
// With `PMIX_LAUNCHER` it is a server too. Calls nest, and each needs its own `PMIx_tool_finalize`.
pmix_status_t PMIx_tool_init(pmix_proc_t *proc, pmix_info_t *info, size_t ninfo);

// Undoes one `PMIx_tool_init`. The last leaves every server, and ends the processes that this tool has
// started itself, unless they were started with `PMIX_NOHUP`.
pmix_status_t PMIx_tool_finalize(void);

// Gives a launcher the upcalls of a host. What the module lacks goes on to the launcher's own server.
//
// Only the slots up to `client_connected2` are read, since releases differ after it.
pmix_status_t PMIx_tool_set_server_module(pmix_server_module_t *module);

// Attaches to one more server, and gives this process's identity and the server's where they are wanted.
//
// The server becomes the primary one with `PMIX_PRIMARY_SERVER`, or if a tool has no other.
pmix_status_t PMIx_tool_attach_to_server(pmix_proc_t *myproc,
                                         pmix_proc_t *server,
                                         pmix_info_t *info,
                                         size_t ninfo);

// The older form of `PMIx_tool_attach_to_server`, whose server always becomes the primary one.
pmix_status_t PMIx_tool_connect_to_server(pmix_proc_t *proc, pmix_info_t *info, size_t ninfo);

// Leaves a server, or with NULL the primary one. No other server takes the primary one's place.
pmix_status_t PMIx_tool_disconnect(const pmix_proc_t *server);

// Whether this process has a primary server.
bool PMIx_tool_is_connected(void);

// Lists the servers: the primary one first, and then in the order of attaching. The caller frees the
// array. With none, this returns `PMIX_ERR_UNREACH`.
pmix_status_t PMIx_tool_get_servers(pmix_proc_t **servers, size_t *nservers);

// Makes `server` the primary server. It may be one that this process has attached to, a tool that it has
// started and that has connected back, or this process itself.
//
// With `PMIX_WAIT_FOR_CONNECTION` this waits for that connection, for at most `PMIX_TIMEOUT`.
pmix_status_t PMIx_tool_set_server(const pmix_proc_t *server, pmix_info_t *info, size_t ninfo);

#ifdef __cplusplus
}
#endif

#endif
