/* Constructing, using, leaving and destructing a group. */
#include "groups.h"

#define MOCK .module = &cluster_module

static bool is_size(const pmix_value_t *value, size_t want)
{
    return value && value->type == PMIX_SIZE && value->data.size == want;
}

/* Ranks 3, 1 and 2 of four, each of which lists them in another order. */
ROLE(member)
{
    if (me.rank == 0) return;
    put(PMIX_GLOBAL, number("address", 100 + me.rank));
    infos_t results = construct(RANKS(me.rank, me.rank % 3 + 1, (me.rank + 1) % 3 + 1), PLAIN, PMIX_SUCCESS);
    CHECK(is_text(find(results, PMIX_GROUP_ID), TEAM), "the results do not name the group");
    CHECK(!find(results, PMIX_GROUP_CONTEXT_ID), "a context id that no one asked for");
    check_procs(find(results, PMIX_GROUP_MEMBERSHIP), RANKS(1, 2, 3), "the members");
    for (pmix_rank_t rank = 0; rank < 3; rank++)
        CHECK(is_number(get(proc(TEAM, rank), "address", this_case->tcp ? PLAIN : WITH(yes(PMIX_OPTIONAL))), 101 + rank),
              "group rank %u has the wrong address", rank);
    check_names(get(me, PMIX_GROUP_NAMES, PLAIN), TEAM, "its own groups");
    check_names(get(proc("job", me.rank % 3 + 1), PMIX_GROUP_NAMES, PLAIN), TEAM, "a member's groups");
    CHECK(!get(proc("job", 0), PMIX_GROUP_NAMES, PLAIN), "rank 0 is in a group");
    CHECK(is_size(query(PMIX_QUERY_NUM_GROUPS, PLAIN), 1), "the number of groups");
    check_names(query(PMIX_QUERY_GROUP_NAMES, PLAIN), TEAM, "the query for groups");
    check_procs(query(PMIX_QUERY_GROUP_MEMBERSHIP, WITH(text(PMIX_GROUP_ID, TEAM))), RANKS(1, 2, 3), "the query for members");
    construct(RANKS(1, 2, 3), PLAIN, PMIX_ERR_EXISTS);
    fence_team();
    destruct(PMIX_SUCCESS);
    destruct(PMIX_ERR_NOT_FOUND);
    CHECK(!get(me, PMIX_GROUP_NAMES, PLAIN), "the group outlasts its destruct");
}

CASE(group, without_a_host_upcall)
{
    add_job("job", 4);
    run_ranks("job", 4, "member");
    CHECK(is_size(query(PMIX_QUERY_NUM_GROUPS, PLAIN), 0), "the server still has a group");
}
VARIANT(group, without_a_host_upcall, over_tcp, .tcp = true)

NODES_CASE(group, on_two_nodes)
{
    add_placed_job("job", "0011", PLAIN);
    run_local_ranks("job", "member");
    CHECK(cluster_calls.groups == 2, "%d group upcalls, want 2", cluster_calls.groups);
    CHECK(cluster_calls.modexes == 0, "the members' data did not come with the group");
}
VARIANT(group, on_two_nodes, over_tcp, .start = START_NODES, .tcp = true)

/* As Open MPI does it: a context id, each rank's own id, and a destruct before anyone reads those. */
ROLE(communicator)
{
    pmix_info_t own = size_info(PMIX_GROUP_LOCAL_CID, 40 + me.rank);
    bool posts = this_case->parameter, old_server = this_case->server == STOCK_4_2;
    infos_t directives = WITH(yes(PMIX_GROUP_ASSIGN_CONTEXT_ID), info_array(PMIX_GROUP_INFO, WITH(own)));
    directives.n = 1 + posts;
    put(PMIX_GLOBAL, number("address", 100 + me.rank));
    CHECK_STATUS(PMIx_Commit(), PMIX_SUCCESS, "PMIx_Commit");
    infos_t results = construct(RANKS(0, 1, 2), directives, PMIX_SUCCESS);
    CHECK(is_size(find(results, PMIX_GROUP_CONTEXT_ID), context_id_of(TEAM)), "the wrong context id");
    if (this_case->clients != STOCK_4_2) check_procs(find(results, PMIX_GROUP_MEMBERSHIP), RANKS(0, 1, 2), "the members");
    if (!old_server) fence_team();
    destruct(PMIX_SUCCESS);
    for (pmix_rank_t rank = 0; rank < 3; rank++) {
        infos_t in_context = WITH(qualifier(size_info(PMIX_GROUP_CONTEXT_ID, context_id_of(TEAM))));
        CHECK(is_number(get(proc("job", rank), "address", PLAIN), 100 + rank), "rank %u has the wrong address", rank);
        CHECK(!posts || is_size(get(proc("job", rank), PMIX_GROUP_LOCAL_CID, in_context), 40 + rank),
              "rank %u sees the wrong local id for rank %u", me.rank, rank);
    }
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "the last fence");
}

