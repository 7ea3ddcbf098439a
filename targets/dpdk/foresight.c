#include "targets/dpdk/foresight.h"

#include "microc/flow_table.h"
#include "targets/dpdk/ports/headers.h"

#define CACHE_LINE 64
#define TCP_BYTES 20
#define TCP_LENGTH_AT 12
#define VLAN_ID_MASK 0xfff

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
                          bool *has_payload)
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
    *has_payload =
        request->protocol == WEIR_PROTOCOL_TCP && at + 4 * (frame[at + TCP_LENGTH_AT] >> 4) < end;
    return true;
}

static ALWAYS_INLINE void fetch_bucket(const struct weir_config *config, struct foreseen *it,
                                       const uint8_t *frame, uint32_t length)
{
    struct weir_dpi_request request;
    uint32_t key[WEIR_KEY_WORDS];

    *it = (struct foreseen){0};
    if (!guess_request(frame, length, &request, &it->has_payload))
        return;
    it->side = weir_flow_key(&request, key);
    it->hash = weir_hash(key, config->secret);
    __builtin_prefetch(config->buckets + (it->hash & config->bucket_mask));
}

static ALWAYS_INLINE void fetch_flow(const struct weir_config *config, struct foreseen *it)
{
    const struct weir_bucket *bucket = config->buckets + (it->hash & config->bucket_mask);

    for (uint32_t way = 0; way < WEIR_WAYS && bucket->ways[way] && !it->handle; way++)
        if ((bucket->ways[way] ^ it->hash) <= WEIR_HANDLE_MASK)
            it->handle = bucket->ways[way] & WEIR_HANDLE_MASK;

    const struct weir_flow *flow = config->flows + it->handle;
    fetch(flow, offsetof(struct weir_flow, sides));
    fetch(&flow->sides[it->side], offsetof(struct weir_side, watch.armed));
    fetch(&flow->sides[!it->side], offsetof(struct weir_side, watch));
}

static ALWAYS_INLINE void fetch_blocks(const struct weir_config *config, const struct foreseen *it)
{
    const struct weir_side *side = &config->flows[it->handle].sides[it->side];
    const struct weir_block *last = config->blocks + side->last_block;

    __builtin_prefetch(config->blocks + side->first_block);
    if (it->has_payload) {
        __builtin_prefetch(last, 1);
        fetch(last->bytes + side->edge % WEIR_BLOCK_BYTES, CACHE_LINE);
    }
}

void foresee(struct foresight *foresight, const struct weir_engine *engine, const uint8_t *frame,
             uint32_t length)
{
    uint32_t number = foresight->shown++;

#define SHOWN_BEFORE(steps) \
    (&foresight->frames[(number - FORESIGHT_STEP * (steps)) % FORESIGHT_SLOTS])
    fetch_bucket(&engine->config, SHOWN_BEFORE(0), frame, length);
    fetch_flow(&engine->config, SHOWN_BEFORE(1));
    fetch_blocks(&engine->config, SHOWN_BEFORE(2));
#undef SHOWN_BEFORE
}
