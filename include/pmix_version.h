// The PMIx release whose interface these headers offer. This file is written by hand, not generated.

#ifndef PMIx_VERSION_H
#define PMIx_VERSION_H

#define PMIX_VERSION_MAJOR 5L
#define PMIX_VERSION_MINOR 0L
#define PMIX_VERSION_RELEASE 8L
#define PMIX_NUMERIC_VERSION 0x00050008

// Programs ask only whether one of these is defined. The last three are features of PMIx 6.1.
#define PMIX_CAP_BASE 1
#define PMIX_CAPABILITIES PMIX_CAP_BASE
#define PMIX_CAP_UPCALLS2 3      // the module has tool_connected2 and log2
#define PMIX_CAP_STOP_PRGTHRD 4  // PMIx_Progress_thread_stop
#define PMIX_CAP_GET_NUMBER_FN 5 // PMIx_Value_get_number

#endif
