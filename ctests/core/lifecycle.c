/* Init and finalize, and who makes progress in between. */
#include "core.h"

BARE_ROLE(nests)
{
    pmix_proc_t again;
    for (int round = 0; round < 3; round++) {
        CHECK(!PMIx_Initialized(), "initialised before init");
        OK(PMIx_Init(&me, NULL, 0));
        OK(PMIx_Init(&again, NULL, 0));
        OK(PMIx_Init(NULL, NULL, 0));
        CHECK(same_proc(me, proc("job", 0)) && same_proc(me, again), "wrong identity");
        check_miss(me, "private", WITH(yes(PMIX_OPTIONAL)), PMIX_ERR_NOT_FOUND);
        put_text(PMIX_INTERNAL, "private", "of this round");
        OK(PMIx_Finalize(NULL, 0));
        OK(PMIx_Finalize(NULL, 0));
        exchange();
        OK(PMIx_Finalize(NULL, 0));
        GIVES(PMIx_Finalize(NULL, 0), PMIX_ERR_INIT);
    }
}

TWO_WAY_CASE(init, nests_and_starts_again)
{
    add('A', ANY_CODE, PLAIN);
    add_job("job", 1);
    run_ranks("job", 1, "nests");
    expect("");
}

BARE_CASE(init, server_starts_again)
{
    for (int round = 0; round < 3; round++) {
        start_host();
        CHECK(!job_value("job", PMIX_JOB_SIZE), "a job outlived finalize");
        add_job("job", 1);
        run_ranks("job", 1, "nests");
        stop_host();
        GIVES(PMIx_server_finalize(), PMIX_ERR_INIT);
    }
}

BARE_CASE(init, singleton)
{
    char *nodes;
    GIVES(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH);
    CHECK(PMIx_Initialized() && !strncmp(me.nspace, "singleton.", 10) && me.rank == 0, "not a singleton");
    check_number(proc(me.nspace, ALL), PMIX_JOB_SIZE, PLAIN, 1);
    check_number(me, PMIX_LOCAL_RANK, PLAIN, 0);
    put_text(PMIX_GLOBAL, "key", "value");
    exchange();
    check_text(me, "key", PLAIN, "value");
    check_miss(me, "other", PLAIN, PMIX_ERR_NOT_FOUND);
    OK(PMIx_Resolve_nodes(me.nspace, &nodes));
    check_text(me, PMIX_HOSTNAME, PLAIN, nodes);
    GIVES(PMIx_Publish(ARGS(WITH(text("key", "value")))), PMIX_ERR_UNREACH);
    OK(PMIx_Finalize(NULL, 0));
}

static void check_calls_need_init(void)
{
    pmix_value_t value = {PMIX_BOOL, .data.flag = true};
    pmix_proc_t job = proc("job", ALL);
    infos_t info = WITH(yes("key")), results;
    char *nodes;
    GIVES(PMIx_Put(PMIX_GLOBAL, "key", &value), PMIX_ERR_INIT);
    GIVES(PMIx_Store_internal(&job, "key", &value), PMIX_ERR_INIT);
    GIVES(PMIx_Commit(), PMIX_ERR_INIT);
    GIVES(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_INIT);
    GIVES(PMIx_Fence_nb(NULL, 0, NULL, 0, op_done, NULL), PMIX_ERR_INIT);
    GIVES(PMIx_Publish(ARGS(info)), PMIX_ERR_INIT);
    GIVES(PMIx_Connect(&job, 1, NULL, 0), PMIX_ERR_INIT);
    GIVES(PMIx_Abort(1, NULL, NULL, 0), PMIX_ERR_INIT);
    GIVES(PMIx_Job_control(NULL, 0, ARGS(info), &results.at, &results.n), PMIX_ERR_INIT);
    GIVES(PMIx_Resolve_nodes("job", &nodes), PMIX_ERR_INIT);
    check_miss(job, PMIX_JOB_SIZE, PLAIN, PMIX_ERR_INIT);
    PMIx_Progress();
}

