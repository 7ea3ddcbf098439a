/* The NIC's thread that lets host matchers in, and tells the workers when one stops or ends. */
#ifndef WEIR_DPDK_LIVE_HOST_KEEPER_H
#define WEIR_DPDK_LIVE_HOST_KEEPER_H

#include "targets/dpdk/live/nic_worker.h"

struct host_keeper {
    const struct link *link;
    struct nic_worker *workers; /* One for each lane. They must be running. */
    int listener;
    pthread_t thread;
    atomic_bool stops;
};

/* False after saying why. */
bool host_keeper_start(struct host_keeper *keeper, const char *folder);
void host_keeper_stop(struct host_keeper *keeper);

#endif
