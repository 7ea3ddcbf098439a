#include "targets/dpdk/live/ration.h"

#include <rte_common.h>

#include "targets/dpdk/clock.h"
#include "targets/dpdk/live/host_watch.h"

/* What one account may have of the ring beyond HOST_BEHIND_BYTES, and of a standing backlog. */
#define BYTES_FOR_EACH (256u << 10)
#define TIME_FOR_EACH (2 * MILLISECOND)

/* Less than this backlog for this long is a burst, which the buffers are for. */
#define STRAINING_BACKLOG (5 * MILLISECOND)
#define STANDING_STRAIN (500 * MILLISECOND)

#define LESSER_SHARE 0.5
#define LIGHT_SHARE 0.125

static void follow_backlog(struct ration *ration, struct backlog backlog, uint64_t now)
{
    uint64_t step = RTE_MIN(now - ration->updated_at, STANDING_STRAIN / 8);
    uint64_t harmless = ration->is_backlog_standing ? TIME_FOR_EACH / 4 : STRAINING_BACKLOG;

    ration->updated_at = now;
    if (backlog.bytes > HOST_RATIONED_BYTES) {
        ration->strain = STANDING_STRAIN;
        ration->was_ring_filled = true;
    } else if (backlog.nanoseconds > harmless) {
        ration->strain = RTE_MIN(ration->strain + step, STANDING_STRAIN);
    } else {
        ration->strain -= RTE_MIN(ration->strain, step);
    }
    ration->is_backlog_standing |= ration->strain == STANDING_STRAIN;
    if (!ration->strain)
        *ration = (struct ration){.updated_at = now};
}

static void tighten(struct ration *ration, uint64_t for_each, uint64_t of_all)
{
    if (of_all > for_each)
        ration->share = RTE_MIN(ration->share, (double)for_each / (double)of_all);
}

bool ration_update(struct ration *ration, struct backlog backlog, bool fails_closed, uint64_t now)
{
    follow_backlog(ration, backlog, now);
    ration->share = 1;
    if (ration->was_ring_filled && backlog.bytes > HOST_BEHIND_BYTES)
        tighten(ration, BYTES_FOR_EACH, backlog.bytes - HOST_BEHIND_BYTES);
    /* Delay alone starves their TCP. But where a refusal could hide an attack, it is the last
     * resort. */
    if (ration->has_bystanders && fails_closed)
        tighten(ration, TIME_FOR_EACH, backlog.nanoseconds);

    bool begins = ration->share < 1 && !ration->has_begun;
    ration->has_begun |= begins;
    return begins;
}

bool ration_refuses(struct ration *ration, double share)
{
    ration->has_bystanders |= share < LESSER_SHARE;
    return share > ration->share;
}

bool ration_lets_overtake(const struct ration *ration, double share)
{
    /* A flood with many targets shows only in how tight the ration is. */
    return ration->is_backlog_standing && share < RTE_MIN(LIGHT_SHARE, ration->share / 2);
}
