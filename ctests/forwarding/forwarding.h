/* Shared by the cases on output, logging, monitors and credentials. */
#ifndef FORWARDING_H
#define FORWARDING_H

#include "harness.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { OUT = PMIX_FWD_STDOUT_CHANNEL, ERR = PMIX_FWD_STDERR_CHANNEL };

infos_t gateway(void); /* for a case's `.info` */

void redirect(int fd, const char *path); /* from now on, for this process and those that it starts */
void capture(void);                      /* stdout to the file "out" and stderr to "err" */
char *contents(const char *path);        /* "" if there is no such file */
void expect_file(const char *path, const char *want); /* waits for it */

/* Blocking PMIx_server_IOF_deliver. */
void deliver(const char *nspace, pmix_rank_t rank, pmix_iof_channel_t channel, const char *data);
void deliver_bytes(pmix_proc_t source, pmix_iof_channel_t channel, const void *data, size_t size);

/* Mounts an empty folder over `path` for this process and its children. Needs root, and no threads yet. */
void make_private(const char *path);

#endif
