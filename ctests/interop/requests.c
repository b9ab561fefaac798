/* Events and the requests that a server passes to its host, between every pairing of client and server. */
#include "interop.h"

static atomic_int upcalls;

static void run_one_rank(const char *role)
{
    add_job("job", 1);
    run_ranks("job", 1, role);
    CHECK(EVENTUALLY(upcalls == 1), "the host had %d upcalls, want 1", upcalls);
}

/* ---- Events ---- */

static void check_event(char letter, pmix_proc_t source, const char *message)
{
    CHECK(EVENTUALLY(probe(letter)->calls > 0), "the event '%s' did not arrive", message);
    const struct call *call = probe(letter)->last;
    CHECK(same_proc(call->source, source), "'%s' came from %s.%u", message, call->source.nspace, call->source.rank);
    CHECK(is_text(find(call->info, PMIX_EVENT_TEXT_MESSAGE), message), "the event '%s' lost its info", message);
}

ROLE(trades_events)
{
    add('H', CODES(E1), PLAIN);
    add('P', CODES(E2), PLAIN);
    post("listening", me.rank);
    check_event('H', proc("host", 0), "from the host");
    fence(false);
    if (me.rank == 0)
        notify(E2, &me, PMIX_RANGE_NAMESPACE, WITH(text(PMIX_EVENT_TEXT_MESSAGE, "from a rank")));
    else
        check_event('P', proc("job", 0), "from a rank");
    fence(false);
}

MATRIX_CASE(events)
{
    add_job("job", 2);
    pid_t ranks[] = {launch("job", 0, "trades_events"), launch("job", 1, "trades_events")};
    await_post("listening", 0);
    await_post("listening", 1);
    notify(E1, &me, PMIX_RANGE_LOCAL, WITH(text(PMIX_EVENT_TEXT_MESSAGE, "from the host")));
    join(ranks[0]);
    join(ranks[1]);
    CHECK(same_proc(host.event_source, proc("job", 0)), "the rank's event did not reach the host");
}

/* ---- Publish, lookup and unpublish ---- */

ROLE(uses_names)
{
    pmix_pdata_t found = {.key = "test.port"};
    pmix_info_t port = text(found.key, "tcp://1234");
    if (me.rank == 0) OK(PMIx_Publish(&port, 1));
    fence(false);
    OK(PMIx_Lookup(&found, 1, NULL, 0));
    CHECK(is_text(&found.value, "tcp://1234") && same_proc(found.proc, proc("job", 0)), "the lookup found something else");
    fence(false);
    if (me.rank == 0) OK(PMIx_Unpublish((char *[]){"test.port", NULL}, NULL, 0));
    fence(false);
    CHECK_STATUS(PMIx_Lookup(&(pmix_pdata_t){.key = "test.port"}, 1, NULL, 0), PMIX_ERR_NOT_FOUND, "a lookup after unpublish");
}

MATRIX_CASE(publish, .module = &cluster_module)
{
    add_job("job", 2);
    run_ranks("job", 2, "uses_names");
}

/* ---- Spawn ---- */

static pmix_spawn_cbfunc_t spawned;
static void *spawned_data;

static pmix_status_t on_spawn(const pmix_proc_t *parent, const pmix_info_t info[], size_t ninfo, const pmix_app_t apps[],
                              size_t napps, pmix_spawn_cbfunc_t done, void *data)
{
    CHECK(same_proc(*parent, proc("job", 0)), "the spawn came from %s.%u", parent->nspace, parent->rank);
    CHECK(is_text(find((infos_t){(pmix_info_t *) info, ninfo}, PMIX_MAPBY), "node"), "the spawn lost its job info");
    CHECK(napps == 2 && strcmp(apps[0].cmd, "/bin/true") == 0 && strcmp(apps[0].argv[1], "an argument") == 0 &&
              !apps[0].argv[2] && is_text(&(pmix_value_t){PMIX_STRING, .data.string = (char *) env_value(apps[0].env, "A")}, "b") &&
              apps[0].maxprocs == 1 && apps[1].maxprocs == 2 && strcmp(apps[1].cwd, "/") == 0 &&
              is_text(find((infos_t){apps[1].info, apps[1].ninfo}, PMIX_HOST), "node1"),
          "the spawn's applications changed on the way");
    spawned = done;
    spawned_data = data;
    upcalls++;
    return PMIX_SUCCESS;
}

