/* Job data and values, between every pairing of client and server. */
#include "interop.h"

static void check_number(pmix_proc_t owner, const char *key, pmix_data_type_t type, uint32_t want)
{
    const pmix_value_t *value = get(owner, key);
    uint32_t got = type == PMIX_UINT16 ? value->data.uint16 : value->data.uint32;
    CHECK(value->type == type && got == want, "%s of rank %d is %u of type %d, want %u of type %d", key, owner.rank, got,
          value->type, want, type);
}

ROLE(reads_job_data)
{
    char here[256] = "";
    gethostname(here, sizeof here - 1);
    pmix_proc_t job = proc(me.nspace, PMIX_RANK_WILDCARD);
    check_number(job, PMIX_JOB_SIZE, PMIX_UINT32, 3);
    check_number(job, PMIX_LOCAL_SIZE, PMIX_UINT32, 3);
    check_number(job, PMIX_NUM_NODES, PMIX_UINT32, 1);
    check_number(job, PMIX_APP_SIZE, PMIX_UINT32, 3);
    CHECK(is_text(get(job, PMIX_LOCAL_PEERS), "0,1,2"), "the local peers are wrong");
    CHECK(is_text(get(job, PMIX_WDIR), "/work"), "the application's working directory is wrong");
    CHECK(is_text(get(job, REGISTERED_KEY), "job"), "the host's own key is wrong");
    for (pmix_proc_t peer = proc(me.nspace, 0); peer.rank < 3; peer.rank++) {
        check_number(peer, PMIX_GLOBAL_RANK, PMIX_PROC_RANK, 100 + peer.rank);
        check_number(peer, PMIX_LOCAL_RANK, PMIX_UINT16, peer.rank);
        CHECK(is_text(get(peer, PMIX_HOSTNAME), here), "rank %u's host name is wrong", peer.rank);
    }
    pmix_value_t *absent = NULL;
    pmix_info_t optional = yes(PMIX_OPTIONAL);
    CHECK_STATUS(PMIx_Get(&job, "test.absent", &optional, 1, &absent), PMIX_ERR_NOT_FOUND, "PMIx_Get of an absent key");
}

MATRIX_CASE(job_data)
{
    infos_t info = WITH(info_array(PMIX_APP_INFO_ARRAY, WITH(number(PMIX_APPNUM, 0), number(PMIX_APP_SIZE, 3), text(PMIX_WDIR, "/work"))));
    for (pmix_rank_t rank = 0; rank < 3; rank++) {
        pmix_info_t local_rank = typed(PMIX_LOCAL_RANK, PMIX_UINT16);
        local_rank.value.data.uint16 = rank;
        info = concat(info, WITH(info_array(PMIX_PROC_INFO_ARRAY, WITH(rank_info(PMIX_RANK, rank), number(PMIX_APPNUM, 0), local_rank,
                                                                   rank_info(PMIX_GLOBAL_RANK, 100 + rank)))));
    }
    add_job_with("job", 3, info);
    run_ranks("job", 3, "reads_job_data");
}

/* ---- The same samples from host to rank, from rank to rank, and from rank to host ---- */

enum { LARGE = 1 };

static infos_t samples(void)
{
    return this_case->parameter == LARGE ? large_values() : every_type();
}

static void get_samples(pmix_proc_t owner)
{
    infos_t want = samples();
    for (pmix_info_t *s = want.at; s < want.at + want.n; s++) check_same(s->key, get(owner, s->key), &s->value);
}

ROLE(gets_samples)
{
    get_samples(proc(me.nspace, PMIX_RANK_WILDCARD));
}

static void from_host(void)
{
    add_job_with("job", 1, samples());
    run_ranks("job", 1, "gets_samples");
}

ROLE(exchanges_samples)
{
    infos_t mine = samples();
    for (size_t i = 0; i < mine.n; i++) put(mine.at[i].key, mine.at[i].value);
    OK(PMIx_Commit());
    fence(true);
    get_samples(proc(me.nspace, !me.rank));
    fence(false);
}

