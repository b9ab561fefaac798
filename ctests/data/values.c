/* Values, infos and their lists, before init. */
#include "samples.h"

static void check_packs_as(const char *want, const void *element, pmix_data_type_t type, const char *name)
{
    char *got = packed_hex(element, 1, type);
    CHECK(strcmp(got, want) == 0, "%s: packs as %s, want %s", name, got, want);
    free(got);
}

/* Frees a block that holds one element, as callers of PMIx_Data_copy and PMIx_Data_unpack have to. */
static void free_element(void *block, pmix_data_type_t type)
{
    PMIx_Data_array_destruct(&(pmix_data_array_t){type == PMIX_REGEX ? PMIX_STRING : type, 1, block});
}

DATA_CASE(every_type_survives_packing_and_copying)
{
    for (const struct sample *sample = samples; sample < samples + sample_count; sample++) {
        char *want = packed_hex(sample->element, 1, sample->type), *printed;
        pmix_data_buffer_t *buffer = PMIx_Data_buffer_create();
        void *element = malloc(sample->size), *loaded = (void *) as_loaded(sample), *copy;
        int32_t count = 1;
        OK(PMIx_Data_pack(NULL, buffer, (void *) sample->element, 1, sample->type));
        /* Every shortened form is refused, and leaks nothing. */
        for (size_t length = 0; length < buffer->bytes_used; length++, count = 1) {
            pmix_data_buffer_t cut = {buffer->base_ptr, buffer->base_ptr + length, buffer->base_ptr, length, length};
            CHECK(PMIx_Data_unpack(NULL, &cut, element, &count, sample->type) < 0, "%s cut to %zu", sample->name, length);
            TRUE(count == 0 && cut.unpack_ptr == cut.base_ptr);
        }
        OK(PMIx_Data_unpack(NULL, buffer, element, &count, sample->type));
        TRUE(count == 1 && buffer->unpack_ptr == buffer->pack_ptr);
        PMIx_Data_buffer_release(buffer);
        check_packs_as(want, element, sample->type, sample->name);
        free_element(element, sample->type);

        if (loaded) {
            OK(PMIx_Data_copy(&copy, loaded, sample->type));
            bool as_itself = loaded != sample->element;
            check_packs_as(want, as_itself ? &copy : copy, sample->type, sample->name);
            if (as_itself) free(copy);
            else free_element(copy, sample->type);
            OK(PMIx_Data_print(&printed, "> ", loaded, sample->type));
            TRUE(strncmp(printed, "> ", 2) == 0 && strlen(printed) > 8);
            free(printed);
        }
        free(want);
    }
}

DATA_CASE(every_type_survives_a_value)
{
    for (const struct sample *sample = samples; sample < samples + sample_count; sample++) {
        pmix_value_t value, copy;
        size_t size;
        if (!fits_a_value(sample->type)) {
            CHECK_STATUS(PMIx_Value_load(&value, sample->element, sample->type), PMIX_ERR_UNKNOWN_DATA_TYPE, sample->name);
            TRUE(value.type == PMIX_UNDEF);
            continue;
        }
        OK(PMIx_Value_load(&value, as_loaded(sample), sample->type));
        OK(PMIx_Value_xfer(&copy, &value));
        CHECK(PMIx_Value_compare(&value, &copy) == PMIX_EQUAL, "%s differs from its copy", sample->name);
        PMIx_Value_destruct(&value);
        TRUE(value.type == PMIX_UNDEF && PMIx_Value_compare(&value, &copy) == PMIX_VALUE_TYPE_DIFFERENT);
        /* A value packs as a count, its type, and then just like the bare element. */
        char *bare = packed_hex(sample->element, 1, sample->type), *want = formatted("02%02x%s", sample->type, bare + 2);
        check_packs_as(want, &copy, PMIX_VALUE, sample->name);
        OK(PMIx_Value_get_size(&copy, &size));
        TRUE(size > sizeof copy);
        PMIx_Value_destruct(&copy);
        free(bare);
        free(want);
    }
}

