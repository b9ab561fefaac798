/* Structs, names, argument lists and buffers, before init. */
#include "samples.h"

/* `empty` tests a constructed *p, and `fill` gives it something to own. */
#define CHECK_FAMILY(Name, c_type, empty, fill) do {                \
        c_type one, *p = memset(&one, 0xff, sizeof one);            \
        PMIx_##Name##_construct(p);                                 \
        TRUE(empty);                                                \
        fill;                                                       \
        TRUE(!(empty));                                             \
        PMIx_##Name##_destruct(p);                                  \
        TRUE(empty);                                                \
        TRUE(PMIx_##Name##_create(0) == NULL);                      \
        TRUE(PMIx_##Name##_create(SIZE_MAX / 4) == NULL);           \
        c_type *three = PMIx_##Name##_create(3);                    \
        p = three + 2;                                              \
        TRUE(empty);                                                \
        fill;                                                       \
        PMIx_##Name##_free(three, 3);                               \
        PMIx_##Name##_free(NULL, 3);                                \
    } while (0)
#define CHECK_OWNER(Name, c_type, field) CHECK_FAMILY(Name, c_type, !p->field, p->field = strdup("hwloc"))
#define PMIx_Coord_create(n) PMIx_Coord_create(0, n)

DATA_CASE(structs_construct_and_free)
{
    CHECK_FAMILY(Value, pmix_value_t, p->type == PMIX_UNDEF, PMIx_Value_load(p, "x", PMIX_STRING));
    CHECK_FAMILY(Info, pmix_info_t, !p->flags && !p->value.type, PMIx_Info_load(p, "k", "x", PMIX_STRING));
    CHECK_FAMILY(Proc, pmix_proc_t, p->rank == PMIX_RANK_UNDEF && !p->nspace[0], PMIx_Proc_load(p, "job", 1));
    CHECK_FAMILY(Pdata, pmix_pdata_t, !p->value.type, PMIx_Pdata_load(p, &me, "k", "x", PMIX_STRING));
    CHECK_FAMILY(App, pmix_app_t, !p->info && !p->ninfo, PMIx_App_info_create(p, 2));
    CHECK_FAMILY(Query, pmix_query_t, !p->qualifiers && !p->nqual, PMIx_Query_qualifiers_create(p, 2));
    CHECK_FAMILY(Envar, pmix_envar_t, !p->envar && !p->value, PMIx_Envar_load(p, "A", "1", ':'));
    CHECK_FAMILY(Regattr, pmix_regattr_t, !p->description, PMIx_Regattr_load(p, "N", "k", PMIX_INT, "about"));
    CHECK_FAMILY(Byte_object, pmix_byte_object_t, !p->bytes && !p->size, PMIx_Byte_object_load(p, malloc(2), 2));
    CHECK_FAMILY(Coord, pmix_coord_t, !p->coord, p->coord = malloc(4));
    CHECK_FAMILY(Resource_unit, pmix_resource_unit_t, !p->count, p->count = 1);
    CHECK_FAMILY(Device_distance, pmix_device_distance_t, !p->uuid && p->mindist == UINT16_MAX, p->uuid = strdup("x"));
    CHECK_FAMILY(Node_pid, pmix_node_pid_t, !p->hostname && p->pid == -1, p->hostname = strdup("x"));
    CHECK_FAMILY(Geometry, pmix_geometry_t, !p->coordinates, p->coordinates = (PMIx_Coord_create)(3, p->ncoords = 2));
    CHECK_FAMILY(Node_stats, pmix_node_stats_t, !p->netstats, p->netstats = PMIx_Net_stats_create(p->nnetstats = 2));
    CHECK_OWNER(Proc_info, pmix_proc_info_t, executable_name);
    CHECK_OWNER(Topology, pmix_topology_t, source);
    CHECK_OWNER(Cpuset, pmix_cpuset_t, source);
    CHECK_OWNER(Device, pmix_device_t, osname);
    CHECK_OWNER(Endpoint, pmix_endpoint_t, endpt.bytes);
    CHECK_OWNER(Proc_stats, pmix_proc_stats_t, cmd);
    CHECK_OWNER(Disk_stats, pmix_disk_stats_t, disk);
    CHECK_OWNER(Net_stats, pmix_net_stats_t, net_interface);

    pmix_coord_t *places = (PMIx_Coord_create)(3, 2);
    TRUE(places[1].dims == 3 && places[1].coord[2] == 0);
    PMIx_Coord_free(places, 2);
    pmix_fabric_t fabric;
    PMIx_Fabric_construct(memset(&fabric, 1, sizeof fabric));
    TRUE(fabric.index == SIZE_MAX && !fabric.name && !fabric.info && !fabric.ninfo && !fabric.module);
}

DATA_CASE(structs_transfer_and_release)
{
    pmix_pdata_t item, item_copy;
    PMIx_Pdata_load(&item, &(pmix_proc_t){"job", 2}, "port", "tcp", PMIX_STRING);
    PMIx_Pdata_xfer(&item_copy, &item);
    PMIx_Pdata_destruct(&item);
    TRUE(same_proc(item_copy.proc, proc("job", 2)) && !strcmp(item_copy.key, "port") && is_text(&item_copy.value, "tcp"));
    PMIx_Pdata_destruct(&item_copy);

    pmix_regattr_t attribute = {0}, copy;
    PMIx_Regattr_load(&attribute, "NAME", "key", PMIX_INT, "first");
    PMIx_Regattr_load(&attribute, NULL, NULL, PMIX_INT, "second");
    PMIx_Regattr_xfer(&copy, &attribute);
    PMIx_Regattr_destruct(&attribute);
    TRUE(!strcmp(copy.name, "NAME") && !strcmp(copy.string, "key") && !strcmp(copy.description[1], "second"));
    PMIx_Regattr_destruct(&copy);

    pmix_app_t *app = PMIx_App_create(1);
    pmix_query_t *query = PMIx_Query_create(1);
    OK(PMIx_Argv_append_nosize(&app->env, "A=1"));
    OK(PMIx_Argv_append_nosize(&query->keys, "key"));
    PMIx_App_release(app);
    PMIx_Query_release(query);

    pmix_data_array_t array, *made = PMIx_Data_array_create(2, PMIX_PROC);
    TRUE(made->size == 2 && ((pmix_proc_t *) made->array)[1].rank == PMIX_RANK_UNDEF);
    PMIx_Data_array_free(made);
    TRUE(PMIx_Data_array_create(0, PMIX_PROC) == NULL);
    PMIx_Data_array_init(&array, PMIX_INT);
    TRUE(array.type == PMIX_INT && array.size == 0 && array.array == NULL);
    PMIx_Data_array_construct(&array, 2, PMIX_POINTER);
    TRUE(array.size == 2 && ((void **) array.array)[1] == NULL);
    PMIx_Data_array_destruct(&array);
    PMIx_Data_array_construct(&array, 2, 499);
    TRUE(array.size == 0 && array.array == NULL);
}

DATA_CASE(names_load_and_match)
{
    pmix_key_t key;
    pmix_nspace_t cluster, nspace, joined;
    pmix_proc_t a, b;
    PMIx_Load_key(key, "pmix.key");
    TRUE(PMIx_Check_key(key, "pmix.key") && !PMIx_Check_key(key, "pmix.ke") && key[PMIX_MAX_KEYLEN] == 0);
    TRUE(PMIx_Check_reserved_key(key) && !PMIx_Check_reserved_key("pmi"));
    PMIx_Load_nspace(nspace, NULL);
    TRUE(PMIx_Nspace_invalid(nspace) && PMIx_Nspace_invalid(NULL) && !PMIx_Nspace_invalid("job"));
    TRUE(PMIx_Check_nspace(nspace, "job") && PMIx_Check_nspace("job", "job") && !PMIx_Check_nspace("job", "job2"));
    TRUE(PMIx_Check_rank(1, PMIX_RANK_WILDCARD) && !PMIx_Check_rank(1, 2));
    TRUE(PMIx_Rank_valid(0) && !PMIx_Rank_valid(PMIX_RANK_WILDCARD));
    PMIx_Load_procid(&a, "job", 1);
    PMIx_Xfer_procid(&b, &a);
    TRUE(PMIx_Check_procid(&a, &b) && !PMIx_Procid_invalid(&b));
    PMIx_Load_procid(&b, b.nspace, PMIX_RANK_INVALID);
    TRUE(!strcmp(b.nspace, "job") && !PMIx_Check_procid(&a, &b) && PMIx_Procid_invalid(&b));
    PMIx_Multicluster_nspace_construct(joined, "west", "job:1");
    SAME(joined, "west:job:1");
    PMIx_Multicluster_nspace_parse(joined, cluster, nspace);
    TRUE(!strcmp(cluster, "west") && !strcmp(nspace, "job:1"));
}

static void check_and_free(char **argv, const char *want)
{
    char *joined = PMIx_Argv_join(argv, '|');
    CHECK(strcmp(joined, want) == 0, "got %s, want %s", joined, want);
    free(joined);
    PMIx_Argv_free(argv);
}

DATA_CASE(argument_lists_and_environments)
{
    char **argv = NULL, **env = NULL;
    OK(PMIx_Argv_append_nosize(&argv, "b"));
    OK(PMIx_Argv_prepend_nosize(&argv, "a"));
    OK(PMIx_Argv_append_unique_nosize(&argv, "a"));
    OK(PMIx_Argv_append_unique_nosize(&argv, "c"));
    CHECK_STATUS(PMIx_Argv_append_nosize(&argv, NULL), PMIX_ERR_BAD_PARAM, "a NULL string");
    TRUE(PMIx_Argv_count(argv) == 3 && PMIx_Argv_count(NULL) == 0 && PMIx_Argv_copy(NULL) == NULL);
    check_and_free(PMIx_Argv_copy(argv), "a|b|c");
    check_and_free(argv, "a|b|c");
    check_and_free(PMIx_Argv_split(",a,,b,", ','), "a|b");
    check_and_free(PMIx_Argv_split_with_empty(",a,,b,", ','), "|a||b");
    check_and_free(PMIx_Argv_split_inter("a  b", ' ', true), "a||b");
    TRUE(PMIx_Argv_split(",", ',') == NULL);

    OK(PMIx_Setenv("AB", "1", false, &env));
    OK(PMIx_Setenv("A", NULL, false, &env));
    CHECK_STATUS(PMIx_Setenv("AB", "2", false, &env), PMIX_ERR_EXISTS, "no overwrite");
    OK(PMIx_Setenv("AB", "3", true, &env));
    check_and_free(env, "AB=3|A=");
    OK(PMIx_Setenv("DATA_TEST", "own", true, &environ));
    SAME(getenv("DATA_TEST"), "own");
    OK(PMIx_Setenv("DATA_TEST", NULL, true, &environ));
    TRUE(getenv("DATA_TEST") == NULL);
}

static void check_next(pmix_data_buffer_t *buffer, int32_t want)
{
    int32_t got, count = 1;
    OK(PMIx_Data_unpack(NULL, buffer, &got, &count, PMIX_INT32));
    CHECK(got == want, "unpacked %d, want %d", got, want);
}

DATA_CASE(payloads_move_between_buffers)
{
    pmix_data_buffer_t first, second;
    pmix_byte_object_t payload;
    int32_t count = 1, room[2];
    PMIx_Data_buffer_construct(&first);
    PMIx_Data_buffer_construct(&second);
    for (int32_t i = 0; i < 1000; i++) OK(PMIx_Data_pack(NULL, &first, &i, 1, PMIX_INT32));
    check_next(&first, 0);
    OK(PMIx_Data_copy_payload(&second, &first));
    check_next(&second, 1);
    OK(PMIx_Data_unload(&second, &payload));
    TRUE(second.base_ptr == NULL && second.bytes_used == 0);
    OK(PMIx_Data_embed(&second, &payload));
    check_next(&second, 2);
    OK(PMIx_Data_load(&second, &payload));
    TRUE(payload.bytes == NULL && payload.size == 0);
    PMIx_Data_buffer_unload(&second, &payload.bytes, &payload.size);
    PMIx_Data_buffer_load(&second, payload.bytes, payload.size);
    OK(PMIx_Data_copy_payload(&second, &second));
    for (int32_t i = 0; i < 2 * 998; i++) check_next(&second, 2 + i % 998);
    CHECK_STATUS(PMIx_Data_unpack(NULL, &second, room, &count, PMIX_INT32), PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER, "the end");

    count = 2;
    OK(PMIx_Data_pack(NULL, &second, (int32_t[]){7, 8, 9}, 3, PMIX_INT32));
    CHECK_STATUS(PMIx_Data_unpack(NULL, &second, room, &count, PMIX_INT32), PMIX_ERR_UNPACK_INADEQUATE_SPACE, "no room");
    TRUE(count == 2 && room[1] == 8);
    PMIx_Data_buffer_destruct(&first);
    PMIx_Data_buffer_destruct(&second);
}

DATA_CASE(compression_round_trips)
{
    static uint8_t plain[100000];
    uint8_t *small, *back;
    size_t small_size, back_size;
    for (size_t i = 0; i < sizeof plain; i++) plain[i] = i % 7;
    TRUE(!PMIx_Data_compress(plain, 100, &small, &small_size) && small == NULL);
    TRUE(PMIx_Data_compress(plain, sizeof plain, &small, &small_size) && small_size < 1000);
    TRUE(!PMIx_Data_decompress(small, small_size / 2, &back, &back_size) && back == NULL);
    TRUE(PMIx_Data_decompress(small, small_size, &back, &back_size));
    TRUE(back_size == sizeof plain && memcmp(back, plain, back_size) == 0);
    free(small);
    free(back);
}
