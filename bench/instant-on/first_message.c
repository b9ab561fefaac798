/* Time to first message: from PMIx_Init's return until every rank has heard from its neighbour in a ring.
 *
 *     first_message [RANKS [JOBS]]
 *
 * The neighbour's address comes either from put, commit, fence and get, or from the instant-on endpoints.
 * All ranks are on this node, so the fence crosses no network. It runs on any libpmix.
 */
#include <pmix.h>
#include <pmix_server.h>

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NODE "127.0.0.1"
#define PORT_KEY "bench.port"
#define REQUIRE(condition) ((condition) ? (void) 0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define DONE(call) do { pmix_status_t status_ = (call); REQUIRE(!status_ || status_ == PMIX_OPERATION_SUCCEEDED); } while (0)

enum { MOST_RANKS = 256, MOST_JOBS = 1000, BOARD_FD = 100 };

/* Shared between the host and the ranks of a job. */
static struct board {
    pthread_barrier_t gate;
    unsigned ranks;
    bool instant;
    double started[MOST_RANKS], heard[MOST_RANKS];
} *board;

static double microseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = inet_addr(NODE)};
}

static uint16_t port_of(const pmix_proc_t *rank)
{
    pmix_value_t *value;
    DONE(PMIx_Get(rank, board->instant ? PMIX_FABRIC_ENDPT : PORT_KEY, NULL, 0, &value));
    if (!board->instant) return value->data.uint16;
    return atoi(strrchr(((pmix_endpoint_t *) value->data.darray->array)->endpt.bytes, ':') + 1);
}

static void announce(int listener)
{
    struct sockaddr_in address;
    REQUIRE(getsockname(listener, (struct sockaddr *) &address, &(socklen_t){sizeof address}) == 0);
    pmix_value_t port = {.type = PMIX_UINT16, .data.uint16 = ntohs(address.sin_port)};
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}};
    DONE(PMIx_Put(PMIX_GLOBAL, PORT_KEY, &port));
    DONE(PMIx_Commit());
    DONE(PMIx_Fence(NULL, 0, &collect, 1));
}

static int run_rank(void)
{
    pmix_proc_t me, next;
    alarm(60);
    DONE(PMIx_Init(&me, NULL, 0));
    next = me;
    next.rank = (me.rank + 1) % board->ranks;
    pthread_barrier_wait(&board->gate);
    board->started[me.rank] = microseconds();

    struct sockaddr_in address = loopback(board->instant ? port_of(&me) : 0);
    int listener = socket(AF_INET, SOCK_STREAM, 0), out = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    REQUIRE(bind(listener, (struct sockaddr *) &address, sizeof address) == 0 && listen(listener, 1) == 0);
    if (!board->instant) announce(listener);
    /* Without a fence, the neighbour may not be listening yet. */
    for (address = loopback(port_of(&next)); connect(out, (struct sockaddr *) &address, sizeof address); sched_yield())
        REQUIRE(errno == ECONNREFUSED);
    pmix_rank_t addressee;
    REQUIRE(write(out, &next.rank, sizeof next.rank) == sizeof next.rank);
    REQUIRE(read(accept(listener, NULL, NULL), &addressee, sizeof addressee) == sizeof addressee && addressee == me.rank);

    board->heard[me.rank] = microseconds();
    pthread_barrier_wait(&board->gate);
    return PMIx_Finalize(NULL, 0);
}

static struct {
    sem_t ready;
    pmix_info_t *info;
    size_t ninfo;
    pmix_op_cbfunc_t release;
    void *release_data;
} prepared;

static void on_prepared(pmix_status_t status, pmix_info_t *info, size_t ninfo, void *unused, pmix_op_cbfunc_t release,
                        void *release_data)
{
    DONE(status);
    prepared.info = info;
    prepared.ninfo = ninfo;
    prepared.release = release;
    prepared.release_data = release_data;
    sem_post(&prepared.ready);
}

