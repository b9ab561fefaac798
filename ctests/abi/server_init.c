/* Stands in for the library, to see where pmix_server.h sends a call of PMIx_server_init. */
#include <pmix_server.h>

enum { PLAIN_CALL = 1 };

pmix_status_t(PMIx_server_init)(pmix_server_module_t *module, pmix_info_t *info, size_t ninfo)
{
    return module && !info && ninfo == 3 ? PLAIN_CALL : PMIX_ERR_BAD_PARAM;
}

#ifdef AS_STOCK
enum { WANTED = PLAIN_CALL };
#else
enum { WANTED = 32 * sizeof(void *) };

pmix_status_t PMIx_server_init_sized(pmix_server_module_t *module, size_t size, pmix_info_t *info, size_t ninfo)
{
    return module && !info && ninfo == 3 ? (pmix_status_t) size : PMIX_ERR_BAD_PARAM;
}
#endif

int main(void)
{
    static pmix_server_module_t module;
    pmix_status_t (*by_address)(pmix_server_module_t *, pmix_info_t *, size_t) = PMIx_server_init;
    if (PMIx_server_init(&module, NULL, 3) == WANTED && by_address(&module, NULL, 3) == PLAIN_CALL)
        return 0;
    fputs("PMIx_server_init reached the wrong function\n", stderr);
    return 1;
}
