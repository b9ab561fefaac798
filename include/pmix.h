// Generated: do not edit or merge by hand. Run `make headers` instead.
//
// The calls of a client, most of which servers and tools may make too, and the data helpers.

#ifndef PMIx_H
#define PMIx_H

#include "pmix_common.h"

#ifdef __cplusplus
extern "C" {
#endif

// Asks the host to act on `targets`, or with none on the caller's job. Files registered for clean-up
// are removed by the server itself.
pmix_status_t PMIx_Job_control(const pmix_proc_t *targets,
                               size_t ntargets,
                               const pmix_info_t *directives,
                               size_t ndirs,
                               pmix_info_t **results,
                               size_t *nresults);

// The callback form of `PMIx_Job_control`.
pmix_status_t PMIx_Job_control_nb(const pmix_proc_t *targets,
                                  size_t ntargets,
                                  const pmix_info_t *directives,
                                  size_t ndirs,
                                  pmix_info_cbfunc_t cbfunc,
                                  void *cbdata);

// Asks the host for a new allocation, or to extend or release one.
pmix_status_t PMIx_Allocation_request(pmix_alloc_directive_t directive,
                                      pmix_info_t *info,
                                      size_t ninfo,
                                      pmix_info_t **results,
                                      size_t *nresults);

// The callback form of `PMIx_Allocation_request`.
pmix_status_t PMIx_Allocation_request_nb(pmix_alloc_directive_t directive,
                                         pmix_info_t *info,
                                         size_t ninfo,
                                         pmix_info_cbfunc_t cbfunc,
                                         void *cbdata);

// Asks the host to act on a session. Without `cbfunc`, it blocks.
pmix_status_t PMIx_Session_control(uint32_t session,
                                   const pmix_info_t *directives,
                                   size_t ndirs,
                                   pmix_info_cbfunc_t cbfunc,
                                   void *cbdata);

// Asks the host to define, change or delete a named block of resources.
pmix_status_t PMIx_Resource_block(pmix_resource_block_directive_t directive,
                                  char *block,
                                  const pmix_resource_unit_t *res,
                                  size_t nres,
                                  const pmix_info_t *info,
                                  size_t ninfo);

// The callback form of `PMIx_Resource_block`.
pmix_status_t PMIx_Resource_block_nb(pmix_resource_block_directive_t directive,
                                     char *block,
                                     const pmix_resource_unit_t *res,
                                     size_t nres,
                                     const pmix_info_t *info,
                                     size_t ninfo,
                                     pmix_op_cbfunc_t cbfunc,
                                     void *cbdata);

// Obtains a credential from the host, or else the library's own. `PMIX_CRED_TYPE` chooses between
// `native` and `munge`. The caller frees its bytes.
pmix_status_t PMIx_Get_credential(const pmix_info_t *info, size_t ninfo, pmix_byte_object_t *credential);

// The callback form of `PMIx_Get_credential`. What the callback is given lasts until it returns.
pmix_status_t PMIx_Get_credential_nb(const pmix_info_t *info,
                                     size_t ninfo,
                                     pmix_credential_cbfunc_t cbfunc,
                                     void *cbdata);

// Checks a credential. The results name its type, user and group.
pmix_status_t PMIx_Validate_credential(const pmix_byte_object_t *cred,
                                       const pmix_info_t *info,
                                       size_t ninfo,
                                       pmix_info_t **results,
                                       size_t *nresults);

// The callback form of `PMIx_Validate_credential`. What the callback is given lasts until it returns.
pmix_status_t PMIx_Validate_credential_nb(const pmix_byte_object_t *cred,
                                          const pmix_info_t *info,
                                          size_t ninfo,
                                          pmix_validation_cbfunc_t cbfunc,
                                          void *cbdata);

// Counts the strings. NULL has none.
int PMIx_Argv_count(char **a);

// Appends a copy of `arg`. `*argv` may be NULL, and may move.
pmix_status_t PMIx_Argv_append_nosize(char ***argv, const char *arg);

// Like `PMIx_Argv_append_nosize`, at the front.
pmix_status_t PMIx_Argv_prepend_nosize(char ***argv, const char *arg);

// Like `PMIx_Argv_append_nosize`, unless the string is there already.
pmix_status_t PMIx_Argv_append_unique_nosize(char ***argv, const char *arg);

// Frees the array and its strings.
void PMIx_Argv_free(char **argv);

// Splits a string at `delimiter`. A delimiter at the very end starts no field, and no fields give NULL.
char **PMIx_Argv_split_inter(const char *src_string, int delimiter, bool include_empty);

// Splits a string at `delimiter`, and drops empty fields.
char **PMIx_Argv_split(const char *src_string, int delimiter);

// Splits a string at `delimiter`, and keeps empty fields.
char **PMIx_Argv_split_with_empty(const char *src_string, int delimiter);

// Joins the strings into one that the caller frees. No strings give an empty one.
char *PMIx_Argv_join(char **argv, int delimiter);

// Copies the array and its strings. NULL gives NULL.
char **PMIx_Argv_copy(char **argv);

// Sets a variable in `*env`; one that is set already is `PMIX_ERR_EXISTS` unless `overwrite`. A NULL value
// is empty. If `*env` is the process's own environment, this is `setenv`, or for a NULL value `unsetenv`.
pmix_status_t PMIx_Setenv(const char *name, const char *value, bool overwrite, char ***env);

// Makes an array an empty one of the given type.
void PMIx_Data_array_init(pmix_data_array_t *p, pmix_data_type_t type);

// Gives an array `num` constructed elements. It stays empty if they cannot be had.
void PMIx_Data_array_construct(pmix_data_array_t *p, size_t num, pmix_data_type_t type);

// Frees the elements of an array and what they own.
void PMIx_Data_array_destruct(pmix_data_array_t *d);

// Allocates an array of `n` constructed elements. None give NULL.
pmix_data_array_t *PMIx_Data_array_create(size_t n, pmix_data_type_t type);

// Frees an array, its elements and what they own.
void PMIx_Data_array_free(pmix_data_array_t *p);

// Makes a byte object empty, without freeing anything.
void PMIx_Byte_object_construct(pmix_byte_object_t *p);

// Frees what a byte object owns, and leaves it empty.
void PMIx_Byte_object_destruct(pmix_byte_object_t *p);

// Allocates `n` empty byte objects. None give NULL.
pmix_byte_object_t *PMIx_Byte_object_create(size_t n);

// Frees an array of `n` byte objects and what they own.
void PMIx_Byte_object_free(pmix_byte_object_t *p, size_t n);

// Makes a byte object the owner of `d`, without copying it.
void PMIx_Byte_object_load(pmix_byte_object_t *b, char *d, size_t sz);

// Makes a buffer empty, without freeing anything.
void PMIx_Data_buffer_construct(pmix_data_buffer_t *b);

// Frees the contents of a buffer, and leaves it empty.
void PMIx_Data_buffer_destruct(pmix_data_buffer_t *b);

// Allocates an empty buffer.
pmix_data_buffer_t *PMIx_Data_buffer_create(void);

// Frees a buffer and its contents.
void PMIx_Data_buffer_release(pmix_data_buffer_t *b);

// Replaces the contents of a buffer with a payload, whose block it takes over. The payload is left empty.
pmix_status_t PMIx_Data_load(pmix_data_buffer_t *buffer, pmix_byte_object_t *payload);

// Moves what has not been unpacked into a payload that the caller frees. The buffer is left empty.
pmix_status_t PMIx_Data_unload(pmix_data_buffer_t *buffer, pmix_byte_object_t *payload);

// Replaces the contents of a buffer with a copy of a payload.
pmix_status_t PMIx_Data_embed(pmix_data_buffer_t *buffer, const pmix_byte_object_t *payload);

// Appends to `dest` what has not been unpacked from `src`, which stays as it is.
pmix_status_t PMIx_Data_copy_payload(pmix_data_buffer_t *dest, pmix_data_buffer_t *src);

// `PMIx_Data_load` for a bare block.
void PMIx_Data_buffer_load(pmix_data_buffer_t *b, char *bytes, size_t sz);

// `PMIx_Data_unload` into a bare block.
void PMIx_Data_buffer_unload(pmix_data_buffer_t *b, char **bytes, size_t *sz);

// Compresses a block into one that the caller frees. False, with no output, means that it should be sent
// as it is: it is under 4096 bytes, or would not shrink.
bool PMIx_Data_compress(const uint8_t *inbytes, size_t size, uint8_t **outbytes, size_t *nbytes);

// Reverses `PMIx_Data_compress`. False means that the input is not such data.
bool PMIx_Data_decompress(const uint8_t *inbytes, size_t size, uint8_t **outbytes, size_t *nbytes);

// Makes a topology empty, without freeing anything.
void PMIx_Topology_construct(pmix_topology_t *p);

// Frees what a topology owns, and leaves it empty.
void PMIx_Topology_destruct(pmix_topology_t *p);

// Allocates `n` empty topologies. None give NULL.
pmix_topology_t *PMIx_Topology_create(size_t n);

// Frees an array of `n` topologies and what they own.
void PMIx_Topology_free(pmix_topology_t *p, size_t n);

// Makes a cpuset empty, without freeing anything.
void PMIx_Cpuset_construct(pmix_cpuset_t *p);

// Frees what a cpuset owns, and leaves it empty.
void PMIx_Cpuset_destruct(pmix_cpuset_t *p);

// Allocates `n` empty cpusets. None give NULL.
pmix_cpuset_t *PMIx_Cpuset_create(size_t n);

// Frees an array of `n` cpusets and what they own.
void PMIx_Cpuset_free(pmix_cpuset_t *p, size_t n);

// Makes a device empty, without freeing anything.
void PMIx_Device_construct(pmix_device_t *p);

// Frees what a device owns, and leaves it empty.
void PMIx_Device_destruct(pmix_device_t *p);

// Allocates `n` empty devices. None give NULL.
pmix_device_t *PMIx_Device_create(size_t n);

// Frees an array of `n` devices and what they own.
void PMIx_Device_free(pmix_device_t *p, size_t n);

// Makes a device distance empty, without freeing anything.
void PMIx_Device_distance_construct(pmix_device_distance_t *p);

// Frees what a device distance owns, and leaves it empty.
void PMIx_Device_distance_destruct(pmix_device_distance_t *p);

// Allocates `n` empty device distances. None give NULL.
pmix_device_distance_t *PMIx_Device_distance_create(size_t n);

// Frees an array of `n` device distances and what they own.
void PMIx_Device_distance_free(pmix_device_distance_t *p, size_t n);

// Makes an endpoint empty, without freeing anything.
void PMIx_Endpoint_construct(pmix_endpoint_t *p);

// Frees what an endpoint owns, and leaves it empty.
void PMIx_Endpoint_destruct(pmix_endpoint_t *p);

// Allocates `n` empty endpoints. None give NULL.
pmix_endpoint_t *PMIx_Endpoint_create(size_t n);

// Frees an array of `n` endpoints and what they own.
void PMIx_Endpoint_free(pmix_endpoint_t *p, size_t n);

// Makes a geometry empty, without freeing anything.
void PMIx_Geometry_construct(pmix_geometry_t *p);

// Frees what a geometry owns, and leaves it empty.
void PMIx_Geometry_destruct(pmix_geometry_t *p);

// Allocates `n` empty geometries. None give NULL.
pmix_geometry_t *PMIx_Geometry_create(size_t n);

// Frees an array of `n` geometries and what they own.
void PMIx_Geometry_free(pmix_geometry_t *p, size_t n);

// Makes a coordinate empty, without freeing anything.
void PMIx_Coord_construct(pmix_coord_t *p);

// Frees what a coordinate owns, and leaves it empty.
void PMIx_Coord_destruct(pmix_coord_t *p);

// Frees an array of `n` coordinates and what they own.
void PMIx_Coord_free(pmix_coord_t *p, size_t n);

// Allocates `number` coordinates, each of `dims` zeros. None give NULL.
pmix_coord_t *PMIx_Coord_create(size_t dims, size_t number);

// Prepares a fabric for `PMIx_Fabric_register`.
void PMIx_Fabric_construct(pmix_fabric_t *p);

// Makes an info empty, without freeing anything.
void PMIx_Info_construct(pmix_info_t *p);

// Frees the value of an info, unless that is persistent.
void PMIx_Info_destruct(pmix_info_t *p);

// Allocates `n` empty infos. None give NULL.
pmix_info_t *PMIx_Info_create(size_t n);

// Frees an array of `n` infos and what they own.
void PMIx_Info_free(pmix_info_t *p, size_t n);

// Overwrites an info with a key, no flags, and a copy of `data` as `PMIx_Value_load` takes it.
pmix_status_t PMIx_Info_load(pmix_info_t *info, const char *key, const void *data, pmix_data_type_t type);

// Overwrites `dest` with a copy of `src`. The value of a persistent info is shared, not copied.
pmix_status_t PMIx_Info_xfer(pmix_info_t *dest, const pmix_info_t *src);

// `PMIx_Value_true` of an info's value.
pmix_boolean_t PMIx_Info_true(const pmix_info_t *p);

// Gives the memory that an info, its key and its value take.
pmix_status_t PMIx_Info_get_size(const pmix_info_t *val, size_t *size);

// Marks a directive as one that the call may ignore.
void PMIx_Info_optional(pmix_info_t *p);

// Whether a call may ignore the directive.
bool PMIx_Info_is_optional(const pmix_info_t *p);

// Marks an info as a directive that the call has to honour or refuse.
void PMIx_Info_required(pmix_info_t *p);

// Whether an info is a directive that the call has to honour or refuse.
bool PMIx_Info_is_required(const pmix_info_t *p);

// Marks an info as a required directive that has been dealt with.
void PMIx_Info_processed(pmix_info_t *p);

// Whether an info is a required directive that has been dealt with.
bool PMIx_Info_was_processed(const pmix_info_t *p);

// Marks an info as the last of its array.
void PMIx_Info_set_end(pmix_info_t *p);

// Whether an info is the last of its array.
bool PMIx_Info_is_end(const pmix_info_t *p);

// Marks an info as a qualifier of another value.
void PMIx_Info_qualifier(pmix_info_t *p);

// Whether an info is a qualifier of another value.
bool PMIx_Info_is_qualifier(const pmix_info_t *p);

// Marks an info as one whose value is not freed with it.
void PMIx_Info_persistent(pmix_info_t *p);

// Whether an info is one whose value is not freed with it.
bool PMIx_Info_is_persistent(const pmix_info_t *p);

// Makes an empty list, which `PMIx_Info_list_release` frees.
void *PMIx_Info_list_start(void);

// Frees a list and its entries.
void PMIx_Info_list_release(void *ptr);

// Appends a key and a copy of `value`, as `PMIx_Info_load` takes them.
pmix_status_t PMIx_Info_list_add(void *ptr, const char *key, const void *value, pmix_data_type_t type);

// Like `PMIx_Info_list_add`, at the front.
pmix_status_t PMIx_Info_list_prepend(void *ptr, const char *key, const void *value, pmix_data_type_t type);

// Like `PMIx_Info_list_add`, but a key that is there already keeps its place, and its value unless `overwrite`.
pmix_status_t PMIx_Info_list_add_unique(void *ptr,
                                        const char *key,
                                        const void *value,
                                        pmix_data_type_t type,
                                        bool overwrite);

// Appends a key and a copy of a value.
pmix_status_t PMIx_Info_list_add_value(void *ptr, const char *key, const pmix_value_t *value);

// `PMIx_Info_list_add_unique` for a value.
pmix_status_t PMIx_Info_list_add_value_unique(void *ptr,
                                              const char *key,
                                              const pmix_value_t *value,
                                              bool overwrite);

// Appends a copy of an info.
pmix_status_t PMIx_Info_list_xfer(void *ptr, const pmix_info_t *info);

// `PMIx_Info_list_add_unique` for an info.
pmix_status_t PMIx_Info_list_xfer_unique(void *ptr, const pmix_info_t *info, bool overwrite);

// Appends an info as a persistent one: its value is not copied, and stays the caller's.
pmix_status_t PMIx_Info_list_insert(void *ptr, pmix_info_t *info);

// Overwrites `par` with an array of copies of the entries. An empty list is `PMIX_ERR_EMPTY`.
pmix_status_t PMIx_Info_list_convert(void *ptr, pmix_data_array_t *par);

// Walks a list: pass NULL as `prev` for the first entry, and then what came back in `*next`, until that is
// NULL. An empty list gives NULL.
pmix_info_t *PMIx_Info_list_get_info(void *ptr, void *prev, void **next);

// Counts the entries.
size_t PMIx_Info_list_get_size(void *ptr);

// Fills a `pmix_key_t` with as much of `src` as fits. NULL clears it.
void PMIx_Load_key(char *key, const char *src);

// Whether two keys are the same.
bool PMIx_Check_key(const char *key, const char *str);

// Whether a key starts with `pmix`, which the Standard reserves.
bool PMIx_Check_reserved_key(const char *key);

// Fills a `pmix_nspace_t` with as much of `str` as fits. NULL clears it.
void PMIx_Load_nspace(char *nspace, const char *str);

// Whether two namespaces match. An empty or NULL one matches any.
bool PMIx_Check_nspace(const char *key1, const char *key2);

// Whether a namespace is empty or NULL.
bool PMIx_Nspace_invalid(const char *nspace);

// Whether two ranks match. The wildcard matches any.
bool PMIx_Check_rank(pmix_rank_t a, pmix_rank_t b);

// Whether a rank is a number and not one of the special values.
bool PMIx_Rank_valid(pmix_rank_t a);

// Fills a process with a namespace and a rank.
void PMIx_Load_procid(pmix_proc_t *p, const char *ns, pmix_rank_t rk);

// The same as `PMIx_Load_procid`.
void PMIx_Proc_load(pmix_proc_t *p, const char *nspace, pmix_rank_t rank);

// Copies a process.
void PMIx_Xfer_procid(pmix_proc_t *dst, const pmix_proc_t *src);

// Whether both the namespaces and the ranks of two processes match.
bool PMIx_Check_procid(const pmix_proc_t *a, const pmix_proc_t *b);

// Whether a process has no namespace, or the rank `PMIX_RANK_INVALID`.
bool PMIx_Procid_invalid(const pmix_proc_t *p);

// Fills `target` with `cluster:nspace`, or clears it if that does not fit.
void PMIx_Multicluster_nspace_construct(char *target, char *cluster, char *nspace);

// Splits `target` at its first colon into two `pmix_nspace_t`.
void PMIx_Multicluster_nspace_parse(char *target, char *cluster, char *nspace);

// Makes a process empty, without freeing anything.
void PMIx_Proc_construct(pmix_proc_t *p);

// Frees what a process owns, and leaves it empty.
void PMIx_Proc_destruct(pmix_proc_t *p);

// Allocates `n` empty processes. None give NULL.
pmix_proc_t *PMIx_Proc_create(size_t n);

// Frees an array of `n` processes and what they own.
void PMIx_Proc_free(pmix_proc_t *p, size_t n);

// Makes the description of a process empty, without freeing anything.
void PMIx_Proc_info_construct(pmix_proc_info_t *p);

// Frees what the description of a process owns, and leaves it empty.
void PMIx_Proc_info_destruct(pmix_proc_info_t *p);

// Allocates `n` empty descriptions of processes. None give NULL.
pmix_proc_info_t *PMIx_Proc_info_create(size_t n);

// Frees an array of `n` descriptions of processes and what they own.
void PMIx_Proc_info_free(pmix_proc_info_t *p, size_t n);

// Makes a node and pid pair empty, without freeing anything.
void PMIx_Node_pid_construct(pmix_node_pid_t *p);

// Frees what a node and pid pair owns, and leaves it empty.
void PMIx_Node_pid_destruct(pmix_node_pid_t *p);

// Allocates `n` empty node and pid pairs. None give NULL.
pmix_node_pid_t *PMIx_Node_pid_create(size_t n);

// Frees an array of `n` node and pid pairs and what they own.
void PMIx_Node_pid_free(pmix_node_pid_t *p, size_t n);

// Appends `num_vals` elements to a buffer. Every release reads the result, so `target` is not consulted.
// A failure leaves the buffer as it was.
pmix_status_t PMIx_Data_pack(const pmix_proc_t *target,
                             pmix_data_buffer_t *buffer,
                             void *src,
                             int32_t num_vals,
                             pmix_data_type_t type);

// Takes the elements of one `PMIx_Data_pack` call from a buffer; the caller frees what they own.
// `*max_num_values` is the room in `dest`, and becomes the number unpacked. With too little room, what fits is
// unpacked and the result is `PMIX_ERR_UNPACK_INADEQUATE_SPACE`. Other failures leave the buffer as it was.
pmix_status_t PMIx_Data_unpack(const pmix_proc_t *source,
                               pmix_data_buffer_t *buffer,
                               void *dest,
                               int32_t *max_num_values,
                               pmix_data_type_t type);

// Describes one element, passed as `PMIx_Value_load` takes it. `prefix` starts each line.
pmix_status_t PMIx_Data_print(char **output, const char *prefix, void *src, pmix_data_type_t type);

// Describes a value.
char *PMIx_Value_string(const pmix_value_t *value);

// Describes an info.
char *PMIx_Info_string(const pmix_info_t *info);

// Describes an application.
char *PMIx_App_string(const pmix_app_t *app);

// Names a process, as in `[job,3]`.
char *PMIx_Proc_string(const pmix_proc_t *proc);

// Describes a resource unit.
char *PMIx_Resource_unit_string(const pmix_resource_unit_t *unit);

// Makes an application empty, without freeing anything.
void PMIx_App_construct(pmix_app_t *p);

// Frees what an application owns, and leaves it empty.
void PMIx_App_destruct(pmix_app_t *p);

// Allocates `n` empty applications. None give NULL.
pmix_app_t *PMIx_App_create(size_t n);

// Frees an array of `n` applications and what they own.
void PMIx_App_free(pmix_app_t *p, size_t n);

// Frees one application and what it owns.
void PMIx_App_release(pmix_app_t *p);

// Gives an application `n` constructed infos.
void PMIx_App_info_create(pmix_app_t *p, size_t n);

// Makes an environment variable empty, without freeing anything.
void PMIx_Envar_construct(pmix_envar_t *p);

// Frees what an environment variable owns, and leaves it empty.
void PMIx_Envar_destruct(pmix_envar_t *p);

// Allocates `n` empty environment variables. None give NULL.
pmix_envar_t *PMIx_Envar_create(size_t n);

// Frees an array of `n` environment variables and what they own.
void PMIx_Envar_free(pmix_envar_t *p, size_t n);

// Fills a constructed variable with copies of its name and value.
void PMIx_Envar_load(pmix_envar_t *e, char *var, char *value, char separator);

// Makes a query empty, without freeing anything.
void PMIx_Query_construct(pmix_query_t *p);

// Frees what a query owns, and leaves it empty.
void PMIx_Query_destruct(pmix_query_t *p);

// Allocates `n` empty queries. None give NULL.
pmix_query_t *PMIx_Query_create(size_t n);

// Frees an array of `n` queries and what they own.
void PMIx_Query_free(pmix_query_t *p, size_t n);

// Frees one query and what it owns.
void PMIx_Query_release(pmix_query_t *p);

// Gives a query `n` constructed qualifiers.
void PMIx_Query_qualifiers_create(pmix_query_t *p, size_t n);

// Makes a published item empty, without freeing anything.
void PMIx_Pdata_construct(pmix_pdata_t *p);

// Frees what a published item owns, and leaves it empty.
void PMIx_Pdata_destruct(pmix_pdata_t *p);

// Allocates `n` empty published items. None give NULL.
pmix_pdata_t *PMIx_Pdata_create(size_t n);

// Frees an array of `n` published items and what they own.
void PMIx_Pdata_free(pmix_pdata_t *p, size_t n);

// Overwrites a published item with its publisher, its key and a copy of `data` as `PMIx_Value_load` takes it.
void PMIx_Pdata_load(pmix_pdata_t *dest,
                     const pmix_proc_t *p,
                     const char *key,
                     const void *data,
                     pmix_data_type_t type);

// Overwrites `dest` with a deep copy of `src`.
void PMIx_Pdata_xfer(pmix_pdata_t *dest, pmix_pdata_t *src);

// Makes the description of an attribute empty, without freeing anything.
void PMIx_Regattr_construct(pmix_regattr_t *p);

// Frees what the description of an attribute owns, and leaves it empty.
void PMIx_Regattr_destruct(pmix_regattr_t *p);

// Allocates `n` empty descriptions of attributes. None give NULL.
pmix_regattr_t *PMIx_Regattr_create(size_t n);

// Frees an array of `n` descriptions of attributes and what they own.
void PMIx_Regattr_free(pmix_regattr_t *p, size_t n);

// Fills a constructed description with copies of the arguments that are not NULL. Each call adds one line
// of `description`.
void PMIx_Regattr_load(pmix_regattr_t *info,
                       const char *name,
                       const char *key,
                       pmix_data_type_t type,
                       const char *description);

// Overwrites `dest` with a deep copy of `src`.
void PMIx_Regattr_xfer(pmix_regattr_t *dest, const pmix_regattr_t *src);

// Makes a resource unit empty, without freeing anything.
void PMIx_Resource_unit_construct(pmix_resource_unit_t *p);

// Frees what a resource unit owns, and leaves it empty.
void PMIx_Resource_unit_destruct(pmix_resource_unit_t *p);

// Allocates `n` empty resource units. None give NULL.
pmix_resource_unit_t *PMIx_Resource_unit_create(size_t n);

// Frees an array of `n` resource units and what they own.
void PMIx_Resource_unit_free(pmix_resource_unit_t *p, size_t n);

// Makes a process sample empty, without freeing anything.
void PMIx_Proc_stats_construct(pmix_proc_stats_t *p);

// Frees what a process sample owns, and leaves it empty.
void PMIx_Proc_stats_destruct(pmix_proc_stats_t *p);

// Allocates `n` empty process samples. None give NULL.
pmix_proc_stats_t *PMIx_Proc_stats_create(size_t n);

// Frees an array of `n` process samples and what they own.
void PMIx_Proc_stats_free(pmix_proc_stats_t *p, size_t n);

// Makes a disk sample empty, without freeing anything.
void PMIx_Disk_stats_construct(pmix_disk_stats_t *p);

// Frees what a disk sample owns, and leaves it empty.
void PMIx_Disk_stats_destruct(pmix_disk_stats_t *p);

// Allocates `n` empty disk samples. None give NULL.
pmix_disk_stats_t *PMIx_Disk_stats_create(size_t n);

// Frees an array of `n` disk samples and what they own.
void PMIx_Disk_stats_free(pmix_disk_stats_t *p, size_t n);

// Makes a network sample empty, without freeing anything.
void PMIx_Net_stats_construct(pmix_net_stats_t *p);

// Frees what a network sample owns, and leaves it empty.
void PMIx_Net_stats_destruct(pmix_net_stats_t *p);

// Allocates `n` empty network samples. None give NULL.
pmix_net_stats_t *PMIx_Net_stats_create(size_t n);

// Frees an array of `n` network samples and what they own.
void PMIx_Net_stats_free(pmix_net_stats_t *p, size_t n);

// Makes a node sample empty, without freeing anything.
void PMIx_Node_stats_construct(pmix_node_stats_t *p);

// Frees what a node sample owns, and leaves it empty.
void PMIx_Node_stats_destruct(pmix_node_stats_t *p);

// Allocates `n` empty node samples. None give NULL.
pmix_node_stats_t *PMIx_Node_stats_create(size_t n);

// Frees an array of `n` node samples and what they own.
void PMIx_Node_stats_free(pmix_node_stats_t *p, size_t n);

// Makes a value empty, without freeing anything.
void PMIx_Value_construct(pmix_value_t *p);

// Frees what a value owns, and leaves it empty.
void PMIx_Value_destruct(pmix_value_t *p);

// Allocates `n` empty values. None give NULL.
pmix_value_t *PMIx_Value_create(size_t n);

// Frees an array of `n` values and what they own.
void PMIx_Value_free(pmix_value_t *p, size_t n);

// Overwrites a value with a copy of `data`. A string, a regex or a pointer is passed as itself, anything
// else by its address. NULL loads an empty value, or for `PMIX_BOOL` true.
pmix_status_t PMIx_Value_load(pmix_value_t *val, const void *data, pmix_data_type_t type);

// Copies out the contents of a value, and gives their size. A type that owns no memory goes to the storage
// at `*data` if that is not NULL. Otherwise `*data` becomes an allocation that the caller frees,
// except that a `PMIX_SIZE` needs the caller's storage.
pmix_status_t PMIx_Value_unload(pmix_value_t *val, void **data, size_t *sz);

// Overwrites `dest` with a deep copy of `src`.
pmix_status_t PMIx_Value_xfer(pmix_value_t *dest, const pmix_value_t *src);

// Orders two values of one type by their contents.
pmix_value_cmp_t PMIx_Value_compare(pmix_value_t *v1, pmix_value_t *v2);

// Reads a value as a boolean. One without contents is true; a string may be a number, yes, no, true or false.
pmix_boolean_t PMIx_Value_true(const pmix_value_t *v);

// Converts a number to the numeric type `type`. One that does not fit is `PMIX_ERR_CHANGE_SIGN` or
// `PMIX_ERR_LOST_PRECISION`.
pmix_status_t PMIx_Value_get_number(const pmix_value_t *value, void *dest, pmix_data_type_t type);

// Gives the memory that a value and its contents take, with compressed data at its plain size.
pmix_status_t PMIx_Value_get_size(const pmix_value_t *val, size_t *size);

// Allocates a deep copy of one element. A string or a regex is passed, and returned, as itself.
pmix_status_t PMIx_Data_copy(void **dest, void *src, pmix_data_type_t type);

// Registers `evhdlr` for `codes`, or with no codes as a default handler.
//
// With `cbfunc`, the handler's reference goes there, and no event reaches the handler before it.
// Without, the call blocks and returns the reference, or a negative error.
pmix_status_t PMIx_Register_event_handler(pmix_status_t *codes,
                                          size_t ncodes,
                                          pmix_info_t *info,
                                          size_t ninfo,
                                          pmix_notification_fn_t evhdlr,
                                          pmix_hdlr_reg_cbfunc_t cbfunc,
                                          void *cbdata);

// Removes a handler, which is not called again once this has completed. Without `cbfunc`, it blocks.
pmix_status_t PMIx_Deregister_event_handler(size_t evhdlr_ref, pmix_op_cbfunc_t cbfunc, void *cbdata);

// Raises an event for the processes in `range`. A NULL `source` is the caller.
//
// Without `cbfunc` it blocks until the event is on its way, but not until handlers have run.
pmix_status_t PMIx_Notify_event(pmix_status_t status,
                                const pmix_proc_t *source,
                                pmix_data_range_t range,
                                const pmix_info_t *info,
                                size_t ninfo,
                                pmix_op_cbfunc_t cbfunc,
                                void *cbdata);

// Stores a copy of `val` under `key`, for the processes in `scope` to get after `PMIx_Commit`.
pmix_status_t PMIx_Put(pmix_scope_t scope, const char *key, pmix_value_t *val);

// Stores a copy of `val` as a value of `proc` that only this process can get. NULL is the caller.
pmix_status_t PMIx_Store_internal(const pmix_proc_t *proc, const char *key, pmix_value_t *val);

// Hands the server all that has been put.
pmix_status_t PMIx_Commit(void);

// Waits until all of `procs` have called it; none stand for the caller's whole job.
// With `PMIX_COLLECT_DATA` it brings their committed data to this node.
pmix_status_t PMIx_Fence(const pmix_proc_t *procs, size_t nprocs, const pmix_info_t *info, size_t ninfo);

// The callback form of `PMIx_Fence`.
pmix_status_t PMIx_Fence_nb(const pmix_proc_t *procs,
                            size_t nprocs,
                            const pmix_info_t *info,
                            size_t ninfo,
                            pmix_op_cbfunc_t cbfunc,
                            void *cbdata);

// Describes the fabric that the directives choose by identifier, vendor or plane, or the default one.
pmix_status_t PMIx_Fabric_register(pmix_fabric_t *fabric, const pmix_info_t *directives, size_t ndirs);

// The callback form of `PMIx_Fabric_register`. `fabric` must be left alone until the callback.
pmix_status_t PMIx_Fabric_register_nb(pmix_fabric_t *fabric,
                                      const pmix_info_t *directives,
                                      size_t ndirs,
                                      pmix_op_cbfunc_t cbfunc,
                                      void *cbdata);

// Brings a registered fabric's description up to date.
pmix_status_t PMIx_Fabric_update(pmix_fabric_t *fabric);

// The callback form of `PMIx_Fabric_update`. `fabric` must be left alone until the callback.
pmix_status_t PMIx_Fabric_update_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc, void *cbdata);

