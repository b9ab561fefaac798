/* Credentials, and the security mode of a greeting. */
#include "forwarding.h"

#include <signal.h>
#include <sys/prctl.h>

static pmix_byte_object_t obtain(infos_t info)
{
    pmix_byte_object_t credential = {0};
    CHECK_STATUS(PMIx_Get_credential(info.at, info.n, &credential), PMIX_SUCCESS, "PMIx_Get_credential");
    return credential;
}

static infos_t results;

static pmix_status_t validate(pmix_byte_object_t credential)
{
    return PMIx_Validate_credential(&credential, NULL, 0, &results.at, &results.n);
}

static void expect_valid(pmix_byte_object_t credential, const char *type, uint32_t uid)
{
    CHECK_STATUS(validate(credential), PMIX_SUCCESS, "PMIx_Validate_credential");
    CHECK(is_text(find(results, PMIX_CRED_TYPE), type) && is_number(find(results, PMIX_USERID), uid), "the wrong verdict");
}

static void on_verdict(pmix_status_t status, pmix_info_t info[], size_t ninfo, void *op)
{
    CHECK(is_number(find((infos_t){info, ninfo}, PMIX_USERID), geteuid()), "the wrong user");
    op_done(status, op);
}

static void on_credential(pmix_status_t status, pmix_byte_object_t *credential, pmix_info_t info[], size_t ninfo, void *op)
{
    CHECK(status == PMIX_SUCCESS && find((infos_t){info, ninfo}, PMIX_CRED_TYPE), "no credential (%d)", status);
    CHECK_STATUS(PMIx_Validate_credential_nb(credential, NULL, 0, on_verdict, op), PMIX_SUCCESS, "PMIx_Validate_credential_nb");
}

IN_CLIENT_CASE(credential, native)
{
    pmix_byte_object_t credential = obtain(PLAIN);
    expect_valid(credential, "native", geteuid());
    credential.bytes[0] ^= 1;
    CHECK_STATUS(validate(credential), PMIX_ERR_INVALID_CRED, "an altered credential");
    uint32_t claimed[2] = {geteuid() + 1, getegid()};
    CHECK_STATUS(validate((pmix_byte_object_t){(char *) claimed, sizeof claimed}), PMIX_ERR_INVALID_CRED, "a claim to be another");
    CHECK_STATUS(validate((pmix_byte_object_t){0}), PMIX_ERR_INVALID_CRED, "an empty credential");
    pmix_info_t unknown = text(PMIX_CRED_TYPE, "kerberos");
    CHECK_STATUS(PMIx_Get_credential(&unknown, 1, &credential), PMIX_ERR_NOT_SUPPORTED, "an unknown type");
    struct op op = {0};
    CHECK_STATUS(outcome(PMIx_Get_credential_nb(NULL, 0, on_credential, &op), &op, "_nb"), PMIX_SUCCESS, "PMIx_Get_credential_nb");
}
VARIANT(credential, native, in_a_server)
VARIANT(credential, native, on_stock_5_0, .start = START_CLIENT, .server = STOCK_5_0)

static void save(pmix_byte_object_t credential)
{
    redirect(100, "credential");
    CHECK(write(100, credential.bytes, credential.size) > 0, "cannot save the credential");
}

static pmix_byte_object_t saved(void)
{
    struct stat file = {0};
    stat("credential", &file);
    return (pmix_byte_object_t){contents("credential"), file.st_size};
}

ROLE(saves_one) { save(obtain(PLAIN)); }

CASE(credential, shown_to_another)
{
    add_job("job", 1);
    run_ranks("job", 1, "saves_one");
    expect_valid(saved(), "native", geteuid());
}
VARIANT(credential, shown_to_another, by_stock_5_0, .clients = STOCK_5_0)

