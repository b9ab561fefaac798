/* A launcher: a tool that is a server too, and starts processes by itself. */
#include "tools.h"

#include <errno.h>
#include <libgen.h>
#include <sys/wait.h>

static void start_launcher(void)
{
    OK(tool_init(WITH(yes(PMIX_LAUNCHER), yes(PMIX_TOOL_DO_NOT_CONNECT), text(PMIX_TOOL_NSPACE, "launcher"),
                      typed(PMIX_TOOL_RANK, PMIX_PROC_RANK))));
    add('E', CODES(PMIX_EVENT_JOB_END), PLAIN);
}

/* Waits for the job's end, and returns its exit code. */
static int end_of(const char *nspace, pmix_status_t status)
{
    expect("E");
    infos_t about = probe('E')->last->info;
    CHECK(strcmp(find(about, PMIX_EVENT_AFFECTED_PROC)->data.proc->nspace, nspace) == 0, "another job ended");
    CHECK(find(about, PMIX_JOB_TERM_STATUS)->data.status == status, "the job's status is %d",
          find(about, PMIX_JOB_TERM_STATUS)->data.status);
    return find(about, PMIX_EXIT_CODE)->data.integer;
}

static bool has_no_children(void)
{
    siginfo_t child;
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 && errno == ECHILD;
}

BARE_CASE(launcher, runs_a_job)
{
    capture(STDOUT_FILENO, "out");
    capture(STDERR_FILENO, "err");
    setenv("INHERITED", "i", 1);
    start_launcher();
    pmix_nspace_t job;
    OK(spawn(WITH(envar(PMIX_SET_ENVAR, "DIRECTED", "d", ':')),
             SHELL("echo $INHERITED$GIVEN$DIRECTED; printf bad$PMIX_RANK >&2; exit $((PMIX_RANK * 3))"), ENV("GIVEN=g"),
             2, job));
    CHECK(end_of(job, PMIX_ERR_JOB_NON_ZERO_TERM) == 3, "the exit code");
    CHECK(find(probe('E')->last->info, PMIX_PROCID)->data.proc->rank == 1, "the rank that failed");
    OK(spawn(PLAIN, SHELL("kill -TERM $$"), NULL, 1, job));
    CHECK(end_of(job, PMIX_ERR_JOB_ABORTED_BY_SIG) == 128 + SIGTERM, "the exit code of a signal");
    CHECK(has_no_children(), "a child was not reaped");
    OK(PMIx_tool_finalize());
    CHECK(strcmp(read_file("out"), "igd\nigd\n") == 0, "the output is: %s", read_file("out"));
    CHECK(strstr(read_file("err"), "bad0") && strstr(read_file("err"), "bad1"), "the errors are: %s", read_file("err"));
}

BARE_CASE(launcher, starts_all_or_none)
{
    start_launcher();
    GIVES(spawn(PLAIN, ENV("/absent"), NULL, 1, NULL), PMIX_ERR_JOB_EXE_NOT_FOUND);
    pmix_app_t apps[] = {{.argv = ENV("sleep", "20"), .maxprocs = 1}, {.argv = ENV("true"), .cwd = "/absent"}};
    GIVES(PMIx_Spawn(NULL, 0, apps, 2, NULL), PMIX_ERR_JOB_WDIR_NOT_FOUND);
    CHECK(EVENTUALLY(has_no_children()), "the first program still runs");
    expect("");
    CHECK(strcmp(who_serves(), PMIx_Error_string(PMIX_ERR_UNREACH)) == 0, "a query gave %s", who_serves());
}

BARE_CASE(launcher, feeds_and_drains_a_child)
{
    enum { SIZE = 3 << 20 };
    capture(STDOUT_FILENO, "out");
    start_launcher();
    pmix_nspace_t job;
    OK(spawn(WITH(yes(PMIX_FWD_STDIN)), ENV("cat"), NULL, 1, job));
    pmix_byte_object_t data = {calloc(1, SIZE + 1), SIZE}, end = {0};
    for (size_t i = 0; i < SIZE; i++) data.bytes[i] = i % 64 == 63 ? '\n' : 'a' + i % 23;
    pmix_proc_t target = proc(job, 0);
    CHECK(PMIx_IOF_push(&target, 1, &data, NULL, 0, NULL, NULL) == PMIx_IOF_push(&target, 1, &end, NULL, 0, NULL, NULL),
          "the two pushes differ");
    end_of(job, PMIX_SUCCESS);
    OK(PMIx_tool_finalize());
    CHECK(strcmp(read_file("out"), data.bytes) == 0, "%zu bytes came back", strlen(read_file("out")));
}