// Frees a registered fabric's description. The name stays the caller's.
pmix_status_t PMIx_Fabric_deregister(pmix_fabric_t *fabric);

// `PMIx_Fabric_deregister`, which never has to wait: success is `PMIX_OPERATION_SUCCEEDED`, with no callback.
pmix_status_t PMIx_Fabric_deregister_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc, void *cbdata);

// Gets the value of `key` for `proc`; the wildcard rank asks about the job, and a NULL key for an
// array of all values. What is not held is fetched, and waited for, unless the directives say otherwise.
//
// The caller releases `*val`, except with `PMIX_GET_POINTER_VALUES`. With `PMIX_GET_STATIC_VALUES`,
// `*val` points to the caller's own struct.
pmix_status_t PMIx_Get(const pmix_proc_t *proc,
                       const char *key,
                       const pmix_info_t *info,
                       size_t ninfo,
                       pmix_value_t **val);

// The callback form of `PMIx_Get`. The library owns the value, and keeps it until the key changes.
pmix_status_t PMIx_Get_nb(const pmix_proc_t *proc,
                          const char *key,
                          const pmix_info_t *info,
                          size_t ninfo,
                          pmix_value_cbfunc_t cbfunc,
                          void *cbdata);

// Forms a group of `procs`, all of which make this call, and gives each the others' data.
//
// The results hold the name, the members and any context id; the caller releases them. The status is
// `PMIX_ERR_PARTIAL_SUCCESS` if the directives let the group form without some of `procs`.
pmix_status_t PMIx_Group_construct(const char *grp,
                                   const pmix_proc_t *procs,
                                   size_t nprocs,
                                   const pmix_info_t *directives,
                                   size_t ndirs,
                                   pmix_info_t **results,
                                   size_t *nresults);

