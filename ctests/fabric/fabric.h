/* What the cases about fabric set-up share. */
#ifndef FABRIC_H
#define FABRIC_H

#include "cluster.h"

#define KEY_VARIABLE "OMPI_MCA_orte_precondition_transports"

pmix_info_t ports_request(const char *id, const char *type, unsigned per_rank);
infos_t maps(const char *nodes, const char *ranks);

/* PMIx_server_setup_application and PMIx_server_collect_inventory; the results are copies. */
pmix_status_t try_prepare(const char *nspace, infos_t request, infos_t *output);
infos_t prepare(const char *nspace, infos_t request);
infos_t inventory(void);

pmix_status_t try_setup(const char *nspace, infos_t data);
pmix_status_t try_fork(const char *nspace, pmix_rank_t rank, char ***env);

/* Packs infos into a file for another process of the case, as a host would for another node. */
void ship(const char *name, infos_t infos);
infos_t shipped(const char *name);


#endif
