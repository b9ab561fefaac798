/* Process sets, and values that qualifiers or a scope select. */
#include "groups.h"

static bool has_sets(size_t want)
{
    const pmix_value_t *count = query(PMIX_QUERY_NUM_PSETS, PLAIN);
    return count && count->type == PMIX_SIZE && count->data.size == want;
}

ROLE(watches_sets)
{
    add('D', CODES(PMIX_PROCESS_SET_DEFINE), PLAIN);
    add('X', CODES(PMIX_PROCESS_SET_DELETE), PLAIN);
    post("ready", me.rank);
    await_calls('D', 1);
    CHECK(is_text(find(probe('D')->last->info, PMIX_PSET_NAME), "ocean"), "the event does not name the set");
    check_procs(find(probe('D')->last->info, PMIX_PSET_MEMBERS), RANKS(0, 2), "the members in the event");
    bool ours = this_case->clients == OURS;
    if (ours) check_names(get(proc("job", 2), PMIX_PSET_NAMES, PLAIN), "ocean", "a member's sets");
    if (ours && this_case->server == OURS) {
        infos_t named = WITH(text(PMIX_PSET_NAME, "ocean"));
        CHECK(!get(proc("job", 1), PMIX_PSET_NAMES, PLAIN), "rank 1 is in a set");
        check_procs(get(me, PMIX_PSET_MEMBERS, named), RANKS(0, 2), "the members by get");
        check_procs(query(PMIX_QUERY_PSET_MEMBERSHIP, named), RANKS(0, 2), "the members by query");
        CHECK(has_sets(1) && is_text(query(PMIX_QUERY_PSET_NAMES, PLAIN), "ocean"), "the query for sets");
    }
    post("seen", me.rank);
    await_calls('X', 1);
    CHECK(is_text(find(probe('X')->last->info, PMIX_PSET_NAME), "ocean"), "the event does not name the deleted set");
    CHECK(this_case->server != OURS || !ours || !get(proc("job", 2), PMIX_PSET_NAMES, PLAIN), "the set outlasts its deletion");
}

CASE(set, defined_and_deleted)
{
    add_job("job", 3);
    pid_t rank = launch("job", 0, "watches_sets");
    await_post("ready", 0);
    CHECK_STATUS(PMIx_server_define_process_set(RANKS(0, 2).at, 2, "ocean"), PMIX_SUCCESS, "PMIx_server_define_process_set");
    await_post("seen", 0);
    CHECK_STATUS(PMIx_server_delete_process_set("ocean"), PMIX_SUCCESS, "PMIx_server_delete_process_set");
    join(rank);
}
VARIANT(set, defined_and_deleted, over_tcp, .tcp = true)
VARIANT(set, defined_and_deleted, clients_5_0, .clients = STOCK_5_0)
VARIANT(set, defined_and_deleted, server_5_0, .server = STOCK_5_0)

CASE(set, grows_and_ends_with_its_job)
{
    add('H', ANY_CODE, PLAIN);
    add_job("job", 2);
    CHECK_STATUS(PMIx_server_define_process_set(NULL, 0, "ice"), PMIX_ERR_BAD_PARAM, "a set with no members");
    CHECK_STATUS(PMIx_server_define_process_set(RANKS(0).at, 1, NULL), PMIX_ERR_BAD_PARAM, "a set with no name");
    CHECK_STATUS(PMIx_server_delete_process_set("ice"), PMIX_ERR_NOT_FOUND, "deleting an unknown set");
    CHECK_STATUS(PMIx_server_define_process_set(RANKS(0).at, 1, "ice"), PMIX_SUCCESS, "the first definition");
    CHECK_STATUS(PMIx_server_define_process_set(RANKS(1, 0).at, 2, "ice"), PMIX_SUCCESS, "the second definition");
    check_procs(query(PMIX_QUERY_PSET_MEMBERSHIP, WITH(text(PMIX_PSET_NAME, "ice"))), RANKS(0, 1), "the members");
    drop_job("job");
    CHECK(has_sets(0), "the set outlasts its job");
    CHECK(probe('H')->calls == 0, "the host's default handler heard of a set");
}

static pmix_info_t application(uint32_t number_in_job, pmix_rank_t first, uint32_t size, const char *set)
{
    return info_array(PMIX_APP_INFO_ARRAY, WITH(number(PMIX_APPNUM, number_in_job), rank_info(PMIX_APPLDR, first),
                                                number(PMIX_APP_SIZE, size), text(PMIX_PSET_NAME, set)));
}

ROLE(reads_registered_sets)
{
    check_names(get(me, PMIX_PSET_NAMES, WITH(yes(PMIX_OPTIONAL))), "ocean", "its own sets");
    check_names(get(proc("job", 2), PMIX_PSET_NAMES, PLAIN), "ice,output", "rank 2's sets");
    check_procs(get(me, PMIX_PSET_MEMBERS, PLAIN), RANKS(0, 1), "its application's set");
    CHECK(has_sets(3) && is_text(query(PMIX_QUERY_PSET_NAMES, PLAIN), "ice,ocean,output"), "the query for sets");
}

