/* What the safety cases share: a peer that speaks the protocol by hand, and measures of this process. */
#ifndef SAFETY_H
#define SAFETY_H

#include "harness.h"

#include <signal.h>
#include <sys/socket.h>

#define MIB ((size_t) 1 << 20)

/* ---- The hand-made peer (peer.c). It only ever reaches the server that the case has started. ---- */

enum command { JOB_INFO = 0, COMMIT = 2, FENCE, GET, FINALIZE, PUBLISH, NOTIFY = 12, JOB_CONTROL = 18 };
typedef struct { struct sockaddr_storage at; socklen_t size; } address_t;
typedef pmix_data_buffer_t message_t;

address_t address_in(char **env); /* by the case's transport, from what PMIx_server_setup_fork gave */
int dial(void);                   /* the server in this process, or in the parent of a fork */
bool send_all(int peer, const void *data, size_t size);
void greet(int peer, const char *nspace, pmix_rank_t rank, uid_t claimed);
void greet_as_tool(int peer);
bool is_welcomed(int peer);
int admitted(const char *nspace, pmix_rank_t rank);
bool is_closed(int peer); /* reads until the end, for at most PATIENCE */

message_t request(enum command command);
void append(message_t *message, pmix_data_type_t type, const void *item);
void append_list(message_t *message, pmix_data_type_t type, const void *items, size_t n);
message_t get_request(const char *nspace, pmix_rank_t rank, const char *key);
message_t fence_request(void);
bool send_header(int peer, uint32_t length);
bool send_message(int peer, const message_t *message);
pmix_status_t read_status(int peer);
pmix_status_t ask(int peer, message_t message); /* frees the message */

/* ---- Ranks and measures (support.c) ---- */

enum { ALICE = 60001, BOB = 60002 }; /* users that own nothing else */
void add_job_of(uid_t user, const char *nspace, unsigned size);
void become(uid_t user);
void init_as(uid_t user); /* in a BARE_ROLE */
void publish_value(const char *key, const void *data, size_t size); /* put and commit */
pmix_status_t try_get(const char *nspace, pmix_rank_t rank, const char *key, infos_t directives);
void check_still_serving(void); /* runs a new job of two ranks */
void kill_and_reap(pid_t process);
size_t heap_in_use(void);
char *log_so_far(void);

#endif
