/* What the cases of the core calls share. */
#ifndef CORE_H
#define CORE_H

#include "cluster.h"

#define ARGS(infos) (infos).at, (infos).n
#define ALL PMIX_RANK_WILDCARD

pmix_info_t required(pmix_info_t info);
infos_t copy_of(const pmix_info_t *info, size_t n);
bool in_list(const char *comma_list, const char *entry);

void put_text(pmix_scope_t scope, const char *key, const char *value);
void exchange(void); /* commit, and a fence that collects */
pmix_status_t try_get(pmix_proc_t owner, const char *key, infos_t directives, pmix_value_t **value);
void check_text(pmix_proc_t owner, const char *key, infos_t directives, const char *want);
void check_number(pmix_proc_t owner, const char *key, infos_t directives, long want);
void check_miss(pmix_proc_t owner, const char *key, infos_t directives, pmix_status_t want);

/* The completion of a call whose result is an array of infos. */
struct reply { struct op op; infos_t infos; };
void replied(pmix_status_t status, pmix_info_t *info, size_t n, void *reply, pmix_release_cbfunc_t release, void *data);

/* One query. `keys` is a comma list. */
pmix_query_t query_of(const char *keys, infos_t qualifiers);
pmix_status_t ask(const char *keys, infos_t qualifiers, infos_t *results);
const char *ask_text(const char *key, infos_t qualifiers);

/* Sends the standard error of this process, and of those that it starts, to a file. */
void capture_log(void);
char *captured_log(void);
unsigned count_of(const char *text, const char *part);

#endif