// The callback form of `PMIx_Group_construct`.
pmix_status_t PMIx_Group_construct_nb(const char *grp,
                                      const pmix_proc_t *procs,
                                      size_t nprocs,
                                      const pmix_info_t *info,
                                      size_t ninfo,
                                      pmix_info_cbfunc_t cbfunc,
                                      void *cbdata);

// Sends `PMIX_GROUP_INVITED` to `procs`, and forms a group of the caller and those that accept.
// The results are those of `PMIx_Group_construct`.
pmix_status_t PMIx_Group_invite(const char *grp,
                                const pmix_proc_t *procs,
                                size_t nprocs,
                                const pmix_info_t *info,
                                size_t ninfo,
                                pmix_info_t **results,
                                size_t *nresult);

// The callback form of `PMIx_Group_invite`.
pmix_status_t PMIx_Group_invite_nb(const char *grp,
                                   const pmix_proc_t *procs,
                                   size_t nprocs,
                                   const pmix_info_t *info,
                                   size_t ninfo,
                                   pmix_info_cbfunc_t cbfunc,
                                   void *cbdata);

// Answers an invitation from `leader`. To accept is to wait until the group has formed or failed.
pmix_status_t PMIx_Group_join(const char *grp,
                              const pmix_proc_t *leader,
                              pmix_group_opt_t opt,
                              const pmix_info_t *info,
                              size_t ninfo,
                              pmix_info_t **results,
                              size_t *nresult);