/* Returns false if the library has no instant-on endpoints. */
static bool set_up(pmix_proc_t job)
{
    char ranks[MOST_RANKS * 4] = "0", *node_map, *proc_map;
    for (unsigned rank = 1; rank < board->ranks; rank++) sprintf(strchr(ranks, '\0'), ",%u", rank);
    DONE(PMIx_generate_regex(NODE, &node_map));
    DONE(PMIx_generate_ppn(ranks, &proc_map));
    pmix_info_t ports[] = {{.key = PMIX_ALLOC_FABRIC_ID, .value = {PMIX_STRING, .data.string = "bench.net"}},
                           {.key = PMIX_ALLOC_FABRIC_TYPE, .value = {PMIX_STRING, .data.string = "tcp"}},
                           {.key = PMIX_ALLOC_FABRIC_ENDPTS, .value = {PMIX_SIZE, .data.size = 1}}};
    pmix_data_array_t request = {PMIX_INFO, 3, ports};
    pmix_info_t info[] = {{.key = PMIX_NODE_MAP, .value = {PMIX_STRING, .data.string = node_map}},
                          {.key = PMIX_PROC_MAP, .value = {PMIX_STRING, .data.string = proc_map}},
                          {.key = PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = board->ranks}},
                          {.key = PMIX_ALLOC_FABRIC, .value = {PMIX_DATA_ARRAY, .data.darray = &request}}};
    DONE(PMIx_server_register_nspace(job.nspace, board->ranks, info, 3, NULL, NULL));
    if (!board->instant) return true;

    DONE(PMIx_server_setup_application(job.nspace, info, 4, on_prepared, NULL));
    sem_wait(&prepared.ready);
    DONE(PMIx_server_setup_local_support(job.nspace, prepared.info, prepared.ninfo, NULL, NULL));
    bool has_ports = false;
    for (size_t i = 0; i < prepared.ninfo; i++) has_ports |= strcmp(prepared.info[i].key, "bench.net") == 0;
    if (prepared.release) prepared.release(PMIX_SUCCESS, prepared.release_data);
    return has_ports;
}

static double run_job(pmix_proc_t job)
{
    for (job.rank = 0; job.rank < board->ranks; job.rank++)
        DONE(PMIx_server_register_client(&job, getuid(), getgid(), NULL, NULL, NULL));
    for (job.rank = 0; job.rank < board->ranks; job.rank++) {
        size_t count = 0;
        while (environ[count]) count++;
        char **env = calloc(count + 1, sizeof *env), *argv[] = {"first_message", "--rank", NULL};
        while (count--) env[count] = strdup(environ[count]);
        DONE(PMIx_server_setup_fork(&job, &env));
        REQUIRE(posix_spawn(NULL, "/proc/self/exe", NULL, NULL, argv, env) == 0);
    }
    for (int status; wait(&status) > 0;) REQUIRE(status == 0);
    PMIx_server_deregister_nspace(job.nspace, NULL, NULL);

    double first = board->started[0], last = 0;
    for (unsigned rank = 0; rank < board->ranks; rank++) {
        if (board->started[rank] < first) first = board->started[rank];
        if (board->heard[rank] > last) last = board->heard[rank];
    }
    return last - first;
}

static int ascending(const void *one, const void *other)
{
    return (*(const double *) one > *(const double *) other) - (*(const double *) one < *(const double *) other);
}

static void measure(const char *title, bool instant, int jobs)
{
    double times[MOST_JOBS];
    board->instant = instant;
    for (int i = 0; i < jobs; i++) {
        pmix_proc_t job = {0};
        snprintf(job.nspace, sizeof job.nspace, "bench.%d.%d", instant, i);
        if (!set_up(job)) return (void) printf("  %-20s not offered\n", title);
        times[i] = run_job(job);
    }
    qsort(times, jobs, sizeof *times, ascending);
    printf("  %-20s %8.0f us\n", title, times[jobs / 2]);
}

int main(int argc, char **argv)
{
    bool is_rank = argc > 1 && strcmp(argv[1], "--rank") == 0;
    if (!is_rank) REQUIRE(dup2(memfd_create("board", 0), BOARD_FD) >= 0 && ftruncate(BOARD_FD, sizeof *board) == 0);
    REQUIRE((board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, BOARD_FD, 0)) != MAP_FAILED);
    if (is_rank) return run_rank();

    int ranks = argc > 1 ? atoi(argv[1]) : 8, jobs = argc > 2 ? atoi(argv[2]) : 21;
    REQUIRE(ranks > 0 && ranks <= MOST_RANKS && jobs > 0 && jobs <= MOST_JOBS);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->gate, &shared, board->ranks = ranks);
    sem_init(&prepared.ready, 0, 0);

    pmix_server_module_t module = {0};
    pmix_info_t name = {.key = PMIX_HOSTNAME, .value = {PMIX_STRING, .data.string = NODE}};
    setenv("PMIX_MCA_pnet_tcp_static_ports", "tcp:21400-21655", 0);
    DONE(PMIx_server_init(&module, &name, 1));
    printf("%s\n  median of %d jobs of %d ranks\n", PMIx_Get_version(), jobs, ranks);
    measure("put, fence and get", false, jobs);
    measure("instant-on", true, jobs);
    return PMIx_server_finalize();
}
