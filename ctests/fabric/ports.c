/* Instant-on endpoints, the inventory and the PMIx_Fabric calls. */
#include "fabric.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sys/socket.h>

#define PLACEMENT "01011"

static const char *endpoint(const char *nspace, pmix_rank_t rank, size_t index)
{
    pmix_proc_t id = proc(nspace, rank);
    pmix_value_t *value;
    CHECK_STATUS(PMIx_Get(&id, PMIX_FABRIC_ENDPT, NULL, 0, &value), PMIX_SUCCESS, "PMIx_Get of endpoints");
    CHECK(value->type == PMIX_DATA_ARRAY && value->data.darray->type == PMIX_ENDPOINT, "not an array of endpoints");
    return index < value->data.darray->size ? ((pmix_endpoint_t *) value->data.darray->array)[index].endpt.bytes : "";
}

static struct sockaddr_in address_of(pmix_rank_t rank)
{
    char host_part[64];
    unsigned short port;
    struct sockaddr_in address = {.sin_family = AF_INET};
    CHECK(sscanf(endpoint(me.nspace, rank, 0), "tcp://%63[^:]:%hu", host_part, &port) == 2 &&
              inet_pton(AF_INET, host_part, &address.sin_addr) == 1,
          "rank %u is at %s", rank, endpoint(me.nspace, rank, 0));
    address.sin_port = htons(port);
    return address;
}

static bool greet(pmix_rank_t peer)
{
    struct sockaddr_in address = address_of(peer);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    pmix_rank_t greeting[] = {me.rank, peer};
    bool sent = connect(connection, (struct sockaddr *) &address, sizeof address) == 0 &&
                write(connection, greeting, sizeof greeting) == sizeof greeting;
    close(connection);
    return sent;
}

ROLE(greets_everyone)
{
    struct sockaddr_in own = address_of(me.rank);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    unsigned size = strlen(PLACEMENT), heard = 0;
    CHECK(bind(listener, (struct sockaddr *) &own, sizeof own) == 0 && listen(listener, size) == 0,
          "cannot listen at %s: %s", endpoint(me.nspace, me.rank, 0), strerror(errno));
    post("listening", me.rank);
    for (pmix_rank_t peer = 0; peer < size; peer++) {
        await_post("listening", peer);
        CHECK(greet(peer), "cannot reach rank %u", peer);
    }
    for (unsigned count = 0; count < size; count++) {
        pmix_rank_t greeting[2];
        CHECK(recv(accept(listener, NULL, NULL), greeting, sizeof greeting, MSG_WAITALL) == sizeof greeting &&
                  greeting[1] == me.rank,
              "a greeting went astray");
        heard |= 1u << greeting[0];
    }
    CHECK(heard == (1u << size) - 1, "some ranks were not heard");
}

static infos_t loopback_pool(void)
{
    setenv("PMIX_MCA_pnet_tcp_static_ports", "tcp:127.0.0.0/8:21300-21309", 1);
    return PLAIN;
}

/* Each mock node gets an address on the loopback network, and each run a different one. */
static infos_t mock_inventory(unsigned node)
{
    const char *address = formatted("127.%u.%u.%u", 1 + getpid() / 256 % 200, getpid() % 256, node + 1);
    pmix_info_t device = info_array(PMIX_FABRIC_DEVICE, WITH(text(PMIX_FABRIC_DEVICE_NAME, "lo"),
                                                         text("ferropmix.fabdev.ip", address)));
    return concat(WITH(text(PMIX_HOSTNAME, formatted("node%u", node)), device), PLAIN);
}

static void deliver(infos_t inventory)
{
    CHECK_STATUS(PMIx_server_deliver_inventory(inventory.at, inventory.n, NULL, 0, NULL, NULL),
                 PMIX_OPERATION_SUCCEEDED, "PMIx_server_deliver_inventory");
}

NODES_CASE(fabric, ranks_connect_by_endpoints_alone, .info = loopback_pool)
{
    if (this_node == 0) {
        deliver(concat(mock_inventory(0), mock_inventory(1)));
        ship("data", prepare("job", concat(maps("node0,node1", "0,2;1,3,4"), WITH(ports_request("net", "tcp", 1)))));
    }
    add_placed_job("job", PLACEMENT, PLAIN);
    setup("job", shipped("data"));
    run_local_ranks("job", "greets_everyone");
    CHECK(cluster_calls.fences == 0 && cluster_calls.modexes == 0, "the host was asked for data");
}
VARIANT(fabric, ranks_connect_by_endpoints_alone, over_tcp, .start = START_NODES, .info = loopback_pool, .tcp = true)
VARIANT(fabric, ranks_connect_by_endpoints_alone, as_stock_clients, .start = START_NODES, .info = loopback_pool,
        .clients = STOCK_5_0)