CASE(group, context, MOCK, .parameter = true)
{
    add_placed_job("job", "000", PLAIN);
    run_local_ranks("job", "communicator");
}
VARIANT(group, context, over_tcp, MOCK, .parameter = true, .tcp = true)
VARIANT(group, context, clients_4_2, MOCK, .clients = STOCK_4_2)
VARIANT(group, context, clients_5_0, MOCK, .parameter = true, .clients = STOCK_5_0)
VARIANT(group, context, clients_6_1, MOCK, .parameter = true, .clients = STOCK_6_1)
VARIANT(group, context, server_4_2, MOCK, .server = STOCK_4_2)
VARIANT(group, context, server_5_0, MOCK, .parameter = true, .server = STOCK_5_0)
VARIANT(group, context, server_6_1, MOCK, .server = STOCK_6_1)

NODES_CASE(group, context_on_two_nodes, .parameter = true)
{
    add_placed_job("job", "010", PLAIN);
    run_local_ranks("job", "communicator");
}
VARIANT(group, context_on_two_nodes, clients_5_0, .start = START_NODES, .parameter = true, .clients = STOCK_5_0)
VARIANT(group, context_on_two_nodes, clients_6_1, .start = START_NODES, .parameter = true, .clients = STOCK_6_1)

ROLE(wildcard_or_list)
{
    struct formed formed = {0};
    struct op destructed = {0};
    procs_t members = me.rank ? RANKS(1, 0) : RANKS(PMIX_RANK_WILDCARD);
    start_construct(members, WITH(size_info(PMIX_GROUP_LOCAL_CID, me.rank)), &formed);
    CHECK_STATUS(await(&formed.op, "the construct"), PMIX_SUCCESS, "PMIx_Group_construct_nb's callback");
    check_procs(find(formed.results, PMIX_GROUP_MEMBERSHIP), me.rank ? RANKS(0, 1) : members, "the members");
    CHECK(is_size(get(proc(TEAM, !me.rank), PMIX_GROUP_LOCAL_CID, PLAIN), !me.rank), "the other's local id");
    CHECK_STATUS(PMIx_Group_destruct_nb(TEAM, NULL, 0, op_done, &destructed), PMIX_SUCCESS, "PMIx_Group_destruct_nb");
    CHECK_STATUS(await(&destructed, "the destruct"), PMIX_SUCCESS, "PMIx_Group_destruct_nb's callback");

    procs_t order = RANKS(1, 0);
    infos_t results = construct(members, WITH(proc_array(PMIX_GROUP_FINAL_MEMBERSHIP_ORDER, order.at, 2)), PMIX_SUCCESS);
    check_procs(find(results, PMIX_GROUP_MEMBERSHIP), order, "the members in the order given");
    destruct(PMIX_SUCCESS);
}

NODES_CASE(group, callers_may_write_the_members_differently)
{
    add_placed_job("job", "01", PLAIN);
    run_local_ranks("job", "wildcard_or_list");
}

ROLE(of_two_jobs)
{
    const char *other = strcmp(me.nspace, "left") == 0 ? "right" : "left";
    put(PMIX_GLOBAL, text("address", me.nspace));
    construct((procs_t){LIST_(pmix_proc_t, proc("left", 0), proc("right", 0))}, PLAIN, PMIX_SUCCESS);
    CHECK(is_text(get(proc(other, PMIX_RANK_WILDCARD), REGISTERED_KEY, WITH(yes(PMIX_OPTIONAL))), other), "no job info of %s", other);
    CHECK(is_text(get(proc(other, 0), "address", PLAIN), other), "no data of %s", other);
    destruct(PMIX_SUCCESS);
}

/* Each node knows only its own job, and forgets the other with it. */
NODES_CASE(group, brings_another_nodes_job)
{
    const char *own = this_node ? "right" : "left", *other = this_node ? "left" : "right";
    add_placed_job(own, this_node ? "1" : "0", PLAIN);
    run_local_ranks(own, "of_two_jobs");
    CHECK(cluster_calls.modexes == 0, "the other job did not come with the group");
    drop_job(own);
    CHECK(!job_value(other, REGISTERED_KEY), "the other node's job is still held");
}
VARIANT(group, brings_another_nodes_job, over_tcp, .start = START_NODES, .tcp = true)

ROLE(same_name_in_each_job)
{
    pmix_proc_t job = proc(me.nspace, PMIX_RANK_WILDCARD);
    construct((procs_t){&job, 1}, PLAIN, PMIX_SUCCESS);
    post(me.nspace, me.rank);
    await_post("one", 0);
    await_post("two", 0);
    fence_team();
    destruct(PMIX_SUCCESS);
}

