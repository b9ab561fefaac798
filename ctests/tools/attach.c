/* A tool finds its servers, and moves between them. Each case is the tool. */
#include "tools.h"

#include <sys/wait.h>

#define SERVED_BY(name) do { \
        const char *got = who_serves(); \
        CHECK(strcmp(got, name) == 0, "line %d: served by %s, not %s", __LINE__, got, name); \
    } while (0)

static char *uri_of(const char *server)
{
    return strtok(read_file(rendezvous_file(server)), "\n");
}

static void reaches(const char *server, infos_t info)
{
    OK(tool_init(info));
    CHECK(strncmp(me.nspace, server, strlen(server)) == 0 && me.rank == 0, "%s did not name this tool", server);
    CHECK(PMIx_tool_is_connected(), "not connected");
    CHECK(strcmp(own_text(PMIX_SERVER_NSPACE), server) == 0, "PMIX_SERVER_NSPACE is not %s", server);
    SERVED_BY(server);
    OK(PMIx_tool_finalize());
}

static void lists(const char *want)
{
    pmix_proc_t *servers;
    size_t count;
    char *got = "";
    OK(PMIx_tool_get_servers(&servers, &count));
    for (size_t i = 0; i < count; i++) got = formatted("%s%s", got, servers[i].nspace);
    free(servers);
    CHECK(strcmp(got, want) == 0, "the servers are %s, not %s", got, want);
}

BARE_CASE(tool, attaches_in_every_way)
{
    pid_t a = start_server("a"), b = start_server("b.with.dots"), system = start_server("system");
    reaches("a", WITH(pid_of(a)));
    reaches("b.with.dots", WITH(pid_of(b)));
    reaches("b.with.dots", WITH(text(PMIX_SERVER_NSPACE, "b.with.dots")));
    reaches("b.with.dots", WITH(text(PMIX_SERVER_URI, uri_of("b.with.dots"))));
    reaches("a", WITH(text(PMIX_TCP_URI, uri_of("a"))));
    reaches("a", WITH(text(PMIX_SERVER_URI, formatted("file:%s", rendezvous_file("a")))));
    reaches("a", WITH(pid_of(b), text(PMIX_TOOL_ATTACHMENT_FILE, rendezvous_file("a"))));
    write_file("typed", formatted("\xef\xbb\xbf\r\n  %s \r\n", uri_of("a")));
    reaches("a", WITH(text(PMIX_TOOL_ATTACHMENT_FILE, "typed")));
    reaches("system", WITH(yes(PMIX_CONNECT_TO_SYSTEM)));
    reaches("system", WITH(yes(PMIX_CONNECT_SYSTEM_FIRST)));
    reaches("system", WITH(text(PMIX_CONNECTION_ORDER, "PMIX_CONNECT_TO_SCHEDULER,PMIX_CONNECT_TO_SYSTEM")));
    end_server(system, "system");
    end_server(b, "b.with.dots");
    reaches("a", WITH(yes(PMIX_CONNECT_SYSTEM_FIRST)));
    reaches("a", PLAIN);
    GIVES(tool_init(WITH(yes(PMIX_CONNECT_TO_SYSTEM))), PMIX_ERR_UNREACH);
    GIVES(tool_init(WITH(pid_of(b))), PMIX_ERR_UNREACH);
    end_server(a, "a");
}

BARE_CASE(tool, refuses_bad_directives)
{
    const char *uri = "s.0;tcp4://127.0.0.1:0";
    GIVES(tool_init(WITH(text(PMIX_SERVER_URI, uri), text(PMIX_TCP_URI, uri))), PMIX_ERR_BAD_PARAM);
    GIVES(tool_init(WITH(text(PMIX_SERVER_URI, "nonsense"))), PMIX_ERR_BAD_PARAM);
    GIVES(tool_init(WITH(text(PMIX_CONNECTION_ORDER, "PMIX_TIMEOUT"))), PMIX_ERR_BAD_PARAM);
    GIVES(tool_init(WITH(number(PMIX_TOOL_RANK, 1))), PMIX_ERR_BAD_PARAM);
    CHECK(mkfifo("fifo", 0600) == 0, "mkfifo");
    GIVES(tool_init(WITH(text(PMIX_TOOL_ATTACHMENT_FILE, "fifo"))), PMIX_ERR_UNREACH);
    CHECK(!PMIx_Initialized() && !PMIx_tool_is_connected(), "a failed init left the library up");

    pmix_proc_t *servers, nobody = proc("nobody", 0);
    size_t count;
    GIVES(PMIx_tool_finalize(), PMIX_ERR_INIT);
    GIVES(attach(PLAIN, NULL), PMIX_ERR_INIT);
    GIVES(PMIx_tool_get_servers(&servers, &count), PMIX_ERR_INIT);
    GIVES(PMIx_tool_set_server(&nobody, NULL, 0), PMIX_ERR_INIT);
    GIVES(PMIx_tool_disconnect(&nobody), PMIX_ERR_INIT);
    GIVES(PMIx_tool_set_server_module((pmix_server_module_t *) &tool_module), PMIX_ERR_INIT);
}

