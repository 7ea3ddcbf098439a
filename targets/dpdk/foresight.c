#include "targets/dpdk/foresight.h"

#include "microc/flow_table.h"
#include "microc/store.h"
#include "targets/dpdk/ports/headers.h"

#define CACHE_LINE 64
/* Beyond this much of a copy, the processor fetches ahead by itself. */
#define MOST_PAYLOAD (4u * CACHE_LINE)
#define TCP_BYTES 20
#define TCP_LENGTH_AT 12
#define VLAN_ID_MASK 0xfff

#define FORESEEN(foresight, number) (&(foresight)->flows[(number) % FORESIGHT_SLOTS])

/* gcc drops a call to a function that does nothing but prefetch. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE void fetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at, 1);
    __builtin_prefetch((const char *)start + size - 1, 1);
}

/* As the P4 parser would, for TCP and UDP right behind IP and at most one tag. */
static bool guess_request(const uint8_t *frame, uint32_t length, struct weir_dpi_request *request,
                          uint32_t *payload_length)
{
    uint32_t at = find_ip_header(frame, length), end;
    const uint8_t *ip = frame + at;

    if (at != ETH_HLEN && at != ETH_HLEN + VLAN_TAG_BYTES)
        return false;
    request->outer_vlan = at == ETH_HLEN ? 0 : load_16(frame + ETH_HLEN) & VLAN_ID_MASK;
    request->inner_vlan = 0;
    if (is_ipv4(ip)) {
        request->source_0 = request->source_1 = request->destination_0 = request->destination_1 = 0;
        request->source_2 = request->destination_2 = UINT16_MAX;
        request->source_3 = load_32(ip + IPV4_SOURCE_AT);
        request->destination_3 = load_32(ip + IPV4_SOURCE_AT + 4);
        request->protocol = ip[IPV4_PROTOCOL_AT];
        end = at + load_16(ip + IPV4_LENGTH_AT);
        at += 4 * (ip[0] & 15);
    } else {
        const uint8_t *words = ip + IPV6_SOURCE_AT;

        request->source_0 = load_32(words);
        request->source_1 = load_32(words + 4);
        request->source_2 = load_32(words + 8);
        request->source_3 = load_32(words + 12);
        request->destination_0 = load_32(words + 16);
        request->destination_1 = load_32(words + 20);
        request->destination_2 = load_32(words + 24);
        request->destination_3 = load_32(words + 28);
        request->protocol = ip[IPV6_PROTOCOL_AT];
        at += IPV6_BYTES;
        end = at + load_16(ip + IPV6_LENGTH_AT);
    }
    if (at + (request->protocol == WEIR_PROTOCOL_TCP ? TCP_BYTES : 4) > length)
        return false;
    request->source_port = load_16(frame + at);
    request->destination_port = load_16(frame + at + 2);
    if (request->protocol == WEIR_PROTOCOL_TCP)
        *payload_length = end - WEIR_MIN(end, at + 4 * (frame[at + TCP_LENGTH_AT] >> 4));
    return true;
}

static __attribute__((noinline)) void show_in_full(struct foresight *foresight,
                                                   const struct weir_config *config,
                                                   const uint8_t *frame, uint32_t length)
{
    struct weir_dpi_request request;
    uint32_t key[WEIR_KEY_WORDS], payload_length = 0;

    if (!guess_request(frame, length, &request, &payload_length))
        return;
    uint32_t mark = foresight_mark_of(&request);
    if (!foresight_admit(foresight, mark))
        return;

    struct foreseen *it = FORESEEN(foresight, foresight->shown++);
    it->mark = mark;
    it->side = (uint16_t)weir_flow_key(&request, key);
    it->hash = weir_hash(key, config->secret);
    it->payload_length = (uint16_t)WEIR_MIN(payload_length, MOST_PAYLOAD);
}

