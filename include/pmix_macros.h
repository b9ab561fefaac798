// The macros and static initialisers of PMIx 4.2 to 6.1. This file is written by hand, not generated.
//
// Since PMIx 5 nearly all of them are other names for functions, which pmix.h describes. The general forms:
//   _STATIC_INIT  an initialiser for an empty object, valid in C and C++
//   _CONSTRUCT    empties an object that the caller allocated;  _DESTRUCT frees what it holds
//   _CREATE       assigns a new array of empty objects;         _FREE frees one and sets the pointer to NULL
//   _RELEASE      is _FREE for a single object
// A name that ends in an underscore is private to this file.

#ifndef PMIX_MACROS_H
#define PMIX_MACROS_H

#include "pmix_common.h"

#define PMIX_EXPORT __attribute__((visibility("default")))

#define PMIX_THEN_CLEAR_(call, pointer) ((void) (call), (void) ((pointer) = NULL))

// Ranks and events

#define PMIX_RANK_IS_VALID(rank) (PMIX_RANK_VALID > (rank))
#define PMIX_SYSTEM_EVENT(code) ((code) >= PMIX_EVENT_SYS_OTHER && (code) <= PMIX_EVENT_SYS_BASE)

// Keys and namespaces. PMIX_CHECK_KEY takes a pointer to any struct that has a member named `key`.

#define PMIX_LOAD_KEY(key, text) PMIx_Load_key(key, text)
#define PMIX_CHECK_KEY(holder, text) PMIx_Check_key((holder)->key, text)
#define PMIX_CHECK_RESERVED_KEY(key) PMIx_Check_reserved_key(key)
#define PMIX_LOAD_NSPACE(nspace, text) PMIx_Load_nspace(nspace, text)
#define PMIX_CHECK_NSPACE(left, right) PMIx_Check_nspace(left, right)
#define PMIX_NSPACE_INVALID(nspace) PMIx_Nspace_invalid(nspace)
#define PMIX_MULTICLUSTER_NSPACE_CONSTRUCT(joined, cluster, nspace) \
    PMIx_Multicluster_nspace_construct(joined, (char *) (cluster), (char *) (nspace))
#define PMIX_MULTICLUSTER_NSPACE_PARSE(joined, cluster, nspace) \
    PMIx_Multicluster_nspace_parse((char *) (joined), cluster, nspace)

// Processes

#define PMIX_PROC_STATIC_INIT {{0}, PMIX_RANK_UNDEF}
#define PMIX_PROC_CONSTRUCT(proc) PMIx_Proc_construct(proc)
#define PMIX_PROC_DESTRUCT(proc) PMIx_Proc_destruct(proc)
#define PMIX_PROC_CREATE(array, count) ((array) = PMIx_Proc_create(count))
#define PMIX_PROC_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Proc_free(array, count), array)
#define PMIX_PROC_RELEASE(proc) PMIX_PROC_FREE(proc, 1)
#define PMIX_PROC_LOAD(proc, nspace, rank) PMIx_Proc_load(proc, nspace, rank)
#define PMIX_LOAD_PROCID(proc, nspace, rank) PMIx_Load_procid(proc, nspace, rank)
#define PMIX_XFER_PROCID(to, from) PMIx_Xfer_procid(to, from)
#define PMIX_PROCID_XFER(to, from) PMIx_Xfer_procid(to, from)
#define PMIX_CHECK_PROCID(left, right) PMIx_Check_procid(left, right)
#define PMIX_CHECK_RANK(left, right) PMIx_Check_rank(left, right)
#define PMIX_PROCID_INVALID(proc) PMIx_Procid_invalid(proc)