// The callback form of `PMIx_Group_join`, which an event handler may call.
pmix_status_t PMIx_Group_join_nb(const char *grp,
                                 const pmix_proc_t *leader,
                                 pmix_group_opt_t opt,
                                 const pmix_info_t *info,
                                 size_t ninfo,
                                 pmix_info_cbfunc_t cbfunc,
                                 void *cbdata);

// Takes the caller out of a group. The other members get `PMIX_GROUP_LEFT`.
pmix_status_t PMIx_Group_leave(const char *grp, const pmix_info_t *info, size_t ninfo);

// The callback form of `PMIx_Group_leave`.
pmix_status_t PMIx_Group_leave_nb(const char *grp,
                                  const pmix_info_t *info,
                                  size_t ninfo,
                                  pmix_op_cbfunc_t cbfunc,
                                  void *cbdata);

// Ends a group, once all its members have made this call.
pmix_status_t PMIx_Group_destruct(const char *grp, const pmix_info_t *info, size_t ninfo);

// The callback form of `PMIx_Group_destruct`.
pmix_status_t PMIx_Group_destruct_nb(const char *grp,
                                     const pmix_info_t *info,
                                     size_t ninfo,
                                     pmix_op_cbfunc_t cbfunc,
                                     void *cbdata);

// Connects to the server that started this process, and gives the process's identity in `proc`.
//
// Calls nest, and each needs its own `PMIx_Finalize`. With no launcher this returns
// `PMIX_ERR_UNREACH`, and the library is initialised all the same, as a job of one rank.
pmix_status_t PMIx_Init(pmix_proc_t *proc, pmix_info_t *info, size_t ninfo);

