/* The text for codes, enumerations and attributes. */
#include "harness.h"

#define SAYS(call, want) CHECK(!strcmp(call, want), #call " gave \"%s\"", call)

BARE_CASE(names, of_statuses)
{
    SAYS(PMIx_Error_string(PMIX_SUCCESS), "PMIX_SUCCESS");
    SAYS(PMIx_Error_string(PMIX_ERR_SILENT), "PMIX_ERR_SILENT");
    SAYS(PMIx_Error_string(PMIX_ERR_JOB_TERMINATED), "PMIX_EVENT_JOB_END");
    SAYS(PMIx_Error_string(PMIX_ERR_LOST_PRECISION), "PMIX_ERR_PROC_KILLED_BY_CMD");
    SAYS(PMIx_Error_string(PMIX_EXTERNAL_ERR_BASE), "ERROR STRING NOT FOUND");
    SAYS(PMIx_Error_string(INT_MIN), "ERROR STRING NOT FOUND");

    CHECK_STATUS(PMIx_Error_code("PMIX_ERR_TIMEOUT"), PMIX_ERR_TIMEOUT, "a name");
    CHECK_STATUS(PMIx_Error_code("pmix_err_timeout"), PMIX_ERR_TIMEOUT, "a name in lower case");
    CHECK_STATUS(PMIx_Error_code("PMIX_ERR_JOB_TERMINATED"), PMIX_EVENT_JOB_END, "a deprecated name");
    CHECK_STATUS(PMIx_Error_code("PMIX_ERR_TIME"), INT32_MIN, "part of a name");
    CHECK_STATUS(PMIx_Error_code(NULL), INT32_MIN, "NULL");
}

BARE_CASE(names, of_enumerations, .leak_free = true)
{
    SAYS(PMIx_Data_type_string(PMIX_UINT32), "PMIX_UINT32");
    SAYS(PMIx_Data_type_string(PMIX_NODE_STATS), "PMIX_NODE_STATS");
    SAYS(PMIx_Data_type_string(PMIX_NODE_PID), "PMIX_NODE_PID");
    SAYS(PMIx_Data_type_string(PMIX_DATA_TYPE_MAX), "UNKNOWN");
    SAYS(PMIx_Proc_state_string(PMIX_PROC_STATE_RUNNING), "PROC EXECUTING");
    SAYS(PMIx_Proc_state_string(255), "UNKNOWN STATE");
    SAYS(PMIx_Job_state_string(PMIX_JOB_STATE_SUSPENDED), "SUSPENDED");
    SAYS(PMIx_Scope_string(PMIX_GLOBAL), "SHARE ACROSS ALL NODES");
    SAYS(PMIx_Persistence_string(PMIX_PERSIST_FIRST_READ), "DELETE ON FIRST ACCESS");
    SAYS(PMIx_Data_range_string(PMIX_RANGE_INVALID), "INVALID");
    SAYS(PMIx_Alloc_directive_string(PMIX_ALLOC_REQ_CANCEL), "CANCEL");
    SAYS(PMIx_Resource_block_directive_string(PMIX_RESOURCE_BLOCK_DEFINE), "DEFINE");
    SAYS(PMIx_IOF_channel_string(PMIX_FWD_NO_CHANNELS), "NONE");
    SAYS(PMIx_IOF_channel_string(PMIX_FWD_ALL_CHANNELS), "STDIN STDOUT STDERR STDDIAG ");
    SAYS(PMIx_Link_state_string(PMIX_LINK_UP), "ACTIVE");
    SAYS(PMIx_Device_type_string(PMIX_DEVTYPE_MEMORY), "MEMORY");
    SAYS(PMIx_Value_comparison_string(PMIX_VALUE2_GREATER), "VALUE2 GREATER");
    SAYS(PMIx_Value_comparison_string((pmix_value_cmp_t) -1), "UNKNOWN VALUE");
    SAYS(PMIx_Group_operation_string(PMIX_GROUP_DESTRUCT), "DESTRUCT");

    char *flags = PMIx_Info_directives_string(PMIX_INFO_REQD | PMIX_INFO_ARRAY_END);
    SAYS(flags, "REQUIRED:END");
    free(flags);
}

