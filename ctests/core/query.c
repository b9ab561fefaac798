/* PMIx_Query_info, attribute support, and resolving peers and nodes. */
#include "core.h"

static atomic_int host_queries;

/* Answers "host.*" with the key and the query's "tag", and "host.wrapped" in the Standard's layout. */
static pmix_status_t on_query(pmix_proc_t *caller, pmix_query_t *queries, size_t n, pmix_info_cbfunc_t done, void *data)
{
    infos_t found = PLAIN;
    host_queries++;
    for (pmix_query_t *query = queries; query < queries + n; query++) {
        const pmix_value_t *tag = find((infos_t){query->qualifiers, query->nqual}, "tag");
        for (char **key = query->keys; *key; key++) {
            pmix_info_t answer = text(*key, tag ? tag->data.string : caller->nspace);
            CHECK(strcmp(*key, PMIX_QUERY_STABLE_ABI_VERSION) != 0, "the host was asked for a key of the library");
            if (!strcmp(*key, "silent")) return PMIX_SUCCESS;
            if (!strcmp(*key, "forbidden")) return PMIX_ERR_NO_PERMISSIONS;
            if (!strcmp(*key, "host.wrapped")) answer = info_array(PMIX_QUERY_RESULTS, WITH(answer));
            else if (!strcmp(*key, PMIX_JOB_SIZE)) answer = number(*key, 99);
            else if (!strcmp(*key, PMIX_QUERY_SUPPORTED_KEYS)) answer = text(*key, "host.a,host.b");
            else if (!strcmp(*key, PMIX_QUERY_NAMESPACES)) answer = text(*key, "as the host says");
            else if (strncmp(*key, "host.", 5) != 0 || is_text(tag, "none")) continue;
            found = concat(found, WITH(answer));
        }
    }
    done(found.n ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, ARGS(found), data, NULL, NULL);
    return PMIX_SUCCESS;
}
static const pmix_server_module_t answering = {.query = on_query};

