// Generated: do not edit or merge by hand. Run `make headers` instead.
//
// The calls of a tool: a debugger, a launcher or a monitor.

#ifndef PMIx_TOOL_API_H
#define PMIx_TOOL_API_H

#include "pmix_server.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
}
#endif

#endif
