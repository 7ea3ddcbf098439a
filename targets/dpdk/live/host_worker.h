/* One of the live host matcher's packet threads, on a lane of the link or on a port. */
#ifndef WEIR_DPDK_LIVE_HOST_WORKER_H
#define WEIR_DPDK_LIVE_HOST_WORKER_H

#include "host_fullmatch/host.h"
#include "targets/dpdk/live/link.h"
#include "targets/dpdk/ports/port.h"
#include "targets/nfp/ticket_order.h"

struct host_worker {
    struct thread thread;
    struct host *host;
    uint64_t ticked_at;
    uint64_t unsent;

    struct lane *lane;
    struct express_receiver receiver;
    struct bell nic_bell;
    bool is_stalled;

    struct port_queue *queue;
    struct ticket_order *order;
    atomic_bool is_asleep;
};

/* Each returns the configuration of the worker's host, but for its number. */
struct host_config host_worker_on_lane(struct host_worker *worker, const struct link *link,
                                       uint32_t lane);
struct host_config host_worker_on_port(struct host_worker *worker, struct port *port);

/* Stops the thread, and judges what has arrived. */
void host_worker_finish(struct host_worker *worker);

#endif
