/* The mock's published data, kept on node 0. Keys travel as info entries, beside the directives. */
#include "cluster_internal.h"

static struct item { pmix_pdata_t data; bool first_read; } *items;
static size_t nitems;
static struct message *waiting_lookups;

static bool is_directive(const pmix_info_t *info)
{
    return strncmp(info->key, "pmix.", 5) == 0;
}

static infos_t infos_of(const struct message *request)
{
    infos_t info;
    info.at = unpack_array(request->data, &info.n, sizeof *info.at, PMIX_INFO);
    return info;
}

static struct item *item_named(const char *key)
{
    for (size_t i = 0; i < nitems; i++)
        if (strcmp(items[i].data.key, key) == 0) return &items[i];
    return NULL;
}

static void on_lookup(struct message *request)
{
    infos_t info = infos_of(request);
    pmix_pdata_t *found = calloc(info.n + 1, sizeof *found);
    size_t nfound = 0, nwanted = 0;
    for (size_t i = 0; i < info.n; i++) {
        if (is_directive(&info.at[i])) continue;
        struct item *item = item_named(info.at[i].key);
        if (item) found[nfound++] = item->data;
        nwanted++;
    }
    if (nfound < nwanted && find(info, PMIX_WAIT)) {
        request->next = waiting_lookups;
        waiting_lookups = request;
        return;
    }
    for (size_t i = 0; i < nfound; i++) {
        struct item *item = item_named(found[i].key);
        if (item && item->first_read) *item = items[--nitems];
    }
    answer(request, nfound ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, pack_array(found, nfound, PMIX_PDATA));
}

static void on_publish(struct message *request)
{
    infos_t info = infos_of(request);
    const pmix_value_t *persistence = find(info, PMIX_PERSISTENCE);
    for (size_t i = 0; i < info.n; i++)
        if (item_named(info.at[i].key)) return answer(request, PMIX_ERR_DUPLICATE_KEY, NO_DATA);
    items = reallocarray(items, nitems + info.n + 1, sizeof *items);
    for (size_t i = 0; i < info.n; i++) {
        if (is_directive(&info.at[i])) continue;
        items[nitems] = (struct item){{.proc = request->proc, .value = info.at[i].value},
                                      persistence && persistence->data.persist == PMIX_PERSIST_FIRST_READ};
        strcpy(items[nitems++].data.key, info.at[i].key);
    }
    answer(request, PMIX_SUCCESS, NO_DATA);

    struct message *next = waiting_lookups;
    for (waiting_lookups = NULL; next;) {
        struct message *lookup = next;
        next = lookup->next;
        on_lookup(lookup);
    }
}

static void on_unpublish(struct message *request)
{
    infos_t keys = infos_of(request);
    for (size_t i = nitems; i-- > 0;)
        if (same_proc(items[i].data.proc, request->proc) && (!keys.n || find(keys, items[i].data.key)))
            items[i] = items[--nitems];
    answer(request, PMIX_SUCCESS, NO_DATA);
}

static pmix_status_t ask_store(struct message request, char **keys, const pmix_info_t directives[], size_t n)
{
    infos_t info = {(pmix_info_t *) directives, n};
    for (; keys && *keys; keys++) info = concat(info, WITH(yes(*keys)));
    request.data = pack_array(info.at, info.n, PMIX_INFO);
    send_message(0, request);
    free(request.data.bytes);
    return PMIX_SUCCESS;
}

static void resume_lookup(struct message *m)
{
    size_t n;
    pmix_pdata_t *found = unpack_array(m->data, &n, sizeof *found, PMIX_PDATA);
    ((pmix_lookup_cbfunc_t) m->callback)(m->status, n ? found : NULL, n, m->callback_data);
}

pmix_status_t store_publish(const pmix_proc_t *who, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done, void *data)
{
    cluster_calls.publishes++;
    return ask_store((struct message){on_publish, WAITING(resume_op, done, data), .proc = *who}, NULL, info, n);
}

pmix_status_t store_lookup(const pmix_proc_t *who, char **keys, const pmix_info_t info[], size_t n,
                           pmix_lookup_cbfunc_t done, void *data)
{
    cluster_calls.lookups++;
    return ask_store((struct message){on_lookup, WAITING(resume_lookup, done, data), .proc = *who}, keys, info, n);
}

pmix_status_t store_unpublish(const pmix_proc_t *who, char **keys, const pmix_info_t info[], size_t n,
                              pmix_op_cbfunc_t done, void *data)
{
    cluster_calls.unpublishes++;
    return ask_store((struct message){on_unpublish, WAITING(resume_op, done, data), .proc = *who}, keys, NULL, 0);
}
