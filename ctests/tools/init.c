/* What PMIx_Init does for debuggers and for singletons. */
#include "tools.h"

ROLE(is_debugged)
{
    CHECK(is_there("releasing.0") == (me.rank == 1), "it stopped, or did not, wrongly");
    add('A', CODES(PMIX_DEBUGGER_RELEASE), PLAIN);
    expect("");
}

static void release(pmix_proc_t target)
{
    notify(PMIX_DEBUGGER_RELEASE, &me, PMIX_RANGE_CUSTOM, WITH(one_proc(PMIX_EVENT_CUSTOM_RANGE, target)));
}

CASE(debugger, stops_one_rank_in_init, TOOL_HOST)
{
    pmix_info_t stop = typed(PMIX_DEBUG_STOP_IN_INIT, PMIX_PROC_RANK);
    stop.value.data.rank = 1;
    add_job_with("job", 2, WITH(stop));
    pid_t stopped = launch("job", 1, "is_debugged");
    join(launch("job", 0, "is_debugged"));
    CHECK(EVENTUALLY(seen.events == 1) && seen.event == PMIX_READY_FOR_DEBUG, "the host was not told");
    /* Stock 5.0 reports once for all of a node's ranks. */
    CHECK(this_case->server || same_proc(seen.event_source, proc("job", 1)), "the wrong rank is ready");
    release(proc("job", 0));
    settle();
    post("releasing", 0);
    release(proc("job", 1));
    join(stopped);
}
VARIANT(debugger, stops_one_rank_in_init, under_stock_5_0, TOOL_HOST, .server = STOCK_5_0)

ROLE(runs)
{
    CHECK(is_there("releasing.0"), "it did not stop");
}

CASE(debugger, may_release_early, TOOL_HOST)
{
    add_job_with("job", 2, WITH(yes(PMIX_DEBUG_STOP_IN_INIT)));
    post("releasing", 0);
    release(proc("job", PMIX_RANK_WILDCARD));
    run_ranks("job", 2, "runs");
    CHECK(EVENTUALLY(seen.events >= 2), "the ranks did not report");
}
VARIANT(debugger, may_release_early, a_stock_rank, TOOL_HOST, .clients = STOCK_5_0)

BARE_ROLE(loses_its_server)
{
    GIVES(PMIx_Init(NULL, NULL, 0), PMIX_ERR_LOST_CONNECTION);
    CHECK(!PMIx_Initialized(), "the library stayed up");
}

CASE(debugger, hold_ends_with_the_server, TOOL_HOST)
{
    add_job_with("job", 1, WITH(yes(PMIX_DEBUG_STOP_IN_INIT)));
    pid_t rank = launch("job", 0, "loses_its_server");
    CHECK(EVENTUALLY(seen.events == 1), "the rank did not stop");
    stop_host();
    join(rank);
}

BARE_ROLE(serves_a_singleton)
{
    start_host_with(&tool_module, WITH(text(PMIX_SINGLETON, getenv("NAME")), text(PMIX_TCP_REPORT_URI, getenv("PIPE"))));
    await_post("committed", 0);
    pmix_value_t *value;
    OK(PMIx_Get(&seen.spawner, "key", NULL, 0, &value));
    CHECK(is_text(value, "early") && seen.spawned_by_client, "what the singleton put before it had a server");
    post("checked", 0);
    CHECK(EVENTUALLY(seen.finalized == 1), "the singleton did not finalize");
}

/* The steps of Open MPI 5's first MPI_Comm_spawn. */
BARE_CASE(singleton, gains_a_server)
{
    GIVES(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH);
    pmix_value_t early = text("", "early").value;
    OK(PMIx_Put(PMIX_GLOBAL, "key", &early));
    OK(PMIx_Commit());
    int ends[2];
    CHECK(pipe(ends) == 0, "pipe");
    char **env = ENV(formatted("NAME=%s.%u", me.nspace, me.rank), formatted("PIPE=%d", ends[1]));
    pid_t server = start_role_with("serves_a_singleton", (struct launch){.env = env});
    close(ends[1]);
    char uri[1024] = "";
    CHECK(fread(uri, 1, sizeof uri - 1, fdopen(ends[0], "r")) > 0, "the server reported nothing");
    OK(PMIx_Init(NULL, (pmix_info_t[]){text(PMIX_SERVER_URI, uri)}, 1));
    OK(PMIx_Finalize(NULL, 0));
    OK(PMIx_Commit());
    OK(PMIx_Fence(NULL, 0, NULL, 0));
    OK(spawn(PLAIN, SHELL("true"), NULL, 1, NULL));
    post("committed", 0);
    await_post("checked", 0);
    OK(PMIx_Finalize(NULL, 0));
    join(server);
}