CASE(set, in_job_data)
{
    pmix_info_t names = typed(PMIX_PSET_NAMES, PMIX_DATA_ARRAY);
    names.value.data.darray = &(pmix_data_array_t){PMIX_STRING, 1, (char *[]){"output"}};
    add_job_with("job", 3, WITH(application(0, 0, 2, "ocean"), application(1, 2, 1, "ice"),
                                info_array(PMIX_PROC_INFO_ARRAY, WITH(rank_info(PMIX_RANK, 2), names))));
    join(launch("job", 0, "reads_registered_sets"));
}
VARIANT(set, in_job_data, over_tcp, .tcp = true)

static pmix_info_t port(uint32_t value, uint32_t plane)
{
    return info_array(PMIX_QUALIFIED_VALUE,
                      WITH(number("port", value), qualifier(number("plane", plane)), qualifier(text("net", "fast"))));
}

ROLE(qualifies)
{
    put(PMIX_GLOBAL, number("port", 7));
    put(PMIX_GLOBAL, port(99, 1));
    put(PMIX_GLOBAL, port(10 + me.rank, 1));
    put(PMIX_GLOBAL, port(20 + me.rank, 2));
    CHECK_STATUS(PMIx_Commit(), PMIX_SUCCESS, "PMIx_Commit");
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "PMIx_Fence");
    for (pmix_rank_t rank = 0; rank < 2; rank++) {
        pmix_proc_t owner = proc("job", rank);
        CHECK(is_number(get(owner, "port", WITH(qualifier(number("plane", 1)))), 10 + rank), "the port on plane 1");
        CHECK(is_number(get(owner, "port", WITH(qualifier(text("net", "fast")), qualifier(number("plane", 2)))), 20 + rank),
              "the port on plane 2");
        CHECK(is_number(get(owner, "port", PLAIN), 7), "the plain port");
        if (this_case->clients == OURS && this_case->server == OURS)
            CHECK(!get(owner, "port", WITH(qualifier(number("plane", 3)), yes(PMIX_IMMEDIATE))), "a port on plane 3");
    }
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "the last fence");
}

CASE(qualified, put)
{
    add_job("job", 2);
    run_ranks("job", 2, "qualifies");
}
VARIANT(qualified, put, over_tcp, .tcp = true)
VARIANT(qualified, put, clients_5_0, .clients = STOCK_5_0)
VARIANT(qualified, put, server_5_0, .server = STOCK_5_0)

NODES_CASE(qualified, put_on_another_node)
{
    add_placed_job("job", "01", PLAIN);
    run_local_ranks("job", "qualifies");
}

IN_CLIENT_CASE(qualified, stored)
{
    pmix_proc_t other = proc("elsewhere", 4);
    pmix_info_t first = port(1, 1), second = port(2, 2), garbled = number("plane", 2);
    CHECK_STATUS(PMIx_Store_internal(&other, first.key, &first.value), PMIX_SUCCESS, "PMIx_Store_internal");
    CHECK_STATUS(PMIx_Store_internal(&other, second.key, &second.value), PMIX_SUCCESS, "PMIx_Store_internal");
    CHECK(is_number(get(other, "port", WITH(qualifier(number("plane", 1)))), 1), "the port on plane 1");
    CHECK(is_number(get(other, "port", WITH(qualifier(number("plane", 2)))), 2), "the port on plane 2");
    /* Python leaves the flags uninitialised. */
    garbled.flags = 0x7f3a5c08;
    put(PMIX_GLOBAL, number("port", 7));
    CHECK(is_number(get(me, "port", WITH(garbled)), 7), "garbage flags made a qualifier");
}

static bool is_in_scope(const char *key, pmix_scope_t scope)
{
    pmix_info_t directive = typed(PMIX_DATA_SCOPE, PMIX_SCOPE);
    directive.value.data.scope = scope;
    return get(me, key, WITH(directive)) != NULL;
}

IN_CLIENT_CASE(qualified, by_scope)
{
    const pmix_scope_t scopes[] = {PMIX_LOCAL, PMIX_REMOTE, PMIX_GLOBAL, PMIX_INTERNAL};
    const char *found_in[] = {"y-y-", "-yy-", "yyy-", "--yy"};
    for (size_t i = 0; i < COUNT(scopes); i++) {
        const char *key = formatted("key%zu", i);
        put(scopes[i], number(key, 1));
        for (size_t j = 0; j < COUNT(scopes); j++)
            CHECK(is_in_scope(key, scopes[j]) == (found_in[i][j] == 'y'), "put in scope %d, sought in %d", scopes[i], scopes[j]);
    }
}
