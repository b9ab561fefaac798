/* PMIx_Log: each message comes out once, wherever that is. */
#include "forwarding.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

static atomic_int logged;

static struct { pmix_op_cbfunc_t done; void *data; } pending;

static void *answer(void *unused)
{
    pending.done(PMIX_SUCCESS, pending.data);
    return NULL;
}

static void on_log(const pmix_proc_t *client, const pmix_info_t data[], size_t ndata, const pmix_info_t info[],
                   size_t ninfo, pmix_op_cbfunc_t done, void *done_data)
{
    infos_t directives = {(pmix_info_t *) info, ninfo};
    if (find(directives, "unanswered")) return;
    const pmix_value_t *source = find(directives, PMIX_LOG_SOURCE);
    CHECK(source && same_proc(*source->data.proc, *client), "the source is not the caller");
    for (size_t i = 0; i < ndata; i++) dprintf(100, "%s=%s;", data[i].key, data[i].value.data.string);
    logged += find(directives, PMIX_LOG_TIMESTAMP) != NULL;
    /* Stock deadlocks on an answer from inside the upcall. */
    pthread_t thread;
    pending.done = done;
    pending.data = done_data;
    CHECK(pthread_create(&thread, NULL, answer, NULL) == 0 && pthread_detach(thread) == 0, "no thread");
}

static const pmix_server_module_t logging = {.log = on_log};

static pmix_status_t try_log(infos_t data, infos_t info) { return PMIx_Log(data.at, data.n, info.at, info.n); }
static void log_with(infos_t data, infos_t info) { CHECK_STATUS(try_log(data, info), PMIX_SUCCESS, "PMIx_Log"); }

ROLE(logs)
{
    struct op op = {0};
    pmix_info_t data = text(PMIX_LOG_STDOUT, "second\n");
    log_with(WITH(text(PMIX_LOG_STDERR, "100%s %n\n")), WITH(yes(PMIX_LOG_GENERATE_TIMESTAMP)));
    CHECK_STATUS(outcome(PMIx_Log_nb(&data, 1, NULL, 0, op_done, &op), &op, "PMIx_Log_nb"), PMIX_SUCCESS, "PMIx_Log_nb");
}

static void run_logs(const char *out, const char *err, const char *at_host)
{
    capture();
    redirect(100, "host");
    add_job("job", 1);
    run_ranks("job", 1, "logs");
    stop_host();
    expect_file("out", out);
    expect_file("err", err);
    expect_file("host", at_host);
}

CASE(log, by_the_host, .module = &logging)
{
    run_logs("", "", "pmix.log.stderr=100%s %n\n;pmix.log.stdout=second\n;");
    CHECK(logged == 1, "%d messages had a timestamp", logged);
}
VARIANT(log, by_the_host, from_stock_4_2, .module = &logging, .clients = STOCK_4_2)
VARIANT(log, by_the_host, from_stock_5_0, .module = &logging, .clients = STOCK_5_0)
VARIANT(log, by_the_host, from_stock_6_1, .module = &logging, .clients = STOCK_6_1)
VARIANT(log, by_the_host, on_stock_4_2, .module = &logging, .server = STOCK_4_2)
VARIANT(log, by_the_host, on_stock_5_0, .module = &logging, .server = STOCK_5_0)

CASE(log, by_a_gateway, .module = &logging, .info = gateway) { run_logs("second\n", "100%s %n\n", ""); }
VARIANT(log, by_a_gateway, from_stock_5_0, .module = &logging, .info = gateway, .clients = STOCK_5_0)

CASE(log, by_the_rank_itself) { run_logs("second\n", "100%s %n\n", ""); }

BARE_CASE(log, by_a_singleton)
{
    capture();
    CHECK_STATUS(try_log(WITH(text(PMIX_LOG_STDOUT, "x")), PLAIN), PMIX_ERR_INIT, "before init");
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH, "PMIx_Init");
    log_with(WITH(text(PMIX_LOG_STDOUT, "alone")), PLAIN);
    CHECK(strcmp(contents("out"), "alone\n") == 0, "the call returned before the message was written");
    CHECK_STATUS(try_log(WITH(text(PMIX_LOG_JOB_RECORD, "x")), PLAIN), PMIX_ERR_UNREACH, "a host's channel");
}

