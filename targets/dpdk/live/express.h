/* The two rings from a NIC's worker to its host. Messages in the express ring overtake those in the
 * regular one, but never one of their own flow, and never the other way round. */
#ifndef WEIR_DPDK_LIVE_EXPRESS_H
#define WEIR_DPDK_LIVE_EXPRESS_H

#include "targets/dpdk/live/ring.h"

#define EXPRESS_FLOW_SLOTS (1u << 16)

struct host_rings {
    struct ring regular, express;
};

/* Both of these begin as zeros. */
struct express_sender {
    uint64_t sent;
    /* By flow: the regular ring's position after its last message there. */
    uint32_t regular_until[EXPRESS_FLOW_SLOTS];
};

struct express_receiver {
    uint64_t lead; /* Nanoseconds of express messages that regular ones have yet to make up for. */
};

static inline uint64_t host_rings_level(const struct host_rings *rings)
{
    return ring_level(&rings->regular) + ring_level(&rings->express);
}

/* The ring for a flow's next message. */
struct ring *express_choose(const struct express_sender *sender, struct host_rings *rings,
                            uint32_t flow, bool may_overtake);
void express_publish(struct express_sender *sender, struct host_rings *rings, struct ring *ring,
                     uint32_t flow, struct ring_message *message);

/* The message to take next and its ring, or NULL. */
struct ring_message *express_next(const struct express_receiver *receiver, struct host_rings *rings,
                                  struct ring **ring);

/* Tells how long that message took. */
void express_charge(struct express_receiver *receiver, bool was_express, uint64_t nanoseconds);

#endif
