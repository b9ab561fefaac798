/* Past a limit a peer is refused at once and the others carry on. Lack of memory is a status. */
#include "safety.h"

#include <sys/mman.h>
#include <sys/resource.h>

TWO_WAY_CASE(limit, an_oversized_greeting_or_message_ends_only_that_connection)
{
    add_job("job", 1);
    int stranger = dial(), rank = admitted("job", 0);
    send_all(stranger, (uint32_t[]){UINT32_MAX, UINT32_MAX, 128 * 1024 + 1, 0}, 16);
    send_header(rank, 256 * MIB + 1);
    CHECK(is_closed(stranger) && is_closed(rank), "the server waits for the rest");
    check_still_serving();
}

TWO_WAY_CASE(limit, memory_follows_the_bytes_received)
{
    add_job("job", 1);
    size_t before = heap_in_use();
    for (int i = 0; i < 8; i++) send_header(admitted("job", 0), 256 * MIB);
    check_still_serving();
    CHECK(heap_in_use() < before + 8 * MIB, "announcements took %zu MiB", heap_in_use() / MIB);
}

static pmix_status_t commit(int peer, const void *value, size_t size)
{
    message_t message = request(COMMIT);
    char *items = malloc(size + 4);
    memcpy(mempcpy(items, "\2\4k", 4), value, size);
    append(&message, PMIX_SCOPE, &(pmix_scope_t){PMIX_GLOBAL});
    /* A buffer is a byte for its format and then a byte object, whose count of one that byte replaces. */
    append(&message, PMIX_UINT8, &(uint8_t){1});
    size_t count_at = message.bytes_used;
    append(&message, PMIX_BYTE_OBJECT, &(pmix_byte_object_t){items, size + 4});
    memmove(message.base_ptr + count_at, message.base_ptr + count_at + 1, --message.bytes_used - count_at);
    return ask(peer, message);
}

TWO_WAY_CASE(limit, a_bad_value_is_refused_and_the_connection_lives)
{
    add_job("job", 1);
    int peer = admitted("job", 0);
    uint8_t deep[1 + 2 * 1000] = {PMIX_DATA_ARRAY};
    for (size_t i = 1; i < sizeof deep; i += 2) deep[i] = PMIX_DATA_ARRAY, deep[i + 1] = 1;
    uint8_t bomb[] = {PMIX_COMPRESSED_STRING, 6, 0xff, 0xff, 0xff, 0x7f, 0x78, 0x9c};
    uint8_t hollow[] = {PMIX_DATA_ARRAY, PMIX_INFO, 0xff, 0xff, 0xff, 0x7f};
    CHECK_STATUS(commit(peer, deep, sizeof deep), PMIX_ERR_UNPACK_FAILURE, "deep nesting");
    CHECK_STATUS(commit(peer, bomb, sizeof bomb), PMIX_ERR_OUT_OF_RESOURCE, "a huge plain length");
    CHECK_STATUS(commit(peer, hollow, sizeof hollow), PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER, "a huge count");
    CHECK_STATUS(ask(peer, get_request(formatted("%01000d", 0), 0, "k")), PMIX_ERR_BAD_PARAM, "a huge name");
    CHECK_STATUS(ask(peer, request(99)), PMIX_ERR_NOT_SUPPORTED, "an unknown command");
    CHECK_STATUS(commit(peer, (uint8_t[]){PMIX_BOOL, 1}, 2), PMIX_SUCCESS, "a good value");
}

CASE(limit, a_map_cannot_expand_without_bound)
{
    pmix_info_t maps[] = {text(PMIX_NODE_MAP, "pmix[n[1:0-4000000000]]"), text(PMIX_PROC_MAP, "0-4000000000")};
    for (size_t i = 0; i < COUNT(maps); i++)
        CHECK_STATUS(PMIx_server_register_nspace(proc("job", 0).nspace, 1, &maps[i], 1, NULL, NULL),
                     PMIX_ERR_OUT_OF_RESOURCE, "a huge map");
}

TWO_WAY_CASE(limit, a_rank_has_only_so_many_connections)
{
    add_job("job", 1);
    for (int i = 0; i < 64; i++) admitted("job", 0);
    int peer = dial();
    greet(peer, "job", 0, geteuid());
    CHECK(!is_welcomed(peer), "there is no limit");
    check_still_serving();
}

static atomic_int npublished;
static struct { pmix_op_cbfunc_t done; void *data; } published[1000];

static pmix_status_t sit_on_publish(const pmix_proc_t *who, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done,
                                    void *data)
{
    published[npublished].done = done;
    published[npublished].data = data;
    npublished++;
    return PMIX_SUCCESS;
}

static const pmix_server_module_t slow_host = {.publish = sit_on_publish};

TWO_WAY_CASE(limit, what_the_host_has_not_answered_counts_against_the_rank_across_connections, .module = &slow_host,
     .seconds = 60)
{
    add_job("job", 1);
    /* An array of pointers is charged for, though it takes no bytes on the wire. */
    pmix_info_t heavy = typed("heavy", PMIX_DATA_ARRAY);
    heavy.value.data.darray = &(pmix_data_array_t){PMIX_POINTER, MIB, calloc(MIB, sizeof(void *))};
    message_t message = request(PUBLISH);
    append(&message, PMIX_UINT32, &(uint32_t){0});
    append_list(&message, PMIX_INFO, &heavy, 1);
    pmix_status_t status = PMIX_SUCCESS;
    for (int i = 0; i < 100 && status == PMIX_SUCCESS; i++) {
        int peer = admitted("job", 0);
        send_message(peer, &message);
        status = ask(peer, request(COMMIT));
        close(peer);
    }
    CHECK(status == PMIX_ERR_OUT_OF_RESOURCE, "after %d requests the status was %d", npublished, status);
    check_still_serving();

    int held = npublished;
    for (int i = 0; i < held; i++) published[i].done(PMIX_SUCCESS, published[i].data);
    send_message(admitted("job", 0), &message);
    CHECK(EVENTUALLY(npublished == held + 1), "the host's answers freed nothing");
}

