/* A NIC worker's opinion of its host. */
#ifndef WEIR_DPDK_LIVE_HOST_WATCH_H
#define WEIR_DPDK_LIVE_HOST_WATCH_H

#include "targets/dpdk/live/ring.h"

/* Levels of the ring to the host. The rest of it is kept for fetches and for one burst. */
#define HOST_BEHIND_BYTES (RING_BYTES / 8)
#define HOST_RATIONED_BYTES (RING_BYTES / 2)
#define HOST_OVERLOADED_BYTES (RING_BYTES / 8 * 5)

struct host_watch {
    atomic_bool is_present; /* Attached, and not stopped by a signal. */
    uint8_t state;          /* WEIR_HOST_* */
    uint64_t heartbeat, silence, waited, looked_at;
};

/* Returns the new state. */
uint8_t host_watch_update(struct host_watch *watch, uint64_t heartbeat, uint64_t level,
                          uint64_t now);

/* Whether the host is behind, and may yet catch up if frames are left in the ports. */
bool host_watch_advises_waiting(const struct host_watch *watch);

#endif
