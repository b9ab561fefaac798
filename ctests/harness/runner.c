/* Runs every selected case in a process group of its own and prints the verdicts.
 * This process never calls the library. */
#include "internal.h"

#include <fcntl.h>
#include <ftw.h>
#include <getopt.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define BUSY_CASES 3 /* run at once, not counting those that have been running for ... */
#define STALLED 0.35 /* ... this many seconds: they are probably only waiting */

struct entry {
    const struct spec *spec;
    const char *area;
    pid_t pid;
    double began;
    bool over, passed;
    char *directory;
    char reason[400];
};

static const char *tier = "plain", *suppressions;
static char *work;
static volatile sig_atomic_t interrupted;

static _Noreturn void exec_case(const struct entry *e)
{
    setpgid(0, 0);
    signal(SIGPIPE, SIG_IGN); /* as resource managers do; the pages promise nothing about it */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (chdir(scratch = e->directory) != 0) _exit(2);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open("output", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    CHECK(!(e->spec->needs & NEEDS_ROOT) || geteuid() == 0, "this case needs root");
    setenv("CTEST_AREA", e->area, 1);
    setenv("CTEST_CASE", e->spec->name, 1);
    setenv("CTEST_SCRATCH", scratch, 1);
    setenv("TMPDIR", scratch, 1);
    setenv("HOME", scratch, 1);
    char **env = on_library(make_env((const char *const *) environ), e->spec->server);
    if (suppressions)
        execvpe("valgrind",
                (char *[]){"valgrind", "--quiet", "--trace-children=yes", "--error-exitcode=99", "--fair-sched=yes",
                           "--trace-children-skip=/bin/*,/usr/*", "--vgdb=no",
                           e->spec->leak_free ? "--leak-check=full" : "--leak-check=no",
                           "--show-leak-kinds=definite", "--errors-for-leak-kinds=definite",
                           formatted("--suppressions=%s", suppressions), (char *) program, "--case", NULL},
                env);
    else
        execve(program, (char *[]){(char *) program, "--case", NULL}, env);
    fail("harness: cannot run %s: %m", suppressions ? "valgrind" : program);
}

static FILE *open_in(const struct entry *e, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", e->directory, name);
    return fopen(path, "r");
}

static void begin(struct entry *e, size_t number)
{
    e->directory = formatted("%s/%zu", work, number);
    if (mkdir(e->directory, 0700) != 0 || (e->pid = fork()) < 0) {
        e->over = true;
        strcpy(e->reason, "harness: could not start the case");
        return;
    }
    if (e->pid == 0) exec_case(e);
    setpgid(e->pid, e->pid);
    e->began = now();
}

static void poll_case(struct entry *e)
{
    siginfo_t ended = {0};
    waitid(P_PID, e->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (!ended.si_pid && !interrupted && now() < e->began + (e->spec->seconds + 1) * slowdown) return;

    int status = 0;
    kill(-e->pid, SIGKILL); /* the case is not reaped yet, so this group is still its own */
    waitpid(e->pid, &status, 0);
    e->over = true;

    FILE *file = open_in(e, "reason");
    if (file) {
        if (fgets(e->reason, sizeof e->reason, file)) e->reason[strcspn(e->reason, "\n")] = 0;
        fclose(file);
    } else if (!ended.si_pid) {
        strcpy(e->reason, interrupted ? "interrupted" : "hung");
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == PASSED) {
        e->passed = true;
    } else {
        char how[100], line[240], last[240] = "";
        describe_exit(status, how, sizeof how);
        if ((file = open_in(e, "output"))) {
            while (fgets(line, sizeof line, file))
                if (line[0] != '\n') strcpy(last, line);
            fclose(file);
        }
        last[strcspn(last, "\n")] = 0;
        snprintf(e->reason, sizeof e->reason, "%s%s%s", how, *last ? "; last output: " : "", last);
    }
}

static void report(const struct entry *e)
{
    FILE *file;
    printf("%s %s: %s\n", e->passed ? "PASS" : "FAIL", e->spec->name, e->passed ? "ok" : e->reason);
    if (!e->passed && e->directory && getenv("CTEST_VERBOSE") && (file = open_in(e, "output"))) {
        for (char line[1000]; fgets(line, sizeof line, file);) printf("    | %s", line);
        fclose(file);
    }
    fflush(stdout);
}

static const char *tier_of(const struct spec *s)
{
    if (s->soak) return "soak";
    return s->needs || s->server || s->clients || s->other_server ? "peers" : "plain";
}

/* A whole name selects its case from any tier. */
static bool selected(const struct spec *s, char **prefixes)
{
    if (s->start >= START_ROLE || (suppressions && s->real_limits)) return false;
    bool in_tier = strcmp(tier, "all") == 0 || strcmp(tier, tier_of(s)) == 0;
    for (char **p = prefixes; *p; p++)
        if (strcmp(s->name, *p) == 0 || (in_tier && strncmp(s->name, *p, strlen(*p)) == 0)) return true;
    return in_tier && !*prefixes;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct entry *) a)->spec->name, ((const struct entry *) b)->spec->name);
}