BARE_CASE(init, calls_before_and_after)
{
    check_calls_need_init();
    start_host();
    stop_host();
    check_calls_need_init();
}

IN_CLIENT_CASE(init, server_calls_in_a_client)
{
    char **env = NULL;
    pmix_data_buffer_t buffer = {0};
    GIVES(PMIx_server_register_nspace("new", 0, NULL, 0, NULL, NULL), PMIX_ERR_INIT);
    GIVES(PMIx_server_register_client(&me, 0, 0, NULL, NULL, NULL), PMIX_ERR_INIT);
    GIVES(PMIx_server_register_resources(ARGS(WITH(yes("key"))), NULL, NULL), PMIX_ERR_INIT);
    GIVES(PMIx_server_setup_fork(&me, &env), PMIX_ERR_INIT);
    GIVES(PMIx_server_collect_job_info(&me, 1, &buffer), PMIX_ERR_INIT);
    GIVES(PMIx_server_finalize(), PMIX_ERR_INIT);
    exchange();
}

BARE_ROLE(inits_badly)
{
    pmix_info_t garbage = yes("unknown");
    garbage.flags = 0xdeadbeef;
    GIVES(PMIx_Init(&me, NULL, 2), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Init(&me, ARGS(WITH(text(PMIX_EXTERNAL_PROGRESS, "maybe")))), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Init(&me, ARGS(WITH(required(yes("unknown"))))), PMIX_ERR_NOT_SUPPORTED);
    CHECK(!PMIx_Initialized(), "a refused init left the library initialised");
    OK(PMIx_Init(&me, ARGS(WITH(garbage, yes("unknown"), required(timeout(5))))));
    GIVES(PMIx_Finalize(ARGS(WITH(required(yes("unknown"))))), PMIX_ERR_NOT_SUPPORTED);
    CHECK(PMIx_Initialized(), "a refused finalize took effect");
    OK(PMIx_Finalize(&garbage, 1));
}

BARE_CASE(init, bad_arguments_change_nothing)
{
    GIVES(PMIx_server_init(NULL, NULL, 2), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_server_init(NULL, ARGS(WITH(number(PMIX_SERVER_NSPACE, 1)))), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_server_init(NULL, ARGS(WITH(number(PMIX_SERVER_TMPDIR, 1)))), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_server_init(NULL, ARGS(WITH(required(yes("unknown"))))), PMIX_ERR_NOT_SUPPORTED);
    CHECK(!PMIx_Initialized(), "a refused init left the library initialised");
    OK(PMIx_server_init(NULL, NULL, 0));
    add_job("job", 1);
    run_ranks("job", 1, "inits_badly");
}

BARE_ROLE(finalizes_with_a_barrier)
{
    OK(PMIx_Init(&me, NULL, 0));
    if (me.rank == 1) {
        usleep(100000);
        post("late", 0);
    }
    OK(PMIx_Finalize(ARGS(WITH(yes(PMIX_EMBED_BARRIER)))));
    CHECK(access(formatted("%s/late.0", scratch), F_OK) == 0, "finalize did not wait");
}

CASE(init, finalize_with_a_barrier)
{
    add_job("job", 2);
    run_ranks("job", 2, "finalizes_with_a_barrier");
}

BARE_ROLE(gives_up_on_init)
{
    GIVES(PMIx_Init(&me, ARGS(WITH(timeout(1)))), PMIX_ERR_TIMEOUT);
    CHECK(!PMIx_Initialized(), "a failed init left the library initialised");
}

TWO_WAY_CASE(init, timeout)
{
    capture_log();
    add_job("job", 1);
    fork_env("job", 0, NULL);
    hold_progress_thread();
    run_ranks("job", 1, "gives_up_on_init");
    release_progress_thread();
}

/* ---- Progress ---- */

static unsigned thread_count(void)
{
    char line[200];
    unsigned count = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "Threads: %u", &count);
    fclose(status);
    return count;
}