#define PMIX_PROC_INFO_STATIC_INIT {PMIX_PROC_STATIC_INIT, NULL, NULL, 0, 0, PMIX_PROC_STATE_UNDEF}
#define PMIX_PROC_INFO_CONSTRUCT(row) PMIx_Proc_info_construct(row)
#define PMIX_PROC_INFO_DESTRUCT(row) PMIx_Proc_info_destruct(row)
#define PMIX_PROC_INFO_CREATE(array, count) ((array) = PMIx_Proc_info_create(count))
#define PMIX_PROC_INFO_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Proc_info_free(array, count), array)
#define PMIX_PROC_INFO_RELEASE(row) PMIX_PROC_INFO_FREE(row, 1)

#define PMIX_NODE_PID_STATIC_INIT {NULL, UINT32_MAX, -1}

// NULL-terminated arrays of strings. APPEND and PREPEND take the array; APPEND_UNIQUE and SETENV take its address.

#define PMIX_ARGV_COUNT(count, argv) ((count) = PMIx_Argv_count(argv))
#define PMIX_ARGV_APPEND(status, argv, text) ((status) = PMIx_Argv_append_nosize((char ***) &(argv), text))
#define PMIX_ARGV_PREPEND(status, argv, text) ((status) = PMIx_Argv_prepend_nosize((char ***) &(argv), text))
#define PMIX_ARGV_APPEND_UNIQUE(status, argv, text) ((status) = PMIx_Argv_append_unique_nosize(argv, text))
#define PMIX_ARGV_SPLIT(argv, text, delimiter) ((argv) = PMIx_Argv_split(text, delimiter))
#define PMIX_ARGV_JOIN(text, argv, delimiter) ((text) = PMIx_Argv_join(argv, delimiter))
#define PMIX_ARGV_COPY(copy, argv) ((copy) = PMIx_Argv_copy(argv))
#define PMIX_ARGV_FREE(argv) PMIX_THEN_CLEAR_(PMIx_Argv_free(argv), argv)
#define PMIX_SETENV(status, name, value, env) ((status) = PMIx_Setenv(name, value, true, env))

#define PMIX_ENVAR_STATIC_INIT {NULL, NULL, '\0'}
#define PMIX_ENVAR_CONSTRUCT(envar) PMIx_Envar_construct(envar)
#define PMIX_ENVAR_DESTRUCT(envar) PMIx_Envar_destruct(envar)
#define PMIX_ENVAR_CREATE(array, count) ((array) = PMIx_Envar_create(count))
#define PMIX_ENVAR_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Envar_free(array, count), array)
#define PMIX_ENVAR_LOAD(envar, name, value, separator) \
    PMIx_Envar_load(envar, (char *) (name), (char *) (value), separator)

// Values

// The envar is the union's largest member, so this clears all of it.
#define PMIX_VALUE_STATIC_INIT {PMIX_UNDEF, {.envar = PMIX_ENVAR_STATIC_INIT}}
#define PMIX_VALUE_CONSTRUCT(value) PMIx_Value_construct(value)
#define PMIX_VALUE_DESTRUCT(value) PMIx_Value_destruct(value)
#define PMIX_VALUE_CREATE(array, count) ((array) = PMIx_Value_create(count))
#define PMIX_VALUE_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Value_free(array, count), array)
#define PMIX_VALUE_RELEASE(value) PMIX_VALUE_FREE(value, 1)
#define PMIX_VALUE_LOAD(value, data, type) PMIx_Value_load(value, data, type)
#define PMIX_VALUE_UNLOAD(status, value, data, size) ((status) = PMIx_Value_unload(value, data, size))
#define PMIX_VALUE_XFER_DIRECT(status, to, from) ((status) = PMIx_Value_xfer(to, from))
#define PMIX_CHECK_TRUE(value) (PMIx_Value_true(value) == PMIX_BOOL_TRUE)
#define PMIX_CHECK_BOOL(value) (PMIx_Value_true(value) != PMIX_NON_BOOL)

// Allocates `to` first if it is NULL.
#define PMIX_VALUE_XFER(status, to, from) \
    ((status) = ((to) || PMIX_VALUE_CREATE(to, 1)) ? PMIx_Value_xfer(to, from) : PMIX_ERR_NOMEM)

