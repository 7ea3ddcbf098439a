#include "microc/flow_table.h"

#include "microc/lock.h"
#include "microc/store.h"

#define STREAM_IDLE_SECONDS 600u
#define OTHER_IDLE_SECONDS 300u
#define ENDED_IDLE_SECONDS 60u

#define SIDE_LOCK(side) (1u << (side))
#define HAS_KEY(job, flow) (!weir_keys_differ((flow)->key, (job)->scratch->key))

int weir_flow_is_idle(weir_job_ptr job, weir_flow_ptr flow)
{
    uint32_t limit = flow->flags & (WEIR_FLOW_RESET | WEIR_FLOW_CLOSED) ? ENDED_IDLE_SECONDS
                     : flow->flags & WEIR_FLOW_STREAM                   ? STREAM_IDLE_SECONDS
                                                                        : OTHER_IDLE_SECONDS;

    return (int)WEIR_BEFORE(flow->last_seen + limit, weir_frame_seconds(job->frame));
}

int weir_flow_is_at_host(weir_flow_ptr flow)
{
    return WEIR_AT_HOST(&flow->sides[0]) || WEIR_AT_HOST(&flow->sides[1]);
}

uint32_t weir_flow_key(const WEIR_LOCAL struct weir_dpi_request *request, WEIR_MEM uint32_t *key)
{
    WEIR_MEM uint32_t *source;
    WEIR_MEM uint32_t *destination;
    uint32_t side = request->source_port > request->destination_port;

    if (request->source_3 != request->destination_3)
        side = request->source_3 > request->destination_3;
    else if (request->source_2 != request->destination_2)
        side = request->source_2 > request->destination_2;
    else if (request->source_1 != request->destination_1)
        side = request->source_1 > request->destination_1;
    else if (request->source_0 != request->destination_0)
        side = request->source_0 > request->destination_0;

    source = side ? key + 4 : key;
    destination = side ? key : key + 4;
    source[0] = request->source_0;
    source[1] = request->source_1;
    source[2] = request->source_2;
    source[3] = request->source_3;
    destination[0] = request->destination_0;
    destination[1] = request->destination_1;
    destination[2] = request->destination_2;
    destination[3] = request->destination_3;
    key[WEIR_KEY_PORTS] = side ? (uint32_t)request->destination_port << 16 | request->source_port
                               : (uint32_t)request->source_port << 16 | request->destination_port;
    key[WEIR_KEY_CONTEXT] = (uint32_t)request->outer_vlan << 20 |
                            (uint32_t)request->inner_vlan << 8 | request->protocol;
    return side;
}

static void clear_flow(weir_job_ptr job, weir_flow_ptr flow, uint32_t client)
{
    WEIR_COUNT(job, FLOWS);
    weir_store_free_all(job, &flow->sides[0]);
    weir_store_free_all(job, &flow->sides[1]);
    weir_zero(&flow->flags, sizeof(struct weir_flow) - offsetof(struct weir_flow, flags));
    job->message->flow_serial = ++flow->serial;
    flow->client = client;
    flow->last_seen = weir_frame_seconds(job->frame);
}

/* A flow that carries data is safe until it is idle, or a flood could make the NIC forget half
 * an attack. */
static int may_reclaim(weir_job_ptr job, weir_flow_ptr flow)
{
    if (weir_flow_is_idle(job, flow))
        return 1;
    if (weir_flow_is_at_host(flow))
        return 0;
    if (flow->flags & WEIR_FLOW_CLOSED)
        return 1;
    return !(flow->flags & WEIR_FLOW_ESTABLISHED) &&
           !(flow->sides[0].segments | flow->sides[1].segments);
}

/* Returns the way of the oldest flow that may go, with both its locks taken, or WEIR_WAYS. */
static uint32_t reclaim_way(weir_job_ptr job, WEIR_MEM struct weir_bucket *bucket)
{
    weir_flow_ptr oldest = 0;
    uint32_t chosen = WEIR_WAYS;
    uint32_t way;

    for (way = 0; way < WEIR_WAYS; way++) {
        weir_flow_ptr flow = job->engine->config.flows + (bucket->ways[way] & WEIR_HANDLE_MASK);

        if (oldest && !WEIR_BEFORE(flow->last_seen, oldest->last_seen))
            continue;
        if (!weir_try_lock(&flow->locks, WEIR_BOTH_SIDES))
            continue;
        if (!may_reclaim(job, flow)) {
            weir_clear_bits(&flow->locks, WEIR_BOTH_SIDES);
            continue;
        }
        if (oldest)
            weir_clear_bits(&oldest->locks, WEIR_BOTH_SIDES);
        oldest = flow;
        chosen = way;
    }
    return chosen;
}

