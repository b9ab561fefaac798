/* The messages between the mock's servers. Node 0 coordinates; each node handles its messages on one thread. */
#ifndef CLUSTER_INTERNAL_H
#define CLUSTER_INTERNAL_H

#include "cluster.h"

struct message {
    void (*handle)(struct message *); /* runs on the receiving node */
    unsigned from;
    /* The upcall that waits on node `from`: the answer goes to `resume`, with the library's callback. */
    void (*resume)(struct message *);
    void (*callback)(void);
    void *callback_data;
    pmix_status_t status;
    pmix_proc_t proc;
    pmix_data_range_t range;
    unsigned nodes;        /* a collective's participants, a bit each */
    size_t signature;      /* tells collectives apart */
    pmix_byte_object_t data;
    struct message *next;
};

extern unsigned node_count;
void send_message(unsigned node, struct message message); /* copies its data */
void answer(const struct message *request, pmix_status_t status, pmix_byte_object_t data);
void resume_op(struct message *answer);
unsigned nodes_of(const pmix_proc_t *procs, size_t n);

#define NO_DATA ((pmix_byte_object_t){NULL, 0})
#define WAITING(function, done, data) .resume = function, .callback = (void (*)(void)) done, .callback_data = data
pmix_byte_object_t pack_array(const void *items, size_t n, pmix_data_type_t type);
void *unpack_array(pmix_byte_object_t data, size_t *n, size_t item_size, pmix_data_type_t type);

pmix_status_t store_publish(const pmix_proc_t *who, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done, void *data);
pmix_status_t store_lookup(const pmix_proc_t *who, char **keys, const pmix_info_t info[], size_t n,
                           pmix_lookup_cbfunc_t done, void *data);
pmix_status_t store_unpublish(const pmix_proc_t *who, char **keys, const pmix_info_t info[], size_t n,
                              pmix_op_cbfunc_t done, void *data);

#endif
