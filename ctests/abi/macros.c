/* Uses every macro of pmix_macros.h. A program of its own, since it is built as C99, C11 and C++. */
#include <pmix_common.h>

#define CHECK(condition) ((condition) ? (void) 0 : failed(__LINE__, #condition))
#define SAME(left, right) CHECK(!strcmp(left, right))

static void failed(int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s\n", __FILE__, line, condition);
    exit(1);
}

static char *copy_of(const char *text)
{
    char *copy = (char *) pmix_malloc(strlen(text) + 1);
    pmix_strncpy(copy, text, strlen(text));
    return copy;
}

/* The initialiser, and each step in the life of one object and of an array. `empty` looks at `it`. */
#define LIFE(type, INIT, CONSTRUCT, DESTRUCT, CREATE, FREE, empty) \
    do {                                                           \
        type one = INIT, *it = &one, *many;                        \
        CHECK(empty);                                              \
        memset(&one, 0x55, sizeof one);                            \
        CONSTRUCT(&one);                                           \
        CHECK(empty);                                              \
        DESTRUCT(&one);                                            \
        CREATE(many, 3);                                           \
        it = &many[2];                                             \
        CHECK(empty);                                              \
        FREE(many, 3);                                             \
        CHECK(!many);                                              \
    } while (0)
#define RELEASES(type, CREATE, RELEASE) \
    do {                                \
        type *one;                      \
        CREATE(one, 1);                 \
        CHECK(one);                     \
        RELEASE(one);                   \
        CHECK(!one);                    \
    } while (0)
#define CREATE_FLAT_COORDS(array, count) PMIX_COORD_CREATE(array, count, 0)

