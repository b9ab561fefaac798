/* The calls that a server relays to its host, in both forms, under hosts that answer in each way. */
#include "core.h"

#include <sys/stat.h>

/* A case's parameter is the status that every call has to end with. */
#define VERDICT ((pmix_status_t) this_case->parameter)

static void check_upcall(const pmix_proc_t *caller, const pmix_info_t info[], size_t n)
{
    infos_t given = copy_of(info, n);
    CHECK(!caller || caller->rank == 0, "wrong caller");
    CHECK(is_text(find(given, "directive"), "passed on"), "a directive did not reach the host");
    CHECK(!caller || !strcmp(caller->nspace, "host") || is_number(find(given, PMIX_USERID), geteuid()), "wrong PMIX_USERID");
}

/* Success goes to the callback, a refusal is returned, and for a timeout there is no answer at all. */
#define ANSWER(...) \
    (VERDICT == PMIX_SUCCESS ? (done(PMIX_SUCCESS, __VA_ARGS__), PMIX_SUCCESS) : VERDICT == PMIX_ERR_TIMEOUT ? PMIX_SUCCESS : VERDICT)

static atomic_int results_held;

static pmix_info_t *held_result(void)
{
    results_held++;
    return concat(WITH(text("result", "yes")), PLAIN).at;
}

static void release_result(void *data)
{
    results_held--;
}
#define ANSWER_WITH_RESULTS ANSWER(held_result(), 1, data, release_result, NULL)

static pmix_status_t on_publish(const pmix_proc_t *caller, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done, void *data)
{
    check_upcall(caller, info, n);
    return ANSWER(data);
}

static pmix_status_t on_unpublish(const pmix_proc_t *caller, char **keys, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done, void *data)
{
    CHECK(!strcmp(keys[0], "key") && !keys[1], "wrong keys");
    return on_publish(caller, info, n, done, data);
}

static pmix_status_t on_lookup(const pmix_proc_t *caller, char **keys, const pmix_info_t info[], size_t n, pmix_lookup_cbfunc_t done, void *data)
{
    pmix_pdata_t found = {proc("publisher", 3), "key", text("", "value").value};
    check_upcall(caller, info, n);
    return ANSWER(&found, 1, data);
}

static pmix_status_t on_spawn(const pmix_proc_t *caller, const pmix_info_t info[], size_t n, const pmix_app_t apps[], size_t napps,
                              pmix_spawn_cbfunc_t done, void *data)
{
    check_upcall(caller, info, n);
    CHECK(napps == 2 && !strcmp(apps[0].argv[0], "first") && !strcmp(apps[1].cmd, "second") && apps[1].maxprocs == 3 &&
              !strcmp(apps[1].env[0], "A=b") && apps[0].cwd, "wrong applications");
    return ANSWER((pmix_nspace_t){"child"}, data);
}

static pmix_status_t on_connect(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done, void *data)
{
    CHECK(nprocs == 2 && same_proc(procs[1], proc("remote", ALL)), "wrong participants");
    return on_publish(NULL, info, n, done, data);
}

static pmix_status_t on_control(const pmix_proc_t *caller, const pmix_proc_t targets[], size_t ntargets, const pmix_info_t info[], size_t n,
                                pmix_info_cbfunc_t done, void *data)
{
    check_upcall(caller, info, n);
    CHECK(ntargets == 1 && same_proc(*targets, proc("remote", ALL)), "wrong targets");
    return ANSWER_WITH_RESULTS;
}

static pmix_status_t on_allocate(const pmix_proc_t *caller, pmix_alloc_directive_t directive, const pmix_info_t info[], size_t n,
                                 pmix_info_cbfunc_t done, void *data)
{
    check_upcall(caller, info, n);
    CHECK(directive == PMIX_ALLOC_EXTEND, "wrong directive");
    return ANSWER_WITH_RESULTS;
}

