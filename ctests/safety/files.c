/* A clean-up removes what the rank named and could have removed itself, and nothing else. */
#include "safety.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

static void make_file(const char *path)
{
    CHECK(close(open(path, O_CREAT | O_WRONLY, 0600)) == 0, "cannot create %s: %m", path);
}

static void make_directory(const char *path, uid_t owner, gid_t group, mode_t mode)
{
    CHECK(mkdir(path, mode) == 0 && chmod(path, mode) == 0 && chown(path, owner, group) == 0, "mkdir %s: %m", path);
}

/* It goes when this rank ends, or with `target` a wildcard when its job does. */
static void order(pmix_proc_t target, const char *key, const char *name, infos_t more)
{
    infos_t info = concat(WITH(text(key, formatted("%s/%s", scratch, name)), yes(PMIX_CLEANUP_RECURSIVE)), more);
    CHECK_STATUS(PMIx_Job_control(&target, 1, info.at, info.n, NULL, NULL), PMIX_SUCCESS, "PMIx_Job_control");
}

static atomic_int tree_at_finalize = -1;

static pmix_status_t on_finalized(const pmix_proc_t *who, void *object, pmix_op_cbfunc_t done, void *data)
{
    tree_at_finalize = is_there("tree");
    return PMIX_OPERATION_SUCCEEDED;
}

static const pmix_server_module_t looking_host = {.client_finalized = on_finalized};

ROLE(orders_trees_with_links)
{
    order(me, PMIX_REGISTER_CLEANUP_DIR, "tree", PLAIN);
    order(me, PMIX_REGISTER_CLEANUP_DIR, "link/", PLAIN);
    order(me, PMIX_REGISTER_CLEANUP_DIR, "link/.", PLAIN);
    order(me, PMIX_REGISTER_CLEANUP_DIR, "outside/inner/..", PLAIN);
    order(me, PMIX_REGISTER_CLEANUP_DIR, "mixed", WITH(text(PMIX_CLEANUP_IGNORE, formatted("%s//mixed/kept", scratch))));
    order(proc(me.nspace, PMIX_RANK_WILDCARD), PMIX_REGISTER_CLEANUP, "of_the_job", PLAIN);
}

TWO_WAY_CASE(files, links_are_not_followed_and_the_files_go_before_the_host_hears, .module = &looking_host)
{
    const char *directories[] = {"outside", "outside/inner", "tree", "tree/inner", "mixed"};
    const char *files[] = {"outside/precious", "tree/inner/file", "mixed/kept", "mixed/lost", "of_the_job"};
    for (size_t i = 0; i < COUNT(directories); i++) mkdir(directories[i], 0700);
    for (size_t i = 0; i < COUNT(files); i++) make_file(files[i]);
    CHECK(symlink("../../outside", "tree/inner/link") == 0 && symlink("outside", "link") == 0, "symlink: %m");
    add_job("job", 1);
    run_ranks("job", 1, "orders_trees_with_links");
    CHECK(tree_at_finalize == 0, "the tree was there when the host heard of the finalize");
    CHECK(is_there("outside/precious") && is_there("outside/inner"), "a link was followed");
    CHECK(is_there("mixed/kept") && !is_there("mixed/lost"), "the wrong file was spared");
    CHECK(is_there("of_the_job"), "the job's file went with its rank");
    drop_job("job");
    CHECK(!is_there("of_the_job"), "the job's file outlived it");
}

ROLE(orders_the_jobs_tree)
{
    order(proc(me.nspace, PMIX_RANK_WILDCARD), PMIX_REGISTER_CLEANUP_DIR, "tree", PLAIN);
}

static atomic_bool swapping = true;

static void *swap_directory_and_link(void *unused)
{
    for (long i = 0; i < 10000000 && swapping; i++) renameat2(AT_FDCWD, "tree/0", AT_FDCWD, "link", RENAME_EXCHANGE);
    return NULL;
}

CASE(files, a_directory_swapped_for_a_link_does_not_lead_outside, .seconds = 30)
{
    mkdir("outside", 0700);
    make_file("outside/0");
    pthread_t swapper;
    pthread_create(&swapper, NULL, swap_directory_and_link, NULL);
    for (int round = 0; round < 20; round++) {
        remove("link");
        mkdir("tree", 0700);
        mkdir("tree/0", 0700);
        CHECK(symlink(formatted("%s/outside", scratch), "link") == 0 || is_there("link"), "symlink: %m");
        add_job("job", 1);
        run_ranks("job", 1, "orders_the_jobs_tree");
        drop_job("job");
        CHECK(is_there("outside/0"), "the removal was led outside");
    }
    swapping = false;
    pthread_join(swapper, NULL);
}

