/* Ranks in containers, and ranks with the settings that job scripts carry. Each has to work, and to print nothing. */
#include "interop.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void exchange(void)
{
    put("test.rank", number("", me.rank).value);
    OK(PMIx_Commit());
    fence(true);
    CHECK(is_number(get(proc(me.nspace, !me.rank), "test.rank"), !me.rank), "the peer's data is wrong");
    CHECK(is_number(get(proc(me.nspace, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), 2), "the job's size is wrong");
    fence(false);
}

ROLE(exchanges)
{
    exchange();
}

static void run_beside_a_plain_rank(const char *role, struct launch how)
{
    struct stat output;
    add_job("job", 2);
    pid_t plain = launch("job", 0, "exchanges");
    join(launch_with("job", 1, role, how));
    join(plain);
    CHECK(fstat(STDERR_FILENO, &output) == 0 && output.st_size == 0, "something was printed");
}

/* The scratch folder stays reachable as the working directory, even where /tmp is hidden. */
static void enter_container(int namespaces)
{
    unsigned uid = geteuid(), gid = getegid();
    scratch = ".";
    CHECK(unshare(namespaces) == 0, "cannot make the namespaces: %m");
    if (namespaces & CLONE_NEWUSER) {
        write_file("/proc/self/setgroups", "deny");
        write_file("/proc/self/uid_map", formatted("1234 %u 1", uid));
        write_file("/proc/self/gid_map", formatted("1234 %u 1", gid));
    }
    if (namespaces & CLONE_NEWNS) {
        CHECK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "cannot detach the mounts: %m");
        for (char **folder = ENV("/tmp", "/dev/shm", "/run", "/proc"); *folder; folder++)
            CHECK(mount("none", *folder, "tmpfs", MS_RDONLY, NULL) == 0, "cannot hide %s: %m", *folder);
    }
    if (namespaces & CLONE_NEWUTS) CHECK(sethostname("container", 9) == 0, "cannot set the host name: %m");
    pid_t inside = namespaces & CLONE_NEWPID ? fork() : 0;
    if (!inside) return;
    join(inside);
    pass();
}

BARE_ROLE(exchanges_from_a_container)
{
    enter_container(this_case->parameter);
    OK(PMIx_Init(&me, NULL, 0));
    exchange();
    OK(PMIx_Finalize(NULL, 0));
}

enum { EVERY_NAMESPACE = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS };

CASE(container, rank, .needs = NEEDS_ROOT, .parameter = EVERY_NAMESPACE)
{
    run_beside_a_plain_rank("exchanges_from_a_container", (struct launch){0});
}
VARIANT(container, rank, over_tcp, .needs = NEEDS_ROOT, .parameter = EVERY_NAMESPACE, .tcp = true)
VARIANT(container, rank, as_another_user, .needs = NEEDS_ROOT, .parameter = CLONE_NEWUSER)
VARIANT(container, rank, without_tmp, .needs = NEEDS_ROOT, .parameter = CLONE_NEWNS)
VARIANT(container, rank, with_its_own_pids, .needs = NEEDS_ROOT, .parameter = CLONE_NEWPID)
VARIANT(container, rank, on_stock_5_0, .clients = STOCK_5_0, .needs = NEEDS_ROOT, .parameter = CLONE_NEWUSER | CLONE_NEWPID)

BARE_CASE(container, node_with_only_loopback, .needs = NEEDS_ROOT | NEEDS_PEERS)
{
    CHECK(unshare(CLONE_NEWNET) == 0 && system("PATH=$PATH:/sbin ip link set lo up") == 0, "cannot make the network");
    start_host();
    run_beside_a_plain_rank("exchanges", (struct launch){.library = STOCK_5_0});
}

CASE(container, common_settings)
{
    run_beside_a_plain_rank("exchanges", (struct launch){.env = ENV("PMIX_MCA_gds=^ds12", "PMIX_MCA_psec=^munge",
                                                                    "PMIX_MCA_ptl=^usock", "PMIX_MCA_pcompress_base_silence_warning=1")});
}
