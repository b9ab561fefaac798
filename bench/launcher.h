/* The host's side of a workload that launches ranks. */
#ifndef LAUNCHER_H
#define LAUNCHER_H

#include "board.h"

/* Sharing the topology, as PRRTE does, can spare each stock rank a hardware scan. */
#define SHARE "share_topology=1 "

extern board *shared;
extern char nspace[32]; /* of the current job */
extern pid_t pids[MAX_LOCAL_RANKS];
extern long running;

void start(long ranks, long local_ranks, long value_bytes);
void open_job(void);
void spawn_program(pmix_rank_t rank, const char *program, char **argv);
void spawn(pmix_rank_t rank, char *role);
void spawn_all(char *role);
void reap(void);

/* Ranks that stay connected: gather, run_timed_part, dismiss. time_ranks does all three. */
void gather(char *role, long nodes);
void run_timed_part(void);
void dismiss(void);
meter time_ranks(char *role, long nodes);

int64_t reaped_cpu(void);
int64_t everyones_cpu(void);
long pss_kib(pid_t pid);

#endif