BARE_CASE(tool, works_without_a_server)
{
    capture(STDERR_FILENO, "errors");
    OK(tool_init(WITH(yes(PMIX_TOOL_CONNECT_OPTIONAL))));
    CHECK(me.nspace[0] && me.rank == 0 && !PMIx_tool_is_connected(), "an optional connection");
    OK(PMIx_tool_finalize());
    CHECK(!*read_file("errors"), "it printed: %s", read_file("errors"));
    GIVES(tool_init(PLAIN), PMIX_ERR_UNREACH);
    CHECK(count_lines(read_file("errors")) == 1, "not one line: %s", read_file("errors"));

    pid_t a = start_server("a");
    OK(tool_init(WITH(yes(PMIX_TOOL_DO_NOT_CONNECT), text(PMIX_TOOL_NSPACE, "mine"), number(PMIX_TOOL_RANK, 3))));
    pmix_proc_t *servers, server = proc("a", 0), name;
    size_t count = 9;
    GIVES(PMIx_tool_get_servers(&servers, &count), PMIX_ERR_UNREACH);
    CHECK(count == 0 && !PMIx_tool_is_connected(), "it connected");
    GIVES(spawn(PLAIN, SHELL("true"), NULL, 1, NULL), PMIX_ERR_UNREACH);
    GIVES(PMIx_tool_set_server(&server, NULL, 0), PMIX_ERR_UNREACH);
    infos_t briefly = WITH(yes(PMIX_WAIT_FOR_CONNECTION), number(PMIX_TIMEOUT, 1));
    GIVES(PMIx_tool_set_server(&server, briefly.at, briefly.n), PMIX_ERR_TIMEOUT);
    add('A', CODES(E1), PLAIN);
    emit(E1, PLAIN);
    expect("A");

    OK(PMIx_tool_init(&name, NULL, 0));
    CHECK(same_proc(name, proc("mine", 3)), "the tool's name changed to %s.%u", name.nspace, name.rank);
    OK(PMIx_tool_finalize());
    SERVED_BY("a");
    OK(PMIx_tool_finalize());
    end_server(a, "a");
}

BARE_CASE(tool, waits_for_a_late_server)
{
    pid_t late = start_role_with("server", (struct launch){.env = ENV("SERVER_NAME=late")});
    reaches("late", WITH(pid_of(late), number(PMIX_CONNECT_MAX_RETRIES, 5), number(PMIX_CONNECT_RETRY_DELAY, 1)));
    end_server(late, "late");
}