static void lives(void)
{
    LIFE(pmix_proc_t, PMIX_PROC_STATIC_INIT, PMIX_PROC_CONSTRUCT, PMIX_PROC_DESTRUCT, PMIX_PROC_CREATE,
         PMIX_PROC_FREE, !it->nspace[0] && it->rank == PMIX_RANK_UNDEF);
    LIFE(pmix_proc_info_t, PMIX_PROC_INFO_STATIC_INIT, PMIX_PROC_INFO_CONSTRUCT, PMIX_PROC_INFO_DESTRUCT,
         PMIX_PROC_INFO_CREATE, PMIX_PROC_INFO_FREE, !it->hostname);
    LIFE(pmix_envar_t, PMIX_ENVAR_STATIC_INIT, PMIX_ENVAR_CONSTRUCT, PMIX_ENVAR_DESTRUCT, PMIX_ENVAR_CREATE,
         PMIX_ENVAR_FREE, !it->value);
    LIFE(pmix_value_t, PMIX_VALUE_STATIC_INIT, PMIX_VALUE_CONSTRUCT, PMIX_VALUE_DESTRUCT, PMIX_VALUE_CREATE,
         PMIX_VALUE_FREE, it->type == PMIX_UNDEF && !it->data.ptr);
    LIFE(pmix_info_t, PMIX_INFO_STATIC_INIT, PMIX_INFO_CONSTRUCT, PMIX_INFO_DESTRUCT, PMIX_INFO_CREATE,
         PMIX_INFO_FREE, !it->key[0] && it->value.type == PMIX_UNDEF);
    LIFE(pmix_byte_object_t, PMIX_BYTE_OBJECT_STATIC_INIT, PMIX_BYTE_OBJECT_CONSTRUCT,
         PMIX_BYTE_OBJECT_DESTRUCT, PMIX_BYTE_OBJECT_CREATE, PMIX_BYTE_OBJECT_FREE, !it->size);
    LIFE(pmix_pdata_t, PMIX_LOOKUP_STATIC_INIT, PMIX_PDATA_CONSTRUCT, PMIX_PDATA_DESTRUCT, PMIX_PDATA_CREATE,
         PMIX_PDATA_FREE, !it->key[0]);
    LIFE(pmix_app_t, PMIX_APP_STATIC_INIT, PMIX_APP_CONSTRUCT, PMIX_APP_DESTRUCT, PMIX_APP_CREATE,
         PMIX_APP_FREE, !it->info);
    LIFE(pmix_query_t, PMIX_QUERY_STATIC_INIT, PMIX_QUERY_CONSTRUCT, PMIX_QUERY_DESTRUCT, PMIX_QUERY_CREATE,
         PMIX_QUERY_FREE, !it->keys);
    LIFE(pmix_regattr_t, PMIX_REGATTR_STATIC_INIT, PMIX_REGATTR_CONSTRUCT, PMIX_REGATTR_DESTRUCT,
         PMIX_REGATTR_CREATE, PMIX_REGATTR_FREE, !it->description);
    LIFE(pmix_topology_t, PMIX_TOPOLOGY_STATIC_INIT, PMIX_TOPOLOGY_CONSTRUCT, PMIX_TOPOLOGY_DESTRUCT,
         PMIX_TOPOLOGY_CREATE, PMIX_TOPOLOGY_FREE, !it->topology);
    LIFE(pmix_cpuset_t, PMIX_CPUSET_STATIC_INIT, PMIX_CPUSET_CONSTRUCT, PMIX_CPUSET_DESTRUCT,
         PMIX_CPUSET_CREATE, PMIX_CPUSET_FREE, !it->bitmap);
    LIFE(pmix_coord_t, PMIX_COORD_STATIC_INIT, PMIX_COORD_CONSTRUCT, PMIX_COORD_DESTRUCT, CREATE_FLAT_COORDS,
         PMIX_COORD_FREE, !it->dims);
    LIFE(pmix_geometry_t, PMIX_GEOMETRY_STATIC_INIT, PMIX_GEOMETRY_CONSTRUCT, PMIX_GEOMETRY_DESTRUCT,
         PMIX_GEOMETRY_CREATE, PMIX_GEOMETRY_FREE, !it->ncoords);
    LIFE(pmix_device_t, PMIX_DEVICE_STATIC_INIT, PMIX_DEVICE_CONSTRUCT, PMIX_DEVICE_DESTRUCT,
         PMIX_DEVICE_CREATE, PMIX_DEVICE_FREE, !it->osname);
    LIFE(pmix_device_distance_t, PMIX_DEVICE_DIST_STATIC_INIT, PMIX_DEVICE_DIST_CONSTRUCT,
         PMIX_DEVICE_DIST_DESTRUCT, PMIX_DEVICE_DIST_CREATE, PMIX_DEVICE_DIST_FREE, !it->osname);
    LIFE(pmix_resource_unit_t, PMIX_RESOURCE_UNIT_STATIC_INIT, PMIX_RESOURCE_UNIT_CONSTRUCT,
         PMIX_RESOURCE_UNIT_DESTRUCT, PMIX_RESOURCE_UNIT_CREATE, PMIX_RESOURCE_UNIT_FREE, !it->count);
    LIFE(pmix_endpoint_t, PMIX_ENDPOINT_STATIC_INIT, PMIX_ENDPOINT_CONSTRUCT, PMIX_ENDPOINT_DESTRUCT,
         PMIX_ENDPOINT_CREATE, PMIX_ENDPOINT_FREE, !it->endpt.size);
    LIFE(pmix_proc_stats_t, PMIX_PROC_STATS_STATIC_INIT, PMIX_PROC_STATS_CONSTRUCT, PMIX_PROC_STATS_DESTRUCT,
         PMIX_PROC_STATS_CREATE, PMIX_PROC_STATS_FREE, !it->cmd);
    LIFE(pmix_disk_stats_t, PMIX_DISK_STATS_STATIC_INIT, PMIX_DISK_STATS_CONSTRUCT, PMIX_DISK_STATS_DESTRUCT,
         PMIX_DISK_STATS_CREATE, PMIX_DISK_STATS_FREE, !it->disk);
    LIFE(pmix_net_stats_t, PMIX_NET_STATS_STATIC_INIT, PMIX_NET_STATS_CONSTRUCT, PMIX_NET_STATS_DESTRUCT,
         PMIX_NET_STATS_CREATE, PMIX_NET_STATS_FREE, !it->num_send_errs);
    LIFE(pmix_node_stats_t, PMIX_NODE_STATS_STATIC_INIT, PMIX_NODE_STATS_CONSTRUCT, PMIX_NODE_STATS_DESTRUCT,
         PMIX_NODE_STATS_CREATE, PMIX_NODE_STATS_FREE, !it->netstats);

    RELEASES(pmix_proc_t, PMIX_PROC_CREATE, PMIX_PROC_RELEASE);
    RELEASES(pmix_proc_info_t, PMIX_PROC_INFO_CREATE, PMIX_PROC_INFO_RELEASE);
    RELEASES(pmix_value_t, PMIX_VALUE_CREATE, PMIX_VALUE_RELEASE);
    RELEASES(pmix_pdata_t, PMIX_PDATA_CREATE, PMIX_PDATA_RELEASE);
    RELEASES(pmix_app_t, PMIX_APP_CREATE, PMIX_APP_RELEASE);
    RELEASES(pmix_query_t, PMIX_QUERY_CREATE, PMIX_QUERY_RELEASE);
    RELEASES(pmix_proc_stats_t, PMIX_PROC_STATS_CREATE, PMIX_PROC_STATS_RELEASE);
    RELEASES(pmix_disk_stats_t, PMIX_DISK_STATS_CREATE, PMIX_DISK_STATS_RELEASE);
    RELEASES(pmix_net_stats_t, PMIX_NET_STATS_CREATE, PMIX_NET_STATS_RELEASE);
    RELEASES(pmix_node_stats_t, PMIX_NODE_STATS_CREATE, PMIX_NODE_STATS_RELEASE);
}