// Undoes one `PMIx_Init`. After the last, no callback or handler runs any more.
pmix_status_t PMIx_Finalize(const pmix_info_t *info, size_t ninfo);

// Whether the library is initialised, in any role.
int PMIx_Initialized(void);

// Does the work that is ready, under `PMIX_EXTERNAL_PROGRESS`. Otherwise the library's thread does it.
void PMIx_Progress(void);

// Serves what has been submitted, and stops the progress thread. Until finalize, calls that need it
// return `PMIX_ERR_NOT_AVAILABLE`.
void PMIx_Progress_thread_stop(const pmix_info_t *info, size_t ninfo);

// Gives the library a process's output, to print and to pass to those who have asked for it. No bytes,
// or `PMIX_IOF_COMPLETE`, ends the stream.
//
// The callback waits while a reader is behind. Without one, the call blocks.
pmix_status_t PMIx_server_IOF_deliver(const pmix_proc_t *source,
                                      pmix_iof_channel_t channel,
                                      const pmix_byte_object_t *bo,
                                      const pmix_info_t *info,
                                      size_t ninfo,
                                      pmix_op_cbfunc_t cbfunc,
                                      void *cbdata);

// Asks for the output of `procs`. It goes to `cbfunc`, or without one to this process's own streams.
//
// Without `regcbfunc` the call blocks, and returns the registration's number, which is positive.
pmix_status_t PMIx_IOF_pull(const pmix_proc_t *procs,
                            size_t nprocs,
                            const pmix_info_t *directives,
                            size_t ndirs,
                            pmix_iof_channel_t channel,
                            pmix_iof_cbfunc_t cbfunc,
                            pmix_hdlr_reg_cbfunc_t regcbfunc,
                            void *regcbdata);