BARE_CASE(launcher, ends_its_children_at_finalize)
{
    start_launcher();
    OK(spawn(PLAIN, SHELL("trap '' TERM; mkdir stubborn.0; exec sleep 20"), NULL, 1, NULL));
    await_post("stubborn", 0);
    OK(PMIx_tool_finalize());
    CHECK(has_no_children(), "a child is left");

    start_launcher();
    OK(spawn(WITH(yes(PMIX_NOHUP)), SHELL("for i in $(seq 400); do rmdir go.0 2>&- && exec mkdir alive.0; sleep 0.02; done"),
             NULL, 1, NULL));
    OK(PMIx_tool_finalize());
    post("go", 0);
    await_post("alive", 0);
}

ROLE(child_rank)
{
    pmix_value_t *value;
    OK(PMIx_Get(&me, PMIX_PARENT_ID, NULL, 0, &value));
    CHECK(same_proc(*value->data.proc, proc("launcher", 0)), "the parent");
    OK(PMIx_Fence(NULL, 0, NULL, 0));
    CHECK(strcmp(who_serves(), getenv("SERVED_BY")) == 0, "served by %s", who_serves());
    post("ran", me.rank);
}

BARE_CASE(launcher, serves_its_children)
{
    start_launcher();
    GIVES(PMIx_tool_set_server_module(NULL), PMIX_ERR_BAD_PARAM);
    OK(PMIx_tool_set_server_module((pmix_server_module_t *) &tool_module));
    pmix_nspace_t job;
    OK(spawn(PLAIN, SELF_AS("child_rank"), ENV("SERVED_BY=launcher"), 2, job));
    await_post("ran", 0);
    await_post("ran", 1);
    CHECK(EVENTUALLY(seen.finalized == 2), "%d ranks finalized", seen.finalized);
}

BARE_CASE(launcher, passes_requests_on)
{
    pid_t a = start_server("a");
    OK(tool_init(WITH(yes(PMIX_LAUNCHER), pid_of(a), text(PMIX_TOOL_NSPACE, "launcher"))));
    add_job_with("job", 1, WITH(one_proc(PMIX_PARENT_ID, me)));
    join(launch_with("job", 0, "child_rank", (struct launch){.env = ENV("SERVED_BY=a")}));
    CHECK(strcmp(own_text(PMIX_SERVER_URI), own_text(PMIX_MYSERVER_URI)) != 0, "its server's address was replaced");
    OK(PMIx_tool_finalize());
    end_server(a, "a");
}

/* An intermediate launcher, which is a server or a tool. */
BARE_ROLE(intermediate)
{
    if (this_case->parameter) {
        start_host_with(&tool_module, WITH(text(PMIX_SERVER_NSPACE, getenv("PMIX_SERVER_NSPACE"))));
    } else {
        OK(tool_init(WITH(yes(PMIX_LAUNCHER))));
        OK(PMIx_tool_set_server_module((pmix_server_module_t *) &tool_module));
    }
    CHECK(is_there("releasing.0"), "it did not stop in init");
    CHECK(!getenv("PMIX_KEEPALIVE_PIPE"), "the pipe's variable is left for its children");
    pmix_value_t *value;
    OK(PMIx_Get(&me, PMIX_PARENT_ID, NULL, 0, &value));
    CHECK(same_proc(*value->data.proc, proc("launcher", 0)), "the parent");
    post("running", 0);
    CHECK(EVENTUALLY(seen.spawns == 1), "no spawn came");
    emit_from(me, E1, PLAIN);
    await_post("heard", 0);
    OK(this_case->parameter ? PMIx_server_finalize() : PMIx_tool_finalize());
}

