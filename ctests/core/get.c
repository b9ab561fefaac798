/* Describing jobs, putting data, and getting both. */
#include "core.h"

static infos_t named_n2(void)
{
    return concat(WITH(text(PMIX_HOSTNAME, "n2")), PLAIN);
}

/* ---- Descriptions ---- */

#define ON_NODE(name) WITH(yes(PMIX_NODE_INFO), text(PMIX_HOSTNAME, name))
#define IN_APP(index) WITH(yes(PMIX_APP_INFO), number(PMIX_APPNUM, index))

ROLE(reads_every_level)
{
    pmix_proc_t job = proc("job", ALL);
    check_number(job, PMIX_SESSION_ID, PLAIN, 7);
    check_number(job, PMIX_UNIV_SIZE, WITH(yes(PMIX_SESSION_INFO)), 64);
    check_number(job, PMIX_MAX_PROCS, WITH(yes(PMIX_SESSION_INFO)), 100);
    check_number(job, PMIX_MAX_PROCS, WITH(yes(PMIX_JOB_INFO)), 50);
    check_number(job, PMIX_MAX_PROCS, IN_APP(1), 30);
    check_number(job, PMIX_JOB_SIZE, PLAIN, 5);
    check_number(job, PMIX_JOB_NUM_APPS, PLAIN, 2);
    check_number(job, PMIX_NUM_NODES, PLAIN, 2);
    check_text(job, PMIX_NODE_LIST, PLAIN, "n1,n2");

    check_number(job, PMIX_APP_SIZE, IN_APP(0), 2);
    check_text(job, PMIX_WDIR, IN_APP(1), "/second");
    check_text(proc("job", 0), PMIX_WDIR, PLAIN, "/first");
    check_text(proc("job", 4), PMIX_WDIR, WITH(yes(PMIX_APP_INFO)), "/second");
    check_number(proc("job", 4), PMIX_APPNUM, PLAIN, 1);
    check_number(proc("job", 4), PMIX_APP_RANK, PLAIN, 2);
    check_miss(job, PMIX_APP_SIZE, IN_APP(2), PMIX_ERR_NOT_FOUND);
    if (!strcmp(me.nspace, "job")) check_text(job, PMIX_WDIR, PLAIN, "/second");

    check_text(job, PMIX_LOCAL_PEERS, PLAIN, "1,3");
    check_number(job, PMIX_LOCALLDR, PLAIN, 1);
    check_text(job, PMIX_LOCAL_PEERS, ON_NODE("n1"), "0,2,4");
    check_text(job, "rack", ON_NODE("first"), "left");
    check_text(job, "rack", WITH(yes(PMIX_NODE_INFO), number(PMIX_NODEID, 10)), "left");
    check_number(proc("job", 0), PMIX_LOCAL_SIZE, PLAIN, 3);
    check_miss(job, "rack", ON_NODE("n2"), PMIX_ERR_NOT_FOUND);
    check_miss(job, PMIX_LOCAL_SIZE, ON_NODE("n9"), PMIX_ERR_NOT_FOUND);

    check_text(proc("job", 2), PMIX_LOCALITY_STRING, PLAIN, "somewhere");
    check_miss(proc("job", 1), PMIX_LOCALITY_STRING, PLAIN, PMIX_ERR_NOT_FOUND);
    check_miss(proc("job", 5), PMIX_HOSTNAME, PLAIN, PMIX_ERR_NOT_FOUND);
    check_miss(proc("unknown", ALL), PMIX_JOB_SIZE, WITH(yes(PMIX_IMMEDIATE)), PMIX_ERR_NOT_FOUND);
}

