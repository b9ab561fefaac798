/* One rank of the job that host.c starts. It greets its neighbour; then the last rank dies, and the others hear of it. */
#include <pmix.h>

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static pmix_proc_t me;
static sem_t peer_died;

static void check(pmix_status_t status, const char *call)
{
    if (status >= PMIX_SUCCESS) return;
    fprintf(stderr, "rank %u: %s: %s\n", me.rank, call, PMIx_Error_string(status));
    exit(1);
}
#define CHECK(call) check(call, #call)

static void on_death(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t ninfo,
                     pmix_info_t results[], size_t nresults, pmix_event_notification_cbfunc_fn_t done, void *data)
{
    printf("rank %u: heard that rank %u died\n", me.rank, source->rank);
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
    sem_post(&peer_died);
}

static pmix_value_t *get(pmix_rank_t rank, const char *key)
{
    pmix_proc_t owner;
    pmix_value_t *value;
    PMIX_LOAD_PROCID(&owner, me.nspace, rank);
    CHECK(PMIx_Get(&owner, key, NULL, 0, &value));
    return value;
}

static void exchange_greetings(uint32_t size)
{
    char text[80];
    snprintf(text, sizeof text, "%s from rank %u", getenv("DEMO_GREETING"), me.rank);
    CHECK(PMIx_Put(PMIX_GLOBAL, "greeting", &(pmix_value_t){.type = PMIX_STRING, .data.string = text}));
    CHECK(PMIx_Commit());
    CHECK(PMIx_Fence(NULL, 0, NULL, 0));

    pmix_value_t *greeting = get((me.rank + 1) % size, "greeting");
    printf("rank %u: got \"%s\"\n", me.rank, greeting->data.string);
    PMIX_VALUE_RELEASE(greeting);
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&peer_died, 0, 0);
    CHECK(PMIx_Init(&me, NULL, 0));
    pmix_status_t code = PMIX_ERR_PROC_TERM_WO_SYNC;
    CHECK(PMIx_Register_event_handler(&code, 1, NULL, 0, on_death, NULL, NULL));

    pmix_value_t *size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    exchange_greetings(size->data.uint32);
    CHECK(PMIx_Fence(NULL, 0, NULL, 0));
    if (me.rank == size->data.uint32 - 1) raise(SIGKILL);
    PMIX_VALUE_RELEASE(size);

    sem_wait(&peer_died);
    CHECK(PMIx_Finalize(NULL, 0));
    return 0;
}