// Converts a value of any numeric type as a cast to `ctype` does. PMIx_Value_get_number checks the range too.
#define PMIX_VALUE_GET_NUMBER(result, value, number, ctype) \
    do { \
        const pmix_value_t *pmix_source_ = (value); \
        (result) = PMIX_SUCCESS; \
        switch (pmix_source_->type) { \
            PMIX_NUMBER_CASE_(PMIX_INT, integer, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_INT8, int8, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_INT16, int16, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_INT32, int32, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_INT64, int64, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_UINT, uint, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_UINT8, uint8, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_UINT16, uint16, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_UINT32, uint32, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_UINT64, uint64, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_SIZE, size, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_PID, pid, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_STATUS, status, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_PROC_RANK, rank, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_FLOAT, fval, number, ctype) \
            PMIX_NUMBER_CASE_(PMIX_DOUBLE, dval, number, ctype) \
        default: \
            (result) = PMIX_ERR_BAD_PARAM; \
        } \
    } while (0)
#define PMIX_NUMBER_CASE_(tag, member, number, ctype) \
    case tag: \
        (number) = (ctype) pmix_source_->data.member; \
        break;

// Infos

#define PMIX_INFO_STATIC_INIT {{0}, 0, PMIX_VALUE_STATIC_INIT}
#define PMIX_INFO_CONSTRUCT(info) PMIx_Info_construct(info)
#define PMIX_INFO_DESTRUCT(info) PMIx_Info_destruct(info)
#define PMIX_INFO_CREATE(array, count) ((array) = PMIx_Info_create(count))
#define PMIX_INFO_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Info_free(array, count), array)
#define PMIX_INFO_LOAD(info, key, data, type) ((void) PMIx_Info_load(info, key, data, type))
#define PMIX_INFO_XFER(to, from) ((void) PMIx_Info_xfer(to, from))
#define PMIX_INFO_TRUE(info) (PMIx_Info_true(info) == PMIX_BOOL_TRUE)

#define PMIX_INFO_REQUIRED(info) PMIx_Info_required(info)
#define PMIX_INFO_IS_REQUIRED(info) PMIx_Info_is_required(info)
#define PMIX_INFO_OPTIONAL(info) PMIx_Info_optional(info)
#define PMIX_INFO_IS_OPTIONAL(info) PMIx_Info_is_optional(info)
#define PMIX_INFO_PROCESSED(info) PMIx_Info_processed(info)
#define PMIX_INFO_WAS_PROCESSED(info) PMIx_Info_was_processed(info)
#define PMIX_INFO_SET_END(info) PMIx_Info_set_end(info)
#define PMIX_INFO_IS_END(info) PMIx_Info_is_end(info)
#define PMIX_INFO_SET_QUALIFIER(info) PMIx_Info_qualifier(info)
#define PMIX_INFO_IS_QUALIFIER(info) PMIx_Info_is_qualifier(info)
#define PMIX_INFO_SET_PERSISTENT(info) PMIx_Info_persistent(info)
#define PMIX_INFO_IS_PERSISTENT(info) PMIx_Info_is_persistent(info)

#define PMIX_INFO_LIST_START(list) ((list) = PMIx_Info_list_start())
#define PMIX_INFO_LIST_ADD(status, list, key, data, type) \
    ((status) = PMIx_Info_list_add(list, key, data, type))
#define PMIX_INFO_LIST_PREPEND(status, list, key, data, type) \
    ((status) = PMIx_Info_list_prepend(list, key, data, type))
#define PMIX_INFO_LIST_INSERT(status, list, info) ((status) = PMIx_Info_list_insert(list, info))
#define PMIX_INFO_LIST_XFER(status, list, info) ((status) = PMIx_Info_list_xfer(list, info))
#define PMIX_INFO_LIST_CONVERT(status, list, array) ((status) = PMIx_Info_list_convert(list, array))
#define PMIX_INFO_LIST_RELEASE(list) PMIx_Info_list_release(list)

