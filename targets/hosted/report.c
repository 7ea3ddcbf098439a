#include "targets/hosted/report.h"

static struct weir_end_summary describe_end(const struct weir_flow *flow, size_t number)
{
    const struct weir_side *side = &flow->sides[number];
    struct weir_end_summary end = {
        .port = flow->key[WEIR_KEY_PORTS] >> (number ? 0 : 16),
        .stream_bytes = side->edge - side->anchors[0],
        .stored_bytes = side->block_count * WEIR_BLOCK_BYTES,
        .suspects_at_host = (uint16_t)(side->suspects - side->verdicts),
        .classifier_id = side->classified.last_id,
        .is_followed = side->flags & WEIR_SIDE_FOLLOWED,
    };

    for (size_t i = 0; i < sizeof end.address; i++)
        end.address[i] = flow->key[4 * number + i / 4] >> (24 - 8 * (i % 4));
    return end;
}

static const char *state_of(const struct weir_flow *flow)
{
    return flow->flags & WEIR_FLOW_CLOSED        ? "closed"
           : flow->flags & WEIR_FLOW_RESET       ? "reset"
           : flow->flags & WEIR_FLOW_ESTABLISHED ? "established"
                                                 : "new";
}

static const char *inspection_of(const struct weir_flow *flow)
{
    uint32_t sides = flow->sides[0].flags | flow->sides[1].flags;

    return flow->flags & WEIR_FLOW_FAULTY      ? "faulty"
           : flow->flags & WEIR_FLOW_BYPASS    ? "bypassed"
           : flow->flags & WEIR_FLOW_ENCRYPTED ? "encrypted"
           : sides & WEIR_SIDE_FOLLOWED        ? "followed"
                                               : "scanned";
}

bool weir_describe_flow(const struct weir_engine *engine, uint32_t handle,
                        struct weir_flow_summary *summary)
{
    if (!handle || handle > engine->flows_made)
        return false;
    const struct weir_flow *flow = &engine->config.flows[handle];
    uint32_t context = flow->key[WEIR_KEY_CONTEXT];
    bool client = flow->client;

    *summary = (struct weir_flow_summary){
        .client = describe_end(flow, client),
        .server = describe_end(flow, !client),
        .protocol = context & 0xff,
        .outer_vlan = context >> 20,
        .inner_vlan = context >> 8 & 0xfff,
        .state = state_of(flow),
        .inspection = inspection_of(flow),
        .service = flow->service,
        .last_seen = flow->last_seen,
        .match_id = flow->match_id,
        .classes = WEIR_FLOW_CLASSES(flow),
    };
    return true;
}

struct weir_pool_levels weir_pool_levels(const struct weir_engine *engine)
{
    return (struct weir_pool_levels){
        .flows = engine->flows_made,
        .flow_capacity = (engine->config.bucket_mask + 1) * WEIR_WAYS,
        .blocks = engine->blocks_held,
        .block_capacity = engine->config.block_count - 1,
    };
}
