/* A host that takes tools, and what the cases of this folder share. */
#ifndef TOOLS_H
#define TOOLS_H

#include "harness.h"

#include <signal.h>
#include <sys/stat.h>

/* The host answers a query for this key with its own namespace. */
#define WHO_KEY "tools.who"
enum { OTHER_USER = 4242, OTHER_GROUP = 4343 };

/* What the host's upcalls have been given. */
struct seen {
    atomic_int tools, finalized, spawns, events;
    atomic_bool refuse;
    uint32_t uid, gid;
    pid_t pid;
    pmix_status_t event;
    pmix_proc_t event_source, spawner;
    bool spawned_by_tool, spawned_by_client;
    char **spawn_env;
};
extern struct seen seen;
extern const pmix_server_module_t tool_module;

infos_t tool_support(void);
#define TOOL_HOST .module = &tool_module, .info = tool_support

/* Starts a further server of that name, with tool support, which runs until end_server. */
pid_t start_server(const char *name);
void end_server(pid_t server, const char *name);

pmix_status_t tool_init(infos_t info); /* into `me` */
pmix_status_t attach(infos_t info, pmix_proc_t *server);
pmix_info_t pid_of(pid_t pid);
pmix_status_t spawn(infos_t info, char **argv, char **env, int count, pmix_nspace_t nspace);
#define SHELL(script) ENV("/bin/sh", "-c", script)
#define SELF_AS(role) ENV(program, "--role", role)

void release_launcher(pmix_proc_t launcher); /* PMIX_DEBUGGER_RELEASE */
const char *who_serves(void); /* the primary server's answer to WHO_KEY, or the status's name */
char *own_text(const char *key);
char *rendezvous_file(const char *ending); /* pmix.HOST.tool.ENDING in `scratch` */
char *system_file(void);
unsigned count_lines(const char *text);
void capture(int stream, const char *path);
void become_other_user(void);

#endif
