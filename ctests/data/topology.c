/* node.xml describes two packages of two cores, with eth0 on the first and mlx5_0 on the second. */
#include "samples.h"

#include <link.h>

static char *node_file(void) { return formatted("%s/ctests/data/node.xml", getenv("CTEST_ROOT")); }

static void make_scans_find_the_node(void)
{
    setenv("HWLOC_XMLFILE", node_file(), 1);
    unsetenv("HWLOC_COMPONENTS"); /* with it, hwloc ignores the file */
}

static int is_hwloc(struct dl_phdr_info *object, size_t size, void *unused) { return !!strstr(object->dlpi_name, "libhwloc"); }
static bool hwloc_is_loaded(void) { return dl_iterate_phdr(is_hwloc, NULL); }

static void check_locality(const char *cpus, const char *want)
{
    pmix_cpuset_t cpuset = PMIX_CPUSET_STATIC_INIT;
    char *got;
    OK(PMIx_server_generate_cpuset(cpus, &cpuset));
    OK(PMIx_server_generate_cpuset_string(&cpuset, &got));
    SAME(got, cpus);
    free(got);
    OK(PMIx_server_generate_locality_string(&cpuset, &got));
    CHECK(got && want ? strcmp(got, want) == 0 : got == want, "%s has the locality %s", cpus, got);
    free(got);
    PMIx_Cpuset_destruct(&cpuset);
}

static char *listed(const pmix_device_distance_t *devices, size_t count)
{
    char *list = "";
    for (const pmix_device_distance_t *d = devices; d < devices + count; d++)
        list = formatted("%s%s %s %d-%d;", list, d->osname, d->uuid, d->mindist, d->maxdist);
    return list;
}

static void check_distances(const char *cpus, infos_t info, const char *want)
{
    pmix_cpuset_t cpuset = PMIX_CPUSET_STATIC_INIT;
    pmix_device_distance_t *devices;
    size_t count;
    OK(PMIx_Parse_cpuset_string(strdup(cpus), &cpuset));
    OK(PMIx_Compute_distances(NULL, &cpuset, info.at, info.n, &devices, &count));
    CHECK(strcmp(listed(devices, count), want) == 0, "from %s: %s", cpus, listed(devices, count));
    PMIx_Device_distance_free(devices, count);
    PMIx_Cpuset_destruct(&cpuset);
}

#define ETH "eth0 ipv4://02:00:00:00:00:01 "
#define MLX "mlx5_0 fab://00:01::00:02 "

ROLE(sees_the_node)
{
    check_distances("hwloc:0", PLAIN, ETH "3-3;" MLX "7-7;");
    check_distances("hwloc:2-3", PLAIN, ETH "5-5;" MLX "3-3;");
}

ROLE(gets_the_xml)
{
    pmix_value_t *xml;
    pmix_proc_t job = proc(me.nspace, PMIX_RANK_WILDCARD);
    static const char *const keys[] = {PMIX_HWLOC_XML_V2, PMIX_LOCAL_TOPO};
    for (size_t i = 0; i < COUNT(keys); i++) {
        OK(PMIx_Get(&job, keys[i], (pmix_info_t[]){yes(PMIX_OPTIONAL)}, 1, &xml));
        TRUE(xml->type == PMIX_STRING && strstr(xml->data.string, "mlx5_0"));
    }
}

ROLE(has_not_loaded_hwloc) { TRUE(!hwloc_is_loaded()); }

static infos_t sharing(void) { return concat(WITH(yes(PMIX_SERVER_SHARE_TOPOLOGY)), PLAIN); }

CASE(topology, is_not_loaded_unasked, .info = sharing)
{
    pmix_locality_t shared;
    add_job("job", 1);
    run_ranks("job", 1, "has_not_loaded_hwloc");
    OK(PMIx_Get_relative_locality("hwloc:SK0:L30:CR0-1:HT0-3:NM0", "SK0:L31:CR1,5:HT4:NM0", &shared));
    TRUE(shared == (PMIX_LOCALITY_SHARE_NODE | PMIX_LOCALITY_SHARE_PACKAGE | PMIX_LOCALITY_SHARE_CORE | PMIX_LOCALITY_SHARE_NUMA));
    CHECK_STATUS(PMIx_Get_relative_locality("hwloc:SKx", "hwloc:SK0", &shared), PMIX_ERR_BAD_PARAM, "a damaged string");
    CHECK_STATUS(PMIx_Load_topology(&(pmix_topology_t){"other", NULL}), PMIX_ERR_NOT_SUPPORTED, "another source");
    TRUE(!hwloc_is_loaded());
}