CASE(files, a_wide_tree_is_gone_when_finalize_returns_and_a_deep_one_is_left_at_the_limit, .seconds = 30)
{
    char deep[PATH_MAX] = "tree";
    for (int level = 0; level < 200; level++) mkdir(deep, 0700), strcat(deep, "/d");
    for (int i = 0; i < 2000; i++) make_file(formatted("tree/%d", i));
    add_job("job", 1);
    run_ranks("job", 1, "orders_the_jobs_tree");
    stop_host();
    CHECK(count_entries("tree") == 1 && is_there("tree/d/d"), "%d entries are left", count_entries("tree"));
}

CASE(files, a_namespace_is_not_a_path)
{
    mkdir("below", 0700);
    make_file("below/file");
    int before = count_entries(".");
    const char *names[] = {"../below", "below", "below/../new", formatted("%s/below", scratch)};
    for (size_t i = 0; i < COUNT(names); i++) {
        add_job(names[i], 2);
        run_ranks(names[i], 2, "exchanges");
        drop_job(names[i]);
    }
    CHECK(count_entries(".") == before && count_entries("below") == 1, "a name was used as a path");
}

BARE_ROLE(alice_orders_everything)
{
    init_as(ALICE);
    const char *names[] = {"own", "roots", "of_roots_group", "of_an_extra_group"};
    for (size_t i = 0; i < COUNT(names); i++) order(me, PMIX_REGISTER_CLEANUP_DIR, names[i], PLAIN);
    /* The server has this directory open, but Alice cannot get at it. */
    pmix_info_t through_proc = text(PMIX_REGISTER_CLEANUP, "/proc/self/fd/99/file");
    CHECK_STATUS(PMIx_Job_control(&me, 1, &through_proc, 1, NULL, NULL), PMIX_SUCCESS, "PMIx_Job_control");
    PMIx_Finalize(NULL, 0);
}

TWO_WAY_CASE(files, a_clean_up_has_only_the_users_rights, .needs = NEEDS_ROOT)
{
    CHECK(setgroups(1, &(gid_t){BOB}) == 0, "setgroups: %m");
    make_directory("own", ALICE, ALICE, 0700);
    make_directory("roots", 0, 0, 0755);
    make_directory("of_roots_group", 0, 0, 0770);
    make_directory("of_an_extra_group", 0, BOB, 0770);
    make_directory("hidden", 0, 0, 0700);
    make_directory("hidden/open", 0, 0, 0777);
    dup2(open("hidden/open", O_RDONLY), 99);
    const char *files[] = {"own/file", "roots/file", "of_roots_group/file", "of_an_extra_group/file", "hidden/open/file"};
    for (size_t i = 0; i < COUNT(files); i++) make_file(files[i]);
    add_job_of(ALICE, "job", 1);
    run_ranks("job", 1, "alice_orders_everything");
    stop_host();
    for (size_t i = 0; i < COUNT(files); i++)
        CHECK(is_there(files[i]) == (i > 0), "%s is %s", files[i], i ? "gone" : "still there");
}

BARE_ROLE(has_its_own_mounts)
{
    CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "unshare: %m");
    CHECK(mount("container", "seen", NULL, MS_BIND, NULL) == 0, "mount: %m");
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_SUCCESS, "PMIx_Init");
    order(proc(me.nspace, PMIX_RANK_WILDCARD), PMIX_REGISTER_CLEANUP, "seen/file", PLAIN);
    PMIx_Finalize(NULL, 0);
}

CASE(files, a_path_means_what_it_does_in_the_ranks_mount_namespace, .needs = NEEDS_ROOT)
{
    mkdir("container", 0700);
    mkdir("seen", 0700);
    make_file("container/file");
    make_file("seen/file");
    add_job("job", 1);
    run_ranks("job", 1, "has_its_own_mounts");
    drop_job("job");
    CHECK(is_there("seen/file") && !is_there("container/file"), "the wrong file went");
}