static void names(void)
{
    CHECK(PMIX_RANK_IS_VALID(0) && !PMIX_RANK_IS_VALID(PMIX_RANK_WILDCARD));
    CHECK(PMIX_SYSTEM_EVENT(PMIX_EVENT_SYS_BASE) && PMIX_SYSTEM_EVENT(PMIX_EVENT_SYS_OTHER));
    CHECK(!PMIX_SYSTEM_EVENT(PMIX_EVENT_SYS_BASE + 1) && !PMIX_SYSTEM_EVENT(PMIX_EVENT_SYS_OTHER - 1));

    pmix_pdata_t holder;
    PMIX_LOAD_KEY(holder.key, PMIX_JOB_SIZE);
    CHECK(PMIX_CHECK_KEY(&holder, PMIX_JOB_SIZE) && !PMIX_CHECK_KEY(&holder, PMIX_RANK));
    CHECK(PMIX_CHECK_RESERVED_KEY(holder.key) && !PMIX_CHECK_RESERVED_KEY("mine"));

    pmix_nspace_t joined, cluster, job;
    PMIX_MULTICLUSTER_NSPACE_CONSTRUCT(joined, "east", "job");
    PMIX_LOAD_NSPACE(cluster, NULL);
    PMIX_LOAD_NSPACE(job, NULL);
    CHECK(PMIX_NSPACE_INVALID(job));
    PMIX_MULTICLUSTER_NSPACE_PARSE(joined, cluster, job);
    SAME(cluster, "east");
    CHECK(!PMIX_NSPACE_INVALID(job) && PMIX_CHECK_NSPACE(job, "job"));

    pmix_proc_t first, second, copy;
    PMIX_PROC_LOAD(&first, "job", 1);
    PMIX_LOAD_PROCID(&second, "job", 2);
    PMIX_XFER_PROCID(&copy, &first);
    CHECK(PMIX_CHECK_PROCID(&copy, &first) && !PMIX_CHECK_PROCID(&copy, &second));
    PMIX_PROCID_XFER(&copy, &second);
    CHECK(copy.rank == 2 && !PMIX_PROCID_INVALID(&copy) && PMIX_CHECK_RANK(2, PMIX_RANK_WILDCARD));

    pmix_node_pid_t process = PMIX_NODE_PID_STATIC_INIT;
    CHECK(process.nodeid == UINT32_MAX && process.pid == -1);
}

