/* Fetches what frames will need before their turn comes. With many flows, a bucket, its flow and
 * that flow's blocks are three cache misses in a row, so they are asked for in three steps. A step
 * serves several frames, since each fetch may wait for a walk of the page tables and those overlap.
 * These are only hints: a wrong guess changes no result. */
#ifndef WEIR_DPDK_FORESIGHT_H
#define WEIR_DPDK_FORESIGHT_H

#include <stdbool.h>

#include "microc/state.h"

#define FORESIGHT_STEPS 3
/* More than are shown in the course of that many steps. */
#define FORESIGHT_SLOTS 128u
#define FORESIGHT_RECENT_BITS 9
/* The frames over which the share of strangers is averaged. */
#define FORESIGHT_MEMORY 1024u

/* A flow that was met or foreseen lately. Its handle is 0 until known. */
struct recent_flow {
    uint32_t mark;
    uint32_t handle;
};

struct foreseen {
    uint32_t mark;
    uint32_t hash;
    uint32_t handle;
    uint16_t side;
    uint16_t payload_length;
};

struct foresight {
    uint32_t strangers; /* The share of frames of no recent flow, times FORESIGHT_MEMORY squared. */
    uint32_t shown;
    uint32_t done[FORESIGHT_STEPS]; /* Of those, how many have had each step. */
    struct foreseen flows[FORESIGHT_SLOTS];
    struct recent_flow recent[1u << FORESIGHT_RECENT_BITS];
};

/* Recent flows are in the cache, so it takes one frame in ten that is of another. */
static inline bool foresight_pays(const struct foresight *foresight)
{
    return foresight->strangers > FORESIGHT_MEMORY * FORESIGHT_MEMORY / 10;
}

/* The same for both directions. It takes the sums of the addresses' last words and of the ports. */
static inline uint32_t foresight_mark(uint32_t addresses, uint32_t ports)
{
    return addresses * 0x9e3779b1u + ports * 0x85ebca6bu;
}

static inline uint32_t foresight_mark_of(const struct weir_dpi_request *request)
{
    return foresight_mark(request->source_3 + request->destination_3,
                          (uint32_t)request->source_port + request->destination_port);
}

static inline struct recent_flow *foresight_recent(struct foresight *foresight, uint32_t mark)
{
    return &foresight->recent[mark >> (32 - FORESIGHT_RECENT_BITS)];
}

/* False if the flow was a recent one already. */
static inline bool foresight_admit(struct foresight *foresight, uint32_t mark)
{
    struct recent_flow *recent = foresight_recent(foresight, mark);

    if (recent->mark == mark)
        return false;
    *recent = (struct recent_flow){.mark = mark};
    foresight->strangers += FORESIGHT_MEMORY;
    return true;
}

/* Makes the flow of a frame whose turn has come a recent one. */
static inline struct recent_flow *foresight_meet(struct foresight *foresight,
                                                 const struct weir_dpi_request *request)
{
    uint32_t mark = foresight_mark_of(request);

    foresight->strangers -= foresight->strangers / FORESIGHT_MEMORY;
    foresight_admit(foresight, mark);
    return foresight_recent(foresight, mark);
}

void foresight_show(struct foresight *foresight, const struct weir_engine *engine,
                    const uint8_t *frame, uint32_t length);

/* Takes every frame that was shown one step further. */
void foresight_step(struct foresight *foresight, const struct weir_engine *engine);

#endif
