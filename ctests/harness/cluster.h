/* A mock resource manager for one node or two. Its servers are joined by a socket pair. */
#ifndef CLUSTER_H
#define CLUSTER_H

#include "harness.h"

/* The body runs in two servers, on the hosts "node0" and "node1". Both have cluster_module, unless the case
 * gives a module of its own, and both stay up until the other's body has ended too. */
#define NODES_CASE(group, name, ...) CASE(group, name, .start = START_NODES, __VA_ARGS__)

/* Fence, direct modex, connect, disconnect, group, notify, publish, lookup and unpublish. It also serves a plain
 * CASE, as `.module = &cluster_module`. Lookups honour PMIX_WAIT; published data is visible to everyone. */
extern const pmix_server_module_t cluster_module;
extern unsigned this_node; /* 0 or 1, in a server */

/* Upcalls that this node's server has made. */
extern struct cluster_calls {
    atomic_int fences, modexes, connects, disconnects, groups, events, publishes, lookups, unpublishes;
} cluster_calls;

/* Registers a job and its local clients; call it on both nodes. `placement` has a digit per rank, naming its
 * node: "0011" is by block, "0101" cyclic, and "11" leaves node 0 without ranks. */
void add_placed_job(const char *nspace, const char *placement, infos_t more);
void run_local_ranks(const char *nspace, const char *role); /* launches this node's ranks, and joins them */
void node_barrier(void);
size_t context_id_of(const char *group); /* what the mock assigns when asked for one */

#endif
