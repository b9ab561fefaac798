/* Heartbeat and file monitors. */
#include "forwarding.h"

static atomic_int alerts;

static pmix_status_t on_notify(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range, pmix_info_t info[],
                               size_t ninfo, pmix_op_cbfunc_t done, void *data)
{
    alerts += code == E1 || code == PMIX_MONITOR_HEARTBEAT_ALERT || code == PMIX_MONITOR_FILE_ALERT;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_monitor(const pmix_proc_t *caller, const pmix_info_t *what, pmix_status_t code, const pmix_info_t info[],
                                size_t ninfo, pmix_info_cbfunc_t done, void *data)
{
    if (strcmp(what->key, "site.load") != 0) return PMIX_ERR_NOT_SUPPORTED;
    pmix_info_t result = number("site.load", code);
    done(PMIX_SUCCESS, &result, 1, data, NULL, NULL);
    return PMIX_SUCCESS;
}

static const pmix_server_module_t module = {.notify_event = on_notify, .monitor = on_monitor};

static pmix_status_t monitor(pmix_info_t what, pmix_status_t code, infos_t info)
{
    infos_t results = PLAIN;
    return PMIx_Process_monitor(&what, code, info.at, info.n, &results.at, &results.n);
}

static pmix_status_t watch_beats(const char *id, pmix_status_t code)
{
    return monitor(yes(PMIX_MONITOR_HEARTBEAT), code,
                   WITH(text(PMIX_MONITOR_ID, id), number(PMIX_MONITOR_HEARTBEAT_TIME, 1), number(PMIX_MONITOR_HEARTBEAT_DROPS, 1)));
}

static void beat(void)
{
    if (this_case->clients == OURS && !this_case->tcp) {
        PMIx_Heartbeat();
        return;
    }
    pmix_info_t request = typed(PMIX_SEND_HEARTBEAT, PMIX_POINTER);
    CHECK_STATUS(PMIx_Process_monitor_nb(&request, PMIX_SUCCESS, NULL, 0, NULL, NULL), PMIX_SUCCESS, "a heartbeat");
}

static void grow(void) { dprintf(100, "."); }

/* No alert while `sign` is given for longer than the monitor allows, and one when it stops. */
static void expect_one_alert(void (*sign)(void), const char *id)
{
    for (double end = now() + 2.5; now() < end; usleep(100000)) sign();
    CHECK(probe('A')->calls == 0, "an alert for a live process");
    CHECK(EVENTUALLY(probe('A')->calls == 1), "no alert");
    CHECK(same_proc(probe('A')->last->source, me), "the alert names another process");
    CHECK(is_text(find(probe('A')->last->info, PMIX_MONITOR_ID), id), "the alert names another monitor");
}

ROLE(stops_beating)
{
    add('A', CODES(E1), PLAIN);
    CHECK_STATUS(watch_beats("pulse", E1), PMIX_SUCCESS, "PMIx_Process_monitor");
    expect_one_alert(beat, "pulse");
}

CASE(monitor, heartbeats, .module = &module, .seconds = 15)
{
    add_job("job", 1);
    run_ranks("job", 1, "stops_beating");
    CHECK(alerts == 1, "the host heard of %d alerts", alerts);
}
VARIANT(monitor, heartbeats, by_request, .module = &module, .seconds = 15, .tcp = true)
VARIANT(monitor, heartbeats, of_stock_5_0, .module = &module, .seconds = 15, .clients = STOCK_5_0)

ROLE(stops_writing)
{
    CHECK(mkdir("own", 0700) == 0 && chdir("own") == 0, "cannot change folder");
    redirect(100, "progress");
    add('A', CODES(PMIX_MONITOR_FILE_ALERT), PLAIN);
    CHECK_STATUS(monitor(text(PMIX_MONITOR_FILE, "progress"), PMIX_SUCCESS,
                         WITH(text(PMIX_MONITOR_ID, "file"), yes(PMIX_MONITOR_FILE_SIZE), number(PMIX_MONITOR_FILE_CHECK_TIME, 1),
                              number(PMIX_MONITOR_FILE_DROPS, 1))),
                 PMIX_SUCCESS, "PMIx_Process_monitor");
    expect_one_alert(grow, "file");
}

CASE(monitor, files, .module = &module, .seconds = 15)
{
    add_job("job", 1);
    run_ranks("job", 1, "stops_writing");
    CHECK(alerts == 1, "the host heard of %d alerts", alerts);
}

ROLE(cancels_or_leaves)
{
    CHECK_STATUS(watch_beats("a", E1), PMIX_SUCCESS, "a monitor");
    CHECK_STATUS(watch_beats("a", E1), PMIX_ERR_EXISTS, "the same name");
    CHECK_STATUS(monitor(yes(PMIX_MONITOR_HEARTBEAT), E1, PLAIN), PMIX_ERR_BAD_PARAM, "no period");
    if (me.rank == 0) return;
    if (me.rank == 1) pass();
    CHECK_STATUS(watch_beats("b", E1), PMIX_SUCCESS, "a second monitor");
    CHECK_STATUS(monitor(text(PMIX_MONITOR_CANCEL, "a"), E1, PLAIN), PMIX_SUCCESS, "cancelling one");
    CHECK_STATUS(monitor(text(PMIX_MONITOR_CANCEL, "a"), E1, PLAIN), PMIX_ERR_NOT_FOUND, "cancelling it again");
    CHECK_STATUS(monitor(typed(PMIX_MONITOR_CANCEL, PMIX_STRING), E1, PLAIN), PMIX_SUCCESS, "cancelling all");
    usleep(2500000);
}

CASE(monitor, ends, .module = &module)
{
    add_job("job", 3);
    run_ranks("job", 3, "cancels_or_leaves");
    CHECK(alerts == 0, "%d alerts from monitors that had ended", alerts);
}

static void on_results(pmix_status_t status, pmix_info_t *info, size_t ninfo, void *op, pmix_release_cbfunc_t release, void *held)
{
    CHECK(is_number(find((infos_t){info, ninfo}, "site.load"), E2), "not the host's result");
    if (release) release(held);
    op_done(status, op);
}

ROLE(asks_the_host)
{
    struct op op = {0};
    pmix_info_t what = yes("site.load");
    CHECK_STATUS(outcome(PMIx_Process_monitor_nb(&what, E2, NULL, 0, on_results, &op), &op, "monitor"), PMIX_SUCCESS,
                 "PMIx_Process_monitor_nb");
    CHECK_STATUS(monitor(yes("site.unknown"), E2, PLAIN), PMIX_ERR_NOT_SUPPORTED, "an unknown monitor");
}

CASE(monitor, of_the_host, .module = &module)
{
    add_job("job", 1);
    run_ranks("job", 1, "asks_the_host");
}

ROLE(beats_on_stock)
{
    CHECK_STATUS(monitor(yes(PMIX_MONITOR_HEARTBEAT), E1, WITH(number(PMIX_MONITOR_HEARTBEAT_TIME, 1), range(PMIX_RANGE_GLOBAL))),
                 PMIX_SUCCESS, "PMIx_Process_monitor");
    for (double end = now() + 2.5; now() < end; usleep(100000)) PMIx_Heartbeat();
    post("silent", 0);
    await_post("alerted", 0);
}

CASE(monitor, on_stock_5_0, .module = &module, .server = STOCK_5_0, .seconds = 15)
{
    add_job("job", 1);
    add('A', CODES(PMIX_MONITOR_HEARTBEAT_ALERT), PLAIN);
    pid_t rank = launch("job", 0, "beats_on_stock");
    await_post("silent", 0);
    CHECK(probe('A')->calls == 0, "the heartbeats did not count");
    CHECK(EVENTUALLY(probe('A')->calls > 0), "no alert");
    post("alerted", 0);
    join(rank);
}

BARE_ROLE(pries)
{
    CHECK(seteuid(4242) == 0, "cannot change user");
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_SUCCESS, "PMIx_Init");
    infos_t each_second = WITH(number(PMIX_MONITOR_FILE_CHECK_TIME, 1));
    CHECK_STATUS(monitor(text(PMIX_MONITOR_FILE, "closed/file"), E1, each_second), PMIX_ERR_NO_PERMISSIONS, "root's file");
    CHECK_STATUS(monitor(text(PMIX_MONITOR_FILE, "/"), E1, each_second), PMIX_SUCCESS, "anyone's file");
}

CASE(monitor, has_the_requesters_rights, .needs = NEEDS_ROOT)
{
    pmix_proc_t rank = proc("job", 0);
    CHECK(chmod(".", 0777) == 0 && mkdir("closed", 0700) == 0, "cannot set the scene");
    add_nspace("job", 1, job_map(1));
    CHECK_STATUS(PMIx_server_register_client(&rank, 4242, 4242, NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED, "register");
    run_ranks("job", 1, "pries");
}
