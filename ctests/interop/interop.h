/* Cases that run on every pairing of this library with a release of OpenPMIx. */
#ifndef INTEROP_H
#define INTEROP_H

#include "cluster.h"

/* Defines NAME with ours on both sides, NAME.tcp, and NAME.client_V and NAME.server_V for each stock release V. */
void define_matrix(struct spec spec);
#define MATRIX_CASE(title, ...) \
    DEFINE_(matrix_##title, define_matrix((struct spec){.name = "matrix." #title, .body = matrix_##title, __VA_ARGS__}))

/* Defines NAME with ours on both nodes, and NAME.beside_V with release V as the server of node 1. */
void define_node_pairs(struct spec spec);
#define NODE_PAIR_CASE(title, ...) \
    DEFINE_(nodes_##title, define_node_pairs((struct spec){.name = "nodes." #title, .body = nodes_##title, __VA_ARGS__}))

void put(const char *key, pmix_value_t value);
const pmix_value_t *get(pmix_proc_t owner, const char *key);
void fence(bool collect);
/* For a case whose fence brings data from another node (nodes.c). */
infos_t choose_fence_blob(void);

/* One value of every data type, keyed by the type's name (values.c). */
infos_t every_type(void);
infos_t large_values(void);
void check_same(const char *key, const pmix_value_t *got, const pmix_value_t *want);

#endif
