/* How much of a host that is behind one account of the ledger may take. The share falls as the
 * backlog grows, so it settles where the host is always busy and the lesser accounts lose nothing.
 */
#ifndef WEIR_DPDK_LIVE_RATION_H
#define WEIR_DPDK_LIVE_RATION_H

#include <stdbool.h>
#include <stdint.h>

struct backlog {
    uint64_t bytes;
    uint64_t nanoseconds; /* That the host will take for them. */
};

struct ration {
    double share;    /* Of the host's time. From 1 up, nobody is refused. */
    uint64_t strain; /* Time with a backlog, less time without. At 0 the next four end. */
    bool is_backlog_standing;
    bool was_ring_filled;
    bool has_bystanders; /* Lesser accounts wait behind the backlog. */
    bool has_begun;
    uint64_t updated_at;
};

/* `fails_closed` says that a refused packet is dropped, and does not pass unjudged. Returns whether
 * rationing begins. */
bool ration_update(struct ration *ration, struct backlog backlog, bool fails_closed, uint64_t now);

/* Takes the share of each frame's account, while the backlog is standing. */
bool ration_refuses(struct ration *ration, double share);

/* Whether an account with that share may take the express ring. Without a standing backlog none
 * may, since xbits and thresholds depend on the order of flows. */
bool ration_lets_overtake(const struct ration *ration, double share);

#endif
