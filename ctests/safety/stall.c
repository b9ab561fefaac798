/* No peer can hold the server up, whether by silence, by not reading or by sheer volume. */
#include "safety.h"

#include <fcntl.h>
#include <sys/resource.h>

TWO_WAY_CASE(stall, silent_and_half_written_greetings_and_messages)
{
    add_job("job", 1);
    dial();
    send_all(dial(), "\xff\xff\xff\xff\xff", 5);
    send_all(dial(), (uint32_t[]){UINT32_MAX, UINT32_MAX, 100, 0, 0}, 20);
    send_header(admitted("job", 0), 100);
    check_still_serving();
}

static void limit_descriptors(rlim_t count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = count;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit: %m");
}

TWO_WAY_CASE(stall, silent_connections_leave_descriptors_for_ranks_and_the_host)
{
    enum { LIMIT = 100 };
    close(dial());
    limit_descriptors(LIMIT);
    pid_t crowd = fork();
    if (crowd == 0) {
        limit_descriptors(10 * LIMIT);
        for (int i = 0; i < 5 * LIMIT; i++) dial();
        post("crowded", 0);
        for (;;) pause();
    }
    await_post("crowded", 0);
    CHECK(EVENTUALLY(({ int fd = dup(0); close(fd); fd >= 0; })), "the host has no descriptor left");
    check_still_serving();
    CHECK(count_entries("/proc/self/fd") < LIMIT / 2, "strangers hold half of the descriptors");
    kill_and_reap(crowd);
}

static long sleeps_and_ticks(long *ticks)
{
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    *ticks = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 + (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
    return used.ru_nvcsw;
}

TWO_WAY_CASE(stall, a_server_out_of_descriptors_rests_and_then_admits_with_its_last_one, .real_limits = true)
{
    add_job("job", 1);
    close(admitted("job", 0));
    settle();
    hold_progress_thread();
    int peer = dial(), last = -1;
    greet(peer, "job", 0, geteuid());
    limit_descriptors(64);
    for (int fd; (fd = dup(0)) >= 0;) last = fd;
    release_progress_thread();

    long before, after, sleeps = sleeps_and_ticks(&before);
    usleep(400 * 1000);
    sleeps = sleeps_and_ticks(&after) - sleeps;
    bool waited = recv(peer, &(char){0}, 1, MSG_DONTWAIT) < 0;
    close(last);
    bool welcomed = is_welcomed(peer);
    limit_descriptors(1000);
    CHECK(waited && welcomed, "the rank was not kept waiting and then admitted");
    CHECK(sleeps < 100 && after - before < 100 * slowdown, "it spun: %ld wake-ups, %ld ms", sleeps, after - before);
    check_still_serving();
}

/* Sends copies of a message until `most` have gone or the server has stopped reading. */
static size_t send_copies(int peer, message_t message, size_t most)
{
    setsockopt(peer, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_usec = 300000}, sizeof(struct timeval));
    size_t sent = 0;
    while (sent < most && send_message(peer, &message)) sent++;
    return sent;
}

ROLE(puts_a_megabyte)
{
    publish_value("big", calloc(1, MIB), MIB);
}

TWO_WAY_CASE(stall, a_peer_that_never_reads_is_not_read_either, .seconds = 20)
{
    add_job("job", 2);
    join(launch("job", 1, "puts_a_megabyte"));
    size_t before = heap_in_use();
    int peer = admitted("job", 0);
    size_t sent = send_copies(peer, get_request("job", 1, "big"), 2000);
    check_still_serving();
    CHECK(heap_in_use() < before + 32 * MIB, "%zu unread replies hold %zu MiB", sent, heap_in_use() / MIB);
    for (int i = 0; i < 50; i++) CHECK_STATUS(read_status(peer), PMIX_SUCCESS, "a reply that was held back");
}

TWO_WAY_CASE(stall, one_commit_cannot_release_replies_without_bound, .seconds = 30)
{
    add_job("job", 2);
    int peer = admitted("job", 0);
    CHECK(send_copies(peer, get_request("job", 1, "big"), 3000) == 3000, "the gets were not read");
    CHECK_STATUS(ask(peer, request(COMMIT)), PMIX_SUCCESS, "a commit behind the gets");
    add('A', CODES(PMIX_ERR_LOST_CONNECTION), PLAIN);
    join(launch("job", 1, "puts_a_megabyte"));
    expect("A");
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    CHECK(used.ru_maxrss < 1024 * 1024, "the server grew to %ld MiB", used.ru_maxrss / 1024);
    check_still_serving();
}

static atomic_bool enough;

static void *drain(void *peer)
{
    is_closed(*(int *) peer);
    return NULL;
}

static void *flood(void *peer)
{
    message_t commit = request(COMMIT);
    for (long i = 0; i < 100000000 && !enough; i++) send_message(*(int *) peer, &commit);
    return NULL;
}

TWO_WAY_CASE(stall, a_flood_from_one_rank, .seconds = 20)
{
    add_job("job", 1);
    int peer = admitted("job", 0);
    pthread_t reader, writer;
    pthread_create(&reader, NULL, drain, &peer);
    pthread_create(&writer, NULL, flood, &peer);
    check_still_serving();
    enough = true;
    pthread_join(writer, NULL);
    pass();
}