TWO_WAY_CASE(get, every_level_of_two_applications, .info = named_n2)
{
    add_nspace("job", 2, WITH(
        text(PMIX_NODE_MAP, "n1,n2"), text(PMIX_PROC_MAP, "0,2,4;1,3"),
        info_array(PMIX_SESSION_INFO_ARRAY, WITH(number(PMIX_SESSION_ID, 7), number(PMIX_UNIV_SIZE, 64), number(PMIX_MAX_PROCS, 100))),
        info_array(PMIX_JOB_INFO_ARRAY, WITH(number(PMIX_MAX_PROCS, 50))),
        info_array(PMIX_APP_INFO_ARRAY, WITH(number(PMIX_APPNUM, 0), number(PMIX_APP_SIZE, 2), rank_info(PMIX_APPLDR, 0), text(PMIX_WDIR, "/first"))),
        info_array(PMIX_APP_INFO_ARRAY, WITH(number(PMIX_APPNUM, 1), number(PMIX_APP_SIZE, 3), rank_info(PMIX_APPLDR, 2),
                                        text(PMIX_WDIR, "/second"), number(PMIX_MAX_PROCS, 30))),
        info_array(PMIX_NODE_INFO_ARRAY, WITH(text(PMIX_HOSTNAME, "n1"), number(PMIX_NODEID, 10), text(PMIX_HOSTNAME_ALIASES, "one,first"), text("rack", "left"))),
        info_array(PMIX_PROC_INFO_ARRAY, WITH(rank_info(PMIX_RANK, 2), text(PMIX_LOCALITY_STRING, "somewhere")))));
    add_client("job", 1);
    add_client("job", 3);
    add_job("other", 1);
    role_reads_every_level();
    join(launch("job", 3, "reads_every_level"));
    join(launch("other", 0, "reads_every_level"));
}

ROLE(reads_no_session)
{
    check_number(proc("job", ALL), PMIX_SESSION_ID, PLAIN, UINT32_MAX);
}

TWO_WAY_CASE(get, a_job_without_a_session)
{
    add_job("job", 1);
    run_ranks("job", 1, "reads_no_session");
}

/* Node i has 1 + i % 3 ranks, dealt out in turn to the nodes that still have room. */
enum { SMALL = 4, LARGE = 3000 };
static char *rank_lists[LARGE];
static unsigned node_of[3 * LARGE], local_rank_of[3 * LARGE];

static unsigned deal_ranks(unsigned nodes)
{
    unsigned size = 0;
    for (unsigned turn = 0; turn < 3; turn++)
        for (unsigned node = 0; node < nodes; node++) {
            if (turn > node % 3) continue;
            rank_lists[node] = turn ? formatted("%s,%u", rank_lists[node], size) : formatted("%u", size);
            node_of[size] = node;
            local_rank_of[size++] = turn;
        }
    return size;
}

static pmix_info_t map_in_form(const char *key, char form, const char *list, const char *bracketed)
{
    char *generated, *blob;
    uint8_t *packed;
    size_t size;
    if (form == 'g') OK((strcmp(key, PMIX_NODE_MAP) ? PMIx_generate_ppn : PMIx_generate_regex)(list, &generated));
    const char *string = form == 'g' ? generated : form == 'l' ? list : form == '[' ? bracketed : formatted("raw:%s", list);
    pmix_info_t map = bytes(key, string, strlen(string) + (form == 'R'));
    if (form == 'z' && PMIx_Data_compress((uint8_t *) list, strlen(list), &packed, &size)) {
        int head = asprintf(&blob, "blob:%ccomponent=zlib:%csize=%zu:", 0, 0, size) + 1;
        map = bytes(key, memcpy((char *) realloc(blob, head + size) + head, packed, size) - head, head + size);
    }
    map.value.type = PMIX_REGEX;
    return strchr("rRz", form) ? map : text(key, string);
}

/* Generated, bare list, brackets, and as PMIX_REGEX: without its NUL, with it, and compressed. */
static const char forms[] = "gl[rRz";