static pmix_status_t on_session(const pmix_proc_t *caller, uint32_t session, const pmix_info_t info[], size_t n, pmix_info_cbfunc_t done, void *data)
{
    check_upcall(caller, info, n);
    CHECK(session == 42, "wrong session");
    return ANSWER_WITH_RESULTS;
}

static pmix_status_t on_block(const pmix_proc_t *caller, pmix_resource_block_directive_t directive, const char *block,
                              const pmix_resource_unit_t *units, size_t nunits, const pmix_info_t *info, size_t n, pmix_op_cbfunc_t done, void *data)
{
    CHECK(directive == PMIX_RESOURCE_BLOCK_DEFINE && !strcmp(block, "block") && nunits == 1 && units->count == 4, "wrong block");
    return on_publish(caller, info, n, done, data);
}

static const pmix_server_module_t relaying = {
    .publish = on_publish, .lookup = on_lookup, .unpublish = on_unpublish, .spawn = on_spawn, .connect = on_connect,
    .disconnect = on_connect, .job_control = on_control, .allocate = on_allocate, .session_control = on_session,
    .resource_block = on_block};

static void looked_up(pmix_status_t status, pmix_pdata_t found[], size_t n, void *op)
{
    CHECK(status ? n == 0 : n == 1 && is_text(&found->value, "value"), "wrong result of PMIx_Lookup_nb");
    op_done(status, op);
}

static void spawned(pmix_status_t status, pmix_nspace_t nspace, void *op)
{
    CHECK(!strcmp(nspace, status ? "" : "child"), "wrong result of PMIx_Spawn_nb");
    op_done(status, op);
}

static void check_results(infos_t results)
{
    CHECK(VERDICT ? !results.at && !results.n : is_text(find(results, "result"), "yes"), "wrong results");
}

#define DIRECTIVES WITH(text("directive", "passed on"), timeout(VERDICT == PMIX_ERR_TIMEOUT), number(PMIX_USERID, 12345))
#define APPS (pmix_app_t[]){{.cmd = "/bin/first", .maxprocs = 1}, {.argv = ENV("second"), .env = ENV("A=b"), .maxprocs = 3}}, 2
#define UNITS &(pmix_resource_unit_t){PMIX_DEVTYPE_GPU, 4}, 1

static void call_with_callbacks(void)
{
    infos_t info = DIRECTIVES;
    pmix_proc_t procs[] = {proc("remote", ALL), me};
    struct op ops[7] = {0};
    struct reply replies[3] = {0};
    OK(PMIx_Publish_nb(ARGS(info), op_done, &ops[0]));
    OK(PMIx_Lookup_nb(ENV("key"), ARGS(info), looked_up, &ops[1]));
    OK(PMIx_Unpublish_nb(ENV("key"), ARGS(info), op_done, &ops[2]));
    OK(PMIx_Spawn_nb(ARGS(info), APPS, spawned, &ops[3]));
    OK(PMIx_Connect_nb(procs, 2, ARGS(info), op_done, &ops[4]));
    OK(PMIx_Disconnect_nb(procs, 2, ARGS(info), op_done, &ops[5]));
    OK(PMIx_Resource_block_nb(PMIX_RESOURCE_BLOCK_DEFINE, "block", UNITS, ARGS(info), op_done, &ops[6]));
    OK(PMIx_Job_control_nb(procs, 1, ARGS(info), replied, &replies[0]));
    OK(PMIx_Allocation_request_nb(PMIX_ALLOC_EXTEND, ARGS(info), replied, &replies[1]));
    OK(PMIx_Session_control(42, ARGS(info), replied, &replies[2]));
    for (size_t i = 0; i < COUNT(ops); i++) CHECK(await(&ops[i], "a request") == VERDICT, "request %zu ended with %d", i, ops[i].status);
    for (size_t i = 0; i < COUNT(replies); i++) {
        CHECK(await(&replies[i].op, "a request") == VERDICT, "request %zu with results ended with %d", i, replies[i].op.status);
        check_results(replies[i].infos.n ? replies[i].infos : PLAIN);
    }
}

