/* What a case can use: verdicts, argument builders, recording handlers, a host and its clients. */
#ifndef HARNESS_H
#define HARNESS_H

#include <pmix.h>
#include <pmix_server.h>
#include <pmix_tool.h>

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct { pmix_status_t *at; size_t n; } codes_t;
typedef struct { pmix_info_t *at; size_t n; } infos_t;

/* ---- Defining cases (registry.c) ---- */

enum start {
    START_HOST,      /* a case; runs after PMIx_server_init */
    START_NOTHING,   /* a case; the library is not initialised */
    START_CLIENT,    /* a case; runs after PMIx_Init in the only client of a host */
    START_NODES,     /* a case; runs in each of two servers, see cluster.h */
    START_ROLE,      /* a role; runs between PMIx_Init and PMIx_Finalize */
    START_TOOL_ROLE, /* a role; runs as a tool attached to the process that started it */
    START_BARE_ROLE  /* a role; the library is not initialised */
};
enum library { OURS, STOCK_4_2, STOCK_5_0, STOCK_6_1 };
enum needs { NEEDS_ROOT = 1, NEEDS_HWLOC = 2, NEEDS_PEERS = 4 /* anything else that `make peers` installs */ };

struct spec {
    const char *name;
    void (*body)(void);
    enum start start;
    int seconds;                        /* 8 if not given */
    const pmix_server_module_t *module; /* in place of the recording module of host.c */
    infos_t (*info)(void);              /* more info for PMIx_server_init; replaces defaults of the same key */
    enum library server, clients;       /* a stock library moves the case to `make check-peers` */
    enum library other_server;          /* node 1 of a NODES_CASE */
    bool tcp;                           /* clients connect by TCP, as stock ones do */
    unsigned needs;                     /* any of these moves the case to `make check-peers` */
    bool soak;                          /* long: runs only under `make soak` */
    bool real_limits;                   /* needs the kernel's own limits, so it never runs under valgrind */
    bool leak_free;                     /* frees all it is given, so under valgrind a leak fails it */
    long parameter;                     /* for cases that share a body */
};
void define(struct spec spec);
extern const struct spec *this_case; /* in the case and in every role that it starts */

#define DEFINE_(function, registrations)                                            \
    static void function(void);                                                     \
    __attribute__((constructor)) static void define_##function(void) { registrations; } \
    static void function(void)
#define SPEC_(title, function, ...) define((struct spec){.name = title, .body = function, __VA_ARGS__})