// Ends a registration of `PMIx_IOF_pull`, after delivering what it has buffered. Without `cbfunc`, it blocks.
pmix_status_t PMIx_IOF_deregister(size_t iofhdlr,
                                  const pmix_info_t *directives,
                                  size_t ndirs,
                                  pmix_op_cbfunc_t cbfunc,
                                  void *cbdata);

// Sends `bo` to the stdin of `targets`; no bytes closes it. Without `bo`, `PMIX_IOF_PUSH_STDIN` starts
// sending this process's own stdin, and `PMIX_IOF_COMPLETE` stops that. Without `cbfunc`, it blocks.
pmix_status_t PMIx_IOF_push(const pmix_proc_t *targets,
                            size_t ntargets,
                            pmix_byte_object_t *bo,
                            const pmix_info_t *directives,
                            size_t ndirs,
                            pmix_op_cbfunc_t cbfunc,
                            void *cbdata);

// Writes each entry of `data` to the channel that its key names: stdout, stderr, syslog or one of the host's.
pmix_status_t PMIx_Log(const pmix_info_t *data, size_t ndata, const pmix_info_t *directives, size_t ndirs);

// The callback form of `PMIx_Log`.
pmix_status_t PMIx_Log_nb(const pmix_info_t *data,
                          size_t ndata,
                          const pmix_info_t *directives,
                          size_t ndirs,
                          pmix_op_cbfunc_t cbfunc,
                          void *cbdata);

