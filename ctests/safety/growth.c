/* A daemon stays small: memory, descriptors, threads and files are flat over many jobs and many inits. */
#include "safety.h"

#include <fcntl.h>

typedef struct { size_t heap; int descriptors, threads, files; } usage_t;

static usage_t usage(void)
{
    usleep(20 * 1000); /* for threads that are ending */
    return (usage_t){heap_in_use(), count_entries("/proc/self/fd"), count_entries("/proc/self/task"), count_entries(".")};
}

/* The heap may differ by what tables keep spare, however many cycles there were. */
static void check_flat(usage_t before)
{
    enum { SLACK = 48 * 1024 };
    usage_t after;
    bool flat = EVENTUALLY((after = usage(), after.heap < before.heap + SLACK && after.descriptors <= before.descriptors &&
                                                 after.threads <= before.threads && after.files == before.files));
    char *figures = formatted("heap %zu to %zu, descriptors %d to %d, threads %d to %d, files %d to %d", before.heap,
                              after.heap, before.descriptors, after.descriptors, before.threads, after.threads,
                              before.files, after.files);
    CHECK(flat, "%s", figures);
    puts(figures);
    fflush(stdout);
}

/* Another node's rank, of a job that is never registered here. */
static pmix_status_t on_modex(const pmix_proc_t *who, const pmix_info_t info[], size_t n, pmix_modex_cbfunc_t done,
                              void *data)
{
    done(PMIX_SUCCESS, "\2\4k\0\1\1", 6, data, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t never_answer(const pmix_proc_t *who, void *object, pmix_op_cbfunc_t done, void *data)
{
    return PMIX_SUCCESS;
}

static const pmix_server_module_t quick_host = {.direct_modex = on_modex};
static const pmix_server_module_t like_slurm = {.direct_modex = on_modex, .client_connected = never_answer};

static pmix_proc_t rank_in(long cycle, pmix_rank_t rank)
{
    pmix_proc_t p = {.rank = rank};
    snprintf(p.nspace, sizeof p.nspace, "a-job-with-a-name-that-is-not-short-%ld", cycle);
    return p;
}

static void order_removal(int peer, pmix_proc_t rank)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scratch, rank.nspace);
    close(open(path, O_CREAT | O_WRONLY, 0600));
    pmix_info_t info = typed(PMIX_REGISTER_CLEANUP, PMIX_STRING);
    info.value.data.string = path;
    message_t message = request(JOB_CONTROL);
    append_list(&message, PMIX_PROC, &rank, 1);
    append_list(&message, PMIX_INFO, &info, 1);
    CHECK_STATUS(ask(peer, message), PMIX_SUCCESS, "a clean-up request");
}