/* Each takes fields of `struct spec` as further arguments: CASE(fence, big, .seconds = 30, .tcp = true). */
#define CASE(group, name, ...) DEFINE_(group##_##name, SPEC_(#group "." #name, group##_##name, __VA_ARGS__))
#define BARE_CASE(group, name, ...) CASE(group, name, .start = START_NOTHING, __VA_ARGS__)
#define IN_CLIENT_CASE(group, name, ...) CASE(group, name, .start = START_CLIENT, __VA_ARGS__)
#define CLIENT_CASE(name) IN_CLIENT_CASE(client, name)
#define TIMED_CASE(group, name, how, limit) CASE(group, name, .start = how, .seconds = limit)
/* One body, two cases: event.NAME in a host and client.own_NAME in a client. */
#define HOST_AND_CLIENT_CASE(name)                          \
    DEFINE_(both_##name, SPEC_("event." #name, both_##name); \
            SPEC_("client.own_" #name, both_##name, .start = START_CLIENT))
/* One body for both transports: NAME and NAME_over_tcp. */
#define TWO_WAY_CASE(group, name, ...)                                      \
    DEFINE_(group##_##name, SPEC_(#group "." #name, group##_##name, __VA_ARGS__); \
            SPEC_(#group "." #name "_over_tcp", group##_##name, .tcp = true, __VA_ARGS__))
/* One more case with the body of CASE(group, name), called group.name_suffix. */
#define VARIANT(group, name, suffix, ...) CASE(group, name##_##suffix, __VA_ARGS__) { group##_##name(); }

#define ROLE(name) DEFINE_(role_##name, SPEC_(#name, role_##name, .start = START_ROLE))
#define TOOL_ROLE(name) DEFINE_(role_##name, SPEC_(#name, role_##name, .start = START_TOOL_ROLE))
#define BARE_ROLE(name) DEFINE_(role_##name, SPEC_(#name, role_##name, .start = START_BARE_ROLE))

/* ---- Verdicts and waiting (process.c) ---- */

/* Ends the case. Usable from any thread of the host or of a client; the first reason wins. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define CHECK(condition, ...) do { if (!(condition)) fail(__VA_ARGS__); } while (0)
#define CHECK_STATUS(call, want, what) do {                           \
        doing = (what);                                               \
        pmix_status_t got_ = (call);                                  \
        CHECK(got_ == (want), "%s: got %d, want " #want, what, got_); \
    } while (0)
#define OK(call) CHECK_STATUS(call, PMIX_SUCCESS, #call)
#define GIVES(call, want) CHECK_STATUS(call, want, #call)

extern const char *_Atomic doing; /* named in the reason if the case runs out of time */
extern const char *scratch;       /* directory private to this case and its clients */
extern const char *program;       /* this executable */
extern double slowdown;           /* stretches every time limit, as under valgrind */

#define PATIENCE (4.0 * slowdown) /* seconds to wait for something that must happen */
double now(void);
void back_off(unsigned *microseconds);
#define EVENTUALLY(condition) ({                                    \
        double end_ = now() + PATIENCE;                             \
        unsigned pause_ = 0;                                        \
        while (!(condition) && now() < end_) back_off(&pause_);     \
        (bool) (condition);                                         \
    })

/* Flags between the processes of a case, independent of the library. */
void post(const char *flag, unsigned index);
void await_post(const char *flag, unsigned index);
void join(pid_t client); /* waits for a client and fails unless it passed */
int reap(pid_t client);  /* waits for a client that is meant to die, and returns its wait status */
_Noreturn void pass(void); /* ends this process as passed, with no finalize */

/* ---- Arguments, built without the library's help (support.c) ---- */

#define LIST_(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define CODES(...) ((codes_t){LIST_(pmix_status_t, __VA_ARGS__)})
#define ANY_CODE ((codes_t){NULL, 0})
#define WITH(...) ((infos_t){LIST_(pmix_info_t, __VA_ARGS__)})
#define PLAIN ((infos_t){NULL, 0})

char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));
pmix_proc_t proc(const char *nspace, pmix_rank_t rank);
bool same_proc(pmix_proc_t a, pmix_proc_t b);
pmix_info_t typed(const char *key, pmix_data_type_t type); /* zeroed value */
pmix_info_t yes(const char *key);
pmix_info_t no(const char *key);
pmix_info_t text(const char *key, const char *value);
pmix_info_t number(const char *key, uint32_t value);
pmix_info_t pointer(const char *key, void *value);
pmix_info_t bytes(const char *key, const void *data, size_t size);
pmix_info_t range(pmix_data_range_t value);
pmix_info_t envar(const char *key, const char *name, const char *value, char separator);
pmix_info_t one_proc(const char *key, pmix_proc_t value);
pmix_info_t proc_array(const char *key, const pmix_proc_t *values, size_t n);
#define PROCS(key, ...) proc_array(key, LIST_(pmix_proc_t, __VA_ARGS__))
pmix_info_t info_array(const char *key, infos_t entries);
pmix_info_t rank_info(const char *key, pmix_rank_t rank);
pmix_info_t timeout(int seconds);
infos_t infos_in(const pmix_value_t *array);
infos_t concat(infos_t a, infos_t b);

const pmix_value_t *find(infos_t infos, const char *key); /* NULL if absent */
bool is_text(const pmix_value_t *value, const char *want);
bool is_number(const pmix_value_t *value, uint32_t want);

/* ---- Files (files.c) ---- */

void write_file(const char *path, const char *text);
char *read_file(const char *path);
char *try_read_file(const char *path); /* NULL if it cannot be read */
bool is_there(const char *path);       /* a dangling link is */
int count_entries(const char *directory);

/* ---- Completions of non-blocking calls (support.c) ---- */

struct op {
    atomic_int calls;
    pmix_status_t status;
    size_t id;
    pthread_t thread;
};
void op_done(pmix_status_t status, void *op);
void op_registered(pmix_status_t status, size_t id, void *op);
pmix_status_t await(struct op *op, const char *what);
/* The final status of a call that returned `rc` and may or may not go on to call back. */
pmix_status_t outcome(pmix_status_t rc, struct op *op, const char *what);

/* ---- Recording handlers, one per letter 'A'..'Z' (support.c) ---- */

enum { E1 = 7001, E2, E3, E4, UNUSED_CODE = 7999 };
#define SERIAL "conformance.serial"

struct call {
    size_t id;
    pmix_status_t code;
    pmix_proc_t source;
    pthread_t thread;
    infos_t info, results;         /* copies */
    infos_t live_info, live_results; /* the library's own arrays */
    const pmix_proc_t *live_source;
    pmix_event_notification_cbfunc_fn_t complete;
    void *complete_data;
};