BARE_CASE(launcher, launches_indirectly)
{
    start_launcher();
    if (!this_case->server) add('A', CODES(E1), PLAIN);
    add('L', CODES(PMIX_ERR_LOST_CONNECTION), PLAIN);
    add('R', CODES(PMIX_READY_FOR_DEBUG), PLAIN); /* a debugger would take it for the application's */
    pmix_nspace_t job, application;
    char **env = ENV(formatted("PMIX_LAUNCHER_RNDZ_URI=%s", own_text(PMIX_MYSERVER_URI)),
                     formatted("LD_LIBRARY_PATH=%s", dirname(strdup(library_path(OURS)))),
                     formatted("CTEST_EXPECTED_LIBRARY=%s", library_path(OURS)));
    OK(spawn(WITH(yes(PMIX_SPAWN_TOOL), yes(PMIX_DEBUG_STOP_IN_INIT)), SELF_AS("intermediate"), env, 1, job));
    pmix_proc_t intermediate = proc(job, 0);
    OK(PMIx_tool_set_server(&intermediate, (pmix_info_t[]){yes(PMIX_WAIT_FOR_CONNECTION), number(PMIX_TIMEOUT, 60)}, 2));
    usleep(100000); /* time for a launcher that does not stop to show it */
    post("releasing", 0);
    release_launcher(intermediate);
    await_post("running", 0);
    /* Stock does not take its registrations along to a new server. */
    if (this_case->server) add('A', CODES(E1), PLAIN);
    OK(spawn(PLAIN, SHELL("true"), NULL, 1, application));
    CHECK(strcmp(application, "spawned") == 0, "the intermediate launcher was not asked");
    CHECK(EVENTUALLY(probe('A')->calls), "its event did not come");
    post("heard", 0);
    if (this_case->server) return;
    expect("ALE");
    CHECK(!PMIx_tool_is_connected(), "still connected");
}
VARIANT(launcher, launches_indirectly, through_a_server, .start = START_NOTHING, .parameter = 1)
VARIANT(launcher, launches_indirectly, from_stock_5_0, .start = START_NOTHING, .parameter = 1, .server = STOCK_5_0)

BARE_CASE(launcher, stops_waiting_for_a_dead_child)
{
    start_launcher();
    pmix_nspace_t job;
    OK(spawn(PLAIN, SHELL("sleep 0.2"), NULL, 1, job));
    pmix_proc_t child = proc(job, 0);
    GIVES(PMIx_tool_set_server(&child, (pmix_info_t[]){number(PMIX_TIMEOUT, 60)}, 1), PMIX_ERR_UNREACH);
}

BARE_CASE(launcher, notices_its_parents_end)
{
    int ends[2];
    CHECK(pipe(ends) == 0, "pipe");
    setenv("PMIX_KEEPALIVE_PIPE", formatted("%d", ends[0]), 1);
    setenv("PMIX_LAUNCHER_RNDZ_FILE", "rendezvous", 1);
    start_launcher();
    CHECK(strcmp(strtok(read_file("rendezvous"), "\n"), own_text(PMIX_MYSERVER_URI)) == 0, "the file's address");
    expect("");
    close(ends[1]);
    expect("E");
    CHECK(strcmp(find(probe('E')->last->info, PMIX_EVENT_AFFECTED_PROC)->data.proc->nspace, "PMIX_KEEPALIVE_PIPE") == 0,
          "PRRTE would not know the event");
}

TOOL_ROLE(harvests)
{
    infos_t info = WITH(yes(PMIX_SETUP_APP_ENVARS), text(PMIX_PERSONALITY, "ompi"));
    OK(spawn(info, SHELL("true"), ENV("OMPI_MCA_own=app"), 1, NULL));
}

CASE(launcher, harvests_for_a_spawn, TOOL_HOST)
{
    char **env = ENV("OMPI_MCA_btl=self", "OMPI_MCA_own=caller", "PMIX_MCA_x=1", "UNRELATED=1");
    join(start_role_with("harvests", (struct launch){.env = env}));
    check_env(seen.spawn_env, "OMPI_MCA_btl", "self");
    check_env(seen.spawn_env, "PMIX_MCA_x", "1");
    check_env(seen.spawn_env, "OMPI_MCA_own", "app");
    check_env(seen.spawn_env, "UNRELATED", NULL);
}
