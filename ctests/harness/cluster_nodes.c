/* The mock's nodes: starting them, the link between them, and where ranks are placed. */
#include "cluster_internal.h"
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

unsigned this_node, node_count = 1;

/* ---- Messages ---- */

static int link_fd = -1;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER, link_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queued = PTHREAD_COND_INITIALIZER;
static struct message *queue, **queue_end = &queue;

static void *handle_messages(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&queue_lock);
        while (!queue) pthread_cond_wait(&queued, &queue_lock);
        struct message *message = queue;
        if (!(queue = message->next)) queue_end = &queue;
        pthread_mutex_unlock(&queue_lock);
        message->next = NULL;
        message->handle(message);
    }
    return NULL;
}

static void start_thread(void *(*body)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, NULL) == 0, "harness: cannot start a thread");
}

static void enqueue(struct message message)
{
    static bool handling;
    struct message *copy = malloc(sizeof *copy);
    *copy = message;
    copy->next = NULL;
    pthread_mutex_lock(&queue_lock);
    if (!handling) start_thread(handle_messages);
    handling = true;
    *queue_end = copy;
    queue_end = &copy->next;
    pthread_cond_signal(&queued);
    pthread_mutex_unlock(&queue_lock);
}

/* Both nodes run this executable, at different addresses: a handler travels as an offset. */
static void move_handler(struct message *message, int direction)
{
    message->handle = (void (*)(struct message *))((intptr_t) message->handle + direction * (intptr_t) send_message);
}

static bool receive(void *bytes, size_t size)
{
    for (ssize_t got; size > 0; bytes = (char *) bytes + got, size -= got)
        if ((got = TEMP_FAILURE_RETRY(read(link_fd, bytes, size))) <= 0) return false;
    return true;
}

static void transmit(const void *bytes, size_t size)
{
    for (ssize_t sent; size > 0; bytes = (const char *) bytes + sent, size -= sent)
        if ((sent = TEMP_FAILURE_RETRY(send(link_fd, bytes, size, MSG_NOSIGNAL))) < 0) return;
}

/* Never handles a message itself, so the link drains even while both nodes are sending. */
static void *read_link(void *unused)
{
    for (struct message message; receive(&message, sizeof message);) {
        message.data.bytes = malloc(message.data.size + 1);
        if (!receive(message.data.bytes, message.data.size)) break;
        move_handler(&message, 1);
        enqueue(message);
    }
    return NULL;
}

void send_message(unsigned node, struct message message)
{
    message.from = this_node;
    if (node == this_node) {
        char *copy = malloc(message.data.size + 1);
        message.data.bytes = message.data.size ? memcpy(copy, message.data.bytes, message.data.size) : copy;
        enqueue(message);
        return;
    }
    move_handler(&message, -1);
    pthread_mutex_lock(&link_lock);
    transmit(&message, sizeof message);
    transmit(message.data.bytes, message.data.size);
    pthread_mutex_unlock(&link_lock);
}

static void on_answer(struct message *message)
{
    message->resume(message);
}

void answer(const struct message *request, pmix_status_t status, pmix_byte_object_t data)
{
    struct message message = *request;
    message.handle = on_answer;
    message.status = status;
    message.data = data;
    send_message(request->from, message);
}

void resume_op(struct message *answer)
{
    if (answer->callback) ((pmix_op_cbfunc_t) answer->callback)(answer->status, answer->callback_data);
}

pmix_byte_object_t pack_array(const void *items, size_t n, pmix_data_type_t type)
{
    pmix_data_buffer_t buffer = {0};
    CHECK(PMIx_Data_pack(NULL, &buffer, &n, 1, PMIX_SIZE) == PMIX_SUCCESS &&
              (!n || PMIx_Data_pack(NULL, &buffer, (void *) items, n, type) == PMIX_SUCCESS),
          "the mock host cannot pack type %d", type);
    return (pmix_byte_object_t){buffer.base_ptr, buffer.bytes_used};
}

void *unpack_array(pmix_byte_object_t data, size_t *n, size_t item_size, pmix_data_type_t type)
{
    pmix_data_buffer_t buffer = {.base_ptr = data.bytes, .unpack_ptr = data.bytes, .pack_ptr = data.bytes + data.size,
                                 .bytes_allocated = data.size, .bytes_used = data.size};
    int32_t count = 1;
    CHECK(PMIx_Data_unpack(NULL, &buffer, n, &count, PMIX_SIZE) == PMIX_SUCCESS, "the mock host cannot unpack a size");
    void *items = calloc((count = *n) + 1, item_size);
    CHECK(!count || PMIx_Data_unpack(NULL, &buffer, items, &count, type) == PMIX_SUCCESS,
          "the mock host cannot unpack type %d", type);
    return items;
}

/* ---- Jobs ---- */

