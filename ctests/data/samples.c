#include "samples.h"

#define SAMPLE(kind, c_type, differs, ...) {#kind " " #__VA_ARGS__, PMIX_##kind, &(c_type){__VA_ARGS__}, sizeof(c_type), differs}
#define ARRAY(kind, c_type, ...) {PMIX_##kind, sizeof((c_type[]){__VA_ARGS__}) / sizeof(c_type), (c_type[]){__VA_ARGS__}}
#define ARRAY_SAMPLE(kind, c_type, differs, ...) \
    {"array of " #kind, PMIX_DATA_ARRAY, &(pmix_data_array_t) ARRAY(kind, c_type, __VA_ARGS__), sizeof(pmix_data_array_t), differs}

static char *words[] = {"one", "two words", NULL};
static char blob[] = "blob:\0component=zlib:\0size=3:\0a\0b";
static uint32_t numbers[] = {1, 300, 70000};
static pmix_coord_t places[] = {{PMIX_COORD_LOGICAL_VIEW, numbers, 3}, {PMIX_COORD_PHYSICAL_VIEW, numbers, 1}};
static pmix_data_array_t ranks = {PMIX_PROC_RANK, 3, numbers};
static pmix_info_t infos[] = {
    {PMIX_JOB_SIZE, PMIX_INFO_REQD, {PMIX_UINT32, .data.uint32 = 4}},
    {"my.ranks", 0, {PMIX_DATA_ARRAY, .data.darray = &ranks}},
};
static pmix_disk_stats_t disk = {"sda", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
static pmix_net_stats_t net = {"eth0", 1, 2, 3, 4, 5, 6};
static char payload[] = {2, 7};

const struct sample samples[] = {
    SAMPLE(BOOL, bool, 0, true),
    SAMPLE(BYTE, uint8_t, 0, 0xfe),
    SAMPLE(STRING, char *, 0, "a string too long to be kept inline, caf\xe9"),
    SAMPLE(STRING, char *, 0, ""),
    SAMPLE(SIZE, size_t, 0, SIZE_MAX),
    SAMPLE(PID, pid_t, 0, 4242),
    SAMPLE(INT, int, 0, INT_MIN),
    SAMPLE(INT8, int8_t, 0, -128),
    SAMPLE(INT16, int16_t, 0, -32768),
    SAMPLE(INT32, int32_t, 0, INT32_MAX),
    SAMPLE(INT64, int64_t, 0, INT64_MIN),
    SAMPLE(UINT, unsigned, 0, UINT_MAX),
    SAMPLE(UINT8, uint8_t, 0, 255),
    SAMPLE(UINT16, uint16_t, 0, 65535),
    SAMPLE(UINT32, uint32_t, 0, 128),
    SAMPLE(UINT64, uint64_t, 0, 1ULL << 56),
    SAMPLE(FLOAT, float, 0, -1.25f),
    SAMPLE(DOUBLE, double, 0, 1e15 + 0.5),
    SAMPLE(TIMEVAL, struct timeval, 0, 1700000000, 42),
    SAMPLE(TIME, time_t, PRINT, 1700000000),
    SAMPLE(STATUS, pmix_status_t, 0, PMIX_ERR_TIMEOUT),
    SAMPLE(VALUE, pmix_value_t, 0, PMIX_STRING, .data.string = "held"),
    SAMPLE(VALUE, pmix_value_t, 0, PMIX_UNDEF, .data.ptr = NULL),
    SAMPLE(PROC, pmix_proc_t, 0, "job", 3),
    SAMPLE(PROC, pmix_proc_t, 0, "job", PMIX_RANK_WILDCARD),
    SAMPLE(APP, pmix_app_t, PRINT, "ls", words, NULL, "/tmp", 5, infos, 2),
    SAMPLE(INFO, pmix_info_t, 0, PMIX_WDIR, PMIX_INFO_REQD, {PMIX_STRING, .data.string = "/"}),
    SAMPLE(PDATA, pmix_pdata_t, 0, {"job", 1}, "port", {PMIX_INT, .data.integer = -5}),
    SAMPLE(BYTE_OBJECT, pmix_byte_object_t, 0, "a\0b", 3),
    SAMPLE(BYTE_OBJECT, pmix_byte_object_t, 0, NULL, 0),
    SAMPLE(PERSIST, pmix_persistence_t, 0, PMIX_PERSIST_APP),
    SAMPLE(POINTER, void *, COMPARE, NULL),
    SAMPLE(SCOPE, pmix_scope_t, 0, PMIX_GLOBAL),
    SAMPLE(DATA_RANGE, pmix_data_range_t, PRINT, PMIX_RANGE_SESSION),
    SAMPLE(COMMAND, uint8_t, HELD | PRINT, 3),
    SAMPLE(INFO_DIRECTIVES, pmix_info_directives_t, HELD, PMIX_INFO_REQD),
    SAMPLE(DATA_TYPE, pmix_data_type_t, HELD | UNPACK, PMIX_PROC),
    SAMPLE(PROC_STATE, pmix_proc_state_t, 0, PMIX_PROC_STATE_RUNNING),
    SAMPLE(PROC_INFO, pmix_proc_info_t, IN_VALUE, {"job", 1}, "node1", "a.out", 77, 0, PMIX_PROC_STATE_RUNNING),
    SAMPLE(PROC_RANK, pmix_rank_t, 0, PMIX_RANK_UNDEF),
    SAMPLE(QUERY, pmix_query_t, 0, words, infos, 2),
    SAMPLE(COMPRESSED_STRING, pmix_byte_object_t, SIZE | PRINT, "\1\0\0\0\x78\x9c\x4b\4\0\0\x62\0\x62", 13),
    SAMPLE(COMPRESSED_BYTE_OBJECT, pmix_byte_object_t, SIZE, "\1\0\0\0\x78\x9c\x4b\4\0\0\x62\0\x62", 13),
    SAMPLE(ALLOC_DIRECTIVE, pmix_alloc_directive_t, 0, PMIX_ALLOC_EXTEND),
    SAMPLE(IOF_CHANNEL, pmix_iof_channel_t, HELD, PMIX_FWD_STDOUT_CHANNEL),
    SAMPLE(ENVAR, pmix_envar_t, 0, "PATH", "/bin", ':'),
    SAMPLE(COORD, pmix_coord_t, 0, PMIX_COORD_LOGICAL_VIEW, numbers, 3),
    SAMPLE(REGATTR, pmix_regattr_t, UNPACK, "PMIX_WDIR", PMIX_WDIR, PMIX_STRING, words),
    SAMPLE(REGEX, char *, 0, "raw:a,b"),
    SAMPLE(REGEX, char *, 0, "pmix[n[2:1-3]]"),
    SAMPLE(REGEX, char *, 0, blob),
    SAMPLE(JOB_STATE, pmix_job_state_t, 0, PMIX_JOB_STATE_RUNNING),
    SAMPLE(LINK_STATE, pmix_link_state_t, 0, PMIX_LINK_UP),
    SAMPLE(GEOMETRY, pmix_geometry_t, 0, 2, "uuid", "ib0", places, 2),
    SAMPLE(DEVICE_DIST, pmix_device_distance_t, 0, "uuid", "ib0", PMIX_DEVTYPE_GPU, 1, 900),
    SAMPLE(ENDPOINT, pmix_endpoint_t, 0, "uuid", "ib0", {"xy", 2}),
    SAMPLE(DEVTYPE, pmix_device_type_t, PRINT, PMIX_DEVTYPE_NETWORK),
    SAMPLE(LOCTYPE, pmix_locality_t, PRINT, PMIX_LOCALITY_SHARE_NODE | PMIX_LOCALITY_SHARE_CORE),
    SAMPLE(PROC_NSPACE, pmix_nspace_t, SIZE, "job"),
    SAMPLE(PROC_STATS, pmix_proc_stats_t, UNPACK | PRINT, "node1", {"job", 1}, 7, "ls", 'R', {1, 2}, 0, -3, 4, 5, 6, 7, 0, 8, {9, 10}),
    SAMPLE(DISK_STATS, pmix_disk_stats_t, PRINT, "sda", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11),
    SAMPLE(NET_STATS, pmix_net_stats_t, PRINT, "eth0", 1, 2, 3, 4, 5, 6),
    SAMPLE(NODE_STATS, pmix_node_stats_t, PRINT | COMPARE, "node1", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, {1, 2}, NULL, 0, NULL, 0),
    SAMPLE(NODE_STATS, pmix_node_stats_t, EVERYTHING, .node = "node2", .diskstats = &disk, 1, &net, 1),
    SAMPLE(DATA_BUFFER, pmix_data_buffer_t, IN_VALUE | PRINT, payload, payload + 2, payload, 2, 2),
    SAMPLE(STOR_MEDIUM, pmix_storage_medium_t, 0, PMIX_STORAGE_MEDIUM_SSD | PMIX_STORAGE_MEDIUM_RAM),
    SAMPLE(STOR_ACCESS, pmix_storage_accessibility_t, 0, PMIX_STORAGE_ACCESSIBILITY_RACK),
    SAMPLE(STOR_PERSIST, pmix_storage_persistence_t, 0, PMIX_STORAGE_PERSISTENCE_JOB),
    SAMPLE(STOR_ACCESS_TYPE, pmix_storage_access_type_t, 0, PMIX_STORAGE_ACCESS_RDWR),
    SAMPLE(DEVICE, pmix_device_t, 0, "uuid", "gpu0", PMIX_DEVTYPE_GPU),
    SAMPLE(RESBLOCK_DIRECTIVE, pmix_resource_block_directive_t, 0, PMIX_RESOURCE_BLOCK_DEFINE),
    SAMPLE(RESOURCE_UNIT, pmix_resource_unit_t, 0, PMIX_DEVTYPE_GPU, 8),
    SAMPLE(NODE_PID, pmix_node_pid_t, HELD, "node1", 2, 77),
    SAMPLE(DATA_ARRAY, pmix_data_array_t, 0, PMIX_INFO, 2, infos),
    SAMPLE(DATA_ARRAY, pmix_data_array_t, 0, PMIX_INFO, 0, NULL),
    ARRAY_SAMPLE(BOOL, bool, 0, true, false),
    ARRAY_SAMPLE(UINT8, uint8_t, 0, 1, 200),
    ARRAY_SAMPLE(INT16, int16_t, 0, -1, 300),
    ARRAY_SAMPLE(UINT, unsigned, 0, 1, UINT_MAX, INT_MAX),
    ARRAY_SAMPLE(INT64, int64_t, 0, INT64_MIN, -1, INT64_MAX, [70] = 1),
    ARRAY_SAMPLE(PID, pid_t, 0, 1, 2, 70000),
    ARRAY_SAMPLE(DOUBLE, double, 0, 0.5, -2),
    ARRAY_SAMPLE(STRING, char *, COMPARE, "a", "", "bc"),
    ARRAY_SAMPLE(PROC, pmix_proc_t, 0, {"a", 1}, {"b", 2}),
    ARRAY_SAMPLE(BYTE_OBJECT, pmix_byte_object_t, 0, {"a", 1}, {"bc", 2}),
    ARRAY_SAMPLE(ENVAR, pmix_envar_t, 0, {"A", "1", ':'}, {"B", NULL, 0}),
    ARRAY_SAMPLE(VALUE, pmix_value_t, SIZE | PRINT | COMPARE, {PMIX_INT, .data.integer = 1}, {PMIX_STRING, .data.string = "s"}),
    ARRAY_SAMPLE(DATA_ARRAY, pmix_data_array_t, UNPACK | HELD, {PMIX_UINT32, 3, numbers}, {PMIX_INFO, 2, infos}),
};
const size_t sample_count = COUNT(samples);

bool fits_a_value(pmix_data_type_t type)
{
    return type != PMIX_VALUE && type != PMIX_INFO && type != PMIX_APP && type != PMIX_PDATA && type != PMIX_QUERY;
}

const void *as_loaded(const struct sample *sample)
{
    bool as_itself = sample->type == PMIX_STRING || sample->type == PMIX_REGEX || sample->type == PMIX_POINTER;
    return as_itself ? *(void *const *) sample->element : sample->element;
}

char *packed_hex(const void *elements, int32_t count, pmix_data_type_t type)
{
    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
    OK(PMIx_Data_pack(NULL, &buffer, (void *) elements, count, type));
    char *hex = calloc(2 * buffer.bytes_used + 1, 1);
    for (size_t i = 0; i < buffer.bytes_used; i++) sprintf(hex + 2 * i, "%02hhx", buffer.base_ptr[i]);
    PMIx_Data_buffer_destruct(&buffer);
    return hex;
}
