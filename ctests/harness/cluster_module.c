/* The mock's upcalls: collectives, direct modex and events. */
#include "cluster_internal.h"

struct cluster_calls cluster_calls;

static size_t hash(size_t seed, const char *text)
{
    while (*text) seed = (seed ^ (unsigned char) *text++) * 1099511628211u;
    return seed;
}

size_t context_id_of(const char *group)
{
    return 1000 + hash(1, group) % 1000000;
}

/* ---- Collectives: node 0 answers every participant with all the data, in node order ---- */

static void on_contribution(struct message *new)
{
    static struct message *waiting;
    if (new->nodes != 3) return answer(new, PMIX_SUCCESS, new->data);

    struct message **link = &waiting;
    while (*link && ((*link)->signature != new->signature || (*link)->from == new->from)) link = &(*link)->next;
    struct message *old = *link;
    *link = old ? old->next : new;
    if (!old) return;

    pmix_byte_object_t first = (old->from ? new : old)->data, second = (old->from ? old : new)->data;
    pmix_byte_object_t all = {malloc(first.size + second.size + 1), first.size + second.size};
    memcpy(mempcpy(all.bytes, first.bytes, first.size), second.bytes, second.size);
    answer(old, PMIX_SUCCESS, all);
    answer(new, PMIX_SUCCESS, all);
    free(all.bytes);
}

static pmix_status_t contribute(const char *kind, const pmix_proc_t procs[], size_t n, struct message message)
{
    message.handle = on_contribution;
    message.nodes = nodes_of(procs, n) | 1u << this_node;
    message.signature = hash(1, kind);
    for (size_t i = 0; i < n; i++) message.signature += hash(procs[i].rank, procs[i].nspace); /* in any order */
    send_message(0, message);
    return PMIX_SUCCESS;
}

static void resume_modex(struct message *m)
{
    ((pmix_modex_cbfunc_t) m->callback)(m->status, m->data.size ? m->data.bytes : NULL, m->data.size,
                                        m->callback_data, free, m->data.bytes);
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t n, const pmix_info_t info[], size_t ninfo,
                              char *blob, size_t size, pmix_modex_cbfunc_t done, void *data)
{
    cluster_calls.fences++;
    return contribute("fence", procs, n, (struct message){WAITING(resume_modex, done, data), .data = {blob, size}});
}

static pmix_status_t on_connect(const pmix_proc_t procs[], size_t n, const pmix_info_t info[], size_t ninfo,
                                pmix_op_cbfunc_t done, void *data)
{
    cluster_calls.connects++;
    return contribute("connect", procs, n, (struct message){WAITING(resume_op, done, data)});
}

static pmix_status_t on_disconnect(const pmix_proc_t procs[], size_t n, const pmix_info_t info[], size_t ninfo,
                                   pmix_op_cbfunc_t done, void *data)
{
    cluster_calls.disconnects++;
    return contribute("disconnect", procs, n, (struct message){WAITING(resume_op, done, data)});
}

struct group_call {
    void *data;
    infos_t results;
};

static void released(void *unused) {}

static void resume_group(struct message *m)
{
    struct group_call *call = m->callback_data;
    infos_t results = call->results;
    if (m->data.size) results = concat(results, WITH(bytes(PMIX_GROUP_ENDPT_DATA, m->data.bytes, m->data.size)));
    ((pmix_info_cbfunc_t) m->callback)(m->status, results.at, results.n, call->data, released, NULL);
}

static pmix_status_t on_group(pmix_group_operation_t operation, char name[], const pmix_proc_t procs[], size_t n,
                              const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done, void *data)
{
    cluster_calls.groups++;
    infos_t directives = {(pmix_info_t *) info, ninfo};
    /* As PRRTE does. OpenPMIx 5.0 makes this upcall twice, and crashes, if the answer comes later. */
    if (operation == PMIX_GROUP_DESTRUCT && find(directives, PMIX_GROUP_LOCAL_ONLY)) return PMIX_OPERATION_SUCCEEDED;
    const pmix_value_t *endpoints = find(directives, PMIX_GROUP_ENDPT_DATA);
    const pmix_value_t *wants_id = find(directives, PMIX_GROUP_ASSIGN_CONTEXT_ID);
    struct group_call *call = calloc(1, sizeof *call);
    call->data = data;
    if (operation == PMIX_GROUP_CONSTRUCT) call->results = concat(WITH(proc_array(PMIX_GROUP_MEMBERSHIP, procs, n)), PLAIN);
    if (wants_id && (wants_id->type != PMIX_BOOL || wants_id->data.flag)) {
        pmix_info_t id = typed(PMIX_GROUP_CONTEXT_ID, PMIX_SIZE);
        id.value.data.size = context_id_of(name);
        call->results = concat(call->results, WITH(id));
    }
    return contribute(formatted("group %d %s", operation, name), procs, n,
                      (struct message){WAITING(resume_group, done, call), .data = endpoints ? endpoints->data.bo : NO_DATA});
}

/* ---- Direct modex ---- */

static void modex_served(pmix_status_t status, char *blob, size_t size, void *request)
{
    answer(request, status, (pmix_byte_object_t){blob, size});
}

static void on_modex_request(struct message *request)
{
    pmix_status_t rc = PMIx_server_dmodex_request(&request->proc, modex_served, request);
    if (rc != PMIX_SUCCESS) answer(request, rc, NO_DATA);
}

static pmix_status_t on_modex(const pmix_proc_t *owner, const pmix_info_t info[], size_t ninfo,
                              pmix_modex_cbfunc_t done, void *data)
{
    cluster_calls.modexes++;
    if (node_count == 1) return PMIX_ERR_NOT_FOUND;
    send_message(!this_node, (struct message){on_modex_request, WAITING(resume_modex, done, data), .proc = *owner});
    return PMIX_SUCCESS;
}

/* ---- Events ---- */

#define RELAYED "mock.relayed" /* keeps an event from travelling back */

static void delivered(pmix_status_t status, void *unused) {}

static void on_relayed_event(struct message *m)
{
    infos_t info;
    info.at = unpack_array(m->data, &info.n, sizeof *info.at, PMIX_INFO);
    /* Stock marks what it has passed to its host, and drops an event that has the mark. */
    for (size_t i = info.n; i-- > 0;)
        if (strcmp(info.at[i].key, "pmix.srvr.internal.notify") == 0) info.at[i] = info.at[--info.n];
    info = concat(info, WITH(yes(RELAYED)));
    PMIx_Notify_event(m->status, &m->proc, m->range, info.at, info.n, delivered, NULL);
}

static pmix_status_t on_event(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
                              pmix_info_t info[], size_t ninfo, pmix_op_cbfunc_t done, void *data)
{
    if (find((infos_t){info, ninfo}, RELAYED)) return PMIX_OPERATION_SUCCEEDED;
    cluster_calls.events++;
    if (node_count == 2 && range != PMIX_RANGE_LOCAL && range != PMIX_RANGE_PROC_LOCAL && range != PMIX_RANGE_RM)
        send_message(!this_node, (struct message){on_relayed_event, .status = code, .proc = source ? *source : me,
                                                  .range = range, .data = pack_array(info, ninfo, PMIX_INFO)});
    return PMIX_OPERATION_SUCCEEDED;
}

const pmix_server_module_t cluster_module = {
    .fence_nb = on_fence, .direct_modex = on_modex, .connect = on_connect, .disconnect = on_disconnect,
    .group = on_group, .notify_event = on_event,
    .publish = store_publish, .lookup = store_lookup, .unpublish = store_unpublish};