ROLE(spawns)
{
    pmix_info_t mapping = text(PMIX_MAPBY, "node"), where = text(PMIX_HOST, "node1");
    pmix_app_t apps[] = {{"/bin/true", ENV("true", "an argument"), ENV("A=b"), "/", 1, NULL, 0},
                         {"/bin/false", ENV("false"), NULL, "/", 2, &where, 1}};
    pmix_nspace_t child = "";
    OK(PMIx_Spawn(&mapping, 1, apps, COUNT(apps), child));
    CHECK(strcmp(child, "child") == 0, "the new job is called '%s'", child);
    CHECK(is_number(get(proc(child, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), 3), "the new job's size is wrong");
}

static const pmix_server_module_t spawning_module = {.spawn = on_spawn};

MATRIX_CASE(spawn, .module = &spawning_module)
{
    add_job("job", 1);
    pid_t parent = launch("job", 0, "spawns");
    CHECK(EVENTUALLY(upcalls == 1), "the spawn did not reach the host");
    add_job("child", 3);
    spawned(PMIX_SUCCESS, (pmix_nspace_t){"child"}, spawned_data);
    join(parent);
}

/* ---- Connect ---- */

ROLE(connects)
{
    pmix_proc_t jobs[] = {proc("left", PMIX_RANK_WILDCARD), proc("right", PMIX_RANK_WILDCARD)};
    pmix_proc_t other = jobs[strcmp(me.nspace, "left") == 0];
    put("test.address", text("", me.nspace).value);
    OK(PMIx_Commit());
    OK(PMIx_Connect(jobs, 2, NULL, 0));
    CHECK(is_text(get(other, REGISTERED_KEY), other.nspace), "the other job's data is wrong");
    CHECK(is_text(get(proc(other.nspace, 0), "test.address"), other.nspace), "the other job's address is wrong");
    OK(PMIx_Disconnect(jobs, 2, NULL, 0));
}

MATRIX_CASE(connect, .module = &cluster_module)
{
    add_job("left", 1);
    add_job("right", 2);
    pid_t left = launch("left", 0, "connects");
    run_ranks("right", 2, "connects");
    join(left);
}

/* ---- Query, log and abort ---- */

static void release_nothing(void *unused) {}

static pmix_status_t on_query(pmix_proc_t *who, pmix_query_t *queries, size_t n, pmix_info_cbfunc_t done, void *data)
{
    CHECK(n == 1 && strcmp(queries->keys[0], PMIX_QUERY_QUEUE_STATUS) == 0 && !queries->keys[1] &&
              is_text(find((infos_t){queries->qualifiers, queries->nqual}, PMIX_ALLOC_QUEUE), "batch"),
          "the query changed on the way");
    upcalls++;
    done(PMIX_SUCCESS, concat(WITH(text(PMIX_QUERY_QUEUE_STATUS, "draining")), PLAIN).at, 1, data, release_nothing, NULL);
    return PMIX_SUCCESS;
}

static pmix_op_cbfunc_t logged;
static void *logged_data;

static void on_log(const pmix_proc_t *who, const pmix_info_t entries[], size_t n, const pmix_info_t directives[],
                   size_t ndirectives, pmix_op_cbfunc_t done, void *data)
{
    CHECK(is_text(find((infos_t){(pmix_info_t *) entries, n}, PMIX_LOG_JOB_RECORD), "step 1"), "the log entry changed on the way");
    logged = done;
    logged_data = data;
    upcalls++;
}

static pmix_status_t on_abort(const pmix_proc_t *who, void *object, int status, const char message[], pmix_proc_t procs[],
                              size_t n, pmix_op_cbfunc_t done, void *data)
{
    CHECK(status == 42 && strcmp(message, "why") == 0 && n == 1 && same_proc(procs[0], proc("other", 3)),
          "the abort changed on the way");
    upcalls++;
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

static const pmix_server_module_t answering_module = {.query = on_query, .log = on_log, .abort = on_abort};

ROLE(queries)
{
    pmix_info_t queue = text(PMIX_ALLOC_QUEUE, "batch");
    pmix_query_t query = {ENV(PMIX_QUERY_QUEUE_STATUS), &queue, 1};
    infos_t results;
    OK(PMIx_Query_info(&query, 1, &results.at, &results.n));
    CHECK(is_text(find(results, PMIX_QUERY_QUEUE_STATUS), "draining"), "the answer changed on the way");
}

MATRIX_CASE(query, .module = &answering_module) { run_one_rank("queries"); }

ROLE(logs)
{
    pmix_info_t entry = text(PMIX_LOG_JOB_RECORD, "step 1");
    OK(PMIx_Log(&entry, 1, NULL, 0));
}

MATRIX_CASE(log, .module = &answering_module)
{
    add_job("job", 1);
    pid_t rank = launch("job", 0, "logs");
    CHECK(EVENTUALLY(upcalls == 1), "the log entry did not reach the host");
    if (logged) logged(PMIX_SUCCESS, logged_data);
    join(rank);
}

ROLE(aborts_another)
{
    pmix_proc_t victim = proc("other", 3);
    OK(PMIx_Abort(42, "why", &victim, 1));
}

MATRIX_CASE(abort, .module = &answering_module) { run_one_rank("aborts_another"); }
