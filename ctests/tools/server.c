/* A server's side: its files, its addresses, and whom it admits. */
#include "tools.h"

#include <fcntl.h>
#include <sched.h>

static char *own_file(void)
{
    return rendezvous_file(formatted("%d", getpid()));
}

static pid_t start_by_uri(const char *role, const char *name)
{
    char **env = ENV(formatted("URI=%s", own_text(PMIX_MYSERVER_URI)), name ? formatted("NAME=%s", name) : "NAME");
    return start_role_with(role, (struct launch){.env = env});
}

static pmix_status_t init_by_uri(void)
{
    infos_t info = WITH(text(PMIX_SERVER_URI, getenv("URI")), number(PMIX_USERID, 7), number(PMIX_GRPID, 7));
    return tool_init(getenv("NAME") ? concat(info, WITH(text(PMIX_TOOL_NSPACE, getenv("NAME")))) : info);
}

BARE_ROLE(is_admitted)
{
    OK(init_by_uri());
    OK(PMIx_tool_finalize());
}

BARE_ROLE(is_refused)
{
    GIVES(init_by_uri(), PMIX_ERR_UNREACH);
}

TOOL_ROLE(works)
{
    CHECK(strcmp(who_serves(), "host") == 0, "the query failed");
    pmix_value_t *value, mine = text("", "value").value;
    pmix_proc_t job = proc("job", PMIX_RANK_WILDCARD);
    OK(PMIx_Get(&job, REGISTERED_KEY, NULL, 0, &value));
    CHECK(is_text(value, "job"), "the job's value");
    OK(PMIx_Put(PMIX_GLOBAL, "key", &mine));
    OK(PMIx_Commit());
    OK(PMIx_Fence(NULL, 0, NULL, 0));
    pmix_nspace_t spawned;
    OK(spawn(WITH(yes(PMIX_REQUESTOR_IS_CLIENT)), SHELL("true"), NULL, 1, spawned));
    CHECK(strcmp(spawned, "spawned") == 0, "spawned %s", spawned);
}

CASE(toolserver, serves_a_tool, TOOL_HOST)
{
    add_job("job", 2);
    add('A', ANY_CODE, PLAIN);
    add('B', CODES(PMIX_ERR_LOST_CONNECTION), PLAIN);
    pid_t tool = start_role("works");
    join(tool);
    CHECK(seen.tools == 1 && seen.uid == geteuid() && seen.gid == getegid() && seen.pid == tool, "the tool's ids");
    CHECK(seen.spawned_by_tool && !seen.spawned_by_client, "the spawn was not marked as a tool's");
    CHECK(same_proc(seen.spawner, proc("host-tool1", 0)), "the spawn was %s's", seen.spawner.nspace);
    expect("");
    CHECK(seen.finalized == 0, "client_finalized was called for a tool");
    pmix_value_t *value;
    CHECK(EVENTUALLY(PMIx_Get(&seen.spawner, "key", NULL, 0, &value) != PMIX_SUCCESS), "the tool's data stayed");
}
VARIANT(toolserver, serves_a_tool, over_tcp, TOOL_HOST, .tcp = true)
VARIANT(toolserver, serves_a_tool, of_stock_5_0, TOOL_HOST, .clients = STOCK_5_0)

TOOL_ROLE(asks)
{
    CHECK(strcmp(who_serves(), "host") == 0, "the query failed");
    pmix_pdata_t published = {.key = "some-key"};
    OK(PMIx_Lookup(&published, 1, NULL, 0));
    CHECK(is_text(&published.value, "published-value"), "the lookup's result");
    pmix_nspace_t spawned; /* stock 6.1 crashes without it */
    OK(spawn(PLAIN, SHELL("true"), NULL, 1, spawned));
}

CASE(toolserver, answers, TOOL_HOST, .clients = STOCK_4_2)
{
    join(start_role("asks"));
    CHECK(seen.tools == 1 && seen.spawns == 1, "the host did not hear of the tool");
}
VARIANT(toolserver, answers, as_stock_4_2, TOOL_HOST, .server = STOCK_4_2)
VARIANT(toolserver, answers, as_stock_5_0, TOOL_HOST, .server = STOCK_5_0)
VARIANT(toolserver, answers, as_stock_6_1, TOOL_HOST, .server = STOCK_6_1)
VARIANT(toolserver, answers, stock_6_1, TOOL_HOST, .clients = STOCK_6_1)

