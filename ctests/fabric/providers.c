/* The plug-in interface: the example provider as a shared object, and providers that a host registers. */
#include "fabric.h"

#include <pmix_provider.h>
#include <sys/wait.h>

/* ---- examples/provider.c, built away from the tree with nothing but the headers ---- */

static infos_t with_example(void)
{
    int status = system("cp -r \"$CTEST_ROOT/include\" \"$CTEST_ROOT/examples/provider.c\" . && "
                        "cc -Wall -Wextra -Werror -shared -fPIC -pthread -Iinclude provider.c -o vnet.so");
    CHECK(status == 0, "the example provider does not build");
    write_file("control", "");
    setenv("VNET_CONTROL", formatted("%s/control", scratch), 1);
    setenv("PMIX_MCA_ferropmix_providers", formatted("%s/vnet.so", scratch), 1);
    return PLAIN;
}
#define EXAMPLE_CASE(name) CASE(provider, name, .info = with_example, .seconds = 30)

static void check_commands(const char *want)
{
    const char *got = read_file("control");
    CHECK(strcmp(got, want) == 0, "the driver got \"%s\", want \"%s\"", got, want);
}

static void prepare_job(unsigned size)
{
    infos_t data = prepare("job", PLAIN);
    add_job("job", size);
    setup("job", data);
}

enum { THREADS = 8, RANKS = 64 };

static void *fork_some(void *first)
{
    for (uintptr_t rank = (uintptr_t) first; rank < RANKS; rank += THREADS) {
        check_env(fork_env("job", rank, NULL), "VNET_ADDRESS", formatted("1.%u", (unsigned) rank));
        check_commands(formatted("open job by %d\n", getpid()));
    }
    return NULL;
}