CASE(group, two_jobs_may_use_one_name)
{
    add_job("one", 2);
    add_job("two", 2);
    pid_t first[] = {launch("one", 0, "same_name_in_each_job"), launch("one", 1, "same_name_in_each_job")};
    run_ranks("two", 2, "same_name_in_each_job");
    join(first[0]);
    join(first[1]);
}

ROLE(takes_a_later_jobs_name)
{
    CHECK_STATUS(PMIx_Group_construct("later", &me, 1, NULL, 0, NULL, NULL), PMIX_SUCCESS, "PMIx_Group_construct");
    post("constructed", 0);
    await_post("fenced", 0);
}

ROLE(fences)
{
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "PMIx_Fence");
}

CASE(group, name_means_nothing_to_others)
{
    add_job("job", 1);
    pid_t member = launch("job", 0, "takes_a_later_jobs_name");
    await_post("constructed", 0);
    add_job("later", 2);
    run_ranks("later", 2, "fences");
    post("fenced", 0);
    join(member);
    CHECK(EVENTUALLY(is_size(query(PMIX_QUERY_NUM_GROUPS, PLAIN), 0)), "the group outlasts its only member");
}

/* Rank 2 leaves by the blocking call, and rank 3 by the other. */
ROLE(leaves)
{
    struct op left = {0};
    add('L', CODES(PMIX_GROUP_LEFT), PLAIN);
    add('U', CODES(PMIX_GROUP_MEMBERSHIP_UPDATE), PLAIN);
    construct(RANKS(0, 1, 2, 3), PLAIN, PMIX_SUCCESS);
    fence_team();
    if (me.rank == 2) CHECK_STATUS(PMIx_Group_leave(TEAM, NULL, 0), PMIX_SUCCESS, "PMIx_Group_leave");
    if (me.rank == 3)
        CHECK_STATUS(outcome(PMIx_Group_leave_nb(TEAM, NULL, 0, op_done, &left), &left, "the leave"), PMIX_SUCCESS,
                     "PMIx_Group_leave_nb");
    if (me.rank >= 2) {
        CHECK_STATUS(PMIx_Group_leave(TEAM, NULL, 0), PMIX_ERR_NOT_FOUND, "a second PMIx_Group_leave");
        return await_post("destructed", 0);
    }
    await_calls('L', 2);
    await_calls('U', 2);
    const pmix_value_t *who = find(probe('L')->last->info, PMIX_EVENT_AFFECTED_PROC);
    CHECK(who && who->data.proc->rank >= 2, "the event does not say who has left");
    check_procs(find(probe('U')->last->info, PMIX_GROUP_MEMBERSHIP), RANKS(0, 1), "the members who remain");
    fence_team();
    destruct(PMIX_SUCCESS);
    post("destructed", me.rank);
}

CASE(group, leave, MOCK)
{
    add_placed_job("job", "0000", PLAIN);
    run_local_ranks("job", "leaves");
}
VARIANT(group, leave, over_tcp, MOCK, .tcp = true)
VARIANT(group, leave, server_5_0, MOCK, .server = STOCK_5_0)
VARIANT(group, leave, server_6_1, MOCK, .server = STOCK_6_1)

NODES_CASE(group, leave_empties_a_node)
{
    add_placed_job("job", "0011", PLAIN);
    run_local_ranks("job", "leaves");
}

ROLE(waits_in_vain)
{
    bool optional = this_case->parameter;
    if (me.rank == 2) {
        await_post("over", 0);
        if (optional) construct(RANKS(0, 1, 2), WITH(yes(PMIX_GROUP_OPTIONAL)), PMIX_ERR_TIMEOUT);
        return post("over", 2);
    }
    infos_t results = construct(RANKS(0, 1, 2), WITH(timeout(1), (optional ? yes : no)(PMIX_GROUP_OPTIONAL)),
                                optional ? PMIX_ERR_PARTIAL_SUCCESS : PMIX_ERR_TIMEOUT);
    post("over", me.rank);
    await_post("over", 2);
    if (optional) check_procs(find(results, PMIX_GROUP_MEMBERSHIP), RANKS(0, 1), "the members");
    destruct(optional ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND);
}

CASE(group, timeout)
{
    add_job("job", 3);
    run_ranks("job", 3, "waits_in_vain");
}
VARIANT(group, timeout, of_optional_members, .parameter = true)

NODES_CASE(group, timeout_of_optional_members_on_two_nodes, .parameter = true)
{
    add_placed_job("job", "011", PLAIN);
    run_local_ranks("job", "waits_in_vain");
}