// Starts or cancels a monitor. The server watches heartbeats and files, and raises the event `error`
// when they stop. Any other monitor is the host's.
pmix_status_t PMIx_Process_monitor(const pmix_info_t *monitor,
                                   pmix_status_t error,
                                   const pmix_info_t *directives,
                                   size_t ndirs,
                                   pmix_info_t **results,
                                   size_t *nresults);

// The callback form of `PMIx_Process_monitor`.
pmix_status_t PMIx_Process_monitor_nb(const pmix_info_t *monitor,
                                      pmix_status_t error,
                                      const pmix_info_t *directives,
                                      size_t ndirs,
                                      pmix_info_cbfunc_t cbfunc,
                                      void *cbdata);

// Tells the server's heartbeat monitors that this process is alive.
void PMIx_Heartbeat(void);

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

// Asks the host to end `procs`, or with none the caller's whole job, and to report `status` and `msg`.
pmix_status_t PMIx_Abort(int status, const char *msg, pmix_proc_t *procs, size_t nprocs);

// Has the host start a job, and writes its name to `nspace` unless that is NULL.
pmix_status_t PMIx_Spawn(const pmix_info_t *job_info,
                         size_t ninfo,
                         const pmix_app_t *apps,
                         size_t napps,
                         char *nspace);

