/* Sample values, and their comparison. Neither uses the library, whose two sides are what is being tested. */
#include "interop.h"

#define HEAP(type, ...) ((type *) memcpy(malloc(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))
#define SAMPLE(type, field, ...) \
    ({ pmix_info_t info_ = typed("test." #type, type); info_.value.data.field = (__VA_ARGS__); info_; })

static pmix_info_t array_of(const char *key, pmix_data_type_t type, void *items, size_t n)
{
    pmix_info_t info = typed(key, PMIX_DATA_ARRAY);
    info.value.data.darray = HEAP(pmix_data_array_t, type, n, items);
    return info;
}

infos_t every_type(void)
{
    static uint32_t coordinates[] = {3, 0, UINT32_MAX};
    static pmix_coord_t coord = {PMIX_COORD_PHYSICAL_VIEW, coordinates, 3};
    static int64_t numbers[] = {INT64_MIN, -1, 0, 127, 128, INT64_MAX};
    static char *words[] = {"one", "", "drei \xc3\xa4"};
    static bool flags[] = {true, false, true};
    infos_t inner = concat(WITH(text("name", "inner"), array_of("numbers", PMIX_INT64, numbers, COUNT(numbers))), PLAIN);
    return concat(WITH(
        SAMPLE(PMIX_BOOL, flag, true), SAMPLE(PMIX_BYTE, byte, 0xfe), SAMPLE(PMIX_STRING, string, "two\nlines \xc3\xa4"),
        SAMPLE(PMIX_SIZE, size, SIZE_MAX), SAMPLE(PMIX_PID, pid, 4194303), SAMPLE(PMIX_INT, integer, INT_MIN),
        SAMPLE(PMIX_INT8, int8, -128), SAMPLE(PMIX_INT16, int16, INT16_MIN), SAMPLE(PMIX_INT32, int32, INT32_MAX),
        SAMPLE(PMIX_INT64, int64, INT64_MIN), SAMPLE(PMIX_UINT, uint, UINT_MAX), SAMPLE(PMIX_UINT8, uint8, 255),
        SAMPLE(PMIX_UINT16, uint16, UINT16_MAX), SAMPLE(PMIX_UINT32, uint32, UINT32_MAX),
        SAMPLE(PMIX_UINT64, uint64, UINT64_MAX - 1),
        /* Stock sends six decimals. */
        SAMPLE(PMIX_FLOAT, fval, -2.25f), SAMPLE(PMIX_DOUBLE, dval, 1234567.015625),
        SAMPLE(PMIX_TIMEVAL, tv, (struct timeval){1700000000, 999999}), SAMPLE(PMIX_TIME, time, 5000000000),
        SAMPLE(PMIX_STATUS, status, PMIX_ERR_TIMEOUT), SAMPLE(PMIX_PROC_RANK, rank, PMIX_RANK_WILDCARD),
        SAMPLE(PMIX_PERSIST, persist, PMIX_PERSIST_SESSION), SAMPLE(PMIX_SCOPE, scope, PMIX_REMOTE),
        SAMPLE(PMIX_DATA_RANGE, range, PMIX_RANGE_SESSION), SAMPLE(PMIX_PROC_STATE, state, PMIX_PROC_STATE_RUNNING),
        SAMPLE(PMIX_ALLOC_DIRECTIVE, adir, PMIX_ALLOC_EXTEND), SAMPLE(PMIX_JOB_STATE, jstate, PMIX_JOB_STATE_RUNNING),
        SAMPLE(PMIX_LINK_STATE, linkstate, PMIX_LINK_UP), SAMPLE(PMIX_LOCTYPE, locality, PMIX_LOCALITY_SHARE_NODE),
        SAMPLE(PMIX_DEVTYPE, devtype, PMIX_DEVTYPE_GPU),
        one_proc("test.PMIX_PROC", proc("some.job@1", 7)), bytes("test.PMIX_BYTE_OBJECT", "a\0b\xff", 4),
        envar("test.PMIX_ENVAR", "NAME", "a:b", ':'),
        SAMPLE(PMIX_PROC_INFO, pinfo, HEAP(pmix_proc_info_t, proc("job", 1), "node7", "solver", 99, 0, PMIX_PROC_STATE_RUNNING)),
        SAMPLE(PMIX_COORD, coord, &coord),
        SAMPLE(PMIX_GEOMETRY, geometry, HEAP(pmix_geometry_t, 2, "uuid", "eth0", &coord, 1)),
        SAMPLE(PMIX_DEVICE_DIST, devdist, HEAP(pmix_device_distance_t, "uuid", "gpu0", PMIX_DEVTYPE_GPU, 3, 9)),
        SAMPLE(PMIX_ENDPOINT, endpoint, HEAP(pmix_endpoint_t, "uuid", "ib0", {"\0\1\2", 3})),
        array_of("test.numbers", PMIX_INT64, numbers, COUNT(numbers)), array_of("test.words", PMIX_STRING, words, COUNT(words)),
        array_of("test.flags", PMIX_BOOL, flags, COUNT(flags)), array_of("test.nested", PMIX_INFO, inner.at, inner.n),
        PROCS("test.procs", proc("a", 0), proc("b", PMIX_RANK_WILDCARD))), PLAIN);
}

/* 6.1 compresses from 4096 bytes up, where that makes a value smaller. */
infos_t large_values(void)
{
    enum { BIG = 3 << 20, MANY = 100000 };
    char *repetitive = calloc(BIG + 1, 1), *noise = malloc(BIG);
    int64_t *numbers = calloc(MANY, sizeof *numbers);
    uint64_t state = 1;
    for (size_t i = 0; i < BIG; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        repetitive[i] = 'a' + i % 23;
        noise[i] = state >> 56;
        numbers[i % MANY] = (int64_t) state >> i % 64;
    }
    return concat(WITH(text("test.long_text", repetitive), text("test.at_the_threshold", repetitive + BIG - 4097),
                       bytes("test.repetitive", repetitive, BIG), bytes("test.noise", noise, BIG),
                       array_of("test.many", PMIX_INT64, numbers, MANY)), PLAIN);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_bytes(pmix_byte_object_t a, pmix_byte_object_t b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

static bool same_coord(const pmix_coord_t *a, const pmix_coord_t *b)
{
    return a->view == b->view && a->dims == b->dims && memcmp(a->coord, b->coord, a->dims * sizeof *a->coord) == 0;
}

static bool same_value(const pmix_value_t *a, const pmix_value_t *b);

static bool same_element(pmix_data_type_t type, const void *a, const void *b, size_t i)
{
#define AT(type, array) (((type *) array)[i])
    switch (type) {
    case PMIX_BOOL: return AT(bool, a) == AT(bool, b);
    case PMIX_INT64: return AT(int64_t, a) == AT(int64_t, b);
    case PMIX_STRING: return same_text(AT(char *, a), AT(char *, b));
    case PMIX_PROC: return same_proc(AT(pmix_proc_t, a), AT(pmix_proc_t, b));
    case PMIX_INFO:
        return same_text(AT(pmix_info_t, a).key, AT(pmix_info_t, b).key) &&
               same_value(&AT(pmix_info_t, a).value, &AT(pmix_info_t, b).value);
    default: fail("no sample is an array of type %d", type);
    }
}

static bool same_array(const pmix_data_array_t *a, const pmix_data_array_t *b)
{
    bool same = a->type == b->type && a->size == b->size;
    for (size_t i = 0; same && i < a->size; i++) same = same_element(a->type, a->array, b->array, i);
    return same;
}

static bool same_value(const pmix_value_t *a, const pmix_value_t *b)
{
#define EQUAL(field) (a->data.field == b->data.field)
#define SAME(how, field) same_##how(a->data.field, b->data.field)
    if (a->type != b->type) return false;
    switch (a->type) {
    case PMIX_BOOL: case PMIX_BYTE: case PMIX_INT8: case PMIX_UINT8: case PMIX_PERSIST: case PMIX_SCOPE:
    case PMIX_DATA_RANGE: case PMIX_PROC_STATE: case PMIX_ALLOC_DIRECTIVE: case PMIX_JOB_STATE: case PMIX_LINK_STATE:
        return EQUAL(uint8);
    case PMIX_INT16: case PMIX_UINT16: case PMIX_LOCTYPE:
        return EQUAL(uint16);
    case PMIX_PID: case PMIX_INT: case PMIX_INT32: case PMIX_UINT: case PMIX_UINT32: case PMIX_FLOAT: case PMIX_STATUS:
    case PMIX_PROC_RANK:
        return EQUAL(uint32);
    case PMIX_SIZE: case PMIX_INT64: case PMIX_UINT64: case PMIX_DOUBLE: case PMIX_TIME: case PMIX_DEVTYPE:
        return EQUAL(uint64);
    case PMIX_TIMEVAL: return EQUAL(tv.tv_sec) && EQUAL(tv.tv_usec);
    case PMIX_STRING: return SAME(text, string);
    case PMIX_BYTE_OBJECT: return SAME(bytes, bo);
    case PMIX_PROC: return SAME(proc, proc[0]);
    case PMIX_DATA_ARRAY: return SAME(array, darray);
    case PMIX_COORD: return SAME(coord, coord);
    case PMIX_ENVAR: return SAME(text, envar.envar) && SAME(text, envar.value) && EQUAL(envar.separator);
    case PMIX_ENDPOINT: return SAME(text, endpoint->uuid) && SAME(text, endpoint->osname) && SAME(bytes, endpoint->endpt);
    case PMIX_PROC_INFO:
        return SAME(proc, pinfo->proc) && SAME(text, pinfo->hostname) && SAME(text, pinfo->executable_name) &&
               EQUAL(pinfo->pid) && EQUAL(pinfo->state);
    case PMIX_GEOMETRY:
        return EQUAL(geometry->fabric) && SAME(text, geometry->uuid) && SAME(text, geometry->osname) &&
               EQUAL(geometry->ncoords) && SAME(coord, geometry->coordinates);
    case PMIX_DEVICE_DIST:
        return SAME(text, devdist->uuid) && SAME(text, devdist->osname) && EQUAL(devdist->type) &&
               EQUAL(devdist->mindist) && EQUAL(devdist->maxdist);
    default: fail("no sample has type %d", a->type);
    }
}

void check_same(const char *key, const pmix_value_t *got, const pmix_value_t *want)
{
    CHECK(got, "%s did not arrive", key);
    CHECK(same_value(got, want), "%s changed on the way; it arrived with type %d, and left with %d", key, got->type, want->type);
}
