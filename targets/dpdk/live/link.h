/* The shared memory between the software NIC and the host matcher. The NIC makes it, and gives it
 * to one host at a time over a socket, whose closing tells each that the other has gone. */
#ifndef WEIR_DPDK_LIVE_LINK_H
#define WEIR_DPDK_LIVE_LINK_H

#include "targets/dpdk/live/express.h"
#include "targets/dpdk/live/ledger.h"
#include "targets/dpdk/live/thread.h"

#define LINK_SOCKET "link.sock"

/* Joins one of the NIC's workers to one of the host's. */
struct lane {
    struct host_rings to_host;
    struct ring to_nic;
    _Alignas(64) _Atomic uint64_t heartbeat;
    _Alignas(64) atomic_bool host_is_asleep;
    _Alignas(64) atomic_bool nic_is_asleep;
    struct ledger ledger;
};

struct link {
    uint32_t lane_count;
    struct lane *lanes;
    /* The memory, then the two bells of each lane. */
    int descriptors[1 + 2 * MOST_WORKERS];
};

/* Each returns false with errno set. */
bool link_create(struct link *link, uint32_t lane_count);
bool link_give(const struct link *link, int connection);
bool link_take(struct link *link, uint32_t lane_count, int connection);

static inline struct bell link_nic_bell(const struct link *link, uint32_t lane)
{
    return (struct bell){link->descriptors[1 + 2 * lane], &link->lanes[lane].nic_is_asleep};
}

static inline struct bell link_host_bell(const struct link *link, uint32_t lane)
{
    return (struct bell){link->descriptors[2 + 2 * lane], &link->lanes[lane].host_is_asleep};
}

#endif