static void call_and_wait(void)
{
    infos_t info = DIRECTIVES, results;
    pmix_proc_t procs[] = {proc("remote", ALL), me};
    pmix_pdata_t wanted = {.key = "key"};
    pmix_nspace_t child;
    GIVES(PMIx_Publish(ARGS(info)), VERDICT);
    GIVES(PMIx_Lookup(&wanted, 1, ARGS(info)), VERDICT);
    CHECK(VERDICT || (is_text(&wanted.value, "value") && same_proc(wanted.proc, proc("publisher", 3))), "wrong result of PMIx_Lookup");
    GIVES(PMIx_Unpublish(ENV("key"), ARGS(info)), VERDICT);
    GIVES(PMIx_Spawn(ARGS(info), APPS, child), VERDICT);
    CHECK(!strcmp(child, VERDICT ? "" : "child"), "wrong result of PMIx_Spawn");
    GIVES(PMIx_Connect(procs, 2, ARGS(info)), VERDICT);
    GIVES(PMIx_Disconnect(procs, 2, ARGS(info)), VERDICT);
    GIVES(PMIx_Resource_block(PMIX_RESOURCE_BLOCK_DEFINE, "block", UNITS, ARGS(info)), VERDICT);
    GIVES(PMIx_Job_control(procs, 1, ARGS(info), &results.at, &results.n), VERDICT);
    check_results(results);
    GIVES(PMIx_Allocation_request(PMIX_ALLOC_EXTEND, ARGS(info), &results.at, &results.n), VERDICT);
    check_results(results);
    GIVES(PMIx_Session_control(42, ARGS(info), NULL, NULL), VERDICT);
}

ROLE(makes_every_request)
{
    call_with_callbacks();
    /* Both forms share their timer, and each blocking call would take its own second. */
    if (VERDICT != PMIX_ERR_TIMEOUT) call_and_wait();
}

TWO_WAY_CASE(requests, granted, .module = &relaying)
{
    add_job("job", 1);
    run_ranks("job", 1, "makes_every_request");
    role_makes_every_request();
    CHECK(EVENTUALLY(results_held == 0), "the host's results were not released");
}
CASE(requests, refused, .module = &relaying, .parameter = PMIX_ERR_NO_PERMISSIONS) { requests_granted(); }
CASE(requests, timed_out, .module = &relaying, .parameter = PMIX_ERR_TIMEOUT) { requests_granted(); }
CASE(requests, without_upcalls, .parameter = PMIX_ERR_NOT_SUPPORTED) { requests_granted(); }

