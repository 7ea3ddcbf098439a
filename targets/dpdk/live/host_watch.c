#include "targets/dpdk/live/host_watch.h"

#include "p4src/constants.h"
#include "targets/dpdk/clock.h"

#define LONGEST_SILENCE (5 * SECOND)
#define LONGEST_WAIT (500 * MILLISECOND)
/* If we did not run for longer, the host may not have either. */
#define LONGEST_STEP (200 * MILLISECOND)

uint8_t host_watch_update(struct host_watch *watch, uint64_t heartbeat, uint64_t level,
                          uint64_t now)
{
    uint64_t step = now - watch->looked_at < LONGEST_STEP ? now - watch->looked_at : LONGEST_STEP;
    bool is_present = watch->is_present;
    bool is_behind = level > HOST_BEHIND_BYTES;

    watch->silence = heartbeat == watch->heartbeat && is_present ? watch->silence + step : 0;
    watch->waited = is_behind ? watch->waited + step + 1 : 0;
    watch->heartbeat = heartbeat;
    watch->looked_at = now;

    if (!is_present || watch->silence > LONGEST_SILENCE)
        watch->state = WEIR_HOST_DOWN;
    else if (level > HOST_OVERLOADED_BYTES || (is_behind && watch->state == WEIR_HOST_OVERLOADED))
        watch->state = WEIR_HOST_OVERLOADED;
    else
        watch->state = WEIR_HOST_UP;
    return watch->state;
}

bool host_watch_advises_waiting(const struct host_watch *watch)
{
    return watch->state == WEIR_HOST_UP && watch->waited && watch->waited < LONGEST_WAIT;
}
