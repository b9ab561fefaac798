/* Gets from one rank after another, which are read ahead. */
#include "interop.h"

enum { SCANNED = 14 };

static void commit_number(const char *key, uint32_t value)
{
    put(key, number("", value).value);
    OK(PMIx_Commit());
}

static void scan(const char *key, pmix_rank_t ranks, uint32_t base)
{
    for (pmix_rank_t rank = 0; rank < ranks; rank++)
        CHECK(is_number(get(proc(me.nspace, rank), key), base + rank), "rank %u has a wrong %s of rank %u", me.rank, key, rank);
}

ROLE(scans_in_rounds)
{
    if (me.rank < 6) put("test.of_some", number("", 300 + me.rank).value);
    commit_number("test.first", 100 + me.rank);
    fence(true);
    scan("test.of_some", 6, 300);
    scan("test.first", SCANNED, 100);
    commit_number("test.second", 200 + me.rank);
    fence(true);
    scan("test.second", SCANNED, 200);
    fence(false);
    commit_number("test.first", 400 + me.rank);
    fence(true);
    /* OpenPMIx's clients keep the first value that they have been sent. */
    for (pmix_proc_t peer = proc(me.nspace, 0); this_case->clients != OURS && peer.rank < SCANNED; peer.rank++) {
        pmix_info_t refresh = yes(PMIX_GET_REFRESH_CACHE);
        pmix_value_t *value = NULL;
        if (peer.rank != me.rank) OK(PMIx_Get(&peer, "test.first", &refresh, 1, &value));
    }
    scan("test.first", SCANNED, 400);
    fence(false);
}

MATRIX_CASE(scans)
{
    add_job("job", SCANNED);
    run_ranks("job", SCANNED, "scans_in_rounds");
}

static bool is_held(pmix_rank_t rank)
{
    pmix_proc_t owner = proc(me.nspace, rank);
    pmix_info_t optional = yes(PMIX_OPTIONAL);
    pmix_value_t *value = NULL;
    return PMIx_Get(&owner, "test.first", &optional, 1, &value) == PMIX_SUCCESS;
}

ROLE(scans_four_ranks)
{
    commit_number("test.first", 100 + me.rank);
    fence(true);
    if (me.rank == SCANNED - 1) {
        scan("test.first", 3, 100);
        CHECK(!is_held(3), "three gets were taken for a scan");
        scan("test.first", 4, 100);
        CHECK(is_held(4) && is_held(7), "the next four ranks were not read ahead");
        CHECK(!is_held(8), "more was read ahead than had been read");
    }
    fence(false);
}

static void scan_four_ranks(void)
{
    add_job("job", SCANNED);
    run_ranks("job", SCANNED, "scans_four_ranks");
}

CASE(read_ahead, over_tcp, .tcp = true) { scan_four_ranks(); }
CASE(read_ahead, client_4_2, .clients = STOCK_4_2) { scan_four_ranks(); }
CASE(read_ahead, client_6_1, .clients = STOCK_6_1) { scan_four_ranks(); }
CASE(read_ahead, server_4_2, .server = STOCK_4_2) { scan_four_ranks(); }
CASE(read_ahead, server_6_1, .server = STOCK_6_1) { scan_four_ranks(); }

ROLE(scans_past_a_new_commit)
{
    commit_number("test.first", 100 + me.rank);
    fence(true);
    if (me.rank == 5) {
        commit_number("test.first", 0);
        post("committed", 0);
    } else if (me.rank == SCANNED - 1) {
        await_post("committed", 0);
        scan("test.first", 4, 100);
        CHECK(is_held(4) && !is_held(5), "a commit that no fence has covered was sent unasked");
    }
    fence(false);
}

CASE(read_ahead, stops_at_a_new_commit, .clients = STOCK_5_0, .seconds = 20)
{
    add_job("job", SCANNED);
    run_ranks("job", SCANNED, "scans_past_a_new_commit");
}

#define PLACEMENT "00011100111100"

ROLE(scans_two_nodes)
{
    commit_number("test.first", 100 + me.rank);
    fence(true);
    scan("test.first", SCANNED, 100);
    commit_number("test.second", 200 + me.rank);
    fence(false);
    scan("test.second", SCANNED, 200);
    fence(false);
}

NODE_PAIR_CASE(scans, .info = choose_fence_blob)
{
    add_placed_job("job", PLACEMENT, PLAIN);
    run_local_ranks("job", "scans_two_nodes");
}
VARIANT(nodes, scans, stock_clients, .start = START_NODES, .clients = STOCK_5_0, .seconds = 20)
