/* The inside of a host, for its group. */
#ifndef WEIR_HOST_WORKER_H
#define WEIR_HOST_WORKER_H

#include <pthread.h>
#include <stdatomic.h>

#include "host_fullmatch/sequencer.h"

struct host {
    const struct host_group_config *group;
    struct host_config config;
    pthread_mutex_t lock;   /* Held through each call, on live ports. */
    atomic_bool is_awaited; /* The group wants the lock, which a busy worker would never give up. */
    struct counters counters;
    struct flows flows;
    struct history *history;
    struct eve *eve;
    struct inspector *inspector;
    struct slow_path *slow_path;
    struct sequencer sequencer;
};

/* It has no rules yet, and no link. NULL when memory is out. */
struct host *worker_open(const struct host_group_config *group, uint32_t worker, struct logs *logs);

/* Takes NULL. */
void worker_close(struct host *host);

/* Between these, the host is between two messages and another thread may touch it. */
void worker_pause(struct host *host);
void worker_resume(struct host *host);

#endif
