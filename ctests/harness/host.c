/* A minimal resource manager: it embeds the server library, registers jobs and starts clients. */
#include "harness.h"

pmix_proc_t me;
struct upcalls host;

static pmix_status_t on_notify(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
                               pmix_info_t info[], size_t ninfo, pmix_op_cbfunc_t done, void *data)
{
    if (code >= E1 && code <= E4) {
        if (source) host.event_source = *source;
        host.events++;
    }
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_register(pmix_status_t *codes, size_t ncodes, const pmix_info_t info[],
                                 size_t ninfo, pmix_op_cbfunc_t done, void *data)
{
    for (size_t i = 0; i < ncodes; i++) {
        if (codes[i] != PMIX_EVENT_NODE_DOWN) continue;
        bool defer = host.defer_registration;
        host.answer = done;
        host.answer_data = data;
        host.node_down_requested = true;
        if (defer) return PMIX_SUCCESS;
    }
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_deregister(pmix_status_t *codes, size_t ncodes, pmix_op_cbfunc_t done, void *data)
{
    return PMIX_OPERATION_SUCCEEDED;
}

const pmix_server_module_t recording_module = {
    .notify_event = on_notify, .register_events = on_register, .deregister_events = on_deregister};

void start_host_with(const pmix_server_module_t *module, infos_t info)
{
    /* Newer libraries read a longer module than these headers declare. */
    static struct { pmix_server_module_t module; void *newer_entries[64]; } padded;
    padded.module = *module;
    infos_t defaults = WITH(text(PMIX_SERVER_NSPACE, "host"), typed(PMIX_SERVER_RANK, PMIX_PROC_RANK),
                            text(PMIX_SERVER_TMPDIR, scratch), text(PMIX_SYSTEM_TMPDIR, scratch));
    for (size_t i = 0; i < defaults.n; i++)
        if (!find(info, defaults.at[i].key)) info = concat(info, WITH(defaults.at[i]));
    me = proc(find(info, PMIX_SERVER_NSPACE)->data.string, find(info, PMIX_SERVER_RANK)->data.rank);
    CHECK_STATUS(PMIx_server_init(&padded.module, info.at, info.n), PMIX_SUCCESS, "PMIx_server_init");
}

void start_host(void)
{
    start_host_with(this_case->module ? this_case->module : &recording_module,
                    this_case->info ? this_case->info() : PLAIN);
}

void stop_host(void)
{
    CHECK_STATUS(PMIx_server_finalize(), PMIX_SUCCESS, "PMIx_server_finalize");
}

infos_t job_map(unsigned size)
{
    char node[256] = "", *ranks = calloc(size + 1, sizeof "4294967295"), *node_map = NULL, *proc_map = NULL;
    gethostname(node, sizeof node - 1);
    char *end = stpcpy(ranks, "0");
    for (unsigned rank = 1; rank < size; rank++) end += sprintf(end, ",%u", rank);
    CHECK_STATUS(PMIx_generate_regex(node, &node_map), PMIX_SUCCESS, "PMIx_generate_regex");
    CHECK_STATUS(PMIx_generate_ppn(ranks, &proc_map), PMIX_SUCCESS, "PMIx_generate_ppn");
    infos_t map = WITH(number(PMIX_JOB_SIZE, size), number(PMIX_UNIV_SIZE, size),
                       number(PMIX_LOCAL_SIZE, size), text(PMIX_LOCAL_PEERS, ranks),
                       typed(PMIX_NODE_MAP, PMIX_STRING), typed(PMIX_PROC_MAP, PMIX_STRING));
    map.at[4].value.data.string = node_map;
    map.at[5].value.data.string = proc_map;
    return concat(map, PLAIN);
}

void add_nspace(const char *nspace, unsigned local_size, infos_t info)
{
    pmix_proc_t p = proc(nspace, 0);
    struct op *op = calloc(1, sizeof *op);
    doing = "PMIx_server_register_nspace";
    pmix_status_t rc = PMIx_server_register_nspace(p.nspace, local_size, info.at, info.n, op_done, op);
    CHECK_STATUS(outcome(rc, op, "PMIx_server_register_nspace"), PMIX_SUCCESS, "PMIx_server_register_nspace");
}

void add_client(const char *nspace, pmix_rank_t rank)
{
    pmix_proc_t p = proc(nspace, rank);
    struct op *op = calloc(1, sizeof *op);
    pmix_status_t rc = PMIx_server_register_client(&p, geteuid(), getegid(), NULL, op_done, op);
    CHECK_STATUS(outcome(rc, op, "PMIx_server_register_client"), PMIX_SUCCESS, "PMIx_server_register_client");
}

void add_job_with(const char *nspace, unsigned size, infos_t more)
{
    add_nspace(nspace, size, concat(job_map(size), concat(WITH(text(REGISTERED_KEY, nspace)), more)));
    for (unsigned rank = 0; rank < size; rank++) add_client(nspace, rank);
}

void add_job(const char *nspace, unsigned size)
{
    add_job_with(nspace, size, PLAIN);
}

void drop_job(const char *nspace)
{
    struct op *op = calloc(1, sizeof *op);
    pmix_proc_t p = proc(nspace, 0);
    doing = "PMIx_server_deregister_nspace";
    PMIx_server_deregister_nspace(p.nspace, op_done, op);
    CHECK_STATUS(await(op, "PMIx_server_deregister_nspace"), PMIX_SUCCESS, "PMIx_server_deregister_nspace");
}

void setup(const char *nspace, infos_t info)
{
    pmix_proc_t p = proc(nspace ? nspace : "", 0);
    CHECK_STATUS(PMIx_server_setup_local_support(nspace ? p.nspace : NULL, info.at, info.n, NULL, NULL),
                 PMIX_OPERATION_SUCCEEDED, "blocking PMIx_server_setup_local_support");
}

const pmix_value_t *job_value(const char *nspace, const char *key)
{
    pmix_proc_t job = proc(nspace, PMIX_RANK_WILDCARD);
    pmix_info_t immediate = yes(PMIX_IMMEDIATE);
    pmix_value_t *value = NULL;
    doing = "PMIx_Get";
    return PMIx_Get(&job, key, &immediate, 1, &value) == PMIX_SUCCESS ? value : NULL;
}

char **make_env(const char *const *entries)
{
    size_t n = 0;
    while (entries[n]) n++;
    char **env = calloc(n + 1, sizeof *env);
    for (size_t i = 0; i < n; i++) env[i] = strdup(entries[i]);
    return env;
}

char **fork_env(const char *nspace, pmix_rank_t rank, char **env)
{
    pmix_proc_t p = proc(nspace, rank);
    CHECK_STATUS(PMIx_server_setup_fork(&p, &env), PMIX_SUCCESS, "PMIx_server_setup_fork");
    check_env(env, "PMIX_NAMESPACE", nspace);
    return env;
}

const char *env_value(char **env, const char *name)
{
    const char *value = NULL;
    size_t length = strlen(name);
    for (; env && *env; env++) {
        if (strncmp(*env, name, length) != 0 || (*env)[length] != '=') continue;
        CHECK(!value, "%s appears twice in a client's environment", name);
        value = *env + length + 1;
    }
    return value;
}

void check_env(char **env, const char *name, const char *want)
{
    const char *got = env_value(env, name);
    CHECK(got && want ? strcmp(got, want) == 0 : got == want, "client environment: %s is %s, want %s",
          name, got ? got : "unset", want ? want : "unset");
}