/* `way` is the bucket's first empty one. Returns the new handle, or 0. */
static uint32_t insert(weir_job_ptr job, WEIR_MEM struct weir_bucket *bucket, uint32_t way,
                       uint32_t tag, uint32_t side)
{
    weir_flow_ptr flow;
    uint32_t handle;

    if (way < WEIR_WAYS) {
        handle = weir_fetch_and_add(&job->engine->flows_made, 1) + 1;
        flow = job->engine->config.flows + handle;
        weir_lock(&flow->locks, WEIR_BOTH_SIDES);
    } else {
        way = reclaim_way(job, bucket);
        if (way == WEIR_WAYS) {
            WEIR_COUNT(job, FLOW_TABLE_FULL);
            return 0;
        }
        handle = bucket->ways[way] & WEIR_HANDLE_MASK;
        flow = job->engine->config.flows + handle;
        WEIR_COUNT(job, FLOWS_RECLAIMED);
    }
    clear_flow(job, flow, side);
    weir_copy(flow->key, job->scratch->key, sizeof flow->key);
    bucket->ways[way] = tag | handle;
    weir_clear_bits(&flow->locks, WEIR_BOTH_SIDES);
    return handle;
}

/* Waits for the flow that the message names. No other lock may be held. */
static int take(weir_job_ptr job, uint32_t locks)
{
    job->flow = job->engine->config.flows + job->message->flow;
    job->locks = locks;
    weir_lock(&job->flow->locks, locks);
    if (job->flow->serial == job->message->flow_serial)
        return 1;
    weir_flow_release(job);
    return 0;
}

static void face(weir_job_ptr job, uint32_t side)
{
    job->own = job->peer = job->flow->sides;
    if (side)
        job->own++;
    else
        job->peer++;
}

static void look_up(weir_job_ptr job, uint32_t side, int create)
{
    WEIR_MEM struct weir_config *config = &job->engine->config;
    uint32_t hash = weir_hash(job->scratch->key, config->secret);
    uint32_t tag = hash & ~WEIR_HANDLE_MASK;
    WEIR_MEM struct weir_bucket *bucket = config->buckets + (hash & config->bucket_mask);

    do {
        uint32_t handle = 0;
        uint32_t way;

        weir_lock(&bucket->lock, 1);
        for (way = 0; !handle && way < WEIR_WAYS && bucket->ways[way]; way++) {
            uint32_t entry = bucket->ways[way] ^ tag;

            if (entry <= WEIR_HANDLE_MASK && HAS_KEY(job, config->flows + entry))
                handle = entry;
        }
        if (!handle && create)
            handle = insert(job, bucket, way, tag, side);
        job->message->flow = handle;
        job->message->flow_serial = config->flows[handle].serial;
        weir_clear_bits(&bucket->lock, 1);
        if (!handle)
            return;
    } while (!take(job, SIDE_LOCK(side)));
    face(job, side);
}

void weir_flow_find(weir_job_ptr job, int create)
{
    uint32_t side = weir_flow_key(job->request, job->scratch->key);
    uint32_t likely = weir_frame_likely_flow(job->frame);
    weir_flow_ptr flow = job->engine->config.flows + likely;

    if (likely && HAS_KEY(job, flow)) {
        job->message->flow = likely;
        job->message->flow_serial = flow->serial;
        take(job, SIDE_LOCK(side));
        face(job, side);
    } else {
        look_up(job, side, create);
    }
}

void weir_flow_recall(weir_job_ptr job)
{
    uint32_t handle = job->message->flow;

    if (handle && handle <= job->engine->flows_made && take(job, WEIR_BOTH_SIDES))
        face(job, job->flow->client ^ !(job->message->facts & WEIR_FACT_TO_SERVER));
}

int weir_flow_lock_both(weir_job_ptr job)
{
    if (job->locks == WEIR_BOTH_SIDES)
        return 1;
    weir_flow_release(job);
    return take(job, WEIR_BOTH_SIDES);
}

void weir_flow_release(weir_job_ptr job)
{
    if (job->flow)
        weir_clear_bits(&job->flow->locks, job->locks);
    job->flow = 0;
}

void weir_flow_restart(weir_job_ptr job)
{
    clear_flow(job, job->flow, job->own != job->flow->sides);
}
