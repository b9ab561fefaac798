/* The job key, forwarded variables, Open MPI's per-rank variables, devices, and bad data. */
#include "fabric.h"

#include <fcntl.h>
#include <regex.h>
#include <sys/stat.h>

#define OPA_BLOB "pmix.pnet.opa.blob"
#define OPEN_MPI WITH(yes(PMIX_SETUP_APP_ENVARS), text(PMIX_PERSONALITY, "ompi"))

static void log_to_file(void)
{
    setenv("PMIX_LOG", "trace", 1);
    dup2(open("log", O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
    start_host();
}

static const char *key_of(const char *nspace, infos_t request)
{
    infos_t data = prepare(nspace, request);
    add_job(nspace, 1);
    setup(nspace, data);
    return env_value(fork_env(nspace, 0, ENV(KEY_VARIABLE "=inherited")), KEY_VARIABLE);
}

BARE_CASE(fabric, key_is_fresh_for_each_job_and_never_logged)
{
    regex_t form;
    log_to_file();
    regcomp(&form, "^[0-9a-f]{16}-[0-9a-f]{16}$", REG_EXTENDED);
    const char *keys[] = {
        key_of("a", WITH(yes(PMIX_SETUP_APP_ALL))),
        key_of("b", WITH(yes(PMIX_SETUP_APP_NONENVARS))),
        key_of("c", WITH(info_array(PMIX_ALLOC_FABRIC, WITH(text(PMIX_ALLOC_FABRIC_ID, "c.net"),
                                                        yes(PMIX_ALLOC_FABRIC_SEC_KEY))))),
        key_of("d", WITH(bytes(PMIX_ALLOC_FABRIC_SEC_KEY, "", 0))),
    };
    CHECK(is_text(job_value("a", PMIX_CREDENTIAL), keys[0]), "the credential is not the key");
    for (size_t i = 0; i < COUNT(keys); i++) {
        CHECK(regexec(&form, keys[i], 0, NULL, 0) == 0, "key %zu is %s", i, keys[i]);
        CHECK(strcmp(keys[i], keys[(i + 1) % COUNT(keys)]) != 0, "two jobs share a key");
        CHECK(!strstr(read_file("log"), keys[i]), "a key reached the log");
    }
    CHECK(strcmp(key_of("e", WITH(no(PMIX_SETUP_APP_ALL))), "inherited") == 0, "a key that nobody asked for");
}

CASE(fabric, key_is_one_per_job)
{
    infos_t first = prepare("job", WITH(yes(PMIX_SETUP_APP_NONENVARS)));
    add_job("copy", 1);
    setup("copy", first);
    const char *again = key_of("job", WITH(yes(PMIX_SETUP_APP_NONENVARS)));
    check_env(fork_env("copy", 0, NULL), KEY_VARIABLE, again);
}

ROLE(shares_the_key)
{
    const char *key = getenv(KEY_VARIABLE);
    CHECK(key && is_text(job_value(me.nspace, PMIX_CREDENTIAL), key), "the credential is not the key");
    write_file(formatted("%s/key.%u", scratch, me.rank), key);
}

NODES_CASE(fabric, key_is_the_same_on_every_node)
{
    if (this_node == 0) ship("data", prepare("job", WITH(yes(PMIX_SETUP_APP_ALL))));
    add_placed_job("job", "01", PLAIN);
    setup("job", shipped("data"));
    run_local_ranks("job", "shares_the_key");
    node_barrier();
    CHECK(strcmp(read_file(formatted("%s/key.0", scratch)), read_file(formatted("%s/key.1", scratch))) == 0,
          "the nodes have different keys");
}

CASE(fabric, key_reaches_stock_clients, .clients = STOCK_5_0)
{
    key_of("job", WITH(yes(PMIX_SETUP_APP_ALL)));
    run_ranks("job", 1, "shares_the_key");
}

ROLE(looks_at_another_job)
{
    CHECK(is_number(job_value("other", PMIX_JOB_SIZE), 1), "the other job's size is public");
    CHECK(!job_value("other", PMIX_CREDENTIAL), "it read another job's key");
    CHECK(!job_value("other", OPA_BLOB), "it read the blob that holds another job's key");
}

CASE(fabric, key_stays_within_its_job)
{
    key_of("other", WITH(yes(PMIX_SETUP_APP_ALL)));
    add_job("job", 1);
    run_ranks("job", 1, "looks_at_another_job");
}
VARIANT(fabric, key_stays_within_its_job, over_tcp, .tcp = true)

CASE(fabric, harvest_yields_to_the_user_and_a_directive_does_not)
{
    mkdir(".openmpi", 0700);
    write_file(".openmpi/mca-params.conf", "btl = \"self,sm\" # fast\r\npml = from_file");
    setenv("OMPI_MCA_pml", "exported", 1);
    setenv("OMPI_MCA_osc", "exported", 1);
    setenv("OMPI_MCA_coll", "exported", 1);
    setenv("OMPI_COMM_WORLD_RANK", "of an outer job", 1);
    setenv("PMIX_MCA_anything", "exported", 1);
    ship("data", concat(WITH(envar(PMIX_SET_ENVAR, "OMPI_MCA_coll", "host", ':')), prepare("job", OPEN_MPI)));
    add_job("job", 1);
    setup("job", shipped("data"));
    char **env = fork_env("job", 0, ENV("OMPI_MCA_osc=user", "OMPI_MCA_coll=user"));
    check_env(env, "OMPI_MCA_btl", "self,sm");
    check_env(env, "OMPI_MCA_pml", "exported");
    check_env(env, "OMPI_MCA_osc", "user");
    check_env(env, "OMPI_MCA_coll", "host");
    check_env(env, "OMPI_COMM_WORLD_RANK", "0");
    check_env(env, "PMIX_MCA_anything", "exported");
    check_env(env, "HOME", NULL);
}

CASE(fabric, harvest_of_stock_yields_to_the_user)
{
    add_job("job", 1);
    setup("job", WITH(envar(PMIX_SET_ENVAR, "OMPI_MCA_osc", "exported", ':'),
                      envar(PMIX_SET_ENVAR, "PMIX_PARAM_FILE_PASSED", "1", ':'),
                      envar(PMIX_SET_ENVAR, "OMPI_MCA_coll", "host", ':')));
    char **env = fork_env("job", 0, ENV("OMPI_MCA_osc=user", "OMPI_MCA_coll=user"));
    check_env(env, "OMPI_MCA_osc", "user");
    check_env(env, "OMPI_MCA_coll", "host");
}

BARE_CASE(fabric, selected_families_are_forwarded_without_device_choices)
{
    setenv("PMIX_MCA_pnet", "nvd", 1);
    setenv("PMIX_MCA_pnet_nvd_exclude_envars", "NCCL_DEBUG*", 1);
    const char *names[] = {"UCX_TLS", "NCCL_ALGO", "NCCL_DEBUG_FILE", "UCX_NET_DEVICES", "PSM2_MQ"};
    for (size_t i = 0; i < COUNT(names); i++) setenv(names[i], "launch", 1);
    start_host();
    add_job("job", 1);
    setup("job", prepare("job", WITH(yes(PMIX_SETUP_APP_ENVARS))));
    char **env = fork_env("job", 0, ENV("NCCL_ALGO=user"));
    const char *want[] = {"launch", "user", NULL, NULL, NULL};
    for (size_t i = 0; i < COUNT(names); i++) check_env(env, names[i], want[i]);
}

static pmix_info_t of_rank(pmix_rank_t rank, infos_t more)
{
    pmix_info_t first = typed(PMIX_RANK, PMIX_PROC_RANK);
    first.value.data.rank = rank;
    return info_array(PMIX_PROC_INFO_ARRAY, concat(WITH(first), more));
}

static pmix_info_t application(unsigned index, unsigned leader, unsigned size, const char *argv)
{
    return info_array(PMIX_APP_INFO_ARRAY, WITH(number(PMIX_APPNUM, index), number(PMIX_APPLDR, leader),
                                            number(PMIX_APP_SIZE, size), text(PMIX_APP_ARGV, argv),
                                            text(PMIX_WDIR, formatted("/work%u", index))));
}

CASE(fabric, open_mpi_ranks_know_their_place)
{
    add_job_with("job", 3, WITH(text(PMIX_PERSONALITY, "prte,ompi"), number(PMIX_JOB_NUM_APPS, 2),
                                application(0, 0, 1, "lead"), application(1, 1, 2, "work -n 5"),
                                of_rank(0, WITH(number(PMIX_APPNUM, 0))), of_rank(1, WITH(number(PMIX_APPNUM, 1))),
                                of_rank(2, WITH(number(PMIX_APPNUM, 1), text(PMIX_PROCDIR, "/session/2")))));
    char **env = fork_env("job", 2, NULL);
    const char *want[][2] = {
        {"OMPI_COMM_WORLD_RANK", "2"}, {"OMPI_COMM_WORLD_SIZE", "3"},       {"OMPI_COMM_WORLD_LOCAL_RANK", "2"},
        {"OMPI_UNIVERSE_SIZE", "3"},   {"OMPI_COMM_WORLD_LOCAL_SIZE", "3"}, {"OMPI_COMM_WORLD_NODE_RANK", "2"},
        {"OMPI_NUM_APP_CTX", "2"},     {"OMPI_APP_CTX_NUM_PROCS", "1 2"},   {"OMPI_FIRST_RANKS", "0 1"},
        {"OMPI_COMMAND", "work"},      {"OMPI_ARGV", "-n 5"},               {"OMPI_MCA_initial_wdir", "/work1"},
        {"OMPI_MCA_num_procs", "3"},   {"OMPI_FILE_LOCATION", "/session/2"},
    };
    for (size_t i = 0; i < COUNT(want); i++) check_env(env, want[i][0], want[i][1]);
    CHECK(is_text(job_value("job", "OMPI_APP_SIZES"), "1 2"), "OMPI_APP_SIZES is missing or wrong");
    add_job("plain", 1);
    check_env(fork_env("plain", 0, NULL), "OMPI_COMM_WORLD_RANK", NULL);
}

CASE(fabric, devices_are_each_ranks_own)
{
    pmix_device_t devices[] = {{"GPU-5fd4f087-86f3-7a43-b711-4771313afc50", "cuda1", PMIX_DEVTYPE_GPU},
                               {"fab://0", "mlx5_1", PMIX_DEVTYPE_OPENFABRICS}};
    pmix_info_t assigned = typed(PMIX_DEVICE_ID, PMIX_DATA_ARRAY);
    assigned.value.data.darray = &(pmix_data_array_t){PMIX_DEVICE, COUNT(devices), devices};
    add_job_with("job", 3, WITH(of_rank(0, WITH(assigned)), of_rank(1, WITH(text(PMIX_DEVICE_ID, "rsmi3")))));
    char **env = fork_env("job", 0, ENV("CUDA_VISIBLE_DEVICES=0,1"));
    check_env(env, "CUDA_VISIBLE_DEVICES", devices[0].uuid);
    check_env(env, "UCX_NET_DEVICES", "mlx5_1:*");
    check_env(env, "NCCL_IB_HCA", "mlx5_1");
    check_env(fork_env("job", 1, NULL), "ROCR_VISIBLE_DEVICES", "3");
    check_env(fork_env("job", 2, NULL), "CUDA_VISIBLE_DEVICES", NULL);
}

/* Packs as stock's providers do. Under .server, with stock's own packer. */
static pmix_info_t stock_blob(const char *key)
{
    pmix_envar_t variables[] = {{"PSM2_MQ", "1", ':'}, {KEY_VARIABLE, "0123456789abcdef-fedcba9876543210", ':'}};
    pmix_data_buffer_t buffer = {0};
    for (size_t i = 0; i < COUNT(variables); i++)
        CHECK_STATUS(PMIx_Data_pack(NULL, &buffer, &variables[i], 1, PMIX_ENVAR), PMIX_SUCCESS, "PMIx_Data_pack");
    return bytes(key, buffer.base_ptr, buffer.bytes_used);
}

NODES_CASE(fabric, blob_of_stock_is_understood)
{
    if (this_node == 1) return ship("blob", WITH(stock_blob(OPA_BLOB)));
    add_job("job", 1);
    setup("job", shipped("blob"));
    check_env(fork_env("job", 0, NULL), "PSM2_MQ", "1");
    CHECK(is_text(job_value("job", PMIX_CREDENTIAL), "0123456789abcdef-fedcba9876543210"), "no credential");
}
VARIANT(fabric, blob_of_stock_is_understood, from_4_2, .start = START_NODES, .other_server = STOCK_4_2)

static void refused(pmix_info_t damaged)
{
    infos_t data = WITH(envar(PMIX_SET_ENVAR, "TEST_A", "1", ':'), text("test.key", "value"), damaged);
    pmix_status_t status = try_setup("job", data);
    CHECK(status < 0 && status != PMIX_OPERATION_SUCCEEDED, "a damaged %s was accepted", damaged.key);
}

BARE_CASE(fabric, damaged_data_changes_nothing)
{
    setenv("PMIX_MCA_pnet_tcp_static_ports", "tcp:20000-20009", 1);
    log_to_file();
    infos_t data = prepare("job", concat(job_map(1), WITH(yes(PMIX_SETUP_APP_ALL), ports_request("net", "tcp", 1))));
    add_job("job", 1);
    const char *keys[] = {OPA_BLOB, "ferropmix.endpoints"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        pmix_byte_object_t whole = find(data, keys[i])->data.bo;
        for (size_t size = 1; size < whole.size; size++) refused(bytes(keys[i], whole.bytes, size));
        whole.bytes[whole.size - 4] ^= 1;
        refused(bytes(keys[i], whole.bytes, whole.size));
        refused(number(keys[i], 1));
        CHECK(strstr(read_file("log"), keys[i]), "the log does not name %s", keys[i]);
    }
    refused(text(PMIX_SET_ENVAR, "not an envar"));
    refused(envar(PMIX_SET_ENVAR, "A=B", "1", ':'));
    CHECK(!job_value("job", "test.key") && !job_value("job", PMIX_CREDENTIAL), "data of a failed call was kept");
    check_env(fork_env("job", 0, NULL), "TEST_A", NULL);
}

CASE(fabric, data_may_precede_registration_and_be_required)
{
    pmix_info_t required = text("vendor.unknown", "value");
    required.flags = PMIX_INFO_REQD;
    setup("job", WITH(required, envar(PMIX_SET_ENVAR, "TEST_A", "1", ':')));
    add_job("job", 1);
    CHECK(is_text(job_value("job", "vendor.unknown"), "value"), "the data is gone");
    check_env(fork_env("job", 0, NULL), "TEST_A", "1");
    CHECK_STATUS(try_prepare("job", WITH(required), NULL), PMIX_ERR_NOT_SUPPORTED, "an unknown required directive");
}

ROLE(finds_delivered_description)
{
    pmix_value_t *value;
    CHECK_STATUS(PMIx_Get(&me, "test.slot", NULL, 0, &value), PMIX_SUCCESS, "PMIx_Get of a rank's set-up data");
    CHECK(is_number(value, 10 + me.rank), "another rank's value");
    CHECK(is_text(job_value("job", "test.key"), "value"), "the contents of the job's array are missing");
    CHECK(is_text(job_value("job", REGISTERED_KEY), "job") && is_number(job_value("job", PMIX_LOCAL_SIZE), 2),
          "the registration is gone");
}

CASE(fabric, data_may_describe_ranks)
{
    add_job("job", 2);
    refused(text(PMIX_PROC_INFO_ARRAY, "not an array"));
    setup("job", concat(maps("elsewhere", "0"), WITH(of_rank(0, WITH(number("test.slot", 10))),
                                                     info_array(PMIX_JOB_INFO_ARRAY, WITH(text("test.key", "value"))))));
    setup("job", WITH(of_rank(1, WITH(number("test.slot", 11)))));
    run_ranks("job", 2, "finds_delivered_description");
}
VARIANT(fabric, data_may_describe_ranks, to_stock_clients, .clients = STOCK_5_0)
