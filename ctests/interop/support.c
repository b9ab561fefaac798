/* The pairings, and the calls that every role here makes. */
#include "interop.h"

static const char *const releases[] = {[STOCK_4_2] = "4_2", [STOCK_5_0] = "5_0", [STOCK_6_1] = "6_1"};

static void define_as(struct spec spec, const char *side, const char *release)
{
    spec.name = formatted("%s.%s%s", spec.name, side, release);
    define(spec);
}

void define_matrix(struct spec spec)
{
    spec.seconds = 20;
    struct spec over_tcp = spec, stock_client = spec, stock_server = spec;
    define(spec);
    over_tcp.tcp = true;
    define_as(over_tcp, "tcp", "");
    for (enum library stock = STOCK_4_2; stock <= STOCK_6_1; stock++) {
        stock_client.clients = stock_server.server = stock;
        define_as(stock_client, "client_", releases[stock]);
        define_as(stock_server, "server_", releases[stock]);
    }
}

void define_node_pairs(struct spec spec)
{
    spec.start = START_NODES;
    spec.seconds = 20;
    define(spec);
    for (spec.other_server = STOCK_4_2; spec.other_server <= STOCK_6_1; spec.other_server++)
        define_as(spec, "beside_", releases[spec.other_server]);
}

void put(const char *key, pmix_value_t value)
{
    pmix_key_t padded = "";
    strcpy(padded, key);
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, padded, &value), PMIX_SUCCESS, formatted("PMIx_Put of %s", key));
}

const pmix_value_t *get(pmix_proc_t owner, const char *key)
{
    pmix_value_t *value = NULL;
    CHECK_STATUS(PMIx_Get(&owner, key, NULL, 0, &value), PMIX_SUCCESS, formatted("PMIx_Get of %s for rank %d", key, owner.rank));
    return value;
}

void fence(bool collect)
{
    pmix_info_t directive = yes(PMIX_COLLECT_DATA);
    OK(PMIx_Fence(NULL, 0, collect ? &directive : NULL, collect));
}