IN_CLIENT_CASE(group, refusals)
{
    procs_t only_me = {&me, 1};
    pmix_proc_t stranger = proc("elsewhere", 0);
    CHECK_STATUS(PMIx_Group_construct(NULL, &me, 1, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM, "a group with no name");
    CHECK_STATUS(PMIx_Group_construct(me.nspace, &me, 1, NULL, 0, NULL, NULL), PMIX_ERR_EXISTS, "a job's name");
    CHECK_STATUS(PMIx_Group_invite(TEAM, NULL, 0, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM, "an invitation to no one");
    CHECK_STATUS(PMIx_Group_join(TEAM, &stranger, 7, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM, "neither yes nor no");
    construct((procs_t){&stranger, 1}, PLAIN, PMIX_ERR_BAD_PARAM);
    construct(only_me, WITH(text(PMIX_GROUP_OPTIONAL, "yes")), PMIX_ERR_BAD_PARAM);
    /* This host has no group upcall. */
    construct(only_me, WITH(yes(PMIX_GROUP_ASSIGN_CONTEXT_ID)), PMIX_ERR_NOT_SUPPORTED);
    construct(only_me, WITH(size_info(PMIX_GROUP_BOOTSTRAP, 2)), PMIX_ERR_NOT_SUPPORTED);
    construct((procs_t){LIST_(pmix_proc_t, me, stranger)}, WITH(yes(PMIX_GROUP_LOCAL_ONLY)), PMIX_ERR_NOT_SUPPORTED);
    construct(only_me, WITH(yes(PMIX_GROUP_LOCAL_ONLY)), PMIX_SUCCESS);
}

/* A host that gathers a bootstrap of two leaders and one added member, and hands each call the members. */
static pmix_status_t gather_three(pmix_group_operation_t operation, char name[], const pmix_proc_t procs[], size_t n,
                                  const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done, void *data)
{
    static struct { pmix_info_cbfunc_t done; void *data; } calls[3];
    static size_t count, leaders, adders;
    if (operation != PMIX_GROUP_CONSTRUCT) return PMIX_OPERATION_SUCCEEDED;
    leaders += n;
    adders += find((infos_t){(pmix_info_t *) info, ninfo}, PMIX_GROUP_ADD_MEMBERS) != NULL;
    calls[count].done = done;
    calls[count++].data = data;
    if (count < COUNT(calls)) return PMIX_SUCCESS;
    CHECK(leaders == 2 && adders == 1, "the host heard of %zu leaders, of which %zu add members", leaders, adders);
    pmix_info_t members = proc_array(PMIX_GROUP_MEMBERSHIP, RANKS(0, 1, 2).at, 3);
    for (size_t i = 0; i < count; i++) calls[i].done(PMIX_SUCCESS, &members, 1, calls[i].data, NULL, NULL);
    return PMIX_SUCCESS;
}

ROLE(bootstraps)
{
    infos_t directives = WITH(size_info(PMIX_GROUP_BOOTSTRAP, 2), PROCS(PMIX_GROUP_ADD_MEMBERS, proc("job", 2)));
    directives.n -= me.rank;
    infos_t results = construct((procs_t){me.rank < 2 ? &me : NULL, me.rank < 2}, directives, PMIX_SUCCESS);
    check_procs(find(results, PMIX_GROUP_MEMBERSHIP), RANKS(0, 1, 2), "the members");
    fence_team();
    destruct(PMIX_SUCCESS);
}

static const pmix_server_module_t bootstrap_module = {.group = gather_three};

CASE(group, bootstrap, .module = &bootstrap_module)
{
    add_job("job", 3);
    run_ranks("job", 3, "bootstraps");
}

/* As PRRTE 3 does: it adds the members, and waits for no other leader. */
static pmix_status_t add_members_only(pmix_group_operation_t operation, char name[], const pmix_proc_t procs[], size_t n,
                                      const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done, void *data)
{
    pmix_info_t members = proc_array(PMIX_GROUP_MEMBERSHIP, RANKS(0, 1, 2).at, 3);
    done(PMIX_SUCCESS, &members, 1, data, NULL, NULL);
    return PMIX_SUCCESS;
}

ROLE(leads_alone)
{
    pmix_info_t added = PROCS(PMIX_GROUP_ADD_MEMBERS, proc("job", PMIX_RANK_WILDCARD));
    construct((procs_t){&me, 1}, WITH(size_info(PMIX_GROUP_BOOTSTRAP, 2), added), PMIX_ERR_NOT_SUPPORTED);
}

static const pmix_server_module_t adding_module = {.group = add_members_only};

CASE(group, added_members_are_no_leaders_of_a_bootstrap, .module = &adding_module)
{
    add_job("job", 3);
    run_ranks("job", 1, "leads_alone");
}
