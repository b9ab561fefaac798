/* Hosts old and new, and the ways in which they start ranks. */
#include "core.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>

ROLE(exchanges)
{
    put_text(PMIX_GLOBAL, "name", me.nspace);
    exchange();
    check_text(proc(me.nspace, 0), "name", PLAIN, me.nspace);
}

BARE_ROLE(is_refused)
{
    GIVES(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH);
}

enum { NEVER, INLINE, LATER, BY_RETURN, REFUSES, REFUSES_INLINE, REFUSES_LATER };
static struct { pmix_op_cbfunc_t _Atomic done; void *data, *object; atomic_int finalized; } connected;

static pmix_status_t on_connected(const pmix_proc_t *client, void *object, pmix_op_cbfunc_t done, void *data)
{
    long how = this_case->parameter;
    CHECK(same_proc(*client, proc("job", 0)), "client_connected names another process");
    if (how == INLINE || how == REFUSES_INLINE) done(how == INLINE ? PMIX_SUCCESS : PMIX_ERR_NO_PERMISSIONS, data);
    connected.object = object;
    connected.data = data;
    connected.done = done;
    return how == BY_RETURN ? PMIX_OPERATION_SUCCEEDED : how == REFUSES ? PMIX_ERR_NO_PERMISSIONS : PMIX_SUCCESS;
}

static pmix_status_t on_finalized(const pmix_proc_t *client, void *object, pmix_op_cbfunc_t done, void *data)
{
    connected.finalized += object == &connected;
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}
static const pmix_server_module_t old_host = {.client_connected = on_connected, .client_finalized = on_finalized};

ROLE(waits_for_the_verdict)
{
    await_post("verdict", 0);
    if (this_case->parameter == LATER) OK(PMIx_Commit());
    else CHECK(EVENTUALLY(PMIx_Commit() != PMIX_SUCCESS), "a refused rank is still served");
}

CASE(connected, never_answered, .module = &old_host, .parameter = NEVER)
{
    long how = this_case->parameter;
    pmix_proc_t client = proc("job", 0);
    capture_log();
    add('A', ANY_CODE, PLAIN);
    add_nspace("job", 1, job_map(1));
    GIVES(PMIx_server_register_client(&client, geteuid(), getegid(), &connected, NULL, NULL), PMIX_OPERATION_SUCCEEDED);
    bool is_later = how == LATER || how == REFUSES_LATER;
    pid_t rank = launch("job", 0, is_later ? "waits_for_the_verdict" : how >= REFUSES ? "is_refused" : "exchanges");
    if (is_later) {
        CHECK(EVENTUALLY(connected.done), "client_connected was not called");
        usleep(200000 * slowdown);
        connected.done(how == LATER ? PMIX_SUCCESS : PMIX_ERR_NO_PERMISSIONS, connected.data);
        post("verdict", 0);
    }
    join(rank);
    CHECK(connected.object == &connected && connected.finalized == (how < REFUSES), "wrong upcalls");
    expect("");
}
VARIANT(connected, never_answered, for_stock, .module = &old_host, .parameter = NEVER, .clients = STOCK_5_0)
#define CONNECTED(name, how) TWO_WAY_CASE(connected, name, .module = &old_host, .parameter = how) { connected_never_answered(); }
CONNECTED(answered_inline, INLINE)
CONNECTED(answered_later, LATER)
CONNECTED(answered_by_return, BY_RETURN)
CONNECTED(refused_by_return, REFUSES)
CONNECTED(refused_inline, REFUSES_INLINE)
CONNECTED(refused_later, REFUSES_LATER)