ROLE(reads_the_maps)
{
    unsigned nodes = this_case->parameter, size = deal_ranks(nodes);
    for (const char *form = forms; *form; form++) {
        char nspace[] = {*form, 0};
        check_number(proc(nspace, ALL), PMIX_JOB_SIZE, PLAIN, size);
        check_number(proc(nspace, ALL), PMIX_NUM_NODES, PLAIN, nodes);
        check_text(proc(nspace, ALL), PMIX_LOCAL_PEERS, PLAIN, rank_lists[2]);
        for (unsigned rank = 0; rank < size; rank += 1 + size / 200) {
            check_text(proc(nspace, rank), PMIX_HOSTNAME, PLAIN, formatted("n%u", node_of[rank]));
            check_number(proc(nspace, rank), PMIX_NODEID, PLAIN, node_of[rank]);
            check_number(proc(nspace, rank), PMIX_LOCAL_RANK, PLAIN, local_rank_of[rank]);
            check_text(proc(nspace, rank), PMIX_LOCAL_PEERS, PLAIN, rank_lists[node_of[rank]]);
        }
    }
}

CASE(get, maps_in_every_form, .info = named_n2, .parameter = SMALL)
{
    unsigned nodes = this_case->parameter;
    char *names = calloc(nodes, 8), *ranks = calloc(nodes, 20), *name_end = names, *rank_end = ranks;
    deal_ranks(nodes);
    for (unsigned node = 0; node < nodes; node++) {
        name_end += sprintf(name_end, node ? ",n%u" : "n%u", node);
        rank_end += sprintf(rank_end, node ? ";%s" : "%s", rank_lists[node]);
    }
    for (const char *form = forms; *form; form++) {
        char nspace[] = {*form, 0};
        add_nspace(nspace, 3, WITH(map_in_form(PMIX_NODE_MAP, *form, names, formatted("pmix[n0,n[1:1-%u]]", nodes - 1)),
                                   map_in_form(PMIX_PROC_MAP, *form, ranks, formatted("pmix[%s]", ranks))));
        add_client(nspace, 2);
    }
    role_reads_the_maps();
    join(launch("g", 2, "reads_the_maps"));
}
VARIANT(get, maps_in_every_form, of_3000_nodes, .info = named_n2, .parameter = LARGE, .seconds = 20)
VARIANT(get, maps_in_every_form, of_3000_nodes_over_tcp, .info = named_n2, .parameter = LARGE, .tcp = true, .seconds = 60)

CASE(get, damaged_maps_are_refused)
{
    static const char *const maps[][2] = {{"a,b", "0;0"}, {"a", "0;1"}, {"a", "x"}, {"pmix[a[1:2-1]]", "0"}, {"pmix[a", "0"}};
    capture_log();
    for (size_t i = 0; i < COUNT(maps); i++) {
        infos_t info = WITH(text(PMIX_NODE_MAP, maps[i][0]), text(PMIX_PROC_MAP, maps[i][1]));
        GIVES(PMIx_server_register_nspace("job", 1, ARGS(info), NULL, NULL), PMIX_ERR_BAD_PARAM);
    }
    CHECK(!*ask_text(PMIX_QUERY_NAMESPACES, PLAIN), "a refused job was registered");
}

ROLE(sees_a_second_registration)
{
    pmix_proc_t job = proc("job", ALL);
    check_text(job, "changes", PLAIN, "old");
    post("read", 0);
    await_post("registered", 0);
    check_text(job, "added", PLAIN, "new");
    check_text(job, "changes", WITH(yes(PMIX_GET_REFRESH_CACHE)), "new");
    check_text(job, "changes", PLAIN, "new");
    check_text(job, "stays", PLAIN, "old");
    check_number(me, PMIX_LOCAL_RANK, PLAIN, 0);
}

