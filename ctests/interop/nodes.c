/* Jobs that span two servers, as on a cluster in mid-upgrade. */
#include "interop.h"

#define PLACEMENT "01011"

/* Long enough that 6.1 compresses the fence's blob. */
static char *address_of(pmix_rank_t rank)
{
    return formatted("%0*u", this_case->parameter ? 4000 : 20, rank);
}

static void put_address(void)
{
    put("test.address", text("", address_of(me.rank)).value);
    put("test.rank", number("", me.rank).value);
    OK(PMIx_Commit());
}

static void check_addresses(void)
{
    for (pmix_proc_t peer = proc(me.nspace, 0); peer.rank < strlen(PLACEMENT); peer.rank++)
        CHECK(is_text(get(peer, "test.address"), address_of(peer.rank)) && is_number(get(peer, "test.rank"), peer.rank),
              "rank %u's data is wrong", peer.rank);
    fence(false);
}

/* The form of a fence's blob cannot be negotiated, so the administrator of a cluster with 6.x has to name it. */
static infos_t choose_fence_blob(void)
{
    if (this_case->other_server == STOCK_6_1 && this_node == 0) setenv("PMIX_MCA_pmix_fence_blob", "new", 1);
    return PLAIN;
}

ROLE(collects)
{
    put_address();
    fence(true);
    check_addresses();
}

NODE_PAIR_CASE(fence, .info = choose_fence_blob)
{
    add_placed_job("job", PLACEMENT, PLAIN);
    run_local_ranks("job", "collects");
    CHECK(cluster_calls.fences == 2, "%d fence upcalls, want 2", cluster_calls.fences);
    CHECK(cluster_calls.modexes == 0, "collected data was fetched again on node %u", this_node);
}

NODE_PAIR_CASE(large_fence, .info = choose_fence_blob, .parameter = true)
{
    nodes_fence();
}

ROLE(fetches)
{
    put_address();
    check_addresses();
}

NODE_PAIR_CASE(direct_modex)
{
    add_placed_job("job", PLACEMENT, PLAIN);
    run_local_ranks("job", "fetches");
    CHECK(cluster_calls.modexes > 0, "no direct modex was asked for");
}

ROLE(meets)
{
    pmix_proc_t job = proc(me.nspace, PMIX_RANK_WILDCARD);
    add('A', CODES(E1), PLAIN);
    CHECK_STATUS(PMIx_Connect(&job, 1, NULL, 0), PMIX_SUCCESS, "PMIx_Connect");
    if (me.rank == 1) {
        pmix_info_t port = text("test.port", "1234");
        CHECK_STATUS(PMIx_Publish(&port, 1), PMIX_SUCCESS, "PMIx_Publish");
        notify(E1, &me, PMIX_RANGE_NAMESPACE, PLAIN);
    } else {
        pmix_pdata_t port = {.key = "test.port"};
        pmix_info_t wait = typed(PMIX_WAIT, PMIX_INT);
        CHECK_STATUS(PMIx_Lookup(&port, 1, &wait, 1), PMIX_SUCCESS, "PMIx_Lookup");
        CHECK(is_text(&port.value, "1234") && port.proc.rank == 1, "the lookup found something else");
        expect("A");
    }
    CHECK_STATUS(PMIx_Disconnect(&job, 1, NULL, 0), PMIX_SUCCESS, "PMIx_Disconnect");
}

NODE_PAIR_CASE(connect_publish_and_notify)
{
    add_placed_job("job", "01", PLAIN);
    run_local_ranks("job", "meets");
}
