#include "fabric.h"

pmix_info_t ports_request(const char *id, const char *type, unsigned per_rank)
{
    return info_array(PMIX_ALLOC_FABRIC, WITH(text(PMIX_ALLOC_FABRIC_ID, id), text(PMIX_ALLOC_FABRIC_TYPE, type),
                                          number(PMIX_ALLOC_FABRIC_ENDPTS, per_rank)));
}

infos_t maps(const char *nodes, const char *ranks)
{
    char *node_map, *proc_map;
    CHECK_STATUS(PMIx_generate_regex(nodes, &node_map), PMIX_SUCCESS, "PMIx_generate_regex");
    CHECK_STATUS(PMIx_generate_ppn(ranks, &proc_map), PMIX_SUCCESS, "PMIx_generate_ppn");
    return concat(WITH(text(PMIX_NODE_MAP, node_map), text(PMIX_PROC_MAP, proc_map)), PLAIN);
}

struct answer {
    struct op op;
    infos_t infos;
};

static void keep(struct answer *answer, pmix_status_t status, pmix_info_t *info, size_t ninfo)
{
    answer->infos = (infos_t){calloc(ninfo + 1, sizeof *info), ninfo};
    for (size_t i = 0; i < ninfo; i++) PMIx_Info_xfer(&answer->infos.at[i], &info[i]);
    op_done(status, &answer->op);
}

static void prepared(pmix_status_t status, pmix_info_t *info, size_t ninfo, void *answer, pmix_op_cbfunc_t release,
                     void *release_data)
{
    keep(answer, status, info, ninfo);
    if (release) release(PMIX_SUCCESS, release_data);
}

pmix_status_t try_prepare(const char *nspace, infos_t request, infos_t *output)
{
    struct answer *answer = calloc(1, sizeof *answer);
    pmix_status_t status = outcome(PMIx_server_setup_application(nspace, request.at, request.n, prepared, answer),
                                   &answer->op, "PMIx_server_setup_application");
    if (output) *output = answer->infos;
    return status;
}

infos_t prepare(const char *nspace, infos_t request)
{
    infos_t output;
    CHECK_STATUS(try_prepare(nspace, request, &output), PMIX_SUCCESS, "PMIx_server_setup_application");
    return output;
}

static void collected(pmix_status_t status, pmix_info_t *info, size_t ninfo, void *answer,
                      pmix_release_cbfunc_t release, void *release_data)
{
    keep(answer, status, info, ninfo);
    if (release) release(release_data);
}

infos_t inventory(void)
{
    struct answer *answer = calloc(1, sizeof *answer);
    CHECK_STATUS(outcome(PMIx_server_collect_inventory(NULL, 0, collected, answer), &answer->op, "the inventory"),
                 PMIX_SUCCESS, "PMIx_server_collect_inventory");
    return answer->infos;
}

pmix_status_t try_setup(const char *nspace, infos_t data)
{
    doing = "PMIx_server_setup_local_support";
    return PMIx_server_setup_local_support(nspace, data.at, data.n, NULL, NULL);
}

pmix_status_t try_fork(const char *nspace, pmix_rank_t rank, char ***env)
{
    char **discarded = NULL;
    pmix_proc_t id = proc(nspace, rank);
    return PMIx_server_setup_fork(&id, env ? env : &discarded);
}

void ship(const char *name, infos_t infos)
{
    pmix_data_buffer_t buffer = {0};
    CHECK_STATUS(PMIx_Data_pack(NULL, &buffer, infos.at, infos.n, PMIX_INFO), PMIX_SUCCESS, "PMIx_Data_pack");
    FILE *file = fopen(formatted("%s/%s.packed", scratch, name), "w");
    CHECK(file && fwrite(buffer.base_ptr, buffer.bytes_used, 1, file) == 1 && fclose(file) == 0, "cannot ship");
    post(name, 0);
}

infos_t shipped(const char *name)
{
    enum { MOST_BYTES = 1 << 20, MOST_INFOS = 256 };
    await_post(name, 0);
    FILE *file = fopen(formatted("%s/%s.packed", scratch, name), "r");
    char *packed = malloc(MOST_BYTES);
    size_t size = fread(packed, 1, MOST_BYTES, file);
    fclose(file);
    pmix_data_buffer_t buffer = {packed, packed + size, packed, size, size};
    pmix_info_t *infos = calloc(MOST_INFOS, sizeof *infos);
    int32_t count = MOST_INFOS;
    CHECK_STATUS(PMIx_Data_unpack(NULL, &buffer, infos, &count, PMIX_INFO), PMIX_SUCCESS, "PMIx_Data_unpack");
    return (infos_t){infos, count};
}
