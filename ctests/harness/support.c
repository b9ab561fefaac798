/* Argument builders, completions and recording handlers. Cases are short-lived: nothing is freed. */
#include "harness.h"

#include <dlfcn.h>
#include <stdarg.h>

enum { ROUND_TRIP_CODE = 8001, HOLD_CODE };

static void *duplicate(const void *data, size_t size)
{
    void *copy = malloc(size + 1);
    CHECK(copy, "harness: out of memory");
    return size ? memcpy(copy, data, size) : copy;
}

/* ---- Arguments ---- */

char *formatted(const char *format, ...)
{
    char *result;
    va_list args;
    va_start(args, format);
    CHECK(vasprintf(&result, format, args) >= 0, "harness: out of memory");
    va_end(args);
    return result;
}

pmix_proc_t proc(const char *nspace, pmix_rank_t rank)
{
    pmix_proc_t p = {.rank = rank};
    snprintf(p.nspace, sizeof p.nspace, "%s", nspace);
    return p;
}

bool same_proc(pmix_proc_t a, pmix_proc_t b)
{
    return a.rank == b.rank && strcmp(a.nspace, b.nspace) == 0;
}

pmix_info_t typed(const char *key, pmix_data_type_t type)
{
    pmix_info_t info;
    memset(&info, 0, sizeof info);
    snprintf(info.key, sizeof info.key, "%s", key);
    info.value.type = type;
    return info;
}

#define INFO(key, type, field, ...) \
    ({ pmix_info_t info_ = typed(key, type); info_.value.data.field = (__VA_ARGS__); info_; })

pmix_info_t yes(const char *key) { return INFO(key, PMIX_BOOL, flag, true); }
pmix_info_t no(const char *key) { return INFO(key, PMIX_BOOL, flag, false); }
pmix_info_t text(const char *key, const char *value) { return INFO(key, PMIX_STRING, string, strdup(value)); }
pmix_info_t number(const char *key, uint32_t value) { return INFO(key, PMIX_UINT32, uint32, value); }
pmix_info_t pointer(const char *key, void *value) { return INFO(key, PMIX_POINTER, ptr, value); }
pmix_info_t range(pmix_data_range_t value) { return INFO(PMIX_RANGE, PMIX_DATA_RANGE, range, value); }

pmix_info_t bytes(const char *key, const void *data, size_t size)
{
    return INFO(key, PMIX_BYTE_OBJECT, bo, (pmix_byte_object_t){duplicate(data, size), size});
}

pmix_info_t envar(const char *key, const char *name, const char *value, char separator)
{
    return INFO(key, PMIX_ENVAR, envar, (pmix_envar_t){strdup(name), strdup(value), separator});
}

pmix_info_t one_proc(const char *key, pmix_proc_t value)
{
    return INFO(key, PMIX_PROC, proc, duplicate(&value, sizeof value));
}

pmix_info_t proc_array(const char *key, const pmix_proc_t *values, size_t n)
{
    pmix_data_array_t array = {PMIX_PROC, n, duplicate(values, n * sizeof *values)};
    return INFO(key, PMIX_DATA_ARRAY, darray, duplicate(&array, sizeof array));
}

pmix_info_t info_array(const char *key, infos_t entries)
{
    pmix_info_t info = typed(key, PMIX_DATA_ARRAY);
    info.value.data.darray = malloc(sizeof(pmix_data_array_t));
    *info.value.data.darray = (pmix_data_array_t){PMIX_INFO, entries.n, concat(entries, PLAIN).at};
    return info;
}

pmix_info_t rank_info(const char *key, pmix_rank_t rank)
{
    pmix_info_t info = number(key, rank);
    info.value.type = PMIX_PROC_RANK;
    return info;
}

pmix_info_t timeout(int seconds)
{
    pmix_info_t info = typed(PMIX_TIMEOUT, PMIX_INT);
    info.value.data.integer = seconds;
    return info;
}

infos_t infos_in(const pmix_value_t *array)
{
    CHECK(array && array->type == PMIX_DATA_ARRAY && array->data.darray->type == PMIX_INFO, "no array of infos");
    return (infos_t){array->data.darray->array, array->data.darray->size};
}

infos_t concat(infos_t a, infos_t b)
{
    infos_t both = {calloc(a.n + b.n + 1, sizeof(pmix_info_t)), a.n + b.n};
    for (size_t i = 0; i < both.n; i++) both.at[i] = i < a.n ? a.at[i] : b.at[i - a.n];
    return both;
}

const pmix_value_t *find(infos_t infos, const char *key)
{
    for (size_t i = 0; i < infos.n; i++)
        if (strcmp(infos.at[i].key, key) == 0) return &infos.at[i].value;
    return NULL;
}

bool is_text(const pmix_value_t *value, const char *want)
{
    return value && value->type == PMIX_STRING && value->data.string && !strcmp(value->data.string, want);
}

