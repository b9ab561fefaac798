/* The ranks' side of requests.c. Each operation takes its round's number, and checks that it got that round's answer. */
#include "board.h"

static latch answered;
static const char *expected;

/* Makes a non-blocking call, and waits for its callback. */
#define CALL_BACK(call) (latch_arm(&answered, 1), OK(call), (void) latch_wait(&answered))

static void check_text(const pmix_value_t *value)
{
    CHECK(value && value->type == PMIX_STRING && strcmp(value->data.string, expected) == 0,
          "an answer is missing, or belongs to another round");
}

static const pmix_value_t *find(const pmix_info_t *info, size_t ninfo, const char *key)
{
    for (size_t i = 0; i < ninfo; i++)
        if (strcmp(info[i].key, key) == 0)
            return &info[i].value;
    return NULL;
}

static void on_found(pmix_status_t status, pmix_pdata_t found[], size_t nfound, void *data)
{
    check_text(nfound == 1 ? &found->value : NULL);
    latch_op_callback(status, data);
}

static void publish(long round)
{
    pmix_info_t entry = {"yard.name", .value = {PMIX_STRING, .data.string = remote_value(round, rank_board->value_bytes)}};
    pmix_pdata_t found = {.key = "yard.name"};
    expected = entry.value.data.string;
    if (rank_board->callbacks) {
        CALL_BACK(PMIx_Publish_nb(&entry, 1, latch_op_callback, &answered));
        CALL_BACK(PMIx_Lookup_nb((char *[]){found.key, NULL}, NULL, 0, on_found, &answered));
        return;
    }
    OK(PMIx_Publish(&entry, 1));
    OK(PMIx_Lookup(&found, 1, NULL, 0));
    check_text(&found.value);
    PMIx_Value_destruct(&found.value);
}

static size_t expected_id;

static void check_group(const pmix_info_t *results, size_t nresults)
{
    const pmix_value_t *id = find(results, nresults, PMIX_GROUP_CONTEXT_ID);
    CHECK(id && id->data.size == expected_id, "a group has the wrong context id");
}

static void on_group(pmix_status_t status, pmix_info_t *results, size_t nresults, void *data,
                     pmix_release_cbfunc_t release, void *release_data)
{
    check_group(results, nresults);
    if (release)
        release(release_data);
    latch_op_callback(status, data);
}

static void group(long round)
{
    pmix_info_t want_id = {PMIX_GROUP_ASSIGN_CONTEXT_ID, .value = {PMIX_BOOL, .data.flag = true}}, *results = NULL;
    size_t nresults = 0;
    pmix_nspace_t name;
    snprintf(name, sizeof name, "yard.group.%zu", expected_id = round);
    if (rank_board->callbacks) {
        CALL_BACK(PMIx_Group_construct_nb(name, &everyone, 1, &want_id, 1, on_group, &answered));
        CALL_BACK(PMIx_Group_destruct_nb(name, NULL, 0, latch_op_callback, &answered));
        return;
    }
    OK(PMIx_Group_construct(name, &everyone, 1, &want_id, 1, &results, &nresults));
    check_group(results, nresults);
    PMIX_INFO_FREE(results, nresults);
    OK(PMIx_Group_destruct(name, NULL, 0));
}

static void connect_all(long round)
{
    if (rank_board->callbacks) {
        CALL_BACK(PMIx_Connect_nb(&everyone, 1, NULL, 0, latch_op_callback, &answered));
        CALL_BACK(PMIx_Disconnect_nb(&everyone, 1, NULL, 0, latch_op_callback, &answered));
        return;
    }
    OK(PMIx_Connect(&everyone, 1, NULL, 0));
    OK(PMIx_Disconnect(&everyone, 1, NULL, 0));
}

static void on_answer(pmix_status_t status, pmix_info_t *results, size_t nresults, void *data,
                      pmix_release_cbfunc_t release, void *release_data)
{
    check_text(find(results, nresults, PMIX_QUERY_QUEUE_STATUS));
    if (release)
        release(release_data);
    latch_op_callback(status, data);
}