/* A library of hwloc's name without its functions stands in for a machine that has none. */
BARE_ROLE(lacks_hwloc)
{
    pmix_cpuset_t cpuset = PMIX_CPUSET_STATIC_INIT;
    pmix_topology_t topology = PMIX_TOPOLOGY_STATIC_INIT;
    OK(PMIx_server_init(NULL, sharing().at, 1));
    CHECK_STATUS(PMIx_Load_topology(&topology), PMIX_ERR_NOT_SUPPORTED, "PMIx_Load_topology");
    CHECK_STATUS(PMIx_Get_cpuset(&cpuset, PMIX_CPUBIND_PROCESS), PMIX_ERR_NOT_SUPPORTED, "PMIx_Get_cpuset");
    TRUE(!topology.source && !cpuset.source);
    OK(PMIx_server_finalize());
}

BARE_CASE(topology, without_hwloc_is_an_error)
{
    TRUE(system("cc -shared -xc /dev/null -o libhwloc.so.15") == 0);
    char *path = formatted("LD_LIBRARY_PATH=%s:%s", scratch, getenv("LD_LIBRARY_PATH"));
    join(start_role_with("lacks_hwloc", (struct launch){.env = ENV(path)}));
}

struct measured { struct op op; char *list; };
static void measured(pmix_status_t status, pmix_device_distance_t *devices, size_t count, void *data,
                     pmix_release_cbfunc_t release, void *release_data)
{
    struct measured *result = data;
    result->list = listed(devices, count);
    release(release_data);
    op_done(status, &result->op);
}

CASE(topology, gives_locality_and_distances, .needs = NEEDS_HWLOC)
{
    make_scans_find_the_node();
    check_locality("hwloc:0", "hwloc:SK0:CR0:HT0:NM0");
    check_locality("hwloc:1-3", "hwloc:SK0-1:CR1-3:HT1-3:NM0-1");
    check_locality("hwloc:0-", NULL);
    pmix_cpuset_t cpuset = PMIX_CPUSET_STATIC_INIT;
    CHECK_STATUS(PMIx_Parse_cpuset_string("hwloc:0-4000000000", &cpuset), PMIX_ERR_BAD_PARAM, "a huge range");
    CHECK_STATUS(PMIx_Parse_cpuset_string("other:1", &cpuset), PMIX_ERR_NOT_SUPPORTED, "another source");

    pmix_info_t fabrics = {PMIX_DEVICE_TYPE, 0, {PMIX_DEVTYPE, .data.devtype = PMIX_DEVTYPE_OPENFABRICS}};
    check_distances("hwloc:0", WITH(fabrics), MLX "7-7;");
    check_distances("hwloc:1-2", WITH(text(PMIX_DEVICE_ID, "eth0")), ETH "3-5;");

    struct measured result = {0};
    OK(PMIx_Parse_cpuset_string("hwloc:3", &cpuset));
    OK(PMIx_Compute_distances_nb(NULL, &cpuset, NULL, 0, measured, &result));
    OK(await(&result.op, "PMIx_Compute_distances_nb"));
    SAME(result.list, ETH "7-7;" MLX "3-3;");
    PMIx_Cpuset_destruct(&cpuset);
}

CASE(topology, gives_the_binding, .needs = NEEDS_HWLOC)
{
    cpu_set_t one;
    int cpu = sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    TRUE(sched_setaffinity(0, sizeof one, &one) == 0);
    pmix_cpuset_t cpuset = PMIX_CPUSET_STATIC_INIT;
    char *got;
    OK(PMIx_Get_cpuset(&cpuset, PMIX_CPUBIND_THREAD));
    OK(PMIx_server_generate_cpuset_string(&cpuset, &got));
    SAME(got, formatted("hwloc:%d", cpu));
    free(got);
    PMIx_Cpuset_destruct(&cpuset);
}

/* Packs and unpacks a value that holds an hwloc object, and gives the copy. */
static pmix_value_t repacked(const void *object, pmix_data_type_t type)
{
    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
    pmix_value_t value, copy;
    OK(PMIx_Value_load(&value, object, type));
    OK(PMIx_Data_pack(NULL, &buffer, &value, 1, PMIX_VALUE));
    OK(PMIx_Data_unpack(NULL, &buffer, &copy, &(int32_t){1}, PMIX_VALUE));
    TRUE(copy.type == type && buffer.unpack_ptr == buffer.pack_ptr);
    PMIx_Value_destruct(&value);
    PMIx_Data_buffer_destruct(&buffer);
    return copy;
}

static pmix_value_t copy_of_the_node(void)
{
    pmix_topology_t lent = PMIX_TOPOLOGY_STATIC_INIT;
    make_scans_find_the_node();
    OK(PMIx_Load_topology(&lent));
    unsetenv("HWLOC_XMLFILE");
    pmix_value_t copy = repacked(&lent, PMIX_TOPO);
    PMIx_Topology_destruct(&lent);
    return copy;
}

