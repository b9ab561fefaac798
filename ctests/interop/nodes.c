/* Jobs that span two servers. */
#include "cluster.h"

#define PLACEMENT "01011"

static void put_address(void)
{
    pmix_value_t address = text("", formatted("address of %u", me.rank)).value;
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, "test.address", &address), PMIX_SUCCESS, "PMIx_Put");
    CHECK_STATUS(PMIx_Commit(), PMIX_SUCCESS, "PMIx_Commit");
}

static void check_addresses(void)
{
    for (pmix_proc_t peer = proc(me.nspace, 0); peer.rank < strlen(PLACEMENT); peer.rank++) {
        pmix_value_t *value = NULL;
        CHECK_STATUS(PMIx_Get(&peer, "test.address", NULL, 0, &value), PMIX_SUCCESS, "PMIx_Get of an address");
        CHECK(is_text(value, formatted("address of %u", peer.rank)), "rank %u's address is wrong", peer.rank);
    }
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "the closing PMIx_Fence");
}

ROLE(collects)
{
    pmix_info_t collect = yes(PMIX_COLLECT_DATA);
    put_address();
    CHECK_STATUS(PMIx_Fence(NULL, 0, &collect, 1), PMIX_SUCCESS, "PMIx_Fence");
    check_addresses();
}

NODES_CASE(nodes, fence)
{
    add_placed_job("job", PLACEMENT, PLAIN);
    run_local_ranks("job", "collects");
    CHECK(cluster_calls.fences == 2, "%d fence upcalls, want 2", cluster_calls.fences);
    CHECK(cluster_calls.modexes == 0, "collected data was fetched again");
}

ROLE(fetches)
{
    put_address();
    check_addresses();
}

NODES_CASE(nodes, direct_modex)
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

NODES_CASE(nodes, connect_publish_and_notify)
{
    add_placed_job("job", "01", PLAIN);
    run_local_ranks("job", "meets");
}
