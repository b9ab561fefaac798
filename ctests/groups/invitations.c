/* Groups that form by invitation, in a job of three. */
#include "groups.h"

#define MOCK .module = &cluster_module
enum { ACCEPTS, DECLINES, IS_SILENT, DIES, DECLINES_AND_LEADER_ABORTS, IS_SILENT_BUT_OPTIONAL };

static pmix_proc_t await_invitation(void)
{
    add('I', CODES(PMIX_GROUP_INVITED), PLAIN);
    await_calls('I', 1);
    CHECK(is_text(find(probe('I')->last->info, PMIX_GROUP_ID), TEAM), "the invitation does not name the group");
    return probe('I')->last->source;
}

static struct formed joined;

static void join_from_handler(struct call *call)
{
    CHECK_STATUS(PMIx_Group_join_nb(TEAM, &call->source, PMIX_GROUP_ACCEPT, NULL, 0, on_formed, &joined), PMIX_SUCCESS,
                 "PMIx_Group_join_nb");
}

/* Rank 0 invites, rank 1 accepts in its handler, and the case says what rank 2 does. */
ROLE(invitation)
{
    long how = this_case->parameter;
    const pmix_status_t for_leader[] = {PMIX_SUCCESS, PMIX_ERR_PARTIAL_SUCCESS, PMIX_ERR_TIMEOUT, PMIX_ERR_LOST_CONNECTION,
                                        PMIX_GROUP_CONSTRUCT_ABORT, PMIX_ERR_PARTIAL_SUCCESS};
    bool forms = how == ACCEPTS || for_leader[how] == PMIX_ERR_PARTIAL_SUCCESS;
    bool is_silent = how == IS_SILENT || how == IS_SILENT_BUT_OPTIONAL;
    infos_t results = PLAIN;
    put(PMIX_GLOBAL, number("address", 100 + me.rank));
    add('C', CODES(PMIX_GROUP_CONSTRUCT_COMPLETE), PLAIN);
    if (me.rank == 0) {
        /* A handler that ends the chain does not keep the answers from the library. */
        probe('A')->reply = PMIX_EVENT_ACTION_COMPLETE;
        add('A', CODES(PMIX_GROUP_INVITE_ACCEPTED), WITH(yes(PMIX_EVENT_HDLR_FIRST)));
        probe('D')->reply = how == DECLINES_AND_LEADER_ABORTS ? PMIX_GROUP_CONSTRUCT_ABORT : PMIX_SUCCESS;
        add('D', CODES(PMIX_GROUP_INVITE_DECLINED, PMIX_GROUP_INVITE_FAILED), PLAIN);
        infos_t terms = WITH(yes(PMIX_GROUP_ASSIGN_CONTEXT_ID), timeout(is_silent ? 1 : 0),
                             (how == IS_SILENT_BUT_OPTIONAL ? yes : no)(PMIX_GROUP_OPTIONAL));
        await_post("ready", 1);
        CHECK_STATUS(PMIx_Group_invite(TEAM, RANKS(PMIX_RANK_WILDCARD).at, 1, terms.at, terms.n, &results.at, &results.n),
                     for_leader[how], "PMIx_Group_invite");
        CHECK(probe('D')->calls == (how != ACCEPTS && !is_silent), "%d refusals", probe('D')->calls);
        post("over", 0);
        if (is_silent) await_post("over", 2);
    } else if (me.rank == 1) {
        probe('I')->hook = join_from_handler;
        add('I', CODES(PMIX_GROUP_INVITED), PLAIN);
        post("ready", 1);
        await_calls('I', 1);
        reach_server();
        post("accepted", 1);
        CHECK_STATUS(await(&joined.op, "the join"), forms ? PMIX_SUCCESS : PMIX_GROUP_CONSTRUCT_ABORT, "the join");
        results = joined.results;
    } else {
        pmix_proc_t leader = await_invitation();
        await_post("accepted", 1);
        if (how == DIES) die();
        if (is_silent) await_post("over", 0);
        pmix_group_opt_t answer = how == ACCEPTS || is_silent ? PMIX_GROUP_ACCEPT : PMIX_GROUP_DECLINE;
        CHECK_STATUS(PMIx_Group_join(TEAM, &leader, answer, NULL, 0, &results.at, &results.n),
                     is_silent ? PMIX_GROUP_CONSTRUCT_ABORT : PMIX_SUCCESS, "PMIx_Group_join");
        post("over", 2);
        if (how != ACCEPTS) return;
    }
    if (!forms) return destruct(PMIX_ERR_NOT_FOUND);
    procs_t members = how == ACCEPTS ? RANKS(0, 1, 2) : RANKS(0, 1);
    check_procs(find(results, PMIX_GROUP_MEMBERSHIP), members, "the members");
    const pmix_value_t *context = find(results, PMIX_GROUP_CONTEXT_ID);
    CHECK(context && context->data.size == context_id_of(TEAM), "the wrong context id");
    for (pmix_rank_t rank = 0; rank < members.n; rank++)
        CHECK(is_number(get(proc(TEAM, rank), "address", PLAIN), 100 + rank), "group rank %u has the wrong address", rank);
    await_calls('C', 1);
    check_procs(find(probe('C')->last->info, PMIX_GROUP_MEMBERSHIP), members, "the members in the event");
    fence_team();
    destruct(PMIX_SUCCESS);
}

