/* A provider for an imaginary fabric on which each job has a virtual network of its own.
 *
 *     cc -shared -fPIC -pthread provider.c $(pkg-config --cflags --libs pmix) -o vnet.so
 *     PMIX_MCA_ferropmix_providers=$PWD/vnet.so your-host
 *
 * Its "driver" is the file that VNET_CONTROL names, which takes one command per line.
 */
#define _GNU_SOURCE
#include <pmix.h>
#include <pmix_provider.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NETWORK_KEY "example.vnet"

static const pmix_value_t *find_network(const pmix_info_t *info, size_t ninfo)
{
    for (size_t i = 0; i < ninfo; i++)
        if (strcmp(info[i].key, NETWORK_KEY) == 0) return &info[i].value;
    return NULL;
}

static pmix_status_t command(const char *verb, const char *nspace)
{
    const char *path = getenv("VNET_CONTROL");
    int control = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (control < 0) return PMIX_ERR_UNREACH;
    int written = dprintf(control, "%s %s by %d\n", verb, nspace, (int) getpid());
    close(control);
    return written > 0 ? PMIX_SUCCESS : PMIX_ERR_UNREACH;
}

/* On the launch node. The host carries the result to every node of the job. */
static pmix_status_t allocate(void *context, const char *nspace, const pmix_info_t *request, size_t nrequest,
                              pmix_info_cbfunc_t done, void *cbdata)
{
    (void) nspace, (void) request, (void) nrequest;
    uint32_t *last_network = context;
    pmix_info_t network = {.key = NETWORK_KEY, .value = {.type = PMIX_UINT32, .data.uint32 = ++*last_network}};
    done(PMIX_SUCCESS, &network, 1, cbdata, NULL, NULL);
    return PMIX_SUCCESS;
}

/* On each node, when the data arrives. */
static pmix_status_t check(void *context, const char *nspace, const pmix_info_t *info, size_t ninfo,
                           pmix_info_cbfunc_t done, void *cbdata)
{
    (void) context, (void) nspace, (void) done, (void) cbdata;
    const pmix_value_t *network = find_network(info, ninfo);
    return network && network->type != PMIX_UINT32 ? PMIX_ERR_TYPE_MISMATCH : PMIX_OPERATION_SUCCEEDED;
}

struct activation {
    const char *nspace;
    pmix_info_cbfunc_t done;
    void *cbdata;
};

static void *open_network(void *argument)
{
    struct activation *activation = argument;
    activation->done(command("open", activation->nspace), NULL, 0, activation->cbdata, NULL, NULL);
    free(activation);
    return NULL;
}

/* Before the job's first local rank. Drivers are slow, so the work goes to a thread. */
static pmix_status_t activate(void *context, const char *nspace, const pmix_info_t *data, size_t ndata,
                              pmix_info_cbfunc_t done, void *cbdata)
{
    (void) context, (void) data, (void) ndata;
    pthread_t thread;
    struct activation *activation = malloc(sizeof *activation);
    if (!activation) return PMIX_ERR_NOMEM;
    *activation = (struct activation){nspace, done, cbdata};
    if (pthread_create(&thread, NULL, open_network, activation) != 0) {
        free(activation);
        return PMIX_ERR_OUT_OF_RESOURCE;
    }
    pthread_detach(thread);
    return PMIX_SUCCESS;
}

/* For each rank. All that it needs is in its arguments, so it works in a forked child too. */
static pmix_status_t environment(void *context, const pmix_proc_t *rank, const pmix_info_t *data, size_t ndata,
                                 pmix_provider_setenv_fn_t set, void *variables)
{
    (void) context;
    char address[32];
    const pmix_value_t *network = find_network(data, ndata);
    if (!network) return PMIX_SUCCESS;
    snprintf(address, sizeof address, "%u.%u", network->data.uint32, rank->rank);
    return set(variables, "VNET_ADDRESS", address);
}

static void teardown(void *context, const char *nspace)
{
    (void) context;
    command("close", nspace);
}

static uint32_t last_network;

const pmix_provider_t pmix_provider = {
    .version = PMIX_PROVIDER_VERSION,
    .name = "vnet",
    .context = &last_network,
    .allocate = allocate,
    .check = check,
    .activate = activate,
    .environment = environment,
    .teardown = teardown,
};
