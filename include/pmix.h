// Generated: do not edit or merge by hand. Run `make headers` instead.
//
// The calls of a client, most of which servers and tools may make too, and the data helpers.

#ifndef PMIx_H
#define PMIx_H

#include "pmix_common.h"

#ifdef __cplusplus
extern "C" {
#endif

// The library's name and version, as static text.
const char *PMIx_Get_version(void);

// The C name of a status or an event, as static text.
const char *PMIx_Error_string(pmix_status_t status);

// The status with this C name, in any case, or `INT32_MIN` if there is none.
pmix_status_t PMIx_Error_code(const char *name);

// The key of the attribute with this C name, as static text. Returns `name` itself if there is none.
const char *PMIx_Get_attribute_string(const char *name);

// The C name of the attribute with this key, as static text. Returns `key` itself if there is none.
const char *PMIx_Get_attribute_name(const char *key);

// The flags of an info, in words. The caller frees the text.
char *PMIx_Info_directives_string(pmix_info_directives_t flags);

// The C name of a data type, as static text.
const char *PMIx_Data_type_string(pmix_data_type_t data_type);

// A process's state in words, as static text.
const char *PMIx_Proc_state_string(pmix_proc_state_t state);

// A job's state in words, as static text.
const char *PMIx_Job_state_string(pmix_job_state_t state);

// A scope in words, as static text.
const char *PMIx_Scope_string(pmix_scope_t scope);

// A persistence in words, as static text.
const char *PMIx_Persistence_string(pmix_persistence_t persistence);

// A range in words, as static text.
const char *PMIx_Data_range_string(pmix_data_range_t range);

// An allocation directive in words, as static text.
const char *PMIx_Alloc_directive_string(pmix_alloc_directive_t directive);

// A resource block directive in words, as static text.
const char *PMIx_Resource_block_directive_string(pmix_resource_block_directive_t directive);

// The names of the streams that are set, as static text.
const char *PMIx_IOF_channel_string(pmix_iof_channel_t channels);

// A link's state in words, as static text.
const char *PMIx_Link_state_string(pmix_link_state_t state);

// The name of one kind of device, as static text.
const char *PMIx_Device_type_string(pmix_device_type_t device);

// The outcome of a comparison in words, as static text.
const char *PMIx_Value_comparison_string(pmix_value_cmp_t outcome);

// A group operation in words, as static text.
const char *PMIx_Group_operation_string(pmix_group_operation_t operation);

#ifdef __cplusplus
}
#endif

#endif
