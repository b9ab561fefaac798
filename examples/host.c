/* A small resource manager. It starts four ranks that exchange data, loses one, and tells the others.
 *
 *     cc host.c $(pkg-config --cflags --libs pmix) -o host
 *     cc rank.c $(pkg-config --cflags --libs pmix) -o rank
 *     ./host ./rank
 */
#include <pmix_server.h>

#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 4 };
static const pmix_nspace_t JOB = "demo";

static sem_t prepared, rank_lost;
static pmix_info_t *launch_data;
static size_t launch_data_size;
static pmix_proc_t lost;

static void check(pmix_status_t status, const char *call)
{
    /* A blocking registration returns the handler's id, and a blocking set-up PMIX_OPERATION_SUCCEEDED. */
    if (status >= PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return;
    fprintf(stderr, "host: %s: %s\n", call, PMIx_Error_string(status));
    exit(1);
}
#define CHECK(call) check(call, #call)

/* Handlers run on the library's thread. Each passes the event on by calling `done`. */
static void on_lost_rank(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t ninfo,
                         pmix_info_t results[], size_t nresults, pmix_event_notification_cbfunc_fn_t done, void *data)
{
    printf("host: lost the connection to rank %u of %s\n", source->rank, source->nspace);
    lost = *source;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data); /* ends the chain */
    sem_post(&rank_lost);
}

static void on_other_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t ninfo,
                           pmix_info_t results[], size_t nresults, pmix_event_notification_cbfunc_fn_t done, void *data)
{
    printf("host: event %s\n", PMIx_Error_string(code));
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, data);
}

static void register_handlers(void)
{
    pmix_status_t code = PMIX_ERR_LOST_CONNECTION;
    CHECK(PMIx_Register_event_handler(&code, 1, NULL, 0, on_lost_rank, NULL, NULL));
    CHECK(PMIx_Register_event_handler(NULL, 0, NULL, 0, on_other_event, NULL, NULL));
}

/* The library owns `info` and frees it once `release` is called, so keep a copy. */
static void on_prepared(pmix_status_t status, pmix_info_t info[], size_t ninfo, void *mine, pmix_op_cbfunc_t release,
                        void *data)
{
    check(status, "preparing the job");
    PMIX_INFO_CREATE(launch_data, ninfo + 1);
    for (launch_data_size = 0; launch_data_size < ninfo; launch_data_size++)
        CHECK(PMIx_Info_xfer(&launch_data[launch_data_size], &info[launch_data_size]));
    if (release) release(PMIX_SUCCESS, data);
    sem_post(&prepared);
}

/* Once per job, where it is launched: gathers what every node will need. */
static void prepare_job(void)
{
    pmix_info_t want_variables;
    PMIX_INFO_CONSTRUCT(&want_variables);
    CHECK(PMIx_Info_load(&want_variables, PMIX_SETUP_APP_ENVARS, &(bool){true}, PMIX_BOOL));
    CHECK(PMIx_server_setup_application(JOB, &want_variables, 1, on_prepared, NULL));
    sem_wait(&prepared);

    pmix_envar_t greeting = {"DEMO_GREETING", "hello", ':'};
    CHECK(PMIx_Info_load(&launch_data[launch_data_size++], PMIX_SET_ENVAR, &greeting, PMIX_ENVAR));
}

/* Once per job on each node: describes it, and hands over what was prepared. */
static void set_up_node(void)
{
    char node[256] = "", *node_map, *rank_map;
    gethostname(node, sizeof node - 1);
    CHECK(PMIx_generate_regex(node, &node_map));
    CHECK(PMIx_generate_ppn("0,1,2,3", &rank_map));

    pmix_info_t *job;
    PMIX_INFO_CREATE(job, 3);
    CHECK(PMIx_Info_load(&job[0], PMIX_JOB_SIZE, &(uint32_t){RANKS}, PMIX_UINT32));
    CHECK(PMIx_Info_load(&job[1], PMIX_NODE_MAP, node_map, PMIX_REGEX));
    CHECK(PMIx_Info_load(&job[2], PMIX_PROC_MAP, rank_map, PMIX_REGEX));
    CHECK(PMIx_server_register_nspace(JOB, RANKS, job, 3, NULL, NULL));
    CHECK(PMIx_server_setup_local_support(JOB, launch_data, launch_data_size, NULL, NULL));

    PMIX_INFO_FREE(job, 3);
    PMIX_INFO_FREE(launch_data, launch_data_size);
    free(node_map);
    free(rank_map);
}

static void start_rank(char *program, pmix_rank_t rank)
{
    extern char **environ;
    char **env = PMIx_Argv_copy(environ);
    pmix_proc_t proc;
    PMIX_LOAD_PROCID(&proc, JOB, rank);
    CHECK(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL));
    CHECK(PMIx_server_setup_fork(&proc, &env));
    if (posix_spawn(NULL, program, NULL, NULL, (char *[]){program, NULL}, env) != 0) {
        fprintf(stderr, "host: cannot start %s\n", program);
        exit(1);
    }
    PMIx_Argv_free(env);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s RANK_PROGRAM\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&prepared, 0, 0);
    sem_init(&rank_lost, 0, 0);

    /* A job on one node needs none of the upcalls. */
    static pmix_server_module_t upcalls;
    CHECK(PMIx_server_init(&upcalls, NULL, 0));
    register_handlers();
    prepare_job();
    set_up_node();
    printf("host: starting %d ranks on %s\n", RANKS, PMIx_Get_version());
    for (pmix_rank_t rank = 0; rank < RANKS; rank++) start_rank(argv[1], rank);

    int status, finished = 0;
    wait(&status);
    if (!WIFSIGNALED(status)) {
        fprintf(stderr, "host: a rank ended early, with status %d\n", WEXITSTATUS(status));
        return 1;
    }
    sem_wait(&rank_lost);
    CHECK(PMIx_Notify_event(PMIX_ERR_PROC_TERM_WO_SYNC, &lost, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL));
    while (wait(&status) > 0) finished += status == 0;
    printf("host: %d ranks finished\n", finished);
    CHECK(PMIx_server_finalize());
    return finished == RANKS - 1 ? 0 : 1;
}