EXAMPLE_CASE(activated_once_and_torn_down_once)
{
    pthread_t threads[THREADS];
    prepare_job(RANKS);
    settle();
    check_commands("");
    for (uintptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, fork_some, (void *) i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    drop_job("job");
    check_commands(formatted("open job by %1$d\nclose job by %1$d\n", getpid()));
    stop_host();
    check_commands(formatted("open job by %1$d\nclose job by %1$d\n", getpid()));
}

EXAMPLE_CASE(torn_down_at_finalize)
{
    prepare_job(1);
    fork_env("job", 0, NULL);
    stop_host();
    check_commands(formatted("open job by %1$d\nclose job by %1$d\n", getpid()));
}

EXAMPLE_CASE(failures_reach_the_host)
{
    char **env = NULL;
    prepare_job(2);
    CHECK_STATUS(try_setup("job", WITH(text("example.vnet", "one"))), PMIX_ERR_TYPE_MISMATCH, "its verdict");
    CHECK(is_number(job_value("job", "example.vnet"), 1), "refused data was kept");
    unlink("control");
    CHECK_STATUS(try_fork("job", 0, &env), PMIX_ERR_UNREACH, "a failed activation");
    CHECK(!env, "a failed call changed the environment");
    write_file("control", "");
    CHECK_STATUS(try_fork("job", 1, &env), PMIX_ERR_UNREACH, "the next rank");
    check_commands("");
}

ROLE(finds_its_network)
{
    check_env(environ, "VNET_ADDRESS", formatted("1.%u", me.rank));
    CHECK(strstr(read_file(getenv("VNET_CONTROL")), "open job"), "admitted before the activation");
}

/* As Slurm does: PMIx_server_setup_fork in a child of the server, which then becomes the rank. */
static pid_t launch_from_child(pmix_rank_t rank, const char *role)
{
    pid_t child = fork();
    if (child > 0) return child;
    join(launch("job", rank, role));
    pass();
}

EXAMPLE_CASE(activated_in_the_server_when_only_children_fork)
{
    prepare_job(2);
    pid_t children[] = {launch_from_child(0, "finds_its_network"), launch_from_child(1, "finds_its_network")};
    for (size_t i = 0; i < COUNT(children); i++) join(children[i]);
    check_commands(formatted("open job by %d\n", getpid()));
}

EXAMPLE_CASE(is_never_forwarded_to_a_job)
{
    add_job("job", 1);
    setup("job", prepare("job", WITH(yes(PMIX_SETUP_APP_ALL))));
    check_env(fork_env("job", 0, NULL), "PMIX_MCA_ferropmix_providers", NULL);
}

BARE_CASE(provider, missing_file_fails_init)
{
    pmix_server_module_t module = {0};
    setenv("PMIX_MCA_ferropmix_providers", formatted("%s/absent.so", scratch), 1);
    CHECK(PMIx_server_init(&module, NULL, 0) != PMIX_SUCCESS && !PMIx_Initialized(), "it started without its provider");
    unsetenv("PMIX_MCA_ferropmix_providers");
    start_host();
}

/* ---- Providers that the case steers ---- */

struct mock {
    pmix_status_t verdict; /* PMIX_SUCCESS leaves the step for the case to finish */
    atomic_int steps, teardowns;
    pmix_info_cbfunc_t done;
    void *cbdata;
};

static pmix_status_t step(void *context, const char *nspace, const pmix_info_t *info, size_t ninfo,
                          pmix_info_cbfunc_t done, void *cbdata)
{
    struct mock *mock = context;
    mock->done = done;
    mock->cbdata = cbdata;
    mock->steps++;
    return mock->verdict;
}

static void count_teardown(void *context, const char *nspace)
{
    ((struct mock *) context)->teardowns++;
}

static struct mock *add_mock(pmix_status_t verdict, pmix_provider_t provider)
{
    static int count;
    struct mock *mock = provider.context = calloc(1, sizeof *mock);
    mock->verdict = verdict;
    provider.version = PMIX_PROVIDER_VERSION;
    provider.name = formatted("mock%d", count++);
    provider.teardown = count_teardown;
    CHECK_STATUS(PMIx_server_register_provider(&provider), PMIX_SUCCESS, "PMIx_server_register_provider");
    return mock;
}
#define MOCK(verdict, ...) add_mock(verdict, (pmix_provider_t){__VA_ARGS__})

static void finish_step(struct mock *mock, int steps, infos_t results)
{
    CHECK(EVENTUALLY(mock->steps == steps), "%d steps, want %d", mock->steps, steps);
    mock->done(PMIX_SUCCESS, results.at, results.n, mock->cbdata, NULL, NULL);
}

static void *fork_first(void *env)
{
    return (void *) (intptr_t) try_fork("job", 0, env);
}

CASE(provider, slow_one_holds_up_only_its_job)
{
    struct op op = {0};
    pthread_t thread;
    char **env = NULL;
    void *status;
    struct mock *mock = MOCK(PMIX_SUCCESS, .check = step, .activate = step);
    add_job("job", 1);
    infos_t data = WITH(envar(PMIX_SET_ENVAR, "TEST_A", "checked", ':'));
    CHECK_STATUS(PMIx_server_setup_local_support("job", data.at, data.n, op_done, &op), PMIX_SUCCESS, "set-up");
    pthread_create(&thread, NULL, fork_first, &env);
    add_job("other", 1);
    settle();
    CHECK(op.calls == 0, "the call completed before its provider");

    finish_step(mock, 1, PLAIN);
    CHECK_STATUS(await(&op, "set-up"), PMIX_SUCCESS, "its status");
    finish_step(mock, 2, WITH(envar(PMIX_SET_ENVAR, "TEST_B", "activated", ':'), text("test.key", "activated")));
    pthread_join(thread, &status);
    CHECK(!status, "PMIx_server_setup_fork failed");
    check_env(env, "TEST_A", "checked");
    check_env(env, "TEST_B", "activated");
    CHECK(is_text(job_value("job", "test.key"), "activated"), "the activation's data is missing");
}

BARE_ROLE(is_turned_away)
{
    CHECK(PMIx_Init(&me, NULL, 0) != PMIX_SUCCESS, "it was admitted although its job's activation failed");
}

CASE(provider, failed_activation_undoes_the_others)
{
    struct mock *before = MOCK(PMIX_OPERATION_SUCCEEDED, .activate = step);
    struct mock *failing = MOCK(PMIX_ERR_RESOURCE_BUSY, .activate = step);
    struct mock *after = MOCK(PMIX_OPERATION_SUCCEEDED, .activate = step);
    add_job("job", 1);
    join(launch_from_child(0, "is_turned_away"));
    CHECK_STATUS(try_fork("job", 0, NULL), PMIX_ERR_RESOURCE_BUSY, "PMIx_server_setup_fork");
    CHECK(before->teardowns == 1 && failing->steps == 1 && after->steps == 0, "the activation was not undone");
    drop_job("job");
    CHECK(before->teardowns == 1 && failing->teardowns == 1 && after->teardowns == 0, "wrong count of tear-downs");
}

CASE(provider, teardown_waits_for_a_running_step)
{
    pthread_t thread;
    void *status;
    struct mock *mock = MOCK(PMIX_SUCCESS, .activate = step);
    add_job("job", 1);
    pthread_create(&thread, NULL, fork_first, NULL);
    CHECK(EVENTUALLY(mock->steps == 1), "no activation");
    drop_job("job");
    CHECK(mock->teardowns == 0, "torn down in the middle of its activation");
    add_job("job", 1);
    mock->verdict = PMIX_OPERATION_SUCCEEDED;
    finish_step(mock, 1, WITH(envar(PMIX_SET_ENVAR, "TEST_A", "of the old job", ':')));
    pthread_join(thread, &status);
    CHECK((intptr_t) status == PMIX_ERR_NOT_FOUND, "the fork of a deregistered job gave %ld", (long) status);
    check_env(fork_env("job", 0, NULL), "TEST_A", NULL);
    CHECK(mock->teardowns == 1 && mock->steps == 2, "the two jobs of one name were mixed up");
}

BARE_CASE(provider, silent_one_times_out)
{
    setenv("PMIX_MCA_ferropmix_provider_timeout", "1", 1);
    start_host();
    struct mock *mock = MOCK(PMIX_SUCCESS, .allocate = step);
    CHECK_STATUS(try_prepare("job", PLAIN, NULL), PMIX_ERR_TIMEOUT, "a provider that never answers");
    stop_host();
    finish_step(mock, 1, PLAIN);
    CHECK(mock->teardowns == 1, "%d tear-downs", mock->teardowns);
}

static pmix_status_t report_device(void *context, const char *nspace, const pmix_info_t *info, size_t ninfo,
                                   pmix_info_cbfunc_t done, void *cbdata)
{
    pmix_info_t device = info_array(PMIX_FABRIC_DEVICE, WITH(text(PMIX_FABRIC_IDENTIFIER, "Mock-1")));
    done(PMIX_SUCCESS, &device, 1, cbdata, NULL, NULL);
    return PMIX_SUCCESS;
}

CASE(provider, devices_join_the_inventory)
{
    pmix_fabric_t fabric = {0};
    MOCK(PMIX_SUCCESS, .inventory = report_device);
    CHECK(find(inventory(), PMIX_FABRIC_DEVICE), "its device is not in the inventory");
    CHECK_STATUS(PMIx_Fabric_register(&fabric, NULL, 0), PMIX_SUCCESS, "PMIx_Fabric_register");
    CHECK(is_text(find((infos_t){fabric.info, fabric.ninfo}, PMIX_FABRIC_IDENTIFIER), "Mock-1"), "another fabric");
}

CASE(provider, bad_registrations_are_refused)
{
    pmix_provider_t provider = {.version = PMIX_PROVIDER_VERSION, .name = "one"};
    CHECK_STATUS(PMIx_server_register_provider(NULL), PMIX_ERR_BAD_PARAM, "NULL");
    CHECK_STATUS(PMIx_server_register_provider(&provider), PMIX_SUCCESS, "the first");
    CHECK_STATUS(PMIx_server_register_provider(&provider), PMIX_ERR_EXISTS, "the same name again");
    provider.version++;
    CHECK_STATUS(PMIx_server_register_provider(&provider), PMIX_ERR_NOT_SUPPORTED, "a later version");
}
