/* A member or a leader is killed while a group forms or lasts. Rank 2 of three is the one to die. */
#include "groups.h"

#define ALL RANKS(0, 1, 2)
enum { PLAINLY, OPTIONAL, FAULT_TOLERANT, NOTIFYING, ABORTING };

/* One node, two nodes with the victim beside a survivor, and TCP. */
#define DEATH_CASES(name, role, how)                                                                \
    CASE(group_death, name, .module = &cluster_module, .parameter = how) { run_with_victim("000", role, 2); } \
    VARIANT(group_death, name, over_tcp, .module = &cluster_module, .parameter = how, .tcp = true)  \
    NODES_CASE(group_death, name##_on_two_nodes, .parameter = how) { run_with_victim("011", role, 2); }

static infos_t directives(void)
{
    const char *keys[] = {NULL, PMIX_GROUP_OPTIONAL, PMIX_GROUP_FT_COLLECTIVE, PMIX_GROUP_NOTIFY_TERMINATION,
                          PMIX_GROUP_NOTIFY_TERMINATION};
    return keys[this_case->parameter] ? concat(WITH(yes(keys[this_case->parameter])), PLAIN) : PLAIN;
}

static void check_names_the_victim(char letter)
{
    await_calls(letter, 1);
    const pmix_value_t *who = find(probe(letter)->last->info, PMIX_EVENT_AFFECTED_PROC);
    CHECK(who && same_proc(*who->data.proc, proc("job", 2)), "the event names another process");
    CHECK(is_text(find(probe(letter)->last->info, PMIX_GROUP_ID), TEAM), "the event does not name the group");
}

/* Rank 0 leads. */
ROLE(dies_before_its_call)
{
    long how = this_case->parameter;
    if (me.rank == 2) {
        await_post("called", 0);
        await_post("called", 1);
        die();
    }
    struct formed formed = {0};
    probe('F')->reply = how == ABORTING ? PMIX_GROUP_CONSTRUCT_ABORT : PMIX_SUCCESS;
    add('F', CODES(PMIX_GROUP_MEMBER_FAILED), PLAIN);
    start_construct(ALL, concat(directives(), WITH((me.rank ? no : yes)(PMIX_GROUP_LEADER))), &formed);
    post("called", me.rank);
    pmix_status_t want = how == PLAINLY ? PMIX_ERR_LOST_CONNECTION : how == ABORTING ? PMIX_GROUP_CONSTRUCT_ABORT
                                                                                     : PMIX_ERR_PARTIAL_SUCCESS;
    CHECK_STATUS(await(&formed.op, "the construct"), want, "the construct");
    if (how >= NOTIFYING && me.rank == 0) check_names_the_victim('F');
    CHECK(probe('F')->calls == (how >= NOTIFYING && me.rank == 0), "rank %u had %d events", me.rank, probe('F')->calls);
    if (want != PMIX_ERR_PARTIAL_SUCCESS) return destruct(PMIX_ERR_NOT_FOUND);
    check_procs(find(formed.results, PMIX_GROUP_MEMBERSHIP), RANKS(0, 1), "the members");
    fence_team();
    destruct(PMIX_SUCCESS);
}

DEATH_CASES(fails_the_construct, "dies_before_its_call", PLAINLY)
DEATH_CASES(of_an_optional_member, "dies_before_its_call", OPTIONAL)
DEATH_CASES(in_a_tolerant_construct, "dies_before_its_call", FAULT_TOLERANT)
DEATH_CASES(is_told_to_the_leader, "dies_before_its_call", NOTIFYING)
DEATH_CASES(makes_the_leader_abort, "dies_before_its_call", ABORTING)

ROLE(dies_with_no_leader)
{
    if (me.rank == 2) die();
    add('F', CODES(PMIX_GROUP_MEMBER_FAILED), PLAIN);
    probe('F')->defer = me.rank == 0; /* and never completes */
    check_procs(find(construct(ALL, directives(), PMIX_ERR_PARTIAL_SUCCESS), PMIX_GROUP_MEMBERSHIP), RANKS(0, 1), "the members");
    check_names_the_victim('F');
    CHECK(probe('F')->calls == 1, "%d events", probe('F')->calls);
    destruct(PMIX_SUCCESS);
}

DEATH_CASES(is_told_to_all_callers, "dies_with_no_leader", NOTIFYING)

ROLE(leader_dies_after_its_call)
{
    struct formed formed = {0};
    if (me.rank == 2) {
        put(PMIX_GLOBAL, number("address", 102));
        start_construct(ALL, WITH(yes(PMIX_GROUP_LEADER)), &formed);
        die();
    }
    /* This ends only once the server has seen the death. */
    if (me.rank == 1) {
        CHECK_STATUS(PMIx_Fence(RANKS(1, 2).at, 2, NULL, 0), PMIX_ERR_LOST_CONNECTION, "a fence with the victim");
        probe('F')->results = concat(WITH(yes(PMIX_GROUP_LEADER)), PLAIN);
    }
    add('F', CODES(PMIX_GROUP_LEADER_FAILED), PLAIN);
    add('S', CODES(PMIX_GROUP_LEADER_SELECTED), PLAIN);
    check_procs(find(construct(ALL, PLAIN, PMIX_SUCCESS), PMIX_GROUP_MEMBERSHIP), ALL, "the members");
    CHECK(is_number(get(proc(TEAM, 2), "address", PLAIN), 102), "the dead rank's data is lost");
    check_names_the_victim('F');
    await_calls('S', 1);
    check_procs(find(probe('S')->last->info, PMIX_EVENT_AFFECTED_PROCS), RANKS(1), "the new leaders");
    destruct(PMIX_ERR_LOST_CONNECTION);
}

DEATH_CASES(after_its_call_counts, "leader_dies_after_its_call", PLAINLY)

ROLE(dies_as_a_member)
{
    bool notifying = this_case->parameter == NOTIFYING;
    add('F', CODES(PMIX_GROUP_MEMBER_FAILED), PLAIN);
    construct(ALL, directives(), PMIX_SUCCESS);
    fence_team();
    if (me.rank == 2) die();
    if (notifying) {
        check_names_the_victim('F');
        fence_team();
    }
    destruct(notifying ? PMIX_SUCCESS : PMIX_ERR_LOST_CONNECTION);
    CHECK(probe('F')->calls == notifying, "%d events", probe('F')->calls);
}

DEATH_CASES(fails_the_destruct, "dies_as_a_member", PLAINLY)
DEATH_CASES(is_told_to_the_members, "dies_as_a_member", NOTIFYING)

NODES_CASE(group_death, of_a_nodes_last_member)
{
    run_with_victim("001", "dies_as_a_member", 2);
}

ROLE(finalizes_as_a_member)
{
    add('F', CODES(PMIX_GROUP_MEMBER_FAILED, PMIX_GROUP_LEADER_FAILED), PLAIN);
    construct(ALL, WITH(yes(PMIX_GROUP_NOTIFY_TERMINATION), yes(PMIX_GROUP_LEADER)), PMIX_SUCCESS);
    if (me.rank == 2) return;
    destruct(PMIX_SUCCESS);
    CHECK(probe('F')->calls == 0, "a finalize was taken for a death");
}

CASE(group_death, is_not_a_finalize)
{
    add_job("job", 3);
    run_ranks("job", 3, "finalizes_as_a_member");
}
