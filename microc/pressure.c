#include "microc/pressure.h"

#include "microc/flow_table.h"
#include "microc/lock.h"
#include "microc/lookout.h"
#include "microc/store.h"
#include "microc/stream.h"

/* A sweep is paid for by a packet, and each flow in it is a cache miss. */
#define SWEEP_FLOWS 32u
#define HOLDERS_WHILE_CROWDED 2u
#define HOLDERS_WHEN_EXHAUSTED 8u
#define ORDERLY_WEIGHT (2 * WEIR_ORDERLY_BLOCKS)

#define FLOW(job, handle) ((job)->engine->config.flows + (handle))
#define WEIGHT(flow) ((flow)->sides[0].block_count + (flow)->sides[1].block_count)
#define HAS_HOLE(flow)                                 \
    ((flow)->sides[0].high != (flow)->sides[0].edge || \
     (flow)->sides[1].high != (flow)->sides[1].edge)
#define RESERVED(job, flow) (WEIR_SCANS_FOR_PARSERS ? weir_lookout_reserved(job, flow) : 0)

/* A body that is held for the host is no sign of disorder. */
#define IS_HEAVY(job, flow) (WEIGHT(flow) > ORDERLY_WEIGHT + RESERVED(job, flow))

static void weigh(weir_job_ptr job, uint32_t handle)
{
    weir_flow_ptr flow = FLOW(job, handle);

    if (WEIGHT(flow) > ORDERLY_WEIGHT && IS_HEAVY(job, flow) &&
        WEIGHT(flow) > WEIGHT(FLOW(job, job->engine->heaviest_flow)))
        job->engine->heaviest_flow = handle;
}

void weir_note_weight(weir_job_ptr job)
{
    weigh(job, job->message->flow);
}

/* Looks at the next few flows, until `holders` of them had blocks, and a hole if that is wanted.
 * Returns the one of those that has been silent longest, or flow 0. */
static weir_flow_ptr sweep(weir_job_ptr job, uint32_t holders, int wants_hole)
{
    uint32_t handle = job->engine->sweep_hand;
    weir_flow_ptr quietest = FLOW(job, 0);
    uint32_t left;

    for (left = SWEEP_FLOWS; left && holders; left--) {
        weir_flow_ptr flow;

        handle = handle < job->engine->flows_made ? handle + 1 : 1;
        flow = FLOW(job, handle);
        if (!WEIGHT(flow))
            continue;
        weigh(job, handle);
        /* The host has never seen a held body. Those are bounded, so others can always pay. */
        if (!weir_flow_is_idle(job, flow) &&
            (RESERVED(job, flow) || (wants_hole && !HAS_HOLE(flow))))
            continue;
        holders--;
        if (quietest == FLOW(job, 0) || WEIR_BEFORE(flow->last_seen, quietest->last_seen))
            quietest = flow;
    }
    job->engine->sweep_hand = handle;
    return quietest;
}

/* Empties the flow. One chosen for its weight may instead free what it no longer needs. */
static void give_way(weir_job_ptr job, weir_flow_ptr flow, int for_its_weight)
{
    weir_side_ptr first = &flow->sides[0];
    weir_side_ptr second = &flow->sides[1];

    if (!weir_try_lock(&flow->locks, WEIR_BOTH_SIDES))
        return;
    weir_stream_trim(job, first, second);
    weir_stream_trim(job, second, first);
    if (for_its_weight ? IS_HEAVY(job, flow) : WEIGHT(flow)) {
        if (HAS_HOLE(flow) || (first->flags | second->flags) & WEIR_SIDE_OWES ||
            RESERVED(job, flow))
            flow->flags |= WEIR_FLOW_FAULTY;
        weir_stream_forget(job, first);
        weir_stream_forget(job, second);
        WEIR_COUNT(job, STREAMS_GAVE_WAY);
    }
    weir_clear_bits(&flow->locks, WEIR_BOTH_SIDES);
}

#if WEIR_SCANS_FOR_PARSERS
void weir_free_an_idle_flow(weir_job_ptr job)
{
    weir_flow_ptr quietest = sweep(job, HOLDERS_WHILE_CROWDED, 0);

    if (RESERVED(job, quietest))
        give_way(job, quietest, 0);
}
#endif

void weir_relieve_pressure(weir_job_ptr job)
{
    weir_engine_ptr engine = job->engine;
    uint32_t pool = engine->config.block_count - 1;
    uint32_t spare = pool - engine->blocks_held;
    int is_exhausted = spare * 32 <= pool;
    int blames_holes;
    weir_flow_ptr quietest;
    weir_flow_ptr heaviest;

    if (spare * 10 > pool)
        return;
    /* Many flows with a few early bytes each can fill the pool, though none is heavy. */
    blames_holes = !is_exhausted && engine->blocks_early > pool / 4;
    /* A pool that is crowded but stands still is not worth two cache misses for each packet. */
    if (engine->blocks_held == engine->held_at_sweep && !is_exhausted && !blames_holes)
        return;
    engine->held_at_sweep = engine->blocks_held;
    quietest =
        sweep(job, is_exhausted ? HOLDERS_WHEN_EXHAUSTED : HOLDERS_WHILE_CROWDED, blames_holes);
    heaviest = FLOW(job, engine->heaviest_flow);

    /* An orderly flow in use pays only when there is no other kind and the pool is all but gone. */
    if (IS_HEAVY(job, heaviest))
        give_way(job, heaviest, 1);
    else if (WEIGHT(quietest) && (is_exhausted || blames_holes || weir_flow_is_idle(job, quietest)))
        give_way(job, quietest, 0);
}
