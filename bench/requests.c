/* width.* and scale.fence_*: requests that reach the host, which answers at once. The ranks' side is in
 * requests_rank.c and python_rank.py. */
#include "launcher.h"

#include <sys/wait.h>

static void release_nothing(void *unused) {}

/* ---- publish and lookup: a store of one entry ---- */

static pmix_pdata_t published;

static pmix_status_t on_publish(const pmix_proc_t *who, const pmix_info_t info[], size_t ninfo,
                                pmix_op_cbfunc_t done, void *data)
{
    while (strncmp(info->key, "pmix.", 5) == 0)
        info++;
    free(published.value.data.string);
    published.proc = *who;
    strcpy(published.key, info->key);
    published.value = (pmix_value_t){PMIX_STRING, .data.string = strdup(info->value.data.string)};
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_lookup(const pmix_proc_t *who, char **keys, const pmix_info_t info[],
                               size_t ninfo, pmix_lookup_cbfunc_t done, void *data)
{
    CHECK(strcmp(keys[0], published.key) == 0, "a lookup named %s", keys[0]);
    done(PMIX_SUCCESS, &published, 1, data);
    return PMIX_SUCCESS;
}

/* ---- groups, connect, queries and output ---- */

static pmix_status_t on_group(pmix_group_operation_t operation, char name[], const pmix_proc_t procs[],
                              size_t nprocs, const pmix_info_t info[], size_t ninfo,
                              pmix_info_cbfunc_t done, void *data)
{
    static pmix_proc_t members[MAX_LOCAL_RANKS];
    static pmix_data_array_t membership = {PMIX_PROC, 0, members};
    static pmix_info_t results[] = {{PMIX_GROUP_CONTEXT_ID, .value = {PMIX_SIZE}},
                                    {PMIX_GROUP_MEMBERSHIP, .value = {PMIX_DATA_ARRAY, .data.darray = &membership}}};
    bool constructing = operation == PMIX_GROUP_CONSTRUCT;
    for (; membership.size < (size_t) shared->ranks; membership.size++)
        members[membership.size] = proc_id(nspace, membership.size);
    if (constructing)
        results[0].value.data.size = atol(strrchr(name, '.') + 1);
    done(PMIX_SUCCESS, constructing ? results : NULL, constructing ? 2 : 0, data, release_nothing, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t on_connect(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                size_t ninfo, pmix_op_cbfunc_t done, void *data)
{
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_query(pmix_proc_t *who, pmix_query_t *queries, size_t nqueries,
                              pmix_info_cbfunc_t done, void *data)
{
    static pmix_info_t answer = {PMIX_QUERY_QUEUE_STATUS, .value = {PMIX_STRING}};
    static long asked;
    answer.value.data.string = remote_value(++asked, shared->value_bytes);
    done(PMIX_SUCCESS, &answer, 1, data, release_nothing, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t on_pull(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                             size_t ninfo, pmix_iof_channel_t channels, pmix_op_cbfunc_t done, void *data)
{
    return PMIX_OPERATION_SUCCEEDED; /* OpenPMIx loses the request if it is answered by callback */
}

/* ---- what other nodes would send, in the forms that OpenPMIx writes ---- */

char *remote_value(long rank, long bytes)
{
    static char *text;
    text = text ?: malloc(bytes + 32);
    long padding = bytes > 20 ? bytes - 20 : 0; /* printf pads so slowly that it would hide the library */
    memset(text, '0', padding);
    sprintf(text + padding, "%0*ld", (int) (bytes - padding), rank);
    return text;
}

static void pack(pmix_data_buffer_t *buffer, void *item, pmix_data_type_t type)
{
    OK(PMIx_Data_pack(NULL, buffer, item, 1, type));
}

/* Packs a buffer into another, and frees it. */
static void pack_inner(pmix_data_buffer_t *outer, pmix_data_buffer_t *inner)
{
    pack(outer, &(pmix_byte_object_t){inner->base_ptr, inner->bytes_used}, PMIX_BYTE_OBJECT);
    free(inner->base_ptr);
}

/* A key-value pair has no public type. Packed, it is a string and then a value without its count. */
static void pack_remote_data(pmix_data_buffer_t *buffer, long rank)
{
    pack(buffer, &(char *){REMOTE_KEY}, PMIX_STRING);
    size_t count_at = buffer->bytes_used;
    pack(buffer, &(pmix_value_t){PMIX_STRING, .data.string = remote_value(rank, shared->value_bytes)}, PMIX_VALUE);
    memmove(buffer->base_ptr + count_at, buffer->base_ptr + count_at + 1, --buffer->bytes_used - count_at);
    buffer->pack_ptr--;
}

static pmix_status_t on_modex(const pmix_proc_t *owner, const pmix_info_t info[], size_t ninfo,
                              pmix_modex_cbfunc_t done, void *data)
{
    pmix_data_buffer_t blob = {0};
    pack_remote_data(&blob, owner->rank);
    done(PMIX_SUCCESS, blob.base_ptr, blob.bytes_used, data, free, blob.base_ptr);
    return PMIX_SUCCESS;
}

static pmix_data_buffer_t others;

static void pack_other_nodes(void)
{
    bool new_form = strncmp(PMIx_Get_version(), "OpenPMIx 6", 10) == 0;
    for (pmix_proc_t id = proc_id(nspace, shared->local_ranks); id.rank < shared->ranks;) {
        pmix_data_buffer_t node = {0}, wrapper = {0};
        pack(&node, &(uint8_t){1}, PMIX_BYTE); /* data was collected */
        for (long i = 0; i < shared->local_ranks; i++, id.rank++) {
            pmix_data_buffer_t rank = {0};
            pack(&rank, new_form ? (void *) &id : &id.rank, new_form ? PMIX_PROC : PMIX_PROC_RANK);
            pack_remote_data(&rank, id.rank);
            pack_inner(&node, &rank);
        }
        if (new_form) {
            pack(&wrapper, &(bool){false}, PMIX_BOOL); /* not compressed */
            pack_inner(&wrapper, &node);
        }
        pack_inner(&others, new_form ? &wrapper : &node);
    }
}

/* The local ranks put nothing, so the other nodes' data is the whole result. */
static pmix_status_t on_large_fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                    size_t ninfo, char *bytes, size_t size, pmix_modex_cbfunc_t done, void *data)
{
    done(PMIX_SUCCESS, others.base_ptr, others.bytes_used, data, free, others.base_ptr);
    return PMIX_SUCCESS;
}

/* ---- workloads ---- */

static void add_upcalls(void)
{
    host_module->publish = on_publish;
    host_module->lookup = on_lookup;
    host_module->group = on_group;
    host_module->connect = host_module->disconnect = on_connect;
    host_module->query = on_query;
    host_module->iof_pull = on_pull;
    host_module->direct_modex = on_modex;
}

static void time_role(char *role)
{
    add_upcalls();
    meter m = time_ranks(role, param_or("nodes", 1));
    report_mean("", &m);
}

static void publish(void) { time_role("publish"); }
static void group(void) { time_role("group"); }
static void connect_all(void) { time_role("connect"); }
static void query(void) { time_role("query"); }
static void direct_modex(void) { time_role("modex"); }

static void output(void)
{
    static latch sent;
    meter m = {0};
    long batch = param("batch");
    add_upcalls();
    gather("output", 2);
    run_timed_part();
    latch_init(&sent);
    pmix_proc_t source = proc_id(nspace, shared->ranks - 1);
    pmix_byte_object_t line = {remote_value(0, shared->value_bytes), shared->value_bytes};
    line.bytes[line.size - 1] = '\n';
    int64_t cpu = everyones_cpu();
    for (int64_t end = box_end(); m.ops == 0 || now() < end;) {
        latch_arm(&sent, batch);
        latch_arm(&shared->delivered, batch);
        meter_start(&m);
        for (long i = 0; i < batch; i++)
            OK(PMIx_server_IOF_deliver(&source, PMIX_FWD_STDOUT_CHANNEL, &line, NULL, 0, latch_op_callback, &sent));
        meter_stop_at(&m, batch, latch_wait(&shared->delivered));
        latch_wait(&sent);
    }
    m.cpu = everyones_cpu() - cpu;
    dismiss();
    report_mean("", &m);
}

static long everyones_pss(void)
{
    long total = pss_kib(getpid());
    for (long i = 0; i < running; i++)
        total += pss_kib(pids[i]);
    return total;
}

static void large_fence(void)
{
    host_module->fence_nb = on_large_fence;
    gather("large_fence", param("nodes"));
    long before = everyones_pss();
    pack_other_nodes();
    int64_t cpu = everyones_cpu();
    run_timed_part();
    meter m = shared->timed;
    m.cpu = everyones_cpu() - cpu;
    long growth = everyones_pss() - before;
    dismiss();
    report_mean("", &m);
    report_amount(":memory", "KiB", growth);
}

/* The rank reports its own results. */
static void python(void)
{
    char *script, box[32];
    int status;
    CHECK(asprintf(&script, "%s/python_rank.py", getenv("YARD_HOME")) > 0, "out of memory");
    snprintf(box, sizeof box, "%ld", param("ms"));
    add_upcalls();
    start(1, 1, 0);
    open_job();
    spawn_program(0, "/usr/bin/python3", (char *[]){"/usr/bin/python3", "-Wignore", script, box, NULL});
    CHECK(wait(&status) > 0 && status == 0, "the Python rank failed");
}

#define BOTH_FORMS(name, run, sizes) {name, run, SHARE sizes}, {name "_nb", run, SHARE sizes " callbacks=1"}

const workload request_workloads[] = {
    BOTH_FORMS("width.publish", publish, "clients=1 value_bytes=64"),
    {"width.publish_256k", publish, SHARE "clients=1 value_bytes=262144"},
    BOTH_FORMS("width.group", group, "clients=4"),
    {"width.group_32", group, SHARE "clients=32"},
    BOTH_FORMS("width.connect", connect_all, "clients=4 nodes=2"),
    {"width.connect_32", connect_all, SHARE "clients=32 nodes=2"},
    BOTH_FORMS("width.query", query, "clients=1 value_bytes=64"),
    {"width.query_256k", query, SHARE "clients=1 value_bytes=262144"},
    BOTH_FORMS("width.modex", direct_modex, "clients=4 nodes=500 value_bytes=64 rank_info=0"),
    {"width.modex_256k", direct_modex, SHARE "clients=4 nodes=100 value_bytes=262144 rank_info=0"},
    {"width.output", output, SHARE "clients=1 value_bytes=80 batch=500"},
    {"width.output_16k", output, SHARE "clients=1 value_bytes=16384 batch=50"},
    {"width.python", python, SHARE},
    {"scale.fence_10k", large_fence, SHARE "clients=16 nodes=625 value_bytes=64 rank_info=0"},
    {"scale.fence_100k", large_fence, SHARE "clients=16 nodes=6250 value_bytes=64 rank_info=0"},
    {0},
};