static void query(long round)
{
    pmix_info_t fresh = {PMIX_QUERY_REFRESH_CACHE, .value = {PMIX_BOOL, .data.flag = true}}, *results = NULL;
    pmix_query_t question = {(char *[]){PMIX_QUERY_QUEUE_STATUS, NULL}, &fresh, 1};
    size_t nresults = 0;
    expected = remote_value(round, rank_board->value_bytes);
    if (rank_board->callbacks)
        return CALL_BACK(PMIx_Query_info_nb(&question, 1, on_answer, &answered));
    OK(PMIx_Query_info(&question, 1, &results, &nresults));
    check_text(find(results, nresults, PMIX_QUERY_QUEUE_STATUS));
    PMIX_INFO_FREE(results, nresults);
}

static void on_value(pmix_status_t status, pmix_value_t *value, void *data)
{
    check_text(value);
    latch_op_callback(status, data);
}

static void get_remote(long rank)
{
    pmix_proc_t owner = proc_id(me.nspace, rank);
    expected = remote_value(rank, rank_board->value_bytes);
    if (rank_board->callbacks)
        CALL_BACK(PMIx_Get_nb(&owner, REMOTE_KEY, NULL, 0, on_value, &answered));
    else
        expect_string(&owner, REMOTE_KEY, expected);
}

/* ---- loops ---- */

static void (*operation)(long round);

/* Every rank makes the same rounds: rank 0 names the last one before it enters it. */
static void repeat(void)
{
    meter m = {0};
    meter_start(&m);
    do {
        if (me.rank == 0 && m.ops >= 3 && now() >= rank_board->box_end)
            rank_board->last_fence = m.ops + 1;
        operation(++m.ops);
    } while (rank_board->last_fence != m.ops);
    meter_stop(&m, 0);
    if (me.rank == 0)
        rank_board->timed = m;
}

/* Each rank is asked about once, so that nothing comes from a cache. */
static void fetch_each(void)
{
    meter m = {0};
    long rank = rank_board->local_ranks;
    if (me.rank != 0)
        return;
    meter_start(&m);
    do
        get_remote(rank++);
    while (rank < rank_board->ranks && now() < rank_board->box_end);
    meter_stop(&m, rank - rank_board->local_ranks);
    rank_board->timed = m;
}

static void large_fence(void)
{
    meter m = {0};
    pmix_info_t collect = {PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = true}};
    meter_start(&m);
    OK(PMIx_Fence(&everyone, 1, &collect, 1));
    for (long part = 1; part <= 32; part++)
        get_remote((rank_board->ranks - 1) * part / 32);
    meter_stop(&m, 1);
    if (me.rank == 0)
        rank_board->timed = m;
}

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source, pmix_byte_object_t *text,
                      pmix_info_t info[], size_t ninfo)
{
    CHECK(text->size % rank_board->value_bytes == 0 && text->bytes[text->size - 1] == '\n', "output was cut");
    for (size_t lines = text->size / rank_board->value_bytes; lines > 0; lines--)
        latch_tick(&rank_board->delivered);
}

static void on_pulled(pmix_status_t status, size_t id, void *data) { latch_op_callback(status, data); }

bool play_request(const char *role)
{
    static const struct {
        const char *role;
        void (*loop)(void), (*operation)(long);
    } roles[] = {{"publish", repeat, publish}, {"group", repeat, group},    {"connect", repeat, connect_all},
                 {"query", repeat, query},     {"modex", fetch_each, NULL}, {"large_fence", large_fence, NULL},
                 {"output", NULL, NULL}};
    latch_init(&answered);
    if (strcmp(role, "output") == 0)
        CALL_BACK(PMIx_IOF_pull(&everyone, 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, on_output, on_pulled, &answered));
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (strcmp(roles[i].role, role) == 0) {
            operation = roles[i].operation;
            on_cue(roles[i].loop);
            return true;
        }
    return false;
}