#define ABI PMIX_QUERY_STABLE_ABI_VERSION
#define HOST_AND_CLIENT(name, ...)                                          \
    DEFINE_(query_##name, SPEC_("query." #name "_in_host", query_##name, __VA_ARGS__); \
            SPEC_("query." #name, query_##name, .start = START_CLIENT, __VA_ARGS__))

BARE_CASE(query, abi_versions_need_no_init)
{
    infos_t results;
    OK(ask(ABI "," PMIX_QUERY_PROVISIONAL_ABI_VERSION, PLAIN, &results));
    CHECK(results.n == 2 && is_text(find(results, ABI), "5.0") && is_text(&results.at[1].value, "5.0"), "wrong versions");
    CHECK(strstr(PMIx_Get_version(), "Stable ABI: 5.0"), "PMIx_Get_version says otherwise");
    GIVES(ask(ABI "," PMIX_QUERY_NAMESPACES, PLAIN, &results), PMIX_ERR_INIT);
    CHECK(!results.at && !results.n, "a failed query left results");
}

HOST_AND_CLIENT(results_keep_the_order_of_the_keys, .module = &answering)
{
    infos_t results;
    OK(ask("host.a," ABI ",host.b", PLAIN, &results));
    CHECK(results.n == 3 && !strcmp(results.at[0].key, "host.a") && !strcmp(results.at[1].key, ABI) &&
              !strcmp(results.at[2].key, "host.b"), "wrong order");
    CHECK(is_text(&results.at[0].value, me.nspace), "the host was not told who asks");
}

HOST_AND_CLIENT(partial_success, .module = &answering)
{
    infos_t results;
    GIVES(ask("host.a,unknown", PLAIN, &results), PMIX_ERR_PARTIAL_SUCCESS);
    CHECK(results.n == 1 && find(results, "host.a"), "wrong results");
    GIVES(ask("unknown," ABI, PLAIN, &results), PMIX_ERR_PARTIAL_SUCCESS);
    CHECK(results.n == 1 && find(results, ABI), "wrong results");
    GIVES(ask("unknown", PLAIN, &results), PMIX_ERR_NOT_FOUND);
    CHECK(!results.at && !results.n, "a failed query left results");
    GIVES(ask("forbidden", PLAIN, &results), PMIX_ERR_NO_PERMISSIONS);
}

HOST_AND_CLIENT(host_without_the_upcall)
{
    infos_t results;
    GIVES(ask("host.a", PLAIN, &results), PMIX_ERR_NOT_SUPPORTED);
    GIVES(ask("host.a," ABI, PLAIN, &results), PMIX_ERR_PARTIAL_SUCCESS);
    CHECK(!strncmp(ask_text(PMIX_SERVER_URI, PLAIN), "host.0;tcp4://127.0.0.1:", 24), "wrong URI");
}

HOST_AND_CLIENT(bad_arguments)
{
    infos_t results;
    pmix_query_t keyless = {0}, fine = query_of(ABI, PLAIN);
    GIVES(PMIx_Query_info(NULL, 1, &results.at, &results.n), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Query_info(&fine, 0, &results.at, &results.n), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Query_info(&fine, 1, NULL, NULL), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Query_info(&keyless, 1, &results.at, &results.n), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Query_info_nb(&fine, 1, NULL, NULL), PMIX_ERR_BAD_PARAM);
    GIVES(ask(ABI, WITH(one_proc(PMIX_PROCID, me), text(PMIX_NSPACE, "job")), &results), PMIX_ERR_BAD_PARAM);
    GIVES(ask(ABI, WITH(number(PMIX_NSPACE, 1)), &results), PMIX_ERR_BAD_PARAM);
}

CASE(query, limits)
{
    enum { KEYS = 65536 };
    infos_t results;
    pmix_query_t query = {.keys = calloc(KEYS + 2, sizeof(char *))};
    put_text(PMIX_INTERNAL, "large", formatted("%0*d", 1 << 20, 0));
    for (int i = 0; i < 65; i++) query.keys[i] = "large";
    query.qualifiers = WITH(one_proc(PMIX_PROCID, me)).at;
    query.nqual = 1;
    GIVES(PMIx_Query_info(&query, 1, &results.at, &results.n), PMIX_ERR_OUT_OF_RESOURCE);
    query.keys[2] = NULL;
    OK(PMIx_Query_info(&query, 1, &results.at, &results.n));
    CHECK(results.n == 2, "a repeated key gave %zu results", results.n);
    for (int i = 0; i <= KEYS; i++) query.keys[i] = ABI;
    GIVES(PMIx_Query_info(&query, 1, &results.at, &results.n), PMIX_ERR_OUT_OF_RESOURCE);
}

IN_CLIENT_CASE(query, standard_layout, .module = &answering)
{
    pmix_query_t queries[] = {query_of("host.a", WITH(text("tag", "none"), yes(PMIX_QUERY_RESULTS))),
                              query_of("host.a," ABI, WITH(text("tag", "second"))), query_of("host.wrapped", PLAIN)};
    struct reply reply = {0};
    OK(PMIx_Query_info_nb(queries, 3, replied, &reply));
    GIVES(await(&reply.op, "the query"), PMIX_ERR_PARTIAL_SUCCESS);
    CHECK(reply.infos.n == 3, "%zu results for three queries", reply.infos.n);
    for (int i = 0; i < 3; i++) CHECK(!strcmp(reply.infos.at[i].key, PMIX_QUERY_RESULTS), "result %d is not wrapped", i);
    infos_t first = infos_in(&reply.infos.at[0].value), second = infos_in(&reply.infos.at[1].value),
            third = infos_in(&reply.infos.at[2].value);
    CHECK(first.n == 1 && !strcmp(first.at->key, PMIX_QUERY_QUALIFIERS), "the first query found something");
    CHECK(second.n == 3 && is_text(find(infos_in(&second.at->value), "tag"), "second") &&
              is_text(find(second, "host.a"), "second") && find(second, ABI), "wrong results of the second query");
    CHECK(third.n == 1 && is_text(find(third, "host.wrapped"), "job"), "wrong results of the third query");
}

BARE_CASE(query, standard_layout_by_setting)
{
    infos_t results;
    setenv("PMIX_MCA_pmix_query_layout", "standard", 1);
    start_host();
    OK(ask(ABI, PLAIN, &results));
    CHECK(find(infos_in(find(results, PMIX_QUERY_RESULTS)), ABI), "the result is not wrapped");
    OK(ask(ABI, WITH(no(PMIX_QUERY_RESULTS)), &results));
    CHECK(find(results, ABI), "the qualifier does not beat the setting");
}

IN_CLIENT_CASE(query, a_hosts_own_wrapping_is_passed_on, .module = &answering)
{
    infos_t results;
    OK(ask("host.wrapped", PLAIN, &results));
    CHECK(results.n == 1 && find(infos_in(find(results, PMIX_QUERY_RESULTS)), "host.wrapped"), "the layout changed");
}

ROLE(queries_held_data)
{
    infos_t results;
    OK(ask(PMIX_JOB_SIZE, PLAIN, &results));
    CHECK(is_number(find(results, PMIX_JOB_SIZE), 1), "wrong size of the own job");
    OK(ask(PMIX_JOB_SIZE, WITH(text(PMIX_NSPACE, "other"), yes(PMIX_JOB_INFO)), &results));
    CHECK(is_number(find(results, PMIX_JOB_SIZE), 3), "wrong size of the other job");
    OK(ask(PMIX_LOCAL_RANK, WITH(one_proc(PMIX_PROCID, proc("other", 2))), &results));
    CHECK(results.at->value.data.uint16 == 2, "wrong local rank by PMIX_PROCID");
    OK(ask(PMIX_LOCAL_RANK, WITH(text(PMIX_NSPACE, "other"), rank_info(PMIX_RANK, 1)), &results));
    CHECK(results.at->value.data.uint16 == 1, "wrong local rank by PMIX_NSPACE and PMIX_RANK");
    OK(ask(PMIX_JOB_SIZE "," PMIX_UNIV_SIZE, WITH(yes(PMIX_QUERY_REFRESH_CACHE)), &results));
    CHECK(is_number(find(results, PMIX_JOB_SIZE), 99), "a refresh did not reach the host");
    CHECK(is_number(find(results, PMIX_UNIV_SIZE), 1), "what the host lacks was not taken from the job");
}

TWO_WAY_CASE(query, held_data_and_refresh, .module = &answering)
{
    add_job("job", 1);
    add_job("other", 3);
    run_ranks("job", 1, "queries_held_data");
    CHECK(host_queries == 1, "the host was asked %d times, and only the refresh needs it", host_queries);
}

IN_CLIENT_CASE(query, timeout_in_any_query, .module = &answering)
{
    pmix_query_t queries[] = {query_of("unknown", PLAIN), query_of("silent", WITH(timeout(1)))};
    infos_t results;
    GIVES(PMIx_Query_info(queries, 2, &results.at, &results.n), PMIX_ERR_TIMEOUT);
}

IN_CLIENT_CASE(query, supported_keys_and_qualifiers, .module = &answering)
{
    const char *keys = ask_text(PMIX_QUERY_SUPPORTED_KEYS, PLAIN);
    CHECK(in_list(keys, ABI) && in_list(keys, PMIX_QUERY_NAMESPACES) && in_list(keys, "host.b"), "keys: %s", keys);
    CHECK(count_of(keys, ABI) == 1, "a key is listed twice: %s", keys);
    CHECK(in_list(ask_text(PMIX_QUERY_RESOLVE_PEERS, WITH(yes(PMIX_QUERY_SUPPORTED_QUALIFIERS))), PMIX_HOSTNAME) &&
              in_list(ask_text(PMIX_QUERY_SUPPORTED_QUALIFIERS "," PMIX_QUERY_RESOLVE_NODE, PLAIN), PMIX_NSPACE),
          "a qualifier is missing");
    CHECK(!strcmp(ask_text(PMIX_QUERY_NAMESPACES, PLAIN), "as the host says"), "the library overruled the host");
}

static pmix_status_t admit_tool(pmix_info_t *info, size_t n, pmix_tool_connection_cbfunc_t done, void *data)
{
    done(PMIX_SUCCESS, (pmix_proc_t[]){proc("tool", 0)}, data);
    return PMIX_SUCCESS;
}

static void start_host_for_tools(void)
{
    start_host_with(&(pmix_server_module_t){.tool_connected2 = admit_tool}, WITH(yes(PMIX_SERVER_TOOL_SUPPORT)));
}

BARE_ROLE(looks_for_servers)
{
    infos_t results;
    OK(PMIx_tool_init(&me, ARGS(WITH(yes(PMIX_TOOL_DO_NOT_CONNECT), text(PMIX_SERVER_TMPDIR, scratch), text(PMIX_SYSTEM_TMPDIR, scratch)))));
    OK(ask(PMIX_QUERY_AVAIL_SERVERS, PLAIN, &results));
    infos_t server = infos_in(find(results, PMIX_SERVER_INFO_ARRAY));
    CHECK(results.n == 1 && is_text(&server.at->value, "host") && find(server, PMIX_SERVER_PIDINFO)->data.pid == getppid(), "wrong servers");
    OK(ask(PMIX_QUERY_AVAIL_SERVERS, WITH(yes(PMIX_QUERY_RESULTS)), &results));
    CHECK(infos_in(find(infos_in(&results.at->value), PMIX_QUERY_AVAIL_SERVERS)).n == 1, "wrong servers in the Standard's layout");
    post("found", 0);
    await_post("ended", 0);
    GIVES(ask(PMIX_QUERY_AVAIL_SERVERS, PLAIN, &results), PMIX_ERR_NOT_FOUND);
}

BARE_CASE(query, available_servers)
{
    start_host_for_tools();
    pid_t tool = start_role("looks_for_servers");
    await_post("found", 0);
    stop_host();
    post("ended", 0);
    join(tool);
}

/* ---- Attribute support ---- */

static bool names_attribute(const pmix_value_t *value, const char *name, const char *key, pmix_data_type_t type)
{
    if (!value || value->type != PMIX_DATA_ARRAY || value->data.darray->type != PMIX_REGATTR) return false;
    const pmix_regattr_t *attributes = value->data.darray->array;
    for (size_t i = 0; i < value->data.darray->size; i++)
        if (!strcmp(attributes[i].name, name)) return !strcmp(attributes[i].string, key) && attributes[i].type == type;
    return false;
}
#define NAMES(value, attribute, type) names_attribute(value, #attribute, attribute, type)

ROLE(queries_attributes)
{
    infos_t results;
    OK(ask(PMIX_QUERY_ATTRIBUTE_SUPPORT ",PMIx_Get,PMIx_Allocation_request_nb",
           WITH(yes(PMIX_CLIENT_ATTRIBUTES), yes(PMIX_HOST_ATTRIBUTES), no(PMIX_TOOL_ATTRIBUTES)), &results));
    infos_t get = infos_in(find(results, "PMIx_Get")), allocate = infos_in(find(results, "PMIx_Allocation_request_nb"));
    CHECK(results.n == 2 && get.n == 2, "wrong number of functions or levels");
    CHECK(NAMES(find(get, PMIX_CLIENT_ATTRIBUTES), PMIX_OPTIONAL, PMIX_BOOL), "PMIx_Get lacks PMIX_OPTIONAL");
    CHECK(find(get, PMIX_HOST_ATTRIBUTES)->type == PMIX_UNDEF, "the host registered nothing for PMIx_Get");
    CHECK(NAMES(find(allocate, PMIX_HOST_ATTRIBUTES), PMIX_ALLOC_NUM_NODES, PMIX_UINT64), "an upcall's attribute is not its call's");

    const pmix_data_array_t *supported = find(get, PMIX_CLIENT_ATTRIBUTES)->data.darray;
    for (const pmix_regattr_t *it = supported->array; it < (pmix_regattr_t *) supported->array + supported->size; it++) {
        pmix_value_t *value = NULL;
        CHECK(try_get(me, PMIX_RANK, WITH(required(no(it->string))), &value) != PMIX_ERR_NOT_SUPPORTED,
              "%s is reported, and refused", it->name);
    }

    OK(ask(PMIX_QUERY_ATTRIBUTE_SUPPORT ",PMIx_server_init", PLAIN, &results));
    CHECK(NAMES(find(infos_in(&results.at->value), PMIX_SERVER_ATTRIBUTES), PMIX_SERVER_TMPDIR, PMIX_STRING), "no levels is not all");
    GIVES(ask(PMIX_QUERY_ATTRIBUTE_SUPPORT ",PMIx_Nothing", PLAIN, &results), PMIX_ERR_NOT_FOUND);
}

/* As pattrs asks. */
ROLE(queries_host_attributes)
{
    infos_t results;
    OK(ask(PMIX_QUERY_ATTRIBUTE_SUPPORT, WITH(text(PMIX_HOST_ATTRIBUTES, "PMIx_Spawn")), &results));
    infos_t functions = infos_in(find(results, PMIX_QUERY_ATTRIBUTE_SUPPORT));
    CHECK(functions.n == 1 && NAMES(find(functions, "PMIx_Spawn"), PMIX_WDIR, PMIX_STRING), "wrong attributes of PMIx_Spawn");
    OK(ask(PMIX_QUERY_ATTRIBUTE_SUPPORT, WITH(yes(PMIX_HOST_FUNCTIONS)), &results));
    CHECK(in_list(infos_in(&results.at->value).at->value.data.string, "PMIx_Spawn"), "PMIx_Spawn is not listed");
}

CASE(query, attribute_support)
{
    OK(PMIx_Register_attributes("allocate", (char *[]){"PMIX_ALLOC_NUM_NODES", NULL}));
    OK(PMIx_Register_attributes("PMIx_Spawn", (char *[]){"PMIX_WDIR", NULL}));
    GIVES(PMIx_Register_attributes("allocate", NULL), PMIX_ERR_REPEAT_ATTR_REGISTRATION);
    add_job("job", 1);
    if (!this_case->server) run_ranks("job", 1, "queries_attributes");
    run_ranks("job", 1, "queries_host_attributes");
}
VARIANT(query, attribute_support, of_a_stock_server, .server = STOCK_5_0)

BARE_CASE(query, by_pattrs, .needs = NEEDS_PEERS)
{
    capture_log();
    start_host_for_tools();
    OK(PMIx_Register_attributes("spawn", (char *[]){"PMIX_WDIR", NULL}));
    int status = system(formatted("env -u LD_LIBRARY_PATH pattrs --pid %d --host PMIx_Spawn >&2", getpid()));
    CHECK(status == 0 && strstr(captured_log(), "PMIX_WDIR"), "pattrs ended with %d: %s", status, captured_log());
}

/* ---- Resolving ---- */

static void check_peers(const char *node, const char *nspace, const char *want)
{
    pmix_proc_t *procs;
    size_t n;
    char *got = "";
    OK(PMIx_Resolve_peers(node, nspace, &procs, &n));
    for (size_t i = 0; i < n; i++) got = formatted("%s%s%s:%u", got, i ? " " : "", procs[i].nspace, procs[i].rank);
    CHECK(!strcmp(got, want) && !n == !procs, "the peers of %s on %s are '%s', want '%s'", nspace, node, got, want);
}

static void check_nodes(const char *nspace, const char *want)
{
    char *nodes;
    OK(PMIx_Resolve_nodes(nspace, &nodes));
    CHECK(nodes && !strcmp(nodes, want), "the nodes of %s are %s, want %s", nspace, nodes, want);
}

ROLE(resolves)
{
    check_peers("here", "a", "a:0 a:2");
    check_peers("there", "a", "a:1");
    check_peers(NULL, "b", "b:1");
    check_peers("far", "b", "b:0 b:2");
    check_nodes("a", "here,there");
    check_nodes("b", "far,here");
    if (this_case->server == STOCK_4_2) return;
    check_peers("far", "a", "");
    check_peers("here", NULL, "a:0 a:2 b:1");
    if (this_case->server) return;
    check_nodes(NULL, "here,there,far");
    if (this_case->clients) return;
    pmix_proc_t *procs;
    size_t n;
    char *nodes;
    GIVES(PMIx_Resolve_peers(NULL, "unknown", &procs, &n), PMIX_ERR_INVALID_NAMESPACE);
    GIVES(PMIx_Resolve_nodes("unknown", &nodes), PMIX_ERR_INVALID_NAMESPACE);
    GIVES(PMIx_Resolve_nodes("a", NULL), PMIX_ERR_BAD_PARAM);
    CHECK(!strcmp(ask_text(PMIX_QUERY_NAMESPACES, PLAIN), "a,b"), "wrong namespaces");
}

static infos_t named_here(void)
{
    return concat(WITH(text(PMIX_HOSTNAME, "here")), PLAIN);
}

static void add_mapped_job(const char *nspace, const char *nodes, const char *ranks, unsigned local)
{
    add_nspace(nspace, local, WITH(number(PMIX_JOB_SIZE, 3), text(PMIX_NODE_MAP, nodes), text(PMIX_PROC_MAP, ranks)));
}

TWO_WAY_CASE(resolve, peers_and_nodes, .info = named_here)
{
    add_mapped_job("a", "raw:here,there", "raw:0,2;1", 2);
    add_mapped_job("b", "raw:far,here", "raw:0,2;1", 1);
    add_client("a", 0);
    add_client("a", 2);
    add_client("b", 1);
    if (!this_case->server) role_resolves();
    run_ranks("a", 1, "resolves");
}
VARIANT(resolve, peers_and_nodes, for_stock_5_0, .info = named_here, .clients = STOCK_5_0)
VARIANT(resolve, peers_and_nodes, for_stock_6_1, .info = named_here, .clients = STOCK_6_1)
VARIANT(resolve, peers_and_nodes, on_stock_4_2, .info = named_here, .server = STOCK_4_2)
VARIANT(resolve, peers_and_nodes, on_stock_6_1, .info = named_here, .server = STOCK_6_1)

BARE_ROLE(pries_as_another_user)
{
    infos_t results;
    char *nodes;
    CHECK(setgid(65534) == 0 && setuid(65534) == 0, "cannot change user");
    OK(PMIx_Init(&me, NULL, 0));
    CHECK(!strcmp(ask_text(PMIX_QUERY_NAMESPACES, PLAIN), "own"), "another user's job is listed");
    CHECK(!*ask_text(PMIX_FERRO_QUERY_COLLECTIVES, PLAIN), "another user's fence is listed");
    infos_t theirs = WITH(text(PMIX_NSPACE, "theirs"));
    GIVES(ask(PMIX_JOB_SIZE "," PMIX_QUERY_RESOLVE_NODE "," PMIX_FERRO_QUERY_SETUP, theirs, &results), PMIX_ERR_NOT_SUPPORTED);
    GIVES(ask(PMIX_FERRO_QUERY_HANDLERS, WITH(one_proc(PMIX_PROCID, proc("host", 0))), &results), PMIX_ERR_NOT_SUPPORTED);
    GIVES(PMIx_Resolve_nodes("theirs", &nodes), PMIX_ERR_INVALID_NAMESPACE);
    check_peers(NULL, NULL, "own:0");
    OK(PMIx_Finalize(NULL, 0));
}

ROLE(fences_alone)
{
    PMIx_Fence(NULL, 0, NULL, 0);
}

CASE(query, shows_no_other_users_jobs, .needs = NEEDS_ROOT)
{
    pmix_proc_t own = proc("own", 0);
    add_job("theirs", 2);
    add_nspace("own", 1, job_map(1));
    GIVES(PMIx_server_register_client(&own, 65534, 65534, NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED);
    pid_t waiting = launch("theirs", 0, "fences_alone");
    CHECK(EVENTUALLY(*ask_text(PMIX_FERRO_QUERY_COLLECTIVES, PLAIN)), "the host does not see the fence");
    run_ranks("own", 1, "pries_as_another_user");
    join(launch("theirs", 1, "fences_alone"));
    join(waiting);
}

CASE(query, collect_job_info)
{
    pmix_proc_t procs[] = {proc("a", 0), proc("unknown", 0), proc("b", ALL), proc("a", 1)};
    pmix_data_buffer_t all = {0};
    pmix_byte_object_t job;
    int32_t one = 1;
    add_job("a", 2);
    add_job("b", 1);
    OK(PMIx_server_collect_job_info(procs, 4, &all));
    for (const char *want = "ab"; *want; want++) {
        pmix_data_buffer_t part = {0};
        char *name;
        OK(PMIx_Data_unpack(NULL, &all, &job, &one, PMIX_BYTE_OBJECT));
        CHECK(memmem(job.bytes, job.size, REGISTERED_KEY, sizeof REGISTERED_KEY), "the job's data is missing");
        OK(PMIx_Data_load(&part, &job));
        OK(PMIx_Data_unpack(NULL, &part, &name, &one, PMIX_STRING));
        CHECK(name[0] == *want && !name[1], "got job %s", name);
    }
    CHECK(PMIx_Data_unpack(NULL, &all, &job, &one, PMIX_BYTE_OBJECT) != PMIX_SUCCESS, "there is a third job");
    GIVES(PMIx_server_collect_job_info(procs, 4, NULL), PMIX_ERR_BAD_PARAM);
}