// The callback form of `PMIx_Spawn`.
pmix_status_t PMIx_Spawn_nb(const pmix_info_t *job_info,
                            size_t ninfo,
                            const pmix_app_t *apps,
                            size_t napps,
                            pmix_spawn_cbfunc_t cbfunc,
                            void *cbdata);

// Waits until all of `procs` have called it. Each can then get the others' job data.
pmix_status_t PMIx_Connect(const pmix_proc_t *procs, size_t nprocs, const pmix_info_t *info, size_t ninfo);

// The callback form of `PMIx_Connect`.
pmix_status_t PMIx_Connect_nb(const pmix_proc_t *procs,
                              size_t nprocs,
                              const pmix_info_t *info,
                              size_t ninfo,
                              pmix_op_cbfunc_t cbfunc,
                              void *cbdata);

// Undoes `PMIx_Connect`, once all of `procs` have called it.
pmix_status_t PMIx_Disconnect(const pmix_proc_t *procs, size_t nprocs, const pmix_info_t *info, size_t ninfo);

// The callback form of `PMIx_Disconnect`.
pmix_status_t PMIx_Disconnect_nb(const pmix_proc_t *procs,
                                 size_t nprocs,
                                 const pmix_info_t *info,
                                 size_t ninfo,
                                 pmix_op_cbfunc_t cbfunc,
                                 void *cbdata);

// Has the host publish the values in `info`, under the directives that are among them.
pmix_status_t PMIx_Publish(const pmix_info_t *info, size_t ninfo);

// The callback form of `PMIx_Publish`.
pmix_status_t PMIx_Publish_nb(const pmix_info_t *info, size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata);

// Fills in the publisher and the value for each key in `data`. If only some are found, the others'
// values are `PMIX_UNDEF` and the result is `PMIX_ERR_PARTIAL_SUCCESS`.
pmix_status_t PMIx_Lookup(pmix_pdata_t *data, size_t ndata, const pmix_info_t *info, size_t ninfo);

// The callback form of `PMIx_Lookup`. The values last until the callback returns.
pmix_status_t PMIx_Lookup_nb(char **keys,
                             const pmix_info_t *info,
                             size_t ninfo,
                             pmix_lookup_cbfunc_t cbfunc,
                             void *cbdata);

// Withdraws the caller's published `keys`, or with NULL all of them.
pmix_status_t PMIx_Unpublish(char **keys, const pmix_info_t *info, size_t ninfo);

// The callback form of `PMIx_Unpublish`.
pmix_status_t PMIx_Unpublish_nb(char **keys,
                                const pmix_info_t *info,
                                size_t ninfo,
                                pmix_op_cbfunc_t cbfunc,
                                void *cbdata);

// Asks the library, the server and the host, in that order, for the keys of each query.
//
// `results`, which the caller frees, has an entry for each key that was found. With the qualifier
// `PMIX_QUERY_RESULTS` it has one of those arrays for each query instead. ABI versions need no init.
pmix_status_t PMIx_Query_info(pmix_query_t *queries,
                              size_t nqueries,
                              pmix_info_t **results,
                              size_t *nresults);

// The callback form of `PMIx_Query_info`.
pmix_status_t PMIx_Query_info_nb(pmix_query_t *queries,
                                 size_t nqueries,
                                 pmix_info_cbfunc_t cbfunc,
                                 void *cbdata);

// Gives the processes of `nspace`, or with NULL of all jobs, that are on a node; NULL is this node.
// The caller frees the array.
pmix_status_t PMIx_Resolve_peers(const char *nodename,
                                 const char *nspace,
                                 pmix_proc_t **procs,
                                 size_t *nprocs);

// Gives the comma list of the nodes that have processes of `nspace`, or with NULL of any job.
// The caller frees it. It is NULL if there are none.
pmix_status_t PMIx_Resolve_nodes(const char *nspace, char **nodelist);

// Points `topo` at this node's hwloc topology, which is read-only and stays the library's. If its `source`
// is NULL, it becomes a string that `PMIx_Topology_destruct` frees.
pmix_status_t PMIx_Load_topology(pmix_topology_t *topo);

// Gives the processors that this process, or the calling thread, may run on. The caller destructs `cpuset`.
pmix_status_t PMIx_Get_cpuset(pmix_cpuset_t *cpuset, pmix_bind_envelope_t envelope);

// Overwrites `cpuset` with what a `PMIX_CPUSET` string, such as `hwloc:0-3`, says. The caller destructs it.
pmix_status_t PMIx_Parse_cpuset_string(const char *cpuset_string, pmix_cpuset_t *cpuset);

// Says what two processes on this node share, from their `PMIX_LOCALITY_STRING`s.
pmix_status_t PMIx_Get_relative_locality(const char *locality1,
                                         const char *locality2,
                                         pmix_locality_t *locality);

// Gives the distance from `cpuset` to each device, or to those that `PMIX_DEVICE_TYPE` and `PMIX_DEVICE_ID`
// select. NULL stands for this node and for this process's binding. The caller frees `*distances`.
pmix_status_t PMIx_Compute_distances(pmix_topology_t *topo,
                                     pmix_cpuset_t *cpuset,
                                     pmix_info_t *info,
                                     size_t ninfo,
                                     pmix_device_distance_t **distances,
                                     size_t *ndist);

// The callback form of `PMIx_Compute_distances`.
pmix_status_t PMIx_Compute_distances_nb(pmix_topology_t *topo,
                                        pmix_cpuset_t *cpuset,
                                        pmix_info_t *info,
                                        size_t ninfo,
                                        pmix_device_dist_cbfunc_t cbfunc,
                                        void *cbdata);

#ifdef __cplusplus
}
#endif

#endif