static void string_arrays(void)
{
    char **words, **copy, *line;
    int status, count;
    PMIX_ARGV_SPLIT(words, "b,c", ',');
    PMIX_ARGV_PREPEND(status, words, "a");
    PMIX_ARGV_APPEND(status, words, "d");
    PMIX_ARGV_APPEND_UNIQUE(status, &words, "b");
    PMIX_SETENV(status, "E", "1", &words);
    PMIX_SETENV(status, "E", "2", &words);
    PMIX_ARGV_COPY(copy, words);
    PMIX_ARGV_FREE(words);
    PMIX_ARGV_COUNT(count, copy);
    PMIX_ARGV_JOIN(line, copy, ' ');
    CHECK(status == PMIX_SUCCESS && count == 5 && !words);
    SAME(line, "a b c d E=2");
    PMIX_ARGV_FREE(copy);
    free(line);

    pmix_envar_t envar = PMIX_ENVAR_STATIC_INIT;
    PMIX_ENVAR_LOAD(&envar, "PATH", "/bin", ':');
    CHECK(!strcmp(envar.envar, "PATH") && !strcmp(envar.value, "/bin") && envar.separator == ':');
    PMIX_ENVAR_DESTRUCT(&envar);
}

static void lower_case_helpers(void)
{
    char **words = pmix_argv_split("b,,c", ','), **all = pmix_argv_split_with_empty("b,,c", ',');
    CHECK(pmix_argv_count(words) == 2 && pmix_argv_count(all) == 3);
    pmix_argv_prepend_nosize(&words, "a");
    pmix_argv_append_nosize(&words, "d");
    pmix_argv_append_unique_nosize(&words, "d");
    pmix_setenv("E", "1", true, &words);
    char **copy = pmix_argv_copy(words), *line = pmix_argv_join(copy, ' ');
    SAME(line, "a b c d E=1");
    pmix_argv_free(words);
    pmix_argv_free(all);
    pmix_argv_free(copy);
    pmix_free(line);

    char *text = (char *) pmix_calloc(1000, 1), head[4];
    memset(text, 'x', 999);
    CHECK(pmix_keylen(text) == PMIX_MAX_KEYLEN + 1 && pmix_nslen(text) == PMIX_MAX_NSLEN + 1);
    CHECK(pmix_keylen("abc") == 3 && pmix_nslen(NULL) == 0);
    pmix_strncpy(head, text, 3);
    SAME(head, "xxx");
    pmix_free(text);
}

#define READS_AS_NUMBER(ctype, tag)                                \
    do {                                                           \
        ctype seven = 7;                                           \
        long number = 0;                                           \
        PMIX_VALUE_LOAD(&value, &seven, tag);                      \
        PMIX_VALUE_GET_NUMBER(status, &value, number, long);       \
        CHECK(status == PMIX_SUCCESS && number == 7);              \
    } while (0)

