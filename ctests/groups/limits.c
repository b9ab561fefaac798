/* Groups across users, in great numbers, and with no server. */
#include "groups.h"

enum { NOBODY = 65534 };
#define BOTH_JOBS ((procs_t){LIST_(pmix_proc_t, proc("mine", 0), proc("theirs", 0))})

static void add_job_of(const char *nspace, uid_t user)
{
    pmix_proc_t rank = proc(nspace, 0);
    add_nspace(nspace, 1, concat(job_map(1), WITH(text(REGISTERED_KEY, nspace))));
    CHECK_STATUS(PMIx_server_register_client(&rank, user, getegid(), NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED,
                 "PMIx_server_register_client");
}

/* The server goes by who the process was when it connected. */
static void init_as_registered(void)
{
    CHECK(seteuid(strcmp(getenv("PMIX_NAMESPACE"), "mine") == 0 ? NOBODY : NOBODY - 1) == 0, "seteuid");
    pmix_status_t rc = PMIx_Init(&me, NULL, 0);
    CHECK(seteuid(0) == 0 && rc == PMIX_SUCCESS, "PMIx_Init: got %d", rc);
}

static pmix_status_t read_other_job(void)
{
    pmix_proc_t other = proc(strcmp(me.nspace, "mine") == 0 ? "theirs" : "mine", PMIX_RANK_WILDCARD);
    pmix_value_t *value;
    return PMIx_Get(&other, REGISTERED_KEY, NULL, 0, &value);
}

BARE_ROLE(of_one_user)
{
    bool consents = this_case->module != NULL;
    init_as_registered();
    construct(BOTH_JOBS, PLAIN, consents ? PMIX_SUCCESS : PMIX_ERR_NOT_SUPPORTED);
    pmix_status_t want = consents ? PMIX_SUCCESS : PMIX_ERR_NO_PERMISSIONS;
    CHECK_STATUS(read_other_job(), want, "reading the other user's job");
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_SUCCESS, "PMIx_Finalize");
}

static pmix_status_t consent(pmix_group_operation_t operation, char name[], const pmix_proc_t procs[], size_t n,
                             const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done, void *data)
{
    return PMIX_OPERATION_SUCCEEDED;
}

static const pmix_server_module_t consenting_module = {.group = consent};

CASE(group, of_two_users_needs_the_host, .needs = NEEDS_ROOT)
{
    add_job_of("mine", NOBODY);
    add_job_of("theirs", NOBODY - 1);
    pid_t first = launch("mine", 0, "of_one_user");
    join(launch("theirs", 0, "of_one_user"));
    join(first);
}
VARIANT(group, of_two_users_needs_the_host, which_consents, .needs = NEEDS_ROOT, .module = &consenting_module)

BARE_ROLE(names_a_member_who_never_calls)
{
    init_as_registered();
    construct(BOTH_JOBS, WITH(yes(PMIX_GROUP_OPTIONAL), timeout(1)), PMIX_ERR_PARTIAL_SUCCESS);
    CHECK_STATUS(read_other_job(), PMIX_ERR_NO_PERMISSIONS, "reading the other user's job");
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_SUCCESS, "PMIx_Finalize");
}

CASE(group, opens_no_job_that_took_no_part, .needs = NEEDS_ROOT, .module = &consenting_module)
{
    add_job_of("mine", NOBODY);
    add_job_of("theirs", NOBODY - 1);
    join(launch("mine", 0, "names_a_member_who_never_calls"));
}

/* Each round takes the name that the last has just given up. */
ROLE(forms_again_and_again)
{
    for (unsigned round = 0; round < 100; round++) {
        put(PMIX_GLOBAL, number("round", round));
        if (round % 2) {
            construct(RANKS(0, 1, 2), PLAIN, PMIX_SUCCESS);
        } else if (me.rank == 0) {
            CHECK_STATUS(PMIx_Group_invite(TEAM, RANKS(1, 2).at, 2, NULL, 0, NULL, NULL), PMIX_SUCCESS, "PMIx_Group_invite");
        } else {
            CHECK_STATUS(PMIx_Group_join(TEAM, RANKS(0).at, PMIX_GROUP_ACCEPT, NULL, 0, NULL, NULL), PMIX_SUCCESS,
                         "PMIx_Group_join");
        }
        CHECK(is_number(get(proc(TEAM, (me.rank + 1) % 3), "round", PLAIN), round), "stale data in round %u", round);
        destruct(PMIX_SUCCESS);
    }
}

CASE(group, name_is_reused, .seconds = 30)
{
    add_job("job", 3);
    run_ranks("job", 3, "forms_again_and_again");
}
VARIANT(group, name_is_reused, over_tcp, .seconds = 30, .tcp = true)

NODES_CASE(group, name_is_reused_on_two_nodes, .seconds = 30)
{
    add_placed_job("job", "010", PLAIN);
    run_local_ranks("job", "forms_again_and_again");
}

ROLE(waits_for_a_server_that_stops)
{
    struct formed constructed = {0}, invited = {0}, joined = {0};
    pmix_proc_t *other = RANKS(1).at;
    CHECK_STATUS(PMIx_Group_invite_nb("a", other, 1, NULL, 0, on_formed, &invited), PMIX_SUCCESS, "PMIx_Group_invite_nb");
    CHECK_STATUS(PMIx_Group_join_nb("b", other, PMIX_GROUP_ACCEPT, NULL, 0, on_formed, &joined), PMIX_SUCCESS,
                 "PMIx_Group_join_nb");
    start_construct(RANKS(0, 1), PLAIN, &constructed);
    post("waiting", 0);
    CHECK_STATUS(await(&constructed.op, "the construct"), PMIX_ERR_LOST_CONNECTION, "the construct");
    CHECK_STATUS(await(&invited.op, "the invitation"), PMIX_ERR_LOST_CONNECTION, "the invitation");
    CHECK_STATUS(await(&joined.op, "the join"), PMIX_ERR_LOST_CONNECTION, "the join");
    pass();
}

CASE(group, calls_fail_with_the_server)
{
    add_job("job", 2);
    pid_t rank = launch("job", 0, "waits_for_a_server_that_stops");
    await_post("waiting", 0);
    stop_host();
    join(rank);
}

BARE_CASE(group, of_a_singleton)
{
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH, "PMIx_Init");
    check_procs(find(construct((procs_t){&me, 1}, PLAIN, PMIX_SUCCESS), PMIX_GROUP_MEMBERSHIP), (procs_t){&me, 1}, "the members");
    fence_team();
    destruct(PMIX_SUCCESS);
    construct((procs_t){LIST_(pmix_proc_t, me, proc("job", 0))}, PLAIN, PMIX_ERR_UNREACH);
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_SUCCESS, "PMIx_Finalize");
}
