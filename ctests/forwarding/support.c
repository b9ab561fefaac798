#include "forwarding.h"

#include <sched.h>
#include <sys/mount.h>

void redirect(int fd, const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    CHECK(file >= 0 && dup2(file, fd) == fd && close(file) == 0, "cannot redirect to %s", path);
}

void capture(void)
{
    redirect(STDOUT_FILENO, "out");
    redirect(STDERR_FILENO, "err");
}

char *contents(const char *path)
{
    struct stat found = {0};
    int file = open(path, O_RDONLY);
    fstat(file, &found);
    char *all = calloc(found.st_size + 1, 1);
    CHECK(file < 0 || read(file, all, found.st_size) >= 0, "cannot read %s", path);
    close(file);
    return all;
}

void expect_file(const char *path, const char *want)
{
    CHECK(EVENTUALLY(strcmp(contents(path), want) == 0), "%s holds '%s', want '%s'", path, contents(path), want);
}

void deliver_bytes(pmix_proc_t source, pmix_iof_channel_t channel, const void *data, size_t size)
{
    pmix_byte_object_t object = {(char *) data, size};
    CHECK_STATUS(PMIx_server_IOF_deliver(&source, channel, &object, NULL, 0, NULL, NULL), PMIX_OPERATION_SUCCEEDED,
                 "PMIx_server_IOF_deliver");
}

void deliver(const char *nspace, pmix_rank_t rank, pmix_iof_channel_t channel, const char *data)
{
    deliver_bytes(proc(nspace, rank), channel, data, strlen(data));
}

void make_private(const char *path)
{
    CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
              mount("none", path, "tmpfs", 0, "mode=755") == 0,
          "cannot make %s private", path);
}

infos_t gateway(void) { return concat(WITH(yes(PMIX_SERVER_GATEWAY)), PLAIN); }
