/* A death is reported at once, and only a death is. */
#include "safety.h"

enum operation { IN_FENCE, IN_CONNECT, IN_GROUP };

static pmix_status_t operate(void)
{
    pmix_proc_t all = proc(me.nspace, PMIX_RANK_WILDCARD);
    pmix_info_t *results = NULL;
    switch (this_case->parameter) {
    case IN_CONNECT: return PMIx_Connect(&all, 1, NULL, 0);
    case IN_GROUP: return PMIx_Group_construct("group", &all, 1, NULL, 0, &results, &(size_t){0});
    default: return PMIx_Fence(NULL, 0, NULL, 0);
    }
}

ROLE(is_let_down)
{
    post("waiting", me.rank);
    pmix_status_t status = operate();
    CHECK(status < 0 && status != PMIX_ERR_NOT_SUPPORTED, "got %d although a rank died before it had contributed", status);
}

ROLE(idles)
{
    post("idle", me.rank);
    for (;;) pause();
}

/* Rank 0 is waiting when rank 1 dies, and rank 2 comes afterwards. */
static void lose_a_rank(const char *victim)
{
    add_job("job", 3);
    pid_t waiter = launch("job", 0, "is_let_down"), doomed = launch("job", 1, victim);
    await_post("waiting", 0);
    await_post("idle", 1);
    settle();
    kill_and_reap(doomed);
    join(waiter);
    join(launch("job", 2, "is_let_down"));
}

TWO_WAY_CASE(death, before_a_fence) { lose_a_rank("idles"); }
TWO_WAY_CASE(death, before_a_connect, .parameter = IN_CONNECT) { lose_a_rank("idles"); }
TWO_WAY_CASE(death, before_a_group, .parameter = IN_GROUP) { lose_a_rank("idles"); }

ROLE(leaves_a_child)
{
    if (fork() == 0) post("idle", me.rank);
    for (;;) pause();
}

TWO_WAY_CASE(death, is_not_hidden_by_the_ranks_child) { lose_a_rank("leaves_a_child"); }

static atomic_int announced, dying_peer;

static pmix_status_t kill_while_announced(const pmix_proc_t *who, void *object, pmix_op_cbfunc_t done, void *data)
{
    if (who->rank == 1) close(dying_peer);
    announced++;
    return PMIX_OPERATION_SUCCEEDED;
}

static const pmix_server_module_t fatal_host = {.client_connected = kill_while_announced};

TWO_WAY_CASE(death, in_the_middle_of_init, .module = &fatal_host)
{
    add_job("job", 2);
    pid_t waiter = launch("job", 0, "is_let_down");
    await_post("waiting", 0);
    dying_peer = dial();
    greet(dying_peer, "job", 1, geteuid());
    join(waiter);
    CHECK(announced == 2, "the host heard of %d ranks", announced);
}

ROLE(contributes_and_dies)
{
    static struct op never;
    pmix_info_t collect = yes(PMIX_COLLECT_DATA);
    publish_value("card", "x", 1);
    CHECK_STATUS(PMIx_Fence_nb(NULL, 0, &collect, 1, op_done, &never), PMIX_SUCCESS, "PMIx_Fence_nb");
    CHECK_STATUS(PMIx_Commit(), PMIX_SUCCESS, "a round trip behind the fence");
    raise(SIGKILL);
}

ROLE(inherits)
{
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "the fence that the dead rank had joined");
    CHECK_STATUS(try_get("job", 1, "card", PLAIN), PMIX_SUCCESS, "the dead rank's value");
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_LOST_CONNECTION, "the next fence");
}

TWO_WAY_CASE(death, after_contributing_leaves_data_that_counts)
{
    add_job("job", 2);
    add('A', CODES(PMIX_ERR_LOST_CONNECTION), PLAIN);
    reap(launch("job", 1, "contributes_and_dies"));
    expect("A");
    join(launch("job", 0, "inherits"));
}

BARE_ROLE(drifts)
{
    srand(getpid());
    for (long round = 0; round < this_case->parameter; round++) {
        usleep(rand() % 1500);
        CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_SUCCESS, "PMIx_Init");
        publish_value("round", &round, sizeof round);
        CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "PMIx_Fence");
        usleep(rand() % 3 * 500);
        CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_SUCCESS, "PMIx_Finalize");
    }
}

TWO_WAY_CASE(death, a_finalize_is_none, .parameter = 25, .seconds = 20)
{
    add_job("job", 4);
    add('A', CODES(PMIX_ERR_LOST_CONNECTION), PLAIN);
    run_ranks("job", 4, "drifts");
    expect("");
}

TWO_WAY_CASE(soak, drifting_rounds, .parameter = 400, .seconds = 300, .soak = true) { death_a_finalize_is_none(); }

BARE_ROLE(puts_one_key_in_each_life)
{
    const char *keys[] = {"first", "second", "third"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_SUCCESS, "PMIx_Init");
        publish_value(keys[i], "x", 1);
        CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_SUCCESS, "PMIx_Finalize");
    }
}

ROLE(gets_the_first_key)
{
    CHECK_STATUS(try_get("job", 1, "first", WITH(yes(PMIX_IMMEDIATE))), PMIX_SUCCESS, "a value from an earlier life");
}

TWO_WAY_CASE(death, a_new_init_does_not_undo_earlier_commits)
{
    add_job("job", 2);
    join(launch("job", 1, "puts_one_key_in_each_life"));
    join(launch("job", 0, "gets_the_first_key"));
}

TWO_WAY_CASE(death, is_not_hidden_by_the_ranks_finalized_connection)
{
    add_job("job", 2);
    int earlier = admitted("job", 1);
    CHECK_STATUS(ask(earlier, request(FINALIZE)), PMIX_SUCCESS, "finalize");
    close(admitted("job", 1));
    settle();
    close(earlier);
    join(launch("job", 0, "is_let_down"));
}

static void got(pmix_status_t status, pmix_value_t *value, void *op)
{
    op_done(status, op);
}

ROLE(outlives_its_server)
{
    static struct op fence, get;
    pmix_proc_t absent = proc("job", 1);
    add('A', CODES(PMIX_ERR_LOST_CONNECTION), PLAIN);
    CHECK_STATUS(PMIx_Fence_nb(NULL, 0, NULL, 0, op_done, &fence), PMIX_SUCCESS, "PMIx_Fence_nb");
    CHECK_STATUS(PMIx_Get_nb(&absent, "never", NULL, 0, got, &get), PMIX_SUCCESS, "PMIx_Get_nb");
    CHECK_STATUS(PMIx_Commit(), PMIX_SUCCESS, "a round trip behind them");
    post("pending", 0);
    CHECK(PMIx_Fence(NULL, 0, NULL, 0) < 0, "a blocking fence succeeded");
    CHECK(await(&fence, "the fence") < 0 && await(&get, "the get") < 0, "a pending call succeeded");
    expect("A");
    CHECK(PMIx_Commit() < 0, "a later call succeeded");
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_SUCCESS, "PMIx_Finalize");
    CHECK(fence.calls == 1 && get.calls == 1, "a callback ran twice");
    post("survived", 0);
    pass();
}

BARE_ROLE(doomed_server)
{
    start_host();
    add_job("job", 2);
    launch("job", 0, "outlives_its_server");
    await_post("pending", 0);
    while (fork() == 0) pause();
    raise(SIGKILL);
}

TWO_WAY_CASE(death, of_the_server_fails_every_call_though_it_leaves_a_child, .start = START_NOTHING)
{
    reap(start_role("doomed_server"));
    await_post("survived", 0);
    start_host(); /* among whatever it left */
    check_still_serving();
}