bool is_number(const pmix_value_t *value, uint32_t want)
{
    return value && value->type == PMIX_UINT32 && value->data.uint32 == want;
}

/* ---- Completions ---- */

void op_registered(pmix_status_t status, size_t id, void *data)
{
    struct op *op = data;
    CHECK(op->calls == 0, "a completion callback ran twice");
    op->status = status;
    op->id = id;
    op->thread = pthread_self();
    op->calls++;
}

void op_done(pmix_status_t status, void *op)
{
    op_registered(status, 0, op);
}

pmix_status_t await(struct op *op, const char *what)
{
    CHECK(EVENTUALLY(op->calls > 0), "%s: the callback never ran", what);
    return op->status;
}

pmix_status_t outcome(pmix_status_t rc, struct op *op, const char *what)
{
    if (rc == PMIX_SUCCESS) return await(op, what);
    return rc == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : rc;
}

/* ---- Recording handlers ---- */

static struct probe probes[26];
static pthread_mutex_t record_lock = PTHREAD_MUTEX_INITIALIZER;
static char trace[200];
static atomic_size_t trace_length;

struct probe *probe(char letter)
{
    return &probes[letter - 'A'];
}

/* Strings and procs are copied; of other values that own memory, only the type may be used. */
static infos_t snapshot(infos_t live)
{
    CHECK(live.at || live.n == 0, "a handler got a NULL array with a count of %zu", live.n);
    infos_t copy = concat(live, PLAIN);
    for (size_t i = 0; i < copy.n; i++) {
        pmix_value_t *v = &copy.at[i].value;
        if (v->type == PMIX_STRING && v->data.string) v->data.string = strdup(v->data.string);
        if (v->type == PMIX_PROC && v->data.proc) v->data.proc = duplicate(v->data.proc, sizeof(pmix_proc_t));
        if (v->type == PMIX_DATA_ARRAY && v->data.darray && v->data.darray->type == PMIX_PROC) {
            v->data.darray = duplicate(v->data.darray, sizeof *v->data.darray);
            v->data.darray->array = duplicate(v->data.darray->array, v->data.darray->size * sizeof(pmix_proc_t));
        }
    }
    return copy;
}

static void record(char letter, struct call arguments)
{
    struct probe *p = probe(letter);
    if (arguments.code == ROUND_TRIP_CODE || arguments.code == HOLD_CODE) {
        finish(&arguments, PMIX_SUCCESS);
        return;
    }
    CHECK(arguments.live_source, "handler %c got a NULL source", letter);
    CHECK(arguments.complete, "handler %c got a NULL completion function", letter);
    struct call *call = duplicate(&arguments, sizeof arguments);
    call->source = *call->live_source;
    call->thread = pthread_self();
    call->info = snapshot(call->live_info);
    call->results = snapshot(call->live_results);
    if (p->hook) p->hook(call);

    bool defer = p->defer;
    pmix_status_t reply = p->reply;
    infos_t results = p->results;
    pthread_mutex_lock(&record_lock);
    p->last = call;
    if (p->calls < (int) COUNT(p->history)) p->history[p->calls] = call;
    p->calls++;
    if (trace_length < sizeof trace - 1) trace[trace_length++] = letter;
    pthread_mutex_unlock(&record_lock);
    if (!defer) call->complete(reply, results.at, results.n, NULL, NULL, call->complete_data);
}

#define LETTERS(f) f(A) f(B) f(C) f(D) f(E) f(F) f(G) f(H) f(I) f(J) f(K) f(L) f(M) \
                   f(N) f(O) f(P) f(Q) f(R) f(S) f(T) f(U) f(V) f(W) f(X) f(Y) f(Z)
#define DEFINE_HANDLER(letter)                                                                    \
    static void handler_##letter(size_t id, pmix_status_t code, const pmix_proc_t *source,        \
                                 pmix_info_t info[], size_t ninfo, pmix_info_t *results,          \
                                 size_t nresults, pmix_event_notification_cbfunc_fn_t complete,   \
                                 void *data)                                                      \
    {                                                                                             \
        record(#letter[0], (struct call){.id = id, .code = code, .live_source = source,           \
                                         .live_info = {info, ninfo},                              \
                                         .live_results = {results, nresults},                     \
                                         .complete = complete, .complete_data = data});           \
    }
#define NAME_HANDLER(letter) handler_##letter,
LETTERS(DEFINE_HANDLER)

pmix_notification_fn_t handler(char letter)
{
    static const pmix_notification_fn_t all[] = {LETTERS(NAME_HANDLER)};
    return all[letter - 'A'];
}

pmix_status_t try_add(char letter, codes_t codes, infos_t directives)
{
    doing = "blocking PMIx_Register_event_handler";
    pmix_status_t rc = PMIx_Register_event_handler(codes.at, codes.n, directives.at, directives.n,
                                                   handler(letter), NULL, NULL);
    if (rc >= 0) probe(letter)->id = rc;
    return rc;
}

