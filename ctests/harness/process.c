/* The life of one process of a case: how it starts, waits for the others, and ends. */
#include "internal.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

static bool in_role;

const char *_Atomic doing = "starting";
const char *scratch, *program;
const struct spec *this_case;
double slowdown = 1;

double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

void back_off(unsigned *microseconds)
{
    if (*microseconds < 10000) *microseconds += *microseconds / 4 + 20;
    usleep(*microseconds);
}

void pass(void)
{
    _exit(PASSED);
}

void fail(const char *format, ...)
{
    char path[PATH_MAX], reason[400];
    int used = in_role ? snprintf(reason, 100, "client %.40s.%u: ", me.nspace, me.rank) : 0;
    va_list args;
    va_start(args, format);
    vsnprintf(reason + used, sizeof reason - used - 1, format, args);
    va_end(args);
    strcat(reason, "\n");
    snprintf(path, sizeof path, "%s/reason", scratch);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    _exit(write(fd, reason, strlen(reason)) > 0 ? 1 : 2);
}

static bool exists(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scratch, name);
    return access(path, F_OK) == 0;
}

void describe_exit(int status, char *out, size_t size)
{
    if (WIFSIGNALED(status))
        snprintf(out, size, "killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        snprintf(out, size, "exited with status %d", WEXITSTATUS(status));
}

void post(const char *flag, unsigned index)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%u", scratch, flag, index);
    CHECK(mkdir(path, 0700) == 0, "harness: cannot post %s", flag);
}

void await_post(const char *flag, unsigned index)
{
    static char name[80], activity[120];
    snprintf(name, sizeof name, "%s.%u", flag, index);
    snprintf(activity, sizeof activity, "waiting for another process to reach '%s'", name);
    doing = activity;
    for (unsigned pause = 0; !exists(name); back_off(&pause))
        CHECK(!exists("reason"), "another process failed");
}

int reap(pid_t client)
{
    int status = 0;
    pid_t ended;
    doing = "waiting for a client to exit";
    for (unsigned pause = 0; (ended = waitpid(client, &status, WNOHANG)) == 0; back_off(&pause))
        CHECK(!exists("reason"), "another process failed");
    CHECK(ended == client, "harness: process %d is not a child", client);
    return status;
}

void join(pid_t client)
{
    char how[100];
    int status = reap(client);
    describe_exit(status, how, sizeof how);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == PASSED, "a client %s", how);
}

static void out_of_time(int signo)
{
    fail("hung (%s)", doing);
}

static void check_library(void)
{
    const char *wanted = getenv("CTEST_EXPECTED_LIBRARY");
    void *symbol = dlsym(RTLD_DEFAULT, "PMIx_Error_string");
    struct stat loaded, named;
    Dl_info where;
    CHECK(symbol && dladdr(symbol, &where), "the library lacks PMIx_Error_string");
    CHECK(stat(where.dli_fname, &loaded) == 0 && stat(wanted, &named) == 0 &&
              loaded.st_dev == named.st_dev && loaded.st_ino == named.st_ino,
          "the library in use is %s, not %s", where.dli_fname, wanted);
}

static void arrive(void)
{
    scratch = getenv("CTEST_SCRATCH");
    load_area(getenv("CTEST_AREA"));
    this_case = find_spec(getenv("CTEST_CASE"));
    signal(SIGALRM, out_of_time);
    /* A role gives up sooner than its host, because it knows the better reason. */
    alarm((this_case->seconds - (in_role && this_case->seconds > 2 ? 2 : 0)) * slowdown);
    check_library();
}

static void attach_to_parent(void)
{
    infos_t info = WITH(typed(PMIX_SERVER_PIDINFO, PMIX_PID), text(PMIX_SERVER_TMPDIR, scratch),
                        text(PMIX_SYSTEM_TMPDIR, scratch));
    info.at[0].value.data.pid = getppid();
    CHECK_STATUS(PMIx_tool_init(&me, info.at, info.n), PMIX_SUCCESS, "PMIx_tool_init");
}

void be_role(const char *name)
{
    in_role = true;
    arrive();
    const struct spec *role = find_spec(name);
    if (role->start == START_TOOL_ROLE)
        attach_to_parent();
    else if (role->start != START_BARE_ROLE)
        CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_SUCCESS, "PMIx_Init");
    role->body();
    doing = "finalizing";
    /* A client that only ran a case of its own has no peers to disturb by just leaving. */
    if (role->start == START_ROLE) PMIx_Finalize(NULL, 0);
    if (role->start == START_TOOL_ROLE) PMIx_tool_finalize();
    pass();
}

void be_case(void)
{
    arrive();
    if (this_case->start == START_HOST || this_case->start == START_CLIENT) start_host();
    if (this_case->start == START_CLIENT) {
        add_job("job", 1);
        run_ranks("job", 1, this_case->name);
    } else if (this_case->start == START_NODES) {
        run_on_nodes();
    } else {
        this_case->body();
    }
    pass();
}