BARE_CASE(tool, gives_up_on_a_silent_server)
{
    pid_t a = start_server("a");
    kill(a, SIGSTOP);
    CHECK(waitpid(a, NULL, WUNTRACED) == a, "the server did not stop");
    GIVES(tool_init(WITH(pid_of(a), number(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);
    kill(a, SIGCONT);
    reaches("a", WITH(pid_of(a)));
    end_server(a, "a");
}

BARE_CASE(tool, drives_its_own_progress)
{
    pid_t a = start_server("a");
    reaches("a", WITH(pid_of(a), yes(PMIX_EXTERNAL_PROGRESS), yes(PMIX_LAUNCHER)));
    end_server(a, "a");
}

BARE_CASE(tool, switches_between_servers)
{
    pid_t a = start_server("a"), b = start_server("b"), c = start_server("c");
    pmix_proc_t server, name;
    OK(tool_init(WITH(pid_of(a))));
    add('A', CODES(E1), PLAIN);
    add('L', CODES(PMIX_ERR_LOST_CONNECTION), PLAIN);
    OK(attach(WITH(pid_of(b)), &server));
    CHECK(same_proc(server, proc("b", 0)), "attached to %s", server.nspace);
    OK(attach(WITH(pid_of(b)), NULL));
    SERVED_BY("a");
    lists("ab");

    OK(PMIx_tool_set_server(&server, NULL, 0));
    SERVED_BY("b");
    CHECK(strcmp(own_text(PMIX_SERVER_URI), uri_of("b")) == 0, "PMIX_SERVER_URI is not b's");
    post("b-notify", 0);
    expect("A");
    CHECK(same_proc(probe('A')->last->source, server), "the event is not b's");

    OK(attach(WITH(yes(PMIX_PRIMARY_SERVER)), &server));
    SERVED_BY("c");
    lists("cab");
    GIVES(attach(PLAIN, NULL), PMIX_ERR_UNREACH);
    OK(PMIx_tool_disconnect(&server));
    GIVES(PMIx_tool_disconnect(&server), PMIX_ERR_NOT_FOUND);
    CHECK(!PMIx_tool_is_connected(), "another server became the primary one");
    SERVED_BY(PMIx_Error_string(PMIX_ERR_UNREACH));
    lists("ab");

    OK(PMIx_tool_connect_to_server(&name, (pmix_info_t[]){pid_of(c)}, 1));
    CHECK(same_proc(name, me), "the tool's name changed");
    SERVED_BY("c");
    end_server(a, "a");
    expect("L");
    lists("cb");
    OK(PMIx_tool_finalize());
    end_server(b, "b");
    end_server(c, "c");
}

BARE_CASE(tool, lists_available_servers)
{
    pid_t a = start_server("a"), system = start_server("system");
    OK(tool_init(WITH(yes(PMIX_TOOL_DO_NOT_CONNECT))));
    pmix_query_t query = {.keys = ENV(PMIX_QUERY_AVAIL_SERVERS)};
    infos_t results;
    OK(PMIx_Query_info(&query, 1, &results.at, &results.n));
    CHECK(results.n == 2, "%zu servers", results.n);
    pmix_data_array_t *second = results.at[1].value.data.darray;
    infos_t about = {second->array, second->size};
    CHECK(is_text(find(about, PMIX_SERVER_URI), uri_of("a")) && find(about, PMIX_SERVER_PIDINFO)->data.pid == a,
          "the second is not a");
    end_server(a, "a");
    end_server(system, "system");
}

BARE_CASE(rendezvous, leftovers_are_harmless)
{
    const char *names[] = {"a", "system"};
    for (size_t i = 0; i < COUNT(names); i++) {
        pid_t killed = start_server(names[i]);
        kill(killed, SIGKILL);
        reap(killed);
    }
    CHECK(is_there(rendezvous_file("a")) && is_there(system_file()), "nothing was left");
    pid_t b = start_server("b");
    reaches("b", WITH(yes(PMIX_CONNECT_SYSTEM_FIRST)));
    GIVES(tool_init(WITH(text(PMIX_SERVER_NSPACE, "a"))), PMIX_ERR_UNREACH);
    pid_t a = start_server("a"), system = start_server("system");
    reaches("a", WITH(text(PMIX_SERVER_NSPACE, "a")));
    reaches("system", WITH(yes(PMIX_CONNECT_TO_SYSTEM)));
    GIVES(PMIx_server_init(NULL, (pmix_info_t[]){yes(PMIX_SERVER_SYSTEM_SUPPORT)}, 1), PMIX_ERR_EXISTS);
    reaches("system", WITH(yes(PMIX_CONNECT_TO_SYSTEM)));
    end_server(a, "a");
    end_server(b, "b");
    end_server(system, "system");
}

BARE_ROLE(scheduler)
{
    OK(tool_init(WITH(yes(PMIX_SERVER_SCHEDULER), yes(PMIX_TOOL_DO_NOT_CONNECT), text(PMIX_TOOL_NSPACE, "sched"))));
    OK(PMIx_tool_set_server_module((pmix_server_module_t *) &tool_module));
    post("up", 0);
    await_post("end", 0);
    OK(PMIx_tool_finalize());
}

BARE_CASE(tool, attaches_to_a_scheduler)
{
    pid_t scheduler = start_role("scheduler");
    await_post("up", 0);
    reaches("sched", WITH(yes(PMIX_CONNECT_TO_SCHEDULER)));
    post("end", 0);
    join(scheduler);
}
