/* Finds out what a followed flow carries, feeds its parser, and steers the NIC. */
#ifndef WEIR_HOST_SESSION_H
#define WEIR_HOST_SESSION_H

#include <sys/queue.h>

#include "host_fullmatch/counters.h"
#include "host_fullmatch/protocols/crowding.h"
#include "host_fullmatch/protocols/parser.h"
#include "host_fullmatch/protocols/pool.h"
#include "host_fullmatch/reserve.h"
#include "host_fullmatch/window.h"

struct inspector;

/* What all sessions share. */
struct sessions {
    struct inspector *inspector;
    struct counters *counters;
    struct pool pool;
    struct reserve for_bombs;
    TAILQ_HEAD(, session) by_age;
    struct weight_class classes[WEIGHT_CLASSES];
};

void sessions_open(struct sessions *all, struct inspector *inspector, struct counters *counters);

/* Ends the sessions that have long been idle. They start over if their flows go on. */
void sessions_tick(struct sessions *all, uint64_t nanoseconds);

/* Inspects what is left of each unfinished message. Sessions parse nothing afterwards. */
void sessions_finish(struct sessions *all);

/* NULL when memory is out. */
struct session *session_open(struct sessions *all);

/* Inspects what is left, and frees it. Takes NULL. */
void session_close(struct session *session);

/* Inspects a suspect of the session's flow, parsing its bytes if it has the view PROTOCOL. */
void session_take(struct session *session, struct suspect *suspect, struct window window);

/* Says in a verdict what the NIC is to hand over next. */
void session_steer(const struct session *session, struct weir_host *verdict);

/* Adds "app_proto" and the protocol's own members to an alert. `transaction` may be NULL. */
void session_describe(struct session *session, struct transaction *transaction, json_t *event);

#endif