void foresight_show(struct foresight *foresight, const struct weir_engine *engine,
                    const uint8_t *frame, uint32_t length)
{
    /* Frames come in trains, and the first fetches the flow for all. */
    if (length >= ETH_HLEN + IPV4_BYTES + 4 && load_16(frame + ETHERTYPE_AT) == ETH_P_IP) {
        const uint8_t *ends = frame + ETH_HLEN + IPV4_SOURCE_AT;
        uint32_t mark = foresight_mark(load_32(ends) + load_32(ends + 4),
                                       (uint32_t)load_16(ends + 8) + load_16(ends + 10));

        if (foresight_recent(foresight, mark)->mark == mark)
            return;
    }
    show_in_full(foresight, &engine->config, frame, length);
}

/* The handle of a way with the hash's tag, or 0. No branch could guess which way that is. */
static uint32_t guess_handle(const struct weir_bucket *bucket, uint32_t hash)
{
    uint32_t words[sizeof *bucket / sizeof(uint32_t)], handle = 0;

    /* With the lock, which is never set here, the ways make whole vectors. */
    memcpy(words, bucket, sizeof words);
#pragma GCC unroll 1
    for (uint32_t i = 0; i < sizeof words / sizeof *words; i++) {
        uint32_t entry = words[i] ^ (hash & ~WEIR_HANDLE_MASK);

        entry = entry <= WEIR_HANDLE_MASK ? entry : 0;
        handle = entry > handle ? entry : handle;
    }
    return handle;
}

static ALWAYS_INLINE void fetch_flows(struct foresight *foresight, const struct weir_engine *engine)
{
    const struct weir_config *config = &engine->config;

    for (uint32_t number = foresight->done[1]; number != foresight->done[0]; number++) {
        struct foreseen *it = FORESEEN(foresight, number);
        struct recent_flow *recent = foresight_recent(foresight, it->mark);

        it->handle = guess_handle(config->buckets + (it->hash & config->bucket_mask), it->hash);
        if (!it->handle)
            continue;
        if (recent->mark == it->mark)
            recent->handle = it->handle;

        const struct weir_flow *flow = config->flows + it->handle;
        fetch(flow, offsetof(struct weir_flow, sides[0].watch.armed));
        fetch(&flow->sides[1], offsetof(struct weir_side, watch.armed));
    }
}

static ALWAYS_INLINE void fetch_blocks(struct foresight *foresight,
                                       const struct weir_engine *engine)
{
    const struct weir_config *config = &engine->config;
    uint32_t last_handle = (config->bucket_mask + 1) * WEIR_WAYS;
    uint32_t new_flow = engine->flows_made, new_block = engine->blocks_made;

    for (uint32_t number = foresight->done[2]; number != foresight->done[1]; number++) {
        const struct foreseen *it = FORESEEN(foresight, number);
        const struct weir_side *side = &config->flows[it->handle].sides[it->side];
        const struct weir_block *last = config->blocks + side->last_block;

        if (!it->handle && new_flow < last_handle)
            fetch(config->flows + ++new_flow, sizeof *config->flows);
        if (!it->payload_length)
            continue;
        if (side->last_block) {
            __builtin_prefetch(config->blocks + side->first_block);
            __builtin_prefetch(last, 1);
            fetch(last->bytes + WEIR_BLOCK_OFFSET(side, side->edge), it->payload_length);
        } else if (!engine->free_blocks && new_block + 1 < config->block_count) {
            fetch(config->blocks + ++new_block,
                  offsetof(struct weir_block, bytes) + it->payload_length);
        }
    }
}

void foresight_step(struct foresight *foresight, const struct weir_engine *engine)
{
    const struct weir_config *config = &engine->config;

    for (uint32_t number = foresight->done[0]; number != foresight->shown; number++)
        __builtin_prefetch(config->buckets +
                           (FORESEEN(foresight, number)->hash & config->bucket_mask));
    fetch_flows(foresight, engine);
    fetch_blocks(foresight, engine);
    foresight->done[2] = foresight->done[1];
    foresight->done[1] = foresight->done[0];
    foresight->done[0] = foresight->shown;
}