ROLE(asks_for_the_newest_upcalls)
{
    GIVES(PMIx_Session_control(1, ARGS(WITH(yes(PMIX_SESSION_PAUSE))), NULL, NULL), PMIX_ERR_NOT_SUPPORTED);
    GIVES(PMIx_Resource_block(PMIX_RESOURCE_BLOCK_DELETE, "block", NULL, 0, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
}

/* A 4.2 host's module has 28 slots. Parentheses keep the header from passing the length. */
BARE_CASE(hosts, short_module_before_garbage)
{
    size_t page = sysconf(_SC_PAGESIZE), length = 28 * sizeof(void *);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages + page, 0x81, page);
    if (this_case->parameter) CHECK(mprotect(pages + page, page, PROT_NONE) == 0, "mprotect");
    OK((PMIx_server_init)((pmix_server_module_t *) (pages + page - length), NULL, 0));
    add_job("job", 1);
    run_ranks("job", 1, "asks_for_the_newest_upcalls");
}
VARIANT(hosts, short_module_before_garbage, that_is_unmapped, .start = START_NOTHING, .parameter = true)

ROLE(sees_its_setup)
{
    CHECK(getenv("FROM_SETUP") && !strcmp(getenv("FROM_SETUP"), "yes"), "the set-up did not reach the rank");
    role_exchanges();
}

/* As Slurm does, here while the progress thread is busy and will never finish in the child. */
CASE(hosts, setup_fork_in_a_forked_child)
{
    pid_t ranks[2];
    add_job("job", 2);
    setup("job", WITH(envar(PMIX_SET_ENVAR, "FROM_SETUP", "yes", ':')));
    hold_progress_thread();
    for (unsigned rank = 0; rank < 2; rank++) {
        if ((ranks[rank] = fork()) != 0) continue;
        for (char **entry = fork_env("job", rank, NULL); *entry; entry++) putenv(*entry);
        GIVES(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_NOT_AVAILABLE);
        execl(program, program, "--role", "sees_its_setup", NULL);
        fail("exec");
    }
    release_progress_thread();
    join(ranks[0]);
    join(ranks[1]);
}

/* A copy is a library of its own, which nothing else keeps loaded. */
static void *loads_runs_and_unloads(void *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(library, "%s", dlerror());
    __typeof__(PMIx_Init) *init = dlsym(library, "PMIx_Init");
    __typeof__(PMIx_Fence) *fence = dlsym(library, "PMIx_Fence");
    __typeof__(PMIx_Finalize) *finalize = dlsym(library, "PMIx_Finalize");
    CHECK(init != PMIx_Init, "the copy is the library that was loaded already");
    OK(init(&me, NULL, 0));
    OK(fence(NULL, 0, NULL, 0));
    OK(finalize(NULL, 0));
    CHECK(dlclose(library) == 0, "%s", dlerror());
    return NULL;
}

/* The thread's destructors and the fork handlers run after dlclose. */
BARE_ROLE(unloads)
{
    for (int round = 0; round < 2; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, loads_runs_and_unloads, formatted("%s/copy.so", scratch));
        pthread_join(thread, NULL);
        pid_t child = fork();
        if (child == 0) pass();
        join(child);
    }
}

CASE(hosts, dlclose, .seconds = 20)
{
    CHECK(system("cp \"$CTEST_LIBRARY\" copy.so") == 0, "cannot copy the library");
    add_job("job", 1);
    run_ranks("job", 1, "unloads");
}

ROLE(runs_under_the_inner_launcher)
{
    CHECK(!strcmp(me.nspace, "inner"), "the rank has its launcher's identity");
    check_text(proc("inner", ALL), REGISTERED_KEY, PLAIN, "inner");
    role_exchanges();
}

BARE_ROLE(is_an_inner_launcher)
{
    start_host_with(&recording_module, WITH(text(PMIX_SERVER_NSPACE, "inner-host")));
    add_job("inner", 2);
    pid_t other = launch_with("inner", 1, "runs_under_the_inner_launcher", (struct launch){.library = this_case->clients});
    join(launch("inner", 0, "runs_under_the_inner_launcher"));
    join(other);
    stop_host();
}

TWO_WAY_CASE(hosts, one_launcher_inside_another)
{
    add('A', ANY_CODE, PLAIN);
    add_job("outer", 1);
    char **stale = ENV("PMIX_SERVER_URI61=none", "PMIX_SERVER_URI51=none");
    join(launch_with("outer", 0, "is_an_inner_launcher", (struct launch){.env = this_case->clients ? NULL : stale}));
    expect("");
}

BARE_CASE(hosts, common_settings_are_harmless)
{
    static const char *const settings[] = {
        "gds=hash", "gds=ds21", "gds=^ds12,ds21,shmem2", "psec=native", "psec=^munge", "ptl=tcp", "ptl=^usock", "pnet=^opa",
        "preg=raw", "bfrops=v41", "pcompress_base_silence_warning=1", "mca_base_component_show_load_errors=0", "unknown=1"};
    capture_log();
    for (size_t i = 0; i < COUNT(settings); i++) {
        char *setting = formatted("PMIX_MCA_%s", settings[i]);
        putenv(setting);
        start_host();
        add_job("job", 1);
        run_ranks("job", 1, "exchanges");
        stop_host();
        CHECK(!*captured_log(), "with %s: %s", setting, captured_log());
        unsetenv(strndup(setting, strcspn(setting, "=")));
    }
}