static pmix_status_t on_get(const pmix_proc_t *caller, const pmix_info_t info[], size_t ninfo, pmix_credential_cbfunc_t done, void *data)
{
    static pmix_byte_object_t ticket = {"ticket", 6};
    static pmix_info_t type;
    if (find((infos_t){(pmix_info_t *) info, ninfo}, "unanswered")) return PMIX_SUCCESS;
    type = text(PMIX_CRED_TYPE, "site");
    done(PMIX_SUCCESS, &ticket, &type, 1, data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_validate(const pmix_proc_t *caller, const pmix_byte_object_t *credential, const pmix_info_t info[],
                                 size_t ninfo, pmix_validation_cbfunc_t done, void *data)
{
    if (credential->size != 6 || memcmp(credential->bytes, "ticket", 6) != 0) return PMIX_ERR_INVALID_CRED;
    infos_t verdict = concat(WITH(text(PMIX_CRED_TYPE, "site"), number(PMIX_USERID, 77)), PLAIN);
    done(PMIX_SUCCESS, verdict.at, verdict.n, data);
    return PMIX_SUCCESS;
}

static const pmix_server_module_t issuing = {.get_credential = on_get, .validate_credential = on_validate};

IN_CLIENT_CASE(credential, of_the_host, .module = &issuing)
{
    expect_valid(obtain(PLAIN), "site", 77);
    CHECK_STATUS(validate((pmix_byte_object_t){"other", 5}), PMIX_ERR_INVALID_CRED, "one that the host refuses");
}
VARIANT(credential, of_the_host, for_stock_5_0, .start = START_CLIENT, .module = &issuing, .clients = STOCK_5_0)
VARIANT(credential, of_the_host, on_stock_6_1, .start = START_CLIENT, .module = &issuing, .server = STOCK_6_1)

IN_CLIENT_CASE(credential, timeout, .module = &issuing)
{
    pmix_byte_object_t credential;
    infos_t info = WITH(yes("unanswered"), number(PMIX_TIMEOUT, 1));
    CHECK_STATUS(PMIx_Get_credential(info.at, info.n, &credential), PMIX_ERR_TIMEOUT, "a silent host");
}

/* A munge daemon of the case's own, at the usual place in a /run that only the case sees. */
static void start_munged(void)
{
    mkdir("/run/munge", 0755);
    redirect(100, "/run/munge/key");
    dprintf(100, "%064d", getpid());
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/usr/sbin/munged", "munged", "--foreground", "--force", "--key-file=/run/munge/key", "--seed-file=/run/munge/seed",
              "--pid-file=/run/munge/pid", (char *) NULL);
        fail("cannot run munged");
    }
    CHECK(EVENTUALLY(access("/run/munge/pid", F_OK) == 0), "munged did not start");
}

ROLE(asks_for_munge) { save(obtain(WITH(text(PMIX_CRED_TYPE, "site,munge,native")))); }

BARE_CASE(credential, munge, .needs = NEEDS_ROOT | NEEDS_PEERS)
{
    make_private("/run");
    start_host();
    pmix_byte_object_t credential;
    pmix_info_t only_munge = text(PMIX_CRED_TYPE, "munge");
    CHECK_STATUS(PMIx_Get_credential(&only_munge, 1, &credential), PMIX_ERR_NOT_AVAILABLE, "with no daemon");
    expect_valid(obtain(WITH(text(PMIX_CRED_TYPE, "munge,native"))), "native", geteuid());
    start_munged();
    add_job("job", 1);
    run_ranks("job", 1, "asks_for_munge");
    expect_valid(saved(), "munge", geteuid());
    CHECK_STATUS(validate(saved()), PMIX_ERR_INVALID_CRED, "a replay");
    unlink("credential");
    join(launch_with("job", 0, "saves_one", (struct launch){.env = ENV("PMIX_MCA_psec=munge")}));
    expect_valid(saved(), "munge", geteuid());
}

ROLE(connects) { CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "PMIx_Fence"); }

/* One rank inherits the server's setting, and one lacks it. */
static void connect_under(const char *mode)
{
    setenv("PMIX_MCA_psec", mode, 1);
    start_host();
    add_job("job", 2);
    pid_t inherits = launch("job", 0, "connects");
    join(launch_with("job", 1, "connects", (struct launch){.env = ENV("PMIX_MCA_psec")}));
    join(inherits);
}

BARE_CASE(greeting, psec_none) { connect_under("none"); }
VARIANT(greeting, psec_none, of_stock_4_2, .start = START_NOTHING, .clients = STOCK_4_2)
VARIANT(greeting, psec_none, of_stock_5_0, .start = START_NOTHING, .clients = STOCK_5_0)
VARIANT(greeting, psec_none, of_stock_6_1, .start = START_NOTHING, .clients = STOCK_6_1)
VARIANT(greeting, psec_none, on_stock_4_2, .start = START_NOTHING, .server = STOCK_4_2)
VARIANT(greeting, psec_none, on_stock_5_0, .start = START_NOTHING, .server = STOCK_5_0)

BARE_ROLE(is_refused) { CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH, "PMIx_Init as another user's rank"); }

BARE_CASE(greeting, psec_none_still_asks_the_kernel)
{
    pmix_proc_t rank = proc("job", 0);
    setenv("PMIX_MCA_psec", "none", 1);
    start_host();
    add_nspace("job", 1, job_map(1));
    CHECK_STATUS(PMIx_server_register_client(&rank, geteuid() + 1, getegid(), NULL, NULL, NULL), PMIX_OPERATION_SUCCEEDED, "register");
    join(launch_with("job", 0, "is_refused", (struct launch){.env = ENV("PMIX_SECURITY_MODE=none")}));
}

BARE_CASE(greeting, psec_munge, .needs = NEEDS_ROOT | NEEDS_PEERS)
{
    make_private("/run");
    start_munged();
    connect_under("munge");
}
VARIANT(greeting, psec_munge, of_stock_4_2, .start = START_NOTHING, .needs = NEEDS_ROOT, .clients = STOCK_4_2)
VARIANT(greeting, psec_munge, on_stock_4_2, .start = START_NOTHING, .needs = NEEDS_ROOT, .server = STOCK_4_2)