TWO_WAY_CASE(get, after_a_second_registration)
{
    add_job_with("job", 1, WITH(text("changes", "old"), text("stays", "old")));
    pid_t rank = launch("job", 0, "sees_a_second_registration");
    await_post("read", 0);
    add_nspace("job", 1, WITH(text("changes", "new"), text("added", "new")));
    post("registered", 0);
    join(rank);
    PMIx_server_deregister_nspace("job", NULL, NULL);
    CHECK(!job_value("job", PMIX_JOB_SIZE), "the job is still there");
    add_job("job", 2);
    CHECK(!job_value("job", "stays") && is_number(job_value("job", PMIX_JOB_SIZE), 2), "the earlier job shows through");
}

ROLE(reads_resources)
{
    pmix_proc_t job = proc("job", ALL);
    check_text(job, "site", PLAIN, "for all");
    check_text(job, "switch", ON_NODE("n2"), "s2");
    check_text(job, "switch", ON_NODE("n1"), "s1");
    check_text(job, PMIX_LOCAL_PEERS, ON_NODE("n1"), "1");
    if (this_case->clients) return;
    check_text(job, "switch", WITH(yes(PMIX_NODE_INFO)), "s2");
    check_text(proc("job", 1), "switch", WITH(yes(PMIX_NODE_INFO)), "s1");
    check_text(job, "switch", WITH(yes(PMIX_NODE_INFO), number(PMIX_NODEID, 9)), "s9");
    check_number(job, PMIX_NUM_NODES, PLAIN, 2);
    if (strcmp(me.nspace, "job")) return;
    post("read", 0);
    await_post("registered", 0);
    check_text(job, "late", ON_NODE("n1"), "yes");
    check_miss(job, "late", ON_NODE("n2"), PMIX_ERR_NOT_FOUND);
    check_miss(job, "late", PLAIN, PMIX_ERR_NOT_FOUND);
}

static pmix_info_t node_with(const char *name, pmix_info_t info)
{
    return info_array(PMIX_NODE_INFO_ARRAY, WITH(text(PMIX_HOSTNAME, name), info));
}

TWO_WAY_CASE(get, registered_resources, .info = named_n2)
{
    struct op registered = {0}, removed = {0};
    infos_t resources = WITH(text("site", "for all"), node_with("n1", text("switch", "s1")), node_with("n2", text("switch", "s2")),
                             info_array(PMIX_NODE_INFO_ARRAY, WITH(number(PMIX_NODEID, 9), text("switch", "s9"))));
    OK(PMIx_server_register_resources(ARGS(resources), op_done, &registered));
    OK(await(&registered, "registering resources"));
    add_nspace("job", 1, WITH(text(PMIX_NODE_MAP, "n2,n1"), text(PMIX_PROC_MAP, "0;1")));
    add_client("job", 0);
    role_reads_resources();
    pid_t rank = launch("job", 0, "reads_resources");
    if (!this_case->clients) await_post("read", 0);
    GIVES(PMIx_server_register_resources(ARGS(WITH(node_with("n1", text("late", "yes")))), NULL, NULL), PMIX_OPERATION_SUCCEEDED);
    post("registered", 0);
    join(rank);

    infos_t gone = WITH(yes("site"), info_array(PMIX_NODE_INFO_ARRAY, WITH(text(PMIX_HOSTNAME, "n1"))));
    OK(PMIx_server_deregister_resources(ARGS(gone), op_done, &removed));
    OK(await(&removed, "deregistering resources"));
    check_miss(proc("job", ALL), "site", PLAIN, PMIX_ERR_NOT_FOUND);
    check_miss(proc("job", ALL), "switch", ON_NODE("n1"), PMIX_ERR_NOT_FOUND);
    check_text(proc("job", ALL), "switch", ON_NODE("n2"), "s2");
}
VARIANT(get, registered_resources, for_stock_5_0, .info = named_n2, .clients = STOCK_5_0)

/* ---- How a value is handed over ---- */

struct got { struct op op; pmix_value_t *value; };

static void got_value(pmix_status_t status, pmix_value_t *value, void *data)
{
    ((struct got *) data)->value = value;
    op_done(status, data);
}