static infos_t small_pool(void)
{
    setenv("PMIX_MCA_pnet_tcp_static_ports", "tcp:100-103,200; udp:300-309", 1);
    return PLAIN;
}

static infos_t two_ranks(pmix_info_t request)
{
    return concat(maps("here", "0,1"), WITH(request));
}

static void place(const char *nspace, infos_t data)
{
    add_nspace(nspace, 0, maps("here", "0,1"));
    setup(nspace, data);
}

#define CHECK_TEXT(got, want) CHECK(strcmp(got, want) == 0, "got %s, want %s", got, want)

CASE(fabric, ports_return_with_their_job, .info = small_pool)
{
    infos_t request = two_ranks(ports_request("net", "tcp", 2));
    place("first", prepare("first", request));
    setup("first", prepare("first", request));
    CHECK_TEXT(endpoint("first", 1, 1), "tcp://here:103");
    CHECK_TEXT(endpoint("first", 1, 2), "");
    infos_t allocation = infos_in(job_value("first", "net"));
    CHECK(strcmp(allocation.at[0].key, "net") == 0 && is_text(&allocation.at[0].value, "100-103") &&
              is_text(find(allocation, PMIX_ALLOC_FABRIC_TYPE), "tcp"),
          "the allocation is wrong");

    CHECK_STATUS(try_prepare("second", request, NULL), PMIX_ERR_OUT_OF_RESOURCE, "a pool that is used up");
    prepare("elsewhere", concat(maps("there", "0,1"), WITH(ports_request("net", "tcp", 2))));
    drop_job("first");
    place("second", prepare("second", request));
    CHECK_TEXT(endpoint("second", 0, 0), "tcp://here:100");
}

CASE(fabric, failed_request_holds_no_ports, .info = small_pool)
{
    infos_t greedy = concat(two_ranks(ports_request("u", "udp", 5)), WITH(ports_request("t", "tcp", 3)));
    CHECK_STATUS(try_prepare("greedy", greedy, NULL), PMIX_ERR_OUT_OF_RESOURCE, "too many ports");
    pmix_info_t nameless = info_array(PMIX_ALLOC_FABRIC, WITH(number(PMIX_ALLOC_FABRIC_ENDPTS, 1)));
    CHECK_STATUS(try_prepare("job", two_ranks(nameless), NULL), PMIX_ERR_BAD_PARAM, "a request without an id");
    CHECK_STATUS(try_prepare("job", WITH(ports_request("t", "tcp", 1)), NULL), PMIX_ERR_BAD_PARAM, "no maps");

    pmix_info_t shared = info_array(PMIX_ALLOC_FABRIC, WITH(text(PMIX_ALLOC_FABRIC_ID, "t"),
                                                        number(PMIX_ALLOC_FABRIC_ENDPTS_NODE, 1)));
    place("job", prepare("job", concat(two_ranks(ports_request("u", "udp", 5)), WITH(shared))));
    CHECK_TEXT(endpoint("job", 1, 0), "udp://here:305");
    CHECK_TEXT(endpoint("job", 1, 5), "tcp://here:100");
    CHECK_TEXT(endpoint("job", 0, 5), "tcp://here:100");
}

CASE(fabric, no_pool_is_out_of_resource)
{
    CHECK_STATUS(try_prepare("job", two_ranks(ports_request("net", "tcp", 1)), NULL), PMIX_ERR_OUT_OF_RESOURCE,
                 "ports without a pool");
}

static size_t device_count(const pmix_fabric_t *fabric)
{
    const pmix_value_t *count = find((infos_t){fabric->info, fabric->ninfo}, PMIX_FABRIC_NUM_DEVICES);
    CHECK(count && count->type == PMIX_SIZE, "the fabric has no device count");
    return count->data.size;
}