ROLE(uses_directives)
{
    pmix_info_t epoch = typed(PMIX_LOG_TIMESTAMP, PMIX_TIME);
    epoch.value.data.time = 86400;
    log_with(WITH(text(PMIX_LOG_STDOUT, "a"), text(PMIX_LOG_STDOUT, "no"), text(PMIX_LOG_JOB_RECORD, "no")), WITH(yes(PMIX_LOG_ONCE)));
    log_with(WITH(text(PMIX_LOG_JOB_RECORD, "first"), text(PMIX_LOG_STDOUT, "no")), WITH(yes(PMIX_LOG_ONCE)));
    log_with(WITH(text(PMIX_LOG_STDOUT, "b"), text(PMIX_LOG_JOB_RECORD, "both")),
             WITH(yes(PMIX_LOG_TAG_OUTPUT), one_proc(PMIX_LOG_SOURCE, proc("forged", 9))));
    log_with(WITH(text(PMIX_LOG_STDOUT, "<c>")), WITH(yes(PMIX_LOG_XML_OUTPUT), yes(PMIX_LOG_TIMESTAMP_OUTPUT), epoch));
    CHECK_STATUS(try_log(WITH(number(PMIX_LOG_STDOUT, 1)), PLAIN), PMIX_ERR_BAD_PARAM, "not a string");
    CHECK_STATUS(try_log(PLAIN, PLAIN), PMIX_ERR_BAD_PARAM, "no data");
    CHECK_STATUS(try_log(WITH(text(PMIX_LOG_JOB_RECORD, "x")), WITH(yes("unanswered"), number(PMIX_TIMEOUT, 1))),
                 PMIX_ERR_TIMEOUT, "a silent host");
}

CASE(log, directives, .module = &logging, .info = gateway)
{
    setenv("TZ", "UTC0", 1);
    capture();
    redirect(100, "host");
    add_job("job", 1);
    run_ranks("job", 1, "uses_directives");
    expect_file("out", "a\n[job,0]<stdout>: b\n<stdout rank=\"0\" timestamp=\"Fri Jan  2 00:00:00 1970\">&lt;c&gt;&#010;</stdout>\n");
    expect_file("host", "pmix.log.jrec=first;pmix.log.jrec=both;");
}

ROLE(asks_for_help)
{
    infos_t topic = WITH(text(PMIX_LOG_KEY, "help.txt"), text(PMIX_LOG_VAL, "topic"));
    log_with(WITH(text(PMIX_LOG_STDERR, "help\n")), concat(topic, WITH(yes(PMIX_LOG_AGG))));
    log_with(WITH(text(PMIX_LOG_STDOUT, "each\n")), concat(topic, WITH(no(PMIX_LOG_AGG))));
}

CASE(log, help_is_aggregated, .info = gateway)
{
    capture();
    add_job("job", 3);
    run_ranks("job", 3, "asks_for_help");
    stop_host();
    expect_file("err", "help\n2 more processes have sent help message help.txt / topic\n");
    expect_file("out", "each\neach\neach\n");
}

ROLE(uses_syslog)
{
    log_with(WITH(text(PMIX_LOG_SYSLOG, "%n\nsshd: forged\n")), PLAIN);
    log_with(WITH(text(PMIX_LOG_LOCAL_SYSLOG, "note")), WITH(number(PMIX_LOG_SYSLOG_PRI, LOG_AUTH | LOG_NOTICE)));
    CHECK_STATUS(try_log(WITH(text(PMIX_LOG_GLOBAL_SYSLOG, "x")), PLAIN), PMIX_ERR_NOT_SUPPORTED, "no gateway");
}

BARE_CASE(log, syslog, .needs = NEEDS_ROOT)
{
    make_private("/dev");
    struct sockaddr_un address = {AF_UNIX, "/dev/log"};
    int daemon = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    CHECK(bind(daemon, (struct sockaddr *) &address, sizeof address) == 0, "cannot stand in for syslogd");
    start_host();
    add_job("job", 1);
    run_ranks("job", 1, "uses_syslog");
    const char *wanted[][2] = {{"<11>", "job:0 (uid 0) reports: %n\\nsshd: forged"}, {"<13>", "reports: note"}};
    char line[500];
    for (size_t i = 0; i < COUNT(wanted); i++) {
        memset(line, 0, sizeof line);
        CHECK(recv(daemon, line, sizeof line - 1, 0) > 0 && strncmp(line, wanted[i][0], 4) == 0 && strstr(line, wanted[i][1]),
              "syslog got '%s'", line);
    }
    CHECK(recv(daemon, line, sizeof line, 0) < 0, "a line too many");
}