static void *gets_and_commits(void *name)
{
    for (int i = 0; i < 100; i++) {
        put_text(PMIX_GLOBAL, name, formatted("%d", i));
        OK(PMIx_Commit());
        check_text(me, name, PLAIN, formatted("%d", i));
        check_miss(proc("job", 1 - me.rank), "absent", WITH(yes(PMIX_IMMEDIATE)), PMIX_ERR_NOT_FOUND);
        PMIx_Progress();
    }
    return NULL;
}

BARE_ROLE(makes_its_own_progress)
{
    struct op fence = {0};
    pthread_t threads[4];
    OK(PMIx_Init(&me, ARGS(WITH(yes(PMIX_EXTERNAL_PROGRESS)))));
    CHECK(thread_count() == 1, "the library has started a thread");
    OK(PMIx_Fence_nb(NULL, 0, NULL, 0, op_done, &fence));
    usleep(20000);
    CHECK(!fence.calls, "a callback ran without PMIx_Progress");
    CHECK(EVENTUALLY((PMIx_Progress(), fence.calls)) && fence.status == PMIX_SUCCESS, "the fence did not finish");
    CHECK(pthread_equal(fence.thread, pthread_self()), "the callback ran on another thread");
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, gets_and_commits, formatted("thread%d", i));
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    exchange();
    check_text(proc("job", 1 - me.rank), "thread3", PLAIN, "99");
    check_miss(proc("job", 1 - me.rank), "absent", WITH(timeout(1)), PMIX_ERR_TIMEOUT);
    OK(PMIx_Fence(NULL, 0, NULL, 0));
    OK(PMIx_Finalize(NULL, 0));
    post("finished", me.rank);
}

TWO_WAY_CASE(progress, external_in_clients)
{
    add_job("job", 2);
    run_ranks("job", 2, "makes_its_own_progress");
}

BARE_CASE(progress, external_in_the_server)
{
    start_host_with(&recording_module, WITH(yes(PMIX_EXTERNAL_PROGRESS)));
    GIVES(PMIx_server_register_nspace("job", 2, ARGS(job_map(2)), NULL, NULL), PMIX_OPERATION_SUCCEEDED);
    pid_t ranks[2];
    for (unsigned rank = 0; rank < 2; rank++) {
        pmix_proc_t client = proc("job", rank);
        GIVES(PMIx_server_register_client(&client, geteuid(), getegid(), NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED);
        ranks[rank] = launch("job", rank, "makes_its_own_progress");
    }
    CHECK(thread_count() == 1, "the library has started a thread");
    while ((access("finished.0", F_OK) || access("finished.1", F_OK)) && access("reason", F_OK)) {
        PMIx_Progress();
        usleep(50);
    }
    join(ranks[0]);
    join(ranks[1]);
    stop_host();
}

BARE_ROLE(stops_its_thread)
{
    struct op fence = {0};
    OK(PMIx_Init(&me, NULL, 0));
    PMIx_Progress_thread_stop(ARGS(WITH(text(PMIX_PROGRESS_THREAD_NAME, "another"))));
    OK(PMIx_Fence_nb(NULL, 0, NULL, 0, op_done, &fence));
    put_text(PMIX_LOCAL, "key", "value");
    PMIx_Progress_thread_stop(NULL, 0);
    CHECK(EVENTUALLY(thread_count() == 1), "the thread still runs");
    CHECK(fence.calls == 1 && fence.status == PMIX_ERR_NOT_AVAILABLE, "a pending call was left without an answer");
    GIVES(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_NOT_AVAILABLE);
    check_text(me, "key", PLAIN, "value");
    PMIx_Progress_thread_stop(NULL, 0);
    OK(PMIx_Finalize(NULL, 0));
    OK(PMIx_Init(&me, NULL, 0));
    OK(PMIx_Commit());
    OK(PMIx_Finalize(NULL, 0));
}

CASE(progress, thread_stop)
{
    add('A', ANY_CODE, PLAIN);
    add_job("job", 2);
    run_ranks("job", 1, "stops_its_thread");
    expect("");
}