IN_CLIENT_CASE(requests, bad_arguments, .module = &relaying)
{
    GIVES(PMIx_Publish(NULL, 0), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Publish(ARGS(WITH(yes("key"), timeout(-1)))), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Lookup(NULL, 1, NULL, 0), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Lookup_nb(NULL, NULL, 0, looked_up, NULL), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Spawn(NULL, 0, NULL, 0, NULL), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Spawn(NULL, 0, &(pmix_app_t){.maxprocs = 1}, 1, NULL), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Connect(NULL, 0, NULL, 0), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Disconnect(NULL, 1, NULL, 0), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Job_control(NULL, 1, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM);
    GIVES(PMIx_Abort(1, NULL, NULL, 1), PMIX_ERR_BAD_PARAM);
}

IN_CLIENT_CASE(requests, lookup_of_several_keys, .module = &cluster_module)
{
    pmix_pdata_t wanted[] = {{.key = "absent"}, {.key = "b"}, {.key = "a"}};
    OK(PMIx_Publish(ARGS(WITH(text("a", "1"), text("b", "2")))));
    OK(PMIx_Lookup(wanted + 1, 2, NULL, 0));
    CHECK(is_text(&wanted[1].value, "2") && is_text(&wanted[2].value, "1") && same_proc(wanted[1].proc, me), "wrong values");
    OK(PMIx_Unpublish(ENV("a"), NULL, 0));
    GIVES(PMIx_Lookup(wanted, 3, NULL, 0), PMIX_ERR_PARTIAL_SUCCESS);
    CHECK(wanted[0].value.type == PMIX_UNDEF && is_text(&wanted[1].value, "2") && wanted[2].value.type == PMIX_UNDEF, "wrong values");
    OK(PMIx_Unpublish(NULL, NULL, 0));
    GIVES(PMIx_Lookup(wanted, 3, NULL, 0), PMIX_ERR_NOT_FOUND);
}

ROLE(connects)
{
    pmix_proc_t jobs[] = {proc("a", ALL), proc("b", ALL)}, other = jobs[me.nspace[0] == 'a'];
    put_text(PMIX_GLOBAL, "from", me.nspace);
    OK(PMIx_Commit());
    OK(PMIx_Connect(jobs, 2, NULL, 0));
    check_text(other, REGISTERED_KEY, WITH(yes(PMIX_OPTIONAL)), other.nspace);
    check_text(proc(other.nspace, 0), "from", PLAIN, other.nspace);
    OK(PMIx_Disconnect((pmix_proc_t[]){other, proc(me.nspace, ALL)}, 2, NULL, 0));
}

TWO_WAY_CASE(requests, connect_two_local_jobs)
{
    add_job("a", 2);
    add_job("b", 1);
    pid_t other = launch("b", 0, "connects");
    run_ranks("a", 2, "connects");
    join(other);
}

static atomic_int aborts;

static pmix_status_t on_abort(const pmix_proc_t *caller, void *object, int status, const char *message, pmix_proc_t procs[], size_t n,
                              pmix_op_cbfunc_t done, void *data)
{
    CHECK(same_proc(*caller, proc("job", 0)), "wrong caller");
    CHECK(status == 1 ? !message && !procs && !n : !strcmp(message, "why") && n == 1 && procs->rank == 5, "wrong abort %d", status);
    aborts++;
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

static void abort_from_handler(struct call *call)
{
    CHECK(PMIx_Abort(1, NULL, NULL, 0) == PMIX_SUCCESS, "PMIx_Abort failed in a handler");
}

ROLE(aborts)
{
    OK(PMIx_Abort(1, NULL, NULL, 0));
    OK(PMIx_Abort(2, "why", (pmix_proc_t[]){proc("job", 5)}, 1));
    probe('A')->hook = abort_from_handler;
    add('A', CODES(E1), PLAIN);
    emit(E1, PLAIN);
    expect("A");
}

static const pmix_server_module_t aborting = {.abort = on_abort};

CASE(requests, abort, .module = &aborting)
{
    add_job("job", 1);
    run_ranks("job", 1, "aborts");
    CHECK(aborts == 3, "%d of three aborts reached the host", aborts);
}

ROLE(leaves_files)
{
    CHECK(system("mkdir -p tree/inner && touch file kept tree/inner/leaf") == 0, "cannot make files");
    OK(PMIx_Job_control(&me, 1, ARGS(WITH(text(PMIX_REGISTER_CLEANUP, formatted("%s/file", scratch)))), NULL, NULL));
    OK(PMIx_Job_control(&me, 1, ARGS(WITH(text(PMIX_REGISTER_CLEANUP_DIR, formatted("%s/tree", scratch)), yes(PMIX_CLEANUP_RECURSIVE))), NULL, NULL));
    CHECK(access("file", F_OK) == 0, "the file went before its rank");
    pass();
}

CASE(requests, files_of_a_dead_rank_are_removed)
{
    add_job("job", 1);
    run_ranks("job", 1, "leaves_files");
    CHECK(EVENTUALLY(access("file", F_OK) && access("tree", F_OK)) && access("kept", F_OK) == 0, "wrong files were removed");
}
