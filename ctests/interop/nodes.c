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
infos_t choose_fence_blob(void)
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

/* The older blob numbers ranks across all the jobs of a fence, so each side has to count them alike. */
ROLE(collects_across_jobs)
{
    pmix_proc_t jobs[] = {proc("second", PMIX_RANK_WILDCARD), proc("first", PMIX_RANK_WILDCARD)};
    pmix_info_t collect = yes(PMIX_COLLECT_DATA);
    put("test.name", text("", formatted("%s.%u", me.nspace, me.rank)).value);
    OK(PMIx_Commit());
    OK(PMIx_Fence(jobs, 2, &collect, 1));
    for (pmix_proc_t *job = jobs; job < jobs + 2; job++)
        for (pmix_proc_t peer = proc(job->nspace, 0); peer.rank < (job == jobs ? 2 : 3); peer.rank++)
            CHECK(is_text(get(peer, "test.name"), formatted("%s.%u", peer.nspace, peer.rank)), "%s.%u's data is wrong",
                  peer.nspace, peer.rank);
    OK(PMIx_Fence(jobs, 2, NULL, 0));
}

NODE_PAIR_CASE(fence_of_two_jobs, .info = choose_fence_blob)
{
    add_placed_job("first", "011", PLAIN);
    add_placed_job("second", "10", PLAIN);
    pid_t other = launch("second", !this_node, "collects_across_jobs");
    run_local_ranks("first", "collects_across_jobs");
    join(other);
}

/* Ranks 2 and 3 fence alone; then everyone does, though only they have put anything. */
ROLE(collects_in_part)
{
    pmix_proc_t pair[] = {proc(me.nspace, 3), proc(me.nspace, 2)};
    pmix_info_t collect = yes(PMIX_COLLECT_DATA);
    if (me.rank == 2 || me.rank == 3) {
        put_address();
        OK(PMIx_Fence(pair, 2, &collect, 1));
        CHECK(is_number(get(pair[me.rank - 2], "test.rank"), 5 - me.rank), "the partner's data is wrong");
    }
    fence(true);
    CHECK(is_number(get(pair[0], "test.rank"), 3) && is_number(get(pair[1], "test.rank"), 2), "the pair's data is wrong");
    fence(false);
}

NODE_PAIR_CASE(fence_of_some_ranks, .info = choose_fence_blob)
{
    add_placed_job("job", PLACEMENT, PLAIN);
    run_local_ranks("job", "collects_in_part");
}

ROLE(exchanges_every_type)
{
    infos_t samples = concat(every_type(), large_values());
    for (size_t i = 0; i < samples.n; i++) put(samples.at[i].key, samples.at[i].value);
    OK(PMIx_Commit());
    fence(this_case->parameter);
    for (pmix_info_t *s = samples.at; s < samples.at + samples.n; s++)
        check_same(s->key, get(proc(me.nspace, !me.rank), s->key), &s->value);
    fence(false);
}

NODE_PAIR_CASE(every_type_on_demand, .info = choose_fence_blob)
{
    add_placed_job("job", "01", PLAIN);
    run_local_ranks("job", "exchanges_every_type");
}

NODE_PAIR_CASE(every_type_by_fence, .info = choose_fence_blob, .parameter = true)
{
    nodes_every_type_on_demand();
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
