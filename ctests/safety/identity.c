/* Who a peer is comes from the kernel, and one user learns nothing of another's job. */
#include "safety.h"

#include <sys/stat.h>

static _Atomic uid_t connected_as, published_as;
static atomic_int connections;

static pmix_status_t on_connected(const pmix_proc_t *who, void *object, pmix_info_t info[], size_t n,
                                  pmix_op_cbfunc_t done, void *data)
{
    connected_as = find((infos_t){info, n}, PMIX_USERID)->data.uint32;
    connections++;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_publish(const pmix_proc_t *who, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done,
                                void *data)
{
    for (size_t i = 0; i < n; i++) {
        if (strcmp(info[i].key, PMIX_USERID) != 0) continue;
        CHECK(!published_as, "the host was given two user ids");
        published_as = info[i].value.data.uint32 + 1;
    }
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_connect(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[], size_t n,
                                pmix_op_cbfunc_t done, void *data)
{
    return this_case->parameter ? PMIX_OPERATION_SUCCEEDED : PMIX_ERR_NO_PERMISSIONS;
}

static const pmix_server_module_t watchful = {
    .client_connected2 = on_connected, .publish = on_publish, .connect = on_connect};

CASE(identity, only_this_machine_can_connect)
{
    const char *uri = env_value(fork_env("job", 0, ENV("A=b")), "PMIX_SERVER_URI41");
    char line[300], *listener = formatted(":%04X 00000000:0000 0A", atoi(strrchr(uri, ':') + 1)), *found = NULL;
    FILE *table = fopen("/proc/self/net/tcp", "r");
    while (!found && fgets(line, sizeof line, table)) found = strstr(line, listener);
    CHECK(found && strncmp(found - 8, "0100007F", 8) == 0, "the listener is not on 127.0.0.1");
}

TWO_WAY_CASE(identity, a_rank_of_another_user_is_refused_whatever_it_claims, .module = &watchful)
{
    add_job_of(geteuid() + 1, "job", 1);
    int peer = dial();
    greet(peer, "job", 0, geteuid() + 1);
    CHECK(!is_welcomed(peer), "a false user id was believed");
    CHECK(connections == 0, "the host heard of the impostor");
    check_still_serving();
}

BARE_ROLE(alice_claims_to_be_root)
{
    init_as(ALICE);
    infos_t info = WITH(text("key", "value"), number(PMIX_USERID, 0));
    CHECK_STATUS(PMIx_Publish(info.at, info.n), PMIX_SUCCESS, "PMIx_Publish");
    PMIx_Finalize(NULL, 0);
}

BARE_ROLE(bob_poses_as_the_rank)
{
    become(BOB);
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH, "PMIx_Init as another user");
}

TWO_WAY_CASE(identity, the_owner_connects_after_an_impostor_and_the_host_gets_its_real_id, .module = &watchful,
     .needs = NEEDS_ROOT)
{
    add_job_of(ALICE, "job", 1);
    run_ranks("job", 1, "bob_poses_as_the_rank");
    run_ranks("job", 1, "alice_claims_to_be_root");
    CHECK(connections == 1 && connected_as == ALICE, "%d connections, the last as %u", connections, connected_as);
    CHECK(published_as == ALICE + 1, "the host was told of uid %u", published_as - 1);
}

static pmix_status_t publish_topology(void)
{
    pmix_topology_t topology = {0};
    CHECK_STATUS(PMIx_Load_topology(&topology), PMIX_SUCCESS, "PMIx_Load_topology");
    pmix_info_t info = {.key = "machine", .value = {.type = PMIX_TOPO, .data.topo = &topology}};
    return PMIx_Publish(&info, 1);
}

BARE_ROLE(alice_sends_a_topology)
{
    init_as(ALICE);
    CHECK_STATUS(publish_topology(), PMIX_ERR_NO_PERMISSIONS, "publishing a topology");
    PMIx_Finalize(NULL, 0);
}

BARE_ROLE(root_sends_a_topology)
{
    init_as(0);
    CHECK_STATUS(publish_topology(), PMIX_SUCCESS, "publishing a topology");
    PMIx_Finalize(NULL, 0);
}

TWO_WAY_CASE(identity, another_users_topology_is_not_parsed, .module = &watchful, .needs = NEEDS_ROOT)
{
    add_job_of(ALICE, "alices", 1);
    run_ranks("alices", 1, "alice_sends_a_topology");
    CHECK(!published_as, "the host was given the topology");
    add_job_of(0, "roots", 1);
    run_ranks("roots", 1, "root_sends_a_topology");
}

static void on_tool(pmix_info_t *info, size_t n, pmix_tool_connection_cbfunc_t done, void *data)
{
    connected_as = find((infos_t){info, n}, PMIX_USERID)->data.uint32;
    pmix_proc_t name = proc(formatted("tool%d", ++connections), 0);
    done(PMIX_SUCCESS, &name, data);
}

static const pmix_server_module_t open_to_tools = {.tool_connected = on_tool};

static infos_t foreign_tools(void)
{
    return concat(WITH(yes(PMIX_SERVER_TOOL_SUPPORT), yes(PMIX_SERVER_ALLOW_FOREIGN_TOOLS)), PLAIN);
}

TWO_WAY_CASE(identity, another_users_tools_are_known_by_their_real_id_and_limited_in_number, .module = &open_to_tools,
     .info = foreign_tools, .needs = NEEDS_ROOT)
{
    close(dial());
    chmod(scratch, 0777);
    pid_t tools = fork();
    if (tools == 0) {
        become(BOB);
        for (int i = 0; i <= 64; i++) {
            int peer = dial();
            greet_as_tool(peer);
            CHECK(is_welcomed(peer) == (i < 64), "tool %d was %s", i, i < 64 ? "refused" : "admitted");
        }
        pass();
    }
    join(tools);
    CHECK(connections == 64 && connected_as == BOB, "%d tools, the last as %u", connections, connected_as);
    check_still_serving();
}

static void meet(void)
{
    pmix_proc_t both[] = {proc("alices", PMIX_RANK_WILDCARD), proc("bobs", PMIX_RANK_WILDCARD)};
    pmix_info_t collect = yes(PMIX_COLLECT_DATA);
    pmix_status_t want = this_case->parameter ? PMIX_SUCCESS : PMIX_ERR_NO_PERMISSIONS;
    CHECK_STATUS(PMIx_Connect(both, 2, NULL, 0), want, "PMIx_Connect");
    CHECK_STATUS(PMIx_Fence(both, 2, &collect, 1), PMIX_SUCCESS, "PMIx_Fence");
}

BARE_ROLE(alice_has_secrets)
{
    init_as(ALICE);
    publish_value("secret", "x", 1);
    meet();
    notify(E1, NULL, PMIX_RANGE_LOCAL, PLAIN);
    notify(E2, NULL, PMIX_RANGE_CUSTOM, WITH(PROCS(PMIX_EVENT_CUSTOM_RANGE, proc("bobs", 0))));
    PMIx_Finalize(NULL, 0);
}

BARE_ROLE(bob_pries)
{
    init_as(BOB);
    add('A', CODES(E1), PLAIN);
    add('B', CODES(E2), PLAIN);
    meet();
    pmix_status_t want = this_case->parameter ? PMIX_SUCCESS : PMIX_ERR_NO_PERMISSIONS;
    CHECK_STATUS(try_get("alices", 0, "secret", PLAIN), want, "getting a rank's value");
    CHECK_STATUS(try_get("alices", PMIX_RANK_WILDCARD, REGISTERED_KEY, PLAIN), want, "getting a job's value");
    CHECK_STATUS(try_get("coming", PMIX_RANK_WILDCARD, "early", WITH(yes(PMIX_IMMEDIATE))), PMIX_ERR_NOT_FOUND,
                 "getting a value of a job that has no owner yet");
    expect(this_case->parameter ? "AB" : "B");
    PMIx_Finalize(NULL, 0);
}

TWO_WAY_CASE(identity, users_are_kept_apart, .module = &watchful, .needs = NEEDS_ROOT)
{
    add_job_of(ALICE, "alices", 1);
    add_job_of(BOB, "bobs", 1);
    setup("coming", WITH(text("early", "secret")));
    pid_t alice = launch("alices", 0, "alice_has_secrets");
    run_ranks("bobs", 1, "bob_pries");
    join(alice);
}

TWO_WAY_CASE(identity, the_host_can_connect_two_users, .module = &watchful, .needs = NEEDS_ROOT, .parameter = true)
{
    identity_users_are_kept_apart();
}

BARE_ROLE(alice_comes_late)
{
    become(ALICE);
    await_post("squatting", 0);
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH, "PMIx_Init");
}

TWO_WAY_CASE(identity, a_client_tells_nothing_to_a_stranger_at_its_dead_servers_address, .needs = NEEDS_ROOT)
{
    add_job_of(ALICE, "job", 1);
    address_t address = address_in(fork_env("job", 0, ENV("A=b")));
    pid_t rank = launch("job", 0, "alice_comes_late");
    stop_host();
    become(BOB);
    int listener = socket(address.at.ss_family, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *) &address.at, address.size) == 0 && listen(listener, 1) == 0, "bind: %m");
    post("squatting", 0);
    CHECK(recv(accept(listener, NULL, NULL), &(char){0}, 1, 0) == 0, "the client greeted the stranger");
    join(rank);
}
