/* Jobs of other users, a job that shows a server to be well, and measures of this process. */
#include "safety.h"

#include <grp.h>
#include <malloc.h>
#include <sys/stat.h>

void add_job_of(uid_t user, const char *nspace, unsigned size)
{
    chmod(scratch, 0777); /* for the ranks' flags and reasons */
    add_nspace(nspace, size, concat(job_map(size), WITH(text(REGISTERED_KEY, nspace))));
    for (unsigned rank = 0; rank < size; rank++) {
        pmix_proc_t p = proc(nspace, rank);
        CHECK_STATUS(PMIx_server_register_client(&p, user, user, NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED,
                     "PMIx_server_register_client");
    }
}

void become(uid_t user)
{
    CHECK(setgroups(0, NULL) == 0 && setgid(user) == 0 && setuid(user) == 0, "setuid: %m");
}

void init_as(uid_t user)
{
    become(user);
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_SUCCESS, "PMIx_Init");
}

void publish_value(const char *key, const void *data, size_t size)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *) data, size}};
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, key, &value), PMIX_SUCCESS, "PMIx_Put");
    CHECK_STATUS(PMIx_Commit(), PMIX_SUCCESS, "PMIx_Commit");
}

pmix_status_t try_get(const char *nspace, pmix_rank_t rank, const char *key, infos_t directives)
{
    pmix_proc_t owner = proc(nspace, rank);
    pmix_value_t *value = NULL;
    pmix_status_t status = PMIx_Get(&owner, key, directives.at, directives.n, &value);
    if (value) PMIx_Value_free(value, 1);
    return status;
}

ROLE(exchanges)
{
    publish_value("card", "x", 1);
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "PMIx_Fence");
    CHECK_STATUS(try_get(me.nspace, 1 - me.rank, "card", PLAIN), PMIX_SUCCESS, "PMIx_Get");
}

void check_still_serving(void)
{
    add_job("bystander", 2);
    run_ranks("bystander", 2, "exchanges");
    drop_job("bystander");
}

void kill_and_reap(pid_t process)
{
    kill(process, SIGKILL);
    reap(process);
}

size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

char *log_so_far(void)
{
    FILE *file = fopen("output", "r");
    char *all = calloc(1, MIB);
    CHECK(file && fread(all, 1, MIB - 1, file) < MIB - 1, "the log is missing or huge");
    fclose(file);
    return all;
}