static pmix_fabric_t loopback_fabric(size_t devices)
{
    pmix_fabric_t fabric = {.name = "mine"};
    pmix_info_t plane = text(PMIX_FABRIC_PLANE, "127.0.0.0/8");
    CHECK_STATUS(PMIx_Fabric_register(&fabric, &plane, 1), PMIX_SUCCESS, "PMIx_Fabric_register");
    infos_t about = {fabric.info, fabric.ninfo};
    CHECK(is_text(find(about, PMIX_FABRIC_IDENTIFIER), "Loopback") && find(about, PMIX_FABRIC_VENDOR), "wrong fabric");
    CHECK(is_text(find(infos_in(find(about, PMIX_FABRIC_DEVICE)), PMIX_FABRIC_DEVICE_NAME), "lo"), "wrong device");
    CHECK(device_count(&fabric) == devices, "%zu devices, want %zu", device_count(&fabric), devices);
    return fabric;
}

NODES_CASE(fabric, update_sees_delivered_inventory)
{
    if (this_node == 1) return ship("inventory", inventory());
    struct op op = {0};
    pmix_fabric_t fabric = loopback_fabric(1);
    deliver(shipped("inventory"));
    CHECK_STATUS(outcome(PMIx_Fabric_update_nb(&fabric, op_done, &op), &op, "update"), PMIX_SUCCESS, "the update");
    CHECK(device_count(&fabric) == 2, "the other node's device is missing");
    CHECK_STATUS(PMIx_Fabric_deregister(&fabric), PMIX_SUCCESS, "PMIx_Fabric_deregister");
    CHECK(!fabric.info && !fabric.ninfo && strcmp(fabric.name, "mine") == 0, "deregistering left it in a wrong state");
}

IN_CLIENT_CASE(fabric, client_asks_its_server)
{
    pmix_fabric_t fabric = loopback_fabric(1), none = {0};
    pmix_info_t unknown = text(PMIX_FABRIC_VENDOR, "nobody");
    CHECK_STATUS(PMIx_Fabric_update(&fabric), PMIX_SUCCESS, "PMIx_Fabric_update");
    CHECK(is_text(find((infos_t){fabric.info, fabric.ninfo}, PMIX_FABRIC_IDENTIFIER), "Loopback"), "another fabric");
    CHECK_STATUS(PMIx_Fabric_register(&none, &unknown, 1), PMIX_ERR_NOT_FOUND, "an unknown vendor");
    CHECK_STATUS(PMIx_Fabric_register(NULL, NULL, 0), PMIX_ERR_BAD_PARAM, "no fabric");
}

IN_CLIENT_CASE(fabric, callback_forms)
{
    struct op registered = {0}, deregistered = {0};
    pmix_fabric_t fabric = {0};
    pmix_info_t plane = text(PMIX_FABRIC_PLANE, "127.0.0.0/8");
    CHECK_STATUS(PMIx_Fabric_register_nb(&fabric, &plane, 1, op_done, &registered), PMIX_SUCCESS, "PMIx_Fabric_register_nb");
    CHECK(await(&registered, "registering") == PMIX_SUCCESS && device_count(&fabric) == 1, "wrong fabric");
    pmix_status_t rc = PMIx_Fabric_deregister_nb(&fabric, op_done, &deregistered);
    CHECK(outcome(rc, &deregistered, "deregistering") == PMIX_SUCCESS && !fabric.info, "the fabric is still registered");
}

static pmix_status_t host_fabric(const pmix_proc_t *requestor, pmix_fabric_operation_t operation,
                                 const pmix_info_t directives[], size_t ndirs, pmix_info_cbfunc_t done, void *cbdata)
{
    if (find((infos_t){(pmix_info_t *) directives, ndirs}, PMIX_FABRIC_PLANE)) return PMIX_ERR_NOT_SUPPORTED;
    pmix_info_t name = text(PMIX_FABRIC_IDENTIFIER, "the host's");
    done(PMIX_SUCCESS, &name, 1, cbdata, NULL, NULL);
    return PMIX_SUCCESS;
}

static const pmix_server_module_t fabric_module = {.fabric = host_fabric};

IN_CLIENT_CASE(fabric, host_is_asked_first, .module = &fabric_module)
{
    pmix_fabric_t fabric = {0};
    CHECK_STATUS(PMIx_Fabric_register(&fabric, NULL, 0), PMIX_SUCCESS, "PMIx_Fabric_register");
    CHECK(fabric.ninfo == 1 && is_text(&fabric.info[0].value, "the host's"), "the host was not asked");
    loopback_fabric(1);
}