// Arrays, byte objects and buffers

#define PMIX_DATA_ARRAY_STATIC_INIT {PMIX_UNDEF, 0, NULL}
#define PMIX_DATA_ARRAY_INIT(array, type) PMIx_Data_array_init(array, type)
#define PMIX_DATA_ARRAY_CONSTRUCT(array, count, type) PMIx_Data_array_construct(array, count, type)
#define PMIX_DATA_ARRAY_DESTRUCT(array) PMIx_Data_array_destruct(array)
#define PMIX_DATA_ARRAY_CREATE(array, count, type) ((array) = PMIx_Data_array_create(count, type))
#define PMIX_DATA_ARRAY_FREE(array) PMIX_THEN_CLEAR_(PMIx_Data_array_free(array), array)

#define PMIX_BYTE_OBJECT_STATIC_INIT {NULL, 0}
#define PMIX_BYTE_OBJECT_CONSTRUCT(object) PMIx_Byte_object_construct(object)
#define PMIX_BYTE_OBJECT_DESTRUCT(object) PMIx_Byte_object_destruct(object)
#define PMIX_BYTE_OBJECT_CREATE(array, count) ((array) = PMIx_Byte_object_create(count))
#define PMIX_BYTE_OBJECT_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Byte_object_free(array, count), array)
// The object takes the bytes over, so both variables are cleared.
#define PMIX_BYTE_OBJECT_LOAD(object, bytes, size) \
    (PMIX_THEN_CLEAR_(PMIx_Byte_object_load(object, (char *) (bytes), size), bytes), (void) ((size) = 0))

#define PMIX_DATA_BUFFER_STATIC_INIT {NULL, NULL, NULL, 0, 0}
#define PMIX_DATA_BUFFER_CONSTRUCT(buffer) PMIx_Data_buffer_construct(buffer)
#define PMIX_DATA_BUFFER_DESTRUCT(buffer) PMIx_Data_buffer_destruct(buffer)
#define PMIX_DATA_BUFFER_CREATE(buffer) ((buffer) = PMIx_Data_buffer_create())
#define PMIX_DATA_BUFFER_RELEASE(buffer) PMIX_THEN_CLEAR_(PMIx_Data_buffer_release(buffer), buffer)
#define PMIX_DATA_BUFFER_LOAD(buffer, bytes, size) PMIx_Data_buffer_load(buffer, (char *) (bytes), size)
// `data` may be a pointer of any type, and `length` an integer of any width.
#define PMIX_DATA_BUFFER_UNLOAD(buffer, data, length) \
    do { \
        char *pmix_bytes_ = NULL; \
        size_t pmix_size_ = 0; \
        PMIx_Data_buffer_unload(buffer, &pmix_bytes_, &pmix_size_); \
        memcpy(&(data), &pmix_bytes_, sizeof pmix_bytes_); \
        (length) = pmix_size_; \
    } while (0)

// Published data, applications, queries and attribute descriptions

#define PMIX_LOOKUP_STATIC_INIT {PMIX_PROC_STATIC_INIT, {0}, PMIX_VALUE_STATIC_INIT}
#define PMIX_PDATA_CONSTRUCT(pdata) PMIx_Pdata_construct(pdata)
#define PMIX_PDATA_DESTRUCT(pdata) PMIx_Pdata_destruct(pdata)
#define PMIX_PDATA_CREATE(array, count) ((array) = PMIx_Pdata_create(count))
#define PMIX_PDATA_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Pdata_free(array, count), array)
#define PMIX_PDATA_RELEASE(pdata) PMIX_PDATA_FREE(pdata, 1)
#define PMIX_PDATA_LOAD(pdata, proc, key, data, type) PMIx_Pdata_load(pdata, proc, key, data, type)
#define PMIX_PDATA_XFER(to, from) PMIx_Pdata_xfer(to, (pmix_pdata_t *) (from))

