/* What the cases on groups and sets share. */
#ifndef GROUPS_H
#define GROUPS_H

#include "cluster.h"

#define TEAM "team"

typedef struct { pmix_proc_t *at; size_t n; } procs_t;
#define RANKS(...) ranks_of_job(LIST_(pmix_rank_t, __VA_ARGS__))
procs_t ranks_of_job(const pmix_rank_t *ranks, size_t n);

/* The end of a call that has results. */
struct formed {
    struct op op;
    infos_t results;
};
void on_formed(pmix_status_t status, pmix_info_t info[], size_t n, void *formed, pmix_release_cbfunc_t release, void *held);

infos_t construct(procs_t members, infos_t directives, pmix_status_t want); /* blocking; returns the results */
void start_construct(procs_t members, infos_t directives, struct formed *formed); /* the server has it on return */
void reach_server(void); /* one request there and back */
void destruct(pmix_status_t want);
void fence_team(void);

pmix_info_t size_info(const char *key, size_t value);
pmix_info_t qualifier(pmix_info_t info);

void check_procs(const pmix_value_t *value, procs_t want, const char *what);
void check_names(const pmix_value_t *value, const char *want, const char *what); /* joined by commas */
const pmix_value_t *get(pmix_proc_t owner, const char *key, infos_t directives); /* NULL if not found */
const pmix_value_t *query(const char *key, infos_t qualifiers);                  /* the same */
void put(pmix_scope_t scope, pmix_info_t info);

void await_calls(char letter, int count);
_Noreturn void die(void);
/* Launches this node's ranks of a placed job, and waits for them. `victim` is meant to die. */
void run_with_victim(const char *placement, const char *role, pmix_rank_t victim);

#endif
