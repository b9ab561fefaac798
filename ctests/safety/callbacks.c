/* Each callback runs exactly once, whatever threads, handlers, hosts and forks do. */
#include "safety.h"

enum { THREADS = 6, ROUNDS = 300 };

/* One handler's life. */
static struct life {
    struct op registered, notified, deregistered;
    bool accepted[3];
    atomic_int events;
} lives[THREADS][ROUNDS];
static atomic_bool finalized;
static atomic_int rounds_done;

static void completed(pmix_status_t status, void *op)
{
    CHECK(!finalized, "a callback ran after finalize had returned");
    op_done(status, op);
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t ninfo,
                     pmix_info_t results[], size_t nresults, pmix_event_notification_cbfunc_fn_t done, void *data)
{
    struct life *life = find((infos_t){info, ninfo}, PMIX_EVENT_RETURN_OBJECT)->data.ptr;
    CHECK(!finalized, "a handler ran after finalize");
    CHECK(life->registered.calls == 1, "a handler ran before its registration had been answered");
    CHECK(life->deregistered.calls == 0 || life->deregistered.status, "a handler ran after its deregistration");
    life->events++;
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, data);
}

static pthread_rwlock_t calling = PTHREAD_RWLOCK_INITIALIZER;

static void *churn(void *own)
{
    pmix_info_t uncached = yes(PMIX_EVENT_DO_NOT_CACHE);
    for (struct life *life = own; life < (struct life *) own + ROUNDS && PMIx_Initialized(); life++, rounds_done++) {
        pmix_status_t code = 10000 + (life - lives[0]);
        pmix_info_t object = pointer(PMIX_EVENT_RETURN_OBJECT, life);
        pthread_rwlock_rdlock(&calling);
        life->accepted[0] = !PMIx_Register_event_handler(&code, 1, &object, 1, on_event, op_registered, &life->registered);
        if (life->accepted[0] && await(&life->registered, "a registration") == PMIX_SUCCESS) {
            life->accepted[1] = !PMIx_Notify_event(code, &me, PMIX_RANGE_PROC_LOCAL, &uncached, 1, completed, &life->notified);
            life->accepted[2] = !PMIx_Deregister_event_handler(life->registered.id, completed, &life->deregistered);
        }
        pthread_rwlock_unlock(&calling);
    }
    return NULL;
}

static void account_for_callbacks(pmix_status_t (*finalize)(void))
{
    bool racing = this_case->parameter;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, churn, lives[i]);
    for (unsigned pause = 0; rounds_done < THREADS * ROUNDS / (racing ? 4 : 1);) back_off(&pause);
    CHECK_STATUS(finalize(), PMIX_SUCCESS, "finalize");
    /* A call that was entered before finalize returned may still be failing its own callback. */
    pthread_rwlock_wrlock(&calling);
    finalized = true;
    pthread_rwlock_unlock(&calling);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    usleep(50 * 1000);
    for (struct life *life = lives[0]; life < lives[0] + THREADS * ROUNDS; life++) {
        int calls[] = {life->registered.calls, life->notified.calls, life->deregistered.calls};
        for (int i = 0; i < 3; i++)
            CHECK(calls[i] == life->accepted[i] && (racing || calls[i]), "callback %d ran %d times", i, calls[i]);
        CHECK(racing ? life->events <= 1 : life->events == 1, "a handler ran %d times", life->events);
    }
}

CASE(once, with_many_threads, .seconds = 30) { account_for_callbacks(PMIx_server_finalize); }
VARIANT(once, with_many_threads, racing_finalize, .parameter = true, .seconds = 30)

static pmix_status_t finalize_client(void)
{
    return PMIx_Finalize(NULL, 0);
}

TWO_WAY_CASE(once, with_many_threads_in_a_client, .start = START_CLIENT, .seconds = 30) { account_for_callbacks(finalize_client); }
TWO_WAY_CASE(once, with_many_threads_in_a_client_racing_finalize, .start = START_CLIENT, .parameter = true, .seconds = 30)
{
    account_for_callbacks(finalize_client);
}

static atomic_int swallowed;

static void swallow(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t ninfo,
                    pmix_info_t results[], size_t nresults, pmix_event_notification_cbfunc_fn_t done, void *data)
{
    swallowed++;
}

static size_t heap_after_events(int count, size_t size)
{
    pmix_info_t info[] = {yes(PMIX_EVENT_DO_NOT_CACHE), typed("payload", PMIX_BYTE_OBJECT)};
    info[1].value.data.bo = (pmix_byte_object_t){calloc(1, size), size};
    swallowed = 0;
    for (int i = 0; i < count; i++)
        CHECK(PMIx_Notify_event(E1, &me, PMIX_RANGE_PROC_LOCAL, info, 2, NULL, NULL) == PMIX_SUCCESS, "notify");
    CHECK(EVENTUALLY(swallowed == count), "only %d of %d events came", swallowed, count);
    free(info[1].value.data.bo.bytes);
    return heap_in_use();
}