#define PMIX_APP_STATIC_INIT {NULL, NULL, NULL, NULL, 0, NULL, 0}
#define PMIX_APP_CONSTRUCT(app) PMIx_App_construct(app)
#define PMIX_APP_DESTRUCT(app) PMIx_App_destruct(app)
#define PMIX_APP_CREATE(array, count) ((array) = PMIx_App_create(count))
#define PMIX_APP_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_App_free(array, count), array)
#define PMIX_APP_RELEASE(app) PMIX_APP_FREE(app, 1)
#define PMIX_APP_INFO_CREATE(app, count) PMIx_App_info_create(app, count)

#define PMIX_QUERY_STATIC_INIT {NULL, NULL, 0}
#define PMIX_QUERY_CONSTRUCT(query) PMIx_Query_construct(query)
#define PMIX_QUERY_DESTRUCT(query) PMIx_Query_destruct(query)
#define PMIX_QUERY_CREATE(array, count) ((array) = PMIx_Query_create(count))
#define PMIX_QUERY_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Query_free(array, count), array)
#define PMIX_QUERY_RELEASE(query) PMIX_QUERY_FREE(query, 1)
#define PMIX_QUERY_QUALIFIERS_CREATE(query, count) PMIx_Query_qualifiers_create(query, count)

#define PMIX_REGATTR_STATIC_INIT {NULL, {0}, PMIX_UNDEF, NULL}
#define PMIX_REGATTR_CONSTRUCT(attribute) PMIx_Regattr_construct(attribute)
#define PMIX_REGATTR_DESTRUCT(attribute) PMIx_Regattr_destruct(attribute)
#define PMIX_REGATTR_CREATE(array, count) ((array) = PMIx_Regattr_create(count))
#define PMIX_REGATTR_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Regattr_free(array, count), array)
#define PMIX_REGATTR_LOAD(attribute, name, key, type, description) \
    PMIx_Regattr_load(attribute, name, key, type, description)
#define PMIX_REGATTR_XFER(to, from) PMIx_Regattr_xfer(to, from)

// Hardware and fabrics

#define PMIX_TOPOLOGY_STATIC_INIT {NULL, NULL}
#define PMIX_TOPOLOGY_CONSTRUCT(topology) PMIx_Topology_construct(topology)
#define PMIX_TOPOLOGY_DESTRUCT(topology) PMIx_Topology_destruct(topology)
#define PMIX_TOPOLOGY_CREATE(array, count) ((array) = PMIx_Topology_create(count))
#define PMIX_TOPOLOGY_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Topology_free(array, count), array)

#define PMIX_CPUSET_STATIC_INIT {NULL, NULL}
#define PMIX_CPUSET_CONSTRUCT(cpuset) PMIx_Cpuset_construct(cpuset)
#define PMIX_CPUSET_DESTRUCT(cpuset) PMIx_Cpuset_destruct(cpuset)
#define PMIX_CPUSET_CREATE(array, count) ((array) = PMIx_Cpuset_create(count))
#define PMIX_CPUSET_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Cpuset_free(array, count), array)

#define PMIX_COORD_STATIC_INIT {PMIX_COORD_VIEW_UNDEF, NULL, 0}
#define PMIX_COORD_CONSTRUCT(coord) PMIx_Coord_construct(coord)
#define PMIX_COORD_DESTRUCT(coord) PMIx_Coord_destruct(coord)
#define PMIX_COORD_CREATE(array, count, dimensions) ((array) = PMIx_Coord_create(dimensions, count))
#define PMIX_COORD_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Coord_free(array, count), array)