TOOL_ROLE(dies)
{
    pass();
}

CASE(toolserver, reports_a_dead_tool, TOOL_HOST)
{
    add('A', ANY_CODE, PLAIN);
    join(start_role("dies"));
    expect("A");
    CHECK(probe('A')->last->code == PMIX_ERR_LOST_CONNECTION, "event %d", probe('A')->last->code);
    CHECK(same_proc(probe('A')->last->source, proc("host-tool1", 0)), "the event's source");
}

CASE(toolserver, says_when_to_drop_a_tools_job, TOOL_HOST)
{
    add('A', ANY_CODE, PLAIN);
    add('B', CODES(PMIX_ERR_LOST_CONNECTION), PLAIN);
    add_nspace("kept", 1, job_map(1));
    join(start_by_uri("is_admitted", "kept"));
    expect("B");
}

CASE(toolserver, lets_the_host_decide, TOOL_HOST)
{
    join(start_by_uri("is_admitted", "named"));
    CHECK(seen.uid == geteuid() && seen.gid == getegid(), "the host was given the ids that the tool stated");
    join(start_by_uri("is_refused", "host"));
    seen.refuse = true;
    join(start_by_uri("is_refused", NULL));
    CHECK(seen.tools == 2, "%d upcalls", seen.tools);
}

CASE(toolserver, needs_the_directive, .module = &tool_module)
{
    join(start_by_uri("is_refused", "named"));
    CHECK(seen.tools == 0, "the host was asked");
}

CASE(toolserver, needs_the_upcall, .info = tool_support)
{
    join(start_by_uri("is_refused", "named"));
}

