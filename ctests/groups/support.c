#include "groups.h"

#include <signal.h>
#include <sys/wait.h>

procs_t ranks_of_job(const pmix_rank_t *ranks, size_t n)
{
    procs_t procs = {calloc(n, sizeof(pmix_proc_t)), n};
    for (size_t i = 0; i < n; i++) procs.at[i] = proc("job", ranks[i]);
    return procs;
}

void on_formed(pmix_status_t status, pmix_info_t info[], size_t n, void *data, pmix_release_cbfunc_t release, void *held)
{
    struct formed *formed = data;
    formed->results = (infos_t){calloc(n + 1, sizeof *info), n};
    for (size_t i = 0; i < n; i++) PMIx_Info_xfer(&formed->results.at[i], &info[i]);
    if (release) release(held);
    op_done(status, &formed->op);
}

infos_t construct(procs_t members, infos_t directives, pmix_status_t want)
{
    infos_t results = PLAIN;
    doing = "PMIx_Group_construct";
    pmix_status_t rc = PMIx_Group_construct(TEAM, members.at, members.n, directives.at, directives.n, &results.at, &results.n);
    CHECK(rc == want, "PMIx_Group_construct in rank %u: got %d, want %d", me.rank, rc, want);
    return results;
}

void reach_server(void)
{
    CHECK_STATUS(PMIx_Fence(&me, 1, NULL, 0), PMIX_SUCCESS, "a fence of one");
}

void start_construct(procs_t members, infos_t directives, struct formed *formed)
{
    CHECK_STATUS(PMIx_Group_construct_nb(TEAM, members.at, members.n, directives.at, directives.n, on_formed, formed),
                 PMIX_SUCCESS, "PMIx_Group_construct_nb");
    reach_server();
}

void destruct(pmix_status_t want)
{
    doing = "PMIx_Group_destruct";
    pmix_status_t rc = PMIx_Group_destruct(TEAM, NULL, 0);
    CHECK(rc == want, "PMIx_Group_destruct in rank %u: got %d, want %d", me.rank, rc, want);
}

void fence_team(void)
{
    pmix_proc_t team = proc(TEAM, PMIX_RANK_WILDCARD);
    CHECK_STATUS(PMIx_Fence(&team, 1, NULL, 0), PMIX_SUCCESS, "a fence over the group");
}

pmix_info_t size_info(const char *key, size_t value)
{
    pmix_info_t info = typed(key, PMIX_SIZE);
    info.value.data.size = value;
    return info;
}

pmix_info_t qualifier(pmix_info_t info)
{
    info.flags |= PMIX_INFO_QUALIFIER;
    return info;
}

static const pmix_data_array_t *array_of(const pmix_value_t *value, pmix_data_type_t type, const char *what)
{
    CHECK(value && value->type == PMIX_DATA_ARRAY && value->data.darray->type == type, "%s: no array of type %d", what, type);
    return value->data.darray;
}

void check_procs(const pmix_value_t *value, procs_t want, const char *what)
{
    const pmix_data_array_t *array = array_of(value, PMIX_PROC, what);
    CHECK(array->size == want.n, "%s: %zu processes, want %zu", what, array->size, want.n);
    for (size_t i = 0; i < want.n; i++) {
        pmix_proc_t got = ((pmix_proc_t *) array->array)[i];
        CHECK(same_proc(got, want.at[i]), "%s: entry %zu is %s:%u", what, i, got.nspace, got.rank);
    }
}

void check_names(const pmix_value_t *value, const char *want, const char *what)
{
    const pmix_data_array_t *array = array_of(value, PMIX_STRING, what);
    const char *got = "";
    for (size_t i = 0; i < array->size; i++) got = formatted("%s%s%s", got, i ? "," : "", ((char **) array->array)[i]);
    CHECK(strcmp(got, want) == 0, "%s: got %s, want %s", what, got, want);
}

const pmix_value_t *get(pmix_proc_t owner, const char *key, infos_t directives)
{
    pmix_value_t *value = NULL;
    doing = formatted("PMIx_Get of %s from %s:%u", key, owner.nspace, owner.rank);
    pmix_status_t rc = PMIx_Get(&owner, key, directives.at, directives.n, &value);
    CHECK(rc == PMIX_SUCCESS || rc == PMIX_ERR_NOT_FOUND, "%s: got %d", doing, rc);
    return rc == PMIX_SUCCESS ? value : NULL;
}

const pmix_value_t *query(const char *key, infos_t qualifiers)
{
    pmix_query_t request = {(char *[]){(char *) key, NULL}, qualifiers.at, qualifiers.n};
    infos_t results = PLAIN;
    if (PMIx_Query_info(&request, 1, &results.at, &results.n) != PMIX_SUCCESS) return NULL;
    const pmix_value_t *nested = find(results, PMIX_QUERY_RESULTS);
    return find(nested ? (infos_t){nested->data.darray->array, nested->data.darray->size} : results, key);
}

void put(pmix_scope_t scope, pmix_info_t info)
{
    CHECK_STATUS(PMIx_Put(scope, info.key, &info.value), PMIX_SUCCESS, "PMIx_Put");
}

void await_calls(char letter, int count)
{
    CHECK(EVENTUALLY(probe(letter)->calls >= count), "rank %u: handler %c ran %d times, want %d", me.rank, letter,
          probe(letter)->calls, count);
}

void die(void)
{
    raise(SIGKILL);
    abort();
}

void run_with_victim(const char *placement, const char *role, pmix_rank_t victim)
{
    pid_t ranks[strlen(placement)];
    add_placed_job("job", placement, PLAIN);
    for (unsigned rank = 0; placement[rank]; rank++)
        ranks[rank] = placement[rank] == (char) ('0' + this_node) ? launch("job", rank, role) : 0;
    if (ranks[victim]) CHECK(WIFSIGNALED(reap(ranks[victim])), "rank %u was to be killed", victim);
    for (unsigned rank = 0; placement[rank]; rank++)
        if (ranks[rank] && rank != victim) join(ranks[rank]);
}