TWO_WAY_CASE(limit, cached_events_take_only_so_much_memory, .seconds = 30)
{
    add_job("job", 1);
    int peer = admitted("job", 0);
    pmix_info_t payload = bytes("payload", "small", 5);
    pmix_byte_object_t padding = {calloc(1, MIB), MIB};
    size_t before = heap_in_use();
    for (int i = 0; i < 240; i++) {
        message_t message = request(NOTIFY);
        append(&message, PMIX_STATUS, &(pmix_status_t){E1});
        append(&message, PMIX_DATA_RANGE, &(pmix_data_range_t){PMIX_RANGE_LOCAL});
        if (i == 120) payload.value.data.bo = padding;
        append_list(&message, PMIX_INFO, &payload, 1);
        if (i < 120) append(&message, PMIX_BYTE_OBJECT, &padding);
        CHECK_STATUS(ask(peer, message), PMIX_SUCCESS, "a large event");
        CHECK(heap_in_use() < before + (i < 120 ? 8 : 140) * MIB, "%d events take %zu MiB", i, heap_in_use() / MIB);
    }
}

TWO_WAY_CASE(text, a_peer_can_neither_forge_log_lines_nor_flood_the_log)
{
    for (int i = 0; i < 300; i++) {
        int peer = dial();
        greet(peer, "x\nforged \033[31m%s%n", 0, geteuid());
        CHECK(!is_welcomed(peer), "an unknown rank was admitted");
        close(peer);
    }
    char *log = log_so_far();
    int lines = 0;
    for (char *at = log; (at = strstr(at, "refused")); at++) lines++;
    CHECK(lines == 20, "300 refusals made %d lines", lines);
    CHECK(strstr(log, "x\\nforged") && strstr(log, "%s%n") && !strchr(log, '\033'), "the name was not kept as text");
}

/* Leaves the process `room` more address space than it has. */
static void cap_memory(size_t room)
{
    size_t pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(fscanf(sizes, "%zu", &pages) == 1, "cannot read statm");
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){pages * getpagesize() + room, RLIM_INFINITY}) == 0, "setrlimit: %m");
}

static void *zeros(size_t size)
{
    return mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

CASE(nomem, a_callers_sizes_fail_as_a_status)
{
    enum { MANY = 100 * 1000 * 1000 };
    void *nothing = zeros(MANY * sizeof(pmix_info_t));
    pmix_info_t big = typed("big", PMIX_BYTE_OBJECT);
    big.value.data.bo = (pmix_byte_object_t){nothing, 512 * MIB};
    pmix_proc_t job = proc("job", 0);
    round_trip();
    cap_memory(32 * MIB);
    CHECK_STATUS(PMIx_Register_event_handler(nothing, MANY, NULL, 0, handler('A'), NULL, NULL), PMIX_ERR_NOMEM, "codes");
    CHECK_STATUS(PMIx_Register_event_handler(NULL, 0, nothing, MANY, handler('A'), NULL, NULL), PMIX_ERR_NOMEM, "infos");
    CHECK_STATUS(PMIx_server_setup_local_support(job.nspace, &big, 1, NULL, NULL), PMIX_ERR_NOMEM, "set-up data");
    CHECK_STATUS(PMIx_server_register_nspace(job.nspace, 1, &big, 1, NULL, NULL), PMIX_ERR_NOMEM, "a job's value");
    CHECK_STATUS(PMIx_Notify_event(E1, NULL, PMIX_RANGE_LOCAL, &big, 1, NULL, NULL), PMIX_ERR_NOMEM, "an event");
    CHECK_STATUS(PMIx_Store_internal(&job, "big", &big.value), PMIX_ERR_NOMEM, "a stored value");
    CHECK_STATUS(PMIx_Fence(nothing, MANY, NULL, 0), PMIX_ERR_NOMEM, "participants");
    CHECK_STATUS(PMIx_Data_pack(NULL, &(message_t){0}, &big, 1, PMIX_INFO), PMIX_ERR_NOMEM, "packing");
    add('A', CODES(E1), PLAIN);
    emit(E1, PLAIN);
    expect("A");
}

ROLE(commits_too_much)
{
    pmix_value_t big = {.type = PMIX_BYTE_OBJECT, .data.bo = {zeros(160 * MIB), 160 * MIB}};
    post("connected", 0);
    await_post("capped", 0);
    CHECK_STATUS(PMIx_Put(PMIX_LOCAL, "big", &big), PMIX_SUCCESS, "PMIx_Put");
    CHECK_STATUS(PMIx_Commit(), PMIX_ERR_NOMEM, "a commit that the server has no room for");
    publish_value("big", "x", 1);
}

TWO_WAY_CASE(nomem, a_peers_message_fails_as_a_status_and_its_next_one_is_served, .seconds = 30)
{
    add_job("job", 1);
    pid_t rank = launch("job", 0, "commits_too_much");
    await_post("connected", 0);
    cap_memory(32 * MIB);
    post("capped", 0);
    join(rank);
}