static struct { const char *nspace, *placement; } jobs[256];
static atomic_size_t njobs;

static const char *placement_of(const char *nspace)
{
    for (size_t i = njobs; i-- > 0;)
        if (strcmp(jobs[i].nspace, nspace) == 0) return jobs[i].placement;
    return NULL;
}

/* A name that is no placed job, such as a group's, is taken to span every node. */
unsigned nodes_of(const pmix_proc_t *procs, size_t n)
{
    unsigned nodes = 0, all = (1u << node_count) - 1;
    for (size_t i = 0; i < n; i++) {
        const char *placement = placement_of(procs[i].nspace);
        if (!placement) return all;
        for (pmix_rank_t rank = 0; placement[rank]; rank++)
            if (procs[i].rank == rank || procs[i].rank == PMIX_RANK_WILDCARD) nodes |= 1u << (placement[rank] - '0');
    }
    return nodes ? nodes : all;
}

static bool is_on(unsigned node, char digit)
{
    return digit == (char) ('0' + node);
}

void add_placed_job(const char *nspace, const char *placement, infos_t more)
{
    CHECK(njobs < COUNT(jobs), "harness: too many jobs");
    jobs[njobs].nspace = strdup(nspace);
    jobs[njobs].placement = strdup(placement);
    njobs++;

    char *nodes = "", *ranks = "", *node_map, *proc_map;
    unsigned size = strlen(placement), local = 0;
    for (unsigned node = 0; node < node_count; node++) {
        const char *separator = *ranks ? ";" : "";
        if (strchr(placement, '0' + node)) nodes = formatted("%s%snode%u", nodes, *nodes ? "," : "", node);
        for (unsigned rank = 0; rank < size; rank++) {
            if (!is_on(node, placement[rank])) continue;
            ranks = formatted("%s%s%u", ranks, separator, rank);
            separator = ",";
            local += node == this_node;
        }
    }
    CHECK_STATUS(PMIx_generate_regex(nodes, &node_map), PMIX_SUCCESS, "PMIx_generate_regex");
    CHECK_STATUS(PMIx_generate_ppn(ranks, &proc_map), PMIX_SUCCESS, "PMIx_generate_ppn");
    add_nspace(nspace, local,
               concat(WITH(number(PMIX_JOB_SIZE, size), number(PMIX_UNIV_SIZE, size), text(PMIX_NODE_MAP, node_map),
                           text(PMIX_PROC_MAP, proc_map), text(REGISTERED_KEY, nspace)),
                      more));
    for (unsigned rank = 0; rank < size; rank++)
        if (is_on(this_node, placement[rank])) add_client(nspace, rank);
    node_barrier();
}

void run_local_ranks(const char *nspace, const char *role)
{
    const char *placement = placement_of(nspace);
    CHECK(placement, "harness: %s is not a placed job", nspace);
    pid_t ranks[strlen(placement)], *end = ranks;
    for (unsigned rank = 0; placement[rank]; rank++)
        if (is_on(this_node, placement[rank])) *end++ = launch(nspace, rank, role);
    while (end > ranks) join(*--end);
}

/* ---- Nodes ---- */

void node_barrier(void)
{
    static unsigned round;
    if (node_count == 1) return;
    char *flag = formatted("node-barrier-%u", round++);
    post(flag, this_node);
    await_post(flag, !this_node);
}

static pid_t start_node_1(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "harness: no socket pair");
    fcntl(link_fd = ends[0], F_SETFD, FD_CLOEXEC);
    char **env = on_library(make_env((const char *const *) environ), this_case->other_server);
    pid_t pid = start_self("--case", NULL, change_env(env, formatted("CTEST_LINK=%d", ends[1])));
    close(ends[1]);
    return pid;
}

void run_on_nodes(void)
{
    pid_t node_1 = 0;
    node_count = 2;
    if ((this_node = getenv("CTEST_LINK") != NULL))
        fcntl(link_fd = atoi(getenv("CTEST_LINK")), F_SETFD, FD_CLOEXEC);
    else
        node_1 = start_node_1();

    char *name = formatted("node%u", this_node), *directory = formatted("%s/%s", scratch, name);
    CHECK(mkdir(directory, 0700) == 0, "harness: cannot make %s", directory);
    infos_t info = WITH(text(PMIX_HOSTNAME, name), typed(PMIX_SERVER_RANK, PMIX_PROC_RANK),
                        text(PMIX_SERVER_TMPDIR, directory), text(PMIX_SYSTEM_TMPDIR, directory));
    info.at[1].value.data.rank = this_node;
    start_host_with(this_case->module ? this_case->module : &cluster_module,
                    concat(info, this_case->info ? this_case->info() : PLAIN));
    start_thread(read_link);
    node_barrier();
    this_case->body();
    node_barrier();
    if (node_1) join(node_1);
}