DATA_CASE(null_loads_an_empty_value)
{
    pmix_value_t value, copy;
    OK(PMIx_Value_load(&value, NULL, PMIX_BOOL));
    TRUE(value.data.flag && PMIx_Value_true(&value) == PMIX_BOOL_TRUE);
    for (const struct sample *sample = samples; sample < samples + sample_count; sample++) {
        if (!fits_a_value(sample->type) || sample->type == PMIX_BOOL) continue;
        OK(PMIx_Value_load(&value, NULL, sample->type));
        OK(PMIx_Value_xfer(&copy, &value));
        TRUE(copy.type == sample->type && copy.data.ptr == NULL);
        free(PMIx_Value_string(&copy));
        PMIx_Value_destruct(&copy);
    }
    CHECK_STATUS(PMIx_Value_load(&value, "x", 499), PMIX_ERR_UNKNOWN_DATA_TYPE, "an unknown type");
    CHECK_STATUS(PMIx_Value_load(NULL, "x", PMIX_STRING), PMIX_ERR_BAD_PARAM, "no value");
}

DATA_CASE(an_array_that_holds_itself_is_refused)
{
    pmix_data_array_t loop = {PMIX_DATA_ARRAY, 1, &loop};
    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
    pmix_value_t value;
    CHECK_STATUS(PMIx_Value_load(&value, &loop, PMIX_DATA_ARRAY), PMIX_ERR_BAD_PARAM, "load");
    CHECK_STATUS(PMIx_Data_pack(NULL, &buffer, &loop, 1, PMIX_DATA_ARRAY), PMIX_ERR_BAD_PARAM, "pack");
    TRUE(value.type == PMIX_UNDEF && buffer.bytes_used == 0);
}

DATA_CASE(unload_copies)
{
    uint16_t storage = 0;
    void *data = &storage;
    size_t size;
    CHECK_STATUS(PMIx_Value_unload(&(pmix_value_t){PMIX_SIZE, .data.size = 0}, &(void *){NULL}, &size), PMIX_ERR_BAD_PARAM,
                 "unloading a size with no storage, as Open MPI 5 does");
    OK(PMIx_Value_unload(&(pmix_value_t){PMIX_UINT16, .data.uint16 = 700}, &data, &size));
    TRUE(data == &storage && storage == 700 && size == 2);
    data = NULL;
    OK(PMIx_Value_unload(&(pmix_value_t){PMIX_PROC, .data.proc = &(pmix_proc_t){"job", 4}}, &data, &size));
    TRUE(same_proc(*(pmix_proc_t *) data, proc("job", 4)) && size == sizeof(pmix_proc_t));
    free(data);
    OK(PMIx_Value_unload(&(pmix_value_t){PMIX_STRING, .data.string = "abc"}, &data, &size));
    TRUE(strcmp(data, "abc") == 0 && size == 3);
    free(data);
    OK(PMIx_Value_unload(&(pmix_value_t){PMIX_BYTE_OBJECT, .data.bo = {"a\0b", 3}}, &data, &size));
    TRUE(size == 3 && memcmp(data, "a\0b", 3) == 0);
    free(data);
    OK(PMIx_Value_unload(&(pmix_value_t){PMIX_ENVAR, .data.envar = {"A", "1", ':'}}, &data, &size));
    SAME(((pmix_envar_t *) data)->value, "1");
    PMIx_Envar_free(data, 1);
    OK(PMIx_Value_unload(&(pmix_value_t){PMIX_POINTER, .data.ptr = &storage}, &data, &size));
    TRUE(data == &storage);
}