static void between_ranks(void)
{
    add_job("job", 2);
    run_ranks("job", 2, "exchanges_samples");
}

static atomic_int publications;

static pmix_status_t check_published(const pmix_proc_t *who, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done, void *data)
{
    infos_t want = samples(), got = {(pmix_info_t *) info, n};
    for (pmix_info_t *s = want.at; s < want.at + want.n; s++) check_same(s->key, find(got, s->key), &s->value);
    publications++;
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

static const pmix_server_module_t checking_module = {.publish = check_published};

ROLE(publishes_samples)
{
    infos_t mine = samples();
    OK(PMIx_Publish(mine.at, mine.n));
}

static void to_host(void)
{
    add_job("job", 1);
    run_ranks("job", 1, "publishes_samples");
    CHECK(publications == 1, "the host saw %d publications", publications);
}

MATRIX_CASE(types_from_host) { from_host(); }
MATRIX_CASE(types_between_ranks) { between_ranks(); }
MATRIX_CASE(types_to_host, .module = &checking_module) { to_host(); }
MATRIX_CASE(large_from_host, .parameter = LARGE) { from_host(); }
MATRIX_CASE(large_between_ranks, .parameter = LARGE) { between_ranks(); }
MATRIX_CASE(large_to_host, .parameter = LARGE, .module = &checking_module) { to_host(); }

/* ---- Data that comes later ---- */

ROLE(waits_for_a_commit)
{
    if (me.rank == 1) {
        await_post("asking", 0);
        settle();
        put("test.late", number("", 7).value);
        OK(PMIx_Commit());
    } else {
        post("asking", 0);
        CHECK(is_number(get(proc(me.nspace, 1), "test.late"), 7), "the late value is wrong");
    }
    fence(false);
}

MATRIX_CASE(get_before_commit)
{
    add_job("job", 2);
    run_ranks("job", 2, "waits_for_a_commit");
}

ROLE(exchanges_in_rounds)
{
    for (uint32_t round = 0; round < 3; round++) {
        put(formatted("test.round.%u", round), number("", 10 * round + me.rank).value);
        OK(PMIx_Commit());
        fence(round % 2);
        for (uint32_t earlier = 0; earlier <= round; earlier++)
            CHECK(is_number(get(proc(me.nspace, !me.rank), formatted("test.round.%u", earlier)), 10 * earlier + !me.rank),
                  "round %u's value is wrong in round %u", earlier, round);
    }
    fence(false);
}

MATRIX_CASE(several_commits)
{
    add_job("job", 2);
    run_ranks("job", 2, "exchanges_in_rounds");
}

/* ---- One job, a rank on each library ---- */

ROLE(exchanges_with_all)
{
    infos_t mine = concat(every_type(), WITH(text("test.long", formatted("%*u", 50000, me.rank))));
    for (size_t i = 0; i < mine.n; i++) put(mine.at[i].key, mine.at[i].value);
    OK(PMIx_Commit());
    fence(true);
    for (pmix_proc_t peer = proc(me.nspace, 0); peer.rank <= STOCK_6_1; peer.rank++) {
        if (peer.rank == me.rank) continue;
        get_samples(peer);
        CHECK(is_text(get(peer, "test.long"), formatted("%*u", 50000, peer.rank)), "rank %u's long string is wrong", peer.rank);
    }
    fence(false);
}

CASE(matrix, all_libraries_in_one_job, .needs = NEEDS_PEERS, .seconds = 20)
{
    pid_t ranks[STOCK_6_1 + 1];
    add_job("job", COUNT(ranks));
    for (enum library library = OURS; library <= STOCK_6_1; library++)
        ranks[library] = launch_with("job", library, "exchanges_with_all", (struct launch){.library = library});
    for (size_t i = 0; i < COUNT(ranks); i++) join(ranks[i]);
}