static void interrupt(int signo)
{
    interrupted = 1;
}

static size_t run_all(struct entry *entries, size_t total)
{
    int most = strcmp(tier, "soak") == 0 ? 1 : suppressions ? 2 : 2 * BUSY_CASES;
    size_t started = 0, reported = 0, passed = 0;
    for (; reported < (interrupted ? started : total); usleep(2000)) {
        int busy = 0, running = 0;
        for (struct entry *e = entries + reported; e < entries + started; e++) {
            if (!e->over) poll_case(e);
            running += !e->over;
            busy += !e->over && now() < e->began + STALLED;
        }
        for (; !interrupted && started < total && busy++ < BUSY_CASES && running++ < most; started++)
            begin(&entries[started], started);
        for (; reported < started && entries[reported].over; reported++) {
            report(&entries[reported]);
            passed += entries[reported].passed;
        }
    }
    return passed;
}

/* Keeps the caller's PMIx settings, and hwloc's device probes, out of the cases. */
static void clean_environment(void)
{
    for (char **entry = make_env((const char *const *) environ); *entry; entry++)
        if (strncmp(*entry, "PMIX_", 5) == 0 && strncmp(*entry, "PMIX_LOG=", 9) != 0) unsetenv(strtok(*entry, "="));
    unsetenv("LD_BIND_NOW");
    setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
    setenv("HWLOC_COMPONENTS", "-gl", 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    remove(path);
    return 0;
}

static _Noreturn void usage(void)
{
    fprintf(stderr, "usage: %s -a AREA.so... [-t plain|peers|soak|all] [-v VALGRIND_SUPPRESSIONS] [-l] [PREFIX...]\n"
                    "CTEST_LIBRARY names the library to test. `make ctest` sets all of this.\n", program);
    exit(2);
}

int main(int argc, char **argv)
{
    program = realpath(argv[0], NULL);
    if (getenv("CTEST_SLOWDOWN") && atof(getenv("CTEST_SLOWDOWN")) > 1) slowdown = atof(getenv("CTEST_SLOWDOWN"));
    if (argc == 2 && strcmp(argv[1], "--case") == 0) be_case();
    if (argc == 3 && strcmp(argv[1], "--role") == 0) be_role(argv[2]);

    bool list = false;
    for (int option; (option = getopt(argc, argv, "a:t:v:l")) != -1;) {
        if (option == 'a') load_area(optarg);
        else if (option == 't') tier = optarg;
        else if (option == 'v') suppressions = optarg;
        else if (option == 'l') list = true;
        else usage();
    }
    if (!getenv("CTEST_LIBRARY")) usage();

    struct entry *entries = calloc(ndefined + 1, sizeof *entries);
    size_t total = 0;
    for (struct defined *d = defined; d < defined + ndefined; d++)
        if (selected(&d->spec, argv + optind)) entries[total++] = (struct entry){.spec = &d->spec, .area = d->area};
    qsort(entries, total, sizeof entries[0], by_name);
    if (total == 0) {
        fprintf(stderr, "no case in the tier '%s' has such a name\n", tier);
        return 2;
    }
    if (list) {
        for (size_t i = 0; i < total; i++) puts(entries[i].spec->name);
        return 0;
    }

    work = formatted("%s/ctests.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(work) || chmod(work, 0711) != 0) { /* a case may open its own folder to another user */
        perror(work);
        return 2;
    }
    clean_environment();
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    size_t passed = run_all(entries, total);
    nftw(work, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    printf("%zu passed, %zu failed\n", passed, total - passed);
    return passed != total;
}
