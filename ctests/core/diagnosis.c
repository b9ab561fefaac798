/* What the library tells an administrator: its own query keys, its one-line errors and its trace. */
#include "core.h"

#include <dirent.h>
#include <signal.h>

static void check_one_line(const char *part, const char *other_part)
{
    const char *log = captured_log();
    CHECK(count_of(log, "\n") == 1 && strstr(log, part) && strstr(log, other_part), "the log is: %s", log);
}

IN_CLIENT_CASE(diagnosis, handlers_in_calling_order)
{
    add('A', ANY_CODE, PLAIN);
    add('B', CODES(E1, PMIX_ERR_LOST_CONNECTION), WITH(text(PMIX_EVENT_HDLR_NAME, "two\nlines")));
    add('C', CODES(E2), WITH(yes(PMIX_EVENT_HDLR_LAST), text(PMIX_EVENT_HDLR_NAME, "last")));
    const char *got = ask_text(PMIX_FERRO_QUERY_HANDLERS, PLAIN);
    CHECK(!strcmp(got, formatted("%zu \"two\\nlines\" PMIX_ERR_LOST_CONNECTION,7001\n%zu - default\n%zu \"last\" 7002\n",
                                 probe('B')->id, probe('A')->id, probe('C')->id)), "the handlers are: %s", got);
    CHECK(!*ask_text(PMIX_FERRO_QUERY_HANDLERS, WITH(one_proc(PMIX_PROCID, proc("host", 0)))), "the server has none");
}

CASE(diagnosis, setup_state)
{
    infos_t job = WITH(text(PMIX_NSPACE, "job"));
    add_job("job", 1);
    CHECK(!strcmp(ask_text(PMIX_FERRO_QUERY_SETUP, job), "none"), "wrong state at first");
    setup("job", WITH(envar(PMIX_SET_ENVAR, "NAME", "value", ':')));
    CHECK(!strcmp(ask_text(PMIX_FERRO_QUERY_SETUP, job), "cached"), "wrong state after the set-up");
    fork_env("job", 0, NULL);
    CHECK(!strcmp(ask_text(PMIX_FERRO_QUERY_SETUP, job), "active"), "wrong state after the first fork");
}

ROLE(fences)
{
    OK(PMIx_Fence(NULL, 0, NULL, 0));
}

static struct { pmix_modex_cbfunc_t _Atomic done; void *data; } held_fence;

static pmix_status_t hold_fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[], size_t ninfo,
                                char *blob, size_t size, pmix_modex_cbfunc_t done, void *data)
{
    held_fence.data = data;
    held_fence.done = done;
    return PMIX_SUCCESS;
}

BARE_CASE(diagnosis, a_long_wait_is_logged_once_for_ranks_and_once_for_the_host)
{
    capture_log();
    setenv("PMIX_MCA_ferropmix_stall_warning", "0.1", 1);
    start_host_with(&(pmix_server_module_t){.fence_nb = hold_fence}, PLAIN);
    add_nspace("job", 3, WITH(number(PMIX_JOB_SIZE, 4)));
    for (unsigned rank = 0; rank < 3; rank++) add_client("job", rank);
    pid_t ranks[3] = {[1] = launch("job", 1, "fences")};
    CHECK(EVENTUALLY(*captured_log()), "nothing was logged");
    usleep(250000);
    check_one_line("the fence among job:* has waited", "for local ranks job:0 job:2\n");
    CHECK(strstr(ask_text(PMIX_FERRO_QUERY_COLLECTIVES, PLAIN), "for local ranks job:0 job:2\n"), "the query differs");
    CHECK(!*ask_text(PMIX_FERRO_QUERY_COLLECTIVES, WITH(text(PMIX_NSPACE, "other"))), "the qualifier is ignored");

    ranks[0] = launch("job", 0, "fences");
    ranks[2] = launch("job", 2, "fences");
    CHECK(EVENTUALLY(held_fence.done && strstr(captured_log(), "for the host")), "the log is: %s", captured_log());
    CHECK(strstr(ask_text(PMIX_FERRO_QUERY_COLLECTIVES, PLAIN), "for the host"), "the query differs");
    held_fence.done(PMIX_SUCCESS, NULL, 0, held_fence.data, NULL, NULL);
    for (unsigned rank = 0; rank < 3; rank++) join(ranks[rank]);
    CHECK(count_of(captured_log(), "\n") == 2, "the log is: %s", captured_log());
    CHECK(!*ask_text(PMIX_FERRO_QUERY_COLLECTIVES, PLAIN), "a finished fence is listed");
}

ROLE(constructs_a_group)
{
    infos_t results;
    OK(PMIx_Group_construct("Team", (pmix_proc_t[]){proc("job", ALL)}, 1, NULL, 0, &results.at, &results.n));
}

BARE_CASE(diagnosis, a_waiting_group_is_logged)
{
    capture_log();
    setenv("PMIX_MCA_ferropmix_stall_warning", "0.1", 1);
    start_host();
    add_job("job", 2);
    pid_t first = launch("job", 0, "constructs_a_group");
    CHECK(EVENTUALLY(*captured_log()), "nothing was logged");
    join(launch("job", 1, "constructs_a_group"));
    join(first);
    check_one_line("the construction of group \"Team\" among job:*", "for local ranks job:1\n");
}

/* How often the threads other than the main one have gone to sleep. */
static long sleeps_of_other_threads(void)
{
    long total = 0, count;
    char line[200];
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *thread; (thread = readdir(threads));) {
        if (atoi(thread->d_name) == 0 || atoi(thread->d_name) == getpid()) continue;
        FILE *status = fopen(formatted("/proc/self/task/%s/status", thread->d_name), "r");
        while (status && fgets(line, sizeof line, status))
            if (sscanf(line, "voluntary_ctxt_switches: %ld", &count) == 1) total += count;
    }
    return total;
}

