/* Fetches what frames will need before their turn comes. With many flows, a bucket, its flow and
 * that flow's blocks are three cache misses in a row, so each is asked for a few frames after the
 * one before it. These are only hints: a wrong guess changes no result. */
#ifndef WEIR_DPDK_FORESIGHT_H
#define WEIR_DPDK_FORESIGHT_H

#include <stdbool.h>

#include "microc/state.h"

#define FORESIGHT_STEP 3
/* How far ahead of the current frame the one shown should be. */
#define FORESIGHT_FRAMES (3 * FORESIGHT_STEP)
#define FORESIGHT_SLOTS 8

struct foresight {
    uint32_t shown;
    uint64_t last_mark;
    struct foreseen {
        uint32_t hash;
        uint32_t side;
        uint32_t handle;
        uint32_t payload_length;
        bool is_wanted;
    } frames[FORESIGHT_SLOTS];
};

/* Fewer flows stay in the cache. */
static inline bool foresight_pays(const struct weir_engine *engine)
{
    return engine->flows_made > 4096;
}

void foresee(struct foresight *foresight, const struct weir_engine *engine, const uint8_t *frame,
             uint32_t length);

#endif