#define ORDER(kind, field, a, b) \
    PMIx_Value_compare(&(pmix_value_t){PMIX_##kind, .data.field = a}, &(pmix_value_t){PMIX_##kind, .data.field = b})

DATA_CASE(values_order_by_their_contents)
{
    TRUE(ORDER(UINT32, uint32, 256, 1) == PMIX_VALUE1_GREATER);
    TRUE(ORDER(UINT, uint, UINT_MAX, 1) == PMIX_VALUE1_GREATER);
    TRUE(ORDER(INT8, int8, -1, 1) == PMIX_VALUE2_GREATER);
    TRUE(ORDER(DOUBLE, dval, -2.0, -1.0) == PMIX_VALUE2_GREATER);
    TRUE(ORDER(FLOAT, fval, 0.0f, -0.0f) == PMIX_EQUAL);
    TRUE(ORDER(STRING, string, "b", "ab") == PMIX_VALUE1_GREATER);
    TRUE(ORDER(STRING, string, NULL, "") == PMIX_VALUE2_GREATER);
    pmix_data_array_t low = {PMIX_INFO, 1, (pmix_info_t[]){number("k", 1)}}, none = {PMIX_PROC, 0, NULL};
    pmix_data_array_t high = {PMIX_INFO, 1, (pmix_info_t[]){number("k", 2)}};
    TRUE(ORDER(DATA_ARRAY, darray, &low, &high) == PMIX_VALUE2_GREATER);
    TRUE(ORDER(DATA_ARRAY, darray, &low, &none) == PMIX_VALUE_TYPE_DIFFERENT);
}

DATA_CASE(numbers_convert_when_they_fit)
{
    pmix_value_t negative = {PMIX_INT, .data.integer = -200}, huge = {PMIX_DOUBLE, .data.dval = 1e300};
    int16_t small;
    uint64_t wide;
    float real;
    OK(PMIx_Value_get_number(&negative, &small, PMIX_INT16));
    OK(PMIx_Value_get_number(&negative, &real, PMIX_FLOAT));
    TRUE(small == -200 && real == -200);
    TRUE(PMIx_Value_get_number(&negative, &wide, PMIX_UINT64) == PMIX_ERR_CHANGE_SIGN);
    TRUE(PMIx_Value_get_number(&negative, &wide, PMIX_INT8) == PMIX_ERR_LOST_PRECISION);
    TRUE(PMIx_Value_get_number(&huge, &wide, PMIX_UINT64) == PMIX_ERR_LOST_PRECISION);
    TRUE(PMIx_Value_get_number(&huge, &real, PMIX_FLOAT) == PMIX_ERR_LOST_PRECISION);
    TRUE(PMIx_Value_get_number(&huge, &wide, PMIX_STRING) == PMIX_ERR_BAD_PARAM);
}

#define CHECK_FLAG(set, test, bit) do {                        \
        pmix_info_t marked = PMIX_INFO_STATIC_INIT;            \
        TRUE(!test(&marked));                                  \
        set(&marked);                                          \
        TRUE(test(&marked) && marked.flags == bit);            \
    } while (0)

DATA_CASE(infos_carry_a_key_and_flags)
{
    CHECK_FLAG(PMIx_Info_required, PMIx_Info_is_required, PMIX_INFO_REQD);
    CHECK_FLAG(PMIx_Info_processed, PMIx_Info_was_processed, PMIX_INFO_REQD_PROCESSED);
    CHECK_FLAG(PMIx_Info_set_end, PMIx_Info_is_end, PMIX_INFO_ARRAY_END);
    CHECK_FLAG(PMIx_Info_qualifier, PMIx_Info_is_qualifier, PMIX_INFO_QUALIFIER);
    CHECK_FLAG(PMIx_Info_persistent, PMIx_Info_is_persistent, PMIX_INFO_PERSISTENT);

    pmix_info_t info, copy;
    size_t size;
    char long_key[600] = {0};
    OK(PMIx_Info_load(&info, memset(long_key, 'k', sizeof long_key - 1), "no", PMIX_STRING));
    TRUE(strlen(info.key) == PMIX_MAX_KEYLEN && PMIx_Info_true(&info) == PMIX_BOOL_FALSE);
    OK(PMIx_Info_get_size(&info, &size));
    TRUE(size == sizeof info + sizeof info.key + sizeof info.value + 3);
    PMIx_Info_required(&info);
    OK(PMIx_Info_xfer(&copy, &info));
    TRUE(!PMIx_Info_is_optional(&copy) && copy.value.data.string != info.value.data.string);
    PMIx_Info_optional(&copy);
    TRUE(PMIx_Info_is_optional(&copy));
    PMIx_Info_destruct(&info);
    PMIx_Info_destruct(&copy);
    CHECK_STATUS(PMIx_Info_load(&info, NULL, "x", PMIX_STRING), PMIX_ERR_BAD_PARAM, "no key");
}

DATA_CASE(lists_keep_their_order)
{
    void *list = PMIx_Info_list_start(), *next = NULL;
    pmix_data_array_t array;
    pmix_info_t mine = {"shared", 0, {PMIX_STRING, .data.string = "not from malloc"}};
    pmix_info_t d = {"d", 0, {PMIX_STRING, .data.string = "4"}};
    CHECK_STATUS(PMIx_Info_list_convert(list, &array), PMIX_ERR_EMPTY, "an empty list");
    TRUE(array.size == 0 && PMIx_Info_list_get_info(list, NULL, &next) == NULL);
    OK(PMIx_Info_list_add(list, "b", "old", PMIX_STRING));
    OK(PMIx_Info_list_prepend(list, "a", "1", PMIX_STRING));
    OK(PMIx_Info_list_add_unique(list, "a", "ignored", PMIX_STRING, false));
    OK(PMIx_Info_list_add_unique(list, "b", "2", PMIX_STRING, true));
    OK(PMIx_Info_list_add_value(list, "c", &mine.value));
    OK(PMIx_Info_list_add_value_unique(list, "c", &(pmix_value_t){PMIX_STRING, .data.string = "3"}, true));
    OK(PMIx_Info_list_xfer(list, &d));
    OK(PMIx_Info_list_xfer_unique(list, &d, true));
    OK(PMIx_Info_list_insert(list, &mine));
    CHECK_STATUS(PMIx_Info_list_add(list, "bad", "x", 499), PMIX_ERR_UNKNOWN_DATA_TYPE, "an unknown type");
    TRUE(PMIx_Info_list_get_size(list) == 5);

    char seen[64] = "";
    do {
        pmix_info_t *entry = PMIx_Info_list_get_info(list, next, &next);
        strcat(strcat(seen, entry->key), entry->value.data.string);
    } while (next);
    SAME(seen, "a1b2c3d4sharednot from malloc");
    OK(PMIx_Info_list_convert(list, &array));
    PMIx_Info_list_release(list);
    pmix_info_t *infos = array.array;
    TRUE(array.size == 5 && is_text(&infos[1].value, "2") && infos[4].value.data.string == mine.value.data.string);
    PMIx_Data_array_destruct(&array);
}

#define CHECK_TEXT(call, want) do { char *got = call; CHECK(strcmp(got, want) == 0, #call " gave %s", got); free(got); } while (0)

DATA_CASE(descriptions)
{
    pmix_info_t info = {PMIX_JOB_SIZE, 0, {PMIX_UINT32, .data.uint32 = 4}};
    CHECK_TEXT(PMIx_Value_string(&info.value), " PMIX_VALUE:  Data type: PMIX_UINT32\tValue: 4");
    CHECK_TEXT(PMIx_Info_string(&info), " KEY: PMIX_JOB_SIZE\n \t Data type: PMIX_INFO_DIRECTIVES\tValue: OPTIONAL\n"
                                        " \t PMIX_VALUE:  Data type: PMIX_UINT32\tValue: 4");
    CHECK_TEXT(PMIx_App_string(&(pmix_app_t){.cmd = "ls", .maxprocs = 2}),
               "CMD: ls\n    ARGV:\n        NONE\n    ENV:\n        NONE\n    CWD: NULL\n    MAXPROCS: 2\n    INFO: NONE");
    CHECK_TEXT(PMIx_Proc_string(&(pmix_proc_t){"job", 7}), "[job,7]");
    CHECK_TEXT(PMIx_Resource_unit_string(&(pmix_resource_unit_t){PMIX_DEVTYPE_GPU, 2}), "TYPE: GPU  COUNT: 2");
}