CASE(once, a_handler_that_never_completes_holds_nothing_up_and_keeps_a_bounded_amount, .seconds = 40)
{
    CHECK(PMIx_Register_event_handler(&(pmix_status_t){E1}, 1, NULL, 0, swallow, NULL, NULL) >= 0, "register");
    size_t at_bound = heap_after_events(4096, 1), later = heap_after_events(3 * 4096, 1);
    CHECK(later < at_bound + MIB, "the heap went from %zu to %zu", at_bound, later);
    /* There are two copies of each: the library's, and the one for C. */
    CHECK(heap_after_events(200, 2 * MIB) < later + 2 * 260 * MIB, "large events take %zu MiB", heap_in_use() / MIB);
    stop_host();
}

static pmix_op_cbfunc_t late_done;
static void *late_data;
static const pmix_info_t *_Atomic late_info;

static pmix_status_t misbehave(const pmix_proc_t *who, const pmix_info_t info[], size_t n, pmix_op_cbfunc_t done,
                               void *data)
{
    if (strcmp(info[0].key, "twice") == 0) {
        done(PMIX_SUCCESS, data);
        done(PMIX_ERROR, data);
        return PMIX_ERR_BAD_PARAM;
    }
    late_done = done, late_data = data, late_info = info;
    return PMIX_SUCCESS;
}

static const pmix_server_module_t sloppy_host = {.publish = misbehave};

ROLE(publishes)
{
    static struct op op;
    CHECK_STATUS(PMIx_Publish_nb(WITH(text("twice", "x")).at, 1, op_done, &op), PMIX_SUCCESS, "PMIx_Publish_nb");
    CHECK_STATUS(await(&op, "PMIx_Publish_nb"), PMIX_SUCCESS, "the host's first answer");
    static struct op pending;
    CHECK_STATUS(PMIx_Publish_nb(WITH(text("late", "x")).at, 1, op_done, &pending), PMIX_SUCCESS, "PMIx_Publish_nb");
    PMIx_Finalize(NULL, 0);
    CHECK(op.calls == 1 && pending.calls == 1 && pending.status < 0, "%d and %d callbacks", op.calls, pending.calls);
    pass();
}

TWO_WAY_CASE(once, a_host_may_answer_twice_or_after_finalize, .module = &sloppy_host)
{
    add_job("job", 1);
    run_ranks("job", 1, "publishes");
    drop_job("job");
    stop_host();
    CHECK(late_info && strcmp(late_info[0].key, "late") == 0, "the upcall's arguments are gone");
    late_done(PMIX_SUCCESS, late_data);
    start_host();
    late_done(PMIX_SUCCESS, late_data);
    check_still_serving();
}

TWO_WAY_CASE(forked, a_ranks_child_gets_errors_and_leaves_its_parent_connected, .start = START_CLIENT)
{
    pid_t child = fork();
    if (child == 0) {
        static struct op op;
        CHECK(PMIx_Fence(NULL, 0, NULL, 0) < 0 && PMIx_Fence_nb(NULL, 0, NULL, 0, op_done, &op) < 0, "a fence worked");
        CHECK(try_get("other", 0, "key", PLAIN) < 0 && try_add('A', ANY_CODE, PLAIN) < 0, "a call worked");
        CHECK(PMIx_Finalize(NULL, 0) < 0 && PMIx_Init(NULL, NULL, 0) < 0 && op.calls == 0, "finalize or init worked");
        pass();
    }
    join(child);
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_SUCCESS, "the parent's fence");
}

static void *keep_busy(void *unused)
{
    pmix_proc_t other = proc("other", 0);
    for (int i = 0; i < 1000000 && !finalized; i++) {
        PMIx_server_register_nspace(other.nspace, 0, NULL, 0, NULL, NULL);
        PMIx_server_deregister_nspace(other.nspace, NULL, NULL);
    }
    return NULL;
}

BARE_CASE(forked, setup_fork_takes_no_lock_that_a_busy_logging_parent_holds, .seconds = 30)
{
    setenv("PMIX_LOG", "trace", 1);
    CHECK(freopen("/dev/null", "w", stderr), "freopen: %m");
    start_host();
    add_job("job", 1);
    setup("job", WITH(envar(PMIX_SET_ENVAR, "COLOUR", "blue", ':')));
    pthread_t busy;
    pthread_create(&busy, NULL, keep_busy, NULL);
    for (int i = 0; i < 150; i++) {
        pid_t child = fork();
        if (child == 0) {
            check_env(fork_env("job", 0, ENV("A=b")), "COLOUR", "blue");
            pass();
        }
        join(child);
    }
    finalized = true;
    pthread_join(busy, NULL);
}