#define PMIX_GEOMETRY_STATIC_INIT {0, NULL, NULL, NULL, 0}
#define PMIX_GEOMETRY_CONSTRUCT(geometry) PMIx_Geometry_construct(geometry)
#define PMIX_GEOMETRY_DESTRUCT(geometry) PMIx_Geometry_destruct(geometry)
#define PMIX_GEOMETRY_CREATE(array, count) ((array) = PMIx_Geometry_create(count))
#define PMIX_GEOMETRY_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Geometry_free(array, count), array)

#define PMIX_DEVICE_STATIC_INIT {NULL, NULL, PMIX_DEVTYPE_UNKNOWN}
#define PMIX_DEVICE_CONSTRUCT(device) PMIx_Device_construct(device)
#define PMIX_DEVICE_DESTRUCT(device) PMIx_Device_destruct(device)
#define PMIX_DEVICE_CREATE(array, count) ((array) = PMIx_Device_create(count))
#define PMIX_DEVICE_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Device_free(array, count), array)

#define PMIX_DEVICE_DIST_STATIC_INIT {NULL, NULL, PMIX_DEVTYPE_UNKNOWN, 0, 0}
#define PMIX_DEVICE_DIST_CONSTRUCT(distance) PMIx_Device_distance_construct(distance)
#define PMIX_DEVICE_DIST_DESTRUCT(distance) PMIx_Device_distance_destruct(distance)
#define PMIX_DEVICE_DIST_CREATE(array, count) ((array) = PMIx_Device_distance_create(count))
#define PMIX_DEVICE_DIST_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Device_distance_free(array, count), array)

#define PMIX_RESOURCE_UNIT_STATIC_INIT {PMIX_DEVTYPE_UNKNOWN, 0}
#define PMIX_RESOURCE_UNIT_CONSTRUCT(unit) PMIx_Resource_unit_construct(unit)
#define PMIX_RESOURCE_UNIT_DESTRUCT(unit) PMIx_Resource_unit_destruct(unit)
#define PMIX_RESOURCE_UNIT_CREATE(array, count) ((array) = PMIx_Resource_unit_create(count))
#define PMIX_RESOURCE_UNIT_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Resource_unit_free(array, count), array)

#define PMIX_ENDPOINT_STATIC_INIT {NULL, NULL, PMIX_BYTE_OBJECT_STATIC_INIT}
#define PMIX_ENDPOINT_CONSTRUCT(endpoint) PMIx_Endpoint_construct(endpoint)
#define PMIX_ENDPOINT_DESTRUCT(endpoint) PMIx_Endpoint_destruct(endpoint)
#define PMIX_ENDPOINT_CREATE(array, count) ((array) = PMIx_Endpoint_create(count))
#define PMIX_ENDPOINT_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Endpoint_free(array, count), array)

#define PMIX_FABRIC_STATIC_INIT {NULL, 0, NULL, 0, NULL}
// Unlike PMIx_Fabric_construct, this has always left the index at 0.
#define PMIX_FABRIC_CONSTRUCT(fabric) ((void) memset(fabric, 0, sizeof(pmix_fabric_t)))

// Statistics

#define PMIX_PROC_STATS_STATIC_INIT \
    {NULL, PMIX_PROC_STATIC_INIT, 0, NULL, '\0', {0, 0}, 0, 0, 0, 0, 0, 0, 0, 0, {0, 0}}
#define PMIX_PROC_STATS_CONSTRUCT(stats) PMIx_Proc_stats_construct(stats)
#define PMIX_PROC_STATS_DESTRUCT(stats) PMIx_Proc_stats_destruct(stats)
#define PMIX_PROC_STATS_CREATE(array, count) ((array) = PMIx_Proc_stats_create(count))
#define PMIX_PROC_STATS_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Proc_stats_free(array, count), array)
#define PMIX_PROC_STATS_RELEASE(stats) PMIX_PROC_STATS_FREE(stats, 1)