static void run(const char *placement)
{
    if (this_case->parameter == DIES) return run_with_victim(placement, "invitation", 2);
    add_placed_job("job", placement, PLAIN);
    run_local_ranks("job", "invitation");
}

#define INVITATION_CASES(name, how)                                         \
    CASE(invite, name, MOCK, .parameter = how) { run("000"); }              \
    VARIANT(invite, name, over_tcp, MOCK, .parameter = how, .tcp = true)    \
    NODES_CASE(invite, name##_on_two_nodes, .parameter = how) { run("011"); }

INVITATION_CASES(accepted, ACCEPTS)
INVITATION_CASES(declined, DECLINES)
INVITATION_CASES(unanswered, IS_SILENT)
INVITATION_CASES(unanswered_but_optional, IS_SILENT_BUT_OPTIONAL)
INVITATION_CASES(invitee_dies, DIES)
INVITATION_CASES(aborted, DECLINES_AND_LEADER_ABORTS)
VARIANT(invite, accepted, server_5_0, MOCK, .server = STOCK_5_0)
VARIANT(invite, accepted, server_6_1, MOCK, .server = STOCK_6_1)

/* Rank 3 invites the others and dies when ranks 1 and 2 have accepted. Rank 1 may offer to take over. */
ROLE(inviter_dies)
{
    bool takes_over = this_case->parameter;
    struct formed formed = {0};
    if (me.rank == 3) {
        add('A', CODES(PMIX_GROUP_INVITE_ACCEPTED), PLAIN);
        CHECK_STATUS(PMIx_Group_invite_nb(TEAM, RANKS(0, 1, 2).at, 3, NULL, 0, on_formed, &formed), PMIX_SUCCESS,
                     "PMIx_Group_invite_nb");
        await_calls('A', 2);
        die();
    }
    if (takes_over && me.rank) {
        if (me.rank == 1) probe('F')->results = concat(WITH(yes(PMIX_GROUP_LEADER)), PLAIN);
        add('F', CODES(PMIX_GROUP_LEADER_FAILED), PLAIN);
        add('S', CODES(PMIX_GROUP_LEADER_SELECTED), PLAIN);
    }
    pmix_proc_t leader = await_invitation();
    if (me.rank == 0) await_post("over", 1);
    bool forms = takes_over && me.rank;
    CHECK_STATUS(PMIx_Group_join(TEAM, &leader, PMIX_GROUP_ACCEPT, NULL, 0, &formed.results.at, &formed.results.n),
                 forms ? PMIX_SUCCESS : PMIX_GROUP_LEADER_FAILED, "PMIx_Group_join");
    post("over", me.rank);
    if (!forms) return;
    check_procs(find(formed.results, PMIX_GROUP_MEMBERSHIP), RANKS(1, 2), "the members");
    await_calls('S', 1);
    CHECK(probe('S')->last->source.rank == 1, "the wrong new leader");
    destruct(PMIX_SUCCESS);
}

CASE(invite, leader_dies, MOCK)
{
    run_with_victim("0000", "inviter_dies", 3);
}
VARIANT(invite, leader_dies, and_is_replaced, MOCK, .parameter = true)

NODES_CASE(invite, leader_dies_on_another_node, .parameter = true)
{
    run_with_victim("0011", "inviter_dies", 3);
}

ROLE(joins_in_vain)
{
    pmix_info_t limit = timeout(1);
    CHECK_STATUS(PMIx_Group_join(TEAM, RANKS(1).at, PMIX_GROUP_ACCEPT, &limit, 1, NULL, NULL), PMIX_ERR_TIMEOUT,
                 "PMIx_Group_join");
}

CASE(invite, join_times_out)
{
    add_job("job", 2);
    join(launch("job", 0, "joins_in_vain"));
}

/* Rank 0 invites rank 1. The parameter is the rank on a stock library, which gives no results. */
ROLE(with_stock)
{
    infos_t results = PLAIN;
    if (me.rank == 0) {
        await_post("ready", 1);
        CHECK_STATUS(PMIx_Group_invite(TEAM, RANKS(0, 1).at, 2, NULL, 0, &results.at, &results.n), PMIX_SUCCESS,
                     "PMIx_Group_invite");
    } else {
        post("ready", 1);
        pmix_proc_t leader = await_invitation();
        CHECK_STATUS(PMIx_Group_join(TEAM, &leader, PMIX_GROUP_ACCEPT, NULL, 0, &results.at, &results.n), PMIX_SUCCESS,
                     "PMIx_Group_join");
    }
    if (me.rank != this_case->parameter) check_procs(find(results, PMIX_GROUP_MEMBERSHIP), RANKS(0, 1), "the members");
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "the last fence");
}

CASE(invite, from_stock, .needs = NEEDS_PEERS)
{
    add_job("job", 2);
    pid_t stock = launch_with("job", this_case->parameter, "with_stock", (struct launch){.library = STOCK_5_0});
    join(launch("job", !this_case->parameter, "with_stock"));
    join(stock);
}

CASE(invite, to_stock, .needs = NEEDS_PEERS, .parameter = 1)
{
    invite_from_stock();
}