static void values(void)
{
    pmix_value_t value = PMIX_VALUE_STATIC_INIT, direct = PMIX_VALUE_STATIC_INIT, *copy = NULL;
    pmix_status_t status;
    READS_AS_NUMBER(int, PMIX_INT);
    READS_AS_NUMBER(int8_t, PMIX_INT8);
    READS_AS_NUMBER(int16_t, PMIX_INT16);
    READS_AS_NUMBER(int32_t, PMIX_INT32);
    READS_AS_NUMBER(int64_t, PMIX_INT64);
    READS_AS_NUMBER(unsigned, PMIX_UINT);
    READS_AS_NUMBER(uint8_t, PMIX_UINT8);
    READS_AS_NUMBER(uint16_t, PMIX_UINT16);
    READS_AS_NUMBER(uint32_t, PMIX_UINT32);
    READS_AS_NUMBER(uint64_t, PMIX_UINT64);
    READS_AS_NUMBER(size_t, PMIX_SIZE);
    READS_AS_NUMBER(pid_t, PMIX_PID);
    READS_AS_NUMBER(pmix_status_t, PMIX_STATUS);
    READS_AS_NUMBER(pmix_rank_t, PMIX_PROC_RANK);
    READS_AS_NUMBER(float, PMIX_FLOAT);
    READS_AS_NUMBER(double, PMIX_DOUBLE);
    CHECK(!PMIX_CHECK_BOOL(&value));

    bool yes = true;
    int untouched = 3;
    PMIX_VALUE_LOAD(&value, &yes, PMIX_BOOL);
    CHECK(PMIX_CHECK_BOOL(&value) && PMIX_CHECK_TRUE(&value));
    PMIX_VALUE_GET_NUMBER(status, &value, untouched, int);
    CHECK(status == PMIX_ERR_BAD_PARAM && untouched == 3);

    PMIX_VALUE_XFER(status, copy, &value);
    CHECK(status == PMIX_SUCCESS && copy && copy->data.flag);
    pmix_value_t *allocated = copy;
    PMIX_VALUE_LOAD(&value, "text", PMIX_STRING);
    PMIX_VALUE_XFER(status, copy, &value);
    CHECK(copy == allocated);
    PMIX_VALUE_XFER_DIRECT(status, &direct, copy);

    void *data = NULL;
    size_t size;
    PMIX_VALUE_UNLOAD(status, &direct, &data, &size);
    SAME((char *) data, "text");
    free(data);
    PMIX_VALUE_DESTRUCT(&value);
    PMIX_VALUE_DESTRUCT(&direct);
    PMIX_VALUE_RELEASE(copy);
}

static void infos(void)
{
    pmix_info_t info = PMIX_INFO_STATIC_INIT, copy = PMIX_INFO_STATIC_INIT;
    PMIX_INFO_LOAD(&info, "c", NULL, PMIX_BOOL);
    PMIX_INFO_XFER(&copy, &info);
    CHECK(PMIX_INFO_TRUE(&copy));

    PMIX_INFO_REQUIRED(&copy);
    CHECK(PMIX_INFO_IS_REQUIRED(&copy) && !PMIX_INFO_IS_OPTIONAL(&copy));
    PMIX_INFO_OPTIONAL(&copy);
    CHECK(copy.flags == 0);
    PMIX_INFO_PROCESSED(&copy);
    CHECK(PMIX_INFO_WAS_PROCESSED(&copy) && !PMIX_INFO_IS_END(&copy));
    PMIX_INFO_SET_END(&copy);
    CHECK(PMIX_INFO_IS_END(&copy) && !PMIX_INFO_IS_QUALIFIER(&copy));
    PMIX_INFO_SET_QUALIFIER(&copy);
    CHECK(PMIX_INFO_IS_QUALIFIER(&copy) && !PMIX_INFO_IS_PERSISTENT(&copy));
    PMIX_INFO_SET_PERSISTENT(&copy);
    CHECK(PMIX_INFO_IS_PERSISTENT(&copy));

    void *list;
    pmix_status_t status;
    pmix_data_array_t array = PMIX_DATA_ARRAY_STATIC_INIT;
    PMIX_INFO_LIST_START(list);
    PMIX_INFO_LIST_ADD(status, list, "b", "two", PMIX_STRING);
    PMIX_INFO_LIST_PREPEND(status, list, "a", "one", PMIX_STRING);
    PMIX_INFO_LIST_XFER(status, list, &info);
    PMIX_INFO_LIST_INSERT(status, list, &info);
    PMIX_INFO_LIST_CONVERT(status, list, &array);
    PMIX_INFO_LIST_RELEASE(list);
    CHECK(status == PMIX_SUCCESS && array.size == 4);
    for (size_t i = 0; i < array.size; i++)
        CHECK(((pmix_info_t *) array.array)[i].key[0] == "abcc"[i]);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
}

