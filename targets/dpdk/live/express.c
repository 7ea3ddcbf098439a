#include "targets/dpdk/live/express.h"

#include <rte_common.h>

#include "targets/dpdk/clock.h"

/* After so long a run of express messages, older regular ones get a quarter of the time. */
#define LONGEST_LEAD MILLISECOND
#define EXPRESS_WEIGHT 3

static bool waits_in(const struct ring *ring, uint32_t until)
{
    uint64_t read = ring->read;
    uint32_t ahead = until - (uint32_t)read;

    return ahead > 0 && ahead <= ring->written - read;
}

struct ring *express_choose(const struct express_sender *sender, struct host_rings *rings,
                            uint32_t flow, bool may_overtake)
{
    if (may_overtake &&
        !waits_in(&rings->regular, sender->regular_until[flow % EXPRESS_FLOW_SLOTS]))
        return &rings->express;
    return &rings->regular;
}

void express_publish(struct express_sender *sender, struct host_rings *rings, struct ring *ring,
                     uint32_t flow, struct ring_message *message)
{
    message->order = sender->sent++;
    ring_publish(ring, message);
    if (ring == &rings->regular)
        sender->regular_until[flow % EXPRESS_FLOW_SLOTS] = (uint32_t)ring->written;
}

struct ring_message *express_next(const struct express_receiver *receiver, struct host_rings *rings,
                                  struct ring **ring)
{
    /* In this order, so that every express message that is older than the regular one shows. */
    struct ring_message *regular = ring_peek(&rings->regular);
    struct ring_message *express = ring_peek(&rings->express);
    bool is_regular_due =
        regular && (!express || (regular->order < express->order && receiver->lead > LONGEST_LEAD));

    *ring = is_regular_due ? &rings->regular : &rings->express;
    return is_regular_due ? regular : express;
}

void express_charge(struct express_receiver *receiver, bool was_express, uint64_t nanoseconds)
{
    if (was_express)
        receiver->lead = RTE_MIN(receiver->lead + nanoseconds, 2 * LONGEST_LEAD);
    else
        receiver->lead -= RTE_MIN(receiver->lead, EXPRESS_WEIGHT * nanoseconds);
}
