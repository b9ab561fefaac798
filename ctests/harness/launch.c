/* Starts the other processes of a case, each on the library that it asks for. */
#include "internal.h"

#include <libgen.h>
#include <spawn.h>

const char *library_path(enum library library)
{
    static const char *const variables[] = {"CTEST_LIBRARY", "CTEST_STOCK_4_2", "CTEST_STOCK_5_0", "CTEST_STOCK_6_1"};
    const char *path = getenv(variables[library]);
    CHECK(path && access(path, R_OK) == 0, "no library at %s: run `make peers`", path ? path : variables[library]);
    return path;
}

char **change_env(char **env, const char *change)
{
    size_t length = strcspn(change, "="), kept = 0;
    for (char **entry = env; *entry; entry++)
        if (strncmp(*entry, change, length) != 0 || (*entry)[length] != '=') env[kept++] = *entry;
    env = reallocarray(env, kept + 2, sizeof *env);
    if (change[length]) env[kept++] = strdup(change);
    env[kept] = NULL;
    return env;
}

char **on_library(char **env, enum library library)
{
    const char *path = library_path(library);
    env = change_env(env, formatted("CTEST_EXPECTED_LIBRARY=%s", path));
    return change_env(env, formatted("LD_LIBRARY_PATH=%s", dirname(strdup(path))));
}

pid_t start_self(const char *option, const char *argument, char **env)
{
    char *argv[] = {(char *) program, (char *) option, (char *) argument, NULL};
    pid_t pid;
    CHECK(posix_spawn(&pid, program, NULL, NULL, argv, env) == 0, "harness: cannot start a process");
    return pid;
}

static pid_t start(const char *role, char **env, struct launch how)
{
    env = on_library(env, how.library ? how.library : this_case->clients);
    if (how.tcp || this_case->tcp) env = change_env(env, "PMIX_MCA_ptl=tcp");
    for (char **change = how.env; change && *change; change++) env = change_env(env, *change);
    return start_self("--role", role, env);
}

pid_t launch_with(const char *nspace, pmix_rank_t rank, const char *role, struct launch how)
{
    return start(role, fork_env(nspace, rank, make_env((const char *const *) environ)), how);
}

pid_t launch(const char *nspace, pmix_rank_t rank, const char *role)
{
    return launch_with(nspace, rank, role, (struct launch){0});
}

void run_ranks(const char *nspace, unsigned size, const char *role)
{
    pid_t ranks[size];
    for (unsigned rank = 0; rank < size; rank++) ranks[rank] = launch(nspace, rank, role);
    for (unsigned rank = 0; rank < size; rank++) join(ranks[rank]);
}

pid_t start_role_with(const char *role, struct launch how)
{
    return start(role, make_env((const char *const *) environ), how);
}

pid_t start_role(const char *role)
{
    return start_role_with(role, (struct launch){0});
}