BARE_CASE(diagnosis, a_finished_fence_leaves_no_wake_up)
{
    setenv("PMIX_MCA_ferropmix_stall_warning", "1", 1);
    start_host();
    add_job("job", 2);
    run_ranks("job", 2, "fences");
    round_trip();
    usleep(100000 * slowdown);
    long before = sleeps_of_other_threads();
    usleep(1200000);
    CHECK(before > 0 && sleeps_of_other_threads() == before, "the idle server woke up");
}

ROLE(works_with_secrets)
{
    put_text(PMIX_GLOBAL, "endpoint", "SECRET put");
    exchange();
    check_text(me, "endpoint", PLAIN, "SECRET put");
    OK(PMIx_Publish(ARGS(WITH(text("port", "SECRET published"), number("pin", 987654321), timeout(7)))));
    pmix_app_t app = {.cmd = "program", .argv = ENV("program", "SECRET"), .env = ENV("SECRET=SECRET"), .maxprocs = 2};
    GIVES(PMIx_Spawn(ARGS(WITH(text(PMIX_CREDENTIAL, "SECRET"))), &app, 1, NULL), PMIX_ERR_NOT_SUPPORTED);
    notify(E1, NULL, PMIX_RANGE_GLOBAL, WITH(text("note", "SECRET event")));
}

static void run_a_job_with_secrets(void)
{
    start_host_with(&cluster_module, PLAIN);
    add_job_with("job", 1, WITH(bytes(PMIX_CRYPTO_KEY, "SECRET", 6)));
    setup("job", WITH(envar(PMIX_SET_ENVAR, "TOKEN", "SECRET variable", ':')));
    run_ranks("job", 1, "works_with_secrets");
    drop_job("job");
    stop_host();
}

BARE_CASE(diagnosis, success_prints_nothing)
{
    capture_log();
    run_a_job_with_secrets();
    CHECK(!*captured_log(), "the log is: %s", captured_log());
}

BARE_CASE(diagnosis, the_trace_shows_calls_and_upcalls_and_no_secrets)
{
    static const char *const wanted[] = {
        "PMIx_server_register_nspace(\"job\"", "PMIx_server_setup_local_support(", "PMIx_Put(\"endpoint\", <PMIX_STRING>) = ",
        "PMIx_Fence([], [pmix.collect=true]) waits", "PMIx_Fence([], [pmix.collect=true]) = PMIX_SUCCESS in ",
        ": Publish(job:0, ", "pmix.timeout=7", ": Publish = ", ": Spawn = PMIX_ERR_NOT_SUPPORTED in ", "PMIx_Notify_event("};
    capture_log();
    setenv("PMIX_LOG", "trace", 1);
    run_a_job_with_secrets();
    const char *log = captured_log();
    for (size_t i = 0; i < COUNT(wanted); i++) CHECK(strstr(log, wanted[i]), "the trace lacks %s", wanted[i]);
    CHECK(!strstr(log, "SECRET") && !strstr(log, "987654321"), "the trace holds a secret");
}

BARE_ROLE(cannot_connect)
{
    await_post("go", 0);
    GIVES(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH);
    CHECK(!PMIx_Initialized(), "a failed init left the library initialised");
}

TWO_WAY_CASE(diagnosis, a_stale_uri_prints_one_line, .start = START_NOTHING)
{
    capture_log();
    start_host();
    add_job("job", 1);
    pid_t rank = launch("job", 0, "cannot_connect");
    stop_host();
    post("go", 0);
    join(rank);
    check_one_line("job:0 cannot reach PMIx server host:0", "unset the PMIX_");
}

TWO_WAY_CASE(diagnosis, a_wrong_uid_prints_one_line_on_each_side, .start = START_NOTHING)
{
    pmix_proc_t rank = proc("job", 0);
    capture_log();
    start_host();
    add_nspace("job", 1, job_map(1));
    GIVES(PMIx_server_register_client(&rank, geteuid() + 1, getegid(), NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED);
    post("go", 0);
    run_ranks("job", 1, "cannot_connect");
    const char *log = captured_log();
    CHECK(count_of(log, "\n") == 2 && count_of(log, formatted("ferropmix[%d]", getpid())) == 1 &&
              strstr(log, formatted("registered that rank for uid %u", geteuid() + 1)) && strstr(log, "was not admitted"),
          "the log is: %s", log);
}

ROLE(outlives_its_server)
{
    post("connected", 0);
    GIVES(PMIx_Fence(NULL, 0, NULL, 0) != PMIX_SUCCESS, true);
    GIVES(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_UNREACH);
    GIVES(PMIx_Commit(), PMIX_ERR_UNREACH);
    check_number(proc("job", ALL), PMIX_JOB_SIZE, PLAIN, 2);
    OK(PMIx_Finalize(NULL, 0));
    post("finalized", 0);
}

BARE_ROLE(serves_until_killed)
{
    start_host();
    add_job("job", 2);
    reap(launch("job", 0, "outlives_its_server"));
}

TWO_WAY_CASE(diagnosis, a_dead_server_prints_one_line, .start = START_NOTHING)
{
    capture_log();
    pid_t server = start_role("serves_until_killed");
    await_post("connected", 0);
    kill(server, SIGKILL);
    reap(server);
    await_post("finalized", 0);
    check_one_line("job:0 lost its PMIx server host:0", "see the log of the launcher");
}
