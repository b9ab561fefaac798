/* What a fence and a launch cost with no PMIx at all: bare processes that trade small messages with a server over
 * Unix sockets. "direct" ranks use the socket themselves. "threaded" ranks hand each request to a thread that sleeps
 * in epoll, and wait to be signalled, as every call of this library does.
 */
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void) 0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define RANK_SOCKET 3
#define MOST_RANKS 64
#define ROUNDS 15

/* A rank's requests are letters: 'f' is answered when all ranks have sent it, any other at once. */
typedef struct {
    const char *name;
    bool threaded;
    int ranks, repeats;
    const char *requests;
} scenario;

static const scenario scenarios[] = {
    {"fence_4, direct", false, 4, 2000, "f"},
    {"fence_4, threaded", true, 4, 2000, "f"},
    {"launch_64, exec alone", false, 64, 1, ""},
    {"launch_64, threaded", true, 64, 1, "icfx"}, /* init, commit, fence, finalize */
};
#define SCENARIOS (sizeof scenarios / sizeof *scenarios)

static void watch(int poller, int fd)
{
    REQUIRE(!epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLET, {.fd = fd}}));
}

/* ---- a rank ---- */

static int waker;
static _Atomic char request;
static sem_t answered;

static void *progress(void *replies)
{
    int poller = epoll_create1(0);
    watch(poller, waker);
    watch(poller, RANK_SOCKET);
    while (*(long *) replies > 0) {
        struct epoll_event event;
        char letter;
        if (epoll_wait(poller, &event, 1, -1) != 1) continue;
        if (event.data.fd == waker) {
            letter = request;
            REQUIRE(write(RANK_SOCKET, &letter, 1) == 1);
        } else {
            REQUIRE(read(RANK_SOCKET, &letter, 1) == 1);
            --*(long *) replies;
            sem_post(&answered);
        }
    }
    return NULL;
}

static int rank_main(const scenario *play)
{
    bool threaded = play->threaded;
    long length = strlen(play->requests), total = length * play->repeats, replies = total;
    pthread_t thread;
    if (threaded) {
        waker = eventfd(0, 0);
        sem_init(&answered, 0, 0);
        REQUIRE(!pthread_create(&thread, NULL, progress, &replies));
    }
    for (long i = 0; i < total; i++) {
        char letter = request = play->requests[i % length];
        if (threaded)
            REQUIRE(!eventfd_write(waker, 1) && !sem_wait(&answered));
        else
            REQUIRE(write(RANK_SOCKET, &letter, 1) == 1 && read(RANK_SOCKET, &letter, 1) == 1);
    }
    return threaded ? pthread_join(thread, NULL) : 0;
}

/* ---- the server ---- */

static int server_poller;

static void *serve(void *argument)
{
    const scenario *play = argument;
    int fenced[MOST_RANKS], count = 0;
    for (long left = (long) strlen(play->requests) * play->repeats * play->ranks; left > 0;) {
        struct epoll_event events[MOST_RANKS];
        int ready = epoll_wait(server_poller, events, MOST_RANKS, -1);
        for (int i = 0; i < ready; i++) {
            char letter;
            if (read(events[i].data.fd, &letter, 1) != 1) continue;
            left--;
            if (letter == 'f')
                fenced[count++] = events[i].data.fd;
            else
                REQUIRE(write(events[i].data.fd, &letter, 1) == 1);
            if (count == play->ranks)
                while (count > 0) REQUIRE(write(fenced[--count], &letter, 1) == 1);
        }
    }
    return NULL;
}

/* Microseconds for one repeat. */
static double run(size_t index)
{
    const scenario *play = &scenarios[index];
    char number[] = {'0' + index, 0};
    int sockets[MOST_RANKS];
    struct timespec begin, end;
    pthread_t server;
    server_poller = epoll_create1(EPOLL_CLOEXEC);
    REQUIRE(!pthread_create(&server, NULL, serve, (void *) play));
    clock_gettime(CLOCK_MONOTONIC, &begin);
    for (int rank = 0; rank < play->ranks; rank++) {
        int pair[2];
        pid_t pid;
        posix_spawn_file_actions_t actions;
        REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair));
        watch(server_poller, sockets[rank] = pair[0]);
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, pair[1], RANK_SOCKET);
        REQUIRE(!posix_spawn(&pid, "/proc/self/exe", &actions, NULL, (char *[]){"floor", number, NULL}, NULL));
        posix_spawn_file_actions_destroy(&actions);
        close(pair[1]);
    }
    for (int status; wait(&status) > 0;) REQUIRE(status == 0);
    clock_gettime(CLOCK_MONOTONIC, &end);
    pthread_join(server, NULL);
    for (int rank = 0; rank < play->ranks; rank++) close(sockets[rank]);
    close(server_poller);
    return ((end.tv_sec - begin.tv_sec) * 1e6 + (end.tv_nsec - begin.tv_nsec) / 1e3) / play->repeats;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

int main(int argc, char **argv)
{
    if (argc > 1) return rank_main(&scenarios[atoi(argv[1])]);
    double times[SCENARIOS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < SCENARIOS; i++) times[i][round] = run(i);
    for (size_t i = 0; i < SCENARIOS; i++) {
        qsort(times[i], ROUNDS, sizeof(double), ascending);
        printf("%-24s %8.0f us\n", scenarios[i].name, times[i][ROUNDS / 2]);
    }
    return 0;
}
