#include "tools.h"

#include <fcntl.h>
#include <grp.h>

struct seen seen;

static void on_tool(pmix_info_t *info, size_t ninfo, pmix_tool_connection_cbfunc_t done, void *data)
{
    infos_t about = {info, ninfo};
    const pmix_value_t *nspace = find(about, PMIX_NSPACE), *pid = find(about, PMIX_PROC_PID);
    seen.uid = find(about, PMIX_USERID)->data.uint32;
    seen.gid = find(about, PMIX_GRPID)->data.uint32;
    seen.pid = pid ? pid->data.pid : 0;
    char *assigned = formatted("%s-tool%d", me.nspace, ++seen.tools);
    pmix_proc_t name = nspace ? proc(nspace->data.string, find(about, PMIX_RANK)->data.rank) : proc(assigned, 0);
    done(seen.refuse ? PMIX_ERR_NO_PERMISSIONS : PMIX_SUCCESS, &name, data);
}

static pmix_status_t on_query(pmix_proc_t *caller, pmix_query_t *queries, size_t nqueries, pmix_info_cbfunc_t done,
                              void *data)
{
    infos_t answer = concat(WITH(text(queries[0].keys[0], me.nspace)), PLAIN);
    done(PMIX_SUCCESS, answer.at, answer.n, data, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t on_spawn(const pmix_proc_t *caller, const pmix_info_t info[], size_t ninfo,
                              const pmix_app_t apps[], size_t napps, pmix_spawn_cbfunc_t done, void *data)
{
    infos_t given = {(pmix_info_t *) info, ninfo};
    seen.spawner = *caller;
    seen.spawned_by_tool = find(given, PMIX_REQUESTOR_IS_TOOL);
    seen.spawned_by_client = find(given, PMIX_REQUESTOR_IS_CLIENT);
    seen.spawn_env = apps[0].env ? make_env((const char *const *) apps[0].env) : NULL;
    seen.spawns++;
    pmix_proc_t job = proc("spawned", 0);
    done(PMIX_SUCCESS, job.nspace, data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_lookup(const pmix_proc_t *caller, char **keys, const pmix_info_t info[], size_t ninfo,
                               pmix_lookup_cbfunc_t done, void *data)
{
    pmix_pdata_t found = {.proc = me, .value = text("", "published-value").value};
    snprintf(found.key, sizeof found.key, "%s", keys[0]);
    done(PMIX_SUCCESS, &found, 1, data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_notify(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
                               pmix_info_t info[], size_t ninfo, pmix_op_cbfunc_t done, void *data)
{
    seen.event = code;
    seen.event_source = *source;
    seen.events++;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(const pmix_proc_t *client, void *object, pmix_op_cbfunc_t done, void *data)
{
    seen.finalized++;
    return PMIX_OPERATION_SUCCEEDED;
}

const pmix_server_module_t tool_module = {.tool_connected = on_tool, .query = on_query, .spawn = on_spawn,
                                          .lookup = on_lookup, .notify_event = on_notify,
                                          .client_finalized = on_finalized};

infos_t tool_support(void)
{
    return concat(WITH(yes(PMIX_SERVER_TOOL_SUPPORT)), PLAIN);
}

/* It raises E1 each time that a tool has posted "NAME-notify". */
BARE_ROLE(server)
{
    const char *name = getenv("SERVER_NAME");
    bool is_system = strcmp(name, "system") == 0;
    start_host_with(&tool_module, WITH(text(PMIX_SERVER_NSPACE, name),
                                       yes(is_system ? PMIX_SERVER_SYSTEM_SUPPORT : PMIX_SERVER_TOOL_SUPPORT)));
    post(formatted("%s-up", name), getpid());
    char *end = formatted("%s-end.%d", name, getpid()), *wish = formatted("%s-notify.0", name);
    for (unsigned pause = 0; !is_there(end) && !is_there("reason"); back_off(&pause))
        if (rmdir(wish) == 0) emit_from(me, E1, PLAIN);
    stop_host();
}

pid_t start_server(const char *name)
{
    pid_t server = start_role_with("server", (struct launch){.env = ENV(formatted("SERVER_NAME=%s", name))});
    await_post(formatted("%s-up", name), server);
    return server;
}

void end_server(pid_t server, const char *name)
{
    post(formatted("%s-end", name), server);
    join(server);
}

pmix_status_t tool_init(infos_t info)
{
    return PMIx_tool_init(&me, info.at, info.n);
}

pmix_status_t attach(infos_t info, pmix_proc_t *server)
{
    return PMIx_tool_attach_to_server(NULL, server, info.at, info.n);
}

pmix_info_t pid_of(pid_t pid)
{
    pmix_info_t info = typed(PMIX_SERVER_PIDINFO, PMIX_PID);
    info.value.data.pid = pid;
    return info;
}

pmix_status_t spawn(infos_t info, char **argv, char **env, int count, pmix_nspace_t nspace)
{
    pmix_app_t app = {.cmd = argv[0], .argv = argv, .env = env, .maxprocs = count};
    return PMIx_Spawn(info.at, info.n, &app, 1, nspace);
}

/* Stock launchers call back twice. */
static void ignore(pmix_status_t status, void *data)
{
}

void release_launcher(pmix_proc_t launcher)
{
    infos_t whom = concat(WITH(one_proc(PMIX_EVENT_CUSTOM_RANGE, launcher), yes(PMIX_EVENT_NON_DEFAULT)), PLAIN);
    OK(PMIx_Notify_event(PMIX_DEBUGGER_RELEASE, &me, PMIX_RANGE_CUSTOM, whom.at, whom.n, ignore, NULL));
}

const char *who_serves(void)
{
    pmix_query_t query = {.keys = ENV(WHO_KEY)};
    infos_t results = PLAIN;
    doing = "PMIx_Query_info";
    pmix_status_t status = PMIx_Query_info(&query, 1, &results.at, &results.n);
    return status == PMIX_SUCCESS ? find(results, WHO_KEY)->data.string : PMIx_Error_string(status);
}

char *own_text(const char *key)
{
    pmix_value_t *value = NULL;
    CHECK(PMIx_Get(&me, key, NULL, 0, &value) == PMIX_SUCCESS && value->type == PMIX_STRING, "no text under %s", key);
    return value->data.string;
}

static char *node(void)
{
    static char name[256];
    gethostname(name, sizeof name - 1);
    name[strcspn(name, ".")] = 0;
    return name;
}

char *rendezvous_file(const char *ending)
{
    return formatted("%s/pmix.%s.tool.%s", scratch, node(), ending);
}

char *system_file(void)
{
    return formatted("%s/pmix.sys.%s", scratch, node());
}

unsigned count_lines(const char *text)
{
    unsigned lines = 0;
    while (*text) lines += *text++ == '\n';
    return lines;
}

void capture(int stream, const char *path)
{
    CHECK(dup2(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644), stream) == stream, "cannot write %s", path);
}

void become_other_user(void)
{
    CHECK(setgroups(0, NULL) == 0 && setgid(OTHER_GROUP) == 0 && setuid(OTHER_USER) == 0, "cannot change user");
}
