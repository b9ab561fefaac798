/* Stock is the oracle: one role writes down what the data helpers give, on stock and on ours. */
#include "samples.h"

static FILE *transcript;

/* One line for each fact, so that a difference names it. */
static void say(const char *subject, const char *aspect, const char *result)
{
    fprintf(transcript, "%s | %s | ", subject, aspect);
    for (const char *c = result ? result : "(NULL)"; *c; c++)
        if (*c == '\n') fputs("\\n", transcript);
        else fputc(*c, transcript);
    fputc('\n', transcript);
    fflush(transcript);
}
#define NUMBER(expression) say(#expression, "gives", formatted("%lld", (long long) (expression)))
#define TEXT(expression) say(#expression, "gives", expression)

static bool on_6_1(void) { return this_case->parameter == STOCK_6_1; }

/* Where the two releases disagree, 5.0 is the oracle for printing, and 6.1 for compressed maps. */
static bool is_oracle_for(const struct sample *sample, enum aspect aspect)
{
    pmix_data_type_t type = sample->type;
    if (sample->stock_differs & aspect) return false;
    if (type >= PMIX_DEVICE || (type == PMIX_REGEX && strcmp(as_loaded(sample), "blob:") == 0)) return on_6_1();
    return !on_6_1() || (aspect != PRINT && (type < PMIX_PROC_STATS || type > PMIX_NODE_STATS));
}

static void describe(const struct sample *sample, enum aspect aspect)
{
    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
    pmix_value_t value = PMIX_VALUE_STATIC_INIT, copy = PMIX_VALUE_STATIC_INIT;
    void *unpacked = calloc(1, sample->size);
    char *printed = NULL;
    size_t size = 0;
    int32_t one = 1;
    if (aspect == PACK) {
        say(sample->name, "PACK", packed_hex(sample->element, 1, sample->type));
    } else if (aspect == UNPACK) {
        OK(PMIx_Data_pack(NULL, &buffer, (void *) sample->element, 1, sample->type));
        OK(PMIx_Data_unpack(NULL, &buffer, unpacked, &one, sample->type));
        say(sample->name, "UNPACK", packed_hex(unpacked, 1, sample->type));
    } else if (aspect == PRINT) {
        PMIx_Data_print(&printed, "> ", (void *) as_loaded(sample), sample->type);
        say(sample->name, "PRINT", printed);
    } else if (fits_a_value(sample->type)) {
        OK(PMIx_Value_load(&value, as_loaded(sample), sample->type));
        OK(PMIx_Value_xfer(&copy, &value));
        if (aspect == IN_VALUE) say(sample->name, "IN_VALUE", packed_hex(&copy, 1, PMIX_VALUE));
        if (aspect == COMPARE) say(sample->name, "COMPARE", formatted("%d", PMIx_Value_compare(&value, &copy)));
        if (aspect == SIZE) {
            OK(PMIx_Value_get_size(&copy, &size));
            say(sample->name, "SIZE", formatted("%zu", size));
        }
    }
}

static void describe_strings(void)
{
    static const char *const lists[] = {"", ",", "a", "a,b", ",a,,b,", "a,,"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        char **split = PMIx_Argv_split(lists[i], ','), **whole = PMIx_Argv_split_with_empty(lists[i], ',');
        say(lists[i], "split", formatted("%d %d %s", !split, PMIx_Argv_count(split), PMIx_Argv_join(split, '+')));
        say(lists[i], "with empty", formatted("%d %d %s", !whole, PMIx_Argv_count(whole), PMIx_Argv_join(whole, '+')));
    }
    static char *const truths[] = {NULL, "", " ", "0", "00x", "10", " YES", "truest", "No", "false", "-1", "on"};
    for (size_t i = 0; i < COUNT(truths); i++)
        NUMBER(PMIx_Value_true(&(pmix_value_t){PMIX_STRING, .data.string = truths[i]}));

    char **env = NULL;
    NUMBER(PMIx_Setenv("AB", "1", false, &env));
    NUMBER(PMIx_Setenv("A", NULL, false, &env));
    NUMBER(PMIx_Setenv("AB", "2", false, &env));
    NUMBER(PMIx_Setenv("A", "3", true, &env));
    TEXT(PMIx_Argv_join(env, ' '));

    NUMBER(PMIx_Check_nspace("", "job"));
    NUMBER(PMIx_Check_nspace("job", "job2"));
    TEXT(PMIx_Proc_string(&(pmix_proc_t){"job", 7}));
    TEXT(PMIx_Proc_string(&(pmix_proc_t){"job", PMIX_RANK_WILDCARD}));
    TEXT(PMIx_Proc_string(NULL));
    TEXT(PMIx_Value_string(&(pmix_value_t){.type = PMIX_STRING}));
    pmix_info_t info = number(PMIX_JOB_SIZE, 4);
    TEXT(PMIx_Value_string(&info.value));
    if (on_6_1()) {
        TEXT(PMIx_Resource_unit_string(&(pmix_resource_unit_t){PMIX_DEVTYPE_GPU, 2}));
        NUMBER(PMIx_Value_true(&(pmix_value_t){PMIX_STRING, .data.string = "t"}));
        NUMBER(PMIx_Value_true(&(pmix_value_t){PMIX_STRING, .data.string = "F"}));
    } else {
        TEXT(PMIx_Info_string(&info));
        TEXT(PMIx_App_string(&(pmix_app_t){"ls", (char *[]){"ls", "-l", NULL}, NULL, NULL, 2, &info, 1}));
    }
}