CASE(toolserver, keeps_another_users_names, TOOL_HOST)
{
    pmix_proc_t rank = proc("theirs", 0), second = proc("theirs2", 1);
    GIVES(PMIx_server_register_client(&rank, OTHER_USER, OTHER_GROUP, NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED);
    GIVES(PMIx_server_register_client(&second, OTHER_USER, OTHER_GROUP, NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED);
    join(start_by_uri("is_refused", "theirs"));
    join(start_by_uri("is_refused", "theirs2"));
    CHECK(seen.tools == 0, "the host was asked");
}

BARE_ROLE(is_dropped)
{
    OK(init_by_uri());
    post("attached", 0);
    CHECK(EVENTUALLY(!PMIx_tool_is_connected()), "the tool kept its connection");
}

CASE(toolserver, takes_a_name_back_for_another_user, TOOL_HOST)
{
    add('A', ANY_CODE, PLAIN);
    pid_t tool = start_by_uri("is_dropped", "later");
    await_post("attached", 0);
    pmix_proc_t rank = proc("later", 0);
    GIVES(PMIx_server_register_client(&rank, OTHER_USER, OTHER_GROUP, NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED);
    join(tool);
    expect("");
}

BARE_ROLE(foreign_is_refused)
{
    become_other_user();
    GIVES(init_by_uri(), PMIX_ERR_UNREACH);
}

static void cannot_read_the_job(void)
{
    OK(init_by_uri());
    pmix_value_t *value;
    pmix_proc_t job = proc("job", PMIX_RANK_WILDCARD);
    GIVES(PMIx_Get(&job, REGISTERED_KEY, NULL, 0, &value), PMIX_ERR_NO_PERMISSIONS);
    OK(PMIx_tool_finalize());
}

BARE_ROLE(foreign_is_admitted)
{
    become_other_user();
    cannot_read_the_job();
}

CASE(toolserver, refuses_another_user, TOOL_HOST, .needs = NEEDS_ROOT)
{
    join(start_by_uri("foreign_is_refused", NULL));
    CHECK(seen.tools == 0, "the host was asked");
}

BARE_CASE(toolserver, admits_another_user_if_asked, .needs = NEEDS_ROOT)
{
    start_host_with(&tool_module, WITH(yes(PMIX_SERVER_TOOL_SUPPORT), yes(PMIX_SERVER_ALLOW_FOREIGN_TOOLS)));
    add_job("job", 1);
    join(start_by_uri("foreign_is_admitted", NULL));
    CHECK(seen.uid == OTHER_USER && seen.gid != 0 && seen.gid != 7, "the host was told %u:%u", seen.uid, seen.gid);
    join(start_by_uri("foreign_is_refused", "job"));
}

BARE_ROLE(is_a_rank_too)
{
    OK(tool_init(PLAIN));
    CHECK(is_text(job_value(me.nspace, REGISTERED_KEY), "job"), "it is not a rank");
    OK(PMIx_Fence(NULL, 0, NULL, 0));
    OK(PMIx_tool_finalize());
}

CASE(toolserver, launches_a_tool_as_a_rank, TOOL_HOST)
{
    add_job("job", 2);
    run_ranks("job", 2, "is_a_rank_too");
}
VARIANT(toolserver, launches_a_tool_as_a_rank, with_no_tool_support)
VARIANT(toolserver, launches_a_tool_as_a_rank, as_stock_5_0, TOOL_HOST, .server = STOCK_5_0)

BARE_ROLE(comes_and_goes)
{
    for (int i = 0; i < 200; i++) {
        OK(init_by_uri());
        OK(PMIx_Fence(NULL, 0, NULL, 0));
        OK(PMIx_tool_finalize());
    }
}

static bool knows_no_tools(void)
{
    pmix_query_t query = {.keys = ENV(PMIX_QUERY_NAMESPACES)};
    infos_t results = PLAIN;
    return PMIx_Query_info(&query, 1, &results.at, &results.n) != PMIX_SUCCESS ||
           !strstr(results.at[0].value.data.string, "tool");
}

BARE_CASE(toolserver, stays_small, .seconds = 30)
{
    start_host_with(&(pmix_server_module_t){.tool_connected = tool_module.tool_connected}, tool_support());
    int descriptors = count_entries("/proc/self/fd");
    join(start_by_uri("comes_and_goes", NULL));
    CHECK(seen.tools == 200 && EVENTUALLY(count_entries("/proc/self/fd") <= descriptors), "descriptors were left open");
    CHECK(EVENTUALLY(knows_no_tools()), "a tool's namespace is left");
}

BARE_CASE(rendezvous, files_are_private_and_go)
{
    umask(0);
    start_host_with(&tool_module, WITH(yes(PMIX_SERVER_TOOL_SUPPORT), yes(PMIX_SERVER_SESSION_SUPPORT),
                                       text(PMIX_SERVER_TMPDIR, "made/here"), text(PMIX_SERVER_NSPACE, "x/../../../up"),
                                       text(PMIX_LAUNCHER_RENDEZVOUS_FILE, "named")));
    struct stat file, directory;
    CHECK(stat("named", &file) == 0 && (file.st_mode & 0777) == 0600, "the file's mode is %o", file.st_mode);
    CHECK(stat("made", &directory) == 0 && (directory.st_mode & 0777) == 0700, "the directory's mode");
    CHECK(count_entries("made/here") == 3 && count_entries("made") == 1, "not three files, in one directory");
    CHECK(strcmp(strtok(read_file("named"), "\n"), own_text(PMIX_MYSERVER_URI)) == 0, "the address in the file");
    unlink("named");
    write_file("named", "someone else's");
    stop_host();
    CHECK(!is_there("made") && is_there("named"), "finalize removed too little or too much");
}

BARE_CASE(rendezvous, follows_no_link)
{
    write_file("precious", "kept");
    CHECK(symlink("precious", own_file()) == 0 && symlink("absent", system_file()) == 0, "symlink");
    GIVES(PMIx_server_init(NULL, (pmix_info_t[]){yes(PMIX_SERVER_SYSTEM_SUPPORT)}, 1), PMIX_ERR_EXISTS);
    start_host_with(&tool_module, tool_support());
    join(start_role("asks"));
    stop_host();
    CHECK(strcmp(read_file("precious"), "kept") == 0 && !is_there("absent") && is_there(own_file()), "a link was used");
}

BARE_CASE(rendezvous, unwritable_directory)
{
    capture(STDERR_FILENO, "errors");
    infos_t places = WITH(text(PMIX_SERVER_TMPDIR, "errors/below"), text(PMIX_SYSTEM_TMPDIR, "errors/below"));
    start_host_with(&tool_module, places);
    stop_host();
    CHECK(!*read_file("errors"), "a server with no tools printed: %s", read_file("errors"));
    infos_t info = concat(places, tool_support());
    GIVES(PMIx_server_init(NULL, info.at, info.n), PMIX_ERR_INIT);
    char *errors = read_file("errors");
    CHECK(count_lines(errors) == 1 && strstr(errors, "PMIX_SERVER_TMPDIR"), "it printed: %s", errors);
    CHECK(!PMIx_Initialized(), "the library stayed up");
}

BARE_CASE(rendezvous, none_unless_asked)
{
    int before = count_entries(scratch);
    start_host_with(&tool_module, PLAIN);
    CHECK(count_entries(scratch) == before, "the server wrote a file");
    CHECK(strstr(own_text(PMIX_SERVER_URI), "tcp4://127.0.0.1:"), "it listens on %s", own_text(PMIX_SERVER_URI));
}

BARE_CASE(listen, on_a_given_port)
{
    start_host_with(&tool_module, PLAIN);
    char *uri = own_text(PMIX_SERVER_URI);
    stop_host();
    start_host_with(&tool_module, WITH(number(PMIX_TCP_IPV4_PORT, atoi(strrchr(uri, ':') + 1)),
                                       text(PMIX_TCP_IF_INCLUDE, "127.0.0.0/8"), text(PMIX_TCP_REPORT_URI, "report")));
    CHECK(strcmp(strtok(read_file("report"), "\n"), uri) == 0, "it reported %s, not %s", read_file("report"), uri);
    stop_host();
    GIVES(PMIx_server_init(NULL, (pmix_info_t[]){text(PMIX_TCP_IF_INCLUDE, "absent0")}, 1), PMIX_ERR_NOT_AVAILABLE);
    setenv("PMIX_MCA_ptl_base_if_include", "absent0", 1);
    start_host_with(&tool_module, PLAIN);
    CHECK(strstr(own_text(PMIX_SERVER_URI), "127.0.0.1"), "a setting that matches nothing did not give way");
}

/* The other end of a link between two network namespaces that the case has made. */
static void go_remote(void)
{
    CHECK(unshare(CLONE_NEWNET) == 0, "unshare");
    CHECK(system(formatted("ip link add far type veth peer name near netns %d && ip addr add 192.0.2.2/24 dev far && "
                           "ip link set far up", getppid())) == 0, "cannot make a link");
    post("linked", 0);
}

BARE_ROLE(remote)
{
    go_remote();
    await_post("listening", 0);
    setenv("URI", strtok(read_file("report"), "\n"), 1);
    if (this_case->parameter)
        cannot_read_the_job();
    else
        GIVES(init_by_uri(), PMIX_ERR_UNREACH);
}

ROLE(connects)
{
    CHECK(strstr(getenv("PMIX_SERVER_URI41"), "127.0.0.1"), "a rank is sent to %s", getenv("PMIX_SERVER_URI41"));
}

BARE_CASE(listen, remotely, .needs = NEEDS_ROOT)
{
    CHECK(unshare(CLONE_NEWNET) == 0, "unshare");
    pid_t tool = start_role("remote");
    await_post("linked", 0);
    CHECK(system("ip link set lo up && ip addr add 192.0.2.1/24 dev near && ip link set near up") == 0, "ip");
    start_host_with(&tool_module, WITH(yes(PMIX_SERVER_REMOTE_CONNECTIONS), text(PMIX_TCP_REPORT_URI, "report"),
                                       (this_case->parameter ? yes : no)(PMIX_SERVER_ALLOW_FOREIGN_TOOLS)));
    CHECK(strstr(read_file("report"), "tcp4://192.0.2.1:"), "it reported %s", read_file("report"));
    add_job("job", 1);
    run_ranks("job", 1, "connects");
    post("listening", 0);
    join(tool);
    CHECK(seen.tools == this_case->parameter, "%d upcalls", seen.tools);
    CHECK(!seen.tools || (seen.uid == 65534 && seen.gid == 65534 && seen.pid == 0), "the host was told uid %u", seen.uid);
}
VARIANT(listen, remotely, with_foreign_tools, .start = START_NOTHING, .needs = NEEDS_ROOT, .parameter = 1)