void add(char letter, codes_t codes, infos_t directives)
{
    pmix_status_t rc = try_add(letter, codes, directives);
    CHECK(rc >= 0, "registering handler %c returned %d", letter, rc);
}

pmix_status_t add_later(char letter, codes_t codes, infos_t directives, struct op *op)
{
    doing = "non-blocking PMIx_Register_event_handler";
    if (codes.at) codes.at = duplicate(codes.at, codes.n * sizeof *codes.at);
    if (directives.at) directives = concat(directives, PLAIN);
    return PMIx_Register_event_handler(codes.at, codes.n, directives.at, directives.n,
                                       handler(letter), op_registered, op);
}

void drop(char letter)
{
    doing = "blocking PMIx_Deregister_event_handler";
    pmix_status_t rc = PMIx_Deregister_event_handler(probe(letter)->id, NULL, NULL);
    CHECK(rc == PMIX_SUCCESS || rc == PMIX_OPERATION_SUCCEEDED,
          "deregistering handler %c returned %d", letter, rc);
}

void finish(struct call *call, pmix_status_t status)
{
    call->complete(status, NULL, 0, NULL, NULL, call->complete_data);
}

/* ---- Raising events ---- */

void notify(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range, infos_t info)
{
    struct op *op = calloc(1, sizeof *op);
    CHECK_STATUS(outcome(PMIx_Notify_event(code, source, range, info.at, info.n, op_done, op), op,
                         "PMIx_Notify_event"),
                 PMIX_SUCCESS, "PMIx_Notify_event");
}

void emit(pmix_status_t code, infos_t info)
{
    notify(code, &me, PMIX_RANGE_PROC_LOCAL, concat(info, WITH(yes(PMIX_EVENT_DO_NOT_CACHE))));
}

void emit_from(pmix_proc_t source, pmix_status_t code, infos_t info)
{
    notify(code, &source, PMIX_RANGE_GLOBAL, concat(info, WITH(yes(PMIX_EVENT_DO_NOT_CACHE))));
}

void emit_nowait(pmix_status_t code, infos_t info)
{
    info = concat(info, WITH(yes(PMIX_EVENT_DO_NOT_CACHE)));
    doing = "PMIx_Notify_event";
    pmix_status_t rc = PMIx_Notify_event(code, &me, PMIX_RANGE_PROC_LOCAL, info.at, info.n, op_done,
                                         calloc(1, sizeof(struct op)));
    CHECK(rc == PMIX_SUCCESS || rc == PMIX_OPERATION_SUCCEEDED, "PMIx_Notify_event returned %d", rc);
}

void round_trip(void)
{
    emit(ROUND_TRIP_CODE, WITH(yes(PMIX_EVENT_NON_DEFAULT)));
}

void settle(void)
{
    for (int i = 0; i < 3; i++) {
        usleep(3000);
        round_trip();
    }
}

const char *take_calls(size_t at_least)
{
    EVENTUALLY(trace_length >= at_least);
    pthread_mutex_lock(&record_lock);
    char *letters = strndup(trace, trace_length);
    trace_length = 0;
    pthread_mutex_unlock(&record_lock);
    return letters;
}

static int by_letter(const void *a, const void *b)
{
    return *(const char *) a - *(const char *) b;
}

void expect_at(int line, const char *letters, bool ordered)
{
    EVENTUALLY(trace_length >= strlen(letters));
    settle();
    const char *ran = take_calls(0);
    char *got = strdup(ran), *want = strdup(letters);
    if (!ordered) {
        qsort(got, strlen(got), 1, by_letter);
        qsort(want, strlen(want), 1, by_letter);
    }
    CHECK(strcmp(got, want) == 0, "line %d: handlers run \"%s\", want \"%s\"%s", line, ran, letters,
          ordered ? "" : " in any order");
}

/* ---- The progress thread ---- */

static atomic_bool held, released;

static void hold(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                 size_t ninfo, pmix_info_t *results, size_t nresults,
                 pmix_event_notification_cbfunc_fn_t complete, void *data)
{
    held = true;
    for (unsigned pause = 0; !released;) back_off(&pause);
    complete(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
}

void hold_progress_thread(void)
{
    pmix_status_t code = HOLD_CODE;
    CHECK(PMIx_Register_event_handler(&code, 1, NULL, 0, hold, NULL, NULL) >= 0,
          "could not register a plain handler");
    emit_nowait(code, WITH(yes(PMIX_EVENT_NON_DEFAULT)));
    CHECK(EVENTUALLY(held), "a plain handler was never invoked");
}

void release_progress_thread(void)
{
    released = true;
}

void stop_progress_thread(void)
{
    void (*stop)(const pmix_info_t *, size_t) = dlsym(RTLD_DEFAULT, "PMIx_Progress_thread_stop");
    CHECK(stop, "the library lacks PMIx_Progress_thread_stop");
    doing = "PMIx_Progress_thread_stop";
    stop(NULL, 0);
}