static void describe_buffers(void)
{
    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
    pmix_byte_object_t rest;
    uint32_t numbers[] = {1, 2, 3}, got[8];
    int32_t count = 1;
    NUMBER(PMIx_Data_unpack(NULL, &buffer, got, &count, PMIX_UINT32));
    NUMBER(count);
    NUMBER(PMIx_Data_pack(NULL, &buffer, NULL, 0, PMIX_UINT32));
    NUMBER(PMIx_Data_pack(NULL, &buffer, numbers, 3, PMIX_UINT32));
    NUMBER(PMIx_Data_pack(NULL, &buffer, numbers, 3, PMIX_UINT32));
    NUMBER(PMIx_Data_unpack(NULL, &buffer, got, &count, PMIX_UINT32));
    for (int room = 8; room > 0; room -= 3) {
        count = room;
        NUMBER(PMIx_Data_unpack(NULL, &buffer, got, &count, PMIX_UINT32));
        NUMBER(count);
        NUMBER(buffer.unpack_ptr - buffer.base_ptr);
    }
    NUMBER(PMIx_Data_unload(&buffer, &rest));
    NUMBER(rest.size);
    NUMBER(buffer.bytes_used);
    TEXT(packed_hex((double[]){1e-9, 2.0000005, 1e22, 1.0 / 0.0, -0.0}, 5, PMIX_DOUBLE));
    TEXT(packed_hex((pid_t[]){-1, 2}, 2, PMIX_PID));
    TEXT(packed_hex((void *[]){&count, &count}, 2, PMIX_POINTER));
}

static void describe_conversions(void)
{
    static const pmix_data_type_t types[] = {PMIX_SIZE, PMIX_INT, PMIX_INT8, PMIX_INT16, PMIX_INT64,
                                             PMIX_UINT8, PMIX_UINT32, PMIX_UINT64, PMIX_DOUBLE};
    static const pmix_value_t values[] = {
        {PMIX_INT, .data.integer = -5}, {PMIX_INT, .data.integer = 300}, {PMIX_SIZE, .data.size = 1ULL << 40},
        {PMIX_UINT8, .data.uint8 = 200}, {PMIX_DOUBLE, .data.dval = 100.75}, {PMIX_STRING, .data.string = "1"}};
    for (size_t from = 0; from < COUNT(values); from++)
        for (size_t to = 0; to < COUNT(types); to++) {
            uint64_t bits = 0;
            pmix_status_t status = PMIx_Value_get_number(&values[from], &bits, types[to]);
            say(formatted("number %zu as %d", from, types[to]), "gives", formatted("%d %lx", status, bits));
        }
}

static void write_transcript(const char *path)
{
    CHECK((transcript = fopen(path, "w")), "cannot write %s", path);
    for (const struct sample *sample = samples; sample < samples + sample_count; sample++)
        for (unsigned aspect = 1; aspect < EVERYTHING; aspect <<= 1)
            if (is_oracle_for(sample, aspect)) describe(sample, aspect);
    describe_strings();
    describe_buffers();
    if (on_6_1()) describe_conversions();
    fclose(transcript);
}

/* Stock cannot pack before init. */
BARE_ROLE(stock_transcript)
{
    OK(PMIx_server_init(NULL, NULL, 0));
    write_transcript("stock");
    OK(PMIx_server_finalize());
}

BARE_CASE(data, agrees_with_stock, .needs = NEEDS_PEERS, .parameter = STOCK_5_0)
{
    write_transcript("ours");
    join(start_role_with("stock_transcript", (struct launch){.library = this_case->parameter}));
    CHECK(system("diff -a stock ours") == 0, "the results differ; CTEST_VERBOSE=1 shows how");
}
VARIANT(data, agrees_with_stock, 6_1, .start = START_NOTHING, .needs = NEEDS_PEERS, .parameter = STOCK_6_1)