static void start_job(long cycle, int peers[2])
{
    static infos_t description, directives;
    if (!description.n) description = job_map(2), directives = concat(WITH(envar(PMIX_SET_ENVAR, "A", "b", ':')), PLAIN);
    pmix_proc_t job = rank_in(cycle, 0), elsewhere = rank_in(-cycle - 1, 0);
    CHECK_STATUS(PMIx_server_register_nspace(job.nspace, 2, description.at, description.n, NULL, NULL),
                 PMIX_OPERATION_SUCCEEDED, "PMIx_server_register_nspace");
    setup(job.nspace, directives);
    for (job.rank = 0; job.rank < 2; job.rank++) {
        PMIx_server_register_client(&job, geteuid(), getegid(), NULL, NULL, NULL);
        peers[job.rank] = admitted(job.nspace, job.rank);
        /* Without TIME_WAIT, so that the ports last. */
        setsockopt(peers[job.rank], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    }
    CHECK_STATUS(ask(peers[0], get_request(elsewhere.nspace, 0, "k")), PMIX_SUCCESS, "a get from another node");
    if (cycle % 10 == 0) order_removal(peers[0], rank_in(cycle, 0));
    message_t fence = fence_request();
    send_message(peers[0], &fence);
    free(fence.base_ptr);
}

/* In every third job, a rank is killed while the other waits for it. */
static void end_job(long cycle, int peers[2])
{
    bool killed = cycle % 3 == 0;
    if (!killed) CHECK(!ask(peers[1], fence_request()) && !ask(peers[1], request(FINALIZE)), "the second rank failed");
    close(peers[1]);
    CHECK(read_status(peers[0]) == (killed ? PMIX_ERR_LOST_CONNECTION : PMIX_SUCCESS), "the fence of job %ld lied", cycle);
    if (cycle % 2) CHECK_STATUS(ask(peers[0], request(FINALIZE)), PMIX_SUCCESS, "finalize");
    PMIx_server_deregister_nspace(rank_in(cycle, 0).nspace, NULL, NULL);
    close(peers[0]);
}

static void run_jobs(long first, long end)
{
    enum { AT_ONCE = 4 };
    int peers[AT_ONCE][2];
    for (long cycle = first; cycle < end + AT_ONCE; cycle++) {
        if (cycle - AT_ONCE >= first) end_job(cycle - AT_ONCE, peers[cycle % AT_ONCE]);
        if (cycle < end) start_job(cycle, peers[cycle % AT_ONCE]);
    }
}

BARE_ROLE(hosts_jobs)
{
    start_host();
    long warm = this_case->parameter / 10;
    run_jobs(0, warm);
    usage_t before = usage();
    run_jobs(warm, warm + this_case->parameter);
    check_flat(before);
}

TWO_WAY_CASE(growth, none_over_job_cycles, .start = START_NOTHING, .module = &quick_host, .parameter = 1000, .seconds = 60)
{
    /* Freed blocks in malloc's per-thread caches would count as in use. */
    join(start_role_with("hosts_jobs", (struct launch){.env = ENV("GLIBC_TUNABLES=glibc.malloc.tcache_count=0")}));
}

TWO_WAY_CASE(soak, job_cycles, .start = START_NOTHING, .module = &like_slurm, .parameter = 100000, .seconds = 1200, .soak = true)
{
    growth_none_over_job_cycles();
}

static void cycle_inits(void (*init_and_finalize)(void))
{
    for (int i = 0; i < 20; i++) init_and_finalize();
    usage_t before = usage();
    for (long i = 0; i < this_case->parameter; i++) init_and_finalize();
    check_flat(before);
}

static void ignore(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t ninfo,
                   pmix_info_t results[], size_t nresults, pmix_event_notification_cbfunc_fn_t done, void *data)
{
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, data);
}

static void be_a_server(void)
{
    pmix_info_t tools = yes(PMIX_SERVER_TOOL_SUPPORT);
    pmix_proc_t job = proc("job", 0);
    CHECK_STATUS(PMIx_server_init(NULL, &tools, 1), PMIX_SUCCESS, "PMIx_server_init");
    PMIx_Register_event_handler(NULL, 0, NULL, 0, ignore, NULL, NULL);
    PMIx_server_register_nspace(job.nspace, 1, NULL, 0, NULL, NULL);
    stop_host();
}

static void be_a_client(void)
{
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_SUCCESS, "PMIx_Init");
    PMIx_Register_event_handler(NULL, 0, NULL, 0, ignore, NULL, NULL);
    publish_value("card", "x", 1);
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "PMIx_Fence");
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_SUCCESS, "PMIx_Finalize");
}

BARE_ROLE(cycles) { cycle_inits(be_a_client); }

BARE_CASE(growth, none_over_server_inits, .parameter = 100, .seconds = 30) { cycle_inits(be_a_server); }
BARE_CASE(soak, server_inits, .parameter = 1000, .seconds = 300, .soak = true) { cycle_inits(be_a_server); }

TWO_WAY_CASE(growth, none_over_client_inits, .parameter = 100, .seconds = 30)
{
    add_job("job", 1);
    run_ranks("job", 1, "cycles");
}

TWO_WAY_CASE(soak, client_inits, .parameter = 1000, .seconds = 300, .soak = true) { growth_none_over_client_inits(); }