struct probe {
    /* Set by the case. */
    pmix_status_t reply;          /* status passed to the completion function */
    infos_t results;              /* results passed to it */
    atomic_bool defer;            /* return without completing; the case calls finish() */
    void (*hook)(struct call *);  /* runs inside the handler, before the call is recorded */
    /* Recorded. */
    size_t id;
    struct call *last;
    struct call *history[32];     /* the first calls */
    atomic_int calls;
};
struct probe *probe(char letter);
pmix_notification_fn_t handler(char letter);

pmix_status_t try_add(char letter, codes_t codes, infos_t directives); /* blocking registration */
void add(char letter, codes_t codes, infos_t directives);              /* ... that must succeed */
pmix_status_t add_later(char letter, codes_t codes, infos_t directives, struct op *op);
void drop(char letter);                                                /* blocking deregistration */
void finish(struct call *call, pmix_status_t status);

/* notify() is PMIx_Notify_event plus waiting for its callback. The emit functions forbid caching,
 * so that handlers registered later in the case cannot see the event. */
void notify(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range, infos_t info);
void emit(pmix_status_t code, infos_t info); /* from this process, to this process */
void emit_from(pmix_proc_t source, pmix_status_t code, infos_t info); /* host only; global range */
void emit_nowait(pmix_status_t code, infos_t info);

void round_trip(void);  /* one request through the progress thread */
void settle(void);      /* time for anything unwanted to happen */
const char *take_calls(size_t at_least); /* letters of the handlers run since the last take */
void expect_at(int line, const char *letters, bool ordered);
#define expect(letters) expect_at(__LINE__, letters, true)
#define expect_in_any_order(letters) expect_at(__LINE__, letters, false)

void hold_progress_thread(void); /* parks it inside an event handler */
void release_progress_thread(void);
void stop_progress_thread(void); /* PMIx_Progress_thread_stop */

/* ---- The host and its jobs (host.c) ---- */

extern pmix_proc_t me;

struct upcalls {
    atomic_int events;               /* notify_event upcalls for codes E1..E4 */
    pmix_proc_t event_source;
    atomic_bool node_down_requested; /* register_events named PMIX_EVENT_NODE_DOWN */
    atomic_bool defer_registration;  /* leave that request for the case to answer */
    pmix_op_cbfunc_t answer;
    void *answer_data;
};
extern struct upcalls host;

extern const pmix_server_module_t recording_module; /* fills `host` */

void start_host(void); /* with the module and info that the case names */
void start_host_with(const pmix_server_module_t *module, infos_t info);
void stop_host(void);
infos_t job_map(unsigned size);
void add_job(const char *nspace, unsigned size); /* the namespace and its clients, all local */
void add_job_with(const char *nspace, unsigned size, infos_t more);
void add_nspace(const char *nspace, unsigned local_size, infos_t info); /* with just this info */
void add_client(const char *nspace, pmix_rank_t rank);
void drop_job(const char *nspace);
#define REGISTERED_KEY "conformance.registered" /* add_job sets it to the namespace's name */

void setup(const char *nspace, infos_t info); /* blocking PMIx_server_setup_local_support */
const pmix_value_t *job_value(const char *nspace, const char *key); /* NULL if not found */

char **make_env(const char *const *entries);
#define ENV(...) make_env((const char *const[]){__VA_ARGS__, NULL})
char **fork_env(const char *nspace, pmix_rank_t rank, char **env); /* PMIx_server_setup_fork */
const char *env_value(char **env, const char *name);
void check_env(char **env, const char *name, const char *want); /* NULL: must be absent */

/* ---- Starting roles (launch.c) ---- */

struct launch {
    enum library library; /* if OURS, the case's `clients` */
    bool tcp;
    char **env;           /* ENV("NAME=value", "NAME_TO_UNSET"), applied last */
};
/* A role as a registered client: its environment goes through PMIx_server_setup_fork. */
pid_t launch(const char *nspace, pmix_rank_t rank, const char *role);
pid_t launch_with(const char *nspace, pmix_rank_t rank, const char *role, struct launch how);
void run_ranks(const char *nspace, unsigned size, const char *role); /* launches them all, and joins them */
/* A role that is nobody's client: a tool, a singleton or another server. */
pid_t start_role(const char *role);
pid_t start_role_with(const char *role, struct launch how);
const char *library_path(enum library library);

#endif