#define PMIX_DISK_STATS_STATIC_INIT {NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
#define PMIX_DISK_STATS_CONSTRUCT(stats) PMIx_Disk_stats_construct(stats)
#define PMIX_DISK_STATS_DESTRUCT(stats) PMIx_Disk_stats_destruct(stats)
#define PMIX_DISK_STATS_CREATE(array, count) ((array) = PMIx_Disk_stats_create(count))
#define PMIX_DISK_STATS_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Disk_stats_free(array, count), array)
#define PMIX_DISK_STATS_RELEASE(stats) PMIX_DISK_STATS_FREE(stats, 1)

#define PMIX_NET_STATS_STATIC_INIT {NULL, 0, 0, 0, 0, 0, 0}
#define PMIX_NET_STATS_CONSTRUCT(stats) PMIx_Net_stats_construct(stats)
#define PMIX_NET_STATS_DESTRUCT(stats) PMIx_Net_stats_destruct(stats)
#define PMIX_NET_STATS_CREATE(array, count) ((array) = PMIx_Net_stats_create(count))
#define PMIX_NET_STATS_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Net_stats_free(array, count), array)
#define PMIX_NET_STATS_RELEASE(stats) PMIX_NET_STATS_FREE(stats, 1)

#define PMIX_NODE_STATS_STATIC_INIT {NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, {0, 0}, NULL, 0, NULL, 0}
#define PMIX_NODE_STATS_CONSTRUCT(stats) PMIx_Node_stats_construct(stats)
#define PMIX_NODE_STATS_DESTRUCT(stats) PMIx_Node_stats_destruct(stats)
#define PMIX_NODE_STATS_CREATE(array, count) ((array) = PMIx_Node_stats_create(count))
#define PMIX_NODE_STATS_FREE(array, count) PMIX_THEN_CLEAR_(PMIx_Node_stats_free(array, count), array)
#define PMIX_NODE_STATS_RELEASE(stats) PMIX_NODE_STATS_FREE(stats, 1)

// Lower-case helpers. They are not in the Standard, but programs came to use them.

#define pmix_argv_append_nosize(argv, text) PMIx_Argv_append_nosize(argv, text)
#define pmix_argv_append_unique_nosize(argv, text) PMIx_Argv_append_unique_nosize(argv, text)
#define pmix_argv_prepend_nosize(argv, text) PMIx_Argv_prepend_nosize(argv, text)
#define pmix_argv_split(text, delimiter) PMIx_Argv_split(text, delimiter)
#define pmix_argv_split_with_empty(text, delimiter) PMIx_Argv_split_with_empty(text, delimiter)
#define pmix_argv_join(argv, delimiter) PMIx_Argv_join(argv, delimiter)
#define pmix_argv_copy(argv) PMIx_Argv_copy(argv)
#define pmix_argv_count(argv) PMIx_Argv_count(argv)
#define pmix_argv_free(argv) PMIx_Argv_free(argv)
#define pmix_setenv(name, value, overwrite, env) PMIx_Setenv(name, value, overwrite, env)

static inline void *pmix_malloc(size_t size) { return malloc(size); }
static inline void *pmix_calloc(size_t count, size_t size) { return calloc(count, size); }
static inline void pmix_free(void *block) { free(block); }

// Plain C99 has no strnlen.
static inline size_t pmix_length_up_to_(const char *text, size_t limit) {
    size_t length = 0;
    while (text && length < limit && text[length]) {
        length++;
    }
    return length;
}

// One more than the longest valid length means that the text is too long.
static inline size_t pmix_keylen(const char *key) { return pmix_length_up_to_(key, sizeof(pmix_key_t)); }
static inline size_t pmix_nslen(const char *name) { return pmix_length_up_to_(name, sizeof(pmix_nspace_t)); }

// Copies at most `limit` characters and then a NUL, so `to` needs room for one more.
static inline void pmix_strncpy(char *to, const char *from, size_t limit) {
    size_t length = pmix_length_up_to_(from, limit);
    memmove(to, from, length);
    to[length] = '\0';
}

#endif