BARE_CASE(names, of_attributes)
{
    SAYS(PMIx_Get_attribute_string("PMIX_JOB_SIZE"), PMIX_JOB_SIZE);
    SAYS(PMIx_Get_attribute_string("pmix_job_size"), PMIX_JOB_SIZE);
    SAYS(PMIx_Get_attribute_name(PMIX_JOB_SIZE), "PMIX_JOB_SIZE");

    const char *own = "my.key";
    CHECK(PMIx_Get_attribute_string(own) == own, "an unknown name must come back as it is");
    CHECK(PMIx_Get_attribute_name(own) == own, "an unknown key must come back as it is");
    CHECK(!PMIx_Get_attribute_string(NULL) && !PMIx_Get_attribute_name(NULL), "NULL must give NULL");
}

BARE_CASE(names, version_parses_as_prrte_reads_it)
{
    char word[64];
    long major, minor, release;
    CHECK(sscanf(PMIx_Get_version(), "%63s %ld.%ld.%ld", word, &major, &minor, &release) == 4, "no version");
    CHECK(major == PMIX_VERSION_MAJOR && minor == PMIX_VERSION_MINOR && release == PMIX_VERSION_RELEASE,
          "\"%s\" disagrees with pmix_version.h", PMIx_Get_version());
    CHECK(strstr(PMIx_Get_version(), "ferropmix"), "the version must say what this library is");
}

BARE_CASE(names, of_frameworks_are_an_array_that_ends_in_null)
{
    extern char *pmix_framework_names[];
    SAYS(pmix_framework_names[0], "bfrops");
    SAYS(pmix_framework_names[15], "mca");
    CHECK(!pmix_framework_names[16], "no NULL at the end");
}

#define LIST(function, first, last)                                                     \
    for (int number = first; number <= last; number++)                                  \
        fprintf(out, #function " %d: %s\n", number, function(number))

/* Leaves out what docs/differences.md lists: stock's private and retired numbers, and names that it lacks. */
BARE_ROLE(lists_names)
{
    /* Stock knows its types and attributes only after an init. */
    start_host();
    FILE *out = fopen(getenv("LISTING"), "w");
    CHECK(out, "cannot write the listing");
    LIST(PMIx_Error_string, -1000, 10);
    LIST(PMIx_Data_type_string, 0, 28);
    LIST(PMIx_Data_type_string, 30, 43);
    LIST(PMIx_Data_type_string, 45, 60);
    LIST(PMIx_Data_type_string, 65, 600);
    LIST(PMIx_Proc_state_string, 0, 255);
    LIST(PMIx_Job_state_string, 0, 255);
    LIST(PMIx_Scope_string, 0, 255);
    LIST(PMIx_Persistence_string, 0, 255);
    LIST(PMIx_Data_range_string, 0, 255);
    LIST(PMIx_Alloc_directive_string, 0, 4);
    LIST(PMIx_Alloc_directive_string, 6, 255);
    LIST(PMIx_Resource_block_directive_string, 0, 255);
    LIST(PMIx_IOF_channel_string, 0, 255);
    LIST(PMIx_Link_state_string, 0, 255);
    LIST(PMIx_Device_type_string, 0, 63);
    LIST(PMIx_Value_comparison_string, 0, 10);
    LIST(PMIx_Group_operation_string, 0, 10);
    LIST(PMIx_Info_directives_string, 0, 63);
    fclose(out);
    stop_host();
}

BARE_CASE(names, equal_those_of_stock, .needs = NEEDS_PEERS)
{
    join(start_role_with("lists_names", (struct launch){.env = ENV("LISTING=ours")}));
    join(start_role_with("lists_names", (struct launch){.library = STOCK_6_1, .env = ENV("LISTING=stock")}));
    CHECK(system("diff stock ours") == 0, "the names differ");
}