CASE(topology, survives_packing, .needs = NEEDS_HWLOC)
{
    pmix_value_t node = copy_of_the_node();
    pmix_cpuset_t cpuset = PMIX_CPUSET_STATIC_INIT;
    pmix_device_distance_t *devices;
    size_t count;
    OK(PMIx_Parse_cpuset_string("hwloc:1", &cpuset));
    pmix_value_t cpus = repacked(&cpuset, PMIX_PROC_CPUSET);
    OK(PMIx_Compute_distances(node.data.topo, cpus.data.cpuset, NULL, 0, &devices, &count));
    SAME(listed(devices, count), ETH "3-3;" MLX "7-7;");
    PMIx_Device_distance_free(devices, count);
    PMIx_Cpuset_destruct(&cpuset);
    PMIx_Value_destruct(&cpus);
    PMIx_Value_destruct(&node);
    /* Destructing the lent topology has left it whole. */
    check_locality("hwloc:2", "hwloc:SK1:CR2:HT2:NM1");
}

/* Stock 4.2 links the system's hwloc, as we do, so the support flags behind the XML have the same length. */
BARE_ROLE(unpacks_the_node)
{
    static char bytes[1 << 16];
    size_t size = fread(bytes, 1, sizeof bytes, fopen("packed", "r"));
    pmix_data_buffer_t buffer = {bytes, bytes + size, bytes, size, size};
    pmix_value_t value;
    OK(PMIx_server_init(NULL, NULL, 0));
    OK(PMIx_Data_unpack(NULL, &buffer, &value, &(int32_t){1}, PMIX_VALUE));
    TRUE(value.type == PMIX_TOPO && value.data.topo->topology && buffer.unpack_ptr == buffer.pack_ptr);
    OK(PMIx_server_finalize());
}

CASE(topology, unpacks_on_stock, .needs = NEEDS_HWLOC | NEEDS_PEERS)
{
    pmix_value_t node = copy_of_the_node();
    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
    OK(PMIx_Data_pack(NULL, &buffer, &node, 1, PMIX_VALUE));
    FILE *file = fopen("packed", "w");
    TRUE(fwrite(buffer.base_ptr, buffer.bytes_used, 1, file) == 1 && fclose(file) == 0);
    join(start_role_with("unpacks_the_node", (struct launch){.library = STOCK_4_2}));
}

CASE(topology, of_the_host_is_shared, .needs = NEEDS_HWLOC)
{
    pmix_info_t given = {PMIX_TOPOLOGY2, 0, copy_of_the_node()};
    stop_host();
    start_host_with(&recording_module, WITH(given, yes(PMIX_SERVER_SHARE_TOPOLOGY)));
    PMIx_Info_destruct(&given);
    add_job("job", 2);
    join(launch("job", 0, "sees_the_node"));
    join(launch("job", 1, "gets_the_xml"));
}
VARIANT(topology, of_the_host_is_shared, with_5_0, .needs = NEEDS_HWLOC, .clients = STOCK_5_0)
VARIANT(topology, of_the_host_is_shared, with_6_1, .needs = NEEDS_HWLOC, .clients = STOCK_6_1)

CASE(topology, of_a_scan_is_shared, .needs = NEEDS_HWLOC, .info = sharing)
{
    make_scans_find_the_node();
    add_job("job", 1);
    join(launch_with("job", 0, "sees_the_node", (struct launch){.env = ENV("HWLOC_XMLFILE")}));
}

/* Stock turns to its server when it is given an empty cpuset. */
ROLE(asks_the_server)
{
    pmix_device_distance_t *devices;
    size_t count;
    pmix_topology_t node = PMIX_TOPOLOGY_STATIC_INIT;
    OK(PMIx_Load_topology(&node));
    OK(PMIx_Compute_distances(&node, &(pmix_cpuset_t){NULL, NULL}, NULL, 0, &devices, &count));
    SAME(listed(devices, count), ETH "5-5;" MLX "3-3;");
}

CASE(topology, serves_distances_to_stock, .needs = NEEDS_HWLOC, .clients = STOCK_4_2)
{
    make_scans_find_the_node();
    add_job_with("job", 1, WITH(text(PMIX_CPUSET, "hwloc:2-3")));
    run_ranks("job", 1, "asks_the_server");
}

CASE(topology, in_the_job_data_is_used, .needs = NEEDS_HWLOC)
{
    static char xml[1 << 14];
    TRUE(fread(xml, 1, sizeof xml - 1, fopen(node_file(), "r")) > 0);
    add_job_with("job", 1, WITH(text(PMIX_LOCAL_TOPO, xml)));
    run_ranks("job", 1, "sees_the_node");
}