static void containers(void)
{
    pmix_data_array_t array, *created;
    PMIX_DATA_ARRAY_INIT(&array, PMIX_INT);
    CHECK(array.type == PMIX_INT && array.size == 0);
    PMIX_DATA_ARRAY_CONSTRUCT(&array, 2, PMIX_PROC);
    PMIX_DATA_ARRAY_CREATE(created, 3, PMIX_INFO);
    CHECK(array.type == PMIX_PROC && array.size == 2 && created->type == PMIX_INFO && created->size == 3);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
    PMIX_DATA_ARRAY_FREE(created);
    CHECK(!created);

    pmix_byte_object_t object;
    uint8_t *bytes = (uint8_t *) copy_of("abc");
    int size = 4;
    PMIX_BYTE_OBJECT_LOAD(&object, bytes, size);
    CHECK(!bytes && !size && object.size == 4);

    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT, *on_heap;
    PMIX_DATA_BUFFER_CONSTRUCT(&buffer);
    PMIX_DATA_BUFFER_LOAD(&buffer, object.bytes, object.size);
    PMIX_DATA_BUFFER_UNLOAD(&buffer, bytes, size);
    CHECK(size == 4 && !strcmp((char *) bytes, "abc"));
    PMIX_DATA_BUFFER_DESTRUCT(&buffer);
    free(bytes);
    PMIX_DATA_BUFFER_CREATE(on_heap);
    CHECK(on_heap && !on_heap->bytes_used);
    PMIX_DATA_BUFFER_RELEASE(on_heap);
    CHECK(!on_heap);
}

static void records(void)
{
    pmix_proc_t publisher = {"job", 4};
    pmix_pdata_t published = PMIX_LOOKUP_STATIC_INIT, copy = PMIX_LOOKUP_STATIC_INIT;
    PMIX_PDATA_LOAD(&published, &publisher, "port", "a:1", PMIX_STRING);
    PMIX_PDATA_XFER(&copy, &published);
    PMIX_PDATA_DESTRUCT(&published);
    CHECK(copy.proc.rank == 4 && !strcmp(copy.key, "port") && !strcmp(copy.value.data.string, "a:1"));
    PMIX_PDATA_DESTRUCT(&copy);

    pmix_app_t app = PMIX_APP_STATIC_INIT;
    pmix_query_t query = PMIX_QUERY_STATIC_INIT;
    PMIX_APP_INFO_CREATE(&app, 2);
    PMIX_QUERY_QUALIFIERS_CREATE(&query, 3);
    CHECK(app.info && app.ninfo == 2 && query.qualifiers && query.nqual == 3);
    PMIX_APP_DESTRUCT(&app);
    PMIX_QUERY_DESTRUCT(&query);

    pmix_regattr_t attribute = PMIX_REGATTR_STATIC_INIT, twin = PMIX_REGATTR_STATIC_INIT;
    PMIX_REGATTR_LOAD(&attribute, "NAME", "key", PMIX_INT, "what it does");
    PMIX_REGATTR_XFER(&twin, &attribute);
    PMIX_REGATTR_DESTRUCT(&attribute);
    CHECK(!strcmp(twin.name, "NAME") && !strcmp(twin.string, "key") && twin.type == PMIX_INT);
    PMIX_REGATTR_DESTRUCT(&twin);

    pmix_coord_t *coords;
    PMIX_COORD_CREATE(coords, 1, 3);
    CHECK(coords->dims == 3 && coords->coord[2] == 0);
    PMIX_COORD_FREE(coords, 1);

    pmix_fabric_t fabric = PMIX_FABRIC_STATIC_INIT;
    fabric.index = 9;
    PMIX_FABRIC_CONSTRUCT(&fabric);
    CHECK(fabric.index == 0);
}

PMIX_EXPORT int main(void)
{
    lives();
    names();
    string_arrays();
    lower_case_helpers();
    values();
    infos();
    containers();
    records();
    return 0;
}