IN_CLIENT_CASE(get, forms_of_the_result)
{
    pmix_value_t storage = {0}, *value = &storage, *again;
    put_text(PMIX_GLOBAL, "key", "value");
    OK(try_get(me, "key", WITH(yes(PMIX_GET_STATIC_VALUES)), &value));
    CHECK(value == &storage && is_text(&storage, "value"), "the caller's storage was not filled");
    value = NULL;
    GIVES(try_get(me, "key", WITH(yes(PMIX_GET_STATIC_VALUES)), &value), PMIX_ERR_BAD_PARAM);
    OK(try_get(me, "key", WITH(yes(PMIX_GET_POINTER_VALUES)), &value));
    OK(try_get(me, "key", WITH(yes(PMIX_GET_POINTER_VALUES)), &again));
    CHECK(value == again && is_text(value, "value"), "a pointer value is a fresh copy");

    struct got found = {0}, missed = {0};
    OK(PMIx_Get_nb(&me, "key", NULL, 0, got_value, &found));
    OK(PMIx_Get_nb(&me, "absent", NULL, 0, got_value, &missed));
    OK(await(&found.op, "PMIx_Get_nb"));
    GIVES(await(&missed.op, "PMIx_Get_nb"), PMIX_ERR_NOT_FOUND);
    CHECK(is_text(found.value, "value") && !missed.value, "wrong values");
}

IN_CLIENT_CASE(get, null_key_and_null_proc)
{
    pmix_value_t *value;
    put_text(PMIX_LOCAL, "key", "value");
    OK(try_get(me, NULL, PLAIN, &value));
    CHECK(is_text(find(infos_in(value), "key"), "value") && find(infos_in(value), PMIX_LOCAL_RANK), "the rank's keys are missing");
    OK(try_get(proc("job", ALL), NULL, PLAIN, &value));
    CHECK(is_number(find(infos_in(value), PMIX_JOB_SIZE), 1) && !find(infos_in(value), "key"), "wrong keys of the job");
    OK(PMIx_Get(NULL, PMIX_PROCID, NULL, 0, &value));
    CHECK(value->type == PMIX_PROC && same_proc(*value->data.proc, me), "wrong identity");
    OK(PMIx_Get(NULL, "key", NULL, 0, &value));
    CHECK(is_text(value, "value"), "wrong own value");
    GIVES(PMIx_Get(NULL, "absent", NULL, 0, &value), PMIX_ERR_NOT_FOUND);
    GIVES(PMIx_Get(NULL, NULL, NULL, 0, &value), PMIX_ERR_BAD_PARAM);
}

IN_CLIENT_CASE(get, bad_arguments)
{
    pmix_value_t value = {PMIX_BOOL, .data.flag = true};
    char *too_long = formatted("%0*d", PMIX_MAX_KEYLEN + 1, 0);
    GIVES(PMIx_Put(PMIX_GLOBAL, NULL, &value), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Put(PMIX_GLOBAL, too_long, &value), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Put(PMIX_GLOBAL, "key", NULL), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Put(77, "key", &value), PMIX_ERR_NOT_SUPPORTED);
    check_miss(me, "key", PLAIN, PMIX_ERR_NOT_FOUND);
    put_text(PMIX_GLOBAL, too_long + 1, "fits");
    check_text(me, too_long + 1, PLAIN, "fits");
    check_miss(me, too_long, PLAIN, PMIX_ERR_BAD_PARAM);
    check_miss(me, PMIX_RANK, (infos_t){NULL, 1}, PMIX_ERR_BAD_PARAM);
    check_miss(me, PMIX_RANK, WITH(text(PMIX_OPTIONAL, "maybe")), PMIX_ERR_BAD_PARAM);
    check_miss(me, PMIX_RANK, WITH(required(yes("unknown"))), PMIX_ERR_NOT_SUPPORTED);
    GIVES(PMIx_Get(&me, PMIX_RANK, NULL, 0, NULL), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Get_nb(&me, PMIX_RANK, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM);
}
